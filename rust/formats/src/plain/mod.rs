//! Plain vocabulary files: `vocab.json` with `merges.txt`, and `vocab.txt`.

mod read;
mod write;

pub(super) use read::{check_merges, parse_merges_txt, parse_vocab_json, parse_vocab_txt};
pub use read::{read_merges_txt, read_vocab_json, read_vocab_txt};
pub(super) use write::write;
