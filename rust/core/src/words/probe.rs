//! The loop that most of the time is spent in: one look at the cache for each word.
//!
//! A word that is whole in its first cache line is a hit, and its tokens are copied. Any other is
//! deferred. The table is larger than the CPU's inner caches, so the loop runs in two beats: it
//! hashes 64 words and starts fetching their lines, and meanwhile copies the tokens of the 64
//! before. Each beat is a short loop of its own, which the compiler keeps in registers.
//!
//! It takes about a quarter of the time on English and code, where nearly every word is a hit.
//! Fetching ahead makes English a fifth faster.

use super::cache::{Buckets, INLINE_TOKENS, Key, KeyText, WordTable};
use crate::Span;
use crate::model::PackedToken;
use crate::simd::{Block, Kernel, cold, dispatch};
use crate::text::WordList;

/// The most words in one [`Prober::probe`].
pub const BLOCK: usize = 1024;
/// The most tokens of hits that a prober holds.
const CAPACITY: usize = 1 << 14;
/// Tokens are copied this many at a time, so buffers have this many to spare.
pub const STRIDE: usize = 16;
/// Words whose slots are fetched together, so that the walks of the page tables overlap too.
const BURST: usize = 64;

/// A word that was no hit.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Deferred {
    /// Where it is in its text.
    pub word: Span,
    /// How many tokens of hits come before it.
    pub after: u32,
}

/// The keys of some words, and their buckets.
#[derive(bytemuck::Zeroable)]
struct Burst {
    keys: [Key; BURST],
    buckets: [usize; BURST],
}

/// What the loop writes, in one piece so that one register points to it all.
#[derive(bytemuck::Zeroable)]
struct Found {
    hits: usize,
    deferred_len: usize,
    deferred: [Deferred; BLOCK],
    tokens: [PackedToken; CAPACITY + STRIDE],
    /// For each token, the start of its word in the text.
    word_starts: [u32; CAPACITY + STRIDE],
}

/// Gathers the tokens of hits, from one block of words to the next.
#[derive(bytemuck::Zeroable)]
pub struct Prober {
    bursts: [Burst; 2],
    found: Found,
}

impl Prober {
    /// Adds the tokens of the hits among at most [`BLOCK`] words, and gives the other words.
    #[inline]
    pub fn probe<const SPANS: bool>(
        &mut self,
        table: &WordTable,
        words: WordList<'_>,
    ) -> &[Deferred] {
        self.found.deferred_len = 0;
        dispatch(Probe::<SPANS> {
            prober: self,
            table,
            words,
        });
        &self.found.deferred[..self.found.deferred_len]
    }

    /// Adds a token that needs no look-up.
    #[inline]
    pub fn push(&mut self, token: PackedToken) {
        self.found.tokens[self.found.hits] = token;
        self.found.hits += 1;
    }

    /// The number of tokens.
    #[inline]
    pub fn len(&self) -> usize {
        self.found.hits
    }

    /// Whether another block of words might not fit.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.len() + BLOCK * INLINE_TOKENS >= CAPACITY
    }

    #[inline]
    pub fn clear(&mut self) {
        self.found.hits = 0;
    }

    /// The tokens, and at least a [`STRIDE`] of others after them.
    #[inline]
    pub fn tokens(&self) -> &[PackedToken] {
        &self.found.tokens
    }

    /// Where each token's word starts, if spans were asked for.
    #[inline]
    pub fn word_starts(&self) -> &[u32] {
        &self.found.word_starts
    }
}

struct Probe<'a, const SPANS: bool> {
    prober: &'a mut Prober,
    table: &'a WordTable,
    words: WordList<'a>,
}

impl<const SPANS: bool> Kernel for Probe<'_, SPANS> {
    type Output = ();

    #[inline(always)]
    fn run<B: Block>(self) {
        let Prober { bursts, found } = self.prober;
        let buckets = self.table.buckets();
        let text = KeyText::new(self.words.text.as_bytes());
        let [mut fetched, mut next] = bursts.each_mut();
        let mut waiting = self.words.spans;
        let mut fetched_words = &waiting[..0];
        while !(fetched_words.is_empty() && waiting.is_empty()) {
            let (next_words, later) = waiting.split_at(waiting.len().min(BURST));
            next.fetch::<B>(&buckets, &text, next_words);
            if !fetched_words.is_empty() {
                found.copy_hits::<SPANS>(&buckets, fetched_words, fetched);
            }
            std::mem::swap(&mut fetched, &mut next);
            fetched_words = next_words;
            waiting = later;
        }
    }
}

impl Burst {
    #[inline(always)]
    fn fetch<B: Block>(&mut self, buckets: &Buckets<'_>, text: &KeyText<'_>, words: &[Span]) {
        text.short_keys::<B, BURST>(words, &mut self.keys);
        let found = &mut self.buckets.as_chunks_mut::<8>().0[..words.len().min(BURST).div_ceil(8)];
        for (found, &keys) in found.iter_mut().zip(self.keys.as_chunks::<8>().0) {
            *found = buckets.of_eight::<B>(keys);
        }
        for eight in found {
            for &mut bucket in eight {
                buckets.prefetch(bucket, 0);
            }
        }
    }
}

impl Found {
    /// On its own, so that it has all the registers. The remainders only spare bounds checks.
    #[inline(never)]
    fn copy_hits<const SPANS: bool>(
        &mut self,
        buckets: &Buckets<'_>,
        words: &[Span],
        burst: &Burst,
    ) {
        let mut count = self.hits;
        let mut deferred = self.deferred_len;
        for (index, word) in words[..words.len().min(BURST)].iter().enumerate() {
            count %= CAPACITY;
            let Some((tokens, len)) =
                buckets.in_first_line(burst.keys[index], burst.buckets[index])
            else {
                cold();
                self.deferred[deferred % BLOCK] = Deferred {
                    word: *word,
                    after: count as u32,
                };
                deferred += 1;
                continue;
            };
            self.tokens[count..count + INLINE_TOKENS].copy_from_slice(&tokens);
            if SPANS {
                self.word_starts[count..count + INLINE_TOKENS].fill(word.start);
            }
            count += len;
        }
        self.hits = count;
        self.deferred_len = deferred;
    }
}
