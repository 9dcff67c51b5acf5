//! One memory file: the front matter that coding agents use, then the insight and its why.

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;
use serde_json::json;
use serde_yaml::{Mapping, Value};
use strum::VariantArray;

use crate::document::inline::{decode, encode, encode_items};
use crate::document::{NO_LINT, add_field};
use crate::model::text::with_lf;
use crate::model::text::{self, one_line};
use crate::model::{Field, Key, Kind, Language, Note, RepoPath, now, yaml};

/// One lasting insight.
#[derive(Clone, Debug)]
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
    pub retired: Option<Retirement>,
    pub provenance: Provenance,
    /// It is one of the project's decision records.
    pub is_a_record: bool,
}

/// Whose insight it is, and the session that had it, by which `why` finds it from that session's commits.
#[derive(Clone, Debug)]
pub struct Provenance {
    pub author: Option<String>,
    pub session: Option<Key>,
}

/// Why a memory no longer applies.
#[derive(Clone, Copy, Debug, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Retirement {
    Expired,
    Superseded,
    Deprecated,
    Rejected,
    /// A decision record that does not apply yet.
    Proposed,
}

/// What a new memory has beside its note.
#[derive(Default)]
pub struct Details {
    /// Each may hold several, with commas between them.
    pub tags: Vec<String>,
    pub until: Option<NaiveDate>,
    /// The memory that it replaces.
    pub supersedes: Option<String>,
}

impl Memory {
    /// Makes today's memory of a note, tagged with its kind and the project's name.
    pub fn new(
        note: Note,
        provenance: Provenance,
        project: &str,
        folder: &RepoPath,
        details: &Details,
    ) -> Self {
        let mut tags = vec![note.kind.to_string()];
        let given = details.tags.iter().flat_map(|tags| tags.split(','));
        for tag in std::iter::once(project).chain(given) {
            let tag = one_line(tag, 60).to_lowercase();
            if !tag.is_empty() && !tags.contains(&tag) {
                tags.push(tag);
            }
        }
        let date = now().date_naive();
        // The name depends on all that the file holds, so two branches never add one name with different text.
        let content = json!([
            note.full_text(),
            tags,
            date,
            details.until,
            details.supersedes,
            provenance.author,
            provenance.session
        ]);
        let key = Key::of(content.to_string()).to_string();
        let slug = text::slug(&note.text, 48);
        let mut parts = vec![note.kind.name(), &slug, &key[..5]];
        parts.retain(|part| !part.is_empty());
        let name = parts.join("-");
        Self {
            path: format!("{folder}/{name}.md"),
            name,
            kind: note.kind.to_string(),
            note: Note {
                record: None,
                ..note
            },
            provenance,
            date: Some(date),
            tags,
            until: details.until,
            supersedes: details.supersedes.clone(),
            retired: None,
            is_a_record: false,
        }
    }

    /// Tells it from another memory whose name came out the same, since the hash in a name is short.
    pub fn lengthen_name(&mut self) {
        let more = self.note.wording();
        self.name = format!("{}-{more}", self.name);
        self.path = format!("{}-{more}.md", self.path.trim_end_matches(".md"));
    }

    /// Returns the file's text.
    pub fn to_file(&self) -> String {
        let agents_type = match self.note.kind {
            Kind::Preference => "user",
            Kind::Correction => "feedback",
            _ => "project",
        };
        // JSON strings are YAML, and always quoted: some readers cut a bare value at `#`.
        let mut matter = vec![
            format!("name: {}", self.name),
            format!("description: {}", json!(one_line(&self.note.text, 300))),
            format!("type: {agents_type}"),
            format!("kind: {}", self.kind),
        ];
        if let Some(date) = self.date {
            matter.push(format!("date: {date}"));
        }
        if let Some(author) = &self.provenance.author {
            matter.push(format!("author: {}", json!(author)));
        }
        if let Some(session) = self.provenance.session {
            matter.push(format!("session: {}", json!(session)));
        }
        if let Some(until) = self.until {
            matter.push(format!("until: {until}"));
        }
        if let Some(name) = &self.supersedes {
            matter.push(format!("supersedes: {}", json!(name)));
        }
        // Spaced as prettier would have it.
        let tags: Vec<_> = self.tags.iter().map(|tag| json!(tag).to_string()).collect();
        matter.push(format!("tags: [{}]", tags.join(", ")));

        let mut paragraphs = vec![encode(&self.note.text)];
        for (field, value) in self.note.fields() {
            let spelled = if field.is_list() {
                encode_items(self.note.items(field))
            } else {
                encode(&value)
            };
            paragraphs.push(format!("{} {spelled}", bold_label(field)));
        }
        paragraphs.extend(self.note.details.iter().map(|detail| encode(detail)));
        format!(
            "---\n{}\n---\n\n{}\n",
            matter.join("\n"),
            paragraphs.join("\n\n")
        )
    }

