//! `finalize --from`.

use insta::assert_snapshot;

use crate::expect::Expect;
use crate::world::World;

const WRAP_UP: &str = "# Reviews\n\nStatus: API done\n\n## Done\n- Add the API\n- Load test\n\n\
    ## Next steps\n1. Point app.py at it\n2. Remove the mock in app.py\n\n\
    ## Decisions\n- Q1: No cache\n  - Why: p95 is 40 ms\n\n## Open decisions\n- Moderate reviews?\n  - Options: before; after\n";

fn at_work(wrap_up: impl AsRef<[u8]>) -> World {
    let w = World::new();
    w.sh("c one; h next 'Add the API'; h next 'Delete docs/a.md'; h ask 'Cache?'");
    w.write("../wrap-up.md", wrap_up);
    w
}

#[test]
fn one_call_closes_the_session_in_a_few_lines() {
    let w = at_work(WRAP_UP);
    w.sh("echo more >>f");
    assert_snapshot!(w.run("h finalize --from - <../wrap-up.md"), @r#"
    Left      uncommitted: `f`
    Open      Q2 Moderate reviews?
    Status    API done
    Next      N1 Point app.py at it
              N2 Remove the mock in app.py
              N4 Delete docs/a.md
    Finalized as …. It is only in this clone; `git handoff push` or `finalize --commit` shares it.
    [stderr]
    handoff: N2 is now N4
    "#);
    assert_eq!(w.notes("done"), ["Load test"]);
    assert_eq!(w.notes("topic"), ["Reviews"]);
    w.out("h resume")
        .has("Cache? → No cache — Why: p95 is 40 ms");
}

#[test]
fn a_repeat_changes_nothing() {
    let w = at_work(format!("{WRAP_UP}## Weather\nRainy\n"));
    w.sh("h finalize --from ../wrap-up.md");
    let first = w.json("h show --json")["notes"].clone();
    w.run("h finalize --from ../wrap-up.md")
        .stdout_has("Nothing has changed");
    assert_eq!(w.json("h show --json")["notes"], first);
    w.file().times("Rainy", 1);
}

#[test]
fn it_is_safe_to_repeat_where_the_git_directory_is_read_only() {
    let w = at_work(WRAP_UP);
    for _ in 0..2 {
        w.read_only("h finalize --from ../wrap-up.md").exits(0);
    }
    assert_eq!(
        w.notes("next"),
        [
            "Point app.py at it",
            "Remove the mock in app.py",
            "Delete docs/a.md"
        ]
    );
    assert_eq!(w.notes("decision"), ["No cache"]);
}

#[test]
fn a_file_as_people_save_it_gives_the_same() {
    let w = at_work(format!(
        "\u{feff}\r\n{}",
        WRAP_UP
            .replace("Next steps", "NEXT STEPS:")
            .replace('\n', "\r\n")
    ));
    w.sh("h finalize --from ../wrap-up.md")
        .lacks("could not place");
    assert_eq!(w.json("h show --json")["next"], "Point app.py at it");
}

#[test]
fn what_has_no_place_is_reported_and_kept() {
    let w = at_work(
        "Status: Fine\n\n## Done\n### Not verified\n- Large files\n\n## Weather\nRainy\n\n## Key context\n- Dates are ISO\n",
    );
    w.sh("h finalize --from ../wrap-up.md")
        .stderr_has("could not place \"Done / Not verified\", \"Weather\";");
    w.file()
        .has("- Done / Not verified: Large files\n- Weather: Rainy\n- Dates are ISO\n");
}

#[test]
fn a_refusal_saves_none_of_it() {
    for (ending, flags, cause) in [
        ("## Decisions\n- Q7: Never\n", "", "Q7, which is not open"),
        ("## Open decisions\nNone\n", "", "Q1 is still open"),
        ("## Done\n- N1\n", "", "by its number alone"),
        ("## Decisions\n- Redis\n", "--strict", "gives no reason"),
    ] {
        let w = at_work(format!("Status: Brand new\n\n{ending}"));
        w.exits(1, &format!("h finalize --from ../wrap-up.md {flags}"))
            .stderr_has(cause);
        w.file().lacks("Brand new");
    }
}

#[test]
fn an_empty_or_endless_text_is_refused() {
    let w = World::new();
    w.exits(1, "h finalize --from /dev/null")
        .stderr_has("empty");
    w.exits(1, "h finalize --from /dev/zero")
        .stderr_has("over 64 kB");
}

#[test]
fn the_skills_example_is_placed_whole() {
    let skill = include_str!("../../templates/SKILL.md");
    let example = skill
        .split("NOTES")
        .nth(1)
        .unwrap()
        .trim_start_matches('\'');
    let w = at_work(example);
    w.sh("h finalize --from ../wrap-up.md")
        .lacks("could not place")
        .lacks("warning");
    assert_eq!(w.notes("question"), ["Moderate reviews?"]);
}

#[test]
fn a_step_keeps_its_condition_and_its_code() {
    let w = at_work(
        "## Next steps\nOnly after the review:\n1. Migrate\n   ```sh\n   cd db  # slow\n     make\n   ```\n",
    );
    w.sh("h finalize --from ../wrap-up.md; h finalize --from ../wrap-up.md");
    w.out("h resume")
        .has("Next step: Only after the review: Migrate\n")
        .has("   cd db  # slow\n       make\n");
    w.file().times("make", 1);
}

#[test]
fn no_word_or_mark_changes_its_meaning() {
    let w = at_work(
        "## Status\n- [x] parser\n- [ ] exporter\n## Decisions\n- ~~Use MongoDB~~\n- Q3 revenue: in EUR\n- Q1: No\n  - Tried: memcached\n\
         ## Open decisions\nNone, except maybe the port\n## Blockers\nNone — but CI is slow\n",
    );
    w.sh("h finalize --from ../wrap-up.md");
    assert_eq!(w.notes("status"), ["[x] parser; [ ] exporter"]);
    assert_eq!(w.notes("decision"), ["Q3 revenue: in EUR", "No"]);
    w.file()
        .has("Decisions: ~~Use MongoDB~~")
        .has("Tried: memcached")
        .has("maybe the port")
        .has("but CI is slow");
}
