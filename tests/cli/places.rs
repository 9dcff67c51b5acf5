//! Private files go only where they do no harm, and stay out of git.

use insta::assert_snapshot;

use crate::expect::Expect;
use crate::world::{FILE, World};

const DOTTED: &str = ".handoff/HANDOFF.md";
const FLAT: &str = "[project]\nname = 'demo'\nversion = '1'\n";
const HATCH: &str = "[build-system]\nbuild-backend = 'hatchling.build'\n";
const SESSION: &str =
    "h next Private; git commit -q --allow-empty -m work; h finalize --yes --status ok";

fn python(pyproject: &str) -> World {
    let w = World::bare_bones();
    w.write("pyproject.toml", pyproject);
    w.sh("c project");
    w
}

#[test]
fn a_memory_that_is_the_projects_own_is_left_alone() {
    for (set_up, reason) in [
        (
            "c code memory/pool/mod.rs; c Model memory/MEMORY.md",
            "memory/ holds source code",
        ),
        ("c text memory", "memory is a file"),
        (
            "mkdir ../far; ln -s ../far memory; c link",
            "memory is a symlink",
        ),
    ] {
        let w = World::bare_bones();
        w.sh(set_up);
        let before = w.out("ls -AR memory");
        w.sh("h install")
            .stdout_has(&format!("The notes go to .handoff/, since {reason}."));
        w.sh(SESSION);
        w.is_clean();
        w.sh("h remember gotcha 'Prices are in cents' --why floats; h finalize --commit; h show --output; h doctor");
        assert_eq!(w.out("ls -AR memory"), before);
        w.out("h search prices").has(".handoff/gotcha-prices");
        w.out("h log --json").has(".handoff/handoffs/");
    }
}

#[test]
fn a_note_before_any_installation_takes_the_dot_folder_too() {
    let w = python(FLAT);
    w.sh("h next One; test ! -e memory; git clean -qfdx; git rm -q pyproject.toml; h status");
    w.read(DOTTED).has("One");
}

#[test]
fn a_project_that_names_its_packages_keeps_the_usual_folder() {
    let w = python(&format!("{FLAT}[tool.setuptools]\npackages = ['demo']\n"));
    w.sh("h install").stdout_has(FILE);
}

#[test]
fn an_installation_that_would_break_a_build_is_told_until_install_moves_it() {
    let w = World::new();
    w.sh(SESSION);
    w.write("pyproject.toml", FLAT);
    assert_snapshot!(w.run("h log").stderr, @"handoff: setuptools would find a package in memory/HANDOFF.md; run `git handoff install`, which moves the notes to .handoff/");
    w.exits(1, "h doctor");
    w.sh("h install --dry-run").stdout_has("Would move");
    w.sh("h install; test ! -e memory; c project; h status; h doctor")
        .stdout_has("Moved the notes")
        .lacks("run `");
    w.read(DOTTED).has("Private");
    w.read(".handoff/resume-point.md").has("Private");
    w.is_clean();
}

#[test]
fn a_handoff_that_someone_wrote_is_not_moved() {
    let w = python(FLAT);
    w.write(FILE, "## Next steps\n- Mine\n");
    w.sh("h install; h install; h status; test ! -e .handoff");
}

