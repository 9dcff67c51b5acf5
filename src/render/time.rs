//! How times are written.

/// In seconds.
pub const DAY: i64 = 24 * 60 * 60;

/// How a session's date is written, and how files are named after it.
pub const STAMP: &str = "%Y-%m-%d-%H-%M-%S";

/// How a moment is written in a sentence.
pub const MOMENT: &str = "%Y-%m-%d %H:%M";

/// Says how long ago a moment was, from two days on. Times are seconds since the epoch.
pub fn age(then: i64, now: i64) -> Option<String> {
    let days = now.saturating_sub(then) / DAY;
    (days >= 2).then(|| format!("{days} days"))
}

/// Says how long ago a moment was in a few characters, for a column.
pub fn short_age(then: i64, now: i64) -> String {
    match now.saturating_sub(then) {
        ..60 => "now".to_owned(),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..DAY => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / DAY),
    }
}

/// Says how long ago a moment was, in words.
pub fn ago(then: i64, now: i64) -> String {
    let (number, unit) = match now.saturating_sub(then) {
        ..60 => return "just now".to_owned(),
        seconds @ ..3600 => (seconds / 60, "minute"),
        seconds @ ..DAY => (seconds / 3600, "hour"),
        seconds => (seconds / DAY, "day"),
    };
    format!("{number} {unit}{} ago", if number == 1 { "" } else { "s" })
}
