//! Filling the cache with the vocabulary, once a tokenizer is seen to be in real use.
//!
//! Many of the words that a text brings later are tokens as they stand, and they are several
//! times cheaper to tokenize in bulk than one by one. They go through the model like any word,
//! since a token's text doesn't always give that token.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::Tokens;
use super::words::{Words, Workspace};
use crate::Span;
use crate::cache::SHORT;

/// Words in the cache that count as real use.
const WORDS_SEEN: usize = 4000;

/// Vocabularies list their common tokens first. For long texts, more would only crowd the table.
const COMMON_TOKENS: usize = 1 << 16;

/// In a text this short a miss has no others to overlap with, so even rare tokens repay their room.
const SHORT_TEXT: usize = 2048;

/// Tokens taken at a time, so that no small call pauses for long.
const STEP: usize = 4096;

/// With this many words queued, the call is a large one. It gains more from having all at once.
const BULK_WORDS: usize = 1024;

/// What the cache takes for each, with room to spare.
const BYTES_PER_TOKEN: usize = 512;

/// How far priming has come.
#[derive(Default)]
pub struct Priming {
    done: AtomicUsize,
    most: usize,
    /// Keeps out other threads, and the step's own flushes.
    is_stepping: AtomicBool,
}

impl Priming {
    pub fn new(vocab_len: usize, cache_limit: usize) -> Self {
        Self {
            most: vocab_len.min(cache_limit / BYTES_PER_TOKEN),
            ..Self::default()
        }
    }
}

impl Words {
    #[inline]
    pub(super) fn prime_if_busy(&self, words_seen: usize, words_queued: usize) {
        let goal = self.priming.most.min(COMMON_TOKENS);
        if words_seen >= WORDS_SEEN && self.priming.done.load(Relaxed) < goal {
            self.step_towards(
                goal,
                if words_queued < BULK_WORDS {
                    STEP
                } else {
                    goal
                },
            );
        }
    }

    /// Goes on to the rare tokens, if priming has begun and a text of this length is short.
    #[inline]
    pub(super) fn prime_if_short(&self, text_len: usize) {
        let Priming { done, most, .. } = &self.priming;
        if (1..*most).contains(&done.load(Relaxed)) && text_len < SHORT_TEXT {
            self.step_towards(*most, STEP);
        }
    }

    #[cold]
    #[inline(never)]
    fn step_towards(&self, goal: usize, step: usize) {
        let Priming {
            done, is_stepping, ..
        } = &self.priming;
        if !is_stepping.swap(true, Acquire) {
            let start = done.load(Relaxed);
            let end = goal.clamp(start, start + step);
            // Without the room, the table would be copied again later. The next flush retries.
            if self.cache.reserve(goal.saturating_sub(start)) {
                self.prime(start..end);
                done.store(end, Relaxed);
            }
            is_stepping.store(false, Release);
        }
    }

    fn prime(&self, places: Range<usize>) {
        let (mut text, mut words) = (String::new(), Vec::new());
        for (token, _) in self
            .speller
            .model
            .vocab()
            .iter_from(places.start)
            .take(places.len())
        {
            let word = self.speller.spelling.word_for(token);
            if let Some(word) = word.filter(|word| (1..=SHORT).contains(&word.len())) {
                words.push(Span::new(text.len(), text.len() + word.len()));
                text.push_str(&word);
            }
        }
        let (space, out) = (&mut Box::<Workspace>::default(), &mut Tokens::default());
        space.hard.keeps_all = true;
        // A word that the model refuses will be refused again if a text has it.
        let added = self.add_words::<false>((&text, &words), space, out);
        added.and_then(|()| self.flush::<false>(space, out)).ok();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::model::Model;
    use crate::spec;
    use crate::text::Spelling;

    #[test]
    fn long_texts_bring_in_the_common_tokens_and_short_ones_all() {
        const LEN: usize = 150_000;
        let vocab = Arc::new(spec::Vocab::from_list((0..LEN).map(|id| id.to_string())).unwrap());
        let spec = spec::Model::WordLevel(spec::WordLevel {
            vocab,
            unk_token: "0".into(),
        });
        let model = Arc::new(Model::new(&spec).unwrap());
        let words = Words::new(model, Spelling::Plain, false, 128 << 20).unwrap();
        let cached_after = |words_seen, text_len| {
            for _ in 0..=LEN / STEP {
                words.prime_if_busy(words_seen, text_len);
                words.prime_if_short(text_len);
            }
            words.cache.table().as_ref().unwrap().len()
        };
        assert_eq!(cached_after(WORDS_SEEN - 1, 10), 0);
        // A few may find no free slot.
        assert!(cached_after(WORDS_SEEN, SHORT_TEXT).abs_diff(COMMON_TOKENS) < 100);
        assert!(cached_after(WORDS_SEEN, 10).abs_diff(LEN) < 100);
    }
}
