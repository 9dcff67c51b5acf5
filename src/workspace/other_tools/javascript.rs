//! What JavaScript's packers, site builders and linters take from a work tree.

use regex::Regex;

use super::is_hidden;
use super::tree::{Tree, from_the_top, matches, strings};

const MANIFEST: &str = "package.json";
const PRE_COMMIT: &str = ".pre-commit-config.yaml";

fn can_be_published(tree: &Tree<'_>) -> bool {
    let manifest = tree.json(MANIFEST);
    manifest.is_object() && manifest["private"] != true
}

/// Tells whether `files` selects a path.
fn is_in_files(tree: &Tree<'_>, path: &str) -> bool {
    let manifest = tree.json(MANIFEST);
    matches(strings(&manifest["files"]).map(from_the_top), path)
}

pub(super) fn npm_packs(tree: &Tree<'_>, path: &str) -> bool {
    can_be_published(tree) && (!tree.json(MANIFEST)["files"].is_array() || is_in_files(tree, path))
}

fn is_managed_by(tree: &Tree<'_>, manager: &str, lock_file: &str) -> bool {
    let manifest = tree.json(MANIFEST);
    let named = manifest["packageManager"].as_str();
    tree.has(lock_file) || named.is_some_and(|named| named.starts_with(manager))
}

/// A pattern that reaches into every folder outranks the ignore files there.
pub(super) fn pnpm_packs(tree: &Tree<'_>, path: &str) -> bool {
    can_be_published(tree)
        && is_managed_by(tree, "pnpm", "pnpm-lock.yaml")
        && strings(&tree.json(MANIFEST)["files"]).any(|pattern| pattern.starts_with("**/"))
        && is_in_files(tree, path)
}

/// With `files`, yarn 1 heeds no ignore file.
pub(super) fn yarn_packs(tree: &Tree<'_>, path: &str) -> bool {
    can_be_published(tree)
        && is_managed_by(tree, "yarn", "yarn.lock")
        && !tree.has(".yarnrc.yml")
        && is_in_files(tree, path)
}

/// Tells whether a site's configuration, which is a program, plainly names a source folder that lacks the path.
fn has_other_source(tree: &Tree<'_>, configs: &[String], option: &str, path: &str) -> bool {
    let Ok(setting) = Regex::new(&format!(
        r#"{option}["'`]?(?:\./)?([A-Za-z0-9_][A-Za-z0-9_-]*)"#
    )) else {
        return false;
    };
    let mut texts = configs.iter().filter_map(|name| tree.text(name));
    texts.any(|text| {
        let source = setting.captures(&text).and_then(|found| found.get(1));
        source.is_some_and(|source| path.split('/').next() != Some(source.as_str()))
    })
}

pub(super) fn eleventy_renders(tree: &Tree<'_>, path: &str) -> bool {
    const INPUT: &str = r#"(?:input: *["'`]|setInputDirectory\(["'`]|--input[= ])"#;
    let found = tree.starting_with(&[".eleventy", "eleventy.config."]);
    let is_used = !found.is_empty() || tree.mentions(MANIFEST, "eleventy");
    let configs: Vec<_> = found
        .into_iter()
        .chain([MANIFEST])
        .map(String::from)
        .collect();
    is_used && path.ends_with(".md") && !has_other_source(tree, &configs, INPUT, path)
}

pub(super) fn vitepress_renders(tree: &Tree<'_>, path: &str) -> bool {
    let configs = ["js", "mjs", "ts", "mts"].map(|ending| format!(".vitepress/config.{ending}"));
    tree.has(".vitepress")
        && path.ends_with(".md")
        && !is_hidden(path)
        && !has_other_source(tree, &configs, r#"srcDir: *["'`]"#, path)
}

/// Tells whether the project configures prettier, depends on it, or has pre-commit run it.
pub fn uses_prettier(tree: &Tree<'_>) -> bool {
    !tree
        .starting_with(&[".prettier", "prettier.config."])
        .is_empty()
        || tree.mentions(MANIFEST, "prettier")
        || tree.mentions(PRE_COMMIT, "prettier")
}

/// In a JavaScript project, an editor or `npx` may run prettier with no trace in the tree.
pub fn may_use_prettier(tree: &Tree<'_>) -> bool {
    tree.has(MANIFEST) || uses_prettier(tree)
}

pub(super) fn prettier_checks(tree: &Tree<'_>, path: &str) -> bool {
    [".md", ".json", ".yml"]
        .iter()
        .any(|ending| path.ends_with(ending))
        && uses_prettier(tree)
}

/// As `uses_prettier`. markdownlint is not in the table, since a comment in each file turns it off.
pub fn uses_markdownlint(tree: &Tree<'_>) -> bool {
    !tree.starting_with(&[".markdownlint"]).is_empty()
        || tree.mentions(MANIFEST, "markdownlint")
        || tree.mentions(PRE_COMMIT, "markdownlint")
}
