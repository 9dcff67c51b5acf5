//! A credential in the handoff. What may leave the clone is in `leaks`.

use insta::assert_snapshot;

use crate::expect::Expect;
use crate::world::{World, token};

#[test]
fn a_secret_in_generated_text_is_never_stored() {
    let w = World::new();
    let token = token();
    w.sh(&format!(
        "echo '# TODO: {token}' > todo; c 'Use {token}\n\nNext: rotate {token}'"
    ));
    w.exits(1, &format!("h run -- sh -c 'echo {token}; false'"));
    w.sh("h finalize");
    w.out("cat memory/*; find .git/handoff -type f -exec cat {} +")
        .has("[masked]")
        .lacks(&token);
}

#[test]
fn a_typed_secret_stays_in_the_file_and_out_of_all_output() {
    let w = World::new();
    let token = token();
    w.sh(&format!(
        "h ask 'Keep {token}?'; c more; h; h resume; h show; h show --json"
    ))
    .lacks(&token);
    w.sh("h show --format pr; h search keep; h finalize")
        .lacks(&token);
    w.file().has(&token);
}

#[test]
fn a_shortened_note_shows_no_part_of_a_secret() {
    let w = World::new();
    w.sh(&format!(
        "git switch -qc side; h ask 'Is it still safe for us to use {}?'",
        token()
    ));
    w.sh("git switch -q main; git branch -qD side; h")
        .stdout_has("Elsewhere")
        .lacks("ghp_");
}

#[test]
fn a_typed_secret_is_neither_pushed_nor_committed() {
    let w = World::new();
    w.sh(&format!("h ask 'Keep {}?'", token()));
    for command in ["h push", "h finalize --commit"] {
        w.exits(1, command).stderr_has("looks like a GitHub token");
    }
    w.is_clean();
}

#[test]
fn a_secret_is_not_remembered() {
    let w = World::new();
    assert_snapshot!(w.run(&format!("h remember gotcha {} --why so", token())), @"
    [stderr]
    error: the note holds what looks like a GitHub token, so nothing was stored
    hint: remove it; if it is not a secret, end the line with <!-- handoff:allow-secret -->
    [exit 1]
    ");
    w.is_clean();
}
