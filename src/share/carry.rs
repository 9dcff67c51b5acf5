//! `push --all`: carries the handoffs that were shared on one host to another.
//!
//! Each goes as the very commit that was shared, so nothing leaves for the first time, and other clones can go on from it.
//! If this clone lacks that commit and its host does not answer, the notes go alone, as they were shared.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;

use super::fetch_all;
use super::host::Host;
use super::options::Occasion;
use super::pushed::{self, HandoffCommit};
use super::refusal;
use super::work::large_files::{self, Tally};
use crate::facts::branches;
use crate::git::Verify;
use crate::handoffs::shared::{Shared, branch_for, place_name, reference_for};
use crate::handoffs::sources;
use crate::model::text::generated_line;
use crate::model::{BranchRecord, ObjectId, Problem};
use crate::secrets;
use crate::workspace::{Notice, Workspace};

/// For each call to a host that may have been shut down.
const DEADLINE: Duration = Duration::from_secs(60);
/// Refs in one `git push`.
const BATCH: usize = 100;

/// What was carried, or would be.
#[derive(Default)]
pub struct Carried {
    pub remote: String,
    pub sent: Vec<String>,
    /// Those of them that went without their history and work.
    pub notes_only: Vec<String>,
    pub already_there: usize,
    /// The ids of the LFS files in the handoffs' work that the remote now has.
    pub lfs_files: HashSet<String>,
    /// The branches whose work is on the remote without all of its LFS files.
    pub lacking_files: Vec<String>,
    /// A branch and the reason, on a line each.
    pub left: Vec<String>,
    /// Set if the remote refused. What is in `sent` went before that.
    pub refusal: Option<Problem>,
}

/// A handoff as it was shared.
struct Version {
    commit: ObjectId,
    text: String,
    record: Option<BranchRecord>,
    /// A remote that has it, and answers.
    source: Option<String>,
}

/// Sends every handoff that this clone has fetched or shared, and that the remote lacks.
pub fn carry(workspace: &Workspace, remote: &str, occasion: Occasion) -> Result<Carried> {
    let host = Host::choose(&workspace.repo, "", Some(remote), None)?;
    let handoffs = format!("{}*", workspace.settings.ref_prefix);
    let listed = host.list(&[&host.address, &handoffs])?.into_iter();
    let there: HashMap<_, _> = listed
        .filter_map(|found| Some((branch_for(workspace, &found.name)?, found.id)))
        .collect();
    let asked = ask_the_others(workspace, &host);

    let mut carried = Carried {
        remote: host.shown_name(),
        ..Carried::default()
    };
    let withdrawn = withdrawn(workspace, &host, &there)?;
    let holds = commits_held(workspace, &host)?;
    let mut to_send = Vec::new();
    for (branch, versions) in shared_versions(workspace, &asked)? {
        let mut leave = |why: &str| carried.left.push(format!("{branch}: {why}"));
        let Some(version) = latest(workspace, versions)? else {
            leave("it differs between the remotes that it came from");
            continue;
        };
        let is_there = there.get(&branch) == Some(&version.commit);
        let obstacle = match is_there {
            true => None,
            false if withdrawn.contains(&branch) => Some("it was withdrawn"),
            false => obstacle(workspace, &version, there.get(&branch))?,
        };
        if let Some(why) = obstacle {
            leave(why);
            continue;
        }
        let ready = || {
            // Also for one that is there, so that a second run brings the files that the first could not.
            let files = match occasion {
                Occasion::Trial => Tally::default(),
                _ => carry_files(workspace, &host, &branch, &version, is_there, &holds)?,
            };
            anyhow::Ok((files, prepare(workspace, &branch, &version)?))
        };
        let (files, sending) = match ready() {
            Ok(ready) => ready,
            Err(error) => {
                leave(&generated_line(&format!("{error:#}"), 400));
                continue;
            }
        };
        carried.lfs_files.extend(files.there);
        carried
            .lacking_files
            .extend((files.lacking > 0).then(|| branch.clone()));
        if is_there {
            carried.already_there += 1;
        } else {
            carried
                .notes_only
                .extend((sending.commit != version.commit).then_some(branch));
            to_send.push(sending);
        }
    }
    if occasion == Occasion::Trial {
        carried
            .sent
            .extend(to_send.into_iter().map(|sending| sending.branch));
        return Ok(carried);
    }
    // Some hosts refuse a whole push for one LFS file that they lack.
    let (lacking, whole): (Vec<_>, Vec<_>) = to_send
        .into_iter()
        .partition(|sending| carried.lacking_files.contains(&sending.branch));
    for batch in whole.chunks(BATCH).chain(lacking.chunks(BATCH)) {
        send(workspace, &host, batch, &mut carried)?;
        if carried.refusal.is_some() {
            break;
        }
    }
    Ok(carried)
}

