//! Decoding while a model generates.

use std::sync::{Mutex, MutexGuard, PoisonError};

use brisktok::{DecodeStream, Result};

use crate::error::{BrisktokError, answer, null};
use crate::memory::{give, items};
use crate::text::{BrisktokStr, give_text, texts};
use crate::tokenizer::{BrisktokTokenizer, inner};

/// Turns ids into text as they come, never giving half a character. It may outlive its tokenizer.
/// Threads that share it take turns.
pub struct BrisktokStream(Mutex<DecodeStream>);

fn locked(stream: Option<&BrisktokStream>) -> Result<MutexGuard<'_, DecodeStream>> {
    let stream = stream.ok_or_else(|| null("stream"))?;
    Ok(stream.0.lock().unwrap_or_else(PoisonError::into_inner))
}

/// A stream that goes on from `prompt`, whose own text it never gives, and that ends before the
/// first of the strings in `stop`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_stream_new(
    tokenizer: Option<&BrisktokTokenizer>,
    prompt: *const u32,
    prompt_len: usize,
    stop: *const BrisktokStr,
    stop_count: usize,
    skip_special_tokens: bool,
    out: *mut *mut BrisktokStream,
) -> *mut BrisktokError {
    // SAFETY: the crate's contract.
    unsafe {
        answer(out, || {
            let prompt = items(prompt, prompt_len, "prompt")?;
            let stream = inner(tokenizer)?.decode_stream(prompt, skip_special_tokens);
            let stream = stream.with_stop(texts(stop, stop_count, "stop")?)?;
            Ok(give(BrisktokStream(stream.into()), ()))
        })
    }
}

/// Takes the next ids, and gives the text that they complete, which may be empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_stream_step(
    stream: Option<&BrisktokStream>,
    ids: *const u32,
    len: usize,
    out: *mut *mut BrisktokStr,
) -> *mut BrisktokError {
    // SAFETY: the crate's contract.
    unsafe {
        answer(out, || {
            let text = locked(stream)?.step_many(items(ids, len, "ids")?)?;
            Ok(give_text(text.unwrap_or_default()))
        })
    }
}

/// Gives what is still withheld once the ids have ended.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_stream_flush(
    stream: Option<&BrisktokStream>,
    out: *mut *mut BrisktokStr,
) -> *mut BrisktokError {
    let call = || Ok(give_text(locked(stream)?.flush()?.unwrap_or_default()));
    // SAFETY: the crate's contract.
    unsafe { answer(out, call) }
}

/// Whether a stop string has come. The stream then gives nothing more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_stream_stopped(
    stream: Option<&BrisktokStream>,
    out: *mut bool,
) -> *mut BrisktokError {
    // SAFETY: the crate's contract.
    unsafe { answer(out, || Ok(locked(stream)?.stopped())) }
}
