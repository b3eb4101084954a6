//! Running the model on words that are not yet written in its alphabet.
//!
//! Each model has a fast path that takes many words at once, so that their waits for memory
//! overlap. A word that a fast path can't take goes to the model's definition.
//!
//! The alphabet is put off to here so that the words which hit the cache, 98 in 100 in English, are
//! never spelled.

use std::sync::Arc;

use super::cache::policy;
use super::tokens::{Tokens, UNMAPPED, Wanted};
use crate::model::bpe::BatchMerger;
use crate::model::unigram::{carried, long_word};
use crate::model::{BytePairs, Model, ModelBuffers, Token, TokenRange, Unigram, WordTokens};
use crate::text::{Alphabet, WordList};
use crate::{Result, Span};

/// A model with its alphabet. Spans count a word's own bytes, and a token that holds only the
/// alphabet's prefix has an empty one.
pub struct ModelRunner {
    model: Arc<Model>,
    alphabet: Alphabet,
    is_fast: bool,
    batch: Option<BatchMerger>,
    /// Where pieces are cut into fragments, if they are.
    byte_pairs: Option<BytePairs>,
}

#[derive(Default)]
pub struct RunnerBuffers {
    model: ModelBuffers,
    spelled: String,
    /// For each spelled byte, the word's byte that it stands for.
    sources: Vec<u32>,
    path: Vec<Token>,
}

impl RunnerBuffers {
    /// Says whether the model's tables are likely to be out of the CPU's cache.
    #[inline]
    pub fn expect_cold_tables(&mut self, are_cold: bool) {
        self.model.tables_are_cold = are_cold;
    }
}

impl ModelRunner {
    /// Runs the model's definition on each word.
    pub fn reference(model: Arc<Model>, alphabet: Alphabet) -> Self {
        Self {
            model,
            alphabet,
            is_fast: false,
            batch: None,
            byte_pairs: None,
        }
    }

    pub fn fast(
        model: Arc<Model>,
        alphabet: Alphabet,
        byte_pairs: Option<BytePairs>,
    ) -> Result<Self> {
        let batch = model.as_bpe().map(|bpe| BatchMerger::new(bpe, alphabet));
        Ok(Self {
            batch: batch.transpose()?.flatten(),
            is_fast: true,
            byte_pairs,
            ..Self::reference(model, alphabet)
        })
    }

    #[inline]
    pub fn model(&self) -> &Model {
        &self.model
    }

    #[inline]
    pub fn alphabet(&self) -> Alphabet {
        self.alphabet
    }

    #[inline]
    pub fn byte_pairs(&self) -> Option<&BytePairs> {
        self.byte_pairs.as_ref()
    }

    /// Whether the model takes many words at once.
    pub fn is_batched(&self) -> bool {
        match *self.model {
            Model::Bpe(_) => self.batch.is_some(),
            Model::WordPiece(_) => self.is_fast && self.alphabet == Alphabet::Plain,
            Model::Unigram(_) | Model::WordLevel(_) => true,
            Model::Segmented(_) => false,
        }
    }

    /// Whether a long word is worth caching. WordPiece works one out about as fast as it is found.
    #[inline]
    pub fn is_slower_than_cache(&self) -> bool {
        !matches!(*self.model, Model::WordPiece(_))
    }

    /// Whether a very long word may go to the model in parts.
    pub(super) fn takes_long_words_in_parts(&self) -> bool {
        match &*self.model {
            _ if !self.is_fast => false,
            Model::Bpe(bpe) => bpe.merges_parts_alike() && !self.alphabet.adds_prefix(),
            Model::Unigram(unigram) => !unigram.samples(),
            _ => false,
        }
    }

    /// The model, if it has a score to carry from fragment to fragment.
    #[inline]
    pub fn carried(&self) -> Option<&Unigram> {
        match &*self.model {
            Model::Unigram(unigram) if self.byte_pairs.is_some() => Some(unigram),
            _ => None,
        }
    }

