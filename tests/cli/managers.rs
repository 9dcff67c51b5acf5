//! The real hook managers, git-lfs, and a git with config hooks. `.ci/run` installs them under
//! `HANDOFF_TEST_TOOLS` and runs these; a plain `cargo test` ignores them.

use crate::expect::Expect;
use crate::reminders::{block_lets_other_refs_through, block_refuses_until_finalized};
use crate::world::World;

/// Both versions name their program `husky`.
const HUSKY: &str = r#"node "$(dirname "$(command -v prettier)")/../husky/bin.js""#;
const HUSKY_8: &str = r#"node "$(dirname "$(command -v prettier)")/../husky8/lib/bin.js""#;

pub fn world(new_git: bool) -> World {
    let tools = std::env::var("HANDOFF_TEST_TOOLS").expect("run these through .ci/run");
    let mut w = World::bare_bones();
    let git = if new_git {
        format!("{tools}/git/bin:")
    } else {
        String::new()
    };
    w.path = format!(
        "{git}{tools}/node/node_modules/.bin:{tools}/python/bin:{tools}/extra/bin:{}:{tools}/shells/bin",
        w.path
    );
    w
}

fn fires(w: &World) {
    w.sh("h ask 'Fires?'; echo wip >> f; git commit -q --allow-empty -m proof")
        .to_string()
        .times("Q1 is open", 1);
    w.file().has("` proof").has("modified `f`");
    w.sh("git checkout -q f; git push -q origin main")
        .to_string()
        .times("Q1 is open", 1);
    w.sh("h drop Q1; h finalize; h doctor");
    w.is_clean();
}

#[test]
#[ignore = "needs git 2.54"]
fn config_hooks_run_once_beside_files_and_whatever_the_hooks_path() {
    let w = world(true);
    let before = w.read(".git/config");
    w.sh("h install").stdout_has("git config");
    w.sh("h install").stdout_has("nothing changed");
    w.sh("h install --method files; git config handoff.remind always");
    fires(&w);
    w.sh("git config core.hooksPath /dev/null");
    block_refuses_until_finalized(&w);
    block_lets_other_refs_through(&w);
    w.sh("git config --unset core.hooksPath; git config --remove-section handoff; h uninstall; ls .git/hooks")
        .lacks("post-commit\npost");
    assert_eq!(w.read(".git/config"), before);
}

#[test]
#[ignore = "needs git 2.54"]
fn global_hooks_act_only_where_invited() {
    let w = world(true);
    let before = w.read("../.gitconfig");
    w.sh("cd; h install --global");
    assert_eq!(w.out("c uninvited"), "");
    assert!(!w.at("memory").exists() && !w.at(".git/handoff").exists());
    w.sh("touch .handoff.yml; c invited");
    fires(&w);
    block_refuses_until_finalized(&w);
    w.sh("h uninstall --global");
    assert_eq!(w.read("../.gitconfig"), before);
}

#[test]
#[ignore = "needs husky"]
fn husky_carries_the_hooks_to_a_teammate() {
    let w = world(false);
    w.write(".husky/pre-push", "cat > ../refs\ntest ! -e ../veto");
    w.sh(&format!("{HUSKY}; c husky"));
    w.exits(1, "h install --method files").stderr_has("--team");
    w.sh("h install --method files --team; c share; git push -q");
    w.clone_as("mate").sh(HUSKY);
    fires(&w);
    w.read("../refs").has("refs/heads/main");
    block_refuses_until_finalized(&w);
    w.sh("git config --unset handoff.prePush; touch ../veto; c more");
    w.exits(1, "git push -q");
    assert_eq!(
        w.out("h uninstall --team >/dev/null; git diff --stat $(git log --format=%H --grep='^husky') -- .husky"),
        ""
    );
}

const LEFTHOOK: &str =
    "# Our checks\npre-push: # slow\n  commands:\n    theirs:\n      run: test ! -e ../veto\n";

