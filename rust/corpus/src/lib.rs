//! The inner loop of a corpus job: from the bytes of a file to the ids of a shard.
//!
//! [`Framing`] and [`JsonValues`] cut a block of a file into records, [`Documents`] reads the text
//! out of each, and [`TextEncoder`] makes [`EncodedDocuments`] of them. Files are left to the
//! caller. [`RowIndex`] then packs the documents of finished shards into rows.

mod batch;
mod documents;
mod encoder;
mod framing;
mod json;
mod json_values;
mod packing;
mod shuffle;
mod special_texts;

pub use batch::{EncodedDocuments, Fault};
pub use documents::{Documents, Syntax};
pub use encoder::{TextEncoder, TextOptions, largest_id};
pub use framing::{Framed, Framing};
pub use json::JsonRecord;
pub use json_values::JsonValues;
pub use packing::{RowIndex, Segment, document_count};
pub use shuffle::Shuffler;
pub use special_texts::SpecialTexts;
