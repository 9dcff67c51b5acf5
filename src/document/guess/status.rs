//! Weighs what could be the status.

use super::{Candidate, Form, Stretch, is_recent, pieced};
use crate::document::cues::{self, Cues, Phrases};
use crate::document::entry::Shape;
use crate::document::headings::{self, Meaning};
use crate::document::outline::Section;
use crate::document::parsed::Document;
use crate::document::syntax::{cells, is_table_rule};
use crate::model::Kind;

/// A section's opening is taken until it has this many characters.
const ENOUGH: usize = 320;
const BOOKKEEPING: Phrases = "date|updated|last updated|author|branch|active branch|head|commit|tree|repo|repository|owner|session|time|upstream|path|分支";
const OF_PROGRESS: Phrases = "shipped|complete|completed|done|finished|ready|in progress|merged|released|published|deployed|blocked|passing|paused|landed|implemented|fixed|closed|green|live|\
    built|tested|committed|pushed|verified|stopped|pause|terminado|completado|concluído|fertig|완료|커밋|完成|完了|готов";

pub(super) fn candidates(document: &Document, stretches: &[Stretch<'_>]) -> Vec<Candidate> {
    let newest = document.newest_date();
    let mut all = Vec::new();
    for entry in &document.entries {
        if entry.note.kind == Kind::Status
            && entry.shape == Shape::Label
            && (is_recent(entry) || document.first_line_of(entry).starts_with("> **"))
        {
            all.push(Candidate {
                score: 30,
                line: entry.line,
                note: entry.note.clone(),
            });
        }
    }
    for stretch in stretches {
        if let Some((weight, text)) = in_a_field(stretch).or_else(|| at_the_top(stretch)) {
            let score = weight + document.recency(stretch.section, newest);
            all.push(Candidate {
                score,
                line: stretch.line,
                note: pieced(Kind::Status, text),
            });
        }
    }
    for section in &document.sections {
        let may_be = matches!(
            section.kind,
            None | Some(Kind::Status | Kind::Goal | Kind::Done)
        ) && section.meaning != Some(Meaning::Past)
            && !section.is_title;
        let mut weight = cues::status_weight(&section.title);
        if weight == 0 && section.meaning == Some(Meaning::Notes(Kind::Status)) {
            weight = 7;
        }
        let tells_of_work_done = weight == 0 && is_about_work_done(section);
        if !may_be || weight == 0 && !tells_of_work_done {
            continue;
        }
        let Some(mut text) = opening_of(section, stretches) else {
            continue;
        };
        if tells_of_work_done {
            // Only the last resort, and named for what it is.
            weight = 1;
            if !section.title.contains(": ") && !section.title.contains(" — ") {
                text = format!("{}: {text}", section.title.trim_end_matches(':'));
            }
        } else if is_a_chronicle(section, stretches) {
            weight = weight.min(7);
        }
        all.push(Candidate {
            score: weight + document.recency(section, newest),
            line: section.heading + 1,
            note: pieced(Kind::Status, &text),
        });
    }
    all
}

fn is_about_work_done(section: &Section) -> bool {
    const OF_WORK_DONE: Phrases = "done|completed|we did|i did|changed|changes|fixes|accomplished|shipped|landed|built|implemented|\
        delivered|delivery|what works|is working|whats working|this run|this session|results|funcionando|hecho|hizo|feito|fait|erledigt|\
        сделано|완료|已完成|完了";
    let cues = Cues::of(&section.title);
    section.meaning == Some(Meaning::Notes(Kind::Done))
        || cues.has(OF_WORK_DONE) && !cues.has("not|to be|definition|when|files|before")
}

/// Tells whether a long section goes straight into subsections, so that it opens with only one part of the story.
fn is_a_chronicle(section: &Section, stretches: &[Stretch<'_>]) -> bool {
    const LONG: usize = 60;
    let first = stretches.partition_point(|stretch| stretch.line <= section.heading);
    let has_own_text = stretches
        .get(first)
        .is_some_and(|stretch| stretch.section.heading == section.heading);
    !has_own_text && section.end - section.heading > LONG
}

fn is_on_top(section: &Section) -> bool {
    section.level <= 1
}

fn in_a_field<'a>(stretch: &'a Stretch<'_>) -> Option<(i32, &'a str)> {
    let section = stretch.section;
    let is_about_the_whole = is_on_top(section)
        || section.kind == Some(Kind::Goal)
        || Cues::of(&section.title).has("metadata|overview|session");
    if stretch.form == Form::NestedItem || stretch.form == Form::Row {
        return None;
    }
    for (label, value) in stretch.fields() {
        let weight = cues::status_weight(label);
        let words = Cues::of(label);
        if weight == 0
            || words.words().count() > 3
            || !is_about_the_whole && !words.has("current status|current state")
        {
            continue;
        }
        // "Draft" or "Active" is more often said of the file.
        let says_little = value.is_ascii() && value.split_whitespace().count() <= 2;
        if says_little {
            return Some((2, value));
        }
        // Deep in the file, even "Current state" is mostly that of one part.
        let is_of_a_part = !is_about_the_whole && section.level > 2;
        return Some((if is_of_a_part { 5 } else { weight + 1 }, value));
    }
    None
}

/// The first paragraph often says how far the work has come.
fn at_the_top<'a>(stretch: &'a Stretch<'_>) -> Option<(i32, &'a str)> {
    let cues = Cues::of(&stretch.text);
    let is_prose = stretch.form == Form::Paragraph
        && cues.words().count() >= 6
        && !cues.opens_with("read|this file|this document|update|continue");
    (is_on_top(stretch.section) && is_prose && cues.has(OF_PROGRESS)).then_some((4, &stretch.text))
}

