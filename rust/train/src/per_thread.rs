//! Tallies that jobs borrow in turn, so that there are only as many as there are threads.

use std::sync::{Mutex, PoisonError};

#[derive(Default)]
pub(crate) struct PerThread<T> {
    idle: Mutex<Vec<T>>,
}

impl<T: Default> PerThread<T> {
    pub(crate) fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let mut tally = idle().pop().unwrap_or_default();
        let result = work(&mut tally);
        idle().push(tally);
        result
    }

    /// Which job went to which tally is chance, so combine them in a way that ignores order.
    pub(crate) fn into_all(self) -> Vec<T> {
        self.idle
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
    }
}
