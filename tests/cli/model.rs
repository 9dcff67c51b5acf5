//! Random git operations, commands and hand edits over three clones and their work trees, against a model.
//!
//! Each note carries a token. Every open note stays reachable, no closed one returns, none is doubled, and none
//! appears on a branch that it has no way to. `HANDOFF_MODEL=FIRST-LAST:STEPS` runs other seeds.

mod oracle;
mod walk;

use walk::Walk;

#[test]
fn notes_survive_random_work() {
    let wanted = std::env::var("HANDOFF_MODEL").unwrap_or("1-4:70".to_owned());
    let numbers: Vec<u64> = wanted
        .split(['-', ':'])
        .map(|number| number.parse().unwrap())
        .collect();
    let [first, last, steps] = numbers[..] else {
        panic!("HANDOFF_MODEL is FIRST-LAST:STEPS")
    };
    let mut failed = Vec::new();
    for seed in first..=last {
        let mut walk = Walk::new(seed);
        if let Err(fault) = walk.run(steps) {
            println!("seed {seed}: {fault}\n{}\n", walk.recipe());
            failed.push(seed);
        }
    }
    assert_eq!(failed, [0; 0], "these seeds failed");
}
