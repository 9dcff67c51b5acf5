//! Makes Markdown fit to post on a code host, where some plain words act.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use regex::Regex;

use crate::document::inline::{code, decode};

/// A mention or a reference to an issue, which notifies someone or closes it after "fixes"; or what opens a formula or
/// an image, which hide their text.
static ACTIVE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        (?<name>
          (?: (?-u:\B) \\? @ [A-Za-z0-9] (?: [A-Za-z0-9/.\\_-]* [A-Za-z0-9] )?
            | (?: [A-Za-z0-9._-]+ / )? [A-Za-z0-9._-]* \\? [\#!] [0-9]+ | (?i-u:\bGH-) [0-9]+
            | https?://[^\s]+/(?:issues|pulls?)/[0-9]+ )
          (?: @ [A-Za-z0-9/-]+ )* )
        | https?://[!-~]+ | \\. | &\#[0-9]+; | (?<mark> \$ )";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Returns the stretches of the source that are running text, and the starts of images and HTML.
fn survey(markdown: &str) -> (Vec<Range<usize>>, Vec<usize>) {
    let (mut runs, mut openings) = (Vec::<Range<usize>>::new(), Vec::new());
    let mut is_in_code = false;
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_in_code = true,
            Event::End(TagEnd::CodeBlock) => is_in_code = false,
            Event::Start(Tag::Image { .. }) => openings.push(range.start),
            // That is how a note's line break is written.
            Event::InlineHtml(tag) if &*tag == "<br>" => {}
            Event::Html(_) | Event::InlineHtml(_) => openings.extend(
                markdown[range.clone()]
                    .match_indices('<')
                    .map(|(at, _)| range.start + at),
            ),
            Event::Text(_) if !is_in_code => {
                // The parser leaves an escape's backslash out.
                let start = range.start - usize::from(markdown[..range.start].ends_with('\\'));
                match runs.last_mut() {
                    Some(last) if start <= last.end => last.end = range.end,
                    _ => runs.push(start..range.end),
                }
            }
            _ => {}
        }
    }
    (runs, openings)
}

/// Puts mentions and references to issues into code spans, and shows formulas, images and HTML as they were typed.
pub fn defuse(markdown: &str) -> String {
    let mut shown = String::new();
    let mut done = 0;
    for at in survey(markdown).1 {
        shown.extend([&markdown[done..at], "\\"]);
        done = at;
    }
    shown.push_str(&markdown[done..]);

    let mut out = String::new();
    done = 0;
    for run in survey(&shown).0 {
        for found in ACTIVE.captures_iter(&shown[run.clone()]) {
            let Some(part) = found.name("name").or(found.name("mark")) else {
                continue;
            };
            out.push_str(&shown[done..run.start + part.start()]);
            done = run.start + part.end();
            if found.name("mark").is_some() {
                out.push_str("\\$");
                continue;
            }
            // Backticks side by side would be one run.
            let gap = |is_needed: bool| if is_needed { " " } else { "" };
            out.extend([
                gap(out.ends_with('`')),
                &code(&decode(part.as_str())),
                gap(shown[done..].starts_with('`')),
            ]);
        }
    }
    out + &shown[done..]
}

/// Cuts the longest sections, at the end of a line, until the text has at most `limit` bytes.
pub fn fit(markdown: &str, limit: usize, mark: &str) -> String {
    let sections: Vec<_> = markdown.split("\n## ").collect();
    let mut room = limit;
    loop {
        let cut = |section: &&str| {
            if section.len() <= room {
                return (*section).to_owned();
            }
            let start = &section[..section.floor_char_boundary(room)];
            format!(
                "{}\n\n{mark}\n",
                start.rsplit_once('\n').map_or("", |(lines, _)| lines)
            )
        };
        let text = sections.iter().map(cut).collect::<Vec<_>>().join("\n## ");
        if text.len() <= limit || room == 0 {
            return text[..text.floor_char_boundary(limit)].to_owned();
        }
        room = room * 9 / 10;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn what_would_act_becomes_code() {
        for (typed, posted) in [
            ("Fixes #12, ask @ann.", "Fixes `#12`, ask `@ann`."),
            (
                "- \\#3 and acme/app#4 and GH-5",
                "- `#3` and `acme/app#4` and `GH-5`",
            ),
            (
                "closes https://example.com/a/b/issues/7",
                "closes `https://example.com/a/b/issues/7`",
            ),
            ("请@ann看", "请`@ann`看"),
            ("`x`@acme/team", "`x` `@acme/team`"),
            (
                "$5 or \\$6 <details> ![a](b)",
                "\\$5 or \\$6 \\<details> \\![a](b)",
            ),
        ] {
            assert_eq!(defuse(typed), posted);
        }
    }

    #[test]
    fn code_and_addresses_stay() {
        let text = "## Title\n\n`@cache #1 $x` ann@example.com https://example.com/@bob/spec#12\n\n```\n@ann\n```\n";
        assert_eq!(defuse(text), text);
    }

    #[test]
    fn a_line_break_stays_one() {
        assert_eq!(defuse("- one<br>@ann"), "- one<br>`@ann`");
    }

    #[test]
    fn a_long_section_leaves_room_for_the_others() {
        let text = format!("# T\n\n## A\n\n{}\n## B\n\n- kept\n", "- é\n".repeat(1000));
        let fitted = fit(&text, 500, "more");
        assert!(
            fitted.len() <= 500 && fitted.ends_with("- é\n\nmore\n\n## B\n\n- kept\n"),
            "{fitted}"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
        #[test]
        fn no_note_leaves_a_reference_in_running_text(note in "([ `*_<>!\\[\\]()\\\\$]|@ann|#12|fixes ){0,12}") {
            let posted = defuse(&format!("- {}", crate::document::inline::encode(&note)));
            let text: String = Parser::new(&posted).map(|event| match event { Event::Text(text) => text.to_string(), _ => " ".to_owned() }).collect();
            prop_assert!(!text.contains("#12") && !text.contains(" @ann"), "{}", posted);
        }
    }
}
