//! No typed word is lost, whatever the Markdown and whichever commands follow.

use crate::world::{FILE, World};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// What a person may type. Each `@` becomes a word that stands nowhere else.
const LINES: [&str; 22] = [
    "",
    "@",
    "# @",
    "## Next steps",
    "## Open questions",
    "**Decisions**",
    "- @",
    "  - Why: @",
    "1. [ ] @",
    "```",
    "~~~ @",
    "<!-- @",
    "@ -->",
    "---",
    "@: @",
    "| @ | @ |",
    "|---|---|",
    "> **Status:** @",
    "    @",
    "<!-- handoff:begin commits -->",
    "<!-- handoff:end commits -->",
    "<!-- handoff:end changes -->",
];

/// None of these asks for anything to be removed.
const COMMANDS: [&str; 8] = [
    "c work",
    "h",
    "h resume",
    "h snapshot",
    "h next step",
    "h ask 'Open?'",
    "git switch -qC side; git switch -q main",
    "h; git clean -qxdf; h",
];

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 48,
        max_shrink_iters: 64,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Types lines into the file, wherever they fall, and returns their words.
fn type_into(w: &World, typed: &[(prop::sample::Index, &str)], newline: &str) -> Vec<String> {
    let mut lines: Vec<_> = w.file().lines().map(str::to_owned).collect();
    let mut words = Vec::new();
    for (place, shape) in typed {
        let mut line = (*shape).to_owned();
        while line.contains('@') {
            let word = format!("word{}x", words.len());
            line = line.replacen('@', &word, 1);
            words.push(word);
        }
        lines.insert(place.index(lines.len() + 1), line);
    }
    w.write(FILE, lines.join(newline));
    words
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_typed_word_stays_in_the_file(
        typed in prop::collection::vec((any::<prop::sample::Index>(), select(&LINES)), 1..16),
        newline in select(&["\n", "\r\n"]),
        commands in prop::collection::vec(select(&COMMANDS), 1..4),
    ) {
        let w = World::new();
        w.sh("c before; h next first");
        let words = type_into(&w, &typed, newline);
        for command in commands {
            w.sh(command);
            let file = w.file();
            for word in &words {
                prop_assert!(file.contains(word), "`{}` lost {}:\n{}", command, word, file);
            }
        }
    }
}
