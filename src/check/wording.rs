//! Judges English wording by word lists. In doubt it stays quiet: false alarms kill a linter.

use super::words::{
    ACTIONS, BENEFITS, CAUSES, ENDLESS, ENGLISH, FOREIGN, GENERIC, HEDGES, LOOSE, List, OPEN_ENDED,
    PURPOSES,
};
use crate::model::Note;

/// Lower-case words outside code spans, joined and bracketed by `_` so that phrases can be found.
struct Words(String);

impl Words {
    fn of(text: &str) -> Self {
        let prose = text
            .split('`')
            .step_by(2)
            .collect::<Vec<_>>()
            .join(" code ")
            .to_lowercase()
            .replace('’', "'");
        let words = prose
            .split(|c: char| !c.is_alphanumeric() && !"'-".contains(c))
            .filter(|word| word.contains(char::is_alphanumeric));
        Self(words.fold("_".to_owned(), |all, word| all + word + "_"))
    }

    fn each(&self) -> impl Iterator<Item = &str> {
        self.0.split('_').filter(|word| !word.is_empty())
    }

    fn count(&self, list: List) -> usize {
        let listed: std::collections::HashSet<_> = list.split(' ').collect();
        self.each().filter(|word| listed.contains(word)).count()
    }

    fn has(&self, list: List) -> bool {
        self.has_after("", list)
    }

    fn has_after(&self, before: &str, list: List) -> bool {
        list.split(' ')
            .any(|phrase| self.0.contains(&format!("{before}_{phrase}_")))
    }

    fn opens_with(&self, list: List) -> bool {
        list.split(' ').any(|phrase| {
            self.0[1..]
                .strip_prefix(phrase)
                .is_some_and(|rest| rest.starts_with('_'))
        })
    }
}

/// Tells whether the word lists apply to a text.
pub fn is_english(text: &str) -> bool {
    let letters = || text.chars().filter(|c| c.is_alphabetic());
    let words = Words::of(text);
    letters().filter(|c| !c.is_ascii()).count() * 40 <= letters().count()
        && words.count(ENGLISH) >= words.count(FOREIGN)
}

/// Judges one line, which may be too short to tell; then the whole document decides.
pub fn leans_english(text: &str, document_is_english: bool) -> bool {
    let words = Words::of(text);
    is_english(text)
        && (document_is_english || words.count(ENGLISH) > 0)
        && (words.count(FOREIGN) == 0 || words.count(ENGLISH) > 1)
}

/// Tells whether the text names something exact: code, a path, a number, an identifier, a quote.
fn is_anchored(text: &str) -> bool {
    let is_exact = |word: &str| {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric());
        let camel = word
            .as_bytes()
            .windows(2)
            .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        camel
            || word.contains(|c: char| c.is_ascii_digit() || "._".contains(c))
            || word.matches('/').count() > 1
    };
    text.contains(['`', '"']) || text.contains(" /") || text.split_whitespace().any(is_exact)
}

/// Tells whether a next step leaves open what to do.
pub fn is_vague(step: &str) -> bool {
    // A bold label says what the step is about; what follows has to say what to do.
    let labelled = step
        .strip_prefix("**")
        .and_then(|rest| rest.split_once("**"))
        .map(|(_, rest)| rest.trim_start_matches([':', '—', '-', ' ']));
    let has_verb = Words::of(step).opens_with(ACTIONS);
    let text = labelled
        .filter(|rest| !rest.is_empty() && !has_verb)
        .unwrap_or(step);
    let words = Words::of(text);
    let anchored = is_anchored(step);
    let length = words.each().count();
    let says_how =
        text.contains([':', ';', '—']) || words.has("until so_that by starting whether why");
    let cites_line = super::citations::find(text)
        .iter()
        .any(|cited| cited.line.is_some());
    if cites_line {
        return false;
    }
    if words.has(HEDGES) {
        return true;
    }
    if words.opens_with(ENDLESS) {
        return !(says_how && (anchored || length > 10));
    }
    if anchored {
        return words.opens_with("improve polish enhance clean tidy think explore")
            && !says_how
            && length <= 4;
    }
    if words.opens_with(OPEN_ENDED) {
        return !says_how && length - 1 <= words.count(GENERIC) + 3;
    }
    if words.opens_with(LOOSE) {
        return !says_how && length - 1 <= words.count(GENERIC) + 2;
    }
    if words.opens_with(ACTIONS) {
        return length - 1 <= words.count(GENERIC)
            && !words.opens_with("run commit push merge rebase deploy publish");
    }
    // With no known verb, a few words are a bare topic.
    !says_how && length <= words.count(GENERIC) + 2 || words.has("etc")
}

