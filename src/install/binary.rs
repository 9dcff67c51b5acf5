//! Where the program is on this machine, and whether git and `man` will find it.

use std::path::{Path, PathBuf};

use crate::model::Diagnosis;

/// How to run a project's dev dependency. Without the option, npx would install whatever has this name.
pub const THROUGH_NPX: &str = "npx --no-install git-handoff";

/// Returns the folders that a variable such as PATH lists.
fn folders_in(variable: &str) -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os(variable).unwrap_or_default()).collect()
}

/// Returns the file that this process runs.
pub(super) fn running() -> PathBuf {
    std::env::current_exe().unwrap_or_default()
}

fn is_in_a_package(path: &Path) -> bool {
    path.iter().any(|part| part == "node_modules")
}

/// npx and husky add the project's `node_modules/.bin` to PATH, for their own command only.
fn is_lent(program: &Path) -> bool {
    let Some(folder) = program
        .parent()
        .filter(|folder| folder.ends_with("node_modules/.bin"))
    else {
        return false;
    };
    let here = std::env::current_dir().unwrap_or_default();
    folder.is_relative()
        || folder
            .ancestors()
            .nth(2)
            .is_some_and(|project| here.starts_with(project))
}

fn on_path() -> Vec<PathBuf> {
    // npm's launcher has no `.exe` on Windows either.
    folders_in("PATH")
        .iter()
        .flat_map(|folder| ["git-handoff", "git-handoff.exe"].map(|name| folder.join(name)))
        .filter(|path| path.is_file())
        .collect()
}

/// Tells whether the program came with `npm install` alone, so that typing `git handoff` finds nothing.
pub fn is_only_a_dependency() -> bool {
    is_in_a_package(&running()) && on_path().iter().all(|path| is_lent(path))
}

/// Reports on the program and its man page.
pub(super) fn examine() -> Vec<Diagnosis> {
    let found = on_path();
    if let Some(path) = found.iter().find(|path| !is_lent(path)) {
        let detail = format!("{}, version {}", path.display(), env!("CARGO_PKG_VERSION"));
        return vec![Diagnosis::fine("binary", detail), man_page(path)];
    }
    if !found.is_empty() {
        return vec![Diagnosis::note(
            "binary",
            "a dev dependency, so each work tree needs `npm install`, and commands need npx",
            "to type `git handoff`: npm install --global PATH/TO/git-handoff-VERSION.tgz",
        )];
    }
    let missing = |fix| Diagnosis::problem("binary", "git-handoff is not on PATH", fix);
    let running = running();
    if is_in_a_package(&running) {
        return vec![missing(format!(
            "run `npm install` in this work tree, and use `{THROUGH_NPX}`"
        ))];
    }
    let folder = running.parent().unwrap_or(&running);
    vec![
        missing(format!("add {} to PATH", folder.display())),
        man_page(&running),
    ]
}

/// `-h` works without the page, so its absence is only noted.
fn man_page(program: &Path) -> Diagnosis {
    if cfg!(windows) {
        let detail =
            "git answers `git handoff --help` itself, and looks for a web page that there is not";
        return Diagnosis::note(
            "help",
            detail,
            "git handoff -h, or git handoff help COMMAND",
        );
    }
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
