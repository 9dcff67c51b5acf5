//! Notes as single lines, for the formats and the terminal.

use serde_json::{Map, Value};

use super::view::View;
use crate::document::Reading;
use crate::document::inline::{code, encode, literal};
use crate::model::text::one_line;
use crate::model::{Answer, Field, Kind, Language, Note, Phrase, TaskState};
use strum::VariantArray;

/// Spells a note with all its parts, passing each piece of the user's text through `escape`.
fn spell(note: &Note, language: Language, escape: impl Fn(&str) -> String) -> String {
    let mut text = escape(&note.text);
    if note.kind == Kind::Task
        && let Some(id) = note.name()
    {
        text = format!(
            "{id} [{}] {text}",
            note.state.unwrap_or(TaskState::Pending).name()
        );
    }
    let answers = note
        .question
        .as_ref()
        .filter(|question| note.kind == Kind::Decision && !question.is_empty());
    if let Some(question) = answers {
        text = format!("{} → {text}", escape(question));
    }
    if let Some(path) = &note.path {
        text = format!("{} — {text}", code(path));
    }
    let (text, mark) = split_mark(note, &text, language);
    let mut parts = vec![text.to_owned()];
    for (field, value) in note.fields() {
        if field != Field::Path && (field != Field::Question || answers.is_none()) {
            parts.push(format!(
                "{}: {}",
                language.get(field.label()),
                escape(&value)
            ));
        }
    }
    parts.extend(note.details.iter().map(|detail| escape(detail)));
    let line = parts.join(" — ");
    // A mark stays at the end, also behind the reason.
    match mark {
        Some(mark) => format!("{line} {}", language.get(mark)),
        None => line,
    }
}

/// Splits off a typed `(assumption)` or `(to verify)`. An open note of those kinds has its mark without typing it.
fn split_mark<'a>(note: &Note, text: &'a str, language: Language) -> (&'a str, Option<Phrase>) {
    for mark in [Phrase::MarkAssumption, Phrase::MarkVerify] {
        for language in [Language::ENGLISH, language] {
            if let Some(before) = text.strip_suffix(language.get(mark)) {
                return (before.trim_end(), Some(mark));
            }
        }
    }
    match note.kind {
        Kind::Assumption if !note.done => (text.trim_end(), Some(Phrase::MarkAssumption)),
        Kind::Verify if !note.done => (text.trim_end(), Some(Phrase::MarkVerify)),
        _ => (text, None),
    }
}

/// Returns a note with all its parts, on one line and unescaped.
pub fn plain(note: &Note) -> String {
    spell(note, Language::ENGLISH, |text| one_line(text, usize::MAX))
}

/// Returns the note with the name that commands accept in front.
pub fn named(note: &Note) -> String {
    match note.name() {
        // A task's line starts with its id already.
        Some(id) if note.kind != Kind::Task => format!("{id} {}", plain(note)),
        _ => plain(note),
    }
}

/// Returns the text to paste into the next session.
pub fn prompt(view: &View<'_>) -> String {
    let language = view.language;
    let step = view
        .first_step()
        .map(|step| language.fill(Phrase::PromptStep, &[&encode(&step)]));
    let step = step.unwrap_or_else(|| language.get(Phrase::PromptNoStep).to_owned());
    [
        &language.fill(Phrase::PromptRead, &[&code(view.path)]),
        language.get(Phrase::PromptCompare),
        &step,
    ]
    .join("\n")
}

fn line(note: &Note, language: Language) -> String {
    spell(note, language, encode)
}

fn with_author(note: &Note, language: Language) -> String {
    match note.written().author {
        Some(author) => format!(
            "{} ({})",
            line(note, language),
            literal(&one_line(&author, 60))
        ),
        None => line(note, language),
    }
}

/// Returns the notes on one line after a bold label, or no line if there are none.
fn group<'a>(
    label: &str,
    notes: impl Iterator<Item = &'a Note>,
    language: Language,
) -> Vec<String> {
    let all: Vec<_> = notes.map(|note| line(note, language)).collect();
    if all.is_empty() {
        return Vec::new();
    }
    vec![format!("**{label}:** {}", all.join("; "))]
}

