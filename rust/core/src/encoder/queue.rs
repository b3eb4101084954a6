//! Tokens that are still to be appended.
//!
//! Hard words wait here, from text to text if no spans are kept, until there are enough for their
//! memory fetches to overlap. Their tokens are then slipped in between those of the easy words.

use super::Tokens;
use super::easy_words::{BLOCK, Burst, Easy, Hard, ROOM, STRIDE, Serve};
use super::output::{push_lanes, push_share};
use crate::Span;
use crate::cache::{INLINE_LANES, Table};
use crate::model::{Lane, Share, WordTokens};
use crate::simd::dispatch;

/// With this many bytes of hard words, waiting for more gains nothing.
const ENOUGH_BYTES: usize = 2048;

pub struct Queue {
    bursts: [Burst; 2],
    easy: Box<Easy>,
    easy_count: usize,
    hard: Vec<Hard>,
    /// A copy of the hard words, since their texts may be gone by the time that they are settled.
    hard_text: Vec<u8>,
    hard_words: Vec<Span>,
    /// For each row that has ended: the easy lanes and the hard words up to there.
    marks: Vec<(usize, usize)>,
    /// For each row that has ended and been appended: the tokens up to there.
    pub row_ends: Vec<usize>,
    merged_lanes: Vec<Lane>,
    merged_starts: Vec<u32>,
    /// Tokens whose span is a [`STRAY`](super::misses::STRAY), by index.
    pub strays: Vec<(usize, Span)>,
}

impl Default for Queue {
    fn default() -> Self {
        Self {
            bursts: bytemuck::Zeroable::zeroed(),
            easy: bytemuck::zeroed_box(),
            easy_count: 0,
            hard: Vec::new(),
            hard_text: Vec::new(),
            hard_words: Vec::new(),
            marks: Vec::new(),
            row_ends: Vec::new(),
            merged_lanes: Vec::new(),
            merged_starts: Vec::new(),
            strays: Vec::new(),
        }
    }
}

impl Queue {
    #[inline]
    pub fn clear(&mut self) {
        self.easy_count = 0;
        self.hard.clear();
        self.hard_text.clear();
        self.hard_words.clear();
        self.marks.clear();
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether it should be emptied before anything more is added.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.easy_count + BLOCK * INLINE_LANES >= ROOM || self.hard_text.len() >= ENOUGH_BYTES
    }

    /// The easy lanes and the hard words: about the number of words.
    #[inline]
    pub fn len(&self) -> usize {
        self.easy_count + self.hard.len()
    }

    #[inline]
    pub fn hard_words(&self) -> (&[u8], &[Span]) {
        (&self.hard_text, &self.hard_words)
    }

    /// Adds a token that is known already. Its id fits in a lane.
    #[inline]
    pub fn add_id(&mut self, id: u32) {
        self.easy.lanes[self.easy_count] = id;
        self.easy_count += 1;
    }

    /// The queue must not be empty.
    #[inline]
    pub fn end_row(&mut self) {
        self.marks.push((self.easy_count, self.hard.len()));
    }

    #[inline]
    pub fn add_words<const SPANS: bool>(&mut self, table: &Table, text: &str, words: &[Span]) {
        let (easy, bursts, text) = (&mut *self.easy, &mut self.bursts, text.as_bytes());
        let serve = Serve::<SPANS> {
            easy,
            count: self.easy_count,
            bursts,
            table,
            text,
            words,
        };
        let (count, hard) = dispatch(serve);
        self.easy_count = count;
        for &hard in &self.easy.set_aside[..hard] {
            let (start, len) = (self.hard_text.len(), hard.word.len());
            let onwards = &text[hard.word.start as usize..];
            // A copy of a fixed size has no branch to mispredict.
            match onwards.first_chunk::<32>().filter(|_| len <= 32) {
                Some(bytes) => self.hard_text.extend_from_slice(bytes),
                None => self.hard_text.extend_from_slice(&onwards[..len]),
            }
            self.hard_text.truncate(start + len);
            self.hard.push(hard);
            self.hard_words.push(Span::new(start, start + len));
        }
    }