#[test]
fn a_publisher_that_reads_the_top_gitignore_gets_lines_there() {
    let w = python(HATCH);
    w.sh("h install --dry-run; test ! -e .gitignore");
    w.sh("h install").stdout_has("listed in .gitignore");
    assert_snapshot!(w.read(".gitignore"), @"
    # >>> git handoff
    /memory/HANDOFF.md
    /memory/MEMORY.md
    /memory/resume-point.md
    /memory/.gitignore
    # <<< git handoff
    ");
    w.sh("h install")
        .stdout_has("nothing changed")
        .lacks("Commit that");
    w.sh("h uninstall");
    w.is_clean();
}

#[test]
fn those_lines_are_asked_for_at_every_command_and_stay_with_the_notes() {
    let w = python(HATCH);
    for command in ["h next One", "h log", "h show"] {
        w.exits(0, command).stderr_has("hatchling would publish");
    }
    w.sh("h install; h status; h uninstall").lacks("run `");
    w.read(".gitignore").has(FILE);
}

fn with_an_image(ignored: &str) -> World {
    let w = World::bare_bones();
    w.write("Dockerfile", "FROM python\nCOPY . /app\n");
    w.write(".dockerignore", ignored);
    w.sh("c image");
    w
}

#[test]
fn an_image_of_the_whole_tree_gets_lines_for_the_notes_and_the_store() {
    // Unlike git's, this pattern does not reach into folders.
    let w = with_an_image("\n*.md\n");
    w.sh("h install").stdout_has("listed in .dockerignore");
    w.read(".dockerignore")
        .has("\n**/memory/HANDOFF.md\n")
        .has("\n**/.git/handoff\n");
    w.sh("test ! -e .gitignore; h doctor; h uninstall");
    w.is_clean();
}

#[test]
fn a_recipe_under_another_name_gets_lines_in_the_list_that_it_reads() {
    for (recipe, list) in [
        ("Dockerfile.prod", ".dockerignore"),
        (
            "docker/api.Dockerfile",
            "docker/api.Dockerfile.dockerignore",
        ),
        ("Containerfile", "Containerfile.containerignore"),
    ] {
        let w = World::bare_bones();
        w.write(recipe, "FROM python\nCOPY . /app\n");
        w.write(list, "*.log\n");
        w.sh("c image; h install; h doctor");
        w.read(list).has("\n**/memory/HANDOFF.md\n");
        w.sh("h uninstall");
        w.is_clean();
    }
}

#[test]
#[cfg(unix)]
fn a_list_that_links_to_gits_gets_its_lines_there() {
    let w = with_an_image("*.log\n");
    w.sh("mv .dockerignore .gitignore; ln -s .gitignore .dockerignore; c link; h install; h doctor; test -L .dockerignore");
    w.read(".gitignore").has("\n/.git/handoff\n");
}

#[test]
#[cfg(unix)]
fn a_list_that_links_to_dockers_gets_its_lines_there() {
    let w = with_an_image("*.log\n");
    w.sh("git mv Dockerfile Containerfile; ln -s .dockerignore .containerignore; c link; h install; h doctor");
    w.read(".dockerignore").has("/memory/HANDOFF.md\n");
}

#[test]
fn a_work_tree_inside_is_noticed_where_the_list_hides_only_the_top() {
    let w = with_an_image(".git\nmemory\n");
    w.sh("h install; git worktree add -q .trees/x -b x; (cd .trees/x; h next Ship it); h status")
        .stderr_has("Docker would publish .trees/x/memory/HANDOFF.md");
    w.sh("test -e memory/HANDOFF.md; h install; h doctor");
    w.read(".dockerignore")
        .has("\n**/memory/HANDOFF.md\n")
        .lacks(".trees");
}

#[test]
fn our_lines_move_below_an_exception_that_undoes_them() {
    let w = with_an_image("");
    w.sh("h install; h next Ship it; echo '!**/*.md' >>.dockerignore; git commit -qam Docs; h install; h doctor");
    assert!(w.read(".dockerignore").starts_with("!**/*.md\n"));
    w.read(FILE).has("Ship it");
}

#[test]
fn our_lines_stay_above_an_exception_that_exposes_nothing() {
    let w = World::bare_bones();
    w.sh("c first; h install --team; echo '!.env.example' >>.gitignore; git add -A; git commit -qm Team; h install --team");
    w.is_clean();
}

#[test]
fn the_commit_that_exposes_the_store_says_so() {
    let w = World::bare_bones();
    w.sh("h install; h next Ship it; echo memory >.dockerignore");
    w.write("Dockerfile", "FROM python\nCOPY . /app\n");
    w.sh("git add -A; git commit -qm image")
        .stderr_has("Docker would publish .git/handoff; run `git handoff install`");
    w.out("echo code >main.go; git add main.go; git commit -qm code 2>&1")
        .lacks("Docker");
}

#[test]
fn a_linked_work_tree_lists_the_store_too() {
    let w = with_an_image("");
    w.sh("git worktree add -q ../second; cd ../second; h install; grep -F /.git/handoff .dockerignore");
}

#[test]
fn the_commit_that_brings_a_recipe_takes_the_notes_out_of_its_reach() {
    let w = World::bare_bones();
    w.sh("h install; h next Ship it");
    w.write("Dockerfile", "FROM python\nCOPY . /app\n");
    w.sh("git add -A; git commit -qm image; test ! -e memory/HANDOFF.md")
        .stderr_has("Docker would publish memory/HANDOFF.md");
    w.sh("h install");
    w.read(FILE).has("Ship it");
}

#[test]
fn an_image_that_leaves_them_out_already_gets_none() {
    for ignored in ["*\n!src\n", ".git/\r\nmemory\r\n"] {
        let w = with_an_image(ignored);
        w.sh(&format!("h install; {SESSION}; h doctor"))
            .lacks("Docker");
        w.is_clean();
    }
}

#[test]
fn every_private_file_follows_the_path() {
    let w = World::bare_bones();
    w.sh(&format!(
        "git config handoff.path .notes/HANDOFF.md; h install; {SESSION}; test ! -e memory"
    ));
    w.sh("h remember gotcha Cents --why floats");
    w.read(".notes/MEMORY.md")
        .has("(../memory/gotcha-cents-")
        .has("(resume-point.md)");
}

#[test]
fn an_index_from_before_the_path_was_set_moves_with_its_text() {
    let w = World::new();
    w.sh(SESSION);
    w.write("memory/MEMORY.md", w.read("memory/MEMORY.md") + "\nTyped\n");
    w.sh("git config handoff.path .notes/HANDOFF.md; h finalize --status later; test ! -e memory/MEMORY.md");
    w.read(".notes/MEMORY.md").has("Typed");
    w.is_clean();
}

#[test]
fn the_files_stay_ignored_under_an_allow_list() {
    for order in ["ALLOW; h install", "h install; ALLOW"] {
        let w = World::bare_bones();
        let allow = r"printf '*\n!*/\n!*.md\n!.gitignore\n' > .gitignore; git add -A";
        w.sh(&format!(
            "{}; {SESSION}; git add -A",
            order.replace("ALLOW", allow)
        ));
        assert_eq!(w.out("git ls-files"), ".gitignore\nf\n");
        w.file().has("` work");
    }
}

#[test]
fn the_files_stay_ignored_when_their_folder_is_moved() {
    let w = World::new();
    w.sh(&format!(
        "c ours memory/notes.txt; {SESSION}; touch memory/.handoff-a1.tmp"
    ));
    w.sh("git mv memory store; c moved");
    assert_eq!(w.out("git ls-files"), "f\nstore/notes.txt\n");
}

#[test]
fn a_project_without_javascript_gets_no_file_for_its_tools() {
    let w = World::new();
    w.sh(SESSION);
    assert_eq!(
        w.out("LC_ALL=C ls -A memory"),
        ".gitignore\nHANDOFF.md\nMEMORY.md\nresume-point.md\n"
    );
}

#[test]
fn a_checkout_that_lacks_the_lines_has_no_private_file() {
    for older in ["git checkout -q --detach old", "git switch -q old"] {
        let w = python(HATCH);
        w.sh(&format!("git branch old; h install; c ignore; {SESSION}"));
        w.sh("echo 'Typed late' >> memory/HANDOFF.md; echo 'My link' >> memory/MEMORY.md");
        w.sh(older).stderr_has("hatchling would publish");
        w.sh("test ! -e memory; c fix; test ! -e memory; git switch -q main");
        w.file().has("Typed late");
        w.read("memory/MEMORY.md").has("My link");
        w.is_clean();
    }
}

#[test]
fn commands_and_hooks_work_in_such_a_checkout_and_leave_no_file() {
    let w = python(HATCH);
    w.sh(&format!(
        "git branch old; h install; c ignore; {SESSION}; echo 'My link' >> memory/MEMORY.md"
    ));
    w.sh("git config handoff.prePush block; git switch -q old");
    w.sh("h ask 'Backport?'")
        .stderr_has("kept out of the work tree")
        .lacks("restored");
    w.sh("c fix other; test ! -e memory")
        .stderr_has("is open")
        .lacks("kept out");
    w.exits(1, "git push -q origin old")
        .stderr_has("not finalized");
    w.sh("h finalize --yes --status Old; test ! -e memory; git merge -q --no-edit main");
    w.file().has("Backport?");
    w.read("memory/MEMORY.md").has("My link");
}

#[test]
fn any_command_puts_the_notes_away_where_no_hook_could() {
    for step in [
        "git reset -q --hard old; h status",
        "git switch -q old; h doctor || true",
        "c main; git switch -q old; c old; git merge -q main || h status; git merge --abort; c more",
        "git switch -q old; h uninstall",
    ] {
        let w = python(HATCH);
        w.sh(&format!(
            "git branch old; h install; c ignore; {SESSION}; {step}; test ! -e memory"
        ));
    }
}

#[test]
fn the_file_stays_while_it_is_being_edited() {
    let w = python(HATCH);
    w.script(
        "../editor",
        "git handoff status; echo 'Typed meanwhile' >> \"$1\"",
    );
    w.sh("git branch old; h install; c ignore; git switch -q old; GIT_EDITOR=~/editor h edit; test ! -e memory");
    w.out("h show").has("Typed meanwhile").has("Open Decisions");
}

#[test]
fn a_rebase_onto_such_a_commit_puts_the_notes_away() {
    let w = python(HATCH);
    w.sh("git branch old; h install; c ignore; git switch -qc fix; c fix other; h next Go");
    w.sh("git rebase -q --onto old main; test ! -e memory");
    assert_eq!(w.notes("next"), ["Go"]);
}

#[test]
fn install_brings_the_notes_to_such_a_checkout() {
    let w = python(HATCH);
    w.sh("git switch -qc old; h install; h next Older; git stash -qu; git switch -q main; h install; c ignore; git switch -q old");
    w.sh("test ! -e memory; h install");
    w.file().has("Older");
}

#[test]
fn a_hook_makes_no_first_handoff_that_would_be_published() {
    let w = python(HATCH);
    w.hook("post-commit", "git-handoff hook post-commit");
    w.sh("c work; test ! -e memory")
        .stderr_has("run `git handoff install`");
}

#[test]
fn a_file_that_turns_up_at_the_other_place_displaces_nothing() {
    let w = World::new();
    w.sh("h next Mine");
    w.write(DOTTED, "Something else\n");
    w.sh("git commit -q --allow-empty -m work");
    assert_eq!(w.notes("next"), ["Mine"]);
    assert_eq!(w.read(DOTTED), "Something else\n");
}

#[test]
fn what_is_left_in_the_old_folder_or_saved_there_again_is_named() {
    let w = World::new();
    w.sh("h remember gotcha Cents --why floats");
    let buffer = w.file();
    w.write("pyproject.toml", FLAT);
    w.sh("h install; c project")
        .stderr_has("which still has memory/gotcha-cents");
    w.sh("git mv memory/gotcha-* .handoff; c moved; h doctor");
    w.write(FILE, buffer);
    w.is_clean();
    w.sh("h status").stderr_has("memory/HANDOFF.md is not read");
}
