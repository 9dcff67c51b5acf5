//! Installs through simple-git-hooks, which deletes every hook that its configuration does not name.

use std::path::PathBuf;

use anyhow::{Context, Result};
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use strum::VariantArray;

use super::plan::Plan;
use crate::git::Repo;
use crate::model::text::limit_nesting;
use crate::model::{FileEdit, GitHook, RepoPath};
use crate::store::files;

/// Holds the committed scripts that the configuration calls.
pub const FOLDER: &str = ".git-handoff";
const KEY: &str = "simple-git-hooks";
const MANIFEST: &str = "package.json";
const MAX_BYTES: u64 = 1 << 20;

/// simple-git-hooks in a project that uses it.
pub struct SimpleGitHooks<'a> {
    repo: &'a Repo,
    /// Its configuration file.
    name: String,
}

/// Returns what goes before the project's own command. An older branch has no script.
fn call(hook: GitHook) -> String {
    format!("[ ! -f {FOLDER}/{hook} ] || sh {FOLDER}/{hook} \"$@\" || exit")
}

/// Returns the command for a hook that the project had left free. That is where git-lfs puts its own.
fn sole_command(hook: GitHook) -> String {
    const HAS_NO_LFS_FOLDER: &str = r#"[ ! -d "${0%/*}/../lfs" ]"#;
    let is_without_lfs = match hook {
        GitHook::PostRewrite => return call(hook),
        // Only an upload is worth the time that it takes to ask git.
        GitHook::PrePush => format!("{HAS_NO_LFS_FOLDER} && ! git config lfs.storage >/dev/null"),
        _ => HAS_NO_LFS_FOLDER.to_owned(),
    };
    format!("{}; {is_without_lfs} || git lfs {hook} \"$@\"", call(hook))
}

impl<'a> SimpleGitHooks<'a> {
    /// Returns `None` if the project has no configuration for it.
    pub fn find(repo: &'a Repo) -> Option<Self> {
        for ending in ["cjs", "js", "mjs", "json"] {
            for name in [format!(".{KEY}.{ending}"), format!("{KEY}.{ending}")] {
                if repo.root.join(&name).is_file() {
                    return Some(Self { repo, name });
                }
            }
        }
        let (text, _) = files::read_text(&repo.root.join(MANIFEST), MAX_BYTES).ok()??;
        let manifest: serde_json::Value = serde_json::from_str(&text).ok()?;
        manifest.get(KEY)?;
        Some(Self {
            repo,
            name: MANIFEST.to_owned(),
        })
    }

    /// Tells whether its configuration calls our script for a hook.
    pub fn has(&self, hook: GitHook) -> bool {
        self.contains(&format!("{FOLDER}/{hook}"))
    }

    fn contains(&self, part: &str) -> bool {
        let text = self
            .path()
            .and_then(|path| files::read_text(&path, MAX_BYTES));
        matches!(text, Ok(Some((text, _))) if text.contains(part))
    }

    fn path(&self) -> Result<PathBuf> {
        files::inside(&self.repo.root, &RepoPath::new(&self.name))
    }

    /// Plans to call our script first in each hook.
    pub fn plan(&self, plan: &mut Plan) -> Result<()> {
        let is_planned = self.plan_commands(plan, |hook, theirs| match theirs {
            _ if theirs.is_empty() || theirs == call(hook) => sole_command(hook),
            _ if self.has(hook) => theirs.to_owned(),
            _ => format!("{}; {theirs}", call(hook)),
        })?;
        for hook in GitHook::VARIANTS {
            if !is_planned && !self.has(*hook) {
                plan.obstruct(
                    format!(
                        "{} cannot be edited safely, so it was left alone",
                        self.name
                    ),
                    format!("start its {hook} command with: {}", call(*hook)),
                );
            }
        }
        Ok(())
    }

    /// Plans to take those calls out.
    pub fn plan_removal(&self, plan: &mut Plan) -> Result<()> {
        self.plan_commands(plan, |hook, command| {
            let theirs = command
                .strip_prefix(&sole_command(hook))
                .or_else(|| command.strip_prefix(&call(hook)));
            match theirs {
                Some(theirs) => theirs.trim_start_matches("; ").to_owned(),
                None => command.to_owned(),
            }
        })?;
        Ok(())
    }

    /// Plans to change each hook's command; an empty one is none. Tells whether the configuration is JSON that allows it.
    fn plan_commands(
        &self,
        plan: &mut Plan,
        change: impl Fn(GitHook, &str) -> String,
    ) -> Result<bool> {
        if !self.name.ends_with(".json") {
            return Ok(false);
        }
        let path = self.path()?;
        let (text, encoding) = files::read_text(&path, MAX_BYTES)?.unwrap_or_default();
        limit_nesting(&text)?;
        let root = CstRootNode::parse(&text, &Default::default())
            .with_context(|| format!("cannot parse {}", self.name))?;
        let mut commands = root.object_value();
        if self.name == MANIFEST {
            commands = commands.and_then(|manifest| manifest.object_value(KEY));
        }
        let Some(commands) = commands else {
            return Ok(false);
        };
        for hook in GitHook::VARIANTS.iter().copied() {
            let held = commands.get(hook.name());
            let old = held
                .as_ref()
                .and_then(|held| held.to_serde_value())
                .unwrap_or_default();
            let old = old.as_str().unwrap_or_default();
            match (held, change(hook, old)) {
                (_, new) if new == old => {}
                (Some(held), new) if new.is_empty() => held.remove(),
                (Some(held), new) => held.set_value(CstInputValue::String(new)),
                (None, new) => drop(commands.append(hook.name(), CstInputValue::String(new))),
            }
        }
        plan.edit(FileEdit::write(path, encoding.encode(&root.to_string())));
        Ok(true)
    }
}
