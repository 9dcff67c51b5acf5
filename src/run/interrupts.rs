//! Lets a check be interrupted without losing its result.

pub use platform::{Watch, signal_of};

#[cfg(unix)]
mod platform {
    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::{SignalsInfo, exfiltrator::WithOrigin};

    /// Outlives Ctrl-C, so that the command's end can be recorded.
    pub struct Watch {
        signals: SignalsInfo<WithOrigin>,
        pub seen: bool,
    }

    impl Watch {
        /// Starts to watch for interrupts.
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

    /// Returns the signal that ended a process, or 0.
    pub fn signal_of(status: std::process::ExitStatus) -> i32 {
        std::os::unix::process::ExitStatusExt::signal(&status).unwrap_or(0)
    }
}

#[cfg(not(unix))]
mod platform {
    /// Ctrl-C ends this process with the command, and nothing is recorded.
    pub struct Watch {
        pub seen: bool,
    }

    impl Watch {
        /// Starts to watch for interrupts.
        pub fn start() -> std::io::Result<Self> {
            Ok(Self { seen: false })
        }

        /// Does nothing: the console tells the child itself.
        pub fn pass_on(&mut self, _: &mut std::process::Child) {}
    }

    /// Returns the signal that ended a process, or 0.
    pub fn signal_of(_: std::process::ExitStatus) -> i32 {
        0
    }
}
