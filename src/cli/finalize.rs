//! `git handoff finalize`

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::interview::{self, Answered};
use super::outcome::Outcome;
use super::values::{verify_unless, words};
use super::{check, notes, out, prompt, status};
use crate::check::Finding;
use crate::document::Document;
use crate::document::inline::{code, decode};
use crate::handoffs::Handoff;
use crate::model::text::{count, some_of};
use crate::model::{FileChange, Kind, Note, Problem};
use crate::session::finalize::{self, Finalizing, Strictness};
use crate::session::wrap_up::WrapUp;
use crate::session::{Changed, Target, lint};
use crate::share::options::{Occasion, PushOptions};
use crate::store::files;
use crate::workspace::{Visibility, Workspace};
use crate::{agent, memory, share};

/// Far more than a reader takes in.
const MAX_WRAP_UP_BYTES: u64 = 64_000;

/// The arguments of `finalize`.
#[derive(clap::Args)]
pub struct Args {
    /// Take the whole wrap-up from this Markdown file, or with - from stdin; asks nothing
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// What the session was about; becomes the title
    #[arg(long, value_name = "X", value_parser = words())]
    topic: Option<String>,
    /// Where things stand, in a line
    #[arg(long, value_name = "X", value_parser = words(), allow_hyphen_values = true)]
    status: Option<String>,
    /// A next step, which goes before those that are there; may be repeated
    #[arg(long, value_name = "X", value_parser = words(), allow_hyphen_values = true)]
    next: Vec<String>,
    /// Say that no decision is open
    #[arg(long)]
    no_open_decisions: bool,
    /// The model that did the work
    #[arg(long, value_name = "X", value_parser = words())]
    model: Option<String>,
    /// A skill or plugin that was active; may be repeated
    #[arg(long, value_name = "X", value_parser = words())]
    skill: Vec<String>,
    /// Ask nothing
    #[arg(long, short)]
    yes: bool,
    /// Stop if `check` finds anything
    #[arg(long)]
    strict: bool,
    /// Commit a copy under memory/handoffs/, and nothing else
    #[arg(long)]
    commit: bool,
    /// Send the handoff to the remote
    #[arg(long)]
    push: bool,
    /// Skip the project's hooks when committing
    #[arg(long)]
    no_verify: bool,
}

/// Everything that `finalize` writes, in order. A refusal at one step keeps what the earlier ones wrote.
pub fn run(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    finalize::require_own_file(workspace)?;
    let before = workspace.load()?;

    // 1. What the flags and --from say goes into the handoff, and then each answer on a terminal as it is given.
    // Each write refreshes the blocks and has git ignore a new file.
    let strictness = if args.strict || workspace.settings.strict {
        Strictness::Strict
    } else {
        Strictness::Lenient
    };
    save_wrap_up(workspace, args, strictness)?;
    let converses = !args.yes
        && args.from.is_none()
        && prompt::is_possible()
        && !finalize::is_needless(workspace)?;
    if converses {
        interview::hold(
            workspace,
            &Answered {
                status: args.status.is_some(),
                next: &args.next,
                open_decisions: args.no_open_decisions,
            },
        )?;
    }

    // 2. The file gets fresh blocks and the `finalized` mark, and the store archives it. See `finalize::close`.
    let Changed {
        value: finalizing,
        handoff,
    } = out::scanning(|| finalize::close(workspace, strictness))?;
    out::notices(workspace);
    match finalizing {
        Finalizing::NothingToHandOff => {
            forget_quotes(workspace, &handoff);
            return say_nothing_to_hand_off(&handoff);
        }
        Finalizing::Stopped => {
            print_findings(workspace, &handoff)?;
            bail!(
                Problem::refusal("not finalized: strict mode stops at any finding")
                    .hint("mend them and run this again; your answers are saved")
            );
        }
        Finalizing::Unchanged => out::line("Nothing has changed since the last finalize.")?,
        Finalizing::Archived | Finalizing::Marked => print_findings(workspace, &handoff)?,
    }

    // 3. What agents were asked, and answered, is forgotten, unless they are still at work.
    forget_quotes(workspace, &handoff);

    // 4. Only if the session was closed: resume-point.md and the index in MEMORY.md.
    if finalizing.has_closed() {
        let masked = handoff.clone().masked();
        if let Err(error) = memory::index::write_pointer(workspace, &masked) {
            out::warn(format!("the resume pointer was not written: {error:#}"));
        }
        // Whoever has just typed or written all of it needs only to see how it stands.
        if out::screen().is_some() || args.from.is_some() {
            print_outline(&masked)?;
            let changes = changed_numbers(&before.document, &masked.document);
            if !changes.is_empty() {
                out::tell(some_of(&changes, 6));
            }
        } else {
            print_summary(workspace, &masked)?;
            print_new_numbers(&before.document, &masked.document)?;
            if let Some(files) = uncommitted(&masked) {
                out::line(format!("Left uncommitted: {files}."))?;
            }
        }
        if finalizing == Finalizing::Marked {
            out::tell(
                "the git directory is read-only; the next run that can write it will archive this handoff",
            );
        }
        let lasting = memory::remember::promotable(&masked.document).len();
        if converses && lasting > 0 {
            out::hint(format!(
                "to move {} with a reason to lasting memory: git handoff remember --promote",
                count(lasting, "note")
            ));
        }
    }

    // 5. With --commit, a commit of a copy, or of the file itself if it is tracked.
    if args.commit {
        commit(workspace, args, &handoff)?;
    }

    // 6. With --push or handoff.sync, the branch's ref on the remote, after its notes are merged into the file.
    if args.push || workspace.settings.sync {
        push(workspace, args)?;
    } else if finalizing.has_closed() && !args.commit {
        say_only_here(&handoff)?;
    }
    Ok(Outcome::Fine)
}