/// Tells whether a note may say why. A second clause or a purpose gets the benefit of the doubt.
pub fn has_reason(note: &Note) -> bool {
    if note.why.is_some() || !note.details.is_empty() {
        return true;
    }
    let words = Words::of(&note.text);
    let mut clauses = note.text.clone();
    for mark in [" - ", " -- ", ". ", ": ", ":** ", ", which"] {
        clauses = clauses.replace(mark, ";");
    }
    let explains = |clause: &str| {
        let words = Words::of(clause);
        let length = words.each().count();
        length >= 3 || length == 2 && !words.opens_with("not") && !words.has("code")
    };
    words.has(CAUSES)
        || words.has_after("_to", PURPOSES)
        || words.has_after("_for", BENEFITS)
        || clauses
            .split([';', '—', '–', '(', '→'])
            .skip(1)
            .any(explains)
}

/// Reduces a statement to its telling words, so that two wordings of one fact compare equal.
pub fn gist(text: &str) -> Vec<String> {
    const FILLER: List =
        "a an the we must should shall will be is are to use uses used all always has have";
    let words = Words::of(&text.replace('`', ""));
    let telling = words
        .each()
        .filter(|word| !FILLER.split(' ').any(|filler| filler == *word));
    let mut gist: Vec<_> = telling
        .map(|word| word.trim_end_matches('s').to_owned())
        .collect();
    gist.sort();
    gist
}

/// Tells whether a line states as a fact that tests pass.
pub fn claims_tests_pass(line: &str) -> bool {
    const DOUBTS: List = "if when once until unless before whether should must ensure verify \
        confirm check make not no don't didn't never assumption fail fails failing failed except \
        only get";
    let words = Words::of(line);
    let list: Vec<_> = words.each().collect();
    let is_claim = |at: usize| {
        matches!(list[at], "tests" | "suite" | "specs" | "ci")
            && list[at..]
                .iter()
                .take(4)
                .any(|word| matches!(*word, "pass" | "passes" | "passed" | "passing" | "green"))
    };
    (0..list.len()).any(is_claim) && !words.has(DOUBTS) && !line.contains("[ ]")
}

/// Tells whether a note is tied to the day on which it was written.
pub fn speaks_of_the_day(text: &str) -> bool {
    Words::of(text)
        .has("today tonight tomorrow yesterday this_morning this_afternoon right_now at_the_moment")
}

/// Tells whether a line says that something is gone, so that its path may be missing.
pub fn reports_removal(line: &str) -> bool {
    let signs = "deleted removed renamed moved dropped replaced gone formerly \
         no_longer was old retired recreate restore create";
    Words::of(line).has(signs) || line.contains(['→']) || line.contains("->")
}

