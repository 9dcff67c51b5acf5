//! The reads, answered by the `git` program.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::cat_file::{Answer, ObjectReader};
use super::program::{Git, path_list, read_config, records};
use super::reader::{
    BranchRef, Filters, Person, Reader, RefReader, ReflogEntry, Untracked, plausible_or_zero,
};
use crate::model::{Commit, Delta, Dirty, GitConfig, Head, Mode, ObjectId, RepoPath, Version};

/// Reads the repository by running `git`.
pub struct ProgramReader {
    root: PathBuf,
    git_dir: PathBuf,
    /// One `git cat-file --batch` serves every blob.
    objects: RefCell<Option<ObjectReader>>,
    /// A commit never changes, and most are asked for several times.
    commits: RefCell<HashMap<ObjectId, Commit>>,
}

impl ProgramReader {
    /// Starts no process until something is asked.
    pub fn new(root: &Path, git_dir: &Path) -> Self {
        Self {
            root: root.to_owned(),
            git_dir: git_dir.to_owned(),
            objects: RefCell::default(),
            commits: RefCell::default(),
        }
    }

    /// Prepares a call of `git` at the root of the work tree.
    pub fn git(&self, args: &[&str]) -> Git {
        let git = Git::new(&self.root, args);
        // Inherited values may be relative to a folder other than the root.
        if ["GIT_DIR", "GIT_WORK_TREE"]
            .iter()
            .any(|name| std::env::var_os(name).is_some())
        {
            return git
                .env("GIT_DIR", &self.git_dir)
                .env("GIT_WORK_TREE", &self.root);
        }
        git
    }

    /// Returns the local and remote branches by `git for-each-ref`, with further options.
    pub fn branch_refs_with(&self, options: &[&str]) -> Result<Vec<BranchRef>> {
        let command = ["for-each-ref", "--format=%(objectname) %(refname)"];
        let listed = self
            .git(&[&command, options, &["refs/heads/", "refs/remotes/"]].concat())
            .text()?;
        let parse = |line: &str| {
            let (tip, name) = line.split_once(' ')?;
            Some(BranchRef {
                name: name.to_owned(),
                tip: ObjectId::parse(tip)?,
            })
        };
        Ok(listed.lines().filter_map(parse).collect())
    }

    /// Returns the dirty paths by `git status`, with further options.
    pub fn status_with(&self, options: &[&str]) -> Result<Vec<Dirty>> {
        // Without `-uall`, which would bypass the untracked cache; folders are opened below.
        let output = self
            .git(&[&["status", "--porcelain=v2", "-z", "--no-renames"], options].concat())
            .bytes()?;
        let mut dirty: BTreeMap<_, _> = records(&output)
            .filter_map(parse_status)
            .map(|entry| (entry.path.clone(), entry))
            .collect();
        let (folders, mut files): (Vec<_>, Vec<_>) = records(&output)
            .filter_map(|record| record.strip_prefix(b"? ").map(RepoPath::new))
            .partition(|path| path.as_bytes().ends_with(b"/"));
        for folders in folders.chunks(500) {
            let listed = self
                .git(&["ls-files", "-z", "--others", "--exclude-standard", "--"])
                .paths(folders)
                .bytes()?;
            files.extend(
                records(&listed).map(|path| RepoPath::new(path.strip_suffix(b"/").unwrap_or(path))),
            );
        }
        for path in files {
            dirty
                .entry(path.clone())
                .or_insert(Dirty {
                    path,
                    ..Dirty::default()
                })
                .untracked = true;
        }
        Ok(dirty.into_values().collect())
    }

    /// Returns the log of a ref that exists, oldest first.
    pub fn reflog(&self, name: &str) -> Result<Vec<ReflogEntry>> {
        let log = self
            .git(&[
                "log",
                "-g",
                "-z",
                "--date=unix",
                "--format=%H%n%gD%n%gs",
                name,
                "--",
            ])
            .bytes()?;
        let parse = |record: &[u8]| {
            let record = record.to_str_lossy();
            let mut fields = record.splitn(3, '\n');
            let id = ObjectId::parse(fields.next()?);
            let time = fields
                .next()?
                .rsplit_once('{')?
                .1
                .trim_end_matches('}')
                .parse()
                .ok()?;
            Some(ReflogEntry {
                id,
                time,
                message: fields.next()?.to_owned(),
            })
        };
        let mut entries: Vec<_> = records(&log).filter_map(parse).collect();
        entries.reverse();
        Ok(entries)
    }

