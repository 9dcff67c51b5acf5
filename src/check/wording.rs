//! Judges English wording by word lists. In doubt it stays quiet: false alarms kill a linter.

use crate::model::Note;

/// Word lists are written as text, with `_` for the space inside a phrase.
type List = &'static str;

const ENGLISH: List = "the and of to is are for with that this it be on not from we when what was should must into by";
const FOREIGN: List = "der die das und nicht mit für ist ein eine den dem wir auf weil zu von statt el los las una para con \
    que por del en se y la de le les des une est pour avec dans sur pas du et au não uma os em da na ao il di che het een";

/// Verbs that name something a person can do and finish.
const ACTIONS: List = "add apply archive ask assert benchmark build bump call change check close commit compare configure \
    confirm connect convert copy create cut debug decide define delete deploy disable document draft drop email enable export \
    expose extract file fix gather generate get give hide hook implement import inline install land log make measure merge \
    migrate move open pass pin point port print profile publish pull push put raise read rebase record regenerate reject release \
    remove rename replace reply reproduce rerun re-run reset resolve restart restore retry return revert rewrite roll rotate run send \
    set ship show smoke split squash start stop store submit swap switch tag tell test translate turn update upgrade upload use \
    validate verify wait wire wrap write allow attach audit backfill backport bind block bundle cache cap capture clear \
    clone compress count deduplicate deprecate detect display download emit encrypt enforce escape fetch fill filter flag format \
    guard handle hash index insert launch limit link lint list load lock lower map mark mock mount notify parse patch persist ping \
    post prune purge rebuild redeploy redirect reduce refresh register reindex reload render reopen request require revoke route \
    sanitize save scaffold schedule seed serve sign skip sort strip stub sync throttle trace track trigger trim uninstall unpin";
/// Openings for work that has no end.
const ENDLESS: List = "continue keep carry_on go_on work_on resume_work proceed maintain monitor watch stay be_ready remember_to \
    move_on move_forward make_progress iterate pick_up focus_on pick suggest choose_the_next start_on start_working get_started";
/// Openings that are a step only when what follows is particular.
const LOOSE: List = "review investigate research address handle deal_with finish finalize complete wrap_up sort_out figure_out try \
    ensure evaluate assess plan prepare see do refactor simplify extend";
/// Openings that need a named target or result to be a step.
const OPEN_ENDED: List = "improve polish enhance optimize optimise clean cleanup tidy refine harden strengthen streamline expand \
    explore think look_into look_at look_over look_for revisit rework flesh_out tune tweak modernize stabilize better more \
    further additional general various misc maybe possibly make_things try_it try_out";
const HEDGES: List = "if_needed as_needed if_necessary as_necessary as_appropriate where_appropriate where_needed when_possible \
    where_possible if_time as_required now_and_then from_time_to_time periodically occasionally regularly eventually at_some_point \
    whatever and_so_on other_things stuff as_they_come going_forward over_time what_to_do what's_next the_rest_of \
    next_phase next_feature next_task anything_else any_other remaining_work remaining_tasks";
/// Words that name no particular thing.
const GENERIC: List = "a an the some any all more other remaining rest of it them this that up out on for to and new few next \
    bug bugs issue issues problem problems test tests testing docs documentation code things feature features work tasks items \
    everything error errors performance ui ux edge cases handling support coverage improvements changes phase step steps todos \
    implementation logic backend frontend app project sure works better missing proper \
    one two three feedback users from with in good real";

const CAUSES: List = "because since due_to owing_to thanks_to so so_that in_order_to otherwise therefore hence thus reason rationale \
    why as_it as_they as_we as_the as_there given_that avoid avoids avoiding prevent prevents preventing ensures saves reduces allows \
    lets enables keeps simplifies guarantees eliminates means too faster slower cheaper simpler safer easier smaller \
    required_by mandated per_the asked requested or_else lest for_its for_their after_it after_they after_we as_a_result leads_to led_to \
    limiting reducing keeping saving making allowing letting enabling giving";
const PURPOSES: List = "keep make reduce save allow let stay ensure match support simplify speed cut limit protect preserve enable \
    stop catch get fit meet satisfy minimize minimise improve comply prove work handle isolate survive dodge sidestep guarantee";
const BENEFITS: List = "speed safety simplicity clarity consistency compatibility performance reuse security privacy portability \
    readability reliability stability parity reproducibility testability compliance isolation debugging better easy fast quick \
    lower less fewer backward backwards";
/// Signs that a clause reports a fact or a cost, where it could have only restated the choice.
const EVIDENCE: List = "was were had came took broke breaks break fail fails failed caused causes crashed crashes hangs hung leaks \
    leaked lacks lack needs need needed requires cannot can't couldn't doesn't don't didn't isn't aren't won't wasn't would already \
    no nobody nothing none enough slow flaky expensive cheap costs risk risky unmaintained deprecated unreliable unsafe fewer less \
    more better worse expect expects want wants prefer prefers matches makes gives helps works proved showed found lost loses \
    it it's they we users is are has have can may might still";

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
        return !says_how && length <= 14;
    }
    if words.opens_with(LOOSE) {
        return !says_how && length - 1 <= words.count(GENERIC) + 2;
    }
    if words.opens_with(ACTIONS) {
        return length - 1 <= words.count(GENERIC)
            && !words.opens_with("run commit push merge rebase deploy publish");
    }
    // With no known verb, a few words are a bare topic. A preposition usually means that there is a verb after all.
    length <= 3
        || length <= 6 && !words.has("on in to from into when with at by per")
        || words.has("etc")
}

pub fn has_reason(note: &Note) -> bool {
    let text = [std::slice::from_ref(&note.text), &note.details]
        .concat()
        .join(". ");
    let words = Words::of(&text);
    let clauses = text
        .replace(" - ", ";")
        .replace(" -- ", ";")
        .replace(". ", ";")
        .replace(": ", ";")
        .replace(", which", "; it");
    let explains = |clause: &str| {
        let words = Words::of(clause);
        let measured = clause.split_whitespace().any(|word| {
            word.contains('%')
                || matches!(
                    word.trim_matches([')', '.']),
                    "ms" | "MB" | "GB" | "seconds"
                )
        });
        words.each().count() >= 2
            && (words.has(EVIDENCE)
                || measured
                || words
                    .each()
                    .any(|word| word.ends_with("ed") && word.len() > 5))
    };
    note.why.is_some()
        || words.has(CAUSES)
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

pub fn claims_tests_pass(line: &str) -> bool {
    const DOUBTS: List = "if when once until unless before whether should must ensure verify confirm check make not no don't didn't \
        never assumption fail fails failing failed except only get";
    let words = Words::of(line);
    let list: Vec<_> = words.each().collect();
    let is_claim = |at: usize| {
        matches!(list[at], "tests" | "suite" | "specs" | "ci")
            && list[at..]
                .iter()
                .take(4)
                .any(|word| matches!(*word, "pass" | "passes" | "passed" | "passing" | "green"))
    };
    (0..list.len()).any(is_claim) && !words.has(DOUBTS)
}

pub fn reports_removal(line: &str) -> bool {
    let signs = "deleted removed renamed moved dropped replaced gone formerly no_longer was old retired recreate restore create";
    Words::of(line).has(signs) || line.contains(['→']) || line.contains("->")
}

/// Returns the part of a line that a template left for someone to fill in.
pub fn placeholder(line: &str) -> Option<&str> {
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
            } else {
                Words::of(inner).opens_with("tbd fill insert your placeholder")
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
