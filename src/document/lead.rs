//! The next step and the status. Each is named only if a command recorded it, it stands in the tool's own place for it,
//! or the file's shape leaves no doubt. Words are used to withhold a name, never to choose among several.

use super::cues::{self, Cues, Phrases};
use super::entry::{Entry, Shape};
use super::headings::{self, Meaning};
use super::inline::decode;
use super::lines::Role;
use super::outline::{Section, session_order};
use super::parsed::Document;
use super::wording::is_code;
use crate::model::{Kind, Language, Note, Origin};

/// What is known of the first step or the status.
pub enum Reading {
    Found(Box<Lead>),
    /// The file has the tool's own place for it, or no words at all, and nobody has said.
    NotFilledIn,
    /// The author may well say it somewhere, most likely under this heading.
    NotIdentified(Option<String>),
}

/// The first step or the status.
pub struct Lead {
    pub note: Note,
    /// Where it starts, counted from 1.
    pub line: usize,
    /// The lines of any fenced code that goes with it.
    pub code: Vec<String>,
}

impl Reading {
    /// Returns what was found.
    pub fn found(self) -> Option<Lead> {
        match self {
            Reading::Found(lead) => Some(*lead),
            Reading::NotFilledIn | Reading::NotIdentified(_) => None,
        }
    }
}

impl Section {
    /// Tells whether its heading is one that the tool writes for a kind of note.
    pub(super) fn has_our_heading(&self) -> bool {
        let name = self
            .title
            .trim_start_matches(|c: char| c.is_ascii_digit() || ". ".contains(c));
        let Some(Meaning::Notes(kind)) = self.meaning else {
            return false;
        };
        let mut ours = Language::ALL.iter().map(|language| language.heading(kind));
        ours.any(|heading| heading.eq_ignore_ascii_case(name))
    }

    fn is_our_list_of_steps(&self) -> bool {
        self.level == 2
            && self.title.starts_with("3. ")
            && self.kind == Some(Kind::Next)
            && self.has_our_heading()
    }

    /// Says how surely its heading introduces what to do next. 0 is not at all.
    pub(super) fn step_weight(&self) -> i32 {
        if self.is_title || self.is_item || self.in_item || self.meaning == Some(Meaning::Past) {
            return 0;
        }
        match cues::step_weight(&self.title) {
            0 if self.meaning == Some(Meaning::Notes(Kind::Next)) => cues::PLAINLY_NEXT,
            weight => weight,
        }
    }
}

impl Document {
    /// Tells whether the file lacks the tool's own list of steps, whose order is the user's word.
    pub fn is_hand_written(&self) -> bool {
        !self.is_blank() && !self.sections.iter().any(Section::is_our_list_of_steps)
    }

    /// Returns the notes whose kind is certain: the tool wrote them, or they were typed into its own layout.
    /// All other text is its author's, to be quoted under their headings.
    pub fn filed(&self) -> impl Iterator<Item = &Entry> {
        let has_our_layout = !self.is_hand_written();
        self.entries.iter().filter(move |entry| {
            let is_in_our_place = entry.shape == Shape::Title
                || self.is_our_status_line(entry)
                || self.list_of(entry).has_our_heading();
            entry.note.is(Origin::Given)
                || entry.note.was_given() && entry.note.is_open()
                || entry.note.home().is_some()
                || has_our_layout && is_in_our_place
        })
    }

    fn is_our_status_line(&self, entry: &Entry) -> bool {
        entry.note.kind == Kind::Status
            && entry.shape == Shape::Label
            && self.first_line_of(entry).starts_with("> **")
    }

    /// Returns the section that a note stands in. A note that is a heading has one of its own too.
    pub(super) fn list_of(&self, entry: &Entry) -> &Section {
        match &self.sections[entry.section] {
            section if section.is_item => &self.sections[section.parent],
            section => section,
        }
    }

    /// Returns the open steps that follow the first: the filed ones, and the rest of its own list.
    pub fn later_steps(&self) -> Vec<&Entry> {
        let first = self.first_step_entry();
        let mut steps: Vec<_> = self.filed().collect();
        if let Some(first) = first {
            let list = self.list_of(first).heading;
            steps.extend(
                self.entries
                    .iter()
                    .filter(|entry| self.list_of(entry).heading == list),
            );
        }
        steps.retain(|step| {
            is_open(step, Kind::Next) && first.is_none_or(|first| first.line != step.line)
        });
        steps.sort_by_key(|step| (step.note.home().is_some(), step.line));
        steps.dedup_by_key(|step| step.line);
        steps
    }