    fn line(&self, args: &[&str]) -> Result<Option<String>> {
        Ok(self
            .git(args)
            .answer()?
            .map(|line| line.to_str_lossy().trim_end_matches('\n').to_owned()))
    }

    fn log(&self, revisions: &[&str], input: &str) -> Result<Vec<Commit>> {
        let format = [
            "log",
            "-z",
            "--encoding=UTF-8",
            "--format=%H%n%T%n%P%n%an%n%ae%n%at%n%B",
        ];
        let output = self
            .git(&[&format, revisions, &["--"]].concat())
            .input(input)
            .bytes()?;
        records(&output)
            .map(|record| parse_commit(&record.to_str_lossy()).context("unreadable commit"))
            .collect()
    }

    fn read_blob(&self, id: &ObjectId, limit: u64) -> Result<Option<Vec<u8>>> {
        let reader = match self.objects.take() {
            Some(running) => running,
            None => ObjectReader::start(self.git(&["cat-file", "--batch"]))?,
        };
        let (reader, bytes) = match reader.read_up_to(id, limit)? {
            Answer::Found(reader, bytes) => (reader, Some(bytes)),
            // Git says the same of a damaged object as of one that this clone lacks.
            Answer::Missing(_)
                if self
                    .git(&["cat-file", "-e", id.as_str()])
                    .answer()?
                    .is_some() =>
            {
                bail!("the object {id} is damaged; `git fsck` says more")
            }
            Answer::Missing(reader) => (reader, None),
            Answer::TooLarge => return Ok(None),
        };
        self.objects.replace(Some(reader));
        Ok(bytes)
    }
}

fn parse_commit(record: &str) -> Option<Commit> {
    let mut fields = record.splitn(7, '\n');
    Some(Commit {
        id: ObjectId::parse(fields.next()?)?,
        tree: ObjectId::parse(fields.next()?)?,
        parents: fields
            .next()?
            .split(' ')
            .filter_map(ObjectId::parse)
            .collect(),
        author: fields.next()?.to_owned(),
        email: fields.next()?.to_owned(),
        authored: plausible_or_zero(fields.next()?.parse().unwrap_or_default()),
        message: fields.next().unwrap_or_default().trim_end().to_owned(),
    })
}

fn version(mode: &[u8], id: &[u8]) -> Option<Version> {
    let bits = u32::from_str_radix(mode.to_str().ok()?.trim_start_matches(':'), 8).ok()?;
    Some(Version {
        id: ObjectId::parse(id.to_str().ok()?)?,
        mode: Mode::from_bits(bits)?,
    })
}

fn parse_status(record: &[u8]) -> Option<Dirty> {
    let columns = |count| record.splitn_str(count, " ").collect::<Vec<_>>();
    match (record.first()?, &columns(9)[..], &columns(11)[..]) {
        (
            b'1',
            [
                _,
                [staged, unstaged],
                _,
                head_mode,
                index_mode,
                _,
                head_id,
                index_id,
                path,
            ],
            _,
        ) => Some(Dirty {
            path: RepoPath::new(path),
            in_head: version(head_mode, head_id),
            in_index: version(index_mode, index_id),
            staged: *staged != b'.',
            unstaged: *unstaged != b'.',
            ..Dirty::default()
        }),
        (b'u', _, [_, _, _, _, our_mode, _, _, _, our_id, _, path]) => Some(Dirty {
            path: RepoPath::new(path),
            in_head: version(our_mode, our_id),
            conflicted: true,
            ..Dirty::default()
        }),
        _ => None,
    }
}

impl RefReader for ProgramReader {
    fn head(&self) -> Result<Head> {
        // One call answers both, unless the branch has no commit yet.
        if let Ok(answer) = self
            .git(&["rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--"])
            .text()
            && let [commit, name, ..] = answer.lines().collect::<Vec<_>>()[..]
            && let Some(commit) = ObjectId::parse(commit)
            && (name == "HEAD" || name.starts_with("refs/heads/"))
        {
            return Ok(Head {
                branch: name.strip_prefix("refs/heads/").map(str::to_owned),
                commit: Some(commit),
            });
        }
        let branch = self
            .symbolic_target("HEAD")?
            .map(|name| name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned());
        Ok(Head {
            branch,
            commit: self.resolve("HEAD")?,
        })
    }

    fn resolve(&self, name: &str) -> Result<Option<ObjectId>> {
        Ok(self
            .line(&["rev-parse", "-q", "--verify", name])?
            .and_then(|id| ObjectId::parse(&id)))
    }

