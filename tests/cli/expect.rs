//! What a command printed, and assertions that chain.

use std::fmt;
use std::path::Path;
use std::process::Output;
use std::sync::LazyLock;

use regex::Regex;

/// A finished command. It displays as a snapshot: stdout, then stderr and a failing status, each under a label.
pub struct Ran {
    script: String,
    home: String,
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn new(script: &str, output: &Output, home: &Path) -> Self {
        Self {
            script: script.to_owned(),
            home: home.display().to_string(),
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "$ {}\n{self}", self.script);
        self
    }

    #[track_caller]
    pub fn stdout_has(self, part: &str) -> Self {
        assert!(
            self.stdout.contains(part),
            "expected {part:?} on stdout:\n{self}"
        );
        self
    }

    #[track_caller]
    pub fn stderr_has(self, part: &str) -> Self {
        assert!(
            self.stderr.contains(part),
            "expected {part:?} on stderr:\n{self}"
        );
        self
    }

    /// For what passes through a hook manager, which picks the stream itself.
    #[track_caller]
    pub fn either_has(self, part: &str) -> Self {
        let has = self.stdout.contains(part) || self.stderr.contains(part);
        assert!(has, "expected {part:?} in:\n{self}");
        self
    }

    /// Asserts that neither stream has `part`.
    #[track_caller]
    pub fn lacks(self, part: &str) -> Self {
        let has = self.stdout.contains(part) || self.stderr.contains(part);
        assert!(!has, "did not expect {part:?} in:\n{self}");
        self
    }

    #[track_caller]
    pub fn is_silent(&self) {
        assert!(
            self.stdout.is_empty() && self.stderr.is_empty(),
            "expected silence:\n{self}"
        );
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.stdout.clone();
        if !self.stderr.is_empty() {
            text += &format!("[stderr]\n{}", self.stderr);
        }
        if self.code != 0 {
            text += &format!("[exit {}]\n", self.code);
        }
        f.write_str(&steady(&text.replace(&self.home, "~")))
    }
}

/// Replaces times and ids, which differ between runs.
pub fn steady(text: &str) -> String {
    static VARYING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\d{4}-\d\d-\d\d([ -][\d:-]+\d)?|\b[0-9a-f]{7}\b").unwrap());
    VARYING.replace_all(text, "…").into_owned()
}

/// Assertions on a file's text or on one stream.
pub trait Expect: AsRef<str> + Sized {
    #[track_caller]
    fn has(self, part: &str) -> Self {
        let text = self.as_ref();
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
        self
    }

    #[track_caller]
    fn lacks(self, part: &str) -> Self {
        let text = self.as_ref();
        assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
        self
    }

    #[track_caller]
    fn times(self, part: &str, count: usize) -> Self {
        let text = self.as_ref();
        assert_eq!(text.matches(part).count(), count, "{part:?} in:\n{text}");
        self
    }

    #[track_caller]
    fn in_order(self, parts: &[&str]) -> Self {
        let mut rest = self.as_ref();
        for part in parts {
            let Some((_, after)) = rest.split_once(part) else {
                panic!("expected {part:?} in its turn in:\n{}", self.as_ref());
            };
            rest = after;
        }
        self
    }
}

impl Expect for String {}
impl Expect for &str {}
