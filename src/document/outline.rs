//! Splits the file into sections and decides which kind of note each holds.

use std::collections::HashMap;
use std::ops::Range;

use super::cues;
use super::headings::{self, Meaning};
use super::lines::{Layout, PSEUDO, Role};
use super::syntax::{enumeration, list_marker};
use crate::model::Kind;

/// A heading and the lines under it.
#[derive(Clone, Debug, Default)]
pub struct Section {
    /// The index of the heading line.
    pub heading: usize,
    /// The lines up to the next heading of any level.
    pub body: Range<usize>,
    /// The line where its subsections end.
    pub end: usize,
    /// 0 for the text above the first heading.
    pub level: u8,
    pub title: String,
    /// The title of the section that it stands in. Empty under the file's title.
    pub parent_title: String,
    /// What its own heading says.
    pub meaning: Option<Meaning>,
    /// The kind of its notes, which a subsection inherits.
    pub kind: Option<Kind>,
    pub is_title: bool,
    /// The heading is itself a note, as in `### 1. Fix the login`.
    pub is_item: bool,
    /// It stands under a heading that is a note, and so only adds detail.
    pub in_item: bool,
    /// The index of the section that it stands in.
    pub parent: usize,
    /// It has no heading, and begins where a `<tag>` section was closed.
    pub follows_a_tag: bool,
}

/// Returns what orders one session of a rolling log among the others: its date, then its number.
pub(super) fn session_order(title: &str) -> Option<(Option<&str>, Option<u32>)> {
    let is_date = |text: &&str| {
        text.bytes()
            .zip(b"0000-00-00")
            .all(|(b, form)| b == *form || *form == b'0' && b.is_ascii_digit())
    };
    let date = (0..title.len().min(200))
        .filter_map(|at| title.get(at..at + 10))
        .find(is_date);
    let lower = title.to_lowercase();
    let after = lower
        .split_once("session ")
        .map(|(_, after)| after.trim_start_matches('#'));
    let number = after.and_then(|after| {
        after
            .split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse()
            .ok()
    });
    (date.is_some() || number.is_some()).then_some((date, number))
}

/// Splits a text at its headings. The first section is what precedes them.
pub fn sections(text: &str, layout: &Layout) -> Vec<Section> {
    let total = layout.lines.len();
    let mut sections = vec![Section {
        body: 0..total,
        end: total,
        ..Section::default()
    }];
    let mut open_tag = None;
    // For each section in a tag, the section of that tag. A tag's own section is in itself.
    let mut tags = HashMap::new();
    for (index, line) in layout.lines.iter().enumerate() {
        let content = line.content(text).trim();
        if line.role == Role::Inert
            && open_tag
                .take_if(|tag: &mut usize| content == format!("</{}>", sections[*tag].title))
                .is_some()
        {
            if let Some(previous) = sections.last_mut() {
                previous.body.end = index;
            }
            sections.push(Section {
                heading: index,
                body: index + 1..total,
                end: total,
                level: PSEUDO,
                follows_a_tag: true,
                ..Section::default()
            });
        }
        let Role::Heading { level, title } = &line.role else {
            continue;
        };
        let title = text[title.clone()].to_owned();
        if let Some(previous) = sections.last_mut() {
            previous.body.end = index;
        }
        // A topic may be any words, also those of a known heading.
        let is_ours = *level == 1 && headings::topic(&title) != Some(&title);
        let meaning = if is_ours {
            None
        } else {
            headings::meaning(&title)
        };
        let is_title = sections.len() == 1 && *level == 1 && meaning.is_none();
        if content.starts_with('<') {
            open_tag = Some(sections.len());
        }
        tags.extend(open_tag.map(|tag| (sections.len(), tag)));
        let body = index + 1..total;
        sections.push(Section {
            heading: index,
            body,
            end: total,
            level: *level,
            title,
            meaning,
            is_title,
            ..Section::default()
        });
    }
    find_title_that_names_the_reader(&mut sections, text, layout);
    retire_old_sessions(&mut sections);

    let mut open: Vec<usize> = Vec::new();
    for index in 1..sections.len() {
        while let Some(closed) =
            open.pop_if(|above| sections[*above].level >= sections[index].level)
        {
            sections[closed].end = sections[index].heading;
        }
        // A tag holds headings of any level, and stands under none.
        let above = open.last().copied().unwrap_or(0);
        sections[index].parent = match tags.get(&index) {
            Some(tag) if *tag == index => 0,
            Some(tag) => above.max(*tag),
            None if sections[index].follows_a_tag => 0,
            None => above,
        };
        let parent = sections[sections[index].parent].clone();
        inherit(&mut sections[index], &parent, text, layout);
        open.push(index);
    }
    sections
}

