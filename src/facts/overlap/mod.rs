//! Finds the other branches and work trees that change the same lines as this one.

mod edits;
mod others;
mod outlines;

use std::cell::{LazyCell, OnceCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;

use super::branches;
use super::landed::Landed;
use super::own_work::{self, FileWork, Now, Span, bytes_of};
use super::project::{MAX_READ_BYTES, Project};
use super::worktree::Scan;
use crate::git::{Hunk, Repo, hunks};
use crate::model::text::{from_home, one_line};
use crate::model::{Head, Key, ObjectId, RepoPath};
use crate::store::files;
use edits::{Change, Edit, Meeting};
use others::Other;
use outlines::{Outline, Outlines, key_of};

/// Of this branch's changed files, those that are compared.
const MAX_FILES: usize = 500;

/// Other work that meets this branch's.
pub struct Overlap {
    /// `None` for a work tree with a detached HEAD.
    pub branch: Option<String>,
    pub work_tree: Option<PathBuf>,
    /// Its last commit, unless only its uncommitted work counts.
    pub commit: Option<ObjectId>,
    /// Where both change the same lines, by this branch's paths and numbers.
    pub places: Vec<Place>,
    /// The other files that both change.
    pub files: Vec<RepoPath>,
}

/// A file, and the first line of it that both change.
pub struct Place {
    pub path: RepoPath,
    pub line: Option<u32>,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.path)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

impl Overlap {
    /// Names the branch, and its work tree if it has one here.
    pub fn name(&self) -> String {
        let branch = self
            .branch
            .as_deref()
            .map_or("A detached HEAD".to_owned(), |branch| one_line(branch, 100));
        match &self.work_tree {
            Some(root) => format!("{branch} (in {})", from_home(root)),
            None => branch,
        }
    }
}

/// Returns them, those with the same lines first. Without a scan, this branch's uncommitted work is not looked at.
pub fn find(
    project: Project<'_>,
    head: &Head,
    span: &Span,
    scan: Option<&Scan>,
) -> Result<Vec<Overlap>> {
    let Some(tip) = &head.commit else {
        return Ok(Vec::new());
    };
    let bases = branches::base_of(project, None)?.tips;
    let mut search = Search {
        project,
        tip,
        span,
        rewritten: rewritten(
            project,
            head.branch.as_deref(),
            &span
                .commits
                .iter()
                .map(|commit| key_of(&commit.id))
                .collect(),
        )?,
        scan,
        is_trunk: branches::base_of(project, head.branch.as_deref())?
            .tips
            .is_empty(),
        base: Key::of(format!("{bases:?}")),
        bases,
        landed: Landed::read(project)?,
        ours: HashMap::new(),
        between: HashMap::new(),
        has_learnt: false,
    };
    if search.ours_since(&span.fork)?.is_empty() {
        return Ok(Vec::new());
    }
    let mut known = outlines::kept(project, &search.bases);
    let mut kept = Outlines::new();
    let mut found: Vec<Overlap> = Vec::new();
    for other in others::all(project, head, &search.bases, &known)? {
        let id = other.tip.to_string();
        let mut outline = known.remove(&id).or_else(|| kept.remove(&id));
        // A branch that cannot be read, as in a partial clone, hides no other.
        let overlap = search.compare(&other, &mut outline).unwrap_or_default();
        kept.extend(outline.map(|outline| (id, outline)));
        found.extend(overlap);
    }
    if search.has_learnt {
        outlines::keep(project, search.bases, kept);
    }
    found.sort_by_key(|overlap| overlap.places.is_empty());
    let mut named = HashSet::new();
    found.retain(|overlap| overlap.branch.is_none() || named.insert(overlap.branch.clone()));
    Ok(found)
}

/// Returns the commits that were made on a local branch, and are not among those that it has now.
fn rewritten(
    project: Project<'_>,
    branch: Option<&str>,
    now: &HashSet<Key>,
) -> Result<HashSet<Key>> {
    let Some(branch) = branch else {
        return Ok(HashSet::new());
    };
    let made = branches::made_on(project.repo, &format!("refs/heads/{branch}"))?;
    Ok(made
        .iter()
        .map(key_of)
        .filter(|key| !now.contains(key))
        .collect())
}

/// One of this branch's files. It is read only if another branch changes it too.
struct OurFile {
    old_path: RepoPath,
    work: FileWork,
    edit: OnceCell<Edit>,
}

/// This branch's files, by the key of each one's old path.
type Ours = BTreeMap<Key, OurFile>;

struct Search<'a> {
    project: Project<'a>,
    tip: &'a ObjectId,
    span: &'a Span,
    rewritten: HashSet<Key>,
    scan: Option<&'a Scan>,
    is_trunk: bool,
    bases: Vec<ObjectId>,
    base: Key,
    landed: Landed<'a>,
    /// By the commit that they are measured from.
    ours: HashMap<ObjectId, Rc<Ours>>,
    /// What leads from one version of a file to another.
    between: HashMap<[Option<ObjectId>; 2], Vec<Hunk>>,
    has_learnt: bool,
}

