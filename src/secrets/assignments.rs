//! Credentials that only their name gives away: `DB_PASSWORD=…`.

use super::matches::{Certainty, Match};
use super::placeholders::{is_default, is_placeholder, looks_random};

/// A name that ends so holds a credential, in any letter case.
const CERTAIN_ENDINGS: [&str; 8] = [
    "password",
    "passwd",
    "secret",
    "token",
    "api_key",
    "apikey",
    "secret_key",
    "private_key",
];
/// A variable with one of these words in its name may.
const LIKELY_WORDS: [&str; 13] = [
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "PASS",
    "PWD",
    "PW",
    "PIN",
    "SECRET",
    "TOKEN",
    "KEY",
    "AUTH",
    "CREDENTIAL",
    "CREDENTIALS",
];
/// A shorter value is too easily a test's or an example's to stop a push for.
const SHORTEST_FINDING: usize = 8;

fn is_variable_name(name: &str) -> bool {
    name.chars()
        .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}

/// Tells whether a name ends in a word that only secrets have.
pub(super) fn has_certain_ending(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace('-', "_");
    CERTAIN_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Tells whether a variable's name suggests a secret.
pub(super) fn may_name_a_secret(name: &str) -> bool {
    let has_likely_word = is_variable_name(name)
        && (name.split('_').any(|word| LIKELY_WORDS.contains(&word))
            || name.ends_with("PASS") && !name.ends_with("BYPASS"));
    has_certain_ending(name) || has_likely_word && name != "PWD"
}

/// Tells whether a value is a switch or a small number.
pub(super) fn is_plain_setting(value: &str) -> bool {
    let is_small_number = value.len() <= 3 && value.parse::<u16>().is_ok();
    is_small_number
        || ["true", "false", "yes", "no", "on", "off", "none", "null"]
            .contains(&value.to_lowercase().as_str())
}

/// Finds the values in `NAME=value` that may be secret.
pub(super) fn find(text: &str) -> Vec<Match> {
    let mut matches = Vec::new();
    let mut examined = 0;
    for (at, _) in text.match_indices('=') {
        if at < examined {
            continue;
        }
        let before =
            text[..at].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c));
        let name = &text[before.len()..at];
        // `data/token=btc/` is a folder.
        if !may_name_a_secret(name) || before.ends_with('/') {
            continue;
        }
        let span = value_after(text, at + 1);
        examined = span.end;
        let value = &text[span.clone()];
        if value.starts_with(['=', '>'])
            || is_placeholder(value)
            || is_default(value)
            || is_plain_setting(value)
        {
            continue;
        }
        let is_expression = value.contains(['(', '[', '{', '<', ' ']);
        let is_certain = is_variable_name(name)
            && has_certain_ending(name)
            && value.len() >= SHORTEST_FINDING
            && !is_expression
            && looks_random(value)
            && !super::placeholders::is_example_token(value);
        let certainty = if is_certain {
            Certainty::Finding
        } else {
            Certainty::Suspect
        };
        matches.push(Match {
            what: "a password or key",
            span,
            certainty,
        });
    }
    matches
}

/// Returns the place of the value that starts at `start`, without its quotes.
fn value_after(text: &str, start: usize) -> std::ops::Range<usize> {
    let rest = &text[start..];
    if let Some(quote) = rest.chars().next().filter(|c| "\"'".contains(*c)) {
        let length = rest[1..].find([quote, '\n']).unwrap_or(rest.len() - 1);
        return start + 1..start + 1 + length;
    }
    let length = rest.find(|c: char| c.is_whitespace() || c.is_control() || "\"'`".contains(c));
    start..start + length.unwrap_or(rest.len())
}
