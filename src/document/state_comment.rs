//! The closing comment: YAML with one key to a line.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::{Result, bail};
use serde_json::Value;

use super::lines::{Layout, Role};
use super::{Document, Splice};
use crate::model::{Key, Problem, STATE_VERSION, State, text};
use crate::secrets;

const OPENER: &str = "<!-- handoff:state";

pub(super) fn opens(line: &str) -> bool {
    line.trim() == OPENER
}

pub(super) fn is_field(line: &str) -> bool {
    line.split_once(": ")
        .is_some_and(|(key, _)| State::FIELDS.contains(&key))
}

/// Returns the keys and values of the last state comment.
fn fields<'a>(text: &'a str, layout: &'a Layout) -> impl Iterator<Item = (&'a str, &'a str)> {
    let lines = layout
        .lines
        .iter()
        .rev()
        .filter(|line| line.role == Role::State)
        .map(|line| line.content(text));
    lines
        .take_while(|line| !opens(line))
        .filter_map(|line| line.split_once(": "))
}

/// Values are written as JSON, which is YAML too and far quicker to read.
fn value(yaml: &str) -> Option<Value> {
    serde_json::from_str(yaml).ok().or_else(|| {
        text::limit_nesting(yaml)
            .ok()
            .and_then(|()| serde_yaml::from_str(yaml).ok())
    })
}

pub(super) fn numbers(text: &str, layout: &Layout) -> BTreeMap<Key, u32> {
    let numbers = fields(text, layout).find(|(key, _)| *key == "numbers");
    numbers
        .and_then(|(_, yaml)| serde_json::from_value(value(yaml)?).ok())
        .unwrap_or_default()
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.is_empty(),
        Value::Number(_) | Value::Bool(true) => false,
    }
}

fn drop_empty(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_empty),
        Value::Object(map) => map.retain(|key, inner| {
            drop_empty(inner);
            !(is_empty(inner) || matches!(key.as_str(), "unlisted" | "more_failed") && *inner == 0)
        }),
        _ => {}
    }
}

fn spell(state: &State) -> Result<String> {
    let mut all = serde_json::to_value(state)?;
    drop_empty(&mut all);
    secrets::mask_json(&mut all, secrets::mask_generated);
    // The name says whose handoff this is, so it stays whole, and stops a push as a typed note would.
    if let Some(branch) = &state.branch {
        all["branch"] = branch.as_str().into();
    }
    let mut comment = format!("{OPENER}\n");
    for (key, value) in all.as_object().into_iter().flatten() {
        let is_plain = |name: &&str| {
            name.chars()
                .all(|c| c.is_alphanumeric() || "/._-".contains(c))
                && self::value(name).as_ref() == Some(value)
        };
        write!(comment, "{key}: ")?;
        for c in value
            .as_str()
            .filter(|_| key == "branch")
            .filter(is_plain)
            .map_or_else(|| value.to_string(), str::to_owned)
            .chars()
        {
            // Nothing in a value may close the comment, or break the line for a YAML reader.
            match matches!(
                c,
                '<' | '>' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
            ) || text::is_unprintable(c)
            {
                true => write!(comment, "\\u{:04x}", c as u32)?,
                false => comment.push(c),
            }
        }
        comment.push('\n');
    }
    Ok(comment + "-->\n")
}

impl Document {
    /// Returns the state, or `None` if the comment is missing or damaged.
    pub fn state(&self) -> Result<Option<State>> {
        let read = |(key, yaml): (&str, &str)| Some((key.to_owned(), value(yaml)?));
        let version = fields(&self.text, &self.layout)
            .find(|(key, _)| *key == "version")
            .and_then(|(_, number)| number.trim().parse::<u32>().ok());
        match version {
            None => return Ok(None),
            Some(version) if version > STATE_VERSION => bail!(
                Problem::trouble(format!(
                    "the handoff has format version {version}, and this release reads {STATE_VERSION}"
                ))
                .hint("upgrade git handoff; the file was left as it is")
            ),
            Some(_) => {}
        }
        let map: Option<serde_json::Map<_, _>> =
            fields(&self.text, &self.layout).map(read).collect();
        Ok(map.and_then(|map| serde_json::from_value(Value::Object(map)).ok()))
    }

    fn state_removal(&self) -> Vec<Splice> {
        let lines = self
            .layout
            .lines
            .iter()
            .filter(|line| line.role == Role::State);
        lines
            .map(|line| Splice(line.span.clone(), String::new()))
            .collect()
    }

    /// Writes the state as the file's last lines.
    pub fn set_state(&mut self, state: &State) -> Result<()> {
        self.apply(self.state_splices(state)?);
        Ok(())
    }

    pub(super) fn state_splices(&self, state: &State) -> Result<Vec<Splice>> {
        let comment = spell(state)?;
        if self.text.ends_with(&comment)
            && self
                .layout
                .lines
                .iter()
                .filter(|line| line.role == Role::State)
                .count()
                == comment.lines().count()
        {
            return Ok(Vec::new());
        }
        let last = self
            .layout
            .lines
            .iter()
            .rposition(|line| !matches!(line.role, Role::State | Role::Blank));
        let below = last.map_or(0, |last| last + 1);
        let in_place = (below..self.layout.lines.len())
            .find(|index| self.layout.lines[*index].role == Role::State);
        let mut splices = self.state_removal();
        splices.push(match in_place.map(|index| self.layout.start_of(index)) {
            Some(at) if at > 0 && in_place == Some(below) => Splice(at..at, format!("\n{comment}")),
            Some(at) => Splice(at..at, comment),
            None => self.paragraph_at(self.layout.lines.len(), &comment),
        });
        Ok(splices)
    }

    /// Returns the text as a reader wants it.
    pub fn without_state(&self) -> String {
        let lines = self
            .layout
            .lines
            .iter()
            .filter(|line| line.role != Role::State);
        lines
            .map(|line| &self.text[line.span.clone()])
            .collect::<String>()
            .trim_end()
            .to_owned()
            + "\n"
    }
}