    /// Returns the step to take first.
    pub fn first_step(&self) -> Reading {
        match self.first_step_entry() {
            Some(entry) => self.lead(entry),
            None => self.not_found(Kind::Next, self.likeliest_for_steps()),
        }
    }

    pub(super) fn first_step_entry(&self) -> Option<&Entry> {
        let open = self
            .entries
            .iter()
            .filter(|entry| is_open(entry, Kind::Next));
        let (own, inherited): (Vec<_>, Vec<_>) = open.partition(|step| step.note.home().is_none());
        if own.is_empty() {
            return inherited
                .into_iter()
                .find(|step| !step.note.is(Origin::Unsure));
        }
        let lists =
            own.chunk_by(|one, next| self.list_of(one).heading == self.list_of(next).heading);
        let mut tops = lists.map(|list| list[0]);
        tops.find(|step| is_surely_given(&step.note) || self.list_of(step).is_our_list_of_steps())
            .or_else(|| self.evident_step())
    }

    /// Returns where things stand.
    pub fn status(&self) -> Reading {
        let mut open = self
            .entries
            .iter()
            .filter(|entry| is_open(entry, Kind::Status));
        let recorded =
            open.find(|entry| entry.note.is(Origin::Given) || self.is_our_status_line(entry));
        match recorded.or_else(|| self.evident_status()) {
            Some(entry) => self.lead(entry),
            None => self.not_found(Kind::Status, self.likeliest_for_status()),
        }
    }

    fn not_found(&self, kind: Kind, likeliest: Option<&Section>) -> Reading {
        if !self.is_hand_written() && self.open(kind).next().is_none() {
            return Reading::NotFilledIn;
        }
        let titled = likeliest.filter(|section| !section.title.is_empty());
        Reading::NotIdentified(titled.map(|section| decode(&section.title)))
    }

    fn lead(&self, entry: &Entry) -> Reading {
        let code = self.code_in(entry);
        let mut note = entry.note.clone();
        if !code.is_empty() {
            note.details.retain(|detail| !is_code(detail));
        }
        Reading::Found(Box::new(Lead {
            note,
            line: entry.line,
            code,
        }))
    }

    /// Returns the lines of the fenced code in a note.
    pub fn code_in(&self, entry: &Entry) -> Vec<String> {
        let lines = self
            .lines_of(entry)
            .map(|number| &self.layout.lines[number - 1]);
        lines
            .filter(|line| line.role == Role::Verbatim)
            .map(|line| line.content(&self.text).to_owned())
            .collect()
    }

    /// Tells whether a note is meant to be understood alone.
    /// A paragraph, or an item under a subheading, leans on what its author put around it.
    pub fn stands_by_itself(&self, entry: &Entry) -> bool {
        let is_in_a_named_list =
            self.sections[entry.section].meaning.is_some() && entry.shape != Shape::Paragraph;
        is_in_a_named_list || entry.note.was_given() || !self.is_hand_written()
    }

    /// Returns a section and those that it stands in, the innermost first.
    pub(super) fn lineage<'a>(&'a self, section: &'a Section) -> impl Iterator<Item = &'a Section> {
        let above = |inner: &&Section| (inner.parent > 0).then(|| &self.sections[inner.parent]);
        std::iter::successors(Some(section), above)
    }

    /// Returns a test of whether a section is under a date, or a session's number, that a later one follows.
    fn is_outdated(&self) -> impl Fn(&Section) -> bool {
        fn order(section: &Section) -> Option<(Option<&str>, Option<u32>)> {
            session_order(&section.title).filter(|_| !section.is_title)
        }
        let newest = self.sections.iter().filter_map(order).max();
        move |section| {
            self.lineage(section)
                .find_map(order)
                .is_some_and(|own| Some(own) < newest)
        }
    }

    fn has_typed_text(&self, section: &Section) -> bool {
        let lines = &self.layout.lines[section.body.start..section.end];
        lines.iter().any(|line| line.role.is_typed())
    }

