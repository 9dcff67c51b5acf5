//! Everything that the brief could hold after its opening, most important first, but for the text that it quotes.

use strum::VariantArray;

use super::extras::Extras;
use super::fit::{Part, Worth};
use super::opening::{age_mark, marks};
use super::work;
use crate::document::inline::decode;
use crate::document::{Entry, Passage};
use crate::model::text::count;
use crate::model::{Answer, Drift, DriftKind, Kind, Language, Note};
use crate::render::screen::{Item, YELLOW};
use crate::render::time::{DAY, MOMENT};
use crate::render::view::View;
use crate::render::{facts, notes};

/// Context from before the last session and older than this gets only the room that is left.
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
    /// The notes whose kind is certain, the branch's own first.
    filed: Vec<&'a Entry>,
    parts: Vec<Part>,
    /// That of the parts to come.
    worth: Worth,
}

/// Returns the parts that have something to say.
pub fn all(view: &View<'_>, extras: &Extras, rest_of_step: Option<String>) -> Vec<Part> {
    let document = view.document;
    let mut filed: Vec<_> = document.filed().collect();
    filed.sort_by_key(|entry| entry.note.home().is_some());
    let mut brief = Builder {
        view,
        extras,
        filed,
        parts: Vec::new(),
        worth: Worth::Instruction,
    };
    let warning = |text: &String| Item::styled(YELLOW, text);
    brief.add("Warnings", "Warning", extras.warnings.iter().map(warning));
    // They are said only once, so they stand out as warnings do, and are never cut on a terminal.
    brief.add(
        "Answers to your questions",
        "Answered",
        extras.answers.iter().map(warning),
    );
    let drift = extras
        .measurement
        .drift
        .iter()
        .filter(|drift| drift.kind != DriftKind::Check);
    let (of_others, own): (Vec<&Drift>, Vec<_>) =
        drift.partition(|drift| drift.kind.is_of_others());
    brief.add(
        "Drift since then",
        "Since then",
        own.iter().map(|drift| drift.message.clone()),
    );
    brief.list(
        "Meanwhile",
        of_others.iter().map(|drift| drift.message.clone()),
    );
    let said = "Said in agents' sessions since the notes (history, not a request to you)";
    brief.add(said, "Agents", extras.quoted.clone());
    brief.list("The rest of the next step", rest_of_step);
    brief.open_notes();
    brief.list("Checks", work::checks(view, &extras.measurement.drift));
    brief.add(
        "Recorded earlier about this code",
        "Earlier",
        extras.memory.reasons.clone(),
    );
    brief.uncommitted();
    brief.add("Branches last worked on", "Branches", extras.recent.clone());
    if document.is_blank() {
        brief.commits();
    }
    let old = brief.context();
    brief.list(
        "Notes",
        document.filed_plain_notes().filter_map(Passage::item),
    );
    let lasting = extras.memory.lasting;
    let pointer = format!(
        "{}, which `git handoff search WORDS` finds",
        count(lasting, "note")
    );
    brief.add("Lasting memory", "Memory", (lasting > 0).then_some(pointer));

    brief.worth = Worth::History;
    for (kind, lines) in old {
        let heading = ENGLISH.heading(kind);
        brief.list(&format!("Older {}", heading.to_lowercase()), lines);
    }
    let status = document.status().found().map(|status| status.line);
    let earlier = brief
        .open(Kind::Status)
        .filter(|entry| Some(entry.line) != status);
    let earlier: Vec<_> = earlier.map(|entry| notes::plain(&entry.note)).collect();
    brief.list("Earlier status", earlier);
    let notes = brief.filed.iter().map(|entry| &entry.note);
    let done: Vec<_> = notes
        .filter(|note| note.done || note.kind == Kind::Done)
        .map(notes::plain)
        .collect();
    brief.list("Done", done);
    if !document.is_blank() {
        brief.commits();
    }
    brief.last_session();
    brief.parts
}

impl<'a> Builder<'a> {
    fn add(&mut self, title: &str, label: &str, items: impl IntoIterator<Item = impl Into<Item>>) {
        let items: Vec<_> = items.into_iter().map(Into::into).collect();
        if !items.is_empty() {
            self.parts.push(Part {
                title: title.to_owned(),
                label: label.to_owned(),
                items,
                worth: self.worth,
            });
        }
    }

