//! Direct reads of CPython's strings and lists, which spare a copy or a call for each item.

#![allow(unsafe_code)]

use std::sync::OnceLock;

use brisktok::internals::Text;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::critical_section::with_critical_section;
use pyo3::types::string::PyStringData;
use pyo3::types::{PyList, PyString};

/// A `str`, readable from any thread without the GIL.
pub struct HeldStr {
    owner: Py<PyString>,
    /// Points into `owner`, so it is only handed out for as long as `self` is borrowed.
    text: Text<'static>,
}

impl HeldStr {
    #[inline]
    pub fn new(string: Bound<'_, PyString>) -> PyResult<Self> {
        // SAFETY: `data` relies on the layout of a C bit field, which PyO3 tests on the
        // little-endian targets that we build for, and which our tests read in every width.
        let text = match unsafe { string.data() }? {
            PyStringData::Ucs1(units) if is_ascii(&string, units)? => {
                // SAFETY: ASCII is UTF-8.
                Text::Utf8(unsafe { str::from_utf8_unchecked(units) })
            }
            PyStringData::Ucs1(units) => Text::Latin1(units),
            PyStringData::Ucs2(units) => Text::Ucs2(units),
            PyStringData::Ucs4(units) => Text::Ucs4(units),
        };
        // SAFETY: only the lifetime changes. A string's storage neither moves nor changes while
        // we hold a reference to it, and that reference lives as long as the text is reachable.
        let text = unsafe { std::mem::transmute::<Text<'_>, Text<'static>>(text) };
        Ok(Self {
            owner: string.unbind(),
            text,
        })
    }

    #[inline]
    pub fn text(&self) -> Text<'_> {
        self.text
    }
}

/// Python knows the answer, but scanning a short string is quicker than asking.
#[inline]
fn is_ascii(string: &Bound<'_, PyString>, units: &[u8]) -> PyResult<bool> {
    static IS_ASCII: OnceLock<Py<PyAny>> = OnceLock::new();
    if units.len() < 512 {
        return Ok(units.is_ascii());
    }
    let py = string.py();
    let method = match IS_ASCII.get() {
        Some(method) => method,
        None => {
            let method = py.get_type::<PyString>().getattr("isascii")?.unbind();
            IS_ASCII.get_or_init(|| method)
        }
    };
    method.bind(py).call1((string,))?.is_truthy()
}

/// Several [`HeldStr`]s, with their texts side by side.
pub struct HeldStrs {
    owners: Vec<HeldStr>,
    texts: Vec<Text<'static>>,
}

impl HeldStrs {
    pub fn new(strings: Vec<HeldStr>) -> Self {
        Self {
            texts: strings.iter().map(|string| string.text).collect(),
            owners: strings,
        }
    }

    pub fn texts(&self) -> &[Text<'_>] {
        &self.texts
    }

    pub fn get(&self, row: usize) -> Option<&Py<PyString>> {
        Some(&self.owners.get(row)?.owner)
    }
}

/// The list's items, if all are plain ints that fit in 32 bits.
pub fn plain_ids(list: &Bound<'_, PyList>) -> Option<Vec<u32>> {
    with_critical_section(list, || {
        let mut ids = vec![0; list.len()];
        for (index, id) in ids.iter_mut().enumerate() {
            let mut overflow = 0;
            // SAFETY: the list is locked and no Python code runs in this loop, so it keeps its
            // length and its items. For an exact int the conversion raises nothing, and it gives
            // -1 on overflow.
            let value = unsafe {
                let item = ffi::PyList_GET_ITEM(list.as_ptr(), index as ffi::Py_ssize_t);
                if ffi::PyLong_CheckExact(item) == 0 {
                    return None;
                }
                ffi::PyLong_AsLongAndOverflow(item, &mut overflow)
            };
            *id = u32::try_from(value).ok()?;
        }
        Some(ids)
    })
}
