//! The one look of `status`, `resume`, `list` and `finalize` on a terminal: labels on the left, text wrapped beside them.

use anstyle::{AnsiColor, Style};
use textwrap::{Options, WordSplitter};
use unicode_width::UnicodeWidthStr;

use crate::model::text::printable;
use crate::secrets;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// The columns before a row's text. A longer label gets a line of its own.
const MARGIN: usize = 13;
/// What the tool's own remarks in brackets end with: ages, homes, and the like.
const ASIDES: [&str; 2] = [" old)", " ago)"];

/// A terminal.
#[derive(Clone, Copy)]
pub struct Screen {
    pub columns: usize,
    pub rows: usize,
    /// Without colour, names keep their backticks.
    pub has_colour: bool,
}

/// A piece of text, which may have several lines, and how it is to stand out.
#[derive(Clone)]
pub struct Item {
    pub text: String,
    pub style: Style,
}

impl Item {
    /// Returns one in a style.
    pub fn styled(style: Style, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            style,
        }
    }
}

impl From<String> for Item {
    fn from(text: String) -> Self {
        Self::styled(Style::new(), text)
    }
}

impl Screen {
    /// Returns the lines of an item as it stands beside a label, at most `limit`.
    pub fn beside_a_label(&self, item: &Item, limit: usize) -> Vec<String> {
        self.wrap(item, self.columns.saturating_sub(self.margin()), limit)
    }

    fn margin(&self) -> usize {
        // A narrow terminal has no room for a column of labels.
        if self.columns < 4 * MARGIN { 2 } else { MARGIN }
    }

    /// Puts a label before lines from `beside_a_label`.
    pub fn row(&self, label: &str, lines: &[String]) -> Vec<String> {
        let margin = self.margin();
        let mut row: Vec<_> = lines
            .iter()
            .map(|line| format!("{:margin$}{line}", ""))
            .collect();
        let label = self
            .wrap(&Item::styled(BOLD, label), self.columns, 1)
            .concat();
        let width = textwrap::core::display_width(&label);
        match row.first_mut() {
            Some(first) if width < margin => first.replace_range(..width, &label),
            Some(_) => row.insert(0, label),
            None => {}
        }
        row
    }

    /// Breaks an item between its words. Whatever passes through here shows no secret and cannot drive the terminal.
    pub fn wrap(&self, item: &Item, width: usize, limit: usize) -> Vec<String> {
        let text = printable(&secrets::mask(&item.text)).replace('\t', "    ");
        let mut lines = Vec::new();
        for line in text.lines() {
            let words = line.trim_start_matches(' ');
            let indent = " ".repeat((line.len() - words.len()).min(width / 3));
            let hanging = format!("{indent}  ");
            let options = Options::new(width.max(10))
                .word_splitter(WordSplitter::NoHyphenation)
                .initial_indent(&indent)
                .subsequent_indent(&hanging);
            let painted = self.paint(words, item.style);
            lines.extend(
                textwrap::wrap(&painted, options)
                    .into_iter()
                    .map(String::from),
            );
        }
        if lines.len() > limit {
            lines.truncate(limit);
            if let Some(last) = lines.last_mut() {
                let kept = textwrap::wrap(
                    last,
                    Options::new(width.max(10) - 1).word_splitter(WordSplitter::NoHyphenation),
                );
                let reset = if self.has_colour { "\x1b[0m" } else { "" };
                *last = format!("{}{reset}…", kept.first().map_or("", |line| line));
            }
        }
        lines
    }

    /// Colours each word by itself, so that a line may break after any.
    fn paint(&self, line: &str, base: Style) -> String {
        if !self.has_colour {
            return line.to_owned();
        }
        let aside = ASIDES
            .iter()
            .find(|ending| line.ends_with(*ending))
            .and_then(|_| line.rfind(" ("));
        let (text, aside) = line.split_at(aside.unwrap_or(line.len()));
        // An odd or a doubled backtick is the user's own, and stays.
        let has_spans = text.matches('`').count() % 2 == 0 && !text.contains("``");
        let mut painted = String::new();
        for (index, piece) in text.split(|c| c == '`' && has_spans).enumerate() {
            painted.push_str(&each_word(piece, |word| match base.is_plain() {
                true if index % 2 == 1 || is_path(word) => CYAN,
                true if is_note_name(word) => BOLD,
                _ => base,
            }));
        }
        painted + &each_word(aside, |_| DIM)
    }

