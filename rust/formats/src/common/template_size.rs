//! A template names its tokens, so a small file could ask for a huge one.

use brisktok_core::limits::{MAX_TEMPLATE_BYTES, MAX_TEMPLATE_SEQUENCES};
use brisktok_core::{Error, Result};

/// What a template has written out so far.
#[derive(Default)]
pub(crate) struct TemplateSize {
    bytes: usize,
    sequences: usize,
}

impl TemplateSize {
    pub fn add_token(&mut self, text: &str) -> Result<()> {
        self.bytes += text.len() + 1;
        self.check()
    }

    pub fn add_sequence(&mut self) -> Result<()> {
        self.sequences += 1;
        self.check()
    }

    fn check(&self) -> Result<()> {
        if self.bytes > MAX_TEMPLATE_BYTES || self.sequences > MAX_TEMPLATE_SEQUENCES {
            return Err(Error::limit(format!(
                "the template is past the limit of {MAX_TEMPLATE_BYTES} bytes of special tokens \
                 or {MAX_TEMPLATE_SEQUENCES} sequences; shorten it"
            )));
        }
        Ok(())
    }
}
