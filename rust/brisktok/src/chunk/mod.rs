//! Cutting documents into chunks that fit a token budget.
//!
//! A text is encoded about once, with no offsets. The chunk before says how far the next may reach,
//! and the strongest boundary before that is looked for backwards, so most text is never segmented
//! (`boundaries`, `markdown`). The chunk is encoded alone. If it is over, or a better end may fit
//! too, its end moves (`cutter`), and only the text from a cut point on is encoded again
//! (`counter`). `walk` goes from chunk to chunk.

mod boundaries;
mod budget;
mod counter;
mod cutter;
mod document;
mod gap;
mod lines;
mod markdown;
mod overlap;
mod sentences;
#[cfg(all(test, feature = "internals"))]
mod tests;
mod walk;

use std::ops::Range;

use brisktok_core::threads::{Interrupt, map_rows};
use brisktok_core::{OffsetUnit, Text};

use crate::{Result, Tokenizer};
use budget::ChunkBudget;

/// A text of this many units has enough sections to keep several threads busy.
const LONG_TEXT: usize = 8 << 20;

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
    chunk_text(text, &ChunkBudget::new(tokenizer, options, None)?, options)
}

/// [`Tokenizer::chunk_batch`], for texts in any of Python's widths.
pub fn chunk_texts(
    tokenizer: &Tokenizer,
    texts: &[Text<'_>],
    options: &ChunkOptions,
    interrupt: Interrupt<'_>,
) -> Result<Vec<Vec<Chunk>>> {
    let budget = ChunkBudget::new(tokenizer, options, interrupt)?;
    let chunk = |text: &Text<'_>| chunk_text(text.to_utf8(&mut Vec::new())?, &budget, options);
    // Threads take short texts whole, and then share each long one.
    let is_short = |text: &Text<'_>| text.len() < LONG_TEXT;
    let size = |text: &Text<'_>| if is_short(text) { text.len() } else { 0 };
    let chunk_short = |text: &Text<'_>| match is_short(text) {
        true => chunk(text),
        false => Ok(Vec::new()),
    };
    let mut rows = map_rows(texts, size, interrupt, chunk_short)?;
    for (row, text) in texts.iter().enumerate().filter(|(_, text)| !is_short(text)) {
        rows[row] = chunk(text).map_err(|error| error.in_row(row))?;
    }
    Ok(rows)
}

fn chunk_text(text: &str, budget: &ChunkBudget<'_>, options: &ChunkOptions) -> Result<Vec<Chunk>> {
    let mut chunks = walk::chunks(text, budget, options.markdown)?;
    if options.offset_unit == OffsetUnit::Bytes || text.is_ascii() {
        return Ok(chunks);
    }
    let units = |part: &str| match options.offset_unit {
        OffsetUnit::Utf16 => part.encode_utf16().count(),
        _ => part.chars().count(),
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
