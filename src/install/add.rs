//! Plans an installation: for each hook, the first way that fits.

use std::path::Path;

use anyhow::{Result, bail};
use bstr::ByteSlice;
use strum::VariantArray;

use super::lefthook::ConfigFile;
use super::plan::{ConfigScope, Plan, in_work_tree};
use super::script::{self, Caller};
use super::site::{self, Folder, Site};
use super::slot::Slot;
use super::{lefthook_yaml, marked_lines, untrack, ways};
use crate::config::{self, Origin};
use crate::document::Document;
use crate::git::has_config_hooks;
use crate::hooks;
use crate::model::{Audience, DEFAULT_PATH, FileEdit, GitHook, Problem};
use crate::workspace::{Notice, Visibility, Workspace};

/// The team's settings as `--team` first writes them.
pub(super) const TEAM_FILE: &str = include_str!("../../templates/handoff.yml");

/// Where hooks are defined.
#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Method {
    Config,
    Files,
}

fn too_old(what: &str, instead: &str) -> Problem {
    Problem::refusal(format!("{what} needs git 2.54 or later"))
        .hint(format!("upgrade git, or {instead}"))
}

/// Refuses to start a second handoff beside one that the user already keeps.
pub fn refuse_a_rival(workspace: &Workspace) -> Result<()> {
    if !workspace.file()?.exists()
        && let Some(other) = workspace.rival()
    {
        bail!(
            Problem::refusal(format!(
                "{other} looks like a handoff already, so nothing was installed"
            ))
            .hint(format!(
                "to keep using it, set `path` and install again: git config handoff.path {other}"
            ))
            .hint(format!(
                "to start another beside it: git config handoff.path {}",
                workspace.path
            ))
        );
    }
    Ok(())
}

/// Plans the hooks for one clone and, for a team, the files that it commits.
pub fn plan_install(
    workspace: &Workspace,
    audience: Audience,
    method: Option<Method>,
) -> Result<Plan> {
    let site = Site::survey(workspace)?;
    let by_config = method != Some(Method::Files) && has_config_hooks()?;
    if method == Some(Method::Config) && !by_config {
        bail!(too_old("`--method config`", "use `--method files`"));
    }
    let mut installer = Installer {
        site,
        plan: Plan::default(),
        team_carries_hooks: false,
    };
    if audience == Audience::Team {
        installer.plan_team_file()?;
        installer.plan_team_hooks()?;
    }
    for hook in GitHook::VARIANTS.iter().copied() {
        if by_config {
            installer
                .plan
                .set_config_hook(hook, ConfigScope::Clone, workspace.repo.config());
        } else {
            installer.plan_file(hook)?;
        }
    }
    let is_displaced = installer
        .site
        .simple_git_hooks
        .as_ref()
        .is_some_and(|manager| !manager.has(GitHook::PostCommit));
    if is_displaced && !by_config && audience != Audience::Team {
        installer.plan.remarks.push(
            "simple-git-hooks deletes these hooks whenever it runs. To keep them: git handoff install --team".to_owned(),
        );
    }
    installer.plan.leaves_hooks = installer.plan.obstacles.is_empty().then_some(true);
    Ok(installer.plan)
}

/// Plans the hooks in the machine's git configuration.
pub fn plan_global() -> Result<Plan> {
    if !has_config_hooks()? {
        bail!(too_old(
            "`--global`",
            "use `git handoff install --recursive DIR`"
        ));
    }
    let config = ConfigScope::Machine.read(None)?;
    let mut plan = Plan::default();
    for hook in GitHook::VARIANTS {
        plan.set_config_hook(*hook, ConfigScope::Machine, &config);
    }
    Ok(plan)
}

struct Installer<'a> {
    site: Site<'a>,
    plan: Plan,
    /// Files that the team commits will run the hooks.
    team_carries_hooks: bool,
}

