//! How a pull says no.

use crate::model::Problem;
use crate::model::text::one_line;

/// The way out when the fault is in what was sent.
pub const RESEND: &str = "ask the sender to run `git handoff push --work` again";

/// Returns a refusal that says that nothing was changed.
pub fn refuse(cause: &str, way_out: &str) -> Problem {
    Problem::refusal(format!("{}; nothing was changed", one_line(cause, 400)))
        .hint(way_out)
        .hint("`git handoff pull` without --work brings the notes alone")
}
