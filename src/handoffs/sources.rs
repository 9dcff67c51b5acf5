//! Every branch's handoff that this clone can read: its own, fetched and committed.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;

use super::branch_index::BranchIndex;
use super::committed::Age;
use super::elsewhere::{self, OnOtherBranch};
use super::shared::{Shared, place_name, reference_for};
use super::{HandoffCopy, committed, migrate};
use crate::document::Document;
use crate::model::MAX_HANDOFF_BYTES;
use crate::model::{BranchRecord, Closings, Id, Key, Kind};
use crate::store::{Asked, BranchDir, CachedInfo, Listing, RemoteCache};
use crate::workspace::Workspace;
use crate::workspace::project_files::FileSource;

/// A handoff that `pull --all` brought.
#[derive(Clone)]
pub struct Fetched {
    pub branch: String,
    pub asked: Asked,
    pub listing: Listing,
    cache: RemoteCache,
}

impl Fetched {
    /// Returns the name that its branch has now. `branch` is the one that it was pushed under.
    pub fn name(&self) -> &String {
        self.listing.renamed_to.as_ref().unwrap_or(&self.branch)
    }

    /// Returns `None` if it could not be read.
    pub fn cached(&self) -> Option<&CachedInfo> {
        self.listing.cached.as_ref().ok()
    }

    /// Returns the ID that `log` shows.
    pub fn id(&self) -> Option<Key> {
        let finalized = self.cached()?.finalized;
        Some(finalized.unwrap_or_else(|| Key::of(self.listing.pushed.as_str())))
    }

    /// Returns the file that holds it.
    pub fn file(&self) -> PathBuf {
        self.cache.file_of(&self.branch)
    }

    /// Returns the version that a branch's folder last shared with its place on the remote.
    pub fn shared_with(&self, workspace: &Workspace, dir: &BranchDir) -> Result<Option<Shared>> {
        Shared::with(
            dir,
            &place_name(&self.asked.remote, &reference_for(workspace, &self.branch)),
        )
    }

    /// Tells whether the folder has shared this very version, or a later one.
    pub fn is_merged_into(&self, workspace: &Workspace, dir: &BranchDir) -> Result<bool> {
        let Some(shared) = self.shared_with(workspace, dir)? else {
            return Ok(false);
        };
        let repo = &workspace.repo;
        Ok(shared.pushed == self.listing.pushed
            || repo.commit(&shared.pushed)?.is_some()
                && repo.is_ancestor(&self.listing.pushed, &shared.pushed)?)
    }

    fn origins(&self) -> HashSet<Key> {
        self.record()
            .unwrap_or_default()
            .commits
            .iter()
            .map(|commit| commit.origin)
            .collect()
    }

    /// Reads what came beside it.
    pub fn record(&self) -> Option<BranchRecord> {
        self.cache.record_of(&self.branch)
    }
}

/// The copy of a remote that was removed or renamed could never be brought up to date.
fn asked_of(workspace: &Workspace, cache: &RemoteCache) -> Option<Asked> {
    let asked = cache.asked()?;
    (!asked.is_named || workspace.repo.has_remote_named(&asked.remote)).then_some(asked)
}

/// Returns the fetched handoffs of all remotes.
pub fn fetched(workspace: &Workspace) -> Vec<Fetched> {
    let mut all = Vec::new();
    for cache in workspace.store.caches() {
        let Some(asked) = asked_of(workspace, &cache) else {
            continue;
        };
        for (branch, listing) in cache.contents().handoffs {
            all.push(Fetched {
                branch,
                asked: asked.clone(),
                listing,
                cache: cache.clone(),
            });
        }
    }
    all
}

/// Returns when each remote was last asked for all its handoffs.
pub fn last_asked(workspace: &Workspace) -> Vec<Asked> {
    workspace
        .store
        .caches()
        .iter()
        .filter_map(|cache| asked_of(workspace, cache))
        .collect()
}

/// Where one copy of a branch's handoff is kept.
pub enum Source {
    Own(BranchDir),
    /// Another's, which this clone has answered.
    Guest(BranchDir),
    Fetched(Box<Fetched>),
    Committed {
        path: String,
        file: FileSource,
        age: Age,
    },
    /// Committed on a branch that is not checked out here.
    OnOtherBranch(OnOtherBranch),
}

impl Source {
    /// Returns the path and age of a committed copy.
    pub fn committed(&self) -> Option<(&str, &Age)> {
        match self {
            Source::Committed { path, age, .. }
            | Source::OnOtherBranch(OnOtherBranch { path, age, .. }) => Some((path, age)),
            _ => None,
        }
    }

    pub(super) fn age(&self) -> Option<&Age> {
        Some(self.committed()?.1)
    }

