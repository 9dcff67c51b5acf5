//! Picks failing tests and their first errors out of a test runner's output, in bounded memory.

mod lines;
mod names;
mod wrapping;

use std::collections::{HashSet, VecDeque};

use lines::{ErrorAt, Failure};

use crate::model::Key;
use crate::model::text::generated_line;
use names::{MAX_COUNTED, Names};
use wrapping::{Unwrapped, Wrapping};

const MAX_ERRORS: usize = 5;
/// Of what a Go test logged, the last lines are kept, since a failure comes at the end.
const GO_LOG_LINES: usize = 2;
/// Suites that mocha may name above a test.
const MOCHA_DEPTH: usize = 10;

/// What is kept of a command's output: failed tests and error lines.
#[derive(Default)]
pub struct Digest {
    failed: Names,
    /// The titles of pytest's failures. They count only if it was told not to list those at the end.
    titled: Names,
    in_pytest_failures: bool,
    wrapping: Wrapping,
    /// The package that the line is from, and the line that last named a test file.
    package: Key,
    file: Key,
    errors: Vec<String>,
    /// Where the error of the test just named is still to come.
    awaited: ErrorAt,
    /// The last error ended in a colon, and the next line completes it.
    is_unfinished: bool,
    /// A pytest failure has begun, and its first `E` line is still to come.
    in_traceback: bool,
    in_private_key: bool,
    /// What the running Go test has logged. It counts only if that test fails.
    go_log: VecDeque<String>,
    /// `None` until mocha has counted its failures, then the titles above the one being read.
    mocha_titles: Option<Vec<String>>,
    /// Node's suites, which fail along with their tests.
    suites: HashSet<Key>,
    last_lines: VecDeque<String>,
}

fn tidy(line: &str) -> String {
    generated_line(line, 160)
}

fn push_bounded(lines: &mut VecDeque<String>, line: &str, limit: usize) {
    if lines.len() == limit {
        lines.pop_front();
    }
    lines.push_back(line.to_owned());
}

impl Digest {
    /// Takes one line of output, without colour codes.
    pub fn feed(&mut self, whole: &str) {
        let Unwrapped {
            package,
            line,
            is_of_one_file,
        } = self.wrapping.unwrap(whole);
        self.package = Key::of(package.as_bytes());
        let is_indented = line.starts_with(' ');
        let line = line.trim();
        if self.is_inside_private_key(line) || line.is_empty() {
            return;
        }
        push_bounded(
            &mut self.last_lines,
            if is_of_one_file { line } else { whole.trim() },
            MAX_ERRORS,
        );
        self.follow_pytest_titles(line);
        if let Some(file) = lines::next_file(line).filter(|_| !is_of_one_file) {
            self.file = Key::of(file);
        }
        if let Some(failure) = lines::failure(line) {
            self.take_failure(&failure);
        } else if std::mem::take(&mut self.is_unfinished) {
            if let Some(error) = self.errors.last_mut() {
                *error = tidy(&format!("{error} {line}"));
            }
        } else if !self.follow_suites(line) && !self.follow_mocha(line) {
            self.take_awaited(line, is_indented);
            self.take_error(line);
        }
    }

    /// Follows a private key from line to line, since one line of it alone is not recognised as a secret.
    fn is_inside_private_key(&mut self, line: &str) -> bool {
        let was_inside = self.in_private_key;
        let ends_key = line.contains("-----END");
        self.in_private_key = if line.contains("PRIVATE KEY") {
            !ends_key && line.contains("-----BEGIN")
        } else {
            was_inside && !line.contains(' ')
        };
        was_inside && (self.in_private_key || ends_key)
    }

    fn place(&self) -> Key {
        Key::of(format!("{} {}", self.package, self.file))
    }

