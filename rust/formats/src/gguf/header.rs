//! The header's keys and values. Reading stops where the tensors begin.

use std::collections::BTreeMap;
use std::io::Read;

use super::{MAGIC, full_key, tag};
use crate::cursor::Cursor;
use brisktok_core::limits::MAX_VOCAB_ENTRIES;
use brisktok_core::{Error, Result};

/// One value or an array of them, still as bytes.
struct Value {
    tag: u32,
    is_array: bool,
    bytes: Vec<u8>,
    /// Where each string ends.
    ends: Vec<u32>,
}

pub(super) struct Header(BTreeMap<String, Value>);

fn size_of_tag(tag: u32) -> Option<usize> {
    match tag {
        tag::U8 | tag::I8 | tag::BOOL => Some(1),
        tag::U16 | tag::I16 => Some(2),
        tag::U32 | tag::I32 | tag::F32 => Some(4),
        tag::U64 | tag::I64 | tag::F64 => Some(8),
        _ => None,
    }
}

impl Value {
    fn read(input: &mut Cursor<impl Read>) -> Result<Self> {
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
            let problem = format_args!("{count} strings are past the limit of {MAX_VOCAB_ENTRIES}");
            return Err(input.damaged(problem));
        } else {
            for _ in 0..count {
                let length = input.u64()?;
                input.append(length, &mut value.bytes)?;
                value.ends.push(value.bytes.len() as u32);
            }
        }
        Ok(value)
    }

    fn strings(&self) -> Option<Vec<&str>> {
        let text = simdutf8::basic::from_utf8(&self.bytes)
            .ok()
            .filter(|_| self.tag == tag::STRING)?;
        let starts = [0].iter().chain(&self.ends);
        starts
            .zip(&self.ends)
            .map(|(&start, &end)| text.get(start as usize..end as usize))
            .collect()
    }

    fn numbers(&self) -> Option<Vec<f64>> {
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
        Some(
            self.bytes
                .chunks_exact(size_of_tag(self.tag)?)
                .map(number)
                .collect(),
        )
    }
}

impl Header {
    pub fn read(input: impl Read) -> Result<Self> {
        let mut input = Cursor::new(input);
        let (magic, version) = (input.array()?, input.u32()?);
        if magic != *MAGIC || !matches!(version, 2 | 3) {
            return Err(Error::invalid(format!(
                "GGUF version {version} can't be read; convert the model to little-endian \
                 version 2 or 3"
            )));
        }
        let (_tensors, keys) = (input.u64()?, input.u64()?);
        let mut values = BTreeMap::new();
        for _ in 0..keys {
            let length = input.u64()?;
            let key = input.string(length)?;
            let value = Value::read(&mut input).map_err(|error| error.at(key.escape_debug()))?;
            if values.contains_key(&key) {
                return Err(input.damaged(format_args!("the key {key:?} is repeated")));
            }
            values.insert(key, value);
        }
        Ok(Self(values))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn error(key: &str, problem: impl std::fmt::Display) -> Error {
        Error::invalid(problem.to_string()).at(full_key(key).escape_debug())
    }

    fn get<'a, T>(
        &'a self,
        key: &str,
        (is_array, wanted): (bool, &str),
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(value) = self.0.get(&full_key(key)) else {
            return Ok(None);
        };
        let converted = convert(value).filter(|_| value.is_array == is_array);
        let error = || {
            Self::error(
                key,
                format_args!("is not {wanted}; convert the model again"),
            )
        };
        converted.map(Some).ok_or_else(error)
    }

    pub fn string(&self, key: &str) -> Result<Option<&str>> {
        self.get(key, (false, "a UTF-8 string"), |value| {
            value.strings()?.pop()
        })
    }

    pub fn strings(&self, key: &str) -> Result<Option<Vec<&str>>> {
        self.get(key, (true, "an array of UTF-8 strings"), Value::strings)
    }

    pub fn number(&self, key: &str) -> Result<Option<f64>> {
        self.get(key, (false, "a number"), |value| value.numbers()?.pop())
    }

    pub fn numbers(&self, key: &str) -> Result<Option<Vec<f64>>> {
        self.get(key, (true, "an array of numbers"), Value::numbers)
    }

    pub fn flag_or(&self, key: &str, default: bool) -> Result<bool> {
        Ok(self.number(key)?.map_or(default, |number| number != 0.0))
    }

    pub fn bytes(&self, key: &str) -> Result<Option<&[u8]>> {
        self.get(key, (true, "an array of bytes"), |value| {
            (size_of_tag(value.tag) == Some(1)).then_some(value.bytes.as_slice())
        })
    }
}
