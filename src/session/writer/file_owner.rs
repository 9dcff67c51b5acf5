//! Who may write what. Everything here is pure, and the test at the end is the whole table.

use crate::workspace::Visibility;

/// Whose the file in the work tree is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileOwner {
    /// Git ignores it, so the tool may rewrite it at any time.
    Ours,
    /// Git sees it and the store is read-only, so it is the only place for the state.
    OnlyCopy,
    /// Git sees it, so it changes only as the user asks.
    Users,
    /// It holds another branch's handoff, which a read-only store could not take.
    Foreign,
    /// The clone has never opted in, and this run only reads.
    Unclaimed,
    /// The branch is not checked out here, so the store has the only copy to write.
    NoFile,
}

impl FileOwner {
    /// Returns the owner of a file that holds the current branch's handoff.
    pub fn of(visibility: Visibility, has_store: bool) -> Self {
        match visibility {
            Visibility::Private => FileOwner::Ours,
            Visibility::Exposed if !has_store => FileOwner::OnlyCopy,
            Visibility::Exposed | Visibility::Tracked => FileOwner::Users,
        }
    }
}

/// What a transaction found when it opened.
#[derive(Clone, Copy, Debug)]
pub struct Situation {
    pub file_owner: FileOwner,
    pub file: FileState,
}

/// Whether there is a handoff, and whether git has a hand in it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileState {
    /// The file is there, or the store has its text.
    Present,
    /// This branch has no handoff yet.
    Missing,
    /// It has conflict markers, which only a person can resolve.
    Conflicted,
    /// `git stash --all` holds it, and `git stash pop` refuses to put a file where one exists.
    Stashed,
}

/// What to do where a branch has no handoff.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IfMissing {
    Create,
    Leave,
}

/// How much of a transaction's result is written. From `StoreOnly` on, the store gets a copy if it can take one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WriteScope {
    /// Neither the file nor the store.
    Nothing,
    /// The file stays as it is.
    StoreOnly,
    /// The file is written only to bring this branch's handoff out of the store.
    Swap,
    /// The file gets the changed notes, and keeps its blocks and state comment as they are.
    TypedText,
    /// The file gets notes, blocks and state.
    Everything,
}

impl WriteScope {
    /// Tells whether what the transaction did is kept.
    pub fn writes_the_draft(self) -> bool {
        !matches!(self, WriteScope::Nothing | WriteScope::StoreOnly)
    }
}

/// The rule for a run that was not asked to change anything.
pub fn observing(situation: Situation, if_missing: IfMissing) -> WriteScope {
    match (situation.file, situation.file_owner) {
        (FileState::Missing, _) if if_missing == IfMissing::Leave => WriteScope::Nothing,
        (_, FileOwner::Foreign | FileOwner::Unclaimed | FileOwner::NoFile) => WriteScope::Nothing,
        (FileState::Conflicted | FileState::Stashed, _)
        | (_, FileOwner::OnlyCopy | FileOwner::Users) => WriteScope::StoreOnly,
        (FileState::Present | FileState::Missing, FileOwner::Ours) => WriteScope::Everything,
    }
}

/// The rule for a run that only needs the right branch's text in the file.
pub fn looking(situation: Situation) -> WriteScope {
    match observing(situation, IfMissing::Leave) {
        WriteScope::Everything => WriteScope::Swap,
        less => less,
    }
}

/// The rule for a change that the user asked for, and that succeeded.
pub fn editing(file_owner: FileOwner) -> WriteScope {
    match file_owner {
        FileOwner::Ours | FileOwner::OnlyCopy | FileOwner::NoFile => WriteScope::Everything,
        FileOwner::Users | FileOwner::Foreign => WriteScope::TypedText,
        FileOwner::Unclaimed => WriteScope::Nothing,
    }
}

/// The rule for `snapshot`, and for a `finalize` that closes the session. Both refuse a foreign file first.
pub fn whole_file(file_owner: FileOwner) -> WriteScope {
    match file_owner {
        FileOwner::Ours | FileOwner::OnlyCopy | FileOwner::Users => WriteScope::Everything,
        FileOwner::Foreign | FileOwner::Unclaimed | FileOwner::NoFile => WriteScope::Nothing,
    }
}

