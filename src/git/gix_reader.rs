//! The reads, answered in this process by gix.

use std::collections::BTreeSet;
use std::io::Read;

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use gix::diff::tree::recorder::Change;
use gix::filter::plumbing::pipeline::convert::ToGitOutcome;
use gix::objs::TreeRefIter;

use super::gix_ids::{ours, theirs, version};
use super::reader::{
    BranchRef, Filters, Person, Reader, RefReader, ReflogEntry, Untracked, plausible_or_zero,
};
use crate::model::{Commit, Delta, Dirty, GitConfig, Head, ObjectId, RepoPath, Version};

/// Reads the repository in this process.
pub struct GixReader(gix::Repository);

/// Returns the id that git would give these bytes.
pub fn hash_blob(kind: gix::hash::Kind, bytes: &[u8]) -> Result<ObjectId> {
    ours(&gix::objs::compute_hash(
        kind,
        gix::objs::Kind::Blob,
        bytes,
    )?)
}

impl GixReader {
    /// Takes an open repository.
    pub fn new(mut repo: gix::Repository) -> Self {
        // A walk reads each commit once for its parents and once for its message.
        repo.object_cache_size_if_unset(4 << 20);
        Self(repo)
    }

    /// Returns the configuration as gix has read it.
    pub fn config(&self) -> GitConfig {
        settings_in(self.0.config_snapshot().plumbing())
    }

    /// Tells whether `git replace` has put some objects in the place of others.
    pub fn replaces_objects(&self) -> bool {
        self.0.objects.store_ref().replacements().next().is_some()
    }

    fn describe(&self, commit: &gix::Commit<'_>) -> Result<Commit> {
        let decoded = commit.decode()?;
        if decoded.encoding.is_some() {
            bail!("git converts a message in another encoding");
        }
        let author = decoded.author()?;
        let is_shallow_edge = self
            .0
            .shallow_commits()?
            .is_some_and(|shallow| shallow.contains(&commit.id));
        let parents = if is_shallow_edge {
            Vec::new()
        } else {
            decoded
                .parents()
                .map(|id| ours(&id))
                .collect::<Result<_>>()?
        };
        Ok(Commit {
            id: ours(&commit.id)?,
            tree: ours(&decoded.tree())?,
            parents,
            author: author.name.to_string(),
            email: author.email.to_string(),
            authored: plausible_or_zero(author.seconds()),
            message: decoded.message.trim_end().to_str_lossy().into_owned(),
        })
    }
}

fn settings_in(file: &gix::config::File) -> GitConfig {
    let mut config = GitConfig::default();
    for section in file.sections() {
        // gix restates variables such as `GIT_AUTHOR_EMAIL` as settings. Git does not.
        if section.meta().source == gix::config::Source::EnvOverride {
            continue;
        }
        let header = section.header();
        let mut prefix = header.name().to_str_lossy().to_lowercase();
        if let Some(subsection) = header.subsection_name() {
            prefix = format!("{prefix}.{subsection}");
        }
        let names: BTreeSet<_> = section
            .value_names()
            .map(|name| name.to_string().to_lowercase())
            .collect();
        for name in names {
            let key = format!("{prefix}.{name}");
            if section.value_implicit(&name) == Some(None) {
                config.push(key, "true");
                continue;
            }
            for value in section.values(&name) {
                config.push(&key, value.to_string());
            }
        }
    }
    config
}

impl RefReader for GixReader {
    fn head(&self) -> Result<Head> {
        let head = self.0.head()?;
        let name = head.referent_name().map(|name| name.as_bstr().to_string());
        Ok(Head {
            branch: name.map(|name| name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned()),
            commit: head.id().map(|id| ours(&id)).transpose()?,
        })
    }

    fn resolve(&self, name: &str) -> Result<Option<ObjectId>> {
        self.0
            .try_find_reference(name)?
            .map(|mut found| ours(&found.peel_to_id()?))
            .transpose()
    }

    fn symbolic_target(&self, name: &str) -> Result<Option<String>> {
        let found = self.0.try_find_reference(name)?;
        Ok(found.and_then(|found| {
            found
                .target()
                .try_name()
                .map(|name| name.as_bstr().to_string())
        }))
    }

    fn branches(&self) -> Result<Vec<String>> {
        let references = self.0.references()?;
        Ok(references
            .local_branches()?
            .flatten()
            .map(|branch| branch.name().shorten().to_string())
            .collect())
    }

    fn branch_refs(&self) -> Result<Vec<BranchRef>> {
        let references = self.0.references()?;
        let mut all = Vec::new();
        for mut found in references
            .local_branches()?
            .chain(references.remote_branches()?)
            .flatten()
        {
            let name = found.name().as_bstr().to_string();
            // Peeling would read each commit. Only a remote's HEAD needs it, and that may lead nowhere.
            let id = found.try_id().or_else(|| found.peel_to_id().ok());
            all.extend(
                id.map(|id| ours(&id))
                    .transpose()?
                    .map(|tip| BranchRef { name, tip }),
            );
        }
        Ok(all)
    }

