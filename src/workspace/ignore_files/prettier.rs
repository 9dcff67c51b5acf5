//! prettier's ignore file. prettier takes a file's options from the nearest configuration alone, so the ignore file has to
//! repeat the project's for the other files of its folder.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::{FOR_PRETTIER, Folder, MAX_BYTES, NAMES, is_ours};
use crate::model::{COMMITTED, SHARED_DIRS, yaml};
use crate::store::files;
use crate::workspace::other_tools::{Tree, may_use_prettier};

/// The project's configuration, as a folder would get it without an ignore file.
enum Config {
    /// Options that mean the same in any folder.
    Portable(Map<String, Value>),
    /// A program, a shared package, or options with paths in them.
    Opaque,
}

impl Config {
    fn in_folder(folder: &Path, names: &[String]) -> Option<Self> {
        if names.iter().any(|name| name == "package.json")
            && let Ok(Some((json, _))) = files::read_text(&folder.join("package.json"), MAX_BYTES)
            && let Ok(mut manifest) = serde_json::from_str::<Value>(&json)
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
            if !is_ours(source.as_bytes()) {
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
    serde_json::from_str(source)
        .ok()
        .or_else(|| yaml::parse(source).ok())
}

/// Tells whether prettier has a parser for one of our files.
fn reads(name: &str) -> bool {
    !name.ends_with(".sh")
}

/// Returns the folder's `.prettierrc.yaml`.
pub(super) fn rules(folder: &Folder<'_>, tree: &Tree<'_>) -> Option<String> {
    if !may_use_prettier(tree)
        || !folder.private.iter().any(|name| reads(name))
        || Config::in_folder(&folder.path, &folder.names).is_some()
    {
        return None;
    }
    let root = tree.root;
    let above = folder.path.ancestors().skip(1);
    let config = above
        .take_while(|above| above.starts_with(root))
        .find_map(|above| Config::in_folder(above, &files::names_in(above)));
    let mut options = Map::new();
    let mut skipped: Vec<_> = folder.private.iter().map(|name| glob(name)).collect();
    skipped.push(FOR_PRETTIER.to_owned());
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
    let is_shared = SHARED_DIRS.contains(&folder.name.to_string().as_str());
    folder.names.iter().all(|name| {
        let is_a_note = is_shared && (name.ends_with(".md") || name == COMMITTED);
        is_a_note || !reads(name) || folder.private.contains(name) || NAMES.contains(&name.as_str())
    })
}