/// Where the store is read-only, the agent's hook does this at the end of the turn.
fn forget_quotes(workspace: &Workspace, handoff: &Handoff) {
    let _ = agent::quotes::clear_at_finalize(workspace, &handoff.snapshot.head);
}

fn read_wrap_up(path: &Path) -> Result<WrapUp> {
    let cannot_read = || format!("cannot read {}", path.display());
    let source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(std::io::stdin()),
        _ => Box::new(std::fs::File::open(path).with_context(cannot_read)?),
    };
    let mut bytes = Vec::new();
    source
        .take(MAX_WRAP_UP_BYTES + 1)
        .read_to_end(&mut bytes)
        .with_context(cannot_read)?;
    if bytes.len() as u64 > MAX_WRAP_UP_BYTES {
        bail!(
            Problem::refusal(format!(
                "the wrap-up is over {} kB",
                MAX_WRAP_UP_BYTES / 1000
            ))
            .hint("nothing was saved; keep to what the next session needs")
        );
    }
    let wrap_up = WrapUp::parse(&files::decode(path, &bytes)?.0)?;
    if wrap_up.is_empty() {
        bail!(
            Problem::refusal("the wrap-up is empty")
                .hint("write at least a `Status:` line, or leave --from out")
        );
    }
    Ok(wrap_up)
}

/// Saves all that was given, or nothing. Changed notes reopen a finalized session, so that its commits are closed
/// again with them.
fn save_wrap_up(workspace: &Workspace, args: &Args, strictness: Strictness) -> Result<()> {
    let mut wrap_up = args
        .from
        .as_deref()
        .map(read_wrap_up)
        .transpose()?
        .unwrap_or_default();
    let mut notes = Vec::new();
    notes.extend(args.topic.iter().map(|text| Note::new(Kind::Topic, text)));
    notes.extend(args.status.iter().map(|text| Note::new(Kind::Status, text)));
    notes.extend(args.next.iter().map(|text| Note::new(Kind::Next, text)));
    wrap_up.prefer(notes);
    // Words that were only given as flags are kept when the rest is refused, since they are in no file.
    let is_all_or_nothing = args.from.is_some();
    wrap_up.has_no_open_decisions |= is_all_or_nothing && args.no_open_decisions;
    if !wrap_up.is_empty() || args.model.is_some() || !args.skill.is_empty() {
        workspace.amend(|draft| {
            wrap_up.apply(draft)?;
            if let Some(model) = &args.model {
                draft.record_model(model);
            }
            for skill in &args.skill {
                draft.record_skill(skill);
            }
            if is_all_or_nothing && strictness == Strictness::Strict {
                refuse_findings(&finalize::what_would_stop(draft)?)?;
            }
            Ok(())
        })?;
    }
    if args.no_open_decisions {
        workspace.amend(|draft| draft.answer_none())?;
    }
    notes::warn_of_a_secret(&wrap_up.words());
    if !wrap_up.unplaced.is_empty() {
        let names: Vec<_> = wrap_up
            .unplaced
            .iter()
            .map(|name| format!("\"{name}\""))
            .collect();
        out::tell(format!(
            "could not place {}; kept as plain text under Key Context",
            some_of(&names, 8)
        ));
    }
    Ok(())
}

fn refuse_findings(findings: &[Finding]) -> Result<()> {
    if findings.is_empty() {
        return Ok(());
    }
    let mut problem = Problem::refusal("nothing was saved: strict mode stops at any finding");
    for finding in findings {
        problem = problem.hint(format!("{} [{}]", finding.message, finding.rule));
    }
    Err(problem.into())
}

