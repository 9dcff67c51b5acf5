//! `pull --all`: copies every handoff of a remote into the store.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use anyhow::{Result, bail};

use super::host::{Host, RemoteRef};
use super::merge::Tally;
use super::pushed::HandoffCommit;
use super::remote::Remote;
use super::renamed_there;
use super::sync;
use crate::handoffs::shared::{Shared, branch_for, place_name, reference_for};
use crate::handoffs::sources;
use crate::model::text::{count, generated_line, one_line, some_of};
use crate::model::{Id, Kind, ObjectId, Problem, now};
use crate::session::Target;
use crate::store::Withheld;
use crate::store::{Asked, CachedInfo, Contents, Listing, RemoteCache};
use crate::workspace::{Notice, Workspace};

const MAX_HANDOFFS: usize = 10_000;
/// Fetches that may fail while the broken refs are singled out. After that, a batch that fails is skipped whole.
const MAX_FAILURES: usize = 40;

/// What a fetch found.
pub struct Survey {
    /// As it was given or chosen.
    remote: String,
    pub shown_name: String,
    /// Each handoff's handoff commit, by branch.
    pub tips: BTreeMap<String, ObjectId>,
    /// The branches whose handoffs are new or have changed.
    pub changed: Vec<String>,
    pub withdrawn: usize,
    /// Handoffs that were fetched from an earlier address, and that this one lacks.
    pub elsewhere: usize,
}

/// Fetches the handoffs that have changed. One that cannot be read is a notice.
pub fn fetch(
    workspace: &Workspace,
    remote: Option<&str>,
    deadline: Option<Duration>,
) -> Result<Survey> {
    let repo = &workspace.repo;
    let host = Host::choose(
        repo,
        &repo.head()?.branch.unwrap_or_default(),
        remote,
        deadline,
    )?;
    let handoffs = format!("{}*", workspace.settings.ref_prefix);
    let refs = host.list(&[&host.address, &handoffs, "refs/heads/*"])?;
    let mut survey = Survey {
        remote: host.name.clone(),
        shown_name: host.shown_name(),
        tips: BTreeMap::new(),
        changed: Vec::new(),
        withdrawn: 0,
        elsewhere: 0,
    };
    // At another address, the same refs are news too.
    let mut answer = host.repository();
    for found in &refs {
        answer.extend([found.id.as_str(), &found.name]);
        if let Some(branch) = branch_for(workspace, &found.name) {
            survey.tips.insert(branch, found.id.clone());
        }
    }
    if survey.tips.len() > MAX_HANDOFFS {
        bail!(
            Problem::refusal(format!(
                "{} has over {MAX_HANDOFFS} handoffs, so none was fetched",
                survey.shown_name
            ))
            .hint("withdraw old ones with `git handoff push --delete --force --branch NAME`")
        );
    }
    let cache = workspace.store.cache(&survey.shown_name);
    let mut answer = Some(Id::of(answer));
    if cache.asked().and_then(|asked| asked.answer) != answer {
        let contents = Update {
            workspace,
            host: &host,
            cache: &cache,
        }
        .run(&refs, &mut survey)?;
        let hosted = survey
            .tips
            .keys()
            .map(|branch| reference_for(workspace, branch));
        host.note_as_hosted(&workspace.store, &Vec::from_iter(hosted))?;
        withhold_those_of_other_branches(workspace, &host, &survey)?;
        if contents
            .handoffs
            .values()
            .any(|listing| listing.cached.is_err())
        {
            answer = None;
        }
    }
    report_withdrawn(workspace, &host, &survey)?;
    cache.set_asked(&Asked {
        remote: host.shown_name(),
        is_named: repo.has_remote_named(&host.name),
        at: now(),
        answer,
    })?;
    Ok(survey)
}

/// Tells of each branch here whose shared handoff the remote has no more.
fn report_withdrawn(workspace: &Workspace, host: &Host<'_>, survey: &Survey) -> Result<()> {
    for branch in workspace.repo.branches()? {
        if !survey.tips.contains_key(&branch) {
            sync::report_withdrawal(
                workspace,
                &workspace.store.branch_dir(Some(&branch)),
                host,
                &reference_for(workspace, &branch),
            )?;
        }
    }
    Ok(())
}

/// Nobody is at work on a branch that this clone does not have, so its withdrawal is recorded without a word.
fn withhold_those_of_other_branches(
    workspace: &Workspace,
    host: &Host<'_>,
    survey: &Survey,
) -> Result<()> {
    let here: HashSet<_> = workspace.repo.branches()?.into_iter().collect();
    for dir in workspace.store.branch_and_guest_dirs() {
        if let Some(branch) = dir
            .info()
            .filter(|info| !info.retired)
            .and_then(|info| info.branch)
            && !here.contains(&branch)
            && !survey.tips.contains_key(&branch)
            && dir.withheld().is_none()
            && sync::was_shared_at(workspace, &dir, host, &reference_for(workspace, &branch))?
        {
            dir.withhold(Withheld::Unawares)?;
        }
    }
    Ok(())
}

