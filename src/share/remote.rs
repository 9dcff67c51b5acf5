//! Where a branch's handoff lives on a remote.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Result, bail};

use super::host::Host;
use super::pushed::HandoffCommit;
use super::refusal;
use crate::git::{Git, Rejection, Repo, Verify, is_branch_name};
use crate::handoffs::shared::{branch_for, place_name, reference_for};
use crate::model::{ObjectId, Problem};
use crate::session::Target;
use crate::workspace::Workspace;

/// One branch's place on one remote.
#[derive(Clone)]
pub struct Remote<'a> {
    workspace: &'a Workspace,
    pub host: Host<'a>,
    /// The branch's handoff in this clone.
    pub target: Target<'a>,
    pub reference: String,
}

impl<'a> Remote<'a> {
    /// Chooses the remote and the branch's name there as `git push` would.
    pub fn choose(
        target: Target<'a>,
        given: Option<&str>,
        deadline: Option<Duration>,
    ) -> Result<Self> {
        let workspace = target.workspace;
        let repo = &workspace.repo;
        let host = Host::choose(repo, &target.branch, given, deadline)?;
        let reference = reference_for(
            workspace,
            &name_when_pushed(repo, &target.branch, &host.name)?,
        );
        Ok(Self {
            workspace,
            host,
            target,
            reference,
        })
    }

    /// Returns the branch's name on the remote.
    pub fn branch(&self) -> String {
        branch_for(self.workspace, &self.reference).unwrap_or_default()
    }

    /// Tells whether this clone has seen the branch itself on the remote.
    pub fn has_the_branch(&self) -> Result<bool> {
        Ok(is_branch_name(&self.host.name)
            && self.workspace.repo.resolve(&self.tracking_ref())?.is_some())
    }

    /// Returns the ref in which git follows the branch on the remote.
    pub fn tracking_ref(&self) -> String {
        format!("refs/remotes/{}/{}", self.host.name, self.branch())
    }

    /// Returns the other places of this remote where the handoff may be, for when it is not here.
    pub fn alternatives(&self) -> Result<Vec<Self>> {
        let mut others = Vec::new();
        // Someone who may only read has a push URL that leads nowhere, or to a fork of their own.
        if !self.host.pushes_where_it_fetches() {
            others.push(Self {
                host: self.host.at_fetch_url(),
                ..self.clone()
            });
        }
        let local = self.under_local_name();
        let tracking = format!("refs/remotes/{}/{}", self.host.name, self.target.branch);
        let is_another_branch =
            is_branch_name(&self.host.name) && self.workspace.repo.resolve(&tracking)?.is_some();
        if local.reference != self.reference && (!is_another_branch || local.was_used()?) {
            others.push(local);
        }
        Ok(others)
    }

    /// Returns the places that this clone has pushed the handoff to: here, and perhaps once under its local name.
    pub fn own_places(self) -> Result<Vec<Self>> {
        let local = self.under_local_name();
        if local.reference != self.reference && local.was_used()? {
            return Ok(vec![local, self]);
        }
        Ok(vec![self])
    }

    fn under_local_name(&self) -> Self {
        self.under_name(&self.target.branch)
    }

    /// Returns the place of another name on the same remote.
    pub fn under_name(&self, branch: &str) -> Self {
        Self {
            reference: reference_for(self.workspace, branch),
            ..self.clone()
        }
    }

    /// Tells whether this clone has shared the handoff here.
    pub fn was_used(&self) -> Result<bool> {
        Ok(self.target.dir().base(&self.place())?.is_some())
    }

    /// Returns the refs of all the remote's handoffs, also under the usual prefixes that are not this clone's.
    pub fn handoff_refs(&self) -> Result<Vec<String>> {
        let own = format!("{}*", self.workspace.settings.ref_prefix);
        let listed = self.host.list(&[
            &self.host.address,
            &own,
            "refs/handoff/*",
            "refs/heads/handoff/*",
        ])?;
        Ok(listed.into_iter().map(|found| found.name).collect())
    }

