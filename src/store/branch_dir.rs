//! One branch's copies: the latest, recent drafts, and every finalized handoff.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::files;
use crate::model::{
    Closing, Closings, Id, Key, Keys, MAX_HANDOFF_BYTES, ObjectId, PatchId, Time, WorkCommit,
};

pub const MAX_DRAFTS: usize = 50;

/// One branch's folder in the store: its latest copy, drafts and finalized handoffs.
#[derive(Clone, Debug, PartialEq)]
pub struct BranchDir {
    pub name: String,
    folder: PathBuf,
}

/// Whose branch folder this is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BranchInfo {
    pub branch: Option<String>,
    /// `None` on a branch folder of format version 1.
    pub id: Option<Id>,
    /// The branch carries that id in git's configuration, so one without it is another branch.
    pub is_marked: bool,
    /// The commit at which the branch was created, or first seen.
    pub start: Option<ObjectId>,
    /// It was checked out from a remote's branch of the same name.
    pub from_remote: bool,
    /// The reflog entry that created the branch.
    pub born: Option<Key>,
    /// The entry after that.
    pub first_move: Option<Key>,
    /// How many other branches' logs were mixed into its own, as reftable does on `git branch -M`.
    pub mixed_logs: Option<usize>,
    /// The name has since gone to another branch or work tree.
    pub retired: bool,
    /// The work tree that wrote the latest copy. The file of any other may be behind it.
    pub writer: Option<Key>,
    /// Notes that format version 1 knew to live on in another handoff.
    pub elsewhere: Keys,
}

/// Where a branch's work stood when it was last looked at. Its commits are listed beside this.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    pub tip: Option<ObjectId>,
    /// Stands for the base branch's commits at that time.
    pub basis: Key,
    /// The commits that the work stands on.
    pub forks: Vec<ObjectId>,
    /// The id of all its changes together.
    pub whole: Option<PatchId>,
    /// The origins of commits that it has from other branches than the base, as from the one below it in a stack.
    pub borrowed: Keys,
    /// The origins of commits made on a detached HEAD while the work tree held this handoff.
    pub loose: Keys,
    /// Recorded commits that were lately amended or reset away, and whose work later ones may carry on.
    pub replaced: Vec<WorkCommit>,
    /// The commits that have been made since.
    pub since_replaced: usize,
}

/// Open notes that a rewrite of the file lost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    pub notes: Vec<LostNote>,
    /// The draft from before the rewrite.
    pub draft: Key,
    /// A push has stopped for it, so the next one is meant.
    #[serde(default)]
    pub was_warned_of: bool,
}

/// Enough of a note to know it again, and to name it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LostNote {
    pub key: Key,
    /// The long form of `key`, where it was recorded.
    #[serde(default)]
    pub words: Option<Id>,
    #[serde(default)]
    pub ids: Vec<Id>,
    pub excerpt: String,
}

/// Whether the user would know what a push undoes.
#[derive(Clone, Copy, PartialEq)]
pub enum Withheld {
    /// They withdrew the handoff, or a push has stopped for that.
    Knowingly,
    /// Someone else did, and at most a notice has said so.
    Unawares,
}

/// The two series of copies on a branch folder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Series {
    /// One for each finalized session, kept for good.
    Finalized,
    /// One for each change of the typed text; only the newest are kept.
    Drafts,
}

/// One copy on a branch folder.
#[derive(Clone, Debug)]
pub struct Stored {
    pub id: Key,
    pub at: Time,
    pub path: PathBuf,
}

/// The comment that this clone keeps current on the branch's pull request.
#[derive(Serialize, Deserialize)]
pub struct PostedComment {
    pub site: String,
    /// The project that the branch is pushed to, and the one that has the pull request, each as `OWNER/NAME`.
    pub head: String,
    pub project: String,
    pub number: u64,
    pub id: u64,
}

impl BranchDir {
    /// Locates a branch folder. Nothing is created.
    pub(super) fn new(branches: PathBuf, name: &str) -> Self {
        Self {
            name: name.to_owned(),
            folder: branches.join(name),
        }
    }

