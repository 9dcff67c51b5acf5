//! What Python's build backends take from a work tree.

use super::is_hidden;
use super::tree::{Tree, matches, strings};

const PYPROJECT: &str = "pyproject.toml";

fn uses_setuptools(tree: &Tree<'_>) -> bool {
    let project = tree.toml(PYPROJECT);
    match project["build-system"]["build-backend"].as_str() {
        Some(backend) => backend.starts_with("setuptools"),
        // It is the default.
        None => {
            project["project"].is_object()
                || tree.has("setup.py")
                || tree.mentions("setup.cfg", "[metadata]")
        }
    }
}

/// Unless it is told its packages, setuptools takes every folder with a plain name for one, and refuses to find two.
pub(super) fn setuptools_discovers(tree: &Tree<'_>, path: &str) -> bool {
    const NO_PACKAGES: [&str; 6] = ["doc", "docs", "documentation", "news", "scripts", "tools"];
    let Some((folder, _)) = path.split_once('/') else {
        return false;
    };
    if is_hidden(path) || NO_PACKAGES.contains(&folder) || !uses_setuptools(tree) {
        return false;
    }
    let project = tree.toml(PYPROJECT);
    let options = &project["tool"]["setuptools"];
    let find = &options["packages"]["find"];
    if find.is_object() {
        let names = |key: &str| strings(&find[key]).collect::<Vec<_>>();
        return find["namespaces"] != false
            && (names("where").is_empty() || names("where").contains(&"."))
            && (names("include").is_empty() || matches(names("include"), folder))
            && !matches(names("exclude"), folder);
    }
    let in_setup = |word| tree.mentions("setup.py", word) || tree.mentions("setup.cfg", word);
    let is_told = ["packages", "py-modules", "package-dir"]
        .iter()
        .any(|key| !options[key].is_null())
        || ["packages", "py_modules", "package_dir"]
            .into_iter()
            .any(in_setup);
    !tree.has("src") && (!is_told || in_setup("find_namespace"))
}

/// An sdist takes the whole tree, unless the project selects from it.
pub(super) fn hatchling_packs(tree: &Tree<'_>, path: &str) -> bool {
    let project = tree.toml(PYPROJECT);
    let backend = project["build-system"]["build-backend"].as_str();
    if !backend.is_some_and(|backend| backend.starts_with("hatchling")) {
        return false;
    }
    let build = &project["tool"]["hatch"]["build"];
    let option = |key: &str| -> Vec<&str> {
        let own = &build["targets"]["sdist"][key];
        strings(if own.is_null() { &build[key] } else { own }).collect()
    };
    let selected = [
        option("include"),
        option("only-include"),
        option("packages"),
    ]
    .concat();
    let is_selected = selected.is_empty() || selected.contains(&".") || matches(selected, path);
    is_selected && !matches(option("exclude"), path)
}

/// The commands of `MANIFEST.in` heed no ignore file.
pub(super) fn manifest_includes(tree: &Tree<'_>, path: &str) -> bool {
    let Some(manifest) = tree.text("MANIFEST.in").filter(|_| uses_setuptools(tree)) else {
        return false;
    };
    let below = |folder: &str| match folder.trim_start_matches("./").trim_end_matches('/') {
        "" | "." => "**/".to_owned(),
        folder => format!("/{folder}/**/"),
    };
    let mut is_included = false;
    for line in manifest.lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        let (start, patterns) = match words[..] {
            ["include" | "exclude", ref patterns @ ..] => ("/".to_owned(), patterns),
            ["global-include" | "global-exclude", ref patterns @ ..] => (below("."), patterns),
            [
                "recursive-include" | "recursive-exclude",
                folder,
                ref patterns @ ..,
            ] => (below(folder), patterns),
            ["graft" | "prune", folder] => (below(folder), &["*"][..]),
            _ => continue,
        };
        // `include *` names the files at the top, and not what is in its folders.
        let can_match =
            |pattern: &&&str| start != "/" || pattern.contains('/') || !path.contains('/');
        let patterns = patterns.iter().filter(can_match);
        if matches(patterns.map(|pattern| format!("{start}{pattern}")), path) {
            is_included = words[0].ends_with("include") || words[0] == "graft";
        }
    }
    is_included
}