/// Returns what a section's heading adds to its name, and its first stretches, on one line.
fn opening_of(section: &Section, stretches: &[Stretch<'_>]) -> Option<String> {
    let mut text = String::new();
    if let Some((_, value)) = section
        .title
        .split_once(": ")
        .or(section.title.split_once(" — "))
        && value.contains(char::is_alphabetic)
        && cues::status_weight(value) < 9
    {
        text.push_str(value);
    }
    let first = stretches.partition_point(|stretch| stretch.line <= section.heading);
    let mut bookkeeping = Vec::new();
    let mut last_section = section;
    for stretch in stretches[first..]
        .iter()
        .take_while(|stretch| stretch.line <= section.end)
    {
        let is_elsewhere = !matches!(
            stretch.section.kind,
            None | Some(Kind::Status | Kind::Done | Kind::Goal)
        );
        if text.chars().count() >= ENOUGH || is_elsewhere && !text.is_empty() {
            break;
        }
        if stretch.form == Form::NestedItem || is_table_rule(&stretch.text) {
            continue;
        }
        let words = spell(stretch);
        if headings::label(&words).is_some_and(|(label, _)| Cues::of(label).opens_with(BOOKKEEPING))
            && words.len() < 80
        {
            bookkeeping.push(words);
            continue;
        }
        // "What works" and "What does not" give their items a meaning.
        if stretch.section.heading != last_section.heading {
            last_section = stretch.section;
            append(
                &mut text,
                &format!("{}:", last_section.title.trim_end_matches(':')),
            );
        }
        append(&mut text, &words);
    }
    for words in bookkeeping {
        if !text.is_empty() && text.chars().count() < ENOUGH {
            append(&mut text, &words);
        }
    }
    (!text.is_empty()).then_some(text)
}

fn spell(stretch: &Stretch<'_>) -> String {
    if stretch.form != Form::Row {
        return stretch.text.clone();
    }
    let cells: Vec<_> = cells(&stretch.text)
        .into_iter()
        .map(|cell| &stretch.text[cell])
        .collect();
    cells.join(": ")
}

fn append(text: &mut String, more: &str) {
    if !text.is_empty() {
        let has_ended = text
            .trim_end_matches('*')
            .ends_with(['.', ':', '!', '。', '：']);
        text.push_str(if has_ended { " " } else { "; " });
    }
    text.push_str(more);
}
