//! Passes a run's progress to Python, and Ctrl-C back to the run.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use brisktok::internals::train::{Observer, TrainingProgress};
use pyo3::prelude::*;

use crate::error::{OrRaise, carry};
use crate::threads::POLL_MILLISECONDS;

pub struct Watch {
    /// Takes a stage's label, the work done and the work in all.
    report: Option<Py<PyAny>>,
    last: Mutex<Option<(TrainingProgress, Instant)>>,
}

impl Watch {
    pub fn new(report: Option<Py<PyAny>>) -> Self {
        Self {
            report,
            last: Mutex::new(None),
        }
    }

    /// Runs `work` without the GIL.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl Send + FnOnce(Observer<'_>) -> brisktok::Result<T>,
    ) -> PyResult<T> {
        py.detach(|| work(&|progress| self.observe(progress)))
            .or_raise()
    }

    pub fn observe(&self, progress: TrainingProgress) -> brisktok::Result<()> {
        if !self.take_turn(progress) {
            return Ok(());
        }
        let tell = |py: Python<'_>| {
            if let Some(report) = &self.report {
                report.call1(py, (progress.stage.label(), progress.done, progress.total))?;
            }
            py.check_signals()
        };
        Python::try_attach(tell).unwrap_or(Ok(())).map_err(carry)
    }

    /// The start and the end of a stage always get through, and the rest now and then.
    fn take_turn(&self, progress: TrainingProgress) -> bool {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let is_due = last.is_none_or(|(before, time)| {
            let is_edge = progress.stage != before.stage
                || progress.done < before.done
                || progress.done == progress.total;
            (is_edge && progress != before)
                || time.elapsed() >= Duration::from_millis(POLL_MILLISECONDS)
        });
        if is_due {
            *last = Some((progress, Instant::now()));
        }
        is_due
    }
}
