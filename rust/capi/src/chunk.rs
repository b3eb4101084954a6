//! Cutting a document to a token budget.

use brisktok::ChunkOptions;

use crate::error::{BrisktokError, answer};
use crate::memory::{give, start};
use crate::options::unless_zero;
use crate::text::{BrisktokSpan, BrisktokStr};
use crate::tokenizer::{BrisktokTokenizer, inner};

/// How a text is cut. Zero is every field's default.
#[repr(C)]
pub struct BrisktokChunkOptions {
    /// The most tokens in a chunk. By default it is the length that the model reads.
    pub max_tokens: usize,
    /// The most tokens that a chunk shares with the one before.
    pub overlap: usize,
    /// Prefers headings, and keeps code blocks, tables and list items whole if they fit.
    pub markdown: bool,
    /// Leaves the template's special tokens out of the count.
    pub omit_special_tokens: bool,
}

/// A text's chunks. Each array has `len` items.
#[repr(C)]
pub struct BrisktokChunks {
    pub spans: *const BrisktokSpan,
    /// Each chunk's tokens, when it is encoded alone.
    pub counts: *const usize,
    pub len: usize,
}

/// Cuts a text at its strongest boundaries into chunks that fit, and leaves out only whitespace.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_chunk(
    tokenizer: Option<&BrisktokTokenizer>,
    text: BrisktokStr,
    options: Option<&BrisktokChunkOptions>,
    out: *mut *mut BrisktokChunks,
) -> *mut BrisktokError {
    let options = options.map_or_else(ChunkOptions::default, |options| ChunkOptions {
        max_tokens: unless_zero(options.max_tokens),
        overlap: options.overlap,
        markdown: options.markdown,
        add_special_tokens: !options.omit_special_tokens,
        ..ChunkOptions::default()
    });
    // SAFETY: the crate's contract.
    unsafe {
        answer(out, || {
            let chunks = inner(tokenizer)?.chunk(text.text("text")?, &options)?;
            let counts = Vec::from_iter(chunks.iter().map(|chunk| chunk.count));
            let spans = Vec::from_iter(chunks.into_iter().map(|chunk| chunk.span.into()));
            let view = BrisktokChunks {
                spans: start(&spans),
                counts: start(&counts),
                len: spans.len(),
            };
            Ok(give(view, (spans, counts)))
        })
    }
}
