//! A tokenizer as it is between two edits.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use brisktok::spec::{Decoder, Spec};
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
    may_keep_gil: OnceLock<bool>,
}

impl Snapshot {
    pub fn new(spec: Spec) -> Self {
        let core = brisktok::Tokenizer::new(spec);
        Self { core, id_objects: Arc::default(), may_keep_gil: OnceLock::new() }
    }

    /// The snapshot for a tokenizer made from this one.
    pub fn succeeded_by(&self, core: brisktok::Tokenizer) -> Self {
        let is_same_vocab = Arc::ptr_eq(core.spec().model.vocab(), self.spec().model.vocab());
        let id_objects = if is_same_vocab { Arc::clone(&self.id_objects) } else { Arc::default() };
        Self { core, id_objects, may_keep_gil: OnceLock::new() }
    }

    /// Runs work of about `size` bytes or ids, without the GIL unless it is small.
    #[inline]
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        size: usize,
        work: impl Send + FnOnce(Interrupt<'_>) -> brisktok::Result<T>,
    ) -> PyResult<T> {
        if size < SMALL_WORK && *self.may_keep_gil.get_or_init(|| !self.may_call_python()) {
            work(None).or_raise()
        } else {
            detached(py, work)
        }
    }

    /// A thread inside a custom component needs the GIL, so none may wait for it while holding that.
    fn may_call_python(&self) -> bool {
        let mut decoders = self.spec().decoder.iter().flat_map(Decoder::steps);
        !self.is_repeatable() || decoders.any(|step| matches!(step, Decoder::Custom(_)))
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

/// The work in a batch, given that in its rows. Even an empty row takes some.
pub fn batch_size(rows: impl Iterator<Item = usize>) -> usize {
    rows.map(|size| size + 32).sum()
}
