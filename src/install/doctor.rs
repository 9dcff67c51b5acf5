//! Checks that the hooks really fire, and everything they rest on.

use std::path::PathBuf;

use anyhow::Result;

use super::site::{self, Folder, Site};
use crate::model::text::count;
use crate::model::{Diagnosis, GitHook, MAX_HANDOFF_BYTES};
use crate::render::MOMENT;
use crate::session::{Intent, Keeping, Notice, Workspace, consent, own_commits};
use crate::store::{Local, files};

pub fn examine(workspace: &Workspace) -> Result<Vec<Diagnosis>> {
    let (site, local) = (Site::survey(workspace)?, workspace.store.local());
    let mut report: Vec<_> = GitHook::ALL
        .into_iter()
        .map(|hook| examine_hook(&site, hook, &local))
        .collect();
    if std::env::var_os("GIT_HANDOFF").is_some_and(|value| value == "0") {
        report.push(Diagnosis::problem(
            "hooks",
            "GIT_HANDOFF=0 turns them all off",
            "unset GIT_HANDOFF",
        ));
    }
    if workspace.settings.enabled == Some(false) {
        report.push(Diagnosis::problem(
            "hooks",
            "handoff.enabled is false, which turns them all off",
            "git config --unset handoff.enabled",
        ));
    }
    report.push(unseen_commits(workspace, &local)?);
    report.extend(binary());
    let warnings = workspace
        .take_notices()
        .into_iter()
        .filter(|notice| matches!(notice, Notice::Setting(_)));
    let warnings: Vec<_> = warnings
        .map(|warning| {
            Diagnosis::problem(
                "settings",
                warning.to_string(),
                "correct or remove the setting",
            )
        })
        .collect();
    report.extend(warnings.is_empty().then(|| {
        Diagnosis::fine(
            "settings",
            if workspace.settings.has_team_file {
                ".handoff.yml and git config"
            } else {
                "git config and defaults"
            },
        )
    }));
    report.extend(warnings);
    report.extend(file(workspace)?);
    report.push(
        match workspace.store.lock(std::time::Duration::from_secs(5)) {
            Ok(lock) if lock.writable => Diagnosis::fine(
                "store",
                format!(
                    "writable, with {}",
                    count(workspace.store.shelves().len(), "branch handoff")
                ),
            ),
            Ok(_) => Diagnosis::problem(
                "store",
                "it is read-only, so no copies are kept",
                format!("make {} writable", workspace.store.folder.display()),
            ),
            Err(error) => Diagnosis::problem(
                "store",
                format!("{error:#}"),
                format!("check {}", workspace.store.folder.display()),
            ),
        },
    );
    report.push(last_error(local.error));
    Ok(report)
}

pub fn last_error(error: Option<crate::store::Swallowed>) -> Diagnosis {
    match error {
        Some(error) => Diagnosis::problem(
            "last error",
            format!(
                "{} on {}: {}",
                error.hook,
                error.at.format(MOMENT),
                error.message
            ),
            "mend the cause, then run `git handoff snapshot`",
        ),
        None => Diagnosis::fine("last error", "none"),
    }
}

fn examine_hook(site: &Site<'_>, hook: GitHook, local: &Local) -> Diagnosis {
    let ways = site.ways(hook);
    let last = local
        .hooks
        .get(hook.name())
        .map_or("has not run yet".to_owned(), |run| {
            format!("last ran {}", run.at.format(MOMENT))
        });
    let working: Vec<_> = ways
        .iter()
        .filter(|way| way.fault.is_none())
        .map(|way| way.how.as_str())
        .collect();
    match (
        ways.iter()
            .find_map(|way| Some((&way.how, way.fault.as_ref()?))),
        &site.folder,
    ) {
        _ if !working.is_empty() => {
            Diagnosis::fine(hook.name(), format!("{}; {last}", working.join(" and ")))
        }
        (Some((how, (cause, fix))), _) => Diagnosis::problem(
            hook.name(),
            format!("{how} would not run: {cause}; {last}"),
            fix,
        ),
        (None, Folder::Disabled(value)) => {
            Diagnosis::problem(hook.name(), site::disabled(value), site::ENABLE_HOOKS)
        }
        (None, Folder::Husky | Folder::Tracked(_)) => {
            Diagnosis::problem(hook.name(), "not installed", "git handoff install --team")
        }
        (None, _) => Diagnosis::problem(hook.name(), "not installed", "git handoff install"),
    }
}

