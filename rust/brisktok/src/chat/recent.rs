//! A small cache of what was made last. It takes no lock, so a fork can't leave it stuck.

use std::sync::Arc;

use arc_swap::ArcSwap;

use crate::Result;

const CAPACITY: usize = 32;

pub struct Recent<T>(ArcSwap<Vec<(Arc<str>, Arc<T>)>>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(ArcSwap::default())
    }
}

impl<T> Recent<T> {
    /// Of two threads that add at once, one may lose its entry, and makes it again later.
    pub fn get_or_make(&self, key: &str, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        if let Some((_, made)) = self.0.load().iter().find(|(known, _)| **known == *key) {
            return Ok(Arc::clone(made));
        }
        let made = Arc::new(make()?);
        let mut entries = vec![(key.into(), Arc::clone(&made))];
        entries.extend(self.0.load().iter().take(CAPACITY - 1).cloned());
        self.0.store(entries.into());
        Ok(made)
    }
}
