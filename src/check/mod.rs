//! Quality gates: a document and a few facts in, findings out.

pub mod citations;
pub mod runners;
pub mod wording;

use std::collections::HashSet;

use serde::Serialize;

use crate::document::{Document, Entry};
use crate::model::text::one_line;
use crate::model::{Answer, Kind};
use crate::secrets;

/// About 10,000 tokens. Nine in ten real handoffs are under 17 kB.
const READABLE_BYTES: usize = 40_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub rule: &'static str,
    pub level: Level,
    pub line: usize,
    pub message: String,
    pub fix: &'static str,
}

/// What the repository says about the document's claims.
#[derive(Default)]
pub struct Facts {
    pub has_passing_run: bool,
    /// Cited paths, as written, that git once tracked and no longer does.
    pub gone: HashSet<String>,
}

struct Hit(usize, String);

struct Subject<'a> {
    document: &'a Document,
    facts: &'a Facts,
    english: bool,
}

pub struct Rule {
    pub name: &'static str,
    level: Level,
    find: fn(&Subject<'_>) -> Vec<Hit>,
    fix: &'static str,
}

#[rustfmt::skip]
pub const RULES: [Rule; 14] = [
    Rule { name: "secret", level: Level::Error, find: secret, fix: "remove it and rotate it; if it is not a secret, end the line with <!-- handoff:allow-secret -->" },
    Rule { name: "conflict-markers", level: Level::Error, find: conflict_markers, fix: "keep the lines you want and delete the markers" },
    Rule { name: "unpaired-marker", level: Level::Error, find: unpaired_marker, fix: "put its partner back, or delete this line" },
    Rule { name: "no-status", level: Level::Warning, find: no_status, fix: "git handoff note status \"where things stand\"" },
    Rule { name: "no-next-step", level: Level::Warning, find: no_next_step, fix: "git handoff next \"the first thing to do\"" },
    Rule { name: "open-decisions", level: Level::Warning, find: open_decisions, fix: "git handoff ask \"the question\", or git handoff ask --none" },
    Rule { name: "placeholder", level: Level::Warning, find: placeholder, fix: "fill it in or delete it" },
    Rule { name: "vague-step", level: Level::Warning, find: vague_step, fix: "name the file, command or result, so that a newcomer can start and knows when to stop" },
    Rule { name: "no-reason", level: Level::Warning, find: no_reason, fix: "add a `- Why: …` line under it" },
    Rule { name: "requirement-and-decision", level: Level::Warning, find: said_twice, fix: "keep it as a requirement if it was asked for, as a decision if it was chosen" },
    Rule { name: "unverified-claim", level: Level::Warning, find: unverified_claim, fix: "record a run with git handoff run -- COMMAND, or end the line with (to verify)" },
    Rule { name: "stale-path", level: Level::Warning, find: stale_path, fix: "point at where the code is now, or say that it was removed" },
    Rule { name: "home-path", level: Level::Warning, find: home_path, fix: "write it relative to the repository" },
    Rule { name: "too-long", level: Level::Warning, find: too_long, fix: "drop what is finished, and move what lasts with git handoff remember --promote" },
];

/// Returns the findings in document order.
pub fn lint(document: &Document, facts: &Facts) -> Vec<Finding> {
    let prose: Vec<_> = document.notes().map(|note| note.text.as_str()).collect();
    let headings = document
        .typed_lines()
        .map(|(_, line)| line)
        .filter(|line| line.starts_with('#'));
    let english = wording::is_english(
        &prose
            .into_iter()
            .chain(headings)
            .collect::<Vec<_>>()
            .join("\n"),
    );
    let subject = Subject {
        document,
        facts,
        english,
    };
    let run = |rule: &'static Rule| {
        let finding = |Hit(line, message)| Finding {
            rule: rule.name,
            level: rule.level,
            line,
            message,
            fix: rule.fix,
        };
        (rule.find)(&subject).into_iter().map(finding)
    };
    let mut findings: Vec<_> = RULES.iter().flat_map(run).collect();
    findings.sort_by_key(|finding| finding.line);
    findings
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", one_line(text, 60))
}

impl Subject<'_> {
    fn lines(&self, find: impl Fn(&str) -> Option<String>) -> Vec<Hit> {
        self.document
            .prose_lines()
            .filter_map(|(number, line)| Some(Hit(number, find(line)?)))
            .collect()
    }

    /// Returns the open notes of these kinds that English word lists may judge.
    fn english_notes(&self, kinds: &[Kind]) -> impl Iterator<Item = &Entry> {
        let judged = |entry: &&Entry| wording::leans_english(&entry.note.text, self.english);
        self.document
            .entries()
            .iter()
            .filter(move |entry| kinds.contains(&entry.note.kind) && !entry.note.done)
            .filter(judged)
    }

    fn missing(&self, kind: Kind, is_missing: bool, message: &str) -> Vec<Hit> {
        is_missing
            .then(|| {
                Hit(
                    self.document.heading_line(kind).unwrap_or(1),
                    message.to_owned(),
                )
            })
            .into_iter()
            .collect()
    }
}

