//! A tokenizer's tokens, and what its files say of the model.

use brisktok::Error;

use crate::error::{BrisktokError, answer, invalid};
use crate::memory::{give, start};
use crate::text::{BrisktokStr, BrisktokStrings, all_terminated, give_strings, give_text};
use crate::tokenizer::{BrisktokTokenizer, inner};

/// What a tokenizer's files say of the model. A single id is -1 if the model has no such token.
#[repr(C)]
pub struct BrisktokMetadata {
    /// The number of tokens, added ones included.
    pub vocab_size: usize,
    /// The most tokens that the model takes, or zero if that is unknown.
    pub max_length: u64,
    pub bos_id: i64,
    pub eos_id: i64,
    pub unk_id: i64,
    pub cls_id: i64,
    pub sep_id: i64,
    pub mask_id: i64,
    /// What rows are padded with: the model's padding token, or else its end token.
    pub pad_id: i64,
    /// In ascending order.
    pub special_ids: *const u32,
    pub special_count: usize,
    /// The ids that end generation.
    pub stop_ids: *const u32,
    pub stop_count: usize,
    /// What the files left open, and how it was read. Show these to your user.
    pub assumptions: BrisktokStrings,
}

pub(crate) fn or_minus_one(number: Option<u32>) -> i64 {
    number.map_or(-1, i64::from)
}

fn unknown(id: u32) -> Error {
    invalid(format!("no token has the id {id}"))
}

/// The special and stop ids, and the sizes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_metadata(
    tokenizer: Option<&BrisktokTokenizer>,
    out: *mut *mut BrisktokMetadata,
) -> *mut BrisktokError {
    let call = || {
        let tokenizer = inner(tokenizer)?;
        let metadata = tokenizer.metadata();
        let id = |token: &Option<String>| {
            or_minus_one(token.as_ref().and_then(|it| tokenizer.token_to_id(it)))
        };
        let (assumptions, storage) = all_terminated(tokenizer.assumptions().to_vec());
        let view = BrisktokMetadata {
            vocab_size: tokenizer.vocab_size(),
            max_length: metadata.max_length.unwrap_or(0),
            bos_id: id(&metadata.bos_token),
            eos_id: id(&metadata.eos_token),
            unk_id: id(&metadata.unk_token),
            cls_id: id(&metadata.cls_token),
            sep_id: id(&metadata.sep_token),
            mask_id: id(&metadata.mask_token),
            pad_id: or_minus_one(tokenizer.pad_id()),
            special_ids: start(&metadata.special_ids),
            special_count: metadata.special_ids.len(),
            stop_ids: start(&metadata.stop_ids),
            stop_count: metadata.stop_ids.len(),
            assumptions: BrisktokStrings {
                items: start(&assumptions),
                len: assumptions.len(),
            },
        };
        Ok(give(view, (tokenizer.clone(), assumptions, storage)))
    };
    // SAFETY: the crate's contract.
    unsafe { answer(out, call) }
}

/// The id of a token, spelled as in the vocabulary, or -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_token_to_id(
    tokenizer: Option<&BrisktokTokenizer>,
    token: BrisktokStr,
    out: *mut i64,
) -> *mut BrisktokError {
    // SAFETY: the crate's contract.
    unsafe {
        answer(out, || {
            let id = inner(tokenizer)?.token_to_id(token.text("token")?);
            Ok(or_minus_one(id))
        })
    }
}

/// An id's token, as the vocabulary spells it. An unknown id is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_id_to_token(
    tokenizer: Option<&BrisktokTokenizer>,
    id: u32,
    out: *mut *mut BrisktokStr,
) -> *mut BrisktokError {
    let call = || {
        let token = inner(tokenizer)?.id_to_token(id);
        token.map(give_text).ok_or_else(|| unknown(id))
    };
    // SAFETY: the crate's contract.
    unsafe { answer(out, call) }
}

/// The bytes that a token adds in the middle of a text, which need not be whole characters. An
/// unknown id is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_token_bytes(
    tokenizer: Option<&BrisktokTokenizer>,
    id: u32,
    out: *mut *mut BrisktokStr,
) -> *mut BrisktokError {
    let call = || {
        let bytes = inner(tokenizer)?.token_bytes(id)?;
        bytes.map(give_text).ok_or_else(|| unknown(id))
    };
    // SAFETY: the crate's contract.
    unsafe { answer(out, call) }
}

/// Every token's bytes, by id. They are empty for an unused id, and for a skipped special token.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_vocab_bytes(
    tokenizer: Option<&BrisktokTokenizer>,
    skip_special_tokens: bool,
    out: *mut *mut BrisktokStrings,
) -> *mut BrisktokError {
    let call = || inner(tokenizer)?.vocab_bytes(skip_special_tokens);
    // SAFETY: the crate's contract.
    unsafe { answer(out, || call().map(give_strings)) }
}