    pub(super) fn build_late_tables(&self) {
        if let Some((batch, bpe)) = self.batch.as_ref().zip(self.model.as_bpe()) {
            batch.build_late_tables(bpe);
        }
    }

    /// Adds the words' tokens to `out`, and sets each one's range of them. No word is empty.
    pub(super) fn tokenize(
        &self,
        words: WordList<'_>,
        buffers: &mut RunnerBuffers,
        out: &mut WordTokens,
        ranges: &mut Vec<TokenRange>,
    ) -> Result<()> {
        ranges.clear();
        ranges.resize(words.spans.len(), TokenRange::Missing);
        match (&*self.model, &self.batch) {
            (Model::Unigram(unigram), _) => {
                return self.through_lattice(unigram, words, buffers, out, ranges);
            }
            (Model::Bpe(bpe), Some(batch)) => {
                batch.tokenize(bpe, words, &mut buffers.model, out, ranges);
            }
            (Model::WordPiece(pieces), _) if self.is_batched() => {
                pieces.tokenize_all(words, buffers.model.tables_are_cold, out, ranges);
            }
            _ => {}
        }
        if ranges.contains(&TokenRange::Missing) {
            self.by_definition(words, buffers, out, ranges)?;
        }
        Ok(())
    }

    pub(super) fn tokenize_one(
        &self,
        word: &str,
        buffers: &mut RunnerBuffers,
    ) -> Result<Vec<Token>> {
        let mut out = WordTokens::default();
        let mut ranges = Vec::new();
        let whole = [Span::new(0, word.len())];
        self.tokenize(WordList::new(word, &whole), buffers, &mut out, &mut ranges)?;
        Ok(out.unpacked(ranges[0]))
    }

    /// Tokenizes the words that have no range yet.
    #[inline(never)]
    fn by_definition(
        &self,
        words: WordList<'_>,
        buffers: &mut RunnerBuffers,
        out: &mut WordTokens,
        ranges: &mut [TokenRange],
    ) -> Result<()> {
        for (word, range) in words.iter().zip(ranges) {
            if *range != TokenRange::Missing {
                continue;
            }
            let first = out.wide.len();
            let spelled = self.alphabet.of_word(word, &mut buffers.spelled);
            self.model
                .tokenize(spelled, &mut buffers.model, &mut out.wide)?;
            self.unspell(
                word,
                spelled.len(),
                &mut out.wide[first..],
                &mut buffers.sources,
            );
            *range = if self.is_fast {
                out.pack(first)
            } else {
                TokenRange::Wide(Span::new(first, out.wide.len()))
            };
        }
        Ok(())
    }

    /// Puts all the words in one lattice, so that their searches overlap.
    #[inline(never)]
    fn through_lattice(
        &self,
        unigram: &Unigram,
        words: WordList<'_>,
        buffers: &mut RunnerBuffers,
        out: &mut WordTokens,
        ranges: &mut [TokenRange],
    ) -> Result<()> {
        let are_fragments = self.byte_pairs.is_some();
        let lattice = &mut buffers.model.lattice;
        lattice.clear();
        for word in words.iter() {
            // A fragment too long for the cache will be worked out from the running score anyway.
            if are_fragments && !policy::is_worth_keeping(word.as_bytes()) {
                lattice.push("");
            } else {
                lattice.push(self.alphabet.of_word(word, &mut buffers.spelled));
            }
        }
        if are_fragments {
            carried::solve_with_margins(unigram, lattice)?;
        } else {
            unigram.solve(lattice, 0.0)?;
        }
        for (index, (word, range)) in words.iter().zip(ranges).enumerate() {
            let first = out.wide.len();
            if are_fragments && !carried::is_certain(unigram, lattice, index) {
                out.wide
                    .push(Token::new(carried::uncertain_id(unigram), 0, word.len()));
            } else {
                unigram.read_path(lattice, index, &mut out.wide);
                let spelled_len = lattice.word_len(index);
                self.unspell(
                    word,
                    spelled_len,
                    &mut out.wide[first..],
                    &mut buffers.sources,
                );
            }
            *range = out.pack(first);
        }
        Ok(())
    }

