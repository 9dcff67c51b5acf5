//! An error that names its cause and the way out.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Severity {
    /// The tool could go on, and will not.
    Refusal,
    /// The tool cannot go on.
    Trouble,
}

#[derive(Debug)]
pub struct Problem {
    pub severity: Severity,
    pub message: String,
    pub hints: Vec<String>,
}

impl Problem {
    pub fn refusal(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Refusal,
            message: message.into(),
            hints: Vec::new(),
        }
    }

    pub fn trouble(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Trouble,
            ..Self::refusal(message)
        }
    }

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
