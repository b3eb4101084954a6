//! Reading the kinds of argument that many calls take.

use std::ffi::CString;

use pyo3::exceptions::{PyUserWarning, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFrozenSet, PyList, PySet, PyString};

use crate::error::{locate, wrong_type};

/// The items of a list, a tuple, an array or any other iterable that has an order of its own.
pub fn items<'py>(name: &str, value: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    if let Ok(list) = value.cast_exact::<PyList>() {
        return Ok(list.iter().collect());
    }
    let is_mistake = value.is_instance_of::<PyString>()
        || value.is_instance_of::<PyBytes>()
        || value.is_instance_of::<PyDict>()
        || value.is_instance_of::<PySet>()
        || value.is_instance_of::<PyFrozenSet>();
    let Some(iterator) = value.try_iter().ok().filter(|_| !is_mistake) else {
        return Err(wrong_type(name, "a list", value));
    };
    // Collecting would allocate for whatever length the object claims.
    let mut items = Vec::new();
    for item in iterator {
        items.push(item?);
        value.py().check_signals()?;
    }
    Ok(items)
}

/// Converts each item of an iterable. An error names the item, as in `row 3`.
pub fn each<'py, T>(
    name: &str,
    item_name: &str,
    value: &Bound<'py, PyAny>,
    mut convert: impl FnMut(Bound<'py, PyAny>) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    let items = items(name, value)?;
    let mut converted = Vec::with_capacity(items.len());
    for (index, item) in items.into_iter().enumerate() {
        let place = |error| locate(value.py(), format_args!("{item_name} {index}"), error);
        converted.push(convert(item).map_err(place)?);
    }
    Ok(converted)
}

/// The value that `given` names among `choices`.
pub fn choose<T: Copy>(name: &str, given: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let found = choices.iter().find(|(choice, _)| *choice == given);
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|&(choice, _)| choice).collect();
        let names = names.join(", ");
        PyValueError::new_err(format!("{name} must be one of {names}, not {given:?}"))
    })
}

/// The inverse of [`choose`].
pub fn name_of<T: PartialEq>(value: T, choices: &[(&'static str, T)]) -> Option<&'static str> {
    let found = choices.iter().find(|(_, choice)| *choice == value);
    found.map(|&(name, _)| name)
}

/// The value of a dict of settings.
pub fn get<'py, T: FromPyObjectOwned<'py>>(
    settings: &Bound<'py, PyAny>,
    name: &str,
) -> PyResult<T> {
    settings.get_item(name)?.extract().map_err(Into::into)
}

/// For calls that accept any keyword, because old configuration files pass retired ones.
pub fn warn_unknown(options: Option<&Bound<'_, PyDict>>) -> PyResult<()> {
    for (name, _) in options.into_iter().flatten() {
        let message = CString::new(format!("ignoring the unknown option {}", name.repr()?))?;
        let category = name.py().get_type::<PyUserWarning>();
        PyErr::warn(name.py(), &category, &message, 1)?;
    }
    Ok(())
}

/// Readers of numbers whose errors name the argument. PyO3 names it only in an exception note,
/// which Python 3.10 lacks and `str(error)` leaves out.
pub mod named {
    use pyo3::exceptions::PyOverflowError;
    use pyo3::prelude::*;

    use crate::error::{brief, locate};

    #[cold]
    fn explain(name: &str, value: &Bound<'_, PyAny>, error: PyErr) -> PyErr {
        if !error.is_instance_of::<PyOverflowError>(value.py()) {
            return locate(value.py(), name, error);
        }
        let fault = if value.lt(0).unwrap_or(false) {
            "negative"
        } else {
            "too large"
        };
        PyOverflowError::new_err(format!("{name}: {} is {fault}", brief(value)))
    }

    macro_rules! readers {
        ($($name:ident)*) => {$(
            pub fn $name<'py, T: FromPyObjectOwned<'py>>(value: &Bound<'py, PyAny>) -> PyResult<T> {
                value.extract::<T>().map_err(|error| explain(stringify!($name), value, error.into()))
            }
        )*};
    }

    readers!(length max_length max_tokens overlap pad_id pad_to_multiple_of pad_type_id stride);
}
