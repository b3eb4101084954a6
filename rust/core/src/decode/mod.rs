//! From ids back to text.
//!
//! The chain of steps in `chain` defines the behaviour. `piece` gives one token's share of it as
//! bytes, `table` memoizes those shares by id, and `stream` decodes ids as a model makes them.

mod budget;
mod bytes;
mod chain;
mod lookup;
mod piece;
mod rewrite;
mod sentencepiece;
mod stream;
mod table;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use once_cell::race::OnceBox;

pub use bytes::{fallback_byte, push_unspelled};
use chain::Chain;
pub use chain::decode_chain;
pub(crate) use lookup::Lookup;
pub use stream::DecodeStream;
use table::Table;

use crate::Result;
use crate::spec::{Normalizer, Spec};

/// The table is built once the ids decoded without it come to this share of the vocabulary, so
/// that a program which decodes a few tokens doesn't wait for it.
const TABLE_AFTER_ONE_IN: usize = 16;

/// What decoding needs of a tokenizer.
pub trait Decodes {
    fn spec(&self) -> &Spec;
    fn id_to_token(&self, id: u32) -> Result<Option<&str>>;
    fn compiled_decoder(&self) -> Result<&CompiledDecoder>;
}

pub struct CompiledDecoder {
    chain: Chain,
    /// Whether the normalizer spells the added tokens that it sees in the byte-level alphabet.
    normalizer_spells: bool,
    /// Holds `None` if no table can stand in for the chain.
    table: OnceBox<Option<Table>>,
    ids_without_table: AtomicUsize,
}

impl CompiledDecoder {
    pub fn new(spec: &Spec) -> Result<Self> {
        let mut normalizers = spec.normalizer.iter().flat_map(Normalizer::steps);
        Ok(Self {
            chain: Chain::new(spec.decoder.as_ref()).map_err(|error| error.at("decoder"))?,
            normalizer_spells: normalizers.any(|step| matches!(step, Normalizer::ByteLevel)),
            table: OnceBox::new(),
            ids_without_table: AtomicUsize::new(0),
        })
    }

    /// The table, if there is one by the time that `ids` more are decoded.
    #[inline]
    fn table(&self, lookup: Lookup<'_>, ids: usize) -> Option<&Table> {
        if let Some(table) = self.table.get() {
            return table.as_ref();
        }
        let decoded = self.ids_without_table.fetch_add(ids, Relaxed) + ids;
        if decoded < lookup.spec().model.vocab().len() / TABLE_AFTER_ONE_IN {
            return None;
        }
        self.table
            .get_or_init(|| Box::new(Table::new(lookup)))
            .as_ref()
    }
}
