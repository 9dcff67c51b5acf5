//! Recorded checks, quality gates and drift.

use crate::world::{Expect, FILE, World, token};

fn drift(w: &World) -> String {
    let all = w.json("h resume --json");
    all["drift"]
        .as_array()
        .unwrap()
        .iter()
        .map(|drift| {
            format!(
                "{}: {}\n",
                drift["kind"].as_str().unwrap(),
                drift["message"].as_str().unwrap()
            )
        })
        .collect::<Vec<_>>()
        .concat()
}

#[test]
fn a_check_stays_current_until_the_content_changes() {
    let w = World::new();
    let check = || w.json("h show --json")["checks"][0].clone();
    let ran = w.run("git config core.autocrlf true; printf 'a\\r\\n' > crlf; for n in $(seq 30); do echo $n > n$n; done; h run -- sh -c 'echo \"test a::b ... FAILED\"; echo err >&2; exit 7'");
    assert_eq!(
        (ran.code, ran.out.as_str(), ran.err.starts_with("err\n")),
        (7, "test a::b ... FAILED\n", true)
    );
    assert_eq!(
        (&check()["failed_tests"][0], &check()["exit"]),
        (&"a::b".into(), &7.into())
    );
    w.sh("git add n1; git commit -qm part");
    assert_eq!(check()["current"], true);
    w.sh("git add -A; git commit -qm rest; git commit -q --amend -m reworded; echo more >> n9");
    assert_eq!(
        (&check()["current"], &check()["changed_since"]),
        (&false.into(), &serde_json::json!(["n9"]))
    );
    w.sh("git checkout -q n9");
    assert_eq!(check()["current"], true);
    w.exits(127, "h run -- 'no such program'").has("sh -c");
}

#[test]
fn huge_output_passes_through_whole_and_is_not_stored() {
    let w = World::new();
    assert_eq!(
        w.run("h run -- sh -c 'head -c 30000000 /dev/zero | tr \"\\0\" x; exit 1' | wc -c")
            .out
            .trim(),
        "30000000"
    );
    assert!(w.file().len() < 4000);
    w.sh("h run -- yes | head -n 1").has("interrupted");
}

