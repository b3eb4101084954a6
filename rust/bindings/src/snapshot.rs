//! A tokenizer as it is between two edits.

use std::ops::Deref;
use std::sync::Arc;

use brisktok::spec::{Decoder, Normalizer, PreTokenizer, Spec};
use brisktok::threads::{Interrupt, JOB_BYTES};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::error::OrRaise;
use crate::ids::IdObjects;
use crate::threads::detached;

/// Work smaller than this keeps the GIL: giving it up and getting it back would cost more.
const SMALL_WORK: usize = JOB_BYTES / 8;

/// The core's tokenizer, with what the bindings remember about it.
pub struct Snapshot {
    core: brisktok::Tokenizer,
    id_objects: Arc<IdObjects>,
    calls_python: bool,
}

impl Snapshot {
    pub fn new(spec: Spec) -> Self {
        let core = brisktok::Tokenizer::new(spec);
        Self { calls_python: has_custom_stage(core.spec()), core, id_objects: Arc::default() }
    }

    /// The snapshot for a tokenizer made from this one.
    pub fn succeeded_by(&self, core: brisktok::Tokenizer) -> Self {
        let is_same_vocab = Arc::ptr_eq(core.spec().model.vocab(), self.spec().model.vocab());
        let id_objects = if is_same_vocab { Arc::clone(&self.id_objects) } else { Arc::default() };
        Self { calls_python: has_custom_stage(core.spec()), core, id_objects }
    }

    /// Runs work of about `size` bytes or ids, without the GIL unless it is small.
    #[inline]
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        size: usize,
        work: impl Send + FnOnce(Interrupt<'_>) -> brisktok::Result<T>,
    ) -> PyResult<T> {
        // A thread in a custom stage needs the GIL, so none may hold it while waiting for that one.
        if size < SMALL_WORK && !self.calls_python {
            work(None).or_raise()
        } else {
            detached(py, work)
        }
    }

    #[inline]
    pub fn id_list<'py>(&self, py: Python<'py>, ids: &[u32]) -> PyResult<Bound<'py, PyList>> {
        self.id_objects.list(py, ids, || self.spec().vocab_size())
    }
}

impl Deref for Snapshot {
    type Target = brisktok::Tokenizer;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.core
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
