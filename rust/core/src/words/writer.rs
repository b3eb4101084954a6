//! Writing words' tokens to an output, by way of the queue.
//!
//! It decides when the queue is emptied, and holds one table from a word's look-up until its miss
//! is stored.

use super::cache::HeldTable;
use super::probe::BLOCK;
use super::queue::Queue;
use super::resolve::Resolver;
use super::runner::{ModelRunner, RunnerBuffers};
use super::tokens::Tokens;
use super::word_encoder::WordEncoder;
use crate::model::ID_MASK;
use crate::simd::vectorized;
use crate::text::WordList;
use crate::{Result, Span};

/// Buffers that a thread reuses from text to text.
#[derive(Default)]
pub struct WordBuffers {
    queue: Queue,
    resolver: Resolver,
    spare_spans: Vec<Span>,
    spare_tokens: Tokens,
}

/// Appends tokens to one output. They may wait in the queue until [`Self::flush`].
///
/// With `SPANS`, a token's span is the bytes that it covers in its word's text, and the queue must
/// be flushed before the text changes.
pub struct WordWriter<'a> {
    encoder: &'a WordEncoder,
    buffers: &'a mut WordBuffers,
    /// Held from the first word that is added until the flush, since taking it is slow.
    table: Option<HeldTable>,
    out: &'a mut Tokens,
}

impl<'a> WordWriter<'a> {
    #[inline]
    pub fn new(
        encoder: &'a WordEncoder,
        buffers: &'a mut WordBuffers,
        out: &'a mut Tokens,
    ) -> Self {
        // An error may have left something behind.
        buffers.queue.clear();
        Self {
            encoder,
            buffers,
            table: None,
            out,
        }
    }

    /// A writer to another output, once this one has been flushed.
    pub fn redirect<'b>(&'b mut self, out: &'b mut Tokens) -> Result<WordWriter<'b>> {
        self.flush::<false>()?;
        Ok(WordWriter::new(self.encoder, self.buffers, out))
    }

    #[inline]
    pub fn runner(&self) -> &'a ModelRunner {
        self.encoder.runner()
    }

    /// The output, which lacks what is still queued.
    #[inline]
    pub fn out(&mut self) -> &mut Tokens {
        self.out
    }

    /// The output, with all that was added so far. Only ids can be waiting here.
    #[inline]
    pub fn flushed(&mut self) -> Result<&mut Tokens> {
        self.flush::<false>()?;
        Ok(self.out)
    }

    /// A buffer to take and give back.
    pub(super) fn spare_spans(&mut self) -> &mut Vec<Span> {
        &mut self.buffers.spare_spans
    }

    /// Likewise.
    pub(super) fn spare_tokens(&mut self) -> &mut Tokens {
        &mut self.buffers.spare_tokens
    }

    /// The output, with the buffers to run the model by hand.
    pub(super) fn out_and_buffers(&mut self) -> (&mut Tokens, &mut RunnerBuffers) {
        (self.out, self.buffers.resolver.runner_buffers())
    }

    #[inline]
    pub(super) fn push_words<const SPANS: bool>(&mut self, words: WordList<'_>) -> Result<()> {
        for block in words.spans.chunks(BLOCK) {
            let block = WordList::new(words.text, block);
            if self.buffers.queue.is_full() {
                self.flush::<SPANS>()?;
            }
            match &**self.table.get_or_insert_with(|| self.encoder.table()) {
                Some(table) => self.buffers.queue.push_words::<SPANS>(table, block),
                None => self.push_uncached::<SPANS>(block)?,
            }
        }
        Ok(())
    }

    /// Nothing waits in the queue when there is no cache.
    #[inline(never)]
    fn push_uncached<const SPANS: bool>(&mut self, words: WordList<'_>) -> Result<()> {
        let resolver = &mut self.buffers.resolver;
        resolver.resolve_uncached(self.encoder.runner(), words)?;
        let (resolved, ranges) = resolver.results();
        for (&word, &range) in words.spans.iter().zip(ranges) {
            self.out.push_word::<SPANS>(resolved, range, word);
        }
        Ok(())
    }

    /// Adds a token that is known already, with no span.
    #[inline]
    pub fn push_id(&mut self, id: u32) -> Result<()> {
        if self.buffers.queue.is_full() || id > ID_MASK {
            self.flush::<false>()?;
        }
        if self.buffers.queue.is_empty() {
            self.out.ids.push(id);
        } else {
            self.buffers.queue.push_id(id);
        }
        Ok(())
    }

    /// Notes in the output's `row_ends` how many tokens there are up to here.
    #[inline]
    pub fn end_row(&mut self) {
        if self.buffers.queue.is_empty() {
            self.out.row_ends.push(self.out.ids.len());
        } else {
            self.buffers.queue.end_row();
        }
    }

    /// Appends all that is queued.
    #[inline]
    pub fn flush<const SPANS: bool>(&mut self) -> Result<()> {
        if self.buffers.queue.is_empty() {
            return Ok(());
        }
        self.empty_queue::<SPANS>()
    }

    fn empty_queue<const SPANS: bool>(&mut self) -> Result<()> {
        let WordBuffers {
            queue, resolver, ..
        } = self.buffers;
        if let Some(Some(table)) = self.table.take().as_deref()
            && queue.has_deferred_words()
        {
            let words = queue.deferred_words()?;
            self.encoder.resolve(table, words, queue.len(), resolver)?;
        }
        let (resolved, ranges) = resolver.results();
        vectorized(
            #[inline(always)]
            || queue.empty_into::<SPANS>(resolved, ranges, self.out),
        );
        Ok(())
    }
}
