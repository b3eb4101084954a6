//! The encoder of a corpus job, which takes records as bytes.

use std::sync::{Mutex, MutexGuard, PoisonError};

use brisktok::internals::ChatEncoder;
use brisktok::internals::corpus::{Documents, EncodedDocuments, Syntax, TextEncoder, TextOptions};
use brisktok::{Error, Result};
use numpy::Element;
use pyo3::prelude::*;

use super::records::{PlacedFault, RecordLines, Records};
use crate::error::OrRaise;
use crate::numpy_api::array;
use crate::tokenizer::Tokenizer;

/// A chunk's documents. The stubs describe the fields.
#[pyclass(frozen, get_all, module = "brisktok._native")]
pub struct EncodedRecords {
    ids: Py<PyAny>,
    starts: Py<PyAny>,
    assistant: Py<PyAny>,
    places: Py<PyAny>,
    faults: Vec<PlacedFault>,
    lines: usize,
    text_bytes: usize,
    special_documents: usize,
}

enum Encoder {
    Text(Box<TextEncoder>),
    Chat(ChatEncoder),
}

#[pyclass(frozen, module = "brisktok._native")]
pub struct CorpusEncoder {
    encoder: Encoder,
    /// One for each call in progress. Reusing them saves a page fault every four kilobytes.
    scratch: Mutex<Vec<Vec<u8>>>,
}

#[pymethods]
impl CorpusEncoder {
    #[new]
    fn new(
        py: Python<'_>,
        tokenizer: &Tokenizer,
        add_special_tokens: bool,
        split_special_tokens: bool,
        eos_id: Option<u32>,
        is_version_1: bool,
        chat: bool,
    ) -> PyResult<Self> {
        let tokenizer = tokenizer.snapshot();
        let options = TextOptions {
            add_special_tokens,
            split_special_tokens,
            end: eos_id,
            is_version_1,
        };
        let encoder = py.detach(|| match chat {
            true => {
                ChatEncoder::new(tokenizer.tokenizer(), split_special_tokens).map(Encoder::Chat)
            }
            false => TextEncoder::new(&tokenizer, options).map(|it| Encoder::Text(it.into())),
        });
        Ok(Self {
            encoder: encoder.or_raise()?,
            scratch: Mutex::default(),
        })
    }

    #[getter]
    fn largest_id(&self) -> u32 {
        match &self.encoder {
            Encoder::Text(encoder) => encoder.largest_id(),
            Encoder::Chat(encoder) => encoder.largest_id(),
        }
    }

    /// The ids have the narrowest type that holds any that the job can give.
    fn encode(&self, py: Python<'_>, records: Records) -> PyResult<EncodedRecords> {
        match u16::try_from(self.largest_id()) {
            Ok(_) => self.encode_as(py, &records, |id| id as u16),
            Err(_) => self.encode_as(py, &records, |id| id),
        }
    }
}

impl CorpusEncoder {
    fn encode_as<Id: Element>(
        &self,
        py: Python<'_>,
        records: &Records,
        narrow: impl Fn(u32) -> Id + Send + Sync,
    ) -> PyResult<EncodedRecords> {
        let (batch, places) = py.detach(|| self.batch(records, narrow)).or_raise()?;
        Ok(EncodedRecords {
            ids: array(py, batch.ids)?.into(),
            starts: array(py, batch.starts)?.into(),
            assistant: array(py, batch.assistant)?.into(),
            places: array(py, places.of_records(batch.records))?.into(),
            faults: places.of_faults(batch.faults),
            lines: places.count(),
            text_bytes: batch.text_bytes,
            special_documents: batch.special_documents,
        })
    }

    fn batch<Id: Send>(
        &self,
        records: &Records,
        narrow: impl Fn(u32) -> Id + Sync,
    ) -> Result<(EncodedDocuments<Id>, RecordLines)> {
        let (bytes, places) = records.split()?;
        let batch = match (&self.encoder, records.syntax()) {
            (Encoder::Text(encoder), syntax) => {
                let mut scratch = self.scratch().pop().unwrap_or_default();
                let documents = Documents::read(&bytes, &syntax, &mut scratch)?;
                let batch = encoder.encode(documents, narrow)?;
                self.scratch().push(scratch);
                batch
            }
            (Encoder::Chat(encoder), Syntax::Json(field)) => {
                encoder.encode(&bytes, &field, narrow)?
            }
            (Encoder::Chat(_), _) => return Err(Error::invalid("a conversation must be JSON")),
        };
        Ok((batch, places))
    }

    fn scratch(&self) -> MutexGuard<'_, Vec<Vec<u8>>> {
        self.scratch.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
