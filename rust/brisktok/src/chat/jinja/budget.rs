//! The time and memory that one render may take.
//!
//! The account belongs to the thread, so that a value can give its memory back when it is dropped.
//! A render never leaves its thread, and never starts another.

use std::cell::Cell;

use brisktok_core::{Error, Result};

/// Copying or searching this many bytes takes about as long as one step of a template.
const BYTES_PER_STEP: usize = 32;

thread_local! {
    static STEPS_LEFT: Cell<usize> = const { Cell::new(0) };
    static BYTES_LEFT: Cell<usize> = const { Cell::new(0) };
}

/// What a render may spend.
#[derive(Clone, Copy)]
pub struct RenderBudget {
    pub steps: usize,
    /// The most that its values may hold at one time.
    pub bytes: usize,
}

impl RenderBudget {
    /// Charges this budget for the values that this thread makes from now on.
    pub fn open(self) {
        STEPS_LEFT.set(self.steps);
        BYTES_LEFT.set(self.bytes);
    }
}

#[inline]
pub fn spend(steps: usize) -> Result<()> {
    let left = STEPS_LEFT.get().checked_sub(steps);
    STEPS_LEFT.set(left.ok_or_else(|| exceeded("steps"))?);
    Ok(())
}

/// Pays for a quick pass over some bytes, such as a search.
#[inline]
pub fn scan(bytes: usize) -> Result<()> {
    if bytes < BYTES_PER_STEP {
        return Ok(());
    }
    spend(bytes / BYTES_PER_STEP)
}

/// Pays for a pass that looks at each character.
pub fn walk(text: &str) -> Result<()> {
    spend(text.len() / 4)
}

#[cold]
fn exceeded(what: &str) -> Error {
    Error::limit(format!(
        "it takes more {what} than a conversation of this size can need; look for a runaway loop \
         or repeat in the template"
    ))
}

/// Memory that is charged until this is dropped.
#[derive(Default)]
pub struct Held(usize);

impl Held {
    #[inline]
    pub fn new(bytes: usize) -> Result<Self> {
        let mut held = Self(0);
        held.grow(bytes)?;
        Ok(held)
    }

    #[inline]
    pub fn grow(&mut self, bytes: usize) -> Result<()> {
        let left = BYTES_LEFT.get().checked_sub(bytes);
        BYTES_LEFT.set(left.ok_or_else(|| exceeded("memory"))?);
        self.0 += bytes;
        scan(bytes)
    }
}

impl Drop for Held {
    #[inline]
    fn drop(&mut self) {
        BYTES_LEFT.set(BYTES_LEFT.get().saturating_add(self.0));
    }
}

/// Refuses a list of `items` values before it is made, if there is no room for it.
pub fn check_room(items: usize) -> Result<()> {
    if items.saturating_mul(size_of::<super::Value<'_>>()) > BYTES_LEFT.get() {
        return Err(exceeded("memory"));
    }
    Ok(())
}
