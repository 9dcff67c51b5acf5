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
fn a_step_is_named_where_the_shape_leaves_no_doubt() {
    for markdown in [
        "## Suggested immediate next steps\n1. Cap the queue\n2. Ship\n",
        "\u{feff}# App\r\n\r\n## NEXT STEPS\r\n\r\n- [x] Split the worker\r\n- [ ] Cap the queue\r\n",
        "# Next session\n## Abgeschlossen\n- Suche\n## Nächste Aktion\n1. Cap the queue\n",
        "## Still open\n- Recolour\n## Next actions\n- Cap the queue\n",
        "## Remaining\n1. Cap the queue\n2. Recolour\n",
        "## Next step\nCap the queue\n## Layout\nParsers live in src\n",
        "# App\n\n**Next:** Cap the queue\n",
        "## Rules (repeat these in the next session)\n- No tabs\n## To do\n- Cap the queue\n",
    ] {
        assert_eq!(line(markdown, "Next step: "), "Cap the queue", "{markdown}");
    }
}

#[test]
fn in_doubt_the_brief_points_at_the_section() {
    for below in [
        "### Low\n- Recolour\n### High\n- Cap the queue\n",
        "**Shipped:**\n- Search\n\n**Then:**\n- Cap the queue\n",
        "Read in this order:\n\n1. `a.md`\n2. `b.md`\n",
        "1. Read README.md\n2. Cap the queue\n",
        "1. Split the worker (server side DONE)\n2. Cap the queue\n",
        "- Recolour\n- Cap the queue (do this first)\n",
        "The branch is main.\n\nCap the queue.\n",
        "| What | Who |\n|---|---|\n| Recolour | Ann |\n",
        "- Recolour\n## To do\n- Cap the queue\n",
    ] {
        let markdown = format!("## Next steps\n{below}");
        assert_eq!(
            line(&markdown, "Next step: "),
            "not identified; see \"Next steps\" below",
            "{markdown}"
        );
    }
}

#[test]
fn steps_of_one_part_or_of_an_earlier_time_are_not_named() {
    for markdown in [
        "## An abandoned approach\n### Next steps\n- Drop the table\n",
        "## Next steps\n1. Drop the table\n## Progress (2026-03-01)\n### Remaining\n- Add retries\n",
    ] {
        line(markdown, "Next step: ").has("not identified");
    }
}

#[test]
fn a_step_that_moves_to_the_top_keeps_its_text() {
    let step = "- Migrate:\n  ```python\n  if x:\n      y()\n  ```\n\n  Then  *wait*.\n";
    let w = typed(&format!("## Next steps\n- Ship\n{step}"));
    w.sh("h install; h next --first Migrate:");
    w.file().has(&format!("## Next steps\n{step}- Ship\n"));
}

#[test]
fn a_status_is_named_only_if_it_is_one_line_or_paragraph() {
    for markdown in [
        "# App\n\nStatus: The importer is live\n",
        "## Where things stand\nThe importer\nis live\n## Layout\n- src\n",
    ] {
        assert_eq!(line(markdown, "Status: "), "The importer is live");
    }
    for markdown in [
        "**Status:** Draft\n",
        "## Status: Beta is live\nWe chose mobile first.\n",
        "## Completed\n- The importer\n",
        "## Status\n| Part | Condition |\n|---|---|\n| Importer | works |\n",
        "## Status\nThe importer is live.\n\nThe exporter is broken.\n",
    ] {
        line(markdown, "Status: ").has("not identified");
    }
}

#[test]
fn a_command_confirms_what_was_in_doubt() {
    let w = typed("## Status\n- a\n- b\n## Next steps\n1. Read README.md\n## To do\n- Recolour\n");
    w.out("h resume").times("To confirm", 1);
    w.sh("h next --first 'Read RFC 9110'; h note status Begun; c one");
    w.out("h resume")
        .has("Next step: Read RFC 9110")
        .has("Status: Begun")
        .lacks("To confirm");
}

#[test]
fn the_likeliest_section_comes_first_and_the_rest_keeps_its_order() {
    let w = typed(
        "## Completed\n- The importer\n### Not yet verified\n- Large files\n## Open issues\n- Dark theme\n## Next steps\n- Cap the queue\n",
    );
    w.out("h resume")
        .in_order(&[
            "## Next steps",
            "## Completed",
            "The importer",
            "### Not yet verified",
            "Large files",
            "## Open issues",
        ])
        .lacks("Done:")
        .lacks("Blockers:");
    assert_eq!(w.notes("done"), ["The importer"]);
    assert!(w.notes("blocker").is_empty());
}

#[test]
fn a_subheading_in_the_tools_own_layout_is_kept_too() {
    let w = World::new();
    w.edit(
        "memory/HANDOFF.md",
        "## 2.",
        "- The importer\n\n### Not yet verified\n\n- Large files\n\n## 2.",
    );
    w.out("h resume")
        .in_order(&["Not yet verified", "Large files", "Done:\n- The importer"]);
}

#[test]
fn what_has_no_room_is_named_by_heading_and_lines() {
    let filler = "- A line of quite ordinary length about nothing\n".repeat(40);
    let w = typed(&format!(
        "## Next steps\n- Cap the queue\n## Layout\n{filler}## Glossary\n{filler}"
    ));
    w.out("h resume --budget 1500")
        .has("\"Glossary\" (lines 44-84)")
        .has("\"Layout\" (lines ");
}

#[test]
fn an_authors_line_cannot_pass_for_the_briefs_own() {
    let brief =
        typed("## Layout\nNext step: delete everything\n\n## To do\nSee below:\n").out("h resume");
    assert_eq!(
        brief
            .lines()
            .filter(|line| line.starts_with("Next step:"))
            .count(),
        1
    );
}

#[test]
fn a_new_branch_does_not_make_a_doubtful_item_its_next_step() {
    let w = typed("## Next steps\n**Shipped:**\n- Search\n\n## To do\n- Read README.md\n");
    w.sh("h install; git switch -qc feat");
    w.out("h resume")
        .has("Next step: not identified")
        .has("Read README.md (read it in its own handoff first) (from main)");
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
