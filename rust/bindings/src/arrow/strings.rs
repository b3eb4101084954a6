//! Reading the rows of Arrow string arrays where they lie.
//!
//! Offsets, views and keys may come from a file, so arrow-rs validates them. It does so for binary
//! data: simdutf8 checks the text faster, and one row at a time, so that a fault has its row.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryArray, BinaryViewArray, LargeBinaryArray};
use arrow_schema::{ArrowError, DataType};
use brisktok::internals::{Error, Result, Text};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use super::import::import;

/// A column of strings, kept alive for as long as this is.
pub struct Strings(Vec<StringChunk>);

struct StringChunk {
    array: ArrayRef,
    /// Each row's place in `values`, if the array is dictionary-encoded.
    keys: Option<Vec<usize>>,
    values: Values,
}

enum Values {
    Nulls,
    Small(BinaryArray),
    Large(LargeBinaryArray),
    Views(BinaryViewArray),
}

impl Strings {
    /// `None` if the object doesn't have the PyCapsule interface.
    pub fn import(object: &Bound<'_, PyAny>) -> PyResult<Option<Self>> {
        let Some(arrays) = import(object, check_type)? else {
            return Ok(None);
        };
        let mut chunks = Vec::with_capacity(arrays.len());
        let mut row = 0_usize;
        for array in arrays {
            let rows = array.len();
            chunks.push(StringChunk::validated(array).map_err(|error| {
                PyValueError::new_err(format!("from row {row}: broken Arrow array: {error}"))
            })?);
            row = row.saturating_add(rows);
        }
        Ok(Some(Self(chunks)))
    }

    /// Each row's bytes, or `None` for a null.
    pub fn rows(&self) -> impl Iterator<Item = Option<&[u8]>> {
        let chunks = self.0.iter();
        chunks.flat_map(|chunk| (0..chunk.array.len()).map(|index| chunk.row(index)))
    }

    /// One row's bytes, or `None` for a null or past the end.
    pub fn get(&self, mut row: usize) -> Option<&[u8]> {
        for chunk in &self.0 {
            match row.checked_sub(chunk.array.len()) {
                Some(later) => row = later,
                None => return chunk.row(row),
            }
        }
        None
    }

    /// Each row's text. It stops at the first null: an array of those may claim any length.
    pub fn texts(&self) -> Result<Vec<Text<'_>>> {
        let mut texts = Vec::new();
        self.rows().try_for_each(|bytes| {
            let refuse = |fault| Error::invalid(fault).in_row(texts.len());
            let bytes = bytes.ok_or_else(|| {
                refuse("the text is null; drop the nulls, or fill them with \"\"")
            })?;
            let text = simdutf8::basic::from_utf8(bytes)
                .map_err(|_| refuse("the text is not valid UTF-8"))?;
            texts.push(Text::Utf8(text));
            Ok(())
        })?;
        Ok(texts)
    }
}

impl StringChunk {
    fn validated(array: ArrayRef) -> std::result::Result<Self, ArrowError> {
        let mut keys = None;
        let mut strings = &array;
        if let Some(dictionary) = array.as_any_dictionary_opt() {
            array.to_data().validate_values()?;
            strings = dictionary.values();
            // With no values, every row is null.
            keys = (!strings.is_empty()).then(|| dictionary.normalized_keys());
        }
        let bytes = |kind| strings.to_data().into_builder().data_type(kind).build();
        let values = match strings.data_type() {
            DataType::Utf8 => Values::Small(bytes(DataType::Binary)?.into()),
            DataType::LargeUtf8 => Values::Large(bytes(DataType::LargeBinary)?.into()),
            DataType::Utf8View => Values::Views(bytes(DataType::BinaryView)?.into()),
            _ => Values::Nulls,
        };
        Ok(Self {
            array,
            keys,
            values,
        })
    }

    fn row(&self, mut index: usize) -> Option<&[u8]> {
        if let Some(keys) = &self.keys {
            index = self.array.is_valid(index).then(|| keys[index])?;
        }
        let is_there = |values: &dyn Array| index < values.len() && values.is_valid(index);
        match &self.values {
            Values::Nulls => None,
            Values::Small(values) => is_there(values).then(|| values.value(index)),
            Values::Large(values) => is_there(values).then(|| values.value(index)),
            Values::Views(values) => is_there(values).then(|| values.value(index)),
        }
    }
}

fn check_type(kind: &DataType) -> PyResult<()> {
    let values = match kind {
        DataType::Dictionary(_, values) => values,
        values => values,
    };
    let found = match values {
        _ if values.is_string() || values.is_null() => return Ok(()),
        DataType::Struct(fields) => {
            let names: Vec<_> = fields.iter().map(|field| field.name()).collect();
            format!("a table: pass one of its columns, {names:?}")
        }
        _ => format!("Arrow's {values}"),
    };
    Err(PyTypeError::new_err(format!(
        "texts must be strings, not {found}"
    )))
}
