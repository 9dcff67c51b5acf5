//! The two comments between which our lines stand in someone else's file.

use std::ops::Range;

use bstr::ByteSlice;

pub(super) const BEGIN: &str = "# >>> git handoff";
pub(super) const END: &str = "# <<< git handoff";

/// Returns where our lines stand in any file, with their markers and the last one's line ending.
pub(super) fn span(text: &[u8]) -> Option<Range<usize>> {
    let start = text.find(BEGIN)?;
    let end = start + text[start..].find(END)? + END.len();
    let newline = ["\n", "\r\n"]
        .into_iter()
        .find(|newline| text[end..].starts_with_str(newline));
    Some(start..end + newline.map_or(0, str::len))
}
