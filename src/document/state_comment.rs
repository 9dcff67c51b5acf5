//! The closing comment's format: YAML with one key to a line.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, bail};
use serde_json::Value;

use super::lines::{Layout, Role, STATE_OPENER, opens_state};
use crate::model::Home;
use crate::model::Keys;
use crate::model::{
    Counters, Key, Problem, Record, STATE_VERSION, State, Time, is_plausible, text, yaml,
};
use crate::secrets;

/// Returns the keys and values of the last state comment.
fn fields<'a>(text: &'a str, layout: &'a Layout) -> impl Iterator<Item = (&'a str, &'a str)> {
    let lines = layout
        .lines
        .iter()
        .rev()
        .filter(|line| line.role == Role::State)
        .map(|line| line.content(text));
    lines
        .take_while(|line| !opens_state(line))
        .filter_map(|line| line.split_once(": "))
}

/// Values are written as JSON, which is YAML too and far quicker to read.
fn value(yaml: &str) -> Option<Value> {
    serde_json::from_str(yaml)
        .ok()
        .or_else(|| yaml::parse(yaml).ok())
}

fn field<T: serde::de::DeserializeOwned + Default>(text: &str, layout: &Layout, name: &str) -> T {
    fields(text, layout)
        .find(|(key, _)| *key == name)
        .and_then(|(_, yaml)| serde_json::from_value(value(yaml)?).ok())
        .unwrap_or_default()
}

/// Returns the records of the notes, in the order in which those stood.
pub(super) fn records(text: &str, layout: &Layout) -> Vec<Record> {
    let lines: Vec<String> = field(text, layout, "notes");
    let homes: HashMap<_, _> = lines.iter().filter_map(|line| Home::parse(line)).collect();
    let records = lines.iter().filter_map(|line| Record::parse(line));
    records
        .map(|record| Record {
            home: homes.get(&record.id).cloned(),
            ..record
        })
        .collect()
}

/// Returns the highest number that was given out for each kind.
pub(super) fn counters(text: &str, layout: &Layout) -> Counters {
    field(text, layout, "counters")
}

/// Returns the numbers that format version 1 remembered, by each note's words.
pub(super) fn version_1_numbers(text: &str, layout: &Layout) -> BTreeMap<Key, u32> {
    field(text, layout, "numbers")
}

/// Returns the keys of the generated lines from a comment that stands alone.
pub fn generated(comment: &str) -> Keys {
    let keys = comment
        .lines()
        .rev()
        .find_map(|line| line.strip_prefix("generated: "));
    keys.and_then(|keys| serde_json::from_value(value(keys)?).ok())
        .unwrap_or_default()
}

/// Returns a comment that stands alone with other such keys.
pub(super) fn with_generated(comment: &str, keys: Keys) -> String {
    let others = comment
        .lines()
        .filter(|line| !line.starts_with("generated: ") && *line != "-->");
    let others: Vec<_> = others.collect();
    format!(
        "{}\ngenerated: \"{}\"\n-->\n",
        others.join("\n"),
        String::from(keys)
    )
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
        Value::Array(items) => {
            for item in items {
                drop_empty(item);
            }
        }
        Value::Object(map) => map.retain(|key, inner| {
            drop_empty(inner);
            let is_zero_count = matches!(key.as_str(), "unlisted" | "more_failed") && *inner == 0;
            !is_empty(inner) && !is_zero_count
        }),
        _ => {}
    }
}

fn absurd_date(key: &str, value: &Value) -> Option<Time> {
    match value {
        Value::String(text) if ["at", "started", "updated"].contains(&key) => text
            .parse()
            .ok()
            .filter(|date: &Time| !is_plausible(date.timestamp())),
        Value::Array(items) => items.iter().find_map(|item| absurd_date(key, item)),
        Value::Object(map) => map.iter().find_map(|(key, inner)| absurd_date(key, inner)),
        _ => None,
    }
}

/// Returns the state, or `None` if the comment is missing or damaged.
pub(super) fn read(text: &str, layout: &Layout) -> Result<Option<State>> {
    let version = fields(text, layout).find(|(key, _)| *key == "version");
    let Some(Ok(version)) = version.map(|(_, number)| number.trim().parse::<u32>()) else {
        return Ok(None);
    };
    if version > STATE_VERSION {
        bail!(
            Problem::trouble(format!(
                "the handoff has format version {version}, and this release reads {STATE_VERSION}"
            ))
            .hint("upgrade git handoff; the file was left as it is")
        );
    }
    let mut map = serde_json::Map::new();
    for (key, yaml) in fields(text, layout) {
        let Some(value) = value(yaml) else {
            return Ok(None);
        };
        if let Some(date) = absurd_date(key, &value) {
            bail!(
                Problem::trouble(format!(
                    "the handoff's state comment has the impossible date {date}"
                ))
                .hint("correct it, or delete the comment; the notes were left as they are")
            );
        }
        map.insert(key.to_owned(), value);
    }
    // Every state has a session. Without one the comment was cut short, perhaps above `branch`,
    // and would pass for that of a detached HEAD.
    let Some(Value::Object(session)) = map.get_mut("session") else {
        return Ok(None);
    };
    // Version 1 knew one fork.
    if let Some(fork) = session.remove("fork") {
        session.insert("forks".to_owned(), Value::Array(vec![fork]));
    }
    Ok(serde_json::from_value(Value::Object(map)).ok())
}

/// Returns the whole comment.
pub(super) fn spell(state: &State, records: &[Record]) -> Result<String> {
    let mut all = serde_json::to_value(state)?;
    all["version"] = STATE_VERSION.into();
    let homes = records
        .iter()
        .filter_map(|record| Some(record.home.as_ref()?.line_for(record.id)));
    all["notes"] = records.iter().map(Record::to_string).chain(homes).collect();
    drop_empty(&mut all);
    secrets::mask_json(&mut all, secrets::mask_generated);
    let mut comment = format!("{STATE_OPENER}\n");
    for (key, value) in all.as_object().into_iter().flatten() {
        let spelled = match &state.branch {
            // The name says whose handoff this is, so it stays whole, and stops a push as a typed note would.
            Some(branch) if key == "branch" => spell_branch(branch),
            _ => value.to_string(),
        };
        comment.push_str(&format!("{key}: {}\n", escape(&spelled)));
    }
    Ok(comment + "-->\n")
}

/// Leaves the quotes off where YAML reads the bare name as the same text.
fn spell_branch(name: &str) -> String {
    let quoted = Value::from(name);
    let is_plain = name
        .chars()
        .all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if is_plain && value(name).as_ref() == Some(&quoted) {
        name.to_owned()
    } else {
        quoted.to_string()
    }
}

/// Nothing in a value may close the comment, or break the line for a YAML reader.
fn escape(json: &str) -> String {
    let mut escaped = String::new();
    for c in json.chars() {
        if "<>\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(c) || text::is_unprintable(c) {
            escaped.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            escaped.push(c);
        }
    }
    escaped
}