struct Update<'a> {
    workspace: &'a Workspace,
    host: &'a Host<'a>,
    cache: &'a RemoteCache,
}

impl Update<'_> {
    fn run(&self, refs: &[RemoteRef], survey: &mut Survey) -> Result<Contents> {
        let tips: HashMap<_, _> = refs
            .iter()
            .filter_map(|found| Some((found.name.strip_prefix("refs/heads/")?, &found.id)))
            .collect();
        let mut before = self.cache.contents().handoffs;
        let mut wanted = Vec::new();
        for (branch, pushed) in &survey.tips {
            let is_known = before
                .get(branch)
                .is_some_and(|held| held.pushed == *pushed && held.cached.is_ok());
            if !is_known {
                wanted.push(reference_for(self.workspace, branch));
            }
        }
        self.download(&Vec::from_iter(wanted.iter().map(String::as_str)), &before)?;

        let mut contents = Contents::default();
        for (branch, pushed) in &survey.tips {
            let held = before.remove(branch);
            let tip = tips.get(branch.as_str()).copied().cloned();
            let mut listing = match held.clone() {
                Some(held) if held.pushed == *pushed && held.cached.is_ok() => held,
                _ => {
                    let listing = self.keep(branch, pushed)?;
                    if listing.cached.is_ok() {
                        survey.changed.push(branch.clone());
                    }
                    listing
                }
            };
            listing.was_published |= tip.is_some() || held.is_some_and(|held| held.was_published);
            contents.handoffs.insert(
                branch.clone(),
                Listing {
                    tip,
                    renamed_to: None,
                    ..listing
                },
            );
        }
        // If the project has moved, `push --all` has yet to bring these along.
        let is_elsewhere = |branch: &String, _: &mut Listing| {
            let reference = reference_for(self.workspace, branch);
            self.host.is_new_to(&self.workspace.store, &reference)
        };
        let elsewhere: Vec<_> = before.extract_if(.., is_elsewhere).collect();
        survey.elsewhere = elsewhere.len();
        contents.handoffs.extend(elsewhere);
        renamed_there::mark(self.workspace, self.cache, &tips, &mut contents.handoffs)?;
        self.cache.set_contents(&contents)?;
        self.workspace.store.note_change_of_reasons();
        for branch in before.keys() {
            self.cache.discard(branch)?;
        }
        survey.withdrawn = before.len();
        Ok(contents)
    }

    /// Git fails a whole fetch for one bad ref, so a batch that fails is halved.
    fn download(&self, references: &[&str], before: &BTreeMap<String, Listing>) -> Result<()> {
        if references.is_empty() {
            return Ok(());
        }
        let options = self.options_for(references, before)?;
        let options: Vec<_> = options.iter().map(String::as_str).collect();
        let mut batches = vec![references];
        let mut failures = 0;
        while let Some(batch) = batches.pop() {
            if self
                .host
                .download(&self.host.address, batch, &options)
                .is_ok()
            {
                continue;
            }
            failures += 1;
            // Fails if it is the remote that has gone away.
            self.host.list(&[&self.host.address, "HEAD"])?;
            if batch.len() > 1 && failures <= MAX_FAILURES {
                let (one, other) = batch.split_at(batch.len() / 2);
                batches.extend([one, other]);
            }
        }
        Ok(())
    }

    /// No ref holds the earlier handoff commits, so git must be told that it has them.
    fn options_for(
        &self,
        references: &[&str],
        before: &BTreeMap<String, Listing>,
    ) -> Result<Vec<String>> {
        const MAX_TIPS: usize = 200;
        let branches = references
            .iter()
            .filter_map(|reference| branch_for(self.workspace, reference));
        let earlier: Vec<_> = branches
            .filter_map(|branch| Some(before.get(&branch)?.pushed.clone()))
            .take(MAX_TIPS)
            .collect();
        let mut options = vec!["--no-filter".to_owned()];
        if !earlier.is_empty() {
            let known = self.workspace.repo.known_commits(&earlier)?;
            options.extend(
                known
                    .iter()
                    .map(|pushed| format!("--negotiation-tip={pushed}")),
            );
            options.push("--negotiation-tip=refs/*".to_owned());
        }
        Ok(options)
    }

    fn keep(&self, branch: &str, id: &ObjectId) -> Result<Listing> {
        let mut listing = Listing {
            pushed: id.clone(),
            tip: None,
            was_published: false,
            renamed_to: None,
            cached: Err(String::new()),
        };
        let place = place_name(
            &self.host.shown_name(),
            &reference_for(self.workspace, branch),
        );
        let opened = HandoffCommit::open(self.workspace, id.clone(), &place)
            .and_then(|pushed| Ok((pushed.document.state()?, pushed)));
        match opened {
            Ok((state, pushed)) => {
                self.cache
                    .keep(branch, pushed.document.text(), pushed.record.as_ref())?;
                listing.was_published = pushed.record.is_some_and(|record| record.is_published);
                listing.cached = Ok(CachedInfo {
                    finalized: state
                        .and_then(|state| state.finalized)
                        .map(|finalized| finalized.id),
                    is_addressed: pushed
                        .document
                        .open(Kind::Question)
                        .any(|question| question.to.is_some()),
                    sender: pushed.sender,
                });
            }
            Err(error) => {
                let cause = generated_line(&error.to_string(), 200);
                self.cache.discard(branch)?;
                self.workspace.notify(Notice::Other(format!(
                    "skipped {}: {cause}",
                    one_line(branch, 60)
                )));
                listing.cached = Err(cause);
            }
        }
        Ok(listing)
    }
}