#[test]
#[ignore = "needs lefthook"]
fn lefthook_keeps_running_us_after_it_reinstalls_itself() {
    let w = world(false);
    w.write("lefthook.yml", LEFTHOOK);
    w.sh("lefthook install; c lefthook; h install --method files");
    w.is_clean();
    fires(&w);
    w.sh("lefthook install");
    block_refuses_until_finalized(&w);
    block_lets_other_refs_through(&w);
    w.file().has("` new");
    w.sh("git config --unset handoff.prePush; touch ../veto");
    w.exits(1, "git push -q");
    w.sh("h uninstall; ls -a . .git/hooks")
        .lacks("lefthook-local\n")
        .lacks(".old\n");
}

#[test]
#[ignore = "needs lefthook"]
fn lefthook_carries_the_hooks_to_a_teammate() {
    let w = world(false);
    w.write("lefthook.yml", LEFTHOOK);
    w.sh("lefthook install; c lefthook; h install --method files --team; c share; git push -q");
    w.read("lefthook.yml")
        .has("# Our checks\npre-push: # slow\n");
    w.clone_as("mate").sh("lefthook install");
    fires(&w);
    block_refuses_until_finalized(&w);
    w.sh("git worktree add -qb tree ../tree; cd ../tree; c linked; cat memory/HANDOFF.md")
        .stdout_has("` linked");
    w.sh("h uninstall --team");
    assert_eq!(w.read("lefthook.yml"), LEFTHOOK);
}

#[test]
#[ignore = "needs pre-commit and prek"]
fn pre_commit_and_prek_run_us_first_whoever_came_first() {
    let config = "repos:\n- repo: local\n  hooks:\n  - {id: t, name: t, entry: test ! -e ../veto, language: system, stages: [pre-push], always_run: true, pass_filenames: false}\n";
    for (manager, new_git) in [("pre-commit", false), ("prek", false), ("prek", true)] {
        let theirs = format!("{manager} install -t pre-push -t post-commit");
        let ours = if new_git {
            "h install"
        } else {
            "h install --method files"
        };
        for order in [
            format!("{theirs}; {ours}; {theirs}"),
            format!("{ours}; {theirs}"),
        ] {
            let w = world(new_git);
            w.write(".pre-commit-config.yaml", config);
            w.sh(&format!("c config; {order}"));
            fires(&w);
            block_refuses_until_finalized(&w);
            block_lets_other_refs_through(&w);
            w.sh("git config --unset handoff.prePush; touch ../veto");
            w.exits(1, "git push -q");
            w.sh("h uninstall");
            w.out("ls .git/hooks").lacks("pre-push.legacy");
            w.exits(1, "git push -q");
        }
    }
}

#[test]
#[ignore = "needs git-lfs"]
fn lfs_objects_reach_the_remote_whoever_came_first() {
    for (new_git, order) in [
        (false, "git lfs install; h install"),
        (false, "h install; git lfs install || :"),
        (true, "h install; git lfs install"),
    ] {
        let w = world(new_git);
        w.sh(&format!("git remote set-url origin file://$HOME/origin.git; {order}; h next Ship; git lfs track '*.bin'; c large a.bin; git push -q origin main")).either_has("not finalized");
        assert_eq!(
            w.out("find ../origin.git/lfs/objects -type f")
                .lines()
                .count(),
            1,
            "{order}"
        );
    }
}

#[test]
#[ignore = "needs shellcheck"]
fn the_installed_scripts_pass_shellcheck() {
    let w = world(false);
    w.write(".git/hooks/post-merge", "#!/bin/sh\necho theirs\n");
    w.sh("chmod +x .git/hooks/post-merge; h install --method files; shellcheck .git/hooks/p*");
}

#[test]
#[ignore = "needs bash"]
fn bash_completes_options_under_git() {
    let complete = r#". ../completion; COMP_WORDS=(git handoff finalize --st); COMP_CWORD=3; _git_handoff; echo "${COMPREPLY[@]}"; complete -p git-handoff"#;
    world(false)
        .sh(&format!(
            "h generate bash > ../completion; bash -c '{complete}'"
        ))
        .stdout_has("--status --strict\n");
}

