//! One work tree with its settings, store and templates.

pub mod consent;
pub mod ignore_files;
pub mod notice;
pub mod other_tools;
pub mod places;
pub mod processes;
pub mod project_files;
pub mod set_aside;

use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;

use anyhow::{Result, bail};

pub use notice::Notice;

use crate::config::{self, Origin, Settings};
use crate::facts::{Project, SessionCache};
use crate::git::Repo;
use crate::model::text::with_lf;
use crate::model::{MAX_HANDOFF_BYTES, Problem, RepoPath, Session, State, now};
use crate::render::{Purpose, TeamTemplate, Templates};
use crate::store::WorktreeState;
use crate::store::clones::{self, KnownClone};
use crate::store::{BranchDir, Store, WorktreeFiles, files};

const MAX_TEMPLATE_BYTES: u64 = 64 << 10;
/// Notices kept for a later run to pass on.
const MAX_UNSAID: usize = 10;

/// Everything that a command works on. `writer` has the methods that write the handoff.
pub struct Workspace {
    pub repo: Repo,
    pub settings: Settings,
    pub store: Store,
    /// The handoff's path from the top of the work tree.
    pub path: String,
    pub caller: Caller,
    cache: SessionCache,
    templates: OnceCell<Templates>,
    notices: RefCell<Vec<Notice>>,
}

/// On whose behalf the tool runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    Command,
    /// A hook of git or of an agent, or a process that one has started. It must not write git's configuration: git
    /// does not wait for that lock, so another command would fail.
    Hook,
    /// A list of all clones, or a shell's prompt. It writes nothing.
    Onlooker,
}

/// How git sees the handoff file, which decides who may write it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Visibility {
    /// Untracked and ignored.
    Private,
    Tracked,
    /// Untracked, and no ignore rule holds.
    Exposed,
}

impl Workspace {
    /// Reads the settings, and refuses any that lead outside the work tree.
    pub fn open(mut repo: Repo, caller: Caller) -> Result<Self> {
        if caller == Caller::Command {
            repo.allow_fetching();
        }
        let team_file = files::inside(&repo.root, &RepoPath::new(config::FILE_NAME))?;
        let yaml = files::read_text(&team_file, config::MAX_BYTES)?.map(|(text, _)| text);
        let mut settings = Settings::resolve(yaml.as_deref(), repo.config())?;
        if settings.path_origin == Origin::Default {
            settings.path = places::default_path(&repo);
        }
        // On macOS and Windows our path also opens a tracked `memory/handoff.md`, which git knows by that name alone.
        if repo.config().boolean("core.ignoreCase") == Some(true) {
            settings.path = files::as_spelled_on_disk(&repo.root, &settings.path);
        }
        let notices = settings.warnings.drain(..).map(Notice::Setting).collect();
        let workspace = Self {
            path: settings.path.to_string(),
            store: Store {
                shared: repo.shared_rights(),
                keeps_nothing: caller == Caller::Onlooker,
                ..Store::new(&repo.common_dir, &repo.git_dir)
            },
            repo,
            settings,
            caller,
            cache: SessionCache::new(caller == Caller::Hook),
            templates: OnceCell::new(),
            notices: RefCell::new(notices),
        };
        workspace.file()?;
        if let Some(folder) = &workspace.settings.template {
            files::inside(&workspace.repo.root, folder)?;
        }
        Ok(workspace)
    }

