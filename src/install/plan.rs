//! What an installation would change, listed before anything is, so that `--dry-run` tells the truth.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use bstr::ByteSlice;
use strum::VariantArray;

use super::script::{self, Caller};
use super::slot::read_script;
use crate::git::{Git, Repo, read_config};
use crate::handoffs::branch_index;
use crate::model::{FileEdit, GitConfig, GitHook, Problem, RepoPath};
use crate::store::access;
use crate::store::files;
use crate::workspace::{Workspace, ignore_files};

/// Something that the tool will not change, and what the user can do.
#[derive(PartialEq)]
pub struct Obstacle {
    pub cause: String,
    pub fix: String,
}

/// Which of git's configuration files is meant.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ConfigScope {
    Clone,
    Machine,
}

impl ConfigScope {
    fn of(repo: Option<&Repo>) -> Self {
        match repo {
            Some(_) => Self::Clone,
            None => Self::Machine,
        }
    }

    fn git_config(self, repo: Option<&Repo>, args: &[&str]) -> Git {
        let scope = match self {
            ConfigScope::Clone => "--local",
            ConfigScope::Machine => "--global",
        };
        let args = [&["config", scope], args].concat();
        match repo {
            Some(repo) => repo.git(&args),
            None => Git::new(Path::new("."), &args),
        }
    }

    fn whose(self) -> &'static str {
        match self {
            ConfigScope::Clone => "this clone's",
            ConfigScope::Machine => "your global",
        }
    }

    /// Reads that file alone.
    pub(super) fn read(self, repo: Option<&Repo>) -> Result<GitConfig> {
        // Listing a file that does not exist yet is an error to git, where a search just finds nothing.
        if self
            .git_config(repo, &["--get-regexp", "."])
            .answer()?
            .is_none()
        {
            return Ok(GitConfig::default());
        }
        read_config(self.git_config(repo, &[]))
    }
}

struct ConfigEdit {
    hook: GitHook,
    scope: ConfigScope,
    /// `None` removes the hook.
    command: Option<String>,
}

/// A personal setting that `install` turns on, and `uninstall` removes.
#[derive(Clone, Copy, strum::Display, strum::VariantArray)]
pub enum Switch {
    #[strum(serialize = "handoff.autoSync")]
    AutoSync,
    #[strum(serialize = "handoff.capture")]
    Capture,
}

impl Switch {
    /// Returns its value in a clone, or with none for the machine.
    pub fn value(self, repo: Option<&Repo>) -> Result<Option<bool>> {
        let key = self.to_string();
        Ok(match repo {
            Some(repo) => repo.config().boolean(&key),
            None => ConfigScope::Machine.read(None)?.boolean(&key),
        })
    }
}

struct SwitchEdit {
    switch: Switch,
    scope: ConfigScope,
    /// If not, it is removed.
    is_on: bool,
}

/// Whether a description says what would happen or what did.
#[derive(Clone, Copy, PartialEq)]
pub enum Tense {
    Would,
    Did,
}

impl Tense {
    fn verb(self, plain: &str, past: &str) -> String {
        match self {
            Tense::Would => format!("Would {plain}"),
            Tense::Did => past.to_owned(),
        }
    }
}

/// The changes of an installation or its removal.
#[derive(Default)]
pub struct Plan {
    edits: Vec<FileEdit>,
    config: Vec<ConfigEdit>,
    switches: Vec<SwitchEdit>,
    /// The ids that branches carry in git's configuration go too.
    pub(super) removes_marks: bool,
    /// Whether the clone is to have hooks afterwards, if the plan is about those.
    pub(super) leaves_hooks: Option<bool>,
    /// The pre-push hook that git-lfs gets back, with the others that ours stood in for.
    pub(super) lfs_pre_push: Option<PathBuf>,
    pub obstacles: Vec<Obstacle>,
    pub remarks: Vec<String>,
}

/// One changed thing. Those with the same lead share a line.
struct Mention {
    lead: String,
    name: String,
}

