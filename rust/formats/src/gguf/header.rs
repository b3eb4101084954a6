//! The header's keys and values. Reading stops where the list of tensors begins.
//!
//! A short key such as `tokens` stands for `tokenizer.ggml.tokens`. Other keys are whole.

use std::fmt::Display;
use std::io::Read;

use super::MAGIC;
use super::value::HeaderValue;
use crate::cursor::FieldReader;
use brisktok_core::{Error, Result};

const VERSION: u32 = 3;

#[derive(Default)]
pub(super) struct GgufHeader {
    #[cfg_attr(not(feature = "export"), expect(dead_code))]
    tensors: u64,
    /// In the file's order.
    entries: Vec<(String, HeaderValue)>,
}

fn full_key(key: &str) -> String {
    match key.split_once('.') {
        None | Some(("normalizer" | "metaspace", _)) => format!("tokenizer.ggml.{key}"),
        Some(_) => key.into(),
    }
}

/// Says which key an error is about.
pub(super) fn at_key(key: &str, error: Error) -> Error {
    error.at(full_key(key).escape_debug())
}

/// The error for a value that makes no sense.
pub(super) fn bad_value(key: &str, problem: impl Display) -> Error {
    let remedy = "convert the model again, or load its own tokenizer.json";
    at_key(key, Error::malformed(format!("{problem}; {remedy}")))
}

impl GgufHeader {
    pub fn read(input: &mut FieldReader<impl Read>) -> Result<Self> {
        let magic = input.array()?;
        let version = input.u32()?;
        if magic != *MAGIC || !matches!(version, 2 | VERSION) {
            return Err(Error::unsupported(format!(
                "GGUF version {version} can't be read; convert the model to little-endian \
                 version 2 or 3"
            )));
        }
        let tensors = input.u64()?;
        let mut entries = Vec::new();
        let mut seen = foldhash::HashSet::default();
        for _ in 0..input.u64()? {
            let length = input.u64()?;
            let key = input.string(length)?;
            let value = HeaderValue::read(input).map_err(|error| error.at(key.escape_debug()))?;
            if !seen.insert(key.clone()) {
                return Err(input.damaged(format_args!("the key {key:?} is repeated")));
            }
            entries.push((key, value));
        }
        Ok(Self { tensors, entries })
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &HeaderValue)> {
        self.entries.iter().map(|(key, value)| (&**key, value))
    }

    /// The key of one of the model's hyperparameters, such as `llama.context_length`.
    pub fn model_key(&self, name: &str) -> Result<String> {
        let architecture = self.string("general.architecture")?.unwrap_or_default();
        Ok(format!("{architecture}.{name}"))
    }

    fn get<'a, T>(
        &'a self,
        key: &str,
        wanted: &str,
        convert: impl FnOnce(&'a HeaderValue) -> Option<T>,
    ) -> Result<Option<T>> {
        let whole = full_key(key);
        let found = self.entries().find(|&(known, _)| known == whole);
        let wrong_type = || bad_value(key, format_args!("is not {wanted}"));
        found
            .map(|(_, value)| convert(value).ok_or_else(wrong_type))
            .transpose()
    }

    pub fn string(&self, key: &str) -> Result<Option<&str>> {
        self.get(key, "a UTF-8 string", HeaderValue::as_string)
    }

    pub fn strings(&self, key: &str) -> Result<Option<Vec<&str>>> {
        self.get(key, "an array of UTF-8 strings", |value| {
            value.if_array()?.as_strings()
        })
    }

    pub fn number(&self, key: &str) -> Result<Option<f64>> {
        self.get(key, "a number", HeaderValue::as_number)
    }

    pub fn numbers(&self, key: &str) -> Result<Option<Vec<f64>>> {
        self.get(key, "an array of numbers", |it| it.if_array()?.as_numbers())
    }

    pub fn flag_or(&self, key: &str, default: bool) -> Result<bool> {
        Ok(self.flag(key)?.unwrap_or(default))
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        Ok(self.number(key)?.map(|number| number != 0.0))
    }

    pub fn bytes(&self, key: &str) -> Result<Option<&[u8]>> {
        self.get(key, "an array of bytes", |it| it.if_array()?.as_bytes())
    }
}

#[cfg(feature = "export")]
impl GgufHeader {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = MAGIC.to_vec();
        out.extend(VERSION.to_le_bytes());
        out.extend(self.tensors.to_le_bytes());
        out.extend((self.entries.len() as u64).to_le_bytes());
        for (key, value) in &self.entries {
            super::value::write_string(key.as_bytes(), &mut out);
            value.write(&mut out);
        }
        out
    }

    pub fn tensors(&self) -> u64 {
        self.tensors
    }

    /// Adds a key, or replaces its value where it stands.
    pub fn set(&mut self, key: &str, value: impl Into<HeaderValue>) {
        let key = full_key(key);
        match self.entries.iter_mut().find(|(known, _)| *known == key) {
            Some((_, old)) => *old = value.into(),
            None => self.entries.push((key, value.into())),
        }
    }

    /// Moves the entries with such whole keys into a header of their own.
    pub fn split_off(&mut self, is_moved: impl Fn(&str) -> bool) -> Self {
        let moved = self.entries.extract_if(.., |(key, _)| is_moved(key));
        Self {
            tensors: 0,
            entries: moved.collect(),
        }
    }
}
