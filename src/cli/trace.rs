//! `GIT_HANDOFF_TRACE`: shows each call of git, and why gix did not answer.

use std::io::Write;
use std::path::Path;

use super::out;
use crate::model::parse_boolean;
use crate::model::text::generated_line;

const VARIABLE: &str = "GIT_HANDOFF_TRACE";

/// Starts the trace if the variable asks for it. As with `GIT_TRACE`, an absolute path names a file to append to.
pub fn start() {
    let Some(value) = std::env::var_os(VARIABLE) else {
        return;
    };
    if Path::new(&value).is_absolute() {
        crate::git::trace::listen(to_file);
    } else if value.to_str().and_then(parse_boolean) == Some(true) {
        crate::git::trace::listen(to_stderr);
    }
}

fn to_stderr(event: &str) {
    out::trace(generated_line(event, 1000));
}

/// A trace that cannot be written must not change the run that it watches.
fn to_file(event: &str) {
    let path = std::env::var_os(VARIABLE).unwrap_or_default();
    if let Ok(mut file) = std::fs::File::options()
        .create(true)
        .append(true)
        .open(path)
    {
        let _ = file.write_all(format!("trace: {}\n", generated_line(event, 1000)).as_bytes());
    }
}
