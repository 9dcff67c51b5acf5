//! Reads from the changed lines what the work in hand is about.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use anyhow::Result;
use bstr::ByteSlice;
use regex::Regex;

use super::project::{MAX_READ_BYTES, Project};
use super::snapshot;
use crate::git::diff_lines;
use crate::model::text::generated_line;
use crate::model::{FileChange, Gist, InHand, ObjectId, RepoPath, Snapshot};

/// Files that are read, in each list.
const MAX_FILES: usize = 15;
const EARLIER_COMMITS: usize = 5;

/// Lines that define something by name, in the usual languages.
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"\s*(?:(?:pub(?:\(\w+\))?|export|default|async|static|public|private|protected|internal|final|abstract|unsafe|const|data) )*(?:fn|def|func|fun|function\*?|class|struct|enum|trait|interface|module) (?:\([^)]*\) )?([\w.$]+)",
        r"(?:export )?type (\w+)",
        r#"\s*(?:it|test|describe)[ (]+['"`]([^'"`]{3,80})"#,
        r"\s*(?:export )?(?:const|let) (\w+)(?::[^=]+)? = (?:async )?(?:function|\(.*=>)",
        r"\s*(?:public|private|protected) [\w<>\[\],? ]* (\w+)\(",
        r"[A-Za-z_][\w ]*[ *]+([\w:]+)\([^;]*$",
        r"(\w+)\(\) [{(]",
        r"(?i:create (?:table|index|view) (?:if not exists )?)(\w+)",
    ];
    Regex::new(&format!("^(?:{})", forms.join("|"))).expect("the pattern is fixed, and tested")
});

fn defined_by(line: &str) -> Option<&str> {
    let captures = DEFINITION.captures(line.get(..200).unwrap_or(line))?;
    Some(captures.iter().skip(1).flatten().next()?.as_str())
}

/// Reads the files that weigh most. The snapshot must be of the work tree.
pub fn gather(project: Project<'_>, snapshot: &Snapshot) -> Result<InHand> {
    let repo = project.repo;
    let Some(head) = &snapshot.head.commit else {
        return Ok(InHand {
            uncommitted: gists(project, &snapshot.uncommitted, None, None)?,
            ..InHand::default()
        });
    };
    let tree = repo.tree_of(Some(head))?;
    let mut in_hand = InHand {
        uncommitted: gists(project, &snapshot.uncommitted, tree.as_ref(), None)?,
        ..InHand::default()
    };
    match snapshot.commits.first() {
        Some(first) => {
            let parent = repo
                .commit(&first.id)?
                .and_then(|commit| commit.parents.into_iter().next());
            in_hand.committed = gists(
                project,
                &snapshot.changes,
                repo.tree_of(parent.as_ref())?.as_ref(),
                tree.as_ref(),
            )?;
        }
        None => {
            in_hand.earlier_commits = repo
                .commits(head, &[], EARLIER_COMMITS)?
                .iter()
                .rev()
                .map(snapshot::summarise)
                .collect()
        }
    }
    Ok(in_hand)
}

/// Compares files between two trees. With no `new` one, that is the work tree.
fn gists(
    project: Project<'_>,
    changes: &[FileChange],
    old: Option<&ObjectId>,
    new: Option<&ObjectId>,
) -> Result<HashMap<RepoPath, Gist>> {
    let read = |tree: Option<&ObjectId>, path: &RepoPath| -> Result<Vec<u8>> {
        let Some(tree) = tree else {
            return Ok(Vec::new());
        };
        let Some(version) = project.repo.version_in(tree, path)? else {
            return Ok(Vec::new());
        };
        Ok(project
            .repo
            .blob(&version.id, MAX_READ_BYTES)?
            .unwrap_or_default())
    };
    let mut gists = HashMap::new();
    // A file whose lines were not counted is binary, large or filtered, and is not quoted either.
    for change in FileChange::by_weight(changes)
        .into_iter()
        .take(MAX_FILES)
        .filter(|change| change.lines.is_some())
    {
        let before = read(old, change.from.as_ref().unwrap_or(&change.path))?;
        let after = match new {
            Some(_) => read(new, &change.path)?,
            None => project.read_small(&change.path).unwrap_or_default(),
        };
        let is_prose = [".md", ".rst", ".txt", ".adoc"]
            .iter()
            .any(|ending| change.path.as_bytes().ends_with(ending.as_bytes()));
        gists.insert(
            change.path.clone(),
            gist(
                &before,
                &after,
                if is_prose { |_| None } else { defined_by },
            ),
        );
    }
    Ok(gists)
}

fn gist(before: &[u8], after: &[u8], defined_by: fn(&str) -> Option<&str>) -> Gist {
    let mut gist = Gist::default();
    let Some(diff) = diff_lines(before, after) else {
        return gist;
    };
    let before = before.to_str_lossy();
    let after = after.to_str_lossy();
    let known: HashSet<_> = before.lines().filter_map(defined_by).collect();
    let hunks: HashSet<_> = diff.counts.ranges.iter().map(|[first, _]| *first).collect();
    let mut named = HashSet::new();
    let mut inside = None;
    let mut added_lines = Vec::new();
    for (line, number) in after.lines().zip(1..) {
        inside = defined_by(line).or(inside);
        let is_added = diff.added_lines.binary_search(&number).is_ok();
        if is_added {
            added_lines.push(line.trim());
        }
        let is_touched = if is_added {
            !line.trim().is_empty()
        } else {
            hunks.contains(&number)
        };
        if let Some(name) = inside
            && is_touched
            && named.insert(name)
        {
            let list = if known.contains(name) {
                &mut gist.changed
            } else {
                &mut gist.added
            };
            list.push(generated_line(name, 80));
        }
    }
    let plain_words = |line: &&str| {
        line.split(' ')
            .filter(|word| word.len() > 1 && word.chars().all(char::is_alphabetic))
            .count()
            .min(6)
    };
    let most_telling = added_lines.into_iter().rev().max_by_key(plain_words);
    // A new file that git does not know may be one that was never meant for it.
    if !before.is_empty() {
        gist.quote = most_telling
            .filter(|line| line.len() > 8)
            .map(|line| generated_line(line, 120));
    }
    gist
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_are_found_in_the_usual_languages() {
        for line in [
            "    pub(crate) async fn total(&self) {",
            "def total(cart):",
            "func (c *Cart) total() int {",
            "export const total = async (cart) => {",
            "  it('total', () => {",
            "    public static int total(Cart cart) {",
            "static int total(struct cart *cart)",
            "CREATE TABLE IF NOT EXISTS total (",
        ] {
            assert_eq!(defined_by(line), Some("total"), "{line}");
        }
        assert_eq!(defined_by("    return total(cart);"), None);
    }
}
