//! From records to texts, and on to the engine. A bad record is set aside with its reason.

use std::sync::{Mutex, PoisonError};

use super::json;
use brisktok_core::text::without_bom;
use brisktok_core::{Error, ErrorKind, Result, Text, threads};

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

/// Why a record gives no document.
#[derive(Debug, PartialEq)]
pub struct Fault {
    pub record: usize,
    /// The line ends in the record before the fault.
    pub line: usize,
    pub reason: String,
}

/// The texts of the good records, and the faults of the others.
#[derive(Debug, Default)]
pub struct Documents<'a> {
    texts: Vec<Text<'a>>,
    /// In order of record.
    faults: Vec<Fault>,
}

impl<'a> Documents<'a> {
    /// Reads records on threads. `None` is a null. Texts that need rewriting are put in `scratch`.
    pub fn read<'record: 'a, R: Copy + Sync + Into<Option<&'record [u8]>>>(
        records: &[R],
        syntax: &Syntax,
        scratch: &'a mut Vec<u8>,
    ) -> Result<Self> {
        let size = |record: &R| (*record).into().map_or(0, <[u8]>::len);
        let room = |record: &R| {
            if let Syntax::Verbatim = syntax {
                0
            } else {
                size(record)
            }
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
            let mut part = Self {
                texts: Vec::with_capacity(rows.len()),
                faults: Vec::new(),
            };
            for record in rows.clone() {
                let out = take(&mut share, room(&records[record]));
                let bytes = records[record]
                    .into()
                    .ok_or_else(|| (0, "the text is null".into()));
                match bytes.and_then(|bytes| syntax.text(bytes, out)) {
                    Ok(text) => part.texts.push(text.into()),
                    Err((line, reason)) => part.faults.push(Fault {
                        record,
                        line,
                        reason,
                    }),
                }
            }
            Ok(part)
        };
        let mut all = Self {
            texts: Vec::with_capacity(records.len()),
            faults: Vec::new(),
        };
        threads::run_in_order(jobs.len(), None, read_job, |part| {
            all.texts.extend(part.texts);
            all.faults.extend(part.faults);
            Ok(())
        })?;
        Ok(all)
    }

    /// Runs a batch call of the engine. Texts that it refuses join the faults.
    pub fn encode<T>(
        mut self,
        encode: impl Fn(&[Text<'_>]) -> Result<T>,
    ) -> Result<(T, Vec<Fault>)> {
        match encode(&self.texts) {
            Ok(encoded) => return Ok((encoded, self.faults)),
            Err(error) if error.kind() == ErrorKind::Callback => return Err(error),
            Err(_) => {}
        }
        // What fails even on an empty text is the tokenizer's fault.
        encode(&["".into()])?;
        let mut unread = self.faults.iter().map(|fault| fault.record).peekable();
        let records = (0..).filter(|record| unread.next_if_eq(record).is_none());
        let (mut accepted, mut refused) = (Vec::new(), Vec::new());
        for (&text, record) in self.texts.iter().zip(records) {
            match encode(&[text]) {
                Ok(_) => accepted.push(text),
                Err(error) if error.kind() == ErrorKind::Callback => return Err(error),
                Err(error) => refused.push(Fault {
                    record,
                    line: 0,
                    reason: without_row(error),
                }),
            }
        }
        self.faults.extend(refused);
        self.faults.sort_by_key(|fault| fault.record);
        Ok((encode(&accepted)?, self.faults))
    }
}

impl Syntax {
    /// The text of a record, or the line and reason of its fault.
    fn text<'a>(&self, record: &'a [u8], out: &'a mut [u8]) -> Result<&'a str, (usize, String)> {
        let text = utf8(record)?;
        match self {
            Self::Json(field) => {
                let length = json::read_field(record, field, out).map_err(|reason| (0, reason))?;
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

fn utf8(bytes: &[u8]) -> Result<&str, (usize, String)> {
    simdutf8::compat::from_utf8(bytes).map_err(|error| {
        let (valid, rest) = bytes.split_at(error.valid_up_to());
        let line = memchr::memchr_iter(b'\n', valid).count();
        (line, format!("invalid UTF-8 (byte 0x{:02x})", rest[0]))
    })
}

fn crlf_to_lf<'a>(text: &[u8], out: &'a mut [u8]) -> &'a [u8] {
    let (mut start, mut length) = (0, 0);
    for end in memchr::memmem::find_iter(text, "\r\n").chain([text.len()]) {
        out[length..][..end - start].copy_from_slice(&text[start..end]);
        (length, start) = (length + end - start, end + 1);
    }
    &out[..length]
}

/// Takes the first `length` bytes off `room`.
fn take<'a>(room: &mut &'a mut [u8], length: usize) -> &'a mut [u8] {
    let (taken, rest) = std::mem::take(room).split_at_mut(length);
    *room = rest;
    taken
}

/// The row of a batch of one says nothing.
fn without_row(error: Error) -> String {
    error.cause().to_string()
}
