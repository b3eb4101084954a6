//! Ids alone, and their number: the fast calls.

use crate::error::{BrisktokError, answer, guard, null};
use crate::memory::{give, start};
use crate::options::{self, BrisktokEncodeOptions};
use crate::text::{self, BrisktokStr, input};
use crate::tokenizer::{BrisktokTokenizer, inner};

/// One input's ids.
#[repr(C)]
pub struct BrisktokIds {
    pub ids: *const u32,
    pub len: usize,
}

/// A batch's rows end to end. Row `i` is `ids[starts[i]]` up to `ids[starts[i + 1]]`.
#[repr(C)]
pub struct BrisktokBatch {
    pub ids: *const u32,
    /// `rows + 1` places.
    pub starts: *const usize,
    pub rows: usize,
}

/// The ids of a text, or of a pair if `pair` isn't NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_encode(
    tokenizer: Option<&BrisktokTokenizer>,
    text: BrisktokStr,
    pair: Option<&BrisktokStr>,
    options: Option<&BrisktokEncodeOptions>,
    out: *mut *mut BrisktokIds,
) -> *mut BrisktokError {
    // SAFETY: the crate's contract.
    unsafe {
        answer(out, || {
            let options = options::read(options)?;
            let ids = inner(tokenizer)?.encode_with(input(text, pair)?, &options)?;
            let view = BrisktokIds {
                ids: start(&ids),
                len: ids.len(),
            };
            Ok(give(view, ids))
        })
    }
}

/// The ids of many texts, encoded on every core into one array. It never pads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_encode_batch(
    tokenizer: Option<&BrisktokTokenizer>,
    texts: *const BrisktokStr,
    count: usize,
    options: Option<&BrisktokEncodeOptions>,
    out: *mut *mut BrisktokBatch,
) -> *mut BrisktokError {
    // SAFETY: the crate's contract.
    unsafe {
        answer(out, || {
            let texts = text::texts(texts, count, "texts")?;
            let batch = inner(tokenizer)?.encode_batch(&texts, &options::read(options)?)?;
            let view = BrisktokBatch {
                ids: start(batch.ids()),
                starts: start(batch.starts()),
                rows: batch.len(),
            };
            Ok(give(view, batch))
        })
    }
}

/// Writes the number of ids in each of `count` texts to your array `counts`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_count(
    tokenizer: Option<&BrisktokTokenizer>,
    texts: *const BrisktokStr,
    count: usize,
    options: Option<&BrisktokEncodeOptions>,
    counts: *mut usize,
) -> *mut BrisktokError {
    guard(|| {
        if counts.is_null() && count > 0 {
            return Err(null("counts"));
        }
        // SAFETY: the crate's contract.
        let texts = unsafe { text::texts(texts, count, "texts") }?;
        let found = inner(tokenizer)?.count_batch(&texts, &options::read(options)?)?;
        for (row, length) in found.into_iter().enumerate() {
            // SAFETY: there is a row for each text, and `counts` has room for as many.
            unsafe { counts.add(row).write(length) };
        }
        Ok(())
    })
}
