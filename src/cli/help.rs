//! The top-level help, with the commands grouped by purpose.

use super::out::BOLD;

/// Each group's title and commands.
pub const GROUPS: [(&str, &[&str]); 6] = [
    (
        "An ordinary day",
        &["resume", "next", "ask", "decide", "done", "finalize"],
    ),
    (
        "See where things stand",
        &["status", "list", "why", "search", "show", "log"],
    ),
    (
        "More notes and checks",
        &["note", "edit", "drop", "remember", "run", "check"],
    ),
    ("Hand over", &["push", "pull", "merge"]),
    ("Set up", &["install", "uninstall", "doctor", "generate"]),
    ("Repair", &["snapshot", "restore"]),
];

/// A first session.
pub const EXAMPLES: &str = "  git handoff install
  git handoff next Point src/card.tsx:18 at GET /reviews
  git handoff ask \"Cache reviews?\" --option Redis --option none
  git handoff decide Q1 \"No cache\" --why \"p95 is already 40 ms\"
  git handoff finalize";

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
