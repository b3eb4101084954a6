//! Python's values as the data of a conversation. Strings are borrowed, not copied.

use brisktok::chat::{Conversation, Data};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use typed_arena::Arena;

use crate::error::OrRaise;

/// Keeps the strings that it has lent alive, whatever other threads do to the messages meanwhile.
pub struct DataReader<'py> {
    strings: Arena<Bound<'py, PyString>>,
}

fn helper<'py>(name: &str, value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let module = value.py().import("brisktok._chat")?;
    module.call_method1(name, (value,))
}

impl<'py> DataReader<'py> {
    pub fn new() -> Self {
        Self {
            strings: Arena::with_capacity(32),
        }
    }

    pub fn text(&self, value: &Bound<'py, PyAny>) -> PyResult<&str> {
        self.strings.alloc(value.cast()?.clone()).to_str()
    }

    pub fn data(&self, value: &Bound<'py, PyAny>) -> PyResult<Data<'_>> {
        self.nested(value, 0)
    }

    pub fn conversation(&self, value: &Bound<'py, PyAny>) -> PyResult<Conversation<'_>> {
        Conversation::from_data(self.data(value)?).or_raise()
    }

    /// JSON schemas as they are, and functions as their schemas.
    pub fn tools(&self, tools: &Bound<'py, PyAny>) -> PyResult<Data<'_>> {
        let are_dicts =
            |list: &Bound<'py, PyList>| list.iter().all(|it| it.is_instance_of::<PyDict>());
        match tools.cast().is_ok_and(are_dicts) {
            true => self.data(tools),
            false => self.data(&helper("tool_schemas", tools)?),
        }
    }

    fn nested(&self, value: &Bound<'py, PyAny>, depth: usize) -> PyResult<Data<'_>> {
        if value.is_instance_of::<PyString>() {
            return self.text(value).map(Data::from);
        }
        if depth > Data::MAX_DEPTH {
            return Err(PyValueError::new_err(format!(
                "a value holds itself, or is nested more than {} deep",
                Data::MAX_DEPTH
            )));
        }
        let inner = |item: Bound<'py, PyAny>| self.nested(&item, depth + 1);
        Ok(if let Ok(dict) = value.cast_exact::<PyDict>() {
            // Taken out first: converting an item may run Python code that changes the dict.
            let items: Vec<_> =
                pyo3::sync::critical_section::with_critical_section(dict, || dict.iter().collect());
            let mut entries = Vec::with_capacity(items.len());
            for (key, item) in items {
                entries.push((inner(key)?, inner(item)?));
            }
            Data::Map(entries)
        } else if let Ok(list) = value.cast::<PyList>() {
            Data::List(list.iter().map(inner).collect::<PyResult<_>>()?)
        } else if let Ok(tuple) = value.cast_exact::<PyTuple>() {
            Data::Tuple(tuple.iter().map(inner).collect::<PyResult<_>>()?)
        } else if value.is_none() {
            Data::Null
        } else if let Ok(flag) = value.cast::<PyBool>() {
            Data::Bool(flag.is_true())
        } else if value.is_instance_of::<PyInt>() {
            match value.extract() {
                Ok(number) => Data::Int(number),
                Err(_) => {
                    let int = value.py().get_type::<PyInt>();
                    Data::BigInt(self.text(&int.call_method1("__repr__", (value,))?)?.into())
                }
            }
        } else if let Ok(number) = value.cast::<PyFloat>() {
            Data::Float(number.value())
        } else {
            match helper("plain", value)? {
                plain if plain.is(value.py().Ellipsis()) => Data::Media,
                plain => inner(plain)?,
            }
        })
    }
}
