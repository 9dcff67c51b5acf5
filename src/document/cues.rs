//! Finds telling words anywhere in a heading or a line. `headings` knows the exact spellings.

use super::headings::Meaning;
use crate::model::Kind;

/// Phrases with `|` between them.
pub type Phrases = &'static str;

/// Only the start of a long text is looked at.
const MAX_CHARS: usize = 600;
/// A longer heading is a sentence, and names no section.
const MAX_HEADING_WORDS: usize = 10;

/// A text's words in lower case, with one space before and after each.
pub struct Cues(String);

impl Cues {
    /// Splits a text into words. `Next.js` and `next.config` stay whole.
    pub fn of(text: &str) -> Self {
        let mut words = " ".to_owned();
        let mut chars = text.chars().take(MAX_CHARS).peekable();
        while let Some(c) = chars.next() {
            let is_inner_dot = c == '.'
                && !words.ends_with(' ')
                && chars.peek().is_some_and(char::is_ascii_alphabetic);
            if c.is_alphanumeric() || is_inner_dot {
                words.extend(c.to_lowercase());
            } else if !matches!(c, '\'' | '’') && !words.ends_with(' ') {
                words.push(' ');
            }
        }
        if !words.ends_with(' ') {
            words.push(' ');
        }
        Self(words)
    }

    /// Returns where the first of the phrases starts, in words. Scripts without spaces match inside a word.
    pub fn find(&self, phrases: Phrases) -> Option<usize> {
        let start_of = |phrase: &str| {
            let is_whole = |(at, _): &(usize, &str)| {
                !phrase.is_ascii()
                    || self.0[..*at].ends_with(' ') && self.0[at + phrase.len()..].starts_with(' ')
            };
            self.0
                .match_indices(phrase)
                .find(is_whole)
                .map(|(at, _)| at)
        };
        let at = phrases.split('|').filter_map(start_of).min()?;
        Some(self.0[1..at].matches(' ').count())
    }

    /// Tells whether one of the phrases occurs.
    pub fn has(&self, phrases: Phrases) -> bool {
        self.find(phrases).is_some()
    }

    /// Tells whether one of the phrases comes first, or after a number.
    pub fn opens_with(&self, phrases: Phrases) -> bool {
        let numbers = self
            .words()
            .take_while(|word| word.chars().all(char::is_numeric))
            .count();
        self.find(phrases) == Some(numbers)
    }

    /// Returns the words.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.0.split_whitespace()
    }
}

const FINISHED: Phrases = "done|completed|complete|finished|shipped|fixed|resolved|closed|accomplished|accomplishments|landed|answered";
const UNFINISHED: Phrases =
    "not|to be|yet|when|before|until|once|definition|remaining|left|next|partially|open|pending";
const OF_THE_PAST: Phrases = "archived|superseded|previous session|previous sessions|prior session|earlier sessions|obsolete";
/// A heading with one of these is about how to work, whatever else it says.
const OF_METHOD: Phrases = "rules|template|checklist|criteria|constraint|constraints|how to use|dont|do not|never|skills|files|notes|tips|reading|commands|read";

const FIRST: Phrases = "next action|next actions|next step|next steps|next task|next tasks|next move|next work|next exact|\
    next immediate|first action|first step|first task|start here|resume here|do first|do this first|do these first|do next|\
    whats next|immediate action|immediate actions|immediate priority|immediate priorities|immediate task|下一步|第一步|下次|次のステップ|다음|\
    следующие шаги|следующий шаг|что дальше|prossimi passi|volgende stappen";
const NEXT: Phrases = "next|priorities|priority order|to do|action items|current queue|work queue|upcoming|待办|待辦|待开发|接下来|次に|次回|\
    próximo|próximos|siguiente|siguientes|prochaine|prochaines|nächste";
