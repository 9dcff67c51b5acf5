//! Credentials that only their name gives away: `DB_PASSWORD=…` and `--token …`.

use super::placeholders::{is_placeholder, looks_random};
use super::{Certainty, Match};

/// A name that ends so holds a credential, in any letter case.
const CERTAIN_ENDINGS: [&str; 8] =
    ["password", "passwd", "secret", "token", "api_key", "apikey", "secret_key", "private_key"];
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
/// Bounds the look ahead from each `=`, which keeps a text full of them linear.
const MAX_VALUE_BYTES: usize = 4096;

fn is_variable_name(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}

fn has_certain_ending(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace('-', "_");
    CERTAIN_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn may_name_a_secret(name: &str) -> bool {
    let has_likely_word = is_variable_name(name) && name.split('_').any(|word| LIKELY_WORDS.contains(&word));
    has_certain_ending(name) || has_likely_word && name != "PWD"
}

fn is_plain_setting(value: &str) -> bool {
    let is_small_number = value.len() <= 3 && value.parse::<u16>().is_ok();
    is_small_number
        || ["true", "false", "yes", "no", "on", "off", "none", "null"].contains(&value.to_lowercase().as_str())
}

pub(super) fn find(text: &str) -> Vec<Match> {
    let mut matches: Vec<Match> = Vec::new();
    for (at, _) in text.match_indices('=') {
        if matches.last().is_some_and(|last| at < last.span.end) {
            continue;
        }
        let before = text[..at].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c));
        let name = &text[before.len()..at];
        if !may_name_a_secret(name) {
            continue;
        }
        let span = value_after(text, at + 1);
        let value = &text[span.clone()];
        if value.starts_with(['=', '>']) || is_placeholder(value) || is_plain_setting(value) {
            continue;
        }
        let is_expression = value.contains(['(', '[', '{', '<', ' ']);
        let is_certain = is_variable_name(name)
            && has_certain_ending(name)
            && value.len() >= SHORTEST_FINDING
            && !is_expression
            && looks_random(value)
            && !super::placeholders::is_example_token(value);
        let certainty = if is_certain { Certainty::Finding } else { Certainty::Suspect };
        matches.push(Match { what: "a password or key", span, certainty });
    }
    matches
}

/// Returns the place of the value that starts at `start`, without its quotes.
fn value_after(text: &str, start: usize) -> std::ops::Range<usize> {
    let rest = &text[start..text.floor_char_boundary(start + MAX_VALUE_BYTES)];
    if let Some(quote) = rest.chars().next().filter(|c| "\"'".contains(*c)) {
        let length = rest[1..].find([quote, '\n']).unwrap_or(rest.len() - 1);
        return start + 1..start + 1 + length;
    }
    let length = rest.find(|c: char| c.is_whitespace() || c.is_control() || "\"'`".contains(c));
    start..start + length.unwrap_or(rest.len())
}

/// Returns the parts of a command's arguments that are secret. Only here is it known where each argument ends.
pub fn secret_arguments(arguments: &[String]) -> Vec<String> {
    let mut secrets = Vec::new();
    let mut previous = "";
    for argument in arguments {
        let is_script = previous.starts_with('-') && !previous.starts_with("--") && previous.ends_with('c');
        let assigned = argument.split_once('=').filter(|(name, _)| !name.contains(' ') && may_name_a_secret(name));
        if previous.starts_with("--") && has_certain_ending(previous) && !argument.starts_with('-') {
            secrets.push(argument.clone());
        } else if let ("-u" | "--user", Some((_, password))) = (previous, argument.split_once(':')) {
            // `docker run -u 1000:1000` names a user and a group.
            if password.parse::<u32>().is_err() {
                secrets.push(password.to_owned());
            }
        } else if let Some((_, value)) = assigned
            && !is_script
        {
            secrets.push(value.to_owned());
        } else {
            secrets.extend(find(argument).into_iter().map(|found| argument[found.span].to_owned()));
        }
        previous = argument;
    }
    // Anything shorter would also be found inside ordinary words.
    secrets.retain(|secret| secret.len() >= 3 && !is_placeholder(secret) && !is_plain_setting(secret));
    secrets
}
