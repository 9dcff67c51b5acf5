//! One seeded walk: takes random steps in the real world, and tells the oracle what each means.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use regex::Regex;

use super::oracle::{Notes, Tokens};
use crate::expect::Ran;
use crate::world::{FILE, World};

const CLONES: usize = 3;
const NAMES: [&str; 4] = ["main", "one", "two", "feat/three"];

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Commit,
    Trailer,
    Amend,
    Switch,
    Create,
    CreateFromRemote,
    Branch,
    Copy,
    Rename,
    Delete,
    Detach,
    Rebase,
    Squash,
    GitMerge,
    Pick,
    Reset,
    GitPull,
    GitPush,
    Expire,
    Clean,
    AddWorktree,
    RemoveWorktree,
    Next,
    Ask,
    Decide,
    Done,
    Drop,
    Finalize,
    Push,
    Pull,
    Merge,
    Type,
    Reword,
    Tick,
    Erase,
}

/// Each step with how often it is taken.
const STEPS: [(Step, usize); 35] = {
    use Step::*;
    [
        (Commit, 8),
        (Trailer, 4),
        (Amend, 2),
        (Switch, 9),
        (Create, 5),
        (CreateFromRemote, 1),
        (Branch, 1),
        (Copy, 1),
        (Rename, 2),
        (Delete, 3),
        (Detach, 2),
        (Rebase, 3),
        (Squash, 2),
        (GitMerge, 2),
        (Pick, 2),
        (Reset, 2),
        (GitPull, 3),
        (GitPush, 4),
        (Expire, 1),
        (Clean, 1),
        (AddWorktree, 2),
        (RemoveWorktree, 1),
        (Next, 7),
        (Ask, 7),
        (Decide, 3),
        (Done, 3),
        (Drop, 3),
        (Finalize, 3),
        (Push, 6),
        (Pull, 6),
        (Merge, 3),
        (Type, 3),
        (Reword, 2),
        (Tick, 1),
        (Erase, 2),
    ]
};

/// An index into a walk's handoffs.
type Handoff = usize;

/// What the model knows of one clone.
#[derive(Default)]
struct Site {
    branches: BTreeMap<String, Handoff>,
    /// Deleted branches with their last names.
    deleted: Vec<(String, Handoff)>,
    /// The handoff that each work tree holds.
    held: BTreeMap<String, Handoff>,
    /// Branches that have not been checked out yet, each with the handoff that it was cut from.
    cut_from: BTreeMap<Handoff, Handoff>,
    /// Branches that `git branch -c` made.
    copies: BTreeSet<Handoff>,
    /// A branch that was never checked out, and the one that it was renamed over. Only the reflog tells them apart.
    stale_marks: Vec<[Handoff; 2]>,
    /// Handoffs whose branch a command has run on. Any other is known only by its name and its reflog.
    marked: BTreeSet<Handoff>,
    /// The names that each renamed branch has had.
    former_names: BTreeMap<Handoff, Vec<String>>,
}

pub struct Walk {
    world: World,
    random: TestRng,
    token: Regex,
    log: Vec<String>,
    handoffs: Vec<Notes>,
    sites: Vec<Site>,
    remote: BTreeMap<String, Notes>,
    clone: usize,
    folder: String,
    count: u64,
}

