//! Why a remote did not take a handoff, and a way that works. Hosts say that only in words.

use super::host::Host;
use crate::git::Rejection;
use crate::model::Problem;

const OTHER_PREFIX: &str = "run in each clone: git config handoff.refPrefix";
const IN_A_COMMIT: &str =
    "the handoff is safe here; `git handoff finalize --commit` shares it in a commit";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Cause {
    RefInTheWay,
    Hidden,
    Shallow,
    Message,
    NoRightToWrite,
    /// The host takes pushes, and not to this ref.
    RefName,
    Unknown,
}

/// What git or a host says, in lower case, and what that means. The first that fits counts.
const SIGNS: &[(&str, Cause)] = &[
    ("exists; cannot create", Cause::RefInTheWay),
    ("non-empty directory", Cause::RefInTheWay),
    ("hidden ref", Cause::Hidden),
    ("shallow update", Cause::Shallow),
    // Gerrit gives rights ref by ref.
    ("prohibited by gerrit", Cause::RefName),
    // The host let this user begin a push, and a proxy or a rule turned down what it held.
    ("rpc failed; http 403", Cause::RefName),
    ("returned error: 403", Cause::NoRightToWrite),
    ("permission to ", Cause::NoRightToWrite),
    ("permission denied", Cause::NoRightToWrite),
    ("insufficient permission", Cause::NoRightToWrite),
    ("not allowed to push code", Cause::NoRightToWrite),
    ("write access", Cause::NoRightToWrite),
    ("read-only", Cause::NoRightToWrite),
    ("read only", Cause::NoRightToWrite),
    ("message", Cause::Message),
    ("subject", Cause::Message),
    ("[remote rejected]", Cause::RefName),
];

/// The names of the remote and the ref may hold any word.
fn cause_in(output: &str, reference: &str) -> Cause {
    let said = output.replace(reference, "").to_lowercase();
    let lines: Vec<_> = said
        .lines()
        .filter(|line| !line.trim_start().starts_with("to "))
        .collect();
    let mut signs = SIGNS.iter();
    signs
        .find(|(sign, _)| lines.iter().any(|line| line.contains(sign)))
        .map_or(Cause::Unknown, |(_, cause)| *cause)
}

/// Tells whether another push may have held the ref at that moment.
pub fn may_be_a_race(rejection: &Rejection, reference: &str) -> bool {
    rejection.output.contains("cannot lock ref")
        && cause_in(&rejection.output, reference) != Cause::RefInTheWay
}

fn other_prefix(reference: &str) -> String {
    let folder = if reference.starts_with("refs/heads/handoff/") {
        "handoffs"
    } else {
        "handoff"
    };
    format!("{OTHER_PREFIX} refs/heads/{folder}/")
}

/// Says that the remote keeps the ref from those who fetch.
pub fn hidden(host: &Host<'_>, reference: &str) -> Problem {
    Problem::refusal(format!(
        "{} hides {reference}, so nobody could pull a handoff from there",
        host.shown_name()
    ))
    .hint(format!(
        "to keep handoffs among the branches, {}",
        other_prefix(reference)
    ))
    .hint(IN_A_COMMIT)
}

/// Looks at the remote's refs, for the refusals that git gives no true reason for.
fn by_its_refs(host: &Host<'_>, reference: &str, output: &str) -> Option<Problem> {
    let is_behind = output.contains("(fetch first)") || output.contains("(non-fast-forward)");
    if !is_behind && !output.contains("cannot lock ref") {
        return None;
    }
    let listed = host.list(&[&host.address]).ok()?;
    let same = listed
        .iter()
        .find(|found| found.name.to_lowercase() == reference.to_lowercase());
    match same {
        None if is_behind => Some(hidden(host, reference)),
        Some(other) if other.name != reference => Some(
            Problem::refusal(format!(
                "{} has {}, and does not tell names apart by letter case",
                host.shown_name(),
                other.name
            ))
            .hint("rename this branch: git branch -m NEW-NAME"),
        ),
        _ => None,
    }
}

/// Says who refused a push, and the way round.
pub fn explain(
    host: &Host<'_>,
    reference: &str,
    Rejection { hook, output }: &Rejection,
) -> Problem {
    if let Some(hook) = hook {
        return Problem::refusal(format!("this clone's {hook} hook refused the push{output}"))
            .hint("mend that, or skip the hook with --no-verify; the handoff is safe here");
    }
    if let Some(problem) = by_its_refs(host, reference, output) {
        return problem;
    }
    let name = host.shown_name();
    let rejected = Problem::refusal(format!("the push to {name} was rejected{output}"));
    match cause_in(output, reference) {
        Cause::Hidden => hidden(host, reference),
        Cause::RefInTheWay => Problem::refusal(format!("another ref on {name} is in the way of {reference}{output}"))
            .hint(format!("to keep handoffs elsewhere, {}", other_prefix(reference))),
        Cause::NoRightToWrite => Problem::refusal(format!("you may not write to {name}{output}"))
            .hint("name a remote that you can push to, such as your fork: git handoff push REMOTE")
            .hint("or print the notes, to send them another way: git handoff show --format pr"),
        Cause::Shallow => rejected
            .hint("the remote lacks history that this shallow clone lacks too: git fetch --unshallow")
            .hint(IN_A_COMMIT),
        Cause::Message => rejected.hint("to meet a rule for messages: git config handoff.commitMessage \"chore: hand off {branch}\""),
        Cause::RefName if !reference.starts_with("refs/heads/") => rejected
            .hint(format!("if the host takes only branches, {}", other_prefix(reference)))
            .hint(IN_A_COMMIT),
        Cause::RefName | Cause::Unknown => rejected.hint(IN_A_COMMIT),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_words_are_told_apart() {
        const REF: &str = "refs/handoff/read-only-message";
        for (said, cause) in [
            (
                "ERROR: Permission to org/app.git denied to dev.",
                Cause::NoRightToWrite,
            ),
            (
                "remote: You are not allowed to push code to this project.",
                Cause::NoRightToWrite,
            ),
            (
                "fatal: unable to access 'https://host/app': The requested URL returned error: 403",
                Cause::NoRightToWrite,
            ),
            (
                "error: RPC failed; HTTP 403 curl 22 The requested URL returned error: 403",
                Cause::RefName,
            ),
            (
                "! [remote rejected] a -> REF (prohibited by Gerrit: not permitted: create)",
                Cause::RefName,
            ),
            (
                "remote: Commit message does not follow the pattern\n! [remote rejected] a -> REF",
                Cause::Message,
            ),
            (
                "To host:messages.git\n! [remote rejected] a -> REF (pre-receive hook declined)",
                Cause::RefName,
            ),
            ("fatal: the remote end hung up unexpectedly", Cause::Unknown),
        ] {
            assert_eq!(cause_in(&said.replace("REF", REF), REF), cause, "{said}");
        }
    }
}
