//! Decoding.

use super::Engine;
use crate::Result;
use crate::decode::{CompiledDecoder, DecodeStream, Decodes, Lookup};
use crate::spec::Spec;
use crate::threads::{Interrupt, map_rows};

impl Engine {
    /// Turns ids back into text. Unknown ids are left out.
    pub fn decode(&self, ids: &[u32], skip_special_tokens: bool) -> Result<String> {
        Lookup::new(self, skip_special_tokens)?.decode(ids)
    }

    /// The bytes of [`Self::decode`]'s text, but those that are no character stay as they are.
    pub fn decode_bytes(&self, ids: &[u32], skip_special_tokens: bool) -> Result<Vec<u8>> {
        Lookup::new(self, skip_special_tokens)?.decode_bytes(ids)
    }

    /// The bytes that a token adds in the middle of a text, unless the id is unknown.
    pub fn token_bytes(&self, id: u32) -> Result<Option<Vec<u8>>> {
        Lookup::new(self, false)?.token_bytes(id)
    }

    /// Every token's bytes, by id. They are empty for an id that is unused or skipped.
    pub fn vocab_bytes(&self, skip_special_tokens: bool) -> Result<Vec<Vec<u8>>> {
        Lookup::new(self, skip_special_tokens)?.vocab_bytes()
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

    /// Gives what is still withheld when the ids have ended: the start of a stop string that never
    /// came, or U+FFFD for an incomplete character.
    pub fn flush(&mut self, tokenizer: &Engine) -> Result<Option<String>> {
        self.drain(tokenizer)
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
