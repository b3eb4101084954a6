//! Encoding.

use brisktok_core::spec::Padding;
use brisktok_core::threads::Interrupt;
use brisktok_core::{Columns, Padded};

use super::Tokenizer;
use crate::{EncodeOptions, Error, Result};

/// Pads for a tokenizer that has nothing to pad with, which is an error only if a row needs it.
const NO_PAD_ID: u32 = u32::MAX;

impl Tokenizer {
    /// The ids that the model expects for `text`, special tokens included.
    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        let options = self.resolve(&EncodeOptions::default())?;
        Ok(self.engine().encode_row(text, &options)?.ids().to_vec())
    }

    pub(super) fn pad_inputs(
        &self,
        inputs: &[brisktok_core::Input<'_>],
        call: &EncodeOptions,
        columns: Columns,
        interrupt: Interrupt<'_>,
    ) -> Result<Padded> {
        let padding = self.padding(call)?;
        let mut options = self.resolve(call)?;
        options.padding = padding.as_ref();
        options.interrupt = interrupt;
        let padded = self.engine().encode_padded(inputs, &options, columns)?;
        self.check_pad_id(call, || padded.ids.contains(&NO_PAD_ID.into()))?;
        Ok(padded)
    }

    fn padding(&self, call: &EncodeOptions) -> Result<Option<Padding>> {
        let pad_id = call.pad_id.or_else(|| self.pad_id());
        self.lengths().padding(call, pad_id.unwrap_or(NO_PAD_ID))
    }

    fn check_pad_id(&self, call: &EncodeOptions, was_needed: impl FnOnce() -> bool) -> Result<()> {
        if call.pad_id.is_none() && self.pad_id().is_none() && was_needed() {
            return Err(Error::invalid(
                "this tokenizer has no padding token and no end token to pad with; pass pad_id, \
                 or load the model's folder, whose config names them",
            ));
        }
        Ok(())
    }
}
