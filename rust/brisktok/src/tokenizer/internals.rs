//! What the `tokenizers` API needs of a tokenizer: edits, and stored truncation and padding.
//!
//! That API's calls use the engine's own settings. So a file's settings are in the engine only if
//! that API loaded it, and they are known for the file's in either case.

use brisktok_core::spec::{Padding, Spec, Truncation};
use brisktok_core::threads::Interrupt;
use brisktok_core::{Columns, Engine, Input, Options, Padded};
use brisktok_formats::Loaded;

use super::{Source, Tokenizer};
use crate::lengths::FileLengths;
use crate::{EncodeOptions, Metadata, Result};

/// The calls that a stored truncation or padding applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The caller stored it.
    AllCalls,
    /// It came with a file that the `tokenizers` API read.
    DropInCalls,
    /// It came with a file that `load` read, and is only saved.
    NoCalls,
}

impl Scope {
    fn of<T>(in_engine: &Option<T>, in_file: &Option<T>) -> Self {
        match (in_engine, in_file) {
            (_, None) => Self::AllCalls,
            (Some(_), Some(_)) => Self::DropInCalls,
            (None, Some(_)) => Self::NoCalls,
        }
    }

    /// Gives the file's part of a setting, and leaves the engine's.
    fn divide<T: Clone>(self, setting: &mut Option<T>) -> Option<T> {
        match self {
            Self::AllCalls => None,
            Self::DropInCalls => setting.clone(),
            Self::NoCalls => setting.take(),
        }
    }
}

#[doc(hidden)]
impl Tokenizer {
    /// As `load` makes it.
    pub fn from_loaded(loaded: Loaded) -> Self {
        Self::of_loaded(loaded)
    }

    /// One whose truncation and padding count as the caller's. It compiles on first use.
    pub fn from_spec(spec: Spec) -> Self {
        Self::new(Engine::new(spec), Source::default())
    }

    /// As the `tokenizers` API's loaders make it.
    pub fn from_drop_in_file(spec: Spec) -> Self {
        let lengths = FileLengths::take_from(&mut spec.clone());
        let source = Source {
            lengths,
            ..Source::default()
        };
        Self::compiled(spec, source)
    }

    /// Its `options()` are those of the `tokenizers` API. Other calls use [`Self::engine_options`].
    #[inline]
    pub fn as_engine(&self) -> &Engine {
        self.engine()
    }

    /// The engine's options for a call of our own that doesn't pad.
    #[inline]
    pub fn engine_options(&self, call: &EncodeOptions) -> Result<Options<'_>> {
        self.resolve(call)
    }

    /// `encode_padded`, for texts in any of Python's widths.
    pub fn encode_inputs_padded(
        &self,
        inputs: &[Input<'_>],
        call: &EncodeOptions,
        columns: Columns,
        interrupt: Interrupt<'_>,
    ) -> Result<Padded> {
        self.pad_inputs(inputs, call, columns, interrupt)
    }

    /// The metadata as it was read or set, without what follows from the pipeline.
    pub fn stated_metadata(&self) -> &Metadata {
        &self.0.source.metadata
    }

    /// This tokenizer with an edited copy of its engine's spec.
    pub fn edited(&self, spec: Spec) -> Self {
        Self::new(self.engine().edited(spec), self.0.source.clone())
    }

    /// This tokenizer with the caller's truncation in place of any other.
    pub fn with_truncation(&self, truncation: Option<Truncation>) -> Self {
        self.with_lengths(|spec, file| {
            spec.truncation = truncation;
            file.truncation = None;
        })
    }

    /// This tokenizer with the caller's padding in place of any other.
    pub fn with_padding(&self, padding: Option<Padding>) -> Self {
        self.with_lengths(|spec, file| {
            spec.padding = padding;
            file.padding = None;
        })
    }

    /// The scopes of the truncation and the padding, which a tokenizer.json doesn't hold.
    pub fn scopes(&self) -> [Scope; 2] {
        let spec = self.engine().spec();
        let file = &self.0.source.lengths;
        [
            Scope::of(&spec.truncation, &file.truncation),
            Scope::of(&spec.padding, &file.padding),
        ]
    }

    pub fn with_scopes(&self, truncation: Scope, padding: Scope) -> Self {
        self.with_lengths(|spec, file| {
            *spec = file.restored(spec);
            file.truncation = truncation.divide(&mut spec.truncation);
            file.padding = padding.divide(&mut spec.padding);
        })
    }

    fn with_lengths(&self, edit: impl FnOnce(&mut Spec, &mut FileLengths)) -> Self {
        let mut spec = self.engine().spec().clone();
        let mut source = self.0.source.clone();
        edit(&mut spec, &mut source.lengths);
        Self::new(self.engine().edited(spec), source)
    }
}
