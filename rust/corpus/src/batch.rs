//! What a run of records gives: the ids of the good ones, and the reasons of the bad ones.

/// Why a record gives no document.
#[derive(Debug, PartialEq)]
pub struct Fault {
    pub record: usize,
    /// The line ends in the record before the fault.
    pub line: usize,
    pub reason: String,
}

impl Fault {
    /// A fault whose place is still to be filled in.
    pub(crate) fn new(reason: impl ToString) -> Self {
        Self {
            record: 0,
            line: 0,
            reason: reason.to_string(),
        }
    }
}

/// Encoded documents, end to end.
#[derive(Debug)]
pub struct EncodedDocuments<Id> {
    pub ids: Vec<Id>,
    /// Document `i` is `ids[starts[i]..starts[i + 1]]`.
    pub starts: Vec<i64>,
    /// For each id of a conversation, whether it is the assistant's. Empty for texts.
    pub assistant: Vec<bool>,
    /// The record that each document came from.
    pub records: Vec<usize>,
    /// In order of record.
    pub faults: Vec<Fault>,
    /// The size of the documents' texts.
    pub text_bytes: usize,
    /// How many documents hold the text of a special token.
    pub special_documents: usize,
}

impl<Id> Default for EncodedDocuments<Id> {
    fn default() -> Self {
        Self {
            ids: Vec::new(),
            starts: vec![0],
            assistant: Vec::new(),
            records: Vec::new(),
            faults: Vec::new(),
            text_bytes: 0,
            special_documents: 0,
        }
    }
}
