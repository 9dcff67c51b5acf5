//! Runs a check, passes its output on, and records the result with the content it ran on.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::worktree::Scan;
use super::{Handoff, Intent, Workspace};
use crate::check::runners::Digest;
use crate::model::text::generated_line;
use crate::model::{CheckRun, now};
use crate::secrets;

/// The rest of a longer line is passed on and not looked at.
const MAX_LINE_BYTES: usize = 4096;
/// How long output is awaited from processes that the command left behind.
const LINGER: Duration = Duration::from_millis(500);

/// Runs the command in the current folder. `outputs` take its stdout and its stderr.
pub fn execute(
    workspace: &Workspace,
    command: &[OsString],
    outputs: [&mut dyn Write; 2],
) -> io::Result<CheckRun> {
    let content = workspace
        .repo
        .head()
        .and_then(|head| Scan::take(workspace, &head).content(workspace));
    let at = now();
    let mut interrupts = interrupts::Watch::start()?;
    let program = command.first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut child = Command::new(program)
        .args(&command[1..])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let arguments: Vec<_> = command
        .iter()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let secrets = secrets::secret_arguments(&arguments);
    let (status, digest) = relay(&mut child, outputs, &secrets, &mut interrupts)?;
    let exit = status
        .code()
        .unwrap_or_else(|| 128 + interrupts::signal_of(status));

    let words = shell_words::join(
        arguments
            .iter()
            .map(|word| secrets::mask_values(word, &secrets)),
    );
    let folder = std::env::current_dir()?
        .strip_prefix(&workspace.repo.root)
        .map(|inner| inner.to_string_lossy().into_owned())
        .unwrap_or_default();
    let words = if folder.is_empty() {
        words
    } else {
        format!("cd {} && {words}", shell_words::quote(&folder))
    };
    let mut check = CheckRun {
        command: generated_line(&words, 300),
        exit,
        at,
        interrupted: interrupts.seen,
        ..CheckRun::default()
    };
    (check.unscanned, check.content) = (content.is_err(), content.unwrap_or_default());
    if exit != 0 && !check.interrupted {
        (check.errors, check.more_failed, check.failed_tests) =
            (digest.errors(), digest.more_failed(), digest.failed_tests);
    }
    Ok(check)
}

pub fn record(workspace: &Workspace, check: &CheckRun) -> Result<Handoff> {
    let recorded = workspace.transact(Intent::Edit, |draft| {
        draft.record_check(check.clone());
        Ok(())
    });
    Ok(recorded?.1)
}

fn relay(
    child: &mut Child,
    outputs: [&mut dyn Write; 2],
    secrets: &[String],
    interrupts: &mut interrupts::Watch,
) -> io::Result<(ExitStatus, Digest)> {
    let (sender, chunks) = mpsc::sync_channel::<(usize, Vec<u8>)>(16);
    let pipes: [Option<Box<dyn Read + Send>>; 2] = [
        child.stdout.take().map(|pipe| Box::new(pipe) as _),
        child.stderr.take().map(|pipe| Box::new(pipe) as _),
    ];
    for (stream, mut pipe) in pipes.into_iter().flatten().enumerate() {
        let sender = sender.clone();
        std::thread::spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            while let Ok(length @ 1..) = pipe.read(&mut buffer) {
                if sender.send((stream, buffer[..length].to_vec())).is_err() {
                    break;
                }
            }
        });
    }
    drop(sender);
    let (mut digest, mut lines, mut lingered) =
        (Digest::default(), [Vec::new(), Vec::new()], Duration::ZERO);
    let mut feed = |line: &mut Vec<u8>| {
        let plain = anstream::adapter::strip_str(&String::from_utf8_lossy(line)).to_string();
        // A command that fails often repeats what it was given.
        digest.feed(&secrets::mask_values(&plain, secrets));
        line.clear();
    };
    while lingered < LINGER {
        interrupts.pass_on(child);
        let (has_ended, waiting_since) = (child.try_wait()?.is_some(), Instant::now());
        let received = chunks.recv_timeout(Duration::from_millis(50));
        // Time spent writing to a slow reader does not count, or the end of the output would be cut.
        lingered += if has_ended {
            waiting_since.elapsed().max(Duration::from_millis(1))
        } else {
            Duration::ZERO
        };
        match received {
            Ok((stream, chunk)) => {
                if outputs[stream]
                    .write_all(&chunk)
                    .and_then(|()| outputs[stream].flush())
                    .is_err()
                {
                    interrupts.seen = true;
                    break;
                }
                for piece in chunk.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
                    let room = MAX_LINE_BYTES - lines[stream].len();
                    lines[stream].extend(&piece[..piece.len().min(room)]);
                    if matches!(piece.last(), Some(b'\n' | b'\r')) {
                        feed(&mut lines[stream]);
                    }
                }
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) if has_ended => break,
            Err(RecvTimeoutError::Disconnected) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
    // With the receiver gone the pipes close, and the command sees the closed pipe that we saw.
    drop(chunks);
    lines.iter_mut().for_each(feed);
    let status = child.wait()?;
    interrupts.pass_on(child);
    Ok((status, digest))
}

#[cfg(unix)]
mod interrupts {
    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::{SignalsInfo, exfiltrator::WithOrigin};

    /// Outlives Ctrl-C, so that the command's end can be recorded.
    pub struct Watch {
        signals: SignalsInfo<WithOrigin>,
        pub seen: bool,
    }

    impl Watch {
        pub fn start() -> std::io::Result<Self> {
            Ok(Self {
                signals: SignalsInfo::new([SIGINT, SIGTERM, SIGHUP])?,
                seen: false,
            })
        }

        /// A terminal signals the command itself. A signal from another process may have reached only us.
        pub fn pass_on(&mut self, child: &mut std::process::Child) {
            for origin in self.signals.pending() {
                self.seen = true;
                if let (Some(signal), Some(_), Ok(None)) = (
                    Signal::from_named_raw(origin.signal),
                    origin.process,
                    child.try_wait(),
                ) {
                    let _ = kill_process(Pid::from_child(child), signal);
                }
            }
        }
    }

    pub fn signal_of(status: std::process::ExitStatus) -> i32 {
        std::os::unix::process::ExitStatusExt::signal(&status).unwrap_or(0)
    }
}

#[cfg(not(unix))]
mod interrupts {
    /// Ctrl-C ends this process with the command, and nothing is recorded.
    pub struct Watch {
        pub seen: bool,
    }

    impl Watch {
        pub fn start() -> std::io::Result<Self> {
            Ok(Self { seen: false })
        }

        pub fn pass_on(&mut self, _: &mut std::process::Child) {}
    }

    pub fn signal_of(_: std::process::ExitStatus) -> i32 {
        0
    }
}