const REMAINING: Phrases = "remaining|whats left|what is left|what remains|left to do|pending|outstanding|open items|open tasks|\
    open work|open threads|still open|follow up|follow ups|followups|unfinished|not done|not yet done|not completed|\
    needs to be done|needs doing|to be done|loose ends|pendiente|pendientes|未完成|剩余|残り|残タスク|남은|\
    qué falta|que falta|por hacer|a fazer|pendências|pendentes|à faire|reste à|da fare|offene punkte|noch offen|mangler|\
    осталось|할 일|해야 할|待完成|后续|残作業|残課題|未完了|やること|実施すること|genuinely open|whats open|what is open";
const RESUMING: Phrases = "resume|resuming|continue|continuation|startup|entry point|pick up|picking up|starting point|\
    prompt|recommended|recommendation|recommendations|backlog|in progress|current task|action plan|critical path|to finish|to ship|\
    build order|order of work|known gaps|not yet|not started";

/// "Rules (repeat them in the next session)" is about rules.
fn without_long_aside(title: &str) -> &str {
    match title.split_once(" (") {
        Some((name, aside)) if aside.ends_with(')') && aside.split_whitespace().count() > 3 => name,
        _ => title,
    }
}

/// The least weight of a heading that says what comes next, and of one that says what is left.
pub const PLAINLY_NEXT: i32 = 8;
pub const LEFT_TO_DO: i32 = 6;

/// How surely a heading or label introduces the next thing to do, from 0 to 12.
pub fn step_weight(title: &str) -> i32 {
    let cues = Cues::of(without_long_aside(title));
    if cues.has("startup|prompt|snippet|bootstrap") {
        return if cues.has(NEXT) || cues.has(RESUMING) {
            4
        } else {
            0
        };
    }
    // "Context for the next session" names its reader, not its work.
    if cues.has("for next|for the next") && cues.has("ready|context|reminders|background") {
        return 4;
    }
    if cues.has(FIRST) {
        let is_pointed = cues.has("immediate|exact|first|recommended|concrete|single");
        return 10 + i32::from(is_pointed) + i32::from(cues.has("action|step|task"));
    }
    // In Spanish and Portuguese it is the word for "all".
    let is_a_todo_list =
        title.contains("TODO") || cues.find("todo|todos").is_some_and(|at| at <= 1);
    if is_a_todo_list {
        return PLAINLY_NEXT;
    }
    [(NEXT, PLAINLY_NEXT), (REMAINING, LEFT_TO_DO), (RESUMING, 3)]
        .into_iter()
        .find(|(phrases, _)| cues.has(phrases))
        .map_or(0, |(_, weight)| weight)
}

/// Tells whether a heading may be over where things stand. That only decides what is quoted when room is short.
pub fn may_tell_the_status(title: &str) -> bool {
    Cues::of(title).has("status|state|summary|snapshot|current|currently|progress|left off|issues|problems|limitations|decisions|状态|状況|상태|estado")
}

/// Tells whether a heading says that what stands under it is over.
fn is_finished(title: &str) -> bool {
    let cues = Cues::of(title);
    let is_marked = title.contains('✅')
        || ["DONE", "RESOLVED", "COMPLETE", "FIXED"]
            .iter()
            .any(|mark| title.contains(mark));
    // "Complete the import" is a step.
    let opens_so = cues.opens_with(FINISHED) && !cues.opens_with("complete")
        || cues.opens_with("already|recently");
    (is_marked || opens_so) && !cues.has(UNFINISHED)
}

