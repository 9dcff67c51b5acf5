//! Sorts lines into roles. This is done by line, not by a Markdown parser, because one unclosed
//! fence or comment would otherwise hide the rest of the file.

use std::ops::Range;

use super::headings;
use crate::model::Revision;
use crate::model::State;

/// The level of a bold line or `[Label]` that stands in for a heading.
pub const PSEUDO: u8 = 7;

/// What a line is to the tool.
#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    Blank,
    Text,
    /// Inside a closed fence or comment.
    Verbatim,
    /// Front matter, rules, tags, and openers that never close.
    Inert,
    Placeholder,
    Heading {
        level: u8,
        title: Range<usize>,
    },
    Block,
    /// A block marker with no partner.
    Stray,
    State,
}

impl Role {
    /// Tells whether a line with this role holds a person's words.
    pub fn is_typed(&self) -> bool {
        !matches!(
            self,
            Role::Blank | Role::Placeholder | Role::Block | Role::Stray | Role::State
        )
    }
}

/// A line's bytes, with its ending, and its role.
#[derive(Clone, Debug)]
pub struct Line {
    /// With the line ending.
    pub span: Range<usize>,
    pub role: Role,
}

impl Line {
    /// Returns the line without its ending.
    pub fn content<'a>(&self, text: &'a str) -> &'a str {
        text[self.span.clone()].trim_end_matches(['\r', '\n'])
    }
}

/// A block, by the indexes of its marker lines.
#[derive(Clone, Debug)]
pub struct Block {
    pub name: String,
    pub begin: usize,
    pub end: usize,
}

/// The lines and blocks of a text.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub lines: Vec<Line>,
    pub blocks: Vec<Block>,
    /// The index of the first line after the front matter.
    pub top: usize,
    /// The closing line of a fence around the whole file.
    pub wrapper_end: Option<usize>,
}

impl Layout {
    /// Returns the offset where a line starts, or the end of the text.
    pub fn start_of(&self, index: usize) -> usize {
        self.lines
            .get(index)
            .map(|line| line.span.start)
            .or(self.lines.last().map(|line| line.span.end))
            .unwrap_or(0)
    }

    /// Returns the index of the line that holds a byte offset.
    pub fn index_at(&self, offset: usize) -> usize {
        self.lines.partition_point(|line| line.span.end <= offset)
    }
}

/// The comment that begins or ends a named block.
#[derive(Clone, Copy, PartialEq)]
pub enum Marker<'a> {
    Begin(&'a str),
    End(&'a str),
}

/// Reads a line as a block marker.
pub fn marker(line: &str) -> Option<Marker<'_>> {
    let inner = line
        .trim()
        .strip_prefix("<!--")?
        .strip_suffix("-->")?
        .trim()
        .strip_prefix("handoff:")?;
    match inner.split_once(' ').filter(|(_, name)| {
        name.bytes()
            .all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
    })? {
        ("begin", name) => Some(Marker::Begin(name)),
        ("end", name) => Some(Marker::End(name)),
        _ => None,
    }
}

/// The first line of the state comment.
pub const STATE_OPENER: &str = "<!-- handoff:state";

/// Tells whether a line opens the state comment.
pub fn opens_state(line: &str) -> bool {
    line.trim() == STATE_OPENER
}

/// Reads the line that stands for the state comment in a private file.
pub fn revision_in(line: &str) -> Option<Revision> {
    let words = line
        .trim()
        .strip_prefix(STATE_OPENER)?
        .strip_suffix("-->")?;
    let (handoff, text) = words.trim().split_once(' ')?;
    let id = |word: &str| word.parse().ok().filter(|_| word.len() == 16);
    Some(Revision {
        handoff: id(handoff)?,
        text: id(text.trim())?,
    })
}

fn is_state_field(line: &str) -> bool {
    line.split_once(": ")
        .is_some_and(|(key, _)| State::FIELDS.contains(&key))
}

struct Fence<'a> {
    tilde: bool,
    length: usize,
    info: &'a str,
}

fn fence(line: &str) -> Option<Fence<'_>> {
    let line = line.trim();
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let info = line.trim_start_matches(mark);
    let length = line.len() - info.len();
    (length >= 3 && !info.contains('`')).then(|| Fence {
        tilde: mark == '~',
        length,
        info: info.trim(),
    })
}

/// Returns, for each fence line, the next line with a fence of the same mark that is as long.
fn next_fences(lines: &[&str]) -> Vec<Option<usize>> {
    let mut next = vec![None; lines.len()];
    let mut waiting: [Vec<(usize, usize)>; 2] = Default::default();
    for (index, found) in lines
        .iter()
        .enumerate()
        .filter_map(|(index, line)| Some((index, fence(line)?)))
    {
        let stack = &mut waiting[usize::from(found.tilde)];
        while let Some((opener, _)) = stack.pop_if(|(_, length)| *length <= found.length) {
            next[opener] = Some(index);
        }
        stack.push((index, found.length));
    }
    next
}

