//! Starts this program again, as a process that git does not wait for.

use std::io;
use std::process::{Command, Stdio};

/// Prepares `hook NAME`. It gets none of our descriptors: whoever reads the other end of a pipe would wait for it.
pub fn command(name: &str) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args(["hook", name])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    // Git leaves its pipes to filters such as git-lfs open in a hook, and ends only once they are closed.
    #[cfg(unix)]
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
    #[cfg(windows)]
    leave_the_console(&mut command);
    Ok(command)
}

#[cfg(windows)]
fn leave_the_console(command: &mut Command) {
    use std::os::windows::io::AsRawHandle;
    use std::os::windows::process::CommandExt;

    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
    use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

    // A hidden console of its own: with none at all, each git that it starts would open a window.
    command.creation_flags(CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP);
    // A child inherits every inheritable handle, whichever it is given as its own three.
    for handle in [
        io::stdin().as_raw_handle(),
        io::stdout().as_raw_handle(),
        io::stderr().as_raw_handle(),
    ] {
        // SAFETY: the call touches no memory of ours, and merely fails on a handle that is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}
