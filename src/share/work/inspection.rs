//! Looks for secrets in the very objects that a push would carry.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::File;
use std::io::{BufReader, Read};

use anyhow::{Context, Result, bail};

use crate::git::lfs::{self, LfsObject};
use crate::git::{Filters, ListedObject, ObjectReader, Repo};
use crate::model::{ObjectId, Problem, RepoPath};
use crate::secrets::{self, Secret};
use crate::share::pushed::{SentWork, WORK_FOLDERS};

/// Where in the work an object comes from.
#[derive(Clone, PartialEq)]
enum Provenance {
    Disk,
    Index,
    Commit(ObjectId),
}

/// Reads everything new to one remote, and collects the LFS objects among it.
pub struct Inspector<'a> {
    repo: &'a Repo,
    objects: ObjectReader,
    /// For each path with a finding, the secrets that the remote has there.
    known: HashMap<RepoPath, HashSet<String>>,
    /// By their id, each once.
    lfs_objects: BTreeMap<String, LfsObject>,
}

/// What one object holds.
#[derive(Default)]
struct Inspection {
    secrets: Vec<Secret>,
    lfs_object: Option<LfsObject>,
    /// It has content, and not the header that git-crypt gives it.
    is_plain: bool,
}

impl<'a> Inspector<'a> {
    /// Starts with nothing scanned.
    pub fn new(repo: &'a Repo) -> Result<Self> {
        Ok(Self {
            repo,
            objects: repo.object_reader()?,
            known: HashMap::new(),
            lfs_objects: BTreeMap::new(),
        })
    }

    /// Refuses work that would bring a secret to a remote which has the commits `held`.
    pub fn inspect(&mut self, work: &SentWork, held: &[ObjectId]) -> Result<()> {
        let base_tree = self
            .repo
            .tree_of(Some(&work.base))?
            .context("the work's commit is gone")?;
        let mut outgoing = Vec::new();
        for (tree, source) in [
            (&work.files, Provenance::Disk),
            (&work.index, Provenance::Index),
        ] {
            let objects = self
                .repo
                .objects_beyond(tree, std::slice::from_ref(&base_tree))?;
            outgoing.extend(objects.into_iter().map(|object| (object, source.clone())));
        }
        let mut commit = work.base.clone();
        for object in self.repo.objects_beyond(&work.base, held)? {
            if object.path.is_none() {
                commit = object.id.clone();
            }
            outgoing.push((object, Provenance::Commit(commit.clone())));
        }

        let paths = outgoing
            .iter()
            .filter_map(|(object, _)| object.path.as_ref());
        let paths: BTreeSet<_> = paths
            .filter(|path| crate::git::is_safe_path(path))
            .collect();
        let filters = self
            .repo
            .filters_of(&paths.into_iter().collect::<Vec<_>>())?;
        let mut inspected = HashSet::new();
        for (object, source) in &outgoing {
            if inspected.insert(&object.id) {
                self.inspect_object(object, source, &filters, held)?;
            }
        }
        Ok(())
    }

    /// Returns the objects that must be uploaded for what was inspected to be whole.
    pub fn into_lfs_objects(self) -> Vec<LfsObject> {
        self.lfs_objects.into_values().collect()
    }

    fn inspect_object(
        &mut self,
        object: &ListedObject,
        source: &Provenance,
        filters: &Filters,
        held: &[ObjectId],
    ) -> Result<()> {
        let Inspection {
            mut secrets,
            lfs_object,
            is_plain,
        } = self.read(&object.id)?;
        if let Some(object) = lfs_object {
            self.lfs_objects.insert(object.oid.clone(), object);
        }
        if let Some(path) = &object.path {
            // It was staged or committed before its attribute, or in a locked clone. What is on disk was just filtered.
            let wants_encryption = filters
                .get(path)
                .is_some_and(|filter| filter.starts_with("git-crypt"));
            if wants_encryption && is_plain && *source != Provenance::Disk {
                bail!(not_encrypted(path, source));
            }
            // Line 0 stands for the name.
            secrets.extend(
                secrets::find(&path.to_string())
                    .into_iter()
                    .map(|secret| secret.on_line(0)),
            );
            self.forgive_what_is_held(&mut secrets, path, held)?;
        }
        match secrets.first() {
            Some(secret) => bail!(refusal(secret, object.path.as_ref(), source)),
            None => Ok(()),
        }
    }

