//! Finds the processes above this one, and tells later whether one still runs.

use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
};

use crate::model::ProcessId;

/// Hook managers and shells stand between the caller and us.
const MAX_ANCESTORS: usize = 20;

/// A process that this one descends from.
pub struct Ancestor {
    pub id: ProcessId,
    /// Without `.exe`.
    pub name: String,
    pub arguments: Vec<String>,
}

fn look_up(system: &mut System, id: Pid) -> Option<&Process> {
    let details = ProcessRefreshKind::nothing()
        .without_tasks()
        .with_cmd(UpdateKind::OnlyIfNotSet);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, details);
    system.process(id)
}

/// Returns them, the parent first. There are none where other processes cannot be seen.
pub fn ancestors() -> impl Iterator<Item = Ancestor> {
    let mut system = System::new().ok();
    let mut next = Some(Pid::from_u32(std::process::id()));
    let lineage = std::iter::from_fn(move || {
        let process = look_up(system.as_mut()?, next?)?;
        next = process.parent();
        let name = process.name().to_string_lossy();
        let arguments = process.cmd().iter();
        Some(Ancestor {
            id: ProcessId {
                number: process.pid().as_u32(),
                started: process.start_time(),
            },
            name: name.trim_end_matches(".exe").to_owned(),
            arguments: arguments
                .map(|word| word.to_string_lossy().into_owned())
                .collect(),
        })
    });
    lineage.skip(1).take(MAX_ANCESTORS)
}

/// Tells whether a process has not ended.
pub fn is_running(id: ProcessId) -> bool {
    System::new().is_ok_and(|mut system| {
        look_up(&mut system, Pid::from_u32(id.number)).is_some_and(|process| {
            process.start_time() == id.started && process.status() != ProcessStatus::Zombie
        })
    })
}
