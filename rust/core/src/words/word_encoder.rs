//! What all threads share to encode words.

use super::cache::{Cache, HeldTable, WordTable};
use super::priming::Priming;
use super::resolve::Resolver;
use super::runner::ModelRunner;
use crate::Result;
use crate::simd::vectorized;
use crate::text::WordList;

/// A model with its cache.
pub struct WordEncoder {
    runner: ModelRunner,
    cache: Cache,
    priming: Priming,
}

impl WordEncoder {
    /// A `cache_limit` of zero turns the cache off.
    pub fn new(runner: ModelRunner, cache_limit: usize) -> Self {
        Self {
            priming: Priming::new(&runner, cache_limit),
            cache: Cache::new(cache_limit),
            runner,
        }
    }

    #[inline]
    pub fn runner(&self) -> &ModelRunner {
        &self.runner
    }

    pub fn has_cache(&self) -> bool {
        self.cache.table().is_some()
    }

    pub fn cache_size(&self) -> usize {
        self.cache.bytes()
    }

    /// Does now the one-time work that would otherwise pause some later call.
    pub fn warm_up(&self) {
        self.runner.build_late_tables();
        self.priming.warm_up(&self.cache, &self.runner);
    }

    #[inline]
    pub(super) fn table(&self) -> HeldTable {
        self.cache.table()
    }

    /// Works out the tokens of the deferred `words` among about `batch_len` words.
    #[inline(always)]
    pub(super) fn resolve(
        &self,
        table: &WordTable,
        words: WordList<'_>,
        batch_len: usize,
        resolver: &mut Resolver,
    ) -> Result<()> {
        self.priming
            .advance_if_due(&self.cache, &self.runner, batch_len, resolver);
        vectorized(
            #[inline(always)]
            || resolver.resolve(table, &self.runner, words, batch_len),
        )?;
        self.cache.make_room(table, batch_len);
        Ok(())
    }
}
