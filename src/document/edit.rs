//! Adds, ticks and removes notes by splicing the text around them.

use std::collections::HashSet;
use std::ops::Range;

use super::entries::{Column, Shape, checkbox, columns, is_table_rule, task_parts};
use super::headings::{self, KEY_CONTEXT, Meaning};
use super::inline::encode;
use super::lines::{PSEUDO, Role};
use super::outline::Section;
use super::write::Style;
use super::{Document, Entry, Passage, Splice};
use crate::model::{Kind, Language, Note, TaskState};

impl Document {
    /// Inserts whole lines, ending the line above if it is the file's unfinished last.
    pub(super) fn lines_at(&self, at: usize, lines: &str) -> Splice {
        let unfinished = at > 0 && !self.text[..at].ends_with('\n');
        Splice(
            at..at,
            format!("{}{lines}", if unfinished { "\n" } else { "" }),
        )
    }

    /// Inserts lines before line `index`, with a blank line on either side.
    pub(super) fn paragraph_at(&self, index: usize, lines: &str) -> Splice {
        let gap = |line: Option<&super::lines::Line>| {
            if line.is_some_and(|line| line.role != Role::Blank) {
                "\n"
            } else {
                ""
            }
        };
        let above = gap(index
            .checked_sub(1)
            .and_then(|above| self.layout.lines.get(above)));
        self.lines_at(
            self.layout.start_of(index),
            &format!("{above}{lines}{}", gap(self.layout.lines.get(index))),
        )
    }

