//! Looks for secrets in the very objects that a push would carry.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::BufReader;

use anyhow::{Context, Result, bail};

use super::parcel::{WORK_FOLDERS, Work};
use crate::git::lfs::{self, LfsObject};
use crate::git::{ObjectReader, Repo};
use crate::model::{ObjectId, Problem, RepoPath};
use crate::secrets::{self, Secret};

/// Where in the work an object comes from.
enum Source {
    Disk,
    Index,
    Commit(ObjectId),
}

/// Reads everything new to one remote, and collects the LFS objects among it.
pub struct Inspector<'a> {
    repo: &'a Repo,
    objects: ObjectReader,
    inspected: HashSet<ObjectId>,
    /// By their id, each once.
    lfs_objects: BTreeMap<String, LfsObject>,
}

/// What one object holds.
#[derive(Default)]
struct Content {
    secrets: Vec<Secret>,
    lfs_object: Option<LfsObject>,
}

impl<'a> Inspector<'a> {
    pub fn new(repo: &'a Repo) -> Result<Self> {
        Ok(Self { repo, objects: repo.object_reader()?, inspected: HashSet::new(), lfs_objects: BTreeMap::new() })
    }

    /// Refuses work that would bring a secret to a remote which has the commits `held`.
    pub fn inspect(&mut self, work: &Work, held: &[ObjectId]) -> Result<()> {
        let base_tree = self.repo.tree_of(Some(&work.base))?.context("the work's commit is gone")?;
        for (tree, source) in [(&work.files, Source::Disk), (&work.index, Source::Index)] {
            for object in self.repo.objects_beyond(tree, std::slice::from_ref(&base_tree))? {
                self.inspect_object(&object.id, object.path.as_ref(), &source, held)?;
            }
        }
        let mut source = Source::Commit(work.base.clone());
        for object in self.repo.objects_beyond(&work.base, held)? {
            if object.path.is_none() {
                source = Source::Commit(object.id.clone());
            }
            self.inspect_object(&object.id, object.path.as_ref(), &source, held)?;
        }
        Ok(())
    }

    /// Returns the objects that must be uploaded for what was inspected to be whole.
    pub fn into_lfs_objects(self) -> Vec<LfsObject> {
        self.lfs_objects.into_values().collect()
    }

    fn inspect_object(
        &mut self,
        id: &ObjectId,
        path: Option<&RepoPath>,
        source: &Source,
        held: &[ObjectId],
    ) -> Result<()> {
        if !self.inspected.insert(id.clone()) {
            return Ok(());
        }
        let Content { mut secrets, lfs_object } = self.read(id)?;
        if let Some(object) = lfs_object {
            self.lfs_objects.insert(object.oid.clone(), object);
        }
        if let Some(path) = path {
            secrets.extend(secrets::find(&path.to_string()));
            self.forgive_what_is_held(&mut secrets, path, held)?;
        }
        match secrets.first() {
            Some(secret) => bail!(refusal(secret, path, source)),
            None => Ok(()),
        }
    }

    fn read(&mut self, id: &ObjectId) -> Result<Content> {
        self.objects.read(id, |object| {
            if object.is_tree {
                return Ok(Content::default());
            }
            if object.size > lfs::MAX_POINTER_BYTES {
                return Ok(Content { secrets: secrets::find_in_stream(object.content)?, lfs_object: None });
            }
            let mut bytes = Vec::new();
            object.content.read_to_end(&mut bytes)?;
            let mut secrets = secrets::find_in_stream(&bytes[..])?;
            let lfs_object = self.repo.lfs_object(&bytes);
            if let Some(LfsObject { file, .. }) = &lfs_object {
                let content = File::open(file).with_context(|| format!("cannot read {}", file.display()))?;
                secrets.extend(secrets::find_in_stream(BufReader::new(content))?);
            }
            Ok(Content { secrets, lfs_object })
        })
    }

    /// Drops the findings that the remote already has in this path, in a commit or in work sent earlier.
    fn forgive_what_is_held(&mut self, secrets: &mut Vec<Secret>, path: &RepoPath, held: &[ObjectId]) -> Result<()> {
        if secrets.is_empty() {
            return Ok(());
        }
        let mut places = vec![path.clone()];
        places.extend(WORK_FOLDERS.map(|folder| RepoPath::new([folder.as_bytes(), b"/", path.as_bytes()].concat())));
        let in_name = secrets::find(&path.to_string());
        for version in self.repo.versions_of(&places, held)? {
            let there = self.read(&version)?.secrets;
            let known: HashSet<_> = there.iter().chain(&in_name).map(|secret| &secret.value).collect();
            secrets.retain(|secret| !known.contains(&secret.value));
            if secrets.is_empty() {
                break;
            }
        }
        Ok(())
    }
}

fn refusal(secret: &Secret, path: Option<&RepoPath>, source: &Source) -> Problem {
    let name = path.map_or("the message".to_owned(), RepoPath::to_string);
    let place = match source {
        Source::Disk => format!("{name}:{}", secret.line),
        Source::Index => format!("the staged {name}:{}", secret.line),
        Source::Commit(id) => format!("{name} in the unpushed commit {}", id.short()),
    };
    let way_out = match source {
        Source::Commit(_) => "take it out of that commit, or push the commit yourself if it is not a secret",
        Source::Disk | Source::Index => {
            "remove it, or add the file to `exclude`; if it is not a secret, put `handoff:allow-secret` in a comment on that line"
        }
    };
    Problem::refusal(format!("{place} holds what looks like {}, so nothing was pushed", secret.what)).hint(way_out)
}
