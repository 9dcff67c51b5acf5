//! Tells whoever listens of each call of the `git` program, and of why gix did not answer.

use std::sync::OnceLock;

static LISTENER: OnceLock<fn(&str)> = OnceLock::new();

/// Sends every later event to `listener`, a line each.
pub fn listen(listener: fn(&str)) {
    let _ = LISTENER.set(listener);
}

/// Reports an event. Its text is made only if someone listens.
pub(super) fn event(text: impl FnOnce() -> String) {
    if let Some(listener) = LISTENER.get() {
        listener(&text());
    }
}
