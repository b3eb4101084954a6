//! From ids back to text or bytes.

use crate::error::{BrisktokError, answer};
use crate::memory::items;
use crate::text::{BrisktokStr, give_text};
use crate::tokenizer::{BrisktokTokenizer, inner};

/// The text of `ids`. Unknown ids are left out, and bytes that make no character become U+FFFD.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_decode(
    tokenizer: Option<&BrisktokTokenizer>,
    ids: *const u32,
    len: usize,
    skip_special_tokens: bool,
    out: *mut *mut BrisktokStr,
) -> *mut BrisktokError {
    // SAFETY: the crate's contract.
    unsafe {
        answer(out, || {
            let text = inner(tokenizer)?.decode(items(ids, len, "ids")?, skip_special_tokens);
            text.map(give_text)
        })
    }
}

/// As brisktok_decode, but bytes that make no character stay as they are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_decode_bytes(
    tokenizer: Option<&BrisktokTokenizer>,
    ids: *const u32,
    len: usize,
    skip_special_tokens: bool,
    out: *mut *mut BrisktokStr,
) -> *mut BrisktokError {
    // SAFETY: the crate's contract.
    unsafe {
        answer(out, || {
            let ids = items(ids, len, "ids")?;
            let bytes = inner(tokenizer)?.decode_bytes(ids, skip_special_tokens);
            bytes.map(give_text)
        })
    }
}
