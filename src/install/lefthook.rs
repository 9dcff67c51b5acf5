//! Our entries in lefthook's configuration, spliced line by line so that comments and order stay.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_yaml::Value;

use super::script::{self, Caller};
use super::site::Site;
use super::{Obstacle, Plan};
use crate::model::text::{self, Saving};
use crate::model::{FileEdit, GitHook, RepoPath};
use crate::store::files;

const MARK: &str = " # git handoff";
const SCRIPT: &str = "handoff.sh";

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Team,
    Local,
}

pub fn main_config(root: &Path) -> Option<String> {
    let names = ["lefthook", ".lefthook", ".config/lefthook"]
        .into_iter()
        .flat_map(|stem| ["yml", "yaml", "toml", "json"].map(|ending| format!("{stem}.{ending}")));
    names.into_iter().find(|name| root.join(name).is_file())
}

fn parse(yaml: &str) -> Option<Value> {
    text::limit_nesting(yaml)
        .ok()
        .and_then(|()| serde_yaml::from_str(yaml).ok())
}

fn config_file(site: &Site<'_>, main: &str, place: Place) -> Result<PathBuf> {
    let root = &site.workspace.repo.root;
    let (stem, ending) = main.rsplit_once('.').unwrap_or((main, "yml"));
    let locals =
        [ending, "yml", "yaml", "toml", "json"].map(|ending| format!("{stem}-local.{ending}"));
    let local = locals
        .iter()
        .find(|name| root.join(name).exists())
        .unwrap_or(&locals[usize::from(!ending.starts_with('y'))]);
    files::inside(
        root,
        &RepoPath::new(if place == Place::Team { main } else { local }),
    )
}

fn script_file(site: &Site<'_>, main: &str, hook: GitHook, place: Place) -> Result<PathBuf> {
    let root = &site.workspace.repo.root;
    let (key, default) = if place == Place::Team {
        ("source_dir", ".lefthook")
    } else {
        ("source_dir_local", ".lefthook-local")
    };
    let config = read(&root.join(main))
        .ok()
        .and_then(|(yaml, _)| parse(&yaml));
    let folder = config
        .as_ref()
        .and_then(|config| config[key].as_str())
        .unwrap_or(default)
        .trim_start_matches("./")
        .trim_end_matches('/');
    let path = RepoPath::new(format!("{folder}/{}/{SCRIPT}", hook.name()));
    anyhow::ensure!(
        crate::git::is_safe_path(&path),
        "lefthook's {key} is outside the work tree"
    );
    files::inside(root, &path)
}

fn read(path: &Path) -> Result<(String, Saving)> {
    Ok(files::read_text(path, crate::config::MAX_BYTES)?.unwrap_or_default())
}

fn lists_us(yaml: &str, hook: GitHook) -> bool {
    parse(yaml).is_some_and(|config| !config[hook.name()]["scripts"][SCRIPT].is_null())
}

