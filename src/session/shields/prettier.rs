//! prettier's shield. prettier takes a file's options from the nearest configuration alone, so the shield has to
//! repeat the project's for the other files of its folder.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::{Folder, MAX_BYTES, Tool, is_shield, manifest};
use crate::model::{COMMITTED_DIR, MEMORY_DIR, text};
use crate::store::files;

/// The project's configuration, as a folder would get it without a shield.
enum Config {
    /// Options that mean the same in any folder.
    Portable(Map<String, Value>),
    /// A program, a shared package, or options with paths in them.
    Opaque,
}

impl Config {
    fn in_folder(folder: &Path, names: &[String]) -> Option<Self> {
        if names.iter().any(|name| name == "package.json")
            && let Some(mut manifest) = manifest::read(folder)
            && let Some(options) = manifest.get_mut("prettier")
        {
            return Some(Self::of(options.take()));
        }
        for name in names {
            if !name.starts_with(".prettierrc") && !name.starts_with("prettier.config.") {
                continue;
            }
            let Ok(Some((source, _))) = files::read_text(&folder.join(name), MAX_BYTES) else {
                return Some(Self::Opaque);
            };
            if !is_shield(source.as_bytes()) {
                return Some(parse(name, &source).map_or(Self::Opaque, Self::of));
            }
        }
        None
    }

    fn of(options: Value) -> Self {
        match options {
            Value::Null => Self::Portable(Map::new()),
            // Only paths, globs and plugins have a slash.
            Value::Object(map) if !json!(map).to_string().contains('/') => Self::Portable(map),
            _ => Self::Opaque,
        }
    }
}

fn parse(name: &str, source: &str) -> Option<Value> {
    let ending = name.strip_prefix(".prettierrc")?;
    if !["", ".json", ".yaml", ".yml"].contains(&ending) {
        return None;
    }
    text::limit_nesting(source).ok()?;
    serde_json::from_str(source)
        .ok()
        .or_else(|| serde_yaml::from_str(source).ok())
}

/// Tells whether prettier has a parser for one of our files.
pub(super) fn reads(name: &str) -> bool {
    !name.ends_with(".sh")
}

/// Returns the folder's `.prettierrc.yaml`.
pub(super) fn rules(folder: &Folder<'_>) -> Option<String> {
    if !folder.private.iter().any(|name| reads(name))
        || Config::in_folder(&folder.path, &folder.names).is_some()
    {
        return None;
    }
    let root = &folder.repo.root;
    let above = folder.path.ancestors().skip(1);
    let config = above
        .take_while(|above| above.starts_with(root))
        .find_map(|above| Config::in_folder(above, &files::names_in(above)));
    let mut options = Map::new();
    let mut skipped: Vec<_> = folder.hidden().map(glob).collect();
    match config {
        None => {}
        Some(Config::Portable(theirs)) => options = theirs,
        // Files that would get the wrong options are better left unchecked, where they are all ours.
        Some(Config::Opaque) if holds_only_ours(folder) => skipped = vec!["*".to_owned()],
        Some(Config::Opaque) => return None,
    }
    // prettier skips a file that lacks its pragma, unless it takes the file for JSON.
    let skip = json!({"files": skipped, "options": {"parser": "yaml", "requirePragma": true}});
    let overrides = options.entry("overrides").or_insert(json!([]));
    overrides.as_array_mut()?.push(skip);
    Some(format!("{}\n", Value::Object(options)))
}

fn glob(name: &str) -> String {
    let mut glob = String::new();
    for c in name.chars() {
        if "\\*?[]{}()!".contains(c) {
            glob.push('\\');
        }
        glob.push(c);
    }
    glob
}

fn holds_only_ours(folder: &Folder<'_>) -> bool {
    let is_memory = folder.prefix.strip_suffix('/') == Some(MEMORY_DIR);
    folder.names.iter().all(|name| {
        let is_a_note = name.ends_with(".md") || folder.path_of(name).to_string() == COMMITTED_DIR;
        is_memory && is_a_note || !reads(name) || folder.hidden().any(|hidden| hidden == name)
    })
}

/// Returns the lists at the top that prettier heeds, if the project configures it or depends on it.
pub(super) fn lists_in_use(root: &Path) -> &'static [&'static str] {
    let name = Tool::Prettier.to_string();
    let is_a_dependency = manifest::read(root)
        .is_some_and(|manifest| manifest["devDependencies"].get(&name).is_some());
    if is_a_dependency || Config::in_folder(root, &files::names_in(root)).is_some() {
        &[".gitignore", ".prettierignore"]
    } else {
        &[]
    }
}
