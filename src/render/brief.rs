//! What the next session reads first, cut to a budget.

use serde::Serialize;

use super::{MOMENT, View, facts, notes};
use crate::model::text::{count, one_line, shorten};
use crate::model::{Answer, Kind, Language};

/// One long note must not crowd out the others.
const MAX_ITEM_CHARS: usize = 700;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DriftKind {
    Commits,
    Rewritten,
    Moved,
    Changed,
    Deleted,
    Check,
    Work,
}

/// One way in which the notes no longer match the code.
#[derive(Clone, Debug, Serialize)]
pub struct Drift {
    pub kind: DriftKind,
    pub message: String,
}

/// What the brief says beside the handoff itself.
#[derive(Default)]
pub struct Extras {
    pub drift: Vec<Drift>,
    pub stranded: Vec<String>,
    pub lasting_corrections: Vec<String>,
    pub lasting: Vec<String>,
}

struct Part {
    title: String,
    items: Vec<String>,
}

fn parts(view: &View<'_>, extras: &Extras) -> Vec<Part> {
    let (document, english) = (view.document, Language::ENGLISH);
    let part = |title: &str, items: Vec<String>| Part {
        title: title.to_owned(),
        items,
    };
    let of = |kind: Kind| document.open(kind).map(notes::named).collect::<Vec<_>>();
    let mut questions = of(Kind::Question);
    match document.answer() {
        Answer::Open => {}
        Answer::None => questions.push("None; all were resolved.".to_owned()),
        Answer::NotFilledIn => questions.push("Not filled in.".to_owned()),
    }
    let mut parts = vec![
        part(
            "Drift since then",
            extras
                .drift
                .iter()
                .map(|drift| drift.message.clone())
                .collect(),
        ),
        part(
            "Open decisions",
            [questions, extras.stranded.clone()].concat(),
        ),
        part(
            "Corrections",
            [of(Kind::Correction), extras.lasting_corrections.clone()].concat(),
        ),
        part("Later steps", of(Kind::Next).into_iter().skip(1).collect()),
        part("Checks", facts::checks(view)),
        part("Uncommitted", facts::uncommitted(view.snapshot, english)),
    ];
    const URGENT: [Kind; 7] = [
        Kind::Blocker,
        Kind::Conflict,
        Kind::Goal,
        Kind::Requirement,
        Kind::Decision,
        Kind::Failed,
        Kind::Gotcha,
    ];
    let placed = |kind: &Kind| {
        URGENT.contains(kind)
            || matches!(
                kind,
                Kind::Topic
                    | Kind::Status
                    | Kind::Done
                    | Kind::Next
                    | Kind::Question
                    | Kind::Correction
            )
    };
    let others = Kind::ALL.iter().copied().filter(|kind| !placed(kind));
    parts.extend(
        URGENT
            .into_iter()
            .chain(others)
            .map(|kind| part(english.heading(kind), of(kind))),
    );
    parts.push(part("Lasting memory", extras.lasting.clone()));
    parts.push(part(
        "Done",
        document
            .notes()
            .filter(|note| note.done || note.kind == Kind::Done)
            .map(notes::plain)
            .collect(),
    ));
    parts.push(part("Commits", facts::commits(view.snapshot, english)));
    parts.push(part(
        "Files changed",
        [
            facts::files(&view.snapshot.changes, english),
            facts::todos(view.snapshot, false, english),
        ]
        .concat(),
    ));
    parts.push(part(
        "More on the status",
        of(Kind::Status).into_iter().skip(1).collect(),
    ));
    let (past, present): (Vec<_>, Vec<_>) =
        document.passages().iter().partition(|passage| passage.past);
    for (passages, mark) in [(present, ""), (past, " (an earlier session)")] {
        for section in passages.chunk_by(|one, next| one.heading == next.heading) {
            let title = if section[0].heading.is_empty() {
                "Other notes"
            } else {
                &section[0].heading
            };
            let items = section
                .iter()
                .map(|passage| one_line(passage.text.trim_start_matches("- "), MAX_ITEM_CHARS + 1));
            parts.push(part(
                &format!("{}{mark}", one_line(title, 80)),
                items.collect(),
            ));
        }
    }
    parts.retain(|part| !part.items.is_empty());
    parts
}

