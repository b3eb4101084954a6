//! The records of a chunk, as Python hands them over, and their places in it.

use brisktok::Result;
use brisktok::internals::corpus::{Documents, Fault, Framing, JsonValues, Syntax};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::arrow::Strings;
use crate::error::{OrRaise, wrong_type};
use crate::numpy_api::array;
use crate::threads::without_gil;

/// One of the classes in `corpus/_records.py`.
pub enum Records {
    Block {
        data: PyBackedBytes,
        end: usize,
        separator: Option<String>,
        field: Option<String>,
    },
    Texts {
        contents: Vec<PyBackedBytes>,
    },
    Rows {
        column: Strings,
    },
}

// Deriving this would use `intern!`, which `numpy_api` rules out.
impl FromPyObject<'_, '_> for Records {
    type Error = PyErr;

    fn extract(records: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Some(contents) = records.getattr_opt("contents")? {
            return contents.extract().map(|contents| Self::Texts { contents });
        }
        if let Some(column) = records.getattr_opt("column")? {
            return strings(&column).map(|column| Self::Rows { column });
        }
        Ok(Self::Block {
            data: records.getattr("data")?.extract()?,
            end: records.getattr("end")?.extract()?,
            separator: records.getattr("separator")?.extract()?,
            field: records.getattr("field")?.extract()?,
        })
    }
}

fn strings(column: &Bound<'_, PyAny>) -> PyResult<Strings> {
    Strings::import(column)?.ok_or_else(|| wrong_type("column", "Arrow", column))
}

/// A fault's line or row in the chunk, the line ends in its record before it, and its reason.
pub type PlacedFault = (usize, usize, String);

/// The line or row of each record in its chunk, counted from zero.
pub struct RecordLines {
    /// `None` if each record is a row.
    lines: Option<Vec<usize>>,
    /// How many lines or rows the chunk has.
    count: usize,
}

impl RecordLines {
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn of_records(&self, records: Vec<usize>) -> Vec<i64> {
        let places = records.into_iter().map(|record| self.of(record) as i64);
        places.collect()
    }

    pub fn of_faults(&self, faults: Vec<Fault>) -> Vec<PlacedFault> {
        let place = |fault: Fault| (self.of(fault.record), fault.line, fault.reason);
        faults.into_iter().map(place).collect()
    }

    fn of(&self, record: usize) -> usize {
        self.lines.as_ref().map_or(record, |lines| lines[record])
    }
}

impl Records {
    /// Each record's bytes, or `None` for a null, and their places.
    pub fn split(&self) -> Result<(Vec<Option<&[u8]>>, RecordLines)> {
        let records: Vec<_> = match self {
            Self::Block {
                data,
                end,
                separator,
                ..
            } => {
                let block = data.get(..*end).unwrap_or(data);
                if let Some(separator) = separator {
                    let framed = Framing::new(separator)?.split(block);
                    let places = RecordLines {
                        lines: Some(framed.lines),
                        count: framed.line_ends,
                    };
                    return Ok((framed.records.into_iter().map(Some).collect(), places));
                }
                // A number or a null is known to be whole only by the byte after it.
                let values = JsonValues::split(data.get(..=*end).unwrap_or(block));
                values.records.into_iter().map(Some).collect()
            }
            Self::Texts { contents } => contents.iter().map(|text| Some(&**text)).collect(),
            Self::Rows { column } => column.rows().collect(),
        };
        let count = records.len();
        Ok((records, RecordLines { lines: None, count }))
    }

    pub fn syntax(&self) -> Syntax {
        match self {
            Self::Block { field, .. } => field.clone().map_or(Syntax::Text, Syntax::Json),
            Self::Texts { .. } => Syntax::Text,
            Self::Rows { .. } => Syntax::Verbatim,
        }
    }
}

/// Where the last `separator` in `data` ends, or with none its last JSON value, or zero.
#[pyfunction]
pub fn last_cut(py: Python<'_>, data: &[u8], separator: Option<&str>) -> PyResult<usize> {
    without_gil(py, || match separator {
        Some(separator) => Ok(Framing::new(separator)?.last_cut(data)),
        None => Ok(JsonValues::split(data).end),
    })
}

/// The bytes in each row of an Arrow column, however it is encoded.
#[pyfunction]
pub fn text_sizes(#[pyo3(from_py_with = strings)] column: Strings) -> Vec<usize> {
    let rows = column.rows();
    rows.map(|row| row.map_or(0, <[u8]>::len)).collect()
}

/// The good records of a chunk as strings. The other fields are as in an encoded batch.
#[pyclass(frozen, get_all, module = "brisktok._native")]
pub struct ReadTexts {
    texts: Vec<String>,
    places: Py<PyAny>,
    faults: Vec<PlacedFault>,
    lines: usize,
}

#[pyfunction]
pub fn read_texts(py: Python<'_>, records: Records) -> PyResult<ReadTexts> {
    let (bytes, places) = records.split().or_raise()?;
    let syntax = records.syntax();
    let scratch = &mut Vec::new();
    let documents = without_gil(py, || Documents::read(&bytes, &syntax, scratch))?;
    Ok(ReadTexts {
        texts: documents.texts.into_iter().map(String::from).collect(),
        places: array(py, places.of_records(documents.records))?.into(),
        faults: places.of_faults(documents.faults),
        lines: places.count(),
    })
}
