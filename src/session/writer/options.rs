//! How a transaction finds its starting text.

use super::file_owner::IfMissing;
use crate::model::Head;
use crate::workspace::{Visibility, Workspace};

/// What is given while a transaction opens.
pub struct OpenContext<'a> {
    pub workspace: &'a Workspace,
    pub head: &'a Head,
    pub visibility: Visibility,
    pub has_store: bool,
    /// The clone has never used the tool, so the file is no other branch's.
    pub is_only_a_visit: bool,
    pub options: OpenOptions,
}

/// The choices in which recipes differ when they open a transaction.
#[derive(Clone, Copy)]
pub struct OpenOptions {
    /// With `Create`, git is made to ignore the path before there is any handoff.
    pub if_missing: IfMissing,
    pub if_foreign: IfForeign,
    pub first_text: FirstText,
    pub head_commit: HeadCommit,
}

/// What to work on when the file holds another branch's handoff and cannot be swapped.
#[derive(Clone, Copy, PartialEq)]
pub enum IfForeign {
    /// This branch's stored copy. It is the one to show, and must never be written over the file.
    UseStoredCopy,
    /// The file, which is the only place where a new note can be kept.
    UseFile,
}

/// What a branch with no handoff starts from.
#[derive(Clone, Copy, PartialEq)]
pub enum FirstText {
    CommittedOrBlank,
    Blank,
}

/// Whether the commit at HEAD belongs to a session that begins now.
#[derive(Clone, Copy, PartialEq)]
pub enum HeadCommit {
    JustMade,
    Earlier,
}

impl OpenOptions {
    /// For a run that shows the handoff.
    pub const READ: Self = Self {
        if_missing: IfMissing::Leave,
        if_foreign: IfForeign::UseStoredCopy,
        first_text: FirstText::CommittedOrBlank,
        head_commit: HeadCommit::Earlier,
    };
    /// For a run that only needs what this clone has.
    pub const LOOK: Self = Self {
        first_text: FirstText::Blank,
        ..Self::READ
    };
    /// For a hook.
    pub const CREATE: Self = Self {
        if_missing: IfMissing::Create,
        ..Self::READ
    };
    /// For a change that the user asked for.
    pub const EDIT: Self = Self {
        if_foreign: IfForeign::UseFile,
        ..Self::CREATE
    };
    /// For `finalize`, which creates nothing if there is nothing to hand off.
    pub const FINALIZE: Self = Self {
        if_foreign: IfForeign::UseFile,
        ..Self::READ
    };
}
