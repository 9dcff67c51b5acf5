//! The one place that runs the `git` program.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use process_control::{ChildExt, Control};

use super::trace;
use crate::model::{GitConfig, ObjectId, Problem, RepoPath};

/// Overrides the settings that would change what `git log` prints.
const PLAIN_LOG: [&str; 4] = ["-c", "log.showSignature=false", "-c", "log.follow=false"];

/// A git command that stays off the network and takes no optional lock, unless told otherwise.
pub struct Git {
    command: Command,
    name: String,
    input: Option<Vec<u8>>,
    deadline: Option<Duration>,
    /// How many `GIT_CONFIG_KEY_<n>` variables are set, counting the user's own.
    settings: usize,
}

impl Git {
    /// Prepares a call of `git` in a folder.
    pub fn new(folder: &Path, args: &[&str]) -> Self {
        let mut command = Command::new("git");
        command.current_dir(folder).args(PLAIN_LOG).args(args);
        command.env_remove("GIT_INDEX_FILE").envs(Self::FOR_READING);
        let name = args.first().copied().unwrap_or_default().to_owned();
        let settings = std::env::var("GIT_CONFIG_COUNT")
            .ok()
            .and_then(|count| count.parse().ok())
            .unwrap_or(0);
        Self {
            command,
            name,
            input: None,
            deadline: None,
            settings,
        }
    }

    /// A partial clone would otherwise fetch a missing object in the middle of a hook.
    const FOR_READING: [(&str, &str); 5] = [
        ("GIT_OPTIONAL_LOCKS", "0"),
        ("GIT_NO_LAZY_FETCH", "1"),
        ("GIT_ALLOW_PROTOCOL", "none"),
        ("GIT_LITERAL_PATHSPECS", "1"),
        ("LANGUAGE", "en"),
    ];

    /// Runs as the user's own git command would, with the network and their hooks, but not ours.
    pub fn like_the_user(mut self) -> Self {
        for (name, _) in Self::FOR_READING {
            match std::env::var_os(name) {
                Some(value) => self.command.env(name, value),
                None => self.command.env_remove(name),
            };
        }
        self.env("GIT_HANDOFF", "0")
    }

    /// Lets a read fetch the objects that a partial clone lacks.
    pub fn fetching(self, limit: Duration) -> Self {
        self.like_the_user()
            .env("GIT_LITERAL_PATHSPECS", "1")
            .env("GIT_OPTIONAL_LOCKS", "0")
            .deadline(Some(limit))
    }

    /// Forgets which repository the environment names, to work in another.
    pub fn foreign(mut self) -> Self {
        self.command
            .env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE")
            .env_remove("GIT_COMMON_DIR");
        self
    }

    /// Sets a variable for this call.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Overrides one setting, also for the filters and hooks that the command starts.
    pub fn config(mut self, key: &str, value: &str) -> Self {
        self.command
            .env(format!("GIT_CONFIG_KEY_{}", self.settings), key);
        self.command
            .env(format!("GIT_CONFIG_VALUE_{}", self.settings), value);
        self.settings += 1;
        self.command
            .env("GIT_CONFIG_COUNT", self.settings.to_string());
        self
    }

    /// Adds an argument.
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    /// Runs git in another folder.
    pub fn in_folder(mut self, folder: &Path) -> Self {
        self.command.current_dir(folder);
        self
    }

