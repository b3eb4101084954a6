//! From ids back to text.
//!
//! [`Chain`] defines the behaviour. [`Table`] memoizes it for each id.

mod bytes;
mod chain;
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
pub use stream::DecodeStream;
use table::Table;

use crate::Result;
use crate::spec::Spec;

/// The table is built once the ids decoded without it come to this share of the vocabulary, so
/// that a program which decodes a few tokens doesn't wait for it.
const TABLE_AFTER_ONE_IN: usize = 16;

/// What decoding needs of a tokenizer.
pub(crate) trait Decodes {
    fn spec(&self) -> &Spec;
    fn id_to_token(&self, id: u32) -> Result<Option<&str>>;
    fn compiled_decoder(&self) -> Result<&CompiledDecoder>;
}

pub(crate) struct CompiledDecoder {
    chain: Chain,
    /// Holds `None` if no table can stand in for the chain.
    table: OnceBox<Option<Table>>,
    ids_without_table: AtomicUsize,
}

impl CompiledDecoder {
    pub fn new(spec: &Spec) -> Result<Self> {
        let chain = Chain::new(spec.decoder.as_ref()).map_err(|error| error.at("decoder"))?;
        Ok(Self {
            chain,
            table: OnceBox::new(),
            ids_without_table: AtomicUsize::new(0),
        })
    }

    pub fn decode(
        &self,
        tokenizer: &dyn Decodes,
        ids: &[u32],
        skip_special: bool,
    ) -> Result<String> {
        let lookup = Lookup {
            tokenizer,
            skip_special,
        };
        match self.table(tokenizer, ids.len()) {
            Some(table) => table.decode(&self.chain, lookup, ids),
            None => self.chain.decode(lookup.tokens(ids)?),
        }
    }

    fn table(&self, tokenizer: &dyn Decodes, ids: usize) -> Option<&Table> {
        if let Some(table) = self.table.get() {
            return table.as_ref();
        }
        let decoded = self.ids_without_table.fetch_add(ids, Relaxed) + ids;
        if decoded < tokenizer.spec().model.vocab().len() / TABLE_AFTER_ONE_IN {
            return None;
        }
        self.table
            .get_or_init(|| Box::new(Table::new(&self.chain, tokenizer)))
            .as_ref()
    }
}

/// Finds the tokens that the decoder gets.
#[derive(Clone, Copy)]
struct Lookup<'a> {
    tokenizer: &'a dyn Decodes,
    skip_special: bool,
}

impl<'a> Lookup<'a> {
    /// An id's token, unless it is unknown or skipped.
    fn token(self, id: u32) -> Result<Option<&'a str>> {
        let added = &self.tokenizer.spec().added_tokens;
        let token = self.tokenizer.id_to_token(id)?;
        Ok(token.filter(|token| !(self.skip_special && added.is_special(token))))
    }

    fn tokens(self, ids: &[u32]) -> Result<chain::Tokens<'a>> {
        ids.iter()
            .filter_map(|&id| self.token(id).transpose())
            .map(|token| Ok(token?.into()))
            .collect()
    }
}
