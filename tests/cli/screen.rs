//! What a person sees on a terminal.

use rexpect::session::spawn_command;

use crate::expect::Expect;
use crate::world::World;

const RED: &str = "\x1b[1m\x1b[31m";

impl World {
    /// Returns what a script prints on a terminal of 24 rows.
    pub fn on_a_terminal(&self, columns: usize, script: &str) -> String {
        let command = self.command(&format!("stty rows 24 cols {columns}; {script}"));
        let mut terminal = spawn_command(command, Some(60_000)).unwrap();
        let printed = terminal.exp_eof().unwrap();
        // rexpect takes each byte for a character.
        String::from_utf8(printed.chars().map(|c| c as u8).collect())
            .unwrap()
            .replace('\r', "")
    }
}

fn busy() -> World {
    let w = World::new();
    w.sh(&format!(
        "git switch -qc feat; for n in 1 2 3 4 5 6 7 8; do c one f$n.py; h note gotcha \"Surprise $n\"; echo x >>f$n.py; done
         h note status '{}'; h next 'Fix f1.py'; h run -- false || true",
        "Considerable ".repeat(12)
    ));
    w
}

#[test]
fn the_brief_fits_a_screen_and_ends_in_the_status_and_the_step() {
    let screen = busy()
        .on_a_terminal(80, "NO_COLOR=1 h resume")
        .has("More ")
        .lacks("\x1b");
    let lines: Vec<_> = screen.lines().collect();
    assert!(lines.len() <= 22, "{screen}");
    assert_eq!(lines.last(), Some(&"Next         N1 Fix f1.py"));
}

#[test]
fn lines_are_wrapped_between_words() {
    let w = busy();
    for command in ["status", "resume", "list", "finalize --yes"] {
        for columns in [50, 80, 120] {
            let screen = w.on_a_terminal(columns, &format!("NO_COLOR=1 h {command}"));
            assert!(
                screen.lines().all(|line| line.chars().count() <= columns),
                "{screen}"
            );
            assert_eq!(
                screen.matches("Cons").count(),
                screen.matches("Considerable").count(),
                "{screen}"
            );
        }
    }
}

#[test]
fn a_failed_check_is_red_on_a_terminal_and_plain_in_a_pipe() {
    let w = busy();
    for command in ["h status", "h resume"] {
        w.on_a_terminal(80, command).has(&format!("{RED}failed"));
        w.out(command).has("`false` failed").lacks("\x1b");
    }
}

#[test]
fn finalize_ends_in_a_few_lines_that_name_uncommitted_work() {
    let screen = busy()
        .on_a_terminal(120, "NO_COLOR=1 h finalize --yes")
        .has("uncommitted: `f8.py`");
    assert!(screen.lines().count() <= 8, "{screen}");
}

#[test]
fn a_check_sees_a_terminal_and_its_colours_are_not_recorded() {
    let w = World::new();
    w.script(
        "../check",
        r"[ -t 1 ] && [ -t 2 ] && printf '\033[32mbroken\033[0m\n'; exit 1",
    );
    w.on_a_terminal(80, "h run -- ../check || true")
        .has("\x1b[32mbroken");
    assert_eq!(w.json("h show --json")["checks"][0]["errors"][0], "broken");
}
