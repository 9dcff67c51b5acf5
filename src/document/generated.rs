//! Knows the lines that the tool wrote into a block, also after a formatter has been over them.

use std::collections::HashSet;

use super::syntax::{is_table_rule, list_marker};
use crate::model::Key;

/// The most bytes that one generated line is taken to have.
const MAX_LINE: usize = 2000;

/// Ignores spacing and escapes, which a formatter may change.
fn letters(text: &str) -> String {
    let mut letters = text.to_owned();
    letters.retain(|c| !matches!(c, ' ' | '\t' | '\r' | '\\'));
    letters
}

/// Returns the key under which a generated line is recorded.
pub fn line_key(line: &str) -> Key {
    Key::of(letters(line))
}

/// Returns a key for each line of a block that is not blank.
pub fn line_keys(body: &str) -> impl Iterator<Item = Key> + '_ {
    body.lines()
        .filter(|line| !line.trim().is_empty())
        .map(line_key)
}

/// Tells for each line of a block whether the tool wrote it.
pub fn generated_lines(lines: &[&str], generated: &HashSet<Key>) -> Vec<bool> {
    let mut found: Vec<_> = lines
        .iter()
        .map(|line| generated.contains(&line_key(line)))
        .collect();
    let mut index = 0;
    while index < lines.len() {
        let is_our_rule = index > 0 && found[index - 1] && is_table_rule(lines[index]);
        let length = if found[index] || is_our_rule {
            1
        } else {
            rewrapped_length(&lines[index..], generated)
        };
        found[index..index + length].fill(true);
        index += length.max(1);
    }
    found
}

/// Returns the length of the generated line that this one starts with, where someone has typed on at its end.
pub fn generated_start(line: &str, generated: &HashSet<Key>) -> usize {
    let mut ends = line
        .match_indices(' ')
        .map(|(at, _)| at)
        .filter(|at| *at <= MAX_LINE)
        .collect::<Vec<_>>();
    ends.retain(|end| {
        !line[..*end].trim().is_empty() && generated.contains(&line_key(&line[..*end]))
    });
    ends.last().map_or(0, |end| end + 1)
}

/// Counts the leading lines that are generated ones with other line breaks.
fn rewrapped_length(lines: &[&str], generated: &HashSet<Key>) -> usize {
    let mut pending = String::new();
    for (index, line) in lines.iter().enumerate() {
        if line.trim().is_empty() || index > 0 && list_marker(line).is_some() {
            break;
        }
        let line = if index > 0 {
            line.trim_start_matches(['>', ' '])
        } else {
            line
        };
        for word in line.split_whitespace() {
            pending.push_str(&letters(word));
            if pending.len() > MAX_LINE {
                return 0;
            }
            // A quoted line that was joined to the one before has lost its own `>`.
            if [pending.clone(), format!(">{pending}")]
                .iter()
                .any(|line| generated.contains(&Key::of(line)))
            {
                pending.clear();
            }
        }
        if pending.is_empty() {
            return index + 1;
        }
    }
    0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_known_however_they_are_wrapped() {
        let generated = line_keys("- one two three\nfour five\nsix\n").collect();
        let lines = [
            "- one two",
            "  three",
            "typed",
            "",
            "four",
            "five six",
            "- one two",
        ];
        assert_eq!(
            generated_lines(&lines, &generated),
            [true, true, false, false, true, true, false]
        );
    }
}