    /// Reads the copy, with a record for each note. `None` if a branch folder holds none.
    pub fn read(&self, workspace: &Workspace) -> Result<Option<HandoffCopy>> {
        let file = match self {
            Source::Own(dir) | Source::Guest(dir) => {
                return migrate::latest_on(workspace, dir);
            }
            Source::Fetched(fetched) if fetched.cached().is_none() => return Ok(None),
            Source::Fetched(fetched) => &FileSource::Disk(fetched.file()),
            Source::Committed { file, .. } => file,
            Source::OnOtherBranch(elsewhere) => return elsewhere.read().map(Some),
        };
        HandoffCopy::from_source(file).map(Some)
    }

    /// Returns its bytes, to look for words in before it is parsed.
    pub fn bytes(&self) -> Vec<u8> {
        let bytes = match self {
            Source::Own(dir) | Source::Guest(dir) => match dir.latest() {
                Ok(Some(bytes)) => Some(bytes),
                _ => HandoffCopy::latest_on(dir)
                    .ok()
                    .flatten()
                    .map(|draft| draft.bytes()),
            },
            Source::Fetched(fetched) => std::fs::read(fetched.file()).ok(),
            Source::Committed { file, .. } => file.bytes(MAX_HANDOFF_BYTES).ok(),
            Source::OnOtherBranch(elsewhere) => Some(elsewhere.bytes.clone()),
        };
        bytes.unwrap_or_default()
    }

    /// Returns a text that changes with the copy, and is quicker to get.
    pub fn version(&self) -> String {
        match self {
            Source::Own(dir) | Source::Guest(dir) => dir.version(),
            Source::Fetched(fetched) => fetched.listing.pushed.to_string(),
            Source::Committed { .. } | Source::OnOtherBranch(_) => Id::of(self.bytes()).to_string(),
        }
    }

    /// As `bytes`, as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes()).into_owned()
    }

    /// Reads the commits and the older closings that are kept beside it.
    pub fn record(&self) -> Result<BranchRecord> {
        Ok(match self {
            Source::Own(dir) | Source::Guest(dir) => BranchRecord {
                closings: dir.closings_with(&Closings::default())?,
                commits: dir.commits()?,
                ..BranchRecord::default()
            },
            Source::Fetched(fetched) => fetched.record().unwrap_or_default(),
            Source::Committed { .. } | Source::OnOtherBranch(_) => BranchRecord::default(),
        })
    }
}

/// Stores a branch's latest copy, whose text is `document`'s. A commit changes no reason, so what was worked out from
/// those still holds after it.
pub fn store_latest(
    workspace: &Workspace,
    dir: &BranchDir,
    bytes: &[u8],
    document: &Document,
) -> Result<()> {
    dir.set_latest(bytes)?;
    let reasons = document
        .notes()
        .filter(|note| Kind::REASONS.contains(&note.kind) && note.home().is_none());
    let words: String = reasons
        .map(|note| format!("{}{}{}", note.id(), note.wording(), note.done))
        .collect();
    let key = if words.is_empty() {
        words
    } else {
        Id::of(words).to_string()
    };
    if dir.set_reasons(&key)? {
        workspace.store.note_change_of_reasons();
    }
    Ok(())
}

/// The copies of one branch's handoff.
#[derive(Default)]
pub struct Branch {
    /// For the handoff of a detached HEAD, that of its branch folder.
    pub name: String,
    pub is_detached: bool,
    /// The name has since gone to another branch.
    pub is_former: bool,
    /// This clone's own first.
    pub sources: Vec<Source>,
}

impl Branch {
    /// Returns the folder in which this clone writes the branch's notes.
    pub fn dir(&self) -> Option<&BranchDir> {
        self.sources.iter().find_map(|source| match source {
            Source::Own(dir) | Source::Guest(dir) => Some(dir),
            _ => None,
        })
    }

    /// Returns the copy that was fetched last.
    pub fn fetched(&self) -> Option<&Fetched> {
        let all = self.sources.iter().filter_map(|source| match source {
            Source::Fetched(fetched) if fetched.cached().is_some() => Some(&**fetched),
            _ => None,
        });
        all.max_by_key(|fetched| fetched.asked.at)
    }
}

/// Returns the branches that a name stands for: the one that has it now, and then those that had it, the latest first.
/// `REMOTE/NAME` stands for the branch whose handoff was fetched from there.
pub fn named(workspace: &Workspace, name: &str) -> Result<Vec<Branch>> {
    let is_fetched_as = |source: &Source| matches!(source, Source::Fetched(fetched) if format!("{}/{}", fetched.asked.remote, fetched.branch) == name);
    let (mut found, others): (Vec<_>, Vec<_>) = gather(workspace, Some(name), Wanted::Everything)?
        .into_iter()
        .rev()
        .partition(|branch| branch.name == name);
    found.sort_by_key(|branch| branch.is_former);
    if found.is_empty() {
        found.extend(
            others
                .into_iter()
                .filter(|branch| branch.sources.iter().any(is_fetched_as)),
        );
    }
    Ok(found)
}

/// Which copies are wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Everything,
    /// All but those committed in this work tree, each of which must be read to know its branch.
    Live,
}