    /// Removes whole lines, and one blank line with them if two would meet.
    pub(super) fn removal(&self, spans: impl IntoIterator<Item = Range<usize>>) -> Vec<Splice> {
        let mut spans: Vec<_> = spans.into_iter().collect();
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, joined| {
            let touches = self.text[joined.end.min(next.start)..next.start]
                .trim()
                .is_empty();
            joined.end = if touches {
                joined.end.max(next.end)
            } else {
                joined.end
            };
            touches
        });
        let blank = |index: usize| {
            self.layout
                .lines
                .get(index)
                .filter(|line| line.role == Role::Blank)
        };
        let widen = |span: Range<usize>| {
            let above = self
                .layout
                .index_at(span.start)
                .checked_sub(1)
                .and_then(blank);
            let end = above
                .and(blank(self.layout.index_at(span.end)))
                .map_or(span.end, |below| below.span.end);
            Splice(span.start..end, String::new())
        };
        spans.into_iter().map(widen).collect()
    }

    /// Returns the first line that is not front matter, the title or the status under it.
    pub(super) fn below_title(&self) -> usize {
        let role = |index: usize| self.layout.lines.get(index).map(|line| &line.role);
        let title = self.sections.iter().find(|section| section.is_title);
        let on_top = |title: &&Section| {
            (self.layout.top..title.heading).all(|index| role(index) == Some(&Role::Blank))
        };
        title.filter(on_top).map_or(self.layout.top, |title| {
            title.body.start + usize::from(role(title.body.start) == Some(&Role::Inert))
        })
    }

    /// Returns the line after the last one in `lines` that is not blank or the state comment.
    fn end_of(&self, lines: Range<usize>) -> usize {
        let end = self
            .layout
            .wrapper_end
            .filter(|end| lines.contains(end))
            .unwrap_or(lines.end);
        let last = (lines.start..end)
            .rfind(|index| !matches!(self.layout.lines[*index].role, Role::Blank | Role::State));
        last.map_or(lines.start, |last| last + 1)
    }

    fn section_for(&self, kind: Kind) -> Option<&Section> {
        self.sections
            .iter()
            .find(|section| section.meaning == Some(Meaning::Notes(kind)))
    }

    /// Returns where a new paragraph of a section goes: after its typed text, above its blocks.
    fn paragraph_in(&self, section: &Section, lines: &str) -> Splice {
        let block = section
            .body
            .clone()
            .find(|index| self.layout.lines[*index].role == Role::Block);
        self.paragraph_at(
            self.end_of(section.body.start..block.unwrap_or(section.body.end)),
            lines,
        )
    }

    /// Inserts a section, before the first of the tool's own that should follow it.
    fn new_section(&self, kind: Option<Kind>, title: &str, body: &str) -> Splice {
        let context = self
            .sections
            .iter()
            .find(|section| section.meaning == Some(Meaning::Frame(KEY_CONTEXT)));
        let place = kind.and_then(Kind::section);
        if let Some(context) =
            context.filter(|context| kind.is_some() && place.is_none() && context.level < 6)
        {
            let hashes = "#".repeat(usize::from(context.level) + 1);
            return self.paragraph_at(
                self.end_of(context.body.start..context.end),
                &format!("{hashes} {title}\n\n{body}"),
            );
        }
        let follows = |section: &&Section| matches!(section.meaning, Some(Meaning::Frame(number)) if number > place.unwrap_or(KEY_CONTEXT));
        let end = self
            .sections
            .iter()
            .find(follows)
            .map_or(self.layout.lines.len(), |section| section.heading);
        let levels = self
            .sections
            .iter()
            .filter(|section| section.kind.is_some() && section.level != PSEUDO)
            .map(|section| section.level);
        let hashes = "#".repeat(usize::from(levels.min().unwrap_or(2).min(2)));
        self.paragraph_at(self.end_of(0..end), &format!("{hashes} {title}\n\n{body}"))
    }

    /// Finds the tool's own placeholder and "none" lines in the sections of a kind.
    fn fillers(&self, kind: Kind, with_none: bool) -> Vec<Range<usize>> {
        let holds = |section: &&Section| {
            section.kind == Some(kind)
                || kind == Kind::Status && (section.is_title || section.level == 0)
        };
        let lines = self
            .sections
            .iter()
            .filter(holds)
            .flat_map(|section| &self.layout.lines[section.body.clone()]);
        let is_none = |line: &super::lines::Line| {
            with_none && line.role == Role::Text && headings::is_our_none(line.content(&self.text))
        };
        lines
            .filter(|line| line.role == Role::Placeholder || is_none(line))
            .map(|line| line.span.clone())
            .collect()
    }

    /// Returns the place and columns of a section's table that has a header and no rows.
    fn empty_table(&self, section: &Section) -> Option<(Range<usize>, Vec<Column>)> {
        let line = |index: usize| {
            self.layout
                .lines
                .get(index)
                .filter(|line| line.role == Role::Text)
                .map(|line| line.content(&self.text))
        };
        let rule = section
            .body
            .clone()
            .skip(1)
            .find(|index| line(*index).is_some_and(is_table_rule))?;
        let (header, is_empty) = (
            line(rule - 1)?,
            !line(rule + 1).is_some_and(|row| row.contains('|')),
        );
        is_empty.then(|| {
            (
                self.layout.start_of(rule - 1)..self.layout.start_of(rule + 1),
                columns(header),
            )
        })
    }

    /// Adds notes of one kind to their section, in its style. `first` puts them on top.
    pub fn add(&mut self, notes: &[Note], first: bool, language: Language) {
        let Some(kind) = notes.first().map(|note| note.kind) else {
            return;
        };
        self.apply(self.removal(self.fillers(kind, true)));
        let before = self.clone();
        self.remember_numbers(notes, self.addition(notes, first, language));
        // Odd Markdown above the new lines can swallow them; a section of their own cannot be.
        let found = self.keys();
        if !notes.iter().all(|note| found.contains(&note.key())) {
            *self = before;
            let body = spell_all(&Style::default_for(kind), notes, 1, language);
            let body = Style::default_for(kind).header(language) + &body;
            self.remember_numbers(notes, self.new_section(None, language.heading(kind), &body));
        }
        if first {
            self.renumber_steps();
        }
    }

    /// Applies an addition, and keeps the new notes' numbers where their list shows none.
    fn remember_numbers(&mut self, notes: &[Note], addition: Splice) {
        self.apply(vec![addition]);
        let numbers: std::collections::HashMap<_, _> = notes
            .iter()
            .filter_map(|note| Some((note.key(), note.number?)))
            .collect();
        for entry in self
            .entries
            .iter_mut()
            .filter(|entry| entry.shown_number.is_none() && entry.note.kind != Kind::Next)
        {
            entry.note.number = numbers
                .get(&entry.note.key())
                .copied()
                .or(entry.note.number);
        }
    }

    fn addition(&self, notes: &[Note], first: bool, language: Language) -> Splice {
        let kind = notes[0].kind;
        let mut listed = self
            .entries
            .iter()
            .filter(|entry| entry.note.kind == kind)
            .filter_map(|entry| Some((entry, Style::of(entry, &self.text)?)));
        if let Some(top) = listed.next() {
            let home = self.sections.iter().find(|section| {
                section.kind == Some(kind)
                    && (section.heading..section.end).contains(&(top.0.line - 1))
            });
            let in_home = |entry: &Entry| {
                home.map_or(entry.section == top.0.section, |home| {
                    entry.line <= home.end
                })
            };
            let last = listed
                .take_while(|(entry, _)| !first && in_home(entry))
                .last();
            let (entry, style) = last.unwrap_or(top);
            let number = entry
                .shown_number
                .unwrap_or(0)
                .saturating_add(u32::from(!first));
            return self.lines_at(
                if first {
                    entry.span.start
                } else {
                    entry.span.end
                },
                &spell_all(&style, notes, number, language),
            );
        }
        let section = self.section_for(kind);
        if let Some((table, columns)) = section.and_then(|section| self.empty_table(section)) {
            return self.lines_at(
                table.end,
                &spell_all(&Style::Table(columns), notes, 1, language),
            );
        }
        let style = Style::default_for(kind);
        let body = style.header(language) + &spell_all(&style, notes, 1, language);
        match section {
            Some(section) if first => self.paragraph_at(section.body.start, &body),
            Some(section) => self.paragraph_in(section, &body),
            None => self.new_section(Some(kind), language.heading(kind), &body),
        }
    }

    /// Sets the topic or the status. What stands there is replaced only if `replaceable` allows.
    pub fn set(&mut self, note: &Note, replaceable: impl Fn(&Note) -> bool, language: Language) {
        let text = encode(&note.text);
        let held = self
            .entries
            .iter()
            .find(|entry| entry.note.kind == note.kind);
        let (line, splice) = if note.kind == Kind::Topic {
            let title = self.sections.iter().find(|section| {
                section.is_title && held.is_none_or(|held| replaceable(&held.note))
            });
            let underlined = |title: &&Section| {
                !self.layout.lines[title.heading]
                    .content(&self.text)
                    .starts_with('#')
            };
            let span = title
                .filter(|title| !underlined(title))
                .map(|title| self.layout.lines[title.heading].span.clone());
            (
                format!("# {text} — {}\n", language.get("title")),
                span.ok_or(self.layout.top),
            )
        } else {
            let held = held.filter(|held| {
                held.shape == Shape::Label
                    && held.note.details.is_empty()
                    && replaceable(&held.note)
            });
            let span = held.map(|held| held.span.clone()).or_else(|| {
                self.fillers(Kind::Status, false)
                    .into_iter()
                    .find(|span| self.text[span.clone()].starts_with('>'))
            });
            (
                format!("> **{}:** {text}\n", language.heading(Kind::Status)),
                span.ok_or_else(|| self.below_title()),
            )
        };
        self.apply(vec![match splice {
            Ok(span) => Splice(span, line),
            Err(index) => self.paragraph_at(index, &line),
        }]);
    }

    pub fn remove(&mut self, unwanted: impl Fn(&Entry) -> bool, language: Language) {
        let removed: Vec<_> = self
            .entries
            .iter()
            .filter(|entry| unwanted(entry))
            .collect();
        let kinds: HashSet<_> = removed.iter().map(|entry| entry.note.kind).collect();
        let (titles, others): (Vec<&Entry>, Vec<&Entry>) = removed
            .into_iter()
            .partition(|entry| entry.shape == Shape::Title);
        let mut splices = self.removal(others.iter().map(|entry| entry.span.clone()));
        splices.extend(
            titles
                .iter()
                .map(|title| Splice(title.lead.clone(), language.get("title").to_owned())),
        );
        self.apply(splices);
        for kind in kinds {
            let Some(section) = self
                .section_for(kind)
                .filter(|_| self.of(kind).next().is_none())
            else {
                continue;
            };
            let is_empty = self.layout.lines[section.body.start..section.end]
                .iter()
                .all(|line| line.role == Role::Blank);
            // A heading that appeared on first use leaves with its last note.
            let is_ours = kind.section().is_none()
                && section.level == 3
                && section.title == language.heading(kind);
            let ours = self
                .empty_table(section)
                .filter(|(_, columns)| *columns == super::entries::QUESTION_COLUMNS);
            let heading =
                (is_empty && is_ours).then(|| self.layout.lines[section.heading].span.clone());
            self.apply(self.removal(ours.map(|(span, _)| span).or(heading)));
        }
    }

    /// Counts each numbered list of steps from 1 again.
    pub fn renumber_steps(&mut self) {
        let steps: Vec<_> = self
            .entries
            .iter()
            .filter(|entry| entry.note.kind == Kind::Next && entry.shown_number.is_some())
            .collect();
        let lists = steps.chunk_by(|one, next| {
            one.section == next.section || matches!(next.shape, Shape::Heading(_))
        });
        let numbered = lists
            .flat_map(|list| list.iter().zip(1..))
            .filter(|(entry, number)| entry.shown_number != Some(*number));
        let renumber = |(entry, number): (&&Entry, u32)| {
            let shown = entry.shown_number?.to_string();
            let start =
                entry.span.start + self.text[entry.span.start..entry.lead.start].find(&shown)?;
            Some(Splice(start..start + shown.len(), number.to_string()))
        };
        self.apply(numbered.filter_map(renumber).collect());
    }

    /// Marks notes as done: by their task state, their checkbox, or a strike through them.
    pub fn tick(&mut self, chosen: impl Fn(&Entry) -> bool) {
        let mut splices = Vec::new();
        for entry in self
            .entries
            .iter()
            .filter(|entry| !entry.note.done && chosen(entry))
        {
            let (lead, at) = (&self.text[entry.lead.clone()], entry.lead.start);
            match (self.state_span(entry), checkbox(lead)) {
                (Some(span), _) => {
                    splices.push(Splice(span, TaskState::Completed.name().to_owned()))
                }
                (_, Some(_)) => splices.push(Splice(
                    at + 1..at + 1 + usize::from(lead.starts_with("[ ")),
                    "x".to_owned(),
                )),
                _ if entry.shape == Shape::Item => splices.push(Splice(at..at, "[x] ".to_owned())),
                _ => {
                    let end = at + lead.find(super::entries::PART_BREAK).unwrap_or(lead.len());
                    splices.extend([at, end].map(|at| Splice(at..at, "~~".to_owned())));
                }
            }
        }
        self.apply(splices);
    }

    fn state_span(&self, entry: &Entry) -> Option<Range<usize>> {
        let lead = &self.text[entry.lead.clone()];
        let text = checkbox(lead).map_or(lead, |(_, text)| text);
        let (_, state, _) = task_parts(text).filter(|_| entry.note.kind == Kind::Task)?;
        let start = entry.lead.end - text.len();
        Some(start + state.start..start + state.end)
    }

    pub fn set_task_state(&mut self, number: u32, state: TaskState) {
        let tasks = self
            .entries
            .iter()
            .filter(|entry| entry.note.number == Some(number));
        self.apply(
            tasks
                .filter_map(|task| Some(Splice(self.state_span(task)?, state.name().to_owned())))
                .collect(),
        );
    }

    /// Writes "none" under Open Decisions, or takes the tool's own "none" back.
    pub fn answer_none(&mut self, none: bool, language: Language) {
        self.apply(self.removal(self.fillers(Kind::Question, true)));
        if self.answer() != crate::model::Answer::NotFilledIn {
            return;
        }
        let line = if none {
            format!("{}\n", language.get("no_open_decisions"))
        } else {
            format!("_{}_\n", language.get("not_filled_in"))
        };
        self.apply(vec![match self.section_for(Kind::Question) {
            Some(section) => self.paragraph_in(section, &line),
            None => self.new_section(
                Some(Kind::Question),
                language.heading(Kind::Question),
                &line,
            ),
        }]);
    }

    /// Puts "not filled in" under the tool's own empty sections, and takes it away from filled ones.
    pub fn tidy_placeholders(&mut self, language: Language) {
        for kind in [Kind::Status, Kind::Next, Kind::Question] {
            let ours = |section: &&Section| {
                section.title
                    == format!(
                        "{}. {}",
                        kind.section().unwrap_or(0),
                        language.heading(kind)
                    )
            };
            let is_empty = |section: &&Section| {
                self.layout.lines[section.body.start..section.end]
                    .iter()
                    .all(|line| line.role == Role::Blank)
            };
            if self.of(kind).next().is_some() || kind == Kind::Question && self.says_none {
                self.apply(self.removal(self.fillers(kind, false)));
            } else if let Some(section) = self.section_for(kind).filter(ours).filter(is_empty) {
                self.apply(vec![self.paragraph_in(
                    section,
                    &format!("_{}_\n", language.get("not_filled_in")),
                )]);
            }
        }
    }

    pub fn remove_passages(&mut self, unwanted: impl Fn(&Passage) -> bool) {
        self.apply(
            self.removal(
                self.passages
                    .iter()
                    .filter(|passage| unwanted(passage))
                    .map(|passage| passage.span.clone()),
            ),
        );
    }

    /// Adds passages that share a heading under that heading, which is made if need be.
    pub(super) fn add_passages(&mut self, passages: &[&Passage]) {
        let Some(heading) = passages.first().map(|passage| &passage.heading) else {
            return;
        };
        let body = passages
            .iter()
            .map(|passage| format!("{}\n", passage.text))
            .collect::<Vec<_>>()
            .join("\n");
        let matches = |section: &&Section| {
            if heading.is_empty() {
                section.is_title
            } else {
                section.title == *heading
            }
        };
        self.apply(vec![match self.sections.iter().find(matches) {
            Some(section) => self.paragraph_at(self.end_of(section.body.clone()), &body),
            None if heading.is_empty() => self.paragraph_at(self.below_title(), &body),
            None => self.new_section(None, heading, &body),
        }]);
    }
}

/// Steps count on from `first_number`. Questions and decisions show the number they were given.
fn spell_all(style: &Style, notes: &[Note], first_number: u32, language: Language) -> String {
    let number = |note: &Note, index: u32| {
        note.number
            .filter(|_| matches!(note.kind, Kind::Question | Kind::Decision))
            .unwrap_or(first_number.saturating_add(index))
    };
    notes
        .iter()
        .zip(0..)
        .map(|(note, index)| style.spell(note, number(note, index), language))
        .collect()
}
