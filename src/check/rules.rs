//! Quality gates: a document and a few facts in, findings out.

use std::collections::HashSet;

use serde::Serialize;

use super::{citations, wording};
use crate::document::{Document, Entry, Reading};
use crate::model::text::one_line;
use crate::model::{Answer, Kind};
use crate::secrets;

/// About 10,000 tokens. Nine in ten real handoffs are under 17 kB.
const READABLE_BYTES: usize = 40_000;

/// How much a finding weighs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
    /// It changes no exit status, even in strict mode.
    Note,
}

/// Something that `check` found on a line, and how to mend it.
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
pub struct Evidence {
    pub has_passing_run: bool,
    /// A command that did not pass on this very code.
    pub failing_run: Option<String>,
    /// Cited paths, as written, that git once tracked and no longer does.
    pub gone: HashSet<String>,
    /// In seconds since the epoch.
    pub now: i64,
}

/// What a rule found.
struct Flaw {
    line: usize,
    message: String,
}

impl Flaw {
    fn new(line: usize, message: impl Into<String>) -> Self {
        Self {
            line,
            message: message.into(),
        }
    }
}

struct Subject<'a> {
    document: &'a Document,
    evidence: &'a Evidence,
    english: bool,
}

struct Rule {
    name: &'static str,
    level: Level,
    find: fn(&Subject<'_>) -> Vec<Flaw>,
    fix: &'static str,
}

const RULES: [Rule; 15] = [
    Rule {
        name: "secret",
        level: Level::Error,
        find: secret,
        fix: "remove it and rotate it; if it is not a secret, end the line with <!-- handoff:allow-secret -->",
    },
    Rule {
        name: "conflict-markers",
        level: Level::Error,
        find: conflict_markers,
        fix: "keep the lines you want and delete the markers",
    },
    Rule {
        name: "unpaired-marker",
        level: Level::Error,
        find: unpaired_marker,
        fix: "put its partner back, or delete this line",
    },
    Rule {
        name: "no-status",
        level: Level::Warning,
        find: no_status,
        fix: "git handoff note status \"where things stand\"",
    },
    Rule {
        name: "no-next-step",
        level: Level::Warning,
        find: no_next_step,
        fix: "git handoff next \"the first thing to do\"",
    },
    Rule {
        name: "open-decisions",
        level: Level::Warning,
        find: open_decisions,
        fix: "git handoff ask \"the question\", or git handoff ask --none",
    },
    Rule {
        name: "placeholder",
        level: Level::Warning,
        find: placeholder,
        fix: "fill it in or delete it",
    },
    Rule {
        name: "vague-step",
        level: Level::Warning,
        find: vague_step,
        fix: "name the file, command or result, so that a newcomer can start and knows when to stop",
    },
    Rule {
        name: "no-reason",
        level: Level::Warning,
        find: no_reason,
        fix: "add a `- Why: …` line under it",
    },
    Rule {
        name: "requirement-and-decision",
        level: Level::Warning,
        find: said_twice,
        fix: "keep it as a requirement if it was asked for, as a decision if it was chosen",
    },
    Rule {
        name: "unverified-claim",
        level: Level::Warning,
        find: unverified_claim,
        fix: "record a run with git handoff run -- COMMAND, or end the line with (to verify)",
    },
    Rule {
        name: "stale-path",
        level: Level::Warning,
        find: stale_path,
        fix: "point at where the code is now, or say that it was removed",
    },
    Rule {
        name: "home-path",
        level: Level::Warning,
        find: home_path,
        fix: "write it relative to the repository",
    },
    Rule {
        name: "too-long",
        level: Level::Warning,
        find: too_long,
        fix: "drop what is finished, and move what lasts with git handoff remember --promote",
    },
    Rule {
        name: "stale",
        level: Level::Note,
        find: stale,
        fix: "reword it if it still holds; otherwise git handoff drop \"a piece of its text\"",
    },
];

/// Returns the findings in document order.
pub fn lint(document: &Document, evidence: &Evidence) -> Vec<Finding> {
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
        evidence,
        english,
    };
    let run = |rule: &'static Rule| {
        let finding = |Flaw { line, message }| Finding {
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
    fn lines(&self, find: impl Fn(&str) -> Option<String>) -> Vec<Flaw> {
        self.document
            .prose_lines()
            .filter_map(|(number, line)| Some(Flaw::new(number, find(line)?)))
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
            .filter(|entry| self.document.stands_by_itself(entry))
    }

    /// Reports something that is missing, at the heading where it would stand.
    fn missing(&self, kind: Kind, message: &str) -> Vec<Flaw> {
        vec![Flaw::new(
            self.document.heading_line(kind).unwrap_or(1),
            message,
        )]
    }
}

fn secret(subject: &Subject<'_>) -> Vec<Flaw> {
    secrets::find(subject.document.text())
        .into_iter()
        .map(|found| Flaw::new(found.line, format!("this looks like {}", found.what)))
        .collect()
}

fn conflict_markers(subject: &Subject<'_>) -> Vec<Flaw> {
    subject
        .document
        .conflict_line()
        .map(|line| Flaw::new(line, "a merge conflict starts here"))
        .into_iter()
        .collect()
}

fn unpaired_marker(subject: &Subject<'_>) -> Vec<Flaw> {
    subject
        .document
        .stray_markers()
        .into_iter()
        .map(|line| Flaw::new(line, "this block marker has no partner"))
        .collect()
}

fn no_status(subject: &Subject<'_>) -> Vec<Flaw> {
    match subject.document.status() {
        Reading::Found(_) => Vec::new(),
        Reading::NotFilledIn => subject.missing(Kind::Status, "there is no status"),
        Reading::NotIdentified(_) => subject.missing(Kind::Status, "no status was identified"),
    }
}

fn no_next_step(subject: &Subject<'_>) -> Vec<Flaw> {
    match subject.document.first_step() {
        Reading::Found(_) => Vec::new(),
        Reading::NotFilledIn => subject.missing(Kind::Next, "there is no next step"),
        Reading::NotIdentified(_) => subject.missing(Kind::Next, "no next step was identified"),
    }
}

fn open_decisions(subject: &Subject<'_>) -> Vec<Flaw> {
    match subject.document.answer() {
        Answer::Open | Answer::None => Vec::new(),
        Answer::NotFilledIn if subject.document.is_hand_written() => subject.missing(
            Kind::Question,
            "no section of open decisions was identified",
        ),
        Answer::NotFilledIn => subject.missing(Kind::Question, "Open Decisions is not filled in"),
    }
}

fn placeholder(subject: &Subject<'_>) -> Vec<Flaw> {
    subject.lines(|line| {
        let heads_a_list = line.starts_with('#')
            && line
                .trim_matches(['#', ' ', ':'])
                .eq_ignore_ascii_case("todo");
        if heads_a_list {
            return None;
        }
        wording::placeholder(line)
            .map(|found| format!("{} is a leftover placeholder", quoted(found)))
    })
}

fn vague_step(subject: &Subject<'_>) -> Vec<Flaw> {
    let bare = subject
        .english_notes(&[Kind::Next])
        .filter(|entry| entry.note.details.is_empty() && entry.note.path.is_none());
    let vague = bare.filter(|entry| {
        wording::is_vague(&entry.note.text) && wording::placeholder(&entry.note.text).is_none()
    });
    vague
        .map(|entry| {
            Flaw::new(
                entry.line,
                format!("{} is too vague to act on", quoted(&entry.note.text)),
            )
        })
        .collect()
}

fn no_reason(subject: &Subject<'_>) -> Vec<Flaw> {
    let bare = subject
        .english_notes(&Kind::REASONED)
        .filter(|entry| !wording::has_reason(&entry.note));
    bare.map(|entry| {
        Flaw::new(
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

fn said_twice(subject: &Subject<'_>) -> Vec<Flaw> {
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
                Flaw::new(
                    entry.line,
                    format!("this decision repeats the requirement on line {line}"),
                )
            })
    };
    of(Kind::Decision).filter_map(twin).collect()
}

fn unverified_claim(subject: &Subject<'_>) -> Vec<Flaw> {
    let message = match &subject.evidence.failing_run {
        Some(command) => format!(
            "this says that tests pass, but {} did not pass on this code",
            quoted(command)
        ),
        None if subject.evidence.has_passing_run => return Vec::new(),
        None => "this says that tests pass, and no recorded run shows it on this code".to_owned(),
    };
    let document = subject.document;
    let is_wish = |entry: &&Entry| entry.note.is_open();
    let wishes: HashSet<_> = document
        .entries()
        .iter()
        .filter(is_wish)
        .flat_map(|entry| document.lines_of(entry))
        .collect();
    let mut flaws = Vec::new();
    for (number, line) in document.prose_lines() {
        if !wishes.contains(&number) && wording::claims_tests_pass(line) {
            flaws.push(Flaw::new(number, &message));
        }
    }
    flaws
}

fn stale_path(subject: &Subject<'_>) -> Vec<Flaw> {
    subject.lines(|line| {
        let gone = citations::find(line)
            .into_iter()
            .find(|cited| subject.evidence.gone.contains(&cited.path))?;
        (!wording::reports_removal(line))
            .then(|| format!("{} is no longer in the repository", quoted(&gone.path)))
    })
}

fn home_path(subject: &Subject<'_>) -> Vec<Flaw> {
    subject.lines(|line| {
        citations::home_path(line)
            .map(|path| format!("{} exists on one machine only", quoted(path)))
    })
}

fn too_long(subject: &Subject<'_>) -> Vec<Flaw> {
    let size = subject.document.without_state().len();
    if size <= READABLE_BYTES {
        return Vec::new();
    }
    vec![Flaw::new(
        1,
        format!(
            "at {} kB this is more than a reader takes in; aim for under {}",
            size / 1000,
            READABLE_BYTES / 1000
        ),
    )]
}

fn stale(subject: &Subject<'_>) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    for Entry { note, line, .. } in subject
        .document
        .entries()
        .iter()
        .filter(|entry| !entry.note.done)
    {
        let lasts_for = match note.kind {
            Kind::Topic | Kind::Done => continue,
            _ if wording::speaks_of_the_day(&note.text) => 2,
            Kind::Status | Kind::Blocker => 14,
            Kind::Next | Kind::Question | Kind::Verify | Kind::Assumption => 30,
            _ => continue,
        };
        let days = note.last_changed().map_or(0, |at| {
            subject.evidence.now.saturating_sub(at) / (24 * 60 * 60)
        });
        if days >= lasts_for {
            flaws.push(Flaw::new(
                *line,
                format!("{} is {days} days old", quoted(&note.text)),
            ));
        }
    }
    flaws
}