    fn symbolic_target(&self, name: &str) -> Result<Option<String>> {
        self.line(&["symbolic-ref", "-q", name])
    }

    fn branches(&self) -> Result<Vec<String>> {
        let names = self
            .git(&["for-each-ref", "--format=%(refname:strip=2)", "refs/heads/"])
            .text()?;
        Ok(names.lines().map(str::to_owned).collect())
    }

    fn branch_refs(&self) -> Result<Vec<BranchRef>> {
        self.branch_refs_with(&[])
    }

    fn reflog_start(&self, name: &str, limit: usize) -> Result<Vec<ReflogEntry>> {
        if self.resolve(name)?.is_none() {
            return Ok(Vec::new());
        }
        let mut entries = self.reflog(name)?;
        entries.truncate(limit);
        Ok(entries)
    }
}

impl Reader for ProgramReader {
    fn local_config(&self) -> Result<GitConfig> {
        read_config(self.git(&["config", "--local"]))
    }

    fn folder_in(&self, commits: &[ObjectId], folder: &str) -> Result<Vec<Option<ObjectId>>> {
        let names: Vec<_> = commits
            .iter()
            .map(|commit| format!("{commit}:{folder}\n"))
            .collect();
        let listed = self
            .git(&["cat-file", "--batch-check=%(objecttype) %(objectname)"])
            .input(names.concat())
            .text()?;
        let parse = |line: &str| ObjectId::parse(line.strip_prefix("tree ")?);
        Ok(listed.lines().map(parse).collect())
    }

    fn upstream_ref(&self, branch: &str) -> Result<Option<String>> {
        let name = self
            .git(&[
                "for-each-ref",
                "--format=%(upstream)",
                &format!("refs/heads/{branch}"),
            ])
            .text()?;
        Ok(name.lines().next().map(str::to_owned))
    }

    fn commit(&self, id: &ObjectId) -> Result<Option<Commit>> {
        if let Some(commit) = self.commits.borrow().get(id) {
            return Ok(Some(commit.clone()));
        }
        // Its parent is usually the next to be asked for.
        let failure = match self
            .log(&["-2", id.as_str()], "")
            .or_else(|_| self.log(&["-1", id.as_str()], ""))
        {
            Ok(commits) => {
                let known = commits
                    .iter()
                    .map(|commit| (commit.id.clone(), commit.clone()));
                self.commits.borrow_mut().extend(known);
                return Ok(commits.into_iter().next());
            }
            Err(failure) => failure,
        };
        // `git log` fails alike for a missing commit and a damaged repository. This answers "no" only for the first.
        match self.git(&["cat-file", "-e", id.as_str()]).answer()? {
            None => Ok(None),
            Some(_) => Err(failure),
        }
    }

    fn commits(&self, tips: &[ObjectId], hidden: &[ObjectId], limit: usize) -> Result<Vec<Commit>> {
        let mut revisions = vec![format!("-{}", limit.min(i32::MAX as usize))];
        let excluded = hidden.iter().map(|id| format!("^{id}"));
        let ends: Vec<_> = tips
            .iter()
            .map(ObjectId::to_string)
            .chain(excluded)
            .collect();
        let mut input = String::new();
        // A clone may have more branches than a command line has room for.
        if ends.len() > 100 {
            revisions.push("--stdin".to_owned());
            input = ends.join("\n") + "\n";
        } else {
            revisions.extend(ends);
        }
        self.log(
            &revisions.iter().map(String::as_str).collect::<Vec<_>>(),
            &input,
        )
    }