    /// Lines up columns. The last one wraps, beside the others if they leave it room and otherwise below them.
    pub fn table<const N: usize>(&self, rows: &[[Item; N]]) -> Vec<String> {
        const LEAST_WIDTH: usize = 24;
        const MAX_LINES: usize = 3;
        let widest = |column: usize| {
            rows.iter()
                .map(|row| row[column].text.width())
                .max()
                .unwrap_or(0)
        };
        let mut widths: Vec<_> = (0..N - 1).map(widest).collect();
        let taken = |widths: &[usize]| {
            widths
                .iter()
                .filter(|width| **width > 0)
                .map(|width| width + 2)
                .sum::<usize>()
        };
        // What a row says before its last cell is never cut. With too little room it gets a line of its own.
        let is_below = taken(&widths) > self.columns + 2;
        if is_below {
            widths.pop();
        }
        while taken(&widths) > self.columns + 2
            && let Some(widest) = widths.iter_mut().max()
        {
            *widest -= 1;
        }
        let is_beside =
            !is_below && taken(&widths) + LEAST_WIDTH.min(widest(N - 1)) <= self.columns;
        let margin = if is_beside { taken(&widths) } else { 2 };
        let mut lines = Vec::new();
        for row in rows {
            let cells = row.iter().zip(&widths).filter(|(_, width)| **width > 0);
            let mut start: String = cells
                .map(|(cell, width)| self.cell(cell, *width) + "  ")
                .collect();
            let mut last = self
                .wrap(&row[N - 1], self.columns - margin, MAX_LINES)
                .into_iter();
            if is_beside {
                start.extend(last.next());
            }
            lines.push(start);
            if is_below && !row[N - 2].text.is_empty() {
                lines.extend(
                    self.wrap(&row[N - 2], self.columns - margin, MAX_LINES)
                        .iter()
                        .map(|line| format!("  {}", line.trim_start())),
                );
            }
            lines.extend(last.map(|line| format!("{:margin$}{}", "", line.trim_start())));
        }
        lines
    }

    /// Returns a cell of a table, cut or padded to a width.
    fn cell(&self, item: &Item, width: usize) -> String {
        let text = super::table::cut(&printable(&secrets::mask(&item.text)), width);
        let padding = " ".repeat(width.saturating_sub(text.width()));
        let style = if self.has_colour {
            item.style
        } else {
            Style::new()
        };
        format!("{style}{text}{style:#}{padding}")
    }
}

fn each_word(text: &str, style_of: impl Fn(&str) -> Style) -> String {
    let paint = |word: &str| match style_of(word) {
        style if !word.is_empty() => format!("{style}{word}{style:#}"),
        _ => String::new(),
    };
    text.split(' ').map(paint).collect::<Vec<_>>().join(" ")
}

/// Takes a word such as `src/app.py:3` for a path. A miss costs only its colour.
fn is_path(word: &str) -> bool {
    let path = word
        .trim_end_matches(['.', ',', ';', ')'])
        .split(':')
        .next()
        .unwrap_or_default();
    path.rsplit_once('.').is_some_and(|(stem, ending)| {
        stem.len() > 1
            && (1..=5).contains(&ending.len())
            && ending.chars().all(|c| c.is_ascii_lowercase())
    })
}

fn is_note_name(word: &str) -> bool {
    word.strip_prefix(['N', 'Q', 'D'])
        .is_some_and(|number| number.parse::<u32>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn screen(has_colour: bool) -> Screen {
        Screen {
            columns: 60,
            rows: 24,
            has_colour,
        }
    }

    #[test]
    fn text_breaks_between_words_and_hangs_beside_its_label() {
        let screen = screen(false);
        let item =
            Item::from("Move the well-known `parse` call out of the long-running loop".to_owned());
        assert_eq!(
            screen.row("Next", &screen.beside_a_label(&item, 3)),
            [
                "Next         Move the well-known `parse` call out of the",
                "               long-running loop"
            ]
        );
    }

    #[test]
    fn colour_takes_no_room_and_a_note_cannot_bring_its_own() {
        let item = Item::from(format!("\x1b[2J {}", "`src/a.rs` ".repeat(30)));
        let lines = screen(true).wrap(&item, 40, 2);
        assert!(
            lines
                .iter()
                .all(|line| textwrap::core::display_width(line) <= 40)
        );
        assert!(lines[0].starts_with("\\x1b[2J") && lines[1].ends_with('…'));
    }
}
