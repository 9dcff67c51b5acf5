//! A marker in every private place, every route out, and no marker in anything that arrives.
//!
//! `HANDOFF_CANARY=FIRST-LAST` runs other seeds, each of which plants the markers in another order.

use xxhash_rust::xxh3::xxh3_64;

use crate::agent_client::CLAUDE;
use crate::expect::Expect;
use crate::world::World;

/// Which routes may carry a marker.
#[derive(Clone, Copy, PartialEq)]
enum Goes {
    Never,
    WithWork,
}

/// `MARK` stands for the marker. No script commits what another has left uncommitted.
const PLACES: [(&str, Goes, &str); 13] = [
    (
        "stash",
        Goes::Never,
        "echo MARK >> kept; git stash push -qm MARK -- kept",
    ),
    ("untracked", Goes::WithWork, "echo '# TODO: MARK' > MARK.py"),
    ("folder", Goes::WithWork, "mkdir MARK; echo x > MARK/x"),
    ("todo", Goes::WithWork, "echo '# TODO: MARK' >> edited.py"),
    ("ignored", Goes::Never, "echo '# TODO: MARK' > MARK.log"),
    (
        "dotenv",
        Goes::Never,
        "echo 'API_TOKEN=MARK' > .env; h run -- sh fail.sh .env || true",
    ),
    (
        "environment",
        Goes::Never,
        "echo MARK > ~/v; DB_PASSWORD=MARK h run -- sh fail.sh ~/v || true",
    ),
    (
        "output",
        Goes::Never,
        "echo MARK > ~/o; h run -- sh -c 'cat ~/o; false' || true",
    ),
    (
        "discarded",
        Goes::Never,
        "echo '# TODO: MARK' > MARK.c; git add MARK.c; git commit -qm MARK -m 'Next: MARK\nDecision: MARK' MARK.c; git reset -q --keep HEAD~",
    ),
    (
        "amended",
        Goes::Never,
        "echo 1 > one; git add one; git commit -qm MARK -m 'Gotcha: MARK' one; git commit -q --amend -m Plain one",
    ),
    (
        "reset",
        Goes::Never,
        "echo 2 > two; git add two; git commit -qm MARK two; h next 'After two'; git reset -q --keep HEAD~",
    ),
    (
        "branch",
        Goes::Never,
        "git worktree add -q -b other ~/other main; cd ~/other; h note gotcha MARK; c MARK MARK",
    ),
    (
        "check",
        Goes::Never,
        "echo x > MARK.tmp; h run -- true; rm MARK.tmp",
    ),
];

/// A commit that stays here until it is pushed by hand.
const HELD_BACK: &str = "git push -q --no-verify -u origin feat; echo '# TODO: heldmark' > heldmark.c; git add heldmark.c; \
                         git commit -qm heldmark -m 'Question: heldmark?' heldmark.c; echo more >> heldmark.c; h next Last";

const ROUTES: [(&str, &str); 10] = [
    ("push", "h push"),
    ("push --work", "h push --work"),
    (
        "push --branch",
        "git switch -q --detach; h push --branch feat",
    ),
    ("dry run", "h push --dry-run > ~/printed"),
    ("finalize --push", "h finalize -y --push"),
    ("sync", "HELD; git config handoff.sync true; h finalize -y"),
    (
        "automatic sync",
        "HELD; h install --sync; git push -qf origin HEAD~2:refs/heads/feat",
    ),
    ("commit", "h finalize -y --commit; git push -q origin feat"),
    (
        "tracked",
        "h drop --purge discardedmark amendedmark inheritedmark; git add -f memory/HANDOFF.md; h finalize -y --commit; git push -q origin feat",
    ),
    ("pull request", "h show --format pr > ~/printed"),
];

fn planted(seed: u64) -> World {
    let w = CLAUDE.installed();
    w.write(
        "fail.sh",
        "echo \"panic: $(sed 's/.*=//' \"$1\")\"; exit 1\n",
    );
    w.sh("printf '*.log\\n.env\\n' > .gitignore; echo a > kept; echo a > edited.py; c base; git push -q");
    w.sh("h note idea inheritedmark; h next inheritedmark; h ask 'inheritedmark?'");
    w.sh("git switch -qc feat; c 'Public work'; h next 'Public step'");
    CLAUDE.begin(&w);
    CLAUDE.ask(&w, "Please requestmark");
    let mut places = PLACES;
    places.sort_by_key(|(name, ..)| xxh3_64(format!("{seed} {name}").as_bytes()));
    for (name, _, script) in places {
        w.sh(&script.replace("MARK", &format!("{name}mark")));
    }
    w
}

#[test]
fn no_marker_leaves_by_any_route() {
    let wanted = std::env::var("HANDOFF_CANARY").unwrap_or("1-1".to_owned());
    let (first, last) = wanted.split_once('-').unwrap();
    for seed in first.parse::<u64>().unwrap()..=last.parse().unwrap() {
        for (index, (route, script)) in ROUTES.iter().enumerate() {
            let w = planted(seed * 100 + index as u64);
            w.sh(&script.replace("HELD", HELD_BACK));
            w.wait_for_background();
            let arrived = w.objects_of("origin") + &w.out("cat ~/printed 2>/dev/null || true");
            let proof = if *route == "pull request" {
                "Public work"
            } else {
                "Public step"
            };
            assert!(arrived.contains(proof), "seed {seed}: {route} sent nothing");
            let staying = PLACES
                .iter()
                .filter(|(_, goes, _)| *goes == Goes::Never || *route != "push --work");
            for name in staying
                .map(|(name, ..)| *name)
                .chain(["request", "held", "inherited"])
            {
                let line = arrived
                    .lines()
                    .find(|line| line.contains(&format!("{name}mark")));
                assert_eq!(line, None, "seed {seed}: {route}");
            }
        }
    }
}

#[test]
fn the_private_file_keeps_its_facts() {
    let w = planted(0);
    w.sh("h push");
    w.file()
        .has("stashmark")
        .has("untrackedmark.py")
        .has("todomark")
        .has("outputmark")
        .has("discardedmark");
}
