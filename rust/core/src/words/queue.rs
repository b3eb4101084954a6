//! Tokens that are still to be appended.
//!
//! Deferred words wait here, from text to text if no spans are kept, until there are enough for
//! their memory fetches to overlap. Their tokens are then slipped in between those of the hits.
//!
//! English is half as fast again as when each 64 words are resolved by themselves.

use super::cache::WordTable;
use super::probe::{Deferred, Prober, STRIDE};
use super::tokens::Tokens;
use crate::model::{PackedToken, TokenRange, WordTokens};
use crate::text::WordList;
use crate::{Error, Result, Span};

/// With this many bytes of deferred words, waiting for more gains nothing.
const ENOUGH_BYTES: usize = 2048;

/// A place in the queue.
struct Mark {
    hits: usize,
    deferred: usize,
}

pub struct Queue {
    prober: Box<Prober>,
    deferred: Vec<Deferred>,
    /// A copy of the deferred words, since their texts may be gone when they are resolved.
    deferred_text: Vec<u8>,
    deferred_spans: Vec<Span>,
    marks: Vec<Mark>,
    /// All the tokens in order, and with spans where their words start.
    merged: Vec<PackedToken>,
    merged_starts: Vec<u32>,
}

impl Default for Queue {
    fn default() -> Self {
        Self {
            prober: bytemuck::zeroed_box(),
            deferred: Vec::new(),
            deferred_text: Vec::new(),
            deferred_spans: Vec::new(),
            marks: Vec::new(),
            merged: Vec::new(),
            merged_starts: Vec::new(),
        }
    }
}

impl Queue {
    #[inline]
    pub fn clear(&mut self) {
        self.prober.clear();
        self.deferred.clear();
        self.deferred_text.clear();
        self.deferred_spans.clear();
        self.marks.clear();
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether it should be emptied before anything more is added.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.prober.is_full() || self.deferred_text.len() >= ENOUGH_BYTES
    }

    /// The tokens of hits and the deferred words: about the number of words.
    #[inline]
    pub fn len(&self) -> usize {
        self.prober.len() + self.deferred.len()
    }

    #[inline]
    pub fn has_deferred_words(&self) -> bool {
        !self.deferred.is_empty()
    }

    #[inline]
    pub fn deferred_words(&self) -> Result<WordList<'_>> {
        let text = simdutf8::basic::from_utf8(&self.deferred_text)
            .map_err(|_| Error::invalid("a word is not whole characters"))?;
        Ok(WordList::new(text, &self.deferred_spans))
    }

    /// Adds a token that is known already. Its id fits in a [`PackedToken`].
    #[inline]
    pub fn push_id(&mut self, id: u32) {
        self.prober.push(id);
    }

    /// Has the number of tokens up to here noted in the output's `row_ends`.
    #[inline]
    pub fn end_row(&mut self) {
        self.marks.push(Mark {
            hits: self.prober.len(),
            deferred: self.deferred.len(),
        });
    }

    /// Adds at most a block of words.
    #[inline]
    pub fn push_words<const SPANS: bool>(&mut self, table: &WordTable, words: WordList<'_>) {
        for &deferred in self.prober.probe::<SPANS>(table, words) {
            let start = self.deferred_text.len();
            let len = deferred.word.len();
            let onwards = &words.text.as_bytes()[deferred.word.start as usize..];
            // A copy of a fixed size has no branch to mispredict.
            match onwards.first_chunk::<32>().filter(|_| len <= 32) {
                Some(bytes) => self.deferred_text.extend_from_slice(bytes),
                None => self.deferred_text.extend_from_slice(&onwards[..len]),
            }
            self.deferred_text.truncate(start + len);
            self.deferred.push(deferred);
            self.deferred_spans.push(Span::new(start, start + len));
        }
    }

    /// Appends everything in order, given the deferred words' `ranges` of `resolved`.
    #[inline(always)]
    pub fn empty_into<const SPANS: bool>(
        &mut self,
        resolved: &mut WordTokens,
        ranges: &[TokenRange],
        out: &mut Tokens,
    ) {
        let ranges = &ranges[..self.deferred.len()];
        self.place_row_ends(ranges, out);
        if ranges.is_empty() {
            let hits = &self.prober.tokens()[..self.prober.len()];
            out.push_packed::<SPANS>(hits, self.prober.word_starts());
        } else {
            resolved.packed.extend([0; STRIDE]);
            self.interleave::<SPANS>(resolved, ranges, out);
        }
        self.clear();
    }

    #[inline(always)]
    fn place_row_ends(&self, ranges: &[TokenRange], out: &mut Tokens) {
        let mut others = out.ids.len();
        let mut done = 0;
        for mark in &self.marks {
            others += token_count(&ranges[done..mark.deferred]);
            out.row_ends.push(mark.hits + others);
            done = mark.deferred;
        }
    }

    /// Puts the packed tokens in order first, so that one long loop unpacks them.
    #[inline(always)]
    fn interleave<const SPANS: bool>(
        &mut self,
        resolved: &WordTokens,
        ranges: &[TokenRange],
        out: &mut Tokens,
    ) {
        let capacity = self.prober.len() + token_count(ranges) + STRIDE;
        if self.merged.len() < capacity {
            self.merged.resize(capacity, 0);
            self.merged_starts.resize(capacity, 0);
        }
        let merged = self.merged.as_mut_slice();
        let starts = self.merged_starts.as_mut_slice();
        let hits = self.prober.tokens();
        let hit_starts = self.prober.word_starts();
        let mut done = 0;
        let mut count = 0;
        for (&Deferred { word, after }, &range) in self.deferred.iter().zip(ranges) {
            let len = after as usize - done;
            copy_strides(&hits[done..], &mut merged[count..], len);
            if SPANS {
                copy_strides(&hit_starts[done..], &mut starts[count..], len);
            }
            done += len;
            count += len;
            if let TokenRange::Packed(range) = range {
                let tokens = &resolved.packed[range.start as usize..];
                copy_strides(tokens, &mut merged[count..], range.len());
                if SPANS {
                    starts[count..count + STRIDE].fill(word.start);
                    if range.len() > STRIDE {
                        starts[count..count + range.len()].fill(word.start);
                    }
                }
                count += range.len();
            } else {
                out.push_packed::<SPANS>(&merged[..std::mem::take(&mut count)], starts);
                out.push_word::<SPANS>(resolved, range, word);
            }
        }
        out.push_packed::<SPANS>(&merged[..count], starts);
        out.push_packed::<SPANS>(&hits[done..self.prober.len()], &hit_starts[done..]);
    }
}

#[inline(always)]
fn token_count(ranges: &[TokenRange]) -> usize {
    ranges.iter().map(|range| range.len()).sum()
}

/// Copies at least `len` items, and at least one stride.
#[inline(always)]
fn copy_strides(from: &[u32], to: &mut [u32], len: usize) {
    to[..STRIDE].copy_from_slice(&from[..STRIDE]);
    if len > STRIDE {
        to[..len].copy_from_slice(&from[..len]);
    }
}