    /// Returns the remote that the branch pulls from, if it pushes to another.
    pub fn upstream_elsewhere(&self) -> Option<&str> {
        let upstream = self
            .workspace
            .repo
            .config()
            .get(&format!("branch.{}.remote", self.target.branch))?;
        (upstream != "." && upstream != self.host.name).then_some(upstream)
    }

    /// Names the remote and the ref. The store keeps the last shared version under this name.
    pub fn place(&self) -> String {
        place_name(&self.host.shown_name(), &self.reference)
    }

    /// Makes git-lfs download from here. By itself it asks the branch's upstream.
    pub fn serving_lfs(&self, git: Git) -> Git {
        git.config(
            &format!("branch.{}.remote", self.target.branch),
            &self.host.address,
        )
    }

    /// Fetches the commit at the handoff's ref, if there is one.
    pub fn fetch_tip(&self) -> Result<Option<ObjectId>> {
        let Some(tip) = self.host.find(&self.reference)? else {
            return Ok(None);
        };
        // Whole, also in a partial clone: all of it is about to be read.
        self.host
            .download(&self.host.address, &[&self.reference], &["--no-filter"])?;
        Ok(Some(tip))
    }

    /// Reads the handoff commit that `fetch_tip` brought.
    pub fn open(&self, tip: ObjectId) -> Result<HandoffCommit> {
        self.refuse_a_real_branch(&tip)?;
        HandoffCommit::open(self.workspace, tip, &self.place())
    }

    /// With a prefix among the branches or tags, the ref may be someone's work and no handoff.
    pub fn refuse_a_real_branch(&self, tip: &ObjectId) -> Result<()> {
        let is_shared_space = ["refs/heads/", "refs/tags/"]
            .iter()
            .any(|space| self.reference.starts_with(space));
        if is_shared_space
            && !self
                .workspace
                .repo
                .commit(tip)?
                .is_some_and(|commit| HandoffCommit::is_one(&commit))
        {
            bail!(
                Problem::refusal(format!(
                    "{} is not a handoff, so it was left alone",
                    self.place()
                ))
                .hint("set handoff.refPrefix to a folder that holds nothing else")
            );
        }
        Ok(())
    }

    /// Asks each push URL for the commits of its branches and tags, as far as this clone knows them.
    /// Tracking refs would not do: they may be stale, and they describe the fetch URL.
    pub fn published_commits(&self) -> Result<Vec<Vec<ObjectId>>> {
        let repo = &self.workspace.repo;
        let followed = repo
            .git(&[
                "for-each-ref",
                "--format=refs/heads/%(refname:strip=3)",
                "refs/remotes/",
            ])
            .text()?;
        let followed: HashSet<_> = followed.lines().collect();
        let mut all = Vec::new();
        for address in std::iter::once(&self.host.address).chain(&self.host.mirrors) {
            let mut refs = self.host.list(&["--heads", "--tags", address])?;
            refs.retain(|found| !found.name.starts_with(&self.workspace.settings.ref_prefix));
            let tips: Vec<_> = refs.iter().map(|found| found.id.clone()).collect();
            let known: HashSet<_> = repo.known_commits(&tips)?.into_iter().collect();
            // A branch that has moved on since the last fetch would hide all the history that it shares with ours.
            refs.retain(|found| {
                !known.contains(&found.id) && followed.contains(found.name.as_str())
            });
            if !refs.is_empty() {
                self.host.download(
                    address,
                    &refs
                        .iter()
                        .map(|found| found.name.as_str())
                        .collect::<Vec<_>>(),
                    &[],
                )?;
            }
            all.push(repo.known_commits(&tips)?);
        }
        Ok(all)
    }

