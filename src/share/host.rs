//! A remote, and the transport to and from it.
//!
//! The tool makes no local ref: one would show in `git log --all`, and `fetch --prune` could delete it.

use std::time::Duration;

use anyhow::{Result, anyhow, bail};

use crate::git::{Git, Repo};
use crate::model::Key;
use crate::model::text::generated_line;
use crate::model::{ObjectId, Problem};
use crate::store::{Ledger, Store};

/// One remote.
#[derive(Clone)]
pub struct Host<'a> {
    repo: &'a Repo,
    /// A remote's name or a URL, as `git push` takes it.
    pub name: String,
    /// What to read from in order to see what a push wrote: the name itself, or a push URL.
    pub address: String,
    /// Further push URLs, which are only written to.
    pub mirrors: Vec<String>,
    /// For each call.
    pub deadline: Option<Duration>,
}

/// A line of `git ls-remote`.
pub struct RemoteRef {
    pub id: ObjectId,
    pub name: String,
}

impl<'a> Host<'a> {
    /// Chooses the remote as `git push` would on a branch.
    pub fn choose(
        repo: &'a Repo,
        branch: &str,
        given: Option<&str>,
        deadline: Option<Duration>,
    ) -> Result<Self> {
        let remotes = repo.remotes();
        let name = given
            .or_else(|| default_remote(repo, branch, &remotes))
            .filter(|name| !name.starts_with('-'));
        let Some(name) = name else {
            bail!(
                Problem::trouble("there is no remote to use")
                    .hint("name one, or add one with `git remote add origin URL`")
            )
        };
        let mut mirrors = if remotes.contains(&name) {
            separate_push_urls(repo, name)?
        } else {
            Vec::new()
        };
        let address = if mirrors.is_empty() {
            name.to_owned()
        } else {
            mirrors.remove(0)
        };
        Ok(Self {
            repo,
            name: name.to_owned(),
            address,
            mirrors,
            deadline,
        })
    }

    /// Returns the same remote, read where `git fetch` reads it.
    pub fn at_fetch_url(&self) -> Self {
        Self {
            address: self.name.clone(),
            ..self.clone()
        }
    }

    /// Tells whether the tracking refs describe the place that a push goes to.
    pub fn pushes_where_it_fetches(&self) -> bool {
        self.address == self.name
    }

    /// Returns its name, without any password in it.
    pub fn shown_name(&self) -> String {
        generated_line(&self.name, usize::MAX)
    }

    fn transport(&self, git: Git) -> Result<String> {
        git.like_the_user()
            .deadline(self.deadline)
            .text()
            .map_err(|error| {
                let cause =
                    generated_line(error.to_string().lines().next().unwrap_or_default(), 500);
                anyhow!(
                    Problem::trouble(format!("cannot reach {}: {cause}", self.shown_name())).hint(
                        "check the network and `git remote -v`; the handoff here is untouched"
                    )
                )
            })
    }

    /// Runs `git ls-remote`.
    pub fn list(&self, args: &[&str]) -> Result<Vec<RemoteRef>> {
        let listed = self.transport(self.repo.git(&[&["ls-remote"], args].concat()))?;
        let parse = |line: &str| {
            let (id, name) = line.split_once('\t')?;
            Some(RemoteRef {
                id: ObjectId::parse(id)?,
                name: name.to_owned(),
            })
        };
        Ok(listed.lines().filter_map(parse).collect())
    }

    /// Names the repository. A remote keeps its name when the project moves, so only its address can.
    pub fn repository(&self) -> String {
        let key = format!("remote.{}.url", self.address);
        repository_at(self.repo.config().get(&key).unwrap_or(&self.address))
    }

    fn keys_of(&self, reference: &str) -> [Key; 2] {
        [
            Key::of(reference),
            Key::of(format!("{} {reference}", self.repository())),
        ]
    }

    /// Records that these refs hold handoffs at this address.
    pub fn note_as_hosted(&self, store: &Store, references: &[String]) -> Result<()> {
        let mut keys: Vec<_> = references
            .iter()
            .flat_map(|reference| self.keys_of(reference))
            .collect();
        let known = store.owners(Ledger::Hosted, &keys);
        keys.retain(|key| !known.contains_key(key));
        store.record(Ledger::Hosted, &keys, "-")
    }