    /// Tells whether a section has a line such as `**Next:** ship it`.
    fn has_a_label_for_steps(&self, section: &Section) -> bool {
        let lines = self.layout.lines[section.body.clone()]
            .iter()
            .filter(|line| line.role == Role::Text);
        let mut labels = lines.filter_map(|line| headings::label(line.content(&self.text)));
        section.meaning != Some(Meaning::Past)
            && labels.any(|(label, _)| {
                Cues::of(label).words().count() <= 4
                    && cues::step_weight(label) >= cues::PLAINLY_NEXT
            })
    }

    /// Returns the section that most likely says what to do next.
    pub(super) fn likeliest_for_steps(&self) -> Option<&Section> {
        let is_outdated = self.is_outdated();
        let headed = self
            .sections
            .iter()
            .filter(|section| self.has_typed_text(section));
        let labelled = self
            .sections
            .iter()
            .filter(|section| self.has_a_label_for_steps(section));
        let labelled = labelled.map(|section| (section, cues::PLAINLY_NEXT - 1));
        let all = headed
            .map(|section| (section, section.step_weight()))
            .chain(labelled);
        let best = all
            .filter(|(_, weight)| *weight > 0)
            .min_by_key(|(section, weight)| (is_outdated(section), -weight, section.heading));
        best.map(|(section, _)| section)
    }

    /// Returns the section that most likely says where things stand.
    pub(super) fn likeliest_for_status(&self) -> Option<&Section> {
        let is_outdated = self.is_outdated();
        let all = self
            .sections
            .iter()
            .filter(|section| is_about_the_status(section));
        all.min_by_key(|section| (is_outdated(section), !names_the_status(&section.title)))
    }

    /// Returns the open notes of a kind that are written as `Label: value`.
    fn labels(&self, kind: Kind) -> impl Iterator<Item = &Entry> {
        self.entries
            .iter()
            .filter(move |entry| is_open(entry, kind) && entry.shape == Shape::Label)
    }

    /// Returns the notes that a section opens with, before any other text. A paragraph must be all that it holds.
    fn opening_notes(&self, section: &Section) -> Vec<&Entry> {
        let mut lines = (section.body.start..section.end).filter(|index| {
            let role = &self.layout.lines[*index].role;
            role.is_typed() && *role != Role::Inert
        });
        let mut notes = Vec::new();
        while let Some(index) = lines.next()
            && let Ok(found) = self
                .entries
                .binary_search_by_key(&(index + 1), |entry| entry.line)
        {
            let entry = &self.entries[found];
            let end = self.lines_of(entry).end - 1;
            while lines.clone().next().is_some_and(|next| next < end) {
                lines.next();
            }
            if entry.shape == Shape::Paragraph
                && (lines.clone().next().is_some() || !notes.is_empty())
            {
                break;
            }
            notes.push(entry);
        }
        notes
    }

    /// Returns the sections whose headings introduce steps at least this surely, without those inside them.
    fn outermost_sections(&self, weight: i32) -> Vec<&Section> {
        let is_one = |section: &Section| section.step_weight() >= weight;
        let all = self
            .sections
            .iter()
            .filter(|section| is_one(section) && self.has_typed_text(section));
        all.filter(|section| !self.lineage(section).skip(1).any(is_one))
            .collect()
    }

    /// Returns the first open item of a list that opens the file's only section of next steps.
    fn evident_step(&self) -> Option<&Entry> {
        let labels: Vec<_> = self.labels(Kind::Next).collect();
        let mut places = self.outermost_sections(cues::PLAINLY_NEXT);
        // What is left need not come next, unless nothing else does and its author has numbered it.
        let needs_numbers = places.is_empty() && labels.is_empty();
        if needs_numbers {
            places = self.outermost_sections(cues::LEFT_TO_DO);
        }
        let step = match (&places[..], &labels[..]) {
            ([], [label]) => *label,
            ([place], []) if !offers_a_choice(&place.title) => {
                let mut notes = self.opening_notes(place).into_iter();
                let first = notes.find(|entry| is_open(entry, Kind::Next));
                first.filter(|step| !needs_numbers || step.shown.is_some())?
            }
            _ => return None,
        };
        let own_lines = self.lines_of(step);
        let heading = self.list_of(step).heading + 1;
        let mut elsewhere = self
            .prose_lines()
            .filter(|(number, _)| !own_lines.contains(number) && *number != heading);
        let is_doubtful = may_be_no_step(&step.note)
            || matches!(step.shape, Shape::Row(_))
            || self.is_superseded(self.list_of(step))
            || elsewhere.any(|(_, line)| Cues::of(line).has(COMES_FIRST));
        (!is_doubtful).then_some(step)
    }

