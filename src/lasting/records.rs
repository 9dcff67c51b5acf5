//! The project's architecture decision records, in Nygard's layout or MADR's.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::file::{Memory, Provenance, Retirement, stem_of};
use super::folder::MAX_FILE_BYTES;
use crate::git::is_safe_path;
use crate::model::text::one_line;
use crate::model::{Kind, Note, RepoPath};
use crate::store::files;
use crate::workspace::{Notice, Workspace};

const USUAL_FOLDERS: [&str; 3] = ["docs/adr", "doc/adr", "docs/decisions"];

/// Returns the usual folders, and the one that `.adr-dir` names.
pub fn folders(workspace: &Workspace) -> Vec<String> {
    let mut all = Vec::from(USUAL_FOLDERS.map(str::to_owned));
    if let Ok(file) = files::inside(&workspace.repo.root, &RepoPath::new(".adr-dir"))
        && let Ok(Some((text, _))) = files::read_text(&file, 4096)
    {
        let name = text
            .trim()
            .trim_start_matches("./")
            .trim_end_matches('/')
            .to_owned();
        if is_safe_path(&RepoPath::new(&name)) && !all.contains(&name) {
            all.push(name);
        }
    }
    all
}

/// Reads them all. A record's name has a number or a date, which an index or a template lacks.
pub fn read(workspace: &Workspace) -> Vec<Memory> {
    let mut all = Vec::new();
    for file in folders(workspace)
        .iter()
        .flat_map(|folder| workspace.markdown_in(folder))
    {
        if !file.name.contains(|c: char| c.is_ascii_digit())
            || file.name.to_lowercase().ends_with("template.md")
        {
            continue;
        }
        let place = file.source.path();
        match file
            .source
            .bytes(MAX_FILE_BYTES)
            .and_then(|bytes| files::decode(place, &bytes))
        {
            Ok((text, _)) => all.extend(parse(file.path, &text)),
            Err(error) => workspace.notify(Notice::unreadable(&file.path, place, &error)),
        }
    }
    all
}

/// A heading, and the paragraphs and list items under it, without markup or blocks of code.
#[derive(Default)]
struct Section {
    heading: String,
    paragraphs: Vec<String>,
    links: Vec<String>,
}

/// The first section has no heading, and holds any front matter.
fn sections(text: &str) -> Vec<Section> {
    let mut all = Vec::new();
    let mut section = Section::default();
    let mut words = String::new();
    for event in Parser::new_ext(
        text.trim_start(),
        Options::ENABLE_YAML_STYLE_METADATA_BLOCKS | Options::ENABLE_TABLES,
    ) {
        match event {
            Event::Text(text) => words.push_str(&text),
            Event::Code(text) => words.push_str(&format!("`{text}`")),
            Event::SoftBreak | Event::HardBreak => words.push('\n'),
            Event::Start(Tag::Link { dest_url, .. }) => section.links.push(dest_url.to_string()),
            Event::End(TagEnd::TableCell) => words.push_str(": "),
            Event::End(TagEnd::CodeBlock) => words.clear(),
            Event::End(TagEnd::Heading(_)) => {
                let heading = std::mem::take(&mut words);
                all.push(std::mem::replace(
                    &mut section,
                    Section {
                        heading,
                        ..Section::default()
                    },
                ));
            }
            Event::Start(Tag::List(_) | Tag::CodeBlock(_))
            | Event::End(
                TagEnd::Paragraph
                | TagEnd::Item
                | TagEnd::MetadataBlock(_)
                | TagEnd::TableRow
                | TagEnd::TableHead,
            ) if !words.is_empty() => section.paragraphs.push(std::mem::take(&mut words)),
            _ => {}
        }
    }
    all.push(section);
    all
}

fn under<'a>(all: &'a [Section], headings: &[&str]) -> &'a [String] {
    let is_it = |section: &&Section| {
        headings.contains(
            &section
                .heading
                .trim_end_matches(':')
                .to_lowercase()
                .as_str(),
        )
    };
    all.iter()
        .find(is_it)
        .map_or(&[], |section| &section.paragraphs)
}

/// Finds a `Name: value` line in the front matter or under the title, or else a section of that name.
fn field(all: &[Section], name: &str) -> Option<String> {
    let lines = all
        .iter()
        .take(2)
        .flat_map(|section| &section.paragraphs)
        .flat_map(|text| text.lines());
    let mut pairs = lines.filter_map(|line| line.split_once(':'));
    let value = match pairs.find(|(label, _)| label.trim().eq_ignore_ascii_case(name)) {
        Some((_, value)) => value.to_owned(),
        None => under(all, &[name]).join("\n"),
    };
    Some(value.trim_matches([' ', '"', '\'', ':']).to_owned()).filter(|value| !value.is_empty())
}

/// Tools add "Superseded by" under "Accepted", so the last line that opens with a verdict counts. "On" opens "on hold".
fn retirement(status: &str) -> Option<Retirement> {
    let verdict = |line: &str| match line
        .split(|c: char| !c.is_alphabetic())
        .find(|word| !word.is_empty())?
    {
        "accepted" => Some(None),
        "superseded" | "superceded" => Some(Some(Retirement::Superseded)),
        "deprecated" => Some(Some(Retirement::Deprecated)),
        "rejected" => Some(Some(Retirement::Rejected)),
        "proposed" | "draft" | "pending" | "on" => Some(Some(Retirement::Proposed)),
        _ => None,
    };
    status.to_lowercase().lines().rev().find_map(verdict)?
}