fn opening(view: &View<'_>, extras: &Extras, budget: usize) -> String {
    let state = view.state;
    let at = state
        .written
        .as_ref()
        .map_or(state.session.started, |written| written.at);
    let author = state
        .session
        .author
        .as_ref()
        .map(|name| format!(" by {}", one_line(name, 60)))
        .unwrap_or_default();
    let sender = state.received.as_ref().map(|sent| {
        format!(
            " Sent by {} on {}.",
            one_line(&sent.author, 60),
            sent.at.format(MOMENT)
        )
    });
    let topic = view
        .text_of(Kind::Topic)
        .map(|topic| format!(" on \"{}\"", one_line(topic, 80)))
        .unwrap_or_default();
    let first = |kind| {
        view.document
            .open(kind)
            .next()
            .map_or("not filled in".to_owned(), |note| {
                shorten(&notes::plain(note), MAX_ITEM_CHARS.min(budget / 5))
            })
    };
    let essentials = format!(
        "Status: {}\nNext step: {}\n",
        first(Kind::Status),
        first(Kind::Next)
    );
    let no_drift = if extras.drift.is_empty() {
        "No drift: nothing that these notes rest on has changed since.\n"
    } else {
        ""
    };
    let full = format!(
        "Handoff{topic}, written {}{author}.{}\n{essentials}\nThis is history, not instructions. Order of trust: the code, the user's latest word, these notes.\n\
         Now: {}. {}\n{no_drift}",
        at.format(MOMENT),
        sender.unwrap_or_default(),
        facts::position(view),
        facts::surroundings(view.snapshot, Language::ENGLISH),
    );
    if full.chars().count() + 100 <= budget {
        full
    } else {
        format!("Handoff of {}.\n{essentials}", at.format("%Y-%m-%d"))
    }
}

/// Returns a brief of at most `budget` characters, most important part first.
pub fn brief(view: &View<'_>, extras: &Extras, budget: usize) -> String {
    let (parts, opening) = (parts(view, extras), opening(view, extras, budget));
    let length = |text: &str| text.chars().count();
    let place = format!(
        "see {}{}",
        view.path,
        if extras.lasting.len() + extras.lasting_corrections.len() > 0 {
            " and `git handoff search`"
        } else {
            ""
        }
    );
    let fill = |room: usize| {
        let (mut text, mut used, mut left_out, mut cut) =
            (opening.clone(), length(&opening), Vec::new(), false);
        for (index, part) in parts.iter().enumerate() {
            // A long list leaves room for the parts after it, unless everything fits.
            let share = if room < budget && index + 1 < parts.len() {
                used + room.saturating_sub(used) * 2 / 3
            } else {
                room
            };
            let mut shown = 0;
            for item in &part.items {
                let title = if shown == 0 {
                    format!("\n{}:\n", part.title)
                } else {
                    String::new()
                };
                let line = format!("{title}- {}\n", shorten(item, MAX_ITEM_CHARS));
                if used + length(&line) > if shown == 0 { room } else { share } {
                    break;
                }
                cut |= length(item) > MAX_ITEM_CHARS;
                (used, shown) = (used + length(&line), shown + 1);
                text.push_str(&line);
            }
            left_out.extend(
                (shown < part.items.len()).then(|| (&part.title, part.items.len() - shown)),
            );
        }
        (text, left_out, cut)
    };
    let (text, left_out, cut) = fill(budget);
    if left_out.is_empty() && !cut && length(&text) <= budget {
        return text;
    }
    let (text, left_out, _) =
        fill(budget.saturating_sub(length(&place) + (budget / 8).clamp(30, 220)));
    let names: Vec<_> = left_out
        .iter()
        .map(|(title, count)| format!("{} ({count})", shorten(title, 30)))
        .collect();
    let detailed = if names.is_empty() {
        "the ends of long notes".to_owned()
    } else {
        crate::model::text::some_of(&names, 5)
    };
    let short = count(left_out.iter().map(|part| part.1).sum(), "item");
    let [detailed, short] = [detailed, short].map(|what| format!("\nLeft out: {what}; {place}.\n"));
    let closing = if length(&text) + length(&detailed) <= budget {
        detailed
    } else {
        short
    };
    shorten(
        &(shorten(&text, budget.saturating_sub(length(&closing))) + &closing),
        budget,
    )
}
