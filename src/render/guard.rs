//! Reads a template's tags before it is compiled: to find what it includes, and to refuse one that would never finish.

use std::collections::HashMap;

use anyhow::{Result, bail};

const MAX_DEPTH: usize = 16;
/// Loops multiply, so few may nest.
const MAX_LOOPS: usize = 3;
const MAX_INCLUDES: usize = 200;

/// A template's text, and what to call it in an error.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub file: &'a str,
    pub text: &'a str,
}

#[derive(Clone, Copy, Default)]
struct Depth {
    blocks: usize,
    loops: usize,
}

impl Depth {
    /// Returns the depth inside a block that `helper` opens.
    fn inside(self, helper: &str) -> Self {
        Self {
            blocks: self.blocks + 1,
            loops: self.loops + usize::from(helper.starts_with("each")),
        }
    }
}

/// Returns `name` and every template that it includes. An error starts with the file and line at fault.
pub fn needed_by<'a>(
    name: &'a str,
    sources: &HashMap<&'a str, Source<'a>>,
) -> Result<Vec<&'a str>> {
    let mut walk = Walk {
        sources,
        chain: Vec::new(),
        visited: Vec::new(),
    };
    walk.visit(name, Depth::default())?;
    Ok(walk.visited)
}

struct Walk<'a, 'map> {
    sources: &'map HashMap<&'a str, Source<'a>>,
    /// The templates that include the current one, outermost first.
    chain: Vec<&'a str>,
    visited: Vec<&'a str>,
}

impl<'a> Walk<'a, '_> {
    fn visit(&mut self, name: &'a str, outer: Depth) -> Result<()> {
        let Some(Source { file, text }) = self.sources.get(name) else {
            return Ok(());
        };
        self.chain.push(name);
        self.visited.push(name);
        let mut open = Vec::new();
        let mut pieces = text.split("{{");
        let mut line = 1 + pieces.next().unwrap_or_default().matches('\n').count();
        for piece in pieces {
            let place = format!("{file}:{line}");
            line += piece.matches('\n').count();
            let tag = piece.trim_start_matches(['~', '{', ' ', '\t', '\r', '\n']);
            follow_nesting(tag, &mut open, outer);
            let depth = open.last().copied().unwrap_or(outer);
            let tag = tag.strip_prefix('#').map_or(tag, str::trim_start);
            refuse_unusable(tag, depth, &place)?;
            if let Some(target) = tag.strip_prefix('>') {
                self.include(target.trim_start(), depth, &place)?;
            }
        }
        self.chain.pop();
        Ok(())
    }

    fn include(&mut self, target: &'a str, depth: Depth, place: &str) -> Result<()> {
        let name = target
            .split(|c: char| c.is_whitespace() || "}~".contains(c))
            .next()
            .unwrap_or_default();
        if !self.sources.contains_key(name) {
            bail!("{place}: there is no template `{name}` to include");
        }
        if self.chain.contains(&name) {
            bail!("{place}: the template `{name}` includes itself");
        }
        if self.visited.len() > MAX_INCLUDES || self.chain.len() > MAX_DEPTH {
            bail!("{place}: too many includes; the limit is {MAX_INCLUDES}, {MAX_DEPTH} deep");
        }
        self.visit(name, depth)
    }
}

/// Keeps the depth of each block that is open, as a tag opens, continues or closes one.
fn follow_nesting(tag: &str, open: &mut Vec<Depth>, outer: Depth) {
    let depth = open.last().copied().unwrap_or(outer);
    let after_else = tag
        .strip_prefix("else")
        .or(tag.strip_prefix('^'))
        .map(str::trim_start);
    if let Some(helper) = tag.strip_prefix('#') {
        open.push(depth.inside(helper.trim_start()));
    } else if let Some(helper) = after_else.filter(|rest| rest.starts_with(char::is_alphabetic)) {
        // `else if` nests one deeper, and shares its closing tag with the block before it.
        open.pop();
        open.push(depth.inside(helper));
    } else if tag.starts_with('/') {
        open.pop();
    }
}

fn refuse_unusable(tag: &str, depth: Depth, place: &str) -> Result<()> {
    let inside = tag.rsplit_once("}}").map_or(tag, |(inside, _)| inside);
    let brackets = inside.matches(['(', '[', '{']).count();
    if depth.blocks > MAX_DEPTH || depth.loops > MAX_LOOPS || brackets > 4 * MAX_DEPTH {
        bail!(
            "{place}: this nests too deep; the limit is {MAX_DEPTH} blocks, {MAX_LOOPS} of them loops"
        );
    }
    if tag.starts_with('*') {
        bail!("{place}: inline partials are not supported; give each its own file");
    }
    Ok(())
}
