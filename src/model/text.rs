//! Small text helpers.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Result, bail};
use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use crate::secrets;

/// How a text file was saved, so that it can be written back the same way.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FileEncoding {
    byte_order_mark: Option<&'static Encoding>,
}

impl FileEncoding {
    /// Returns the text as bytes in this encoding.
    pub fn encode(self, text: &str) -> Vec<u8> {
        let units = std::iter::once(0xfeff).chain(text.encode_utf16());
        match self.byte_order_mark {
            None => text.into(),
            Some(encoding) if encoding == UTF_8 => format!("\u{feff}{text}").into(),
            Some(encoding) if encoding == UTF_16BE => units.flat_map(u16::to_be_bytes).collect(),
            Some(_) => units.flat_map(u16::to_le_bytes).collect(),
        }
    }
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark. Anything else is not text.
pub fn decode(bytes: &[u8]) -> Option<(String, FileEncoding)> {
    let (text, _, malformed) = UTF_8.decode(bytes);
    let encoding = FileEncoding {
        byte_order_mark: Encoding::for_bom(bytes).map(|(encoding, _)| encoding),
    };
    (!malformed && !text.contains('\0')).then(|| (text.into_owned(), encoding))
}

/// Returns the line ending that most of the text uses.
pub fn newline_of(text: &str) -> &'static str {
    if text.contains('\r') && text.matches("\r\n").count() * 2 > text.matches('\n').count() {
        "\r\n"
    } else {
        "\n"
    }
}

/// Returns the text with LF for each CRLF.
pub fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// Tells whether a character could drive a terminal or reorder what it shows.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out control characters, keeping line breaks and tabs.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_hidden = |c: char| is_unprintable(c) && !matches!(c, '\n' | '\t');
    if !text.contains(is_hidden) {
        return text.into();
    }
    let mut out = String::new();
    for c in with_lf(text).chars() {
        let code = u32::from(c);
        if !is_hidden(c) {
            out.push(c);
        } else if code < 0x100 {
            out.push_str(&format!("\\x{code:02x}"));
        } else {
            out.push_str(&format!("\\u{code:04x}"));
        }
    }
    out.into()
}

/// Puts text on one printable line of at most `limit` characters, with its secrets masked.
pub fn one_line(text: &str, limit: usize) -> String {
    let masked = secrets::mask(text);
    let words: Vec<_> = masked
        .split_whitespace()
        .take(limit.saturating_add(1))
        .collect();
    shorten(&printable(&words.join(" ")), limit)
}

/// As `one_line`, for text that git or a command printed.
pub fn generated_line(text: &str, limit: usize) -> String {
    one_line(&secrets::mask_generated(text), limit)
}

/// Cuts text to `limit` characters. Masking comes first, since half a secret is no longer recognised.
pub fn shorten(text: &str, limit: usize) -> String {
    let fits = |text: &str| text.chars().nth(limit).is_none();
    if fits(text) {
        return text.to_owned();
    }
    let masked = secrets::mask(text);
    if fits(&masked) {
        return masked.into_owned();
    }
    masked
        .chars()
        .take(limit.saturating_sub(1))
        .chain(['…'])
        .collect()
}

/// Returns "1 commit" or "2 commits".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Spells those of the counts that are not zero.
pub fn counts<'a>(all: impl IntoIterator<Item = (usize, &'a str)>) -> Vec<String> {
    all.into_iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, noun)| count(number, noun))
        .collect()
}

/// Joins the first few names and counts the rest.
pub fn some_of(names: &[impl AsRef<str>], limit: usize) -> String {
    let shown: Vec<_> = names.iter().take(limit).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Spells a path with `~` for the home folder.
pub fn from_home(path: &Path) -> String {
    let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
    let spelled = match home.and_then(|home| path.strip_prefix(home).ok()) {
        Some(inside) => Path::new("~").join(inside),
        None => path.to_owned(),
    };
    one_line(
        spelled
            .to_string_lossy()
            .trim_end_matches(std::path::MAIN_SEPARATOR),
        200,
    )
}

/// Makes a piece of a file name out of any text.
pub fn slug(text: &str, limit: usize) -> String {
    let mut slug = String::new();
    for word in text
        .to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
    {
        if slug.is_empty() {
            slug.push_str(&word[..word.floor_char_boundary(limit)]);
        } else if slug.len() + word.len() < limit {
            slug.extend(["-", word]);
        } else {
            break;
        }
    }
    slug
}

/// Refuses YAML whose brackets nest so deep that parsing would take quadratic time.
pub fn limit_nesting(yaml: &str) -> Result<()> {
    const MAX_DEPTH: usize = 500;
    let mut depth = 0usize;
    for byte in yaml.bytes() {
        match byte {
            b'[' | b'{' if depth == MAX_DEPTH => bail!("brackets nest more than {MAX_DEPTH} deep"),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

/// Returns the words with one space between each two.
pub fn single_spaced(text: &str) -> std::borrow::Cow<'_, str> {
    // A hook hashes every note many times, and most are lines of plain words.
    let mut after_a_space = true;
    let is_plain = text.bytes().all(|byte| {
        let is_fine = byte.is_ascii_graphic() || matches!(byte, b' ' | b'\n') && !after_a_space;
        after_a_space = !byte.is_ascii_graphic();
        is_fine
    });
    match is_plain && !after_a_space {
        true if text.contains('\n') => text.replace('\n', " ").into(),
        true => text.into(),
        false => Vec::from_iter(text.split_whitespace()).join(" ").into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_is_written_back_as_it_came() {
        for bytes in [
            &b"h\xc3\xa9"[..],
            b"\xef\xbb\xbfh\xc3\xa9",
            b"\xff\xfeh\0\xe9\0",
            b"\xfe\xff\0h\0\xe9",
        ] {
            let (text, encoding) = decode(bytes).unwrap();
            assert_eq!(text, "hé");
            assert_eq!(encoding.encode(&text), bytes);
        }
        assert_eq!(decode(b"h\xe9"), None);
        assert_eq!(decode(b"h\0i\0"), None);
    }

    #[test]
    fn terminal_escapes_become_text() {
        assert_eq!(one_line("a\x1b[2J\n b\u{202e}", 40), "a\\x1b[2J b\\u202e");
    }

    #[test]
    fn slugs_end_at_a_word() {
        assert_eq!(
            slug("Page by cursor, ../not offset!", 20),
            "page-by-cursor-not"
        );
    }
}
