//! Nothing private leaves the clone, and no mistake is sent.

use crate::expect::Expect;
use crate::world::{FILE, ROT13, World, token};

#[track_caller]
fn stops_the_push(w: &World, script: &str) -> String {
    w.sh(&script.replace("TOKEN", &token()));
    let said = w.exits(1, "h push --work");
    w.sh("git ls-remote origin").lacks("refs/handoff");
    said.lacks(&token()).stderr
}

#[test]
fn a_secret_in_a_messages_bullet_stops_the_push() {
    stops_the_push(&World::new(), "c 'Work\n\n- use TOKEN'")
        .has("the message in the unpushed commit");
}

#[test]
fn a_secret_in_a_file_without_diffs_stops_the_push() {
    stops_the_push(
        &World::new(),
        "echo '*.json -diff' > .gitattributes; echo TOKEN > k.json; c work",
    )
    .has("k.json in the unpushed commit");
}

#[test]
fn a_secret_that_a_later_commit_removed_stops_the_push() {
    stops_the_push(&World::new(), "echo TOKEN > key; c oops; rm key; c tidy")
        .has("key in the unpushed commit");
}

#[test]
fn a_secret_added_in_a_merge_stops_the_push() {
    let script = "git switch -qc side; c side s; git switch -q main; c main; git merge -q --no-commit side; echo TOKEN > key; c merge";
    stops_the_push(&World::new(), script).has("key in the unpushed commit");
}

#[test]
fn a_secret_behind_a_replaced_commit_stops_the_push() {
    stops_the_push(
        &World::new(),
        "echo TOKEN > key; c oops; rm key; c tidy; git replace --graft HEAD HEAD~2",
    )
    .has("in the unpushed commit");
}

