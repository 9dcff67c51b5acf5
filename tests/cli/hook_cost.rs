//! What keeps a hook's cost flat changes nothing that it writes.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::expect::Expect;
use crate::world::{World, token};

/// `N` becomes the step's number. A step may fail, as a merge with a conflict does.
const STEPS: [&str; 25] = [
    "seq 1N > fileN; git add fileN; git commit -qm 'Add N' -m 'Reason N.'",
    "c 'Edit N' shared",
    "c '// TODO: finish N' shared",
    "c 'Edit N' sub/deep",
    "sed '1d' shared > cut; mv cut shared; git commit -qam 'Cut N'",
    "git mv long moved; echo N >> moved; git commit -qam 'Move N'",
    "git rm -q \"$(git ls-files | tail -n 1)\"; git commit -qm 'Remove N'",
    "printf 'N\\0' > binary; git add binary; git commit -qm 'Binary N'",
    "echo N >> shared; git commit -qa --amend -m 'Amend N'",
    "git reset -q --soft HEAD^",
    "git reset -q --hard HEAD^; c 'Instead N'",
    "git revert --no-edit HEAD",
    "echo '# TODO: dirty N' >> shared",
    "{ echo top N; cat shared; } > longer; mv longer shared",
    "echo '# FIXME N' > untracked",
    "git stash -q",
    "git push -qf origin HEAD",
    "git -C ../ben commit -q --allow-empty -m 'Ben N'; git -C ../ben push -qf; git fetch -q",
    "git merge -q --no-edit origin/main || git merge --abort",
    "git rebase -q origin/main || git rebase --abort",
    "git switch -q topic || git switch -qc topic --track origin/main",
    "git switch -q main",
    "h finalize --yes --status 'Status N'",
    "git replace \"$(git rev-parse HEAD:f)\" \"$(seq 5N | git hash-object -w --stdin)\"",
    "git replace HEAD^ \"$(git commit-tree -p HEAD~2 -m 'Replaced N' 'HEAD^^{tree}')\"",
];

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 10,
        max_shrink_iters: 32,
        rng_seed: RngSeed::Fixed(28),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_file_is_the_same_with_and_without_the_cache(steps in prop::collection::vec(select(&STEPS[..]), 12)) {
        let w = World::new();
        w.sh("seq 40 > long; seq 9 > shared; c base; git push -q; h finalize --yes --status Begun");
        w.clone_as("ben").cd("app");
        w.sh("c one; c two; c three; mkdir -p .git/handoff/cache");
        for (number, step) in steps.iter().enumerate() {
            w.attempt(&step.replace('N', &number.to_string()));
            // The second run has no cache, and the next step goes on from the first one's.
            w.sh("h hook post-merge; cp memory/HANDOFF.md ~/cached; mv .git/handoff/cache ~/aside
                  h hook post-merge; rm -rf .git/handoff/cache; mv ~/aside .git/handoff/cache");
            prop_assert_eq!(w.read("../cached"), w.file(), "after {}", step);
        }
    }
}

#[test]
fn a_hook_reads_no_earlier_commit_or_file_of_the_session() {
    let w = World::new();
    w.sh("unset GIT_HANDOFF_READER; seq 7 > early; c 'The earliest'; c second; c third; c fourth; GIT_HANDOFF=0 c fifth
          for id in $(git rev-parse HEAD~4 HEAD:early); do rm .git/objects/$(echo $id | sed 's|..|&/|'); done
          h hook post-commit");
    w.file()
        .has("The earliest")
        .has("`early` (+7)")
        .has("fifth");
}

#[test]
fn a_damaged_cache_is_made_anew() {
    let w = World::new();
    w.sh("unset GIT_HANDOFF_READER; c one; for cache in .git/handoff/cache/session-*; do echo '{\"walks\": 1' > $cache; done; c two");
    w.file().has("` one").has("` two").has("`f` (+2)");
    w.out("cat .git/handoff/cache/session-*").has("comparisons");
}

#[test]
fn the_cache_holds_no_secret() {
    let w = World::new();
    w.sh(&format!(
        "unset GIT_HANDOFF_READER; c one; c '# TODO: use {}'; c three",
        token()
    ));
    w.out("cat .git/handoff/cache/session-*")
        .has("comparisons")
        .lacks(&token());
}

#[test]
fn under_reftable_a_commit_calls_git_twice() {
    let w = World::empty();
    // Git before 2.45 has no reftable, and its hooks then call git even less.
    w.sh("git init -q --ref-format=reftable || git init -q; c first; h install --method files; c one; c two");
    w.sh("unset GIT_HANDOFF_READER; echo dirty > other; echo more >> f; GIT_HANDOFF_TRACE=~/trace git commit -qam three; touch ~/trace");
    let trace = w.read("../trace");
    let calls = if w.at(".git/reftable").exists() { 2 } else { 0 };
    assert_eq!(trace.lines().count(), calls, "{trace}");
    w.file().has("` three").has("`other`");
}

#[test]
fn under_reftable_settings_for_a_branch_still_count() {
    let w = World::empty();
    w.sh("git init -q --ref-format=reftable || git init -q; c first");
    w.sh("git config -f .git/more handoff.language de; git config includeIf.onbranch:main.path more; h next Weiter");
    w.file().has("Offene Entscheidungen");
}
