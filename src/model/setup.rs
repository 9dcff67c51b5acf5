//! What installers plan, and what `doctor` finds.

use std::path::PathBuf;

/// A change to one file, described before anything is written.
#[derive(Clone, Debug, Default)]
pub struct FileEdit {
    pub path: PathBuf,
    /// `None` removes the file.
    pub content: Option<Vec<u8>>,
    pub executable: bool,
    /// The file is in the work tree and must stay out of `git status`.
    pub private: bool,
    /// The edit cannot be undone exactly from the result alone, so the store keeps the original.
    pub keep_original: bool,
}

impl FileEdit {
    /// Plans to give a file this content.
    pub fn write(path: PathBuf, content: impl Into<Vec<u8>>) -> Self {
        Self {
            path,
            content: Some(content.into()),
            ..Self::default()
        }
    }

    /// Plans to delete a file.
    pub fn remove(path: PathBuf) -> Self {
        Self {
            path,
            ..Self::default()
        }
    }
}

/// Whom an installation is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Audience {
    Clone,
    Team,
    Machine,
}

/// One line of `doctor`'s report.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Diagnosis {
    pub subject: String,
    pub ok: bool,
    pub detail: String,
    pub fix: Option<String>,
}

impl Diagnosis {
    /// Reports something that is in order.
    pub fn fine(subject: &str, detail: impl Into<String>) -> Self {
        Self {
            subject: subject.to_owned(),
            ok: true,
            detail: detail.into(),
            fix: None,
        }
    }

    /// Reports something that works, and could work better.
    pub fn note(subject: &str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            fix: Some(fix.into()),
            ..Self::fine(subject, detail)
        }
    }

    /// Reports something that is wrong, and how to mend it.
    pub fn problem(subject: &str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            ok: false,
            fix: Some(fix.into()),
            ..Self::fine(subject, detail)
        }
    }
}