    /// Serves a block of words at once. Gives the easy lanes, with [`STRIDE`] more to spare, and the
    /// hard words, alone and with their places. The queue must be cleared both before and after.
    #[inline]
    pub fn serve_now(
        &mut self,
        table: &Table,
        text: &str,
        words: &[Span],
    ) -> (&[Lane], &[Span], &[Hard]) {
        let (easy, bursts, text) = (&mut *self.easy, &mut self.bursts, text.as_bytes());
        let (count, hard) = dispatch(Serve::<false> {
            easy,
            count: 0,
            bursts,
            table,
            text,
            words,
        });
        let hard = &self.easy.set_aside[..hard];
        self.hard_words.extend(hard.iter().map(|hard| hard.word));
        (&self.easy.lanes[..count + STRIDE], &self.hard_words, hard)
    }

    /// Appends everything in order, given the hard words' `shares` of `found`.
    #[inline(always)]
    pub fn empty_into<const SPANS: bool>(
        &mut self,
        (found, shares): (&mut WordTokens, &[Share]),
        out: &mut Tokens,
    ) {
        debug_assert_eq!(shares.len(), self.hard.len());
        self.place_row_ends(shares, out.ids.len());
        if shares.is_empty() {
            push_lanes::<SPANS>(&self.easy.lanes[..self.easy_count], &self.easy.starts, out);
        } else {
            found.lanes.extend([0; STRIDE]);
            self.interleave::<SPANS>(found, shares, out);
        }
        self.clear();
    }

    #[inline(always)]
    fn place_row_ends(&mut self, shares: &[Share], mut others: usize) {
        let mut done = 0;
        for &(easy, hard) in &self.marks {
            others += shares[done..hard]
                .iter()
                .map(|share| share.len())
                .sum::<usize>();
            self.row_ends.push(easy + others);
            done = hard;
        }
    }

    #[inline(always)]
    fn interleave<const SPANS: bool>(
        &mut self,
        found: &WordTokens,
        shares: &[Share],
        out: &mut Tokens,
    ) {
        let in_lanes = |share: &Share| {
            if let Share::Lanes(lanes) = share {
                lanes.len()
            } else {
                0
            }
        };
        let room = self.easy_count + shares.iter().map(in_lanes).sum::<usize>() + STRIDE;
        if self.merged_lanes.len() < room {
            self.merged_lanes.resize(room, 0);
            self.merged_starts.resize(room, 0);
        }
        let (lanes, starts) = (
            self.merged_lanes.as_mut_slice(),
            self.merged_starts.as_mut_slice(),
        );
        let (easy, mut done, mut count) = (&*self.easy, 0, 0);
        for (&Hard { word, after }, &share) in self.hard.iter().zip(shares) {
            let len = after as usize - done;
            copy_strides(&easy.lanes[done..], &mut lanes[count..], len);
            if SPANS {
                copy_strides(&easy.starts[done..], &mut starts[count..], len);
            }
            (done, count) = (done + len, count + len);
            if let Share::Lanes(range) = share {
                copy_strides(
                    &found.lanes[range.start as usize..],
                    &mut lanes[count..],
                    range.len(),
                );
                if SPANS {
                    starts[count..count + STRIDE].fill(word.start);
                    if range.len() > STRIDE {
                        starts[count..count + range.len()].fill(word.start);
                    }
                }
                count += range.len();
            } else {
                push_lanes::<SPANS>(&lanes[..std::mem::take(&mut count)], starts, out);
                push_share::<SPANS>((found, share), word, &mut self.strays, out);
            }
        }
        push_lanes::<SPANS>(&lanes[..count], starts, out);
        push_lanes::<SPANS>(
            &easy.lanes[done..self.easy_count],
            &easy.starts[done..],
            out,
        );
    }
}

/// Copies at least `len` items, and at least one stride.
#[inline(always)]
fn copy_strides(from: &[u32], to: &mut [u32], len: usize) {
    to[..STRIDE].copy_from_slice(&from[..STRIDE]);
    if len > STRIDE {
        to[..len].copy_from_slice(&from[..len]);
    }
}
