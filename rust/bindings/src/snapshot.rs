//! A tokenizer as it is between two edits.

use std::ops::Deref;

use brisktok::internals::spec::{Decoder, Normalizer, PreTokenizer, Spec};
use brisktok::internals::threads::{Interrupt, JOB_BYTES};
use brisktok::internals::{Engine, Options, State, state};
use pyo3::prelude::*;

use crate::error::OrRaise;
use crate::threads::detached;

/// Work smaller than this keeps the GIL: giving it up and getting it back would cost more.
const SMALL_WORK: usize = JOB_BYTES / 8;

/// The library's tokenizer, with what the bindings remember about it. It stands for its engine.
pub struct Snapshot {
    tokenizer: brisktok::Tokenizer,
    calls_python: bool,
}

impl From<State> for Snapshot {
    fn from(state: State) -> Self {
        Self {
            calls_python: has_custom_stage(state.engine().spec()),
            tokenizer: state.into(),
        }
    }
}

impl Snapshot {
    #[inline]
    pub fn state(&self) -> &State {
        state(&self.tokenizer)
    }

    #[inline]
    pub fn tokenizer(&self) -> &brisktok::Tokenizer {
        &self.tokenizer
    }

    #[inline]
    pub fn keeps_gil(&self, size: usize) -> bool {
        // A thread in a custom stage needs the GIL, so none may hold it while waiting for that one.
        size < SMALL_WORK && !self.calls_python
    }

    /// Runs work of about `size` bytes or ids, without the GIL unless it is small.
    #[inline]
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        size: usize,
        work: impl Send + FnOnce(Interrupt<'_>) -> brisktok::Result<T>,
    ) -> PyResult<T> {
        if self.keeps_gil(size) {
            work(None).or_raise()
        } else {
            detached(py, work)
        }
    }

    /// As [`Self::run`], for a call of the engine that takes options. They get the interrupt.
    #[inline]
    pub fn run_with<T: Send>(
        &self,
        py: Python<'_>,
        size: usize,
        options: Options<'_>,
        work: impl Send + FnOnce(&Options<'_>) -> brisktok::Result<T>,
    ) -> PyResult<T> {
        self.run(py, size, |interrupt| {
            let mut options = options;
            options.interrupt = interrupt;
            work(&options)
        })
    }
}

impl Deref for Snapshot {
    type Target = Engine;

    #[inline]
    fn deref(&self) -> &Self::Target {
        self.state().engine()
    }
}

fn has_custom_stage(spec: &Spec) -> bool {
    let mut normalizers = spec.normalizer.iter().flat_map(Normalizer::steps);
    let mut pre_tokenizers = spec.pre_tokenizer.iter().flat_map(PreTokenizer::steps);
    let mut decoders = spec.decoder.iter().flat_map(Decoder::steps);
    normalizers.any(|step| matches!(step, Normalizer::Custom(_)))
        || pre_tokenizers.any(|step| matches!(step, PreTokenizer::Custom(_)))
        || decoders.any(|step| matches!(step, Decoder::Custom(_)))
}

/// The work in a batch, given that in its rows. Even an empty row takes some.
pub fn batch_size(rows: impl Iterator<Item = usize>) -> usize {
    rows.map(|size| size + 32).sum()
}
