//! The one error type, and the kinds that a program can act on.

use std::fmt;
use std::path::{Path, PathBuf};

/// A result whose error is an [`Error`] unless it says otherwise.
pub type Result<T, E = Error> = std::result::Result<T, E>;

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file couldn't be read or written.
    Io,
    /// A tokenizer's file is damaged, or contradicts itself or its partner.
    Malformed,
    /// The file or request is valid, but brisktok can't honour it exactly.
    Unsupported,
    /// An argument, a setting or a text is wrong.
    InvalidInput,
    /// The input is past a stated limit.
    LimitExceeded,
    /// The caller's own code failed: a custom component or an interrupt check.
    Callback,
}

/// Anything that can go wrong. A message gives the place, the offending value and the remedy.
// Boxed, so that the results of the hot loops fit in registers.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    /// Files, JSON paths and rows of a batch, the innermost first.
    places: Vec<String>,
    path: Option<PathBuf>,
    cause: Cause,
}

impl Error {
    /// An error of any kind, from a message or from another error.
    #[cold]
    pub fn new(kind: ErrorKind, cause: impl Into<Cause>) -> Self {
        Self(Box::new(Details {
            kind,
            places: Vec::new(),
            path: None,
            cause: cause.into(),
        }))
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file that couldn't be read or written, for [`ErrorKind::Io`].
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// What went wrong without where: an [`std::io::Error`], a callback's own error or a message.
    pub fn cause(&self) -> &(dyn std::error::Error + Send + Sync + 'static) {
        &*self.0.cause
    }
}

/// Making errors, as a custom component, a callback or a wrapper of this library does.
impl Error {
    /// An error of the kind [`ErrorKind::InvalidInput`].
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message.into())
    }

    /// An error of the kind [`ErrorKind::Malformed`].
    pub fn malformed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Malformed, message.into())
    }

    /// An error of the kind [`ErrorKind::Unsupported`].
    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message.into())
    }

    /// An error of the kind [`ErrorKind::LimitExceeded`].
    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::LimitExceeded, message.into())
    }

    /// A failure to read or write the file at `path`, which [`Self::path`] then gives.
    pub fn io(path: &Path, source: std::io::Error) -> Self {
        let mut error = Self::new(ErrorKind::Io, source).at(path.display());
        error.0.path = Some(path.to_owned());
        error
    }

    /// Says where the error happened. The message starts with the place that was given last.
    #[cold]
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.0.places.push(place.to_string());
        self
    }

    /// Says which row of a batch the error is about, counting from zero.
    pub fn in_row(self, row: usize) -> Self {
        self.at(format_args!("row {row}"))
    }

    /// The same error, as another kind.
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for place in self.0.places.iter().rev() {
            write!(out, "{place}: ")?;
        }
        self.0.cause.fmt(out)
    }
}

impl std::error::Error for Error {}