fn progress(view: &View<'_>) -> Vec<String> {
    let View {
        document, language, ..
    } = *view;
    let reached = document.of(Kind::Milestone).filter(|note| note.done);
    let current = document
        .notes()
        .filter(|note| note.state == Some(TaskState::InProgress));
    let mut lines = group(language.get(Phrase::MilestonesDone), reached, language);
    lines.extend(group(
        language.get(Phrase::MilestonesPending),
        document.open(Kind::Milestone),
        language,
    ));
    lines.extend(group(language.get(Phrase::CurrentTask), current, language));
    lines
}

/// Counts the session's notes with reasons, whether they are still in the file or were promoted.
fn stored_counts(view: &View<'_>) -> String {
    let count = |kind: Kind| {
        let saved = view.state.saved.iter().filter(|saved| saved.kind == kind);
        let promoted =
            saved.filter(|saved| view.document.of(kind).all(|note| note.text != saved.text));
        view.document.of(kind).count() + promoted.count()
    };
    let counts = Kind::REASONED.map(count);
    let [decisions, preferences, corrections, conventions] = counts;
    let all = view.language.fill(
        Phrase::StoredCounts,
        &[&decisions, &preferences, &corrections, &conventions],
    );
    let is_comma = |c| matches!(c, ',' | '、' | '，');
    let parts = all
        .split_inclusive(is_comma)
        .zip(counts)
        .filter(|(_, count)| *count > 0);
    let kept: String = parts.map(|(part, _)| part).collect();
    kept.trim_start().trim_end_matches(is_comma).to_owned()
}

fn rejected(view: &View<'_>) -> Vec<String> {
    let mut lines = Vec::new();
    for note in view.document.notes() {
        for option in &note.rejected {
            lines.push(format!("{} → {}", encode(option), encode(&note.text)));
        }
    }
    lines
}

/// Returns the variables under `lines` that come from the notes.
pub fn lines(view: &View<'_>) -> Map<String, Value> {
    let View {
        document, language, ..
    } = *view;
    let mut open = Map::new();
    let mut labelled = Map::new();
    for kind in Kind::VARIANTS {
        let lines: Vec<_> = document
            .open(*kind)
            .map(|note| line(note, language))
            .collect();
        let with_heading = lines
            .iter()
            .map(|line| format!("**{}:** {line}", language.heading(*kind)));
        labelled.insert(kind.to_string(), with_heading.collect());
        open.insert(kind.to_string(), lines.into());
    }
    let first = |label, reading: Reading| {
        group(
            label,
            reading.found().iter().map(|lead| &lead.note),
            language,
        )
    };
    let is_completed =
        |note: &&Note| note.kind == Kind::Done || note.done && Kind::TICKABLE.contains(&note.kind);
    let no_questions = match document.answer() {
        Answer::None => Phrase::NoOpenDecisions,
        Answer::Open | Answer::NotFilledIn => Phrase::NoneRecorded,
    };
    let topic = view
        .text_of(Kind::Topic)
        .or(view.snapshot.head.branch.as_deref());
    let lines = [
        (
            "topic",
            encode(topic.unwrap_or(language.get(Phrase::Title))).into(),
        ),
        (
            "status",
            first(language.heading(Kind::Status), document.status()).into(),
        ),
        (
            "next_session",
            first(language.get(Phrase::NextSession), document.first_step()).into(),
        ),
        ("open", open.into()),
        ("labelled", labelled.into()),
        (
            "completed",
            document
                .notes()
                .filter(is_completed)
                .map(|note| line(note, language))
                .collect(),
        ),
        ("progress", progress(view).into()),
        (
            "tasks",
            document
                .of(Kind::Task)
                .map(|note| line(note, language))
                .collect(),
        ),
        (
            "decided",
            document
                .open(Kind::Decision)
                .map(|note| with_author(note, language))
                .collect(),
        ),
        (
            "asked",
            document
                .open(Kind::Question)
                .map(|note| with_author(note, language))
                .collect(),
        ),
        ("rejected", rejected(view).into()),
        ("stored", stored_counts(view).into()),
        ("no_questions", language.get(no_questions).into()),
        ("prompt", prompt(view).into()),
    ];
    lines
        .into_iter()
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}

/// Says in brackets which branch a note was inherited from. It is empty for the branch's own.
pub fn home_mark(note: &Note) -> String {
    note.home()
        .map(|home| format!(" (from {})", one_line(&home.branch, 60)))
        .unwrap_or_default()
}
