//! Finds the lines of source code that define a function, a type or a test.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use crate::model::RepoPath;

const SOURCE_ENDINGS: &str = "bash c cc cjs cpp cs cts cxx dart ex exs fish go gradle groovy h hh hpp java jl js jsx kt \
    kts lua m mjs mm mts nim php pl pm ps1 py pyi r rb rs scala sh sql svelte swift ts tsx vue zig zsh";

/// Tells whether a file is source code, by its ending or its first line. Prose and data only look as if they define things.
pub fn is_source(path: &RepoPath, content: &[u8]) -> bool {
    let ending = path
        .file_name()
        .rsplit_once_str(".")
        .map(|(_, ending)| ending);
    let is_known = |ending: &[u8]| {
        SOURCE_ENDINGS
            .split(' ')
            .any(|known| ending.eq_ignore_ascii_case(known.as_bytes()))
    };
    ending.is_some_and(is_known) || content.starts_with(b"#!")
}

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

/// Returns the name that a line defines.
pub fn defined_by(line: &str) -> Option<&str> {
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
}
