//! From records to texts. A bad record is set aside with its reason.

use std::sync::{Mutex, PoisonError};

use brisktok_core::text::without_bom;
use brisktok_core::{Result, threads};

use crate::{Fault, json};

/// How a record holds its text.
#[derive(Clone, Debug)]
pub enum Syntax {
    /// A JSON object, with the text in this field.
    Json(String),
    /// Text from a file: a byte order mark is dropped, and CRLF is read as LF.
    Text,
    /// Text to take exactly as it is.
    Verbatim,
}

/// The texts of the good records, and the faults of the others.
#[derive(Debug, Default)]
pub struct Documents<'a> {
    pub texts: Vec<&'a str>,
    /// The record that each text came from.
    pub records: Vec<usize>,
    /// In order of record.
    pub faults: Vec<Fault>,
}

impl<'a> Documents<'a> {
    /// Reads records on threads. `None` is a null. Texts that need rewriting are put in `scratch`.
    pub fn read(
        records: &[Option<&'a [u8]>],
        syntax: &Syntax,
        scratch: &'a mut Vec<u8>,
    ) -> Result<Self> {
        let size = |record: &Option<&[u8]>| record.map_or(0, <[u8]>::len);
        let room = |record: &Option<&[u8]>| match syntax {
            Syntax::Verbatim => 0,
            _ => size(record),
        };
        scratch.resize(scratch.len().max(records.iter().map(room).sum()), 0);
        let mut unshared = &mut scratch[..];
        let jobs: Vec<_> = threads::group_rows(records.iter().map(size))
            .into_iter()
            .map(|rows| {
                let share = take(&mut unshared, records[rows.clone()].iter().map(room).sum());
                (rows, Mutex::new(share))
            })
            .collect();

        let read_job = |job: usize| {
            let (rows, share) = &jobs[job];
            let mut share = share.lock().unwrap_or_else(PoisonError::into_inner);
            let mut part = Self::default();
            for record in rows.clone() {
                let out = take(&mut share, room(&records[record]));
                match syntax.text(records[record], out) {
                    Ok(text) => {
                        part.texts.push(text);
                        part.records.push(record);
                    }
                    Err(fault) => part.faults.push(Fault { record, ..fault }),
                }
            }
            Ok(part)
        };
        let mut all = Self::default();
        threads::run_in_order(jobs.len(), None, read_job, |part| {
            all.texts.extend(part.texts);
            all.records.extend(part.records);
            all.faults.extend(part.faults);
            Ok(())
        })?;
        Ok(all)
    }
}

impl Syntax {
    fn text<'a>(&self, record: Option<&'a [u8]>, out: &'a mut [u8]) -> Result<&'a str, Fault> {
        let record = record.ok_or_else(|| Fault::new("the text is null"))?;
        let text = utf8(record)?;
        match self {
            Self::Json(field) => {
                let length = json::read_text(record, field, out).map_err(Fault::new)?;
                utf8(&out[..length])
            }
            Self::Text => {
                let start = record.len() - without_bom(record).len();
                match memchr::memchr(b'\r', record) {
                    None => Ok(&text[start..]),
                    Some(_) => utf8(crlf_to_lf(&record[start..], out)),
                }
            }
            Self::Verbatim => Ok(text),
        }
    }
}

pub(crate) fn utf8(bytes: &[u8]) -> Result<&str, Fault> {
    simdutf8::compat::from_utf8(bytes).map_err(|error| {
        let (valid, rest) = bytes.split_at(error.valid_up_to());
        let byte = rest[0];
        Fault {
            line: memchr::memchr_iter(b'\n', valid).count(),
            ..Fault::new(format!(
                "invalid UTF-8 (byte 0x{byte:02x}); save the file as UTF-8"
            ))
        }
    })
}

fn crlf_to_lf<'a>(text: &[u8], out: &'a mut [u8]) -> &'a [u8] {
    let mut start = 0;
    let mut length = 0;
    for end in memchr::memmem::find_iter(text, "\r\n").chain([text.len()]) {
        out[length..][..end - start].copy_from_slice(&text[start..end]);
        length += end - start;
        start = end + 1;
    }
    &out[..length]
}

/// Takes the first `length` bytes off `room`.
fn take<'a>(room: &mut &'a mut [u8], length: usize) -> &'a mut [u8] {
    let (taken, rest) = std::mem::take(room).split_at_mut(length);
    *room = rest;
    taken
}