impl Installer<'_> {
    fn plan_team_file(&mut self) -> Result<()> {
        let workspace = self.site.workspace;
        if workspace.settings.has_team_file {
            return Ok(());
        }
        let mut yaml = TEAM_FILE.to_owned();
        if workspace.settings.path_origin != Origin::Default {
            // Without needless quotes, about which formatters disagree.
            let chosen = format!(
                "path: {}",
                serde_yaml::to_string(&workspace.path)?.trim_end()
            );
            yaml = yaml.replace(&format!("# path: {DEFAULT_PATH}"), &chosen);
        }
        self.plan.edit(FileEdit::write(
            workspace.repo.root.join(config::FILE_NAME),
            yaml,
        ));
        Ok(())
    }

    fn plan_team_hooks(&mut self) -> Result<()> {
        let simple_git_hooks = self.site.simple_git_hooks.as_ref();
        if let Some(manager) = simple_git_hooks {
            manager.plan(&mut self.plan)?;
        }
        let caller = if self.site.has_husky {
            Caller::Husky
        } else if simple_git_hooks.is_some() {
            Caller::SimpleGitHooks
        } else {
            Caller::Team
        };
        for hook in GitHook::VARIANTS.iter().copied() {
            if let Some(path) = self.site.team_script(hook)? {
                self.plan_script(&path, hook, caller);
            } else if let Some(lefthook) = &self.site.lefthook {
                lefthook.plan(hook, ConfigFile::Team, &mut self.plan)?;
            } else {
                self.plan.remarks.push(
                    "No hook manager here can carry the hooks, so each \
                     teammate runs `git handoff install` once."
                        .to_owned(),
                );
                return Ok(());
            }
        }
        self.team_carries_hooks = true;
        if caller == Caller::Team {
            self.remark_on_file_modes()?;
        }
        self.plan_line_endings()
    }

    /// Without `core.fileMode`, as on Windows, git would commit scripts that no teammate's git runs.
    fn remark_on_file_modes(&mut self) -> Result<()> {
        let repo = &self.site.workspace.repo;
        if repo.config().boolean("core.fileMode") != Some(false) {
            return Ok(());
        }
        let mut scripts = Vec::new();
        for hook in GitHook::VARIANTS {
            if let Some(script) = self.site.team_script(*hook)?
                && !script.exists()
            {
                scripts.extend(in_work_tree(&script, repo).map(|path| path.to_string()));
            }
        }
        if !scripts.is_empty() {
            self.plan.remarks.push(format!(
                "Git keeps no file modes here, so add the scripts with: git add --chmod=+x {}",
                shell_words::join(scripts)
            ));
        }
        Ok(())
    }

    /// With `core.autocrlf`, a checkout would give the scripts line endings that fail or hang git.
    fn plan_line_endings(&mut self) -> Result<()> {
        let Some(attributes) = self.site.team_attributes()? else {
            return Ok(());
        };
        let mut names = vec![lefthook_yaml::SCRIPT];
        if self.site.team_folder()?.is_some() {
            names = GitHook::VARIANTS.iter().map(|hook| hook.name()).collect();
        }
        let lines: Vec<_> = names
            .iter()
            .map(|name| format!("{name} text eol=lf"))
            .collect();
        marked_lines::plan(attributes, &lines, &mut self.plan)
    }

    fn plan_file(&mut self, hook: GitHook) -> Result<()> {
        const BY_TEAM: &str =
            "run `git handoff install --team` and commit the result, or use git 2.54 or later";
        if ways::runs_without_us(&self.site, hook)? {
            return Ok(());
        }
        match self.site.folder.clone() {
            Folder::Own(folder) => self.plan_own_script(&folder.join(hook.name()), hook)?,
            Folder::Husky(_) | Folder::Tracked(_) if self.team_carries_hooks => {}
            Folder::Husky(_) => match ways::husky_script_fault(&self.site, hook) {
                Some(fault) => self.plan.obstruct(
                    format!("the team's hooks would not run: {}", fault.cause),
                    fault.fix,
                ),
                None => self.plan.obstruct(
                    "husky owns the hooks here, and has no private place for one more",
                    BY_TEAM,
                ),
            },
            Folder::Tracked(folder) => self.plan.obstruct(
                format!("the hooks folder {} is in the work tree", folder.display()),
                format!(
                    "{BY_TEAM}, or add at the top of each hook: {}",
                    script::line_for("NAME")
                ),
            ),
            Folder::Shared(folder) => self.plan.obstruct(
                format!(
                    "{} is shared with other repositories",
                    folder.join(hook.name()).display()
                ),
                format!(
                    "run `git config handoff.enabled true` here. Then, just below the hook's first line, add this line to it: {}",
                    script::shared_line_for(hook.name())
                ),
            ),
            Folder::Disabled(value) => self
                .plan
                .obstruct(site::disabled(&value), site::ENABLE_HOOKS),
        }
        Ok(())
    }

    /// Plans a hook in this clone's own hooks folder.
    fn plan_own_script(&mut self, path: &Path, hook: GitHook) -> Result<()> {
        // lefthook moves other scripts aside whenever it reinstalls itself, so it must know of ours.
        if let Some(lefthook) = &self.site.lefthook
            && !self.team_carries_hooks
            && !lefthook.has(hook, ConfigFile::Team)
        {
            lefthook.plan(hook, ConfigFile::Local, &mut self.plan)?;
        }
        match Slot::of(path) {
            Slot::Lefthook if self.site.lefthook.is_some() => {}
            Slot::PreCommit => {
                self.plan_script(&path.with_extension("legacy"), hook, Caller::Script)
            }
            _ => self.plan_script(path, hook, Caller::Script),
        }
        Ok(())
    }

    fn plan_script(&mut self, path: &Path, hook: GitHook, caller: Caller) {
        // A script that goes through `sh` need not be executable. A new one is, since husky 8 has git run it.
        let is_managed = matches!(caller, Caller::Husky | Caller::SimpleGitHooks);
        let executable = !is_managed || !path.exists();
        let content = match Slot::of(path) {
            Slot::Empty => Ok(script::whole(hook, caller)),
            Slot::Shell(text) => Ok(script::with_block(&text, hook, caller)),
            Slot::Unrunnable(text, _) if script::is_whole(&text) => Ok(script::with_block(
                &text.replace("\r\n", "\n"),
                hook,
                caller,
            )),
            Slot::Unrunnable(text, _) if is_managed && !text.contains(&b'\r') => {
                Ok(script::with_block(&text, hook, caller))
            }
            Slot::Unrunnable(_, why) | Slot::Other(why) => Err(why),
            Slot::Lefthook | Slot::PreCommit => Err("is rewritten by its hook manager"),
        };
        match content {
            Ok(content) => self.plan.edit(FileEdit {
                executable,
                ..FileEdit::write(path.to_owned(), content)
            }),
            Err(why) => self.plan.obstruct(
                format!("{} {why}, so it was left alone", path.display()),
                format!("have it first run: {}", script::line_for(hook.name())),
            ),
        }
    }
}

