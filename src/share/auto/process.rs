//! Starts the worker, and finds and waits for the git command that it follows.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
};

use crate::session::hooks::detached;

/// The argument of `git handoff hook` that runs the worker.
pub const HOOK_NAME: &str = "sync";
/// A project's pre-push hook may run its whole test suite.
const MAX_WAIT: Duration = Duration::from_secs(3600);
/// Hook managers and shells stand between git and us.
const MAX_ANCESTORS: usize = 20;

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
    id: u32,
    started: u64,
    /// Those after `push` or `pull`. They may hold a password, and so stay in this process.
    #[serde(skip)]
    pub arguments: Vec<String>,
}

fn look_up(system: &mut System, id: Pid) -> Option<&Process> {
    let details = ProcessRefreshKind::nothing()
        .without_tasks()
        .with_cmd(UpdateKind::OnlyIfNotSet);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, details);
    system.process(id)
}

impl GitCommand {
    /// Finds the nearest `git NAME` among the ancestors of this process.
    pub fn above(name: &str) -> Option<Self> {
        let mut system = System::new().ok()?;
        let mut id = Pid::from_u32(std::process::id());
        for _ in 0..MAX_ANCESTORS {
            let process = look_up(&mut system, id)?;
            let mut arguments = process
                .cmd()
                .iter()
                .map(|argument| argument.to_string_lossy().into_owned());
            let is_git = process.name() == "git" || process.name() == "git.exe";
            if is_git && arguments.any(|argument| argument == name) {
                return Some(Self {
                    id: id.as_u32(),
                    started: process.start_time(),
                    arguments: arguments.collect(),
                });
            }
            id = process.parent()?;
        }
        None
    }

    /// Returns when the command has ended, or after an hour.
    pub fn wait(&self) {
        let Ok(mut system) = System::new() else {
            return;
        };
        let began = Instant::now();
        let is_running = |process: &Process| {
            process.start_time() == self.started && process.status() != ProcessStatus::Zombie
        };
        while began.elapsed() < MAX_WAIT
            && look_up(&mut system, Pid::from_u32(self.id)).is_some_and(is_running)
        {
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}

/// Starts the worker.
pub fn start(errand: &str) -> Result<()> {
    detached::command(HOOK_NAME)?
        .arg(errand)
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
