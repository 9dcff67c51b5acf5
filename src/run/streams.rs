//! Connects a command's output to this process. Where ours goes to a terminal, the command gets one too, and so keeps its colours.

use std::io::{self, Read};
use std::process::{Child, Command};

/// The ends that the command's output is read from. Where both go to one terminal, the first has both, in their order.
pub struct Readers {
    pub stdout: Box<dyn Read + Send>,
    pub stderr: Option<Box<dyn Read + Send>>,
}

/// Starts the command. It is dropped here, since the readers end only when nobody holds the other ends.
pub fn spawn(mut command: Command) -> io::Result<(Child, Readers)> {
    let readers = match terminal::connect(&mut command) {
        Some(readers) => readers,
        None => {
            let (stdout, writer) = io::pipe()?;
            command.stdout(writer);
            let (stderr, writer) = io::pipe()?;
            command.stderr(writer);
            Readers {
                stdout: Box::new(stdout),
                stderr: Some(Box::new(stderr)),
            }
        }
    };
    Ok((command.spawn()?, readers))
}

#[cfg(unix)]
mod terminal {
    use std::fs::File;
    use std::io::{self, IsTerminal, Read};
    use std::process::Command;

    use rustix::termios::{OutputModes, tcgetattr, tcgetwinsize};

    use super::Readers;

    /// Returns `None` if stdout is no terminal, or no other can be had. Keys and Ctrl-C still come from the real one.
    pub fn connect(command: &mut Command) -> Option<Readers> {
        let ours = io::stdout();
        let mut modes = tcgetattr(&ours).ok()?;
        // The real terminal turns line feeds into its own line ends.
        modes.output_modes.remove(OutputModes::OPOST);
        let pty = rustix_openpty::openpty(Some(&modes), tcgetwinsize(&ours).ok().as_ref()).ok()?;
        let stderr: Option<Box<dyn Read + Send>> = if io::stderr().is_terminal() {
            command.stderr(pty.user.try_clone().ok()?);
            None
        } else {
            let (reader, writer) = io::pipe().ok()?;
            command.stderr(writer);
            Some(Box::new(reader))
        };
        // A pager would wait for keys on a terminal that gets none.
        command
            .stdout(pty.user)
            .env("PAGER", "cat")
            .env("GIT_PAGER", "cat");
        Some(Readers {
            stdout: Box::new(File::from(pty.controller)),
            stderr,
        })
    }
}

#[cfg(not(unix))]
mod terminal {
    /// A console cannot be shared in this way, so the command writes to pipes.
    pub fn connect(_: &mut std::process::Command) -> Option<super::Readers> {
        None
    }
}