impl Plan {
    /// Adds an edit, unless the file is already as it should be.
    pub fn edit(&mut self, edit: FileEdit) {
        self.edits.retain(|planned| planned.path != edit.path);
        let lacks_mode = edit.executable
            && !edit
                .path
                .metadata()
                .is_ok_and(|found| files::is_executable(&found));
        if std::fs::read(&edit.path).ok() != edit.content || lacks_mode {
            self.edits.push(edit);
        }
    }

    /// As `edit`, for a file that the team commits. One that was private until now is written, so that git sees it.
    pub fn edit_for_the_team(&mut self, edit: FileEdit, repo: &Repo) {
        if in_work_tree(&edit.path, repo).is_some_and(|path| repo.has_excluded(&path)) {
            self.edits.retain(|planned| planned.path != edit.path);
            self.edits.push(FileEdit {
                keep_original: false,
                ..edit
            });
        } else {
            self.edit(edit);
        }
    }

    /// Adds an obstacle, unless the hook before met the same one.
    pub(super) fn obstruct(&mut self, cause: impl Into<String>, fix: impl Into<String>) {
        self.obstacles.push(Obstacle {
            cause: cause.into(),
            fix: fix.into(),
        });
        self.obstacles.dedup();
    }

    /// Returns what a file will hold, if the plan writes it.
    pub(super) fn planned(&self, path: &Path) -> Option<&[u8]> {
        self.edits
            .iter()
            .find(|edit| edit.path == path)?
            .content
            .as_deref()
    }

    /// Tells whether a file exists, and still will afterwards.
    pub(super) fn keeps(&self, path: &Path) -> bool {
        let removes = |edit: &FileEdit| edit.path == path && edit.content.is_none();
        path.exists() && !self.edits.iter().any(removes)
    }

    /// Returns the private files that it writes.
    pub(super) fn private_paths(&self, repo: &Repo) -> Vec<RepoPath> {
        let private = self
            .edits
            .iter()
            .filter(|edit| edit.private && edit.content.is_some());
        private
            .filter_map(|edit| in_work_tree(&edit.path, repo))
            .collect()
    }

    /// Plans the config entries that make git run one of our hooks.
    pub(super) fn set_config_hook(
        &mut self,
        hook: GitHook,
        scope: ConfigScope,
        config: &GitConfig,
    ) {
        let caller = match scope {
            ConfigScope::Clone => Caller::Config,
            ConfigScope::Machine => Caller::Global,
        };
        let command = script::config_command(hook, caller);
        let section = script::config_section(hook);
        let is_set = |(key, value): (&str, &str)| {
            config
                .entries()
                .any(|entry| entry == (&format!("{section}.{key}"), value))
        };
        if !config_entries(hook, &command).into_iter().all(is_set) {
            self.config.push(ConfigEdit {
                hook,
                scope,
                command: Some(command),
            });
        }
    }

    /// Plans the removal of one hook's config entries.
    pub(super) fn unset_config_hook(
        &mut self,
        hook: GitHook,
        scope: ConfigScope,
        config: &GitConfig,
    ) {
        let prefix = format!("{}.", script::config_section(hook));
        if config.entries().any(|(key, _)| key.starts_with(&prefix)) {
            self.config.push(ConfigEdit {
                hook,
                scope,
                command: None,
            });
        }
    }

    /// Plans turning a setting on: in a clone, or with none for the machine.
    pub fn turn_on(&mut self, switch: Switch, repo: Option<&Repo>) -> Result<()> {
        let scope = ConfigScope::of(repo);
        if scope.read(repo)?.boolean(&switch.to_string()) != Some(true) {
            self.switches.push(SwitchEdit {
                switch,
                scope,
                is_on: true,
            });
        }
        Ok(())
    }

    /// Plans removing a setting that is on.
    pub fn turn_off(&mut self, switch: Switch, repo: Option<&Repo>) -> Result<()> {
        let scope = ConfigScope::of(repo);
        self.remove_switch(switch, scope, &scope.read(repo)?);
        Ok(())
    }

