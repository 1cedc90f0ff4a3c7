//! A list that an input cannot make long.

use serde::Serialize;

/// The first `MOST` things, and how many there were in all.
#[derive(Clone, Debug, Serialize)]
pub struct Capped<T, const MOST: usize> {
    count: u64,
    first: Vec<T>,
}

/// Things that are wrong, each as a sentence.
pub type Faults = Capped<String, 100>;

impl<T, const MOST: usize> Default for Capped<T, MOST> {
    fn default() -> Self {
        Self {
            count: 0,
            first: Vec::new(),
        }
    }
}

impl<T, const MOST: usize> Capped<T, MOST> {
    pub fn push(&mut self, item: T) {
        self.count += 1;
        if self.first.len() < MOST {
            self.first.push(item);
        }
    }

    /// Counts some that are not at hand.
    pub fn count_more(&mut self, more: u64) {
        self.count += more;
    }

    pub fn append(&mut self, other: &Self)
    where
        T: Clone,
    {
        for item in &other.first {
            self.push(item.clone());
        }
        self.count_more(other.unlisted());
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn listed(&self) -> &[T] {
        &self.first
    }

    pub fn unlisted(&self) -> u64 {
        self.count - self.first.len() as u64
    }
}
