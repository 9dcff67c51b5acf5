//! `pull --all`, `list`, and questions that are answered from another branch.

use insta::assert_snapshot;

use crate::expect::{Expect, steady};
use crate::world::World;

/// Dev has shared the branch `leeway` with a question for Ben, and we are in Ben's clone.
fn asked_of_ben() -> World {
    let w = World::new();
    w.sh("git switch -qc leeway; c skew clock; c drift clock
          h ask 'Default leeway?' --option 0 --option 30 --impact 'Blocks the release' --to ben
          h finalize --yes --status 'Skew works'; git push -qu origin HEAD; h push");
    w.clone_as("Ben").sh("h pull --all");
    w
}

#[track_caller]
fn state_of(w: &World, branch: &str) -> String {
    let list = w.json("h list --json");
    let rows = list["branches"].as_array().unwrap();
    let row = rows.iter().find(|row| row["branch"] == branch).unwrap();
    row["state"].as_str().unwrap().to_owned()
}

/// Puts a commit with one file on the remote as a branch's handoff. `content` is a command that prints it.
fn plant(w: &World, branch: &str, name: &str, content: &str) {
    w.sh(&format!(
        "cd ~/origin.git; blob=$({content} | git hash-object -w --stdin)
         tree=$(printf '100644 blob %s\\t{name}\\n' $blob | git mktree)
         git update-ref refs/handoff/{branch} $(git commit-tree -m handoff $tree)"
    ));
}

#[test]
fn list_shows_a_fetched_handoff_and_the_age_of_the_copy() {
    let w = asked_of_ben();
    w.sh("h list").lacks("fetched");
    w.sh(r#"for asked in .git/handoff/fetched/*/asked.json; do sed 's/"at":"2.../"at":"2020/' $asked > ~/old; mv ~/old $asked; done"#);
    let ran = w.sh("h list").stderr_has("origin was fetched");
    assert_snapshot!(steady(&ran.stdout), @r#"
    leeway  Dev  now  1 question  Skew works
    "#);
}

#[test]
fn questions_show_who_waits_for_whom() {
    assert_snapshot!(steady(&asked_of_ben().out("h list --questions")), @"leeway Q1  now  Dev → ben  Default leeway? (0; 30)  Blocks the release");
}

#[test]
fn fetching_changes_no_ref_no_file_and_no_other_handoff() {
    let w = asked_of_ben();
    w.is_clean();
    w.out("git for-each-ref").lacks("handoff");
    w.sh("h next Mine; h pull --all");
    assert!(w.notes("question").is_empty());
}

#[test]
fn reading_needs_neither_the_remote_nor_gits_objects() {
    let w = asked_of_ben();
    w.sh("rm -rf ~/origin.git; git gc -q --prune=now");
    for command in ["list --questions", "show leeway", "search leeway"] {
        w.sh(&format!("h {command}")).stdout_has("Default leeway?");
    }
}

#[test]
fn list_covers_other_branches_and_work_trees() {
    let w = World::new();
    w.sh("git switch -qc one; h next First; git switch -q main; git worktree add -q ../two; cd ../two; h note status Second");
    w.out("h list").has("Next: First").has("Second");
}

#[test]
fn list_covers_a_committed_handoff() {
    let w = World::new();
    w.sh("git switch -qc topic; c one; h ask 'Cache?'; h finalize --yes --status Half --commit; git push -qu origin HEAD");
    w.clone_as("Ben").out("h list").has("topic").has("Half");
    w.out("h show topic").has("Cache?");
    w.out("h search cache").has("branch:topic");
    w.sh("h decide --branch topic 1 No --why fast")
        .stdout_has("closes Q1");
}

#[test]
fn list_fits_the_terminal() {
    let w = World::new();
    w.sh(&format!("h note status '{}'", "長い説明 ".repeat(30)));
    let table = w.out("COLUMNS=50 h list").has("…");
    for line in table.lines() {
        assert!(unicode_width::UnicodeWidthStr::width(line) <= 50, "{line}");
    }
}

#[test]
fn each_way_of_merging_is_seen_from_a_new_clone() {
    for merge in [
        "git merge -q --no-ff origin/leeway",
        "git merge -q --squash origin/leeway; git commit -qm Squashed",
        "git cherry-pick ..origin/leeway",
    ] {
        let w = asked_of_ben();
        w.sh(&format!(
            "c other; {merge}; git push -q origin main :leeway"
        ));
        w.clone_as("Cy").sh("h pull --all");
        assert_eq!(state_of(&w, "leeway"), "merged", "{merge}");
    }
}

#[test]
fn a_deleted_branch_is_listed_only_while_something_is_open() {
    let w = asked_of_ben();
    w.sh("git push -q origin :leeway; h pull --all");
    w.out("h list")
        .has("1 deleted branch has notes left: leeway");
    w.sh("h decide --branch leeway 1 None --why dropped");
    w.out("h list").lacks("leeway");
    assert_eq!(state_of(&w, "leeway"), "deleted");
}

#[test]
fn status_and_resume_show_a_question_to_its_addressee() {
    let w = asked_of_ben();
    for command in ["h status", "h resume"] {
        w.run(command).either_has("decide --branch leeway 1");
    }
}

#[test]
fn a_question_for_someone_else_is_not_in_status() {
    let w = asked_of_ben();
    w.clone_as("Benita").sh("h pull --all");
    w.run("h status").lacks("Default leeway");
}

#[test]
fn an_answer_reaches_the_asker_with_the_answerers_name() {
    let w = asked_of_ben();
    w.sh("h decide --branch leeway 1 '30 seconds' --why 'drift was 12'; h push --branch leeway");
    w.run("h status").lacks("Default leeway");
    w.cd("app").sh("h next Meanwhile; h pull");
    assert!(w.notes("question").is_empty());
    assert_eq!(w.notes("next"), ["Meanwhile"]);
    let authors = w.column("h search --kind decision --json", "results", "author");
    assert_eq!(authors, ["Ben"]);
}

#[test]
fn an_unsent_answer_is_there_when_the_branch_is_checked_out() {
    let w = asked_of_ben();
    w.sh("h decide --branch leeway 1 '30 seconds' --why 'drift was 12'; git switch -q leeway");
    assert_eq!(w.notes("decision"), ["30 seconds"]);
}

#[test]
fn an_answer_keeps_what_was_typed_in_the_branchs_work_tree() {
    let w = World::new();
    w.sh("git worktree add -q ../two; cd ../two; h ask 'Cache?'; echo 'Typed words' >> memory/HANDOFF.md");
    w.sh("h decide --branch two 1 No --why fast");
    assert_eq!(w.cd("two").notes("decision"), ["No"]);
    w.file().has("Typed words");
}

#[test]
fn answering_on_an_unknown_branch_names_the_way_out() {
    World::new()
        .exits(1, "h decide --branch nope 1 No --why fast")
        .stderr_has("pull --all");
}

#[test]
fn broken_refs_do_not_hide_the_rest() {
    let w = asked_of_ben();
    plant(&w, "empty", "other.txt", "echo nothing");
    plant(&w, "huge", "HANDOFF.md", "head -c 9000000 /dev/zero");
    w.sh(
        "cd ~/origin.git; git update-ref refs/handoff/blob $(echo x | git hash-object -w --stdin)",
    );
    let ran = w.clone_as("Cy").sh("h pull --all");
    ran.stderr.has("empty").has("huge").has("blob");
    w.out("h list").has("Skew works");
}

#[test]
fn terminal_escapes_in_a_fetched_handoff_are_not_printed() {
    let w = asked_of_ben();
    let text = r"printf '## Open questions\n\n- Loud \033[31mred\033]0;title\007?\n'";
    plant(&w, "loud", "HANDOFF.md", text);
    w.sh("h pull --all");
    for command in ["list --questions", "show loud", "search loud"] {
        w.out(&format!("h {command}")).has("Loud").lacks("\x1b");
    }
}

#[test]
fn a_second_pull_fetches_only_what_changed() {
    let w = asked_of_ben();
    let again = w.sh("GIT_HANDOFF_TRACE=1 h pull --all");
    again.stderr.has("ls-remote").lacks("fetch");
    w.cd("app")
        .sh("git switch -qc other main; h next One; h push");
    assert_snapshot!(w.cd("Ben").out("h pull --all"), @"2 handoffs on origin; fetched other.");
}

#[test]
fn a_withdrawn_handoff_leaves_the_list() {
    let w = asked_of_ben();
    w.cd("app").sh("h push --delete");
    w.cd("Ben").sh("h pull --all").stdout_has("1 withdrawn");
    w.out("h list").lacks("leeway");
}

#[test]
fn too_many_handoffs_are_refused() {
    let w = asked_of_ben();
    w.sh("cd ~/origin.git; tip=$(git rev-parse refs/handoff/leeway)
          if [ -d reftable ]; then seq -f \"create refs/handoff/b%g $tip\" 10000 | git update-ref --stdin
          else seq -f \"$tip refs/handoff/b%g\" 10000 > packed-refs; fi");
    w.exits(1, "h pull --all").stderr_has("over 10000");
}

#[test]
fn git_push_says_in_one_line_that_the_shared_handoff_is_behind() {
    let w = World::new();
    w.sh("h ask 'Cache?'; h push; h decide 1 No --why fast; c one; h finalize --yes --status Done");
    assert_snapshot!(w.sh("git push -q").stderr, @"handoff: the shared handoff is behind this one — git handoff push");
}

#[test]
fn git_push_is_silent_when_the_shared_handoff_is_current() {
    let w = World::new();
    w.sh("h ask --none; c one; h finalize --yes --status Done; h push");
    w.sh("git push -q").is_silent();
}

#[test]
fn an_answer_is_listed_until_it_is_sent() {
    let w = asked_of_ben();
    w.sh("h decide --branch leeway 1 Thirty --why drift");
    w.out("h status").has("what you wrote on leeway");
    w.sh("h push --branch leeway");
    w.out("h status").lacks("Not sent");
}

#[test]
fn two_different_answers_are_a_conflict() {
    let w = asked_of_ben();
    w.sh("h decide --branch leeway 1 Thirty --why drift; h push --branch leeway");
    w.cd("app").sh("h decide 1 Zero --why strict; h pull");
    assert_eq!(w.notes("decision"), ["Zero", "Thirty"]);
    w.out("h status").has("Answered in two ways");
}

#[test]
fn a_question_in_a_committed_handoff_is_shown_and_its_answer_arrives() {
    let w = World::new();
    w.sh(
        "git switch -qc topic; c one work.txt; h ask 'Cache?' --to Ben
          h finalize --yes --status S --commit; git push -qu origin HEAD",
    );
    w.clone_as("Ben").out("h status").has("topic Q1");
    w.sh("h decide --branch topic 1 Yes --why speed; h push --branch topic");
    w.cd("app").sh("h pull --all");
    assert_eq!(w.notes("decision"), ["Yes"]);
    assert!(w.notes("question").is_empty());
}

#[test]
fn a_removed_remotes_handoffs_are_no_longer_listed() {
    let w = asked_of_ben();
    w.sh("git remote remove origin; h list").lacks("leeway");
}

#[test]
fn search_keeps_apart_two_peoples_notes_with_the_same_words() {
    let w = World::new();
    w.sh("git switch -qc one; h next 'Add tests'; h push");
    w.clone_as("Ben").sh("h next 'Add tests'; h pull --all");
    assert_eq!(
        w.column("h search tests --json", "results", "author"),
        ["Ben", "Dev"]
    );
}

#[test]
fn an_answer_that_arrives_after_the_branch_was_merged_closes_the_question() {
    for name in ["leeway", "origin/leeway"] {
        let w = asked_of_ben();
        w.cd("app").sh(&format!("h pull --all; git switch -q main; git merge -q leeway; git branch -qD leeway; h merge {name}"));
        assert_eq!(w.notes("question").len(), 1);
        w.cd("Ben")
            .sh("h decide --branch leeway 1 Thirty --why drift --push");
        w.cd("app").sh("h pull --all");
        assert_eq!(w.notes("question").len(), 0);
        assert_eq!(w.notes("decision"), ["Thirty"]);
    }
}
