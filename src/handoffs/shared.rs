//! The version of a handoff that this clone and a remote last had in common.

use anyhow::Result;

use crate::git::is_branch_name;
use crate::model::ObjectId;
use crate::store::BranchDir;
use crate::workspace::Workspace;

/// That version, and the handoff commit that carried it.
pub struct Shared {
    pub pushed: ObjectId,
    pub text: String,
}

impl Shared {
    /// The handoff commit stands on the first line. A copy shared with another branch has no such line.
    fn parse(stored: &[u8]) -> Option<Self> {
        let stored = String::from_utf8_lossy(stored);
        let (pushed, text) = stored.split_once('\n')?;
        Some(Self {
            pushed: ObjectId::parse(pushed)?,
            text: text.to_owned(),
        })
    }

    /// Splits any stored handoff into the line that names a handoff commit, if it has one, and its text.
    pub fn split(stored: &str) -> (&str, &str) {
        match stored.split_once('\n') {
            Some((first, _)) if ObjectId::parse(first).is_some() => {
                stored.split_at(first.len() + 1)
            }
            _ => ("", stored),
        }
    }

    /// Reads the version last shared with a place on a remote.
    pub fn with(dir: &BranchDir, place: &str) -> Result<Option<Self>> {
        Ok(dir.base(place)?.and_then(|stored| Self::parse(&stored)))
    }

    /// Returns one for each place that the handoff has been shared with.
    pub fn all(dir: &BranchDir) -> Vec<Self> {
        dir.bases()
            .iter()
            .filter_map(|stored| Self::parse(stored))
            .collect()
    }

    /// Records it.
    pub fn keep(&self, dir: &BranchDir, place: &str) -> Result<()> {
        dir.set_base(place, format!("{}\n{}", self.pushed, self.text).as_bytes())
    }
}

/// The bytes that one part of a ref's name may have, where refs are files.
const MAX_PART: usize = 250;
/// Stands between the parts of a longer name.
const BREAK: &str = "%/%";

/// One flat name for each branch, since `a` and `a/b` could not both be refs.
pub fn reference_for(workspace: &Workspace, branch: &str) -> String {
    let flat = branch.replace('%', "%25").replace('/', "%2F");
    let mut reference = workspace.settings.ref_prefix.clone();
    let mut rest = flat.as_str();
    while flat.len() > MAX_PART && rest.len() > MAX_PART - BREAK.len() {
        let (part, later) = rest.split_at(rest.floor_char_boundary(MAX_PART - BREAK.len()));
        reference.extend([part, BREAK]);
        rest = later;
    }
    reference + rest
}

/// Undoes `reference_for`. Returns `None` for any other ref.
pub fn branch_for(workspace: &Workspace, reference: &str) -> Option<String> {
    let flat = reference.strip_prefix(&workspace.settings.ref_prefix)?;
    let branch = flat
        .replace(BREAK, "")
        .replace("%2F", "/")
        .replace("%25", "%");
    (reference_for(workspace, &branch) == reference && is_branch_name(&branch)).then_some(branch)
}

/// Names a ref on a remote. The store keeps the last shared version under this name.
pub fn place_name(remote: &str, reference: &str) -> String {
    format!("{remote} ({reference})")
}
