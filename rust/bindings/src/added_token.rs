//! `AddedToken`.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use brisktok::internals::spec;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::arguments::warn_unknown;
use crate::error::wrong_type;

/// A token that is cut out of the text before the model sees it.
#[pyclass(dict, module = "brisktok")]
pub struct AddedToken {
    #[pyo3(get, set)]
    content: String,
    /// Whether it matches only where no word character touches it.
    #[pyo3(get, set)]
    single_word: bool,
    /// Whether it takes in the whitespace before it.
    #[pyo3(get, set)]
    lstrip: bool,
    /// Whether it takes in the whitespace after it.
    #[pyo3(get, set)]
    rstrip: bool,
    /// Until it is set, this is the opposite of `special`.
    normalized: Option<bool>,
    /// Whether decoding may skip it.
    #[pyo3(get, set)]
    special: bool,
    /// Whether it marks a chat's structure, as `tokenizers` 1.x records. It changes no id.
    #[pyo3(get, set)]
    control: bool,
}

impl AddedToken {
    pub fn to_spec(&self) -> spec::AddedToken {
        spec::AddedToken {
            content: self.content.clone(),
            single_word: self.single_word,
            lstrip: self.lstrip,
            rstrip: self.rstrip,
            normalized: self.normalized(),
            special: self.special,
            control: self.control,
        }
    }

    /// Reads a `str` or an `AddedToken`. `make_special` changes the caller's token too.
    pub fn read(token: &Bound<'_, PyAny>, make_special: bool) -> PyResult<spec::AddedToken> {
        if let Ok(content) = token.cast::<PyString>() {
            return Ok(spec::AddedToken::new(content.to_str()?, make_special));
        }
        let refusal = |_| wrong_type("a token", "a str or a brisktok.AddedToken", token);
        let token = token.cast::<Self>().map_err(refusal)?;
        if make_special && !token.try_borrow()?.special {
            token.try_borrow_mut()?.special = true;
        }
        Ok(token.try_borrow()?.to_spec())
    }
}

impl From<spec::AddedToken> for AddedToken {
    fn from(token: spec::AddedToken) -> Self {
        Self {
            content: token.content,
            single_word: token.single_word,
            lstrip: token.lstrip,
            rstrip: token.rstrip,
            normalized: Some(token.normalized),
            special: token.special,
            control: token.control,
        }
    }
}

#[pymethods]
#[expect(
    clippy::too_many_arguments,
    reason = "they are Python's keyword arguments"
)]
impl AddedToken {
    #[new]
    #[pyo3(signature = (
        content=None, single_word=false, lstrip=false, rstrip=false, normalized=None, special=false,
        *, control=false, **unknown
    ))]
    fn new(
        content: Option<String>,
        single_word: bool,
        lstrip: bool,
        rstrip: bool,
        normalized: Option<bool>,
        special: bool,
        control: bool,
        unknown: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        warn_unknown(unknown)?;
        let content = content.unwrap_or_default();
        Ok(Self {
            content,
            single_word,
            lstrip,
            rstrip,
            normalized,
            special,
            control,
        })
    }

    /// Whether it is matched in the normalized text. By default, only special tokens are not.
    #[getter]
    fn normalized(&self) -> bool {
        self.normalized.unwrap_or(!self.special)
    }

    #[setter]
    fn set_normalized(&mut self, normalized: bool) {
        self.normalized = Some(normalized);
    }

    fn __getstate__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let state = PyDict::new(py);
        state.set_item("content", &self.content)?;
        state.set_item("single_word", self.single_word)?;
        state.set_item("lstrip", self.lstrip)?;
        state.set_item("rstrip", self.rstrip)?;
        state.set_item("normalized", self.normalized())?;
        state.set_item("special", self.special)?;
        if self.control {
            // Otherwise the state is that of `tokenizers` 0.23, which transformers saves.
            state.set_item("control", true)?;
        }
        Ok(state)
    }

    fn __setstate__(slf: &Bound<'_, Self>, state: &Bound<'_, PyDict>) -> PyResult<()> {
        for name in [
            "content",
            "single_word",
            "lstrip",
            "rstrip",
            "normalized",
            "special",
            "control",
        ] {
            if let Some(value) = state.get_item(name)? {
                slf.setattr(name, value)?;
            }
        }
        Ok(())
    }

    fn __reduce__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let pickling = slf.py().import("brisktok._pickling")?;
        pickling.call_method1("reduce", (slf,))
    }

    fn __str__(&self) -> &str {
        &self.content
    }

    fn __repr__(&self) -> String {
        let flags = [
            ("rstrip", self.rstrip),
            ("lstrip", self.lstrip),
            ("single_word", self.single_word),
            ("normalized", self.normalized()),
            ("special", self.special),
        ];
        let show = |(name, is_set)| format!("{name}={}", if is_set { "True" } else { "False" });
        let flags = flags.map(show).join(", ");
        let control = if self.control { ", control=True" } else { "" };
        format!("AddedToken(\"{}\", {flags}{control})", self.content)
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.content == other.content && self.to_spec() == other.to_spec()
    }

    /// By content alone, so that a token stays where it is in a set when its flags change.
    fn __hash__(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(&self.content)
    }
}