#[test]
fn a_secret_in_utf16_stops_the_push() {
    let w = World::new();
    w.write(
        "key.txt",
        format!("\u{feff}first\r\n{}", token())
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    stops_the_push(&w, "true").has("key.txt:2 holds what looks like a GitHub token");
}

#[test]
fn a_secret_that_the_remote_has_since_dropped_stops_the_push() {
    let w = World::new();
    stops_the_push(
        &w,
        "echo TOKEN > key; c oops; git push -q; git -C ../origin.git update-ref refs/heads/main main~",
    ).has("in the unpushed commit");
}

#[test]
fn a_secret_that_only_the_fetch_url_has_stops_the_push() {
    let script = "git clone -q --bare . ../fork.git; echo TOKEN > key; c oops; git push -q; git remote set-url --push origin ../fork.git";
    stops_the_push(&World::new(), script).has("in the unpushed commit");
}

#[test]
fn a_secret_that_the_remote_has_in_that_path_is_no_finding() {
    let w = World::new();
    w.sh(&format!(
        "echo key={} > fixture; c fixture; git push -q",
        token()
    ));
    w.clone_as("mate").sh("c 'Moves on'; git push -q");
    w.cd("app").sh(&format!(
        "echo renamed={0} > fixture; c edit; echo '  again={0}' > fixture; h push --work",
        token()
    ));
}

#[test]
fn a_known_secret_in_another_path_stops_the_push() {
    stops_the_push(
        &World::new(),
        "echo TOKEN > fixture; c fixture; git push -q; echo copy TOKEN > other",
    )
    .has("other:1");
}

#[test]
fn no_field_stores_or_prints_a_secret() {
    let w = World::new();
    let token = token();
    w.sh(&format!(
        "git config user.name {token}; echo x > {token}; h next One; h finalize --model {token} --skill {token}"
    ))
    .lacks(&token);
    w.sh("h; h resume; h show --json; h doctor; cat memory/*; find .git/handoff -type f -exec cat {} +").lacks(&token);
    w.exits(2, &format!("h status {token}"))
        .stderr_has("[masked]");
}

#[test]
fn a_password_given_to_run_is_not_stored_even_if_the_command_repeats_it() {
    let w = World::new();
    w.exits(
        1,
        "h run -- env 'DB_PASS=two words' CI=1 sh -c 'echo \"bad login: $DB_PASS\"; false'",
    );
    w.file()
        .has("DB_PASS=[masked]")
        .has("CI=1")
        .has("bad login: [masked]")
        .lacks("words");
}

/// A handoff that cites an ignored, a filtered and an ordinary file.
fn citing_private_files() -> World {
    let w = World::new();
    w.sh(&format!("{ROT13}; echo '*.env filter=rot' > .gitattributes; echo db.yml > .gitignore; echo pin > db.yml"));
    w.sh("echo '# TODO: teal' > a.env; c base; git push -q; echo '# TODO: mauve' >> a.env; h next 'See db.yml:1, a.env:1 and f:1'");
    w
}

#[test]
fn nothing_derived_from_an_ignored_or_filtered_file_leaves() {
    let ways_out = [
        "h push >&2; git -C ../origin.git show refs/handoff/main:HANDOFF.md",
        "h finalize --commit >&2; cat memory/handoffs/*",
        "h show",
        "git add -f memory/HANDOFF.md; h snapshot >&2; cat memory/HANDOFF.md",
    ];
    for way_out in ways_out {
        let sent = citing_private_files()
            .out(way_out)
            .lacks("teal")
            .lacks("mauve")
            .lacks("a.env` (+");
        let anchors = sent
            .lines()
            .find(|line| line.starts_with("anchors:"))
            .unwrap()
            .to_owned();
        anchors.has(r#""path":"f""#).lacks("db.yml").lacks("a.env");
    }
}

#[test]
fn drift_in_an_ignored_file_is_still_seen_in_this_clone() {
    citing_private_files()
        .sh("h push; echo other > db.yml; h resume")
        .stdout_has("The line at `db.yml:1` has changed");
}

#[test]
fn a_handoff_at_a_filtered_path_travels_through_the_filter() {
    let w = World::new();
    w.sh(&format!(
        "{ROT13}; echo 'memory/** filter=rot' > .gitattributes; c rules; git push -q; h next 'Paint it teal'; h push"
    ));
    w.objects_of("origin").lacks("teal");
    w.clone_as("laptop")
        .exits(1, "h pull")
        .stderr_has("filter rot, which is not set up");
    w.sh(&format!("{ROT13}; h pull"));
    assert_eq!(w.notes("next"), ["Paint it teal"]);
}

fn after_a_rewrite() -> World {
    let w = World::new();
    w.sh("h next Shared; h push");
    w.write(FILE, "## Next steps\n- Mine\n");
    w
}

#[test]
fn a_rewrite_that_lost_notes_stops_the_push_even_if_a_hook_saw_it_first() {
    let w = after_a_rewrite();
    w.sh("c work");
    w.exits(1, "h push")
        .stderr_has("1 open note vanished")
        .stderr_has("\"Shared\"")
        .stderr_has("git handoff restore");
    w.objects_of("origin").lacks("Mine");
}

#[test]
fn a_second_push_confirms_a_rewrite() {
    let w = after_a_rewrite();
    w.exits(1, "h push");
    w.sh("h push");
    w.objects_of("origin").has("Mine");
}

#[test]
fn neither_a_dry_run_nor_sync_confirms_a_rewrite() {
    let w = after_a_rewrite();
    w.exits(1, "h push --dry-run");
    w.sh("git config handoff.sync true; h finalize; h next More; h finalize")
        .stderr
        .times("vanished", 2);
    w.objects_of("origin").lacks("Mine");
}

#[test]
fn undoing_a_rewrite_frees_the_push() {
    let w = after_a_rewrite();
    let said = w.exits(1, "h push --dry-run");
    w.sh(said
        .stderr
        .lines()
        .find_map(|line| line.split("to undo the rewrite: ").nth(1))
        .unwrap());
    w.sh("h push");
}

fn with_an_arriving_path() -> World {
    let w = World::new();
    w.write("NOTES.md", "my private notes\n");
    w.sh("echo NOTES.md >> .git/info/exclude");
    w.clone_as("mate")
        .sh("echo 'path: NOTES.md' > .handoff.yml; c settings; git push -q");
    w.cd("app")
        .sh("git pull -q")
        .stderr_has("it was left alone");
    w
}

#[test]
fn a_path_from_the_team_does_not_take_over_a_private_file() {
    let w = with_an_arriving_path();
    for command in ["push", "push --work", "next step", "snapshot"] {
        w.exits(1, &format!("h {command}"))
            .stderr_has("git handoff install");
    }
    w.exits(1, "h doctor").stdout_has("git handoff install");
    w.sh("c work; git switch -qc other; h install --dry-run; c more");
    assert_eq!(w.read("NOTES.md"), "my private notes\n");
    w.sh("cat .git/handoff/branches/*/latest.md")
        .lacks("my private");
}

#[test]
fn install_accepts_the_teams_path() {
    let w = with_an_arriving_path();
    w.sh("h install --method files; h next step");
    w.read("NOTES.md").has("my private notes").has("step");
}

#[test]
fn a_file_that_the_tool_made_at_the_teams_path_stays_its_own_through_a_rewrite() {
    let w = World::new();
    w.sh("echo 'path: NOTES.md' > .handoff.yml; c settings; printf '## Next steps\\n- Typed\\n' > NOTES.md");
    assert_eq!(w.notes("next"), ["Typed"]);
}

#[test]
fn a_path_that_comes_back_does_not_take_over_a_new_private_file() {
    let w = World::new();
    w.sh("echo 'path: NOTES.md' > .handoff.yml; h snapshot; rm NOTES.md; echo 'path: OTHER.md' > .handoff.yml; h snapshot");
    w.sh("echo private > NOTES.md; echo 'path: NOTES.md' > .handoff.yml");
    w.exits(1, "h push").stderr_has("it was left alone");
}

#[test]
fn a_hash_from_before_a_file_was_ignored_or_filtered_does_not_leave() {
    for rule in [
        "echo db.yml > .gitignore",
        "echo 'db.yml filter=rot' > .gitattributes",
    ] {
        let w = World::new();
        w.sh(&format!(
            "{ROT13}; echo pin > db.yml; h run -- true; h finalize"
        ));
        let key = w.whole_file().split(r#""db.yml":"#).nth(1).unwrap()[..9].to_owned();
        w.sh(&format!("{rule}; h push"));
        w.objects_of("origin").lacks(&key);
    }
}

#[test]
fn a_rewrite_of_a_tracked_handoff_stops_the_push() {
    let w = World::new();
    w.sh("h next Shared; git add -f memory/HANDOFF.md; git commit -qm track; h push");
    w.write(FILE, "## Next steps\n- Mine\n");
    w.exits(1, "h push").stderr_has("1 open note vanished");
}

#[test]
fn a_filtered_handoff_is_not_committed_unfiltered() {
    let w = World::new();
    w.sh(&format!(
        "{ROT13}; echo 'memory/HANDOFF.md filter=rot' > .gitattributes; c rules; h next One"
    ));
    w.exits(1, "h finalize --commit")
        .stderr_has("memory/handoffs/** filter=rot");
}

#[test]
fn a_secret_in_a_file_name_stops_the_push() {
    stops_the_push(
        &World::new(),
        "c add keys/TOKEN; git rm -q -r keys; c remove",
    )
    .has("the file name keys/[masked]");
}

#[test]
fn a_shared_handoff_does_not_call_the_withheld_working_directory_unrecorded() {
    let w = World::new();
    w.sh("c work; h push --dry-run")
        .stdout
        .has("**Author:**")
        .lacks("Working directory");
}
