//! The thread count, and running the core while other Python threads go on.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use brisktok::internals::threads::{self, Interrupt};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::{OrRaise, carry};

/// Checking for Ctrl-C takes the GIL, which may mean a wait, so it is done only this often.
pub const POLL_MILLISECONDS: u64 = 100;

/// Sets the most threads that one call may use. None restores the default.
#[pyfunction]
pub fn set_num_threads(count: Option<i64>) -> PyResult<()> {
    let count = count.unwrap_or(0);
    let refusal =
        |_| PyValueError::new_err(format!("the number of threads can't be negative: {count}"));
    threads::set_num_threads(count.try_into().map_err(refusal)?);
    Ok(())
}

/// The most threads that one call may use.
#[pyfunction]
pub fn get_num_threads() -> usize {
    threads::num_threads()
}

pub fn read_environment() -> PyResult<()> {
    let setting = std::env::var("BRISKTOK_NUM_THREADS").unwrap_or_default();
    if !setting.trim().is_empty() {
        threads::set_num_threads(setting.trim().parse().map_err(|_| {
            PyValueError::new_err(format!(
                "BRISKTOK_NUM_THREADS is {setting:?}; set it to a whole number, or unset it"
            ))
        })?);
    }
    Ok(())
}

/// Runs `work` to its end without the GIL.
pub fn without_gil<T: Send>(
    py: Python<'_>,
    work: impl Send + FnOnce() -> brisktok::Result<T>,
) -> PyResult<T> {
    py.detach(work).or_raise()
}

/// Runs `work` without the GIL, and gives it an interrupt that raises on Ctrl-C.
pub fn detached<T: Send>(
    py: Python<'_>,
    work: impl Send + FnOnce(Interrupt<'_>) -> brisktok::Result<T>,
) -> PyResult<T> {
    let start = Instant::now();
    let last_poll = AtomicU64::new(0);
    let poll = || {
        let now = start.elapsed().as_millis() as u64;
        if now < last_poll.load(Relaxed) + POLL_MILLISECONDS {
            return Ok(());
        }
        last_poll.store(now, Relaxed);
        Python::try_attach(|py| py.check_signals())
            .unwrap_or(Ok(()))
            .map_err(carry)
    };
    py.detach(|| work(Some(&poll))).or_raise()
}