fn secret(subject: &Subject<'_>) -> Vec<Hit> {
    secrets::find(subject.document.text())
        .into_iter()
        .map(|found| Hit(found.line, format!("this looks like {}", found.what)))
        .collect()
}

fn conflict_markers(subject: &Subject<'_>) -> Vec<Hit> {
    subject
        .document
        .conflict_line()
        .map(|line| Hit(line, "a merge conflict starts here".to_owned()))
        .into_iter()
        .collect()
}

fn unpaired_marker(subject: &Subject<'_>) -> Vec<Hit> {
    subject
        .document
        .stray_markers()
        .into_iter()
        .map(|line| Hit(line, "this block marker has no partner".to_owned()))
        .collect()
}

fn no_status(subject: &Subject<'_>) -> Vec<Hit> {
    subject.missing(
        Kind::Status,
        !subject.document.has_status(),
        "there is no status",
    )
}

fn no_next_step(subject: &Subject<'_>) -> Vec<Hit> {
    subject.missing(
        Kind::Next,
        subject.document.open(Kind::Next).next().is_none(),
        "there is no next step",
    )
}

fn open_decisions(subject: &Subject<'_>) -> Vec<Hit> {
    subject.missing(
        Kind::Question,
        subject.document.answer() == Answer::NotFilledIn,
        "Open Decisions is not filled in",
    )
}

fn placeholder(subject: &Subject<'_>) -> Vec<Hit> {
    subject.lines(|line| {
        wording::placeholder(line)
            .map(|found| format!("{} is a leftover placeholder", quoted(found)))
    })
}

fn vague_step(subject: &Subject<'_>) -> Vec<Hit> {
    let bare = subject
        .english_notes(&[Kind::Next])
        .filter(|entry| entry.note.details.is_empty() && entry.note.path.is_none());
    let vague = bare.filter(|entry| {
        wording::is_vague(&entry.note.text) && wording::placeholder(&entry.note.text).is_none()
    });
    vague
        .map(|entry| {
            Hit(
                entry.line,
                format!("{} is too vague to act on", quoted(&entry.note.text)),
            )
        })
        .collect()
}

fn no_reason(subject: &Subject<'_>) -> Vec<Hit> {
    let bare = subject
        .english_notes(&Kind::REASONED)
        .filter(|entry| !wording::has_reason(&entry.note));
    bare.map(|entry| {
        Hit(
            entry.line,
            format!(
                "the {} {} gives no reason",
                entry.note.kind,
                quoted(&entry.note.text)
            ),
        )
    })
    .collect()
}

fn said_twice(subject: &Subject<'_>) -> Vec<Hit> {
    let of = |kind| {
        subject
            .document
            .entries()
            .iter()
            .filter(move |entry| entry.note.kind == kind)
    };
    let requirements: std::collections::HashMap<_, _> = of(Kind::Requirement)
        .map(|entry| (wording::gist(&entry.note.text), entry.line))
        .collect();
    let twin = |entry: &Entry| {
        requirements
            .get(&wording::gist(&entry.note.text))
            .map(|line| {
                Hit(
                    entry.line,
                    format!("this decision repeats the requirement on line {line}"),
                )
            })
    };
    of(Kind::Decision).filter_map(twin).collect()
}

fn unverified_claim(subject: &Subject<'_>) -> Vec<Hit> {
    let is_wish = |entry: &&Entry| {
        !matches!(entry.note.kind, Kind::Status | Kind::Done | Kind::Topic) && !entry.note.done
    };
    let wishes: HashSet<_> = subject
        .document
        .entries()
        .iter()
        .filter(is_wish)
        .flat_map(|entry| subject.document.lines_of(entry))
        .collect();
    let claim = |line: &str| {
        (!subject.facts.has_passing_run && wording::claims_tests_pass(line)).then(|| {
            "this says that tests pass, and no recorded run shows it on this code".to_owned()
        })
    };
    subject
        .lines(claim)
        .into_iter()
        .filter(|hit| !wishes.contains(&hit.0))
        .collect()
}

fn stale_path(subject: &Subject<'_>) -> Vec<Hit> {
    subject.lines(|line| {
        let gone = citations::find(line)
            .into_iter()
            .find(|cited| subject.facts.gone.contains(&cited.path))?;
        (!wording::reports_removal(line))
            .then(|| format!("{} is no longer in the repository", quoted(&gone.path)))
    })
}

fn home_path(subject: &Subject<'_>) -> Vec<Hit> {
    subject.lines(|line| {
        citations::home_path(line)
            .map(|path| format!("{} exists on one machine only", quoted(path)))
    })
}

fn too_long(subject: &Subject<'_>) -> Vec<Hit> {
    let size = subject.document.without_state().len();
    let message = || {
        format!(
            "at {} kB this is more than a reader takes in; aim for under {}",
            size / 1000,
            READABLE_BYTES / 1000
        )
    };
    (size > READABLE_BYTES)
        .then(|| Hit(1, message()))
        .into_iter()
        .collect()
}