/// What the first refresh after an installation found.
pub struct FirstSnapshot {
    pub is_private: bool,
    pub is_blank: bool,
    pub warning: Option<String>,
    /// The handoff, if someone wrote it by hand.
    pub adopted: Option<Document>,
}

/// Creates or adopts the handoff, and notes why hooks will not write it if that is so.
pub fn first_snapshot(workspace: &Workspace) -> Result<FirstSnapshot> {
    let handoff = workspace.start()?;
    hooks::mark_seen(workspace, &handoff.snapshot.head);
    let path = workspace.path.clone();
    let is_blank = handoff.document.is_blank();
    let adopted = handoff
        .document
        .is_hand_written()
        .then(|| handoff.clone().masked().document);
    match handoff.visibility {
        Visibility::Private => {
            return Ok(FirstSnapshot {
                is_private: true,
                is_blank,
                warning: untrack::overwrite_warning(workspace)?,
                adopted,
            });
        }
        // After `--untrack` it is tracked only until the next commit, as was just said.
        Visibility::Tracked if !workspace.repo.in_index(&workspace.settings.path)? => {}
        Visibility::Tracked => workspace.notify(Notice::Tracked { path }),
        Visibility::Exposed => workspace.notify(Notice::Exposed { path }),
    }
    Ok(FirstSnapshot {
        is_private: false,
        is_blank,
        warning: None,
        adopted,
    })
}