#[test]
fn each_rule_finds_its_line() {
    let w = World::new();
    w.sh("c add src/old.rs; c add src/deep/kept.rs; git rm -q src/old.rs; git commit -qm remove");
    let lines = [
        ("# Theirs", "no-status open-decisions"),
        (&*format!("Use {}", token()), "secret"),
        (
            &*format!("Use {} <!-- handoff:allow-secret -->", token()),
            "",
        ),
        ("<!-- handoff:begin commits -->", "unpaired-marker"),
        (
            "All tests pass. See `kept.rs`, `dist/out.js` and `src/old.rs`.",
            "unverified-claim stale-path",
        ),
        (
            "We deleted `src/old.rs`; data is in /home/me/data",
            "home-path",
        ),
        ("## Next steps", ""),
        ("- Continue working on the parser", "vague-step"),
        ("- [Describe the step]", "placeholder"),
        ("## Requirements", ""),
        ("- Must use Postgres", ""),
        ("## Decisions", ""),
        ("- Use Postgres", "no-reason requirement-and-decision"),
        ("- Dropped the cache — it leaked memory", ""),
        ("<<<<<<< ours", "conflict-markers"),
        (">>>>>>> theirs", ""),
    ];
    w.write("../theirs.md", lines.map(|line| line.0).join("\n"));
    let found = w.json("h check ../theirs.md --json");
    for ((_, expected), number) in lines.iter().zip(1..) {
        let rules = found["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|finding| finding["line"] == number);
        assert_eq!(
            rules
                .map(|finding| finding["rule"].as_str().unwrap())
                .collect::<Vec<_>>()
                .join(" "),
            *expected,
            "line {number}"
        );
    }
    w.exits(1, "cd ..; h check theirs.md")
        .has("theirs.md:2: error:")
        .has("fix:")
        .lacks(&token());
}

#[test]
fn only_strict_stops_at_a_warning_and_a_run_backs_a_claim() {
    let w = World::new();
    w.sh("h note status 'Tests pass'; h next 'Run `make lint` on f'; h ask --none; h check")
        .has("unverified-claim");
    w.exits(1, "h check --strict");
    w.exits(1, "h finalize --strict").has("not finalized");
    w.sh("h run -- true; h check --strict; h finalize --strict")
        .has("Finalized");
}

#[test]
fn secrets_are_masked_when_generated_and_never_leave_when_typed() {
    let w = World::new();
    let token = token();
    w.sh(&format!("echo '# TODO: {token}' > todo; c 'Use {token}\n\nNext: rotate {token}'; h run -- sh -c 'echo {token}; false' || :; h finalize"));
    w.sh("cat memory/*; find .git/handoff -type f -exec cat {} +")
        .has("[masked]")
        .lacks(&token);
    w.sh(&format!("h ask 'Keep {token}?'; c more; h; h resume; h show; h show --json; h show --format pr; h search keep; h finalize")).lacks(&token);
    w.sh(&format!("git switch -qc side; h ask 'Is it still safe for us to use {token}?'; h drop Q1; git switch -q main; git branch -qD side; h")).has("Stranded").lacks("ghp_");
    w.file().has(&token);
    for command in [
        "h push",
        "h finalize --commit",
        &format!("h remember gotcha {token} --why so"),
    ] {
        w.exits(1, command).has("looks like a GitHub token");
    }
    w.is_clean();
}

#[test]
fn drift_follows_cited_lines_and_files() {
    let w = World::new();
    w.sh("mkdir src; n=0; for f in moved changed renamed deleted loose same; do n=$((n+100)); seq $n $((n+20)) > src/$f.rs; done; c files
          h next 'Fix src/moved.rs:5, changed.rs:5, `src/renamed.rs:5`, src/deleted.rs, src/loose.rs and src/same.rs:5'; h run -- true; h finalize");
    w.sh("h resume").has("No drift");
    w.sh("(echo new; cat src/moved.rs) > t; mv t src/moved.rs; sed s/204/x/ src/changed.rs > t; mv t src/changed.rs; echo end >> src/same.rs
          git mv src/renamed.rs src/mid.rs; git rm -q src/deleted.rs; c one; git mv src/mid.rs src/last.rs; echo x >> src/last.rs; c two; mv src/loose.rs src/free.rs");
    let found = drift(&w)
        .has("commits: 2 commits by Dev")
        .has("moved: `src/moved.rs:5` moved to line 6")
        .has("changed: The line at `src/changed.rs:5`");
    let found = found
        .has("`src/last.rs:5`")
        .has("deleted: `src/deleted.rs`")
        .has("renamed to `src/free.rs`")
        .has("check: ")
        .lacks("`src/same.rs");
    assert_eq!(drift(&w), found, "reading consumes nothing");
}

#[test]
fn drift_is_right_in_another_clone_after_a_rebase() {
    let w = World::new();
    w.sh("seq 20 > a; c base; git push -q; git switch -qc topic; c mine b; echo wip > wip; h next 'Fix a:10'; h finalize; cp memory/HANDOFF.md ../copy; rm wip
          git switch -q main; (echo 0; seq 20) > a; git add -A; git commit -qm upstream --date=2099-01-01T00:00:00; git switch -q topic; git rebase -q main; git push -q origin topic");
    drift(&w)
        .has("rewritten: ")
        .has("1 commit by Dev")
        .lacks("mine");
    w.sh("git clone -q --no-local -b topic ../origin.git ../far; mkdir ../far/memory; cp ../copy ../far/memory/HANDOFF.md");
    drift(w.cd("far"))
        .has("rewritten: ")
        .has("upstream")
        .has("`a:10` moved to line 11")
        .has("work: Uncommitted work from then is not in this tree: wip");
}

#[test]
fn the_brief_fits_any_budget_and_says_what_it_left_out() {
    let w = World::new();
    w.sh("h note status 'Half done'; h next 'First step'; h ask 'Cache?'; h note correction 'Cents, not euros'");
    let ideas: Vec<_> = (0..400)
        .map(|n| format!("- Idea number {n}, at some length 日本語\n"))
        .collect();
    w.edit(
        FILE,
        "## 6.",
        &format!(
            "### Ideas\n\n{}\n## Odd section\n\nOdd words.\n\n## 6.",
            ideas.concat()
        ),
    );
    for budget in [200, 350, 1000, 9000] {
        let brief = w
            .run(&format!("h resume --budget {budget}"))
            .out
            .has("First step")
            .has("Left out")
            .has(FILE);
        assert!(brief.chars().count() <= budget, "{brief}");
    }
    let brief = w.run("h resume").out;
    assert!(
        [
            "Half done",
            "First step",
            "No drift",
            "Cache?",
            "Cents",
            "Idea number 0",
            "Odd words"
        ]
        .map(|part| brief.find(part).unwrap())
        .is_sorted()
    );
}