/// Returns the branches that have a handoff, by name.
pub fn branches(workspace: &Workspace, wanted: Wanted) -> Result<Vec<Branch>> {
    gather(workspace, None, wanted)
}

/// With a name, the committed handoffs of other branches may be left out.
fn gather(workspace: &Workspace, name: Option<&str>, wanted: Wanted) -> Result<Vec<Branch>> {
    let branch_index = BranchIndex::read(workspace)?;
    let mut fetched = fetched(workspace);
    fetched.sort_by(|one, other| one.branch.cmp(&other.branch));
    let mut former = Vec::new();
    let mut by_name: BTreeMap<String, Vec<Source>> = BTreeMap::new();
    for dir in workspace.store.branch_dirs() {
        let Some(info) = dir.info() else { continue };
        let mut name = branch_index.branch_of(&info)?;
        if name.is_none()
            && let Some(last_name) = &info.branch
            && !info.retired
            && !branch_index.has(last_name)
        {
            name = name_on_the_remote(&dir, last_name, &fetched)?;
        }
        match name {
            Some(name) => by_name.entry(name).or_default().push(Source::Own(dir)),
            None => former.push(Branch {
                is_detached: info.branch.is_none(),
                is_former: info.branch.is_some(),
                name: info.branch.unwrap_or_else(|| dir.name.clone()),
                sources: vec![Source::Own(dir)],
            }),
        }
    }
    for dir in workspace.store.guest_dirs() {
        if let Some(name) = dir.info().and_then(|info| info.branch) {
            by_name.entry(name).or_default().push(Source::Guest(dir));
        }
    }
    for copies in fetched.chunk_by(|one, other| one.branch == other.branch) {
        for fetched in copies {
            let own = by_name
                .get(fetched.name())
                .and_then(|sources| sources.first());
            let name = if is_another_branchs(workspace, fetched, own, copies)? {
                format!("{}/{}", fetched.asked.remote, fetched.branch)
            } else {
                fetched.name().clone()
            };
            by_name
                .entry(name)
                .or_default()
                .push(Source::Fetched(Box::new(fetched.clone())));
        }
    }
    if wanted == Wanted::Everything {
        let in_tree = match name {
            Some(name) => Vec::from_iter(committed::newest(workspace, name)),
            None => committed::all(workspace).collect(),
        };
        for committed in in_tree {
            let Some(name) = committed.branch else {
                continue;
            };
            by_name.entry(name).or_default().push(Source::Committed {
                path: committed.path,
                file: committed.file,
                age: committed.age,
            });
        }
    }
    for (name, found) in elsewhere::by_branch(&workspace.repo)? {
        by_name
            .entry(name)
            .or_default()
            .push(Source::OnOtherBranch(found));
    }
    let named = by_name.into_iter().map(|(name, sources)| Branch {
        name,
        sources,
        ..Branch::default()
    });
    Ok(named.chain(former).collect())
}

/// Tells whether a fetched handoff shares only its name with this clone's branch, or with one from another remote.
fn is_another_branchs(
    workspace: &Workspace,
    fetched: &Fetched,
    own: Option<&Source>,
    namesakes: &[Fetched],
) -> Result<bool> {
    let is_apart = |ours: &HashSet<Key>| {
        let theirs = fetched.origins();
        !ours.is_empty() && !theirs.is_empty() && ours.is_disjoint(&theirs)
    };
    let Some(Source::Own(dir)) = own else {
        return Ok(namesakes.len() > 1 && namesakes.iter().any(|other| is_apart(&other.origins())));
    };
    if fetched.shared_with(workspace, dir)?.is_some() || dir.work().forks.is_empty() {
        return Ok(false);
    }
    Ok(is_apart(
        &dir.commits()?.iter().map(|commit| commit.origin).collect(),
    ))
}

/// Returns the name under which a deleted branch's handoff lives on, or `None` if another branch has taken it.
/// `fetched` is sorted by branch.
fn name_on_the_remote(dir: &BranchDir, name: &str, fetched: &[Fetched]) -> Result<Option<String>> {
    let starting_with = |start: String| {
        let first = fetched.partition_point(|fetched| fetched.branch < start);
        let rest = fetched[first..].iter();
        rest.take_while(move |fetched| fetched.branch.starts_with(&start))
    };
    let same = starting_with(name.to_owned()).take_while(|fetched| fetched.branch == name);
    let set_aside = starting_with(format!("{name}@"));
    let mut is_taken = false;
    for candidate in same.chain(set_aside) {
        let ours: HashSet<_> = dir.commits()?.iter().map(|commit| commit.origin).collect();
        let theirs = candidate.record().unwrap_or_default().commits;
        if theirs.iter().any(|commit| ours.contains(&commit.origin)) {
            return Ok(Some(candidate.name().clone()));
        }
        is_taken |= candidate.branch == name && !ours.is_empty() && !theirs.is_empty();
    }
    Ok((!is_taken).then(|| name.to_owned()))
}
