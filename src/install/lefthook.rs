//! Installs through lefthook: an entry in its configuration, and the script that the entry names.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use strum::VariantArray;

use super::lefthook_yaml::{self as yaml, MARK, SCRIPT};
use super::plan::Plan;
use super::script::{self, Caller};
use super::slot;
use crate::git::{Repo, is_safe_path};
use crate::model::text::{self, FileEncoding};
use crate::model::{FileEdit, GitHook, RepoPath};
use crate::store::files;

const ENDINGS: [&str; 5] = ["yml", "yaml", "toml", "json", "jsonc"];

/// Which of lefthook's two configurations is meant.
#[derive(Clone, Copy, PartialEq)]
pub enum ConfigFile {
    /// The committed one.
    Team,
    /// `lefthook-local.yml`, for this work tree alone.
    Local,
}

/// lefthook in a project that uses it.
pub struct Lefthook<'a> {
    repo: &'a Repo,
    /// The name of its main configuration file, without the ending.
    stem: &'static str,
    ending: &'static str,
}

fn read(path: &Path) -> Result<(String, FileEncoding)> {
    Ok(files::read_text(path, crate::config::MAX_BYTES)?.unwrap_or_default())
}

impl<'a> Lefthook<'a> {
    /// Returns `None` if the project has no configuration for it.
    pub fn find(repo: &'a Repo) -> Option<Self> {
        for stem in ["lefthook", ".lefthook", ".config/lefthook"] {
            for ending in ENDINGS {
                if repo.root.join(format!("{stem}.{ending}")).is_file() {
                    return Some(Self { repo, stem, ending });
                }
            }
        }
        None
    }

    fn config_name(&self, file: ConfigFile) -> RepoPath {
        let Self { repo, stem, ending } = *self;
        if file == ConfigFile::Team {
            return RepoPath::new(format!("{stem}.{ending}"));
        }
        let local = |ending: &str| RepoPath::new(format!("{stem}-local.{ending}"));
        let existing = std::iter::once(ending)
            .chain(ENDINGS)
            .map(local)
            .find(|name| repo.root.join(name.to_path()).exists());
        existing.unwrap_or_else(|| local(if ending == "yaml" { "yaml" } else { "yml" }))
    }

    fn config_path(&self, file: ConfigFile) -> Result<PathBuf> {
        files::inside(&self.repo.root, &self.config_name(file))
    }

    fn script_path(&self, hook: GitHook, file: ConfigFile) -> Result<PathBuf> {
        let (key, default) = match file {
            ConfigFile::Team => ("source_dir", ".lefthook"),
            ConfigFile::Local => ("source_dir_local", ".lefthook-local"),
        };
        let main = read(
            &self
                .repo
                .root
                .join(self.config_name(ConfigFile::Team).to_path()),
        );
        let config = main
            .ok()
            .and_then(|(text, _)| yaml::parse(&text))
            .unwrap_or_default();
        let folder = config[key]
            .as_str()
            .unwrap_or(default)
            .trim_start_matches("./")
            .trim_end_matches('/');
        let path = RepoPath::new(format!("{folder}/{hook}/{SCRIPT}"));
        ensure!(
            is_safe_path(&path),
            "lefthook's {key} is outside the work tree"
        );
        files::inside(&self.repo.root, &path)
    }

    /// Returns the folder that has a folder of committed scripts for each hook.
    pub fn team_folder(&self) -> Result<Option<PathBuf>> {
        let script = self.script_path(GitHook::PostCommit, ConfigFile::Team)?;
        Ok(script.ancestors().nth(2).map(Path::to_owned))
    }

    /// Tells whether our script was checked out with line endings that no shell runs.
    pub fn has_crlf(&self, hook: GitHook, file: ConfigFile) -> bool {
        self.script_path(hook, file)
            .is_ok_and(|script| slot::has_crlf(&script))
    }

    /// Tells whether a configuration runs our script for a hook, and the script is there.
    pub fn has(&self, hook: GitHook, file: ConfigFile) -> bool {
        let Ok((config, _)) = self.config_path(file).and_then(|path| read(&path)) else {
            return false;
        };
        yaml::lists_us(&config, hook)
            && self
                .script_path(hook, file)
                .is_ok_and(|script| script.exists())
    }

    /// Plans the entry and the script for a hook.
    pub fn plan(&self, hook: GitHook, file: ConfigFile, plan: &mut Plan) -> Result<()> {
        let name = self.config_name(file);
        let path = self.config_path(file)?;
        let (mut config, encoding) = read(&path)?;
        // An earlier hook of this plan may have edited the file already.
        if let Some((planned, _)) = plan.planned(&path).and_then(text::decode) {
            config = planned;
        }
        if !yaml::lists_us(&config, hook) {
            config = yaml::with_entry(&config, hook);
        }

        let private = file == ConfigFile::Local;
        let is_yaml = name.as_bytes().ends_with(b".yml") || name.as_bytes().ends_with(b".yaml");
        if !is_yaml || !yaml::lists_us(&config, hook) || private && self.repo.is_tracked(&name)? {
            plan.obstruct(
                format!("{name} cannot be edited safely, so it was left alone"),
                format!(
                    "add a {hook} script to it that runs: {}",
                    script::line_for(hook.name())
                ),
            );
            return Ok(());
        }
        let script = script::whole(
            hook,
            if private {
                Caller::LefthookLocal
            } else {
                Caller::LefthookTeam
            },
        );
        plan.edit(FileEdit {
            private,
            executable: true,
            ..FileEdit::write(self.script_path(hook, file)?, script)
        });
        plan.edit(FileEdit {
            private,
            ..FileEdit::write(path, encoding.encode(&config))
        });
        Ok(())
    }

    /// Plans the removal of all our entries and scripts.
    pub fn plan_removal(&self, file: ConfigFile, plan: &mut Plan) -> Result<()> {
        let path = self.config_path(file)?;
        let (config, encoding) = read(&path)?;
        if config.contains(MARK) {
            let rest = yaml::without_entries(&config);
            if rest.is_empty() && file == ConfigFile::Local {
                plan.edit(FileEdit::remove(path));
            } else {
                plan.edit(FileEdit::write(path, encoding.encode(&rest)));
            }
        }
        for hook in GitHook::VARIANTS {
            let script = self.script_path(*hook, file)?;
            if std::fs::read(&script).is_ok_and(|text| script::is_whole(&text)) {
                plan.edit(FileEdit::remove(script));
            }
        }
        Ok(())
    }
}
