//! Reads `package.json`.

use std::path::Path;

use serde_json::Value;

use super::MAX_BYTES;
use crate::store::files;

/// Returns a folder's manifest, if it has one that npm could read.
pub(super) fn read(folder: &Path) -> Option<Value> {
    let (json, _) = files::read_text(&folder.join("package.json"), MAX_BYTES).ok()??;
    serde_json::from_str(&json).ok()
}
