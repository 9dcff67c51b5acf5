//! Turns any text into one harmless line of Markdown, and back.

use crate::model::text::is_unprintable;

/// Returns the length of the code span that `text` starts with, if its backticks are closed.
/// `unclosed` remembers run lengths with no partner, which keeps a line of backticks linear.
fn code_span(text: &str, unclosed: &mut Vec<usize>) -> Option<usize> {
    let opening = backtick_run(text);
    if unclosed.contains(&opening) {
        return None;
    }
    let mut at = opening;
    while let Some(next) = text[at..].find('`') {
        let closing = backtick_run(&text[at + next..]);
        at += next + closing;
        if closing == opening {
            return Some(at);
        }
    }
    unclosed.push(opening);
    None
}

fn backtick_run(text: &str) -> usize {
    text.len() - text.trim_start_matches('`').len()
}

/// Escapes whatever would end the line, start a block or hide text. Code, and emphasis with `*`, stay as typed.
pub fn encode(text: &str) -> String {
    encode_as(text, Semicolon::Text)
}

/// What a semicolon before a space means.
#[derive(Clone, Copy, PartialEq)]
enum Semicolon {
    Text,
    Separator,
}

/// Encodes the items of a list as one line, with semicolons between them.
pub fn encode_items(items: &[String]) -> String {
    let encoded: Vec<_> = items
        .iter()
        .map(|item| encode_as(item, Semicolon::Separator))
        .collect();
    encoded.join("; ")
}

fn encode_as(text: &str, semicolon: Semicolon) -> String {
    let list_delimiter = list_delimiter(text);
    let mut out = String::new();
    let mut rest = text;
    let mut unclosed = Vec::new();
    while let Some(c) = rest.chars().next() {
        if c == '`' {
            rest = &rest[push_backticks(&mut out, rest, &mut unclosed)..];
            continue;
        }
        let would_separate = semicolon == Semicolon::Separator && rest.starts_with("; ");
        if would_separate || Some(text.len() - rest.len()) == list_delimiter {
            out.push('\\');
        }
        rest = &rest[c.len_utf8()..];
        push_character(&mut out, c, rest);
    }
    out
}

/// Returns the offset of the `.` or `)` that would make the text an item of a numbered list.
fn list_delimiter(text: &str) -> Option<usize> {
    let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let after_delimiter = after_digits.strip_prefix(['.', ')'])?;
    let is_decimal = after_delimiter.starts_with(|c: char| c.is_ascii_digit());
    (after_digits.len() < text.len() && !is_decimal).then(|| text.len() - after_digits.len())
}

/// Writes the code span that `text` starts with, or else its backticks escaped. Returns how much that was.
fn push_backticks(out: &mut String, text: &str, unclosed: &mut Vec<usize>) -> usize {
    if let Some(length) = code_span(text, unclosed) {
        let span = &text[..length];
        let holds_a_mark = ["<!--", "-->", "<br/>"]
            .iter()
            .any(|mark| span.contains(mark));
        if !holds_a_mark && !span.contains(is_unprintable) {
            out.push_str(span);
            return length;
        }
    }
    let run = backtick_run(text);
    out.push_str(&"\\`".repeat(run));
    run
}

/// Writes one character, escaped if it would mean something before the text `after` it.
fn push_character(out: &mut String, c: char, after: &str) {
    let is_first = out.is_empty();
    let next_is = |test: fn(char) -> bool| after.starts_with(test);
    let is_entity = || {
        next_is(|c| c.is_ascii_alphanumeric() || c == '#')
            && after.chars().take(32).any(|c| c == ';')
    };
    let is_bullet = || {
        c == '*'
            && !after
                .trim_start_matches('*')
                .starts_with(char::is_alphanumeric)
    };
    // A reader would trim the first, and take the second for a tick.
    let would_vanish = c.is_whitespace() && (is_first || after.is_empty()) || c == '✅' && is_first;
    match c {
        '\n' => out.push_str("<br>"),
        // As in `__init__`, which would be shown in bold.
        '_' if after.starts_with('_') || out.ends_with('_') => out.push_str("\\_"),
        '<' if next_is(|c| c.is_ascii_alphabetic() || "/!?".contains(c)) => out.push_str("&lt;"),
        '>' if out.ends_with("--") => out.push_str("&gt;"),
        '&' if is_entity() => out.push_str("&amp;"),
        '\\' if !next_is(|c| c.is_alphanumeric() || c == ' ') => out.push_str("\\\\"),
        _ if is_unprintable(c) || would_vanish => out.push_str(&format!("&#{};", u32::from(c))),
        _ if is_first && ("#>-+=|[~_".contains(c) || is_bullet()) => out.extend(['\\', c]),
        _ => out.push(c),
    }
}

