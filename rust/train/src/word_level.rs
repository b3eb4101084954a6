//! WordLevel training: the commonest words.

use std::cmp::Reverse;

use super::{Trainer, Words, check_token_length};
use brisktok_core::Result;
use brisktok_core::spec::Vocab;

pub(crate) fn train(trainer: &Trainer, min_frequency: u64, words: &Words) -> Result<Vocab> {
    let mut common: Vec<_> = words.iter().filter(|it| it.1 >= min_frequency).collect();
    common.sort_by_key(|&(_, count)| Reverse(count));
    let special = trainer.special_tokens.iter().map(|token| &*token.content);
    let tokens = special.chain(common.into_iter().map(|(word, _)| word));
    let mut vocab = Vocab::default();
    // As in the reference, a special token that is also a word moves to the word's id.
    for (id, token) in (0..).zip(tokens.take(trainer.vocab_size)) {
        check_token_length(token, "set a pre-tokenizer that cuts the text into words")?;
        vocab.insert(token, id)?;
    }
    Ok(vocab)
}
