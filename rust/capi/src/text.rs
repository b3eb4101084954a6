//! Strings in both directions.

use std::ffi::c_char;
use std::ops::Range;

use brisktok::{Input, Result};

use crate::error::invalid;
use crate::memory::{give, items, start};

/// Bytes with their length. Yours need no NUL, and may hold some. Ours have one after `len`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct BrisktokStr {
    pub data: *const c_char,
    pub len: usize,
}

impl BrisktokStr {
    pub(crate) unsafe fn text<'a>(self, name: &str) -> Result<&'a str> {
        // SAFETY: the crate's contract.
        let bytes = unsafe { items(self.data.cast::<u8>(), self.len, name) }?;
        simdutf8::compat::from_utf8(bytes).map_err(|error| {
            let place = error.valid_up_to();
            invalid(format!("{name} is not UTF-8 at byte {place}; convert it"))
        })
    }

    /// An option, which is left out by leaving it empty.
    pub(crate) unsafe fn optional<'a>(self, name: &str) -> Result<Option<&'a str>> {
        // SAFETY: the crate's contract.
        Ok(Some(unsafe { self.text(name) }?).filter(|text| !text.is_empty()))
    }
}

/// A list of strings.
#[repr(C)]
pub struct BrisktokStrings {
    pub items: *const BrisktokStr,
    pub len: usize,
}

/// The bytes from `start` up to `end` of a text. They are whole characters.
#[repr(C)]
pub struct BrisktokSpan {
    pub start: usize,
    pub end: usize,
}

impl From<Range<usize>> for BrisktokSpan {
    fn from(Range { start, end }: Range<usize>) -> Self {
        Self { start, end }
    }
}

pub(crate) unsafe fn texts<'a>(
    data: *const BrisktokStr,
    count: usize,
    name: &str,
) -> Result<Vec<&'a str>> {
    // SAFETY: the crate's contract, for the array and for each string.
    unsafe {
        let rows = items(data, count, name)?.iter().enumerate();
        rows.map(|(row, text)| {
            let in_row = |error| invalid(format!("{name}[{row}]: {error}"));
            text.text("the text").map_err(in_row)
        })
        .collect()
    }
}

pub(crate) unsafe fn input<'a>(text: BrisktokStr, pair: Option<&BrisktokStr>) -> Result<Input<'a>> {
    // SAFETY: the crate's contract.
    unsafe {
        let text = text.text("text")?;
        Ok(match pair {
            Some(pair) => (text, pair.text("pair")?).into(),
            None => text.into(),
        })
    }
}

/// A string for C, and the storage that it points into.
pub(crate) fn terminated(bytes: impl Into<Vec<u8>>) -> (BrisktokStr, Vec<u8>) {
    let mut storage = bytes.into();
    let len = storage.len();
    storage.push(0);
    let data = storage.as_ptr().cast();
    (BrisktokStr { data, len }, storage)
}

pub(crate) fn give_text(bytes: impl Into<Vec<u8>>) -> *mut BrisktokStr {
    let (text, storage) = terminated(bytes);
    give(text, storage)
}

/// Strings for C, and the storage that they point into.
pub(crate) fn all_terminated(
    strings: impl IntoIterator<Item: Into<Vec<u8>>>,
) -> (Vec<BrisktokStr>, Vec<Vec<u8>>) {
    strings.into_iter().map(terminated).unzip()
}

pub(crate) fn give_strings(
    strings: impl IntoIterator<Item: Into<Vec<u8>>>,
) -> *mut BrisktokStrings {
    let (list, storage) = all_terminated(strings);
    let view = BrisktokStrings {
        items: start(&list),
        len: list.len(),
    };
    give(view, (list, storage))
}
