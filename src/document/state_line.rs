//! The one line that stands for the state comment in a private file.

use std::collections::HashSet;

use super::generated::{line_key, line_keys};
use super::lines::{self, Layout, Line, Role, STATE_OPENER, revision_in};
use super::parsed::Document;
use super::state_comment;
use crate::model::text::newline_of;
use crate::model::{Id, Key, Keys, Revision, State};

/// A text that ends its state with such a line.
pub struct Abridged<'a> {
    text: &'a str,
    line: Line,
    pub revision: Revision,
}

fn find<'a>(text: &'a str, layout: &Layout) -> Option<Abridged<'a>> {
    let line = layout.lines.iter().rfind(|line| line.role == Role::State)?;
    Some(Abridged {
        text,
        line: line.clone(),
        revision: revision_in(line.content(text))?,
    })
}

impl<'a> Abridged<'a> {
    /// Returns `None` if the text has a whole state comment, or none.
    pub fn of(text: &'a str) -> Option<Self> {
        find(text, &lines::scan(text))
    }

    /// Returns the text with a comment in the line's place.
    pub fn completed(&self, comment: &str) -> Document {
        let comment = comment.replace('\n', newline_of(self.text));
        let mut text = self.text.to_owned();
        text.replace_range(self.line.span.clone(), &comment);
        Document::parse(text)
    }

    /// As `completed`, if the text holds one of the lines that blocks had before that comment was written.
    pub fn completed_as_older(&self, comment: &str, earlier: Keys) -> Option<Document> {
        let mut generated = state_comment::generated(comment);
        let only_earlier = &earlier.set() - &generated.set();
        let is_older = |line| only_earlier.contains(&line_key(line));
        self.text.lines().any(is_older).then(|| {
            generated.add(earlier.0);
            self.completed(&state_comment::with_generated(comment, generated))
        })
    }
}

impl Document {
    /// Returns what its state line names. Where the store knows that, the line is replaced before the text is read.
    pub fn revision_named(&self) -> Option<Revision> {
        Some(find(&self.text, &self.layout)?.revision)
    }

    /// Returns the revision that its typed text is.
    pub fn revision(&self, handoff: Id) -> Revision {
        let mut all = self.notes_key().to_string();
        all.extend(self.records().iter().map(|record| format!("\n{record}")));
        Revision {
            handoff,
            text: Id::of(all),
        }
    }

    /// Returns its state comment, with LF line ends.
    pub fn state_comment(&self) -> String {
        let lines = self.layout.lines.iter();
        lines
            .filter(|line| line.role == Role::State)
            .flat_map(|line| [line.content(&self.text), "\n"])
            .collect()
    }

    /// Returns the text with one line in place of the state comment.
    pub fn abridged(&self, Revision { handoff, text }: Revision) -> String {
        self.spliced(&mut self.comment_splices(format!("{STATE_OPENER} {handoff} {text} -->\n")))
    }

    /// Returns the lines that the tool is known to have written into the blocks. Under a state line that names nothing
    /// known, that is all of them: they are another clone's facts, and must not be taken for typed words.
    pub fn generated(&self, state: Option<&State>) -> HashSet<Key> {
        let mut keys = state.map(|state| state.generated.set()).unwrap_or_default();
        if self.revision_named().is_some() {
            keys.extend(
                self.block_bodies()
                    .values()
                    .flat_map(|body| line_keys(body)),
            );
        }
        keys
    }

    /// Tells whether its blocks are whole, and hold no other lines than these.
    pub fn has_only_lines_of(&self, generated: &Keys) -> bool {
        let held = self.generated_keys(&self.block_bodies());
        self.stray_markers().is_empty() && held.set().is_subset(&generated.set())
    }

    /// Records in a state those lines of the blocks that are known to be the tool's, for blocks that stay as they are.
    pub fn keep_generated(&self, known: &HashSet<Key>, state: &mut State) {
        let keys = self.generated_keys(&self.block_bodies()).0.into_iter();
        state.generated.add(keys.filter(|key| known.contains(key)));
    }
}
