//! Handing work to another clone or branch.

use crate::world::{Expect, FILE, World, token};

const TREE: &str = "git status --porcelain; git ls-files -s; find . -path ./.git -prune -o -path ./memory -prune -o -type l -print -o -type f -exec cksum {} + | sort; find . -path ./.git -prune -o -type f -perm -u+x -print";

#[test]
fn uncommitted_work_arrives_exactly() {
    let w = World::new();
    w.sh("for f in both gone staged-gone old mode to-dir cached; do seq 9 > $f; echo $f >> $f; done; mkdir to-file; echo x > to-file/x; echo '*.txt text' > .gitattributes; c base; git push -q");
    w.clone_as("laptop");
    w.cd("app").sh("c unpushed; echo 1 >> both; git add both; echo 2 >> both; rm gone; git rm -q staged-gone; git mv old new; chmod +x mode; git rm -q --cached cached
        rm -r to-dir to-file; mkdir to-dir; echo y > to-dir/y; echo z > to-file; printf '\\0\\377' > 'bin ary'; ln -s ../nowhere link; printf 'a\\r\\n' > crlf.bat
        echo i > intent; git add -N intent; echo a > added; git add added; rm added; h next 'Go on'; h finalize");
    let before = w.sh(TREE);
    let config = w.read(".git/config");
    w.sh("h push --work --dry-run; git ls-remote origin")
        .has("1 unpushed commit")
        .lacks("\trefs/handoff");
    w.sh("h push --work")
        .has("uncommitted files: added, bin ary");
    assert_eq!(
        (
            w.sh(TREE),
            w.read(".git/config"),
            w.sh("git log --all --oneline").lines().count()
        ),
        (before.clone(), config, 3)
    );
    w.cd("laptop")
        .exits(1, "echo mine > mine; h pull --work")
        .has("nothing was changed");
    assert!(!w.at(FILE).exists());
    w.sh("rm mine; h pull; h resume")
        .has("pull --work")
        .has("is not in this tree");
    w.sh("h pull --work").has("Fast-forwarded");
    assert_eq!(w.sh(TREE), before);
    w.sh("h resume; git for-each-ref")
        .has("Sent by Dev")
        .has("Go on")
        .has("No drift")
        .has("finalized")
        .lacks("refs/handoff");
}

#[test]
fn what_must_not_travel_stays_or_stops_the_push() {
    let w = World::new();
    w.sh("echo '*.log' > .gitignore; echo 'exclude: [private/]' > .handoff.yml; c rules; git push -q; mkdir private; echo x > private/a; echo x > a.log; echo x > fine");
    w.exits(
        1,
        &format!(
            "echo {} > key; git add key; echo clean > key; h push --work",
            token()
        ),
    )
    .has("the staged key:1");
    w.exits(1, "git commit -qm oops; h push --work")
        .has("key in the unpushed commit");
    w.exits(
        1,
        "git reset -q --hard HEAD~; head -c 11000000 /dev/zero > big; h push --work",
    )
    .has("big is over the limit of 10 MiB");
    w.sh("rm big; h push --work")
        .lacks("private")
        .lacks("a.log");
    w.clone_as("laptop")
        .exits(
            1,
            "echo fine > .git/info/exclude; echo mine > fine; h pull --work",
        )
        .has("overwrite the ignored file fine");
    assert_eq!(
        w.sh("rm fine; h pull --work >/dev/null 2>&1; ls"),
        "f\nfine\nmemory\n"
    );
    w.exits(1, "c diverged; h pull --work")
        .has("cannot fast-forward");
}

#[test]
fn both_sides_changes_merge_item_by_item() {
    let w = World::new();
    w.sh("h ask 'Settled there?'; h ask 'Open?'; h next shared; h note status start; printf '\\n## Design\\n\\nFirst words.\\n' >> memory/HANDOFF.md; h push");
    w.clone_as("laptop")
        .sh("h pull; h decide 1 Yes --why so; h ask 'Theirs?'; h note status there");
    w.edit(FILE, "First words.", "Their words.");
    w.sh("h push");
    w.cd("app").edit(FILE, "First words.", "Our words.");
    w.sh("h done shared; h ask 'Ours?'; h note status here; h push")
        .has("merged the remote's handoff first");
    w.cd("laptop").sh("h pull");
    for clone in ["app", "laptop"] {
        assert_eq!(w.cd(clone).notes("question"), ["Open?", "Ours?", "Theirs?"]);
        assert_eq!((w.notes("next").len(), w.notes("conflict").len()), (0, 2));
        w.file()
            .has("Our words.")
            .has("Their words.")
            .has("Status: there")
            .has("| 4 | Theirs?")
            .lacks("<<<<");
    }
}

#[test]
fn racing_pushes_all_arrive() {
    let w = World::new();
    for name in ["two", "three"] {
        w.clone_as(name);
    }
    w.sh("for n in app two three; do (cd ~/$n; h next \"from $n\"); done; for n in app two three; do (cd ~/$n; h push) & done; wait").lacks("error");
    assert_eq!(
        w.clone_as("four").sh("h pull; h").matches("from ").count(),
        3
    );
}

#[test]
fn a_remote_that_refuses_or_is_gone_costs_nothing() {
    let w = World::new();
    w.sh("git switch -qc a/b; h next mine; h push; git switch -q main; git branch -qD a/b; git switch -qc a; h next other; h push; h push --delete; git ls-remote origin").times("\trefs/handoff/", 1);
    w.write(
        "../origin.git/hooks/pre-receive",
        "#!/bin/sh\necho not today\nexit 1\n",
    );
    w.exits(1, "chmod +x ../origin.git/hooks/pre-receive; h push")
        .has("not today");
    w.exits(2, "mv ../origin.git ../away; h pull")
        .has("cannot reach origin");
    w.sh("git config handoff.sync true; h finalize; h resume")
        .has("still only in this clone")
        .has("as it is in this clone")
        .has("Next step: other");
    w.sh("git config remote.origin.uploadpack 'sleep 20 #'; mv ../away ../origin.git; h resume")
        .has("no answer");
}

#[test]
fn sync_pushes_on_finalize_and_pulls_on_resume() {
    let w = World::new();
    w.sh("git config --global handoff.sync true; h next travelled; h finalize");
    w.clone_as("laptop")
        .sh("h resume")
        .has("Next step: travelled");
}

#[test]
fn a_remotes_parcel_is_only_data() {
    let w = World::new();
    let parcel = |files: &str| {
        format!(
            r#"b=$(echo pwned | git hash-object -w --stdin); inner=$(printf '100755 blob %s\tx\n' $b | git mktree); link=$(printf .. | git hash-object -w --stdin)
            files=$(printf '{files}' | sed "s/INNER/$inner/; s/LINK/$link/" | git mktree)
            text=$(printf '## Next\n- \033[31mred\033]0;title\007\n' | git hash-object -w --stdin)
            work=$(echo "{{\"base\":\"$(git rev-parse HEAD)\",\"index\":\"$(git rev-parse HEAD:)\",\"files\":\"$files\",\"deleted\":[],\"intended\":[]}}" | git hash-object -w --stdin)
            tree=$(printf '100644 blob %s\tHANDOFF.md\n100644 blob %s\twork.json\n040000 tree %s\tfiles\n' $text $work $files | git mktree)
            git push -qf origin $(git commit-tree -m x $tree):refs/handoff/main; h pull --work"#
        )
    };
    for files in [
        r"040000 tree INNER\t..\n",
        r"040000 tree INNER\t.GIT\n",
        r"120000 blob LINK\tup\n040000 tree INNER\tup\n",
    ] {
        w.exits(1, &parcel(files)).has("not a safe place");
        assert!(!w.at("../x").exists());
        w.is_clean();
    }
    w.sh("h pull");
    assert_eq!(w.notes("next"), ["red"]);
}

#[test]
fn merge_fetches_stranded_decisions_and_closes_settled_ones() {
    let w = World::new();
    w.sh("h ask 'Copied?'; h note status mine; git switch -qc topic; c work; h decide 1 Yes --why so; h ask 'Left?'; h note done finished; h note status theirs; git switch -q main");
    w.sh("h").lacks("Stranded");
    w.sh("git merge -q --squash topic; git commit -qm squashed; git branch -qD topic; h; h resume")
        .times("git handoff merge topic", 2);
    w.sh("h merge topic").has("2 notes added, 1 closed");
    assert_eq!(
        (w.notes("question"), w.notes("decision"), w.notes("status")),
        (
            vec!["Left?".into()],
            vec!["Yes".into()],
            vec!["mine".into()]
        )
    );
    w.sh("h drop Left; h merge topic; h")
        .has("0 notes added")
        .lacks("Stranded");
    w.sh("git switch -qc kept; c more; h ask 'Merged?'; git switch -q main; git merge -q kept; h")
        .has("left on the merged branch kept");
}

#[test]
fn committed_handoffs_never_conflict_and_are_read_in_a_fresh_clone() {
    let w = World::new();
    w.sh("git branch b; git switch -qc a; h next older; h finalize --commit; h next newest --first; echo s > staged; git add staged; h finalize --commit; h finalize --commit").has("committed already");
    assert_eq!(
        w.sh("git status --porcelain; git show --name-only --format= | cut -c1-24"),
        "A  staged\nmemory/handoffs/handoff-\n"
    );
    w.sh("h resume; git rm -qf staged").has("No drift");
    w.sh("git switch -q main; git switch -q b; h next 'on b'; h finalize --commit; git switch -q a; git merge -q --no-edit b; git push -q origin a");
    w.clone_as("cloud")
        .sh("git switch -q a; h resume; h show")
        .has("Next step: newest")
        .lacks("on b");
    assert_eq!(
        (
            w.column("h log --json", "entries", "id").len(),
            w.column("h log --all --json", "entries", "id").len()
        ),
        (2, 3)
    );
    w.is_clean();
}
