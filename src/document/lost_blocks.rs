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

impl Document {
    /// Returns the index and the key of each heading.
    fn heading_keys(&self) -> impl Iterator<Item = (usize, Key)> + '_ {
        let lines = self.layout.lines.iter().enumerate();
        lines
            .filter(|(_, line)| matches!(line.role, Role::Heading { .. }))
            .map(|(index, line)| (index, line_key(line.content(&self.text))))
    }

    /// Returns the lines below a heading, or at the top, as far as the next heading that the tool did not generate.
    fn lines_below(&self, heading: Option<Key>, generated: &HashSet<Key>) -> Option<Range<usize>> {
        let start = match heading {
            Some(wanted) => self.heading_keys().find(|(_, key)| *key == wanted)?.0 + 1,
            None => 0,
        };
        let mut later = self.heading_keys().filter(|(index, _)| *index >= start);
        let end = later.find(|(_, key)| !generated.contains(key));
        Some(start..end.map_or(self.layout.lines.len(), |(index, _)| index))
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
                    .heading_keys()
                    .take_while(|(index, _)| *index < block.begin);
                let heading = above.last().map(|(_, key)| key);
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
        let content = |index: usize| self.layout.lines[index].content(&self.text);
        let mut replacements = BTreeMap::new();
        for (heading, blocks) in lost {
            let keys_of =
                |block: &Block| HashSet::<Key>::from_iter(line_keys(&bodies[&block.name]));
            let mut loose: Vec<_> = match self.lines_below(heading, &generated) {
                Some(section) => section
                    .filter(|index| generated.contains(&line_key(content(*index))))
                    .collect(),
                // The heading was reworded too.
                None => {
                    let own: HashSet<_> = blocks.iter().flat_map(|block| keys_of(block)).collect();
                    let is_own =
                        |line: &str| line.len() >= DISTINCT_LINE && own.contains(&line_key(line));
                    (0..self.layout.lines.len())
                        .filter(|index| is_own(content(*index)))
                        .collect()
                }
            };
            loose.retain(|index| {
                let role = &self.layout.lines[*index].role;
                matches!(role, Role::Text | Role::Heading { .. })
                    && !typed.contains(&line_key(content(*index)))
                    && !replacements.contains_key(index)
            });
            let Some(first) = loose.first().copied() else {
                continue;
            };
            let found: HashSet<_> = loose
                .iter()
                .map(|index| line_key(content(*index)))
                .collect();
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
