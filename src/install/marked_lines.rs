//! Lines of ours in a list that the team commits, such as `.gitattributes`.

use std::path::PathBuf;

use anyhow::Result;

use super::markers::{BEGIN, END, span};
use super::plan::Plan;
use crate::config::MAX_BYTES;
use crate::model::FileEdit;
use crate::model::text::newline_of;
use crate::store::files;

/// Where our lines go in a file that has some already.
#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    Same,
    /// Below any line that would undo them.
    Last,
}

/// Plans to end a file with these lines, in place of our earlier ones. With none, a file that has nothing else goes.
pub fn plan(path: PathBuf, lines: &[String], plan: &mut Plan) -> Result<()> {
    plan_at(path, lines, Position::Same, plan)
}

fn plan_at(path: PathBuf, lines: &[String], position: Position, plan: &mut Plan) -> Result<()> {
    if path.is_symlink() {
        return Ok(());
    }
    let (old, encoding) = files::read_text(&path, MAX_BYTES)?.unwrap_or_default();
    let new = match position {
        Position::Same => with_lines(&old, lines),
        Position::Last => with_lines(&with_lines(&old, &[]), lines),
    };
    if new.is_empty() && !old.is_empty() {
        plan.edit(FileEdit::remove(path));
    } else if new != old {
        plan.edit(FileEdit::write(path, encoding.encode(&new)));
    }
    Ok(())
}

/// As `plan`, keeping our earlier lines, which a teammate's files may need.
pub fn plan_to_add(
    path: PathBuf,
    lines: impl IntoIterator<Item = String>,
    position: Position,
    planned: &mut Plan,
) -> Result<()> {
    let mut lines = lines.into_iter().peekable();
    if lines.peek().is_none() {
        return Ok(());
    }
    let (old, _) = files::read_text(&path, MAX_BYTES)?.unwrap_or_default();
    let ours = old.lines().skip_while(|line| *line != BEGIN).skip(1);
    let mut all: Vec<_> = ours
        .take_while(|line| *line != END)
        .map(String::from)
        .collect();
    for line in lines {
        if !all.contains(&line) {
            all.push(line);
        }
    }
    plan_at(path, &all, position, planned)
}

fn with_lines(text: &str, lines: &[String]) -> String {
    let newline = newline_of(text);
    let place = span(text.as_bytes()).unwrap_or(text.len()..text.len());
    // A file whose last line has no ending gets none after our lines either, so that their removal is exact.
    let is_unfinished = !text.is_empty() && !text.ends_with('\n');
    let mut new = text[..place.start].to_owned();
    if !lines.is_empty() {
        if !new.is_empty() && !new.ends_with('\n') {
            new.push_str(newline);
        }
        new.push_str(&[BEGIN, &lines.join(newline), END, ""].join(newline));
    }
    new.push_str(&text[place.end..]);
    match new.strip_suffix(newline) {
        Some(unfinished) if is_unfinished => unfinished.to_owned(),
        _ => new,
    }
}

#[cfg(test)]
mod tests {
    use super::with_lines;

    #[test]
    fn a_missing_last_line_ending_stays_missing() {
        let added = with_lines("theirs", &["one".to_owned()]);
        assert_eq!(with_lines(&added, &[]), "theirs");
    }

    #[test]
    fn our_lines_are_replaced_and_removed_where_they_stand() {
        let added = with_lines("theirs\r\n", &["one".to_owned()]) + "later\r\n";
        let replaced = with_lines(&added, &["two".to_owned()]);
        assert_eq!(replaced, added.replace("one", "two"));
        assert_eq!(with_lines(&replaced, &[]), "theirs\r\nlater\r\n");
    }
}