    fn reflog_start(&self, name: &str, limit: usize) -> Result<Vec<ReflogEntry>> {
        let Some(found) = self.0.try_find_reference(name)? else {
            return Ok(Vec::new());
        };
        let mut log = found.log_iter();
        let entry = |line: gix::refs::file::log::LineRef<'_>| ReflogEntry {
            id: ObjectId::parse(&line.new_oid.to_str_lossy()),
            time: line.signature.seconds(),
            message: line.message.to_string(),
        };
        Ok(log
            .all()?
            .into_iter()
            .flatten()
            .flatten()
            .take(limit)
            .map(entry)
            .collect())
    }
}

impl Reader for GixReader {
    fn local_config(&self) -> Result<GitConfig> {
        let path = self.0.common_dir().join("config");
        Ok(settings_in(&gix::config::File::from_path_no_includes(
            path,
            gix::config::Source::Local,
        )?))
    }

    fn folder_in(&self, commits: &[ObjectId], folder: &str) -> Result<Vec<Option<ObjectId>>> {
        let folder_of = |commit: &ObjectId| {
            let entry = self
                .0
                .find_commit(theirs(commit)?)?
                .tree()?
                .lookup_entry(folder.split('/'))?;
            entry
                .filter(|entry| entry.mode().is_tree())
                .map(|entry| ours(entry.oid()))
                .transpose()
        };
        commits.iter().map(folder_of).collect()
    }

    fn upstream_ref(&self, branch: &str) -> Result<Option<String>> {
        let name = gix::refs::FullName::try_from(format!("refs/heads/{branch}"))?;
        let fetch = gix::remote::Direction::Fetch;
        let local = self
            .0
            .config_snapshot()
            .string(&format!("branch.{branch}.remote"))
            .is_some_and(|remote| remote == ".");
        let upstream = if local {
            self.0
                .branch_remote_ref_name(name.as_ref(), fetch)
                .transpose()?
        } else {
            self.0
                .branch_remote_tracking_ref_name(name.as_ref(), fetch)
                .transpose()?
        };
        Ok(upstream.map(|name| name.as_bstr().to_string()))
    }

    fn commit(&self, id: &ObjectId) -> Result<Option<Commit>> {
        let found = self
            .0
            .try_find_object(theirs(id)?)?
            .and_then(|object| object.try_into_commit().ok());
        found.map(|commit| self.describe(&commit)).transpose()
    }

    fn commits(&self, tips: &[ObjectId], hidden: &[ObjectId], limit: usize) -> Result<Vec<Commit>> {
        let hidden = hidden.iter().map(theirs).collect::<Result<Vec<_>>>()?;
        let newest_first = gix::revision::walk::Sorting::ByCommitTime(Default::default());
        let walk = self
            .0
            .rev_walk(tips.iter().map(theirs).collect::<Result<Vec<_>>>()?)
            .with_hidden(hidden)
            .sorting(newest_first)
            .all()?;
        walk.take(limit)
            .map(|info| self.describe(&info?.object()?))
            .collect()
    }

    fn canonical_emails(&self, people: &[Person<'_>]) -> Result<Vec<String>> {
        let mailmap = self.0.open_mailmap();
        let resolve = |person: &Person<'_>| {
            let signature = gix::actor::SignatureRef {
                name: person.name.into(),
                email: person.email.into(),
                time: "",
            };
            mailmap.resolve_cow(signature).email.to_string()
        };
        Ok(people.iter().map(resolve).collect())
    }

    fn merge_base(&self, one: &ObjectId, other: &ObjectId) -> Result<Option<ObjectId>> {
        self.0
            .merge_base(theirs(one)?, theirs(other)?)?
            .map(|id| ours(&id))
            .transpose()
    }

    fn ahead_behind(&self, tip: &ObjectId, base: &ObjectId) -> Result<[usize; 2]> {
        let counts = self.0.ahead_behind_counts(theirs(tip)?, theirs(base)?)?;
        Ok([counts.ahead, counts.behind])
    }

