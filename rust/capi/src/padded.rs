//! A batch as the rectangular arrays that a model takes.

use brisktok::{Columns, Input};

use crate::error::{BrisktokError, answer, invalid};
use crate::memory::{give, start};
use crate::options::{self, BrisktokEncodeOptions};
use crate::text::{self, BrisktokStr};
use crate::tokenizer::{BrisktokTokenizer, inner};

pub const BRISKTOK_WITH_TYPE_IDS: u32 = 1;
pub const BRISKTOK_WITH_ATTENTION_MASK: u32 = 2;
pub const BRISKTOK_WITH_SPECIAL_TOKENS_MASK: u32 = 4;
pub const BRISKTOK_WITH_OFFSETS: u32 = 8;
/// Follows each input's row with a row for each window that truncation cut off.
pub const BRISKTOK_WITH_OVERFLOW: u32 = 16;

/// Arrays of `rows` by `width`, row after row. One that wasn't asked for is NULL.
#[repr(C)]
pub struct BrisktokPadded {
    pub rows: usize,
    pub width: usize,
    pub ids: *const i64,
    pub type_ids: *const i64,
    pub attention_mask: *const i64,
    pub special_tokens_mask: *const i64,
    /// Two numbers for each token: its first byte, and its end.
    pub offsets: *const i64,
    /// For each row, the input that it came from. Given with BRISKTOK_WITH_OVERFLOW.
    pub overflow_to_sample_mapping: *const i64,
}

fn read_columns(flags: u32) -> brisktok::Result<Columns> {
    if flags >= 2 * BRISKTOK_WITH_OVERFLOW {
        let message = format!("columns is {flags}; combine BRISKTOK_WITH_ values");
        return Err(invalid(message));
    }
    let has = |flag: u32| flags & flag != 0;
    Ok(Columns {
        type_ids: has(BRISKTOK_WITH_TYPE_IDS),
        attention_mask: has(BRISKTOK_WITH_ATTENTION_MASK),
        special_tokens_mask: has(BRISKTOK_WITH_SPECIAL_TOKENS_MASK),
        offsets: has(BRISKTOK_WITH_OFFSETS),
        overflow: has(BRISKTOK_WITH_OVERFLOW),
    })
}

/// Encodes texts on every core, each with its item of `pairs` if that isn't NULL. Rows are padded to
/// the longest, unless the options say otherwise. `columns` combines BRISKTOK_WITH_ values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_encode_padded(
    tokenizer: Option<&BrisktokTokenizer>,
    texts: *const BrisktokStr,
    pairs: *const BrisktokStr,
    count: usize,
    options: Option<&BrisktokEncodeOptions>,
    columns: u32,
    out: *mut *mut BrisktokPadded,
) -> *mut BrisktokError {
    // SAFETY: the crate's contract.
    unsafe {
        answer(out, || {
            let texts = text::texts(texts, count, "texts")?.into_iter();
            let inputs: Vec<Input<'_>> = if pairs.is_null() {
                texts.map(Input::from).collect()
            } else {
                let pairs = text::texts(pairs, count, "pairs")?;
                texts.zip(pairs).map(Input::from).collect()
            };
            let options = options::read(options)?;
            let padded =
                inner(tokenizer)?.encode_padded(inputs, &options, read_columns(columns)?)?;
            let column = |it: &Option<Vec<i64>>| start(it.as_deref().unwrap_or_default());
            let view = BrisktokPadded {
                rows: padded.rows,
                width: padded.width,
                ids: start(&padded.ids),
                type_ids: column(&padded.type_ids),
                attention_mask: column(&padded.attention_mask),
                special_tokens_mask: column(&padded.special_tokens_mask),
                offsets: column(&padded.offsets),
                overflow_to_sample_mapping: column(&padded.overflow_to_sample_mapping),
            };
            Ok(give(view, padded))
        })
    }
}
