//! `Encoding`.

use std::borrow::Cow;
use std::sync::Arc;

use brisktok::internals::spec::{PadLength, Padding};
use brisktok::internals::{self, Options, Span};
use pyo3::exceptions::{PyDeprecationWarning, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::arguments::{choose, named, warn_unknown};
use crate::compiled::DLPackExporter;
use crate::error::OrRaise;
use crate::id_list::id_list;
use crate::input::HeldInput;
use crate::lazy_encoding::{LazyEncoding, stored_options};
use crate::length::DIRECTIONS;
use crate::snapshot::{Snapshot, batch_size};

enum Contents {
    Lazy(LazyEncoding),
    Complete(Box<internals::Encoding>),
}

/// The tokens of one text or pair, with their masks and their places in the text.
#[pyclass(dict, subclass, module = "brisktok")]
pub struct Encoding(Contents);

/// An attribute of an [`Encoding`] that is all numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Ids,
    TypeIds,
    AttentionMask,
    SpecialTokensMask,
    Offsets,
}

/// Calls a method that a row and a complete encoding both have.
macro_rules! cheap {
    ($self:ident.$method:ident()) => {
        match &$self.0 {
            Contents::Lazy(lazy) => lazy.row().$method().to_owned(),
            Contents::Complete(encoding) => encoding.$method().to_owned(),
        }
    };
}

impl Encoding {
    #[inline(always)]
    pub fn of_one(
        py: Python<'_>,
        tokenizer: Arc<Snapshot>,
        held: HeldInput,
        add_special_tokens: bool,
    ) -> PyResult<Self> {
        let input = held.get();
        if !(tokenizer.keeps_gil(input.size()) && tokenizer.is_repeatable()) {
            return Self::of_any_one(py, tokenizer, held, add_special_tokens);
        }
        let options = stored_options(&tokenizer, add_special_tokens);
        let row = tokenizer.encode_row(input, &options).or_raise()?;
        Ok(LazyEncoding::new(row, tokenizer, held, add_special_tokens).into())
    }

    /// Apart, so that a small call doesn't pay for its code and its copies.
    #[inline(never)]
    fn of_any_one(
        py: Python<'_>,
        tokenizer: Arc<Snapshot>,
        held: HeldInput,
        add_special_tokens: bool,
    ) -> PyResult<Self> {
        let input = held.get();
        let options = stored_options(&tokenizer, add_special_tokens);
        // Details can wait only if encoding again gives the same tokens.
        if !tokenizer.is_repeatable() {
            let encode = |options: &Options<'_>| tokenizer.encode(input, options);
            return Ok(tokenizer
                .run_with(py, input.size(), options, encode)?
                .into());
        }
        let encode = |options: &Options<'_>| tokenizer.encode_row(input, options);
        let row = tokenizer.run_with(py, input.size(), options, encode)?;
        Ok(LazyEncoding::new(row, tokenizer, held, add_special_tokens).into())
    }

    pub fn of_batch(
        py: Python<'_>,
        tokenizer: &Arc<Snapshot>,
        held: Vec<HeldInput>,
        add_special_tokens: bool,
    ) -> PyResult<Vec<Self>> {
        let inputs: Vec<_> = held.iter().map(HeldInput::get).collect();
        let size = batch_size(inputs.iter().map(|input| input.size()));
        let options = stored_options(tokenizer, add_special_tokens);
        if !tokenizer.is_repeatable() {
            let encode = |options: &Options<'_>| tokenizer.encode_batch(&inputs, options);
            let encodings = tokenizer.run_with(py, size, options, encode)?;
            return Ok(encodings.into_iter().map(Self::from).collect());
        }
        let encode = |options: &Options<'_>| tokenizer.encode_rows(&inputs, options);
        let rows = tokenizer.run_with(py, size, options, encode)?;
        let lazy =
            |(row, held)| LazyEncoding::new(row, tokenizer.clone(), held, add_special_tokens);
        Ok(rows
            .into_iter()
            .zip(held)
            .map(lazy)
            .map(Self::from)
            .collect())
    }

    fn details(&self, py: Python<'_>, needs_overflow: bool) -> PyResult<&internals::Encoding> {
        match &self.0 {
            Contents::Lazy(lazy) => lazy.details(py, needs_overflow),
            Contents::Complete(encoding) => Ok(encoding),
        }
    }

    #[inline]
    pub fn id_slice(&self) -> &[u32] {
        match &self.0 {
            Contents::Lazy(lazy) => lazy.row().ids(),
            Contents::Complete(encoding) => encoding.ids(),
        }
    }

    fn main_row(&self, py: Python<'_>) -> PyResult<&internals::Encoding> {
        self.details(py, false)
    }

