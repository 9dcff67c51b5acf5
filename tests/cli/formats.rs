//! `show`: formats, scope, languages, output files and team templates.

use insta::assert_snapshot;

use crate::expect::Expect;
use crate::world::World;
const LANGUAGES: [&str; 6] = ["de", "es", "fr", "ja", "pt", "zh"];

fn filled() -> World {
    let w = World::new();
    w.sh("git switch -qc reviews; c 'Add paging' src/reviews.rs
          h note done 'Paging holds' --path src/reviews.rs; h finalize; c 'Fix login' src/login.rs
          h note topic Reviews; h note status 'API done'; h next 'Wire the reviews card'
          h ask 'Cache?' --option Redis; h decide Cursor --why 'rows skip' --over offset
          h note assumption 'No edits'; h note verify 'Empty page'
          h note gotcha 'Uses ```` fences (to verify)' --why seen
          h note task Card --state in_progress; h note milestone Beta");
    w
}

#[test]
fn each_format_has_its_shape() {
    let script = "for f in continuation summary checkpoint prompt paste pr; do
                      echo \"=== $f\"; h show --format $f
                  done";
    assert_snapshot!(filled().sh(script));
}

#[test]
fn an_unknown_format_names_the_known_ones() {
    assert_snapshot!(World::new().run("h show --format nope"), @r#"
    [stderr]
    error: there is no format "nope"
    hint: the formats are handoff, continuation, summary, checkpoint, prompt, paste, pr
    [exit 2]
    "#);
}

#[test]
fn a_copy_is_shown_outside_a_repository() {
    let w = filled();
    w.sh("mkdir ../away; cp -r memory ../away");
    w.cd("away")
        .out("h show --format paste")
        .has("Not available in this session.")
        .has("Wire the reviews card");
}

#[test]
fn a_word_scopes_the_handoff() {
    filled()
        .out("h show --format pr --scope reviews")
        .has("Add paging")
        .lacks("Fix login")
        .lacks("Cursor");
}

#[test]
fn a_path_scopes_the_handoff() {
    filled()
        .out("h show --scope src/login.rs")
        .has("Fix login")
        .lacks("Wire the");
}

#[test]
fn output_never_overwrites() {
    let w = filled();
    assert_eq!(w.out("h show --output"), "memory/session-handoff.md\n");
    assert_eq!(w.out("h show --output"), "memory/session-handoff-2.md\n");
}

#[test]
fn output_makes_a_safe_name_of_a_scope() {
    assert_eq!(
        filled().out("h show --scope ../Log/in --output"),
        "memory/handoff-log-in.md\n"
    );
}

#[test]
fn output_is_not_listed_as_uncommitted_work() {
    let w = filled();
    w.sh("h show --output");
    assert!(w.column("h show --json", "uncommitted", "path").is_empty());
}

#[test]
fn every_language_is_written() {
    let w = filled();
    for language in LANGUAGES {
        let script = format!(
            "for f in handoff paste checkpoint; do h show --format $f --lang {language}; done"
        );
        w.out(&script)
            .has("## 4. ")
            .has("## 10. ")
            .lacks("Open Decisions")
            .lacks("Why:")
            .lacks("None recorded")
            .lacks("Session Handoff")
            .lacks("Git State")
            .lacks("Status:")
            .lacks("| Options");
    }
}

#[test]
fn every_language_is_understood() {
    for language in LANGUAGES {
        let w = World::bare_bones();
        w.sh(&format!(
            "git config handoff.language {language}; h note status S; h next N"
        ));
        w.sh("h ask Q --impact I; h decide 1 D --why W; h note gotcha G");
        w.sh("git config --unset handoff.language");
        w.file().lacks("Decisions");
        assert_eq!(
            w.column("h show --json", "notes", "kind"),
            ["status", "next", "decision", "gotcha"]
        );
        let shown = w.json("h show --json");
        assert_eq!(shown["notes"][2]["why"], "W");
        assert_eq!(shown["open_decisions"], "none");
    }
}

fn with_team_template(name: &str, text: &str) -> World {
    let w = World::new();
    w.sh("c 'Fix login'");
    w.write(".handoff.yml", "template: team\n");
    w.write(&format!("team/{name}.hbs"), text);
    w
}

#[test]
fn a_list_is_numbered_only_if_that_is_true() {
    let w = with_team_template("steps", "{{list lines.open.next numbered=false}}");
    w.sh("h next Ship");
    assert_eq!(w.out("h show --format steps"), "- Ship\n");
}

#[test]
fn a_team_adds_a_format() {
    let w = with_team_template(
        "standup",
        "\u{feff}{{branch}}:{{#each commits}} {{md subject}}{{/each}}\r\n",
    );
    assert_eq!(w.out("h show --format standup"), "main: Fix login\n");
}

#[test]
fn a_team_overrides_a_block() {
    let w = with_team_template("blocks/metadata", "Ask {{author}}");
    w.sh("h snapshot");
    w.file().has("Ask Dev");
}

#[test]
fn a_broken_template_is_named_with_its_line() {
    let w = with_team_template("pr", "fine\n{{#if a}}\n{{/each}}");
    assert_snapshot!(w.run("h show --format pr"), @r#"
    [stderr]
    error: team/pr.hbs:3: helper "if" was opened, but "each" is closing
    hint: mend the template, or remove it to use the built-in one
    [exit 2]
    "#);
}
