//! For any mix of work-tree states and attributes, only what `git add` makes is sent, and the same work arrives.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::world::{ROT13, World};

/// What happens to the committed file `$f`. `put` writes or appends a line that no other file has.
const FATES: [&str; 19] = [
    "put >> $f",
    "put >> $f; git add $f",
    "put >> $f; git add $f; put >> $f",
    "put >> $f; git add $f; rm $f",
    "cp $f ~/was; put >> $f; git add $f; cp ~/was $f",
    "put >> $f; git commit -qm unpushed $f; put >> $f",
    "rm $f",
    "git rm -q $f",
    "git rm -q --cached $f",
    "git mv $f moved-$f",
    "git mv $f moved-$f; put >> moved-$f",
    "chmod +x $f",
    "rm $f; ln -s nowhere $f",
    "rm $f; mkdir $f; put > $f/$f",
    "mkdir -p new/deep; put > new/deep/$f",
    "put > new-$f; git add new-$f",
    "put > new-$f; git add new-$f; rm new-$f",
    "put > new-$f; git add -N new-$f",
    "put > ignored-$f; put >> $f",
];
const ATTRIBUTES: [&str; 7] = [
    "",
    "filter=rot",
    "text",
    "text eol=crlf",
    "-text",
    "ident",
    "filter=rot text=auto",
];

const PUT: &str = r#"put() { echo >> ~/count; printf "Line $(wc -l < ~/count) \$Id\$$ending\n"; }"#;
/// Prints the id of every blob that git has, or that `git add` would make.
const BLOBS_BY_GIT: &str =
    "cp -R . ~/copy; cd ~/copy; git ls-files -s | cut -d' ' -f2; git add -A; git ls-files -s | cut -d' ' -f2
    git rev-list --objects HEAD | cut -d' ' -f1";
/// Prints the id of every blob on the remote but the handoff commit's own two.
const BLOBS_SENT: &str = "cd ~/origin.git; own=$(git ls-tree refs/handoff/main | cut -f1 | cut -d' ' -f3)
    git cat-file --batch-all-objects --batch-check | grep ' blob ' | cut -d' ' -f1 | grep -vF \"$own\"";
const LOOK: &str = "git rev-parse HEAD; git status --porcelain -uall; git ls-files -s; git -c core.autocrlf=input add -A; git write-tree";

#[derive(Debug)]
struct File {
    fate: &'static str,
    attributes: &'static str,
    ending: &'static str,
}

fn file() -> impl Strategy<Value = File> {
    let endings = prop::sample::select(&["", "\\r"][..]);
    (
        prop::sample::select(&FATES[..]),
        prop::sample::select(&ATTRIBUTES[..]),
        endings,
    )
        .prop_map(|(fate, attributes, ending)| File {
            fate,
            attributes,
            ending,
        })
}

fn autocrlf() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&["false", "true", "input"][..])
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(16, |cases| cases.parse().unwrap()),
        max_shrink_iters: 40,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn work_goes_as_git_would_send_it(files in prop::collection::vec(file(), 1..9), sender in autocrlf(), receiver in autocrlf()) {
        let w = World::bare_bones();
        let mut before = format!("{ROT13}; git config core.autocrlf {sender}; {PUT}; echo 'ignored-*' > .gitignore\n");
        let mut work = format!("{PUT}\n");
        for (number, File { fate, attributes, ending }) in files.iter().enumerate() {
            let choose = format!("f=file{number}; ending='{ending}'");
            before += &format!("{choose}; echo \"*$f {attributes}\" >> .gitattributes; put > $f\n");
            work += &format!("{choose}; {fate}\n");
        }
        w.sh(&format!("{before}c base; git push -q\n{work}"));
        let by_git = w.out(BLOBS_BY_GIT);
        w.sh("h next Go; h push --work");

        let by_git: HashSet<_> = by_git.lines().collect();
        for id in w.out(BLOBS_SENT).lines() {
            prop_assert!(by_git.contains(id), "git would not have sent {}", w.sh(&format!("git cat-file blob {id}")));
        }
        let at_sender = w.out(LOOK);
        w.sh(&format!("git clone -q --no-checkout -c core.autocrlf={receiver} ../origin.git ../laptop"));
        w.cd("laptop").sh(&format!("{ROT13}; git reset -q --hard; h pull --work"));
        prop_assert_eq!(w.out(LOOK), at_sender);
    }
}
