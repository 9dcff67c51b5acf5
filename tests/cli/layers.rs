//! The source keeps to the table of layers in `docs/architecture.md`, and no modules import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

type Module = Vec<String>;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Returns each module with a path that it names, both from the crate's root.
fn imports() -> Vec<(Module, Module)> {
    let path = Regex::new(r"\b(crate|super)((?:::\w+)*)(?:::\{([^;]*)\})?").unwrap();
    let source = Path::new(ROOT).join("src");
    let mut all = Vec::new();
    for file in ignore::Walk::new(&source)
        .flatten()
        .map(ignore::DirEntry::into_path)
    {
        if file.extension().is_none_or(|ending| ending != "rs") {
            continue;
        }
        let name = file.strip_prefix(&source).unwrap().with_extension("");
        let mut module: Module = name
            .iter()
            .map(|part| part.to_str().unwrap().to_owned())
            .collect();
        module.pop_if(|last| last == "mod" || last == "main");
        let text = std::fs::read_to_string(&file).unwrap();
        for found in path.captures_iter(text.split("#[cfg(test)]\nmod tests {").next().unwrap()) {
            let mut start = if &found[1] == "super" {
                module[..module.len() - 1].to_vec()
            } else {
                Vec::new()
            };
            start.extend(found[2].split("::").skip(1).map(str::to_owned));
            for item in found.get(3).map_or("", |items| items.as_str()).split(',') {
                let first = item.trim().split("::").next().unwrap().to_owned();
                all.push((module.clone(), [start.clone(), vec![first]].concat()));
            }
        }
    }
    assert!(all.len() > 1000);
    all
}

#[test]
fn imports_point_down_the_table() {
    let manual = std::fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let rows = manual
        .lines()
        .skip_while(|line| !line.starts_with("| `cli/`"))
        .take_while(|line| line.starts_with('|'));
    let mut layers = BTreeMap::new();
    for (layer, row) in rows.enumerate() {
        for name in row.split('|').nth(1).unwrap().split(',') {
            layers.insert(
                name.trim_matches([' ', '`', '/']).trim_end_matches(".rs"),
                layer,
            );
        }
    }
    let mut upward = BTreeSet::new();
    for (module, path) in imports().iter().filter(|(module, _)| !module.is_empty()) {
        if let Some(layer) = layers.get(path[0].as_str())
            && module[0] != path[0]
            && *layer <= layers[module[0].as_str()]
        {
            upward.insert(format!("{} uses {}", module.join("::"), path[0]));
        }
    }
    assert_eq!(upward, BTreeSet::new());
}

#[test]
fn no_modules_of_one_folder_form_a_circle() {
    let mut edges = BTreeSet::new();
    for (module, path) in imports() {
        let shared = module
            .iter()
            .zip(&path)
            .take_while(|(one, other)| one == other)
            .count();
        if shared < module.len().min(path.len()) {
            edges.insert((module[..=shared].join("::"), path[..=shared].join("::")));
        }
    }
    // What is left when no edge starts or ends in a loose module is a circle.
    loop {
        let (users, used): (BTreeSet<_>, BTreeSet<_>) = edges.iter().cloned().unzip();
        let before = edges.len();
        edges.retain(|(user, target)| used.contains(user) && users.contains(target));
        if edges.len() == before {
            break;
        }
    }
    assert_eq!(edges, BTreeSet::new());
}
