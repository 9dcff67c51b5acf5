//! Each tool of `session/other_tools` builds for real, and packs the same after `install` as before.

use crate::expect::Expect;
use crate::managers::world;
use crate::world::World;

const PYTHON: &str = "pyproject-build --no-isolation --skip-dependency-check --outdir ~/out >&2
    tar -xzf ~/out/*.tar.gz -C ~/out; python3 -m zipfile -e ~/out/*.whl ~/out/wheel";

fn python_project(backend: &str, more: &str) -> World {
    let w = world(false);
    w.write("demo/__init__.py", "");
    w.write(".gitignore", "*.egg-info\n");
    w.write(
        "pyproject.toml",
        format!("[project]\nname = 'demo'\nversion = '1'\n[build-system]\nrequires = []\nbuild-backend = '{backend}'\n{more}"),
    );
    w
}

fn package(more: &str) -> World {
    let w = world(false);
    w.write(
        "package.json",
        format!(r#"{{"name": "demo", "version": "1.0.0"{more}}}"#),
    );
    w
}

fn pack_with(manager: &str) -> String {
    format!("{manager} pack >&2; tar -xzf *.tgz -C ~/out; rm *.tgz")
}

/// Runs a build that writes to `~/out`, and returns the files there. None may hold a note.
#[track_caller]
fn built(w: &World, build: &str) -> String {
    w.sh(&format!("rm -rf ~/out *.egg-info; mkdir ~/out; {build}"));
    w.exits(1, "grep -rl merger ../out");
    w.out("cd ~/out; find . -type f | sort").has("/").to_owned()
}

#[track_caller]
fn builds_the_same(w: &World, build: &str) {
    w.write("README.md", "# Demo\n");
    w.sh("c project");
    let before = built(w, build);
    w.sh("h install --agent claude; h next 'Ask about the merger'; c work; h finalize --yes --status merger")
        .lacks("; run `");
    assert_eq!(built(w, build), before);
    w.is_clean();
    w.out("h doctor").lacks("private files");
}

/// Where no place is safe, `install` says what to change, and that change is enough.
#[track_caller]
fn needs_a_change(w: &World, tool: &str, change: &str, build: &str) {
    w.exits(1, "h install")
        .stderr_has(&format!("{tool} would publish"));
    w.sh("test ! -e memory; test ! -e .handoff");
    w.sh(change);
    builds_the_same(w, build);
}

#[test]
#[ignore = "needs setuptools"]
fn setuptools_with_a_flat_layout() {
    builds_the_same(&python_project("setuptools.build_meta", ""), PYTHON);
}

#[test]
#[ignore = "needs setuptools"]
fn setuptools_with_a_manifest_that_takes_all_markdown() {
    let w = python_project("setuptools.build_meta", "");
    w.write("MANIFEST.in", "global-include *.md\n");
    let prune = "printf 'prune .handoff\nprune .claude\n' >> MANIFEST.in";
    needs_a_change(&w, "setuptools", prune, PYTHON);
}

#[test]
#[ignore = "needs hatchling"]
fn hatchling() {
    builds_the_same(&python_project("hatchling.build", ""), PYTHON);
}

#[test]
#[ignore = "needs hatchling"]
fn hatchling_with_a_selection_needs_no_lines() {
    let selection = "[tool.hatch.build.targets.sdist]\nonly-include = ['demo']\n";
    let w = python_project("hatchling.build", selection);
    builds_the_same(&w, PYTHON);
    w.read(".gitignore").lacks("handoff");
}

#[test]
#[ignore = "needs Eleventy"]
fn eleventy() {
    let w = package(r#", "devDependencies": {"@11ty/eleventy": "3"}"#);
    builds_the_same(&w, "eleventy --quiet --output ../out >&2");
}

#[test]
#[ignore = "needs VitePress"]
fn vitepress() {
    let w = world(false);
    w.write(".vitepress/config.mjs", "export default {}\n");
    w.write(".gitignore", "node_modules\n.vitepress/cache\n");
    w.sh(r#"ln -s "$(dirname "$(command -v vitepress)")/.." node_modules"#);
    builds_the_same(&w, "vitepress build --outDir ../out >&2");
}

#[test]
#[ignore = "needs Jekyll"]
fn jekyll() {
    let w = world(false);
    w.write("_config.yml", "title: Demo\n");
    builds_the_same(&w, "jekyll build --disable-disk-cache -d ../out >&2");
}

#[test]
#[ignore = "needs npm, pnpm and yarn"]
fn npm_pnpm_and_yarn() {
    for manager in ["npm", "pnpm", "yarn"] {
        builds_the_same(&package(""), &pack_with(manager));
    }
    builds_the_same(&package(r#", "files": ["**/*"]"#), &pack_with("npm"));
}

