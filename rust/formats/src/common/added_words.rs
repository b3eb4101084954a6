//! Added tokens in the formats that list them among a byte-level model's own.

use std::sync::Arc;

use foldhash::HashSet;

use brisktok_core::Result;
use brisktok_core::byte_level::unspell;
use brisktok_core::spec::{Model, Spec, Vocab};

/// Takes added words such as `Gemüse` out of the model's vocabulary. They are listed as they are
/// written, and there they would stand for other bytes, and decode as those.
pub(crate) fn unlist_added_words(spec: &mut Spec) -> Result<()> {
    // A single character is the token of a byte.
    let is_misread =
        |text: &str| !text.is_ascii() && unspell(text).is_some_and(|bytes| bytes.len() > 1);
    let words = spec
        .added_tokens
        .iter()
        .filter(|(_, token)| is_misread(&token.content));
    let mut words: HashSet<u32> = words.map(|(id, _)| id).collect();
    if words.is_empty() || !spec.is_byte_level() {
        return Ok(());
    }
    if let Model::Bpe(model) = Arc::make_mut(&mut spec.model) {
        for merge in model.merges.iter() {
            for id in [merge.left, merge.right, merge.merged] {
                words.remove(&id);
            }
        }
        let mut vocab = Vocab::with_capacity(model.vocab.len());
        for (text, id) in model.vocab.iter().filter(|(_, id)| !words.contains(id)) {
            vocab.insert(text, id)?;
        }
        model.vocab = Arc::new(vocab);
    }
    Ok(())
}
