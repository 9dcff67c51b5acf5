//! The commands that add, tick and withdraw notes.

use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{Outcome, interview, out, words};
use crate::model::text::one_line;
use crate::model::{Kind, Note, Problem, TaskState};
use crate::secrets;
use crate::session::{Draft, Intent, Workspace, select};

#[derive(clap::Args)]
pub struct Next {
    /// What to do, concretely enough for a newcomer to start
    #[arg(value_parser = words())]
    text: String,
    /// Put it before the other steps
    #[arg(long)]
    first: bool,
}

#[derive(clap::Args)]
pub struct Ask {
    /// The question to settle
    #[arg(value_parser = words(), required_unless_present = "none")]
    text: Option<String>,
    /// A possible answer; may be repeated
    #[arg(long, value_name = "X", value_parser = words(), allow_hyphen_values = true)]
    option: Vec<String>,
    /// What waits on it
    #[arg(long, value_name = "X", value_parser = words(), allow_hyphen_values = true)]
    impact: Option<String>,
    /// What was already tried
    #[arg(long, value_name = "X", value_parser = words(), allow_hyphen_values = true)]
    tried: Option<String>,
    /// Say that no decision is open
    #[arg(long, conflicts_with_all = ["text", "option", "impact", "tried"])]
    none: bool,
}

#[derive(clap::Args)]
#[command(override_usage = "git handoff decide [QUESTION] <TEXT> --why <X> [--over <X>]...")]
pub struct Decide {
    /// The question's number or a piece of its text; given alone, the decision itself
    #[arg(value_name = "QUESTION", value_parser = words())]
    first: String,
    /// What was decided
    #[arg(value_parser = words())]
    text: Option<String>,
    /// The reason; asked for on a terminal if missing
    #[arg(long, value_name = "X", value_parser = words(), allow_hyphen_values = true)]
    why: Option<String>,
    /// An option that was rejected; may be repeated
    #[arg(long, value_name = "X", value_parser = words(), allow_hyphen_values = true)]
    over: Vec<String>,
}

#[derive(clap::Args)]
pub struct Name {
    /// Its number (1, N1, Q1, D1), its task id, or a unique piece of its text
    #[arg(value_parser = words())]
    note: String,
}

#[derive(clap::Args)]
pub struct Any {
    /// The kind of note
    #[arg(value_parser = kinds(Kind::ALL), ignore_case = true)]
    kind: Kind,
    /// The note; with --state, a task's id updates that task
    #[arg(value_parser = words())]
    text: String,
    /// The reason
    #[arg(long, value_name = "X", value_parser = words(), allow_hyphen_values = true)]
    why: Option<String>,
    /// The file that it is about
    #[arg(long, value_name = "P", value_parser = words())]
    path: Option<String>,
    /// A task's state
    #[arg(long, value_name = "X", ignore_case = true, value_parser = PossibleValuesParser::new(TaskState::ALL.map(TaskState::name)).try_map(|name| TaskState::parse(&name).ok_or("unknown state")))]
    state: Option<TaskState>,
}

pub fn kinds(allowed: &'static [Kind]) -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(allowed.iter().map(|kind| kind.name()))
        .try_map(|name| Kind::parse(&name).ok_or("unknown kind"))
}

fn described(note: &Note) -> String {
    format!(
        "{}: {}",
        note.id().unwrap_or_else(|| note.kind.to_string()),
        one_line(&note.text, 100)
    )
}

