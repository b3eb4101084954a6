//! Token ids as a Python list.
//!
//! For a short text, making and freeing an int for each id can cost half as much as encoding it.
//! So lists share ready-made ints, which about halves that cost. They are made a block at a time,
//! and take 10 MB if every one is needed.

use std::sync::OnceLock;

use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList};

const BLOCK_IDS: usize = 1 << 10;

/// Enough for the largest vocabularies in use. Any id past them gets an int of its own.
const BLOCKS: usize = 1 << 8;

type Block = Box<[Py<PyInt>; BLOCK_IDS]>;

static INTS: [OnceLock<Block>; BLOCKS] = [const { OnceLock::new() }; BLOCKS];

#[inline]
pub fn id_list<'py>(py: Python<'py>, ids: &[u32]) -> PyResult<Bound<'py, PyList>> {
    let int = |&id: &u32| {
        let index = id as usize / BLOCK_IDS;
        let Some(block) = INTS.get(index) else {
            return PyInt::new(py, id);
        };
        let ints = block.get_or_init(|| new_block(py, index * BLOCK_IDS));
        ints[id as usize % BLOCK_IDS].bind(py).clone()
    };
    PyList::new(py, ids.iter().map(int))
}

#[cold]
fn new_block(py: Python<'_>, first: usize) -> Block {
    Box::new(std::array::from_fn(|at| {
        PyInt::new(py, first + at).unbind()
    }))
}
