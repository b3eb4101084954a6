//! Filling the cache with the vocabulary, once a tokenizer is seen to be in real use.
//!
//! Many of the words that a text brings later are tokens as they stand, and they are several
//! times cheaper to tokenize in bulk than one by one. They go through the model like any word,
//! since a token's text doesn't always give that token.

use std::sync::atomic::Ordering::Relaxed;

use super::Tokens;
use super::words::Words;
use crate::Span;
use crate::cache::SHORT;
use crate::spec::Vocab;

/// Words in the cache that count as real use.
const WORDS_SEEN: usize = 4000;

/// Vocabularies list their common tokens first. More than these would only crowd the table.
const MOST_TOKENS: usize = 1 << 16;

/// In a text this short a miss has no others to overlap with, so even rare tokens repay their room.
const SHORT_TEXT_WORDS: usize = 256;

/// What the cache takes for each, with room to spare.
const BYTES_PER_TOKEN: usize = 512;

impl Words {
    #[inline]
    pub(super) fn prime_if_busy(&self, words_seen: usize, words_queued: usize) {
        if words_seen >= WORDS_SEEN
            && !self.is_primed.load(Relaxed)
            && !self.is_primed.swap(true, Relaxed)
        {
            let most = if words_queued < SHORT_TEXT_WORDS { usize::MAX } else { MOST_TOKENS };
            self.prime(self.speller.model.vocab(), most);
        }
    }

    #[cold]
    fn prime(&self, vocab: &Vocab, most: usize) {
        let (mut text, mut words) = (String::new(), Vec::new());
        for (token, _) in vocab.iter().take(most.min(self.cache.limit() / BYTES_PER_TOKEN)) {
            let word = self.speller.spelling.word_for(token);
            if let Some(word) = word.filter(|word| (1..=SHORT).contains(&word.len())) {
                words.push(Span::new(text.len(), text.len() + word.len()));
                text.push_str(&word);
            }
        }
        self.cache.reserve(words.len());
        // A word that the model refuses will be refused again if a text has it.
        let (space, out) = (&mut Box::default(), &mut Tokens::default());
        let added = self.add_words::<false>((&text, &words), space, out);
        added.and_then(|()| self.flush::<false>(space, out)).ok();
    }
}