/// Says why a version may not take the place of what the remote has, if it may not.
fn obstacle(
    workspace: &Workspace,
    version: &Version,
    there: Option<&ObjectId>,
) -> Result<Option<&'static str>> {
    if !secrets::find(&version.text).is_empty() {
        return Ok(Some("it seems to hold a secret"));
    }
    Ok((!continues(workspace, version, there)?).then_some("the remote has another version; a push from that branch merges the two, with --work if it had any"))
}

/// Returns the commits whose LFS files are not ours to carry: the remote's branches, and the base as it was fetched,
/// which moves with the project.
fn commits_held(workspace: &Workspace, host: &Host<'_>) -> Result<Vec<ObjectId>> {
    let repo = &workspace.repo;
    let heads = host.list(&["--heads", &host.address])?.into_iter();
    let ours = &workspace.settings.ref_prefix;
    let heads = heads.filter(|head| !head.name.starts_with(ours.as_str()));
    let mut held = repo.known_commits(&Vec::from_iter(heads.map(|head| head.id)))?;
    let base = branches::base_of(workspace.project(), None)?.tips;
    let mut fetched = repo.all_branches()?;
    fetched.retain(|branch| branch.name.starts_with("refs/remotes/") && base.contains(&branch.tip));
    held.extend(fetched.into_iter().map(|branch| branch.tip));
    Ok(held)
}

/// Uploads the LFS files of a version's work.
fn carry_files(
    workspace: &Workspace,
    host: &Host<'_>,
    branch: &str,
    version: &Version,
    is_there: bool,
    holds: &[ObjectId],
) -> Result<Tally> {
    let repo = &workspace.repo;
    let Some(commit) = repo.commit(&version.commit)? else {
        return Ok(Tally::default());
    };
    let Some(work) = pushed::work_in(workspace, &commit, &reference_for(workspace, branch))? else {
        return Ok(Tally::default());
    };
    let mut sources = Vec::from_iter(version.source.as_deref());
    // Only a download shows whether the remote has a file.
    sources.extend(is_there.then_some(host.name.as_str()));
    let files = large_files::pointers_in(repo, &work, holds)?;
    large_files::carry(repo, files, &sources, &host.name)
}

struct Sending {
    branch: String,
    reference: String,
    commit: ObjectId,
}

fn prepare(workspace: &Workspace, branch: &str, version: &Version) -> Result<Sending> {
    let commit = match workspace.repo.commit(&version.commit)? {
        Some(commit) => commit.id,
        None => {
            let record = version.record.clone().unwrap_or_default();
            pushed::wrap(workspace, branch, &version.text, &record, None, None)?
        }
    };
    Ok(Sending {
        branch: branch.to_owned(),
        reference: reference_for(workspace, branch),
        commit,
    })
}

/// A host may take some refs of a push and refuse others, so what was sent is read from the remote.
fn send(
    workspace: &Workspace,
    host: &Host<'_>,
    batch: &[Sending],
    carried: &mut Carried,
) -> Result<()> {
    let push = |refspecs: Vec<String>| {
        let mut arguments = vec!["--quiet", Verify::SkipHooks.option(), &host.name];
        arguments.extend(refspecs.iter().map(String::as_str));
        host.push(&arguments).run_with_their_hooks()
    };
    let rejection = push(
        batch
            .iter()
            .map(|one| format!("{}:{}", one.commit, one.reference))
            .collect(),
    )?;
    // A host that refuses the push may refuse to be read too.
    let listed = match host.list(&[
        &host.address,
        &format!("{}*", workspace.settings.ref_prefix),
    ]) {
        Err(_) if rejection.is_some() => Vec::new(),
        listed => listed?,
    };
    let (arrived, missing): (Vec<_>, Vec<_>) = batch.iter().partition(|one| {
        listed
            .iter()
            .any(|found| found.name == one.reference && found.id == one.commit)
    });
    carried
        .sent
        .extend(arrived.iter().map(|one| one.branch.clone()));
    host.note_as_hosted(
        &workspace.store,
        &Vec::from_iter(arrived.iter().map(|one| one.reference.clone())),
    )?;
    let Some(first) = missing.first() else {
        return Ok(());
    };
    carried.refusal = match rejection {
        Some(rejection) if arrived.is_empty() => {
            Some(refusal::explain(host, &first.reference, &rejection))
        }
        Some(rejection) => Some(
            Problem::refusal(format!(
                "{} refused some handoffs{}",
                host.shown_name(),
                rejection.output
            ))
            .hint("mend that, and run this again"),
        ),
        None if listed.is_empty() => {
            push(
                missing
                    .iter()
                    .map(|one| format!(":{}", one.reference))
                    .collect(),
            )?;
            Some(refusal::hidden(host, &first.reference))
        }
        None => None,
    };
    Ok(())
}

