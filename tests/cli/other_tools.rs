//! prettier, markdownlint and npm, which do not read `info/exclude`, against the private files.

use crate::expect::Expect;
use crate::managers::world;
use crate::world::{FILE, World};

const AGENTS: &str = "--agent claude --agent codex --agent gemini --agent copilot --agent cursor";
const SLOPPY: &str =
    "\n*  sloppy   *list*  \r\n+ two\n#heading\n|a|b|\n|-|-|\n```\nnever closed\n\n\n";
const MANIFEST: &str = "{\n  \"name\": \"demo\",\n  \"version\": \"1.0.0\"\n}\n";

/// Makes every private file, and types in the Markdown ones as no formatter would.
fn use_and_type(w: &World) {
    w.sh(&format!(
        "h install {AGENTS}; h ask 'Cache *this*?' --option Redis; h next 'Fix f:1'; c work; h finalize --yes --status ok"
    ));
    for file in [FILE, "memory/MEMORY.md", "memory/resume-point.md"] {
        w.write(file, w.read(file) + SLOPPY);
    }
}

#[test]
#[ignore = "needs prettier"]
fn prettier_passes_whatever_was_typed_and_however_it_is_configured() {
    for (name, config) in [
        ("package.json", "{}"),
        (".prettierrc", "useTabs: true\nproseWrap: always\n"),
        ("package.json", r#"{"prettier": {"tabWidth": 4}}"#),
        ("prettier.config.cjs", "module.exports = {printWidth: 40}"),
    ] {
        let w = world(false);
        w.write(name, config);
        w.sh("prettier --write .; c config");
        use_and_type(&w);
        w.exits(0, "prettier --check .");
        w.is_clean();
    }
}

#[test]
#[ignore = "needs prettier"]
fn the_projects_own_files_beside_ours_keep_their_options_and_are_checked() {
    let w = world(false);
    w.write(".prettierrc", "singleQuote: true\n");
    use_and_type(&w);
    w.write("memory/cache.js", "const a = 'b';\n");
    w.exits(0, "prettier --check .");
    w.write("memory/cache.js", "const a = \"b\";\n");
    w.exits(1, "prettier --check .")
        .stderr_has("cache.js")
        .lacks("HANDOFF");
}

#[test]
#[ignore = "needs prettier"]
fn what_no_shield_can_hide_is_named_and_the_teams_gitignore_hides_it() {
    let w = world(false);
    w.write(".prettierrc", "singleQuote: true\n");
    w.sh("c config; git config handoff.path NOTES.md; h install")
        .stderr_has("prettier would check NOTES.md; add to .gitignore: NOTES.md");
    w.write("NOTES.md", w.read("NOTES.md") + SLOPPY);
    w.sh("h install --team").lacks("would check");
    w.exits(0, "prettier --check .");
}

#[test]
#[ignore = "needs markdownlint"]
fn markdownlint_passes_whatever_was_typed() {
    let w = world(false);
    use_and_type(&w);
    w.exits(0, "markdownlint . .claude .agents");
    w.exits(0, "markdownlint-cli2 '**/*.md'");
}

#[test]
#[ignore = "needs markdownlint"]
fn markdownlint_passes_an_adopted_handoff() {
    let w = world(false);
    w.write(FILE, "Next:   fix the *card*\n*  one\n");
    w.sh("h install");
    w.exits(0, "markdownlint-cli2 '**/*.md'");
}

#[test]
#[ignore = "needs prettier and markdownlint"]
fn a_lasting_memory_passes_the_projects_checks() {
    let w = world(false);
    w.write(".markdownlint.json", "{}\n");
    w.write(".prettierrc", "{}\n");
    w.sh("h install; h remember gotcha 'The cache is shared' --why 'one process serves all'");
    w.exits(0, "prettier --check .");
    w.exits(0, "markdownlint .");
    w.sh("h search cache --json").lacks("markdownlint");
}

#[test]
#[ignore = "needs prettier and markdownlint"]
fn after_a_team_installation_memories_and_handoffs_pass_the_projects_hook() {
    let w = world(false);
    w.write(".prettierrc", "singleQuote: true\n");
    w.write(
        "package.json",
        r#"{"devDependencies": {"markdownlint-cli": "*"}}"#,
    );
    w.hook("pre-commit", "prettier --check . && markdownlint .");
    w.sh("prettier --write .; h install --team; c share");
    w.sh("h remember gotcha 'The cache is *shared*' --why 'one process serves all'; c note");
    w.sh("h ask 'Cache?' --option Redis; h finalize --yes --status ok --commit");
    w.out("git ls-files memory")
        .has("memory/gotcha-")
        .has("memory/handoffs/");
    w.sh("h uninstall --team; prettier --check .");
    w.sh("git rm -rq memory; h uninstall --team; test ! -e .prettierignore");
}

#[test]
#[ignore = "needs prettier"]
fn a_committed_handoff_that_prettier_refuses_comes_with_the_way_out() {
    let w = world(false);
    w.hook("pre-commit", "prettier --check .");
    w.sh("h install; h ask 'Cache?' --option Redis");
    w.exits(1, "h finalize --yes --status ok --commit")
        .stderr_has("ignore memory/handoffs/");
}

#[test]
#[ignore = "needs npm"]
fn npm_packs_no_private_file() {
    for project in [
        "true",
        "echo f > .npmignore",
        "npm pkg set 'files[0]=**/*'",
        "h install --team; echo f > .npmignore",
    ] {
        let w = world(false);
        w.write("package.json", MANIFEST);
        w.write("memory/cache.txt", "");
        w.sh(project);
        use_and_type(&w);
        let listed = w.out("npm pack --dry-run --offline --json | grep '\"path\"'");
        let packed = listed.as_str();
        packed.has("memory/cache.txt").times("memory/", 1);
        for private in [".claude", ".codex", ".gemini", ".github", ".agents"] {
            packed.lacks(private);
        }
    }
}

#[test]
fn a_users_gitignore_beside_the_notes_has_npm_told_at_the_top() {
    let w = World::new();
    w.write("package.json", MANIFEST);
    w.write("memory/.gitignore", "theirs\n");
    w.sh("h snapshot")
        .stderr_has("npm would publish memory/HANDOFF.md");
    w.sh("h install; h doctor");
    w.read(".gitignore").has(FILE);
}

#[test]
fn a_users_file_in_a_shields_place_is_theirs_to_commit() {
    let w = World::new();
    w.write("memory/.gitignore", "theirs\n");
    w.sh("h snapshot");
    assert_eq!(
        w.out("git status --porcelain -uall"),
        "?? memory/.gitignore\n"
    );
    assert_eq!(w.read("memory/.gitignore"), "theirs\n");
}

#[test]
fn a_team_installation_lists_the_private_files_and_takes_the_lines_out_again() {
    let w = World::bare_bones();
    w.write(".gitignore", "target\r\n");
    w.sh("c ignore; h install --team; h next Ship");
    w.read(".gitignore")
        .has("\r\n/memory/HANDOFF.md\r\n/memory/MEMORY.md\r\n/memory/resume-point.md\r\n");
    w.sh("h uninstall --team");
    w.is_clean();
}

#[test]
fn a_team_installation_does_not_ignore_a_memory_index_that_the_team_keeps() {
    let w = World::bare_bones();
    w.sh("c Ours memory/MEMORY.md; h install --team");
    w.read(".gitignore").has("HANDOFF.md").lacks("MEMORY.md");
}

#[test]
fn a_shield_that_the_user_adds_to_becomes_theirs() {
    let w = World::new();
    w.sh("echo draft.txt >> memory/.gitignore; h next Ship; h finalize --yes --status ok");
    w.read("memory/.gitignore").has("draft.txt");
    assert_eq!(
        w.out("git status --porcelain -uall"),
        "?? memory/.gitignore\n"
    );
}

#[test]
fn a_committed_shield_is_never_changed() {
    let w = World::new();
    w.sh("git add -f memory/.gitignore; git commit -qm shield; h next Ship; h finalize --yes");
    w.is_clean();
}

#[test]
fn uninstalling_in_one_work_tree_exposes_nothing_in_another() {
    let w = World::new();
    w.sh("git worktree add -q --detach ../tree; (cd ../tree; h next Ship); h uninstall");
    assert_eq!(w.out("git -C ../tree status --porcelain -uall"), "");
}

#[test]
fn a_team_file_that_differs_only_in_spacing_goes_with_the_installation() {
    let w = World::bare_bones();
    w.sh("h install --team");
    let aligned = w.read(".handoff.yml").replace(" # ", "       # ");
    w.write(".handoff.yml", aligned.replace('\n', "\r\n"));
    w.sh("h uninstall --team; test ! -e .handoff.yml");
}

#[test]
#[ignore = "needs prettier, markdownlint and lefthook"]
fn what_an_installation_writes_passes_the_projects_checks() {
    for project in [
        "mkdir .husky",
        "echo 'colors: false' > lefthook.yml",
        r#"echo '{"simple-git-hooks": {"pre-commit": "true"}}' > package.json"#,
    ] {
        for scope in ["", "--team --agent generic"] {
            let w = world(false);
            w.write(".markdownlint.json", "{}\n");
            w.write(".prettierrc", "{}\n");
            w.sh(&format!(
                "{project}; prettier --write .; c config; h install --method files {scope} {AGENTS}"
            ));
            w.exits(0, "prettier --check .");
            w.exits(0, "markdownlint-cli2 '**/*.md'");
        }
    }
}
