//! Plain vocabulary files: `vocab.json` with `merges.txt`, and `vocab.txt`.

mod read;

pub use read::{read_merges_txt, read_vocab_json, read_vocab_txt};
