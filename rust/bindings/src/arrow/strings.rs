//! Reading the rows of Arrow string arrays where they lie.
//!
//! The C interface gives no buffer sizes, so like every consumer this takes the producer's word
//! for the layout. Offsets, views, keys and UTF-8, which may come from a file, are checked.

use arrow_data::ffi::FFI_ArrowArray;
use arrow_schema::DataType;
use arrow_schema::ffi::FFI_ArrowSchema;
use brisktok::internals::{Error, Result, Text};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use super::import::import;

/// A column of strings, kept alive for as long as this is.
pub struct Strings {
    /// The type of the keys, if the column is dictionary-encoded.
    keys: Option<DataType>,
    values: DataType,
    chunks: Vec<FFI_ArrowArray>,
}

impl Strings {
    /// `None` if the object doesn't have the PyCapsule interface.
    pub fn import(object: &Bound<'_, PyAny>) -> PyResult<Option<Self>> {
        let imported = import(object, string_type)?;
        Ok(imported.map(|((keys, values), chunks)| Self {
            keys,
            values,
            chunks,
        }))
    }

    /// Each row's bytes, or `None` for a null.
    pub fn rows(&self) -> Result<Vec<Option<&[u8]>>> {
        self.read_rows(Ok)
    }

    /// Each row's text. A null is refused.
    pub fn texts(&self) -> Result<Vec<Text<'_>>> {
        self.read_rows(|bytes| match bytes.map(simdutf8::basic::from_utf8) {
            Some(Ok(text)) => Ok(Text::Utf8(text)),
            Some(Err(_)) => Err("the text is not valid UTF-8"),
            None => Err("the text is null; drop the nulls, or fill them with \"\""),
        })
    }

    /// Stops at the first fault: an array of nulls has no buffers, so it may claim any length.
    fn read_rows<'a, T>(
        &'a self,
        read: impl Fn(Option<&'a [u8]>) -> std::result::Result<T, &'static str>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        for chunk in &self.chunks {
            for index in 0..chunk.len() {
                let row = self
                    .row(Chunk(chunk), index)
                    .ok_or("broken Arrow array")
                    .and_then(&read);
                let placed = |fault| Error::invalid(format!("row {}: {fault}", rows.len()));
                rows.push(row.map_err(placed)?);
            }
        }
        Ok(rows)
    }

    /// `None` if the array is broken.
    fn row<'a>(&self, mut chunk: Chunk<'a>, mut index: usize) -> Option<Option<&'a [u8]>> {
        if self.values == DataType::Null || chunk.is_null(index) {
            return Some(None);
        }
        if let Some(keys) = &self.keys {
            (index, chunk) = (chunk.integer(keys, index)?, Chunk(chunk.0.dictionary()?));
            if index >= chunk.0.len() {
                return None;
            }
            if chunk.is_null(index) {
                return Some(None);
            }
        }
        Some(Some(match self.values {
            DataType::Utf8 => chunk.between_offsets(&DataType::Int32, index)?,
            DataType::LargeUtf8 => chunk.between_offsets(&DataType::Int64, index)?,
            _ => chunk.viewed(index)?,
        }))
    }
}

fn string_type(schema: &FFI_ArrowSchema) -> PyResult<(Option<DataType>, DataType)> {
    let refuse =
        |found: String| PyTypeError::new_err(format!("texts must be strings, not {found}"));
    let (keys, values) = match DataType::try_from(schema).map_err(|e| refuse(e.to_string()))? {
        DataType::Dictionary(keys, values) => (Some(*keys), *values),
        values => (None, values),
    };
    match values {
        DataType::Null => Ok((keys, values)),
        _ if values.is_string() => Ok((keys, values)),
        DataType::Struct(fields) => {
            let names: Vec<_> = fields.iter().map(|field| field.name()).collect();
            Err(refuse(format!(
                "a table: pass one of its columns, {names:?}"
            )))
        }
        _ => Err(refuse(format!("Arrow's {values}"))),
    }
}

/// An array whose type is the one that the caller reads it as. Indexes are below its length.
#[derive(Clone, Copy)]
struct Chunk<'a>(&'a FFI_ArrowArray);

impl<'a> Chunk<'a> {
    /// Some bytes of a buffer, or `None` if there is no such buffer.
    ///
    /// # Safety
    /// The array's layout must say that the buffer has those bytes.
    unsafe fn bytes(self, buffer: usize, start: usize, length: usize) -> Option<&'a [u8]> {
        if length == 0 {
            return Some(&[]);
        }
        let base = (buffer < self.0.num_buffers()).then(|| self.0.buffer(buffer))?;
        // SAFETY: the caller vouches for the range, and buffers last unchanged until the release.
        (!base.is_null()).then(|| unsafe { std::slice::from_raw_parts(base.add(start), length) })
    }

    fn is_null(self, index: usize) -> bool {
        let bit = self.0.offset() + index;
        // SAFETY: buffer 0, if there is one, has a bit for each row.
        self.0.null_count_opt() != Some(0)
            && unsafe { self.bytes(0, bit / 8, 1) }
                .is_some_and(|byte| byte[0] >> (bit % 8) & 1 == 0)
    }

    /// An entry of buffer 1, which holds the keys, offsets or views.
    fn entry<const WIDTH: usize>(self, index: usize) -> Option<&'a [u8; WIDTH]> {
        // SAFETY: it has an entry for each row, and one more if they are offsets.
        unsafe { self.bytes(1, (self.0.offset() + index) * WIDTH, WIDTH) }?.first_chunk()
    }

    fn integer(self, kind: &DataType, index: usize) -> Option<usize> {
        macro_rules! read {
            ($($kind:ident $type:ty),*) => {
                match kind {
                    $(DataType::$kind => {
                        usize::try_from(i128::from(<$type>::from_ne_bytes(*self.entry(index)?))).ok()
                    })*
                    _ => None,
                }
            };
        }
        read!(Int8 i8, Int16 i16, Int32 i32, Int64 i64, UInt8 u8, UInt16 u16, UInt32 u32, UInt64 u64)
    }

    fn between_offsets(self, kind: &DataType, index: usize) -> Option<&'a [u8]> {
        let (start, end) = (self.integer(kind, index)?, self.integer(kind, index + 1)?);
        if end > self.integer(kind, self.0.len())? {
            return None;
        }
        // SAFETY: buffer 2 reaches to the last offset.
        unsafe { self.bytes(2, start, end.checked_sub(start)?) }
    }

    /// A view is a length, and then up to 12 bytes of text, or a prefix, a buffer and an offset.
    fn viewed(self, index: usize) -> Option<&'a [u8]> {
        let view = self.entry::<16>(index)?;
        let word = |at: usize| usize::try_from(i32::from_ne_bytes(*view[at..].first_chunk()?)).ok();
        let length = word(0)?;
        if length <= 12 {
            return Some(&view[4..][..length]);
        }
        let (buffer, start, last) = (word(8)?, word(12)?, self.0.num_buffers() - 1);
        if 2 + buffer >= last {
            return None;
        }
        // SAFETY: the last buffer has the size of each one between it and the views.
        let size = i64::from_ne_bytes(*unsafe { self.bytes(last, 8 * buffer, 8) }?.first_chunk()?);
        if start + length > usize::try_from(size).ok()? {
            return None;
        }
        // SAFETY: the range is within that size.
        unsafe { self.bytes(2 + buffer, start, length) }
    }
}