    fn read(&mut self, id: &ObjectId) -> Result<Inspection> {
        self.objects.read(id, |object| {
            if object.is_tree {
                return Ok(Inspection::default());
            }
            let mut start = Vec::new();
            object
                .content
                .take(lfs::MAX_POINTER_BYTES)
                .read_to_end(&mut start)?;
            let is_plain = !start.is_empty() && !start.starts_with(b"\0GITCRYPT");
            let mut secrets = secrets::find_in_stream(start.as_slice().chain(object.content))?;
            let lfs_object = self.repo.lfs_object(&start);
            if let Some(LfsObject { file, .. }) = &lfs_object {
                let content =
                    File::open(file).with_context(|| format!("cannot read {}", file.display()))?;
                secrets.extend(secrets::find_in_stream(BufReader::new(content))?);
            }
            Ok(Inspection {
                secrets,
                lfs_object,
                is_plain,
            })
        })
    }

    /// Drops the findings that the remote already has in this path, in a commit or in work sent earlier.
    fn forgive_what_is_held(
        &mut self,
        secrets: &mut Vec<Secret>,
        path: &RepoPath,
        held: &[ObjectId],
    ) -> Result<()> {
        if let Some(known) = self.known.get(path) {
            secrets.retain(|secret| !known.contains(&secret.value));
        }
        if secrets.is_empty() {
            return Ok(());
        }
        let mut places = vec![path.clone()];
        places.extend(
            WORK_FOLDERS
                .map(|folder| RepoPath::new([folder.as_bytes(), b"/", path.as_bytes()].concat())),
        );
        let in_name = secrets::find(&path.to_string());
        for version in self.repo.versions_of(&places, held)? {
            let there = self.read(&version)?.secrets;
            let known = self.known.entry(path.clone()).or_default();
            known.extend(
                there
                    .iter()
                    .chain(&in_name)
                    .map(|secret| secret.value.clone()),
            );
            secrets.retain(|secret| !known.contains(&secret.value));
            if secrets.is_empty() {
                break;
            }
        }
        Ok(())
    }
}

fn not_encrypted(path: &RepoPath, source: &Provenance) -> Problem {
    let refusal = |place: String| {
        Problem::refusal(format!(
            "{place} is not encrypted by git-crypt, so nothing was pushed"
        ))
    };
    match source {
        Provenance::Commit(id) => refusal(format!("{path} in the unpushed commit {}", id.short()))
            .hint("run `git-crypt unlock` and make that commit again, or push it yourself if it may be read"),
        Provenance::Disk | Provenance::Index => {
            refusal(format!("the staged {path}")).hint("stage it again with `git add --renormalize`")
        }
    }
}

fn refusal(secret: &Secret, path: Option<&RepoPath>, source: &Provenance) -> Problem {
    if let (Some(path), 0) = (path, secret.line) {
        return Problem::refusal(format!(
            "the file name {path} holds what looks like {}, so nothing was pushed",
            secret.what
        ))
        .hint("rename the file, also in any unpushed commit; `git status` and `git log --stat` show it");
    }
    let name = path.map_or("the message".to_owned(), RepoPath::to_string);
    let place = match source {
        Provenance::Disk => format!("{name}:{}", secret.line),
        Provenance::Index => format!("the staged {name}:{}", secret.line),
        Provenance::Commit(id) => format!("{name} in the unpushed commit {}", id.short()),
    };
    let way_out = match source {
        Provenance::Commit(_) => {
            "take it out of that commit, or push the commit yourself if it is not a secret"
        }
        Provenance::Disk | Provenance::Index => {
            "remove it, or add the file to `exclude`; if it is not a secret, \
                 put `handoff:allow-secret` in a comment on that line"
        }
    };
    Problem::refusal(format!(
        "{place} holds what looks like {}, so nothing was pushed",
        secret.what
    ))
    .hint(way_out)
}
