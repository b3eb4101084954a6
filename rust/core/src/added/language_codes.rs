//! Marian's target languages, as in `>>fra<<`, which count only at the start of a stretch.

use crate::spec::Model;

pub struct LanguageCodes(Model);

impl LanguageCodes {
    pub fn new(model: &Model) -> Self {
        Self(model.clone())
    }

    /// The length and id of the code that `stretch` starts with. It may be the unknown token.
    pub fn at_start(&self, stretch: &str) -> Option<(usize, u32)> {
        let len = stretch.strip_prefix(">>")?.find("<<")? + ">><<".len();
        let vocab = self.0.vocab();
        let unknown = || vocab.id(self.0.unk_token()?);
        Some((len, vocab.id(&stretch[..len]).or_else(unknown)?))
    }
}