/// How another branch stands to this one.
enum Kinship {
    /// It is an ancestor or a descendant, or was one before a rewrite, or has no work of its own.
    Lineal,
    /// Both stand on this commit, which the base lacks.
    Sibling(ObjectId),
    Apart,
}

impl Search<'_> {
    fn ours_since(&mut self, start: &ObjectId) -> Result<Rc<Ours>> {
        if !self.ours.contains_key(start) {
            let files = own_work::until_now(self.project, start, self.tip, self.scan)?;
            let keyed = files.into_iter().take(MAX_FILES).map(|(old_path, work)| {
                (
                    Key::of(old_path.as_bytes()),
                    OurFile {
                        old_path,
                        work,
                        edit: Default::default(),
                    },
                )
            });
            self.ours.insert(start.clone(), Rc::new(keyed.collect()));
        }
        Ok(self.ours[start].clone())
    }

    fn kinship(&self, other: &Other, outline: &Outline) -> Result<Kinship> {
        let Some(fork) = outline
            .fork
            .as_ref()
            .filter(|_| !outline.commits.is_empty())
        else {
            return Ok(Kinship::Lineal);
        };
        let theirs = outline.commits.set();
        let theirs_before = rewritten(self.project, other.branch.as_deref(), &theirs)?;
        let stands_on_theirs = self
            .span
            .commits
            .iter()
            .any(|commit| theirs_before.contains(&key_of(&commit.id)));
        if stands_on_theirs || !self.rewritten.is_disjoint(&theirs) {
            return Ok(Kinship::Lineal);
        }
        let mut own = self.span.commits.iter().map(|commit| &commit.id);
        Ok(
            match own.find(|id| theirs.contains(&key_of(id)) || *id == fork) {
                Some(shared) if shared == self.tip || *shared == other.tip => Kinship::Lineal,
                Some(shared) => Kinship::Sibling(shared.clone()),
                // A branch that has no commit yet is an ancestor of others only by chance.
                None if self.is_trunk && self.project.repo.is_ancestor(self.tip, fork)? => {
                    Kinship::Lineal
                }
                None => Kinship::Apart,
            },
        )
    }

    fn compare(&mut self, other: &Other, outline: &mut Option<Outline>) -> Result<Option<Overlap>> {
        let mut ours = self.ours_since(&self.span.fork)?;
        let may_meet = |outline: &Outline| {
            other.work_tree.is_some() || outline.paths.0.iter().any(|path| ours.contains_key(path))
        };
        if outline
            .as_ref()
            .is_none_or(|outline| outline.base != self.base && may_meet(outline))
        {
            *outline = Some(Outline::of(
                self.project,
                &other.tip,
                &self.bases,
                self.base,
            )?);
            self.has_learnt = true;
        }
        let Some(outline) = outline.as_mut().filter(|outline| may_meet(outline)) else {
            return Ok(None);
        };
        let mut start = match self.kinship(other, outline)? {
            Kinship::Lineal => None,
            Kinship::Sibling(shared) => {
                ours = self.ours_since(&shared)?;
                Some(shared)
            }
            Kinship::Apart => outline.fork.clone(),
        };
        if start.is_some() && self.has_landed(other, outline)? {
            start = None;
        }
        let mut theirs = match &start {
            Some(start) => self.committed_edits(other, outline, start, &ours)?,
            None => BTreeMap::new(),
        };
        self.add_uncommitted_edits(
            other,
            start.as_ref().unwrap_or(&other.tip),
            &ours,
            &mut theirs,
        )?;

        let mut overlap = Overlap {
            branch: other.branch.clone(),
            work_tree: other.work_tree.as_ref().map(|tree| tree.root.clone()),
            commit: start.map(|_| other.tip.clone()),
            places: Vec::new(),
            files: Vec::new(),
        };
        for (file, edit) in theirs
            .iter()
            .filter_map(|(key, edit)| Some((ours.get(key)?, edit)))
        {
            let path = file.work.path.clone();
            match self.meet(file, edit) {
                Meeting::Alike => {}
                Meeting::SameFile => overlap.files.push(path),
                Meeting::Clash(line) => overlap.places.push(Place { path, line }),
            }
        }
        overlap
            .places
            .sort_by(|one, other| one.path.cmp(&other.path));
        overlap.files.sort();
        Ok((!overlap.places.is_empty() || !overlap.files.is_empty()).then_some(overlap))
    }

    fn has_landed(&mut self, other: &Other, outline: &mut Outline) -> Result<bool> {
        if outline.has_landed.is_none() {
            let dir = self.project.store.branch_dir(other.branch.as_deref());
            outline.has_landed = Some(self.landed.has_branch(&other.tip, &dir.commits()?)?);
            self.has_learnt = true;
        }
        Ok(outline.has_landed == Some(true))
    }

    /// Returns what their commits since `start` do to our files.
    fn committed_edits(
        &mut self,
        other: &Other,
        outline: &mut Outline,
        start: &ObjectId,
        ours: &Ours,
    ) -> Result<BTreeMap<Key, Edit>> {
        let mut afresh = BTreeMap::new();
        let is_from_the_fork = outline.fork.as_ref() == Some(start);
        let edits = if is_from_the_fork {
            &mut outline.edits
        } else {
            &mut afresh
        };
        if outline
            .paths
            .0
            .iter()
            .any(|path| ours.contains_key(path) && !edits.contains_key(path))
        {
            let files = own_work::committed(self.project, start, &other.tip)?;
            for (path, work) in &files {
                let key = Key::of(path.as_bytes());
                if ours.contains_key(&key) {
                    edits.entry(key).or_insert_with(|| self.edit_of(path, work));
                }
            }
            self.has_learnt |= is_from_the_fork;
        }
        Ok(edits.clone())
    }

    /// Reads our files in their work tree. That is far cheaper than a scan of it.
    fn add_uncommitted_edits(
        &self,
        other: &Other,
        start: &ObjectId,
        ours: &Ours,
        edits: &mut BTreeMap<Key, Edit>,
    ) -> Result<()> {
        let repo = self.project.repo;
        let (Some(tree), Some(now), Some(then)) = (
            &other.work_tree,
            repo.tree_of(Some(&other.tip))?,
            repo.tree_of(Some(start))?,
        ) else {
            return Ok(());
        };
        let mut theirs = own_work::Files::new();
        // Only a file that is missing there is worth a scan.
        let moves = LazyCell::new(|| {
            let dirty = Repo::open_other(&tree.root).and_then(|there| there.status());
            own_work::staged_moves(self.project, &dirty.unwrap_or_default())
        });
        let is_sparse = tree.git_dir.join("info/sparse-checkout").exists();
        let filtered =
            repo.filters_of(&ours.values().map(|file| &file.old_path).collect::<Vec<_>>())?;
        for (key, OurFile { old_path, .. }) in ours
            .iter()
            .filter(|(_, file)| !filtered.contains_key(&file.old_path))
        {
            let old = repo.version_in(&then, old_path)?.map(|version| version.id);
            if old.is_some() && theirs.is_empty() && repo.version_in(&now, old_path)?.is_none() {
                theirs = own_work::committed(self.project, start, &other.tip)?;
            }
            // Their commits may have renamed it.
            let path = theirs.get(old_path).map_or(old_path, |work| &work.path);
            let committed = repo.version_in(&now, path)?.map(|version| version.id);
            let moved = match committed.is_some() && !tree.root.join(path.to_path()).exists() {
                true => moves.get(path),
                false => None,
            };
            let path = moved.unwrap_or(path);
            let Ok(on_disk) =
                files::inside(&tree.root, path).and_then(|file| files::read(&file, MAX_READ_BYTES))
            else {
                continue;
            };
            let change = match (&on_disk, &committed) {
                (None, Some(_)) if !is_sparse => Change::Deleted,
                (Some(bytes), _)
                    if committed.is_none()
                        || moved.is_some()
                        || differs(bytes_of(repo, committed.as_ref()), bytes) =>
                {
                    Change::of(
                        repo,
                        old.as_ref(),
                        Some(bytes),
                        key_of(&repo.hash_bytes(bytes)?),
                    )
                }
                _ => continue,
            };
            let moved_to = move_of(old_path, path);
            edits.insert(
                *key,
                Edit {
                    old,
                    change,
                    moved_to,
                },
            );
        }
        Ok(())
    }

    fn edit_of(&self, old_path: &RepoPath, work: &FileWork) -> Edit {
        let repo = self.project.repo;
        let old = work.old.as_ref().map(|version| &version.id);
        let change = match &work.now {
            Now::Gone => Change::Deleted,
            Now::Committed(new) => Change::of(
                repo,
                old,
                bytes_of(repo, Some(&new.id)).as_deref(),
                key_of(&new.id),
            ),
            Now::OnDisk => {
                let is_filtered = repo
                    .filters_of(&[&work.path])
                    .is_ok_and(|filters| !filters.is_empty());
                let bytes = self.project.read_small(&work.path).filter(|_| !is_filtered);
                match bytes.and_then(|bytes| Some((repo.hash_bytes(&bytes).ok()?, bytes))) {
                    Some((id, bytes)) => Change::of(repo, old, Some(&bytes), key_of(&id)),
                    None => Change::Unknown,
                }
            }
        };
        Edit {
            old: old.cloned(),
            change,
            moved_to: move_of(old_path, &work.path),
        }
    }

    fn meet(&mut self, file: &OurFile, theirs: &Edit) -> Meeting {
        let repo = self.project.repo;
        let ours = file
            .edit
            .get_or_init(|| self.edit_of(&file.old_path, &file.work));
        if ours.old == theirs.old {
            return ours.meet(theirs, &[]);
        }
        let between = self
            .between
            .entry([theirs.old.clone(), ours.old.clone()])
            .or_insert_with_key(|[from, to]| {
                let versions = bytes_of(repo, from.as_ref()).zip(bytes_of(repo, to.as_ref()));
                versions
                    .and_then(|(from, to)| hunks(&from, &to))
                    .unwrap_or_default()
            });
        ours.meet(theirs, between)
    }
}

fn move_of(from: &RepoPath, to: &RepoPath) -> Option<Key> {
    (from != to).then(|| Key::of(to.as_bytes()))
}

/// Tells whether a file on the disk is more than a checkout of its committed bytes, which may have other line endings.
fn differs(committed: Option<Vec<u8>>, on_disk: &[u8]) -> bool {
    committed.is_some_and(|committed| {
        committed != on_disk && hunks(&committed, on_disk).is_none_or(|hunks| !hunks.is_empty())
    })
}