#[test]
#[ignore = "needs husky 8"]
fn husky_8_carries_the_hooks_and_runs_each_once() {
    let w = world(false);
    w.sh(&format!(
        "{HUSKY_8} install; {HUSKY_8} add .husky/pre-push 'cat > ../refs'; c husky"
    ));
    w.sh("h install --method files --team; c share; git push -q");
    w.clone_as("mate").sh(&format!("{HUSKY_8} install"));
    fires(&w);
    w.read("../refs").has("refs/heads/main");
    block_refuses_until_finalized(&w);
}

#[test]
#[ignore = "needs husky"]
fn husky_in_a_subfolder_carries_the_hooks() {
    let w = world(false);
    w.sh(&format!(
        "mkdir web; {HUSKY} web/.husky; h install --method files --team; c share; git push -q"
    ));
    w.clone_as("mate").sh(&format!("{HUSKY} web/.husky"));
    fires(&w);
}

const MANIFEST: &str =
    "{\n  \"simple-git-hooks\": {\n    \"pre-push\": \"cat > ../refs\"\n  }\n}\n";

#[test]
#[ignore = "needs simple-git-hooks"]
fn simple_git_hooks_carries_the_hooks_to_a_teammate() {
    let w = world(false);
    w.write("package.json", MANIFEST);
    w.sh("h install --method files --team; c share; git push -q");
    w.out("h install --method files --team")
        .has("nothing changed");
    w.clone_as("mate").sh("simple-git-hooks");
    fires(&w);
    w.read("../refs").has("refs/heads/main");
    block_refuses_until_finalized(&w);
    w.sh("h uninstall --team; test ! -e .git-handoff");
    assert_eq!(w.read("package.json"), MANIFEST);
}

#[test]
#[ignore = "needs simple-git-hooks"]
fn hooks_that_simple_git_hooks_deletes_are_warned_of_and_reported() {
    let w = world(false);
    w.write("package.json", MANIFEST);
    w.out("h install --method files")
        .has("simple-git-hooks deletes");
    w.sh("simple-git-hooks");
    w.exits(1, "h doctor").stdout_has("install --team");
}

#[test]
#[ignore = "needs husky, lefthook and simple-git-hooks"]
fn committed_hooks_survive_a_crlf_checkout() {
    for (project, set_up) in [
        ("true", HUSKY),
        ("echo 'colors: false' > lefthook.yml", "lefthook install"),
        (
            r#"echo '{"simple-git-hooks": {}}' > package.json"#,
            "simple-git-hooks",
        ),
        ("mkdir .githooks", "git config core.hooksPath .githooks"),
    ] {
        let w = world(false);
        w.sh(&format!(
            "{project}; {set_up}; h install --method files --team; c share; git push -q"
        ));
        w.sh("git clone -q -c core.autocrlf=true ../origin.git ../windows");
        w.cd("windows").sh(&format!(
            "{set_up}; git commit -q --allow-empty -m proof; git push -q; h doctor"
        ));
        w.file().has("` proof");
    }
}

#[test]
#[ignore = "needs git-lfs"]
fn lfs_objects_reach_the_remote_after_uninstall() {
    let w = world(false);
    w.sh("git remote set-url origin file://$HOME/origin.git; h install --method files; git lfs install || :");
    w.sh("git lfs track '*.bin'; c large a.bin; h uninstall; git push -q origin main")
        .stdout_has("git-lfs");
    w.out("find ../origin.git/lfs/objects -type f")
        .times("\n", 1);
}