    /// Tells whether a list may be that of another time, or of one part of the work, such as an approach that was given up.
    fn is_superseded(&self, list: &Section) -> bool {
        let is_dated =
            |section: &Section| !section.is_title && session_order(&section.title).is_some();
        let is_of_a_part = |above: &Section| {
            !above.is_title
                && above.step_weight() == 0
                && !is_dated(above)
                && !Cues::of(&above.title).has("current|status|session|handoff|handover")
        };
        let is_in_a_log = |section: &Section| self.lineage(section).any(is_dated);
        let mut left = self.outermost_sections(cues::LEFT_TO_DO).into_iter();
        self.is_outdated()(list)
            || self.lineage(list).skip(1).any(is_of_a_part)
            || !is_in_a_log(list) && left.any(is_in_a_log)
    }

    /// Returns the file's only status, if that is one `Status:` line or one paragraph.
    fn evident_status(&self) -> Option<&Entry> {
        let places: Vec<_> = self
            .sections
            .iter()
            .filter(|section| is_about_the_status(section))
            .collect();
        let labels: Vec<_> = self.labels(Kind::Status).collect();
        let status = match (&places[..], &labels[..]) {
            ([], [label]) if names_the_status(&self.text[label.span.start..label.lead.start]) => {
                *label
            }
            ([place], [])
                if names_the_status(&place.title)
                    && !says_more(&place.title)
                    && !self.is_outdated()(place) =>
            {
                self.opening_notes(place)
                    .pop()
                    .filter(|entry| entry.shape == Shape::Paragraph)?
            }
            _ => return None,
        };
        // "Draft" or "Active" is more often said of the file than of the work.
        let text = &status.note.text;
        let says_something = !text.is_ascii() || text.split_whitespace().count() > 2;
        (says_something && status.note.details.is_empty()).then_some(status)
    }
}

const COMES_FIRST: Phrases = "start here|resume here|do it first|do this first|do these first|do first|\
    highest priority|top priority|first priority|first move|before anything else";

/// An earlier release's record may be that of typed text too.
fn is_surely_given(step: &Note) -> bool {
    step.is(Origin::Given) || step.was_given() && !may_be_no_step(step)
}

fn is_open(entry: &Entry, kind: Kind) -> bool {
    entry.note.kind == kind && !entry.note.done
}

pub(super) fn is_about_the_status(section: &Section) -> bool {
    section.meaning == Some(Meaning::Notes(Kind::Status))
}

/// Tells "Current state" from headings such as "Summary" and "In progress", which may say less or more.
fn names_the_status(title: &str) -> bool {
    let is_ours = |language: &Language| title.contains(language.heading(Kind::Status));
    Cues::of(title).has("status|state|things stand|where we are")
        || Language::ALL.iter().any(is_ours)
}

/// Tells whether a heading is itself a statement, as "Status: the beta is live" is.
fn says_more(title: &str) -> bool {
    let mut parts = [": ", "：", " — ", " – ", " - "]
        .into_iter()
        .filter_map(|mark| title.split_once(mark));
    parts.any(|(_, rest)| rest.contains(char::is_alphabetic))
}

fn offers_a_choice(title: &str) -> bool {
    Cues::of(title).has("option|options|optional|choice|choose|pick|candidates|ideas|possible|potential|future|later|after|if")
}

/// Tells whether an item may be finished work, a way of getting ready, or a mere caption.
fn may_be_no_step(note: &Note) -> bool {
    let words = Cues::of(&note.text);
    let is_marked = ["✅", "✓", "✔", "~~", "DONE", "COMPLETE"]
        .iter()
        .any(|mark| note.text.contains(mark));
    is_marked
        || words.has("done|completed|shipped|merged|already|optional|optionally")
        || words.opens_with("read|reread|skim|see|cd|git|none|nothing|no|if|option")
        || words
            .find("readme.md|handoff.md|this file|this document|git status|git pull")
            .is_some_and(|at| at <= 2)
        || note.text.trim_end_matches('*').ends_with([':', '：']) && note.details.is_empty()
}
