//! Running code on each side of a fork.
#![allow(unsafe_code)]

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

pub struct Handlers {
    before: extern "C" fn(),
    in_parent: extern "C" fn(),
    in_child: extern "C" fn(),
    are_added: AtomicBool,
}

impl Handlers {
    /// `after` runs in both processes.
    pub const fn new(before: extern "C" fn(), after: extern "C" fn()) -> Self {
        Self {
            before,
            in_parent: after,
            in_child: after,
            are_added: AtomicBool::new(false),
        }
    }

    /// Gives the child a handler of its own.
    pub const fn in_child(mut self, handler: extern "C" fn()) -> Self {
        self.in_child = handler;
        self
    }

    /// A `Once` could itself be caught by a fork. So racing threads may each add the handlers, and
    /// those must bear being called twice.
    pub fn add(&self) {
        if !self.are_added.load(Acquire) {
            let [before, in_parent, in_child] =
                [self.before, self.in_parent, self.in_child].map(|handler| Some(handler as _));
            // SAFETY: the handlers take no arguments, don't unwind, and last as long as the library.
            let status = unsafe { libc::pthread_atfork(before, in_parent, in_child) };
            self.are_added.store(status == 0, Release);
        }
    }
}