/// Makes one change and prints the line that it returns.
fn change(
    workspace: &Workspace,
    change: impl FnMut(&mut Draft<'_>) -> Result<String>,
) -> Result<Outcome> {
    let (said, _) = out::progress(out::SCANNING, || workspace.transact(Intent::Edit, change))?;
    out::notices(workspace);
    out::line(said).map(|()| Outcome::Fine)
}

fn add(workspace: &Workspace, note: &Note, first: bool) -> Result<Outcome> {
    let (added, handoff) = out::progress(out::SCANNING, || {
        workspace.transact(Intent::Edit, |draft| Ok(draft.add(note.clone(), first)))
    })?;
    out::notices(workspace);
    if let Some(secret) = secrets::find(&note.full_text()).first() {
        out::warn(format!(
            "this holds what looks like {}; it is masked in exports, and stops a push or commit of the handoff",
            secret.what
        ));
    }
    // Opening a new session may have renumbered the steps.
    let added = handoff
        .document
        .open(added.kind)
        .find(|held| held.key() == added.key())
        .unwrap_or(&added);
    out::line(format!("Added {}", described(added))).map(|()| Outcome::Fine)
}

pub fn next(workspace: &Workspace, args: Next) -> Result<Outcome> {
    add(workspace, &Note::new(Kind::Next, args.text), args.first)
}

pub fn ask(workspace: &Workspace, args: Ask) -> Result<Outcome> {
    match args.text {
        Some(text) => add(
            workspace,
            &Note {
                options: args.option,
                impact: args.impact,
                tried: args.tried,
                ..Note::new(Kind::Question, text)
            },
            false,
        ),
        None => change(workspace, |draft| {
            draft
                .answer_none()
                .map(|()| "Open Decisions: none".to_owned())
        }),
    }
}

pub fn decide(workspace: &Workspace, args: Decide) -> Result<Outcome> {
    let (question, text) = args
        .text
        .map_or((None, args.first.clone()), |text| (Some(args.first), text));
    let find = |document: &_, name: &String| {
        select(document, name, &[Kind::Question], Some(Kind::Question))
    };
    if question.is_none() && text.trim_start_matches(['Q', 'q']).parse::<u32>().is_ok() {
        bail!(
            Problem::trouble(format!(
                "{text} names a question, and the decision is missing"
            ))
            .hint(format!(
                "git handoff decide {text} \"what was decided\" --why \"…\""
            ))
        );
    }
    let why = match args.why {
        Some(why) => Some(why),
        None if interview::is_possible() => {
            let handoff = workspace.read(Intent::Look)?;
            question
                .iter()
                .try_for_each(|name| find(&handoff.document, name).map(std::mem::drop))?;
            interview::ask("Why")?
        }
        None => bail!(Problem::trouble("a decision needs its reason").hint("add --why \"…\"")),
    };
    let decision = Note {
        why,
        rejected: args.over,
        ..Note::new(Kind::Decision, text)
    };
    change(workspace, |draft| {
        let question = question
            .as_ref()
            .map(|name| find(&draft.document, name))
            .transpose()?;
        let closed = question
            .as_ref()
            .and_then(|entry| entry.note.id())
            .map(|id| format!(" (closes {id})"))
            .unwrap_or_default();
        Ok(format!(
            "Added {}{closed}",
            described(&draft.decide(question.as_ref(), decision.clone())?)
        ))
    })
}

pub fn done(workspace: &Workspace, args: &Name) -> Result<Outcome> {
    change(workspace, |draft| {
        let entry = select(
            &draft.document,
            &args.note,
            &Kind::TICKABLE,
            Some(Kind::Next),
        )?;
        draft.tick(&entry);
        Ok(format!(
            "{} {}",
            if entry.note.done {
                "Already done,"
            } else {
                "Done"
            },
            described(&entry.note)
        ))
    })
}

pub fn drop(workspace: &Workspace, args: &Name) -> Result<Outcome> {
    change(workspace, |draft| {
        let entry = select(&draft.document, &args.note, Kind::ALL, None)?;
        draft.remove(std::slice::from_ref(&entry))?;
        Ok(format!("Dropped {}", described(&entry.note)))
    })
}

pub fn any(workspace: &Workspace, args: Any) -> Result<Outcome> {
    let is_task_id = args.kind == Kind::Task
        && args
            .text
            .to_uppercase()
            .strip_prefix("T-")
            .is_some_and(|number| number.parse::<u32>().is_ok());
    match (args.state, args.kind) {
        (Some(state), _) if is_task_id => {
            return change(workspace, |draft| {
                let task = select(&draft.document, &args.text, &[Kind::Task], None)?.note;
                draft.set_task_state(task.number.unwrap_or_default(), state);
                Ok(format!("{} [{}]", described(&task), state.name()))
            });
        }
        (None, _) if is_task_id => bail!(
            Problem::trouble(format!(
                "{} names a task, and its new state is missing",
                args.text
            ))
            .hint("add --state pending, in_progress or completed")
        ),
        (Some(_), kind) if kind != Kind::Task && kind != Kind::Milestone => {
            bail!(
                Problem::trouble("only a task or milestone has a state").hint("leave --state out")
            )
        }
        (_, Kind::Topic | Kind::Status) if args.why.is_some() || args.path.is_some() => {
            bail!(
                Problem::trouble(format!("a {} takes no --why or --path", args.kind))
                    .hint("put it in the text")
            )
        }
        _ => {}
    }
    // Typed from a subfolder or in full, a path is still stored from the top of the work tree.
    let from_top = |given: String| {
        let inside = std::path::Path::new(&given)
            .canonicalize()
            .ok()
            .and_then(|full| {
                Some(
                    full.strip_prefix(&workspace.repo.root)
                        .ok()?
                        .to_str()?
                        .replace('\\', "/"),
                )
            });
        inside.filter(|path| !path.is_empty()).unwrap_or(given)
    };
    let state = (args.kind == Kind::Task).then(|| args.state.unwrap_or(TaskState::Pending));
    let note = Note {
        why: args.why,
        path: args.path.map(from_top),
        state,
        done: args.state == Some(TaskState::Completed),
        ..Note::new(args.kind, args.text)
    };
    add(workspace, &note, false)
}
