//! `show`: formats, scope, languages, output files and team templates.

use crate::world::{Expect, World};

fn filled() -> World {
    let w = World::new();
    w.sh("git switch -qc reviews; c 'Add paging' src/reviews.rs; h note done 'Paging holds' --path src/reviews.rs; h finalize; c 'Fix login' src/login.rs
          h note topic Reviews; h note status 'API done'; h next 'Wire the reviews card'; h ask 'Cache?' --option Redis; h decide Cursor --why 'rows skip' --over offset
          h note assumption 'No edits'; h note verify 'Empty page'; h note gotcha 'Uses ```` fences (to verify)' --why seen; h note task Card --state in_progress; h note milestone Beta");
    w
}

#[test]
fn each_format_has_its_shape() {
    let w = filled();
    let all =
        w.sh("for f in continuation summary checkpoint prompt paste pr; do echo \"=== $f\"; h show --format $f; done");
    insta::assert_snapshot!(
        regex::Regex::new(r"\d{4}(-\d\d){5}|`[0-9a-f]{7}`")
            .unwrap()
            .replace_all(&all, "…")
    );
    w.exits(2, "h show --format nope").has("the formats are");
    w.sh("mkdir ../away; cp -r memory ../away; cd ../away; h show --format paste")
        .has("Not available in this session.")
        .has("Wire the reviews card");
}

#[test]
fn scope_and_output() {
    let w = filled();
    w.sh("h show --format pr --scope reviews")
        .has("Add paging")
        .lacks("Fix login")
        .lacks("Cursor");
    w.sh("h show --scope src/login.rs")
        .has("Fix login")
        .lacks("Wire the");
    assert_eq!(
        w.sh("h show --output; h show --output; h show --scope ../Log/in --output 2>/dev/null"),
        "memory/session-handoff.md\nmemory/session-handoff-2.md\nmemory/handoff-log-in.md\n"
    );
    assert!(w.column("h show --json", "uncommitted", "path").is_empty());
}

#[test]
fn every_language_is_written_and_understood() {
    let w = filled();
    for language in ["de", "es", "fr", "ja", "pt", "zh"] {
        let all = w
            .sh(&format!(
                "for f in handoff paste checkpoint; do h show --format $f --lang {language}; done"
            ))
            .has("## 4. ")
            .has("## 10. ");
        [
            "Open Decisions",
            "Why:",
            "None recorded",
            "Session Handoff",
            "Git State",
            "Status:",
            "| Options",
        ]
        .iter()
        .fold(all, |all, english| all.lacks(english));
        let w = World::bare_bones();
        w.sh(&format!("git config handoff.language {language}; h note status S; h next N; h ask Q --impact I; h decide 1 D --why W; h note gotcha G; git config --unset handoff.language"));
        w.file().lacks("Decisions");
        assert_eq!(
            w.column("h show --json", "notes", "kind"),
            ["status", "next", "decision", "gotcha"]
        );
        assert_eq!(
            (
                &w.json("h show --json")["notes"][2]["why"],
                &w.json("h show --json")["open_decisions"]
            ),
            (&"W".into(), &"none".into())
        );
    }
}

#[test]
fn a_team_overrides_and_adds_templates() {
    let w = filled();
    w.write(".handoff.yml", "template: team\n");
    w.write(
        "team/standup.hbs",
        "\u{feff}{{branch}}:{{#each commits}} {{md subject}}{{/each}}\r\n",
    );
    w.write("team/blocks/metadata.hbs", "Ask {{author}}");
    assert_eq!(w.run("h show --format standup").out, "reviews: Fix login\n");
    w.file().has("Ask Dev");
    w.write("team/pr.hbs", "fine\n{{#if a}}\n{{/each}}");
    w.exits(2, "h show --format pr").has("team/pr.hbs:3");
}
