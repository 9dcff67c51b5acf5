//! Runs a git command that the project's own hooks may refuse, and finds out whether one did.

use std::collections::HashMap;

use anyhow::Result;
use serde::Deserialize;

use super::program::Git;

/// Lines of a hook's output that are shown. Test runners put their verdict last.
const MAX_SHOWN_LINES: usize = 40;

/// Whether the project's checking hooks run, as `--no-verify` decides it.
#[derive(Clone, Copy, PartialEq)]
pub enum Verify {
    WithHooks,
    SkipHooks,
}

impl Verify {
    /// Returns the option for `git commit` or `git push`.
    pub fn option(self) -> &'static str {
        match self {
            Verify::WithHooks => "--verify",
            Verify::SkipHooks => "--no-verify",
        }
    }
}

/// Why git did not do it.
pub struct Rejection {
    /// The hook that failed, if that was the cause.
    pub hook: Option<String>,
    /// What git and its hooks printed, as an indented block.
    pub output: String,
}

/// The part of a line of git's trace that tells of child processes.
#[derive(Deserialize)]
struct TraceEvent {
    /// The git process that wrote it; a hook's own git commands write here too.
    sid: String,
    child_id: Option<u32>,
    hook_name: Option<String>,
    code: Option<i32>,
}

impl Git {
    /// Runs as the user's own command would. Returns `None` if it succeeded.
    pub fn run_with_their_hooks(self) -> Result<Option<Rejection>> {
        // Git prints nothing that says which hook failed, or that one did. Its trace does.
        let trace = tempfile::NamedTempFile::new()?;
        let ran = self
            .like_the_user()
            .env("GIT_TRACE2_EVENT", trace.path())
            .output()?;
        if ran.status.success() {
            return Ok(None);
        }
        let events = String::from_utf8_lossy(&std::fs::read(trace.path())?).into_owned();
        Ok(Some(Rejection {
            hook: failed_hook(&events),
            output: quote(&[ran.stdout, ran.stderr].concat()),
        }))
    }
}

fn failed_hook(trace: &str) -> Option<String> {
    let events: Vec<TraceEvent> = trace
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect();
    let outermost = &events.first()?.sid;
    let mut hooks = HashMap::new();
    for event in events.iter().filter(|event| event.sid == *outermost) {
        if let Some(name) = &event.hook_name {
            hooks.insert(event.child_id, name);
        } else if let Some(name) = hooks.get(&event.child_id)
            && event.code.is_some_and(|code| code != 0)
            // Git ignores how these end.
            && !name.starts_with("post-")
        {
            return Some((*name).clone());
        }
    }
    None
}

fn quote(output: &[u8]) -> String {
    let plain = anstream::adapter::strip_str(&String::from_utf8_lossy(output)).to_string();
    let masked = crate::secrets::mask_generated(&plain);
    let is_noise = |line: &str| {
        line.starts_with("hint:") || line.starts_with("error: failed to push some refs")
    };
    let lines: Vec<_> = masked
        .lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty() && !is_noise(line))
        .collect();
    let hidden = lines.len().saturating_sub(MAX_SHOWN_LINES);
    let mut block = String::new();
    if hidden > 0 {
        block.push_str(&format!("\n  ({hidden} earlier lines left out)"));
    }
    for line in &lines[hidden..] {
        block.push_str(&format!("\n  {}", crate::model::text::shorten(line, 300)));
    }
    block
}
