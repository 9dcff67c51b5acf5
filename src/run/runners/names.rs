//! The names of failing tests, each once.

use std::collections::{HashMap, HashSet};

use crate::model::Key;
use crate::model::text::generated_line;

const MAX_LISTED: usize = 10;
pub const MAX_COUNTED: usize = 100_000;

/// The first names, and a count of all. Runners repeat a name, and two files may each have a test of one name.
#[derive(Default)]
pub struct Names {
    pub listed: Vec<String>,
    seen: HashSet<[Key; 2]>,
    times: HashMap<Key, usize>,
}

impl Names {
    /// Adds a test of the file or package that `place` stands for.
    pub fn add(&mut self, name: &str, place: Key) {
        if self.seen.len() >= MAX_COUNTED || !self.seen.insert([Key::of(name), place]) {
            return;
        }
        let times = self.times.entry(Key::of(name)).or_default();
        *times += 1;
        if self.listed.len() < MAX_LISTED {
            let name = generated_line(name, 160);
            self.listed.push(if *times > 1 {
                format!("{name} ({times})")
            } else {
                name
            });
        }
    }

    /// Takes back the last one, if all are listed.
    pub fn take_back(&mut self, place: Key) {
        if self.more() == 0
            && let Some(name) = self.listed.pop()
        {
            self.seen.remove(&[Key::of(name), place]);
        }
    }

    /// Returns how many are not listed.
    pub fn more(&self) -> usize {
        self.seen.len().saturating_sub(self.listed.len())
    }
}
