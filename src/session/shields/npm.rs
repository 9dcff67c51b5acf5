//! npm's shield, which pnpm and yarn read too.

use std::path::Path;

use super::Folder;
use crate::git::ignore_pattern;

/// Returns the lines of the folder's `.npmignore`.
pub(super) fn rules(folder: &Folder<'_>) -> Option<String> {
    // Beside an `.npmignore`, npm no longer reads `.gitignore`, and would pack what that keeps out.
    if folder.has(".gitignore") || folder.has("package.json") {
        return None;
    }
    Some(
        folder
            .hidden()
            .map(|name| ignore_pattern(name) + "\n")
            .collect(),
    )
}

/// Returns the list at the top that `npm pack` heeds, if the project is a package that can be published whole.
pub(super) fn lists_in_use(root: &Path) -> &'static [&'static str] {
    let Some(manifest) = super::manifest::read(root) else {
        return &[];
    };
    if manifest["private"] == true || manifest["files"].is_array() {
        return &[];
    }
    if root.join(".npmignore").exists() {
        &[".npmignore"]
    } else {
        &[".gitignore"]
    }
}
