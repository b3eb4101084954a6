//! Reading little-endian fields from a file that may be cut short or may lie about its counts.

use std::io::{ErrorKind, Read};

use brisktok_core::limits::MAX_FILE_BYTES;
use brisktok_core::{Error, Result};

#[derive(Clone)]
pub(crate) struct FieldReader<R> {
    input: R,
    position: u64,
}

impl<R: Read> FieldReader<R> {
    pub fn new(input: R) -> Self {
        Self { input, position: 0 }
    }

    #[cfg(feature = "export")]
    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.check_room(N as u64)?;
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// Appends `length` bytes to `out`, which grows only as they arrive.
    pub fn append(&mut self, length: u64, out: &mut Vec<u8>) -> Result<()> {
        const STEP: u64 = 1 << 16;
        self.check_room(length)?;
        let end = self.position + length;
        while self.position < end {
            let start = out.len();
            let step = STEP.min(end - self.position);
            out.resize(start + step as usize, 0);
            self.fill(&mut out[start..])?;
        }
        Ok(())
    }

    pub fn string(&mut self, length: u64) -> Result<String> {
        let mut bytes = Vec::new();
        self.append(length, &mut bytes)?;
        String::from_utf8(bytes).map_err(|_| self.damaged("a string is not UTF-8"))
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.u8()? != 0)
    }

    /// A string after its length in two bytes.
    pub fn short_string(&mut self) -> Result<String> {
        let length = self.u16()?;
        self.string(length.into())
    }

    /// The items are collected as they come, so a false count allocates nothing.
    pub fn repeat<T>(
        &mut self,
        count: u32,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        (0..count).map(|_| item(self)).collect()
    }

    pub fn list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let count = self.u32()?;
        self.repeat(count, item)
    }

    pub fn unknown<T>(&self, tag: u8) -> Result<T> {
        Err(self.damaged(format_args!("the tag {tag} is unknown")))
    }

    pub fn damaged(&self, problem: impl std::fmt::Display) -> Error {
        Error::malformed(format!(
            "{problem} near byte {}; download, copy or export the file again",
            self.position
        ))
    }

    fn check_room(&self, length: u64) -> Result<()> {
        if length > MAX_FILE_BYTES as u64 - self.position {
            return Err(Error::limit(format!(
                "a length of {length} bytes near byte {} goes past the limit of {MAX_FILE_BYTES}; \
                 check that the file is not damaged",
                self.position
            )));
        }
        Ok(())
    }

    fn fill(&mut self, out: &mut [u8]) -> Result<()> {
        let read = self.input.read_exact(out);
        read.map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => self.damaged("the file is cut short"),
            _ => self.damaged(error),
        })?;
        self.position += out.len() as u64;
        Ok(())
    }
}

impl FieldReader<&[u8]> {
    /// Reads a field before which the file may end.
    pub fn optional<T>(&mut self, field: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        (self.remaining() > 0).then(|| field(self)).transpose()
    }

    pub fn remaining(&self) -> usize {
        self.input.len()
    }
}
