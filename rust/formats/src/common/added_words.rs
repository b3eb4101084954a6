//! Added tokens in the formats that list them among a byte-level model's own.

use std::sync::Arc;

use foldhash::HashSet;

use super::merges::merged_ids;
use super::parts::vocab_of;
use brisktok_core::Result;
use brisktok_core::byte_level::unspell;
use brisktok_core::spec::{AddedToken, Model, Spec};

/// Takes added words such as `Gemüse` out of the model's vocabulary. They are listed as they are
/// written, and there they would stand for other bytes, and decode as those.
pub(crate) fn unlist_added_words(spec: &mut Spec) -> Result<()> {
    // A single character is the token of a byte.
    let is_misread =
        |text: &str| !text.is_ascii() && unspell(text).is_some_and(|bytes| bytes.len() > 1);
    let misread = |(id, token): (u32, &AddedToken)| is_misread(&token.content).then_some(id);
    let mut words: HashSet<u32> = spec.added_tokens.iter().filter_map(misread).collect();
    if words.is_empty() || !spec.is_byte_level() {
        return Ok(());
    }
    if let Model::Bpe(model) = Arc::make_mut(&mut spec.model) {
        for id in merged_ids(model) {
            words.remove(&id);
        }
        let kept = model.vocab.iter().filter(|(_, id)| !words.contains(id));
        model.vocab = Arc::new(vocab_of(kept)?);
    }
    Ok(())
}
