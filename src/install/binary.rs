//! Where the program is on this machine, and whether git and `man` will find it.

use std::path::{Path, PathBuf};

use crate::model::Diagnosis;

/// How to run a project's dev dependency. Without the option, npx would fetch whatever has this name.
pub const THROUGH_NPX: &str = "npx --no-install git-handoff";

fn folders_in(variable: &str) -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os(variable).unwrap_or_default()).collect()
}

fn running() -> PathBuf {
    std::env::current_exe().unwrap_or_default()
}

fn is_in_a_package(path: &Path) -> bool {
    path.iter().any(|part| part == "node_modules")
}

/// Finds the program on the user's own PATH, which lacks the folders that npx and husky add.
fn on_path() -> Option<PathBuf> {
    // npm's launcher has no `.exe` on Windows either.
    folders_in("PATH")
        .iter()
        .filter(|folder| !is_in_a_package(folder))
        .flat_map(|folder| ["git-handoff", "git-handoff.exe"].map(|name| folder.join(name)))
        .find(|path| path.is_file())
}

/// Tells whether the program came with `npm install` alone, so that typing `git handoff` finds nothing.
pub fn is_only_a_dependency() -> bool {
    is_in_a_package(&running()) && on_path().is_none()
}

/// Reports on the program and its man page.
pub(super) fn examine(work_tree: &Path) -> Vec<Diagnosis> {
    let running = running();
    if let Some(path) = on_path() {
        let detail = format!("{}, version {}", path.display(), env!("CARGO_PKG_VERSION"));
        return vec![Diagnosis::fine("binary", detail), man_page(&path)];
    }
    if is_in_a_package(&running) && !running.starts_with(work_tree) {
        return vec![Diagnosis::problem(
            "binary",
            "git-handoff is neither on PATH nor in this work tree",
            "npm install",
        )];
    }
    if is_in_a_package(&running) {
        return vec![Diagnosis::note(
            "binary",
            "a dev dependency, so each work tree needs `npm install`",
            "to type `git handoff`, also install the package with `npm install --global`",
        )];
    }
    let folder = running.parent().unwrap_or(&running);
    let fix = format!("add {} to PATH", folder.display());
    vec![
        Diagnosis::problem("binary", "git-handoff is not on PATH", fix),
        man_page(&running),
    ]
}

/// `-h` works without the page, so its absence is only noted.
fn man_page(program: &Path) -> Diagnosis {
    let beside_path = folders_in("PATH")
        .into_iter()
        .filter_map(|folder| Some(folder.parent()?.join("share/man")));
    for folder in beside_path.chain(folders_in("MANPATH")) {
        let section = folder.join("man1");
        if ["git-handoff.1", "git-handoff.1.gz"]
            .iter()
            .any(|page| section.join(page).exists())
        {
            return Diagnosis::fine("man page", format!("in {}", section.display()));
        }
    }
    let prefix = program.ancestors().nth(2).unwrap_or(program);
    Diagnosis::note(
        "man page",
        "not found, so use `git handoff -h` in place of `--help`",
        format!(
            "git handoff generate man --dir {}",
            shell_words::quote(&prefix.join("share/man/man1").to_string_lossy())
        ),
    )
}
