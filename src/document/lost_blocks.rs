//! Puts back blocks that have lost both markers. Their lines would otherwise count as typed text, which goes stale and
//! is pushed.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::blocks::framed;
use super::generated::{line_key, line_keys};
use super::lines::{Block, Marker, Role, marker};
use super::parsed::{Document, Splice};
use crate::model::Key;

/// Far from its section, a shorter line may well have been typed.
const DISTINCT_LINE: usize = 20;
/// The blocks that name stashes and untracked files.
const PRIVATE: [&str; 2] = ["changes", "snapshot"];

/// Whatever took the markers away may have changed the bullets too.
fn key_of(line: &str) -> Key {
    match line.trim_start().strip_prefix(['*', '+']) {
        Some(rest) if rest.starts_with(' ') => line_key(&format!("-{rest}")),
        _ => line_key(line),
    }
}

struct Heading {
    index: usize,
    level: u8,
    key: Key,
}

impl Document {
    fn headings(&self) -> impl Iterator<Item = Heading> + '_ {
        let lines = self.layout.lines.iter().enumerate();
        lines.filter_map(|(index, line)| match line.role {
            Role::Heading { level, .. } => Some(Heading {
                index,
                level,
                key: line_key(line.content(&self.text)),
            }),
            _ => None,
        })
    }

    /// Returns the lines of a section with its subsections, or those at the top. The title has no subsections.
    fn lines_below(&self, heading: Option<Key>, generated: &HashSet<Key>) -> Range<usize> {
        let (start, level) = match heading {
            None => (0, 1),
            Some(wanted) => match self.headings().find(|heading| heading.key == wanted) {
                Some(found) => (found.index + 1, found.level),
                None => return 0..0,
            },
        };
        let end = self.headings().find(|next| {
            next.index >= start
                && (level == 1 || next.level <= level)
                && !generated.contains(&next.key)
        });
        start..end.map_or(self.layout.lines.len(), |next| next.index)
    }

    /// Returns those of an earlier copy's blocks that have no marker here, by the heading that they stood under.
    fn lost_blocks<'a>(&self, earlier: &'a Document) -> BTreeMap<Option<Key>, Vec<&'a Block>> {
        let lines = self.layout.lines.iter();
        let marked: HashSet<_> = lines
            .filter(|line| matches!(line.role, Role::Block | Role::Stray))
            .filter_map(|line| match marker(line.content(&self.text))? {
                Marker::Begin(name) | Marker::End(name) => Some(name),
            })
            .collect();
        let mut lost: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for block in &earlier.layout.blocks {
            if !marked.contains(block.name.as_str()) {
                let above = earlier
                    .headings()
                    .take_while(|heading| heading.index < block.begin);
                let heading = above.last().map(|heading| heading.key);
                lost.entry(heading).or_default().push(block);
            }
        }
        lost
    }

    /// Replaces the generated lines that stand loose where an earlier copy had a block with that block. `generated` has
    /// the lines of older versions too. Tells whether there were any.
    pub fn restore_blocks(&mut self, earlier: &Document, generated: &HashSet<Key>) -> bool {
        let lost = self.lost_blocks(earlier);
        if lost.is_empty() {
            return false;
        }
        let typed: HashSet<_> = earlier
            .typed_lines()
            .map(|(_, line)| line_key(line))
            .collect();
        let generated = generated - &typed;
        let bodies = earlier.block_bodies();
        let keys_of = |block: &Block| HashSet::<Key>::from_iter(line_keys(&bodies[&block.name]));
        let is_private = |block: &&Block| PRIVATE.contains(&block.name.as_str());
        let public = earlier
            .layout
            .blocks
            .iter()
            .filter(|block| !is_private(block));
        let public: HashSet<_> = public.flat_map(keys_of).collect();
        let content = |index: usize| self.layout.lines[index].content(&self.text);
        let is_loose = |index: &usize| {
            matches!(
                self.layout.lines[*index].role,
                Role::Text | Role::Heading { .. }
            ) && generated.contains(&key_of(content(*index)))
        };
        let mut replacements = BTreeMap::new();
        for (heading, blocks) in lost {
            let section = self.lines_below(heading, &generated);
            // What must not leave is looked for everywhere, since the headings may have changed too.
            let has_strayed = |index: usize| {
                blocks.iter().any(is_private)
                    && content(index).len() >= DISTINCT_LINE
                    && !public.contains(&key_of(content(index)))
            };
            let loose: Vec<_> = (0..self.layout.lines.len())
                .filter(|index| section.contains(index) || has_strayed(*index))
                .filter(|index| is_loose(index) && !replacements.contains_key(index))
                .collect();
            let Some(first) = loose.first().copied() else {
                continue;
            };
            let found: HashSet<_> = loose.iter().map(|index| key_of(content(*index))).collect();
            let mut back = blocks.clone();
            // Of two blocks under one heading, one may have been deleted whole.
            back.retain(|block| !keys_of(block).is_disjoint(&found));
            let back = if back.is_empty() { &blocks } else { &back };
            let texts = back
                .iter()
                .map(|block| framed(&block.name, &bodies[&block.name]));
            replacements.extend(loose.into_iter().map(|index| (index, String::new())));
            replacements.insert(first, Vec::from_iter(texts).join("\n"));
        }
        let splice =
            |(index, text): (usize, String)| Splice(self.layout.lines[index].span.clone(), text);
        let splices: Vec<_> = replacements.into_iter().map(splice).collect();
        let has_any = !splices.is_empty();
        self.apply(splices);
        has_any
    }
}
