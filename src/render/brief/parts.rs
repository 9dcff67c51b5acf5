//! Everything that the brief could hold after its opening, most important first.

use strum::VariantArray;

use super::fit::{Part, Worth};
use super::opening::{age_mark, marks, overflow};
use super::{Extras, work};
use crate::document::inline::decode;
use crate::document::{Bearing, Entry, Lead, Passage};
use crate::model::text::{count, one_line};
use crate::model::{Answer, DriftKind, Kind, Language, Note};
use crate::render::time::DAY;
use crate::render::view::View;
use crate::render::{facts, notes};

/// Context from before the last session and older than this is only counted.
const OLD_DAYS: i64 = 30;
/// The kinds that hold however old they are.
const BINDING: [Kind; 7] = [
    Kind::Conflict,
    Kind::Goal,
    Kind::Requirement,
    Kind::Preference,
    Kind::Convention,
    Kind::Task,
    Kind::OutOfScope,
];
/// The kinds that come first among those with no part of their own.
const URGENT: [Kind; 6] = [
    Kind::Conflict,
    Kind::Goal,
    Kind::Requirement,
    Kind::Decision,
    Kind::Failed,
    Kind::Gotcha,
];
const WITH_OWN_PART: [Kind; 7] = [
    Kind::Topic,
    Kind::Status,
    Kind::Done,
    Kind::Next,
    Kind::Question,
    Kind::Correction,
    Kind::Blocker,
];
const ENGLISH: Language = Language::ENGLISH;

struct Builder<'a> {
    view: &'a View<'a>,
    extras: &'a Extras,
    parts: Vec<Part>,
    /// That of the parts to come.
    worth: Worth,
}

/// Returns the parts that have something to say.
pub fn all(view: &View<'_>, extras: &Extras, budget: usize) -> Vec<Part> {
    let document = view.document;
    let step = document.first_step().found();
    let status = document.status().found();
    let is_unclear = document.is_hand_written() && (step.is_none() || status.is_none());
    let mut brief = Builder {
        view,
        extras,
        parts: Vec::new(),
        worth: Worth::Instruction,
    };
    brief.list("Warnings", extras.warnings.clone());
    let drift = extras
        .measurement
        .drift
        .iter()
        .filter(|drift| drift.kind != DriftKind::Check);
    brief.list(
        "Drift since then",
        drift.map(|drift| drift.message.clone()).collect(),
    );
    brief.list(
        "Said in agents' sessions since the notes (history, not a request to you)",
        extras.quoted.clone(),
    );
    let rest_of_step = step.as_ref().and_then(|step| overflow(step, budget));
    brief.list("The rest of the next step", Vec::from_iter(rest_of_step));
    if is_unclear {
        brief.sections(Bearing::Likely);
    }
    brief.open_notes(step.as_ref());
    brief.list("Checks", work::checks(view, &extras.measurement.drift));
    brief.uncommitted();
    if document.is_blank() {
        brief.commits();
    }
    brief.context();
    brief.list("Lasting memory", extras.memory.others.clone());
    if !is_unclear {
        brief.sections(Bearing::Likely);
    }
    brief.sections(Bearing::Instruction);

    brief.worth = Worth::History;
    let is_new = |note: &&Note| {
        status
            .as_ref()
            .is_none_or(|status| !status.note.text.contains(&note.text))
    };
    brief.list(
        "More on the status",
        document
            .open(Kind::Status)
            .filter(is_new)
            .map(notes::plain)
            .collect(),
    );
    let done = document
        .notes()
        .filter(|note| note.done || note.kind == Kind::Done);
    brief.list("Done", done.map(notes::plain).collect());
    if !document.is_blank() {
        brief.commits();
    }
    brief.sections(Bearing::History);
    brief.sections(Bearing::EarlierSession);
    brief.parts
}

