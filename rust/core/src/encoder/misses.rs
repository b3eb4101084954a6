//! Running the model on unspelled words.

use std::sync::Arc;

use crate::cache::is_worth_keeping;
use crate::model::bpe::Batch;
use crate::model::{self, Model, Share, Token, Unigram, WordTokens};
use crate::text::Spelling;
use crate::{Result, Span};

/// Set in the start of a span that reaches past its word. The reference leaves such a span as the
/// model gave it, and reads it as bytes of the original text.
pub const STRAY: u32 = 1 << 31;

/// A model, with the spelling that its words still need.
pub struct Speller {
    pub model: Arc<Model>,
    pub spelling: Spelling,
    batch: Option<Batch>,
    is_tuned: bool,
    /// Whether the words are fragments of a longer piece.
    has_fragments: bool,
}

/// The tokens of some words. Spans count a word's unspelled bytes, and a token that holds only the
/// prefix has an empty one.
#[derive(Default)]
pub struct Tokenized {
    pub all: WordTokens,
    /// Those of the words last given to the model.
    pub shares: Vec<Share>,
    pub model: model::Workspace,
    spelled: String,
    sources: Vec<u32>,
}

impl Speller {
    /// Runs the model's definition on each word.
    pub fn general(model: Arc<Model>, spelling: Spelling) -> Self {
        Self {
            model,
            spelling,
            batch: None,
            is_tuned: false,
            has_fragments: false,
        }
    }

    pub fn tuned(model: Arc<Model>, spelling: Spelling, has_fragments: bool) -> Result<Self> {
        let batch = model
            .as_bpe()
            .map(|bpe| Batch::new(bpe, spelling))
            .transpose()?
            .flatten();
        Ok(Self {
            batch,
            is_tuned: true,
            has_fragments,
            ..Self::general(model, spelling)
        })
    }

    /// Adds the words' tokens to `out`. No word is empty.
    pub fn tokenize(&self, text: &str, words: &[Span], out: &mut Tokenized) -> Result<()> {
        out.shares.clear();
        out.shares.resize(words.len(), Share::Missing);
        let results = (&mut out.all, out.shares.as_mut_slice());
        match (&*self.model, &self.batch) {
            (Model::Unigram(unigram), _) => return self.through_lattice(unigram, text, words, out),
            (Model::Bpe(bpe), Some(batch)) => {
                batch.tokenize(bpe, (text, words), &mut out.model, results)
            }
            (Model::WordPiece(pieces), _) if self.is_tuned && self.spelling == Spelling::Plain => {
                pieces.tokenize_all((text.as_bytes(), words), out.model.is_cold, results);
            }
            _ => {}
        }
        if out.shares.contains(&Share::Missing) {
            self.by_definition(text, words, out)
        } else {
            Ok(())
        }
    }

    /// Tokenizes the words that have no share yet.
    #[inline(never)]
    fn by_definition(&self, text: &str, words: &[Span], out: &mut Tokenized) -> Result<()> {
        for (word, share) in words
            .iter()
            .zip(&mut out.shares)
            .filter(|(_, share)| **share == Share::Missing)
        {
            let (word, first) = (&text[word.range()], out.all.tokens.len());
            let spelled = self.spelling.of_word(word, &mut out.spelled);
            self.model
                .tokenize(spelled, &mut out.model, &mut out.all.tokens)?;
            self.unspell(
                word,
                spelled.len(),
                &mut out.all.tokens[first..],
                &mut out.sources,
            );
            *share = if self.is_tuned {
                out.all.pack(first)
            } else {
                Share::Tokens(Span::new(first, out.all.tokens.len()))
            };
        }
        Ok(())
    }

    /// Whether a long word is worth caching. WordPiece works one out about as fast as it is found.
    pub fn is_slower_than_cache(&self) -> bool {
        !matches!(*self.model, Model::WordPiece(_))
    }

    /// Puts all the words in one lattice, so that their searches overlap.
    #[inline(never)]
    fn through_lattice(
        &self,
        unigram: &Unigram,
        text: &str,
        words: &[Span],
        out: &mut Tokenized,
    ) -> Result<()> {
        let Tokenized {
            all,
            shares,
            model: model::Workspace { lattice, .. },
            spelled,
            sources,
        } = out;
        lattice.clear();
        for word in words {
            // A fragment too long for the cache will be worked out from the running score anyway.
            let is_skipped =
                self.has_fragments && !is_worth_keeping(&text.as_bytes()[word.range()]);
            lattice.push(if is_skipped {
                ""
            } else {
                self.spelling.of_word(&text[word.range()], spelled)
            });
        }
        if self.has_fragments {
            unigram.solve_with_margins(lattice)?
        } else {
            unigram.solve(lattice, 0.0)?
        }
        for (index, (word, share)) in words.iter().zip(shares).enumerate() {
            let (first, tokens) = (all.tokens.len(), &mut all.tokens);
            if self.has_fragments && !unigram.is_certain(lattice, index) {
                tokens.push(Token::new(unigram.uncertain_id(), 0, word.len()));
            } else {
                unigram.read_path(lattice, index, tokens);
                self.unspell(
                    &text[word.range()],
                    lattice.word_len(index),
                    &mut tokens[first..],
                    sources,
                );
            }
            *share = all.pack(first);
        }
        Ok(())
    }

    /// The model, if it has a score to carry from fragment to fragment.
    pub fn carried(&self) -> Option<&Unigram> {
        match &*self.model {
            Model::Unigram(unigram) if self.has_fragments => Some(unigram),
            _ => None,
        }
    }

    /// The tokens of one fragment after a path with this `score`.
    pub fn continue_path<'a>(
        &self,
        unigram: &Unigram,
        word: &str,
        score: &mut f64,
        out: &'a mut Tokenized,
    ) -> Result<&'a [Token]> {
        let tokens = &mut out.all.tokens;
        tokens.clear();
        let lattice = &mut out.model.lattice;
        lattice.clear();
        lattice.push(self.spelling.of_word(word, &mut out.spelled));
        unigram.solve(lattice, *score)?;
        unigram.read_path(lattice, 0, tokens);
        *score = lattice.score(0);
        self.unspell(word, lattice.word_len(0), tokens, &mut out.sources);
        Ok(tokens)
    }

    fn unspell(
        &self,
        word: &str,
        spelled_len: usize,
        tokens: &mut [Token],
        sources: &mut Vec<u32>,
    ) {
        let prefix = self.spelling.prefix_for(word).map_or(0, char::len_utf8);
        // Mostly no byte but the first gets wider, and then positions follow by subtraction.
        let extra = word
            .bytes()
            .next()
            .map_or(0, |first| self.spelling.width(first) - 1);
        sources.clear();
        if spelled_len != prefix + extra + word.len() {
            for (byte, at) in word.bytes().zip(0..) {
                sources.extend(std::iter::repeat_n(at, self.spelling.width(byte)));
            }
        }
        let source = |at: u32| {
            sources
                .get(at as usize)
                .copied()
                .unwrap_or(at.saturating_sub(extra as u32))
        };
        for Token { span, .. } in tokens {
            if span.end as usize > spelled_len {
                span.start |= STRAY;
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
