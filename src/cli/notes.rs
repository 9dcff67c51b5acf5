//! The commands that add, tick and withdraw notes.

use std::path::Path;

use anyhow::{Result, bail};
use strum::VariantArray;

use super::out;
use super::outcome::Outcome;
use super::values::{task_states, words};
use crate::document::Entry;
use crate::handoffs::catalog;
use crate::model::text::{count, one_line};
use crate::model::{Ending, Kind, Note, Problem, TaskState};
use crate::secrets;
use crate::session::{Changed, HandoffMut, Target, purge};
use crate::share::other_branch;
use crate::team::addressed;
use crate::workspace::Workspace;

/// The branch whose handoff a note command changes.
#[derive(clap::Args)]
pub struct On {
    /// Change this branch's handoff, without checking it out
    #[arg(long, value_name = "B", value_parser = words())]
    pub branch: Option<String>,
    /// The change is to be sent at once, so nobody need be told how.
    #[arg(skip)]
    pub is_sent: bool,
}

impl On {
    /// Runs a command on this branch, and with `push` sends the handoff afterwards.
    pub fn and_push(
        &self,
        workspace: &Workspace,
        push: bool,
        command: impl FnOnce(&On) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let outcome = command(&On {
            branch: self.branch.clone(),
            is_sent: push,
        })?;
        if push {
            super::share::send_note(workspace, self.branch.as_deref())?;
        }
        Ok(outcome)
    }
}

/// The arguments of `next`.
#[derive(clap::Args)]
pub struct Next {
    /// What to do, concretely enough for a newcomer to start
    #[arg(value_parser = words(), required = true)]
    text: Vec<String>,
    /// Put it before the other steps
    #[arg(long)]
    first: bool,
    #[command(flatten)]
    on: On,
}

/// The arguments of `ask`.
#[derive(clap::Args)]
pub struct Ask {
    /// The question to settle
    #[arg(value_parser = words(), required_unless_present = "none")]
    text: Vec<String>,
    /// A possible answer; may be repeated
    #[arg(long, value_name = "X", value_parser = words(), allow_hyphen_values = true)]
    option: Vec<String>,
    /// What waits on it
    #[arg(long, value_name = "X", value_parser = words(), allow_hyphen_values = true)]
    impact: Option<String>,
    /// What was already tried
    #[arg(long, value_name = "X", value_parser = words(), allow_hyphen_values = true)]
    tried: Option<String>,
    /// Who is to answer, by name or address; may be repeated
    #[arg(long, value_name = "WHO", value_parser = words())]
    to: Vec<String>,
    /// Say that no decision is open
    #[arg(long, conflicts_with_all = ["text", "to", "option", "impact", "tried"])]
    none: bool,
    /// And send the handoff to the remote
    #[arg(long)]
    push: bool,
    #[command(flatten)]
    on: On,
}

/// The arguments of `done`.
#[derive(clap::Args)]
pub struct Choice {
    /// Each note's number (1, N1), its task id, or a unique piece of its text
    #[arg(value_name = "NOTE", value_parser = words(), required = true)]
    notes: Vec<String>,
    #[command(flatten)]
    on: On,
}

/// The arguments of `drop`.
#[derive(clap::Args)]
pub struct Dropping {
    /// Each note's number (1, N1, Q1, D1), its task id, a unique piece of its text, or a check's command
    #[arg(value_name = "NOTE", value_parser = words(), required_unless_present = "all")]
    notes: Vec<String>,
    /// Drop every open step and question of a finished branch; its reasons stay
    #[arg(long, requires = "branch", conflicts_with = "notes")]
    all: bool,
    #[command(flatten)]
    on: On,
    /// Take the words for a secret, and erase it for good from every handoff and draft in this clone
    #[arg(long, conflicts_with = "branch")]
    purge: bool,
}

/// The arguments of `note`.
#[derive(clap::Args)]
#[command(after_help = kinds_help(), override_usage = "git handoff note [OPTIONS] [KIND] <TEXT>...")]
pub struct Any {
    /// A kind from the list below, then the note. With no kind, it is plain text under Key Context. With --state, the
    /// id or words of a task, or a milestone's words, update it
    #[arg(value_name = "TEXT", value_parser = words(), required = true)]
    words: Vec<String>,
    /// The reason
    #[arg(long, value_name = "X", value_parser = words(), allow_hyphen_values = true)]
    why: Option<String>,
    /// The file that it is about
    #[arg(long, value_name = "P", value_parser = words())]
    path: Option<String>,
    /// A task's state
    #[arg(long, value_name = "X", ignore_case = true, value_parser = task_states())]
    state: Option<TaskState>,
    #[command(flatten)]
    on: On,
}