/// Counts the commits made in this work tree since the tool last looked.
fn unseen_commits(workspace: &Workspace, local: &Local) -> Result<Diagnosis> {
    let seen: Vec<_> = local
        .hooks
        .values()
        .filter_map(|run| run.head.as_ref())
        .chain(&local.snapshot_at)
        .collect();
    let log = if seen.is_empty() && !local.has_snapshot {
        Vec::new()
    } else {
        workspace.repo.reflog("HEAD")?
    };
    let since = log
        .iter()
        .rev()
        .take_while(|entry| entry.id.as_ref().is_none_or(|id| !seen.contains(&id)));
    let mut unseen = 0;
    for id in since
        .filter(|entry| entry.message.starts_with("commit"))
        .filter_map(|entry| entry.id.as_ref())
    {
        let is_ours = match workspace.repo.commit(id)? {
            Some(commit) => own_commits::is_ours(workspace, &commit)?,
            None => false,
        };
        unseen += usize::from(!is_ours);
    }
    if unseen == 0 {
        return Ok(Diagnosis::fine("commits", "none has gone by unseen"));
    }
    let detail = format!(
        "{} went by unseen, so a client may be skipping the hooks",
        count(unseen, "commit")
    );
    Ok(Diagnosis::problem(
        "commits",
        detail,
        "git handoff snapshot",
    ))
}

fn binary() -> Vec<Diagnosis> {
    let folders: Vec<_> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let name = format!("git-handoff{}", std::env::consts::EXE_SUFFIX);
    let running = std::env::current_exe().unwrap_or_default();
    let binary = match folders
        .iter()
        .map(|folder| folder.join(&name))
        .find(|path| path.is_file())
    {
        Some(path) => Diagnosis::fine(
            "binary",
            format!("{}, version {}", path.display(), env!("CARGO_PKG_VERSION")),
        ),
        None => Diagnosis::problem(
            "binary",
            "git-handoff is not on PATH",
            format!(
                "add {} to PATH",
                running.parent().unwrap_or(&running).display()
            ),
        ),
    };
    let listed =
        std::env::split_paths(&std::env::var_os("MANPATH").unwrap_or_default()).collect::<Vec<_>>();
    let mut pages = folders
        .iter()
        .filter_map(|folder| Some(folder.parent()?.join("share/man")))
        .chain(listed)
        .map(|folder: PathBuf| folder.join("man1"));
    let wanted = running
        .ancestors()
        .nth(2)
        .unwrap_or(&running)
        .join("share/man/man1");
    // `-h` works without the page, so its absence does not count as a problem.
    let page = match pages.find(|folder| {
        ["git-handoff.1", "git-handoff.1.gz"]
            .iter()
            .any(|page| folder.join(page).exists())
    }) {
        Some(folder) => Diagnosis::fine("man page", format!("in {}", folder.display())),
        None => Diagnosis {
            fix: Some(format!(
                "git handoff generate man --dir {}",
                shell_words::quote(&wanted.to_string_lossy())
            )),
            ..Diagnosis::fine(
                "man page",
                "not found, so use `git handoff -h` in place of `--help`",
            )
        },
    };
    vec![binary, page]
}

fn file(workspace: &Workspace) -> Result<Vec<Diagnosis>> {
    let (path, keeping) = (&workspace.path, workspace.keeping(false)?);
    if let Ok(Some(content)) = files::read(&workspace.file()?, MAX_HANDOFF_BYTES)
        && let Err(error) = consent::require(workspace, &content)
    {
        let hints = error
            .downcast_ref::<crate::model::Problem>()
            .map(|problem| problem.hints.join("; "));
        return Ok(vec![Diagnosis::problem(
            "handoff",
            error.to_string(),
            hints.unwrap_or_default(),
        )]);
    }
    let mut report = vec![match keeping {
        Keeping::Private => Diagnosis::fine("exclude entry", format!("git ignores {path}")),
        Keeping::Tracked => Diagnosis::fine(
            "exclude entry",
            format!(
                "{path} is tracked, so hooks only remind; `git handoff install --untrack` changes that"
            ),
        ),
        Keeping::Exposed => Diagnosis::problem(
            "exclude entry",
            format!("git does not ignore {path}"),
            "git handoff install; if a `!` rule overrides that, add the path to the end of .gitignore",
        ),
    }];
    if keeping == Keeping::Private {
        let warning = super::untrack::overwrite_warning(workspace)?;
        report.extend(warning.map(|warning| {
            Diagnosis::problem(
                "handoff",
                warning,
                "run `git handoff install --untrack` on that branch, or merge this one into it",
            )
        }));
    }
    let readable = if keeping == Keeping::Exposed {
        files::read_text(&workspace.file()?, MAX_HANDOFF_BYTES).map(drop)
    } else {
        workspace.read(Intent::Look).map(drop)
    };
    report.extend(readable.err().map(|error| {
        Diagnosis::problem(
            "handoff",
            format!("{error:#}"),
            "mend the file, or move it away to get the stored copy back",
        )
    }));
    Ok(report)
}
