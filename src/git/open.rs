//! Finds the repository, and decides whether gix can read it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::gix_reader::GixReader;
use super::jj;
use super::program::{Git, read_config};
use super::program_reader::ProgramReader;
use super::repo::Repo;
use super::trace;
use crate::model::Problem;

/// gix carries on past extensions it does not know, so any other one is left to git.
const EXTENSIONS_GIX_READS: [&str; 5] = [
    "objectformat",
    "worktreeconfig",
    "relativeworktrees",
    "preciousobjects",
    "partialclone",
];

impl Repo {
    /// Opens the repository that git would use from the current folder.
    pub fn discover() -> Result<Self> {
        Self::discover_from(&std::env::current_dir().context("the current folder is gone")?)
    }

    /// Opens the repository that git would use from a folder.
    pub fn discover_from(folder: &Path) -> Result<Self> {
        let mut repo = match open_with_gix(folder) {
            Ok(repo) => repo,
            Err(error) => {
                trace::event(|| format!("gix left the repository to git: {error:#}"));
                open_with_git(folder).map_err(|error| {
                    jj::refuse_other_workspace(folder, None)
                        .err()
                        .unwrap_or(error)
                })?
            }
        };
        jj::refuse_other_workspace(folder, Some(&repo.root))?;
        // gix does not see `git -c key=value`.
        if repo.gix.is_none() || std::env::var_os("GIT_CONFIG_PARAMETERS").is_some() {
            repo.config = read_config(repo.git(&["config"]))?;
        }
        Ok(repo)
    }
}

fn open_with_gix(folder: &Path) -> Result<Repo> {
    if std::env::var_os("GIT_HANDOFF_READER").is_some_and(|reader| reader == "git") {
        bail!("GIT_HANDOFF_READER=git is set");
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
    for extension in config
        .entries()
        .filter_map(|(key, _)| key.strip_prefix("extensions."))
    {
        if !EXTENSIONS_GIX_READS.contains(&extension.to_lowercase().as_str()) {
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
        config,
        unreadable: Default::default(),
        may_fetch: false,
        last_head: Default::default(),
    })
}

fn open_with_git(folder: &Path) -> Result<Repo> {
    let ask = |flag: &str| -> Result<PathBuf> {
        let line = Git::new(folder, &["rev-parse", flag]).bytes()?;
        let path = line.strip_suffix(b"\n").unwrap_or(&line).to_path_lossy();
        Ok(dunce::canonicalize(folder.join(path))?)
    };
    let git_dir = match ask("--git-dir") {
        Ok(git_dir) => git_dir,
        Err(error) if error.to_string().contains("not a git repository") => {
            bail!(
                Problem::trouble("this is not a git repository")
                    .hint("go into one, or run `git init`")
            )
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
        config: Default::default(),
        unreadable: Default::default(),
        may_fetch: false,
        last_head: Default::default(),
    })
}
