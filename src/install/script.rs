//! The shell text of every way to call the tool, from `hooks/`.

use bstr::ByteSlice;

use crate::model::GitHook;

const BEGIN: &str = "# >>> git handoff; remove with `git handoff uninstall`";
const END: &str = "# <<< git handoff\n";
/// Added to the first marker in a file that the tool created.
const WHOLE: &str = " (it made this file)";
const SHEBANG: &str = "#!/bin/sh\n";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Caller {
    Config,
    Global,
    Script,
    Team,
    Husky,
    Lefthook { shared: bool },
}

impl Caller {
    fn via(self) -> &'static str {
        match self {
            Caller::Config => "config",
            Caller::Global => "global",
            Caller::Script => "script",
            Caller::Team | Caller::Husky => "team",
            Caller::Lefthook { .. } => "lefthook",
        }
    }

    /// A committed file must hold no machine's paths.
    fn is_committed(self) -> bool {
        matches!(
            self,
            Caller::Team | Caller::Husky | Caller::Lefthook { shared: true }
        )
    }
}

fn function(hook: GitHook, caller: Caller) -> String {
    let binary = std::env::current_exe()
        .ok()
        .and_then(|path| path.into_os_string().into_string().ok());
    let binary = binary.filter(|path| !caller.is_committed() && !path.contains(char::is_control));
    // Only post-commit fires for every commit of a rebase, and there the shell alone is cheapest.
    let lines = include_str!("../../hooks/call.sh")
        .split_inclusive('\n')
        .filter(|line| hook == GitHook::PostCommit || !line.contains("rebase-merge"));
    let text = lines
        .collect::<String>()
        .replace("@VIA@", caller.via())
        .replace("@HOOK@", hook.name());
    let text = text.replace(
        "@REFUSED@",
        if hook == GitHook::PrePush { "75" } else { "0" },
    );
    text.replace(
        "@RECORDED@ ",
        &binary
            .map(|path| format!("{} ", shell_words::quote(&path)))
            .unwrap_or_default(),
    )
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
    format!("git-handoff hook {hook} \"$@\" </dev/null || [ $? -ne 75 ] || exit 1")
}

fn block(hook: GitHook, caller: Caller, is_whole: bool) -> String {
    let call = match (caller, hook) {
        (Caller::Lefthook { .. }, _) => "git_handoff \"$@\"\n",
        _ if !is_whole || caller == Caller::Husky => include_str!("../../hooks/beside.sh"),
        (_, GitHook::PrePush) => include_str!("../../hooks/alone-pre-push.sh"),
        (_, GitHook::PostRewrite) => include_str!("../../hooks/beside.sh"),
        _ => include_str!("../../hooks/alone.sh"),
    };
    format!(
        "{BEGIN}{}\n{}{}{END}",
        if is_whole { WHOLE } else { "" },
        function(hook, caller),
        call.replace("@HOOK@", hook.name())
    )
}

pub fn whole(hook: GitHook, caller: Caller) -> Vec<u8> {
    format!("{SHEBANG}{}", block(hook, caller, true)).into()
}

pub fn has_block(script: &[u8]) -> bool {
    script.contains_str(BEGIN)
}

pub fn is_whole(script: &[u8]) -> bool {
    script.contains_str(format!("{BEGIN}{WHOLE}"))
}

fn span(script: &[u8]) -> Option<std::ops::Range<usize>> {
    let start = script.find(BEGIN)?;
    Some(start..start + script[start..].find(END)? + END.len())
}

/// Puts the block after the shebang, where no `exit` comes first and the script keeps its own last word.
pub fn with_block(script: &[u8], hook: GitHook, caller: Caller) -> Vec<u8> {
    let first_line = if script.starts_with(b"#!") {
        script.lines_with_terminator().next().unwrap_or_default()
    } else {
        b""
    };
    let place = span(script).unwrap_or(first_line.len()..first_line.len());
    let newline: &[u8] = if first_line.last().is_some_and(|last| *last != b'\n') {
        b"\n"
    } else {
        b""
    };
    [
        &script[..place.start],
        newline,
        block(hook, caller, is_whole(script)).as_bytes(),
        &script[place.end..],
    ]
    .concat()
}

/// Returns the script without our block: empty if nothing else was ever in it, `None` if it has none.
pub fn without_block(script: &[u8]) -> Option<Vec<u8>> {
    let place = span(script)?;
    let rest = [&script[..place.start], &script[place.end..]].concat();
    Some(if is_whole(script) && rest == SHEBANG.as_bytes() {
        Vec::new()
    } else {
        rest
    })
}
