//! Git's configuration as plain data.

/// Each `section.subsection.key` with its value, weakest first.
#[derive(Default)]
pub struct GitConfig(Vec<(String, String)>);

impl GitConfig {
    /// Adds a value that overrides those before it.
    pub fn push(&mut self, key: impl Into<String>, value: impl Into<String>) {
        self.0.push((key.into(), value.into()));
    }

    /// Returns every key and value, weakest first.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.0
            .iter()
            .map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// Returns the value in force.
    pub fn get(&self, key: &str) -> Option<&str> {
        let is_key =
            |name: &str| name.eq_ignore_ascii_case(key) && subsection(name) == subsection(key);
        self.entries()
            .rfind(|(name, _)| is_key(name))
            .map(|(_, value)| value)
    }

    /// Returns a switch. Any other value, such as a command in `core.fsmonitor`, counts as on.
    pub fn boolean(&self, key: &str) -> Option<bool> {
        Some(parse_boolean(self.get(key)?).unwrap_or(true))
    }
}

/// The middle part of a key, such as a branch's name, is the only one whose letter case counts.
fn subsection(key: &str) -> Option<&str> {
    let (_, rest) = key.split_once('.')?;
    Some(rest.rsplit_once('.')?.0)
}

/// Reads a boolean as git does.
pub fn parse_boolean(value: &str) -> Option<bool> {
    gix::config::Boolean::try_from(bstr::BStr::new(value))
        .ok()
        .map(bool::from)
}
