//! A sealed home folder with a repository `app`, a bare remote `origin.git`, and a shell to drive them.

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::expect::{Expect, Ran};

pub const BINARY: &str = env!("CARGO_BIN_EXE_git-handoff");
pub const FILE: &str = "memory/HANDOFF.md";

/// `h` is the tool. `c MESSAGE [FILE]` appends a line to a file and commits everything.
const PRELUDE: &str = r#"h() { git handoff "$@"; }
c() { mkdir -p "$(dirname "${2:-f}")"; printf '%s\n' "$1" | head -n 1 >> "${2:-f}"; git add -A; git commit -qm "$1"; }
"#;

pub struct World {
    home: tempfile::TempDir,
    pub path: String,
    pub folder: std::cell::RefCell<String>,
}

impl World {
    /// A home folder with no repository in it.
    pub fn empty() -> Self {
        // On macOS it is behind a symlink, and the tool prints real paths.
        let temporary = dunce::canonicalize(std::env::temp_dir()).unwrap();
        let home = tempfile::tempdir_in(temporary).unwrap();
        let bin = home.path().join("bin");
        std::fs::create_dir_all(home.path().join("app")).unwrap();
        std::fs::create_dir(&bin).unwrap();
        symlink(BINARY, bin.join("git-handoff")).unwrap();
        let config = "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n[advice]\ndetachedHead = false\n\
                      [protocol \"file\"]\nallow = always\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";
        // `.ci/run` runs every test again with refs that only the `git` program can read.
        let format = std::env::var("HANDOFF_TEST_REFS").unwrap_or("files".to_owned());
        // No test needs git's sample hooks, or waits for the disk.
        let template = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/template");
        let config = format!(
            "{config}[init]\ndefaultRefFormat = {format}\ntemplateDir = \"{template}\"\n[core]\nfsync = none\n"
        );
        std::fs::write(home.path().join(".gitconfig"), config).unwrap();
        Self {
            path: format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()),
            home,
            folder: "app".to_owned().into(),
        }
    }

    /// A repository with one pushed commit, and no hooks.
    pub fn bare_bones() -> Self {
        let world = Self::empty();
        world.sh("git init -q --bare ../origin.git; git init -q; git remote add origin ../origin.git; c first; git push -qu origin main");
        world
    }

    /// A repository with one pushed commit, and our hooks as scripts.
    pub fn new() -> Self {
        let world = Self::bare_bones();
        world.sh("h install --method files");
        world
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn cd(&self, folder: &str) -> &Self {
        self.folder.replace(folder.to_owned());
        self
    }

    /// Clones the remote as another person, and goes there.
    pub fn clone_as(&self, name: &str) -> &Self {
        self.sh(&format!("cd; git clone -q origin.git {name}; cd {name}; git config user.name {name}; git config user.email {name}@example.com"));
        self.cd(name)
    }

    pub fn at(&self, path: &str) -> PathBuf {
        self.home().join(&*self.folder.borrow()).join(path)
    }

    pub fn command(&self, script: &str) -> Command {
        let mut command = Command::new("sh");
        command
            .args(["-ec", &format!("{PRELUDE}{script}")])
            .current_dir(self.at(""))
            .env_clear();
        command
            .env("PATH", &self.path)
            .env("HOME", self.home())
            .env("GIT_CEILING_DIRECTORIES", self.home());
        command.envs([
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_EDITOR", "true"),
            ("TZ", "UTC"),
            ("TERM", "xterm"),
        ]);
        command.envs(
            std::env::var("HANDOFF_TEST_READER").map(|reader| ("GIT_HANDOFF_READER", reader)),
        );
        command
    }

    /// Runs a script of any length, however it ends.
    pub fn attempt(&self, script: &str) -> Ran {
        Ran::new(script, &self.command(script).output().unwrap(), self.home())
    }

    /// Runs one command, however it ends. With several, one's failure could pass for another's.
    #[track_caller]
    pub fn run(&self, command: &str) -> Ran {
        assert!(is_one_command(command), "not one command: {command}");
        self.attempt(command)
    }

    /// Runs one command that must end with `code`.
    #[track_caller]
    pub fn exits(&self, code: i32, command: &str) -> Ran {
        self.run(command).exits(code)
    }

    /// Runs a script in which every step must succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> Ran {
        self.attempt(script).exits(0)
    }

    /// As `sh`, and returns stdout.
    #[track_caller]
    pub fn out(&self, script: &str) -> String {
        self.sh(script).stdout
    }

    #[track_caller]
    pub fn json(&self, command: &str) -> Value {
        let ran = self.run(command);
        serde_json::from_str(&ran.stdout)
            .unwrap_or_else(|error| panic!("{command}: {error}\n{ran}"))
    }

    /// Returns one key of each element of a list in a command's JSON.
    #[track_caller]
    pub fn column(&self, script: &str, list: &str, key: &str) -> Vec<String> {
        self.json(script)[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row[key].as_str().unwrap().to_owned())
            .collect()
    }

    #[track_caller]
    pub fn notes(&self, kind: &str) -> Vec<String> {
        let all = self.json("h show --json");
        let open = all["notes"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|note| note["kind"] == kind && note["done"] == false);
        open.map(|note| note["text"].as_str().unwrap().to_owned())
            .collect()
    }

    #[track_caller]
    pub fn subjects(&self) -> Vec<String> {
        self.column("h show --json", "commits", "subject")
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.at(path)).unwrap()
    }

    #[track_caller]
    pub fn file(&self) -> String {
        self.read(FILE)
    }

    /// Gives the file the whole state comment, as it has after a run with a read-only git directory. Returns its text.
    #[track_caller]
    pub fn whole_file(&self) -> String {
        self.sh(&format!("h show --output ~/whole.md; mv ~/whole.md {FILE}"));
        self.file()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
        std::fs::write(self.at(path), content).unwrap();
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        self.write(path, self.read(path).has(old).replacen(old, new, 1));
    }

    #[track_caller]
    pub fn is_clean(&self) {
        self.sh("git status --porcelain").is_silent();
    }

    /// Returns the content of every object in a bare repository of the home folder, without zero bytes.
    #[track_caller]
    pub fn objects_of(&self, remote: &str) -> String {
        self.out(&format!(
            "git -C ~/{remote}.git cat-file --batch-all-objects --batch"
        ))
        .replace('\0', "")
    }

    /// Installs one of the project's own hooks in the current repository.
    pub fn hook(&self, name: &str, body: &str) {
        self.script(&format!(".git/hooks/{name}"), body);
    }

    /// Writes an executable `sh` script.
    pub fn script(&self, path: &str, body: &str) {
        self.write(path, format!("#!/bin/sh\n{body}\n"));
        self.sh(&format!("chmod +x {path}"));
    }

    /// Puts a script in front of git, for `git-handoff` when it is called by that name.
    pub fn before_git(&self, body: &str) {
        let git = self.out("command -v git");
        self.script(
            "../bin/git",
            &format!("{body}\nexec '{}' \"$@\"", git.trim()),
        );
    }

    pub fn is_root(&self) -> bool {
        self.out("id -u") == "0\n"
    }

    /// Runs one command that cannot write the git directory.
    #[track_caller]
    pub fn read_only(&self, command: &str) -> Ran {
        assert!(is_one_command(command), "not one command: {command}");
        let mut process = self.command(command);
        self.sh("chmod -R a-w .git");
        // Permissions do not bind root.
        let is_root = self.is_root();
        if is_root {
            self.sh(&format!(
                "if [ -L ~/bin/git-handoff ]; then rm ~/bin/git-handoff; cp '{BINARY}' ~/bin; fi"
            ));
            self.sh("chown -R 65534:65534 ~");
            process.uid(65534).gid(65534);
        }
        let output = process.output().unwrap();
        if is_root {
            self.sh("chown -R 0:0 ~");
        }
        self.sh("chmod -R u+w .git");
        Ran::new(command, &output, self.home())
    }

    /// Waits until no process of the tool is left that has this home folder.
    #[track_caller]
    pub fn wait_for_background(&self) {
        let home = OsString::from(format!("HOME={}", self.home().display()));
        let details = ProcessRefreshKind::nothing()
            .without_tasks()
            .with_environ(UpdateKind::Always);
        for _ in 0..4000 {
            let mut system = System::new().unwrap();
            system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
            let mut ours = system.processes_by_exact_name("git-handoff".as_ref());
            if !ours.any(|process| process.environ().contains(&home)) {
                return;
            }
            std::thread::sleep(std::time::Duration::from_millis(15));
        }
        panic!("a background process has not ended");
    }

    /// Waits for the background process to put `part` into the file.
    #[track_caller]
    pub fn catches_up(&self, part: &str) {
        for _ in 0..6000 {
            if self.file().contains(part) {
                return;
            }
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        self.file().has(part);
    }
}

/// Tells whether a shell line has no separator outside quotes.
fn is_one_command(line: &str) -> bool {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"'[^']*'|"[^"]*""#).unwrap());
    !QUOTED.replace_all(line, "").contains([';', '&', '|', '\n'])
}

/// A token that is built here, so that no scanner finds one in the source.
pub fn token() -> String {
    format!("ghp_{}", "a1B2c3".repeat(6))
}

/// Sets up a filter named `rot` in the current repository. It stands for encryption.
pub const ROT13: &str = "git config filter.rot.clean 'tr a-zA-Z n-za-mN-ZA-M'; git config filter.rot.smudge 'tr a-zA-Z n-za-mN-ZA-M'";
