//! The brief for a person: about one screen, with the status and the next step last, beside the prompt.

use super::extras::Extras;
use super::fit::{Part, Worth};
use super::quote::Quote;
use super::{opening, parts};
use crate::document::Reading;
use crate::model::text::{one_line, some_of};
use crate::model::{Kind, time_of};
use crate::render::notes;
use crate::render::screen::{DIM, Item, Screen, YELLOW};
use crate::render::time::{MOMENT, ago};
use crate::render::view::View;

/// The lines that one item may take, and those of the status or the next step.
const MAX_ITEM_LINES: usize = 3;
const MAX_LEAD_LINES: usize = 6;
/// The command that was typed, the line that says what was left out, and the prompt.
const KEPT_FREE: usize = 4;
/// The lines for the parts, however low the terminal is.
const LEAST_ROOM: usize = 8;

/// A part, wrapped, and how many of its items are shown.
struct Row {
    label: String,
    worth: Worth,
    items: Vec<Vec<String>>,
    shown: usize,
}

/// Returns the lines to print.
pub fn on_screen(view: &View<'_>, extras: &Extras, screen: Screen) -> Vec<String> {
    let head = head(view, extras, screen);
    let foot = foot(view, extras, screen);
    let mut rows: Vec<_> = parts::all(view, extras, None)
        .iter()
        .map(|part| row(part, screen))
        .collect();
    let first_history = rows.partition_point(|row| row.worth == Worth::Instruction);
    rows.splice(first_history..first_history, quoted(view, screen));
    let room = screen
        .rows
        .saturating_sub(head.len() + foot.len() + KEPT_FREE)
        .max(LEAST_ROOM);
    share_out(&mut rows, room, screen);

    let mut lines = head;
    for row in &rows {
        lines.extend(screen.row(&row.label, &row.items[..row.shown].concat()));
    }
    let cut = rows.iter().filter(|row| row.shown < row.items.len());
    let cut: Vec<_> = cut.map(|row| row.label.to_lowercase()).collect();
    if !cut.is_empty() {
        let more = format!("{}: git handoff resume | less", some_of(&cut, 3));
        lines.extend(screen.row("More", &screen.beside_a_label(&Item::styled(DIM, more), 2)));
    }
    lines.push(String::new());
    lines.extend(foot);
    lines
}

fn row(part: &Part, screen: Screen) -> Row {
    // A warning ends in its way out, and is said nowhere else.
    let is_warning = part.items.iter().all(|item| item.style == YELLOW);
    let limit = if is_warning {
        usize::MAX
    } else {
        MAX_ITEM_LINES
    };
    // No terminal shows more, and a long list is not wrapped in vain.
    let items = part.items.iter().take(screen.rows + 1);
    Row {
        label: part.label.clone(),
        worth: part.worth,
        items: items
            .map(|item| screen.beside_a_label(item, limit))
            .collect(),
        shown: if is_warning {
            part.items.len().min(screen.rows)
        } else {
            0
        },
    }
}

fn quoted(view: &View<'_>, screen: Screen) -> Option<Row> {
    let lines = Quote::whole(&view.document.excerpts()).lines();
    let item = |line: &String| match line.strip_prefix("  ").unwrap_or(line) {
        heading if heading.starts_with('#') => Item::styled(DIM, heading),
        text => text.to_owned().into(),
    };
    let part = Part {
        title: String::new(),
        label: "In the file".to_owned(),
        items: lines.iter().map(item).collect(),
        worth: Worth::Instruction,
    };
    (!lines.is_empty()).then(|| row(&part, screen))
}

/// Gives each row one more item in turn, so that a long list hides no other. History gets what is left.
fn share_out(rows: &mut [Row], mut room: usize, screen: Screen) {
    room = room.saturating_sub(
        rows.iter()
            .flat_map(|row| &row.items[..row.shown])
            .map(Vec::len)
            .sum(),
    );
    for worth in [Worth::Instruction, Worth::History] {
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for row in rows.iter_mut().filter(|row| row.worth == worth) {
                let Some(item) = row.items.get(row.shown) else {
                    continue;
                };
                let lines = if row.shown == 0 {
                    screen.row(&row.label, item).len()
                } else {
                    item.len()
                };
                if lines <= room {
                    room -= lines;
                    row.shown += 1;
                    has_grown = true;
                }
            }
        }
    }
}

fn labelled(screen: Screen, label: &str, items: impl IntoIterator<Item = Item>) -> Vec<String> {
    let lines = items
        .into_iter()
        .flat_map(|item| screen.beside_a_label(&item, MAX_LEAD_LINES));
    screen.row(label, &lines.collect::<Vec<_>>())
}

fn head(view: &View<'_>, extras: &Extras, screen: Screen) -> Vec<String> {
    let topic = view
        .text_of(Kind::Topic)
        .filter(|_| !view.document.is_hand_written());
    let mut lines = labelled(
        screen,
        "Topic",
        topic.map(|topic| one_line(topic, 200).into()),
    );
    lines.extend(labelled(
        screen,
        "Branch",
        [opening::whereabouts(view, extras).into()],
    ));
    if view.document.is_blank() {
        lines.extend(labelled(
            screen,
            "Synced",
            extras.fetched.iter().map(|line| Item::styled(DIM, line)),
        ));
        return lines;
    }
    let written = &extras.measurement.written;
    let mut byline = match written.at.and_then(time_of) {
        Some(at) => ago(at.timestamp(), extras.now.timestamp()),
        None => "at an unknown time".to_owned(),
    };
    if let Some(author) = &written.author {
        byline.push_str(&format!(" by {}", one_line(author, 60)));
    }
    if let Some(sent) = &view.state.received {
        byline.push_str(&format!(
            "; sent by {} on {}",
            one_line(&sent.author, 60),
            sent.at.format(MOMENT)
        ));
    }
    let measured = opening::measured(view, extras)
        .into_iter()
        .map(|line| Item::styled(DIM, line));
    lines.extend(labelled(
        screen,
        "Written",
        std::iter::once(byline.into()).chain(measured),
    ));
    lines
}

fn foot(view: &View<'_>, extras: &Extras, screen: Screen) -> Vec<String> {
    if view.document.is_blank() {
        let mut lines = labelled(
            screen,
            "Notes",
            [Item::styled(DIM, opening::byline(view, extras))],
        );
        lines.extend(labelled(
            screen,
            "Last",
            opening::where_it_stopped(view, extras).map(Item::from),
        ));
        return lines;
    }
    let lead = |reading: Reading| match &reading {
        Reading::Found(lead) => {
            let code: String = lead.code.iter().map(|line| format!("\n{line}")).collect();
            format!(
                "{}{}{code}",
                notes::named(&lead.note),
                opening::marks(&lead.note, extras)
            )
            .into()
        }
        _ => Item::styled(DIM, opening::lead_or_pointer(&reading, "in the file")),
    };
    let confirm = opening::how_to_confirm(view).map(|line| Item::styled(DIM, line));
    let mut lines = labelled(screen, "Status", [lead(view.document.status())]);
    lines.extend(labelled(
        screen,
        "Next",
        std::iter::once(lead(view.document.first_step())).chain(confirm),
    ));
    lines
}
