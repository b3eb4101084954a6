//! What a format is: a row that says how its files are named, recognized, read and written.

mod list;
mod peek;

pub(crate) use list::Formats;
pub(crate) use peek::Peek;

use std::fs::File;
use std::path::Path;

use crate::config::Config;
use crate::{Loaded, ReadOptions};
#[cfg(feature = "export")]
use crate::{atomic::NewFile, writing};
use brisktok_core::{Error, Result};

pub(crate) struct Format {
    pub name: &'static str,
    /// The files to look for in a folder or on the Hub.
    pub file_names: &'static [FileName],
    /// Patterns of the further files that the reader may open beside those.
    pub sidecars: &'static [&'static str],
    /// Whether a file has the format's mark. A damaged one should too, to get the reader's error.
    pub detect: fn(&Peek<'_>) -> bool,
    /// For a format whose files may hold a model's weights: whether this one does. Its `detect`
    /// sees only a file's start, and its reader takes no more than it needs of [`OpenFile::rest`].
    pub has_weights: Option<fn(&Peek<'_>) -> bool>,
    pub takes: Takes,
    pub read: fn(&OpenFile<'_>) -> Result<Loaded>,
    #[cfg(feature = "export")]
    pub writer: Option<Writer>,
}

impl Format {
    /// A format that is only read, from one file that says all. A row overrides what else it has.
    pub const fn new(
        name: &'static str,
        detect: fn(&Peek<'_>) -> bool,
        read: fn(&OpenFile<'_>) -> Result<Loaded>,
    ) -> Self {
        Self {
            name,
            file_names: &[],
            sidecars: &[],
            detect,
            has_weights: None,
            takes: Takes::Nothing,
            read,
            #[cfg(feature = "export")]
            writer: None,
        }
    }
}

/// The [`ReadOptions`] that a format has a use for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Takes {
    Nothing,
    Pattern,
    Everything,
}

impl Takes {
    /// Refuses the other options.
    pub fn check(self, format: &str, options: &ReadOptions) -> Result<()> {
        let unused = match self {
            Self::Nothing | Self::Pattern if options.special_tokens.is_some() => "special_tokens",
            Self::Nothing if options.pattern.is_some() => "pattern",
            _ => return Ok(()),
        };
        Err(Error::invalid(format!(
            "{unused} is for tiktoken ranks, and this file's format is {format}; leave it out"
        )))
    }
}

pub(crate) struct FileName {
    /// In lower case, with at most one `*`.
    pub pattern: &'static str,
    /// Of a folder's files, the one with the lowest rank is read, as it is the most faithful.
    pub rank: u16,
    /// Whether transformers uses the name, so that the config files beside it go with it. A file
    /// under another name may share its folder with other models' files.
    pub is_usual: bool,
}

impl FileName {
    pub const fn usual(rank: u16, pattern: &'static str) -> Self {
        Self {
            pattern,
            rank,
            is_usual: true,
        }
    }

    pub const fn other(rank: u16, pattern: &'static str) -> Self {
        Self {
            pattern,
            rank,
            is_usual: false,
        }
    }
}

/// What a reader is given.
pub(crate) struct OpenFile<'a> {
    /// The whole file, unless there is a `rest`.
    pub bytes: &'a [u8],
    pub rest: Option<&'a File>,
    /// None if the caller had only the bytes.
    pub path: Option<&'a Path>,
    pub options: &'a ReadOptions,
    pub config: &'a Config,
}

impl OpenFile<'_> {
    pub fn peek(&self) -> Peek<'_> {
        Peek {
            bytes: self.bytes,
            path: self.path,
        }
    }
}

#[cfg(feature = "export")]
pub(crate) struct Writer {
    /// The program that runs the files, for messages.
    pub runtime: &'static str,
    /// The extension that chooses this format for a destination.
    pub extension: Option<&'static str>,
    /// Gives the files, and reports what they lose. It writes nothing.
    pub write: WriteFiles,
}

#[cfg(feature = "export")]
type WriteFiles = fn(
    &writing::Source<'_>,
    &writing::ExportRequest<'_>,
    &mut writing::Report,
) -> Result<Vec<NewFile>>;
