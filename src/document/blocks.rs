//! The marked blocks that the tool owns, and the rescue of words typed inside them.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::generated::generated_start;
use super::generated::{generated_lines, line_key, line_keys};
use super::headings::{self, Meaning};
use super::inline::decode;
use super::lines::{Block, Marker, Role, marker};
use super::parsed::{Document, Splice};
use crate::model::{Key, Keys, Kind, Language, State};

/// A generated line that has markdownlint pass the whole file. Its command line reads no nested configuration.
pub const NO_LINT: &str = "<!-- markdownlint-disable-file -->\n";

/// Tells whether a block is one of the built-in ones.
pub fn is_known_block(name: &str) -> bool {
    [
        "summary", "commits", "checks", "changes", "memory", "metadata", "snapshot",
    ]
    .contains(&name)
}

/// Returns a body between its markers.
pub(super) fn framed(name: &str, body: &str) -> String {
    format!("<!-- handoff:begin {name} -->\n{body}<!-- handoff:end {name} -->\n")
}

impl Document {
    /// Returns the names of the document's blocks, in order.
    pub fn block_names(&self) -> Vec<String> {
        self.layout
            .blocks
            .iter()
            .map(|block| block.name.clone())
            .collect()
    }

    /// Returns what each block holds, by its name.
    pub fn block_bodies(&self) -> HashMap<String, String> {
        let blocks = self.layout.blocks.iter();
        blocks
            .map(|block| (block.name.clone(), self.text[self.inside(block)].to_owned()))
            .collect()
    }

    fn inside(&self, block: &Block) -> std::ops::Range<usize> {
        self.layout.start_of(block.begin + 1)..self.layout.start_of(block.end)
    }

    /// Returns the keys of the lines that its blocks would have with these bodies.
    pub fn generated_keys(&self, bodies: &HashMap<String, String>) -> Keys {
        let filled = self
            .layout
            .blocks
            .iter()
            .filter_map(|block| bodies.get(&block.name));
        filled.flat_map(|body| line_keys(body)).collect()
    }

    /// Rewrites each line but the markers and the state comment.
    pub fn map_lines(&mut self, change: impl Fn(&str) -> String) {
        let mut splices = Vec::new();
        for line in &self.layout.lines {
            let old = line.content(&self.text);
            let new = change(old);
            if new != old && line.role != Role::State && marker(old).is_none() {
                splices.push(Splice(
                    line.span.clone(),
                    self.text[line.span.clone()].replacen(old, &new, 1),
                ));
            }
        }
        self.apply(splices);
    }

    /// Returns the lines of markers that have no partner.
    pub fn stray_markers(&self) -> Vec<usize> {
        (1..=self.layout.lines.len())
            .filter(|line| self.layout.lines[line - 1].role == Role::Stray)
            .collect()
    }

    /// Tells whether this is a new handoff in which nobody has typed or recorded anything.
    pub fn is_untouched(&self, language: Language) -> bool {
        let Ok(Some(state)) = self.state() else {
            return false;
        };
        let typed = |document: &Document| {
            document
                .typed_lines()
                .map(|(_, line)| line.to_owned())
                .collect::<Vec<_>>()
        };
        let mut rescued = self.clone();
        rescued.rescue_typed(|_| true, &state.generated.set());
        state.checks.is_empty()
            && state.finalized.is_none()
            && typed(&rescued) == typed(&Document::skeleton(language))
    }

    /// Gives a file with no blocks the one that holds them all.
    pub fn ensure_block(&mut self) {
        if self
            .layout
            .blocks
            .iter()
            .any(|block| is_known_block(&block.name))
        {
            return;
        }
        let mut index = self.below_title();
        let is_blank = |index: usize| {
            self.layout
                .lines
                .get(index)
                .is_some_and(|line| line.role == Role::Blank)
        };
        let next = self.layout.start_of(index + usize::from(is_blank(index)));
        if let Some(status) = self
            .entries
            .iter()
            .find(|entry| entry.note.kind == Kind::Status && entry.span.start == next)
        {
            let below = self.layout.index_at(status.span.end);
            index = if is_blank(below) { below } else { index };
        }
        self.apply(vec![self.paragraph_at(index, &framed("snapshot", ""))]);
    }

