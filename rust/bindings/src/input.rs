//! Texts from Python, held so that they can be read without the GIL.

use brisktok::internals::{Input, Sequence, Text};
use pyo3::exceptions::{PyImportError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use crate::arguments::{each, items};
use crate::arrow::Strings;
use crate::error::{OrRaise, locate, wrong_type};
use crate::raw::{HeldStr, HeldStrs};

#[inline]
fn read_str(name: &str, value: Bound<'_, PyAny>) -> PyResult<HeldStr> {
    match value.cast_into::<PyString>() {
        Ok(string) => HeldStr::new(string),
        Err(error) => Err(wrong_type(name, "str", &error.into_inner())),
    }
}

/// One text, whole or as words.
enum HeldSequence {
    Text(HeldStr),
    Words(Box<HeldStrs>),
}

impl HeldSequence {
    #[inline(always)]
    fn read(value: Bound<'_, PyAny>, is_words: bool) -> PyResult<Self> {
        if !is_words {
            return read_str("TextInputSequence", value).map(Self::Text);
        }
        Self::read_words(value)
    }

    #[inline(never)]
    fn read_words(value: Bound<'_, PyAny>) -> PyResult<Self> {
        if value.is_instance_of::<PyString>() {
            let wanted = "Union[List[str], Tuple[str]]";
            return Err(wrong_type("PreTokenizedInputSequence", wanted, &value));
        }
        let words = each("a pre-tokenized text", "word", &value, |word| {
            read_str("a word", word)
        })?;
        Ok(Self::Words(Box::new(HeldStrs::new(words))))
    }

    #[inline]
    fn get(&self) -> Sequence<'_> {
        match self {
            Self::Text(string) => Sequence::Text(string.text()),
            Self::Words(words) => Sequence::Words(words.texts()),
        }
    }
}

/// One sequence or a pair.
pub struct HeldInput {
    first: HeldSequence,
    second: Option<HeldSequence>,
}

impl HeldInput {
    #[inline(always)]
    pub fn read(
        first: Bound<'_, PyAny>,
        second: Option<Bound<'_, PyAny>>,
        is_words: bool,
    ) -> PyResult<Self> {
        let second = second.map(|second| HeldSequence::read(second, is_words));
        Ok(Self {
            first: HeldSequence::read(first, is_words)?,
            second: second.transpose()?,
        })
    }

    pub fn read_rows(name: &str, rows: &Bound<'_, PyAny>, is_words: bool) -> PyResult<Vec<Self>> {
        each(name, "row", rows, |row| Self::read_row(row, is_words))
    }

    /// Reads a row of a batch, where a pair is a list or tuple of two sequences.
    pub fn read_row(row: Bound<'_, PyAny>, is_words: bool) -> PyResult<Self> {
        if row.is_instance_of::<PyString>() {
            return Self::read(row, None, is_words);
        }
        let refusal = || {
            let wanted = "Union[TextInputSequence, Tuple[InputSequence, InputSequence]]";
            wrong_type("TextEncodeInput", wanted, &row)
        };
        let parts = match items("a pre-tokenized text", &row) {
            Err(_) if !is_words => return Err(refusal()),
            parts => parts?,
        };
        match &parts[..] {
            [first, second] if !(is_words && first.is_instance_of::<PyString>()) => {
                Self::read(first.clone(), Some(second.clone()), is_words)
            }
            _ if is_words => Self::read(parts.into_pyobject(row.py())?, None, true),
            _ => Err(refusal()),
        }
    }

    #[inline]
    pub fn get(&self) -> Input<'_> {
        Input {
            first: self.first.get(),
            second: self.second.as_ref().map(HeldSequence::get),
        }
    }
}

/// The `texts` or `pairs` of a call that gives arrays.
pub enum Column {
    Python(HeldStrs),
    Arrow(Strings),
}

impl Column {
    pub fn read(name: &str, value: &Bound<'_, PyAny>) -> PyResult<Self> {
        if !value.is_exact_instance_of::<PyList>() {
            match Strings::import(value) {
                Ok(Some(strings)) => return Ok(Self::Arrow(strings)),
                // pandas offers the interface even where it lacks pyarrow to serve it.
                Err(error) if !error.is_instance_of::<PyImportError>(value.py()) => {
                    return Err(error);
                }
                _ => {}
            }
        }
        let strings = each(name, "row", value, |text| read_str("a text", text))?;
        Ok(Self::Python(HeldStrs::new(strings)))
    }

    pub fn texts(&self) -> PyResult<Vec<Text<'_>>> {
        match self {
            Self::Python(strings) => Ok(strings.texts().to_vec()),
            Self::Arrow(strings) => strings.texts().or_raise(),
        }
    }
}

/// A [`Column`], or one whose rows are lists of words.
pub enum Sequences {
    Texts(Column),
    Words(Vec<HeldInput>),
}

impl Sequences {
    pub fn read(name: &str, value: &Bound<'_, PyAny>, is_words: bool) -> PyResult<Self> {
        if is_words {
            each(name, "row", value, |row| HeldInput::read(row, None, true)).map(Self::Words)
        } else {
            Column::read(name, value).map(Self::Texts)
        }
    }

    pub fn read_pairs(value: &Bound<'_, PyAny>, is_words: bool) -> PyResult<Self> {
        Self::read("pairs", value, is_words).map_err(|error| locate(value.py(), "in pairs", error))
    }

    fn get(&self) -> PyResult<Vec<Sequence<'_>>> {
        Ok(match self {
            Self::Texts(column) => column.texts()?.into_iter().map(Sequence::Text).collect(),
            Self::Words(rows) => rows.iter().map(|row| row.first.get()).collect(),
        })
    }

    /// Each row, with the same row of `pairs`.
    pub fn inputs<'a>(&'a self, pairs: Option<&'a Self>) -> PyResult<Vec<Input<'a>>> {
        let firsts = self.get()?;
        let seconds = pairs.map(Self::get).transpose()?;
        if let Some(seconds) = &seconds
            && seconds.len() != firsts.len()
        {
            return Err(PyValueError::new_err(format!(
                "there are {} texts and {} pairs; give one pair for each text",
                firsts.len(),
                seconds.len()
            )));
        }
        let input = |(row, first)| Input {
            first,
            second: seconds.as_ref().map(|all| all[row]),
        };
        Ok(firsts.into_iter().enumerate().map(input).collect())
    }
}
