//! An error that names its cause and the way out.

use std::fmt;

/// Whether the tool will not or cannot go on. It decides the exit status.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Severity {
    /// The tool could go on, and will not.
    Refusal,
    /// The tool cannot go on.
    Trouble,
}

/// An error for the user: the cause, and the ways out.
#[derive(Debug)]
pub struct Problem {
    pub severity: Severity,
    pub message: String,
    pub hints: Vec<String>,
}

impl Problem {
    /// The tool will not do this.
    pub fn refusal(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Refusal,
            message: message.into(),
            hints: Vec::new(),
        }
    }

    /// The tool cannot do this.
    pub fn trouble(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Trouble,
            ..Self::refusal(message)
        }
    }

    /// Adds a way out.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Problem {}
