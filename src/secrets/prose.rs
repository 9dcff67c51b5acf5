//! Passwords as people put them into a prompt. This guesses too freely for files, where a finding stops a push.

use regex::Regex;

const NAMES: [&str; 5] = ["password", "passwd", "secret", "token", "key"];

/// Returns each word that follows the name of a credential, and is not a plain word itself.
pub fn values_in(text: &str) -> Vec<String> {
    let lower = text.to_ascii_lowercase();
    if !NAMES.iter().any(|name| lower.contains(name)) {
        return Vec::new();
    }
    let pattern = format!(
        r#"(?i-u:{})["']?(?: is |[ \t]*[:=][ \t]*| )["']?([!#-&(-+\--~]{{6,}})"#,
        NAMES.join("|")
    );
    let Ok(pattern) = Regex::new(&pattern) else {
        return Vec::new();
    };
    let values = pattern.captures_iter(text).map(|found| found[1].to_owned());
    values
        .filter(|value| value.contains(|c: char| c.is_ascii_digit()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::values_in;

    #[test]
    fn a_value_is_found_however_it_is_introduced() {
        for text in [
            r#"{"password": "hunter2xyz"}"#,
            "api_key: hunter2xyz",
            "--Password hunter2xyz now",
            "my token is hunter2xyz, ok",
        ] {
            assert_eq!(values_in(text), ["hunter2xyz"], "{text}");
        }
    }

    #[test]
    fn talk_of_passwords_has_none() {
        assert!(values_in("Fix the password reset-form; the token is expired").is_empty());
    }
}
