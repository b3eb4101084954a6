//! Loading.

use std::ffi::c_void;

use brisktok::{ReadOptions, Result, Tokenizer};

use crate::error::{BrisktokError, answer, null};
use crate::memory::{give, items};
use crate::text::{BrisktokStr, texts};

/// A tokenizer. It never changes, so any number of threads may use it at once.
pub struct BrisktokTokenizer(Tokenizer);

pub(crate) fn inner(handle: Option<&BrisktokTokenizer>) -> Result<&Tokenizer> {
    Ok(&handle.ok_or_else(|| null("tokenizer"))?.0)
}

/// Nothing in C can repair a tokenizer that can't run, so that is an error of loading.
fn give_compiled(tokenizer: Tokenizer) -> Result<*mut BrisktokTokenizer> {
    tokenizer.compile()?;
    Ok(give(BrisktokTokenizer(tokenizer), ()))
}

/// What a file of ranks, such as tiktoken's, leaves out. Zero each field that you don't set.
#[repr(C)]
pub struct BrisktokLoadOptions {
    /// The regex that cuts text into words, in tiktoken's syntax.
    pub pattern: BrisktokStr,
    /// `special_count` tokens.
    pub special_tokens: *const BrisktokStr,
    /// The id of each of them.
    pub special_ids: *const u32,
    pub special_count: usize,
    /// Whether text is put in NFC before `pattern` cuts it.
    pub nfc: bool,
}

impl BrisktokLoadOptions {
    unsafe fn read(&self) -> Result<ReadOptions> {
        // SAFETY: the crate's contract.
        unsafe {
            let tokens = texts(self.special_tokens, self.special_count, "special_tokens")?;
            let ids = items(self.special_ids, self.special_count, "special_ids")?;
            let pairs = tokens.into_iter().map(String::from).zip(ids.to_vec());
            Ok(ReadOptions {
                pattern: self.pattern.optional("pattern")?.map(String::from),
                special_tokens: (!ids.is_empty()).then(|| pairs.collect()),
                nfc: self.nfc,
            })
        }
    }
}

/// Loads a model's folder, or one file in any format. It downloads nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_load(
    path: BrisktokStr,
    options: Option<&BrisktokLoadOptions>,
    out: *mut *mut BrisktokTokenizer,
) -> *mut BrisktokError {
    // SAFETY: the crate's contract.
    unsafe {
        answer(out, || {
            let options = options.map(|options| options.read()).transpose()?;
            let path = path.text("path")?;
            give_compiled(Tokenizer::load_with(path, &options.unwrap_or_default())?)
        })
    }
}

/// Loads the content of a file in any format that needs no other file beside it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_load_bytes(
    data: *const c_void,
    len: usize,
    out: *mut *mut BrisktokTokenizer,
) -> *mut BrisktokError {
    // SAFETY: the crate's contract.
    unsafe {
        answer(out, || {
            let bytes = items(data.cast::<u8>(), len, "data")?;
            give_compiled(Tokenizer::from_bytes(bytes)?)
        })
    }
}
