//! Which files may be named, and which of their hashes may go. A line such as `pin: 1234` is easily guessed from a hash.

use std::collections::HashSet;

use anyhow::Result;

use super::Audience;
use super::here::Here;
use crate::facts::worktree::version_key;
use crate::facts::{MAX_READ_BYTES, Project, anchors};
use crate::model::{Anchor, Content, Key, ObjectId, RepoPath, Stage, State, Version};

/// The newest commits in which the version that an anchor was taken from is looked for.
const MAX_VERSIONS: usize = 50;

/// What an audience knows of the files.
pub struct Files<'a> {
    pub project: Project<'a>,
    pub audience: &'a Audience,
    /// The states of the handoffs that they have.
    pub theirs: Vec<State>,
    /// The tree of their newest commit.
    tree: Option<ObjectId>,
    /// Uncommitted files that may be named though that tree lacks them.
    new: HashSet<RepoPath>,
    /// The work tree, if it is sent.
    sent: Option<Content>,
}

impl<'a> Files<'a> {
    /// Works out what the audience gets of the work tree.
    pub fn new(project: Project<'a>, audience: &'a Audience, here: &Here) -> Result<Self> {
        let mut theirs = Vec::new();
        for document in &audience.has {
            theirs.extend(document.state()?);
        }
        // On top of a commit that is held back, a tracked file may be one that the commit adds.
        let scan = here
            .scan
            .as_ref()
            .filter(|scan| scan.head.commit == audience.tip);
        let new = here.snapshot.uncommitted.iter().filter(|change| {
            scan.is_some() && (audience.gets_work || change.stage != Some(Stage::Untracked))
        });
        Ok(Self {
            project,
            audience,
            theirs,
            tree: project.repo.tree_of(audience.tip.as_ref())?,
            new: new.map(|change| change.path.clone()).collect(),
            sent: scan
                .filter(|_| audience.gets_work)
                .and_then(|scan| scan.content(project).ok()),
        })
    }

    fn version_in(&self, tree: Option<&ObjectId>, path: &RepoPath) -> Option<Version> {
        // What cannot be read is not known to be theirs.
        self.project.repo.version_in(tree?, path).ok()?
    }

    /// Tells whether a file's name may go.
    pub fn may_name(&self, path: &RepoPath) -> bool {
        self.new.contains(path) || self.version_in(self.tree.as_ref(), path).is_some()
    }

    /// Returns a fingerprint with only the names and hashes that may go. If it loses any, no work tree matches it.
    pub fn content(&self, whole: &Content) -> Content {
        let is_theirs = self
            .theirs
            .iter()
            .any(|state| state.contents().any(|held| held == whole));
        if is_theirs || self.sent.as_ref() == Some(whole) {
            return whole.clone();
        }
        let commits = &self.audience.commits;
        if whole
            .tree
            .as_ref()
            .is_some_and(|tree| commits.iter().all(|commit| commit.tree != *tree))
        {
            return Content::unknown();
        }
        let mut content = Content {
            tree: whole.tree.clone(),
            unlisted: whole.unlisted,
            ..Content::unknown()
        };
        for (name, key) in &whole.files {
            let path = RepoPath::new(name);
            if !self.may_name(&path) && self.version_in(whole.tree.as_ref(), &path).is_none() {
                content.unlisted += 1;
            } else if self.may_show(&path, *key) {
                content.files.insert(name.clone(), *key);
            } else {
                content.files.insert(name.clone(), Key::of("not shown"));
            }
        }
        if content.files == whole.files && content.unlisted == 0 {
            content.digest = whole.digest.clone();
        }
        content
    }

    fn may_show(&self, path: &RepoPath, key: Key) -> bool {
        let sent = self
            .sent
            .as_ref()
            .and_then(|sent| sent.files.get(&path.to_string()));
        key == version_key(None)
            || sent == Some(&key)
            || key == version_key(self.version_in(self.tree.as_ref(), path).as_ref())
    }

    /// Returns an anchor as far as the audience has the lines that it stands for.
    pub fn anchor(&self, anchor: &Anchor) -> Option<Anchor> {
        let is_theirs = self
            .theirs
            .iter()
            .any(|state| state.anchors.contains(anchor));
        if is_theirs || anchor.is_folder && anchor.cited.is_none() {
            return Some(anchor.clone());
        }
        let mut has_the_lines = false;
        for content in self.versions_of(&RepoPath::new(&anchor.path)) {
            let lines = anchors::line_keys(&content);
            if anchors::file_key(&lines) == anchor.file {
                return Some(anchor.clone());
            }
            has_the_lines |= anchor
                .around
                .0
                .iter()
                .all(|key| *key == Key::default() || lines.contains(key));
        }
        has_the_lines.then(|| Anchor {
            file: Key::default(),
            ..anchor.clone()
        })
    }

    /// Reads the newest versions of a file that the audience is given.
    fn versions_of(&self, path: &RepoPath) -> impl Iterator<Item = Vec<u8>> {
        let is_sent = self.sent.is_some() && self.may_name(path);
        let on_disk = is_sent.then(|| self.project.read_small(path)).flatten();
        let mut seen = HashSet::new();
        let committed = (self.audience.commits.iter().take(MAX_VERSIONS))
            .filter_map(|commit| self.version_in(Some(&commit.tree), path))
            .filter(move |version| seen.insert(version.id.clone()))
            .filter_map(|version| self.project.repo.blob(&version.id, MAX_READ_BYTES).ok()?);
        on_disk.into_iter().chain(committed)
    }
}