    fn spans(&self, py: Python<'_>) -> PyResult<Cow<'_, [Span]>> {
        match &self.0 {
            Contents::Lazy(lazy) => lazy.spans(py),
            Contents::Complete(encoding) => Ok(encoding.offsets().into()),
        }
    }

    /// Appends a field's numbers: one for each token, or two for offsets.
    pub fn append_field(&self, py: Python<'_>, field: Field, out: &mut Vec<i64>) -> PyResult<()> {
        let spans;
        let values: &[u32] = match field {
            Field::Ids => self.id_slice(),
            Field::TypeIds => &self.type_ids(),
            Field::AttentionMask => &self.attention_mask(),
            Field::SpecialTokensMask => &self.special_tokens_mask(),
            Field::Offsets => {
                spans = self.spans(py)?;
                bytemuck::cast_slice(&spans)
            }
        };
        out.extend(values.iter().map(|&value| i64::from(value)));
        Ok(())
    }

    /// The numbers of some fields, end to end.
    pub fn numbers(&self, py: Python<'_>, fields: &[Field]) -> PyResult<Vec<i64>> {
        let mut numbers = Vec::new();
        for &field in fields {
            self.append_field(py, field, &mut numbers)?;
        }
        Ok(numbers)
    }

    pub fn to_core(&self, py: Python<'_>) -> PyResult<internals::Encoding> {
        self.details(py, true).cloned()
    }

    /// A failed edit changes nothing.
    fn edit(
        &mut self,
        py: Python<'_>,
        change: impl FnOnce(&mut internals::Encoding) -> brisktok::Result<()>,
    ) -> PyResult<()> {
        let mut encoding = self.to_core(py)?;
        change(&mut encoding).or_raise()?;
        *self = encoding.into();
        Ok(())
    }
}

impl From<LazyEncoding> for Encoding {
    #[inline]
    fn from(lazy: LazyEncoding) -> Self {
        Self(Contents::Lazy(lazy))
    }
}

impl From<internals::Encoding> for Encoding {
    fn from(encoding: internals::Encoding) -> Self {
        Self(Contents::Complete(Box::new(encoding)))
    }
}

pub fn pair_of(span: Span) -> (u32, u32) {
    (span.start, span.end)
}

#[pymethods]
impl Encoding {
    #[new]
    fn new() -> Self {
        internals::Encoding::default().into()
    }

    #[getter]
    fn ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        id_list(py, self.id_slice())
    }

    #[getter]
    fn type_ids(&self) -> Vec<u32> {
        cheap!(self.type_ids())
    }

    /// Zero for padding, and one for the rest.
    #[getter]
    fn attention_mask(&self) -> Vec<u32> {
        cheap!(self.attention_mask())
    }

    #[getter]
    fn ids_dlpack(&self, py: Python<'_>) -> PyResult<DLPackExporter> {
        self.numbers(py, &[Field::Ids]).map(DLPackExporter)
    }

    #[getter]
    fn type_ids_dlpack(&self, py: Python<'_>) -> PyResult<DLPackExporter> {
        self.numbers(py, &[Field::TypeIds]).map(DLPackExporter)
    }

    #[getter]
    fn attention_mask_dlpack(&self, py: Python<'_>) -> PyResult<DLPackExporter> {
        self.numbers(py, &[Field::AttentionMask])
            .map(DLPackExporter)
    }

    /// One for padding and for the tokens that the post-processor added.
    #[getter]
    fn special_tokens_mask(&self) -> Vec<u32> {
        cheap!(self.special_tokens_mask())
    }

    /// Which text of a pair each token is from.
    #[getter]
    fn sequence_ids(&self) -> Vec<Option<usize>> {
        cheap!(self.sequence_ids())
    }

    #[getter]
    fn n_sequences(&self) -> usize {
        cheap!(self.n_sequences())
    }

    pub fn __len__(&self) -> usize {
        cheap!(self.len())
    }