    /// Puts back a deleted marker where generated lines show its place. Returns how many.
    pub fn mend_markers(&mut self, generated: &HashSet<Key>) -> usize {
        let lines = &self.layout.lines;
        let continues = |index: &usize| {
            lines[*index].role == Role::Blank
                || generated.contains(&line_key(lines[*index].content(&self.text)))
        };
        let is_filled = |index: &usize| lines[*index].role != Role::Blank;
        let mut paired: HashSet<_> = self
            .layout
            .blocks
            .iter()
            .map(|block| block.name.as_str())
            .collect();
        let mut mend = |index: usize| match marker(lines[index].content(&self.text))? {
            Marker::Begin(name) if paired.insert(name) => {
                let last = (index + 1..lines.len())
                    .take_while(continues)
                    .filter(is_filled)
                    .last()?;
                Some(self.lines_at(
                    lines[last].span.end,
                    &format!("<!-- handoff:end {name} -->\n"),
                ))
            }
            Marker::End(name) if paired.insert(name) => {
                let first = (0..index)
                    .rev()
                    .take_while(continues)
                    .filter(is_filled)
                    .last()?;
                Some(self.lines_at(
                    lines[first].span.start,
                    &format!("<!-- handoff:begin {name} -->\n"),
                ))
            }
            _ => None,
        };
        let splices: Vec<_> = self
            .stray_markers()
            .into_iter()
            .filter_map(|line| mend(line - 1))
            .collect();
        let mended = splices.len();
        self.apply(splices);
        mended
    }

    /// Moves lines that the tool did not write to just below their block. Returns those blocks' names.
    pub fn rescue_typed(
        &mut self,
        owned: impl Fn(&str) -> bool,
        generated: &HashSet<Key>,
    ) -> Vec<String> {
        let mut splices = Vec::new();
        let mut names = Vec::new();
        for block in self.layout.blocks.iter().filter(|block| owned(&block.name)) {
            let inner = &self.layout.lines[block.begin + 1..block.end];
            let contents: Vec<_> = inner.iter().map(|line| line.content(&self.text)).collect();
            let mut typed = Vec::new();
            for (line, is_generated) in inner.iter().zip(generated_lines(&contents, generated)) {
                if !is_generated && !self.only_repeats_a_step(line.content(&self.text)) {
                    typed.push(line.span.clone());
                }
            }
            let is_filled =
                |span: &std::ops::Range<usize>| !self.text[span.clone()].trim().is_empty();
            let (Some(first), Some(last)) = (
                typed.iter().position(is_filled),
                typed.iter().rposition(is_filled),
            ) else {
                continue;
            };
            let moved: String = typed[first..=last]
                .iter()
                .map(|span| &self.text[span.clone()])
                // Typed text is pushed, and this block names stashes and untracked files.
                .map(|line| match block.name.as_str() {
                    "changes" | "snapshot" => &line[generated_start(line, generated)..],
                    _ => line,
                })
                .collect();
            splices.extend(
                typed[first..=last]
                    .iter()
                    .map(|span| Splice(span.clone(), String::new())),
            );
            splices.push(self.paragraph_at(block.end + 1, &moved));
            names.push(block.name.clone());
        }
        self.apply(splices);
        names
    }

    /// A search-and-replace changes the summary's copy of the first step along with the step.
    fn only_repeats_a_step(&self, line: &str) -> bool {
        let Some((label, at)) = headings::label(line) else {
            return false;
        };
        let is_our_label = headings::meaning(label) == Some(Meaning::Notes(Kind::Next));
        is_our_label
            && self
                .open(Kind::Next)
                .next()
                .is_some_and(|step| step.text == decode(line[at..].trim_end()))
    }

    /// Replaces the body of each block that `bodies` names.
    pub fn fill_blocks(&mut self, bodies: &HashMap<String, String>) {
        self.apply(self.block_splices(bodies));
    }

    /// Fills the blocks and writes the state, in one pass over the text.
    pub fn refresh(&mut self, bodies: &HashMap<String, String>, state: &State) -> Result<()> {
        let mut splices = self.block_splices(bodies);
        splices.extend(self.state_splices(state)?);
        self.apply(splices);
        Ok(())
    }

    fn block_splices(&self, bodies: &HashMap<String, String>) -> Vec<Splice> {
        let mut splices = Vec::new();
        for block in &self.layout.blocks {
            let span = self.inside(block);
            if let Some(body) = bodies.get(&block.name)
                && !self.text[span.clone()].lines().eq(body.lines())
            {
                splices.push(Splice(span, body.clone()));
            }
        }
        splices
    }
}

/// Keeps one block current in a file that has no state comment, such as the memory index.
/// The block's last line records what was generated, so that typed words are rescued here too.
pub fn splice_standalone(text: &str, name: &str, body: &str) -> String {
    const RECORD: &str = "<!-- handoff:lines ";
    let mut document = Document::parse(text);
    let record = text.lines().filter(|line| line.starts_with(RECORD));
    let generated = record
        .flat_map(|line| [Keys::from(line.to_owned()).0, vec![line_key(line)]])
        .flatten();
    document.rescue_typed(
        |block| block == name,
        &generated.chain(line_keys(body)).collect(),
    );
    let body = format!(
        "{body}{RECORD}{} -->\n",
        String::from(line_keys(body).collect::<Keys>())
    );
    if !document
        .layout
        .blocks
        .iter()
        .any(|block| block.name == name)
    {
        document.apply(vec![
            document.paragraph_at(document.layout.lines.len(), &framed(name, "")),
        ]);
    }
    document.fill_blocks(&HashMap::from([(name.to_owned(), body)]));
    document.text
}
