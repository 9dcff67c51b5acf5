//! Packs uncommitted work without touching the sender's tree or index.

use std::collections::HashSet;

use anyhow::{Result, bail};
use bstr::ByteSlice;

use super::parcel::{MAX_FILE_BYTES, MAX_WORK_BYTES, Remote, Work};
use crate::model::text::{count, one_line, some_of};
use crate::model::{Dirty, Mode, ObjectId, Problem, RepoPath, Version};
use crate::secrets;
use crate::session::Workspace;
use crate::store::files;

struct OnDisk {
    mode: Mode,
    bytes: Vec<u8>,
}

pub struct Outgoing {
    base: ObjectId,
    files: Vec<(Dirty, Option<OnDisk>)>,
    /// Commits that the remote does not have, as far as its tracking refs tell.
    unpushed: Vec<String>,
    /// Submodules and nested repositories.
    left_behind: Vec<String>,
}

/// Refuses a secret on a line that `old` did not have.
fn refuse_new_secrets(place: &str, old: &[u8], new: &[u8]) -> Result<()> {
    let (known, text): (HashSet<_>, _) = (old.lines().collect(), new.to_str_lossy());
    let lines: Vec<_> = text.lines().collect();
    if let Some(secret) =
        secrets::find(&text).into_iter().find(|secret| !known.contains(lines[secret.line - 1].as_bytes()))
    {
        bail!(
            Problem::refusal(format!("{place}:{} looks like {}, so nothing was pushed", secret.line, secret.what))
                .hint("remove it, or add the file to `exclude`; if it is not a secret, put `handoff:allow-secret` in a comment on that line")
        );
    }
    Ok(())
}

fn too_large(what: &str, limit: u64) -> Problem {
    Problem::refusal(format!("{what} is over the limit of {} MiB, so nothing was pushed", limit >> 20))
        .hint("commit it, ignore it, or add it to `exclude`")
}

/// Finds what would go, and refuses what must not. Returns `None` if there is nothing.
pub fn survey(workspace: &Workspace, remote: &Remote<'_>) -> Result<Option<Outgoing>> {
    let repo = &workspace.repo;
    let Some(base) = repo.head()?.commit else {
        bail!(
            Problem::refusal("there is no commit for the work to stand on")
                .hint("make the first commit, or push without --work")
        )
    };
    let mut outgoing = Outgoing { base, files: Vec::new(), unpushed: Vec::new(), left_behind: Vec::new() };
    let mut total = 0;
    for entry in repo
        .status()?
        .into_iter()
        .filter(|entry| entry.path != workspace.settings.path && !workspace.settings.excludes(&entry.path))
    {
        let (name, file) = (entry.path.to_string(), repo.root.join(entry.path.to_path()));
        if entry.conflicted {
            bail!(
                Problem::refusal(format!("{name} has an unresolved conflict"))
                    .hint("resolve it and `git add` it, or push without --work")
            );
        }
        let through_link = entry.path.folders().any(|folder| repo.root.join(folder.to_path()).is_symlink());
        let on_disk = match file
            .symlink_metadata()
            .ok()
            .filter(|_| !through_link && (entry.in_index.is_some() || entry.untracked || entry.unstaged))
        {
            Some(found) if found.is_symlink() => {
                Some(OnDisk { mode: Mode::Symlink, bytes: file.read_link()?.into_os_string().into_encoded_bytes() })
            }
            Some(found) if found.is_file() && found.len() > MAX_FILE_BYTES => bail!(too_large(&name, MAX_FILE_BYTES)),
            Some(found) if found.is_file() => Some(OnDisk {
                mode: if cfg!(unix) && files::is_executable(&found) { Mode::Executable } else { Mode::File },
                bytes: std::fs::read(&file)?,
            }),
            Some(_) if file.join(".git").exists() => {
                outgoing.left_behind.push(name);
                continue;
            }
            _ => None,
        };
        let blob = |version: &Option<Version>| {
            version
                .as_ref()
                .filter(|version| version.mode != Mode::Submodule)
                .map_or(Ok(Some(Vec::new())), |version| repo.blob(&version.id, MAX_FILE_BYTES))
        };
        let staged = if entry.staged {
            blob(&entry.in_index)?.ok_or_else(|| too_large(&name, MAX_FILE_BYTES))?
        } else {
            Vec::new()
        };
        let (old, now) =
            (blob(&entry.in_head)?.unwrap_or_default(), on_disk.as_ref().map_or(&[][..], |file| &file.bytes));
        refuse_new_secrets(&name, &old, now)?;
        refuse_new_secrets(&format!("the staged {name}"), &old, &staged)?;
        total += now.len().max(staged.len()) as u64;
        if total > MAX_WORK_BYTES {
            bail!(too_large(&format!("the work up to {name}"), MAX_WORK_BYTES));
        }
        outgoing.files.push((entry, on_disk));
    }

    let range = ["HEAD", "--not", &format!("--remotes={}", remote.name), "--"];
    let log = |args: &[&str]| {
        repo.git(&[&["log", "--no-color", "--no-ext-diff", "--no-textconv"], args, &range].concat()).text()
    };
    outgoing.unpushed =
        log(&["--format=%h %s"])?.lines().map(|line| crate::model::text::generated_line(line, 60)).collect();
    for commit in log(&["-200", "--format=%x00%h%n%B", "--patch", "--unified=0"])?.split('\0').skip(1) {
        let id = commit.lines().next().unwrap_or_default();
        for piece in commit.split("\ndiff --git ") {
            let place = piece.lines().find_map(|line| line.strip_prefix("+++ b/")).unwrap_or("the message");
            let added: Vec<_> = piece.lines().filter(|line| !line.starts_with('-')).collect();
            if let Some(secret) = secrets::find(&added.join("\n")).first() {
                let problem = Problem::refusal(format!(
                    "{place} in the unpushed commit {id} holds what looks like {}, so nothing was pushed",
                    secret.what
                ));
                bail!(problem.hint("take it out of that commit, or push the commit yourself if it is not a secret"));
            }
        }
    }
    Ok((!outgoing.files.is_empty() || !outgoing.unpushed.is_empty()).then_some(outgoing))
}

