//! Reads from the changed lines what the work in hand is about.

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::Result;
use bstr::ByteSlice;
use regex::Regex;

use super::project::{MAX_READ_BYTES, Project};
use super::snapshot;
use crate::git::diff_lines;
use crate::model::text::generated_line;
use crate::model::{FileChange, Gist, InHand, ObjectId, RepoPath, Snapshot};
use crate::secrets;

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
        r"[A-Za-z_][\w ]*[ *]+([\w:]+)\([^;]*[^;:]$",
        r"(\w+)\(\) [{(]",
        r"(?i:create (?:table|index|view) (?:if not exists )?)(\w+)",
    ];
    Regex::new(&format!("^(?:{})", forms.join("|"))).expect("the pattern is fixed, and tested")
});

fn defined_by(line: &str) -> Option<&str> {
    // These would pass for a function of C.
    let statements = [
        "with ", "for ", "if ", "elif ", "while ", "assert ", "await ", "raise ", "return ",
    ];
    if statements.iter().any(|word| line.starts_with(word)) {
        return None;
    }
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
            let parent = repo.commit(&first.id)?.and_then(|commit| {
                let edge = repo.is_an_edge(&commit).then(|| commit.id.clone());
                commit.parents.into_iter().next().or(edge)
            });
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

/// A definition that the lines being read stand in.
struct Scope<'a> {
    name: &'a str,
    indent: usize,
}

/// Returns for each line the innermost definition that it is part of, going by indentation.
fn owners(text: &str, defined_by: fn(&str) -> Option<&str>) -> Vec<Option<&str>> {
    let mut scopes: Vec<Scope<'_>> = Vec::new();
    let mut owners = Vec::new();
    for line in text.lines() {
        let code = line.trim_start();
        let indent = line.len() - code.len();
        if !code.is_empty() && !code.starts_with(['{', '}', ')']) {
            while scopes.pop_if(|scope| scope.indent >= indent).is_some() {}
        }
        if let Some(name) = defined_by(line) {
            scopes.push(Scope { name, indent });
        }
        owners.push(scopes.last().map(|scope| scope.name));
    }
    owners
}

/// The lines of each definition, without those of the definitions in it.
#[derive(Default)]
struct Bodies<'a> {
    names: Vec<&'a str>,
    lines: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Bodies<'a> {
    fn of(text: &'a str, defined_by: fn(&str) -> Option<&str>) -> Self {
        let mut bodies = Self::default();
        for (line, owner) in text.lines().zip(owners(text, defined_by)) {
            let Some(name) = owner else { continue };
            if !bodies.lines.contains_key(name) {
                bodies.names.push(name);
            }
            let body = bodies.lines.entry(name).or_default();
            if line.contains(char::is_alphanumeric) {
                body.push(line.trim());
            }
        }
        bodies
    }
}

fn gist(before: &[u8], after: &[u8], defined_by: fn(&str) -> Option<&str>) -> Gist {
    let mut gist = Gist::default();
    let Some(diff) = diff_lines(before, after) else {
        return gist;
    };
    let before = before.to_str_lossy();
    let after = after.to_str_lossy();
    let old = Bodies::of(&before, defined_by);
    let new = Bodies::of(&after, defined_by);
    for name in &new.names {
        match old.lines.get(name) {
            None => gist.added.push(generated_line(name, 80)),
            Some(lines) if *lines != new.lines[name] => gist.changed.push(generated_line(name, 80)),
            Some(_) => {}
        }
    }
    for name in old
        .names
        .iter()
        .filter(|name| !new.lines.contains_key(*name))
    {
        gist.removed.push(generated_line(name, 80));
    }
    // A new file may never have been meant for git, and one line of a key cannot be told from other text.
    if !before.is_empty() && secrets::find(&after).is_empty() {
        let added = after
            .lines()
            .zip(1..)
            .filter(|(_, number)| diff.added_lines.binary_search(number).is_ok());
        gist.quote = most_telling(added.map(|(line, _)| line.trim()).collect());
    }
    gist
}

/// Picks the line that reads most like a sentence.
fn most_telling(lines: Vec<&str>) -> Option<String> {
    let plain_words = |line: &&str| {
        line.split(' ')
            .filter(|word| word.len() > 1 && word.chars().all(char::is_alphabetic))
            .count()
            .min(6)
    };
    let line = lines.into_iter().rev().max_by_key(plain_words)?;
    (line.len() > 8).then(|| generated_line(line, 120))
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
        for line in [
            "    return total(cart);",
            "with open(path) as file:",
            "for i in range(3):",
        ] {
            assert_eq!(defined_by(line), None, "{line}");
        }
    }

    #[test]
    fn a_neighbour_of_an_edit_is_not_called_changed() {
        let before = "def a():\n    return 1\ndef b():\n    return 2\ndef c():\n    return 3\n";
        let after = "def a():\n    return 0\ndef c():\n    return 3\nTIMEOUT = 5\n";
        let gist = gist(before.as_bytes(), after.as_bytes(), defined_by);
        assert_eq!(gist.changed, ["a"]);
        assert_eq!(gist.removed, ["b"]);
    }

    #[test]
    fn no_line_of_a_key_is_quoted() {
        let key = |letter: &str| {
            let label = "RSA PRIVATE KEY";
            format!(
                "-----BEGIN {label}-----\nMIIE{}\n-----END {label}-----\n",
                letter.repeat(15)
            )
        };
        let gist = gist(key("a1B2").as_bytes(), key("c3D4").as_bytes(), defined_by);
        assert_eq!(gist.quote, None);
    }
}
