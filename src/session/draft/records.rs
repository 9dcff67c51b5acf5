//! What the state records beside the notes: checks, lasting memory, the model, and uncommitted work.

use anyhow::Result;

use super::HandoffMut;
use crate::model::{CheckRun, Saved};

/// Results that are kept. Failures may go past it, up to their own limit.
const MAX_CHECKS: usize = 6;
const MAX_FAILED: usize = 20;
/// Lasting memories listed in one handoff.
const MAX_SAVED: usize = 40;

impl HandoffMut<'_> {
    /// Records a check in place of the last run of the same command. A passing one never pushes out a failure.
    pub fn record_check(&mut self, check: CheckRun) {
        let checks = &mut self.state.checks;
        checks.retain(|held| held.command != check.command);
        while checks.len() >= MAX_CHECKS
            && let Some(oldest) = checks.iter().position(|held| held.exit == 0)
        {
            checks.remove(oldest);
        }
        if check.exit != 0 && checks.len() >= MAX_FAILED {
            checks.remove(0);
        }
        checks.push(check);
    }

    /// Removes the result of a check.
    pub fn drop_check(&mut self, command: &str) -> Result<()> {
        // By the draft, the command's name is known to be spent.
        if self.has_store {
            self.keep_copy()?;
        }
        self.state.checks.retain(|check| check.command != command);
        Ok(())
    }

    /// Lists a lasting memory as stored in this session.
    pub fn record_saved(&mut self, memory: Saved) {
        let saved = &mut self.state.saved;
        saved.retain(|held| held.path != memory.path);
        saved.push(memory);
        saved.drain(..saved.len().saturating_sub(MAX_SAVED));
    }

    /// Records the model that did the work.
    pub fn record_model(&mut self, model: &str) {
        self.state.session.model = Some(model.to_owned());
    }

    /// Records a skill or plugin that was active.
    pub fn record_skill(&mut self, skill: &str) {
        let skills = &mut self.state.session.skills;
        if !skills.iter().any(|held| held == skill) {
            skills.push(skill.to_owned());
        }
    }

    /// Makes the uncommitted work of this moment the work that a receiver is told of.
    /// A clean tree that only passes a received handoff on keeps the sender's.
    pub fn record_uncommitted_work(&mut self) {
        let is_dirty = self
            .scan
            .as_ref()
            .is_some_and(|scan| !scan.dirty.is_empty());
        if self.state.received.is_some() && !is_dirty {
            return;
        }
        if let Some(content) = self.content()
            && let Some(written) = &mut self.state.written
        {
            written.content = content;
        }
    }
}
