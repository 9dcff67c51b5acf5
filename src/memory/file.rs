//! One memory file: the front matter that coding agents use, then the insight and its why.

use std::fmt::Write;

use anyhow::Result;
use chrono::NaiveDate;
use serde_json::json;
use serde_yaml::Value;

use crate::document::inline::{decode, encode};
use crate::model::text::{self, one_line};
use crate::model::{Field, Key, Kind, Language, MEMORY_DIR, Note, now};

#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub name: String,
    pub path: String,
    /// One of our kinds, or the `type` of a file that someone else wrote.
    pub kind: String,
    pub note: Note,
    pub date: Option<NaiveDate>,
    pub tags: Vec<String>,
    pub until: Option<NaiveDate>,
    pub supersedes: Option<String>,
    /// Why it no longer applies.
    pub retired: Option<&'static str>,
}

impl Memory {
    pub fn new(
        note: Note,
        project: &str,
        tags: &[String],
        until: Option<NaiveDate>,
        supersedes: Option<String>,
    ) -> Self {
        let mut all = vec![note.kind.to_string()];
        for tag in [project]
            .into_iter()
            .chain(tags.iter().flat_map(|tags| tags.split(',')))
            .map(|tag| one_line(tag, 60).to_lowercase())
        {
            all.extend((!tag.is_empty() && !all.contains(&tag)).then_some(tag));
        }
        let date = now().date_naive();
        // The name depends on all that the file holds, so two branches never add one name with different text.
        let key = Key::of(json!([note.full_text(), all, date, until, supersedes]).to_string())
            .to_string();
        let name = [note.kind.name(), &text::slug(&note.text, 48), &key[..5]]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("-");
        let path = format!("{MEMORY_DIR}/{name}.md");
        Self {
            name,
            path,
            kind: note.kind.to_string(),
            note,
            date: Some(date),
            tags: all,
            until,
            supersedes,
            retired: None,
        }
    }

    pub fn to_file(&self) -> Result<String> {
        let shape = match self.note.kind {
            Kind::Preference => "user",
            Kind::Correction => "feedback",
            _ => "project",
        };
        // JSON strings are YAML, and always quoted: some readers cut a bare value at `#`.
        let description = json!(one_line(&self.note.text, 300));
        let mut text = format!(
            "---\nname: {}\ndescription: {description}\ntype: {shape}\nkind: {}\n",
            self.name, self.kind
        );
        for (key, date) in [("date", self.date), ("until", self.until)] {
            date.iter()
                .try_for_each(|date| writeln!(text, "{key}: {date}"))?;
        }
        self.supersedes
            .iter()
            .try_for_each(|name| writeln!(text, "supersedes: {}", json!(name)))?;
        writeln!(
            text,
            "tags: {}\n---\n\n{}",
            json!(self.tags),
            encode(&self.note.text)
        )?;
        for (field, value) in self.note.fields() {
            writeln!(
                text,
                "\n**{}:** {}",
                Language::ENGLISH.get(field.label()),
                encode(&value)
            )?;
        }
        self.note
            .details
            .iter()
            .try_for_each(|detail| writeln!(text, "\n{}", encode(detail)))?;
        Ok(text)
    }

    /// Returns `None` for a Markdown file that is not a memory.
    pub fn parse(path: String, text: &str) -> Option<Self> {
        let text = text.replace("\r\n", "\n");
        let (yaml, body) = text.trim_start().strip_prefix("---")?.split_once("\n---")?;
        text::limit_nesting(yaml).ok()?;
        // Hand-written front matter often holds an unquoted colon, which is not YAML.
        let by_line = || {
            Value::Mapping(
                yaml.lines()
                    .filter_map(|line| line.split_once(':'))
                    .map(|(key, value)| (key.trim().into(), value.trim().into()))
                    .collect(),
            )
        };
        let matter: Value = serde_yaml::from_str(yaml).unwrap_or_else(|_| by_line());
        let get = |key: &str| {
            [&matter, &matter["metadata"]]
                .into_iter()
                .filter_map(Value::as_mapping)
                .flatten()
                .find(|(name, _)| {
                    name.as_str()
                        .is_some_and(|name| name.eq_ignore_ascii_case(key))
                })
        };
        let string = |key: &str| get(key)?.1.as_str().map(str::to_owned);
        let date = |key: &str| string(key)?.get(..10)?.parse().ok();
        let description = string("description").or_else(|| string("name"))?;
        let kind = string("kind")
            .or_else(|| string("type"))
            .unwrap_or_else(|| "note".to_owned())
            .to_lowercase();
        let mut note = Note::new(
            Kind::parse(&kind).unwrap_or(if kind == "feedback" {
                Kind::Correction
            } else {
                Kind::Idea
            }),
            "",
        );
        for paragraph in body
            .replace("\n**", "\n\n**")
            .split("\n\n")
            .map(|paragraph| paragraph.trim().replace('\n', " "))
            .filter(|paragraph| !paragraph.is_empty())
        {
            let labelled = |field: Field| {
                Some((
                    field,
                    paragraph
                        .strip_prefix(&format!("**{}:**", Language::ENGLISH.get(field.label())))?,
                ))
            };
            match Field::ALL.into_iter().find_map(labelled) {
                Some((field, value)) => note.append(field, &decode(value.trim())),
                None if note.text.is_empty() && get("kind").is_some() => {
                    note.text = decode(&paragraph)
                }
                None => note.details.push(decode(&paragraph)),
            }
        }
        if note.text.is_empty() {
            note.text = description;
        }
        let tags = match get("tags").map(|(_, tags)| tags) {
            Some(Value::Sequence(tags)) => tags
                .iter()
                .filter_map(Value::as_str)
                .map(str::to_lowercase)
                .collect(),
            tags => tags
                .and_then(Value::as_str)
                .into_iter()
                .flat_map(|tags| tags.split(','))
                .map(|tag| tag.trim().to_lowercase())
                .collect(),
        };
        let name = string("name").unwrap_or_else(|| {
            path.trim_start_matches("memory/")
                .trim_end_matches(".md")
                .to_owned()
        });
        Some(Self {
            name,
            path,
            kind,
            note,
            date: date("date").or_else(|| date("modified")),
            tags,
            until: date("until"),
            supersedes: string("supersedes"),
            retired: None,
        })
    }

    pub fn searchable(&self) -> String {
        format!(
            "{}\n{}\n{}",
            self.note.text,
            self.note.full_text(),
            self.tags.join(" ")
        )
    }
}
