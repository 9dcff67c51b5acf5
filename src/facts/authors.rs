//! Which commits are this user's: those made in this clone, and those under one of their addresses.

use std::collections::HashSet;

use anyhow::Result;

use super::project::Project;
use crate::git::Person;
use crate::model::{Commit, Key, Session};
use crate::store::Ledger;

/// What rewording and rebasing keep of a commit.
fn ledger_key(commit: &Commit) -> Key {
    Key::of(format!("{} {}", commit.authored, commit.email))
}

fn has_address(commit: &Commit, emails: &[String]) -> bool {
    emails
        .iter()
        .any(|email| email.eq_ignore_ascii_case(&commit.email))
}

/// Tells whether a commit's address may not show it as the user's later. Theirs may change, and a session's does not.
pub fn has_other_address(project: Project<'_>, session: &Session, commit: &Commit) -> bool {
    !has_address(commit, &project.user_emails()) || !has_address(commit, session.email.as_slice())
}

/// Records that these commits were made in this clone, whatever their author.
pub fn record_made_here(project: Project<'_>, commits: &[&Commit]) -> Result<()> {
    let keys: Vec<_> = commits.iter().map(|commit| ledger_key(commit)).collect();
    project.store.record(Ledger::MadeHere, &keys, "here")
}

/// Keeps the commits of this user, and of whoever began the session.
pub fn retain_own(
    project: Project<'_>,
    session: &Session,
    commits: &mut Vec<Commit>,
) -> Result<()> {
    let mut emails = project.user_emails();
    emails.extend(session.email.clone());
    let others: Vec<_> = commits
        .iter()
        .filter(|commit| !has_address(commit, &emails))
        .collect();
    if emails.is_empty() || others.is_empty() {
        return Ok(());
    }
    let keys: Vec<_> = others.iter().map(|commit| ledger_key(commit)).collect();
    let made_here = project.store.owners(Ledger::MadeHere, &keys);

    let name = project.user_name().unwrap_or_default();
    let mut people: Vec<_> = emails
        .iter()
        .map(|email| Person { name: &name, email })
        .collect();
    people.extend(others.iter().map(|commit| Person {
        name: &commit.author,
        email: &commit.email,
    }));
    let canonical = project.repo.canonical_emails(&people)?;
    let (ours, theirs) = canonical.split_at(emails.len().min(canonical.len()));

    let mut foreign = HashSet::new();
    for (commit, email) in others.iter().zip(theirs) {
        let is_same_person = ours.iter().any(|own| own.eq_ignore_ascii_case(email));
        if !is_same_person && !made_here.contains_key(&ledger_key(commit)) {
            foreign.insert(commit.id.clone());
        }
    }
    commits.retain(|commit| !foreign.contains(&commit.id));
    Ok(())
}
