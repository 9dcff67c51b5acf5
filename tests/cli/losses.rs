//! Nothing is lost, or passed off as done, without a word.

use crate::expect::Expect;
use crate::world::{FILE, World};

const FOUR_NOTES: &str =
    "h next 'Step A'; h next 'Step B'; h note blocker 'No staging'; h ask 'Cache?'";

/// Writes the file anew, as a model does that copies the closing comment.
fn rewrite(w: &World) {
    let file = w.file();
    let state = &file[file.find("<!-- handoff:state").unwrap()..];
    w.write(
        FILE,
        format!("# Handoff\n\n## Next steps\n- Step C\n\n{state}"),
    );
}

#[test]
fn a_rewrite_that_keeps_the_state_comment_closes_nothing_unasked() {
    let w = World::new();
    w.sh(&format!("{FOUR_NOTES}; h push"));
    w.clone_as("laptop").sh("h pull");
    rewrite(&w);
    w.exits(1, "h push").stderr_has("4 open notes vanished");
    w.sh("h push");
    w.cd("app").sh("h pull");
    assert_eq!(w.notes("next"), ["Step C"]);
}

#[test]
fn a_rewrite_of_a_file_that_is_behind_closes_nothing() {
    let w = World::new();
    w.sh(&format!(
        "{FOUR_NOTES}; git worktree add -qf ../tree main; cd ../tree; h note idea Later"
    ));
    rewrite(&w);
    assert_eq!(w.notes("blocker"), ["No staging"]);
}

#[test]
fn deleting_a_line_or_two_still_closes_them() {
    let w = World::new();
    w.sh(FOUR_NOTES);
    w.edit(FILE, "1. [ ] Step A\n2. [ ] Step B\n", "");
    w.sh("h push").lacks("vanished");
}

#[test]
fn a_missing_latest_copy_comes_back_from_the_drafts() {
    let w = World::new();
    w.sh("git switch -qc topic; h next Kept; git switch -q main; rm .git/handoff/branches/topic-*/latest.md");
    w.out("h show topic").has("Kept");
    w.sh("git switch -q topic").stderr_has("newest draft");
    assert_eq!(w.notes("next"), ["Kept"]);
}

#[test]
fn passing_checks_never_push_out_a_failing_one() {
    let w = World::new();
    w.exits(1, "h run -- false");
    w.sh("for n in $(seq 8); do h run -- echo $n; done; h push");
    w.out("h status")
        .has("`false`")
        .has("`echo 8`")
        .lacks("`echo 3`");
    w.clone_as("laptop")
        .sh("for n in $(seq 8); do h run -- true $n; done; h pull");
    w.out("h resume").has("`false`");
}

/// The 28-bit keys of these two steps are the same.
const ALIKE: [&str; 2] = ["Fix ticket 18646", "Fix ticket 25523"];

#[test]
fn two_notes_with_one_key_are_both_kept_however_they_come() {
    let [one, two] = ALIKE;
    for first_then_second in [
        format!("h next '{one}'; h next '{two}'"),
        format!("c 'Work\n\nNext: {one}\nNext: {two}'"),
        format!(
            "h next '{one}'; git switch -qc side; h drop 1; h next '{two}'; h next '{one}'; git switch -q main; h merge side"
        ),
        format!(
            "h next '{two}'; h push; git clone -q ../origin.git ../laptop; cd ../laptop; h next '{one}'; h push; cd ../app; h pull"
        ),
    ] {
        let w = World::new();
        w.sh(&first_then_second);
        let mut steps = w.notes("next");
        steps.sort();
        assert_eq!(steps, ALIKE, "{first_then_second}");
    }
}

#[test]
fn deleting_one_of_two_notes_with_one_key_leaves_the_other_its_record() {
    let [one, two] = ALIKE;
    let w = World::new();
    w.sh(&format!("h next '{one}'; h next '{two}'"));
    let ids = w.column("h show --json", "notes", "id");
    w.edit(FILE, &format!("2. [ ] {two}\n"), "");
    assert_eq!(w.column("h show --json", "notes", "id"), ids[..1]);
}

