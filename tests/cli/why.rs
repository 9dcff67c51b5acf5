//! `why` links a line to its reasons by evidence, whatever git has done to its commit.

use insta::assert_snapshot;

use crate::expect::{Expect, steady};
use crate::world::World;

/// The branch `leeway` has two finalized sessions, which wrote `clock.py` lines 1-12 and 13-24. Main has moved on.
fn two_sessions() -> World {
    let w = World::new();
    w.sh("git switch -qc leeway
          seq -f 'accept_stamp(offset=%g)' 12 > clock.py; git add clock.py; git commit -qm 'Allow skew'
          h decide 'Accept future stamps' --why 'hosts differ' --over refusing
          h finalize --yes --status One --no-open-decisions
          seq -f 'log_the_drift(level=%g)' 12 >> clock.py; git commit -qam 'Log drift'
          h decide 'Log every drift' --why 'support asked'
          h finalize --yes --status Two --no-open-decisions
          git push -qu origin HEAD; h push");
    w.clone_as("Ben").sh("c other other.txt; git push -q");
    w
}

/// Ben lands the branch and deletes it, and we are in a new clone.
fn landed_by(merge: &str) -> World {
    let w = two_sessions();
    w.sh(&format!("{merge}; git push -q origin main :leeway"));
    w.sh("cd; git clone -q --no-local origin.git new");
    w.cd("new").sh("h pull --all");
    w
}

const SQUASH: &str = "git merge -q --squash origin/leeway; git commit -qm 'Skew (#1)'";

#[track_caller]
fn reasons(w: &World, place: &str) -> Vec<String> {
    w.column(&format!("h why {place} --json"), "reasons", "text")
}

#[test]
fn a_reason_comes_with_its_author_branch_and_commit() {
    assert_snapshot!(steady(&landed_by(SQUASH).out("h why clock.py:3")), @"
    Accept future stamps: hosts differ. Rejected: refusing.
      Dev, …, on leeway; merged as …. The line has not changed since.
    ");
}

#[test]
fn each_line_keeps_its_own_session_however_the_branch_landed() {
    for merge in [
        SQUASH,
        "git merge -q --no-ff origin/leeway",
        "git cherry-pick ..origin/leeway",
        "git merge -q --squash origin/leeway; echo 'one_more()' >> clock.py; git commit -qam Edited",
    ] {
        let w = landed_by(merge);
        assert_eq!(
            reasons(&w, "clock.py:3"),
            ["Accept future stamps"],
            "{merge}"
        );
        assert_eq!(reasons(&w, "clock.py:20"), ["Log every drift"], "{merge}");
    }
}

#[test]
fn a_renamed_file_keeps_its_reasons() {
    let w = landed_by(SQUASH);
    w.sh("mkdir src; git mv clock.py src/time.py; git commit -qm Rename");
    assert_eq!(reasons(&w, "src/time.py:3"), ["Accept future stamps"]);
}

#[test]
fn a_staged_rename_keeps_the_reasons_that_name_the_file() {
    let w = World::new();
    w.sh("c one clock.py; h decide 'Keep clock.py in UTC' --why 'hosts differ'; git mv clock.py time.py");
    assert_eq!(reasons(&w, "time.py"), ["Keep clock.py in UTC"]);
}

#[test]
fn a_path_with_no_extension_counts_where_it_is_given_as_one() {
    let w = World::new();
    w.sh("c one Makefile; h finalize --yes --status One --no-open-decisions; c two; h note failed Caching --why 'no gain' --path Makefile");
    assert_eq!(reasons(&w, "Makefile"), ["Caching"]);
}

#[test]
fn lines_moved_to_another_file_keep_their_reasons() {
    let w = landed_by(SQUASH);
    w.sh("tail -n 12 clock.py >> other.txt; head -n 12 clock.py > rest; mv rest clock.py; git commit -qam Move");
    assert_eq!(reasons(&w, "other.txt:6"), ["Log every drift"]);
}

#[test]
fn uncommitted_lines_above_do_not_shift_the_answer() {
    let w = landed_by(SQUASH);
    w.write("clock.py", "# new\n".repeat(12) + &w.read("clock.py"));
    assert_eq!(reasons(&w, "clock.py:15"), ["Accept future stamps"]);
    w.sh("h why clock.py:1").stdout_has("not committed yet");
}

#[test]
fn an_edited_line_shows_its_old_reason_as_an_earlier_one() {
    let w = landed_by(SQUASH);
    w.edit("clock.py", "offset=3)", "offset=33)");
    w.sh("git commit -qam Tune");
    assert!(reasons(&w, "clock.py:3").is_empty());
    let answer = w.out("h why clock.py:3");
    answer
        .has("earlier version")
        .has("hosts differ")
        .has("has changed since");
}

#[test]
fn a_commit_of_the_same_minute_gets_no_reason() {
    assert_snapshot!(steady(&landed_by(SQUASH).out("h why other.txt:1")), @"
    No reason is recorded for this line.
      It is from … (Ben, …): other
    ");
}

#[test]
fn a_whole_file_has_the_reasons_of_all_its_sessions() {
    let mut all = reasons(&landed_by(SQUASH), "clock.py");
    all.sort();
    assert_eq!(all, ["Accept future stamps", "Log every drift"]);
}

#[test]
fn a_note_that_cites_the_line_comes_first() {
    let w = landed_by(SQUASH);
    w.sh("h note gotcha 'clock.py:3 runs at import'");
    assert_eq!(
        reasons(&w, "clock.py:3"),
        ["clock.py:3 runs at import", "Accept future stamps"]
    );
    assert_eq!(reasons(&w, "clock.py:4"), ["Accept future stamps"]);
}

#[test]
fn lasting_memory_and_the_commits_own_reason_count() {
    let w = World::new();
    w.sh("echo 'cents = 1' > price.py; git add price.py; git commit -qm 'Count cents' -m 'Floats lost one.'");
    w.clone_as("Ben").sh("git pull -q ../app main; h remember gotcha 'price.py is generated' --why 'a script writes it'");
    w.out("h why price.py:1")
        .has("Floats lost one")
        .has("price.py is generated");
}

#[test]
fn a_withdrawn_decision_is_no_reason() {
    let w = World::new();
    w.sh("git switch -qc topic; c one new.txt; h decide 'Use tabs' --why habit; h decide 'Use spaces' --why style; h drop tabs");
    assert_eq!(reasons(&w, "new.txt:1"), ["Use spaces"]);
}

#[test]
fn an_answer_from_another_clone_is_a_reason_for_the_askers_work() {
    let w = World::new();
    w.sh("git switch -qc leeway; c skew clock.py; h ask 'Default leeway?'; git push -qu origin HEAD; h push");
    w.clone_as("Ben").sh("h pull --all; h decide --branch leeway 1 '30 seconds' --why 'drift was 12'; h push --branch leeway");
    w.cd("app").sh("h pull");
    assert_eq!(
        w.column("h why clock.py:1 --json", "reasons", "author"),
        ["Ben"]
    );
}

#[test]
fn a_place_that_does_not_exist_is_named() {
    let w = World::new();
    w.exits(2, "h why gone.py:1").stderr_has("no file gone.py");
    w.exits(2, "h why f:9").stderr_has("f has 1 line");
}

#[test]
fn a_merged_branchs_reasons_outlive_the_reuse_of_its_name() {
    let w = landed_by(SQUASH);
    w.sh("git switch -qc leeway; c again again.txt; h next Anew; h push")
        .stdout_has("moves to refs/handoff/leeway@");
    assert_eq!(w.notes("next"), ["Anew"]);
    w.clone_as("Cy").sh("h pull --all");
    assert_eq!(reasons(&w, "clock.py:3"), ["Accept future stamps"]);
}

#[test]
fn a_deleted_branchs_folder_is_not_mixed_with_a_namesakes_handoff() {
    let w = landed_by(SQUASH);
    w.sh("git switch -qc leeway; c again again.txt; h note status Anew; h push");
    w.cd("app")
        .sh("git switch -q main; git pull -qp; git branch -qD leeway; h pull --all");
    w.out("h list").has("Anew");
}

#[test]
fn an_abandoned_branch_with_the_same_small_change_does_not_take_the_credit() {
    let w = World::new();
    w.sh("git switch -qc dropped; echo 'limit = 5' > conf; git add conf; git commit -qm Try; h decide Abandoned --why a
          git switch -q main; echo 'limit = 5' > conf; git add conf; git commit -qm Set --date=2020-01-01T00:00; h decide Real --why b");
    assert_eq!(reasons(&w, "conf:1"), ["Real", "Abandoned"]);
    assert_eq!(
        w.column("h why conf:1 --json", "reasons", "evidence"),
        ["session", "same_change"]
    );
}

#[test]
fn a_drop_on_an_unmerged_branch_leaves_mains_reason() {
    let w = World::new();
    w.sh("c one conf; h decide 'Keep conf small' --why speed
          git switch -qc try; c two other; h drop 'Keep conf small'; h next 'See conf'; git switch -q main");
    assert_eq!(reasons(&w, "conf:1"), ["Keep conf small"]);
}

#[test]
fn a_line_that_memory_cites_is_followed_when_it_moves() {
    let w = World::new();
    w.sh("seq -f 'line %g' 9 > a.py; git add a.py; git commit -qm Add; h finalize --yes --status S --no-open-decisions
          h remember gotcha 'Order matters at a.py:3' --why w; git add memory; git commit -qm Remember
          (seq 2; cat a.py) > new; mv new a.py; git commit -qam Shift");
    assert_eq!(
        w.column("h why a.py:5 --json", "reasons", "evidence"),
        ["cites_line"]
    );
    w.out("h why a.py:3 --json").lacks("cites_line");
}

#[test]
fn a_line_that_was_indented_has_changed() {
    let w = landed_by(SQUASH);
    w.sh("sed 's/^/    /' clock.py > new; mv new clock.py; git commit -qam Indent");
    w.out("h why clock.py:3").has("The line has changed since");
}

#[test]
fn a_note_about_other_files_comes_after_the_commits_own_reason() {
    let w = World::new();
    w.sh("c zero other.py; echo x > a.py; git add a.py; git commit -qm Add -m 'Because callers need it.'
          h decide 'Leave other.py alone' --why frozen");
    assert_eq!(reasons(&w, "a.py:1"), ["Add", "Leave other.py alone"]);
}

#[test]
fn a_reason_survives_a_rewrite_of_its_commit_in_a_later_session() {
    for rewrite in [
        "echo more >> clock.py; git commit -qa --amend -m 'After review'",
        "git reset -q HEAD~; cp clock.py ~/all; head -n 18 ~/all > clock.py; git commit -qam 'First half'; cp ~/all clock.py; git commit -qam 'Second half'",
        "git reset -q --soft main; echo more >> clock.py; git commit -qam 'All in one'",
        "git commit -q --amend -m Reworded; h finalize -y; echo more >> clock.py; git commit -qa --amend -m Again; git pull -q --rebase origin main",
    ] {
        let w = two_sessions();
        w.cd("app").sh(rewrite);
        assert_eq!(reasons(&w, "clock.py:22"), ["Log every drift"], "{rewrite}");
        assert_eq!(
            reasons(&w, "clock.py:3"),
            ["Accept future stamps"],
            "{rewrite}"
        );
        w.sh("git push -qf; h push; cd; git clone -q --no-local -b leeway origin.git new");
        w.cd("new").sh("h pull --all");
        assert_eq!(
            reasons(&w, "clock.py:22")[0],
            "Log every drift",
            "{rewrite}"
        );
    }
}

#[test]
fn other_code_in_the_place_of_a_discarded_commit_does_not_get_its_reasons() {
    let w = two_sessions();
    w.cd("app").sh("git reset -q --hard HEAD~; seq -f 'count(%g)' 12 >> clock.py; git commit -qam 'Count instead'");
    assert_eq!(reasons(&w, "clock.py:22"), [""; 0]);
}

#[test]
fn a_line_that_an_amend_has_added_does_not_get_the_earlier_sessions_reasons() {
    let w = two_sessions();
    w.cd("app")
        .sh("echo more >> clock.py; git commit -qa --amend -m 'After review'");
    assert_eq!(reasons(&w, "clock.py:25"), [""; 0]);
}

#[test]
fn a_teammate_tells_sessions_apart_whose_own_commits_were_never_pushed() {
    let w = World::new();
    w.sh("git switch -qc t
          for name in a b; do seq -f \"$name(%g)\" 6 > $name; git add -A; git commit -qm $name; h decide \"Of $name\" --why so; h finalize -y; done
          git reset -q --soft main; git commit -qm Squashed; c later; h decide Later --why so; git push -qu origin t; h push
          cd; git clone -q --no-local -b t origin.git new; cd new; h pull --all");
    for clone in ["app", "new"] {
        assert_eq!(reasons(w.cd(clone), "a:2"), ["Of a"]);
        assert_eq!(reasons(&w, "b:2"), ["Of b"]);
    }
}
