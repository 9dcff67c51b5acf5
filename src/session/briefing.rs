//! Gathers what `resume` and an agent's start hook say.

use anyhow::Result;

use super::handoff::Handoff;
use super::workspace::Workspace;
use super::{catalog, stranded};
use crate::facts::drift;
use crate::model::{Drift, Language};
use crate::render::brief::{self, Extras, Recalled};

/// Everything that a brief is made from.
pub struct Briefing {
    handoff: Handoff,
    extras: Extras,
}

impl Briefing {
    /// Returns `None` if there is no handoff and nothing else to say. `recall` picks the lasting memory for a handoff.
    pub fn gather(
        workspace: &Workspace,
        current: Handoff,
        branch: Option<&str>,
        recall: fn(&Workspace, &Handoff) -> Recalled,
    ) -> Result<Option<Self>> {
        let stranded = match branch {
            None => stranded::describe(workspace, &current)?,
            Some(_) => Vec::new(),
        };
        let handoff = catalog::resolve(workspace, current, branch)?;
        let memory = recall(workspace, &handoff);
        if !handoff.exists
            && handoff.document.is_blank()
            && stranded.is_empty()
            && memory.is_empty()
        {
            return Ok(None);
        }
        let drift = drift::measure(
            workspace.project(),
            &handoff.view(Language::ENGLISH),
            handoff.scan.as_deref(),
        )?;
        Ok(Some(Self {
            handoff: handoff.masked(),
            extras: Extras {
                drift,
                stranded,
                memory,
            },
        }))
    }

    /// Returns the brief, in at most `budget` characters.
    pub fn text(&self, budget: usize) -> String {
        brief::brief(&self.handoff.view(Language::ENGLISH), &self.extras, budget)
    }

    /// Returns all the drift, also what the budget leaves out.
    pub fn drift(&self) -> &[Drift] {
        &self.extras.drift
    }
}
