//! Finds and masks credentials.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

const ALLOW_MARKS: [&str; 3] = ["handoff:allow-secret", "gitleaks:allow", "allowlist secret"];
const MASK: &str = "[masked]";

struct Pattern {
    what: &'static str,
    /// The expression is compiled only for text that holds one of these.
    needles: &'static [&'static str],
    /// Its first group, if it has one, is the secret.
    expression: &'static str,
}

#[rustfmt::skip]
const PATTERNS: [Pattern; 14] = [
    Pattern { what: "a private key", needles: &["PRIVATE KEY"], expression: r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?:\s|<br>|\\n|>)+(?:[A-Za-z0-9+/=]{16,}|[A-Za-z-]+: \S+))*(?:(?:\s|<br>|\\n|>)+[A-Za-z0-9+/=]*(?:\s|<br>|\\n|>)*-----END [A-Z ]+-----)?" },
    Pattern { what: "a GitHub token", needles: &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], expression: r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})" },
    Pattern { what: "a GitLab token", needles: &["glpat-"], expression: r"\bglpat-[\w-]{20,}" },
    Pattern { what: "an AWS access key", needles: &["AKIA", "ASIA"], expression: r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b" },
    Pattern { what: "an AWS secret key", needles: &["secret_access_key", "SECRET_ACCESS_KEY"], expression: r#"(?i)secret_access_key["'\s:=]+([A-Za-z0-9/+]{40})"# },
    Pattern { what: "an API key", needles: &["sk-"], expression: r"\bsk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{32,})" },
    Pattern { what: "a Stripe key", needles: &["k_live_", "whsec_"], expression: r"\b(?:[sr]k_live|whsec)_[A-Za-z0-9]{16,}" },
    Pattern { what: "a Slack token", needles: &["xox", "hooks.slack.com"], expression: r"\bxox[abeprs]-[A-Za-z0-9-]{16,}|hooks\.slack\.com/services/[A-Za-z0-9/]{30,}" },
    Pattern { what: "a Google API key", needles: &["AIza"], expression: r"\bAIza[\w-]{35}" },
    Pattern { what: "a registry token", needles: &["npm_", "pypi-", "hf_"], expression: r"\b(?:(?:npm|hf)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{40,})" },
    Pattern { what: "a SendGrid key", needles: &["SG."], expression: r"\bSG\.[\w-]{20,}\.[\w-]{30,}" },
    Pattern { what: "a signed token", needles: &[".eyJ"], expression: r"\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}" },
    Pattern { what: "a bearer token", needles: &["Bearer "], expression: r"\bBearer ([\w.~+/-]*\d[\w.~+/-]{24,}=*)" },
    Pattern { what: "a password in a URL", needles: &["://"], expression: r"://[^\s/:@]*:([^\s/@]+)@[\w\[]" },
];

pub struct Secret {
    pub what: &'static str,
    pub line: usize,
    span: Range<usize>,
}

/// Tells whether a match only shows where a secret would go.
fn is_stand_in(value: &str) -> bool {
    let words = ["password", "pass", "passwd", "pwd", "secret", "token", "changeme"];
    value.starts_with(['$', '<', '{', '[', '&', '*', '…'])
        || value.chars().all(|c| "xX.".contains(c))
        || words.iter().any(|word| word.eq_ignore_ascii_case(value))
}

/// Returns the suspected secrets in order, except on lines that allow one.
pub fn find(text: &str) -> Vec<Secret> {
    static COMPILED: [OnceLock<Option<Regex>>; PATTERNS.len()] = [const { OnceLock::new() }; PATTERNS.len()];
    let mut found = Vec::new();
    for (pattern, compiled) in PATTERNS.iter().zip(&COMPILED) {
        if !pattern.needles.iter().any(|needle| text.contains(needle))
            || pattern.needles == ["://"] && !text.contains('@')
        {
            continue;
        }
        let regex = compiled.get_or_init(|| RegexBuilder::new(pattern.expression).unicode(false).build().ok());
        for groups in regex.iter().flat_map(|regex| regex.captures_iter(text.as_bytes())) {
            let span = groups
                .get(1)
                .or(groups.get(0))
                .map(|secret| secret.range())
                .filter(|span| text.get(span.clone()).is_some_and(|value| !is_stand_in(value)));
            found.extend(span.map(|span| Secret { what: pattern.what, line: 0, span }));
        }
    }
    found.sort_by_key(|secret| secret.span.start);
    let (mut lines, mut line, mut end, mut allowed) = (text.split_inclusive('\n'), 0, 0, false);
    found.retain_mut(|secret| {
        while let Some(next) = (end <= secret.span.start).then(|| lines.next()).flatten() {
            (line, end, allowed) = (line + 1, end + next.len(), ALLOW_MARKS.iter().any(|mark| next.contains(mark)));
        }
        secret.line = line;
        !allowed
    });
    found.dedup_by(|later, earlier| later.span.end <= earlier.span.end);
    found
}

pub fn mask(text: &str) -> Cow<'_, str> {
    let found = find(text);
    if found.is_empty() {
        return text.into();
    }
    let (mut out, mut at) = (String::new(), 0);
    for Secret { span, .. } in found {
        out.extend([&text[at..span.start.max(at)], MASK]);
        at = span.end;
    }
    (out + &text[at..]).into()
}