    /// Returns `None` for a Markdown file that is not a memory.
    pub fn parse(path: String, text: &str) -> Result<Option<Self>> {
        let text = with_lf(text);
        let opened = text.trim_start().strip_prefix("---");
        let Some((yaml, body)) = opened.and_then(|rest| rest.split_once("\n---")) else {
            return Ok(None);
        };
        Ok(Self::from_parts(path, &FrontMatter::parse(yaml)?, body))
    }

    fn from_parts(path: String, matter: &FrontMatter, body: &str) -> Option<Self> {
        let description = matter
            .string("description")
            .or_else(|| matter.string("name"))?;
        let kind = matter
            .string("kind")
            .or_else(|| matter.string("type"))
            .map_or("note".to_owned(), |kind| kind.to_lowercase());
        let nearest_kind = if kind == "feedback" {
            Kind::Correction
        } else {
            Kind::parse(&kind).unwrap_or(Kind::Idea)
        };

        let mut note = Note::new(nearest_kind, "");
        read_body(&mut note, body);
        // In our own files the first paragraph is the insight. In other tools' files the description is.
        let is_ours = matter.get("kind").is_some();
        note.text = if is_ours && !note.details.is_empty() {
            note.details.remove(0)
        } else {
            description
        };
        Some(Self {
            name: matter
                .string("name")
                .unwrap_or_else(|| stem_of(&path).to_owned()),
            path,
            kind,
            note,
            date: matter.date("date").or_else(|| matter.date("modified")),
            tags: matter.tags(),
            until: matter.date("until"),
            supersedes: matter.string("supersedes"),
            provenance: Provenance {
                author: matter.string("author"),
                session: matter.string("session").and_then(|key| key.parse().ok()),
            },
            retired: None,
            is_a_record: false,
        })
    }

    /// Returns the text to search, in which the insight itself counts twice.
    pub fn searchable(&self) -> String {
        format!(
            "{}\n{}\n{}",
            self.note.text,
            self.note.full_text(),
            self.tags.join(" ")
        )
    }
}

/// Returns a file's name without its folder and ending.
pub(super) fn stem_of(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.trim_end_matches(".md")
}

fn bold_label(field: Field) -> String {
    format!("**{}:**", Language::ENGLISH.get(field.label()))
}

/// Puts each labelled paragraph into its field, and the others into the details.
fn read_body(note: &mut Note, body: &str) {
    for paragraph in body.replace("\n**", "\n\n**").split("\n\n") {
        let paragraph = paragraph.trim().replace('\n', " ");
        let labelled = Field::VARIANTS
            .iter()
            .find_map(|field| Some((*field, paragraph.strip_prefix(&bold_label(*field))?)));
        if let Some((field, value)) = labelled {
            add_field(note, field, value.trim());
        } else if !paragraph.is_empty() && paragraph != NO_LINT.trim_end() {
            note.details.push(decode(&paragraph));
        }
    }
}

struct FrontMatter(Value);

impl FrontMatter {
    fn parse(yaml: &str) -> Result<Self> {
        yaml::limit(yaml)?;
        if let Ok(value) = serde_yaml::from_str(yaml) {
            return Ok(Self(value));
        }
        // Hand-written front matter often holds an unquoted colon, which is not YAML.
        let mut by_line = Mapping::new();
        for (key, value) in yaml.lines().filter_map(|line| line.split_once(':')) {
            by_line.insert(key.trim().into(), value.trim().into());
        }
        Ok(Self(Value::Mapping(by_line)))
    }

    /// Finds a key in any letter case, at the top or under `metadata`.
    fn get(&self, key: &str) -> Option<&Value> {
        let mut entries = [&self.0, &self.0["metadata"]]
            .into_iter()
            .filter_map(Value::as_mapping)
            .flatten();
        let (_, value) = entries.find(|(name, _)| {
            name.as_str()
                .is_some_and(|name| name.eq_ignore_ascii_case(key))
        })?;
        Some(value)
    }

    fn string(&self, key: &str) -> Option<String> {
        Some(self.get(key)?.as_str()?.to_owned())
    }

    fn date(&self, key: &str) -> Option<NaiveDate> {
        self.string(key)?.get(..10)?.parse().ok()
    }

    fn tags(&self) -> Vec<String> {
        match self.get("tags") {
            Some(Value::Sequence(tags)) => tags
                .iter()
                .filter_map(Value::as_str)
                .map(str::to_lowercase)
                .collect(),
            Some(Value::String(tags)) => tags
                .split(',')
                .map(|tag| tag.trim().to_lowercase())
                .collect(),
            _ => Vec::new(),
        }
    }
}