    /// Returns what `facts` takes.
    pub fn project(&self) -> Project<'_> {
        Project {
            repo: &self.repo,
            settings: &self.settings,
            store: &self.store,
            cache: &self.cache,
        }
    }

    /// Keeps what this run has worked out, for the next hook.
    pub fn keep_cache(&self) {
        self.cache.keep(&self.store);
    }

    /// Returns this work tree's own files in the store.
    pub fn worktree(&self) -> WorktreeFiles {
        self.store.worktree()
    }

    /// Tells whether this clone has opted in: by `install`, by a hook, or by a command that wrote a note.
    pub fn is_in_use(&self) -> bool {
        self.store.is_in_use() || self.repo.has_excluded(&self.settings.path)
    }

    /// Remembers a clone that uses the tool, for `list --everywhere`. Where that cannot be written, it is only not listed.
    pub fn remember_clone(&self) {
        let repo = &self.repo;
        if !clones::is_known(&repo.common_dir)
            && self.store.is_in_use()
            && !self.store.clone_state().is_uninstalled
        {
            let _ = clones::remember(&KnownClone {
                common_dir: repo.common_dir.clone(),
                main: (!repo.is_linked()).then(|| repo.root.clone()),
            });
        }
    }

    /// Forgets the clone until the next `install`, though its notes stay.
    pub fn forget_clone(&self) -> Result<()> {
        if self.store.is_in_use() {
            self.store
                .update_clone_state(|state| state.is_uninstalled = true)?;
        }
        clones::forget(&self.repo.common_dir)
    }

    /// Tells whether the clone has any remote.
    pub fn has_remote(&self) -> bool {
        let mut entries = self.repo.config().entries();
        entries.any(|(key, _)| key.starts_with("remote.") && key.ends_with(".url"))
    }

    /// Returns the branch folder of the handoff that has this state.
    pub fn dir_of(&self, state: &State) -> BranchDir {
        let branch = state.branch.as_deref();
        let by_id = state.id.and_then(|id| self.store.dir_with_id(id, branch));
        by_id.unwrap_or_else(|| self.store.branch_dir(branch))
    }

    /// Returns the handoff's full path, if that is a safe place to write.
    pub fn file(&self) -> Result<PathBuf> {
        let Repo {
            root, common_dir, ..
        } = &self.repo;
        let file = files::inside(root, &self.settings.path)?;
        let misplaced = |place: &str| {
            Problem::trouble(format!("{} is inside {place}", self.path))
                .hint("choose another `path`")
        };
        // A git directory need not be called `.git`.
        if file.starts_with(common_dir) && !root.starts_with(common_dir) {
            bail!(misplaced("the git directory"));
        }
        for folder in self.settings.path.folders() {
            if root.join(folder.to_path()).join(".git").exists() {
                bail!(misplaced(&format!("the repository {folder}")));
            }
        }
        Ok(file)
    }

    /// Refuses a handoff of more than the largest size.
    pub fn require_room_for(&self, bytes: usize) -> Result<()> {
        if bytes as u64 > MAX_HANDOFF_BYTES {
            bail!(
                Problem::trouble(format!("{} would grow past the limit of 8 MiB", self.path))
                    .hint("shorten it; it was left as it is")
            );
        }
        Ok(())
    }

    /// Tells how git sees the file.
    pub fn visibility(&self) -> Result<Visibility> {
        let path = &self.settings.path;
        if self.repo.is_tracked(path)? {
            return Ok(Visibility::Tracked);
        }
        Ok(if self.repo.is_ignored(path)? {
            Visibility::Private
        } else {
            Visibility::Exposed
        })
    }

    /// Makes git ignore the file if it can, and tells how git sees it then.
    pub fn claim(&self) -> Result<Visibility> {
        let visibility = self.visibility()?;
        let path = &self.settings.path;
        let lacks_entry = match visibility {
            Visibility::Exposed => true,
            // The team's line in `.gitignore` is missing on older branches, and can be taken out again.
            Visibility::Private => {
                self.repo.root.join(config::FILE_NAME).exists() && !self.repo.has_excluded(path)
            }
            Visibility::Tracked => false,
        };
        // An exclude file that cannot be written leaves the handoff exposed, which is reported as such.
        if lacks_entry && matches!(ignore_files::hide(self, path), Ok(true)) {
            return Ok(Visibility::Private);
        }
        Ok(visibility)
    }

    /// Returns a handoff that someone keeps at another usual path, unless they have chosen the path.
    pub fn rival(&self) -> Option<String> {
        const NAMES: [&str; 4] = [
            "handoff.md",
            "session_handoff.md",
            "session-handoff.md",
            "handover.md",
        ];
        if self.settings.path_origin != Origin::Default {
            return None;
        }
        for folder in ["", "docs/", ".claude/"] {
            for name in files::names_in(&self.repo.root.join(folder)) {
                if NAMES.contains(&name.to_lowercase().as_str()) {
                    return Some(format!("{folder}{name}"));
                }
            }
        }
        None
    }

    /// Returns a session that this user begins now.
    pub fn new_session(&self) -> Session {
        Session {
            started: now(),
            author: self.project().user_name(),
            email: self.project().user_emails().into_iter().next(),
            ..Session::default()
        }
    }

    /// Adds something for the user to hear of, once.
    pub fn notify(&self, notice: Notice) {
        let mut notices = self.notices.borrow_mut();
        if !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    /// Takes back notices that an error is about to say better.
    pub fn withdraw_notices(&self, is_superseded: impl Fn(&Notice) -> bool) {
        self.notices
            .borrow_mut()
            .retain(|notice| !is_superseded(notice));
    }

    /// Returns this run's notices that cast doubt on the notes.
    pub fn warnings(&self) -> Vec<Notice> {
        self.notices
            .borrow()
            .iter()
            .filter(|notice| notice.is_warning())
            .cloned()
            .collect()
    }

    /// Takes this run's notices.
    pub fn take_notices(&self) -> Vec<Notice> {
        if let Some(id) = self.repo.take_damaged() {
            self.notify(Notice::Other(format!(
                "the object {id} is damaged, so what is said of its file is incomplete; `git fsck` says more"
            )));
        }
        self.notices.take()
    }

    /// Takes the notices of earlier runs that had nobody to tell. If that cannot be recorded, they wait.
    pub fn take_unsaid(&self) -> Vec<String> {
        if self.worktree().state().unsaid.is_empty() {
            return Vec::new();
        }
        let taken = self
            .worktree()
            .update(|local| std::mem::take(&mut local.unsaid));
        taken.unwrap_or_default()
    }

    /// Keeps this run's notices for the next one that has a person to tell.
    pub fn keep_notices(&self) {
        // Every run finds those about settings again.
        let notices = self
            .take_notices()
            .into_iter()
            .filter(|notice| !matches!(notice, Notice::Setting(_)));
        let lines: Vec<_> = notices.map(|notice| notice.to_string()).collect();
        if lines.is_empty() {
            return;
        }
        let _ = self.worktree().update(|WorktreeState { unsaid, .. }| {
            unsaid.retain(|line| !lines.contains(line));
            unsaid.extend(lines);
            unsaid.drain(..unsaid.len().saturating_sub(MAX_UNSAID));
        });
    }

    /// Returns the templates, reading the team's on first use.
    pub fn templates(&self) -> Result<&Templates> {
        if let Some(templates) = self.templates.get() {
            return Ok(templates);
        }
        let team = match &self.settings.template {
            Some(folder) => self.read_team_templates(folder)?,
            None => Vec::new(),
        };
        Ok(self.templates.get_or_init(|| Templates::new(team)))
    }

    fn read_team_templates(&self, top: &RepoPath) -> Result<Vec<TeamTemplate>> {
        let root = &self.repo.root;
        if !root.join(top.to_path()).is_dir() {
            self.notify(Notice::Setting(format!(
                "the template folder {top} does not exist; using the built-in templates"
            )));
        }
        let mut team = Vec::new();
        for (folder, purpose) in [
            ("", Purpose::Format),
            ("blocks/", Purpose::Block),
            ("formats/", Purpose::Format),
        ] {
            for name in files::names_in(&root.join(top.to_path()).join(folder)) {
                let Some(stem) = name.strip_suffix(".hbs") else {
                    continue;
                };
                let file = format!("{top}/{folder}{name}");
                let path = files::inside(root, &RepoPath::new(&file))?;
                let Some((source, _)) = files::read_text(&path, MAX_TEMPLATE_BYTES)? else {
                    continue;
                };
                team.push(TeamTemplate {
                    name: stem.trim_end_matches(".md").to_lowercase(),
                    purpose,
                    file,
                    source: with_lf(&source),
                });
            }
        }
        Ok(team)
    }
}
