//! Refuses, before it is compiled, a team template that would never finish.

use std::collections::HashMap;

use anyhow::{Result, bail};

const MAX_DEPTH: usize = 16;
/// Loops multiply, so few may nest.
const MAX_LOOPS: usize = 3;
const MAX_INCLUDES: usize = 200;

#[derive(Clone, Copy, Default)]
struct Depth {
    all: usize,
    loops: usize,
}

/// Follows every include from `name`. The error starts with the template and line at fault.
pub fn check(name: &str, source_of: &HashMap<&str, (&str, &str)>) -> Result<()> {
    follow(&mut vec![name], Depth::default(), &mut 0, source_of)
}

fn follow<'a>(
    chain: &mut Vec<&'a str>,
    outer: Depth,
    includes: &mut usize,
    source_of: &HashMap<&str, (&str, &'a str)>,
) -> Result<()> {
    let Some((file, source)) = chain.last().and_then(|name| source_of.get(name)) else {
        return Ok(());
    };
    let mut open = vec![outer];
    let mut pieces = source.split("{{");
    let mut line = 1 + pieces.next().unwrap_or_default().matches('\n').count();
    for piece in pieces {
        let place = format!("{file}:{line}");
        line += piece.matches('\n').count();
        let tag = piece.trim_start_matches(['~', '{', ' ', '\t', '\r', '\n']);
        let (opens, rest) = tag
            .strip_prefix('#')
            .map_or((false, tag), |rest| (true, rest.trim_start()));
        let mut depth = open.last().copied().unwrap_or(outer);
        let chained = rest
            .strip_prefix("else")
            .or(rest.strip_prefix('^'))
            .map(str::trim_start)
            .filter(|rest| rest.starts_with(char::is_alphabetic));
        if opens || chained.is_some() {
            depth = Depth {
                all: depth.all + 1,
                loops: depth.loops + usize::from(chained.unwrap_or(rest).starts_with("each")),
            };
            open.truncate(open.len() - usize::from(!opens && open.len() > 1));
            open.push(depth);
        } else if rest.starts_with('/') && open.len() > 1 {
            open.pop();
        }
        let brackets = rest
            .rsplit_once("}}")
            .map_or(rest, |(inside, _)| inside)
            .matches(['(', '[', '{'])
            .count();
        if depth.all > MAX_DEPTH || depth.loops > MAX_LOOPS || brackets > 4 * MAX_DEPTH {
            bail!(
                "{place}: this nests too deep; the limit is {MAX_DEPTH} blocks, {MAX_LOOPS} of them loops"
            );
        }
        if rest.starts_with('*') {
            bail!("{place}: inline partials are not supported; give each its own file");
        }
        let Some(target) = rest.strip_prefix('>').map(str::trim_start) else {
            continue;
        };
        let name = target
            .split(|c: char| c.is_whitespace() || "}~".contains(c))
            .next()
            .unwrap_or_default();
        *includes += 1;
        match () {
            () if !source_of.contains_key(name) => {
                bail!("{place}: there is no template `{name}` to include")
            }
            () if chain.contains(&name) => bail!("{place}: the template `{name}` includes itself"),
            () if *includes > MAX_INCLUDES || chain.len() > MAX_DEPTH => {
                bail!("{place}: too many includes; the limit is {MAX_INCLUDES}, {MAX_DEPTH} deep")
            }
            () => chain.push(name),
        }
        follow(chain, depth, includes, source_of)?;
        chain.pop();
    }
    Ok(())
}
