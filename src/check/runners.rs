//! Picks failing tests and their first errors out of a test runner's output, in bounded memory.

use std::collections::{HashSet, VecDeque};

use crate::model::Key;
use crate::model::text::generated_line;

const MAX_TESTS: usize = 10;
const MAX_ERRORS: usize = 5;
const MAX_COUNTED: usize = 100_000;

/// What is kept of a command's output: failed tests and error lines.
#[derive(Default)]
pub struct Digest {
    pub failed_tests: Vec<String>,
    seen: HashSet<Key>,
    errors: Vec<String>,
    /// The next line with words on it is a failure's first error.
    error_follows: bool,
    /// A pytest failure has begun, and its first `E` line is still to come.
    in_traceback: bool,
    in_private_key: bool,
    last_lines: VecDeque<String>,
}

fn failed_test(line: &str) -> Option<&str> {
    let cargo = || line.strip_prefix("test ")?.strip_suffix(" ... FAILED");
    let cargo_quiet = || line.strip_prefix("---- ")?.strip_suffix(" stdout ----");
    let nextest = || {
        ["FAIL [", "SIGSEGV [", "SIGABRT [", "TIMEOUT ["]
            .iter()
            .find_map(|mark| line.strip_prefix(mark))?
            .rsplit(' ')
            .next()
    };
    let pytest = || {
        let test = line
            .strip_prefix("FAILED ")
            .or(line.strip_prefix("ERROR "))?
            .split(" - ")
            .next()?;
        (test.contains("::") || test.ends_with(".py")).then_some(test)
    };
    let go = || line.strip_prefix("--- FAIL: ")?.split(" (").next();
    let jest = || {
        line.strip_prefix("● ").filter(|name| {
            !["Console", "Validation", "Deprecation"]
                .iter()
                .any(|other| name.starts_with(other))
        })
    };
    let vitest = || {
        line.strip_prefix("FAIL ")
            .map(str::trim_start)
            .filter(|name| name.contains(" > "))
    };
    cargo()
        .or_else(cargo_quiet)
        .or_else(nextest)
        .or_else(pytest)
        .or_else(go)
        .or_else(jest)
        .or_else(vitest)
}

fn tidy(line: &str) -> String {
    generated_line(line, 160)
}

impl Digest {
    /// Takes one line of output, without colour codes.
    pub fn feed(&mut self, line: &str) {
        let line = line.trim();
        if self.is_inside_private_key(line) || line.is_empty() {
            return;
        }
        if self.last_lines.len() == MAX_ERRORS {
            self.last_lines.pop_front();
        }
        self.last_lines.push_back(line.to_owned());
        match failed_test(line) {
            Some(test) => self.take_failed_test(test, line),
            None => self.take_error(line),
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

    fn take_failed_test(&mut self, test: &str, line: &str) {
        let is_new = self.seen.len() < MAX_COUNTED && self.seen.insert(Key::of(test));
        if is_new && self.failed_tests.len() < MAX_TESTS {
            self.failed_tests.push(tidy(test));
        }
        // jest and vitest put the error right under the name.
        self.error_follows = is_new && (line.starts_with('●') || line.starts_with("FAIL  "));
    }

    fn take_error(&mut self, line: &str) {
        let is_from_go = line
            .split_once(": ")
            .is_some_and(|(place, _)| place.contains("_test.go:") && !place.contains(' '));
        let is_from_compiler = line.starts_with("error[E");
        if self.in_traceback
            && let Some(error) = line.strip_prefix("E  ")
        {
            self.in_traceback = false;
            self.keep_error(error);
        } else if self.error_follows || is_from_go || is_from_compiler {
            self.keep_error(line);
        }
        self.in_traceback |= line.starts_with("__") && line.ends_with("__");
        self.error_follows = line.starts_with("thread '") && line.contains(" panicked at ");
    }

    fn keep_error(&mut self, line: &str) {
        if self.errors.len() == MAX_ERRORS {
            return;
        }
        let error = tidy(line);
        if !self.errors.contains(&error) {
            self.errors.push(error);
        }
    }

    /// Returns how many failed tests are not listed by name.
    pub fn more_failed(&self) -> usize {
        self.seen.len() - self.failed_tests.len()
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
        for runner in ["cargo", "nextest", "pytest", "go", "jest", "vitest"] {
            let path = format!(
                "{}/tests/fixtures/runners/{runner}.txt",
                env!("CARGO_MANIFEST_DIR")
            );
            let digest = digest(&std::fs::read_to_string(path).unwrap());
            report += &format!(
                "{runner}\n  {}\n    {}\n",
                digest.failed_tests.join("\n  "),
                digest.errors().join("\n    ")
            );
        }
        insta::assert_snapshot!(report);
    }

    #[test]
    fn other_output_gives_its_last_lines_and_no_private_key() {
        let output = "1\n2\n3\n4\n-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0\n-----END PRIVATE KEY-----\nboom\n";
        assert_eq!(digest(output).errors(), ["2", "3", "4", "[masked]", "boom"]);
    }
}
