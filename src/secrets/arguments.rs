//! Credentials among a command's arguments. Only here is it known where each one ends, and what comes before it.

use super::assignments::{self, has_certain_ending, is_plain_setting, may_name_a_secret};
use super::placeholders::{is_default, is_placeholder, looks_random};

/// Programs and subcommands whose `-p` is a password, and not a port or a package.
const TAKE_A_PASSWORD: [&str; 8] = [
    "login",
    "sshpass",
    "mysql",
    "mysqldump",
    "mysqladmin",
    "mariadb",
    "mongo",
    "mongosh",
];

/// Returns the parts of the arguments that are secret.
pub fn secret_arguments(arguments: &[String]) -> Vec<String> {
    let mut words = Vec::new();
    for (index, argument) in arguments.iter().enumerate() {
        let is_script =
            index > 0 && ["-c", "-ec", "-lc", "-xc"].contains(&arguments[index - 1].as_str());
        match shell_words::split(argument) {
            Ok(inner) if is_script => words.extend(inner),
            _ => words.push(argument.clone()),
        }
    }

    let mut secrets = Vec::new();
    let mut takes_a_password = false;
    let mut previous = "";
    for word in &words {
        takes_a_password |= TAKE_A_PASSWORD.contains(&word.rsplit('/').next().unwrap_or(word));
        secrets.extend(option_value(previous, word, takes_a_password));
        secrets.extend(labelled_values(word));
        match assigned_value(word) {
            Some(value) => secrets.push(value),
            None => secrets.extend(
                assignments::find(word)
                    .into_iter()
                    .map(|found| &word[found.span]),
            ),
        }
        previous = word;
    }
    // Anything shorter would also be found inside ordinary words.
    secrets.retain(|secret| {
        secret.len() >= 3
            && !is_placeholder(secret)
            && !is_default(secret)
            && !is_plain_setting(secret)
    });
    secrets.sort_unstable();
    secrets.dedup();
    secrets.into_iter().map(str::to_owned).collect()
}

fn option_value<'a>(option: &str, word: &'a str, takes_a_password: bool) -> Option<&'a str> {
    if word.starts_with('-') {
        return if takes_a_password {
            word.strip_prefix("-p")
        } else {
            None
        };
    }
    if option.starts_with("--") && has_certain_ending(option) || option == "-p" && takes_a_password
    {
        return Some(word);
    }
    let (_, password) = word.split_once(':')?;
    // `docker run -u 1000:1000` names a user and a group.
    (["-u", "--user"].contains(&option) && password.parse::<u32>().is_err()).then_some(password)
}

/// Reads `NAME=value`, where either the name or the value may give it away.
fn assigned_value(word: &str) -> Option<&str> {
    let (name, value) = word.split_once('=')?;
    let has_both_cases = value.contains(char::is_uppercase) && value.contains(char::is_lowercase);
    let is_generated =
        value.len() >= 8 && has_both_cases && !value.contains(['/', ' ']) && looks_random(value);
    (!name.contains(' ') && (may_name_a_secret(&name.to_uppercase()) || is_generated))
        .then_some(value)
}

/// Reads `X-Api-Key: value`, `Authorization: Basic value` and `"password": "value"`.
fn labelled_values(word: &str) -> Vec<&str> {
    let mut values = Vec::new();
    for field in word.split(',') {
        let Some((label, value)) = field.split_once(':') else {
            continue;
        };
        let label = label
            .trim_end_matches(['"', '\''])
            .rsplit(['"', '\'', '{', ' '])
            .next()
            .unwrap_or(label);
        // `auth_token::tests` is a path in code.
        if value.starts_with(':') {
            continue;
        }
        if label.eq_ignore_ascii_case("authorization") {
            values.extend(value.split_whitespace().last());
        } else if has_certain_ending(label) {
            values.push(value.trim_matches([' ', '"', '\'', '}']));
        }
    }
    values
}
