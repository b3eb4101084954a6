//! The border of every call, where errors and panics become values.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

use brisktok::{Error, ErrorKind, Result};

use crate::memory::give;
use crate::text::{BrisktokStr, terminated};

/// What sort of thing went wrong.
///
/// cbindgen:rename-all=QualifiedScreamingSnakeCase
#[repr(C)]
pub enum BrisktokErrorKind {
    /// A file can't be read.
    Io = 1,
    /// A tokenizer's file is damaged, or contradicts its partner.
    Malformed,
    /// The file or request is valid, but can't be honoured exactly.
    Unsupported,
    /// A pointer, an option or a text is wrong.
    InvalidInput,
    /// The input is past a stated limit.
    LimitExceeded,
    /// A fault in brisktok. Please report it.
    Internal,
}

impl BrisktokErrorKind {
    fn of(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Io => Self::Io,
            ErrorKind::Malformed => Self::Malformed,
            ErrorKind::Unsupported => Self::Unsupported,
            ErrorKind::InvalidInput => Self::InvalidInput,
            ErrorKind::LimitExceeded => Self::LimitExceeded,
            _ => Self::Internal,
        }
    }
}

/// A failure.
#[repr(C)]
pub struct BrisktokError {
    pub kind: BrisktokErrorKind,
    /// The place, the cause and the remedy.
    pub message: BrisktokStr,
}

fn failure(kind: BrisktokErrorKind, message: String) -> *mut BrisktokError {
    let (message, storage) = terminated(message);
    give(BrisktokError { kind, message }, storage)
}

/// Runs a call, and gives its error or null.
pub(crate) fn guard(call: impl FnOnce() -> Result<()>) -> *mut BrisktokError {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(())) => null_mut(),
        Ok(Err(error)) => failure(BrisktokErrorKind::of(error.kind()), error.to_string()),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref().copied()).unwrap_or("a panic");
            let message = format!("a fault in brisktok: {text}");
            failure(BrisktokErrorKind::Internal, message)
        }
    }
}

/// Runs a call that makes a value for `out`, which holds the type's zero if it fails.
pub(crate) unsafe fn answer<T: Default>(
    out: *mut T,
    call: impl FnOnce() -> Result<T>,
) -> *mut BrisktokError {
    guard(|| {
        if out.is_null() {
            return Err(null("out"));
        }
        // SAFETY: it isn't null, so by the crate's contract it is writable.
        let write = |value| unsafe { out.write(value) };
        write(T::default());
        call().map(write)
    })
}

pub(crate) fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}

pub(crate) fn null(name: &str) -> Error {
    invalid(format!("{name} is a null pointer"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let error = guard(|| panic!("row {}", std::hint::black_box(7)));
        // SAFETY: the error is live until it is freed, and its message with it.
        unsafe {
            assert!(matches!((*error).kind, BrisktokErrorKind::Internal));
            let message = (*error).message.text("message").unwrap();
            assert_eq!(message, "a fault in brisktok: row 7");
            crate::memory::brisktok_free(error.cast());
        }
    }
}
