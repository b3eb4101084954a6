//! From pieces to tokens: the cache, with the model behind it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::block::{BLOCK, Workspace, push_tokens};
use super::misses::Speller;
use super::{Tokens, fragments};
use crate::cache::{Cache, Table};
use crate::model::{BytePairs, Model};
use crate::simd::vectorized;
use crate::text::Spelling;
use crate::{Result, Span};

/// The model's side of the pipeline.
pub struct Words {
    pub speller: Speller,
    pub cache: Cache,
    pub is_primed: AtomicBool,
    /// Where pieces can be cut further, if the pre-tokenizer leaves them long.
    pub byte_pairs: Option<BytePairs>,
}

impl Words {
    /// No cache and no shortcut: the definition that the tests compare with.
    #[cfg(any(test, fuzzing))]
    pub fn general(model: Arc<Model>) -> Self {
        Self {
            speller: Speller::general(model, Spelling::Plain),
            cache: Cache::new(0),
            is_primed: false.into(),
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
            speller: Speller::tuned(model, spelling, byte_pairs.is_some())?,
            cache: Cache::new(cache_limit),
            is_primed: false.into(),
            byte_pairs,
        })
    }

    /// Appends the ids of the pieces of `text`, and with `SPANS` the bytes that each covers.
    pub fn encode<const SPANS: bool>(
        &self,
        text: &str,
        pieces: &[Span],
        space: &mut Workspace,
        out: &mut Tokens,
    ) -> Result<()> {
        let Some(pairs) = &self.byte_pairs else {
            return self.encode_words::<SPANS>(text, pieces, space, out);
        };
        let mut fragments = std::mem::take(&mut space.fragments);
        for &piece in pieces {
            fragments.clear();
            fragments::cut(pairs, text, piece, &mut fragments);
            match self.speller.carried() {
                Some(unigram) => {
                    self.encode_carried::<SPANS>(unigram, (text, &fragments), space, out)?
                }
                None => self.encode_words::<SPANS>(text, &fragments, space, out)?,
            }
        }
        space.fragments = fragments;
        Ok(())
    }

    pub(super) fn encode_words<const SPANS: bool>(
        &self,
        text: &str,
        words: &[Span],
        space: &mut Workspace,
        out: &mut Tokens,
    ) -> Result<()> {
        let mut words_seen = 0;
        for block in words.chunks(BLOCK) {
            match &*self.cache.table() {
                Some(table) => {
                    self.encode_block::<SPANS>(table, text, block, space, out)?;
                    words_seen = table.len();
                }
                None => self.encode_uncached::<SPANS>(text, block, space, out)?,
            }
        }
        self.prime_if_busy(words_seen);
        Ok(())
    }

    fn encode_uncached<const SPANS: bool>(
        &self,
        text: &str,
        words: &[Span],
        space: &mut Workspace,
        out: &mut Tokens,
    ) -> Result<()> {
        for run in words.chunk_by(|first, second| first.is_empty() == second.is_empty()) {
            if run[0].is_empty() {
                out.ids.extend(run.iter().map(|known| known.start));
                continue;
            }
            self.speller.tokenize(text, run, &mut space.tokenized)?;
            for (index, &word) in run.iter().enumerate() {
                push_tokens::<SPANS>(space.tokenized.of_word(index), word, &mut space.strays, out);
            }
        }
        Ok(())
    }

    fn encode_block<const SPANS: bool>(
        &self,
        table: &Table,
        text: &str,
        words: &[Span],
        space: &mut Workspace,
        out: &mut Tokens,
    ) -> Result<()> {
        let (easy, hard) = vectorized(
            #[inline(always)]
            || space.serve_easy::<SPANS>(table, text.as_bytes(), words),
        );
        vectorized(
            #[inline(always)]
            || {
                space.look_up_hard(table, text.as_bytes(), words, hard);
                if !space.missed_words.is_empty() {
                    self.speller.tokenize(text, &space.missed_words, &mut space.tokenized)?;
                    space.remember(table, text.as_bytes());
                    self.cache.make_room(table);
                }
                space.merge::<SPANS>(words, easy, hard, out);
                Ok(())
            },
        )
    }
}
