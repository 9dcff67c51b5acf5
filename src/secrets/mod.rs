//! Finds and masks credentials.
//!
//! There are two degrees. A *finding* is sure enough to stop a push, and `mask` hides it in any text.
//! A *suspect*, such as any value of `DB_PASS=`, is only hidden by `mask_generated`, in text that nobody typed.

mod arguments;
mod assignments;
mod labelled;
mod matches;
mod placeholders;
mod prefixes;
mod prose;
mod randomness;
mod stream;
#[cfg(test)]
mod tests;
mod tokens;
mod urls;
mod variables;

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use matches::{Certainty, Match};

pub use arguments::secret_arguments;
pub use stream::find_in_stream;
pub use variables::{secret_values, secrets_in_dotenv};

/// What stands in a secret's place.
const MASK: &str = "[masked]";
const ALLOW_MARKS: [&str; 3] = ["handoff:allow-secret", "gitleaks:allow", "allowlist secret"];

/// A credential that was found in some text.
#[derive(Clone, Debug, PartialEq)]
pub struct Secret {
    /// Its kind, as in "looks like a GitHub token".
    pub what: &'static str,
    /// Counted from 1.
    pub line: usize,
    pub value: String,
    span: Range<usize>,
}

impl Secret {
    /// Returns the same secret, counted as on another line.
    pub fn on_line(self, line: usize) -> Self {
        Self { line, ..self }
    }
}

/// Returns the findings in order, except on lines that allow one.
pub fn find(text: &str) -> Vec<Secret> {
    detect(text, Certainty::Finding)
}

/// Hides the findings. Any text may pass through this, also a user's own words.
pub fn mask(text: &str) -> Cow<'_, str> {
    hide(text, &find(text))
}

/// Hides findings and suspects, in text that git, a command or the tool produced.
pub fn mask_generated(text: &str) -> Cow<'_, str> {
    hide(text, &detect(text, Certainty::Suspect))
}

/// As `mask_generated`, for what a person has said to a coding agent.
pub fn mask_prompt(text: &str) -> String {
    let masked = mask_generated(text);
    mask_values(&masked, &prose::values_in(&masked))
}

/// Hides values that are known to be secret, wherever they stand.
pub fn mask_values(text: &str, values: &[String]) -> String {
    let mut masked = text.to_owned();
    let mut held = Vec::from_iter(values.iter().filter(|value| text.contains(*value)));
    // The longest first, so that one which starts another leaves no tail.
    held.sort_by_key(|value| std::cmp::Reverse(value.len()));
    for value in held {
        masked = masked.replace(value, MASK);
    }
    masked
}

/// Applies `mask` to every key and string of a JSON value. Once it is serialized, escapes would disguise them.
pub fn mask_json(value: &mut Value, mask: fn(&str) -> Cow<'_, str>) {
    match value {
        Value::String(text) => {
            if let Cow::Owned(masked) = mask(text) {
                *text = masked;
            }
        }
        Value::Array(items) => {
            for item in items {
                mask_json(item, mask);
            }
        }
        Value::Object(map) => {
            for inner in map.values_mut() {
                mask_json(inner, mask);
            }
            // Keys may be file names, which a mere suspicion must not change.
            if map.keys().any(|key| !find(key).is_empty()) {
                let masked = |(key, inner): (String, Value)| (self::mask(&key).into_owned(), inner);
                *map = std::mem::take(map).into_iter().map(masked).collect();
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn detect(text: &str, least: Certainty) -> Vec<Secret> {
    // Most texts in a handoff's state are one short word.
    if text.len() < 20
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    {
        return Vec::new();
    }
    let mut matches = tokens::find(text);
    matches.extend(prefixes::find(text));
    matches.extend(urls::find(text));
    matches.extend(labelled::find(text));
    matches.extend(assignments::find(text));
    matches.retain(|found| found.certainty >= least);
    matches.sort_by_key(|found| found.span.start);
    matches.dedup_by(|later, earlier| later.span.end <= earlier.span.end);

    let mut secrets = Vec::new();
    let mut matches = matches.into_iter().peekable();
    let mut line_end = 0;
    for (index, line) in text.split_inclusive('\n').enumerate() {
        let Some(next) = matches.peek() else { break };
        line_end += line.len();
        if next.span.start >= line_end {
            continue;
        }
        let is_allowed = ALLOW_MARKS.iter().any(|mark| line.contains(mark));
        while let Some(Match { what, span, .. }) =
            matches.next_if(|found| found.span.start < line_end)
        {
            if !is_allowed {
                secrets.push(Secret {
                    what,
                    line: index + 1,
                    value: text[span.clone()].to_owned(),
                    span,
                });
            }
        }
    }
    secrets
}

fn hide<'a>(text: &'a str, secrets: &[Secret]) -> Cow<'a, str> {
    if secrets.is_empty() {
        return text.into();
    }
    let mut masked = String::new();
    let mut copied = 0;
    for Secret { span, .. } in secrets {
        // One mask covers secrets that overlap.
        if span.start >= copied {
            masked.push_str(&text[copied..span.start]);
            masked.push_str(MASK);
        }
        copied = span.end;
    }
    masked.push_str(&text[copied..]);
    masked.into()
}
