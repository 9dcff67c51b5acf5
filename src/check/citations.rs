//! Finds the paths, and `path:line` places, that a piece of text names.

use crate::model::Note;

/// A path that a note names, with its line if it gives one.
#[derive(Clone, Debug, PartialEq)]
pub struct Citation {
    pub path: String,
    pub line: Option<u32>,
    /// The end of a range of lines.
    pub last_line: Option<u32>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let ends_word = |c: char| c.is_whitespace() || "`\"'<>|,;*，。、（）「」".contains(c);
    let bare = text.split(ends_word).flat_map(|word| word.split("]("));
    bare.map(|word| {
        word.trim_start_matches(['(', '['])
            .trim_end_matches(['.', ':', '!', '?', ')', ']'])
    })
}

fn citation(word: &str) -> Option<Citation> {
    let (path, place) = word.split_once([':', '#']).unwrap_or((word, ""));
    let number_in = |text: &str| {
        let digits = text
            .trim_start_matches('L')
            .split(|c: char| !c.is_ascii_digit())
            .next()?;
        digits.parse::<u32>().ok()
    };
    let line = number_in(place);
    let path = path.replace('\\', "/");
    let path = path.trim_start_matches("./");
    let extension = path.rsplit_once('.').map(|(_, extension)| extension);
    let has_extension = extension.is_some_and(|end| {
        end.len() <= 10
            && end.starts_with(char::is_alphabetic)
            && end.chars().all(char::is_alphanumeric)
    });
    let is_path = has_extension
        || path.contains('/')
        || line.is_some() && path.starts_with(char::is_alphabetic);
    let is_relative = !path.starts_with(['/', '~', '-'])
        && !place.starts_with("//")
        && !path.split('/').any(|part| part == "..");
    (is_path && is_relative && path.len() <= 300).then(|| Citation {
        path: path.to_owned(),
        line: line.filter(|line| *line > 0),
        last_line: place
            .split_once(['-', '–'])
            .and_then(|(_, last)| number_in(last)),
    })
}

/// Returns what looks like a relative path. Only the repository can say which really are.
pub fn find(text: &str) -> Vec<Citation> {
    // A name with spaces can only be told from its sentence by the backticks.
    let spaced = text
        .split('`')
        .skip(1)
        .step_by(2)
        .filter(|span| span.contains(' '));
    words(text).chain(spaced).filter_map(citation).collect()
}

/// Returns what a note cites. A name such as `Makefile` looks like a path only where it is given as one.
pub fn in_note(note: &Note) -> Vec<Citation> {
    let mut cited = find(&note.full_text());
    let given = note.path.clone().filter(|path| find(path).is_empty());
    cited.extend(given.map(|path| Citation {
        path,
        line: None,
        last_line: None,
    }));
    cited
}

/// Returns the names of code in a text: single words in backticks, and words such as `retry_later` or `retryLater`.
pub fn names(text: &str) -> Vec<String> {
    let is_name = |word: &str| {
        word.len() > 2
            && !word.starts_with(|c: char| c.is_ascii_digit())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let looks_like_code = |word: &str| {
        let has_hump = word.starts_with(char::is_lowercase) && word.contains(char::is_uppercase);
        has_hump || word.trim_matches('_').contains('_')
    };
    let quoted = text.split('`').skip(1).step_by(2);
    let bare = words(text).filter(|word| looks_like_code(word) || word.ends_with('('));
    let all = quoted
        .chain(bare)
        .map(|word| word.trim_end_matches(['(', ')']));
    all.filter(|word| is_name(word))
        .map(str::to_owned)
        .collect()
}

/// Returns a path in the text that lies in someone's home folder.
pub fn home_path(text: &str) -> Option<&str> {
    const HOMES: [&str; 6] = [
        "/home/",
        "/users/",
        "/root/",
        "c:/users/",
        "/mnt/c/users/",
        "/c/users/",
    ];
    words(text).find(|word| {
        let path = word.trim_start_matches("file://").replace('\\', "/");
        // `/users/42` is a route; a home folder has a capital on macOS and something inside it.
        let is_route = path.starts_with("/users/");
        let is_inside = |home: &&str| {
            path.to_lowercase()
                .strip_prefix(*home)
                .is_some_and(|rest| rest.contains('/') || *home == "/root/")
        };
        !is_route && HOMES.iter().any(is_inside)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_paths_and_lines_however_they_are_wrapped() {
        let found = find(
            "See `src/a.rs:18-20`, (b.py:3). [x](docs/c.md#L7) at https://x.io/y.html or /etc/z.conf, Makefile:2",
        );
        let found: Vec<_> = found
            .iter()
            .map(|cited| (cited.path.as_str(), cited.line))
            .collect();
        assert_eq!(
            found,
            [
                ("src/a.rs", Some(18)),
                ("b.py", Some(3)),
                ("docs/c.md", Some(7)),
                ("Makefile", Some(2))
            ]
        );
    }

    #[test]
    fn a_route_is_not_a_home_folder() {
        assert_eq!(home_path("GET /users/42/posts and /home/feed"), None);
        assert_eq!(home_path(r"in C:\Users\x\app now"), Some(r"C:\Users\x\app"));
        assert_eq!(home_path("`/Users/x/app`"), Some("/Users/x/app"));
    }
}
