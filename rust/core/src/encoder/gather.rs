//! Gathering the short stretches between added tokens, so that the word loop gets full blocks.
//!
//! Some vocabularies have an added token for each newline or indent. The loop overlaps the memory
//! fetches of a block's words, and can't do that with one line at a time.

use super::Tokens;
use super::block::{BLOCK, Workspace, known_token};
use super::fragments;
use super::words::Words;
use crate::{Result, Span};

/// A stretch of more bytes than this fills blocks well enough by itself.
const SHORT_STRETCH: usize = 1024;

/// Words whose ids are still to be appended.
#[derive(Default)]
pub struct Gathered {
    text: String,
    words: Vec<Span>,
    /// Set by the first added token, so that a text without any is never copied.
    is_gathering: bool,
}

impl Gathered {
    pub fn reset(&mut self) {
        self.text.clear();
        self.words.clear();
        self.is_gathering = false;
    }

    pub fn add_token(
        &mut self,
        id: u32,
        model: &Words,
        space: &mut Workspace,
        out: &mut Tokens,
    ) -> Result<()> {
        match known_token(id).filter(|_| (1..BLOCK * 3 / 4).contains(&self.words.len())) {
            Some(word) => self.words.push(word),
            None => {
                self.flush(model, space, out)?;
                out.ids.push(id);
            }
        }
        self.is_gathering = model.speller.carried().is_none();
        Ok(())
    }

    pub fn add_pieces(
        &mut self,
        (text, pieces): (&str, &[Span]),
        model: &Words,
        space: &mut Workspace,
        out: &mut Tokens,
    ) -> Result<()> {
        if !self.is_gathering || text.len() > SHORT_STRETCH {
            self.flush(model, space, out)?;
            return model.encode::<false>(text, pieces, space, out);
        }
        let shift = self.text.len() as u32;
        self.text.push_str(text);
        for piece in pieces.iter().map(|piece| piece.shifted(shift)) {
            match &model.byte_pairs {
                Some(pairs) => fragments::cut(pairs, &self.text, piece, &mut self.words),
                None => self.words.push(piece),
            }
        }
        Ok(())
    }

    #[inline]
    pub fn flush(&mut self, model: &Words, space: &mut Workspace, out: &mut Tokens) -> Result<()> {
        if !self.words.is_empty() {
            model.encode_words::<false>(&self.text, &self.words, space, out)?;
        }
        self.reset();
        Ok(())
    }
}