impl Survey {
    /// Says how many handoffs there are, and what is new.
    pub fn describe(&self) -> String {
        let mut line = format!(
            "{} on {}",
            count(self.tips.len(), "handoff"),
            self.shown_name
        );
        if !self.changed.is_empty() {
            line.push_str(&format!("; fetched {}", some_of(&self.changed, 5)));
        }
        if self.withdrawn > 0 {
            line.push_str(&format!("; {} withdrawn", self.withdrawn));
        }
        if self.changed.is_empty() && self.withdrawn == 0 && !self.tips.is_empty() {
            line.push_str("; nothing new");
        }
        if self.elsewhere > 0 {
            line.push_str(&format!(
                "; it lacks {} from its earlier address. If the project has moved, and nobody withdrew those, run `git handoff push --all {}`",
                self.elsewhere,
                shell_words::quote(&self.shown_name)
            ));
        }
        line
    }

    /// Merges the target's own handoff, if one was fetched. That of another branch with its name is left alone.
    pub fn merge_into(&self, target: Target<'_>) -> Result<Option<Tally>> {
        let workspace = target.workspace;
        let place = place_name(&self.shown_name, &reference_for(workspace, &target.branch));
        let merged = Shared::with(&target.dir(), &place)?.map(|shared| shared.pushed);
        if self.changed.is_empty()
            && merged.is_some()
            && merged.as_ref() == self.tips.get(&target.branch)
        {
            return Ok(None);
        }
        let remote = Remote::choose(target, Some(&self.remote), None)?;
        let remote = renamed_there::fetched_place(&remote).unwrap_or(remote);
        let Some(pushed) = stored_pushed(&remote)? else {
            return Ok(None);
        };
        if sync::is_a_namesakes(&remote, &pushed, &remote.target.read()?)? {
            workspace.notify(Notice::Other(format!(
                "the handoff on {} shares no commit with this branch, and was not merged; `git handoff pull` takes it",
                remote.place()
            )));
            return Ok(None);
        }
        let tally = sync::take_in(&remote, &pushed)?;
        sync::take_in_guest(&remote)?;
        Ok(tally)
    }
}

/// Reads back the fetched handoff of a place, unless the target has merged it.
pub(super) fn stored_pushed(remote: &Remote<'_>) -> Result<Option<HandoffCommit>> {
    let workspace = remote.target.workspace;
    let (name, branch) = (remote.host.shown_name(), remote.branch());
    let mut all = sources::fetched(workspace).into_iter();
    match all.find(|fetched| fetched.asked.remote == name && fetched.branch == branch) {
        Some(fetched) if !fetched.is_merged_into(workspace, &remote.target.dir())? => {
            HandoffCommit::from_store(&fetched)
        }
        _ => Ok(None),
    }
}

/// Takes a handoff that this clone has withdrawn out of its copy of the remote.
pub(super) fn forget(remote: &Remote<'_>) -> Result<()> {
    let workspace = remote.target.workspace;
    let cache = workspace.store.cache(&remote.host.shown_name());
    let mut contents = cache.contents();
    if let Some(branch) = branch_for(workspace, &remote.reference)
        && let Some(asked) = cache.asked()
        && contents.handoffs.remove(&branch).is_some()
    {
        cache.set_asked(&Asked {
            answer: None,
            ..asked
        })?;
        cache.set_contents(&contents)?;
        cache.discard(&branch)?;
        workspace.store.note_change_of_reasons();
    }
    Ok(())
}