    fn canonical_emails(&self, people: &[Person<'_>]) -> Result<Vec<String>> {
        let lines: Vec<_> = people
            .iter()
            .map(|person| format!("{} <{}>\n", person.name, person.email))
            .collect();
        let answers = self
            .git(&["check-mailmap", "--stdin"])
            .input(lines.concat())
            .text()?;
        let email = |line: &str| Some(line.rsplit_once('<')?.1.trim_end_matches('>').to_owned());
        answers
            .lines()
            .map(|line| email(line).context("git gave no address"))
            .collect()
    }

    fn merge_base(&self, one: &ObjectId, other: &ObjectId) -> Result<Option<ObjectId>> {
        Ok(self
            .line(&["merge-base", one.as_str(), other.as_str()])?
            .and_then(|id| ObjectId::parse(&id)))
    }

    fn ahead_behind(&self, tip: &ObjectId, base: &ObjectId) -> Result<[usize; 2]> {
        let counts = self
            .git(&[
                "rev-list",
                "--left-right",
                "--count",
                &format!("{tip}...{base}"),
                "--",
            ])
            .text()?;
        let (ahead, behind) = counts.split_once('\t').context("git gave no counts")?;
        Ok([ahead.parse()?, behind.parse()?])
    }

    fn diff_trees(&self, old: Option<&ObjectId>, new: Option<&ObjectId>) -> Result<Vec<Delta>> {
        let or_empty = |tree: Option<&ObjectId>| match tree {
            Some(tree) => Ok(tree.clone()),
            None => self.git(&["hash-object", "-t", "tree", "--stdin"]).id(),
        };
        let old = or_empty(old)?;
        let new = or_empty(new)?;
        let args = [
            "diff-tree",
            "-r",
            "-z",
            "--no-renames",
            "--ignore-submodules=none",
            old.as_str(),
            new.as_str(),
        ];
        let output = self.git(&args).bytes()?;
        let mut fields = records(&output);
        let mut deltas = Vec::new();
        while let (Some(change), Some(path)) = (fields.next(), fields.next()) {
            if let [old_mode, new_mode, old_id, new_id, _] =
                change.split_str(" ").collect::<Vec<_>>()[..]
            {
                deltas.push(Delta {
                    path: RepoPath::new(path),
                    old: version(old_mode, old_id),
                    new: version(new_mode, new_id),
                });
            }
        }
        deltas.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(deltas)
    }

    fn version_in(&self, tree: &ObjectId, path: &RepoPath) -> Result<Option<Version>> {
        let listed = self
            .git(&["ls-tree", "-z", tree.as_str(), "--"])
            .paths([path])
            .bytes()?;
        let mut fields = listed.fields();
        Ok(fields
            .next()
            .zip(fields.nth(1))
            .and_then(|(mode, id)| version(mode, id)))
    }

    fn blob(&self, id: &ObjectId, limit: u64) -> Result<Option<Vec<u8>>> {
        self.read_blob(id, limit)
    }

    fn in_index(&self, path: &RepoPath) -> Result<bool> {
        Ok(!self
            .git(&["ls-files", "-z", "--"])
            .paths([path])
            .bytes()?
            .is_empty())
    }

    fn unwatched_paths(&self) -> Result<Vec<RepoPath>> {
        let listed = self.git(&["ls-files", "-v", "-z"]).bytes()?;
        let unwatched =
            records(&listed).filter(|record| record[0] == b'S' || record[0].is_ascii_lowercase());
        Ok(unwatched
            .filter_map(|record| record.get(2..))
            .map(RepoPath::new)
            .collect())
    }

    fn is_ignored(&self, path: &RepoPath) -> Result<bool> {
        let check = self
            .git(&["check-ignore", "-q", "--no-index", "--"])
            .env("GIT_LITERAL_PATHSPECS", "0");
        Ok(check.paths([path]).answer()?.is_some())
    }

    fn filters_of(&self, paths: &[&RepoPath]) -> Result<Filters> {
        read_attribute(self.git(&["check-attr", "-z", "--stdin", "filter"]), paths)
    }

    fn status(&self, _: Option<&ObjectId>, untracked: Untracked) -> Result<Vec<Dirty>> {
        match untracked {
            Untracked::List => self.status_with(&[]),
            Untracked::Skip => self.status_with(&["--untracked-files=no"]),
        }
    }

    fn hash_files(&self, paths: &[&RepoPath]) -> Result<Vec<ObjectId>> {
        let mut ids = Vec::new();
        for paths in paths.chunks(500) {
            let lines = self
                .git(&["hash-object", "--"])
                .paths(paths.iter().copied())
                .text()?;
            ids.extend(lines.lines().filter_map(ObjectId::parse));
        }
        Ok(ids)
    }
}

/// Reads the value that some paths have for the one attribute of a `check-attr -z --stdin` command.
pub(super) fn read_attribute(check_attr: Git, paths: &[&RepoPath]) -> Result<Filters> {
    let mut filters = Filters::new();
    if paths.is_empty() {
        return Ok(filters);
    }
    let output = check_attr.input(path_list(paths)).bytes()?;
    let fields: Vec<_> = output.split_str("\0").collect();
    for [path, _, value] in fields.as_chunks().0 {
        let name = value.to_str_lossy();
        if !["unspecified", "unset", "set", ""].contains(&&*name) {
            filters.insert(RepoPath::new(path), name.into_owned());
        }
    }
    Ok(filters)
}
