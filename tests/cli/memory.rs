//! Lasting memory and search.

use crate::world::{Expect, World};

#[test]
fn a_memory_has_the_agents_front_matter_and_merges_across_branches() {
    let w = World::new();
    w.sh("git branch other; h remember correction 'Prices: in cents # always' --why 'floats lost a cent' --tag Billing; c one a
          git switch -q other; h remember correction 'Prices: in cents # always' --why 'another reason'; c two b; git merge -q --no-edit main");
    w.is_clean();
    let text = w.sh("cat $(grep -l floats memory/correction-*)");
    let matter: serde_yaml::Value =
        serde_yaml::from_str(text.split("---\n").nth(1).unwrap()).unwrap();
    assert_eq!(
        (&matter["description"], &matter["type"]),
        (&"Prices: in cents # always".into(), &"feedback".into())
    );
    assert_eq!(
        matter["tags"],
        serde_yaml::Value::from(vec!["correction", "app", "billing"])
    );
    w.sh("h search price --tag billing")
        .has("Why: floats lost a cent")
        .lacks("another");
}

#[test]
fn remember_warns_and_verifies() {
    let w = World::new();
    w.sh("h remember gotcha 'The bug is currently on line 42' --why seen")
        .has("passing fact");
    w.sh("h remember convention 'Use tabs here. Name tests well. Deploy on Mondays.' --why habit")
        .has("several insights");
    w.sh("h remember decision 'Page the reviews by cursor' --why 'rows skip'; h remember decision 'Page reviews by a cursor' --why again").has("--supersedes decision-page-the");
    w.exits(
        1,
        "h remember gotcha 'Redis evicts keys' --why lru --find-by 'cache vanishes'",
    )
    .has("it is kept")
    .has("cache, vanishes");
    w.sh("ls memory").has("gotcha-redis");
    w.exits(2, "h remember idea x --why y");
    w.exits(2, "h remember gotcha x").has("--why");
}

#[test]
fn resume_recalls_corrections_then_what_bears_on_the_files_in_play() {
    let w = World::new();
    w.sh("h remember gotcha 'Invoices round up' --why law; h remember gotcha 'Alpha is slow' --why io; h remember correction 'Say colour' --why british
          h remember preference 'Freeze deploys' --why sprint --until 2020-01-01; h remember decision 'Use MySQL' --why habit
          h remember decision 'Use Postgres' --why jsonb --supersedes use-mysql; echo x > invoice.rs");
    let brief = w
        .sh("h resume")
        .has("Use Postgres")
        .lacks("MySQL")
        .lacks("Freeze");
    assert!(
        ["Say colour", "Invoices", "Alpha"]
            .map(|part| brief.find(part).unwrap())
            .is_sorted()
    );
    w.sh("h search mysql").has("superseded");
}

#[test]
fn promotion_takes_only_settled_notes_with_a_reason() {
    let w = World::new();
    w.write("memory/MEMORY.md", "# Mine\n- my line\n");
    w.sh("c index; h decide Cursor --why 'rows skip'; h note preference Tabs; h note idea Photos --why nice; h note convention 'Snake case (assumption)' --why seen; h next Go
          h remember --promote").times("Stored", 1);
    assert!(w.notes("decision").is_empty());
    w.exits(1, "h remember --promote Tabs").has("--why");
    w.exits(1, "h remember --promote Photos");
    w.sh("h finalize").has("Decisions: 1, preferences: 1");
    w.file()
        .has("| Memory File | Type | What Was Saved |")
        .has("| decision | Cursor |");
    w.read("memory/resume-point.md")
        .has("type: project")
        .has("memory/HANDOFF.md")
        .has("**Resume point:** Go")
        .has("- Cursor")
        .has("How to apply");
    w.edit("memory/MEMORY.md", "- [Cursor]", "typed inside\n- [Cursor]");
    w.sh("h remember gotcha More --why so");
    w.read("memory/MEMORY.md")
        .has("# Mine\n- my line\n")
        .has("(resume-point.md)")
        .times("[Cursor]", 1)
        .has("typed inside");
}

#[test]
fn search_reaches_other_tools_files_the_archive_and_unspaced_scripts() {
    let w = World::new();
    w.write("memory/theirs.md", "\u{feff}---\r\nname: theirs\r\ndescription: Never mock the database\r\nmetadata:\r\n  type: feedback\r\n---\r\nIt hid a bug.\r\n**Why:** prod broke\r\n");
    w.sh("h note done 'Migrated the tables'; h finalize; c next; h remember gotcha 缓存会在重启后丢失 --why 内存; h note idea データベースの接続を再利用する");
    for (query, path) in [
        ("mocking", "memory/theirs.md"),
        ("migrations", "archive:"),
        ("缓存", "memory/gotcha-"),
        ("接続", "memory/HANDOFF.md"),
    ] {
        w.column(&format!("h search {query} --json"), "results", "path")
            .remove(0)
            .has(path);
    }
    assert!(
        w.column("h search mocking --kind gotcha --json", "results", "path")
            .is_empty()
    );
}
