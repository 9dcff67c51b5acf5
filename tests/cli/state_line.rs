//! The private file ends in one line, and the store has the rest.

use crate::expect::Expect;
use crate::world::{FILE, World};

fn state_lines(w: &World) -> usize {
    let file = w.file();
    file[file.find("<!-- handoff:state").unwrap()..]
        .lines()
        .count()
}

#[test]
fn the_private_file_ends_in_one_line_and_what_leaves_has_the_whole_comment() {
    let w = World::new();
    w.sh("c work; h next Step; h ask 'Cache?'; h run -- true; h finalize --yes --commit; h push");
    assert_eq!(state_lines(&w), 1);
    w.out("git show HEAD").has("+version: 2");
    w.out("git -C ../origin.git show refs/handoff/main:HANDOFF.md")
        .has("\nversion: 2\n");
}

#[test]
fn a_whole_comment_is_shortened_and_keeps_its_records() {
    let w = World::new();
    w.sh("h next Step");
    let before = w.json("h show --json")["notes"].clone();
    w.whole_file().has("\nversion: 2\n");
    w.sh("rm -r .git/handoff; c work");
    assert_eq!(state_lines(&w), 1);
    assert_eq!(w.json("h show --json")["notes"], before);
}

#[test]
fn a_buffer_from_many_commits_ago_brings_what_was_typed_and_no_old_facts() {
    let w = World::new();
    w.sh("h next Alpha; h next Bravo; c early; echo x > scratch.txt; h status");
    let buffer = w.file().has("scratch.txt");
    w.sh("rm scratch.txt; for n in $(seq 25); do c \"work $n\" f$n; done");
    let end = "<!-- handoff:end changes -->";
    let edited = buffer
        .replace("- [ ] Bravo\n", "")
        .replace("2. [ ] Bravo\n", "");
    w.write(FILE, edited.replace(end, &format!("typed inside\n{end}")));
    w.sh("h status").lacks("left the file");
    w.file()
        .lacks("scratch.txt")
        .has(&format!("{end}\n\ntyped inside\n"));
    assert_eq!(w.notes("next"), ["Alpha"]);
}

#[test]
fn an_old_buffer_of_another_branch_goes_to_that_branch_also_if_its_revision_is_forgotten() {
    for forget in ["true", "rm -r .git/handoff/revisions"] {
        let w = World::new();
        w.sh("git switch -qc topic; echo x > scratch.txt; h next Theirs");
        let buffer = w.file();
        w.sh(&format!(
            "rm scratch.txt; c work; git switch -q main; h next Ours; {forget}"
        ));
        w.write(FILE, buffer.replace("## 4. ", "- Typed\n\n## 4. "));
        assert_eq!(w.notes("next"), ["Ours"]);
        w.sh("git switch -q topic");
        assert_eq!(w.notes("next"), ["Theirs", "Typed"]);
        w.file().lacks("scratch.txt");
    }
}

#[test]
fn a_file_from_another_clone_brings_its_words_and_leaves_its_facts_in_a_draft() {
    for first in [
        "h status",
        "h search Step",
        "c work",
        "git switch -qc topic; git switch -q main",
    ] {
        let w = World::new();
        w.sh("echo x >> f; git stash push -qm 'Private stash'; h next Step");
        w.file().has("Private stash");
        w.clone_as("other")
            .sh(&format!("h install; cp ../app/{FILE} {FILE}; {first}"));
        assert_eq!(w.notes("next"), ["Step"]);
        w.out("cat .git/handoff/branches/main-*/drafts/*")
            .has("Private stash");
        w.sh("for id in $(h log --drafts --json | grep -o '\"id\": *\"[0-9a-f]*' | cut -d'\"' -f4); do h restore $id; h push || h push; done");
        w.file().lacks("Private stash");
        w.objects_of("origin").has("Step").lacks("Private stash");
    }
}

#[test]
fn a_read_only_run_writes_the_whole_comment_only_if_it_has_news() {
    let w = World::new();
    w.sh("h next Alpha");
    w.read_only("h status").exits(0);
    assert_eq!(state_lines(&w), 1);
    w.read_only("h next Bravo").exits(0);
    w.file().has("\nversion: 2\n");
    assert_eq!(w.notes("next"), ["Alpha", "Bravo"]);
    assert_eq!(state_lines(&w), 1);
}

#[test]
fn a_note_in_a_newly_tracked_file_does_not_bring_the_private_state_into_it() {
    let w = World::new();
    w.sh(&format!(
        "h next Alpha; git add -f {FILE}; git commit -qm track; h next Bravo"
    ));
    assert_eq!(state_lines(&w), 1);
    w.sh("h snapshot");
    w.file().has("\nversion: 2\n");
}

#[test]
fn the_line_counts_however_the_file_is_saved() {
    let w = World::new();
    w.sh("h next Alpha; h next Bravo; h push");
    let saved = w
        .file()
        .replace("2. [ ] Bravo\n", "")
        .replace(" -->\n", " -->  \n");
    w.write(
        FILE,
        format!("\u{feff}{saved}\n\nBelow the line").replace('\n', "\r\n"),
    );
    w.sh("h push").lacks("vanished");
    assert_eq!(state_lines(&w), 1);
    w.file().has("Below the line\r\n\r\n<!-- handoff:state");
    assert_eq!(w.clone_as("other").sh("h pull").code, 0);
    assert_eq!(w.notes("next"), ["Alpha"]);
}

#[test]
fn words_at_the_end_of_a_private_fact_leave_without_it() {
    let w = World::new();
    w.sh("echo x >> f; git stash push -qm Globex; h next Step");
    let file = w.file();
    let line = file.lines().find(|line| line.contains("Globex")).unwrap();
    w.edit(FILE, line, &format!("{line} Ask before popping"));
    w.sh("h push");
    w.objects_of("origin")
        .has("Ask before popping")
        .lacks("Globex");
}