/// Brings the copies of the other remotes up to date, so that what was withdrawn there stays withdrawn. Returns the
/// names of those that answered.
fn ask_the_others(workspace: &Workspace, host: &Host<'_>) -> HashSet<String> {
    let mut names: HashSet<_> = sources::last_asked(workspace)
        .into_iter()
        .map(|asked| asked.remote)
        .collect();
    let branch = workspace
        .repo
        .head()
        .ok()
        .and_then(|head| head.branch)
        .unwrap_or_default();
    names.extend(Host::choose(&workspace.repo, &branch, None, None).map(|usual| usual.name));
    names.remove(&host.shown_name());
    names.retain(|name| {
        let fetched = fetch_all::fetch(workspace, Some(name), Some(DEADLINE));
        fetched
            .inspect_err(|error| {
                workspace.notify(Notice::Other(format!(
                    "{error}; going by what this clone has of it"
                )))
            })
            .is_ok()
    });
    names
}

/// Returns each branch's fetched versions, and those that this clone has shared with a remote that was not `asked`.
fn shared_versions(
    workspace: &Workspace,
    asked: &HashSet<String>,
) -> Result<BTreeMap<String, Vec<Version>>> {
    let mut all: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for fetched in sources::fetched(workspace) {
        let Some(stored) = HandoffCommit::from_store(&fetched)? else {
            continue;
        };
        let source = asked.get(&fetched.asked.remote).cloned();
        if source.is_some() && workspace.repo.commit(&stored.commit)?.is_none() {
            let host = Host::choose(&workspace.repo, "", source.as_deref(), Some(DEADLINE))?;
            host.download(
                &host.address,
                &[&reference_for(workspace, &fetched.branch)],
                &["--no-filter"],
            )?;
        }
        all.entry(fetched.branch).or_default().push(Version {
            commit: stored.commit,
            text: stored.document.text().to_owned(),
            record: stored.record,
            source,
        });
    }
    for dir in workspace.store.branch_and_guest_dirs() {
        let Some(branch) = dir
            .info()
            .filter(|info| !info.retired)
            .and_then(|info| info.branch)
        else {
            continue;
        };
        let mut answered = HashSet::new();
        for remote in asked {
            let place = place_name(remote, &reference_for(workspace, &branch));
            answered.extend(Shared::with(&dir, &place)?.map(|shared| shared.pushed));
        }
        for shared in Shared::all(&dir)
            .into_iter()
            .filter(|shared| !answered.contains(&shared.pushed))
        {
            all.entry(branch.clone()).or_default().push(Version {
                commit: shared.pushed,
                text: shared.text,
                record: None,
                source: None,
            });
        }
    }
    Ok(all)
}

/// Returns the version that continues all others, if one does.
fn latest(workspace: &Workspace, mut versions: Vec<Version>) -> Result<Option<Version>> {
    for index in 0..versions.len() {
        let mut continues_all = true;
        for other in &versions {
            continues_all &= continues(workspace, &versions[index], Some(&other.commit))?;
        }
        if continues_all {
            return Ok(Some(versions.swap_remove(index)));
        }
    }
    Ok(None)
}

fn continues(workspace: &Workspace, version: &Version, earlier: Option<&ObjectId>) -> Result<bool> {
    let repo = &workspace.repo;
    Ok(match earlier {
        Some(earlier) if *earlier != version.commit => {
            repo.commit(&version.commit)?.is_some() && repo.is_ancestor(earlier, &version.commit)?
        }
        _ => true,
    })
}

/// Returns the branches whose handoff this clone knows to be withdrawn. Where it is not recorded which address a remote's
/// name stood for, one with no handoff at all is taken for a new host.
fn withdrawn(
    workspace: &Workspace,
    host: &Host<'_>,
    there: &HashMap<String, ObjectId>,
) -> Result<HashSet<String>> {
    let name = host.shown_name();
    let mut once_there: HashSet<_> = workspace
        .store
        .cache(&name)
        .contents()
        .handoffs
        .into_keys()
        .collect();
    let mut withheld = HashSet::new();
    for dir in workspace.store.branch_and_guest_dirs() {
        let Some(branch) = dir.info().and_then(|info| info.branch) else {
            continue;
        };
        if Shared::with(&dir, &place_name(&name, &reference_for(workspace, &branch)))?.is_some() {
            once_there.insert(branch.clone());
        }
        withheld.extend(dir.withheld().map(|_| branch));
    }
    once_there.retain(|branch| {
        let was_here = host.has_hosted(&workspace.store, &reference_for(workspace, branch));
        !there.contains_key(branch) && was_here.unwrap_or(!there.is_empty())
    });
    Ok(&once_there | &withheld)
}