    /// Tells whether anything was ever stored here.
    pub fn exists(&self) -> bool {
        self.folder.exists()
    }

    /// Reads the branch info, if there is a readable one.
    pub fn info(&self) -> Option<BranchInfo> {
        serde_json::from_slice(&fs::read(self.folder.join("label.json")).ok()?).ok()
    }

    /// Writes the branch info.
    pub fn set_info(&self, info: &BranchInfo) -> Result<()> {
        files::replace(&self.folder.join("label.json"), &serde_json::to_vec(info)?)
    }

    /// Reads where the branch's work stood. A record that is missing or damaged is made anew.
    pub fn work(&self) -> Work {
        serde_json::from_slice(&fs::read(self.folder.join("work.json")).unwrap_or_default())
            .unwrap_or_default()
    }

    /// Records where the work stands, and the commits that are new in it.
    pub fn set_work(&self, work: &Work, new: &[WorkCommit]) -> Result<()> {
        self.add_commits(new)?;
        files::overwrite_json(&self.folder.join("work.json"), work)
    }

    /// Returns every commit that is or was the branch's work, in the order in which they were seen.
    pub fn commits(&self) -> Result<Vec<WorkCommit>> {
        Ok(self
            .lines("commits")?
            .lines()
            .filter_map(WorkCommit::parse)
            .collect())
    }

    /// Adds to those commits.
    pub fn add_commits(&self, commits: &[WorkCommit]) -> Result<()> {
        files::append_lines(&self.folder.join("commits"), commits)
    }

    /// Returns the closings that the state comment no longer has room for, and then those that it holds.
    pub fn closings_with(&self, recent: &Closings) -> Result<Closings> {
        let mut all: Closings = self
            .lines("closed")?
            .lines()
            .filter_map(Closing::parse)
            .collect();
        all.include(recent);
        Ok(all)
    }

    /// Keeps closings that leave the state comment.
    pub fn add_closings(&self, closings: &[Closing]) -> Result<()> {
        files::append_lines(&self.folder.join("closed"), closings)
    }

