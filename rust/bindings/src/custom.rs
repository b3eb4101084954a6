//! Components written in Python, as the core calls them.

use brisktok::internals::spec::{
    CustomDecoder, CustomNormalizer, CustomPreTokenizer, Piece, Rewritten,
};
use brisktok::{Error, Result};
use pyo3::prelude::*;

use crate::error::carry;

/// A [`Rewritten`] as Python holds it.
pub type TextAndSources = (String, Vec<Option<usize>>);

/// A [`Piece`] as Python holds it.
pub type InputTextAndSources = (usize, String, Vec<Option<usize>>);

/// A Python function of one argument.
pub struct Callback(pub Py<PyAny>);

impl Callback {
    fn call<T>(&self, argument: impl for<'py> IntoPyObject<'py>) -> Result<T>
    where
        T: for<'a, 'py> FromPyObject<'a, 'py, Error = PyErr>,
    {
        Python::try_attach(|py| self.0.call1(py, (argument,))?.extract(py))
            .ok_or_else(|| Error::invalid("a custom component can't run while Python shuts down"))?
            .map_err(carry)
    }
}

impl CustomNormalizer for Callback {
    fn normalize(&self, text: &str) -> Result<Rewritten> {
        let (text, sources): TextAndSources = self.call(text)?;
        Ok(Rewritten { text, sources })
    }
}

impl CustomPreTokenizer for Callback {
    fn pre_tokenize(&self, pieces: &[&str]) -> Result<Vec<Piece>> {
        let parts: Vec<InputTextAndSources> = self.call(pieces.to_vec())?;
        let piece = |(input, text, sources)| Piece {
            input,
            content: Rewritten { text, sources },
        };
        Ok(parts.into_iter().map(piece).collect())
    }
}

impl CustomDecoder for Callback {
    fn decode_chain(&self, tokens: Vec<String>) -> Result<Vec<String>> {
        self.call(tokens)
    }
}
