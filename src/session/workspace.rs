//! One work tree with its settings, store and templates.

use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::Notice;
use crate::config::{self, Settings};
use crate::git::Repo;
use crate::model::{COMMITTED_DIR, Kind, MEMORY_DIR, Problem, RepoPath};
use crate::render::{TeamTemplate, Templates};
use crate::store::{Store, files};

const MAX_TEMPLATE_BYTES: u64 = 64 << 10;

pub struct Workspace {
    pub repo: Repo,
    pub settings: Settings,
    pub store: Store,
    /// The handoff's path from the top of the work tree.
    pub path: String,
    templates: OnceCell<Templates>,
    notices: RefCell<Vec<Notice>>,
}

/// How git sees the handoff file, which decides who may write it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keeping {
    Private,
    Tracked,
    /// Untracked, and no ignore rule holds.
    Exposed,
}

impl Workspace {
    pub fn open(repo: Repo) -> Result<Self> {
        let team_file = files::read_text(
            &files::inside(&repo.root, &RepoPath::new(config::FILE_NAME))?,
            config::MAX_BYTES,
        )?;
        let mut settings = Settings::resolve(
            team_file.as_ref().map(|(text, _)| text.as_str()),
            &repo.config().0,
        )?;
        let notices = RefCell::new(settings.warnings.drain(..).map(Notice::Setting).collect());
        let store = Store::new(&repo.common_dir, &repo.git_dir);
        let workspace = Self {
            path: settings.path.to_string(),
            repo,
            settings,
            store,
            templates: OnceCell::new(),
            notices,
        };
        workspace.file()?;
        workspace
            .settings
            .template
            .iter()
            .try_for_each(|folder| files::inside(&workspace.repo.root, folder).map(drop))?;
        Ok(workspace)
    }

    pub fn file(&self) -> Result<PathBuf> {
        let file = files::inside(&self.repo.root, &self.settings.path)?;
        // A git directory need not be called `.git`.
        if file.starts_with(&self.repo.common_dir)
            && !self.repo.root.starts_with(&self.repo.common_dir)
        {
            bail!(
                Problem::trouble(format!("{} is inside the git directory", self.path))
                    .hint("choose another `path`")
            );
        }
        if let Some(inner) = self
            .settings
            .path
            .folders()
            .find(|folder| self.repo.root.join(folder.to_path()).join(".git").exists())
        {
            bail!(
                Problem::trouble(format!("{} is inside the repository {inner}", self.path))
                    .hint("choose another `path`")
            );
        }
        Ok(file)
    }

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

    /// Refuses a handoff of more than the largest size.
    pub fn require_room_for(&self, bytes: usize) -> Result<()> {
        if bytes as u64 > crate::model::MAX_HANDOFF_BYTES {
            bail!(
                Problem::trouble(format!("{} would grow past the limit of 8 MiB", self.path))
                    .hint("shorten it; it was left as it is")
            );
        }
        Ok(())
    }

    pub fn take_notices(&self) -> Vec<Notice> {
        self.notices.take()
    }

    /// Tells how git sees the file. With `claim`, first tries to make git ignore it.
    pub fn keeping(&self, claim: bool) -> Result<Keeping> {
        let path = &self.settings.path;
        Ok(match () {
            () if self.repo.is_tracked(path)? => Keeping::Tracked,
            () if self.repo.is_ignored(path)?
                || claim && self.repo.exclude(path).unwrap_or(false) =>
            {
                Keeping::Private
            }
            () => Keeping::Exposed,
        })
    }

    /// Tells whether a path is the tool's own, and so never counts as a change.
    pub fn owns(&self, path: &RepoPath) -> bool {
        let text = String::from_utf8_lossy(path.as_bytes());
        let Some((folder, name)) = text
            .rsplit_once('/')
            .filter(|_| *path != self.settings.path)
        else {
            return *path == self.settings.path;
        };
        let is_note = || {
            Kind::LASTING.iter().any(|kind| {
                name.strip_prefix(kind.name())
                    .is_some_and(|rest| rest.starts_with('-'))
            })
        };
        let is_named = || {
            [
                "MEMORY.md",
                "resume-point.md",
                "session-handoff",
                "handoff-",
            ]
            .iter()
            .any(|start| name.starts_with(start))
        };
        name.ends_with(".md")
            && (folder == COMMITTED_DIR || folder == MEMORY_DIR && (is_named() || is_note()))
    }