    fn diff_trees(&self, old: Option<&ObjectId>, new: Option<&ObjectId>) -> Result<Vec<Delta>> {
        let load = |tree: Option<&ObjectId>| -> Result<_> {
            Ok(match tree {
                Some(id) => self.0.find_tree(theirs(id)?)?,
                None => self.0.empty_tree(),
            })
        };
        let old = load(old)?;
        let new = load(new)?;
        // The plumbing diff, because `diff_tree_to_tree` loads the whole index for attributes.
        let mut recorder = gix::diff::tree::Recorder::default();
        gix::diff::tree(
            TreeRefIter::from_bytes(&old.data, old.id.kind()),
            TreeRefIter::from_bytes(&new.data, new.id.kind()),
            gix::diff::tree::State::default(),
            &self.0.objects,
            &mut recorder,
        )?;
        let delta = |change| {
            let (path, old, new) = match change {
                Change::Addition {
                    entry_mode,
                    oid,
                    path,
                    ..
                } => (path, None, version(entry_mode.value(), &oid)),
                Change::Deletion {
                    entry_mode,
                    oid,
                    path,
                    ..
                } => (path, version(entry_mode.value(), &oid), None),
                Change::Modification {
                    previous_entry_mode,
                    previous_oid,
                    entry_mode,
                    oid,
                    path,
                } => (
                    path,
                    version(previous_entry_mode.value(), &previous_oid),
                    version(entry_mode.value(), &oid),
                ),
            };
            (old != new).then(|| Delta {
                path: RepoPath::new(path),
                old,
                new,
            })
        };
        let mut deltas: Vec<_> = recorder.records.into_iter().filter_map(delta).collect();
        deltas.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(deltas)
    }

    fn version_in(&self, tree: &ObjectId, path: &RepoPath) -> Result<Option<Version>> {
        let entry = self
            .0
            .find_tree(theirs(tree)?)?
            .lookup_entry(path.as_bytes().split_str("/"))?;
        Ok(entry.and_then(|entry| version(entry.mode().value(), entry.oid())))
    }

    fn blob(&self, id: &ObjectId, limit: u64) -> Result<Option<Vec<u8>>> {
        let id = theirs(id)?;
        if self
            .0
            .try_find_header(id)?
            .is_none_or(|header| header.size() > limit)
        {
            return Ok(None);
        }
        Ok(Some(self.0.find_blob(id)?.take_data()))
    }

    fn in_index(&self, path: &RepoPath) -> Result<bool> {
        let index = self.0.index_or_empty()?;
        if index.is_sparse() {
            bail!("a sparse index has folders in the place of their files");
        }
        Ok(index.entry_range(path.as_bytes().into()).is_some())
    }

    fn unwatched_paths(&self) -> Result<Vec<RepoPath>> {
        use gix::index::entry::Flags;
        let index = self.0.index_or_empty()?;
        let unwatched = index.entries().iter().filter(|entry| {
            entry
                .flags
                .intersects(Flags::ASSUME_VALID | Flags::SKIP_WORKTREE)
        });
        Ok(unwatched
            .map(|entry| RepoPath::new(entry.path(&index)))
            .collect())
    }

    fn is_ignored(&self, path: &RepoPath) -> Result<bool> {
        let no_index = gix::index::State::new(self.0.object_hash());
        let mut rules = self.0.excludes(&no_index, None, Default::default())?;
        Ok(rules.at_path(path.to_path(), None)?.is_excluded())
    }

    fn filters_of(&self, paths: &[&RepoPath]) -> Result<Filters> {
        let no_index = gix::index::State::new(self.0.object_hash());
        let source = gix::worktree::stack::state::attributes::Source::WorktreeThenIdMapping;
        let mut rules = self.0.attributes_only(&no_index, source)?;
        let mut outcome = rules.selected_attribute_matches(["filter"]);
        let mut filters = Filters::new();
        for path in paths {
            rules
                .at_path(path.to_path(), None)?
                .matching_attributes(&mut outcome);
            if let Some(name) = outcome
                .iter_selected()
                .find_map(|found| found.assignment.state.as_bstr().map(ToString::to_string))
            {
                filters.insert((*path).clone(), name);
            }
        }
        Ok(filters)
    }

    fn status(&self, tree: Option<&ObjectId>, untracked: Untracked) -> Result<Vec<Dirty>> {
        let tree = match tree {
            Some(tree) => theirs(tree)?,
            None => self.0.object_hash().empty_tree(),
        };
        super::gix_status::dirty_paths(&self.0, &tree, untracked)
    }

    fn hash_files(&self, paths: &[&RepoPath]) -> Result<Vec<ObjectId>> {
        const HELD_IN_MEMORY: u64 = 16 << 20;
        let root = self.0.workdir().context("no work tree")?;
        let (mut filters, index) = self.0.filter_pipeline(None)?;
        let hash = |path: &&RepoPath| {
            let file = std::fs::File::open(root.join(path.to_path()))?;
            if file.metadata()?.len() > HELD_IN_MEMORY {
                bail!("git streams a file this large");
            }
            let mut bytes = Vec::new();
            match filters.convert_to_git(file, &path.to_path(), &index)? {
                ToGitOutcome::Unchanged(mut file) => file.read_to_end(&mut bytes)?,
                mut converted => converted.read_to_end(&mut bytes)?,
            };
            hash_blob(self.0.object_hash(), &bytes)
        };
        paths.iter().map(hash).collect()
    }
}
