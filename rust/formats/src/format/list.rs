//! Telling a file's format by its content, and handing it to that format's reader.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::{Format, OpenFile, Peek};
use crate::config::Config;
use crate::{Loaded, ReadOptions, file, json};
use brisktok_core::{Error, Result};

/// Enough of a file to tell a binary format by.
const START_BYTES: u64 = 4096;

#[derive(Clone, Copy)]
pub(crate) struct Formats(&'static [Format]);

impl Formats {
    pub const fn new(rows: &'static [Format]) -> Self {
        Self(rows)
    }

    pub fn iter(self) -> impl Iterator<Item = &'static Format> {
        self.0.iter()
    }

    /// The patterns of every format's files, the most faithful kind first.
    pub fn patterns(self) -> Vec<&'static str> {
        let mut names: Vec<_> = self.iter().flat_map(|row| row.file_names).collect();
        names.sort_by_key(|name| name.rank);
        names.iter().map(|name| name.pattern).collect()
    }

    fn detect(self, peek: &Peek<'_>) -> Option<&'static Format> {
        self.iter().find(|format| (format.detect)(peek))
    }

    /// Whether a file has one of the formats whose files may be too large to read whole.
    fn is_large(self, bytes: &[u8], path: Option<&Path>) -> bool {
        let mut large = self.iter().filter(|format| format.has_weights.is_some());
        large.any(|format| (format.detect)(&Peek { bytes, path }))
    }

    pub fn read_file(self, path: &Path, options: &ReadOptions, config: &Config) -> Result<Loaded> {
        let (file, mut bytes) = open(path)?;
        let is_large = self.is_large(&bytes, Some(path));
        if !is_large {
            bytes = file::read_rest(&file, bytes, path)?;
        }
        let input = OpenFile {
            bytes: &bytes,
            rest: is_large.then_some(&file),
            path: Some(path),
            options,
            config,
        };
        self.read(&input).map_err(|error| error.at(path.display()))
    }

    pub fn read_bytes(self, bytes: &[u8], options: &ReadOptions) -> Result<Loaded> {
        let mended = file::with_line_feeds(bytes).filter(|_| !self.is_large(bytes, None));
        self.read(&OpenFile {
            bytes: mended.as_deref().unwrap_or(bytes),
            rest: None,
            path: None,
            options,
            config: &Config::default(),
        })
    }

    fn read(self, input: &OpenFile<'_>) -> Result<Loaded> {
        let peek = input.peek();
        let format = self.detect(&peek).ok_or_else(|| self.unknown(&peek))?;
        format.takes.check(format.name, input.options)?;
        (format.read)(input).map_err(|error| input.options.blame(error))
    }

    /// Says why no format has this file.
    fn unknown(self, peek: &Peek<'_>) -> Error {
        let text = match file::text(peek.bytes) {
            Ok(text) => text.trim_ascii(),
            Err(error) => return error.at("neither a known binary format nor a text one"),
        };
        if text.is_empty() {
            return Error::malformed("the file is empty; download or copy it again");
        }
        let is_json = text.starts_with('{');
        if is_json && let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(text) {
            return crate::file::blame(json::syntax_error(&error));
        }
        let problem = match is_json {
            true => "model: is missing, so this JSON is not a tokenizer.json",
            false => "this is not a tokenizer in a known format",
        };
        let names: Vec<_> = self.iter().map(|format| format.name).collect();
        let others = match cfg!(feature = "formats") {
            true => "",
            false => ", and others with the Cargo feature `formats`",
        };
        Error::unsupported(format!(
            "{problem}; the formats are {}{others}",
            names.join(", ")
        ))
    }

    /// Whether there is a binary file at `path` that is not just a tokenizer.
    pub fn may_hold_weights(self, path: &Path) -> Result<bool> {
        if !path.is_file() {
            return Ok(false);
        }
        let (_, start) = open(path)?;
        let peek = Peek {
            bytes: &start,
            path: None,
        };
        Ok(match self.detect(&peek) {
            Some(format) => format
                .has_weights
                .is_some_and(|has_weights| has_weights(&peek)),
            None => start.contains(&0),
        })
    }
}

/// A file, and the start of it, which has been read.
fn open(path: &Path) -> Result<(File, Vec<u8>)> {
    let read = |file: File| {
        let mut start = Vec::new();
        (&file).take(START_BYTES).read_to_end(&mut start)?;
        Ok((file, start))
    };
    File::open(path)
        .and_then(read)
        .map_err(|error| Error::io(path, error))
}
