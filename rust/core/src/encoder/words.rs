//! From pieces to tokens: the cache, with the model behind it.

use std::sync::Arc;

use super::easy_words::BLOCK;
use super::hard_words::HardWords;
use super::misses::Speller;
use super::output::push_share;
use super::priming::Priming;
use super::queue::Queue;
use super::{Tokens, fragments};
use crate::cache::{Cache, HeldTable, Table};
use crate::model::{BytePairs, ID_MASK, Model};
use crate::simd::vectorized;
use crate::text::Spelling;
use crate::{Error, Result, Span};

/// Buffers that a thread reuses. While its queue holds anything, it serves one output alone.
#[derive(Default)]
pub struct Workspace {
    pub queue: Queue,
    /// Held from the first word that is added until the flush, since taking it is slow.
    table: Option<HeldTable>,
    pub hard: HardWords,
    pub carried: Tokens,
    fragments: Vec<Span>,
}

impl Workspace {
    /// Lets go of the table, and drops whatever the last text left behind, even after an error.
    #[inline]
    pub fn reset(&mut self) {
        self.table = None;
        self.queue.clear();
        self.queue.row_ends.clear();
        self.queue.strays.clear();
    }
}

/// The model's side of the pipeline.
pub struct Words {
    pub speller: Speller,
    pub cache: Cache,
    pub priming: Priming,
    /// Where pieces can be cut further, if the pre-tokenizer leaves them long.
    pub byte_pairs: Option<BytePairs>,
}

impl Words {
    /// No cache and no shortcut: the definition that the tests compare with.
    #[cfg(any(test, feature = "testing"))]
    pub fn general(model: Arc<Model>) -> Self {
        Self {
            speller: Speller::general(model, Spelling::Plain),
            cache: Cache::new(0),
            priming: Priming::default(),
            byte_pairs: None,
        }
    }

    pub fn new(
        model: Arc<Model>,
        spelling: Spelling,
        cuts_pieces: bool,
        cache_limit: usize,
    ) -> Result<Self> {
        let byte_pairs = cuts_pieces.then(|| model.byte_pairs(spelling)).flatten();
        Ok(Self {
            priming: Priming::new(model.vocab().len(), cache_limit),
            speller: Speller::tuned(model, spelling, byte_pairs.is_some())?,
            cache: Cache::new(cache_limit),
            byte_pairs,
        })
    }

    /// Adds the ids of the pieces of `text`, and with `SPANS` the bytes that each covers. They may
    /// not reach `out` before [`Self::flush`].
    pub fn add_pieces<const SPANS: bool>(
        &self,
        (text, pieces): (&str, &[Span]),
        space: &mut Workspace,
        out: &mut Tokens,
    ) -> Result<()> {
        let Some(pairs) = &self.byte_pairs else {
            return self.add_words::<SPANS>((text, pieces), space, out);
        };
        let mut fragments = std::mem::take(&mut space.fragments);
        for &piece in pieces {
            fragments.clear();
            fragments::cut(pairs, text, piece, &mut fragments);
            match self.speller.carried() {
                Some(unigram) => {
                    self.flush::<SPANS>(space, out)?;
                    self.encode_carried::<SPANS>(unigram, (text, &fragments), space, out)?
                }
                None => self.add_words::<SPANS>((text, &fragments), space, out)?,
            }
        }
        space.fragments = fragments;
        Ok(())
    }

    pub(super) fn add_words<const SPANS: bool>(
        &self,
        (text, words): (&str, &[Span]),
        space: &mut Workspace,
        out: &mut Tokens,
    ) -> Result<()> {
        for block in words.chunks(BLOCK) {
            if space.queue.is_full() {
                self.flush::<SPANS>(space, out)?;
            }
            match &**space.table.get_or_insert_with(|| self.cache.table()) {
                Some(table) => space.queue.add_words::<SPANS>(table, text, block),
                None => self.encode_uncached::<SPANS>((text, block), space, out)?,
            }
        }
        Ok(())
    }

    /// Adds a token that is known already, where no spans are kept.
    #[inline]
    pub fn add_id(&self, id: u32, space: &mut Workspace, out: &mut Tokens) -> Result<()> {
        if space.queue.is_full() || id > ID_MASK {
            self.flush::<false>(space, out)?;
        }
        if space.queue.is_empty() {
            out.ids.push(id)
        } else {
            space.queue.add_id(id)
        }
        Ok(())
    }

    #[inline]
    pub fn add_ids(&self, ids: &[u32], space: &mut Workspace, out: &mut Tokens) -> Result<()> {
        ids.iter().try_for_each(|&id| self.add_id(id, space, out))
    }

    /// Notes in the queue's `row_ends`, by the next flush, how many tokens there are up to here.
    #[inline]
    pub fn end_row(&self, space: &mut Workspace, out: &Tokens) {
        if space.queue.is_empty() {
            space.queue.row_ends.push(out.ids.len())
        } else {
            space.queue.end_row()
        }
    }

    /// Appends all that was added.
    pub fn flush<const SPANS: bool>(&self, space: &mut Workspace, out: &mut Tokens) -> Result<()> {
        let Workspace {
            queue, hard, table, ..
        } = space;
        hard.shares.clear();
        if let Some(Some(table)) = table.take().as_deref()
            && !queue.hard_words().1.is_empty()
        {
            let (text, words) = queue.hard_words();
            let text = simdutf8::basic::from_utf8(text)
                .map_err(|_| Error::invalid("a word is not whole characters"))?;
            self.settle(table, (text, words), queue.len(), hard)?;
        }
        vectorized(
            #[inline(always)]
            || queue.empty_into::<SPANS>((&mut hard.tokenized.all, &hard.shares), out),
        );
        Ok(())
    }

    /// Works out the shares of the hard `words` among about `queued` words.
    #[inline(always)]
    pub(super) fn settle(
        &self,
        table: &Table,
        words: (&str, &[Span]),
        queued: usize,
        hard: &mut HardWords,
    ) -> Result<()> {
        vectorized(
            #[inline(always)]
            || hard.settle(table, &self.speller, words, queued),
        )?;
        self.cache.make_room(table);
        self.prime_if_busy(table.len(), queued);
        Ok(())
    }

    /// Nothing waits in the queue when there is no cache.
    fn encode_uncached<const SPANS: bool>(
        &self,
        (text, words): (&str, &[Span]),
        space: &mut Workspace,
        out: &mut Tokens,
    ) -> Result<()> {
        let tokenized = &mut space.hard.tokenized;
        tokenized.all.clear();
        self.speller.tokenize(text, words, tokenized)?;
        for (&word, &share) in words.iter().zip(&tokenized.shares) {
            push_share::<SPANS>((&tokenized.all, share), word, &mut space.queue.strays, out);
        }
        Ok(())
    }
}