#[test]
#[ignore = "needs npm"]
fn npm_with_a_handoff_at_the_top() {
    let w = package("");
    w.sh("git config handoff.path NOTES.md");
    builds_the_same(&w, &pack_with("npm"));
}

#[test]
#[ignore = "needs pnpm and yarn"]
fn pnpm_and_yarn_with_a_pattern_for_every_folder() {
    for (manager, lock_file) in [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock")] {
        let w = package(r#", "files": ["**/*.md"]"#);
        w.write(lock_file, "");
        let narrow = "npm pkg set 'files[0]=docs/**/*.md'";
        needs_a_change(&w, manager, narrow, &pack_with(manager));
    }
}

#[test]
#[ignore = "needs buildah"]
fn an_image_takes_no_notes_of_a_work_tree_inside() {
    let w = world(false);
    w.write("Dockerfile", "FROM scratch\nCOPY . /app\n");
    w.sh("c image; h install; c lines; git worktree add -q .trees/x -b x; (cd .trees/x; h next Plan the merger)");
    w.sh("buildah --root ~/images --runroot ~/images-run --storage-driver vfs build -q --isolation chroot -o ~/out .
          test -e ~/out/app/.trees/x/Dockerfile; if grep -rl merger ~/out; then exit 1; fi");
}

#[test]
#[ignore = "needs buildah"]
fn an_image_of_the_whole_tree() {
    // The git directory and the list itself differ after `install`.
    let build = "buildah --root ~/images --runroot ~/images-run --storage-driver vfs build -q --isolation chroot -o ~/out . >&2
        if grep -rl merger ~/out; then exit 1; fi; rm -rf ~/out/app/.git ~/out/app/.*ignore ~/out/app/*.dockerignore";
    for (recipe, list) in [
        ("Dockerfile", ".gitignore"),
        ("Dockerfile", "Dockerfile.dockerignore"),
        ("Containerfile", ".containerignore"),
    ] {
        let w = world(false);
        w.write(
            recipe,
            "FROM scratch AS tree\nCOPY . /src\nFROM scratch\nCOPY --from=tree /src /app\n",
        );
        w.write(list, "*.log\n");
        builds_the_same(&w, build);
    }
}

#[test]
fn cargo_with_include() {
    let w = World::empty();
    // Cargo reads no other kind of refs.
    w.sh("git -c init.defaultRefFormat=files init -q; c first");
    w.write("src/lib.rs", "");
    w.write(".gitignore", "Cargo.lock\n");
    w.write(
        "Cargo.toml",
        "[package]\nname = 'demo'\nversion = '1.0.0'\nedition = '2021'\ninclude = ['*.md', 'src']\n",
    );
    let build = format!(
        "'{}' package --offline --no-verify --target-dir ~/target; tar -xzf ~/target/package/*.crate -C ~/out",
        env!("CARGO")
    );
    let rustc = std::path::Path::new(env!("CARGO")).with_file_name("rustc");
    builds_the_same(&w, &format!("RUSTC='{}' {build}", rustc.display()));
}
