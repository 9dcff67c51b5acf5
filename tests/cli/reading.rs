//! What the brief finds in a file that was written by hand.

use crate::expect::Expect;
use crate::world::World;

fn typed(markdown: &str) -> World {
    let w = World::bare_bones();
    w.write("memory/HANDOFF.md", markdown);
    w
}

fn line(markdown: &str, label: &str) -> String {
    let brief = typed(markdown).out("h resume");
    let found = brief.lines().find_map(|line| line.strip_prefix(label));
    found.unwrap().to_owned()
}

#[test]
fn the_first_step_is_found_by_evidence() {
    for markdown in [
        "## Suggested immediate next steps\n1. Cap the queue\n",
        "## Goals for next session\n### Low\n- Recolour\n### High\n- Cap the queue\n",
        "## What is next\n### Why a queue?\n- Less load\n### Work\n1. Cap the queue\n",
        "## To submit (priority order)\n1. Cap the queue\n",
        "## Next\n- Recolour\n## Open asks (3 May): do these first\n- Cap the queue\n",
        "## Cómo probar todo esto\n- Abrir\n## Qué falta\n- Cap the queue\n",
        "## Setup\n1. Install Node\n## Before Friday\n1. Cap the queue\n2. Ship\n",
        "# Next session\n## Abgeschlossen\n- Suche\n## Nächste Aktion\n1. Cap the queue\n",
        "# App\nThis is what is\nstill open, and more. Updated: today.\n## Remaining\n- Cap the queue\n",
        "## Still open\n- Recolour\n## Next actions\n- Cap the queue\n",
        "## Next steps\n1. Read README.md\n2. Run `git status`\n3. Cap the queue\n",
        "## Next steps\n1. Split the worker — DONE. Not hard\n2. Cap the queue\n",
        "## Start here\nThe branch is main.\n\n**Shipped:**\n- Search\n\n**Next:** Cap the queue\n",
        "## Rules (repeat these in the next session)\n- No tabs\n## To do\n- Cap the queue\n",
        "## Next steps\n- Begin\n## Log (2026-02-01)\nBegun.\n## Log (2026-03-01)\n### Remaining\n- [ ] Cap the queue\n",
    ] {
        assert_eq!(line(markdown, "Next step: "), "Cap the queue", "{markdown}");
    }
}

#[test]
fn the_status_is_found_by_evidence() {
    for markdown in [
        "# Notes\n\n**Owner**: me | **Release status**: The importer is live\n",
        "## Current status: The importer is live\n## Layout\n- Parsers live in src\n",
        "## Where things stand\nThe importer is live\n## Styles\n### Parts\n- **Current state**: one large file\n",
        "**Status:** Draft\n\n## TL;DR\nThe importer is live\n",
    ] {
        assert_eq!(
            line(markdown, "Status: "),
            "The importer is live",
            "{markdown}"
        );
    }
}

#[test]
fn what_is_not_found_is_not_guessed() {
    let brief = typed("# Importer\n\n## Layout\n- Parsers live in src\n").out("h resume");
    brief
        .has("Status: not identified")
        .has("Next step: not identified")
        .has("Parsers live in src");
}

#[test]
fn a_step_keeps_its_list_and_its_code() {
    let w = typed("## Next steps\n1. Build it:\n\n```sh\nmake\nmake test\n```\n");
    w.out("h resume").has("  make\n  make test\n");
    assert_eq!(w.notes("next").len(), 1);
}

#[test]
fn a_denial_is_no_blocker() {
    let w =
        typed("<blockers>\nNone. All good.\n</blockers>\n\n<context>\nWe use Redis.\n</context>\n");
    assert!(w.notes("blocker").is_empty());
}

#[test]
fn a_blocker_in_passing_is_marked_as_inferred() {
    let w = typed("## Status\nThe importer works. The release is blocked on a licence.\n");
    w.out("h resume")
        .has("By its wording: The release is blocked on a licence.");
}

#[test]
fn history_is_cut_before_instructions() {
    let history: String = (0..80).map(|n| format!("- Finished part {n}\n")).collect();
    let w = typed(&format!(
        "## Completed\n{history}## Next steps\n- Cap the queue\n## How to run\nUse `make serve`.\n"
    ));
    w.out("h resume --budget 900")
        .has("make serve")
        .lacks("part 79");
}

#[test]
fn install_shows_what_it_understood() {
    let w = typed("## To do\n- Cap the queue\n");
    let ran = w.run("h install");
    ran.stdout_has("Cap the queue").stdout_has("not identified");
}

#[test]
fn ordinary_lines_raise_no_warning() {
    let w = typed(
        "## Done\n- Added modes (insert, replace)\n- [ ] Tests pass\n\
         ## Decisions\n- Poll (the proxy drops sockets)\n\
         ## Next steps (your choice)\n- Tune batch sizes from the measured load\n### Colours\n- Borders\n## TODO\n- Add a.rs\n",
    );
    let findings = w.out("h check");
    for rule in ["placeholder", "no-reason", "vague-step", "unverified-claim"] {
        findings.as_str().lacks(rule);
    }
}

#[test]
fn an_instruction_keeps_the_list_that_spells_it_out() {
    let markdown = "## Next check\nAfter lunch, rerun it and confirm:\n\n- No errors\n- Two rows\n";
    assert_eq!(
        line(markdown, "Next step: "),
        "After lunch, rerun it and confirm: No errors; Two rows"
    );
}

#[test]
fn finished_work_stands_in_for_a_missing_status() {
    assert_eq!(
        line("## Completed\n- The importer\n", "Status: "),
        "Completed: The importer"
    );
}

#[test]
fn a_known_issue_is_a_blocker_only_if_it_says_so() {
    let w = typed("## Known issues\n- The logo is blurred\n- Waiting for a licence\n");
    assert_eq!(w.notes("blocker"), ["Waiting for a licence"]);
    assert_eq!(w.notes("gotcha"), ["The logo is blurred"]);
}

#[test]
fn a_blocker_added_by_command_stays_one_under_known_issues() {
    let w = typed("## Known issues\n- The logo is blurred\n");
    w.sh("h install; h note blocker 'No licence'; h next Ship");
    assert_eq!(w.notes("blocker"), ["No licence"]);
}
