//! Random values under a secret's name, in any of the ways that settings and source code give a value.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::matches::{Certainty, Match};
use super::placeholders::{is_example_token, is_placeholder};
use super::randomness::looks_generated;

static STEMS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .ascii_case_insensitive(true);
    builder
        .build(["pass", "pw", "secret", "token", "key", "auth", "credential"])
        .ok()
});

/// A key or token of these kinds is public, or only names something.
const HARMLESS_KINDS: &str = "public pub publishable site gpg pgp host verify verifying cache sort primary foreign \
                              partition row object idempotency hash index lookup storage registry reg translation \
                              page next continuation csrf cancel";
/// A name that ends so holds something about a secret.
const ABOUT_A_SECRET: &str =
    "file path dir url uri name id hash digest ref arn regex pattern chars charset label";
/// Bounds the look ahead from each name.
const LONGEST: usize = 160;

/// What a name says that its value is.
#[derive(Clone, Copy, PartialEq)]
enum Label {
    Password,
    /// Nobody has to type one, so it is longer.
    Key,
}

impl Label {
    fn of(name: &str) -> Option<Self> {
        let words = words_of(name);
        let is_in = |list: &str, word: &String| list.split(' ').any(|listed| listed == word);
        let (last, before) = words.split_last()?;
        let ends_in =
            |word: &String, endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
        if is_in(ABOUT_A_SECRET, last) {
            return None;
        }
        let is_pass = last.ends_with("pass") && !ends_in(last, &["bypass", "compass"]);
        if is_pass
            || is_in("pw pwd", last) && name != "PWD"
            || words
                .iter()
                .any(|word| ends_in(word, &["password", "passwd", "passphrase", "secret"]))
        {
            return Some(Self::Password);
        }
        let is_a_key = last == "key" && (!before.is_empty() || name == "KEY")
            || ends_in(
                last,
                &["token", "apikey", "accesskey", "secretkey", "privatekey"],
            )
            || is_in("auth credential credentials", last);
        (is_a_key && !before.iter().any(|word| is_in(HARMLESS_KINDS, word))).then_some(Self::Key)
    }

    fn fits(self, value: &str) -> bool {
        let shortest = if self == Self::Password { 8 } else { 12 };
        let ending = value
            .rsplit_once('.')
            .and_then(|(_, end)| end.split(':').next());
        let is_a_file = value.contains('/')
            && ending.is_some_and(|end| {
                end.len() <= 4 && end.bytes().all(|byte| byte.is_ascii_lowercase())
            });
        let is_a_place = is_a_file
            || value.contains("://")
            || value.starts_with("./")
            || value.starts_with("~/");
        let has_a_blank_to_fill = ["${", "{{", "{}", "\\x", "\\u"]
            .iter()
            .any(|blank| value.contains(blank));
        value.len() >= shortest
            && value.bytes().all(|byte| byte.is_ascii_graphic())
            && !is_a_place
            && !has_a_blank_to_fill
            && !is_placeholder(value)
            && !is_example_token(value)
            && looks_generated(value)
    }
}

/// Splits `DB_PASS`, `db-pass` and `dbPass2` alike.
fn words_of(name: &str) -> Vec<String> {
    let continues = |one: &u8, next: &u8| {
        one.is_ascii_alphabetic() && next.is_ascii_lowercase()
            || one.is_ascii_uppercase() && next.is_ascii_uppercase()
    };
    let words = name
        .as_bytes()
        .chunk_by(continues)
        .filter(|word| word[0].is_ascii_alphabetic());
    words
        .map(|word| String::from_utf8_lossy(word).to_lowercase())
        .collect()
}

fn is_in_a_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-".contains(c)
}

/// Finds such values.
pub(super) fn find(text: &str) -> Vec<Match> {
    let mut matches = Vec::new();
    let mut examined = 0;
    for stem in STEMS.iter().flat_map(|stems| stems.find_iter(text)) {
        if stem.start() < examined {
            continue;
        }
        let start = text[..stem.start()].trim_end_matches(is_in_a_name).len();
        let rest = text[stem.end()..].trim_start_matches(is_in_a_name);
        examined = text.len() - rest.len();
        let name = &text[start..examined];
        // `data/token=…` is a folder, and a name inside base64 is chance.
        let before = text[..start].strip_suffix(['/', '+']);
        if before.is_some_and(|before| before.ends_with(|c: char| c.is_ascii_alphanumeric())) {
            continue;
        }
        let Some(label) = Label::of(name) else {
            continue;
        };
        let rest = &rest[..rest.floor_char_boundary(LONGEST)];
        let is_a_variable = !name.contains(char::is_lowercase);
        let places = places_of_a_value(rest, label == Label::Password || is_a_variable);
        if let Some(span) = places
            .into_iter()
            .find(|span| label.fits(&rest[span.clone()]))
        {
            let mut span = examined + span.start..examined + span.end;
            if span.end == examined + rest.len() {
                let goes_on = |c: char| c.is_ascii_graphic() && !QUOTES.contains(&c);
                span.end = text.len() - text[span.end..].trim_start_matches(goes_on).len();
            }
            examined = span.end;
            matches.push(Match {
                what: "a password or key",
                span,
                certainty: Certainty::Finding,
            });
        }
    }
    matches
}

