//! Reads and replaces a document's state comment.

use anyhow::Result;

use super::lines::Role;
use super::parsed::{Document, Splice};
use super::state_comment::{self, spell};
use crate::model::State;

impl Document {
    /// Returns the state, or `None` if the comment is missing or damaged.
    pub fn state(&self) -> Result<Option<State>> {
        let mut state = state_comment::read(&self.text, &self.layout)?;
        if let Some(state) = &mut state
            && state.version == 1
        {
            self.upgrade(state);
        }
        Ok(state)
    }

    fn state_removal(&self) -> Vec<Splice> {
        let lines = self
            .layout
            .lines
            .iter()
            .filter(|line| line.role == Role::State);
        lines
            .map(|line| Splice(line.span.clone(), String::new()))
            .collect()
    }

    /// Writes the state as the file's last lines.
    pub fn set_state(&mut self, state: &State) -> Result<()> {
        self.apply(self.state_splices(state)?);
        Ok(())
    }

    /// Returns the edits that leave this state as the only state comment.
    pub(super) fn state_splices(&self, state: &State) -> Result<Vec<Splice>> {
        Ok(self.comment_splices(spell(state, &self.records())?))
    }

    /// Returns the edits that leave these lines in place of every state comment.
    pub(super) fn comment_splices(&self, comment: String) -> Vec<Splice> {
        if self.text.ends_with(&comment)
            && self
                .layout
                .lines
                .iter()
                .filter(|line| line.role == Role::State)
                .count()
                == comment.lines().count()
        {
            return Vec::new();
        }
        let last = self
            .layout
            .lines
            .iter()
            .rposition(|line| !matches!(line.role, Role::State | Role::Blank));
        let below = last.map_or(0, |last| last + 1);
        let in_place = (below..self.layout.lines.len())
            .find(|index| self.layout.lines[*index].role == Role::State);
        let mut splices = self.state_removal();
        splices.push(match in_place.map(|index| self.layout.start_of(index)) {
            Some(at) if at > 0 && in_place == Some(below) => Splice(at..at, format!("\n{comment}")),
            Some(at) => Splice(at..at, comment),
            None => self.paragraph_at(self.layout.lines.len(), &comment),
        });
        splices
    }

    /// Returns the text as it would be with this state.
    pub fn text_with_state(&self, state: &State) -> Result<String> {
        Ok(self.spliced(&mut self.state_splices(state)?))
    }

    /// Returns the text as a reader wants it.
    pub fn without_state(&self) -> String {
        let lines = self
            .layout
            .lines
            .iter()
            .filter(|line| line.role != Role::State);
        lines
            .map(|line| &self.text[line.span.clone()])
            .collect::<String>()
            .trim_end()
            .to_owned()
            + "\n"
    }
}
