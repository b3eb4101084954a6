//! Giving new values to the ints of a list that the caller has dropped.
//!
//! Most callers use a list of ids and let it go. Its ints then have our reference alone, so nothing
//! can see them change, and they are still in the CPU's cache. CPython reuses its own objects so.
#![allow(unsafe_code)]

use std::hint::select_unpredictable;
use std::sync::Mutex;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList};

/// The longest list whose ints are kept.
const LONGEST: usize = 4096;

/// An int is stored as digits of 30 bits. This is the largest that has just one.
const ONE_DIGIT: u32 = (1 << 30) - 1;

/// After this many lists that found every set in use, a set is left to the caller who keeps it.
const PATIENCE: usize = 32;

/// The ints that tell whether a set is free. One that isn't empty has at least as many.
const SAMPLED: usize = 8;

struct Pool {
    /// Two, since a variable holds the last list while the next is made. Each int is positive and
    /// has one digit.
    sets: [Vec<Py<PyInt>>; 2],
    refusals: usize,
    /// Where an int's digit is.
    digit_offset: usize,
    /// Python has one object for each number below this, and a list must hold that very one.
    singletons: usize,
}

fn is_ours_alone(_: Python<'_>, int: &Py<PyInt>) -> bool {
    // SAFETY: the object is alive, and the GIL is held.
    unsafe { ffi::Py_REFCNT(int.as_ptr()) == 1 }
}

#[cold]
fn new_int(py: Python<'_>) -> Py<PyInt> {
    PyInt::new(py, ONE_DIGIT).unbind()
}

impl Pool {
    /// There is none if this Python stores its ints in another way.
    #[cold]
    fn new(py: Python<'_>, shared: &[Py<PyInt>]) -> Option<Self> {
        let is_singleton = |&id: &usize| shared[id].is(PyInt::new(py, id));
        let singletons = (0..shared.len())
            .find(|id| !is_singleton(id))
            .filter(|&id| id > 0)?;
        let sample = PyInt::new(py, ONE_DIGIT);
        // SAFETY: the type's sizes never change, and a nonzero int has an item after its base.
        unsafe {
            let ffi::PyTypeObject {
                tp_basicsize,
                tp_itemsize,
                ..
            } = *sample.get_type_ptr();
            let digit = sample.as_ptr().byte_offset(tp_basicsize).cast::<u32>();
            (tp_itemsize == 4 && digit.is_aligned() && digit.read() == ONE_DIGIT).then(|| Self {
                sets: Default::default(),
                refusals: 0,
                digit_offset: tp_basicsize as usize,
                singletons,
            })
        }
    }

    /// `len` ints, of which the first few are ours alone and so most likely all.
    #[inline]
    fn free_ints(&mut self, py: Python<'_>, len: usize) -> Option<&mut [Py<PyInt>]> {
        let seems_free = |set: &Vec<_>| {
            let all_free = |ints: &[_; SAMPLED]| ints.iter().all(|int| is_ours_alone(py, int));
            set.first_chunk().is_none_or(all_free)
        };
        let Some(free) = self.sets.iter().position(seems_free) else {
            self.refusals = self.refusals.wrapping_add(1);
            if self.refusals.is_multiple_of(PATIENCE) {
                self.sets[self.refusals / PATIENCE % 2].clear();
            }
            return None;
        };
        let set = &mut self.sets[free];
        if set.len() < len {
            set.resize_with(len.max(SAMPLED), || new_int(py));
        }
        Some(&mut set[..len])
    }
}

/// Writes a reference for each id to `items`, up to the first int that someone has kept, and gives
/// their number. On its own and with no call in it, so that it has all the registers.
///
/// # Safety
/// `ints` and the layout are a [`Pool`]'s, no id is over [`ONE_DIGIT`], and `items` has room for all.
#[inline(never)]
unsafe fn fill(
    py: Python<'_>,
    (ids, ints): (&[u32], &[Py<PyInt>]),
    (digit_offset, singletons): (usize, &[Py<PyInt>]),
    items: *mut *mut ffi::PyObject,
) -> usize {
    for (index, (&id, int)) in ids.iter().zip(ints).enumerate() {
        let object = int.as_ptr();
        if !is_ours_alone(py, int) {
            return index;
        }
        let singleton = singletons.as_ptr().wrapping_add(id as usize);
        let is_singleton = (id as usize) < singletons.len();
        // SAFETY: the GIL is held, and nothing else refers to the int. It is positive with one
        // digit, and stays so with any from 1 to `ONE_DIGIT`. `singleton` is read only if in bounds.
        unsafe {
            let item = (*select_unpredictable(is_singleton, singleton, int)).as_ptr();
            object
                .byte_add(digit_offset)
                .cast::<u32>()
                .write(id | u32::from(is_singleton));
            ffi::Py_INCREF(item);
            items.add(index).write(item);
        }
    }
    ids.len()
}

/// The list, unless there are no ints to reuse. `shared` has an int for each of the lowest ids.
#[inline]
pub fn list<'py>(
    py: Python<'py>,
    ids: &[u32],
    shared: &[Py<PyInt>],
) -> Option<PyResult<Bound<'py, PyList>>> {
    static POOL: Mutex<Option<Option<Pool>>> = Mutex::new(None);
    if ids.len() > LONGEST || ids.iter().fold(0, |all, id| all | id) > ONE_DIGIT {
        return None;
    }
    // Making the list may run the garbage collector, and so any code, this function included.
    let mut pool = POOL.try_lock().ok()?;
    let pool = pool.get_or_insert_with(|| Pool::new(py, shared)).as_mut()?;
    let (digit_offset, singletons) = (pool.digit_offset, &shared[..pool.singletons]);
    let ints = pool.free_ints(py, ids.len())?;
    // SAFETY: the ids were checked above. Each place in the new list gets one reference, and no
    // Python code runs until all have.
    unsafe {
        let list = Bound::from_owned_ptr_or_err(py, ffi::PyList_New(ids.len() as isize));
        Some(list.map(|list| {
            let items = (*list.as_ptr().cast::<ffi::PyListObject>()).ob_item;
            let mut done = 0;
            loop {
                let (ids, ints) = (&ids[done..], &mut ints[done..]);
                let count = fill(py, (ids, ints), (digit_offset, singletons), items.add(done));
                let Some(kept) = ints.get_mut(count) else {
                    break;
                };
                std::mem::replace(kept, new_int(py)).drop_ref(py);
                done += count;
            }
            list.cast_into_unchecked()
        }))
    }
}
