//! `git handoff finalize`

use anyhow::Result;

use super::{Outcome, interview, out, words};
use crate::model::{Kind, Note};
use crate::session::finalize::{self, Closing};
use crate::session::{Draft, Handoff, Intent, Keeping, Workspace};
use crate::share::push::Occasion;
use crate::{memory, share};

#[derive(clap::Args)]
pub struct Args {
    /// What the session was about; becomes the title
    #[arg(long, value_name = "X", value_parser = words())]
    topic: Option<String>,
    /// Where things stand, in a line
    #[arg(long, value_name = "X", value_parser = words(), allow_hyphen_values = true)]
    pub status: Option<String>,
    /// A next step; may be repeated
    #[arg(long, value_name = "X", value_parser = words(), allow_hyphen_values = true)]
    pub next: Vec<String>,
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
    /// Skip the project's hooks when committing or pushing
    #[arg(long)]
    no_verify: bool,
}

impl Args {
    fn notes(&self) -> Vec<Note> {
        let given = [
            (Kind::Topic, self.topic.as_slice()),
            (Kind::Status, self.status.as_slice()),
            (Kind::Next, &self.next),
        ];
        given
            .into_iter()
            .flat_map(|(kind, texts)| texts.iter().map(move |text| Note::new(kind, text)))
            .collect()
    }

    fn apply(&self, draft: &mut Draft<'_>) {
        self.notes()
            .into_iter()
            .for_each(|note| drop(draft.add(note, false)));
        let session = &mut draft.state.session;
        session.model = self.model.clone().or(session.model.take());
        for skill in &self.skill {
            session
                .skills
                .extend((!session.skills.contains(skill)).then(|| skill.clone()));
        }
    }
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Outcome> {
    // Saved on their own, so that a refusal further on loses none of it.
    if !args.notes().is_empty() || args.model.is_some() || !args.skill.is_empty() {
        workspace.transact(Intent::Amend, |draft| {
            args.apply(draft);
            Ok(())
        })?;
    }
    if args.no_open_decisions {
        workspace.transact(Intent::Amend, |draft| draft.answer_none())?;
    }
    let converses = !args.yes && interview::is_possible() && !finalize::is_needless(workspace)?;
    if converses {
        interview::hold(workspace, args)?;
    }
    let (closing, handoff) = out::progress(out::SCANNING, || {
        finalize::finalize(workspace, args.strict || workspace.settings.strict)
    })?;
    out::notices(workspace);
    let to_stderr = |line: String| {
        out::tell(line);
        Ok(())
    };
    match &closing {
        Closing::NothingToHandOff => {
            let commits = if handoff.snapshot.head.commit.is_none() {
                "no commits yet"
            } else {
                "no commits in this session"
            };
            out::line(format!(
                "Nothing to hand off: {commits}, no changes and no notes."
            ))?;
            return Ok(Outcome::Fine);
        }
        Closing::Stopped(findings) => {
            super::check::print(&workspace.path, findings, to_stderr)?;
            return Err(crate::model::Problem::refusal(
                "not finalized: strict mode stops at any finding",
            )
            .hint("mend them and run this again; your answers are saved")
            .into());
        }
        Closing::Unchanged => out::line("Nothing has changed since the last finalize.")?,
        Closing::Finalized { findings, archived } => {
            super::check::print(
                &workspace.path,
                if converses { &[] } else { findings },
                to_stderr,
            )?;
            let masked = handoff.clone().masked();
            memory::index::write_pointer(workspace, &masked).unwrap_or_else(|error| {
                out::warn(format!("the resume pointer was not written: {error:#}"))
            });
            let (templates, view) = (
                workspace.templates()?,
                masked.view(workspace.settings.language),
            );
            out::line(
                format!(
                    "{}\n---\n\n{}\n---\n ",
                    templates.format("summary", &view)?,
                    templates.format("prompt", &view)?
                )
                .trim_end(),
            )?;
            if !archived {
                out::tell(
                    "the git directory is read-only; the next run that can write it will archive this handoff",
                );
            }
        }
    }
    hand_over(
        workspace,
        args,
        &handoff,
        matches!(closing, Closing::Finalized { .. }),
    )
}

fn hand_over(
    workspace: &Workspace,
    args: &Args,
    handoff: &Handoff,
    is_fresh: bool,
) -> Result<Outcome> {
    let verify = super::share::verify_unless(args.no_verify);
    if args.commit {
        match share::commit::commit(workspace, handoff, verify)? {
            Some(path) => out::line(format!(
                "Committed {path}; it travels with your next `git push`."
            ))?,
            None => out::line("This handoff is committed already.")?,
        }
    }
    if args.push || workspace.settings.sync {
        let occasion = if args.push {
            Occasion::Asked
        } else {
            Occasion::Automatic
        };
        match super::share::send(
            workspace,
            &share::push::Request {
                remote: None,
                with_work: false,
                verify,
                occasion,
            },
        ) {
            // `sync` is a convenience, and being offline must not fail the finalize.
            Err(error) if !args.push => {
                out::warn(format!("the handoff is still only in this clone: {error}"));
                out::hints(&error);
            }
            sent => return sent,
        }
    } else if is_fresh && !args.commit {
        let id = handoff
            .state
            .finalized
            .as_ref()
            .map(|finalized| finalized.id)
            .unwrap_or_default();
        let way = if handoff.keeping == Keeping::Tracked {
            format!("commit {} to share it", workspace.path)
        } else {
            "`git handoff push` or `finalize --commit` shares it".to_owned()
        };
        out::line(format!(
            "Finalized as {id}. It is only in this clone; {way}."
        ))?;
    }
    Ok(Outcome::Fine)
}