#[test]
#[ignore = "needs git 2.54, husky and lefthook"]
fn doctor_calls_no_hook_fine_that_would_not_run() {
    let husky = format!("{HUSKY}; h install --method files --team");
    let lefthook =
        "echo 'colors: false' > lefthook.yml; h install --method files --team; lefthook install";
    let to_crlf = r#"awk '{ printf "%s\r\n", $0 }' $file > ../new; cat ../new > $file"#;
    for (set_up, damage) in [
        ("h install", "git config hook.post-commit.enabled false"),
        (
            "h install --method files",
            "chmod -x .git/hooks/post-commit",
        ),
        ("h install --method files", HUSKY),
        (&husky, "chmod -x .husky/_/post-commit"),
        (&husky, "rm .husky/_/h"),
        (&husky, &format!("file=.husky/post-commit; {to_crlf}")),
        (lefthook, "chmod -x .git/hooks/post-commit"),
        (
            lefthook,
            &format!("file=.lefthook/post-commit/handoff.sh; {to_crlf}"),
        ),
    ] {
        let w = world(true);
        w.sh(&format!("{set_up}; h doctor; {damage}"));
        w.exits(1, "h doctor").stdout_has("problem post-commit");
        w.attempt("git commit -q --allow-empty -m proof");
        w.file().lacks("` proof");
    }
}

#[test]
#[ignore = "needs husky, lefthook and simple-git-hooks"]
fn doctor_names_the_variable_that_turns_a_manager_off() {
    let simple = r#"echo '{"simple-git-hooks": {}}' > package.json"#;
    for (project, set_up, switch) in [
        (HUSKY, "true", "HUSKY=0"),
        (
            "echo 'colors: false' > lefthook.yml",
            "lefthook install",
            "LEFTHOOK=0",
        ),
        (simple, "simple-git-hooks", "SKIP_SIMPLE_GIT_HOOKS=1"),
    ] {
        let w = world(false);
        w.sh(&format!(
            "{project}; h install --method files --team; {set_up}; h doctor"
        ));
        w.exits(1, &format!("{switch} git handoff doctor"))
            .stdout_has(&switch.replace('=', " is "));
        w.sh(&format!("{switch} git commit -q --allow-empty -m proof"));
        w.file().lacks("` proof");
    }
}

#[test]
#[ignore = "needs git-lfs and simple-git-hooks"]
fn lfs_objects_reach_the_remote_through_simple_git_hooks_and_after_uninstall() {
    let w = world(false);
    w.write(
        "package.json",
        r#"{"simple-git-hooks": {"preserveUnused": true}}"#,
    );
    w.sh(
        "git remote set-url origin file://$HOME/origin.git; git lfs install; git lfs track '*.bin'",
    );
    w.sh("h install --method files --team; simple-git-hooks; c one a.bin; git push -q origin main");
    w.sh("h uninstall --team; c two b.bin; git push -q origin main");
    w.out("find ../origin.git/lfs/objects -type f")
        .times("\n", 2);
}

#[test]
#[ignore = "needs git-lfs, husky and simple-git-hooks"]
fn lfs_objects_reach_the_remote_under_a_manager_wherever_they_are_stored() {
    let simple = r#"echo '{"simple-git-hooks": {}}' > package.json"#;
    for (project, set_up) in [(HUSKY, "true"), (simple, "simple-git-hooks")] {
        for storage in ["true", "git config lfs.storage ~/large"] {
            let w = world(false);
            w.sh(&format!(
                "git remote set-url origin file://$HOME/origin.git; {storage}; {project}; git lfs install || :"
            ));
            w.sh(&format!("h install --method files --team; {set_up}"));
            w.sh("git lfs track '*.bin'; c one a.bin; git push -q origin main");
            w.out("find ../origin.git/lfs/objects -type f")
                .times("\n", 1);
        }
    }
}

#[test]
#[ignore = "needs git-lfs and husky"]
fn uninstall_says_when_the_teams_hooks_stop_uploading_to_lfs() {
    let w = world(false);
    w.sh(&format!(
        "{HUSKY}; h install --method files --team; git lfs install || :; git lfs track '*.bin'; c one a.bin"
    ));
    w.out("h uninstall --team").has("git lfs update --manual");
}

#[test]
#[ignore = "needs git-lfs"]
fn uninstall_gives_lfs_its_pre_push_beside_a_users_other_hook() {
    let w = world(false);
    w.hook("post-commit", "echo theirs");
    w.sh("h install --method files; git lfs install || :; git lfs track '*.bin'; c large a.bin; h uninstall");
    w.read(".git/hooks/pre-push").has("git lfs pre-push");
}

