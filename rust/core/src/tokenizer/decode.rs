//! Decoding.

use super::Tokenizer;
use crate::Result;
use crate::decode::CompiledDecoder;
use crate::threads::{Interrupt, map_rows};

impl Tokenizer {
    /// Turns ids back into text. Unknown ids are left out.
    pub fn decode(&self, ids: &[u32], skip_special_tokens: bool) -> Result<String> {
        self.compiled_decoder()?.decode(self, ids, skip_special_tokens)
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
        map_rows(rows, size, interrupt, |row| self.decode(row.as_ref(), skip_special_tokens))
    }

    pub(crate) fn compiled_decoder(&self) -> Result<&CompiledDecoder> {
        self.decoder.get_or_try_init(|| CompiledDecoder::new(self).map(Box::new))
    }
}