    /// Plans the removal of every setting that `install` turns on.
    pub(super) fn remove_switches(&mut self, scope: ConfigScope, config: &GitConfig) {
        for switch in Switch::VARIANTS {
            self.remove_switch(*switch, scope, config);
        }
    }

    fn remove_switch(&mut self, switch: Switch, scope: ConfigScope, config: &GitConfig) {
        if config.boolean(&switch.to_string()) == Some(true) {
            self.switches.push(SwitchEdit {
                switch,
                scope,
                is_on: false,
            });
        }
    }

    /// Tells whether the plan changes nothing.
    pub fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.config.is_empty() && self.switches.is_empty()
    }

    /// Describes the changes, a line for each verb and folder. It must be asked before they are applied.
    pub fn describe(&self, root: Option<&Path>, tense: Tense) -> Vec<String> {
        let in_config = self.config.iter().map(|edit| edit.mention(tense));
        let in_files = self
            .edits
            .iter()
            .map(|edit| mention_file(edit, root, tense));
        let switches = self.switches.iter().map(|edit| edit.mention(tense));
        let mut groups: Vec<Mention> = Vec::new();
        for mention in in_config.chain(in_files).chain(switches) {
            match groups.iter_mut().find(|group| group.lead == mention.lead) {
                Some(group) => group.name.extend([", ", &mention.name]),
                None => groups.push(mention),
            }
        }
        if self.lfs_pre_push.is_some() {
            groups.push(Mention {
                lead: tense.verb("put back", "Put back"),
                name: " the hooks of git-lfs".to_owned(),
            });
        }
        groups
            .into_iter()
            .map(|group| group.lead + &group.name)
            .collect()
    }

    /// Makes the changes. `workspace` is `None` for the machine.
    pub fn apply(&self, workspace: Option<&Workspace>) -> Result<()> {
        for edit in &self.config {
            edit.apply(workspace.map(|workspace| &workspace.repo))?;
        }
        for edit in &self.switches {
            edit.apply(workspace.map(|workspace| &workspace.repo))?;
        }
        if self.removes_marks
            && let Some(workspace) = workspace
        {
            branch_index::remove_marks(workspace)?;
        }
        for edit in &self.edits {
            match &edit.content {
                Some(content) => write_file(edit, content, workspace)?,
                None => remove_file(&edit.path, workspace)?,
            }
        }
        if let Some(workspace) = workspace {
            ignore_files::refresh(workspace, workspace.visibility()?)?;
            if let Some(expects) = self.leaves_hooks {
                workspace.store.set_expects_hooks(expects)?;
            }
        }
        if let Some(pre_push) = &self.lfs_pre_push
            && let Some(workspace) = workspace
        {
            restore_lfs(&workspace.repo, pre_push)?;
        }
        Ok(())
    }
}

fn restore_lfs(repo: &Repo, pre_push: &Path) -> Result<()> {
    // It fails at any hook of the user's, but uploads need only pre-push.
    repo.git(&["lfs", "update"]).output()?;
    if !read_script(pre_push).is_some_and(|script| script.contains_str("git lfs pre-push")) {
        bail!(
            Problem::refusal("our hooks are gone, but git-lfs could not put back its own, so a push will upload no LFS files")
                .hint("`git lfs update --manual` shows the lines to add")
        );
    }
    Ok(())
}

impl ConfigEdit {
    fn mention(&self, tense: Tense) -> Mention {
        let verb = match self.command {
            Some(_) => tense.verb("set", "Set"),
            None => tense.verb("remove", "Removed"),
        };
        let whose = self.scope.whose();
        Mention {
            lead: format!("{verb} hooks in {whose} git config: "),
            name: self.hook.to_string(),
        }
    }

    fn apply(&self, repo: Option<&Repo>) -> Result<()> {
        let section = script::config_section(self.hook);
        let config = |args: &[&str]| self.scope.git_config(repo, args).run();
        let Some(command) = &self.command else {
            return config(&["--remove-section", &section]);
        };
        for (key, value) in config_entries(self.hook, command) {
            config(&["--replace-all", &format!("{section}.{key}"), value])?;
        }
        Ok(())
    }
}

