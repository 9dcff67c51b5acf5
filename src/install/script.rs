//! The shell text of every way to call the tool, from `hooks/`.

use bstr::ByteSlice;

use super::binary;
use super::markers::{END, span};
use crate::model::{GitHook, Via};

const BEGIN: &str = "# >>> git handoff; remove with `git handoff uninstall`";
/// Added to the first marker in a file that the tool created.
const WHOLE: &str = " (it made this file)";
const NPM_LAUNCHER: &str = "node_modules/git-handoff/bin/git-handoff";
const SHEBANG: &str = "#!/bin/sh\n";

/// What will run a piece of our shell text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Caller {
    Config,
    Global,
    Script,
    Team,
    /// A committed script that husky 9 gives to `sh`.
    Husky,
    /// A committed script that runs before the project's own command, and must leave stdin to it.
    SimpleGitHooks,
    LefthookLocal,
    LefthookTeam,
}

impl Caller {
    fn via(self) -> Via {
        match self {
            Caller::Config => Via::Config,
            Caller::Global => Via::Global,
            Caller::Script => Via::Script,
            Caller::Team | Caller::Husky | Caller::SimpleGitHooks => Via::Team,
            Caller::LefthookLocal | Caller::LefthookTeam => Via::Lefthook,
        }
    }

    /// A committed file must hold no machine's paths.
    fn is_committed(self) -> bool {
        matches!(
            self,
            Caller::Team | Caller::Husky | Caller::SimpleGitHooks | Caller::LefthookTeam
        )
    }
}

/// How much of a script is ours.
#[derive(Clone, Copy, PartialEq)]
enum Share {
    WholeFile,
    OneBlock,
}

/// Returns more places to look for the binary, as shell words with a space after each.
fn other_places(caller: Caller) -> String {
    // Only a committed script may trust `node_modules`: whoever can put a program there can edit the script too.
    if caller.is_committed() {
        return format!("./{NPM_LAUNCHER} \"${{0%/*}}/../{NPM_LAUNCHER}\" ");
    }
    let binary = binary::running();
    match binary.to_str() {
        Some(path) if !path.is_empty() && !path.contains(char::is_control) => {
            let path = path.replace(std::path::MAIN_SEPARATOR, "/");
            format!("{} ", shell_words::quote(&path))
        }
        _ => String::new(),
    }
}

fn function(hook: GitHook, caller: Caller) -> String {
    // Only post-commit fires for every commit of a rebase, and there the shell alone is cheapest.
    let lines = include_str!("../../hooks/call.sh")
        .split_inclusive('\n')
        .filter(|line| hook == GitHook::PostCommit || !line.contains("rebase-merge"));
    lines
        .collect::<String>()
        .replace("@VIA@", &caller.via().to_string())
        .replace("@HOOK@", hook.name())
        .replace(
            "@REFUSED@",
            if hook == GitHook::PrePush { "75" } else { "0" },
        )
        .replace("@PLACES@ ", &other_places(caller))
}

/// Returns the section of git's configuration that defines our hook.
pub fn config_section(hook: GitHook) -> String {
    format!("hook.handoff-{hook}")
}

/// Returns a command for git's configuration. Git appends the arguments, so it ends in the call.
pub fn config_command(hook: GitHook, caller: Caller) -> String {
    function(hook, caller)
        .lines()
        .map(str::trim)
        .chain(["git_handoff"])
        .collect::<Vec<_>>()
        .join(" ")
}

/// Returns the line to add by hand to a hook that the tool will not edit.
pub fn line_for(hook: &str) -> String {
    guarded_call("git-handoff", hook)
}

/// As `line_for`, in a hook that other repositories run too. It acts only in those that have opted in.
pub fn shared_line_for(hook: &str) -> String {
    guarded_call(
        &format!("GIT_HANDOFF_VIA={} git-handoff", Via::Global),
        hook,
    )
}