/// The rule for a change that failed. What the transaction did before it is still worth keeping.
pub fn after_failed_edit(situation: Situation) -> WriteScope {
    match (situation.file, situation.file_owner) {
        (FileState::Missing, _)
        | (_, FileOwner::Foreign | FileOwner::Unclaimed | FileOwner::NoFile) => WriteScope::Nothing,
        (FileState::Conflicted | FileState::Stashed, _) | (_, FileOwner::Users) => {
            WriteScope::StoreOnly
        }
        (_, FileOwner::Ours | FileOwner::OnlyCopy) => WriteScope::Everything,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_ignored_file_is_ours() {
        assert_eq!(FileOwner::of(Visibility::Private, false), FileOwner::Ours);
        assert_eq!(FileOwner::of(Visibility::Tracked, false), FileOwner::Users);
        assert_eq!(FileOwner::of(Visibility::Exposed, true), FileOwner::Users);
        assert_eq!(
            FileOwner::of(Visibility::Exposed, false),
            FileOwner::OnlyCopy
        );
    }

    #[test]
    fn who_may_write_what() {
        use FileOwner::*;
        use FileState::*;

        let mut table = row("owner file look refresh hook edit failed-edit snapshot");
        for file_owner in [Ours, OnlyCopy, Users, Foreign, Unclaimed, NoFile] {
            for file in [Present, Missing, Conflicted, Stashed] {
                let situation = Situation { file_owner, file };
                let look = looking(situation);
                let refresh = observing(situation, IfMissing::Leave);
                let hook = observing(situation, IfMissing::Create);
                let edit = editing(file_owner);
                let failed = after_failed_edit(situation);
                let snapshot = whole_file(file_owner);
                table += &row(&format!(
                    "{file_owner:?} {file:?} {look:?} {refresh:?} {hook:?} {edit:?} {failed:?} {snapshot:?}"
                ));
            }
        }
        insta::assert_snapshot!(table, @"
        owner       file        look        refresh     hook        edit        failed-edit snapshot
        Ours        Present     Swap        Everything  Everything  Everything  Everything  Everything
        Ours        Missing     Nothing     Nothing     Everything  Everything  Nothing     Everything
        Ours        Conflicted  StoreOnly   StoreOnly   StoreOnly   Everything  StoreOnly   Everything
        Ours        Stashed     StoreOnly   StoreOnly   StoreOnly   Everything  StoreOnly   Everything
        OnlyCopy    Present     StoreOnly   StoreOnly   StoreOnly   Everything  Everything  Everything
        OnlyCopy    Missing     Nothing     Nothing     StoreOnly   Everything  Nothing     Everything
        OnlyCopy    Conflicted  StoreOnly   StoreOnly   StoreOnly   Everything  StoreOnly   Everything
        OnlyCopy    Stashed     StoreOnly   StoreOnly   StoreOnly   Everything  StoreOnly   Everything
        Users       Present     StoreOnly   StoreOnly   StoreOnly   TypedText   StoreOnly   Everything
        Users       Missing     Nothing     Nothing     StoreOnly   TypedText   Nothing     Everything
        Users       Conflicted  StoreOnly   StoreOnly   StoreOnly   TypedText   StoreOnly   Everything
        Users       Stashed     StoreOnly   StoreOnly   StoreOnly   TypedText   StoreOnly   Everything
        Foreign     Present     Nothing     Nothing     Nothing     TypedText   Nothing     Nothing
        Foreign     Missing     Nothing     Nothing     Nothing     TypedText   Nothing     Nothing
        Foreign     Conflicted  Nothing     Nothing     Nothing     TypedText   Nothing     Nothing
        Foreign     Stashed     Nothing     Nothing     Nothing     TypedText   Nothing     Nothing
        Unclaimed   Present     Nothing     Nothing     Nothing     Nothing     Nothing     Nothing
        Unclaimed   Missing     Nothing     Nothing     Nothing     Nothing     Nothing     Nothing
        Unclaimed   Conflicted  Nothing     Nothing     Nothing     Nothing     Nothing     Nothing
        Unclaimed   Stashed     Nothing     Nothing     Nothing     Nothing     Nothing     Nothing
        NoFile      Present     Nothing     Nothing     Nothing     Everything  Nothing     Nothing
        NoFile      Missing     Nothing     Nothing     Nothing     Everything  Nothing     Nothing
        NoFile      Conflicted  Nothing     Nothing     Nothing     Everything  Nothing     Nothing
        NoFile      Stashed     Nothing     Nothing     Nothing     Everything  Nothing     Nothing
        ");
    }

    fn row(cells: &str) -> String {
        let padded: String = cells.split(' ').map(|cell| format!("{cell:<12}")).collect();
        format!("{}\n", padded.trim_end())
    }
}
