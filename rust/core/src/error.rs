//! The one error type.

use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Anything that can go wrong. A message gives the place, the offending value and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file, a setting or an input is wrong, or is past a limit.
    #[error("{0}")]
    Invalid(String),
    #[error("{}: {source}", path.display())]
    Io {
        path: PathBuf,
        source: std::io::Error,
    },
    /// Another error, with where it happened: a file, a JSON path or a row of a batch.
    #[error("{place}: {source}")]
    At { place: String, source: Box<Error> },
    /// Raised by the caller's own code: a custom component or an interrupt check.
    #[error(transparent)]
    Callback(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    #[cold]
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    pub fn io(path: &Path, source: std::io::Error) -> Self {
        Self::Io {
            path: path.to_owned(),
            source,
        }
    }

    /// Says where the error happened. The caller's own errors pass through untouched.
    pub fn at(self, place: impl std::fmt::Display) -> Self {
        match self {
            Self::Callback(_) => self,
            _ => Self::At {
                place: place.to_string(),
                source: Box::new(self),
            },
        }
    }

    pub(crate) fn in_row(self, row: usize) -> Self {
        self.at(format_args!("row {row}"))
    }
}
