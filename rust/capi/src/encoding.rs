//! Tokens with all their details.

use std::any::Any;

use brisktok::Encoding;

use crate::error::{BrisktokError, answer};
use crate::memory::{give, start};
use crate::options::{self, BrisktokEncodeOptions};
use crate::text::{BrisktokSpan, BrisktokStr, all_terminated, input};
use crate::tokenizer::{BrisktokTokenizer, inner};
use crate::vocabulary::or_minus_one;

/// All that is known of one input's tokens. Each array has `len` items.
#[repr(C)]
pub struct BrisktokEncoding {
    pub len: usize,
    pub ids: *const u32,
    pub type_ids: *const u32,
    /// Zero for padding, and one for the rest.
    pub attention_mask: *const u32,
    /// One for padding and the template's tokens.
    pub special_tokens_mask: *const u32,
    /// Each token as the vocabulary spells it.
    pub tokens: *const BrisktokStr,
    /// Each token's bytes in its own text. They are empty for padding and the template's tokens.
    pub offsets: *const BrisktokSpan,
    /// Which word of its text each token is from, or -1.
    pub word_ids: *const i64,
    /// Which text of a pair each token is from, or -1.
    pub sequence_ids: *const i64,
    /// The `overflow_count` windows that truncation cut off. They are freed with this encoding.
    pub overflow: *const BrisktokEncoding,
    pub overflow_count: usize,
}

fn view(encoding: Encoding) -> (BrisktokEncoding, Box<dyn Any>) {
    let (tokens, spellings) = all_terminated(encoding.tokens());
    let offsets = Vec::from_iter(encoding.offsets().map(BrisktokSpan::from));
    let words = Vec::from_iter(encoding.word_ids().iter().copied().map(or_minus_one));
    let sequences = encoding.sequence_ids().into_iter();
    let sequences = Vec::from_iter(sequences.map(|it| it.map_or(-1, |it| it as i64)));
    let (windows, window_storage): (Vec<_>, Vec<_>) = encoding.overflowing().map(view).unzip();
    // On the heap, so that moving it moves nothing that the view points to.
    let encoding = std::sync::Arc::new(encoding);
    let view = BrisktokEncoding {
        len: encoding.len(),
        ids: start(encoding.ids()),
        type_ids: start(encoding.type_ids()),
        attention_mask: start(encoding.attention_mask()),
        special_tokens_mask: start(encoding.special_tokens_mask()),
        tokens: start(&tokens),
        offsets: start(&offsets),
        word_ids: start(&words),
        sequence_ids: start(&sequences),
        overflow: start(&windows),
        overflow_count: windows.len(),
    };
    let columns = (tokens, spellings, offsets, words, sequences);
    (view, Box::new((encoding, columns, windows, window_storage)))
}

/// As brisktok_encode, with tokens, offsets, words, masks and overflow windows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_encode_full(
    tokenizer: Option<&BrisktokTokenizer>,
    text: BrisktokStr,
    pair: Option<&BrisktokStr>,
    options: Option<&BrisktokEncodeOptions>,
    out: *mut *mut BrisktokEncoding,
) -> *mut BrisktokError {
    // SAFETY: the crate's contract.
    unsafe {
        answer(out, || {
            let options = options::read(options)?;
            let (view, storage) =
                view(inner(tokenizer)?.encode_full(input(text, pair)?, &options)?);
            Ok(give(view, storage))
        })
    }
}