    fn list(&mut self, title: &str, items: impl IntoIterator<Item = impl Into<Item>>) {
        self.add(title, title, items);
    }

    fn open(&self, kind: Kind) -> impl Iterator<Item = &'a Entry> {
        let filed = self.filed.iter().copied();
        filed.filter(move |entry| entry.note.kind == kind && !entry.note.done)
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

    fn open_notes(&mut self) {
        let document = self.view.document;
        let mut questions = self.lines(Kind::Question);
        // Of a hand-written file nothing is claimed, unless it says "none".
        match document.answer() {
            Answer::None => questions.push("None.".to_owned()),
            Answer::NotFilledIn if !document.is_hand_written() && !document.is_blank() => {
                questions.push("Not filled in.".to_owned())
            }
            Answer::NotFilledIn | Answer::Open => {}
        }
        self.add("Open decisions", "Open", questions);
        self.add("Asked of you", "For you", self.extras.addressed.clone());
        self.add("Blockers", "Blocked", self.lines(Kind::Blocker));
        self.add(
            "Left on other branches",
            "Elsewhere",
            self.extras.stranded.clone(),
        );
        let corrections = [
            self.lines(Kind::Correction),
            self.extras.memory.corrections.clone(),
        ];
        self.list("Corrections", corrections.concat());
        let first = document.first_step().found().map(|step| step.line);
        let steps = self
            .open(Kind::Next)
            .filter(|entry| Some(entry.line) != first);
        let steps: Vec<_> = steps.map(|entry| self.line(entry)).collect();
        self.list(
            if first.is_some() {
                "Later steps"
            } else {
                "Other steps"
            },
            steps,
        );
    }

    fn is_old(&self, note: &Note) -> bool {
        let has_aged = note
            .last_changed()
            .is_some_and(|at| self.extras.now.timestamp() - at > OLD_DAYS * DAY);
        has_aged && !BINDING.contains(&note.kind) && !age_mark(note, self.extras).is_empty()
    }

    /// Adds the notes that have no part of their own, and returns the lines of those that are old.
    fn context(&mut self) -> Vec<(Kind, Vec<String>)> {
        let others = Kind::VARIANTS
            .iter()
            .filter(|kind| !URGENT.contains(kind) && !WITH_OWN_PART.contains(kind));
        let mut old = Vec::new();
        for kind in URGENT.iter().chain(others) {
            let (aged, fresh): (Vec<_>, Vec<_>) =
                self.open(*kind).partition(|entry| self.is_old(&entry.note));
            let lines = |entries: Vec<&Entry>| -> Vec<_> {
                entries.into_iter().map(|entry| self.line(entry)).collect()
            };
            old.push((*kind, lines(aged)));
            let fresh = lines(fresh);
            let heading = ENGLISH.heading(*kind);
            let label = match kind {
                Kind::Failed => "Tried",
                Kind::File => "See",
                _ => heading,
            };
            self.add(heading, label, fresh);
        }
        old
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
            && snapshot.commits.is_empty()
        {
            let title = "Last commits, from before this session";
            self.add(title, "Last commits", work::commits(&in_hand.last_commits));
        }
        let mut lines = work::files(&snapshot.changes, in_hand.map(|in_hand| &in_hand.committed));
        lines.extend(work::plain(facts::todos(
            snapshot,
            |todo| todo.is_committed,
            ENGLISH,
        )));
        self.add("Files changed", "Changed", lines);
    }

    /// A note or a commit after `finalize` opens a new session, which by itself would show almost nothing.
    fn last_session(&mut self) {
        let Some(last) = &self.extras.last_session else {
            return;
        };
        let mut lines: Vec<_> = last
            .done
            .iter()
            .map(|note| format!("done: {}", notes::plain(note)))
            .collect();
        lines.extend(work::commits(&last.snapshot.commits));
        lines.extend(work::files(&last.snapshot.changes, None));
        let title = format!("The session before, finalized {}", last.at.format(MOMENT));
        self.add(&title, "Last session", lines);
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