    /// The tokens of one fragment after a path with this `score`, which moves on past them.
    pub(super) fn continue_path<'a>(
        &self,
        unigram: &Unigram,
        word: &str,
        score: &mut f64,
        buffers: &'a mut RunnerBuffers,
    ) -> Result<&'a [Token]> {
        let lattice = &mut buffers.model.lattice;
        lattice.clear();
        lattice.push(self.alphabet.of_word(word, &mut buffers.spelled));
        unigram.solve(lattice, *score)?;
        buffers.path.clear();
        unigram.read_path(lattice, 0, &mut buffers.path);
        *score = lattice.score(0);
        self.unspell(
            word,
            lattice.word_len(0),
            &mut buffers.path,
            &mut buffers.sources,
        );
        Ok(&buffers.path)
    }

    /// Appends the tokens of [`Self::continue_path`] for the word at `place` in `text`, in a
    /// fraction of its memory.
    pub(super) fn push_long_path<const SPANS: bool>(
        &self,
        unigram: &Unigram,
        text: &str,
        place: Span,
        score: &mut f64,
        buffers: &mut RunnerBuffers,
        out: &mut Tokens,
    ) -> Result<()> {
        let word = &text[place.range()];
        let lattice = &mut buffers.model.lattice;
        lattice.clear();
        lattice.push(self.alphabet.of_word(word, &mut String::new()));
        let prefix = self.alphabet.prefix_for(word).map_or(0, char::len_utf8);
        // How many of the word's bytes begin before a spelled position, for positions that rise.
        let counter = || {
            let mut bytes = 0;
            let mut spelled = prefix;
            move |position: u32| {
                while spelled < position as usize {
                    spelled += self.alphabet.width(word.as_bytes()[bytes]);
                    bytes += 1;
                }
                bytes
            }
        };
        let [mut through_start, mut before_end] = [counter(), counter()];
        if out.wanted == Wanted::All {
            // Growing an output that is half full would hold its tokens twice.
            out.ids.try_reserve(prefix + word.len()).ok();
        }
        let first = out.ids.len();
        let mut count = 0_usize;
        long_word::solve_long(unigram, lattice, score, |Token { id, span }| {
            count += 1;
            if count.is_multiple_of(1 << 16) {
                out.keep_wanted(first);
            }
            out.ids.push(id);
            if SPANS {
                let start = through_start(span.start + 1).saturating_sub(1);
                out.spans
                    .push(Span::new(start, before_end(span.end)).shifted(place.start));
            }
        })
    }

    /// Turns spans of the spelled word into spans of `word`.
    fn unspell(
        &self,
        word: &str,
        spelled_len: usize,
        tokens: &mut [Token],
        sources: &mut Vec<u32>,
    ) {
        let prefix = self.alphabet.prefix_for(word).map_or(0, char::len_utf8);
        // Mostly no byte but the first gets wider, and then positions follow by subtraction.
        let first_byte = word.bytes().next();
        let extra = first_byte.map_or(0, |byte| self.alphabet.width(byte) - 1);
        sources.clear();
        if spelled_len != prefix + extra + word.len() {
            for (byte, at) in word.bytes().zip(0..) {
                sources.extend(std::iter::repeat_n(at, self.alphabet.width(byte)));
            }
        }
        let source = |at: u32| match sources.get(at as usize) {
            Some(&source) => source,
            None => at.saturating_sub(extra as u32),
        };
        for Token { span, .. } in tokens {
            if span.end as usize > spelled_len {
                span.start |= UNMAPPED;
                continue;
            }
            let [start, end] = [span.start, span.end].map(|at| at.saturating_sub(prefix as u32));
            *span = match end {
                0 => Span { start, end },
                _ => Span {
                    start: source(start),
                    end: source(end - 1) + 1,
                },
            };
        }
    }
}
