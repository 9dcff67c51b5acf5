//! Starts the worker, and finds and waits for the git command that it follows.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::hooks::detached;
use crate::model::ProcessId;
use crate::workspace::processes;

/// The argument of `git handoff hook` that runs the worker.
pub const HOOK_NAME: &str = "sync";
/// A project's pre-push hook may run its whole test suite.
const MAX_WAIT: Duration = Duration::from_secs(3600);

/// Git, ssh and the credential managers would otherwise ask, in the terminal or in a window.
const NEVER_ASK: [(&str, &str); 4] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("GCM_INTERACTIVE", "never"),
];

/// A running git command.
#[derive(Serialize, Deserialize)]
pub struct GitCommand {
    id: ProcessId,
    /// Those after `push` or `pull`. They may hold a password, and so stay in this process.
    #[serde(skip)]
    pub arguments: Vec<String>,
}

impl GitCommand {
    /// Finds the nearest `git NAME` among the ancestors of this process.
    pub fn above(name: &str) -> Option<Self> {
        let mut gits = processes::ancestors().filter(|process| process.name == "git");
        gits.find_map(|mut git| {
            let at = git.arguments.iter().position(|argument| argument == name)?;
            Some(Self {
                id: git.id,
                arguments: git.arguments.split_off(at + 1),
            })
        })
    }

    /// Returns when the command has ended, or after an hour.
    pub fn wait(&self) {
        let began = Instant::now();
        while began.elapsed() < MAX_WAIT && processes::is_running(self.id) {
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}

/// Starts the worker.
pub fn start(root: &Path, job: &str) -> Result<()> {
    detached::command(HOOK_NAME)?
        .current_dir(root)
        .arg(job)
        .envs(NEVER_ASK)
        .env_remove("GIT_REFLOG_ACTION")
        .spawn()?;
    Ok(())
}

/// Gives up the terminal, which ssh would open to ask for a password.
pub fn detach() {
    #[cfg(unix)]
    let _ = rustix::process::setsid();
}

/// Ends the worker, with any transport that a git command has left hanging.
pub fn end_with_children() {
    #[cfg(unix)]
    if rustix::process::getsid(None).is_ok_and(|session| session == rustix::process::getpid()) {
        let _ = rustix::process::kill_current_process_group(rustix::process::Signal::TERM);
    }
}
