//! The core's errors as Python exceptions, and back.

use std::fmt::Display;

use brisktok::{Error, ErrorKind};
use pyo3::exceptions::{PyOSError, PyOverflowError, PyTypeError, PyUnicodeError, PyValueError};
use pyo3::prelude::*;

pub trait OrRaise<T> {
    /// A file error becomes an `OSError`, the caller's own exception itself, and the rest `ValueError`.
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for brisktok::Result<T> {
    #[inline]
    fn or_raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}

#[cold]
fn exception(error: Error) -> PyErr {
    if let Some(exception) = error.cause().downcast_ref::<PyErr>() {
        return Python::attach(|py| exception.clone_ref(py));
    }
    let Some(source) = error.cause().downcast_ref::<std::io::Error>() else {
        return PyValueError::new_err(error.to_string());
    };
    match source.raw_os_error().filter(|_| cfg!(unix)) {
        // Python picks the subclass by the number.
        Some(number) => {
            let reason = source
                .to_string()
                .replace(&format!(" (os error {number})"), "");
            let path = error.path().map(|path| path.as_os_str().to_owned());
            PyOSError::new_err((number, reason, path))
        }
        None => std::io::Error::new(source.kind(), error.to_string()).into(),
    }
}

/// Carries an exception through the core unchanged.
pub fn carry(exception: PyErr) -> Error {
    Error::new(ErrorKind::Callback, exception)
}

#[cold]
pub fn wrong_type(name: impl Display, wanted: &str, value: &Bound<'_, PyAny>) -> PyErr {
    match value.get_type().name() {
        Ok(found) => PyTypeError::new_err(format!("{name} must be {wanted}, not {found}")),
        Err(error) => error,
    }
}

/// A value's `repr`, cut to fit in a message.
#[cold]
pub fn brief(value: &Bound<'_, PyAny>) -> String {
    let shown = value
        .repr()
        .map_or_else(|_| "the value".into(), |text| text.to_string());
    match shown.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &shown[..end]),
        None => shown,
    }
}

/// Says which item a failed conversion was about.
#[cold]
pub fn locate(py: Python<'_>, place: impl Display, error: PyErr) -> PyErr {
    let message = format!("{place}: {}", error.value(py));
    if error.is_instance_of::<PyTypeError>(py) {
        PyTypeError::new_err(message)
    } else if error.is_instance_of::<PyOverflowError>(py) {
        PyOverflowError::new_err(message)
    } else if error.is_instance_of::<PyUnicodeError>(py)
        || error.get_type(py).is(py.get_type::<PyValueError>())
    {
        PyValueError::new_err(message)
    } else {
        error
    }
}