    /// Tells whether a path may be named in a handoff.
    pub fn reports(&self, path: &RepoPath) -> bool {
        !self.owns(path) && !self.settings.excludes(path)
    }

    /// Returns a handoff that someone keeps at another usual path.
    pub fn rival(&self) -> Option<String> {
        const NAMES: [&str; 4] = [
            "handoff.md",
            "session_handoff.md",
            "session-handoff.md",
            "handover.md",
        ];
        let within = |folder: &str| {
            let found = files::names_in(&self.repo.root.join(folder))
                .into_iter()
                .find(|name| NAMES.contains(&name.to_lowercase().as_str()));
            found.map(|name| format!("{folder}{name}"))
        };
        ["", "docs/", ".claude/"]
            .into_iter()
            .filter(|_| self.settings.path_origin == config::Origin::Default)
            .find_map(within)
    }

    pub fn project(&self) -> String {
        self.repo
            .root
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    /// Names a committed handoff. The milliseconds keep two branches from choosing one name.
    pub fn committed_name(&self, at: crate::model::Time) -> String {
        let author = Some(crate::model::text::slug(
            &self.user_name().unwrap_or_default(),
            40,
        ))
        .filter(|slug| !slug.is_empty());
        format!(
            "handoff-{}-{}-{}.md",
            at.format(crate::render::STAMP),
            at.format("%3f"),
            author.as_deref().unwrap_or("unknown")
        )
    }

    pub fn user_name(&self) -> Option<String> {
        self.repo
            .config()
            .get("user.name")
            .map(str::to_owned)
            .or_else(|| std::env::var("GIT_AUTHOR_NAME").ok())
    }

    /// Returns the addresses that this user commits under. A hook's `GIT_AUTHOR_EMAIL` is that of
    /// the commit just made, whoever wrote it, so it counts only when nothing else is set.
    pub fn user_emails(&self) -> Vec<String> {
        let mut emails: Vec<_> = ["author.email", "user.email"]
            .iter()
            .filter_map(|key| self.repo.config().get(key))
            .map(str::to_owned)
            .collect();
        let variables = if emails.is_empty() {
            &["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL", "EMAIL"][..]
        } else {
            &["GIT_COMMITTER_EMAIL"]
        };
        emails.extend(variables.iter().filter_map(|name| std::env::var(name).ok()));
        emails
    }

    pub fn templates(&self) -> Result<&Templates> {
        if let Some(templates) = self.templates.get() {
            return Ok(templates);
        }
        let mut team = Vec::new();
        if let Some(top) = &self.settings.template {
            if !self.repo.root.join(top.to_path()).is_dir() {
                self.notify(Notice::Setting(format!(
                    "the template folder {top} does not exist; using the built-in templates"
                )));
            }
            for (folder, is_block) in [
                ("", None),
                ("blocks/", Some(true)),
                ("formats/", Some(false)),
            ] {
                for name in files::names_in(&self.repo.root.join(top.to_path()).join(folder)) {
                    let Some(stem) = name.strip_suffix(".hbs") else {
                        continue;
                    };
                    let file = format!("{top}/{folder}{name}");
                    let read = files::read_text(
                        &files::inside(&self.repo.root, &RepoPath::new(&file))?,
                        MAX_TEMPLATE_BYTES,
                    )?;
                    let name = stem.trim_end_matches(".md").to_lowercase();
                    team.extend(read.map(|(source, _)| TeamTemplate {
                        name,
                        is_block,
                        file,
                        source: source.replace("\r\n", "\n"),
                    }));
                }
            }
        }
        Ok(self.templates.get_or_init(|| Templates::new(team)))
    }
}
