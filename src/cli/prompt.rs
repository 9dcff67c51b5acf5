//! Questions on a terminal, with line editing.

use std::io::IsTerminal;

use anyhow::Result;
use rustyline::error::ReadlineError;
use rustyline::{Behavior, Config, DefaultEditor};

/// As a shell reports a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// Tells whether there is a person to ask.
pub fn is_possible() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Returns `None` if the user just pressed Enter or Ctrl-D. Ctrl-C ends the program.
pub fn ask(question: &str) -> Result<Option<String>> {
    // The question belongs on the terminal, also where stdout goes to a file.
    let config = Config::builder().behavior(Behavior::PreferTerm).build();
    let answer = match DefaultEditor::with_config(config)?.readline(&format!("{question}: ")) {
        Err(ReadlineError::Interrupted) => std::process::exit(INTERRUPTED),
        Err(ReadlineError::Eof) => return Ok(None),
        answer => answer?,
    };
    let answer = answer.trim();
    Ok((!answer.is_empty()).then(|| answer.to_owned()))
}
