//! Decoding.

use super::Engine;
use crate::Result;
use crate::decode::{CompiledDecoder, DecodeStream, Decodes};
use crate::spec::Spec;
use crate::threads::{Interrupt, map_rows};

impl Engine {
    /// Turns ids back into text. Unknown ids are left out.
    pub fn decode(&self, ids: &[u32], skip_special_tokens: bool) -> Result<String> {
        self.compiled_decoder()?
            .decode(self, ids, skip_special_tokens)
    }

    /// Decodes rows on threads.
    pub fn decode_batch<R: AsRef<[u32]> + Sync>(
        &self,
        rows: &[R],
        skip_special_tokens: bool,
        interrupt: Interrupt<'_>,
    ) -> Result<Vec<String>> {
        // Decoding an id takes about as long as encoding a byte.
        let size = |row: &R| row.as_ref().len();
        map_rows(rows, size, interrupt, |row| {
            self.decode(row.as_ref(), skip_special_tokens)
        })
    }
}

impl DecodeStream {
    /// Takes more ids, and gives the text that they complete, if any.
    pub fn step(&mut self, tokenizer: &Engine, ids: &[u32]) -> Result<Option<String>> {
        self.advance(tokenizer, ids)
    }
}

impl Decodes for Engine {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn id_to_token(&self, id: u32) -> Result<Option<&str>> {
        Engine::id_to_token(self, id)
    }

    fn compiled_decoder(&self) -> Result<&CompiledDecoder> {
        self.decoder
            .get_or_try_init(|| CompiledDecoder::new(&self.spec).map(Box::new))
    }
}
