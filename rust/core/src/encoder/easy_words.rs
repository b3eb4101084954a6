//! The loop that most of the time is spent in.
//!
//! It serves the *easy* words, which the cache has whole in their first line, and sets the rest aside
//! as *hard*. Each step is a short loop of its own, which the compiler keeps in registers.

use crate::Span;
use crate::cache::{Homes, INLINE_LANES, Key, KeyText, Table};
use crate::model::Lane;
use crate::simd::{Block, Kernel, cold};

/// The most words in one [`Serve`].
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
    fn fetch<B: Block>(&mut self, homes: &Homes<'_>, text: &KeyText<'_>, words: &[Span]) {
        text.short_keys(words, &mut self.keys);
        let padded = words.len().next_multiple_of(8).min(BURST);
        let fours = self.homes[..padded].as_chunks_mut::<4>().0.iter_mut();
        for (found, &keys) in fours.zip(self.keys.as_chunks::<4>().0) {
            *found = homes.of_four::<B>(keys);
        }
        for eight in self.homes[..padded].as_chunks::<8>().0 {
            for &home in eight {
                homes.prefetch(home, 0);
            }
        }
    }
}

/// Adds `words` to `count` easy lanes. Gives their new number, and that of the words set aside.
pub struct Serve<'a, const SPANS: bool> {
    pub easy: &'a mut Easy,
    pub count: usize,
    pub bursts: &'a mut [Burst; 2],
    pub table: &'a Table,
    pub text: &'a [u8],
    pub words: &'a [Span],
}

impl<const SPANS: bool> Kernel for Serve<'_, SPANS> {
    type Output = (usize, usize);

    #[inline(always)]
    fn run<B: Block>(self) -> (usize, usize) {
        let Self {
            easy,
            mut count,
            bursts,
            table,
            text,
            mut words,
        } = self;
        let (homes, text, mut hard) = (table.homes(), KeyText::new(text), 0);
        let ([mut burst, mut next], mut these) = (bursts.each_mut(), &words[..0]);
        while !(these.is_empty() && words.is_empty()) {
            let (fetched, later) = words.split_at(words.len().min(BURST));
            next.fetch::<B>(&homes, &text, fetched);
            if !these.is_empty() {
                (count, hard) = easy.serve::<SPANS>(&homes, (these, burst), (count, hard));
            }
            (burst, next, these, words) = (next, burst, fetched, later);
        }
        (count, hard)
    }
}

impl Easy {
    /// On its own, so that it has all the registers.
    #[inline(never)]
    fn serve<const SPANS: bool>(
        &mut self,
        homes: &Homes<'_>,
        (words, burst): (&[Span], &Burst),
        (mut count, mut hard): (usize, usize),
    ) -> (usize, usize) {
        for (index, word) in words[..words.len().min(BURST)].iter().enumerate() {
            count %= ROOM;
            let Some((lanes, len)) = homes.in_first_line(burst.keys[index], burst.homes[index])
            else {
                cold();
                self.set_aside[hard % BLOCK] = Hard {
                    word: *word,
                    after: count as u32,
                };
                hard += 1;
                continue;
            };
            self.lanes[count..count + INLINE_LANES].copy_from_slice(&lanes);
            if SPANS {
                self.starts[count..count + INLINE_LANES].fill(word.start);
            }
            count += len;
        }
        (count, hard)
    }
}
