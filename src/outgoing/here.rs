//! What the outgoing view is chosen from.

use std::rc::Rc;

use crate::facts::worktree::Scan;
use crate::facts::{Project, history, snapshot};
use crate::handoffs::Handoff;
use crate::model::{Snapshot, State};

/// All that this clone knows of a handoff.
pub struct Here {
    pub state: State,
    pub snapshot: Snapshot,
    /// `None` if its branch is not checked out here.
    pub scan: Option<Rc<Scan>>,
}

impl Here {
    /// Automatic sync works on the stored copy, which knows nothing of the work tree until it is scanned.
    pub fn of(project: Project<'_>, handoff: &Handoff) -> Self {
        let mut here = Self {
            state: handoff.state.clone(),
            snapshot: handoff.snapshot.clone(),
            scan: handoff.scan.clone(),
        };
        if here.scan.is_none()
            && let Ok(head) = project.repo.head()
            && head == handoff.snapshot.head
        {
            let scan = Scan::take(project, &head);
            let range = history::stored_commits(project, &here.state, head.commit.as_ref());
            here.snapshot = snapshot::gather(project, &scan, &range, &mut here.state);
            here.scan = Some(Rc::new(scan));
        }
        here
    }
}