pub fn has(site: &Site<'_>, hook: GitHook, place: Place) -> bool {
    let check = |main: &String| {
        Ok::<_, anyhow::Error>(
            lists_us(&read(&config_file(site, main, place)?)?.0, hook)
                && script_file(site, main, hook, place)?.exists(),
        )
    };
    site.lefthook
        .as_ref()
        .is_some_and(|main| check(main).unwrap_or(false))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

/// Joins lines as the original was: with its line ending, and a final one only if it had one.
fn rejoin(lines: &[String], original: &str) -> String {
    let newline = text::newline_of(original);
    lines.join(newline)
        + if !lines.is_empty() && (original.is_empty() || original.ends_with('\n')) {
            newline
        } else {
            ""
        }
}

/// Adds our script under `hook.scripts`, creating the keys that are missing.
fn with_entry(yaml: &str, hook: GitHook) -> String {
    let mut lines: Vec<_> = yaml.lines().map(str::to_owned).collect();
    let (mut scope, mut depth, mut missing, mut at) = (
        0..lines.len(),
        0,
        &[hook.name(), "scripts", SCRIPT][..],
        lines.len(),
    );
    while let [key, rest @ ..] = missing {
        let names_key = |line: &str| {
            indent(line) == depth
                && line
                    .split_once(':')
                    .is_some_and(|(name, _)| name.trim().trim_matches(['"', '\'']) == *key)
        };
        let Some(found) = scope.clone().find(|index| names_key(&lines[*index])) else {
            break;
        };
        let end = (found + 1..scope.end)
            .find(|index| is_content(&lines[*index]) && indent(&lines[*index]) <= depth)
            .unwrap_or(scope.end);
        depth = lines[found + 1..end]
            .iter()
            .find(|line| is_content(line))
            .map_or(depth + 2, |line| indent(line));
        (scope, missing, at) = (found + 1..end, rest, found + 1);
    }
    let keys = missing
        .iter()
        .zip(0..)
        .map(|(key, level)| (level, format!("{key}:")));
    // Without `use_stdin`, lefthook gives a script a terminal in place of the ref list.
    let settings = ["runner: sh"]
        .into_iter()
        .chain((hook == GitHook::PrePush).then_some("use_stdin: true"))
        .map(|setting| (missing.len(), setting.to_owned()));
    lines.splice(
        at..at,
        keys.chain(settings)
            .map(|(level, line)| format!("{}{line}{MARK}", " ".repeat(depth + 2 * level))),
    );
    rejoin(&lines, yaml)
}

/// Removes our lines, keeping a key of ours under which someone has since put theirs.
fn without_entries(yaml: &str) -> String {
    let (mut kept, mut below): (Vec<String>, usize) = (Vec::new(), 0);
    for line in yaml.lines().rev() {
        match line.strip_suffix(MARK) {
            Some(ours) if below <= indent(ours) => continue,
            ours => kept.push(ours.unwrap_or(line).to_owned()),
        }
        below = if is_content(line) {
            indent(line)
        } else {
            below
        };
    }
    kept.reverse();
    rejoin(&kept, yaml)
}

pub fn plan(
    site: &Site<'_>,
    main: &str,
    hook: GitHook,
    place: Place,
    plan: &mut Plan,
) -> Result<()> {
    let (config, private) = (config_file(site, main, place)?, place == Place::Local);
    let (on_disk, saving) = read(&config)?;
    let before = plan
        .planned(&config)
        .and_then(text::decode)
        .map_or(on_disk, |(yaml, _)| yaml);
    let after = if lists_us(&before, hook) {
        before.clone()
    } else {
        with_entry(&before, hook)
    };
    let name = config
        .strip_prefix(&site.workspace.repo.root)?
        .to_string_lossy();
    let is_yaml = name.ends_with(".yml") || name.ends_with(".yaml");
    if !is_yaml
        || !lists_us(&after, hook)
        || private && site.workspace.repo.is_tracked(&RepoPath::new(&*name))?
    {
        let fix = format!(
            "add a {} script to it that runs: {}",
            hook.name(),
            script::line_for(hook.name())
        );
        plan.obstacles.push(Obstacle {
            cause: format!("{name} cannot be edited safely, so it was left alone"),
            fix,
        });
        return Ok(());
    }
    let script = script::whole(hook, Caller::Lefthook { shared: !private });
    plan.edit(FileEdit {
        private,
        executable: true,
        ..FileEdit::write(script_file(site, main, hook, place)?, script)
    });
    plan.edit(FileEdit {
        private,
        ..FileEdit::write(config, saving.encode(&after))
    });
    Ok(())
}

pub fn plan_removal(site: &Site<'_>, place: Place, plan: &mut Plan) -> Result<()> {
    let Some(main) = &site.lefthook else {
        return Ok(());
    };
    let config = config_file(site, main, place)?;
    let (before, saving) = read(&config)?;
    match without_entries(&before) {
        _ if !before.contains(MARK) => {}
        rest if rest.is_empty() && place == Place::Local => plan.edit(FileEdit::remove(config)),
        rest => plan.edit(FileEdit::write(config, saving.encode(&rest))),
    }
    for hook in GitHook::ALL {
        let path = script_file(site, main, hook, place)?;
        if std::fs::read(&path).is_ok_and(|text| script::is_whole(&text)) {
            plan.edit(FileEdit::remove(path));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_go_in_and_come_out_leaving_every_byte() {
        let configs = [
            "",
            "# ours\npre-commit:\n  commands: {}",
            "pre-push: # slow\r\n    # keep\r\n    commands:\r\n        test:\r\n            run: make\r\ncolors: false\r\n",
            "pre-push:\n  scripts:\n    theirs.sh:\n      runner: sh\n\npost-commit:\n",
        ];
        for config in configs {
            let installed = GitHook::ALL
                .iter()
                .fold(config.to_owned(), |yaml, hook| with_entry(&yaml, *hook));
            assert!(
                GitHook::ALL.iter().all(|hook| lists_us(&installed, *hook)),
                "{installed}"
            );
            assert_eq!(without_entries(&installed), config);
        }
    }

    #[test]
    fn a_key_of_ours_stays_while_it_holds_theirs() {
        let yaml = with_entry("", GitHook::PostMerge) + "  commands:\n    a: {run: b}\n";
        assert_eq!(
            without_entries(&yaml),
            "post-merge:\n  commands:\n    a: {run: b}\n"
        );
    }
}