impl Walk {
    pub fn new(seed: u64) -> Self {
        let mut walk = Self {
            world: World::bare_bones(),
            random: TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)),
            token: Regex::new(r"\b[nq]\d+x\b").unwrap(),
            log: Vec::new(),
            handoffs: Vec::new(),
            sites: Vec::new(),
            remote: BTreeMap::new(),
            clone: 0,
            folder: String::new(),
            count: 0,
        };
        for clone in 0..CLONES {
            walk.world.clone_as(&format!("c{clone}"));
            walk.sites.push(Site::default());
            walk.go(clone, format!("c{clone}"));
            walk.sh("h install --method files");
            walk.arrive();
        }
        walk
    }

    /// Returns the commands so far.
    pub fn recipe(&self) -> String {
        self.log.join("\n")
    }

    pub fn run(&mut self, steps: u64) -> Result<(), String> {
        let weighted: Vec<_> = STEPS
            .iter()
            .flat_map(|(step, weight)| vec![*step; *weight])
            .collect();
        for count in 1..=steps {
            self.count = count;
            if self.below(5) == 0 {
                self.move_on();
            }
            let step = weighted[self.below(weighted.len())];
            self.take(step)?;
            self.arrive();
            if self.below(3) == 0 {
                self.look()?;
            }
        }
        for clone in 0..CLONES {
            self.go(clone, format!("c{clone}"));
            self.look_in_each_worktree()?;
            for name in NAMES {
                if self.works(&format!(
                    "git switch -q --ignore-other-worktrees --no-guess {name}"
                )) {
                    self.arrive();
                    self.look()?;
                }
            }
        }
        Ok(())
    }

    fn below(&mut self, bound: usize) -> usize {
        self.random.random_range(0..bound)
    }

    fn go(&mut self, clone: usize, folder: String) {
        self.log.push(format!("cd ~/{folder}"));
        self.world.cd(&folder);
        self.clone = clone;
        self.folder = folder;
    }

    fn move_on(&mut self) {
        let clone = self.below(CLONES);
        let folders: Vec<_> = self.sites[clone].held.keys().cloned().collect();
        let folder = folders[self.below(folders.len())].clone();
        self.go(clone, folder);
    }

    fn sh(&mut self, script: &str) -> Ran {
        self.log.push(script.to_owned());
        self.world.attempt(script)
    }

    fn works(&mut self, script: &str) -> bool {
        self.sh(script).code == 0
    }

    /// Runs a command of the tool, which may refuse but not fail.
    fn tool(&mut self, arguments: &str) -> Result<bool, String> {
        let ran = self.sh(&format!("h {arguments}"));
        if ran.code > 1 {
            return Err(ran.to_string());
        }
        Ok(ran.code == 0)
    }

    fn must(&mut self, arguments: &str) -> Result<(), String> {
        if self.tool(arguments)? {
            Ok(())
        } else {
            Err(format!("`{arguments}` was refused"))
        }
    }

    fn ask_git(&self, arguments: &str) -> String {
        self.world
            .attempt(&format!("git {arguments}"))
            .stdout
            .trim()
            .to_owned()
    }

    fn branch(&self) -> Option<String> {
        Some(self.ask_git("symbolic-ref -q --short HEAD")).filter(|name| !name.is_empty())
    }

    fn site(&mut self) -> &mut Site {
        &mut self.sites[self.clone]
    }

    fn held(&self) -> Handoff {
        self.sites[self.clone].held[&self.folder]
    }

    fn notes(&mut self) -> &mut Notes {
        let held = self.held();
        &mut self.handoffs[held]
    }

    fn new_branch(&mut self, name: &str) -> Handoff {
        self.handoffs.push(Notes::default());
        let handoff = self.handoffs.len() - 1;
        self.site().branches.insert(name.to_owned(), handoff);
        handoff
    }

    fn cut(&mut self, name: &str, parent: Handoff) {
        let handoff = self.new_branch(name);
        self.site().cut_from.insert(handoff, parent);
    }

    /// Follows HEAD. A detached work tree keeps the handoff that it has.
    fn arrive(&mut self) {
        let Some(name) = self.branch() else { return };
        let known = self.site().branches.get(&name).copied();
        let handoff = known.unwrap_or_else(|| self.check_out_from_remote(&name));
        if let Some(parent) = self.site().cut_from.remove(&handoff) {
            self.inherit(handoff, parent, &name);
        }
        let folder = self.folder.clone();
        self.site().held.insert(folder, handoff);
    }

    /// It may be a deleted branch that comes back, with its notes.
    fn check_out_from_remote(&mut self, name: &str) -> Handoff {
        let handoff = self.new_branch(name);
        for (was, old) in self.site().deleted.clone() {
            if was == name {
                let old = self.handoffs[old].clone();
                self.handoffs[handoff].may_have(&old);
            }
        }
        handoff
    }

    /// Branches that stand at one commit cannot always be told apart, so each of them may be taken for the parent.
    fn inherit(&mut self, handoff: Handoff, parent: Handoff, name: &str) {
        let alike = self.ask_git(&format!(
            "branch --format='%(refname:short)' --points-at refs/heads/{name}"
        ));
        let mut parents = vec![parent];
        parents.extend(
            alike
                .lines()
                .filter_map(|name| self.sites[self.clone].branches.get(name)),
        );
        for parent in parents {
            let parent = self.handoffs[parent].clone();
            self.handoffs[handoff].may_have(&parent);
            self.handoffs[handoff].inherited.extend(parent.allowed);
        }
    }

    fn delete(&mut self, name: &str) {
        if let Some(handoff) = self.site().branches.remove(name) {
            self.site().deleted.push((name.to_owned(), handoff));
        }
    }

    /// Picks a note that is certainly open here, and whose token starts with one of `kinds`.
    fn pick(&mut self, kinds: &[char]) -> Option<String> {
        let notes = self.notes();
        let certain: Vec<_> = notes
            .open
            .difference(&notes.heard)
            .filter(|token| token.starts_with(kinds))
            .cloned()
            .collect();
        (!certain.is_empty()).then(|| certain[self.below(certain.len())].clone())
    }

    /// Returns words with a new token, unlike those of any other note.
    fn words(&mut self, token: &str) -> String {
        let mut letters = || -> String {
            (0..12)
                .map(|_| char::from(b'a' + self.below(26) as u8))
                .collect()
        };
        format!("{} {token} {}", letters(), letters())
    }

    fn take(&mut self, step: Step) -> Result<(), String> {
        use Step::*;
        match step {
            Commit | Trailer | Amend | Rebase | Squash | GitMerge | Pick | Reset | GitPull
            | GitPush | Expire => self.change_history(step),
            Switch | Create | CreateFromRemote | Branch | Copy | Rename | Delete | Detach => {
                self.change_branches(step)
            }
            Clean | AddWorktree | RemoveWorktree => self.change_worktrees(step)?,
            Next | Ask | Decide | Done | Drop | Finalize => self.command(step)?,
            Push | Pull | Merge => self.share(step)?,
            Type | Reword | Tick | Erase => self.edit(step),
        }
        Ok(())
    }

    fn change_history(&mut self, step: Step) {
        let count = self.count;
        let name = NAMES[self.below(NAMES.len())];
        let file = if self.below(4) == 0 {
            "f".to_owned()
        } else {
            format!("f{count}")
        };
        let change = format!("echo {count} >{file}; git add -A");
        let here = self.branch().unwrap_or("HEAD".to_owned());
        let script = match step {
            Step::Commit => format!("{change}; git commit -qm c{count}"),
            Step::Trailer => {
                let (key, letter) = [("Next", 'n'), ("Question", 'q')][self.below(2)];
                let token = format!("{letter}{count}x");
                self.notes().add(&token);
                self.notes().from_commits.insert(token.clone());
                format!(
                    "{change}; git commit -qm c{count} -m '{key}: {}'",
                    self.words(&token)
                )
            }
            Step::Amend => format!(
                "git rev-parse -q --verify HEAD~; {change}; git commit -q --amend --no-edit"
            ),
            Step::Rebase => format!("git rebase -q {name} || git rebase --abort"),
            Step::Squash => format!(
                "git merge -q --squash {name} && git commit -qm s{count} -m \"$(git log --format='* %B' ..{name})\" || git reset -q --hard"
            ),
            Step::GitMerge => format!("git merge -q --no-edit {name} || git merge --abort"),
            Step::Pick => format!("git cherry-pick {name} || git cherry-pick --abort"),
            Step::Reset => format!(
                "git reset -q --hard {}",
                ["HEAD~", "origin/main"][self.below(2)]
            ),
            Step::GitPull => {
                format!("git fetch -q; git pull -q --rebase origin {here} || git rebase --abort")
            }
            Step::GitPush => format!("git push -qu origin {here}"),
            _ => "git reflog expire --expire=now --all; git gc -q --prune=now".to_owned(),
        };
        self.sh(&script);
        self.allow_trailers();
        if step == Step::Expire {
            self.forget_unmarked_renames();
            for [renamed, replaced] in self.site().stale_marks.clone() {
                self.site()
                    .cut_from
                    .entry(renamed)
                    .and_modify(|parent| *parent = replaced);
                let replaced = self.handoffs[replaced].clone();
                self.handoffs[renamed].may_have(&replaced);
            }
        }
    }

    /// With neither a mark nor a reflog, a renamed branch may be taken for a new one or for the one that it replaced.
    fn forget_unmarked_renames(&mut self) {
        let site = &self.sites[self.clone];
        let others: Vec<_> = site
            .deleted
            .iter()
            .map(|(_, old)| self.handoffs[*old].clone())
            .collect();
        for renamed in site
            .former_names
            .keys()
            .filter(|handoff| !site.marked.contains(handoff))
        {
            let notes = &mut self.handoffs[*renamed];
            notes.heard.extend(notes.open.clone());
            others.iter().for_each(|other| notes.may_have(other));
        }
    }

    /// A note in a commit's message travels with the commit.
    fn allow_trailers(&mut self) {
        let messages = self.ask_git("log --format=%B");
        let tokens: Vec<_> = self
            .token
            .find_iter(&messages)
            .map(|found| found.as_str().to_owned())
            .collect();
        self.notes().allowed.extend(tokens);
    }

    fn change_branches(&mut self, step: Step) {
        let name = NAMES[self.below(NAMES.len())];
        let other = NAMES[1 + self.below(NAMES.len() - 1)];
        let here = self.held();
        let source = self.site().branches.get(name).copied();
        match step {
            Step::Switch => drop(self.sh(&format!("git switch -q {name}"))),
            Step::Detach => drop(self.sh(&format!("git switch -q --detach {name}"))),
            Step::Create => self.create(&format!("git switch -qc {other}"), other),
            Step::CreateFromRemote
                if self.works(&format!("git switch -q --no-track -c {other} origin/main")) =>
            {
                let main = self.site().branches["main"];
                self.cut(other, main);
            }
            Step::Branch if self.works(&format!("git branch {other}")) => self.cut(other, here),
            Step::Copy
                if let Some(source) = source
                    && name != other
                    && self.works(&format!("git branch -c {name} {other}")) =>
            {
                let origin = self.site().cut_from.get(&source).copied();
                self.cut(other, origin.unwrap_or(source));
                // If the original is deleted first, the copy stands for a rename.
                let copy = self.site().branches[other];
                self.site().copies.insert(copy);
            }
            Step::Rename
                if let Some(source) = source
                    && !["main", other].contains(&name)
                    && self.works(&format!("git branch -M {name} {other}")) =>
            {
                let site = self.site();
                if site.cut_from.contains_key(&source)
                    && let Some(replaced) = site.branches.get(other)
                {
                    site.stale_marks.push([source, *replaced]);
                }
                site.former_names
                    .entry(source)
                    .or_default()
                    .push(name.to_owned());
                self.delete(other);
                self.site().branches.remove(name);
                self.site().branches.insert(other.to_owned(), source);
            }
            Step::Delete if self.works(&format!("git branch -qD {other}")) => self.delete(other),
            _ => {}
        }
        self.arrive();
        self.allow_trailers();
    }

    /// Makes a branch from the current one, whose open notes it must start with.
    fn create(&mut self, script: &str, name: &str) {
        let parent = self.held();
        let is_on_a_branch = self.branch().is_some();
        if !self.works(script) {
            return;
        }
        self.cut(name, parent);
        if is_on_a_branch {
            let handoff = self.site().branches[name];
            self.handoffs[handoff].open = self.handoffs[parent].open.clone();
        }
    }

    fn change_worktrees(&mut self, step: Step) -> Result<(), String> {
        let main = format!("c{}", self.clone);
        let linked = format!("{main}-linked");
        let has_linked = self.site().held.contains_key(&linked);
        let name = NAMES[1 + self.below(NAMES.len() - 1)];
        match step {
            // Git can destroy edits that the tool has not seen.
            Step::Clean => {
                self.look()?;
                self.sh("git clean -qxdf");
            }
            Step::RemoveWorktree if has_linked => {
                self.go(self.clone, linked.clone());
                self.look()?;
                self.go(self.clone, main);
                self.sh(&format!("git worktree remove ../{linked}"));
                self.site().held.remove(&linked);
            }
            Step::AddWorktree if !has_linked => {
                if self.site().branches.contains_key(name) {
                    self.sh(&format!("git worktree add -q ../{linked} {name}"));
                } else {
                    self.create(&format!("git worktree add -q -b {name} ../{linked}"), name);
                }
                if self.world.home().join(&linked).exists() {
                    self.go(self.clone, linked);
                    self.arrive();
                    self.allow_trailers();
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn command(&mut self, step: Step) -> Result<(), String> {
        let count = self.count;
        let (verb, kinds): (_, &[char]) = match step {
            Step::Next | Step::Ask => {
                let (verb, letter) = if step == Step::Next {
                    ("next", 'n')
                } else {
                    ("ask", 'q')
                };
                let token = format!("{letter}{count}x");
                let words = self.words(&token);
                self.notes().add(&token);
                return self.must(&format!("{verb} '{words}'"));
            }
            Step::Decide => ("decide", &['q']),
            Step::Done => ("done", &['n']),
            Step::Drop => ("drop", &['n', 'q']),
            _ => return self.must("finalize --yes"),
        };
        // A disputed wording is quoted under Conflicts, so the token alone could name two notes.
        let shown = self.look()?;
        let Some(token) = self.pick(kinds) else {
            return Ok(());
        };
        let rest = if step == Step::Decide {
            format!(" 'Choice {count}' --why so")
        } else {
            String::new()
        };
        self.notes().close(&token);
        self.must(&format!("{verb} {}{rest}", shown[&token]))
    }

    fn share(&mut self, step: Step) -> Result<(), String> {
        if step == Step::Merge {
            return self.merge();
        }
        let Some(name) = self.branch() else {
            return Ok(());
        };
        let ran = self.sh(if step == Step::Push {
            "h push"
        } else {
            "h pull"
        });
        match ran.code {
            0 => {}
            1 => return Ok(()),
            _ => return Err(ran.to_string()),
        }
        if ran.stdout.contains("the merged branch of this name moves") {
            self.remote.remove(&name);
        }
        // A shared handoff follows its branch from a former name, and may leave that.
        let held = self.held();
        for former in self
            .site()
            .former_names
            .get(&held)
            .cloned()
            .unwrap_or_default()
        {
            if former != name
                && let Some(there) = self.remote.get_mut(&former)
            {
                self.handoffs[held].may_have(there);
                if step == Step::Push {
                    there.open.clear();
                    there.heard.append(&mut there.closed);
                }
            }
        }
        let shared = self.remote.get(&name).cloned().unwrap_or_default();
        self.notes().receive(&shared);
        if step == Step::Push {
            let mut sent = self.notes().clone();
            for notes in &self.handoffs {
                sent.open.retain(|token| {
                    !notes.from_commits.contains(token) || shared.open.contains(token)
                });
            }
            self.remote.insert(name, sent);
        }
        Ok(())
    }

    fn merge(&mut self) -> Result<(), String> {
        let name = NAMES[self.below(NAMES.len())];
        self.look_in_each_worktree()?;
        if !self.tool(&format!("merge {name}"))? {
            return Ok(());
        }
        let site = self.site();
        let mut sources = Vec::from_iter(site.branches.get(name).copied());
        sources.retain(|source| !site.cut_from.contains_key(source));
        for source in sources {
            let source = self.handoffs[source].clone();
            self.notes().receive(&source);
        }
        // A deleted branch goes by the name under which it was last checked out, which the model does not follow.
        for (_, old) in self.site().deleted.clone() {
            let old = self.handoffs[old].clone();
            self.notes().may_have(&old);
        }
        Ok(())
    }

    /// Only what the tool has seen of one work tree's file can reach another.
    fn look_in_each_worktree(&mut self) -> Result<(), String> {
        let folder = self.folder.clone();
        for other in self.site().held.clone().into_keys() {
            self.go(self.clone, other);
            self.look()?;
        }
        self.go(self.clone, folder);
        Ok(())
    }

    fn edit(&mut self, step: Step) {
        if !self.world.at(FILE).exists() {
            return;
        }
        let token = match step {
            Step::Type => Some(format!("n{}x", self.count)),
            _ => self.pick(&['n']),
        };
        let Some(token) = token else { return };
        // POSIX sed has no `\b`, `\n` or `-i`.
        let its_line = format!(r"/^[-0-9].*\[ \] (.*[^[:alnum:]_])?{token}([^[:alnum:]_]|$)/");
        let script = match step {
            Step::Type => format!("s/^## 4\\. /- [ ] {}\\\n\\\n&/", self.words(&token)),
            Step::Reword => format!("{its_line}s/$/ r{}/", self.count),
            Step::Tick => format!(r"{its_line}s/\[ \]/[x]/"),
            _ => format!("{its_line}d"),
        };
        let before = self.world.file();
        self.sh(&format!(
            "sed -E '{script}' {FILE} > ~/edited; mv ~/edited {FILE}"
        ));
        match step {
            _ if self.world.file() == before => {}
            Step::Type => self.notes().add(&token),
            Step::Tick | Step::Erase => self.notes().close(&token),
            _ => {}
        }
        // Another work tree that holds this handoff learns of the edit only once the tool has seen it.
        let held = self.held();
        if self
            .site()
            .held
            .values()
            .filter(|other| **other == held)
            .count()
            > 1
            || self.branch().is_none()
        {
            self.sh("h status");
        }
    }

    /// Checks what `status` shows. Returns the name of each open note by its token.
    fn look(&mut self) -> Result<BTreeMap<String, String>, String> {
        let ran = self.sh("h status --json");
        let status: serde_json::Value =
            serde_json::from_str(&ran.stdout).map_err(|_| ran.to_string())?;
        if self.branch().is_some() {
            let held = self.held();
            self.site().marked.insert(held);
        }
        let mut shown = Vec::new();
        let mut names = BTreeMap::new();
        for note in status["notes"].as_array().unwrap() {
            let letter = match note["kind"].as_str().unwrap() {
                _ if note["done"] == true => continue,
                "next" => 'N',
                "question" => 'Q',
                _ => continue,
            };
            for token in self.token.find_iter(note["text"].as_str().unwrap()) {
                shown.push(token.as_str().to_owned());
                names.insert(
                    token.as_str().to_owned(),
                    format!("{letter}{}", note["number"]),
                );
            }
        }
        // An inherited note closes with its home, and finishing it closes it there.
        let inherited: Tokens = self
            .handoffs
            .iter()
            .flat_map(|notes| notes.inherited.clone())
            .collect();
        let closed: Tokens = self
            .handoffs
            .iter()
            .flat_map(|notes| &notes.closed & &inherited)
            .collect();
        self.notes().heard.extend(closed);
        self.notes().check(&shown)?;
        self.check_stranded(&status["stranded"].to_string())?;
        Ok(names)
    }

    /// A note that is open only on a deleted branch must be named.
    fn check_stranded(&self, stranded: &str) -> Result<(), String> {
        let site = &self.sites[self.clone];
        let mut settled = Tokens::new();
        let copied = site
            .branches
            .values()
            .filter(|branch| site.copies.contains(branch))
            .filter_map(|copy| site.cut_from.get(copy));
        for living in site.branches.values().chain(copied).chain([&self.held()]) {
            let notes = &self.handoffs[*living];
            settled.extend(
                notes
                    .allowed
                    .iter()
                    .chain(&notes.heard)
                    .chain(&notes.closed)
                    .cloned(),
            );
        }
        for (_, old) in &site.deleted {
            settled.extend(
                self.handoffs[*old]
                    .closed
                    .union(&self.handoffs[*old].heard)
                    .cloned(),
            );
        }
        for (name, old) in &site.deleted {
            if let Some(token) = self.handoffs[*old].open.difference(&settled).next()
                && !stranded.contains("the deleted branch")
            {
                return Err(format!("{token} was left on {name}, and is not named"));
            }
        }
        Ok(())
    }
}