/// Quotes the start of a note. Masking comes first, since a secret that is cut short is no longer recognised.
pub fn excerpt(text: &str, limit: usize) -> String {
    crate::model::text::one_line(&mask(text), limit)
}

/// As `excerpt`, for text that git or a command printed.
pub fn generated_excerpt(text: &str, limit: usize) -> String {
    crate::model::text::one_line(&mask_generated(text), limit)
}

/// Masks text that git printed, where even a URL's user name may be a token.
pub fn mask_generated(text: &str) -> String {
    let hide_user = |rest: &str| match rest
        .split(|c: char| c == '/' || c.is_whitespace())
        .next()
        .and_then(|host| host.rfind('@'))
    {
        Some(at) if &rest[..at] != "git" => format!("{MASK}{}", &rest[at..]),
        _ => rest.to_owned(),
    };
    let masked = mask(text);
    let mut pieces = masked.split("://");
    pieces.next().map(str::to_owned).into_iter().chain(pieces.map(hide_user)).collect::<Vec<_>>().join("://")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_masks_its_kind_of_secret() {
        let filler = "aB3".repeat(20);
        let samples = [
            format!("-----BEGIN RSA PRIVATE KEY-----\n{filler}\nab==\n-----END RSA PRIVATE KEY-----"),
            format!("ghp_{filler}"),
            format!("glpat-{filler}"),
            format!("AKIA{}", "A1".repeat(8)),
            format!("aws_secret_access_key = {}", &filler[..40]),
            format!("sk-ant-{filler}"),
            format!("sk_live_{filler}"),
            format!("xoxb-{filler}"),
            format!("AIza{}", &filler[..35]),
            format!("npm_{filler}"),
            format!("SG.{filler}.{filler}"),
            format!("eyJ{filler}.eyJ{filler}.{filler}"),
            format!("Bearer {filler}"),
            "postgres://app:aB3é@db/x".to_owned(),
        ];
        for (sample, pattern) in samples.iter().zip(&PATTERNS) {
            let text = format!("first\nuse {sample} here");
            let found = find(&text);
            assert_eq!(found.iter().map(|secret| (secret.what, secret.line)).collect::<Vec<_>>(), [(pattern.what, 2)]);
            let masked = mask(&text);
            assert!(!masked.contains("aB3") && !masked.contains("A1A1") && masked.ends_with(" here"), "{masked}");
            assert!(find(&masked).is_empty());
        }
    }

    #[test]
    fn stand_ins_and_allowed_lines_are_left_alone() {
        for text in [
            "https://u:${TOKEN}@h/x",
            "http://localhost:8080/a@b",
            "task-runner-with-a-very-long-name-indeed-yes",
            "a://u:p4ss@h <!-- handoff:allow-secret -->",
        ] {
            assert_eq!(mask(text), text);
        }
    }

    #[test]
    fn a_token_used_as_a_user_name_is_masked_in_generated_text() {
        assert_eq!(
            mask_generated("from https://t0k@h/r and ssh://git@h/r"),
            "from https://[masked]@h/r and ssh://git@h/r"
        );
    }
}
