//! Properties of the document, for any Markdown and any note text.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use strum::VariantArray;

use super::*;
use crate::model::{Closings, Ending, Stamp};
use crate::model::{Kind, Language, Note, STATE_VERSION, State};

const EN: Language = Language::ENGLISH;

fn config() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn markdown() -> impl Strategy<Value = String> {
    let shapes = [
        "",
        "",
        "# Title",
        "## Next steps",
        "### 1. Item",
        "**Decisions**",
        "[Open questions]",
        "- item",
        "  - Why: x",
        "1. [x] done",
        "```",
        "```markdown",
        "~~~",
        "<!--",
        "-->",
        "---",
        "===",
        "a: b",
        "| a | b |",
        "|---|---|",
        "> **Status:** fine",
        "    indented",
        "<div>",
        "-",
        "|",
        "<!-- handoff:begin commits -->",
        "<!-- handoff:end commits -->",
        "<!-- handoff:end changes -->",
    ];
    let line = prop_oneof![4 => prop::sample::select(shapes.to_vec()).prop_map(String::from), 1 => "[ -~é日\t]{0,12}"];
    (
        prop::collection::vec(line, 0..25),
        prop::sample::select(vec!["\n", "\r\n"]),
        any::<bool>(),
    )
        .prop_map(|(lines, newline, finished)| {
            lines.join(newline) + if finished { newline } else { "" }
        })
}

fn note_text() -> impl Strategy<Value = String> {
    let pieces = [
        "`", "``", "\\", "|", "\n", "\r", "<br>", "<br/>", "<!--", "-->", "&amp;", "&#10;", "# ",
        "- ", "1. ", "[x] ", "~~", "**", "Why: ", "None", " ", "\x1b", "✅", ":",
    ];
    let piece = prop_oneof![
        prop::sample::select(pieces.to_vec()).prop_map(String::from),
        "\\PC{1,3}",
        "[ -~]{1,3}"
    ];
    prop::collection::vec(piece, 1..7)
        .prop_map(|pieces| pieces.concat())
        .prop_filter("commands refuse an empty note", |text| {
            !text.trim().is_empty()
        })
}

/// Applies the document's steps of a refresh. `tests/cli/words_property.rs` tests the whole binary.
fn refresh(text: &str) -> String {
    let mut document = Document::parse(text);
    let generated = document
        .state()
        .unwrap()
        .unwrap_or_default()
        .generated
        .set();
    let body = "- generated\n\n### Git State\n";
    document.mend_markers(&generated);
    document.rescue_typed(is_known_block, &generated);
    document.tidy_placeholders(EN);
    document.ensure_block();
    let bodies = document
        .block_names()
        .into_iter()
        .map(|name| (name, body.to_owned()))
        .collect();
    let state = State {
        version: STATE_VERSION,
        generated: super::generated::line_keys(body).collect(),
        ..State::default()
    };
    document.refresh(&bodies, &state).unwrap();
    document.text
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Kept,
    Dropped,
    Ticked,
    Explained,
}

fn side(name: &str, fates: &[Fate], added: usize) -> Document {
    let mut document = Document::skeleton(EN);
    let shared = fates
        .iter()
        .enumerate()
        .filter(|(_, fate)| **fate != Fate::Dropped)
        .map(|(index, fate)| Note {
            done: *fate == Fate::Ticked,
            why: (*fate == Fate::Explained).then(|| format!("{name} reason {index}")),
            ..Note::new(Kind::Next, format!("shared {index}"))
        });
    let own = (0..added).map(|index| Note::new(Kind::Next, format!("{name} {index}")));
    document.add(&shared.chain(own).collect::<Vec<_>>(), Position::Last, EN);
    document
}

fn merged(ours: Document, base: &Document, theirs: &Document) -> Document {
    let closings = |side: &Document| -> Closings {
        let still_open: HashSet<_> = side.open(Kind::Next).map(Note::id).collect();
        let gone = base.notes().filter(|note| !still_open.contains(&note.id()));
        gone.flat_map(|note| note.closings(Ending::Dropped, &Stamp::default()))
            .collect()
    };
    let merge = Merge {
        base,
        ours: Side {
            document: &ours,
            closings: &closings(&ours),
        },
        theirs: Side {
            document: theirs,
            closings: &closings(theirs),
        },
        language: EN,
    };
    merge.run(&mut ours.highest_numbers())
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn refresh_keeps_every_typed_line_in_order_and_then_changes_nothing(text in markdown()) {
        let once = refresh(&text);
        let mut rest = once.lines();
        for line in text.lines().filter(|line| !line.trim().is_empty() && !line.contains("handoff:")) {
            prop_assert!(rest.any(|held| held == line), "lost {:?} from {:?}", line, once);
        }
        prop_assert_eq!(refresh(&once), once);
    }

    #[test]
    fn any_note_is_read_back_the_same(kind in prop::sample::select(Kind::VARIANTS), text in note_text(), why in note_text()) {
        let mut document = Document::skeleton(EN);
        let mut note = Note::new(kind, text);
        if kind.style() == crate::model::ListStyle::Single {
            document.set(&note, |_| true, EN);
        } else {
            (note.why, note.impact) = (Some(why.clone()), Some(why));
            document.add(std::slice::from_ref(&note), Position::Last, EN);
        }
        let read = Document::parse(refresh(document.text()));
        prop_assert!(read.entries.len() == 1 && read.entries[0].note.says_the_same(&note), "{:?} in {}", read.entries, read.text);
    }

    #[test]
    fn a_note_can_be_added_to_any_markdown(text in markdown(), kind in prop::sample::select(vec![Kind::Next, Kind::Question, Kind::Decision, Kind::Gotcha])) {
        let mut document = Document::parse(refresh(&text));
        document.add(&[Note::new(kind, "the new note")], Position::Last, EN);
        prop_assert_eq!(document.of(kind).filter(|note| note.text == "the new note").count(), 1, "{}", document.text);
    }

    #[test]
    fn a_merge_keeps_additions_closings_and_words(
        fates in prop::collection::vec(prop::array::uniform2(prop::sample::select(vec![Fate::Kept, Fate::Dropped, Fate::Ticked, Fate::Explained])), 0..6),
        added in prop::array::uniform2(0..3usize),
    ) {
        let base = side("base", &vec![Fate::Kept; fates.len()], 0);
        let [ours, theirs] = [("ours", 0), ("theirs", 1)].map(|(name, at)| side(name, &fates.iter().map(|fate| fate[at]).collect::<Vec<_>>(), added[at]));
        let open = |document: &Document| document.open(Kind::Next).map(|note| note.text.clone()).collect::<std::collections::BTreeSet<_>>();
        let result = merged(ours.clone(), &base, &theirs);
        prop_assert_eq!(open(&result), open(&merged(theirs.clone(), &base, &ours)));
        let still_open = fates.iter().filter(|both| both.iter().all(|fate| matches!(fate, Fate::Kept | Fate::Explained))).count();
        prop_assert_eq!(result.open(Kind::Next).count(), still_open + added[0] + added[1]);
        for why in ours.notes().chain(theirs.notes()).filter_map(|note| note.why.as_ref()) {
            prop_assert!(result.text.contains(why), "lost {} from {}", why, result.text);
        }
        prop_assert_eq!(merged(result.clone(), &theirs, &theirs).text, result.text);
    }
}
