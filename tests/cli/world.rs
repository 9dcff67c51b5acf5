//! A sealed home folder with a repository `app`, a bare remote `origin.git`, and a shell to drive them.

use std::fmt::Display;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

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

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn all(&self) -> String {
        format!("{}{}", self.out, self.err)
    }
}

pub trait Expect: Display + Sized {
    #[track_caller]
    fn has(self, part: &str) -> Self {
        assert!(
            self.to_string().contains(part),
            "expected {part:?} in:\n{self}"
        );
        self
    }

    #[track_caller]
    fn lacks(self, part: &str) -> Self {
        assert!(
            !self.to_string().contains(part),
            "did not expect {part:?} in:\n{self}"
        );
        self
    }

    #[track_caller]
    fn times(self, part: &str, count: usize) -> Self {
        assert_eq!(
            self.to_string().matches(part).count(),
            count,
            "{part:?} in:\n{self}"
        );
        self
    }
}

impl Expect for String {}

impl World {
    /// A home folder with no repository in it.
    pub fn empty() -> Self {
        let home = tempfile::tempdir().unwrap();
        let bin = home.path().join("bin");
        std::fs::create_dir_all(home.path().join("app")).unwrap();
        std::fs::create_dir(&bin).unwrap();
        symlink(BINARY, bin.join("git-handoff")).unwrap();
        let config = "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n[advice]\ndetachedHead = false\n\
                      [protocol \"file\"]\nallow = always\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";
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
        command
    }

    pub fn run(&self, script: &str) -> Ran {
        let output = self.command(script).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ran {
            code: output.status.code().unwrap_or(-1),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }

    /// Runs a script that must end with `code`, and returns all that it printed.
    #[track_caller]
    pub fn exits(&self, code: i32, script: &str) -> String {
        let ran = self.run(script);
        assert_eq!(ran.code, code, "{script}\n{}", ran.all());
        ran.all()
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.exits(0, script)
    }

    #[track_caller]
    pub fn json(&self, script: &str) -> Value {
        let ran = self.run(script);
        serde_json::from_str(&ran.out)
            .unwrap_or_else(|error| panic!("{script}: {error}\n{}", ran.all()))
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
        assert_eq!(self.sh("git status --porcelain"), "");
    }

    /// Returns the content of every object in a bare repository of the home folder, without zero bytes.
    #[track_caller]
    pub fn objects_of(&self, remote: &str) -> String {
        self.sh(&format!(
            "git -C ~/{remote}.git cat-file --batch-all-objects --batch"
        ))
        .replace('\0', "")
    }

    /// Installs one of the project's own hooks in the current repository.
    pub fn hook(&self, name: &str, script: &str) {
        self.write(
            &format!(".git/hooks/{name}"),
            format!("#!/bin/sh\n{script}\n"),
        );
        self.sh(&format!("chmod +x .git/hooks/{name}"));
    }

    /// Waits for the background process to put `part` into the file.
    #[track_caller]
    pub fn catches_up(&self, part: &str) {
        let _ = (0..600)
            .take_while(|_| !self.file().contains(part))
            .inspect(|_| std::thread::sleep(std::time::Duration::from_millis(100)))
            .count();
        self.file().has(part);
    }
}

/// A token that is built here, so that no scanner finds one in the source.
pub fn token() -> String {
    format!("ghp_{}", "a1B2c3".repeat(6))
}

/// Sets up a filter named `rot` in the current repository. It stands for encryption.
pub const ROT13: &str = "git config filter.rot.clean 'tr a-zA-Z n-za-mN-ZA-M'; git config filter.rot.smudge 'tr a-zA-Z n-za-mN-ZA-M'";
