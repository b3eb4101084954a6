//! The typed values of a header.

use std::io::Read;
use std::ops::Range;

use crate::cursor::FieldReader;
use brisktok_core::limits::MAX_VOCAB_ENTRIES;
use brisktok_core::{Error, Result};

/// The types of values.
pub(super) mod tag {
    pub const U8: u32 = 0;
    pub const I8: u32 = 1;
    pub const U16: u32 = 2;
    pub const I16: u32 = 3;
    pub const U32: u32 = 4;
    pub const I32: u32 = 5;
    pub const F32: u32 = 6;
    pub const BOOL: u32 = 7;
    pub const STRING: u32 = 8;
    pub const ARRAY: u32 = 9;
    pub const U64: u32 = 10;
    pub const I64: u32 = 11;
    pub const F64: u32 = 12;
}

/// One value or an array of them, still as bytes.
#[derive(Clone)]
pub(super) struct HeaderValue {
    tag: u32,
    is_array: bool,
    bytes: Vec<u8>,
    /// Where each string ends.
    ends: Vec<u32>,
}

fn size_of_tag(tag: u32) -> Option<usize> {
    match tag {
        tag::U8 | tag::I8 | tag::BOOL => Some(1),
        tag::U16 | tag::I16 => Some(2),
        tag::U32 | tag::I32 | tag::F32 => Some(4),
        tag::U64 | tag::I64 | tag::F64 => Some(8),
        _ => None,
    }
}

impl HeaderValue {
    pub fn read(input: &mut FieldReader<impl Read>) -> Result<Self> {
        let outer = input.u32()?;
        let is_array = outer == tag::ARRAY;
        let (tag, count) = if is_array {
            (input.u32()?, input.u64()?)
        } else {
            (outer, 1)
        };
        let mut value = Self {
            tag,
            is_array,
            bytes: Vec::new(),
            ends: Vec::new(),
        };
        if let Some(size) = size_of_tag(tag) {
            input.append(count.saturating_mul(size as u64), &mut value.bytes)?;
        } else if tag != tag::STRING {
            return Err(input.damaged(format_args!("{tag} is not a type of value")));
        } else if count > MAX_VOCAB_ENTRIES as u64 {
            return Err(Error::limit(format!(
                "{count} strings are past the limit of {MAX_VOCAB_ENTRIES}; check that the file is \
                 not damaged"
            )));
        } else {
            for _ in 0..count {
                let length = input.u64()?;
                input.append(length, &mut value.bytes)?;
                value.ends.push(value.bytes.len() as u32);
            }
        }
        Ok(value)
    }

    pub fn as_strings(&self) -> Option<Vec<&str>> {
        let bytes = (self.tag == tag::STRING).then_some(&self.bytes)?;
        let text = simdutf8::basic::from_utf8(bytes).ok()?;
        self.string_places().map(|place| text.get(place)).collect()
    }

    fn string_places(&self) -> impl Iterator<Item = Range<usize>> {
        let places = [0].iter().chain(&self.ends).zip(&self.ends);
        places.map(|(&start, &end)| start as usize..end as usize)
    }

    pub fn as_numbers(&self) -> Option<Vec<f64>> {
        let number = |bytes: &[u8]| {
            let bits = bytes
                .iter()
                .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let unused = 64 - 8 * bytes.len();
            match self.tag {
                tag::F32 => f32::from_bits(bits as u32).into(),
                tag::F64 => f64::from_bits(bits),
                tag::I8 | tag::I16 | tag::I32 | tag::I64 => {
                    ((bits << unused) as i64 >> unused) as f64
                }
                _ => bits as f64,
            }
        };
        let size = size_of_tag(self.tag)?;
        Some(self.bytes.chunks_exact(size).map(number).collect())
    }

    pub fn as_string(&self) -> Option<&str> {
        (!self.is_array).then(|| self.as_strings())??.pop()
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        (size_of_tag(self.tag) == Some(1)).then_some(&self.bytes)
    }

    pub fn as_number(&self) -> Option<f64> {
        (!self.is_array).then(|| self.as_numbers())??.pop()
    }

    pub fn if_array(&self) -> Option<&Self> {
        self.is_array.then_some(self)
    }

    /// An array of a fixed-size type, from its items' bytes.
    pub fn array(tag: u32, bytes: impl IntoIterator<Item = u8>) -> Self {
        Self {
            tag,
            is_array: true,
            bytes: bytes.into_iter().collect(),
            ends: Vec::new(),
        }
    }

    pub fn strings(items: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let mut value = Self::array(tag::STRING, []);
        for item in items {
            value.bytes.extend(item.as_ref().as_bytes());
            value.ends.push(value.bytes.len() as u32);
        }
        value
    }

    fn into_single(mut self) -> Self {
        self.is_array = false;
        self
    }

    #[cfg(feature = "export")]
    pub fn write(&self, out: &mut Vec<u8>) {
        let size = size_of_tag(self.tag);
        if self.is_array {
            let count = size.map_or(self.ends.len(), |size| self.bytes.len() / size);
            out.extend(tag::ARRAY.to_le_bytes());
            out.extend(self.tag.to_le_bytes());
            out.extend((count as u64).to_le_bytes());
        } else {
            out.extend(self.tag.to_le_bytes());
        }
        if size.is_some() {
            out.extend(&self.bytes);
        }
        for place in self.string_places() {
            write_string(&self.bytes[place], out);
        }
    }
}

impl From<&str> for HeaderValue {
    fn from(text: &str) -> Self {
        Self::strings([text]).into_single()
    }
}

impl From<u32> for HeaderValue {
    fn from(number: u32) -> Self {
        Self::array(tag::U32, number.to_le_bytes()).into_single()
    }
}

impl From<bool> for HeaderValue {
    fn from(flag: bool) -> Self {
        Self::array(tag::BOOL, [flag.into()]).into_single()
    }
}

#[cfg(feature = "export")]
pub(super) fn write_string(text: &[u8], out: &mut Vec<u8>) {
    out.extend((text.len() as u64).to_le_bytes());
    out.extend(text);
}
