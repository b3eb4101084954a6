//! Running code on each side of a fork.
#![allow(unsafe_code)]

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

pub struct Handlers {
    before: extern "C" fn(),
    /// Runs in both processes.
    after: extern "C" fn(),
    are_added: AtomicBool,
}

impl Handlers {
    pub const fn new(before: extern "C" fn(), after: extern "C" fn()) -> Self {
        Self {
            before,
            after,
            are_added: AtomicBool::new(false),
        }
    }

    /// A `Once` could itself be caught by a fork. So racing threads may each add the handlers, and
    /// those must bear being called twice.
    pub fn add(&self) {
        if !self.are_added.load(Acquire) {
            let (before, after) = (Some(self.before as _), Some(self.after as _));
            // SAFETY: the handlers take no arguments, don't unwind, and last as long as the library.
            let status = unsafe { libc::pthread_atfork(before, after, after) };
            self.are_added.store(status == 0, Release);
        }
    }
}
