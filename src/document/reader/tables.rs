//! Reads a table's rows as notes.

use std::ops::Range;
use std::rc::Rc;

use super::EntryReader;
use crate::document::entry::{Column, Entry, PART_BREAK, QUESTION_COLUMNS, Shape, columns};
use crate::document::inline::decode;
use crate::document::syntax::{cells, is_table_rule};
use crate::document::wording::{add_field, add_part, note_from};
use crate::model::Kind;

impl EntryReader<'_> {
    /// Reads each row below the header.
    pub(super) fn table(&mut self, kind: Kind, mut rows: Range<usize>) {
        let has_header = rows.len() > 1 && is_table_rule(self.line(rows.start + 1));
        let columns = if has_header {
            columns(self.line(rows.start)).into()
        } else {
            self.columns_without_header(rows.start)
        };
        if has_header {
            rows.start += 2;
        }
        for index in rows {
            self.row(kind, index, &columns);
        }
    }

    /// Rows with no header continue the section's table, or else have the tool's own columns.
    fn columns_without_header(&self, index: usize) -> Rc<[Column]> {
        if let Some(Entry {
            shape: Shape::Row(columns),
            section,
            ..
        }) = self.contents.entries.last()
            && *section == self.index
        {
            return columns.clone();
        }
        let row = self.line(index);
        let is_numbered = cells(row)
            .first()
            .is_some_and(|cell| row[cell.clone()].parse::<u32>().is_ok());
        if is_numbered {
            QUESTION_COLUMNS.into()
        } else {
            QUESTION_COLUMNS[1..].into()
        }
    }

    fn row(&mut self, kind: Kind, index: usize, columns: &Rc<[Column]>) {
        let row = self.line(index);
        let cells = cells(row);
        let text_column = columns
            .iter()
            .position(|column| *column == Column::Text)
            .unwrap_or(0)
            .min(cells.len().saturating_sub(1));
        let Some(lead) = cells.get(text_column) else {
            return;
        };
        let value = |cell: &Range<usize>| row[cell.clone()].replace("\\|", "|");

        let text = value(lead);
        let mut parts = text.split(PART_BREAK);
        let mut note = note_from(kind, parts.next().unwrap_or_default());
        for part in parts {
            add_part(&mut note, part);
        }
        let start = self.layout.start_of(index);
        let mut number = None;
        for (position, cell) in cells.iter().map(value).enumerate() {
            if position == text_column || matches!(cell.as_str(), "" | "-" | "—") {
                continue;
            }
            match columns.get(position) {
                Some(Column::Number) => {
                    let span = &cells[position];
                    number = self.number_in(start + span.start..start + span.end);
                }
                Some(Column::Field(field)) => add_field(&mut note, *field, &cell),
                Some(Column::Other(name)) => {
                    note.details.push(format!("{name}: {}", decode(&cell)))
                }
                Some(Column::Text) | None => note.details.push(decode(&cell)),
            }
        }
        self.push(
            note,
            index..index + 1,
            start + lead.start..start + lead.end,
            Shape::Row(columns.clone()),
            number,
        );
    }
}
