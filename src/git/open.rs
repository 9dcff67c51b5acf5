//! Finds the repository, and decides whether gix can read it.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::{Git, GixReader, ProgramReader, Repo};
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

    pub fn discover_from(folder: &Path) -> Result<Self> {
        let opened = open_with_gix(folder);
        let [root, git_dir, common_dir] = match &opened {
            Some((_, places)) => places.clone(),
            None => ask_git_for_places(folder)?,
        };
        let program = ProgramReader::new(&root, &git_dir);
        Ok(Self {
            root,
            git_dir,
            common_dir,
            gix: opened.map(|(gix, _)| gix),
            program,
            config: OnceCell::new(),
        })
    }
}

fn open_with_gix(folder: &Path) -> Option<(GixReader, [PathBuf; 3])> {
    if std::env::var_os("GIT_HANDOFF_READER").is_some_and(|reader| reader == "git") {
        return None;
    }
    let repo = gix::discover_with_environment_overrides(folder).ok()?;
    // git refuses another owner's repository; gix would open it with less trust.
    if repo.git_dir_trust() != gix::sec::Trust::Full {
        return None;
    }
    let place = |path: &Path| path.canonicalize().ok();
    let places = [
        place(repo.workdir()?)?,
        place(repo.git_dir())?,
        place(repo.common_dir())?,
    ];
    let reader = GixReader::new(repo);
    let config = reader.config();
    let mut extensions = config
        .0
        .iter()
        .filter_map(|(key, _)| key.strip_prefix("extensions."));
    extensions
        .all(|name| EXTENSIONS_GIX_READS.contains(&name.to_lowercase().as_str()))
        .then_some((reader, places))
}

fn ask_git_for_places(folder: &Path) -> Result<[PathBuf; 3]> {
    let ask = |flag: &str| -> Result<PathBuf> {
        let line = Git::new(folder, &["rev-parse", flag]).bytes()?;
        let path = line.strip_suffix(b"\n").unwrap_or(&line).to_path_lossy();
        Ok(folder.join(path).canonicalize()?)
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
    let Ok(root) = ask("--show-toplevel") else {
        bail!(
            Problem::trouble("this is a bare repository, and a handoff needs a work tree")
                .hint("run this in a clone, or add one with `git worktree add`")
        )
    };
    Ok([root, git_dir, ask("--git-common-dir")?])
}
