//! `drop --purge`: erases a secret from the handoff, and from every copy of a handoff in the store.

use anyhow::{Result, bail};

use super::draft::HandoffMut;
use super::writer::Patience;
use crate::document::Document;
use crate::git::Repo;
use crate::handoffs::shared::Shared;
use crate::model::{Ending, Language, MAX_HANDOFF_BYTES, Note, Problem, State, text};
use crate::secrets::mask_values;
use crate::store::{Quote, files};
use crate::workspace::Workspace;

/// Anything shorter is also found in notes that have nothing to do with it, and those would be gone for good.
const SHORTEST: usize = 6;

/// What a purge did.
#[derive(Default)]
pub struct Purged {
    /// Notes of the handoffs that work trees hold.
    pub notes: usize,
    /// Each work tree's file counts as one, and so does an agent's session.
    pub copies: usize,
    /// The branches that have shared it with a remote, and not withdrawn it.
    pub shared_on: Vec<String>,
    pub other_work_trees: Vec<Workspace>,
    /// Each work tree whose file could not be changed, with the cause.
    pub not_reached: Vec<String>,
}

/// Drops each note that holds one of the secrets, and masks them in all other text.
pub fn erase(workspace: &Workspace, secrets: &[String]) -> Result<Purged> {
    if secrets
        .iter()
        .any(|secret| secret.trim().chars().count() < SHORTEST)
    {
        bail!(
            Problem::trouble(format!(
                "--purge takes the secret's own text, of at least {SHORTEST} characters"
            ))
            .hint("every note that holds it is erased for good, also from drafts and archives")
        );
    }
    let language = workspace.settings.language;
    let mut purged = Purged::default();
    erase_from_the_file(workspace, secrets, &mut purged)?;
    // Another work tree's file would bring the secret back into the store.
    for tree in workspace.repo.other_work_trees() {
        let mut erase_there = || {
            let other = Workspace::open(Repo::open_other(&tree.root)?, workspace.caller)?;
            if other.file()?.exists() {
                erase_from_the_file(&other, secrets, &mut purged)?;
            }
            anyhow::Ok(other)
        };
        match erase_there() {
            Ok(other) => purged.other_work_trees.push(other),
            Err(error) => purged
                .not_reached
                .push(format!("{}: {error:#}", tree.root.display())),
        }
    }

    let _lock = workspace.store.lock(Patience::Command.limit())?;
    for dir in workspace
        .store
        .branch_dirs()
        .iter()
        .filter(|dir| dir.withheld().is_none())
    {
        for shared in Shared::all(dir) {
            if is_held(secrets, &Document::parse(shared.text))? {
                purged
                    .shared_on
                    .extend(dir.info().and_then(|info| info.branch));
                break;
            }
        }
    }
    for file in workspace.store.handoff_files() {
        let Some(bytes) = files::read(&file, MAX_HANDOFF_BYTES)? else {
            continue;
        };
        let Some((text, encoding)) = text::decode(&bytes) else {
            continue;
        };
        let (header, text) = Shared::split(&text);
        if let Some(clean) = without(secrets, text, language)? {
            files::replace(&file, &encoding.encode(&format!("{header}{clean}")))?;
            purged.copies += 1;
        }
    }
    for dir in workspace.store.branch_dirs() {
        let is_quoted = |excerpt: &str| secrets.iter().any(|secret| excerpt.contains(secret));
        if let Some(mut loss) = dir.loss()? {
            loss.notes.retain(|note| !is_quoted(&note.excerpt));
            dir.set_loss(Some(&loss).filter(|loss| !loss.notes.is_empty()))?;
        }
    }
    purged.copies += erase_from_agents(workspace, secrets)?;
    workspace.store.clear_caches();
    workspace.store.update_clone_state(|state| {
        let holds_one = |word: &String| secrets.iter().any(|secret| word.contains(secret));
        state
            .last_checks
            .retain(|last| !last.words.iter().any(holds_one));
    })?;
    Ok(purged)
}

fn erase_from_the_file(
    workspace: &Workspace,
    secrets: &[String],
    purged: &mut Purged,
) -> Result<()> {
    if is_held(secrets, &workspace.load()?.document)? {
        purged.notes += workspace.amend(|draft| draft.purge(secrets))?.value;
        purged.copies += 1;
    }
    Ok(())
}

/// Masks the secrets in what agents were asked and have answered. Returns the number of sessions that held one.
fn erase_from_agents(workspace: &Workspace, secrets: &[String]) -> Result<usize> {
    let agents = workspace.store.agents();
    let holds_one = |quote: &Quote| secrets.iter().any(|secret| quote.text.contains(secret));
    let mut sessions = agents.sessions();
    sessions.retain(|session| session.quotes.iter().any(holds_one));
    agents.update_all(|session| {
        for quote in &mut session.quotes {
            quote.text = mask_values(&quote.text, secrets);
        }
    })?;
    Ok(sessions.len())
}

/// Tells whether a handoff holds one of the secrets anywhere.
pub fn is_held(secrets: &[String], document: &Document) -> Result<bool> {
    Ok(without(secrets, document.text(), Language::ENGLISH)?.is_some())
}

/// Tells whether a note holds one of the secrets.
fn is_in(secrets: &[String], note: &Note) -> bool {
    let text = note.full_text();
    secrets.iter().any(|secret| text.contains(secret))
}

/// Masks the secrets in the words that a state holds.
fn mask_state(secrets: &[String], state: &mut State) {
    let of_checks = state.checks.iter_mut().flat_map(|check| {
        let lines = check.errors.iter_mut().chain(&mut check.failed_tests);
        lines.chain([&mut check.command])
    });
    for text in of_checks.chain(state.saved.iter_mut().map(|saved| &mut saved.text)) {
        *text = mask_values(text, secrets);
    }
}

/// Returns `None` if the copy holds no secret.
fn without(secrets: &[String], text: &str, language: Language) -> Result<Option<String>> {
    let mut document = Document::parse(text);
    let before = document.state()?;
    let mut state = before.clone();
    document.remove(|entry| is_in(secrets, &entry.note), language);
    document.map_lines(|line| mask_line(secrets, line));
    state
        .iter_mut()
        .for_each(|state| mask_state(secrets, state));
    if document.text() == text && state == before {
        return Ok(None);
    }
    if let Some(state) = &mut state {
        state
            .generated
            .add(document.generated_keys(&document.block_bodies()).0);
        document.set_state(state)?;
    }
    Ok(Some(document.text().to_owned()))
}

/// The tool escapes what it writes, and people do not.
fn mask_line(secrets: &[String], line: &str) -> String {
    let masked = mask_values(line, secrets);
    let decoded = crate::document::inline::decode(&masked);
    if secrets.iter().any(|secret| decoded.contains(secret)) {
        return mask_values(&decoded, secrets);
    }
    masked
}

impl HandoffMut<'_> {
    /// Drops the notes that hold a secret, and masks it in the rest. Returns how many notes went.
    fn purge(&mut self, secrets: &[String]) -> Result<usize> {
        self.require_store("purge")?;
        let mut entries = self.document.entries().to_vec();
        entries.retain(|entry| is_in(secrets, &entry.note));
        if !entries.is_empty() {
            self.remove(&entries, Ending::Dropped)?;
        }
        self.document.map_lines(|line| mask_line(secrets, line));
        mask_state(secrets, &mut self.state);
        Ok(entries.len())
    }
}
