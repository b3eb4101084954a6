//! Plain vocabulary files: `vocab.json` with `merges.txt`, and `vocab.txt`.

mod class;
mod read;

pub(super) use class::assemble;
pub use read::{read_merges_txt, read_vocab_json, read_vocab_txt};
