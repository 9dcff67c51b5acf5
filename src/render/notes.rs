//! Notes as single lines, for the formats and the terminal.

use serde_json::{Map, Value};

use super::View;
use crate::document::inline::{code, encode};
use crate::model::text::one_line;
use crate::model::{Answer, Field, Kind, Language, Note, TaskState};

/// Spells a note with all its parts, passing each piece of the user's text through `escape`.
fn spell(note: &Note, language: Language, escape: impl Fn(&str) -> String) -> String {
    let mut text = escape(&note.text);
    if let Some(id) = note.id().filter(|_| note.kind == Kind::Task) {
        text = format!(
            "{id} [{}] {text}",
            note.state.unwrap_or(TaskState::Pending).name()
        );
    }
    if let Some(path) = &note.path {
        text = format!("{} — {text}", code(path));
    }
    // A mark stays at the end, also behind the reason.
    let marks = [
        (Kind::Assumption, "mark_assumption"),
        (Kind::Verify, "mark_verify"),
    ];
    let typed = |key| {
        [Language::ENGLISH, language]
            .into_iter()
            .find_map(|language| text.strip_suffix(language.get(key)))
    };
    let mark = marks
        .into_iter()
        .find_map(|(_, key)| Some((key, typed(key)?)));
    let mark = mark.or_else(|| {
        marks
            .into_iter()
            .find(|(kind, _)| *kind == note.kind && !note.done)
            .map(|(_, key)| (key, text.as_str()))
    });
    let mut parts = vec![
        mark.map_or(text.as_str(), |(_, before)| before.trim_end())
            .to_owned(),
    ];
    let fields = note.fields().filter(|(field, _)| *field != Field::Path);
    parts.extend(
        fields.map(|(field, value)| format!("{}: {}", language.get(field.label()), escape(&value))),
    );
    parts.extend(note.details.iter().map(|detail| escape(detail)));
    parts.join(" — ")
        + &mark
            .map(|(key, _)| format!(" {}", language.get(key)))
            .unwrap_or_default()
}

pub fn plain(note: &Note) -> String {
    spell(note, Language::ENGLISH, |text| one_line(text, usize::MAX))
}

/// Returns the note with the name that commands accept in front.
pub fn named(note: &Note) -> String {
    match note.id().filter(|_| note.kind != Kind::Task) {
        Some(id) => format!("{id} {}", plain(note)),
        None => plain(note),
    }
}

pub fn prompt(view: &View<'_>) -> String {
    let language = view.language;
    let step = view
        .text_of(Kind::Next)
        .map(|step| language.fill("prompt_step", &[&encode(step)]));
    let step = step.unwrap_or_else(|| language.get("prompt_no_step").to_owned());
    [
        &language.fill("prompt_read", &[&code(view.path)]),
        language.get("prompt_compare"),
        &step,
    ]
    .join("\n")
}

pub fn lines(view: &View<'_>) -> Map<String, Value> {
    let (document, language) = (view.document, view.language);
    let line = |note: &Note| spell(note, language, encode);
    let labelled = |label: &str, text: String| format!("**{label}:** {text}");
    let by_kind = |spell: &dyn Fn(&Note) -> String| -> Map<String, Value> {
        Kind::ALL
            .iter()
            .map(|kind| (kind.to_string(), document.open(*kind).map(spell).collect()))
            .collect()
    };
    let group = |key: &str, notes: Vec<&Note>| {
        let all: Vec<_> = notes.into_iter().map(line).collect();
        (!all.is_empty()).then(|| labelled(language.get(key), all.join("; ")))
    };
    let progress = [
        group(
            "milestones_done",
            document
                .of(Kind::Milestone)
                .filter(|note| note.done)
                .collect(),
        ),
        group(
            "milestones_pending",
            document.open(Kind::Milestone).collect(),
        ),
        group(
            "current_task",
            document
                .notes()
                .filter(|note| note.state == Some(TaskState::InProgress))
                .collect(),
        ),
    ];
    let completed = document
        .notes()
        .filter(|note| note.kind == Kind::Done || note.done && Kind::TICKABLE.contains(&note.kind));
    let rejected = document.notes().flat_map(|note| {
        note.rejected
            .iter()
            .map(move |option| format!("{} → {}", encode(option), encode(&note.text)))
    });
    let counts = Kind::REASONED.map(|kind| {
        let saved = view.state.saved.iter().filter(|saved| {
            saved.kind == kind && document.of(kind).all(|note| note.text != saved.text)
        });
        document.of(kind).count() + saved.count()
    });
    let no_questions = if document.answer() == Answer::None {
        "no_open_decisions"
    } else {
        "none_recorded"
    };
    let topic = view
        .text_of(Kind::Topic)
        .or(view.snapshot.head.branch.as_deref())
        .unwrap_or(language.get("title"));
    let lines = [
        ("topic", encode(topic).into()),
        (
            "status",
            group("kind_status", document.open(Kind::Status).take(1).collect())
                .into_iter()
                .collect(),
        ),
        (
            "next_session",
            group("next_session", document.open(Kind::Next).take(1).collect())
                .into_iter()
                .collect(),
        ),
        ("open", by_kind(&line).into()),
        (
            "labelled",
            by_kind(&|note| labelled(language.heading(note.kind), line(note))).into(),
        ),
        ("completed", completed.map(line).collect()),
        ("progress", progress.into_iter().flatten().collect()),
        ("tasks", document.of(Kind::Task).map(line).collect()),
        ("rejected", rejected.collect()),
        (
            "stored",
            language
                .fill(
                    "stored_counts",
                    &[&counts[0], &counts[1], &counts[2], &counts[3]],
                )
                .into(),
        ),
        ("no_questions", language.get(no_questions).into()),
        ("prompt", prompt(view).into()),
    ];
    lines
        .into_iter()
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}