    fn follow_pytest_titles(&mut self, line: &str) {
        if line.starts_with("=====") {
            self.in_pytest_failures =
                ["FAILURES", "ERRORS"].contains(&line.trim_matches(['=', ' ']));
        } else if self.in_pytest_failures
            && let Some(title) = lines::pytest_title(line)
        {
            // Each has one title, so one that comes again is another file's.
            let place = Key::of((self.titled.listed.len() + self.titled.more()).to_string());
            self.titled.add(title, place);
        }
    }

    fn names(&self) -> &Names {
        if self.failed.listed.is_empty() {
            &self.titled
        } else {
            &self.failed
        }
    }

    /// Returns the first of the tests that failed.
    pub fn failed_tests(&self) -> &[String] {
        &self.names().listed
    }

    fn take_failure(&mut self, failure: &Failure<'_>) {
        self.is_unfinished = false;
        let key = Key::of(failure.test);
        if !self.suites.contains(&key) {
            self.failed.add(failure.test, self.place());
        }
        // Newer versions of Node print the error only in the list at the end, where the name comes again.
        self.awaited = if self.suites.contains(&key) {
            ErrorAt::Elsewhere
        } else {
            failure.error
        };
        if failure.error == ErrorAt::GoLog {
            for line in std::mem::take(&mut self.go_log) {
                self.keep_error(&line);
            }
        }
    }

    /// Notes which of Node's names are suites. Returns true if the line says no more.
    fn follow_suites(&mut self, line: &str) -> bool {
        if let Some(suite) = line.strip_prefix("▶ ")
            && self.suites.len() < MAX_COUNTED
        {
            self.suites.insert(Key::of(suite));
        } else if line == "failureType: 'subtestsFailed'" && self.awaited == ErrorAt::TapField {
            self.failed.take_back(self.place());
            self.awaited = ErrorAt::Elsewhere;
        } else {
            return false;
        }
        true
    }

    /// Reads a test's name from the titles of its suites, down to the one with a colon. Returns true for such a line.
    fn follow_mocha(&mut self, line: &str) -> bool {
        if line
            .strip_suffix(" failing")
            .is_some_and(|count| count.parse::<u32>().is_ok())
        {
            self.mocha_titles = Some(Vec::new());
            return true;
        }
        let Some(titles) = &mut self.mocha_titles else {
            return false;
        };
        match lines::mocha_opening(line) {
            Some(first) => *titles = vec![first.to_owned()],
            None if (1..MOCHA_DEPTH).contains(&titles.len()) => titles.push(line.to_owned()),
            None => return false,
        }
        if line.ends_with(':') {
            let name = std::mem::take(titles).join(" › ");
            self.take_failure(&Failure {
                test: name.trim_end_matches(':'),
                error: ErrorAt::NextLine,
            });
        }
        true
    }

    fn take_awaited(&mut self, line: &str, is_indented: bool) {
        let error = match self.awaited {
            // Where Node's list goes on with the next result, the error comes later.
            ErrorAt::NextLine if line.starts_with(['✔', 'ℹ', '✖']) => None,
            ErrorAt::NextLine => Some(line),
            ErrorAt::TracebackEnd
                if !is_indented && !line.starts_with("---") && !line.starts_with("Traceback") =>
            {
                Some(line)
            }
            ErrorAt::TapField if line == "error: |-" => {
                self.awaited = ErrorAt::NextLine;
                return;
            }
            ErrorAt::TapField if line.starts_with("error: ") => {
                Some(line["error: ".len()..].trim_matches(['\'', '"']))
            }
            ErrorAt::GoLog if line.starts_with("=== ") || line.starts_with("--- ") => None,
            ErrorAt::GoLog if lines::is_go_log(line) || line.starts_with("panic: ") => {
                self.keep_error(line);
                return;
            }
            _ => return,
        };
        self.awaited = ErrorAt::Elsewhere;
        if let Some(error) = error {
            self.is_unfinished = self.keep_error(error) && error.ends_with(':');
        }
    }

