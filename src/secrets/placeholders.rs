//! Tells a credential from what only shows where one would go.

/// Words that placeholders are made of, as in `your_password` and `mysecretpassword`. Longer ones come first.
const FILLER_WORDS: &str = "passphrase password passwd pass pwd pw secret token key api access your my some the \
                            change replace this me here db database username user example sample dummy fake test \
                            placeholder redacted masked hidden";
/// The passwords that services ship with, and that their documentation uses.
const DEFAULTS: [&str; 12] = [
    "postgres",
    "guest",
    "root",
    "admin",
    "mysql",
    "redis",
    "mongo",
    "minioadmin",
    "rabbitmq",
    "foo",
    "bar",
    "tiger",
];
const BRACKETS: [(&str, &str); 9] = [
    ("${", "}"),
    ("$(", ")"),
    ("#{", "}"),
    ("%(", ")s"),
    ("%", "%"),
    ("{", "}"),
    ("<", ">"),
    ("[", "]"),
    ("&lt;", ">"),
];

/// Tells whether a password is a variable or a blank to fill in.
pub(super) fn is_placeholder(value: &str) -> bool {
    let is_bracketed = BRACKETS
        .iter()
        .any(|(open, close)| value.starts_with(open) && value.ends_with(close));
    let is_blanked_out = value.chars().all(|c| "xX.*…\\".contains(c));
    is_bracketed || is_blanked_out || value == "%s" || is_variable(value) || is_filler(value)
}

/// Tells whether a password is one that services ship with.
pub(super) fn is_default(value: &str) -> bool {
    DEFAULTS
        .iter()
        .any(|default| default.eq_ignore_ascii_case(value))
}

/// `$DB_PASS2` and `$dbPass` are variables. `$Zq8vK2mw` and `$K9Z77Q` are passwords that start with a dollar.
fn is_variable(value: &str) -> bool {
    let is_name = |name: &str| {
        let name = name.strip_prefix("env:").unwrap_or(name);
        let lower = name.to_ascii_lowercase();
        let says_what_it_is = ["pass", "pw", "secret", "token", "key"]
            .iter()
            .any(|word| lower.contains(word));
        let is_constant = !name.contains(char::is_lowercase) && !looks_random(name);
        let is_identifier = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_identifier && (says_what_it_is || is_constant || !name.contains(char::is_numeric))
    };
    value
        .strip_prefix('$')
        .is_some_and(|names| names.split('$').all(is_name))
}

fn is_filler(value: &str) -> bool {
    let letters = value.to_ascii_lowercase().replace(['_', '-'], "");
    let mut rest = letters.as_str();
    while let Some(shorter) = FILLER_WORDS
        .split(' ')
        .find_map(|word| rest.strip_prefix(word))
    {
        rest = shorter;
    }
    rest.is_empty()
}

/// Tells whether a token is one from a provider's documentation, or has its letters crossed out.
pub(super) fn is_example_token(token: &str) -> bool {
    let last_part = token.rsplit(['_', '-', '/']).next().unwrap_or(token);
    let is_crossed_out =
        last_part.len() >= 16 && last_part.bytes().skip(4).all(|byte| b"xX".contains(&byte));
    is_crossed_out || token.ends_with("EXAMPLE") || token.ends_with("EXAMPLEKEY")
}

/// Tells whether a machine made the value. Names and prose are words, with at most a number after each.
pub(super) fn looks_random(value: &str) -> bool {
    const LONGEST_WORD: usize = 23;
    let is_word = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        part.len() <= LONGEST_WORD && !letters.contains(|c: char| c.is_ascii_digit())
    };
    !value.split(|c: char| !c.is_alphanumeric()).all(is_word)
}
