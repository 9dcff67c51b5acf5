//! Finds the repository, and decides whether gix can read it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::gix_reader::GixReader;
use super::jj;
use super::program::{Git, read_config};
use super::program_reader::ProgramReader;
use super::reftable::Reftable;
use super::repo::Repo;
use super::trace;
use crate::model::Problem;

/// What is said outside any repository.
pub const NO_REPOSITORY: &str = "this is not a git repository";

/// gix carries on past extensions it does not know, so any other one is left to git.
const EXTENSIONS_GIX_READS: [&str; 5] = [
    "objectformat",
    "worktreeconfig",
    "relativeworktrees",
    "preciousobjects",
    "partialclone",
];

#[derive(Clone, Copy, PartialEq)]
enum Environment {
    Counts,
    IsAnothers,
}

impl Repo {
    /// Opens the repository that git would use from the current folder.
    pub fn discover() -> Result<Self> {
        Self::discover_from(&std::env::current_dir().context("the current folder is gone")?)
    }

    /// Opens the repository that git would use from a folder.
    pub fn discover_from(folder: &Path) -> Result<Self> {
        Self::open(folder, Environment::Counts)
    }

    /// Opens another work tree than the one that this run is in, which the environment may name.
    pub fn open_other(root: &Path) -> Result<Self> {
        let repo = Self::open(root, Environment::IsAnothers)?;
        if repo.root != root {
            bail!("{} is no work tree of its own", root.display());
        }
        Ok(repo)
    }

    /// Tells whether the environment says which repository to use.
    pub fn is_named_by_the_environment() -> bool {
        ["GIT_DIR", "GIT_WORK_TREE"]
            .iter()
            .any(|name| std::env::var_os(name).is_some())
    }

    fn open(folder: &Path, environment: Environment) -> Result<Self> {
        let mut repo = match open_with_gix(folder, environment) {
            Ok(repo) => repo,
            Err(error) => {
                trace::event(|| format!("gix left the repository to git: {error:#}"));
                open_with_git(folder, environment).map_err(|error| {
                    jj::refuse_other_workspace(folder, None)
                        .err()
                        .unwrap_or(error)
                })?
            }
        };
        jj::refuse_other_workspace(folder, Some(&repo.root))?;
        if repo.gix.is_some() {
            repo.notice_reftable();
        }
        // gix does not see `git -c key=value`.
        if repo.gix.is_none() || std::env::var_os("GIT_CONFIG_PARAMETERS").is_some() {
            repo.config = read_config(repo.git(&["config"]))?;
            repo.notice_reftable();
        }
        Ok(repo)
    }

    /// gix still reads everything but the refs, unless a ref would change what it reads.
    fn notice_reftable(&mut self) {
        let format = self.config.get("extensions.refStorage");
        if self.reftable.is_some() || format != Some("reftable") {
            return;
        }
        let reftable = Reftable::new(&self.root, &self.git_dir, &self.common_dir);
        let names_a_ref =
            |key: &str| key.starts_with("includeif.onbranch:") || key == "mailmap.blob";
        if self.config.entries().any(|(key, _)| names_a_ref(key)) || reftable.may_replace_objects()
        {
            trace::event(|| "gix left the repository to git: its refs bear on the rest".to_owned());
            self.gix = None;
        }
        self.reftable = Some(reftable);
    }
}

fn open_with_gix(folder: &Path, environment: Environment) -> Result<Repo> {
    if std::env::var_os("GIT_HANDOFF_READER").is_some_and(|reader| reader == "git") {
        bail!("GIT_HANDOFF_READER=git is set");
    }
    if environment == Environment::IsAnothers && Repo::is_named_by_the_environment() {
        bail!("the environment names another");
    }
    let opened = gix::discover_with_environment_overrides(folder)?;
    // git refuses another owner's repository; gix would open it with less trust.
    if opened.git_dir_trust() != gix::sec::Trust::Full {
        bail!("it has another owner");
    }
    let root = dunce::canonicalize(opened.workdir().context("it has no work tree")?)?;
    let git_dir = dunce::canonicalize(opened.git_dir())?;
    let common_dir = dunce::canonicalize(opened.common_dir())?;
    let gix = GixReader::new(opened);
    let config = gix.config();
    for (key, value) in config.entries() {
        let Some(extension) = key.strip_prefix("extensions.").map(str::to_lowercase) else {
            continue;
        };
        let is_reftable = extension == "refstorage" && value == "reftable";
        if !is_reftable && !EXTENSIONS_GIX_READS.contains(&extension.as_str()) {
            bail!("it has the extension {extension}");
        }
    }
    let program = ProgramReader::new(&root, &git_dir);
    Ok(Repo {
        root,
        git_dir,
        common_dir,
        gix: Some(gix),
        program,
        reftable: None,
        config,
        unreadable: Default::default(),
        may_fetch: false,
        last_changes: Default::default(),
        last_branches: Default::default(),
        last_head: Default::default(),
    })
}

fn open_with_git(folder: &Path, environment: Environment) -> Result<Repo> {
    let ask = |flag: &str| -> Result<PathBuf> {
        let git = Git::new(folder, &["rev-parse", flag]);
        let line = if environment == Environment::Counts {
            git
        } else {
            git.foreign()
        }
        .bytes()?;
        let path = line.strip_suffix(b"\n").unwrap_or(&line).to_path_lossy();
        Ok(dunce::canonicalize(folder.join(path))?)
    };
    let git_dir = match ask("--git-dir") {
        Ok(git_dir) => git_dir,
        Err(error) if error.to_string().contains("not a git repository") => {
            bail!(Problem::trouble(NO_REPOSITORY).hint("go into one, or run `git init`"))
        }
        Err(error) => bail!(Problem::trouble(format!(
            "git will not open this repository: {error:#}"
        ))),
    };
    let root = match ask("--show-toplevel") {
        Err(error) if error.to_string().contains("must be run in a work tree") => bail!(
            Problem::trouble("this is a bare repository, and a handoff needs a work tree")
                .hint("run this in a clone, or add one with `git worktree add`")
        ),
        answer => answer?,
    };
    let common_dir = ask("--git-common-dir")?;
    let program = ProgramReader::new(&root, &git_dir);
    Ok(Repo {
        root,
        git_dir,
        common_dir,
        gix: None,
        program,
        reftable: None,
        config: Default::default(),
        unreadable: Default::default(),
        may_fetch: false,
        last_changes: Default::default(),
        last_branches: Default::default(),
        last_head: Default::default(),
    })
}
