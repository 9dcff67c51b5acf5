//! What is known of the tools that read a whole work tree, none of which heeds `info/exclude`.
//!
//! `tests/cli/builds.rs` runs each of them before and after `install`.

mod containers;
mod javascript;
mod python;
mod tree;

use crate::model::RepoPath;
pub use containers::{Builder, image_lists, is_for_an_image};
pub use tree::{List, Tree};

/// A tool that would break on a private file, publish it or check it.
pub struct Tool {
    pub name: &'static str,
    /// What it does, to be followed by a path.
    pub harm: &'static str,
    /// Tells whether the project uses the tool, and it could reach this path if nothing were done.
    pub reads: fn(&Tree<'_>, &str) -> bool,
    pub remedy: Remedy,
}

/// What keeps a tool off a file.
#[derive(Clone, Copy, PartialEq)]
pub enum Remedy {
    /// It skips a folder whose name starts with a dot.
    DotFolder,
    /// It reads the `.gitignore` at the top, and no other.
    TopGitignore,
    /// It reads one list for each recipe, and takes the git directory with the rest.
    ImageLists(Builder),
    /// It reads the `.gitignore` beside the file, or one above.
    NearestGitignore,
    /// It takes its options from a `.prettierrc.yaml` beside the file, and reads the lists at the top.
    PrettierOptions,
    /// It skips a folder that has a `Cargo.toml`, with the project's own files there.
    Subpackage,
    /// Only a change of the project's list of files to publish, which this describes.
    OwnList(&'static str),
}

const NARROW_FILES: Remedy =
    Remedy::OwnList("narrow `files` in package.json to the folders that you publish");

pub const TOOLS: [Tool; 13] = [
    Tool {
        name: "setuptools",
        harm: "would find a package in",
        reads: python::setuptools_discovers,
        remedy: Remedy::DotFolder,
    },
    Tool {
        name: "Jekyll",
        harm: "would publish",
        reads: jekyll_copies,
        remedy: Remedy::DotFolder,
    },
    Tool {
        name: "VitePress",
        harm: "would publish",
        reads: javascript::vitepress_renders,
        remedy: Remedy::DotFolder,
    },
    Tool {
        name: "hatchling",
        harm: "would publish",
        reads: python::hatchling_packs,
        remedy: Remedy::TopGitignore,
    },
    Tool {
        name: "Eleventy",
        harm: "would publish",
        reads: javascript::eleventy_renders,
        remedy: Remedy::TopGitignore,
    },
    Tool {
        name: "Docker",
        harm: "would publish",
        reads: containers::has_a_recipe,
        remedy: Remedy::ImageLists(Builder::Docker),
    },
    Tool {
        name: "Podman",
        harm: "would publish",
        reads: containers::has_a_recipe,
        remedy: Remedy::ImageLists(Builder::Podman),
    },
    Tool {
        name: "npm",
        harm: "would publish",
        reads: javascript::npm_packs,
        remedy: Remedy::NearestGitignore,
    },
    Tool {
        name: "prettier",
        harm: "would check",
        reads: javascript::prettier_checks,
        remedy: Remedy::PrettierOptions,
    },
    Tool {
        name: "cargo",
        harm: "would publish",
        reads: cargo_includes,
        remedy: Remedy::Subpackage,
    },
    Tool {
        name: "pnpm",
        harm: "would publish",
        reads: javascript::pnpm_packs,
        remedy: NARROW_FILES,
    },
    Tool {
        name: "yarn",
        harm: "would publish",
        reads: javascript::yarn_packs,
        remedy: NARROW_FILES,
    },
    Tool {
        name: "setuptools",
        harm: "would publish",
        reads: python::manifest_includes,
        remedy: Remedy::OwnList("end MANIFEST.in with a `prune` line for that folder"),
    },
];

/// Tells whether a change of this file can bring a tool into the project, or within reach of the notes.
pub fn may_show_a_tool(path: &RepoPath) -> bool {
    path.folder().is_none_or(|folder| {
        containers::FOLDERS
            .iter()
            .any(|known| folder == RepoPath::new(known))
    })
}

fn is_hidden(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with('.'))
}

fn jekyll_copies(tree: &Tree<'_>, path: &str) -> bool {
    let Some(config) = tree.text("_config.yml") else {
        return false;
    };
    let top = path.split('/').next().unwrap_or(path);
    // Hexo's configuration has the same name, and a `source_dir`.
    let has_other_source = config.lines().any(|line| {
        let value = line
            .strip_prefix("source:")
            .or(line.strip_prefix("source_dir:"));
        value.is_some_and(|value| !value.trim_matches([' ', '.', '/', '"', '\'']).is_empty())
    });
    let is_excluded = config
        .split(|c: char| c.is_whitespace() || "[],/\"'".contains(c))
        .skip_while(|word| *word != "exclude:")
        .skip(1)
        .take_while(|word| !word.ends_with(':'))
        .any(|word| word == top);
    !has_other_source && !is_excluded && !is_hidden(path) && !top.starts_with('_')
}

/// With `include`, cargo heeds no ignore file.
pub fn cargo_includes(tree: &Tree<'_>, path: &str) -> bool {
    // Every commit asks, and most manifests need no parsing.
    if !tree.mentions("Cargo.toml", "include") {
        return false;
    }
    let manifest = tree.toml("Cargo.toml");
    let lists = [&manifest["package"], &manifest["workspace"]["package"]];
    lists
        .iter()
        .any(|package| tree::matches(tree::strings(&package["include"]), path))
}

pub use javascript::{may_use_prettier, uses_markdownlint, uses_prettier};
