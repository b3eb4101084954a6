//! How many tokens a chunk may have, and counting them.

use brisktok_core::threads::Interrupt;
use brisktok_core::{Engine, OffsetUnit, Options, Span};

use super::ChunkOptions;
use crate::{EncodeOptions, Error, Result, Tokenizer, Truncate};

pub struct Budget<'a> {
    engine: &'a Engine,
    options: Options<'a>,
    max_tokens: usize,
    /// What the special tokens leave for text.
    room: usize,
    overlap: usize,
}

impl<'a> Budget<'a> {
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
        options.offset_unit = OffsetUnit::Chars;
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
            max_tokens,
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

    /// The tokens of `text` as a chunk.
    pub fn count(&self, text: &str) -> Result<usize> {
        Ok(self.engine.encode_row(text, &self.options)?.ids().len())
    }

    /// By how many tokens a chunk's count is over.
    pub fn excess(&self, count: usize) -> usize {
        count.saturating_sub(self.max_tokens)
    }

    /// The tokens of `text` without the template's.
    pub fn count_bare(&self, text: &str) -> Result<usize> {
        Ok(self.engine.encode_row(text, &self.bare())?.ids().len())
    }

    /// The characters of each token of `text`, without the template's.
    pub fn spans(&self, text: &str) -> Result<Vec<Span>> {
        let flat = self.engine.encode_flat(&[text.into()], &self.bare(), true);
        Ok(flat?.offsets.unwrap_or_default())
    }

    pub fn too_small_for(&self, character: &str, count: usize) -> Error {
        Error::invalid(format!(
            "max_tokens is {}, but a chunk of just the character {character:?} has {count} \
             tokens; raise it",
            self.max_tokens
        ))
    }

    fn bare(&self) -> Options<'a> {
        let mut options = self.options;
        options.add_special_tokens = false;
        options
    }
}

fn model_length(tokenizer: &Tokenizer) -> Option<usize> {
    let metadata = tokenizer.metadata();
    let length = metadata.max_seq_length.or(metadata.max_length)?;
    length.try_into().ok()
}
