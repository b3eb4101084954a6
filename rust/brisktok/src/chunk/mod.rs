//! Cutting documents into chunks that fit a token budget.
//!
//! One encoding with offsets says about how far each chunk can reach (`token_map`). The strongest
//! boundary before that is looked for backwards, so most text is never segmented (`boundaries`,
//! `markdown`). The chunk is then encoded alone, and cut again if it is over (`cutter`). So a count
//! rests on no property of the pipeline, and is cheap because the chunk's words were just cached.

mod boundaries;
mod budget;
mod cut;
mod cutter;
mod lines;
mod markdown;
mod sentences;
#[cfg(all(test, feature = "internals"))]
mod tests;
mod token_map;

use std::ops::Range;

use brisktok_core::threads::{Interrupt, map_rows};
use brisktok_core::{OffsetUnit, Text};

use crate::{Result, Tokenizer};
use budget::Budget;
use cutter::Cutter;

/// How [`Tokenizer::chunk`] cuts a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChunkOptions {
    /// The most tokens in a chunk. By default it is the length that the model reads: the
    /// metadata's `max_seq_length`, or else its `max_length`.
    pub max_tokens: Option<usize>,
    /// The most tokens that a chunk shares with the one before. None by default.
    pub overlap: usize,
    /// Whether to prefer headings, and keep code blocks, tables and list items whole if they fit.
    pub markdown: bool,
    /// Whether the template's special tokens count, as they do by default.
    pub add_special_tokens: bool,
    /// What spans count. Bytes by default.
    pub offset_unit: OffsetUnit,
}

impl Default for ChunkOptions {
    fn default() -> Self {
        Self {
            max_tokens: None,
            overlap: 0,
            markdown: false,
            add_special_tokens: true,
            offset_unit: OffsetUnit::Bytes,
        }
    }
}

/// A part of a text. It is never blank, and has no whitespace at its ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chunk {
    /// Where it is in its text, in [`ChunkOptions::offset_unit`].
    pub span: Range<usize>,
    /// How many tokens it has when it is encoded alone.
    pub count: usize,
}

pub(crate) fn chunk(
    tokenizer: &Tokenizer,
    text: &str,
    options: &ChunkOptions,
) -> Result<Vec<Chunk>> {
    chunk_text(text, &Budget::new(tokenizer, options, None)?, options)
}

/// [`Tokenizer::chunk_batch`], for texts in any of Python's widths.
pub fn chunk_texts(
    tokenizer: &Tokenizer,
    texts: &[Text<'_>],
    options: &ChunkOptions,
    interrupt: Interrupt<'_>,
) -> Result<Vec<Vec<Chunk>>> {
    let budget = Budget::new(tokenizer, options, interrupt)?;
    let chunk = |text: &Text<'_>| chunk_text(text.to_utf8(&mut Vec::new())?, &budget, options);
    map_rows(texts, |text| text.len(), interrupt, chunk)
}

fn chunk_text(text: &str, budget: &Budget<'_>, options: &ChunkOptions) -> Result<Vec<Chunk>> {
    let mut chunks = Cutter::new(text, budget, options.markdown).chunks()?;
    let units = |part: &str| match options.offset_unit {
        OffsetUnit::Bytes => part.len(),
        OffsetUnit::Chars => part.chars().count(),
        OffsetUnit::Utf16 => part.encode_utf16().count(),
    };
    let mut byte = 0;
    let mut unit = 0;
    for Chunk { span, .. } in &mut chunks {
        let start = match span.start < byte {
            true => unit - units(&text[span.start..byte]),
            false => unit + units(&text[byte..span.start]),
        };
        byte = span.end;
        unit = start + units(&text[span.clone()]);
        *span = start..unit;
    }
    Ok(chunks)
}