fn say_nothing_to_hand_off(handoff: &Handoff) -> Result<Outcome> {
    let commits = match handoff.snapshot.head.commit {
        None => "no commits yet",
        Some(_) => "no commits in this session",
    };
    out::line(format!(
        "Nothing to hand off: {commits}, no changes and no notes."
    ))?;
    Ok(Outcome::Fine)
}

fn print_findings(workspace: &Workspace, handoff: &Handoff) -> Result<()> {
    for finding in lint::of_handoff(workspace, handoff)? {
        // On a terminal, the outline that follows says what is missing.
        let is_in_the_outline = ["no-next-step", "open-decisions"].contains(&finding.rule);
        if out::screen().is_none() || !is_in_the_outline || handoff.state.finalized.is_none() {
            out::tell(check::describe(&workspace.path, &finding));
        }
    }
    Ok(())
}

fn print_summary(workspace: &Workspace, handoff: &Handoff) -> Result<()> {
    let templates = workspace.templates()?;
    let view = handoff.view(workspace.settings.language);
    let summary = templates.format("summary", &view, Vec::new())?;
    let prompt = templates.format("prompt", &view, Vec::new())?;
    out::line(decode(&format!("{summary}\n---\n\n{prompt}\n---")))
}

/// Names the uncommitted files, if there are any.
fn uncommitted(handoff: &Handoff) -> Option<String> {
    let files = FileChange::by_weight(&handoff.snapshot.uncommitted);
    let names: Vec<_> = files
        .iter()
        .map(|file| code(&file.path.to_string()))
        .collect();
    (!names.is_empty()).then(|| some_of(&names, 4))
}

fn print_outline(handoff: &Handoff) -> Result<()> {
    if out::screen().is_some() {
        out::line("")?;
    }
    status::row(
        "Left",
        uncommitted(handoff).map(|files| format!("uncommitted: {files}")),
    )?;
    status::print_notes(&handoff.document)
}

/// Says of each open step that was there before, and has another number now, which.
fn changed_numbers(before: &Document, after: &Document) -> Vec<String> {
    let by_id = before.by_id();
    let change = |step: &Note| {
        let (old, new) = (by_id.get(&step.id())?.note.number?, step.number?);
        (old != new).then(|| format!("N{old} is now N{new}"))
    };
    after.open(Kind::Next).filter_map(change).collect()
}

/// Shows the steps if counting them again has changed a number.
fn print_new_numbers(before: &Document, after: &Document) -> Result<()> {
    if changed_numbers(before, after).is_empty() {
        return Ok(());
    }
    out::line("The steps have new numbers:")?;
    for step in after.open(Kind::Next) {
        out::line(format!("  {}", notes::described(step)))?;
    }
    Ok(())
}

fn commit(workspace: &Workspace, args: &Args, handoff: &Handoff) -> Result<()> {
    match share::commit::commit(workspace, handoff, verify_unless(args.no_verify))? {
        Some(path) if workspace.repo.is_jj() => out::line(format!(
            "Wrote {path}; jj records it with the working copy."
        )),
        Some(path) => out::line(format!(
            "Committed {path}; it travels with your next `git push`."
        )),
        None => out::line("This handoff is committed already."),
    }
}

fn push(workspace: &Workspace, args: &Args) -> Result<()> {
    let occasion = if args.push {
        Occasion::Asked
    } else {
        Occasion::Automatic
    };
    let options = PushOptions {
        remote: None,
        with_work: false,
        verify: verify_unless(args.no_verify),
        occasion,
        deadline: None,
    };
    match Target::of(workspace, None).and_then(|target| super::share::send(&target, &options)) {
        // `sync` is a convenience, and being offline must not fail the finalize.
        Err(error) if occasion == Occasion::Automatic => {
            out::warn(format!("the handoff is still only in this clone: {error}"));
            out::hints(&error);
            Ok(())
        }
        sent => sent,
    }
}

fn say_only_here(handoff: &Handoff) -> Result<()> {
    let id = handoff
        .state
        .finalized
        .as_ref()
        .map(|finalized| finalized.id)
        .unwrap_or_default();
    let way = match handoff.visibility {
        Visibility::Tracked => format!("commit {} to share it", handoff.place),
        Visibility::Private | Visibility::Exposed => {
            "`git handoff push` or `finalize --commit` shares it".to_owned()
        }
    };
    out::wrapped(format!(
        "Finalized as {id}. It is only in this clone; {way}."
    ))
}