/// Returns the part of a line that a template left for someone to fill in.
pub fn placeholder(line: &str) -> Option<&str> {
    if line.trim_start().starts_with("<!--") {
        return None;
    }
    let value = line.rsplit_once(":** ").map_or(line, |(_, value)| value);
    let value = value
        .trim_start_matches(|c: char| c.is_ascii_digit() || "->*+.# ".contains(c))
        .trim_start_matches("[ ]")
        .trim_matches([' ', '_', '*']);
    let is_bare = [
        "todo",
        "tbd",
        "fixme",
        "xxx",
        "…",
        "???",
        "placeholder",
        "lorem ipsum",
    ]
    .iter()
    .any(|word| {
        value
            .trim_end_matches(['.', ':'])
            .eq_ignore_ascii_case(word)
    });
    if is_bare || line.trim_end().ends_with(" ...") && value.is_empty() {
        return Some(line.trim());
    }
    for [open, close] in [["[", "]"], ["(", ")"], ["<", ">"], ["{{", "}}"]] {
        let whole_value = value
            .strip_prefix(open)
            .and_then(|value| value.strip_suffix(close));
        let outside_code = line.split('`').step_by(2);
        for (inner, after) in outside_code
            .flat_map(|prose| prose.split(open).skip(1))
            .filter_map(|rest| rest.split_once(close))
        {
            let is_link = after.starts_with(['(', '[']);
            let is_blank = if whole_value == Some(inner) {
                is_blank_to_fill(open, inner)
            } else if open == "(" {
                // In the middle of a line, round brackets mostly hold an aside.
                Words::of(inner).opens_with("tbd fill_in placeholder")
            } else {
                Words::of(inner).opens_with("tbd fill_in insert your placeholder")
            };
            if is_blank && !is_link {
                return Some(inner);
            }
        }
    }
    None
}

/// Judges what stands in brackets that are all there is on a line.
fn is_blank_to_fill(bracket: &str, inner: &str) -> bool {
    const ASKS: List =
        "todo tbd fill filled insert describe your placeholder what brief one-line add_here";
    let is_prose_in_a_tag = bracket == "<" && inner.contains(' ') && !inner.contains(['=', '!']);
    bracket == "{{" || is_prose_in_a_tag || Words::of(inner).opens_with(ASKS)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Kind;

    #[test]
    fn labelled_lines_are_judged_within_the_stated_rates() {
        let rows = include_str!("../../tests/fixtures/wording.tsv")
            .lines()
            .skip(1);
        let rows: Vec<Vec<_>> = rows.map(|row| row.split('\t').collect()).collect();
        let flagged = |row: &&Vec<&str>| {
            if row[0] == "next" {
                is_vague(row[2])
            } else {
                !has_reason(&Note::new(Kind::Decision, row[2]))
            }
        };
        for (label, is_bad) in [
            ("vague", true),
            ("specific", false),
            ("no-reason", true),
            ("has-reason", false),
        ] {
            let group: Vec<_> = rows.iter().filter(|row| row[1] == label).collect();
            let wrong: Vec<_> = group
                .iter()
                .filter(|row| flagged(row) != is_bad)
                .map(|row| row[2])
                .collect();
            println!(
                "{label}: {} of {} misjudged: {wrong:#?}",
                wrong.len(),
                group.len()
            );
            assert!(
                wrong.len() * 100 <= group.len() * if is_bad { 30 } else { 15 },
                "{label}: {wrong:#?}"
            );
        }
    }

    #[test]
    fn other_languages_are_not_judged() {
        for text in [
            "Den Cache mit Redis bauen",
            "Mejorar la pantalla de inicio",
            "キャッシュを追加する",
            "Ajouter des tests",
        ] {
            assert!(!leans_english(text, true), "{text}");
        }
        assert!(leans_english("Plugin support", true) && !leans_english("Plugins bauen", false));
    }

    #[test]
    fn claims_are_told_from_wishes() {
        assert!(claims_tests_pass("All 42 tests are passing."));
        assert!(
            !claims_tests_pass("Merge if tests pass")
                && !claims_tests_pass("Tests pass (to verify)")
        );
    }

    #[test]
    fn placeholders_are_told_from_prose() {
        for line in [
            "- TBD",
            "> (filled by /handoff or manually)",
            "**Goal:** [Describe the goal]",
            "- <next step here>",
            "1. [ ] TODO",
        ] {
            assert!(placeholder(line).is_some(), "{line}");
        }
        for line in [
            "- Remove the TODO in a.rs",
            "[your guide](x.md)",
            "- Use `<insert>`",
            "- Fix it (what a mess)",
            "<details>",
        ] {
            assert_eq!(placeholder(line), None, "{line}");
        }
    }
}