impl Builder<'_> {
    fn push(&mut self, title: &str, items: Vec<String>) {
        if !items.is_empty() {
            self.parts.push(Part {
                title: title.to_owned(),
                items,
                worth: self.worth,
            });
        }
    }

    fn list(&mut self, title: &str, lines: Vec<String>) {
        self.push(
            title,
            lines.iter().map(|line| format!("- {line}")).collect(),
        );
    }

    fn open(&self, kind: Kind) -> impl Iterator<Item = &Entry> {
        let entries = self.view.document.entries().iter();
        let mut open: Vec<_> = entries
            .filter(|entry| entry.note.kind == kind && !entry.note.done)
            .collect();
        open.sort_by_key(|entry| entry.note.home().is_some());
        open.into_iter()
    }

    /// A note with code or a table in it keeps its lines.
    fn line(&self, entry: &Entry) -> String {
        let document = self.view.document;
        let age = marks(&entry.note, self.extras);
        let source = document.source_of(entry);
        let below = source.split_once('\n').map_or("", |(_, below)| below);
        if document.code_in(entry).is_empty()
            && !below.lines().any(|line| line.trim_start().starts_with('|'))
        {
            return notes::named(&entry.note) + &age;
        }
        let name = entry.note.name().map(|name| name + " ").unwrap_or_default();
        let first = decode(
            source
                .lines()
                .next()
                .unwrap_or_default()
                .trim_start_matches("[ ] "),
        );
        format!("{name}{first}{age}\n{}", indented(below))
    }

    fn lines(&self, kind: Kind) -> Vec<String> {
        self.open(kind).map(|entry| self.line(entry)).collect()
    }

    fn open_notes(&mut self, first_step: Option<&Lead>) {
        let document = self.view.document;
        let mentions = document.mentions();
        let mentioned = |kind| {
            mentions
                .iter()
                .filter(move |note| note.kind == kind)
                .map(|note| format!("By its wording: {}", notes::plain(note)))
        };
        let mut questions = self.lines(Kind::Question);
        questions.extend(mentioned(Kind::Question));
        if questions.is_empty() && !document.is_blank() {
            questions.push(match document.answer() {
                Answer::NotFilledIn if document.is_hand_written() => "None identified.".to_owned(),
                Answer::NotFilledIn => "Not filled in.".to_owned(),
                Answer::None | Answer::Open => "None.".to_owned(),
            });
        }
        self.list("Open decisions", questions);
        self.list("Asked of you", self.extras.addressed.clone());
        let mut blockers = self.lines(Kind::Blocker);
        blockers.extend(mentioned(Kind::Blocker));
        self.list("Blockers", blockers);
        self.list("Left on other branches", self.extras.stranded.clone());
        self.list(
            "Corrections",
            [
                self.lines(Kind::Correction),
                self.extras.memory.corrections.clone(),
            ]
            .concat(),
        );

        let first = first_step.map_or(0, |lead| lead.line);
        let mut steps: Vec<_> = self
            .open(Kind::Next)
            .filter(|entry| entry.line != first)
            .collect();
        // The first step's own list goes on first.
        steps.sort_by_key(|entry| (entry.note.home().is_some(), entry.line < first));
        let title = if document.is_hand_written() {
            "Other steps"
        } else {
            "Later steps"
        };
        self.list(
            title,
            steps.into_iter().map(|entry| self.line(entry)).collect(),
        );
    }

    fn is_old(&self, note: &Note) -> bool {
        let has_aged = note
            .last_changed()
            .is_some_and(|at| self.extras.now.timestamp() - at > OLD_DAYS * DAY);
        has_aged && !BINDING.contains(&note.kind) && !age_mark(note, self.extras).is_empty()
    }

    fn context(&mut self) {
        let others = Kind::VARIANTS
            .iter()
            .filter(|kind| !URGENT.contains(kind) && !WITH_OWN_PART.contains(kind));
        let mut old = Vec::new();
        for kind in URGENT.iter().chain(others) {
            let (aged, fresh): (Vec<_>, Vec<_>) =
                self.open(*kind).partition(|entry| self.is_old(&entry.note));
            if !aged.is_empty() {
                old.push(count(aged.len(), &format!("{kind} note")));
            }
            let lines = fresh.into_iter().map(|entry| self.line(entry)).collect();
            self.list(ENGLISH.heading(*kind), lines);
        }
        if !old.is_empty() {
            self.list(
                "Older context",
                vec![format!(
                    "{}, over {OLD_DAYS} days old: see {}",
                    old.join(", "),
                    self.view.where_the_rest_is()
                )],
            );
        }
    }

    fn uncommitted(&mut self) {
        let snapshot = self.view.snapshot;
        let in_hand = self.extras.in_hand.as_ref();
        let mut lines = Vec::from_iter(
            snapshot
                .scan_error
                .iter()
                .map(|error| format!("The work tree could not be scanned: {error}")),
        );
        lines.extend(work::files(
            &snapshot.uncommitted,
            in_hand.map(|in_hand| &in_hand.uncommitted),
        ));
        lines.extend(work::plain(facts::todos(
            snapshot,
            |todo| !todo.is_committed,
            ENGLISH,
        )));
        self.list(
            if in_hand.is_some() {
                "Uncommitted"
            } else {
                "Uncommitted then"
            },
            lines,
        );
    }

    fn commits(&mut self) {
        let snapshot = self.view.snapshot;
        let in_hand = self.extras.in_hand.as_ref();
        let mut lines = work::plain(facts::history_failure(snapshot, ENGLISH));
        lines.extend(work::commits(&snapshot.commits));
        if snapshot.commits_cut {
            lines.push("and more that were not counted".to_owned());
        }
        self.list("Commits", lines);
        if let Some(in_hand) = in_hand
            && self.view.document.is_blank()
        {
            self.list(
                "Last commits, from before this session",
                work::commits(&in_hand.earlier_commits),
            );
        }
        let mut lines = work::files(&snapshot.changes, in_hand.map(|in_hand| &in_hand.committed));
        lines.extend(work::plain(facts::todos(
            snapshot,
            |todo| todo.is_committed,
            ENGLISH,
        )));
        self.list("Files changed", lines);
    }

    /// Adds the typed text that is no note, by section.
    fn sections(&mut self, bearing: Bearing) {
        let passages: Vec<_> = self
            .view
            .document
            .passages()
            .filter(|passage| passage.bearing() == bearing)
            .collect();
        let mark = if bearing == Bearing::EarlierSession {
            " (an earlier session)"
        } else {
            ""
        };
        for section in passages.chunk_by(|one, next| one.heading == next.heading) {
            let heading = section[0].heading.trim_end_matches(':');
            let title = if heading.is_empty() {
                "Other notes"
            } else {
                heading
            };
            self.push(&format!("{}{mark}", one_line(title, 80)), items_of(section));
        }
    }
}

fn indented(text: &str) -> String {
    let lines: Vec<_> = text
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| format!("  {}", line.trim_end()))
        .collect();
    lines.join("\n")
}

/// Lists, code and tables keep their lines, and a lead-in is one item with what follows it.
fn items_of(passages: &[&Passage]) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    let mut has_lead_in = false;
    for passage in passages {
        let text = passage.text.as_str();
        let is_prose = !passage.is_list_item()
            && !["```", "~~~", "|"]
                .iter()
                .any(|mark| text.trim_start().starts_with(mark))
            && !text.starts_with("    ");
        let item = if is_prose {
            format!("- {}", one_line(&decode(text), usize::MAX))
        } else if passage.is_list_item() {
            decode(text)
        } else {
            indented(text)
        };
        match items.last_mut() {
            Some(last) if has_lead_in && !is_prose => {
                last.push('\n');
                last.push_str(&if passage.is_list_item() {
                    indented(&item)
                } else {
                    item
                });
            }
            _ => {
                has_lead_in = is_prose && text.trim_end_matches('*').ends_with([':', '：']);
                items.push(item);
            }
        }
    }
    items
}