const QUOTES: [char; 3] = ['"', '\'', '`'];
const BLANKS: [char; 2] = [' ', '\t'];

/// Returns where a value may stand in the text after a name.
fn places_of_a_value(text: &str, needs_no_sign: bool) -> Vec<Range<usize>> {
    let at = |rest: &str| text.len() - rest.len();
    let after_name = text.trim_start_matches(['"', '\'', '`', '\\', ']']);
    let spaced = after_name.trim_start_matches(BLANKS);
    let mut places = Vec::new();

    // `a = b`, `"a": "b"`, `a := b`, `'a' => 'b'`
    if let Some(rest) = [":=", "=>", "?=", "=", ":"]
        .iter()
        .find_map(|sign| spaced.strip_prefix(sign))
        && !rest.starts_with([':', '='])
    {
        places.extend(quoted(text, at(rest)).or_else(|| bare(text, at(rest))));
    }
    // `a: &str = "b"`, `a string = "b"`, `a[] = "b"`
    let is_in_a_type = |c: char| c.is_ascii_alphanumeric() || " _:&'[]<>*?|".contains(c);
    if let Some(rest) = after_name
        .trim_start_matches(is_in_a_type)
        .strip_prefix('=')
        && text[..at(rest)].split_whitespace().count() <= 4
    {
        places.extend(quoted(text, at(rest)));
    }
    // `setA("b")`, `define('a', 'b')`
    let is_quoted = after_name.len() < text.len();
    if let Some(rest) = spaced.strip_prefix(if is_quoted { ',' } else { '(' }) {
        places.extend(quoted(text, at(rest)));
    }
    // `<a>b</a>`
    if let Some(rest) = after_name.strip_prefix('>') {
        places.extend(rest.find("</").map(|length| at(rest)..at(rest) + length));
    }
    // `name: a` above `value: b`, and `key="a" value="b"`
    let next = after_name.trim_start_matches(|c: char| c.is_whitespace() || ",\"".contains(c));
    if let Some(rest) = ["value:", "value=", "value\":"]
        .iter()
        .find_map(|sign| next.strip_prefix(sign))
    {
        places.extend(quoted(text, at(rest)).or_else(|| bare(text, at(rest))));
    }
    // Terraform's `variable "a" {` above `default = "b"`
    if let Some((between, rest)) = spaced
        .strip_prefix('{')
        .and_then(|body| body.split_once("default"))
        && !between.contains('}')
        && let Some(rest) = rest.trim_start().strip_prefix('=')
    {
        places.extend(quoted(text, at(rest)));
    }
    // `password b` in netrc, `#define A "b"`, `ENV A b`
    if text.starts_with(BLANKS) {
        places.extend(quoted(text, 0).or_else(|| bare(text, 0).filter(|_| needs_no_sign)));
    }
    places
}

/// Returns the inside of the string that follows `from`.
fn quoted(text: &str, from: usize) -> Option<Range<usize>> {
    let rest = text[from..].trim_start_matches(BLANKS);
    // Languages mark raw and byte strings so, and a string inside a string has its quotes escaped.
    let rest = rest.strip_prefix(['r', 'b', '@', '\\']).unwrap_or(rest);
    let quote = rest.chars().next().filter(|c| QUOTES.contains(c))?;
    let inside = rest.trim_start_matches(quote);
    let value = inside
        .split([quote, '\n'])
        .next()?
        .trim_end_matches(['\\', '\r']);
    let start = text.len() - inside.len();
    Some(start..start + value.len())
}

/// Returns the word that follows `from`, unless it is code.
fn bare(text: &str, from: usize) -> Option<Range<usize>> {
    let rest = text[from..].trim_start_matches(BLANKS);
    let mut value = rest
        .split(|c: char| c.is_whitespace() || QUOTES.contains(&c))
        .next()?;
    // A connection string or a query goes on with its next setting.
    let starts_a_setting = |at: &usize| {
        let next = &rest[at + 1..];
        let after_name =
            next.trim_start_matches(|c: char| c.is_ascii_alphabetic() || " _".contains(c));
        after_name.starts_with('=') && after_name.len() + 2 < next.len()
    };
    if let Some(end) = value
        .match_indices([';', '&'])
        .map(|(at, _)| at)
        .find(starts_a_setting)
    {
        value = &value[..end];
    }
    let value = value.trim_end_matches([';', ',']);
    let encloses = |open, close| {
        value
            .split_once(open)
            .is_some_and(|(_, inside)| inside.ends_with(close))
    };
    let is_path_of_names = value.contains(['.', ':', '<', '(', '[', '_', '/'])
        && value
            .split(|c: char| !c.is_alphanumeric())
            .all(|part| part.len() < 8 || !looks_generated(part))
        && !value.contains(['@', '#', '%', '^', '~', '$']);
    let start = text.len() - rest.len();
    (!encloses('(', ')') && !encloses('[', ']') && !is_path_of_names)
        .then_some(start..start + value.len())
}
