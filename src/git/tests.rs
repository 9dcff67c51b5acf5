//! One suite that holds the `git` program's answers to gix's.

use super::gix_reader::GixReader;
use super::program::read_config;
use super::program_reader::ProgramReader;
use super::reader::{Person, Reader, RefReader, Untracked};
use crate::model::{GitConfig, ObjectId, RepoPath};

const HISTORY: &str = r#"
git init -q -b main $FORMAT .; git config user.name Dev; git config user.email dev@example.com
c() { n=$((${n:-0} + 1)); git add -A; GIT_COMMITTER_DATE="170000000$n +0000" git commit -qm "$1"; }
mkdir -p d/e; for f in a b c d/e/f gone clash 'sp ace' é; do seq 5 > "$f"; done; echo '*.log' > .gitignore; ln -s a link; c 'One

Body.'
git switch -qc topic/x; echo topic > clash; git mv b moved; chmod +x c; rm -r d; echo file > d; c Two
git switch -q main; echo main > clash; c Three
git remote add origin ./nowhere; git update-ref refs/remotes/origin/main topic/x; git branch -qu origin/main; git branch -qu main topic/x
git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main; git config --add handoff.exclude one; git config --add handoff.exclude two
echo s >> a; git stash -q; git merge -q topic/x || :
echo 1 >> a; git add a; echo 2 >> a; rm gone; echo x >> é; mkdir -p new/deep; echo u > new/deep/u; echo l > new/x.log; echo i > intent; git add -N intent
printf '[attr]locked filter=vault\n*.key locked\nd/** filter=lfs\nd/e/f -filter\n' > .git/info/attributes
echo 'Dev <dev@example.com> <old@example.com>' > .git/mailmap; git config mailmap.file "$PWD/.git/mailmap"
git update-index --assume-unchanged link; git update-index --skip-worktree .gitignore
git rm -q --cached 'sp ace'; git init -q nested; echo n > nested/n
"#;

#[test]
fn both_readers_give_the_same_answers() {
    for format in ["--object-format=sha1", "--object-format=sha256"] {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let mut script = std::process::Command::new("sh");
        script
            .args(["-ec", HISTORY])
            .current_dir(root)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        assert!(
            script
                .env("GIT_CONFIG_NOSYSTEM", "1")
                .env("FORMAT", format)
                .output()
                .unwrap()
                .status
                .success()
        );
        let gix = GixReader::new(gix::open_opts(root, gix::open::Options::isolated()).unwrap());
        let program = ProgramReader::new(root, &root.join(".git"));

        macro_rules! same {
            ($read:ident($($argument:expr),*)) => {{
                let answer = gix.$read($($argument),*).unwrap();
                assert_eq!(answer, program.$read($($argument),*).unwrap(), stringify!($read));
                answer
            }};
        }
        let main = same!(head()).commit.unwrap();
        let topic = same!(resolve("refs/heads/topic/x")).unwrap();
        let absent = ObjectId::parse(&"1".repeat(main.as_str().len())).unwrap();
        assert_eq!(same!(resolve("refs/heads/none")), None);
        assert!(same!(symbolic_target("refs/remotes/origin/HEAD")).is_some());
        assert_eq!(same!(branches()), ["main", "topic/x"]);
        assert!(same!(upstream_ref("main")).is_some() && same!(upstream_ref("topic/x")).is_some());
        assert_eq!(
            ["refs/heads/topic/x", "refs/stash", "refs/heads/none"]
                .map(|name| same!(reflog_start(name, 9)).len()),
            [2, 1, 0]
        );
        assert_eq!(same!(commit(&absent)), None);
        assert_eq!(
            same!(commits(std::slice::from_ref(&main), &[], 9))[1].message,
            "One\n\nBody."
        );
        assert_eq!(
            same!(commits(
                std::slice::from_ref(&topic),
                std::slice::from_ref(&main),
                9
            ))
            .len(),
            1
        );
        assert_eq!(
            same!(commits(
                std::slice::from_ref(&topic),
                &vec![main.clone(); 200],
                9
            ))
            .len(),
            1
        );
        assert!(same!(branch_refs()).len() > 3);
        assert_eq!(
            ["d", "d/e", "a", "none"].map(|folder| same!(folder_in(
                std::slice::from_ref(&main),
                folder
            ))[0]
                .is_some()),
            [true, true, false, false]
        );
        assert_eq!(
            gix.local_config().unwrap().get("branch.main.remote"),
            program.local_config().unwrap().get("branch.main.remote")
        );
        assert_eq!(same!(unwatched_paths()).len(), 2);
        let people =
            ["old@example.com", "other@example.com"].map(|email| Person { name: "Dev", email });
        assert_eq!(
            same!(canonical_emails(&people)),
            ["dev@example.com", "other@example.com"]
        );
        assert!(same!(merge_base(&main, &topic)).is_some());
        assert_eq!(same!(ahead_behind(&main, &topic)), [1, 1]);
        let [old, new] = [&main, &topic].map(|id| same!(commit(id)).unwrap().tree);
        assert_eq!(
            (
                same!(diff_trees(Some(&old), Some(&new))).len(),
                same!(diff_trees(None, Some(&old))).len()
            ),
            (6, 10)
        );
        for path in ["a", "d", "d/e/f", "link", "new/x.log", "none", "clash"].map(RepoPath::new) {
            same!(version_in(&old, &path));
            same!(in_index(&path));
            same!(is_ignored(&path));
        }
        let blob = same!(version_in(&old, &RepoPath::new("a"))).unwrap().id;
        assert_eq!(
            [(&blob, 3), (&absent, 99), (&blob, 99)]
                .map(|(id, limit)| same!(blob(id, limit)).is_some()),
            [false, false, true]
        );
        assert_eq!(
            (
                same!(status(Some(&old), Untracked::List)).len(),
                same!(hash_files(&[&RepoPath::new("é")])).len()
            ),
            (13, 1)
        );
        let paths = ["a", "new/id.key", "d/x", "d/e/f"].map(RepoPath::new);
        assert_eq!(
            same!(filters_of(&paths.each_ref()))
                .into_values()
                .collect::<Vec<_>>(),
            ["lfs", "vault"]
        );
        let patterns = |config: GitConfig| {
            let patterns = config
                .entries()
                .filter(|(key, _)| *key == "handoff.exclude");
            patterns
                .map(|(_, value)| value.to_owned())
                .collect::<Vec<_>>()
        };
        assert_eq!(patterns(gix.config()), ["one", "two"]);
        assert_eq!(
            patterns(read_config(program.git(&["config"])).unwrap()),
            ["one", "two"]
        );
    }
}