#[test]
fn an_interrupted_commit_of_the_handoff_can_be_run_again() {
    for again in ["", "--status Later"] {
        let w = World::new();
        w.hook("pre-commit", "kill -KILL $(cat ~/pid); exit 1");
        w.sh("h next One");
        w.attempt("echo $$ > ~/pid; exec git-handoff finalize --yes --commit");
        w.sh("while test -e .git/index.lock; do sleep 0.1; done; rm .git/hooks/pre-commit");
        w.sh(&format!("h finalize --yes --commit {again}"))
            .stdout_has("Committed");
        w.out("git ls-tree -r --name-only HEAD")
            .times("memory/handoffs/", 1);
        w.is_clean();
    }
}

#[test]
fn a_memory_or_a_committed_handoff_that_cannot_be_read_is_named() {
    for damage in [r"printf 'caf\351\n' >> $f", "seq 2000000 >> $f"] {
        let w = World::new();
        w.sh("h remember gotcha Cents --why floats; h finalize --yes --commit");
        w.sh(&format!(
            "for f in memory/gotcha-* memory/handoffs/*; do {damage}; done"
        ));
        w.run("h search cents").stderr_has("memory/gotcha-cents-");
        w.run("h resume").either_has("memory/gotcha-cents-");
        w.run("h doctor").stdout_has("memory/gotcha-cents-");
        w.run("h log").stderr_has("memory/handoffs/handoff-");
    }
}

#[test]
fn a_damaged_object_is_named() {
    for reader in ["gix", "git"] {
        let w = World::new();
        let id = w.out("c second g; git rev-parse HEAD:g");
        let (folder, name) = id.trim().split_at(2);
        w.sh(&format!(
            "f=.git/objects/{folder}/{name}; rm -f $f; echo garbage > $f"
        ));
        w.run(&format!("GIT_HANDOFF_READER={reader} git handoff status"))
            .either_has(id.trim());
    }
}

#[test]
fn an_impossible_date_in_the_state_is_refused() {
    let w = World::new();
    w.sh("h next One");
    w.whole_file();
    w.edit(FILE, r#""started":"20"#, r#""started":"-2620"#);
    w.run("h resume")
        .stderr_has("impossible date")
        .lacks("panicked");
}

#[test]
fn an_impossible_date_of_a_note_or_a_commit_counts_as_unknown() {
    let w = World::new();
    w.sh("h next One; git commit -q --allow-empty --date '@9223372036854775000 +0000' -m 'Far\n\nNext: Two' || :");
    w.sh("sed -E 's/ [0-9]{10} Dev/ -9223372036854775808 Dev/' memory/HANDOFF.md > ../new; rm -r .git/handoff; cp ../new memory/HANDOFF.md");
    w.sh("h resume; h list; h search one; h status")
        .stdout_has("One");
}

#[test]
fn yaml_aliases_that_multiply_are_refused() {
    let w = World::new();
    let yaml = format!(
        "a: &a [{}]\nb: [{}]\n",
        "x,".repeat(2000),
        "*a,".repeat(2000)
    );
    w.write("memory/other.md", format!("---\n{yaml}---\n"));
    w.run("h search x").stderr_has("aliases");
    w.write(".handoff.yml", yaml);
    w.exits(2, "h status").stderr_has("aliases");
}

#[test]
fn promoting_many_notes_that_start_alike_keeps_each() {
    let w = World::bare_bones();
    // Among so many, some share the five digits of the hash in a file's name.
    let decisions: Vec<_> = (0..4000)
        .map(|n| format!("- Keep the one long and very ordinary start of every decision {n}\n  - Why: it is needed\n"))
        .collect();
    w.write(FILE, format!("## Decisions\n{}", decisions.concat()));
    w.run("h remember --promote");
    assert_eq!(w.out("ls memory | grep -c ^decision-"), "4000\n");
}

#[test]
fn ctrl_c_during_a_commit_of_the_handoff_leaves_nothing_staged() {
    let w = World::new();
    w.hook("pre-commit", "kill -INT $(cat ~/pid) $PPID");
    w.sh("h next One");
    w.attempt("echo $$ > ~/pid; exec git-handoff finalize --yes --commit")
        .exits(1);
    w.is_clean();
}