fn guarded_call(program: &str, hook: &str) -> String {
    format!(
        "test -z \"$(command -v git-handoff)\" || {program} hook {hook} \"$@\" </dev/null || [ $? -ne 75 ] || exit 1"
    )
}

/// Tells whether a script has a call of the tool that is not commented out.
pub fn calls_us(script: &[u8]) -> bool {
    const CALLS: [&str; 3] = ["git-handoff hook", "git handoff hook", "git_handoff \"$@\""];
    script
        .lines()
        .filter(|line| !line.trim_ascii_start().starts_with(b"#"))
        .any(|line| CALLS.iter().any(|call| line.contains_str(call)))
}

fn block(hook: GitHook, caller: Caller, share: Share) -> String {
    let call = match (caller, hook) {
        (Caller::LefthookLocal | Caller::LefthookTeam, _) => "git_handoff \"$@\"\n",
        _ if share == Share::OneBlock || caller == Caller::SimpleGitHooks => {
            include_str!("../../hooks/beside.sh")
        }
        (_, GitHook::PrePush) => include_str!("../../hooks/alone-pre-push.sh"),
        (_, GitHook::PostRewrite) => include_str!("../../hooks/beside.sh"),
        _ => include_str!("../../hooks/alone.sh"),
    };
    let git_dir = if caller.is_committed() {
        "${GIT_DIR:-.git}"
    } else {
        "${0%/*}/.."
    };
    format!(
        "{BEGIN}{}\n{}{}{END}\n",
        if share == Share::WholeFile { WHOLE } else { "" },
        function(hook, caller),
        call.replace("@HOOK@", hook.name())
            .replace("@GIT_DIR@", git_dir)
    )
}

/// Returns a hook script that holds nothing but our block.
pub fn whole(hook: GitHook, caller: Caller) -> Vec<u8> {
    format!("{SHEBANG}{}", block(hook, caller, Share::WholeFile)).into()
}

/// Tells whether a script holds our block.
pub fn has_block(script: &[u8]) -> bool {
    script.contains_str(BEGIN)
}

/// Tells whether we created the script, and did not just add to it.
pub fn is_whole(script: &[u8]) -> bool {
    script.contains_str(format!("{BEGIN}{WHOLE}"))
}

/// Returns the start of a script that must stay first: the shebang, and husky 8's line, which runs the script anew.
fn preamble(script: &[u8]) -> &[u8] {
    let mut length = 0;
    let mut read = 0;
    for line in script.lines_with_terminator() {
        let is_shebang = read == 0 && line.starts_with(b"#!");
        read += line.len();
        if is_shebang || line.starts_with(b". ") && line.contains_str("/_/husky.sh") {
            length = read;
        }
    }
    &script[..length]
}

/// Puts the block after the preamble, where no `exit` comes first and the script keeps its own last word.
pub fn with_block(script: &[u8], hook: GitHook, caller: Caller) -> Vec<u8> {
    let opening = preamble(script);
    let share = if is_whole(script) {
        Share::WholeFile
    } else {
        Share::OneBlock
    };
    let place = span(script).unwrap_or(opening.len()..opening.len());
    let newline: &[u8] = if opening.last().is_some_and(|last| *last != b'\n') {
        b"\n"
    } else {
        b""
    };
    [
        &script[..place.start],
        newline,
        block(hook, caller, share).as_bytes(),
        &script[place.end..],
    ]
    .concat()
}

/// Returns the script without our block: empty if nothing else was ever in it, `None` if it has none.
pub fn without_block(script: &[u8]) -> Option<Vec<u8>> {
    let place = span(script)?;
    let rest = [&script[..place.start], &script[place.end..]].concat();
    let is_only_the_shebang = rest.trim_ascii_end() == SHEBANG.trim_end().as_bytes();
    if is_whole(script) && is_only_the_shebang {
        return Some(Vec::new());
    }
    Some(rest)
}
