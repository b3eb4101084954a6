//! Token ids as a Python list.
//!
//! For a short text, making and freeing an int for each id can cost half as much as encoding it.
//! So lists share ready-made ints for the low ids, which are the common ones. A rarer id's int would
//! be out of the CPU's cache, and slower to fetch than to make.

use std::sync::OnceLock;

use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList};

const BLOCK_IDS: usize = 1 << 10;

const BLOCKS: usize = 8;

type IntBlock = Box<[Py<PyInt>; BLOCK_IDS]>;

static INTS: [OnceLock<IntBlock>; BLOCKS] = [const { OnceLock::new() }; BLOCKS];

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
fn new_block(py: Python<'_>, first: usize) -> IntBlock {
    Box::new(std::array::from_fn(|at| {
        PyInt::new(py, first + at).unbind()
    }))
}