    /// Returns the commits of the remote's branches as of the last fetch.
    pub fn tracked_commits(&self) -> Result<Vec<ObjectId>> {
        let folder = format!("refs/remotes/{}/", self.host.name);
        let listed = self
            .workspace
            .repo
            .git(&["for-each-ref", "--format=%(objectname)", &folder])
            .text()?;
        Ok(listed.lines().filter_map(ObjectId::parse).collect())
    }

    /// Pushes a handoff commit, never by force.
    pub fn send(&self, commit: &ObjectId, verify: Verify) -> Result<Option<Rejection>> {
        let refspec = format!("{commit}:{}", self.reference);
        self.push(verify, &[&self.host.name, &refspec])
    }

    /// Deletes the ref, unless someone has pushed since it was at `tip`.
    pub fn delete(&self, tip: &ObjectId) -> Result<Option<Rejection>> {
        let refspec = format!(":{}", self.reference);
        let lease = format!("--force-with-lease={}:{tip}", self.reference);
        // Further push URLs may be behind the one that was read.
        let lease = Some(lease.as_str()).filter(|_| self.host.mirrors.is_empty());
        let arguments: Vec<_> = lease
            .into_iter()
            .chain([self.host.name.as_str(), &refspec])
            .collect();
        self.push(Verify::SkipHooks, &arguments)
    }

    /// Returns the ref to which a handoff commit moves when another branch takes its name.
    pub fn aside(&self, pushed: &ObjectId) -> String {
        self.under_name(&format!("{}@{}", self.branch(), pushed.short()))
            .reference
    }

    /// Moves the handoff commit that is here to that ref, unless someone has pushed since.
    pub fn set_aside(&self, pushed: &ObjectId) -> Result<()> {
        // The copy comes first, so a failure between the two loses nothing. Not every host can do both at once.
        let copy = format!("{pushed}:{}", self.aside(pushed));
        let rejection = match self.push(Verify::SkipHooks, &[&self.host.name, &copy])? {
            None => self.delete(pushed)?,
            rejection => rejection,
        };
        rejection.map_or(Ok(()), |rejection| bail!(self.explain(&rejection)))
    }

    fn push(&self, verify: Verify, arguments: &[&str]) -> Result<Option<Rejection>> {
        self.host
            .push(&[&["--quiet", verify.option()], arguments].concat())
            .run_with_their_hooks()
    }

    /// Says who refused a push, and the way round.
    pub fn explain(&self, rejection: &Rejection) -> Problem {
        refusal::explain(&self.host, &self.reference, rejection)
    }

    /// Takes back a handoff that the remote has accepted and does not show, since nobody could pull or withdraw it.
    pub fn require_visible(&self, sent: &ObjectId) -> Result<()> {
        if self.host.find(&self.reference)?.is_none() {
            self.delete(sent)?;
            bail!(refusal::hidden(&self.host, &self.reference));
        }
        Ok(())
    }
}

/// Returns the branch on the remote that `@{push}` stands for, or the local name where it stands for none.
fn name_when_pushed(repo: &Repo, branch: &str, remote: &str) -> Result<String> {
    let format = "--format=%(refname)%00%(push)%00%(push:remoteref)%00%(upstream)%00%(upstream:remotename)%00%(upstream:remoteref)";
    let local = format!("refs/heads/{branch}");
    let ask = repo
        .git(&["for-each-ref", format, &local])
        .config(&format!("branch.{branch}.pushRemote"), remote);
    let answer = ask.text()?;
    let pushed_to = match answer.split('\0').collect::<Vec<_>>()[..] {
        [name, _, by_refspec, ..] if name == local && !by_refspec.is_empty() => by_refspec,
        [name, push, _, upstream, upstream_remote, merged]
            if name == local && push == upstream && upstream_remote == remote =>
        {
            merged
        }
        _ => &local,
    };
    Ok(pushed_to
        .strip_prefix("refs/heads/")
        .unwrap_or(branch)
        .to_owned())
}
