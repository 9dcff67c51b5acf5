//! Weighs what could be the first step.

use std::collections::HashSet;

use super::{ACTIONS, Candidate, Form, Stretch, is_recent, pieced};
use crate::document::cues::{self, Cues, Phrases};
use crate::document::entry::{Entry, Shape};
use crate::document::headings::Meaning;
use crate::document::outline::Section;
use crate::document::parsed::Document;
use crate::document::syntax::{checkbox, enumeration};
use crate::model::Kind;

const COMES_FIRST: Phrases = "start here|resume here|do it first|do this first|do first|highest priority|top priority|first priority|first move";
const URGENT: Phrases = "high|highest|p0|critical|urgent|immediate|now|must|resume here|start here";
const LATER: Phrases =
    "low|later|optional|future|nice to have|someday|long term|after|p2|p3|stretch|deferred";
/// A subheading with one of these gives the background of the steps.
const EXPLAINING: Phrases =
    "why|background|context|files|notes|references|resources|benefits|criteria|example|estimate";

/// The weight of a known heading whose words say nothing, as in most other languages.
const KNOWN_HEADING: i32 = 7;
/// The weight of getting ready, such as "read the README".
const PREAMBLE: i32 = -7;

pub(super) fn candidates(document: &Document, stretches: &[Stretch<'_>]) -> Vec<Candidate> {
    let steps: Vec<_> = document
        .entries
        .iter()
        .filter(|entry| entry.note.kind == Kind::Next && !entry.note.done)
        .collect();
    let mut all = listed(document, &steps);
    all.extend(lead_ins(document, &steps, stretches));
    all.extend(unlisted(document, stretches));
    all
}

/// Weighs the notes that were read as steps.
fn listed(document: &Document, steps: &[&Entry]) -> Vec<Candidate> {
    let newest = document.newest_date();
    let mut all = Vec::new();
    let with_lists: HashSet<_> = steps
        .iter()
        .filter(|entry| entry.shape != Shape::Paragraph)
        .map(|entry| entry.section)
        .collect();
    let mut begun = HashSet::new();
    let mut routines = HashSet::new();
    for entry in steps {
        let section = &document.sections[entry.section];
        let mut score = place_weight(document, entry)
            + document.recency(section, newest)
            + by_wording(&entry.note.text)
            + i32::from(is_instruction(&entry.note.text));
        if entry.shape == Shape::Paragraph && !is_instruction(&entry.note.text) {
            // Beside a list, a paragraph mostly sets the scene.
            if is_statement(&entry.note.text) {
                score -= 6;
            } else if with_lists.contains(&entry.section) {
                score -= 3;
            }
        }
        // The order of a list is its author's word, which mere wording does not overturn.
        let list = if section.is_item {
            section.parent
        } else {
            entry.section
        };
        if by_wording(&entry.note.text) == PREAMBLE {
            routines.insert(list);
        } else if routines.contains(&list) {
            // What follows "read this, run that" is often more of the same.
            score -= 1;
        }
        if begun.contains(&list) {
            score -= 2;
        } else if is_recent(entry) {
            score += 20;
        }
        if entry.shape != Shape::Paragraph && by_wording(&entry.note.text) >= 0 {
            begun.insert(list);
        }
        all.push(Candidate {
            score,
            line: entry.line,
            note: entry.note.clone(),
        });
    }
    all
}

/// Weighs the paragraphs that lead into a list of steps.
fn lead_ins(document: &Document, steps: &[&Entry], stretches: &[Stretch<'_>]) -> Vec<Candidate> {
    let newest = document.newest_date();
    let mut all = Vec::new();
    for (index, stretch) in stretches.iter().enumerate() {
        let item_below = stretches.get(index + 1).and_then(|below| {
            let found = steps.binary_search_by_key(&below.line, |entry| entry.line);
            Some(steps[found.ok()?])
        });
        if let Some(entry) = item_below
            && let Some(text) = instruction_over_a_list(&stretches[index..])
        {
            all.push(Candidate {
                score: place_weight(document, entry)
                    + document.recency(stretch.section, newest)
                    + by_wording(&stretch.text),
                line: stretch.line,
                note: pieced(Kind::Next, &text),
            });
        }
    }
    all
}

/// Weighs the text and headings outside any list of steps.
fn unlisted(document: &Document, stretches: &[Stretch<'_>]) -> Vec<Candidate> {
    let newest = document.newest_date();
    let mut all = Vec::new();
    let mut has_list = HashSet::new();
    for stretch in stretches
        .iter()
        .filter(|stretch| stretch.section.kind != Some(Kind::Next) && !stretch.is_ticked())
    {
        if let Some((weight, text)) = outside_the_lists(document, stretch, &mut has_list) {
            let score =
                weight + document.recency(stretch.section, newest) + by_wording(text).min(0);
            all.push(Candidate {
                score,
                line: stretch.line,
                note: pieced(Kind::Next, text),
            });
        }
    }
    for section in document
        .sections
        .iter()
        .filter(|section| section.meaning != Some(Meaning::Past))
    {
        if let Some((_, words)) = enumeration(&section.title)
            && Cues::of(words).has(COMES_FIRST)
        {
            all.push(Candidate {
                score: 9,
                line: section.heading + 1,
                note: pieced(Kind::Next, words),
            });
        }
    }
    all
}

/// Weighs the headings or the label above a step.
fn place_weight(document: &Document, entry: &Entry) -> i32 {
    let section = &document.sections[entry.section];
    if entry.shape == Shape::Label {
        let label = &document.text[entry.span.start..entry.lead.start];
        return cues::step_weight(label).max(KNOWN_HEADING);
    }
    let is_named = |section: &&Section| section.meaning == Some(Meaning::Notes(Kind::Next));
    let named = document
        .lineage(section)
        .filter(is_named)
        .map(|section| cues::step_weight(&section.title));
    let mut weight = named
        .map(|weight| if weight == 0 { KNOWN_HEADING } else { weight })
        .max()
        .unwrap_or(KNOWN_HEADING);
    let own = Cues::of(&section.title);
    if !section.is_item && !is_named(&section) && own.has(EXPLAINING) {
        weight -= 5;
    } else if !section.is_item && own.has(LATER) {
        weight -= 3;
    } else if !is_named(&section) && own.has(URGENT) {
        weight += 1;
    }
    weight
}

/// Joins a lead-in such as "Rerun the import and confirm:" to its list, when that only spells it out.
fn instruction_over_a_list(stretches: &[Stretch<'_>]) -> Option<String> {
    let (lead_in, below) = stretches.split_first()?;
    let instructs = lead_in.form == Form::Paragraph
        && lead_in.text.ends_with(':')
        && lead_in.text.split(", ").any(is_instruction);
    if !instructs {
        return None;
    }
    let items: Vec<_> = below
        .iter()
        .take_while(|item| {
            item.form == Form::Item && item.section.heading == lead_in.section.heading
        })
        .map(|item| item.text.trim_end_matches('.'))
        .collect();
    if is_instruction(items.first()?) {
        return None;
    }
    Some(format!("{} {}", lead_in.text, items.join("; ")))
}

fn is_instruction(text: &str) -> bool {
    Cues::of(text)
        .words()
        .next()
        .is_some_and(|verb| ACTIONS.split(' ').any(|action| action == verb))
}

/// Tells whether a text says how things are, and nothing of what is to come.
fn is_statement(text: &str) -> bool {
    const OF_WHAT_COMES: Phrases =
        "next|should|need|needs|must|priority|goal|task|first|remaining|left|plan|ready|still";
    let cues = Cues::of(text);
    let has_early_verb = cues
        .find("is|are|was|were|has|have")
        .is_some_and(|at| at <= 6);
    has_early_verb && !cues.has(OF_WHAT_COMES)
}

/// Tells whether a text carries a tick, or a DONE that nothing just before it takes back.
fn is_marked_done(text: &str) -> bool {
    let is_marked = |(before, after): (&str, &str)| {
        let last_words: Vec<_> = before.split_whitespace().rev().take(4).collect();
        let is_whole_word =
            !before.ends_with(char::is_alphabetic) && !after.starts_with(char::is_alphabetic);
        is_whole_word && !Cues::of(&last_words.join(" ")).has("not|until|when|as|mark")
    };
    text.contains('✅') || text.split_once("DONE").is_some_and(is_marked)
}

fn by_wording(text: &str) -> i32 {
    const GETTING_READY: Phrases =
        "read|reread|re read|skim|load|open|review|see|follow|阅读|先读|读";
    const PAPERS: Phrases =
        "docs|documentation|readme|handoff|handover|this file|this document|context|notes";
    const ROUTINE: Phrases = "cd|git status|git pull|git fetch|git log|git checkout|resume with|check current branch|activate the";
    let cues = Cues::of(text);
    let names_a_paper = cues.has(PAPERS)
        || cues
            .words()
            .take(8)
            .any(|word| word.ends_with(".md") || word.ends_with(".json"));
    let is_preamble = cues.opens_with("read")
        || cues.opens_with(GETTING_READY) && names_a_paper && cues.words().count() <= 14;
    if is_preamble || cues.find(ROUTINE).is_some_and(|at| at <= 1) {
        return PREAMBLE;
    }
    if is_marked_done(text) {
        return -20;
    }
    if cues.has(COMES_FIRST) { 4 } else { 0 }
}

/// Weighs text that is in no list of steps, and returns the part of it that would be the step.
fn outside_the_lists<'a>(
    document: &Document,
    stretch: &'a Stretch<'_>,
    has_list: &mut HashSet<usize>,
) -> Option<(i32, &'a str)> {
    let section = stretch.section;
    let text = stretch.text.as_str();
    if document
        .lineage(section)
        .any(|section| cues::is_finished(&section.title))
    {
        return None;
    }
    if Cues::of(text).has(COMES_FIRST) && section.kind != Some(Kind::Done) {
        return Some((if stretch.form == Form::Item { 11 } else { 7 }, text));
    }
    for (label, value) in stretch.fields() {
        let weight = cues::step_weight(label);
        if weight >= 8 && Cues::of(label).words().count() <= 5 {
            return Some((weight - 3, value));
        }
    }
    if stretch.form == Form::Row
        || stretch.form == Form::NestedItem
        || section.kind.is_some_and(|kind| kind != Kind::Status)
    {
        return None;
    }
    // As under "How to resume": the first item that does something.
    let weight = document
        .lineage(section)
        .map(|section| cues::step_weight(&section.title))
        .max()
        .unwrap_or(0);
    let is_unticked = checkbox(text).is_some()
        && !document.lineage(section).any(|section| {
            Cues::of(&section.title).has("checklist|criteria|done|validation|verification|rules")
        });
    let is_a_step =
        weight > 0 && (stretch.form == Form::Item || is_instruction(text)) || is_unticked;
    let weight = if is_a_step {
        weight.clamp(2, 4)
    } else if opens_a_plan(document, stretch) {
        1
    } else {
        return None;
    };
    (by_wording(text) >= 0 && has_list.insert(section.heading)).then_some((weight, text))
}

/// Tells whether a stretch is the first of several numbered instructions that are no standing procedure.
fn opens_a_plan(document: &Document, stretch: &Stretch<'_>) -> bool {
    const PROCEDURE: Phrases = "how|setup|set up|install|installation|usage|run|running|workflow|process|procedure|flow|rules|\
        test|tests|testing|verify|verification|deploy|deployment|reproduce|commands|quick start|architecture|works|changes|did|done|adding";
    let line = document.layout.lines[stretch.line - 1].content(&document.text);
    let mut headings = document.lineage(stretch.section);
    line.starts_with("1.")
        && stretch.section.level > 0
        && is_instruction(&stretch.text)
        && !headings.any(|section| Cues::of(&section.title).has(PROCEDURE))
}
