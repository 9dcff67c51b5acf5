//! Results to stdout and messages to stderr.
//! Whatever passes through here shows no secret and cannot drive the terminal.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::mpsc;
use std::time::Duration;

use anstyle::Style;
use anyhow::Result;

use crate::model::Problem;
use crate::model::text::{is_unprintable, printable};
use crate::render::Surface;
use crate::render::screen::{Item, Screen};
use crate::secrets;
use crate::workspace::{Notice, Workspace};

pub use crate::render::screen::{BOLD, DIM, GREEN, RED, YELLOW};

/// A reader that has gone away must not stop a command halfway through its work.
fn write(text: &str) -> Result<()> {
    match anstream::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

/// The gate that all printed text passes.
fn safe(text: impl Display) -> String {
    printable(&secrets::mask(&text.to_string())).into_owned()
}

/// Tells where stdout goes.
pub fn surface() -> Surface {
    if std::io::stdout().is_terminal() {
        Surface::Terminal
    } else {
        Surface::Stream
    }
}

/// Returns the columns that a table may take: `COLUMNS`, or else the terminal's. A pipe has no limit.
pub fn width() -> Option<usize> {
    let given = std::env::var("COLUMNS")
        .ok()
        .and_then(|columns| columns.parse().ok());
    let measured = || {
        terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| usize::from(width.0))
    };
    given.or_else(measured).map(|width: usize| width.max(20))
}

/// Returns the terminal that stdout goes to, if it goes to one.
pub fn screen() -> Option<Screen> {
    let stdout = std::io::stdout();
    let rows = terminal_size::terminal_size_of(&stdout).map(|(_, height)| usize::from(height.0));
    stdout.is_terminal().then(|| Screen {
        columns: width().unwrap_or(80),
        rows: rows.unwrap_or(24),
        has_colour: anstream::AutoStream::choice(&stdout) != anstream::ColorChoice::Never,
    })
}

/// Prints lines that a `Screen` has made, and so has made safe.
pub fn screen_lines(lines: &[String]) -> Result<()> {
    lines
        .iter()
        .try_for_each(|line| write(&format!("{}\n", line.trim_end())))
}

/// Prints items with a label before the first: wrapped and in colour on a terminal, and one to a line elsewhere.
pub fn row(mut label: &str, items: &[Item]) -> Result<()> {
    if let Some(screen) = screen() {
        let lines: Vec<_> = items
            .iter()
            .flat_map(|item| screen.beside_a_label(item, 8))
            .collect();
        return screen_lines(&screen.row(label, &lines));
    }
    for item in items {
        labelled(BOLD, &format!("{label:<9} "), &item.text)?;
        label = "";
    }
    Ok(())
}

/// Prints a table. On a terminal its last column wraps, and elsewhere it is cut to `COLUMNS`.
pub fn table<const N: usize>(rows: &[[Item; N]]) -> Result<()> {
    if let Some(screen) = screen() {
        return screen_lines(&screen.table(rows));
    }
    let plain: Vec<_> = rows
        .iter()
        .map(|row| row.clone().map(|cell| cell.text))
        .collect();
    line(crate::render::table::lines(&plain, width()).join("\n"))
}

/// Prints a sentence of the result, which on a terminal is wrapped.
pub fn wrapped(text: String) -> Result<()> {
    match screen() {
        Some(screen) => screen_lines(&screen.wrap(&text.into(), screen.columns, usize::MAX)),
        None => line(text),
    }
}

/// Prints a line of the result on stdout.
pub fn line(text: impl Display) -> Result<()> {
    write(&format!("{}\n", safe(text).trim_end_matches('\n')))
}

/// Prints a line that starts with a coloured label.
pub fn labelled(style: Style, label: &str, text: impl Display) -> Result<()> {
    write(&format!("{style}{}{style:#}{}\n", safe(label), safe(text)))
}

/// Prints a JSON result on stdout, with credentials masked.
pub fn json(mut value: serde_json::Value) -> Result<()> {
    secrets::mask_json(&mut value, secrets::mask);
    let escape = |c: char| {
        if c > '~' && is_unprintable(c) {
            format!("\\u{:04x}", c as u32)
        } else {
            c.to_string()
        }
    };
    write(
        &(serde_json::to_string_pretty(&value)?
            .chars()
            .map(escape)
            .collect::<String>()
            + "\n"),
    )
}

/// Prints JSON on one line, for a coding agent.
pub fn json_line(mut value: serde_json::Value) -> Result<()> {
    secrets::mask_json(&mut value, secrets::mask);
    write(&format!("{}\n", printable(&value.to_string())))
}

fn message(style: Style, label: &str, text: impl Display) {
    to_stderr(format!("{style}{label}:{style:#} {}", safe(text)));
}

/// On a terminal, lines break between words. A path that is longer than the line stays whole, to be copied.
fn to_stderr(mut text: String) {
    if let Some((width, _)) = terminal_size::terminal_size_of(std::io::stderr()) {
        let options = textwrap::Options::new(usize::from(width.0).max(20))
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .break_words(false)
            .subsequent_indent("    ");
        let lines: Vec<_> = text
            .lines()
            .map(|line| textwrap::fill(line, &options))
            .collect();
        text = lines.join("\n");
    }
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// Prints what the parser has to say, and exits. Its complaints quote the arguments.
pub fn exit_with_usage(error: &clap::Error) -> ! {
    let text = error.render().to_string();
    if secrets::find(&text).is_empty() {
        error.exit();
    }
    let _ = write!(anstream::stderr(), "{}", safe(text));
    std::process::exit(error.exit_code())
}

/// Prints on stderr what a question is about.
pub fn aside(text: impl Display) {
    to_stderr(safe(text));
}

/// Prints a remark on stderr.
pub fn tell(text: impl Display) {
    message(DIM, "handoff", text);
}

/// Prints a warning on stderr.
pub fn warn(text: impl Display) {
    message(YELLOW, "warning", text);
}

/// Prints a way out on stderr.
pub fn hint(text: impl Display) {
    message(DIM, "hint", text);
}

/// Prints an error and its hints on stderr.
pub fn error(error: &anyhow::Error) {
    message(RED, "error", format!("{error:#}"));
    hints(error);
}

/// Prints the ways out that an error names.
pub fn hints(error: &anyhow::Error) {
    if let Some(problem) = error.downcast_ref::<Problem>() {
        for way_out in &problem.hints {
            hint(way_out);
        }
    }
}

/// Says what this run noticed, and what the background process had nobody to say to.
pub fn notices(workspace: &Workspace) {
    for line in workspace.take_unsaid() {
        tell(line);
    }
    for notice in workspace.take_notices() {
        match notice {
            Notice::Setting(_) => warn(notice),
            _ => tell(notice),
        }
    }
}

/// Prints a line of `GIT_HANDOFF_TRACE`.
pub fn trace(text: impl Display) {
    message(DIM, "trace", text);
}

/// Shows what is going on, on a terminal, once the work has taken long enough to wonder.
pub fn progress<T>(what: &str, work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let (done, waiting) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            if waiting.recv_timeout(Duration::from_millis(500))
                == Err(mpsc::RecvTimeoutError::Timeout)
            {
                let _ = write!(std::io::stderr(), "{what}… ");
                let _ = waiting.recv();
                let _ = write!(std::io::stderr(), "\r{}\r", " ".repeat(what.len() + 2));
            }
        });
        let result = work();
        drop(done);
        result
    })
}

/// As `progress`, for work that is mostly a scan of the work tree.
pub fn scanning<T>(work: impl FnOnce() -> T) -> T {
    progress("Scanning the work tree", work)
}
