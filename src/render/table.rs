//! Lines up columns, and cuts them to a terminal's width.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const GAP: &str = "  ";

/// Returns a line for each row. Within `width`, no column but the last takes over a quarter, and that takes the rest.
pub fn lines<const N: usize>(rows: &[[String; N]], width: Option<usize>) -> Vec<String> {
    let widths: [usize; N] = std::array::from_fn(|column| {
        let widest = rows
            .iter()
            .map(|row| row[column].width())
            .max()
            .unwrap_or(0);
        width.map_or(widest, |width| widest.min(width / 4))
    });
    let mut lines = Vec::new();
    for row in rows {
        let mut line = String::new();
        for (cell, room) in row
            .iter()
            .zip(widths)
            .take(N - 1)
            .filter(|(_, room)| *room > 0)
        {
            let cell = cut(cell, room);
            line.extend([&cell, &" ".repeat(room.saturating_sub(cell.width())), GAP]);
        }
        line.push_str(&row[N - 1]);
        lines.push(cut(line.trim_end(), width.unwrap_or(usize::MAX)));
    }
    lines
}

/// Cuts text to a number of columns.
pub fn cut(text: &str, room: usize) -> String {
    if text.width() <= room {
        return text.to_owned();
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < room
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_count_twice() {
        let rows = [["a", "one"], ["日本", "日本語のとても長い状態の説明"]]
            .map(|row| row.map(String::from));
        assert_eq!(lines(&rows, Some(20)), ["a     one", "日本  日本語のとて…"]);
    }
}
