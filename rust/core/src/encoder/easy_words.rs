//! The loop that most of the time is spent in.
//!
//! It serves the *easy* words, which the cache has whole in their first line, and sets the rest aside
//! as *hard*. Each step is a short loop of its own, which the compiler keeps in registers.

use crate::Span;
use crate::cache::{Homes, INLINE_LANES, Key, KeyText, Slot, Table, unpack};
use crate::model::Lane;

/// The most words in one call of [`Easy::serve`].
pub const BLOCK: usize = 1024;
/// The most easy lanes.
pub const ROOM: usize = 1 << 14;
/// Lanes are copied this many at a time, so buffers have this many to spare.
pub const STRIDE: usize = 16;
/// Words whose slots are fetched together, so that the walks of the page tables overlap too.
const BURST: usize = 64;

#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Hard {
    /// Where it is in its text.
    pub word: Span,
    /// How many easy lanes come before it.
    pub after: u32,
}

/// The keys of some words, and their first slots.
#[derive(bytemuck::Zeroable)]
pub struct Burst {
    keys: [Key; BURST],
    homes: [usize; BURST],
}

/// What the loop writes, in one piece so that one register points to it all.
#[derive(bytemuck::Zeroable)]
pub struct Easy {
    pub set_aside: [Hard; BLOCK],
    pub lanes: [Lane; ROOM + STRIDE],
    /// For each lane, the start of its word in the text.
    pub starts: [u32; ROOM + STRIDE],
}

impl Burst {
    #[inline(always)]
    fn fetch(&mut self, homes: Homes<'_>, text: &KeyText<'_>, words: &[Span]) {
        for (key, &word) in self.keys.iter_mut().zip(words) {
            *key = text.short_key(word);
        }
        let padded = words.len().next_multiple_of(8).min(BURST);
        for (home, &key) in self.homes[..padded].iter_mut().zip(&self.keys) {
            *home = homes.of(key);
        }
        for eight in self.homes[..padded].as_chunks::<8>().0 {
            for &home in eight {
                homes.prefetch(home);
            }
        }
    }
}

impl Easy {
    /// Adds to `count` easy lanes. Gives their new number, and that of the words set aside.
    #[inline(always)]
    pub fn serve<const SPANS: bool>(
        &mut self,
        (table, [mut burst, mut next]): (&Table, [&mut Burst; 2]),
        (text, mut words): (&[u8], &[Span]),
        mut count: usize,
    ) -> (usize, usize) {
        let (homes, text, mut hard) = (table.homes(), KeyText::new(text), 0);
        burst.fetch(homes, &text, words);
        while !words.is_empty() {
            let (these, later) = words.split_at(words.len().min(BURST));
            next.fetch(homes, &text, later);
            let mut index = 0;
            loop {
                while index < these.len()
                    && self.serve_from::<SPANS>(
                        homes.slot(burst.homes[index]),
                        burst.keys[index],
                        these[index],
                        &mut count,
                    )
                {
                    index += 1;
                }
                let Some(&word) = these.get(index) else { break };
                if !self.serve_from::<SPANS>(
                    homes.slot(burst.homes[index] ^ 1),
                    burst.keys[index],
                    word,
                    &mut count,
                ) {
                    self.set_aside[hard % BLOCK] = Hard { word, after: count as u32 };
                    hard += 1;
                }
                index += 1;
            }
            (burst, next, words) = (next, burst, later);
        }
        (count, hard)
    }

    /// Says whether the slot had the word's lanes.
    #[inline(always)]
    fn serve_from<const SPANS: bool>(
        &mut self,
        slot: &Slot,
        key: Key,
        word: Span,
        count: &mut usize,
    ) -> bool {
        let Some((cells, lanes)) = slot.inline_lanes(key) else { return false };
        let at = *count % ROOM;
        self.lanes[at..at + INLINE_LANES].copy_from_slice(cells.map(unpack).as_flattened());
        if SPANS {
            self.starts[at..at + INLINE_LANES].fill(word.start);
        }
        *count = at + lanes;
        true
    }
}