/// Returns the keys and values that define a hook, in the order in which to set them.
fn config_entries(hook: GitHook, command: &str) -> [(&str, &str); 3] {
    [
        // An event with no command makes every commit fail.
        ("command", command),
        // One hook without this has git run all the event's hooks in turn.
        ("parallel", "true"),
        ("event", hook.name()),
    ]
}

impl SwitchEdit {
    fn mention(&self, tense: Tense) -> Mention {
        let verb = if self.is_on {
            tense.verb("turn on", "Turned on")
        } else {
            tense.verb("remove", "Removed")
        };
        Mention {
            lead: format!("{verb} in {} git config: ", self.scope.whose()),
            name: self.switch.to_string(),
        }
    }

    fn apply(&self, repo: Option<&Repo>) -> Result<()> {
        let key = self.switch.to_string();
        let args: &[&str] = if self.is_on {
            &["--replace-all", &key, "true"]
        } else {
            &["--unset-all", &key]
        };
        self.scope.git_config(repo, args).run()
    }
}

fn mention_file(edit: &FileEdit, root: Option<&Path>, tense: Tense) -> Mention {
    let verb = match edit.content {
        None => tense.verb("remove", "Removed"),
        Some(_) if edit.path.exists() => tense.verb("edit", "Edited"),
        Some(_) => tense.verb("create", "Created"),
    };
    let path = root
        .and_then(|root| edit.path.strip_prefix(root).ok())
        .unwrap_or(&edit.path);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if let Some(folder) = path.parent()
        && name.parse::<GitHook>().is_ok()
    {
        return Mention {
            lead: format!("{verb} hooks in {}: ", folder.display()),
            name: name.into_owned(),
        };
    }
    Mention {
        lead: format!("{verb} "),
        name: path.display().to_string(),
    }
}

/// Returns a file's path in the work tree, if it is there and not in the git directory.
pub(super) fn in_work_tree(file: &Path, repo: &Repo) -> Option<RepoPath> {
    if file.starts_with(&repo.common_dir) {
        return None;
    }
    Some(RepoPath::new(
        file.strip_prefix(&repo.root)
            .ok()?
            .to_string_lossy()
            .replace('\\', "/"),
    ))
}

fn write_file(edit: &FileEdit, content: &[u8], workspace: Option<&Workspace>) -> Result<()> {
    match workspace {
        Some(workspace) => write_in_clone(edit, content, workspace)?,
        None => files::replace(&edit.path, content)?,
    }
    if edit.executable {
        files::make_executable(&edit.path)?;
    }
    Ok(())
}

fn write_in_clone(edit: &FileEdit, content: &[u8], workspace: &Workspace) -> Result<()> {
    let Workspace { repo, store, .. } = workspace;
    if let Some(path) = in_work_tree(&edit.path, repo) {
        if edit.private {
            ignore_files::hide(workspace, &path)?;
        } else {
            repo.unexclude(&path)?;
        }
    }
    if edit.keep_original
        && let Ok(original) = std::fs::read(&edit.path)
    {
        store.keep_original(content, &original)?;
    }
    // An agent's files may come before anything else has made this folder.
    let _ = access::create_folders(&store.scratch());
    store.replace_in_tree(&edit.path, content)
}

/// Folders that this leaves empty go too, but not the hooks folder.
fn remove_file(file: &Path, workspace: Option<&Workspace>) -> Result<()> {
    let folder = file.parent().unwrap_or(file);
    let Some(Workspace { repo, .. }) = workspace else {
        return files::remove(file, std::env::home_dir().as_deref().unwrap_or(folder));
    };
    let Some(path) = in_work_tree(file, repo) else {
        return files::remove(file, folder);
    };
    files::remove(file, &repo.root)?;
    repo.unexclude_removed(&path)
}
