//! Credentials that their own shape gives away, where a prefix does not describe it.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use super::matches::{Certainty, Match};
use super::placeholders;

/// The shape of one provider's credential.
pub(super) struct Pattern {
    pub what: &'static str,
    /// The expression is compiled only for lower-cased text that holds one of these.
    needles: &'static [&'static str],
    /// Its first group, if it has one, is the secret.
    expression: &'static str,
}

const PRIVATE_KEY: &str = "a private key";
const BEARER: &str = "a bearer token";

pub(super) const PATTERNS: [Pattern; 8] = [
    Pattern {
        what: PRIVATE_KEY,
        needles: &["private key"],
        expression: concat!(
            r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----",
            r"(?:(?:\s|<br>|\\n|>)+(?:[A-Za-z0-9+/=]{16,}|[A-Za-z-]+: \S+))*",
            r"(?:(?:\s|<br>|\\n|>)+[A-Za-z0-9+/=]*(?:\s|<br>|\\n|>)*-----END [A-Z ]+-----)?"
        ),
    },
    Pattern {
        what: "an AWS access key",
        needles: &["akia", "asia", "abia", "acca", "a3t"],
        expression: r"\b(?:AKIA|ASIA|ABIA|ACCA|A3T[A-Z0-9])[A-Z0-9]{16}\b",
    },
    Pattern {
        what: "an AWS secret key",
        needles: &["secret_access_key"],
        expression: r#"(?i)secret_access_key["'\s:=]+([A-Za-z0-9/+]{40})"#,
    },
    Pattern {
        what: "an Azure AD secret",
        needles: &["q~"],
        expression: r"[\w~.]{3}[0-9]Q~[\w~.-]{31,}",
    },
    Pattern {
        what: "a 1Password key",
        needles: &["a3-"],
        expression: r"\bA3-[A-Z0-9]{6}-[A-Z0-9]{6}-?[A-Z0-9]{5}(?:-[A-Z0-9]{5}){3}\b",
    },
    Pattern {
        what: "a SendGrid key",
        needles: &["sg."],
        expression: r"\bSG\.[\w-]{20,}\.[\w-]{30,}",
    },
    Pattern {
        what: "a signed token",
        needles: &[".eyj"],
        expression: r"\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}",
    },
    Pattern {
        what: BEARER,
        needles: &["bearer"],
        expression: r"(?i)\bbearer[ \t]+([\w.~+/-]{20,}=*)",
    },
];

/// No token is shorter. Most of what a hook masks is, and costs nothing then.
const SHORTEST: usize = 20;

/// Finds credentials by their shapes.
pub(super) fn find(text: &str) -> Vec<Match> {
    static COMPILED: [OnceLock<Option<Regex>>; PATTERNS.len()] =
        [const { OnceLock::new() }; PATTERNS.len()];
    let mut matches = Vec::new();
    if text.len() < SHORTEST {
        return matches;
    }
    let lower = text.to_ascii_lowercase();
    for (pattern, compiled) in PATTERNS.iter().zip(&COMPILED) {
        if !pattern.needles.iter().any(|needle| lower.contains(needle)) {
            continue;
        }
        let regex = compiled.get_or_init(|| {
            RegexBuilder::new(pattern.expression)
                .unicode(false)
                .build()
                .ok()
        });
        let Some(regex) = regex else { continue };
        for groups in regex.captures_iter(text.as_bytes()) {
            let Some(secret) = groups.get(1).or(groups.get(0)) else {
                continue;
            };
            let Some(value) = text.get(secret.range()) else {
                continue;
            };
            // "Bearer" is also followed by prose, such as the name of a file.
            let is_prose = pattern.what == BEARER && !placeholders::looks_random(value);
            if !is_prose && !placeholders::is_example_token(value) {
                let is_bare_header = pattern.what == PRIVATE_KEY
                    && !has_key_material(&text.as_bytes()[secret.start()..]);
                let certainty = if is_bare_header {
                    Certainty::Suspect
                } else {
                    Certainty::Finding
                };
                matches.push(Match {
                    what: pattern.what,
                    span: secret.range(),
                    certainty,
                });
            }
        }
    }
    matches
}

/// Tells a key from code that only looks for its first line. In source text, quotes may stand between its lines.
fn has_key_material(from_header: &[u8]) -> bool {
    let near = &from_header[..from_header.len().min(400)];
    near.split(|byte| !byte.is_ascii_alphanumeric() && !b"+/".contains(byte))
        .any(|run| run.len() >= 16 && run.iter().any(u8::is_ascii_digit))
}
