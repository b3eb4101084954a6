//! Numbering distinct values.

use std::hash::{BuildHasher, Hash};
use std::ops::Deref;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// Distinct values, in the order of their first coming.
pub struct Interner<T> {
    values: Vec<T>,
    indexes: HashTable<usize>,
    hasher: RandomState,
}

impl<T: Hash + Eq> Interner<T> {
    /// One that has `first` at index 0.
    pub fn starting_with(first: T) -> Self {
        let mut interner = Self::default();
        interner.intern(first);
        interner
    }

    /// The index of `value`, which is added if it is new.
    pub fn intern(&mut self, value: T) -> usize {
        let entry = self.indexes.entry(
            self.hasher.hash_one(&value),
            |&index| self.values[index] == value,
            |&index| self.hasher.hash_one(&self.values[index]),
        );
        let added = entry.or_insert_with(|| {
            self.values.push(value);
            self.values.len() - 1
        });
        *added.get()
    }
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self {
            values: Vec::new(),
            indexes: HashTable::new(),
            hasher: RandomState::default(),
        }
    }
}

impl<T> Deref for Interner<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values
    }
}
