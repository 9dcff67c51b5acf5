//! Merges the typed text that is no note. It has no records, so it goes by the common version.

use std::collections::{HashMap, HashSet};

use super::entry::{Passage, PassageRole};
use super::headings::KEY_CONTEXT;
use super::lines::PSEUDO;
use super::outline::Section;
use super::parsed::{Document, Splice};
use crate::model::Id;

fn keys(document: &Document) -> HashSet<Id> {
    document
        .passages
        .iter()
        .map(|passage| passage.words)
        .collect()
}

fn level(passage: &Passage) -> Option<u8> {
    match passage.role {
        PassageRole::Statement(level) | PassageRole::Caption(level) => Some(level),
        PassageRole::Text | PassageRole::FrontMatter => None,
    }
}

/// Joins passages that share a heading, in the order in which the headings first occur.
fn by_heading<'a>(passages: impl Iterator<Item = &'a Passage>) -> Vec<Group<'a>> {
    let mut groups: Vec<Group<'_>> = Vec::new();
    let mut indexes = HashMap::new();
    for passage in passages {
        let index = *indexes.entry(&passage.heading).or_insert(groups.len());
        match groups.get_mut(index) {
            Some(group) => group.lines.extend(["\n", &passage.text, "\n"]),
            None => groups.push(Group {
                first: passage,
                lines: format!("{}\n", passage.text),
            }),
        }
    }
    groups
}

struct Group<'a> {
    first: &'a Passage,
    lines: String,
}

impl Document {
    /// Brings in what `theirs` did to passages since `base`. Returns their texts where both sides rewrote one.
    pub(super) fn merge_passages<'a>(
        &mut self,
        base: &Document,
        theirs: &'a Document,
    ) -> Vec<&'a str> {
        let in_base = keys(base);
        let in_ours = keys(self);
        let in_theirs = keys(theirs);
        let is_new = |passage: &&Passage| {
            !in_base.contains(&passage.words) && !in_ours.contains(&passage.words)
        };
        let added: Vec<_> = theirs.passages.iter().filter(is_new).collect();
        let is_withdrawn =
            |held: &Passage| in_base.contains(&held.words) && !in_theirs.contains(&held.words);
        self.remove_passages(is_withdrawn);

        let mut disputed = Vec::new();
        if let Some(new) = added
            .iter()
            .find(|passage| passage.role == PassageRole::FrontMatter)
        {
            match self
                .passages
                .iter()
                .find(|held| held.role == PassageRole::FrontMatter)
            {
                Some(held) if !is_withdrawn(held) => disputed.push(new.text.as_str()),
                Some(held) => {
                    self.apply(vec![Splice(held.span.clone(), format!("{}\n", new.text))])
                }
                None => self.apply(vec![self.paragraph_at(0, &format!("{}\n", new.text))]),
            }
        }
        for wanted in 1..=PSEUDO {
            let headings = added
                .iter()
                .copied()
                .filter(|passage| level(passage) == Some(wanted));
            self.add_groups(&by_heading(headings));
        }
        let texts = by_heading(
            added
                .iter()
                .copied()
                .filter(|passage| passage.role == PassageRole::Text),
        );
        self.add_groups(&texts);

        let mut rewritten_by_both = HashSet::new();
        for old in base.passages() {
            if !in_ours.contains(&old.words) && !in_theirs.contains(&old.words) {
                rewritten_by_both.insert(&old.heading);
            }
        }
        for group in texts {
            if rewritten_by_both.contains(&group.first.heading) {
                disputed.push(&group.first.text);
            }
        }
        disputed
    }

    fn add_groups(&mut self, groups: &[Group<'_>]) {
        let mut sections = HashMap::new();
        for section in self
            .sections
            .iter()
            .rev()
            .filter(|section| section.level > 0)
        {
            sections.insert(
                if section.is_title {
                    ""
                } else {
                    section.title.as_str()
                },
                section,
            );
        }
        let mut splices = Vec::new();
        for group in groups {
            let home = sections.get(group.first.heading.as_str()).copied();
            splices.push(match level(group.first) {
                Some(level) => self.heading_splice(level, home, &group.lines),
                None => self.text_splice(&group.first.heading, home, &group.lines),
            });
        }
        self.apply(splices);
    }

    fn text_splice(&self, heading: &str, home: Option<&Section>, lines: &str) -> Splice {
        match home {
            Some(section) => self.paragraph_at(self.end_of(section.body.clone()), lines),
            None if heading.is_empty() => self.paragraph_at(self.below_title(), lines),
            None => self.new_section(None, heading, lines),
        }
    }

    fn heading_splice(&self, level: u8, home: Option<&Section>, lines: &str) -> Splice {
        // Among steps or decisions, a bold line with nothing under it would read as one of them.
        let fits = |home: &&Section| !home.is_title && (level != PSEUDO || home.kind.is_none());
        let end = match home.filter(fits) {
            Some(home) if level == PSEUDO => self.end_of(home.body.clone()),
            Some(home) => self.end_of(home.body.start..home.end),
            None if level == PSEUDO => {
                let top = self
                    .sections
                    .iter()
                    .find(|section| section.is_title)
                    .unwrap_or(&self.sections[0]);
                self.end_of(top.body.clone())
            }
            None => self.end_before_frame(KEY_CONTEXT),
        };
        self.paragraph_at(end, lines)
    }
}