/// "# Next session" over sections of their own is the file's title, and does not make steps of them all.
fn find_title_that_names_the_reader(sections: &mut [Section], text: &str, layout: &Layout) {
    let [_, first, _, ..] = sections else { return };
    if first.level == 1
        && cues::Cues::of(&first.title).has("next session")
        && !has_list(first, text, layout)
    {
        first.meaning = None;
        first.is_title = true;
    }
}

fn has_list(section: &Section, text: &str, layout: &Layout) -> bool {
    layout.lines[section.body.clone()]
        .iter()
        .any(|line| line.role == Role::Text && list_marker(line.content(text)).is_some())
}

/// In a log with a heading for each session, only the newest session's notes are live.
fn retire_old_sessions(sections: &mut [Section]) {
    let holds_notes = |index: usize| {
        let mut inner = sections[index + 1..]
            .iter()
            .take_while(|inner| inner.level > sections[index].level);
        inner.any(|inner| {
            matches!(inner.meaning, Some(Meaning::Notes(_)))
                || cues::open_kind(&inner.title).is_some()
        })
    };
    let dated: Vec<_> = (1..sections.len())
        .filter(|index| sections[*index].meaning.is_none())
        .filter_map(|index| Some((session_order(&sections[index].title)?, index)))
        .filter(|(_, index)| holds_notes(*index))
        .collect();
    let Some((newest, newest_index)) = dated.iter().max() else {
        return;
    };
    let level = sections[*newest_index].level;
    let old = dated
        .iter()
        .filter(|(order, index)| order < newest && sections[*index].level == level);
    for index in old.map(|(_, index)| *index).collect::<Vec<_>>() {
        sections[index].meaning = Some(Meaning::Past);
    }
}

fn inherit(section: &mut Section, parent: &Section, text: &str, layout: &Layout) {
    if parent.meaning == Some(Meaning::Past) {
        section.meaning = Some(Meaning::Past);
    }
    if !parent.is_title {
        section.parent_title.clone_from(&parent.title);
    }
    section.in_item = parent.is_item || parent.in_item;
    if section.meaning.is_none() && !section.is_title {
        section.meaning = cues::meaning(&section.title, parent.kind);
    }
    // Goals for the next session are its steps.
    if section.meaning == Some(Meaning::Notes(Kind::Goal))
        && cues::Cues::of(&section.title).has("next")
    {
        section.meaning = Some(Meaning::Notes(Kind::Next));
    }
    // Under "Decisions needed", decisions are still to be made.
    if parent.kind == Some(Kind::Question)
        && section.meaning == Some(Meaning::Notes(Kind::Decision))
        && section.level != PSEUDO
        && !cues::Cues::of(&section.title).has("made|settled")
    {
        section.meaning = Some(Meaning::Notes(Kind::Question));
    }
    let lists_items = matches!(
        parent.kind,
        Some(Kind::Next | Kind::Question | Kind::Decision | Kind::Blocker)
    );
    let body = &layout.lines[section.body.clone()];
    let stands_alone = || {
        section.meaning.is_none()
            && !has_list(section, text, layout)
            && (section.level == PSEUDO || body.iter().any(|line| line.role.is_typed()))
    };
    section.is_item = !section.in_item
        && lists_items
        && section.meaning != Some(Meaning::Notes(Kind::Done))
        && (enumeration(&section.title).is_some() || stands_alone());
    if section.is_item || section.in_item {
        section.meaning = None;
    }
    section.kind = match section.meaning {
        Some(Meaning::Notes(kind)) => Some(kind),
        Some(_) => None,
        // Under the status it is detail, and under finished work it may well be "Not yet verified".
        None => parent
            .kind
            .filter(|kind| !matches!(kind, Kind::Status | Kind::Done)),
    };
}