    fn lines(&self, name: &str) -> Result<String> {
        let bytes = files::read(&self.folder.join(name), u64::MAX)?.unwrap_or_default();
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Keeps a handoff as format version 1 left it, for good.
    pub fn keep_version_1(&self, bytes: &[u8]) -> Result<()> {
        files::create(
            &self.folder.join(format!("version-1-{}.md", Key::of(bytes))),
            bytes,
        )?;
        Ok(())
    }

    /// Returns the loss that the next push must stop for.
    pub fn loss(&self) -> Result<Option<Loss>> {
        let json = files::read(&self.folder.join("loss.json"), u64::MAX)?;
        Ok(json
            .and_then(|json| serde_json::from_slice(&json).ok())
            .flatten())
    }

    /// Records or clears the loss.
    pub fn set_loss(&self, loss: Option<&Loss>) -> Result<()> {
        files::replace(&self.folder.join("loss.json"), &serde_json::to_vec(&loss)?)
    }

    /// Returns `None` unless the handoff was withdrawn from a remote, and not pushed by hand since.
    pub fn withheld(&self) -> Option<Withheld> {
        let mark = fs::read(self.folder.join("withheld")).ok()?;
        Some(if mark.is_empty() {
            Withheld::Knowingly
        } else {
            Withheld::Unawares
        })
    }

    /// Records a withdrawal, so that automatic sync does not undo it.
    pub fn withhold(&self, how: Withheld) -> Result<()> {
        if !self.exists() {
            return Ok(());
        }
        let mark = if how == Withheld::Unawares {
            "unawares"
        } else {
            ""
        };
        files::replace(&self.folder.join("withheld"), mark.as_bytes())
    }

    /// Ends the withdrawal.
    pub fn share_again(&self) -> Result<()> {
        if self.withheld().is_some() {
            fs::remove_file(self.folder.join("withheld"))?;
        }
        Ok(())
    }

    /// Tells whether its notes have been given their homes, which release 0.1.0 did not record.
    pub fn knows_homes(&self) -> bool {
        self.folder.join("knows-homes").exists()
    }

    /// Records that they have.
    pub fn set_knows_homes(&self) -> Result<()> {
        files::create(&self.folder.join("knows-homes"), b"").map(drop)
    }

    /// Reads the branch's latest copy.
    pub fn latest(&self) -> Result<Option<Vec<u8>>> {
        files::read(&self.folder.join("latest.md"), MAX_HANDOFF_BYTES)
    }

    /// Replaces the branch's latest copy.
    pub fn set_latest(&self, bytes: &[u8]) -> Result<()> {
        files::replace_copy(&self.folder.join("latest.md"), bytes)
    }

    /// Returns `None` if this clone has posted none.
    pub fn comment(&self) -> Option<PostedComment> {
        serde_json::from_slice(&fs::read(self.folder.join("comment.json")).ok()?).ok()?
    }

    /// Records the comment, or forgets it.
    pub fn set_comment(&self, comment: Option<&PostedComment>) -> Result<()> {
        files::replace(
            &self.folder.join("comment.json"),
            &serde_json::to_vec(&comment)?,
        )
    }

    /// Returns a text that changes with the latest copy.
    pub fn version(&self) -> String {
        format!(
            "{} {}",
            self.name,
            files::version_of(&self.folder.join("latest.md"))
        )
    }

    /// Keeps what stands for the copy's reasons, and tells whether that is news.
    pub fn set_reasons(&self, key: &str) -> Result<bool> {
        let is_new = self.lines("reasons")? != key;
        if is_new {
            files::replace_copy(&self.folder.join("reasons"), key.as_bytes())?;
        }
        Ok(is_new)
    }

    /// Returns the version last shared with another branch or a remote, the base of the next merge.
    pub fn base(&self, partner: &str) -> Result<Option<Vec<u8>>> {
        files::read(&self.base_path(partner), MAX_HANDOFF_BYTES)
    }

    /// Records the text from which the next merge with a partner starts.
    pub fn set_base(&self, partner: &str, bytes: &[u8]) -> Result<()> {
        files::replace(&self.base_path(partner), bytes)
    }

    /// Returns every version that was last shared with a partner.
    pub fn bases(&self) -> Vec<Vec<u8>> {
        let folder = self.folder.join("bases");
        let names = files::names_in(&folder);
        names
            .iter()
            .filter_map(|name| fs::read(folder.join(name)).ok())
            .collect()
    }

    fn base_path(&self, partner: &str) -> PathBuf {
        self.folder.join("bases").join(Key::of(partner).to_string())
    }

    fn copy_path(&self, series: Series, at: Time, id: Key) -> PathBuf {
        self.copies_folder(series)
            .join(format!("{:014}-{id}.md", at.timestamp_millis()))
    }

    fn copies_folder(&self, series: Series) -> PathBuf {
        self.folder.join(match series {
            Series::Finalized => "finalized",
            Series::Drafts => "drafts",
        })
    }

    /// Returns the finalized handoffs or the drafts, oldest first.
    pub fn copies(&self, series: Series) -> Vec<Stored> {
        let folder = self.copies_folder(series);
        let parse = |name: &String| {
            let (millis, id) = name.strip_suffix(".md")?.split_once('-')?;
            let at = chrono::DateTime::from_timestamp_millis(millis.parse().ok()?)?
                .with_timezone(&chrono::Local);
            Some(Stored {
                id: Key::try_from(id.to_owned()).ok()?,
                at: at.fixed_offset(),
                path: folder.join(name),
            })
        };
        files::names_in(&folder).iter().filter_map(parse).collect()
    }

    /// Keeps a draft and returns its id. The oldest beyond the bound go.
    pub fn keep_draft(&self, bytes: &[u8]) -> Result<Key> {
        let id = Key::of(bytes);
        let drafts = self.copies(Series::Drafts);
        let mut at = crate::model::now();
        if let Some(last) = drafts.last() {
            if last.id == id && fs::read(&last.path).is_ok_and(|held| held == bytes) {
                return Ok(id);
            }
            // Drafts sort by their time, also if the clock stands still or goes back.
            at = at.max(last.at + chrono::TimeDelta::milliseconds(1));
        }
        files::replace(&self.copy_path(Series::Drafts, at, id), bytes)?;
        for old in drafts.iter().rev().skip(MAX_DRAFTS - 1) {
            fs::remove_file(&old.path)
                .with_context(|| format!("cannot remove {}", old.path.display()))?;
        }
        Ok(id)
    }

    /// Reads a finalized handoff.
    pub fn archived(&self, at: Time, id: Key) -> Result<Option<Vec<u8>>> {
        files::read(
            &self.copy_path(Series::Finalized, at, id),
            MAX_HANDOFF_BYTES,
        )
    }

    /// Tells whether a finalized handoff is stored.
    pub fn is_archived(&self, at: Time, id: Key) -> bool {
        self.copy_path(Series::Finalized, at, id).exists()
    }

    /// Stores a finalized handoff.
    pub fn archive(&self, at: Time, id: Key, bytes: &[u8]) -> Result<()> {
        files::replace(&self.copy_path(Series::Finalized, at, id), bytes)
    }

    /// Renames the branch folder, as after a rename of its branch.
    pub fn move_to(&self, other: &BranchDir) -> Result<()> {
        fs::rename(&self.folder, &other.folder)
            .with_context(|| format!("cannot move {}", self.folder.display()))
    }

    /// Removes a guest's branch folder, once another has taken in its notes.
    pub fn remove(&self) -> Result<()> {
        fs::remove_dir_all(&self.folder)
            .with_context(|| format!("cannot remove {}", self.folder.display()))
    }

    /// Frees the name for another branch, and returns the branch folder in its new place.
    pub fn retire(&self) -> Result<BranchDir> {
        let name = format!("{}.{}", self.name, crate::model::now().timestamp_millis());
        let retired = BranchDir {
            folder: self.folder.with_file_name(&name),
            name,
        };
        self.move_to(&retired)?;
        retired.set_info(&BranchInfo {
            retired: true,
            ..retired.info().unwrap_or_default()
        })?;
        Ok(retired)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_dir(test: impl FnOnce(BranchDir)) {
        let folder = tempfile::tempdir().unwrap();
        test(BranchDir::new(folder.path().to_owned(), "main"));
    }

    #[test]
    fn only_the_newest_drafts_are_kept_and_a_repeated_one_once() {
        with_dir(|dir| {
            for number in 0..2 * MAX_DRAFTS + 10 {
                dir.keep_draft((number / 2).to_string().as_bytes()).unwrap();
            }
            let texts: Vec<_> = dir
                .copies(Series::Drafts)
                .iter()
                .map(|draft| fs::read_to_string(&draft.path).unwrap())
                .collect();
            assert_eq!(
                texts,
                Vec::from_iter((5..MAX_DRAFTS + 5).map(|number| number.to_string()))
            );
        });
    }

    #[test]
    fn a_retired_folder_keeps_its_text_and_frees_its_name() {
        with_dir(|dir| {
            dir.set_latest(b"notes").unwrap();
            let retired = dir.retire().unwrap();
            assert!(!dir.exists() && retired.info().unwrap().retired);
            assert_eq!(retired.latest().unwrap().unwrap(), b"notes");
        });
    }

    #[test]
    fn a_damaged_line_costs_only_its_own_closing() {
        with_dir(|dir| {
            files::replace(
                &dir.folder.join("closed"),
                b"\xff\n00000000000000a1 done 1 Dev\n",
            )
            .unwrap();
            assert_eq!(
                dir.closings_with(&Closings::default()).unwrap().all().len(),
                1
            );
        });
    }
}
