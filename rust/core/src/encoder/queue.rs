//! Words through the cache: the loop that most of the time is spent in.
//!
//! It serves the *easy* words, which sit whole in their first cache line, and sets the rest aside.
//! Those *hard* words wait, even from text to text, until there are enough for their memory fetches
//! to overlap. Their tokens are then slipped in between.

use super::Tokens;
use super::misses::STRAY;
use crate::Span;
use crate::cache::{Homes, INLINE_LANES, Key, KeyText, Slot, Table, unpack};
use crate::model::{ID_BITS, ID_MASK, LONGEST_WORD, Lane, Share, Token, WordTokens};
use crate::simd::vectorized;

/// The most words in one call of [`Queue::add_words`].
pub const BLOCK: usize = 1024;
/// Words whose slots are fetched together, so that the walks of the page tables overlap too.
const BURST: usize = 64;
/// The most easy lanes that wait.
const ROOM: usize = 1 << 14;
/// With this many bytes of hard words, waiting for more gains nothing.
const ENOUGH_BYTES: usize = 2048;
/// Lanes are copied this many at a time, so buffers have this many to spare.
const STRIDE: usize = 16;

#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Hard {
    /// Where it is in its text.
    word: Span,
    /// How many easy lanes come before it.
    after: u32,
}

/// The keys of some words, and their first slots.
#[derive(bytemuck::Zeroable)]
struct Burst {
    keys: [Key; BURST],
    homes: [usize; BURST],
}

/// What the loop writes, in one piece so that one register points to it all.
#[derive(bytemuck::Zeroable)]
struct Easy {
    set_aside: [Hard; BLOCK],
    lanes: [Lane; ROOM + STRIDE],
    /// For each lane, the start of its word in the text.
    starts: [u32; ROOM + STRIDE],
}

/// Tokens that are still to be appended.
pub struct Queue {
    bursts: [Burst; 2],
    easy: Box<Easy>,
    easy_count: usize,
    hard: Vec<Hard>,
    /// A copy of the hard words, since their texts may be gone by the time that they are settled.
    pub hard_text: String,
    pub hard_words: Vec<Span>,
    /// For each row that has ended: the easy lanes and the hard words up to there.
    marks: Vec<(usize, usize)>,
    /// For each row that has ended and been appended: the tokens up to there.
    pub row_ends: Vec<usize>,
    merged_lanes: Vec<Lane>,
    merged_starts: Vec<u32>,
    /// Tokens whose span is a [`STRAY`], by index.
    pub strays: Vec<(usize, Span)>,
}

impl Default for Queue {
    fn default() -> Self {
        Self {
            bursts: bytemuck::Zeroable::zeroed(),
            easy: bytemuck::zeroed_box(),
            easy_count: 0,
            hard: Vec::new(),
            hard_text: String::new(),
            hard_words: Vec::new(),
            marks: Vec::new(),
            row_ends: Vec::new(),
            merged_lanes: Vec::new(),
            merged_starts: Vec::new(),
            strays: Vec::new(),
        }
    }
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
    fn serve<const SPANS: bool>(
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
        self.easy_count == 0 && self.hard.is_empty()
    }

    /// Whether it should be emptied before anything more is added.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.easy_count + BLOCK * INLINE_LANES >= ROOM || self.hard_text.len() >= ENOUGH_BYTES
    }

    /// Whether hard words come so seldom that the model's tables leave the CPU's cache in between.
    #[inline]
    pub fn is_mostly_easy(&self) -> bool {
        self.hard.len() <= 16 + self.easy_count / 8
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
        let (easy, bursts, count) = (&mut *self.easy, self.bursts.each_mut(), self.easy_count);
        let (count, hard) = vectorized(
            #[inline(always)]
            move || easy.serve::<SPANS>((table, bursts), (text.as_bytes(), words), count),
        );
        self.easy_count = count;
        let set_aside = &self.easy.set_aside[..hard];
        self.hard.extend_from_slice(set_aside);
        self.hard_words.extend(set_aside.iter().map(|hard| {
            let start = self.hard_text.len();
            self.hard_text.push_str(&text[hard.word.range()]);
            Span::new(start, self.hard_text.len())
        }));
    }

    /// Appends everything in order, given the hard words' `shares` of `found`.
    #[inline(always)]
    pub fn empty_into<const SPANS: bool>(
        &mut self,
        (found, shares): (&mut WordTokens, &[Share]),
        out: &mut Tokens,
    ) {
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
            others += shares[done..hard].iter().map(|share| share.len()).sum::<usize>();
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
        let in_lanes =
            |share: &Share| if let Share::Lanes(lanes) = share { lanes.len() } else { 0 };
        let room = self.easy_count + shares.iter().map(in_lanes).sum::<usize>() + STRIDE;
        if self.merged_lanes.len() < room {
            self.merged_lanes.resize(room, 0);
            self.merged_starts.resize(room, 0);
        }
        let (lanes, starts) = (self.merged_lanes.as_mut_slice(), self.merged_starts.as_mut_slice());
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
        push_lanes::<SPANS>(&easy.lanes[done..self.easy_count], &easy.starts[done..], out);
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

/// The first lane must start its word.
#[inline(always)]
fn push_lanes<const SPANS: bool>(lanes: &[Lane], word_starts: &[u32], out: &mut Tokens) {
    out.ids.extend(lanes.iter().map(|lane| lane & ID_MASK));
    if SPANS && let Some(first) = lanes.first() {
        let starts = &word_starts[..lanes.len()];
        out.spans.push(Span { start: starts[0], end: starts[0] + (first >> ID_BITS) });
        let pairs = lanes.iter().zip(starts).zip(lanes[1..].iter().zip(&starts[1..]));
        out.spans.extend(pairs.map(|((previous, previous_word), (lane, word))| Span {
            start: word + if word == previous_word { previous >> ID_BITS } else { 0 },
            end: word + (lane >> ID_BITS),
        }));
    }
}

/// Appends one word's tokens.
pub fn push_share<const SPANS: bool>(
    (found, share): (&WordTokens, Share),
    word: Span,
    strays: &mut Vec<(usize, Span)>,
    out: &mut Tokens,
) {
    match share {
        Share::Lanes(range) => {
            push_lanes::<SPANS>(&found.lanes[range.range()], &[word.start; LONGEST_WORD + 1], out)
        }
        Share::Tokens(range) => {
            push_tokens::<SPANS>(&found.tokens[range.range()], word, strays, out)
        }
        Share::Missing => {}
    }
}

#[inline(always)]
pub fn push_tokens<const SPANS: bool>(
    tokens: &[Token],
    word: Span,
    strays: &mut Vec<(usize, Span)>,
    out: &mut Tokens,
) {
    if SPANS {
        out.spans.extend(tokens.iter().zip(out.ids.len()..).map(|(&Token { span, .. }, index)| {
            if span.start & STRAY == 0 {
                return span.shifted(word.start);
            }
            strays.push((index, Span { start: span.start & !STRAY, ..span }));
            word
        }));
    }
    out.ids.extend(tokens.iter().map(|token| token.id));
}
