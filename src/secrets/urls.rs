//! Credentials between a URL's `://` and its `@`. People leave `/`, `@` and `$` in them unescaped.

use super::matches::{Certainty, Match};
use super::placeholders::{is_default, is_placeholder, looks_random};

/// Bounds the look ahead from each `://`, which keeps a text full of them linear.
const MAX_URL_BYTES: usize = 600;

/// Finds passwords in URLs.
pub(super) fn find(text: &str) -> Vec<Match> {
    let mut matches = Vec::new();
    if !text.contains('@') {
        return matches;
    }
    for (at, separator) in text.match_indices("://") {
        let start = at + separator.len();
        let before = text[..at].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '+');
        let url = Url {
            scheme: &text[before.len()..at],
            rest: extent(&text[start..], before.ends_with('\'')),
        };

        let password = url.password();
        if let Some(user_end) = url.suspect_user(password.as_ref()) {
            let span = start..start + user_end;
            matches.push(Match {
                what: "a name in a URL",
                span,
                certainty: Certainty::Suspect,
            });
        }
        if let Some(span) = password {
            let span = start + span.start..start + span.end;
            matches.push(Match {
                what: "a password in a URL",
                span,
                certainty: Certainty::Finding,
            });
        }
    }
    matches
}

/// Returns the start of `text` that can be part of one URL.
fn extent(text: &str, is_single_quoted: bool) -> &str {
    let text = &text[..text.floor_char_boundary(MAX_URL_BYTES)];
    let text = text.split("://").next().unwrap_or(text);
    let ends_url = |c: char| {
        c.is_whitespace() || c.is_control() || "\"`".contains(c) || is_single_quoted && c == '\''
    };
    text.split(ends_url).next().unwrap_or(text)
}

struct Url<'a> {
    scheme: &'a str,
    /// What follows the `://`.
    rest: &'a str,
}

impl Url<'_> {
    /// Returns the place of a real password.
    fn password(&self) -> Option<std::ops::Range<usize>> {
        let (user, after_user) = self.rest.split_once(':')?;
        let is_drive = self.scheme == "file";
        if is_drive
            || user.contains(['/', '?', '#'])
            || user.starts_with('[') && !user.contains(']')
        {
            return None;
        }
        let mut ends = after_user
            .match_indices('@')
            .map(|(at, _)| at)
            .filter(|at| is_host(&after_user[at + 1..]));
        let first_end = ends.next()?;
        let last_end = ends.next_back().unwrap_or(first_end);

        let shortest = &after_user[..first_end];
        let host = after_user[first_end + 1..]
            .split(['/', '?', ','])
            .next()
            .unwrap_or_default();
        // An `@` in the query does not make a placeholder a password.
        let is_whole = first_end == last_end
            || !host.contains('@') && after_user[first_end..last_end].contains('?');
        if is_whole && is_harmless(user, shortest, host) || self.is_port_and_path(user, shortest) {
            return None;
        }
        let start = user.len() + 1;
        Some(start..start + last_end)
    }

    /// Tells `http://localhost:5173/@vite` from `postgres://app:5173/x@db`.
    fn is_port_and_path(&self, name: &str, after_colon: &str) -> bool {
        let Some((port, _)) = after_colon.split_once(['/', '?', '#', ',', ')', '>']) else {
            return false;
        };
        let is_number = port.len() <= 5 && port.parse::<u16>().is_ok();
        let is_web = self.scheme.starts_with("http") || self.scheme.starts_with("ws");
        let is_host_name = name.contains('.') || name == "localhost";
        let is_variable =
            port.eq_ignore_ascii_case("port") || !port.is_empty() && is_placeholder(port);
        // In `ssh://git@host:team/app@v1`, the user has come and gone before the colon.
        let follows_a_user = name.starts_with("git@");
        follows_a_user || (is_number || is_variable) && (is_web || is_host_name)
    }

    /// Returns where the credentials end, if the user's name may be a token itself.
    fn suspect_user(&self, password: Option<&std::ops::Range<usize>>) -> Option<usize> {
        if let Some(password) = password {
            return Some(password.end);
        }
        let (credentials, _) = self.rest.split('/').next()?.rsplit_once('@')?;
        let may_be_token = match credentials.split_once(':') {
            Some((user, _)) => looks_random(user),
            None => {
                self.scheme.starts_with("http")
                    && credentials != "git"
                    && !is_placeholder(credentials)
            }
        };
        may_be_token.then_some(credentials.len())
    }
}

fn is_host(text: &str) -> bool {
    let is_image_digest = text.starts_with("sha256:");
    !is_image_digest && text.starts_with(|c: char| c.is_alphanumeric() || "_[${<%/".contains(c))
}

fn is_harmless(user: &str, password: &str, host: &str) -> bool {
    // A name with no dot is this machine or a container beside it.
    let is_local = !host.contains('.') || host.starts_with("127.") || host.contains("example.");
    let is_well_known = user == password && ["postgres", "guest"].contains(&password);
    is_placeholder(password)
        || is_well_known
        || is_local && (user == password || is_default(password))
}