fn entity(text: &str) -> Option<(char, usize)> {
    const NAMED: [(&str, char); 4] = [("<br>", '\n'), ("&lt;", '<'), ("&gt;", '>'), ("&amp;", '&')];
    if let Some((name, c)) = NAMED.iter().find(|(name, _)| text.starts_with(name)) {
        return Some((*c, name.len()));
    }
    let digits = text.strip_prefix("&#")?;
    let length = digits.bytes().take(8).position(|byte| byte == b';')?;
    Some((char::from_u32(digits[..length].parse().ok()?)?, length + 3))
}

/// Undoes `encode`: returns the text that a piece of Markdown stands for.
pub fn decode(markdown: &str) -> String {
    decode_as(markdown, Semicolon::Text).concat()
}

/// Undoes `encode_items`.
pub fn decode_items(markdown: &str) -> Vec<String> {
    decode_as(markdown, Semicolon::Separator)
}

fn decode_as(markdown: &str, semicolon: Semicolon) -> Vec<String> {
    let mut items = Vec::new();
    let mut out = String::new();
    let mut rest = markdown;
    let mut unclosed = Vec::new();
    while let Some(at) = rest.find(['`', '\\', '<', '&', ';']) {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        if semicolon == Semicolon::Separator
            && let Some(next) = rest.strip_prefix("; ")
        {
            items.push(std::mem::take(&mut out));
            rest = next;
            continue;
        }
        let escaped = rest
            .strip_prefix('\\')
            .and_then(|after| after.chars().next())
            .filter(char::is_ascii_punctuation);
        let used = if let Some((c, length)) = escaped.map(|c| (c, 2)).or_else(|| entity(rest)) {
            out.push(c);
            length
        } else {
            let run = backtick_run(rest);
            let length = if run > 0 {
                code_span(rest, &mut unclosed).unwrap_or(run)
            } else {
                1
            };
            out.push_str(&rest[..length]);
            length
        };
        rest = &rest[used..];
    }
    items.push(out + rest);
    items
}

/// Like `encode`, for text that was never meant as Markdown, such as a commit subject.
pub fn literal(text: &str) -> String {
    let encoded = encode(text);
    let mut out = String::new();
    let mut rest = encoded.as_str();
    let mut unclosed = Vec::new();
    while let Some(c) = rest.chars().next() {
        let length = match c {
            '`' => code_span(rest, &mut unclosed).unwrap_or(1),
            '\\' if rest[1..].starts_with(|next: char| next.is_ascii_punctuation()) => 2,
            _ => c.len_utf8(),
        };
        let is_markup = c == '*'
            || c == '(' && out.ends_with(']')
            || c == '~' && (rest.starts_with("~~") || out.ends_with('~'));
        if is_markup {
            out.push('\\');
        }
        out.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    out
}

/// Wraps a name in a code span that nothing in it can close.
pub fn code(text: &str) -> String {
    let text = crate::model::text::printable(text)
        .replace('\n', "\\n")
        .replace("<!--", "<!\\--")
        .replace("-->", "--\\>");
    let ticks = "`".repeat(longest_backtick_run(&text) + 1);
    let pad = if text.starts_with('`') || text.ends_with('`') {
        " "
    } else {
        ""
    };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// Returns the length that a fence around this text must exceed.
pub fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Makes encoded text safe in a table cell.
pub fn cell(markdown: &str) -> String {
    markdown.replace('|', "\\|")
}
