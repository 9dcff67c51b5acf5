//! The top-level help, with the commands grouped by purpose.

use super::out::BOLD;

/// Each group's title and commands.
pub const GROUPS: [(&str, &[&str]); 8] = [
    ("Start and end a session", &["status", "resume", "finalize"]),
    (
        "Take notes",
        &["next", "ask", "decide", "done", "drop", "note", "edit"],
    ),
    ("Verify", &["run", "check", "snapshot"]),
    ("Look back", &["show", "log", "restore"]),
    ("Lasting memory", &["remember", "search"]),
    ("Hand over", &["push", "pull", "merge"]),
    ("See the team", &["list", "why"]),
    ("Set up", &["install", "uninstall", "doctor", "generate"]),
];

/// A session in six commands.
pub const EXAMPLES: &str = "  git handoff install
  git handoff next \"Point src/card.tsx:18 at GET /reviews\"
  git handoff ask \"Cache reviews?\" --option Redis --option none
  git handoff decide 1 \"No cache\" --why \"p95 is already 40 ms\"
  git handoff finalize --status \"API done; the card reads mock data\"
  git handoff resume";

/// Gives the parser its help.
pub fn with_groups(parser: clap::Command) -> clap::Command {
    let mut help = "{about}\n\n{usage-heading} git handoff [COMMAND]\n".to_owned();
    for (title, names) in GROUPS {
        help.push_str(&format!("\n{BOLD}{title}:{BOLD:#}\n"));
        for command in names.iter().filter_map(|name| parser.find_subcommand(name)) {
            let about = command.get_about().unwrap_or_default();
            help.push_str(&format!("  {:<11}{about}\n", command.get_name()));
        }
    }
    help.push_str(&format!("\n{BOLD}Examples:{BOLD:#}\n{EXAMPLES}\n\n"));
    help.push_str(
        "With no command it runs status, or outside a repository list.\nFor a command's options: git handoff COMMAND -h\n",
    );
    parser.help_template(help)
}
