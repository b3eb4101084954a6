//! How many tokens a chunk may have, and counting them.

use std::ops::Range;

use brisktok_core::threads::Interrupt;
use brisktok_core::{Engine, Options};

use super::{Chunk, ChunkOptions};
use crate::{EncodeOptions, Error, Result, Tokenizer, Truncate};

pub struct ChunkBudget<'a> {
    engine: &'a Engine,
    options: Options<'a>,
    /// The tokens that the template adds.
    special: usize,
    /// What those leave for text.
    room: usize,
    overlap: usize,
}

impl<'a> ChunkBudget<'a> {
    pub fn new(
        tokenizer: &'a Tokenizer,
        chunking: &ChunkOptions,
        interrupt: Interrupt<'a>,
    ) -> Result<Self> {
        let engine = tokenizer.engine();
        if engine.spec().model.is_random() {
            return Err(Error::unsupported(
                "this model picks tokens at random, so no chunk would have a fixed count; chunk \
                 with a copy whose model has no dropout or alpha",
            ));
        }
        let mut options = tokenizer.state().options(&EncodeOptions {
            add_special_tokens: chunking.add_special_tokens,
            truncation: Some(Truncate::Off),
            ..EncodeOptions::default()
        })?;
        options.interrupt = interrupt;
        let max_tokens = chunking.max_tokens.or_else(|| model_length(tokenizer));
        let max_tokens = max_tokens.ok_or_else(|| {
            Error::invalid(
                "this tokenizer's files don't say how many tokens the model reads; give \
                 max_tokens, or load the model's folder",
            )
        })?;
        let special = engine.encode_row("", &options)?.ids().len();
        let room = max_tokens.saturating_sub(special);
        if room == 0 {
            return Err(Error::invalid(format!(
                "max_tokens is {max_tokens}, which leaves no room for text beside {special} \
                 special tokens; raise it"
            )));
        }
        let overlap = chunking.overlap;
        if overlap >= room {
            return Err(Error::invalid(format!(
                "overlap is {overlap}, but must be less than the {room} tokens of text that a \
                 chunk holds when max_tokens is {max_tokens}"
            )));
        }
        Ok(Self {
            engine,
            options,
            special,
            room,
            overlap,
        })
    }

    /// The tokens of text that a chunk can hold.
    pub fn room(&self) -> usize {
        self.room
    }

    pub fn overlap(&self) -> usize {
        self.overlap
    }

    pub fn interrupt(&self) -> Interrupt<'a> {
        self.options.interrupt
    }

    /// The tokens that `text` has as a chunk, less those that every chunk has.
    pub fn count(&self, text: &str) -> Result<usize> {
        let row = self.engine.encode_row(text, &self.options)?;
        Ok(row.ids().len().saturating_sub(self.special))
    }

    /// How many more of them `text` has than `text[..end]`, if there is a quick way to tell.
    pub fn count_growth(&self, text: &str, end: usize) -> Result<Option<isize>> {
        self.engine.count_growth(text, end, &self.options)
    }

    /// The tokens of `text` without the template.
    pub fn count_bare(&self, text: &str) -> Result<usize> {
        let mut options = self.options;
        options.add_special_tokens = false;
        Ok(self.engine.encode_row(text, &options)?.ids().len())
    }

    /// The chunk whose text has `tokens`.
    pub fn chunk(&self, span: Range<usize>, tokens: usize) -> Chunk {
        let count = tokens + self.special;
        Chunk { span, count }
    }

    pub fn tokens_of(&self, chunk: &Chunk) -> usize {
        chunk.count - self.special
    }

    pub fn too_small_for(&self, character: &str, tokens: usize) -> Error {
        Error::invalid(format!(
            "max_tokens is {}, but a chunk of just the character {character:?} has {} tokens; \
             raise it",
            self.room + self.special,
            tokens + self.special
        ))
    }
}

fn model_length(tokenizer: &Tokenizer) -> Option<usize> {
    let metadata = tokenizer.metadata();
    let length = metadata.max_seq_length.or(metadata.max_length)?;
    length.try_into().ok()
}
