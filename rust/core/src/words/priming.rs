//! Filling the cache with the vocabulary.
//!
//! Many of the words that a text brings are tokens as they stand, and they are several times
//! cheaper to tokenize in bulk than one by one. They go through the model like any word, since a
//! token's text doesn't always give that token.
//!
//! Loading a tokenizer does it there and then, since even steps of 64 tokens double the slowest of
//! the early calls. One that is put together by hand is primed once it is seen to be in real use.
//!
//! It makes the first 8 MB of English a quarter faster, and loading take 1.2 to 1.9 times as long.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::cache::{Cache, SHORT, policy};
use super::resolve::Resolver;
use super::runner::ModelRunner;
use crate::Span;
use crate::simd::vectorized;
use crate::text::WordList;

/// Tokens that go to the model together.
const BATCH: usize = 512;

/// How far priming has come.
pub struct Priming {
    done: AtomicUsize,
    /// The tokens to prime on loading, and for bulk work.
    early: usize,
    all: usize,
    /// Keeps out other threads.
    is_advancing: AtomicBool,
}

impl Priming {
    pub fn new(runner: &ModelRunner, cache_limit: usize) -> Self {
        let all = policy::tokens_to_prime(runner.model().vocab().len(), cache_limit);
        Self {
            done: AtomicUsize::new(0),
            early: policy::tokens_to_prime_early(all, runner.is_slower_than_cache()),
            all,
            is_advancing: AtomicBool::new(false),
        }
    }

    pub fn warm_up(&self, cache: &Cache, runner: &ModelRunner) {
        self.advance(cache, runner, self.early, usize::MAX, &mut Box::default());
    }

    /// Takes a step that suits a call of about `batch_len` words, if one is due.
    #[inline]
    pub fn advance_if_due(
        &self,
        cache: &Cache,
        runner: &ModelRunner,
        batch_len: usize,
        resolver: &mut Resolver,
    ) {
        let is_bulk = policy::is_bulk(batch_len);
        let goal = if is_bulk { self.all } else { self.early };
        if self.done.load(Relaxed) < goal && policy::is_in_real_use(cache.len()) {
            let step = if is_bulk { goal } else { policy::PRIMING_STEP };
            self.advance(cache, runner, goal, step, resolver);
        }
    }

    #[cold]
    #[inline(never)]
    fn advance(
        &self,
        cache: &Cache,
        runner: &ModelRunner,
        goal: usize,
        step: usize,
        resolver: &mut Resolver,
    ) {
        if self.is_advancing.swap(true, Acquire) {
            return;
        }
        let start = self.done.load(Relaxed);
        // Without the room, the table would be copied again later. The next step retries.
        if start < goal && cache.reserve(goal - start) {
            let end = goal.min(start.saturating_add(step));
            prime(cache, runner, start..end, resolver);
            self.done.store(end, Relaxed);
        }
        self.is_advancing.store(false, Release);
    }
}

/// Caches the words of the vocabulary's entries at these places.
fn prime(cache: &Cache, runner: &ModelRunner, places: Range<usize>, resolver: &mut Resolver) {
    let Some(table) = &*cache.table() else { return };

    let mut text = String::with_capacity(BATCH * SHORT);
    let mut spans = Vec::with_capacity(BATCH);
    for first in places.clone().step_by(BATCH) {
        text.clear();
        spans.clear();
        let tokens = runner.model().vocab().iter_from(first);
        for (token, _) in tokens.take(BATCH.min(places.end - first)) {
            let start = text.len();
            runner.alphabet().push_word_for(token, &mut text);
            if (1..=SHORT).contains(&(text.len() - start)) {
                spans.push(Span::new(start, text.len()));
            }
        }
        let words = WordList::new(&text, &spans);
        // A word that the model refuses will be refused again if a text has it.
        let _ = vectorized(
            #[inline(always)]
            || resolver.resolve_and_keep_all(table, runner, words),
        );
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::model::Model;
    use crate::spec;
    use crate::text::Alphabet;

    #[test]
    fn small_calls_prime_in_steps_and_a_large_one_at_once() {
        const LEN: usize = 50_000;
        let vocab = spec::Vocab::from_list((0..LEN).map(|id| id.to_string())).unwrap();
        let spec = spec::Model::WordLevel(spec::WordLevel {
            vocab: Arc::new(vocab),
            unk_token: "0".into(),
        });
        let model = Arc::new(Model::new(&spec).unwrap());
        let runner = ModelRunner::fast(model, Alphabet::Plain, None).unwrap();
        let cache = Cache::new(128 << 20);
        let priming = Priming::new(&runner, 128 << 20);
        let resolver = &mut Resolver::default();

        priming.advance_if_due(&cache, &runner, 10, resolver);
        assert_eq!(cache.len(), 0);
        priming.advance(&cache, &runner, LEN, 5000, resolver);
        let before = cache.len();
        priming.advance_if_due(&cache, &runner, 10, resolver);
        assert_eq!(cache.len(), before + policy::PRIMING_STEP);
        priming.advance_if_due(&cache, &runner, 10_000, resolver);
        // A few may find no free slot.
        assert!(cache.len().abs_diff(LEN) < 100);
    }
}