    /// Tells whether a ref has held a handoff at this address. `None` if no address of that ref is recorded.
    pub fn has_hosted(&self, store: &Store, reference: &str) -> Option<bool> {
        let [anywhere, here] = self.keys_of(reference);
        let known = store.owners(Ledger::Hosted, &[anywhere, here]);
        known
            .contains_key(&anywhere)
            .then(|| known.contains_key(&here))
    }

    /// Tells whether a ref has held a handoff only at other addresses. Its absence here is then no withdrawal.
    pub fn is_new_to(&self, store: &Store, reference: &str) -> bool {
        self.has_hosted(store, reference) == Some(false)
    }

    /// Returns the commit at one ref.
    pub fn find(&self, reference: &str) -> Result<Option<ObjectId>> {
        let mut listed = self.list(&[&self.address, reference])?.into_iter();
        Ok(listed
            .find(|found| found.name == reference)
            .map(|found| found.id))
    }

    /// Tells whether `git push` makes it a copy of this clone's refs, and so deletes every other.
    pub fn is_a_mirror(&self) -> bool {
        self.repo
            .config()
            .boolean(&format!("remote.{}.mirror", self.name))
            == Some(true)
    }

    /// Prepares a `git push` of just the refs that are named.
    pub fn push(&self, arguments: &[&str]) -> Git {
        let args = [
            &["push", "--no-follow-tags", "--recurse-submodules=no"],
            arguments,
        ]
        .concat();
        let git = self.repo.git(&args).deadline(self.deadline);
        if self.is_a_mirror() {
            return git.config(&format!("remote.{}.mirror", self.name), "false");
        }
        git
    }

    /// Fetches the objects of some refs, and writes no ref.
    pub fn download(&self, address: &str, references: &[&str], options: &[&str]) -> Result<()> {
        let args = [
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-prune",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--no-auto-gc",
            "--refmap=",
            "--stdin",
        ];
        let args = [&args[..], options, &[address]].concat();
        self.transport(self.repo.git(&args).input(references.join("\n") + "\n"))?;
        Ok(())
    }
}

/// Follows git's order of settings. `%(push:remotename)` would say nothing before a branch's first commit.
fn default_remote<'a>(repo: &'a Repo, branch: &str, remotes: &[&'a str]) -> Option<&'a str> {
    let keys = [
        format!("branch.{branch}.pushRemote"),
        "remote.pushDefault".to_owned(),
        format!("branch.{branch}.remote"),
    ];
    let configured = keys
        .iter()
        .filter_map(|key| repo.config().get(key))
        .find(|name| *name != ".");
    configured.or_else(|| {
        remotes
            .iter()
            .copied()
            .find(|name| *name == "origin" || remotes.len() == 1)
    })
}

/// Returns a remote's push URLs, or none if it pushes where it fetches.
fn separate_push_urls(repo: &Repo, remote: &str) -> Result<Vec<String>> {
    let keys = || {
        repo.config()
            .entries()
            .map(|(key, _)| key.to_ascii_lowercase())
    };
    let url = format!("remote.{}.url", remote.to_ascii_lowercase());
    let has_one_address = keys().filter(|key| *key == url).count() <= 1
        && !keys().any(|key| key.ends_with(".pushurl") || key.ends_with(".pushinsteadof"));
    if has_one_address {
        return Ok(Vec::new());
    }
    let push_urls = repo
        .git(&["remote", "get-url", "--push", "--all", remote])
        .text()?;
    if push_urls == repo.git(&["remote", "get-url", remote]).text()? {
        return Ok(Vec::new());
    }
    Ok(push_urls.lines().map(str::to_owned).collect())
}

/// Returns what stays of a URL when only the way to reach the repository changes, as from HTTPS to SSH.
fn repository_at(url: &str) -> String {
    let Ok(parsed) = gix::url::parse(url) else {
        return url.to_owned();
    };
    let path = parsed.path.to_string();
    let path = path.trim_matches('/').trim_end_matches(".git");
    format!("{}/{path}", parsed.host().unwrap_or_default()).to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::repository_at;

    #[test]
    fn a_repository_is_the_same_by_any_protocol() {
        for url in [
            "https://token@Example.com/acme/app/",
            "git@example.com:acme/app.git",
            "ssh://git@example.com:2222/acme/app.git",
        ] {
            assert_eq!(repository_at(url), "example.com/acme/app");
        }
    }
}
