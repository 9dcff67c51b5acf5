//! Names for things: git objects, paths and short hashes of text.

use std::fmt;
use std::path::PathBuf;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize, Serializer};

/// A full hexadecimal object id. Nothing else gets in, so it is safe as an argument to git.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ObjectId(String);

impl ObjectId {
    /// Parses an id. Git's all-zero id means "nothing" and gives `None` too.
    pub fn parse(hex: &str) -> Option<Self> {
        let valid = matches!(hex.len(), 40 | 64) && hex.bytes().all(|b| b.is_ascii_hexdigit());
        (valid && hex.bytes().any(|b| b != b'0')).then(|| Self(hex.to_owned()))
    }

    /// Returns all the hex digits.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns the first seven hex digits.
    pub fn short(&self) -> &str {
        &self.0[..7]
    }

    /// Returns the first twelve, which name one commit even in a large history.
    pub fn abbreviated(&self) -> &str {
        &self.0[..12]
    }
}

impl TryFrom<String> for ObjectId {
    type Error = &'static str;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        Self::parse(&hex).ok_or("not an object id")
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A path from the top of the work tree, as git spells it: bytes, with `/` between folders.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RepoPath(Vec<u8>);

impl RepoPath {
    /// Takes a path as git spells it.
    pub fn new(bytes: impl AsRef<[u8]>) -> Self {
        Self(bytes.as_ref().to_vec())
    }

    /// Returns the path as git spells it.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Returns the path for the file system, still relative to the root.
    pub fn to_path(&self) -> PathBuf {
        self.0.to_path_lossy().into_owned()
    }

    /// Returns what follows the last slash.
    pub fn file_name(&self) -> &[u8] {
        self.0.rsplit_str("/").next().unwrap_or_default()
    }

    /// Returns the folder that holds it, or `None` at the top.
    pub fn folder(&self) -> Option<RepoPath> {
        self.folders().last()
    }

    /// Returns the path of an entry of this folder.
    pub fn join(&self, name: &str) -> RepoPath {
        Self([&self.0[..], b"/", name.as_bytes()].concat())
    }

    /// Returns each folder above this path, outermost first.
    pub fn folders(&self) -> impl Iterator<Item = RepoPath> + '_ {
        self.0.find_iter("/").map(|at| Self::new(&self.0[..at]))
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            f.write_str(chunk.valid())?;
            for byte in chunk.invalid() {
                write!(f, "\\x{byte:02x}")?;
            }
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for RepoPath {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::new)
    }
}

impl Serialize for RepoPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A 28-bit hash that stands for a line or a note. It is stored, so the function is fixed.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(try_from = "String", into = "String")]
pub struct Key(u32);

impl Key {
    /// Hashes bytes. Keys are stored, so the function must never change.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Id::of(bytes).key()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:07x}", self.0)
    }
}

impl std::str::FromStr for Key {
    type Err = std::num::ParseIntError;

    fn from_str(hex: &str) -> Result<Self, Self::Err> {
        u32::from_str_radix(hex, 16).map(Self)
    }
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        key.to_string()
    }
}

impl TryFrom<String> for Key {
    type Error = std::num::ParseIntError;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        hex.parse()
    }
}

/// The lasting identity of a note or of a branch's handoff.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Id(u64);

impl Id {
    /// Derives an id, for what two clones must name alike without having met. The function must never change.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64(bytes.as_ref()))
    }

    /// Returns a random id. The standard library seeds each hasher from the system.
    pub fn fresh() -> Self {
        Self(std::hash::BuildHasher::hash_one(
            &std::hash::RandomState::new(),
            (),
        ))
    }

    /// Returns the short form. For a derived id, that is the key of the same bytes.
    pub fn key(self) -> Key {
        Key((self.0 >> 36) as u32)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl std::str::FromStr for Id {
    type Err = std::num::ParseIntError;

    fn from_str(hex: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(hex, 16).map(Self)
    }
}

impl From<Id> for String {
    fn from(id: Id) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for Id {
    type Error = std::num::ParseIntError;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        hex.parse()
    }
}

/// Keys in the order they were added, stored as one string to keep the state comment short.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Keys(pub Vec<Key>);

impl Keys {
    /// Tells whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Tells whether a key is listed.
    pub fn contains(&self, key: Key) -> bool {
        self.0.contains(&key)
    }

    /// Returns the keys for repeated lookups.
    pub fn set(&self) -> std::collections::HashSet<Key> {
        self.0.iter().copied().collect()
    }

    /// Appends the keys that are not listed yet.
    pub fn add(&mut self, keys: impl IntoIterator<Item = Key>) {
        let mut known = self.set();
        self.0
            .extend(keys.into_iter().filter(|key| known.insert(*key)));
    }

    /// Drops all but the last `count` keys.
    pub fn keep_newest(&mut self, count: usize) {
        self.0.drain(..self.0.len().saturating_sub(count));
    }
}

impl FromIterator<Key> for Keys {
    fn from_iter<I: IntoIterator<Item = Key>>(keys: I) -> Self {
        Self(keys.into_iter().collect())
    }
}

impl From<String> for Keys {
    fn from(text: String) -> Self {
        text.split_whitespace()
            .filter_map(|hex| Key::try_from(hex.to_owned()).ok())
            .collect()
    }
}

impl From<Keys> for String {
    fn from(keys: Keys) -> Self {
        keys.0
            .iter()
            .map(Key::to_string)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_the_top_bits_of_xxh3() {
        assert_eq!(Key::of("").to_string(), "2d06800");
    }

    #[test]
    fn an_option_is_not_an_object_id() {
        assert_eq!(ObjectId::parse(&format!("--{}", "a".repeat(38))), None);
        assert_eq!(ObjectId::parse(&"0".repeat(40)), None);
    }

    #[test]
    fn bytes_that_are_not_utf8_are_spelled_out() {
        assert_eq!(RepoPath::new(b"caf\xe9.txt").to_string(), "caf\\xe9.txt");
    }
}