/// Returns the kind of open note that a heading or label announces by its words.
pub fn open_kind(title: &str) -> Option<Kind> {
    const UNDECIDED: Phrases = "needed|pending|open|required|to make|awaiting|outstanding|unresolved|deferred|for the user|operator|owner";
    let cues = Cues::of(title);
    if cues.words().count() > MAX_HEADING_WORDS
        || cues.has(OF_METHOD)
        || cues.has(FINISHED) && !cues.has(UNFINISHED)
    {
        return None;
    }
    let asks = cues.has("questions|open question|undecided|unknowns|to decide|needs your|needs human|needs user|rückfragen|待定|待确认|未決");
    let lists_what_is_left = cues.opens_with("whats left|what is left|what remains|next steps");
    if !lists_what_is_left && (asks || cues.has("decision|decisions") && cues.has(UNDECIDED)) {
        return Some(Kind::Question);
    }
    if step_weight(title) >= PLAINLY_NEXT {
        return Some(Kind::Next);
    }
    if announces_blockers(title) {
        return Some(Kind::Blocker);
    }
    (step_weight(title) >= LEFT_TO_DO).then_some(Kind::Next)
}

fn announces_blockers(title: &str) -> bool {
    const BLOCKERS: Phrases =
        "blockers|blocked|blocking|waiting on|waiting for|needs attention|阻塞|ブロッカー|bloqueos";
    let cues = Cues::of(without_long_aside(title));
    let names_one = cues.has("blocker") && cues.words().count() <= 3;
    (cues.has(BLOCKERS) || names_one) && !cues.has("non blocking|not blocking|not blocked")
}

/// Returns what a heading with no known spelling means, under a section of kind `above`.
pub fn meaning(title: &str, above: Option<Kind>) -> Option<Meaning> {
    let cues = Cues::of(title);
    if cues.has(OF_THE_PAST) && cues.words().count() <= MAX_HEADING_WORDS {
        return Some(Meaning::Past);
    }
    let kind = match above {
        None | Some(Kind::Status | Kind::Goal) => open_kind(title),
        Some(Kind::Next | Kind::Question | Kind::Blocker) => {
            is_finished(title).then_some(Kind::Done)
        }
        // "Fixed the remaining bugs" is no list of steps.
        Some(_)
            if cues.opens_with(NEXT)
                || cues.opens_with(REMAINING)
                || cues.opens_with("open|blockers") =>
        {
            open_kind(title)
        }
        Some(_) => None,
    };
    kind.map(Meaning::Notes)
}

/// Tells whether a heading is over things that may well hold nothing up.
pub fn lists_risks(title: &str) -> bool {
    Cues::of(title).has("risk|risks|known issue|known issues|open issues|current challenges|watch outs|caveats|concerns|既知の問題|已知问题|已知問題")
}

/// Tells whether a text says that work cannot go on.
pub fn holds_work_up(text: &str) -> bool {
    const HINDERS: Phrases = "block|blocks|blocked|blocker|blocking|waiting|awaiting|stuck|cannot proceed|unable|\
        unavailable|not available|not currently available|no access|is down|broken|failing|阻塞|无法|ブロック";
    let cues = Cues::of(text);
    cues.has(HINDERS) && !cues.has("not blocking|non blocking|not a blocker|not block|doesnt block")
}

/// Tells whether a line in a list of blockers or questions only says that there are none.
pub fn denies_any(text: &str) -> bool {
    let cues = Cues::of(text);
    let is_bare_none = ["None.", "None,", "None;", "None (", "N/A", "Nothing."]
        .iter()
        .any(|start| text.trim_start_matches(['*', '_']).starts_with(start));
    let names_them = cues.find("blocker|blockers|blocking|blocked|questions|decisions|issues|currently|known|identified|at this time|at present");
    is_bare_none || cues.opens_with("no|none|nothing") && names_them.is_some_and(|at| at <= 4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_are_known_by_words_anywhere() {
        for (title, kind) in [
            ("Suggested Immediate Next Steps", Some(Kind::Next)),
            ("1.6 What's left", Some(Kind::Next)),
            ("What we tried / Blockers", Some(Kind::Blocker)),
            ("Decisions still open", Some(Kind::Question)),
            ("Next.js setup", None),
            ("Working rules for next agents", None),
            ("Resolved questions", None),
        ] {
            assert_eq!(open_kind(title), kind, "{title}");
        }
    }
}