    #[getter]
    fn tokens<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let tokens = self.main_row(py)?.tokens();
        PyList::new(py, tokens.iter().map(|token| token.as_str()))
    }

    /// Each token's start and end, in characters of its text.
    #[getter]
    fn offsets<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        PyList::new(py, self.spans(py)?.iter().copied().map(pair_of))
    }

    /// Which word of its text each token is from.
    #[getter]
    fn word_ids(&self, py: Python<'_>) -> PyResult<&[Option<u32>]> {
        Ok(self.main_row(py)?.word_ids())
    }

    /// The old name of `word_ids`.
    #[getter]
    fn words(&self, py: Python<'_>) -> PyResult<&[Option<u32>]> {
        let category = py.get_type::<PyDeprecationWarning>();
        let message = c"Encoding.words is now called Encoding.word_ids";
        PyErr::warn(py, &category, message, 1)?;
        self.word_ids(py)
    }

    /// The windows that truncation cut off.
    #[getter]
    fn overflowing(&self, py: Python<'_>) -> PyResult<Vec<Self>> {
        if matches!(&self.0, Contents::Lazy(lazy) if !lazy.may_overflow()) {
            return Ok(Vec::new());
        }
        let windows = self.details(py, true)?.overflowing();
        Ok(windows.iter().cloned().map(Self::from).collect())
    }

    /// The start and end of a word's tokens.
    #[pyo3(signature = (word_index, sequence_index=0))]
    fn word_to_tokens(
        &self,
        py: Python<'_>,
        word_index: u32,
        sequence_index: usize,
    ) -> PyResult<Option<(usize, usize)>> {
        let row = self.main_row(py)?;
        let tokens = row.word_to_tokens(word_index, sequence_index);
        Ok(tokens.map(|tokens| (tokens.start, tokens.end)))
    }

    /// The start and end of a word's characters.
    #[pyo3(signature = (word_index, sequence_index=0))]
    fn word_to_chars(
        &self,
        py: Python<'_>,
        word_index: u32,
        sequence_index: usize,
    ) -> PyResult<Option<(u32, u32)>> {
        let span = self.main_row(py)?.word_to_chars(word_index, sequence_index);
        Ok(span.map(pair_of))
    }

    fn token_to_sequence(&self, py: Python<'_>, token_index: usize) -> PyResult<Option<usize>> {
        Ok(self.main_row(py)?.token_to_sequence(token_index))
    }

    fn token_to_chars(&self, py: Python<'_>, token_index: usize) -> PyResult<Option<(u32, u32)>> {
        Ok(self.main_row(py)?.token_to_chars(token_index).map(pair_of))
    }

    fn token_to_word(&self, py: Python<'_>, token_index: usize) -> PyResult<Option<u32>> {
        Ok(self.main_row(py)?.token_to_word(token_index))
    }

    #[pyo3(signature = (char_pos, sequence_index=0))]
    fn char_to_token(
        &self,
        py: Python<'_>,
        char_pos: usize,
        sequence_index: usize,
    ) -> PyResult<Option<usize>> {
        Ok(self.main_row(py)?.char_to_token(char_pos, sequence_index))
    }

    #[pyo3(signature = (char_pos, sequence_index=0))]
    fn char_to_word(
        &self,
        py: Python<'_>,
        char_pos: usize,
        sequence_index: usize,
    ) -> PyResult<Option<u32>> {
        Ok(self.main_row(py)?.char_to_word(char_pos, sequence_index))
    }

    /// Marks all the tokens as being from this sequence.
    fn set_sequence_id(&mut self, py: Python<'_>, sequence_id: usize) -> PyResult<()> {
        self.edit(py, |encoding| {
            encoding.set_sequence_id(sequence_id);
            Ok(())
        })
    }

    /// Pads this encoding and its overflow to `length`, in place.
    #[pyo3(signature = (length, direction="right", pad_id=0, pad_type_id=0, pad_token="[PAD]", **unknown))]
    fn pad(
        mut slf: PyRefMut<'_, Self>,
        #[pyo3(from_py_with = named::length)] length: usize,
        direction: &str,
        #[pyo3(from_py_with = named::pad_id)] pad_id: u32,
        #[pyo3(from_py_with = named::pad_type_id)] pad_type_id: u32,
        pad_token: &str,
        unknown: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<()> {
        warn_unknown(unknown)?;
        let padding = Padding {
            length: PadLength::Fixed(length),
            direction: choose("direction", direction, DIRECTIONS)?,
            pad_to_multiple_of: None,
            pad_id,
            pad_type_id,
            pad_token: pad_token.to_owned(),
        };
        let py = slf.py();
        slf.edit(py, |encoding| encoding.pad(&padding))
    }

    /// Keeps `max_length` tokens, in place. The rest become the overflow.
    #[pyo3(signature = (max_length, stride=0, direction="right"))]
    fn truncate(
        &mut self,
        py: Python<'_>,
        #[pyo3(from_py_with = named::max_length)] max_length: usize,
        #[pyo3(from_py_with = named::stride)] stride: usize,
        direction: &str,
    ) -> PyResult<()> {
        // Callers compare this message, word for word.
        let direction = choose("direction", direction, DIRECTIONS).map_err(|_| {
            PyValueError::new_err(format!("Invalid truncation direction value : {direction}"))
        })?;
        self.edit(py, |encoding| {
            encoding.truncate(max_length, stride, direction)
        })
    }

    /// Joins encodings. With `growing_offsets`, each one's offsets go on from the one before.
    #[staticmethod]
    #[pyo3(signature = (encodings, growing_offsets=true))]
    fn merge(
        py: Python<'_>,
        encodings: Vec<PyRef<'_, Self>>,
        growing_offsets: bool,
    ) -> PyResult<Self> {
        let parts: PyResult<Vec<_>> = encodings.iter().map(|part| part.to_core(py)).collect();
        let merged = internals::Encoding::merge(parts?, growing_offsets);
        Ok(merged.or_raise()?.into())
    }

    fn __getstate__(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        serde_json::to_vec(self.details(py, true)?)
            .map_err(|error| PyValueError::new_err(error.to_string()))
    }

    fn __setstate__(&mut self, state: &[u8]) -> PyResult<()> {
        let encoding: internals::Encoding = serde_json::from_slice(state)
            .map_err(|error| PyValueError::new_err(format!("a pickled Encoding: {error}")))?;
        *self = encoding.into();
        Ok(())
    }

    fn __repr__(&self) -> String {
        format!(
            "Encoding(num_tokens={}, attributes=[ids, type_ids, tokens, offsets, attention_mask, \
             special_tokens_mask, overflowing])",
            self.__len__()
        )
    }
}
