//! Providers' tokens that start with a fixed prefix. `prefixes.txt` is the table.

use std::sync::LazyLock;

use super::matches::{Certainty, Match};
use super::placeholders::is_example_token;
use super::randomness::looks_generated;

/// The characters that a token goes on with.
#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Alphabet {
    Hex,
    Upper,
    Alnum,
    Word,
    Dotted,
    Base64,
}

impl Alphabet {
    pub fn has(self, byte: u8) -> bool {
        match self {
            Self::Hex => byte.is_ascii_hexdigit(),
            Self::Upper => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Self::Alnum => byte.is_ascii_alphanumeric(),
            Self::Word => Self::Alnum.has(byte) || b"_-".contains(&byte),
            Self::Dotted => Self::Word.has(byte) || b".=".contains(&byte),
            Self::Base64 => Self::Dotted.has(byte) || b"+/".contains(&byte),
        }
    }
}

/// One row of the table.
pub(super) struct Shape {
    pub what: &'static str,
    pub prefix: &'static str,
    pub alphabet: Alphabet,
    pub shortest: usize,
}

pub(super) static SHAPES: LazyLock<Vec<Shape>> = LazyLock::new(|| {
    let mut what = "";
    let mut shapes = Vec::new();
    for line in include_str!("prefixes.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
    {
        if let Some(name) = line.strip_suffix(':') {
            what = name;
        } else if let [prefix, alphabet, shortest] = line.split_whitespace().collect::<Vec<_>>()[..]
            && let (Ok(alphabet), Ok(shortest)) = (alphabet.parse(), shortest.parse())
        {
            shapes.push(Shape {
                what,
                prefix,
                alphabet,
                shortest,
            });
        }
    }
    shapes
});

/// The shapes by their first byte, the shorter prefixes first. An automaton takes longer to build than a hook searches.
static BY_FIRST_BYTE: LazyLock<Vec<Vec<&Shape>>> = LazyLock::new(|| {
    let mut table = vec![Vec::new(); 256];
    for shape in SHAPES.iter() {
        table[usize::from(shape.prefix.as_bytes()[0])].push(shape);
    }
    for shapes in &mut table {
        shapes.sort_by_key(|shape| shape.prefix.len());
    }
    table
});

/// Returns each prefix in a text, with the offset that it starts at.
fn prefixes_in(text: &[u8]) -> impl Iterator<Item = (usize, &'static Shape)> {
    let table = &*BY_FIRST_BYTE;
    text.windows(2).enumerate().flat_map(move |(at, pair)| {
        let is_there = move |shape: &&&Shape| {
            let prefix = shape.prefix.as_bytes();
            prefix.get(1).is_none_or(|second| *second == pair[1]) && text[at..].starts_with(prefix)
        };
        let shapes = table[usize::from(pair[0])].iter().filter(is_there);
        shapes.map(move |shape| (at, *shape))
    })
}

/// No token is longer, so that a text full of prefixes is still read in linear time.
const LONGEST: usize = 4096;

/// Finds the tokens.
pub(super) fn find(text: &str) -> Vec<Match> {
    let mut matches = Vec::new();
    // Most of what a hook masks has no word as long as a token, and costs nothing then.
    if text.split_ascii_whitespace().all(|word| word.len() < 20) {
        return matches;
    }
    let mut examined = 0;
    for (start, shape) in prefixes_in(text.as_bytes()) {
        let end = start + shape.prefix.len();
        if start < examined || !shape.may_follow(&text[..start]) {
            continue;
        }
        let rest = text[end..].bytes().take(LONGEST);
        let length = rest.take_while(|byte| shape.alphabet.has(*byte)).count();
        let body = text[end..end + length].trim_end_matches('.');
        if body.len() < shape.shortest {
            continue;
        }
        let span = start..end + body.len();
        examined = span.end;
        let is_words = body.contains(['_', '-', '.', '/'])
            && body.bytes().filter(u8::is_ascii_digit).count() < 4;
        let is_a_name = (is_words || shape.prefix.len() < 3) && !looks_generated(body);
        if !is_a_name && !is_example_token(&text[span.clone()]) {
            matches.push(Match {
                what: shape.what,
                span,
                certainty: Certainty::Finding,
            });
        }
    }
    matches
}

impl Shape {
    /// A prefix that no word or stretch of base64 ends in is found anywhere, as after `\n` in a string.
    fn may_follow(&self, before: &str) -> bool {
        let is_distinct = self.prefix.len() > 3 && self.prefix.contains(['_', '-', '.', '~']);
        let is_inside_a_word =
            before.ends_with(|c: char| c.is_ascii_alphanumeric() || "+/".contains(c));
        is_distinct || !is_inside_a_word || before.ends_with("\\n")
    }
}
