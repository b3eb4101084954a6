//! Making NumPy arrays, and having a fork wait for the first one.
//!
//! The first array loads NumPy's C interface. That holds a lock while other threads run, and a child
//! forked meanwhile would wait for it for ever. PyO3's `intern!` and `PyOnceLock` have the same fault,
//! so this crate uses neither, nor what PyO3 builds on them: a derived `FromPyObject`, or a `PathBuf`
//! as a result.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

static IS_WANTED: AtomicBool = AtomicBool::new(false);
static IS_IMPORTED: AtomicBool = AtomicBool::new(false);

/// An array that takes over `values` without a copy.
pub fn array<T: Element>(py: Python<'_>, values: Vec<T>) -> PyResult<Bound<'_, PyArray1<T>>> {
    if !IS_IMPORTED.load(Relaxed) {
        import(py)?;
    }
    Ok(PyArray1::from_vec(py, values))
}

/// Runs the Python code that loading the interface needs. The `numpy` crate would panic on an
/// exception there, such as that of a Ctrl-C pressed during the call that wants the array.
#[cold]
fn import(py: Python<'_>) -> PyResult<()> {
    IS_WANTED.store(true, Relaxed);
    py.check_signals()?;
    numpy::get_array_module(py)?;
    IS_IMPORTED.store(true, Relaxed);
    Ok(())
}

/// Loads the interface, or waits for the thread that is doing so, unless NumPy isn't in use.
#[pyfunction]
fn finish_loading(py: Python<'_>) -> PyResult<()> {
    // A program may have put `None` or a mock in NumPy's place.
    let module = py.import("sys")?.getattr("modules")?.get_item("numpy");
    if IS_WANTED.load(Relaxed) || module.is_ok_and(|it| it.is_exact_instance_of::<PyModule>()) {
        array(py, vec![0_u32])?.reshape([1, 1])?.try_readonly()?;
    }
    Ok(())
}

pub fn guard_forks(py: Python<'_>) -> PyResult<()> {
    if let Some(register) = py.import("os")?.getattr_opt("register_at_fork")? {
        let hooks = [("before", wrap_pyfunction!(finish_loading, py)?)].into_py_dict(py)?;
        register.call((), Some(&hooks))?;
    }
    Ok(())
}
