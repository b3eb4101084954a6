//! Keeping a fork from landing in the middle of compiling a regex.
//!
//! The `onig` crate compiles under one lock for the whole process. A child that was forked while
//! another thread held it would wait for ever, so `fork` is made to wait for that thread.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::fork::Handlers;

type HeldLock = MutexGuard<'static, ()>;

thread_local!(static HELD_ACROSS_FORK: Cell<Option<HeldLock>> = const { Cell::new(None) });

/// No thread forks until the guard is dropped.
pub fn hold_off() -> HeldLock {
    static HANDLERS: Handlers = Handlers::new(before, after);
    HANDLERS.add();
    lock()
}

fn lock() -> HeldLock {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

extern "C" fn before() {
    let _ = HELD_ACROSS_FORK.try_with(|held| held.set(held.take().or_else(|| Some(lock()))));
}

extern "C" fn after() {
    let _ = HELD_ACROSS_FORK.try_with(Cell::take);
}
