//! Parsers for the values of arguments.

use chrono::{Days, NaiveDate};
use clap::ArgMatches;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use strum::VariantArray;

use crate::agent::{CLIENTS, Client};
use crate::git::Verify;
use crate::install::Method;
use crate::model::{Kind, TaskState, now};

/// Accepts any words, also bytes that are not UTF-8, but not an empty argument.
pub fn words() -> impl TypedValueParser<Value = String> {
    clap::builder::OsStringValueParser::new().try_map(|raw| {
        Some(raw.to_string_lossy().trim().to_owned())
            .filter(|text| !text.is_empty())
            .ok_or("it is empty")
    })
}

/// Reads a day, or a number of days or weeks ago.
pub fn past_date(text: &str) -> Result<NaiveDate, &'static str> {
    let ago = |unit: char, days: u64| {
        let count: u64 = text.strip_suffix(unit)?.parse().ok()?;
        now()
            .date_naive()
            .checked_sub_days(Days::new(count.checked_mul(days)?))
    };
    let date = text
        .parse()
        .ok()
        .or_else(|| ago('d', 1))
        .or_else(|| ago('w', 7));
    date.ok_or("give a day as 2026-03-01, or days or weeks ago as 30d or 4w")
}

/// Accepts the name of one of these kinds.
pub fn kinds(allowed: &'static [Kind]) -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(allowed.iter().map(|kind| kind.name()))
        .try_map(|name| Kind::parse(&name).ok_or("unknown kind"))
}

/// Accepts a task's state.
pub fn task_states() -> impl TypedValueParser<Value = TaskState> {
    PossibleValuesParser::new(TaskState::VARIANTS.iter().map(|state| state.name()))
        .try_map(|name| TaskState::parse(&name).ok_or("unknown state"))
}

/// Accepts the name of a coding agent.
pub fn clients() -> impl TypedValueParser<Value = &'static Client> {
    PossibleValuesParser::new(CLIENTS.iter().map(|client| client.name))
        .try_map(|name| Client::named(&name).ok_or("unknown agent"))
}

/// Accepts a way of installing.
pub fn methods() -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new(<Method as strum::VariantNames>::VARIANTS)
        .try_map(|name| name.parse::<Method>())
}

/// Reads `--no-verify`.
pub fn verify_unless(no_verify: bool) -> Verify {
    if no_verify {
        Verify::SkipHooks
    } else {
        Verify::WithHooks
    }
}

/// In `next Remove the --first flag`, the option would be taken out of the note without a word.
pub fn refuse_an_option_among_words(matches: &ArgMatches) -> Result<(), clap::Error> {
    let places: Vec<_> = match matches.subcommand() {
        Some(("next" | "ask" | "edit", command)) => {
            command.indices_of("text").into_iter().flatten().collect()
        }
        // Its first word may be the kind.
        Some(("note", command)) => command
            .indices_of("words")
            .into_iter()
            .flatten()
            .skip(1)
            .collect(),
        _ => Vec::new(),
    };
    if places.windows(2).all(|pair| pair[0] + 1 == pair[1]) {
        return Ok(());
    }
    let message = "an option stands among the note's words\nhint: put the note in quotes, and any option's value too\n";
    Err(clap::Error::raw(ErrorKind::ValueValidation, message))
}