#[test]
fn without_file_modes_the_printed_command_commits_runnable_hooks() {
    let w = World::bare_bones();
    w.sh("git config core.fileMode false; mkdir .githooks; git config core.hooksPath .githooks");
    w.sh("h install --team | sed -n 's/.*scripts with: //p' | sh");
    w.out("git ls-files --stage .githooks").times("100755", 5);
}

#[test]
#[ignore = "needs husky"]
fn doctor_sees_husky_turned_off_in_its_start_up_file() {
    let w = world(false);
    w.sh(&format!("{HUSKY}; h install --method files --team"));
    w.write(
        "../.config/husky/init.sh",
        "if [ -n \"$CI\" ]; then\nexport HUSKY=0\nfi\n",
    );
    w.exits(0, "h doctor");
    w.write("../.config/husky/init.sh", "export HUSKY=\"0\"\n");
    w.exits(1, "h doctor").stdout_has("husky/init.sh");
    w.sh("git commit -q --allow-empty -m proof");
    w.file().lacks("` proof");
}

#[test]
#[ignore = "needs husky"]
fn install_in_a_new_work_tree_asks_for_huskys_set_up() {
    let w = world(false);
    w.sh(&format!(
        "{HUSKY}; h install --method files --team; c share; git worktree add -q ../tree"
    ));
    w.cd("tree")
        .exits(1, "h install --method files")
        .stderr_has("npm install")
        .lacks("--team");
}

#[test]
#[ignore = "needs git-lfs and simple-git-hooks"]
fn a_team_hook_that_leaves_lfs_out_is_mended() {
    let w = world(false);
    w.write(
        "package.json",
        r#"{"simple-git-hooks": {"pre-push": "[ ! -f .git-handoff/pre-push ] || sh .git-handoff/pre-push \"$@\" || exit"}}"#,
    );
    w.sh("git remote set-url origin file://$HOME/origin.git; git lfs install; git lfs track '*.bin'; c one a.bin");
    w.sh("h install --method files --team; simple-git-hooks; git push -q origin main");
    w.out("find ../origin.git/lfs/objects -type f")
        .times("\n", 1);
}

#[test]
#[ignore = "needs git-lfs and husky"]
fn lfs_locks_its_files_after_a_commit_under_husky() {
    let w = world(false);
    w.sh(&format!("git remote set-url origin file://$HOME/origin.git; {HUSKY}; h install --method files --team; git lfs install || :"));
    w.sh("git lfs track --lockable '*.bin'; c one a.bin");
    assert_eq!(w.out("find a.bin -perm -u+w"), "");
}

#[test]
#[ignore = "needs pre-commit and prek"]
fn a_first_push_of_notes_has_no_formatter_touch_the_project() {
    for manager in ["pre-commit", "prek"] {
        let w = world(false);
        w.write(
            ".pre-commit-config.yaml",
            "repos:\n- repo: local\n  hooks:\n  - {id: up, name: up, language: system, entry: sed -i s/first/FIRST/, files: ^f$}\n",
        );
        w.sh(&format!(
            "c config g; git push -q; {manager} install -t pre-push; h install"
        ));
        w.sh("h next One; h push; h push --delete; echo wip >> g; h push --work");
        assert_eq!(w.out("git status --porcelain"), " M g\n");
    }
}

#[test]
#[ignore = "needs git 2.55"]
fn a_users_parallel_hooks_stay_parallel() {
    let w = world(true);
    // Each ends well only if the other runs meanwhile.
    w.script(
        "../meet",
        "touch ~/$1; for _ in $(seq 100); do test -e ~/$2 && exit; sleep 0.1; done; exit 1",
    );
    w.sh("git config hook.jobs 3; h install; c work
        for pair in 'one two' 'two one'; do
          key=hook.${pair% *}; git config $key.command \"~/meet $pair\"
          git config $key.event pre-push; git config $key.parallel true
        done");
    w.exits(0, "git push -q").lacks("warning");
}
