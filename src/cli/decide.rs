//! `git handoff decide`

use anyhow::{Result, bail};

use super::notes::{On, change, described};
use super::outcome::Outcome;
use super::prompt;
use super::values::words;
use crate::document::Entry;
use crate::handoffs::{Selector, catalog};
use crate::model::{Kind, Note, Problem};
use crate::workspace::Workspace;

/// The arguments of `decide`.
#[derive(clap::Args)]
#[command(
    override_usage = "git handoff decide [QUESTION] <TEXT> --why <X> [--over <X>]... [--branch <B>] [--push]"
)]
pub struct Args {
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
    /// And send the handoff to the remote
    #[arg(long)]
    push: bool,
    #[command(flatten)]
    on: On,
}

fn find_question(selector: &Selector<'_>, name: Option<&str>) -> Result<Option<Entry>> {
    name.map(|name| selector.note(name, &[Kind::Question], Some(Kind::Question)))
        .transpose()
}

/// Records a decision, and closes the question that it answers.
pub fn run(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    let (question, text) = match &args.text {
        Some(text) => (Some(args.first.as_str()), text),
        None => (None, &args.first),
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
    if args.why.is_none() && !prompt::is_possible() {
        bail!(Problem::trouble("a decision needs its reason").hint("add --why \"…\""));
    }
    let mut decision = Note {
        why: args.why.clone(),
        rejected: args.over.clone(),
        ..Note::new(Kind::Decision, text)
    };
    if decision.why.is_none() {
        // Nobody should type a reason only to hear that the question does not exist.
        let handoff = catalog::resolve(workspace, workspace.load()?, args.on.branch.as_deref())?;
        find_question(&handoff.selector(workspace), question)?;
        decision.why = prompt::ask("Why")?;
    }
    args.on.and_push(workspace, args.push, |on| {
        change(workspace, on, |draft| {
            let question = find_question(&draft.selector(), question)?;
            let added = draft.decide(question.as_ref(), decision.clone())?;
            Ok(confirmation(&added, question.as_ref()))
        })
    })
}

fn confirmation(decision: &Note, question: Option<&Entry>) -> String {
    let added = described(decision);
    match question {
        Some(question) => format!("Added {added} (closes {})", described(&question.note)),
        None => format!("Added {added}"),
    }
}