fn is_rule(line: &str, mark: char) -> bool {
    line.len() >= 3 && line.trim_end().chars().all(|c| c == mark)
}

/// Returns the level and title of a `#` heading, or of a line that stands in for one.
fn heading(line: &str) -> Option<(u8, &str)> {
    let text = line.trim_end().trim_start_matches(' ');
    let indented = line.len() - line.trim_start_matches(' ').len() > 1;
    let known = |title: &&str| headings::meaning(title).is_some();
    let after = text.trim_start_matches('#');
    let level = text.len() - after.len();
    if indented {
        return None;
    }
    if (1..=6).contains(&level) {
        let title = after.trim();
        let title = title
            .trim_end_matches('#')
            .strip_suffix(' ')
            .unwrap_or(title);
        return (after.starts_with([' ', '\t']) || known(&title)).then_some((level as u8, title));
    }
    let wrapped = |open, close| {
        text.trim_end_matches(':')
            .strip_prefix(open)?
            .strip_suffix(close)
    };
    let styled = wrapped("**", "**")
        .or_else(|| wrapped("__", "__"))
        .or_else(|| wrapped("[", "]"));
    let styled = styled
        .filter(|title| !title.contains("**") && !title.contains(']') && title.trim().len() > 1);
    let tag = || {
        wrapped("<", ">")
            .filter(|tag| !tag.starts_with(['/', '!']))
            .filter(known)
    };
    let label = || {
        text.strip_suffix(':')
            .filter(|label| label.starts_with(char::is_alphabetic) && label.split(' ').count() <= 3)
            .filter(known)
    };
    styled
        .or_else(tag)
        .or_else(label)
        .map(|title| (PSEUDO, title))
}

/// Finds the role of each line, and the blocks.
pub fn scan(text: &str) -> Layout {
    let mut layout = Layout::default();
    let mut at = 0;
    for line in text.split_inclusive('\n') {
        layout.lines.push(Line {
            span: at..at + line.len(),
            role: Role::Text,
        });
        at += line.len();
    }
    let lines: Vec<_> = layout.lines.iter().map(|line| line.content(text)).collect();
    layout.top = front_matter_length(&lines);
    let mut scanner = Scanner {
        next_fence: next_fences(&lines),
        text,
        lines,
        layout,
        seen_typed: false,
    };
    scanner.mark(0..scanner.layout.top, &Role::Inert);
    let mut index = scanner.layout.top;
    while index < scanner.lines.len() {
        let next = scanner.step(index);
        // The tool's own title and status may stand above a fence that wraps the whole file.
        let line = scanner.lines[index];
        let is_ours = line.starts_with("> **") || line.starts_with("# ") && line.contains(" — ");
        scanner.seen_typed |= scanner.layout.lines[index].role.is_typed() && !is_ours;
        index = next;
    }
    scanner.layout
}

/// Returns the number of lines of front matter, with its two rules.
fn front_matter_length(lines: &[&str]) -> usize {
    let [first, second, ..] = lines else { return 0 };
    let is_yaml = second.contains(':') || second.starts_with("# ");
    if first.trim_end() != "---" || !is_yaml {
        return 0;
    }
    let mut inner = lines[1..]
        .iter()
        .take_while(|line| !line.starts_with("<!-- handoff:"));
    inner
        .position(|line| line.trim_end() == "---")
        .map_or(0, |close| close + 2)
}

/// Tells whether a line is a rule, a lone tag or a conflict marker, which hold no words.
fn is_decoration(line: &str) -> bool {
    let trimmed = line.trim();
    let is_tag = line.starts_with('<')
        && trimmed.ends_with('>')
        && trimmed.matches('<').count() == 1
        && !trimmed.contains([' ', ':']);
    let is_conflict_marker = line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> ");
    is_tag || is_conflict_marker || "=-*_".chars().any(|mark| is_rule(line, mark))
}

fn is_placeholder(line: &str) -> bool {
    match headings::label(line) {
        Some((_, value_at)) if line.starts_with('>') => headings::is_placeholder(&line[value_at..]),
        _ => headings::is_placeholder(line),
    }
}

struct Scanner<'a> {
    text: &'a str,
    lines: Vec<&'a str>,
    next_fence: Vec<Option<usize>>,
    layout: Layout,
    seen_typed: bool,
}