fn kinds_help() -> String {
    let lines = Kind::VARIANTS
        .iter()
        .map(|kind| format!("\n    {:<14}{}", kind.name(), kind.purpose()));
    format!("Kinds:\n{}", lines.collect::<String>())
}

/// Names a note in a confirmation.
pub fn described(note: &Note) -> String {
    let name = note.name().unwrap_or_else(|| note.kind.to_string());
    format!("{name}: {}", one_line(&note.text, 100))
}

fn edit<T>(
    workspace: &Workspace,
    on: &On,
    change: impl FnMut(&mut HandoffMut<'_>) -> Result<T>,
) -> Result<Changed<T>> {
    let changed = out::scanning(|| match &on.branch {
        Some(branch) => other_branch::edit(&Target::of(workspace, Some(branch))?, change),
        None => workspace.edit(change),
    })?;
    out::notices(workspace);
    Ok(changed)
}

/// Sync sends a branch's notes only with its commits.
fn say_how_to_send(workspace: &Workspace, on: &On) {
    if let Some(branch) = on
        .branch
        .as_ref()
        .filter(|_| workspace.has_remote() && !on.is_sent)
    {
        out::tell(format!(
            "to send it: git handoff push --branch {}",
            shell_words::quote(branch)
        ));
    }
}

/// Makes one change and prints the line that it returns.
pub fn change(
    workspace: &Workspace,
    on: &On,
    change: impl FnMut(&mut HandoffMut<'_>) -> Result<String>,
) -> Result<Outcome> {
    out::line(edit(workspace, on, change)?.value)?;
    say_how_to_send(workspace, on);
    Ok(Outcome::Fine)
}

/// Says, once it is saved, that a text will not be shown or sent as it is.
pub fn warn_of_a_secret(text: &str) {
    if let Some(secret) = secrets::find(text).first() {
        out::warn(format!(
            "this holds what looks like {}; it is masked in exports, and stops a push or commit of the handoff",
            secret.what
        ));
    }
}

fn add(workspace: &Workspace, on: &On, note: &Note) -> Result<Outcome> {
    let outcome = change(workspace, on, |draft| {
        let old = draft
            .document()
            .of(note.kind)
            .next()
            .filter(|_| note.kind.is_single())
            .cloned();
        let added = described(&draft.add(note.clone()));
        Ok(
            match old.filter(|old| !draft.document().words().contains(&old.id_by_words())) {
                Some(old) => format!("Added {added}\n  in place of: {}", one_line(&old.text, 100)),
                None => format!("Added {added}"),
            },
        )
    })?;
    warn_of_a_secret(&note.full_text());
    Ok(outcome)
}

/// Adds a next step.
pub fn next(workspace: &Workspace, args: &Next) -> Result<Outcome> {
    let step = Note::new(Kind::Next, args.text.join(" "));
    if !args.first {
        return add(workspace, &args.on, &step);
    }
    let changed = edit(workspace, &args.on, |draft| {
        Ok(draft.put_first_and_count(&step))
    })?;
    warn_of_a_secret(&step.text);
    out::line(format!("Added {}", described(&changed.value)))?;
    // The other steps have new numbers.
    let handoff = changed.handoff.masked();
    for other in handoff
        .document
        .open(Kind::Next)
        .filter(|other| other.number != changed.value.number)
    {
        out::line(format!("  then {}", described(other)))?;
    }
    say_how_to_send(workspace, &args.on);
    Ok(Outcome::Fine)
}

/// Opens a decision, or says that none is open.
pub fn ask(workspace: &Workspace, args: &Ask) -> Result<Outcome> {
    args.on.and_push(workspace, args.push, |on| {
        if args.none {
            return change(workspace, on, |draft| {
                draft.answer_none()?;
                Ok("Open Decisions: none".to_owned())
            });
        }
        let question = Note {
            options: args.option.clone(),
            impact: args.impact.clone(),
            tried: args.tried.clone(),
            to: (!args.to.is_empty()).then(|| args.to.join("; ")),
            ..Note::new(Kind::Question, args.text.join(" "))
        };
        let outcome = add(workspace, on, &question)?;
        if let Some(to) = &question.to {
            for name in addressed::strangers(workspace, to).unwrap_or_default() {
                out::warn(format!(
                    "\"{}\" matches no known author; it reaches only someone with that user.name or user.email",
                    one_line(&name, 60)
                ));
            }
            if on.branch.is_none() && !on.is_sent && workspace.has_remote() {
                out::tell("to send it: git handoff push");
            }
        }
        Ok(outcome)
    })
}

/// Ticks notes.
pub fn done(workspace: &Workspace, args: &Choice) -> Result<Outcome> {
    change(workspace, &args.on, |draft| {
        let entries = draft
            .selector()
            .notes(&args.notes, &Kind::TICKABLE, Some(Kind::Next))?;
        draft.tick(&entries);
        let line = |entry: &Entry| {
            let verb = if entry.note.done {
                "Already done,"
            } else {
                "Done"
            };
            format!("{verb} {}", described(&entry.note))
        };
        Ok(entries.iter().map(line).collect::<Vec<_>>().join("\n"))
    })
}

/// Removes notes, and results of checks.
pub fn drop(workspace: &Workspace, args: &Dropping) -> Result<Outcome> {
    if args.purge {
        return purge(workspace, &args.notes);
    }
    change(workspace, &args.on, |draft| {
        let selector = draft.selector();
        let mut commands = Vec::new();
        let mut names = Vec::new();
        let mut plain = Vec::new();
        for name in &args.notes {
            let check = selector.check(name);
            if check.as_ref() != Some(name)
                && let Some(item) = selector.plain(name)?
            {
                plain.push(item);
            } else if let Some(command) = check {
                commands.push(command);
            } else {
                names.push(name.clone());
            }
        }
        let mut entries = selector.notes(&names, Kind::VARIANTS, None)?;
        if args.all {
            let is_left = |entry: &&Entry| {
                matches!(entry.note.kind, Kind::Next | Kind::Question)
                    && entry.note.is_open()
                    && entry.note.home().is_none()
            };
            entries.extend(draft.document().entries().iter().filter(is_left).cloned());
        }
        if entries.is_empty() && commands.is_empty() && plain.is_empty() {
            return Ok("No step or question is open there.".to_owned());
        }
        let mut lines = Vec::new();
        for command in commands {
            draft.drop_check(&command)?;
            lines.push(format!("Dropped the result of `{command}`"));
        }
        if !entries.is_empty() {
            draft.remove(&entries, Ending::Dropped)?;
        }
        lines.extend(
            entries
                .iter()
                .map(|entry| format!("Dropped {}", described(&entry.note))),
        );
        for item in plain {
            draft.change_plain(&item, None)?;
            lines.push(format!("Dropped note: {}", one_line(&item, 100)));
        }
        Ok(lines.join("\n"))
    })
}

/// Gives a note other words, in its place.
pub fn reword(workspace: &Workspace, on: &On, name: &str, text: &str) -> Result<Outcome> {
    let outcome = change(workspace, on, |draft| {
        if let Some(item) = draft.selector().plain(name)? {
            draft.change_plain(&item, Some(text))?;
            return Ok(format!("Reworded note: {}", one_line(text, 100)));
        }
        let entry = draft.selector().note(name, Kind::VARIANTS, None)?;
        Ok(format!(
            "Reworded {}",
            described(&draft.reword(&entry, text)?)
        ))
    })?;
    warn_of_a_secret(text);
    Ok(outcome)
}

fn purge(workspace: &Workspace, secrets: &[String]) -> Result<Outcome> {
    let purged = purge::erase(workspace, secrets)?;
    if purged.copies == 0 {
        bail!(
            Problem::refusal("no handoff in this clone holds that text")
                .hint("give the secret exactly, in single quotes")
        );
    }
    let handoff = workspace.load_and_scan()?.masked();
    if crate::memory::index::has_pointer(workspace)? {
        crate::memory::index::write_pointer(workspace, &handoff)?;
    }
    for other in &purged.other_work_trees {
        if crate::memory::index::has_pointer(other)? {
            crate::memory::index::write_pointer(other, &other.load()?.masked())?;
        }
    }
    let copies = if purged.copies == 1 { "copy" } else { "copies" };
    out::line(format!(
        "Dropped {}, and erased the text from {} {copies}.",
        count(purged.notes, "note"),
        purged.copies
    ))?;
    for branch in &purged.shared_on {
        out::hint(format!(
            "it was also shared; to withdraw it: git handoff push --delete --branch {}",
            shell_words::quote(branch)
        ));
    }
    if !purged.not_reached.is_empty() {
        bail!(
            Problem::refusal(format!(
                "the text may still be in {}",
                purged.not_reached.join("; ")
            ))
            .hint("mend that, then run this again")
        );
    }
    if purge::is_held(secrets, &handoff.document)? {
        bail!(
            Problem::refusal(format!("git has put the text back into {}, from a commit's message, a stash, a file's name or a TODO line", workspace.path))
                .hint("remove it there, then run this again")
        );
    }
    Ok(Outcome::Fine)
}

/// Splits `note`'s words into the kind that they open with, if any, and the text.
fn kind_and_text(words: &[String]) -> Result<(Option<Kind>, String)> {
    let Some((first, rest)) = words.split_first() else {
        return Ok((None, String::new()));
    };
    // "Next week Bob is away" is a sentence.
    let kind = Kind::parse(first).filter(|kind| rest.len() <= 1 || kind.name() == first);
    if kind.is_some() && rest.is_empty() {
        bail!(
            Problem::trouble(format!("{first} names a kind, and the note is missing"))
                .hint(format!("git handoff note {first} \"…\""))
        );
    }
    // One bare word before a quoted text is meant as a kind.
    if kind.is_none() && !first.contains(' ') && matches!(rest, [text] if text.contains(' ')) {
        let nearness = |kind: &&Kind| strsim::levenshtein(kind.name(), &first.to_lowercase());
        let nearest = Kind::VARIANTS
            .iter()
            .min_by_key(nearness)
            .filter(|kind| nearness(kind) <= 2);
        let way_out = match nearest {
            Some(kind) => format!("did you mean `{kind}`?"),
            None => "`git handoff note -h` lists the kinds; with none, the note is plain text"
                .to_owned(),
        };
        bail!(
            Problem::trouble(format!("{} is no kind of note", one_line(first, 40))).hint(way_out)
        );
    }
    Ok((kind, if kind.is_some() { rest } else { words }.join(" ")))
}

fn add_plain(workspace: &Workspace, args: &Any, text: &str) -> Result<Outcome> {
    if args.why.is_some() || args.path.is_some() || args.state.is_some() {
        bail!(
            Problem::trouble("a note with no kind takes no --why, --path or --state")
                .hint("name one first, as in `git handoff note gotcha \"…\" --why \"…\"`")
        );
    }
    let outcome = change(workspace, &args.on, |draft| {
        draft.add_plain(text);
        Ok(format!("Added note: {}", one_line(text, 100)))
    })?;
    warn_of_a_secret(text);
    Ok(outcome)
}

/// Adds a note of any kind, or of none.
pub fn any(workspace: &Workspace, args: Any) -> Result<Outcome> {
    let (kind, text) = kind_and_text(&args.words)?;
    let Some(kind) = kind else {
        return add_plain(workspace, &args, &text);
    };
    let is_task_id = text
        .to_uppercase()
        .strip_prefix("T-")
        .is_some_and(|number| number.parse::<u32>().is_ok());
    if kind == Kind::Task && is_task_id {
        return update_task(workspace, &args.on, &text, args.state);
    }
    if args.state.is_some() && !matches!(kind, Kind::Task | Kind::Milestone) {
        bail!(Problem::trouble("only a task or milestone has a state").hint("leave --state out"));
    }
    if kind.is_single() && (args.why.is_some() || args.path.is_some()) {
        bail!(
            Problem::trouble(format!("a {} takes no --why or --path", kind))
                .hint("put it in the text")
        );
    }
    let mut note = Note {
        why: args.why,
        path: args.path.map(|path| from_top(workspace, path)),
        done: args.state == Some(TaskState::Completed),
        ..Note::new(kind, text)
    };
    if kind == Kind::Task {
        note.state = Some(args.state.unwrap_or(TaskState::Pending));
    }
    if let Some(state) = args.state
        && catalog::resolve(workspace, workspace.load()?, args.on.branch.as_deref())?
            .document
            .notes()
            .any(|held| held.reads_like(&note))
    {
        return change(workspace, &args.on, |draft| {
            let updated = draft.update_by_words(&note, state);
            Ok(format!("{} [{}]", described(&updated), state.name()))
        });
    }
    add(workspace, &args.on, &note)
}

fn update_task(
    workspace: &Workspace,
    on: &On,
    id: &str,
    state: Option<TaskState>,
) -> Result<Outcome> {
    let Some(state) = state else {
        bail!(
            Problem::trouble(format!("{id} names a task, and its new state is missing"))
                .hint("add --state pending, in_progress or completed")
        )
    };
    change(workspace, on, |draft| {
        let task = draft.selector().note(id, &[Kind::Task], None)?;
        draft.set_state_of(&task, state);
        Ok(format!("{} [{}]", described(&task.note), state.name()))
    })
}

/// Typed from a subfolder or in full, a path is still stored from the top of the work tree.
fn from_top(workspace: &Workspace, given: String) -> String {
    let Ok(full) = dunce::canonicalize(&given) else {
        return given;
    };
    match full
        .strip_prefix(&workspace.repo.root)
        .ok()
        .and_then(Path::to_str)
    {
        Some(inside) if !inside.is_empty() => inside.replace('\\', "/"),
        _ => given,
    }
}
