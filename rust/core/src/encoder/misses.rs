//! Running the model on unspelled words.

use std::sync::Arc;

use crate::model::bpe::Batch;
use crate::model::{self, Model, Token};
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
}

/// The tokens of some words. Spans count a word's unspelled bytes, and a token that holds only the
/// prefix has an empty one.
#[derive(Default)]
pub struct Tokenized {
    tokens: Vec<Token>,
    ranges: Vec<Span>,
    model: model::Workspace,
    spelled: String,
    sources: Vec<u32>,
}

impl Tokenized {
    #[inline(always)]
    pub fn of_word(&self, word: usize) -> &[Token] {
        &self.tokens[self.ranges[word].range()]
    }
}

impl Speller {
    /// Runs the model's definition on each word.
    pub fn general(model: Arc<Model>, spelling: Spelling) -> Self {
        Self { model, spelling, batch: None }
    }

    pub fn tuned(model: Arc<Model>, spelling: Spelling) -> Result<Self> {
        let batch = model.as_bpe().map(|bpe| Batch::new(bpe, spelling)).transpose()?.flatten();
        Ok(Self { batch, ..Self::general(model, spelling) })
    }

    pub fn tokenize(&self, text: &str, words: &[Span], out: &mut Tokenized) -> Result<()> {
        out.tokens.clear();
        out.ranges.clear();
        if let Some((batch, bpe)) = self.batch.as_ref().zip(self.model.as_bpe()) {
            batch.tokenize(
                bpe,
                (text, words),
                &mut out.model.bpe,
                (&mut out.tokens, &mut out.ranges),
            );
        }
        out.ranges.resize(words.len(), Span::default());
        for (word, range) in words.iter().zip(&mut out.ranges).filter(|(_, range)| range.is_empty())
        {
            let (word, first) = (&text[word.range()], out.tokens.len());
            let spelled = self.spelling.of_word(word, &mut out.spelled);
            self.model.tokenize(spelled, &mut out.model, &mut out.tokens)?;
            self.unspell(word, spelled.len(), &mut out.tokens[first..], &mut out.sources);
            *range = Span::new(first, out.tokens.len());
        }
        Ok(())
    }

    fn unspell(
        &self,
        word: &str,
        spelled_len: usize,
        tokens: &mut [Token],
        sources: &mut Vec<u32>,
    ) {
        let prefix = self.spelling.prefix_for(word).map_or(0, char::len_utf8);
        let has_wide_bytes = spelled_len != prefix + word.len();
        if has_wide_bytes {
            sources.clear();
            for (byte, at) in word.bytes().zip(0..) {
                sources.extend(std::iter::repeat_n(at, self.spelling.width(byte)));
            }
        }
        for Token { span, .. } in tokens {
            if span.end as usize > spelled_len {
                span.start |= STRAY;
                continue;
            }
            let [start, end] = [span.start, span.end].map(|at| at.saturating_sub(prefix as u32));
            *span = match has_wide_bytes && end > 0 {
                true => Span { start: sources[start as usize], end: sources[end as usize - 1] + 1 },
                false => Span { start, end },
            };
        }
    }
}