    fn take_error(&mut self, line: &str) {
        if self.in_traceback
            && let Some(error) = line.strip_prefix("E  ")
        {
            self.in_traceback = false;
            self.keep_error(error);
        } else if line.starts_with("error[E") || line.starts_with("panic: ") {
            self.keep_error(line);
        } else if line.starts_with("=== RUN") || line.starts_with("--- PASS") {
            self.go_log.clear();
        } else if lines::is_go_log(line) && self.awaited != ErrorAt::GoLog {
            push_bounded(&mut self.go_log, line, GO_LOG_LINES);
        } else if line.starts_with("thread '") && line.contains(" panicked at ") {
            self.awaited = ErrorAt::NextLine;
        }
        self.in_traceback |= line.starts_with("__") && line.ends_with("__");
    }

    /// Tells whether the error was new, and had room.
    fn keep_error(&mut self, line: &str) -> bool {
        let error = tidy(line);
        let is_known =
            |held: &String| *held == error || error.ends_with(':') && held.starts_with(&error);
        let is_kept = self.errors.len() < MAX_ERRORS && !self.errors.iter().any(is_known);
        if is_kept {
            self.errors.push(error);
        }
        is_kept
    }

    /// Returns how many failed tests are not listed by name.
    pub fn more_failed(&self) -> usize {
        self.names().more()
    }

    /// Tells whether `errors` gives what a known runner reported.
    pub fn has_reported_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    /// Returns the first errors, or the last lines of a runner that is not known.
    pub fn errors(&self) -> Vec<String> {
        if self.errors.is_empty() {
            self.last_lines.iter().map(|line| tidy(line)).collect()
        } else {
            self.errors.clone()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digest(output: &str) -> Digest {
        let mut digest = Digest::default();
        for line in output.lines() {
            digest.feed(line);
        }
        digest
    }

    #[test]
    fn real_runners_give_their_failing_tests_and_first_errors() {
        let mut report = String::new();
        for runner in [
            "cargo",
            "nextest",
            "pytest",
            "go",
            "jest",
            "vitest",
            "go-verbose",
            "go-panic",
            "vitest-import",
            "pytest-ids",
            "node-tap",
            "node-spec",
            "unittest",
            "mocha",
            "maven",
            "pytest-skips",
            "pytest-skips-verbose",
            "go-json",
            "go-packages",
        ] {
            let path = format!(
                "{}/tests/fixtures/runners/{runner}.txt",
                env!("CARGO_MANIFEST_DIR")
            );
            let digest = digest(&std::fs::read_to_string(path).unwrap());
            report += &format!(
                "{runner}\n  {}\n    {}\n",
                digest.failed_tests().join("\n  "),
                digest.errors().join("\n    ")
            );
        }
        insta::assert_snapshot!(report);
    }

    #[test]
    fn a_monorepos_prefix_changes_nothing() {
        let folder = format!("{}/tests/fixtures/runners", env!("CARGO_MANIFEST_DIR"));
        for file in std::fs::read_dir(folder).unwrap().flatten() {
            let output =
                "> web@1.0.0 test\n\n".to_owned() + &std::fs::read_to_string(file.path()).unwrap();
            let plain = digest(&output);
            for prefix in [
                "web:test: ",
                "@shop/web:test:unit: ",
                "packages/web test: ",
                "web: ",
                "[web]: ",
                "[0] ",
                "web-1  | ",
            ] {
                let wrapped = digest(
                    &Vec::from_iter(output.lines().map(|line| format!("{prefix}{line}")))
                        .join("\n"),
                );
                let name = format!("{prefix}{}", file.path().display());
                assert_eq!(wrapped.failed_tests(), plain.failed_tests(), "{name}");
                assert_eq!(wrapped.errors(), plain.errors(), "{name}");
            }
        }
    }

    #[test]
    fn other_output_gives_its_last_lines_and_no_private_key() {
        let output = "1\n2\n3\n4\n-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0\n-----END PRIVATE KEY-----\nboom\n";
        assert_eq!(digest(output).errors(), ["2", "3", "4", "[masked]", "boom"]);
    }
}
