//! Credentials among the variables that a command is given. Their values are masked wherever its output has them.

use super::assignments::{has_certain_ending, is_plain_setting, may_name_a_secret};
use super::placeholders::{is_default, is_placeholder};

/// Returns the parts of a variable's value that are secret, as output may spell them.
pub fn secret_values(name: &str, value: &str) -> Vec<String> {
    let mut values: Vec<_> = super::find(value)
        .into_iter()
        .map(|secret| secret.value)
        .collect();
    if may_name_a_secret(&name.to_uppercase()) {
        values.push(value.to_owned());
    }
    // A short value is also found inside ordinary words, which is a fair price only where the name leaves no doubt.
    let shortest = if has_certain_ending(name) || name.to_uppercase().ends_with("_PIN") {
        4
    } else {
        6
    };
    let mut spellings = Vec::new();
    // Output is read a line at a time.
    for line in values.iter().flat_map(|value| value.lines()).map(str::trim) {
        if line.len() >= shortest
            && !is_placeholder(line)
            && !is_default(line)
            && !is_plain_setting(line)
        {
            spellings.extend([
                line.to_owned(),
                line.escape_debug().to_string().replace("\\'", "'"),
            ]);
        }
    }
    spellings
}

/// Returns the secret values in a `.env` file.
pub fn secrets_in_dotenv(text: &str) -> Vec<String> {
    let mut values: Vec<_> = super::find(text)
        .iter()
        .flat_map(|secret| secret_values("secret", &secret.value))
        .collect();
    for line in text.lines() {
        let Some((name, written)) = line.split_once('=') else {
            continue;
        };
        let name = name.split_whitespace().last().unwrap_or_default();
        // Some readers of the format undo escapes, and some do not.
        let written = written.trim();
        let unquoted = shell_words::split(written)
            .ok()
            .and_then(|words| words.into_iter().next());
        let bare = written
            .split(" #")
            .next()
            .unwrap_or(written)
            .trim()
            .trim_matches(['"', '\'']);
        values.extend(secret_values(name, bare));
        if written.starts_with(['"', '\'']) {
            values.extend(secret_values(name, &unquoted.unwrap_or_default()));
        }
    }
    values
}
