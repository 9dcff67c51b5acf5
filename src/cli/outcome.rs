//! How a command ended, and the exit status for it.

use crate::model::{Problem, Severity};

/// How a command ended, short of an error.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Fine,
    Findings,
    /// The exit status of the command that `run` ran.
    Status(u8),
}

impl Outcome {
    /// Returns `Findings` if there are any.
    pub fn findings_if(found: bool) -> Self {
        if found {
            Outcome::Findings
        } else {
            Outcome::Fine
        }
    }
}

/// Returns 0 for fine, 1 for findings or a refusal, and 2 for trouble.
pub fn exit_status(result: &anyhow::Result<Outcome>) -> u8 {
    match result {
        Ok(Outcome::Fine) => 0,
        Ok(Outcome::Findings) => 1,
        Ok(Outcome::Status(status)) => *status,
        Err(error) => match error.downcast_ref::<Problem>() {
            Some(problem) if problem.severity == Severity::Refusal => 1,
            _ => 2,
        },
    }
}