impl Scanner<'_> {
    fn mark(&mut self, range: Range<usize>, role: &Role) -> usize {
        for line in &mut self.layout.lines[range.clone()] {
            line.role = role.clone();
        }
        range.end
    }

    fn find(&self, after: usize, test: impl Fn(&str) -> bool) -> Option<usize> {
        (after + 1..self.lines.len()).find(|index| test(self.lines[*index]))
    }

    /// Gives a role to the line at `index` and any that belong to it. Returns the next index.
    fn step(&mut self, index: usize) -> usize {
        let line = self.lines[index];
        let only = index..index + 1;
        let trimmed = line.trim();
        if trimmed.is_empty() {
            return self.mark(only, &Role::Blank);
        }
        if let Some(found) = marker(line) {
            return self.block(index, found);
        }
        if opens_state(line) {
            return self.state(index);
        }
        if revision_in(line).is_some() {
            return self.mark(only, &Role::State);
        }
        if let Some(opener) = fence(line) {
            return self.fenced(index, &opener);
        }
        if trimmed.starts_with("<!--") && !trimmed.contains("-->") {
            return self.comment(index);
        }
        if let Some((level, title)) = heading(line) {
            return self.mark(only, &self.heading_role(level, title));
        }
        if let Some(level) = self.underline_level(index) {
            self.mark(only, &self.heading_role(level, trimmed));
            return self.mark(index + 1..index + 2, &Role::Inert);
        }
        if is_placeholder(line) {
            return self.mark(only, &Role::Placeholder);
        }
        if is_decoration(line) {
            return self.mark(only, &Role::Inert);
        }
        index + 1
    }

    fn block(&mut self, index: usize, found: Marker<'_>) -> usize {
        let partner = self.find(index, |line| {
            marker(line).is_some() || opens_state(line) || revision_in(line).is_some()
        });
        if let Marker::Begin(name) = found
            && let Some(end) = partner
            && marker(self.lines[end]) == Some(Marker::End(name))
        {
            self.layout.blocks.push(Block {
                name: name.to_owned(),
                begin: index,
                end,
            });
            return self.mark(index..end + 1, &Role::Block);
        }
        self.mark(index..index + 1, &Role::Stray)
    }

    /// A comment that meets another opener first was never closed.
    fn comment(&mut self, index: usize) -> usize {
        match self.find(index, |line| line.contains("-->") || line.contains("<!--")) {
            Some(close) if !self.lines[close].contains("<!--") => {
                self.mark(index..close + 1, &Role::Verbatim)
            }
            _ => self.mark(index..index + 1, &Role::Inert),
        }
    }

    /// `title` is a slice of the text.
    fn heading_role(&self, level: u8, title: &str) -> Role {
        let start = title.as_ptr() as usize - self.text.as_ptr() as usize;
        Role::Heading {
            level,
            title: start..start + title.len(),
        }
    }

    /// Returns the level of a heading that is underlined. Under other words, `---` is more often a rule.
    fn underline_level(&self, index: usize) -> Option<u8> {
        let line = self.lines[index];
        let below = self.lines.get(index + 1)?;
        let stands_alone = index == 0 || self.layout.lines[index - 1].role != Role::Text;
        if !stands_alone || !line.starts_with(char::is_alphabetic) {
            return None;
        }
        if is_rule(below, '=') {
            return Some(1);
        }
        (is_rule(below, '-') && headings::meaning(line.trim()).is_some()).then_some(2)
    }

    fn fenced(&mut self, index: usize, opener: &Fence<'_>) -> usize {
        let is_bare = |line: &str| {
            fence(line).is_some_and(|found| found.info.is_empty() && found.length >= opener.length)
        };
        if !self.seen_typed && matches!(opener.info, "markdown" | "md") {
            self.layout.wrapper_end =
                (index + 1..self.lines.len()).rfind(|end| is_bare(self.lines[*end]));
            return self.mark(index..index + 1, &Role::Inert);
        }
        let wrapper_end = self.layout.wrapper_end;
        // A fence that meets another opener first was never closed.
        let close = self.next_fence[index].filter(|close| is_bare(self.lines[*close]));
        match close.filter(|close| Some(*close) != wrapper_end && Some(index) != wrapper_end) {
            Some(close) => self.mark(index..close + 1, &Role::Verbatim),
            None => self.mark(index..index + 1, &Role::Inert),
        }
    }

    /// Claims only the comment's own lines, so that words typed inside it stay text.
    fn state(&mut self, index: usize) -> usize {
        let close = self.find(index, |line| line.trim() == "-->" || line.contains("<!--"));
        let close = close.filter(|close| self.lines[*close].trim() == "-->");
        let unclosed_end = || {
            self.find(index, |line| !is_state_field(line))
                .unwrap_or(self.lines.len())
        };
        let end = close.map_or_else(unclosed_end, |close| close + 1);
        for inner in index..end {
            if inner == index || Some(inner) == close || is_state_field(self.lines[inner]) {
                self.layout.lines[inner].role = Role::State;
            }
        }
        end
    }
}
