//! Turns any text into one harmless line of Markdown, and back.

use std::fmt::Write;

use crate::model::text::is_unprintable;

/// Returns the length of the code span that `text` starts with, if its backticks are closed.
/// `unclosed` remembers run lengths with no partner, which keeps a line of backticks linear.
fn code_span(text: &str, unclosed: &mut Vec<usize>) -> Option<usize> {
    let run = |text: &str| text.len() - text.trim_start_matches('`').len();
    let opening = run(text);
    let mut at = opening;
    while let Some(next) = text[at..]
        .find('`')
        .filter(|_| !unclosed.contains(&opening))
    {
        let closing = run(&text[at + next..]);
        at += next + closing;
        if closing == opening {
            return Some(at);
        }
    }
    if !unclosed.contains(&opening) {
        unclosed.push(opening);
    }
    None
}

/// Escapes whatever would end the line, start a block or hide text. Emphasis and code stay as typed.
pub fn encode(text: &str) -> String {
    let (mut out, mut rest, mut unclosed) = (String::new(), text, Vec::new());
    let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let numbered = after_digits.len() < text.len() && after_digits.starts_with(['.', ')']);
    let numbered = numbered && !after_digits[1..].starts_with(|c: char| c.is_ascii_digit());
    while let Some(c) = rest.chars().next() {
        let mut used = c.len_utf8();
        let after = &rest[used..];
        let next_is = |test: fn(char) -> bool| after.starts_with(test);
        let opens_block = out.is_empty()
            && ("#>-+=|[~_".contains(c)
                || c == '*'
                    && !after
                        .trim_start_matches('*')
                        .starts_with(char::is_alphanumeric));
        let _ = match c {
            '`' => {
                let span = code_span(rest, &mut unclosed).map(|length| &rest[..length]);
                let harmless = |span: &&str| {
                    !span.contains(is_unprintable)
                        && !["<!--", "-->", "<br/>"]
                            .iter()
                            .any(|mark| span.contains(mark))
                };
                let run = rest.len() - rest.trim_start_matches('`').len();
                used = span.filter(harmless).map_or(run, str::len);
                write!(
                    out,
                    "{}",
                    span.filter(harmless)
                        .map_or_else(|| "\\`".repeat(run), str::to_owned)
                )
            }
            '\n' => write!(out, "<br>"),
            '<' if next_is(|c| c.is_ascii_alphabetic() || "/!?".contains(c)) => write!(out, "&lt;"),
            '>' if out.ends_with("--") => write!(out, "&gt;"),
            '&' if next_is(|c| c.is_ascii_alphanumeric() || c == '#')
                && after.chars().take(32).any(|c| c == ';') =>
            {
                write!(out, "&amp;")
            }
            '\\' if !next_is(|c| c.is_alphanumeric() || c == ' ') => write!(out, "\\\\"),
            '.' | ')' if numbered && rest.len() == after_digits.len() => write!(out, "\\{c}"),
            _ if is_unprintable(c)
                || c.is_whitespace() && (out.is_empty() || after.is_empty())
                || c == '✅' && out.is_empty() =>
            {
                write!(out, "&#{};", c as u32)
            }
            _ if opens_block => write!(out, "\\{c}"),
            _ => write!(out, "{c}"),
        };
        rest = &rest[used..];
    }
    out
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

pub fn decode(markdown: &str) -> String {
    let (mut out, mut rest, mut unclosed) = (String::new(), markdown, Vec::new());
    while let Some(at) = rest.find(['`', '\\', '<', '&']) {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        let escaped = rest
            .strip_prefix('\\')
            .and_then(|after| after.chars().next())
            .filter(char::is_ascii_punctuation);
        let used = if let Some((c, length)) = escaped.map(|c| (c, 2)).or_else(|| entity(rest)) {
            out.push(c);
            length
        } else {
            let run = rest.len() - rest.trim_start_matches('`').len();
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
    out + rest
}

/// Like `encode`, for text that was never meant as Markdown, such as a commit subject.
pub fn literal(text: &str) -> String {
    let encoded = encode(text);
    // With code spans about, a backslash could land inside one and show.
    if encoded.contains(['`', '\\']) {
        return encoded;
    }
    encoded
        .replace('*', "\\*")
        .replace("](", "]\\(")
        .replace("__", "\\_\\_")
        .replace("~~", "\\~\\~")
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

pub fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Makes encoded text safe in a table cell.
pub fn cell(markdown: &str) -> String {
    markdown.replace('|', "\\|")
}