    /// Adds paths as arguments.
    pub fn paths<'a>(mut self, paths: impl IntoIterator<Item = &'a RepoPath>) -> Self {
        self.command.args(paths.into_iter().map(RepoPath::to_path));
        self
    }

    /// Sets what git reads on stdin.
    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    /// Gives up after `limit`, and so never waits for a password.
    pub fn deadline(mut self, limit: Option<Duration>) -> Self {
        self.deadline = limit;
        if limit.is_some() {
            self.command.env("GIT_TERMINAL_PROMPT", "0");
        }
        self
    }

    /// Starts the command with pipes to its input and output, for a running conversation.
    pub fn converse(mut self) -> Result<Child> {
        self.command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        self.spawn()
    }

    fn spawn(&mut self) -> Result<Child> {
        trace::event(|| {
            let arguments = self.command.get_args().skip(PLAIN_LOG.len());
            format!(
                "git {}",
                shell_words::join(arguments.map(OsStr::to_string_lossy))
            )
        });
        self.command.spawn().map_err(|error| {
            Problem::trouble(format!("cannot run git: {error}"))
                .hint("install git, or put it on PATH")
                .into()
        })
    }

    /// Runs the command to its end, however it ends.
    pub fn output(mut self) -> Result<Output> {
        let input = self.input.take();
        self.command.stdin(if input.is_some() {
            Stdio::piped()
        } else {
            Stdio::null()
        });
        self.command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.spawn()?;
        if let Some(input) = input
            && let Some(mut stdin) = child.stdin.take()
        {
            // A write that fails shows as git's own failure.
            std::thread::spawn(move || stdin.write_all(&input));
        }
        let output = match self.deadline {
            None => child.wait_with_output()?,
            Some(limit) => {
                let ended = child
                    .controlled_with_output()
                    .time_limit(limit)
                    .terminate_for_timeout()
                    .wait()?;
                let Some(output) = ended else {
                    bail!(
                        "git {} gave no answer in {} seconds",
                        self.name,
                        limit.as_secs()
                    )
                };
                output.into_std_lossy()
            }
        };
        if !output.status.success() {
            trace::event(|| {
                let line = format!("{} from {}", output.status, failure(&self.name, &output));
                line.trim_end_matches([':', ' ']).to_owned()
            });
        }
        Ok(output)
    }

    /// Returns the output, or `None` when git answers "no" with exit status 1 and reports no damage.
    pub fn answer(self) -> Result<Option<Vec<u8>>> {
        let name = self.name.clone();
        let output = self.output()?;
        match output.status.code() {
            Some(0) => Ok(Some(output.stdout)),
            Some(1) if !reports_damage(&output) => Ok(None),
            _ => Err(failure(&name, &output)),
        }
    }

    /// Runs git and returns its stdout. A failure carries what git said.
    pub fn bytes(self) -> Result<Vec<u8>> {
        let name = self.name.clone();
        let output = self.output()?;
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(failure(&name, &output))
        }
    }

    /// As `bytes`, as text without the final newline.
    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?)
            .trim_end()
            .to_owned())
    }

    /// As `bytes`, for a call that prints one object id.
    pub fn id(self) -> Result<ObjectId> {
        ObjectId::parse(&self.text()?).context("git gave no object id")
    }

    /// As `bytes`, for a call whose output is of no interest.
    pub fn run(self) -> Result<()> {
        self.bytes()?;
        Ok(())
    }
}

/// Git also exits with 1 for an object in a cut pack, and for a broken ref.
fn reports_damage(output: &Output) -> bool {
    output
        .stderr
        .lines()
        .any(|line| line.starts_with(b"error: ") || line.contains_str("broken ref"))
}

fn failure(name: &str, output: &Output) -> anyhow::Error {
    let said = String::from_utf8_lossy(if output.stderr.is_empty() {
        &output.stdout
    } else {
        &output.stderr
    });
    anyhow::anyhow!("git {name}: {}", said.trim().trim_start_matches("fatal: "))
}

/// Splits the output of a `-z` command.
pub fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output
        .split(|byte| *byte == 0)
        .filter(|record| !record.is_empty())
}

/// Joins paths as the input of a `-z --stdin` command.
pub fn path_list(paths: &[&RepoPath]) -> Vec<u8> {
    paths
        .iter()
        .flat_map(|path| [path.as_bytes(), b"\0"])
        .flatten()
        .copied()
        .collect()
}

/// Lists the configuration that a `git config` command with no further arguments sees.
pub fn read_config(git_config: Git) -> Result<GitConfig> {
    let listed = git_config.arg("-z").arg("--list").bytes()?;
    let mut config = GitConfig::default();
    for record in records(&listed) {
        let record = record.to_str_lossy();
        let (key, value) = record.split_once('\n').unwrap_or((&record, "true"));
        config.push(key, value);
    }
    Ok(config)
}

/// Returns the major and minor version of the `git` on PATH.
pub(super) fn version() -> Result<[u32; 2]> {
    let line = Git::new(Path::new("."), &["version"]).text()?;
    let mut numbers = line.split([' ', '.']).filter_map(|part| part.parse().ok());
    Ok([numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)])
}

/// Tells whether the `git` on PATH runs hooks that are defined in its configuration.
pub fn has_config_hooks() -> Result<bool> {
    Ok(version()? >= [2, 54])
}

/// Returns the shell that git runs its editor with. On Windows, that one need not be on PATH.
pub fn shell() -> &'static OsStr {
    gix::path::env::shell()
}