/// Leaves out a number such as `3.` or `ADR-0003:`.
fn title(heading: &str) -> &str {
    let rest = heading
        .trim_start_matches("ADR")
        .trim_start_matches([' ', '-']);
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let words = [". ", ": ", " - "]
        .iter()
        .find_map(|gap| after.strip_prefix(gap));
    words.filter(|_| after != rest).unwrap_or(heading)
}

/// Returns the path from the top that a link in a record leads to. One to the web or to another record is none.
fn target_of(link: &str, record: &str) -> Option<String> {
    if link.contains(':') || !link.starts_with(['/', '.']) || link.starts_with("./") {
        return None;
    }
    let mut parts: Vec<_> = record
        .split('/')
        .filter(|_| !link.starts_with('/'))
        .collect();
    parts.pop();
    for part in link.split('/').filter(|part| !part.is_empty()) {
        match part {
            ".." => drop(parts.pop()?),
            part => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// Returns `None` for a file with no title or no decision.
fn parse(path: String, text: &str) -> Option<Memory> {
    let all = sections(text);
    let outcome = under(&all, &["decision outcome"]);
    let decision = under(&all, &["decision", "decisions", "proposal"]);
    let context = under(&all, &["context", "context and problem statement"]);
    // MADR's outcome says "because". In Nygard's layout the reason is the context.
    let mut parts = vec![one_line(&outcome.join(" "), 400)];
    if outcome.is_empty() {
        parts = vec![
            one_line(&decision.join(" "), 240),
            one_line(&context.join(" "), 160),
        ];
    }
    parts.retain(|part| !part.is_empty());
    let why = Some(parts.join(" ")).filter(|why| !why.is_empty())?;
    let is_of_the_choice = |section: &&Section| {
        section.paragraphs.as_slice() == outcome
            || section.paragraphs.as_slice() == decision
            || section.paragraphs.as_slice() == context
            || section.heading.to_lowercase().contains("consequences")
    };
    let note = Note {
        why: Some(why),
        details: all
            .iter()
            .filter(is_of_the_choice)
            .flat_map(|section| {
                let linked = section
                    .links
                    .iter()
                    .filter_map(|link| target_of(link, &path));
                section.paragraphs.iter().cloned().chain(linked)
            })
            .collect(),
        ..Note::new(Kind::Decision, one_line(title(&all.get(1)?.heading), 300))
    };
    Some(Memory {
        name: stem_of(&path).to_owned(),
        path,
        kind: Kind::Decision.to_string(),
        note,
        date: field(&all, "date").and_then(|date| date.get(..10)?.parse().ok()),
        tags: Vec::new(),
        until: None,
        supersedes: None,
        retired: field(&all, "status").and_then(|status| retirement(&status)),
        provenance: Provenance {
            author: field(&all, "deciders").or_else(|| field(&all, "decision-makers")),
            session: None,
        },
        is_a_record: true,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Memory {
        parse("docs/adr/1.md".to_owned(), text).unwrap()
    }

    #[test]
    fn nygards_layout_gives_its_title_decision_and_context() {
        let text = "# 3. Keep cents\n\nDate: 2026-01-02\n\n## Status\n\nAccepted\n\n## Context\n\nFloats lost\none in `a.py`.\n\n## Decision\n\nIntegers.\n";
        for text in [
            text.to_owned(),
            text.replace('\n', "\r\n"),
            format!("\n\n{}", text.replace("Context", "CONTEXT")),
        ] {
            let record = read(&text);
            assert_eq!(record.note.text, "Keep cents");
            assert_eq!(
                record.note.why.unwrap(),
                "Integers. Floats lost one in `a.py`."
            );
            assert_eq!(record.date.unwrap().to_string(), "2026-01-02");
            assert!(record.retired.is_none());
        }
    }

    #[test]
    fn madr_gives_its_outcome_and_not_the_options_that_lost() {
        let record = read(
            "---\ndecision-makers: Ann\n---\n# Queue\n\n## Considered Options\n\n* `old.py`\n\n## Decision Outcome\n\nChosen option: \"SQS\", because it is there.\n",
        );
        assert_eq!(
            record.note.why.as_deref(),
            Some("Chosen option: \"SQS\", because it is there.")
        );
        assert_eq!(record.provenance.author.as_deref(), Some("Ann"));
        assert!(!record.note.full_text().contains("old.py"));
    }

    #[test]
    fn a_list_after_because_is_the_reason_and_a_link_names_its_file() {
        let record =
            read("# T\n\n## Decision Outcome\n\nX, because\n\n* [this](../../src/a.py) is fast\n");
        assert_eq!(record.note.why.as_deref(), Some("X, because this is fast"));
        assert_eq!(record.note.details.last().unwrap(), "src/a.py");
    }

    #[test]
    fn a_status_is_found_wherever_it_stands() {
        for top in [
            "---\nstatus: \"superseded by ADR-2\"\n---\n# T\n",
            "# T\n\n* **Status:** Superseded by [2](2.md)\n",
            "# T\n\n## Status\n\nAccepted\n\nSuperceded by [2](2.md)\n",
            "# T\n\n| | |\n|-|-|\n| Status | Superseded |\n",
        ] {
            let record = read(&format!("{top}\n## Decision\n\nX.\n"));
            assert!(
                matches!(record.retired, Some(Retirement::Superseded)),
                "{top}"
            );
        }
        assert!(
            read("# T\n\n## Status\n\nAccepted\n\nSupersedes 1\n\n## Decision\n\nX.\n")
                .retired
                .is_none()
        );
    }
}
