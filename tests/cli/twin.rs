//! The same random git commands, in parallel work trees with LFS and sync on, end as they do without the tool.
//!
//! `HANDOFF_TWIN=1-20` runs more seeds.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::expect::Expect;
use crate::managers::world;
use crate::world::World;

const TREES: [&str; 3] = ["a", "b", "c"];
const STEPS: usize = 30;
/// Commits that a teammate has ready for each work tree.
const FEEDS: usize = 4;
/// No command may take longer, in seconds.
const LIMIT: u32 = 60;
const FIXED_DATES: &str =
    "export GIT_AUTHOR_DATE=2024-01-15T09:00:00Z GIT_COMMITTER_DATE=2024-01-15T09:00:00Z";

/// `$T` is the work tree, `$N` the step and `$F` a feed. Each tree keeps to its own refs, so their order is no matter.
const ANYWHERE: [&str; 14] = [
    "echo $N >> $T.txt; git add -A; git commit -qm text$N -m \"Next: Follow up $T$N\"",
    "echo $T$N > $T$N.bin; git add -A; git commit -qm large$N",
    "echo $N >> $T.txt; git add -A; git commit -q --amend --no-edit",
    "echo $N >> $T.txt",
    "git switch -qc $T-$N",
    "git switch -qc $T-$N",
    "git switch -q $T",
    "git switch -q -",
    "git push -qf origin HEAD",
    "GIT_EDITOR=\"echo merged >\" git pull -q --no-rebase --edit origin feed-$T-$F",
    "git pull -q --rebase --autostash origin feed-$T-$F || git rebase --abort",
    "git merge -q --no-edit $T || git merge --abort",
    "git revert --no-edit HEAD || git reset -q --hard",
    "git switch -q --detach; git switch -q -",
];
/// Git itself does not wait for its configuration, and has one stash, so these stay in the first tree.
const IN_ONE_TREE: [&str; 5] = [
    "for n in $(seq 20); do git branch -q --track t$N-$n origin/main; done",
    "for n in $(seq 20); do git config user.step $N-$n; done",
    "git push -qfu origin HEAD",
    "git branch -c $T-copy$N; git branch -m $T-copy$N $T-moved$N",
    "echo $N > new$N; git stash -qu; git stash pop -q",
];

const OUTCOME: &str = r#"git for-each-ref; git -C ~/origin.git for-each-ref refs/heads; git stash list
    git config --local --list | grep -v -e handoff -e origin.url | sort
    (cd ~/origin.git; find lfs/objects -type f | sort)
    for tree in a b c; do
      cat ~/$tree.log; cd ~/$tree; git status --porcelain --branch; git ls-files -s; git ls-files -z | xargs -0 cksum
    done"#;

/// Returns one tree's commands, each of which logs how it ended.
fn script(tree: &str, random: &mut TestRng) -> String {
    let mut choices = ANYWHERE.to_vec();
    if tree == TREES[0] {
        choices.extend(IN_ONE_TREE.repeat(2));
    }
    let mut script = format!("cd ~/{tree}; export T={tree}\n");
    for step in 0..STEPS {
        let command = choices[random.random_range(0..choices.len())];
        let feed = random.random_range(1..=FEEDS);
        script += &format!(
            "N={step} F={feed} timeout {LIMIT} sh -ec '{command}' >>~/errors 2>&1; echo $T {step} ended $? at $(git log -1 --format=%h:%t:%s)\n"
        );
    }
    script
}

fn play([set_up, in_each_tree]: [&str; 2], scripts: &[String], has_config_hooks: bool) -> World {
    let w = world(has_config_hooks);
    w.sh(&format!(
        "{FIXED_DATES}; git commit -q --amend --no-edit --reset-author; git lfs install; git lfs track '*.bin'; c lfs; c base
        git push -qf; git clone -q ../origin.git ../mate; cd ../mate; git lfs install
        for tree in a b c; do for n in $(seq {FEEDS}); do
          git switch -qc feed-$tree-$n main; c feed$tree$n feed$tree$n.bin
        done; done; git push -q --all
        cd ../app; git remote set-url origin file://$HOME/origin.git; {set_up}
        for tree in a b c; do git worktree add -q -b $tree ../$tree; (cd ../$tree; {in_each_tree}); done"
    ));
    for (tree, script) in TREES.iter().zip(scripts) {
        w.write(&format!("../{tree}.sh"), script);
    }
    w.sh(&format!(
        "{FIXED_DATES}; for tree in a b c; do sh ~/$tree.sh > ~/$tree.log & done; wait"
    ));
    w.wait_for_background();
    w
}

#[test]
#[ignore = "needs git-lfs and git 2.54"]
fn random_git_commands_end_as_they_do_without_the_tool() {
    let seeds = std::env::var("HANDOFF_TWIN").unwrap_or("1-2".to_owned());
    let (first, last) = seeds.split_once('-').unwrap();
    for seed in first.parse::<u8>().unwrap()..=last.parse().unwrap() {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let scripts = TREES.map(|tree| script(tree, &mut random));
        let [with, without] = [
            ["h install --sync; h next Shared", "h ask 'Cache?'"],
            ["true", "true"],
        ]
        .map(|set_up| play(set_up, &scripts, seed % 2 == 0));
        let outcome = |w: &World| w.out(OUTCOME).lacks("ended 124").to_owned();
        let (ours, theirs) = (outcome(&with), outcome(&without));
        let lines = ours.lines().zip(theirs.lines());
        let differences: Vec<_> = lines.filter(|(one, other)| one != other).collect();
        assert!(
            ours == theirs,
            "seed {seed}: {differences:#?}\n{}",
            with.read("../errors")
        );
        with.read("../errors").lacks(" skipped: ");
        with.objects_of("origin").has("Cache?");
    }
}
