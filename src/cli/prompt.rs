//! Questions on a terminal.

use std::io::IsTerminal;

use anyhow::Result;

/// Tells whether there is a person to ask.
pub fn is_possible() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Returns `None` if the user just pressed Enter.
pub fn ask(question: &str) -> Result<Option<String>> {
    let answer: String = dialoguer::Input::new()
        .with_prompt(question)
        .allow_empty(true)
        .interact()?;
    let answer = answer.trim();
    Ok((!answer.is_empty()).then(|| answer.to_owned()))
}

/// Asks a question whose default is no.
pub fn agrees(question: &str) -> Result<bool> {
    Ok(ask(&format!("{question} [y/N]"))?
        .is_some_and(|answer| answer.to_lowercase().starts_with('y')))
}
