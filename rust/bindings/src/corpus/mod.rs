//! What corpus jobs and their shards need done fast. Files and planning are Python's.

mod encoder;
mod mapped;
mod records;
mod rows;

pub use encoder::CorpusEncoder;
pub use mapped::MappedFile;
pub use records::{last_cut, read_texts, text_sizes};
pub use rows::{PyRowIndex, shuffled};