impl Outgoing {
    pub fn describe(&self) -> Vec<String> {
        let names: Vec<_> = self.files.iter().map(|(entry, _)| one_line(&entry.path.to_string(), 100)).collect();
        let lists = [(&names, "uncommitted file", 20), (&self.unpushed, "unpushed commit", 5)];
        let mut lines: Vec<_> = lists
            .iter()
            .filter(|list| !list.0.is_empty())
            .map(|(list, noun, limit)| format!("{}: {}", count(list.len(), noun), some_of(list, *limit)))
            .collect();
        lines.extend(
            (!self.left_behind.is_empty())
                .then(|| format!("not the changes inside other repositories: {}", some_of(&self.left_behind, 5))),
        );
        lines
    }

    pub fn pack(&self, workspace: &Workspace) -> Result<Work> {
        let (repo, scratch) = (&workspace.repo, tempfile::tempdir()?);
        let tree = |name: &str, start: &str, entries: Vec<(&RepoPath, Option<Version>)>| {
            let git = |args: &[&str]| {
                repo.git(&[&["-c", "core.splitIndex=false", "-c", "index.sparse=false"], args].concat())
                    .env("GIT_INDEX_FILE", scratch.path().join(name))
            };
            let absent = format!("0 {}", "0".repeat(self.base.as_str().len()));
            let record = |(path, version): &(&RepoPath, Option<Version>)| {
                let entry = version
                    .as_ref()
                    .map_or(absent.clone(), |version| format!("{} {}", version.mode.octal(), version.id));
                [entry.as_bytes(), b"\t", path.as_bytes(), b"\0"].concat()
            };
            git(&["read-tree", start]).run()?;
            git(&["update-index", "-z", "--index-info"])
                .input(entries.iter().flat_map(record).collect::<Vec<_>>())
                .run()?;
            git(&["write-tree"]).id()
        };
        // The bytes that were checked for secrets are the ones that go, unfiltered.
        let present: Vec<_> =
            self.files.iter().filter_map(|(entry, file)| Some((&entry.path, file.as_ref()?))).collect();
        let mut copies = String::new();
        for (number, (_, file)) in present.iter().enumerate() {
            let copy = scratch.path().join(number.to_string());
            std::fs::write(&copy, &file.bytes)?;
            copies += &format!("{}\n", copy.display());
        }
        let ids = repo.git(&["hash-object", "-w", "--no-filters", "--stdin-paths"]).input(copies).text()?;
        let raw = present
            .iter()
            .zip(ids.lines().filter_map(ObjectId::parse))
            .map(|((path, file), id)| (*path, Some(Version { id, mode: file.mode })));
        let staged =
            self.files.iter().filter(|(entry, _)| entry.staged).map(|(entry, _)| (&entry.path, entry.in_index.clone()));
        let paths = |test: fn(&Dirty, bool) -> bool| {
            self.files
                .iter()
                .filter(|(entry, file)| test(entry, file.is_some()))
                .map(|(entry, _)| entry.path.as_bytes().to_vec())
                .collect()
        };
        Ok(Work {
            base: self.base.clone(),
            index: tree("index", self.base.as_str(), staged.collect())?,
            files: tree("files", "--empty", raw.collect())?,
            deleted: paths(|entry, exists| !exists && entry.in_index.is_some()),
            intended: paths(|entry, exists| exists && entry.unstaged && entry.in_index.is_none()),
        })
    }
}
