//! Where each series of one pod stood at its last scrape. A sum would not do: it falls when a series expires.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::line::Label;

/// Of the counter and the timer together.
pub const MAX_SERIES: usize = 20_000;

/// Ordered by key.
#[derive(Debug, Default)]
pub struct Marks(Vec<Mark>);

#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub key: u64,
    pub value: f64,
    /// Kept so that a regular expression meets each series only once. `None` if its labels do not tell.
    pub is_error: Option<bool>,
    /// Whether the last page had the series.
    pub is_present: bool,
}

impl Marks {
    pub fn get(&self, key: u64) -> Option<Mark> {
        self.0.binary_search_by_key(&key, |mark| mark.key).ok().map(|index| self.0[index])
    }

    /// A series that has left the page keeps its mark while there is room, or its return would count in full.
    pub fn followed_by(&self, mut present: Vec<Mark>) -> Self {
        present.sort_unstable_by_key(|mark| mark.key);
        let present = Self(present);
        let gone = self.0.iter().filter(|mark| present.get(mark.key).is_none());
        let mut all: Vec<_> =
            gone.take(MAX_SERIES - present.0.len()).map(|it| Mark { is_present: false, ..*it }).collect();
        all.extend(present.0);
        all.sort_unstable_by_key(|mark| mark.key);
        Self(all)
    }
}

/// The same in whatever order the labels come.
pub fn key_of(name: &[u8], labels: &[Label]) -> u64 {
    fn hash(it: impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        it.hash(&mut hasher);
        hasher.finish()
    }
    labels.iter().map(hash).fold(hash(name), u64::wrapping_add)
}
