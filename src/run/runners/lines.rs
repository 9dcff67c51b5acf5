//! What one line of a test runner's output says.

/// A line that names a failing test.
pub struct Failure<'a> {
    pub test: &'a str,
    pub error: ErrorAt,
}

/// Where a runner prints a failing test's own error.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum ErrorAt {
    /// It is known by its own form, wherever it stands.
    #[default]
    Elsewhere,
    NextLine,
    /// The line that ends a Python traceback.
    TracebackEnd,
    /// Under `error:`, in TAP's block of YAML.
    TapField,
    /// Among what the test logged: below its name, or with `go test -v` above it.
    GoLog,
}

/// Returns the failing test that a trimmed line names, for any runner but mocha, which needs several lines.
pub fn failure(line: &str) -> Option<Failure<'_>> {
    type Reader = fn(&str) -> Option<&str>;
    const RUNNERS: [(Reader, ErrorAt); 10] = [
        (cargo, ErrorAt::Elsewhere),
        (nextest, ErrorAt::Elsewhere),
        (pytest, ErrorAt::Elsewhere),
        (unittest, ErrorAt::TracebackEnd),
        (go, ErrorAt::GoLog),
        (jest, ErrorAt::NextLine),
        (vitest, ErrorAt::NextLine),
        (node_spec, ErrorAt::NextLine),
        (tap, ErrorAt::TapField),
        (maven, ErrorAt::NextLine),
    ];
    RUNNERS.into_iter().find_map(|(read, error)| {
        Some(Failure {
            test: read(line)?,
            error,
        })
    })
}

fn cargo(line: &str) -> Option<&str> {
    let quiet = || line.strip_prefix("---- ")?.strip_suffix(" stdout ----");
    line.strip_prefix("test ")
        .and_then(|rest| rest.strip_suffix(" ... FAILED"))
        .or_else(quiet)
}

fn nextest(line: &str) -> Option<&str> {
    ["FAIL [", "SIGSEGV [", "SIGABRT [", "TIMEOUT ["]
        .iter()
        .find_map(|mark| line.strip_prefix(mark))?
        .rsplit(' ')
        .next()
}

fn pytest(line: &str) -> Option<&str> {
    // With `-v`, as each test ends.
    let verbose = line.split_once(" FAILED").or(line.split_once(" ERROR"));
    if let Some((test, progress)) = verbose
        && test.contains(".py::")
        && !test.split("::").next()?.contains(' ')
        && (progress.is_empty() || progress.ends_with("%]"))
    {
        return Some(test);
    }
    let rest = line
        .strip_prefix("FAILED ")
        .or(line.strip_prefix("ERROR "))?;
    let before_the_error = rest.split(" - ").next()?;
    // The parameters in an id may hold the separator too.
    let test = match rest.find("] - ") {
        _ if !before_the_error.contains('[') => before_the_error,
        Some(end) => &rest[..=end],
        None => rest,
    };
    (test.contains("::") || test.ends_with(".py")).then_some(test)
}

fn unittest(line: &str) -> Option<&str> {
    let test = line
        .strip_prefix("FAIL: ")
        .or(line.strip_prefix("ERROR: "))?;
    let (method, rest) = test.split_once(" (")?;
    let (place, _) = rest.split_once(')')?;
    if method.contains(' ') || place.contains(' ') || !place.contains('.') {
        return None;
    }
    // Before Python 3.11 the brackets hold only the class.
    Some(
        if place.ends_with(method) && test.ends_with(&format!("({place})")) {
            place
        } else {
            test
        },
    )
}

fn go(line: &str) -> Option<&str> {
    line.strip_prefix("--- FAIL: ")?.split(" (").next()
}

fn jest(line: &str) -> Option<&str> {
    let is_a_test = |name: &&str| {
        !["Console", "Validation", "Deprecation"]
            .iter()
            .any(|other| name.starts_with(other))
    };
    line.strip_prefix("● ").filter(is_a_test)
}

fn vitest(line: &str) -> Option<&str> {
    let name = line.strip_prefix("FAIL ")?.trim_start();
    match name.split_once(" [ ") {
        // A file that could not be loaded.
        Some((file, _)) if name.ends_with(" ]") => Some(file),
        _ => name.contains(" > ").then_some(name),
    }
}

fn node_spec(line: &str) -> Option<&str> {
    let (name, _) = line
        .strip_prefix("✖ ")?
        .strip_suffix("ms)")?
        .rsplit_once(" (")?;
    Some(name)
}

fn tap(line: &str) -> Option<&str> {
    let (number, name) = line.strip_prefix("not ok ")?.split_once(" - ")?;
    (number.parse::<u32>().is_ok() && !name.contains(" # TODO")).then_some(name)
}

fn maven(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("[ERROR] ").unwrap_or(line);
    let (name, _) = rest.split_once("Time elapsed")?;
    let is_a_failure = rest.ends_with("<<< FAILURE!") || rest.ends_with("<<< ERROR!");
    (is_a_failure && !name.starts_with("Tests run")).then(|| name.trim_end_matches([' ', '-']))
}

/// Returns the test that pytest names above a failure's traceback.
pub fn pytest_title(line: &str) -> Option<&str> {
    let title = line.strip_prefix('_')?.strip_suffix('_')?.trim_matches('_');
    title
        .strip_prefix(' ')?
        .strip_suffix(' ')
        .filter(|title| !title.trim_matches([' ', '_']).is_empty())
}

/// Returns words that tell the tests below this line from those above it: the file that jest or cargo begins, or the
/// package that Go has finished.
pub fn next_file(line: &str) -> Option<&str> {
    if line.starts_with("Running ") && line.contains("deps") && line.ends_with(')') {
        return Some(line);
    }
    let rest = line.strip_prefix("FAIL")?.strip_prefix([' ', '\t'])?;
    let is_a_test =
        rest.contains(" > ") || rest.trim_start().starts_with('[') || rest.ends_with(" ]");
    rest.split_whitespace()
        .find(|word| word.contains(['.', '/']))
        .filter(|_| !is_a_test)
}

/// Tells whether a line is one that a Go test logged.
pub fn is_go_log(line: &str) -> bool {
    line.split_once(": ")
        .is_some_and(|(place, _)| place.contains("_test.go:") && !place.contains(' '))
}

/// Returns what follows the number with which mocha opens a failure.
pub fn mocha_opening(line: &str) -> Option<&str> {
    let (number, words) = line.split_once(") ")?;
    number.parse::<u32>().is_ok().then_some(words)
}
