//! The refs of a reftable repository, which only the `git` program reads, in as few calls as can be.

use std::cell::{Ref, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::program_reader::ProgramReader;
use super::reader::{BranchRef, RefReader, ReflogEntry};
use crate::model::{Head, ObjectId};

const LOCAL: &str = "refs/heads/";
const REMOTE: &str = "refs/remotes/";
const REPLACEMENTS: &str = "refs/replace/";
/// The refs that one call lists. A repository may have millions of others.
const LISTED: [&str; 4] = [LOCAL, REMOTE, REPLACEMENTS, "refs/stash"];

/// Answers from one listing of the usual refs, and asks git for any other.
///
/// Git names new tables in `tables.list` with every change of a ref or its log. Each answer first compares that file,
/// so it is as fresh as a call of git would be.
pub struct Reftable {
    program: ProgramReader,
    /// The clone's list of tables, and the work tree's.
    lists: [PathBuf; 2],
    listing: RefCell<Option<Listing>>,
}

struct Listing {
    /// What the lists of tables held before git was asked.
    tables: [Vec<u8>; 2],
    refs: BTreeMap<String, Listed>,
    logs: RefCell<HashMap<String, Vec<ReflogEntry>>>,
}

struct Listed {
    id: ObjectId,
    symbolic_target: Option<String>,
    is_checked_out: bool,
}

fn parse(line: &str) -> Option<(String, Listed)> {
    let [name, id, target, mark] = line.splitn(4, ' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    let listed = Listed {
        id: ObjectId::parse(id)?,
        symbolic_target: (!target.is_empty()).then(|| target.to_owned()),
        is_checked_out: mark.starts_with('*'),
    };
    Some((name.to_owned(), listed))
}

fn is_listed(name: &str) -> bool {
    LISTED.iter().any(|start| match start.ends_with('/') {
        true => name.starts_with(start),
        false => name == *start,
    })
}

impl Reftable {
    /// Takes the folders of a work tree and of its clone.
    pub fn new(root: &Path, git_dir: &Path, common_dir: &Path) -> Self {
        Self {
            program: ProgramReader::new(root, git_dir),
            lists: [common_dir, git_dir].map(|folder| folder.join("reftable/tables.list")),
            listing: RefCell::default(),
        }
    }

    /// Returns `None` if git cannot list the refs. Asked for one alone, it then says what is wrong.
    fn listing(&self) -> Option<Ref<'_, Listing>> {
        let tables = self
            .lists
            .each_ref()
            .map(|list| std::fs::read(list).unwrap_or_default());
        let is_current = |listing: &Listing| listing.tables == tables;
        if !self.listing.borrow().as_ref().is_some_and(is_current) {
            self.listing.replace(self.list(tables).ok());
        }
        Ref::filter_map(self.listing.borrow(), Option::as_ref).ok()
    }

    fn list(&self, tables: [Vec<u8>; 2]) -> Result<Listing> {
        let command = [
            "for-each-ref",
            "--format=%(refname) %(objectname) %(symref) %(HEAD).",
        ];
        let lines = self.program.git(&[&command[..], &LISTED].concat()).text()?;
        Ok(Listing {
            tables,
            refs: lines.lines().filter_map(parse).collect(),
            logs: RefCell::default(),
        })
    }

    /// Tells whether `git replace` may have put some objects in the place of others.
    pub fn may_replace_objects(&self) -> bool {
        self.listing().is_none_or(|listing| {
            let mut names = listing.refs.keys();
            names.any(|name| name.starts_with(REPLACEMENTS))
        })
    }
}

impl RefReader for Reftable {
    fn head(&self) -> Result<Head> {
        let on_a_branch = self.listing().and_then(|listing| {
            let (name, listed) = listing.refs.iter().find(|(_, held)| held.is_checked_out)?;
            Some(Head {
                branch: Some(name.strip_prefix(LOCAL)?.to_owned()),
                commit: Some(listed.id.clone()),
            })
        });
        on_a_branch.map_or_else(|| self.program.head(), Ok)
    }

    fn resolve(&self, name: &str) -> Result<Option<ObjectId>> {
        match self.listing().filter(|_| is_listed(name)) {
            Some(listing) => Ok(listing.refs.get(name).map(|listed| listed.id.clone())),
            None => self.program.resolve(name),
        }
    }

    fn symbolic_target(&self, name: &str) -> Result<Option<String>> {
        match self.listing().filter(|_| is_listed(name)) {
            Some(listing) => Ok(listing
                .refs
                .get(name)
                .and_then(|listed| listed.symbolic_target.clone())),
            None => self.program.symbolic_target(name),
        }
    }

    fn branches(&self) -> Result<Vec<String>> {
        let all = self.branch_refs()?;
        let local = all.iter().filter_map(|held| held.name.strip_prefix(LOCAL));
        Ok(local.map(str::to_owned).collect())
    }

    fn branch_refs(&self) -> Result<Vec<BranchRef>> {
        let Some(listing) = self.listing() else {
            return self.program.branch_refs();
        };
        let branches = listing
            .refs
            .iter()
            .filter(|(name, _)| name.starts_with(LOCAL) || name.starts_with(REMOTE));
        Ok(branches
            .map(|(name, listed)| BranchRef {
                name: name.clone(),
                tip: listed.id.clone(),
            })
            .collect())
    }

    fn reflog_start(&self, name: &str, limit: usize) -> Result<Vec<ReflogEntry>> {
        let Some(listing) = self.listing().filter(|_| is_listed(name)) else {
            return self.program.reflog_start(name, limit);
        };
        let mut logs = listing.logs.borrow_mut();
        if listing.refs.contains_key(name) && !logs.contains_key(name) {
            logs.insert(name.to_owned(), self.program.reflog(name)?);
        }
        let entries = logs.get(name).into_iter().flatten();
        Ok(entries.take(limit).cloned().collect())
    }
}
