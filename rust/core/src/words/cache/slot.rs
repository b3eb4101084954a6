//! One entry of the table, which threads read and write without a lock.
//!
//! A slot is 32 bytes: a [`Key`], then four tokens. The key's last byte is flipped by a tag: the
//! number of tokens, or that the slot points into the arena.
//!
//! A slot is written once. The writer claims it, fills it and stores the high half last; a reader
//! loads the high half first. So a reader never sees half an entry.
#![allow(unsafe_code)]

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use bytemuck::cast;

use super::key::Key;
use crate::model::PackedToken;

pub const INLINE_TOKENS: usize = 4;
const TAG_SHIFT: u32 = 56;
const IN_ARENA: u64 = 8;
/// The high half of a slot that is being filled. As in an empty one, the last byte matches no tag.
const CLAIMED: u64 = 1;

#[derive(bytemuck::Zeroable)]
#[repr(C, align(32))]
pub struct Slot {
    low: AtomicU64,
    high: AtomicU64,
    value: [AtomicU64; 2],
}

/// What a slot has for its key.
#[derive(Clone, Copy)]
pub enum SlotValue {
    /// With the number of tokens in use, from one up.
    Inline([PackedToken; INLINE_TOKENS], usize),
    InArena(ArenaEntry),
}

/// An entry in the arena.
#[derive(Clone, Copy)]
pub struct ArenaEntry {
    pub(super) position: u32,
    pub(super) tokens: u32,
}

impl Slot {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.high.load(Relaxed) == 0
    }

    /// Whether the key's first half is here: a cheap hint.
    #[inline(always)]
    pub fn may_hold(&self, key: Key) -> bool {
        self.low.load(Relaxed) == key.low
    }

    /// The tokens and their number, if the slot holds `key` and they are inline.
    #[inline(always)]
    pub fn inline_tokens(&self, key: Key) -> Option<([PackedToken; INLINE_TOKENS], usize)> {
        let high = self.high.load(Acquire);
        // Whatever the key, its last byte counts as 0xFF, so only a filled slot's tag is this low.
        let tag = (high ^ (key.high | 0xFF << TAG_SHIFT)).rotate_right(TAG_SHIFT);
        if tag > INLINE_TOKENS as u64 || !self.may_hold(key) {
            return None;
        }
        // SAFETY: the last byte of `high` is not zero, so it is neither empty nor `CLAIMED`, and
        // `fill` had released the slot. Nothing writes to it again, so a plain read races with nothing.
        let tokens = unsafe {
            self.value
                .as_ptr()
                .cast::<[PackedToken; INLINE_TOKENS]>()
                .read()
        };
        Some((tokens, tag as usize))
    }

    #[inline(always)]
    pub fn get(&self, key: Key) -> Option<SlotValue> {
        self.entry()
            .filter(|&(held, _)| held == key)
            .map(|(_, value)| value)
    }

    #[inline(always)]
    pub fn entry(&self) -> Option<(Key, SlotValue)> {
        let high = Some(self.high.load(Acquire)).filter(|&high| high > CLAIMED)?;
        let cells = [self.value[0].load(Relaxed), self.value[1].load(Relaxed)];
        let value = match !high >> TAG_SHIFT {
            IN_ARENA => SlotValue::InArena(ArenaEntry {
                position: cells[0] as u32,
                tokens: cells[1] as u32,
            }),
            tag => SlotValue::Inline(cast(cells), tag as usize),
        };
        Some((
            Key {
                low: self.low.load(Relaxed),
                high: high | 0xFF << TAG_SHIFT,
            },
            value,
        ))
    }

    /// Does nothing, and says so, unless the slot is empty.
    #[inline(always)]
    pub fn fill(&self, key: Key, value: SlotValue) -> bool {
        let is_ours = self
            .high
            .compare_exchange(0, CLAIMED, Relaxed, Relaxed)
            .is_ok();
        if is_ours {
            let Self {
                low,
                high,
                value: [first, second],
            } = Self::new(key, value);
            self.value[0].store(first.into_inner(), Relaxed);
            self.value[1].store(second.into_inner(), Relaxed);
            self.low.store(low.into_inner(), Relaxed);
            self.high.store(high.into_inner(), Release);
        }
        is_ours
    }

    #[inline(always)]
    pub fn new(key: Key, value: SlotValue) -> Self {
        let (tag, cells): (u64, [u64; 2]) = match value {
            SlotValue::Inline(tokens, count) => (count as u64, cast(tokens)),
            SlotValue::InArena(ArenaEntry { position, tokens }) => {
                (IN_ARENA, [position.into(), tokens.into()])
            }
        };
        let high = key.high ^ tag << TAG_SHIFT;
        Self {
            low: key.low.into(),
            high: high.into(),
            value: cells.map(AtomicU64::new),
        }
    }
}
