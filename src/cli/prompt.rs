//! Questions on a terminal, with line editing.

use std::cell::Cell;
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
    let answer = match read_line(&format!("{question}: ")) {
        Err(ReadlineError::Interrupted) => std::process::exit(INTERRUPTED),
        Err(ReadlineError::Eof) => return Ok(None),
        answer => answer?,
    };
    let answer = answer.trim();
    Ok((!answer.is_empty()).then(|| answer.to_owned()))
}

fn read_line(prompt: &str) -> rustyline::Result<String> {
    thread_local! {
        /// It holds the answers that were typed ahead.
        static EDITOR: Cell<Option<DefaultEditor>> = const { Cell::new(None) };
    }
    let mut editor = match EDITOR.take() {
        Some(editor) => editor,
        // The question belongs on the terminal, also where stdout goes to a file.
        None => {
            DefaultEditor::with_config(Config::builder().behavior(Behavior::PreferTerm).build())?
        }
    };
    let line = editor.readline(prompt);
    EDITOR.set(Some(editor));
    line
}
