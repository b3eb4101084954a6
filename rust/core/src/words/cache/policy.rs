//! Every judgement about what the cache keeps, and when it grows.
//!
//! None of them can change a token. The numbers were tuned on English, code, CJK and multilingual
//! text; `docs/benchmarks.md` says how to measure a change.

use super::key::SHORT;
use crate::model::MAX_PACKED_WORD;

/// Slots in a new table: 128 KiB.
pub const FIRST_SLOTS: usize = 1 << 12;

/// Tables this large grow by doubling, since fresh memory then costs more than moving the words.
pub const LARGE_SLOTS: usize = 1 << 18;

/// A word that finds no room this near its bucket isn't kept, so collisions can't slow a look-up.
pub const MOST_PROBES: usize = 16;

/// Whether a word is likely enough to come again. Chinese and Japanese have no spaces, so a long
/// word that ends in Han or kana is a whole phrase.
#[inline(always)]
pub fn is_worth_keeping(word: &[u8]) -> bool {
    word.len() <= SHORT
        || word.len() <= MAX_PACKED_WORD && !matches!(word[word.len() - 3], 0xE3..=0xE9)
}

/// Whether a table should grow after a batch of about `batch_len` words. Bulk work soon fills one
/// of half [`LARGE_SLOTS`], and is about 3% faster if that grows early.
#[inline]
pub fn is_crowded(words: usize, slots: usize, batch_len: usize) -> bool {
    words > slots / 4 * 3 || slots == LARGE_SLOTS / 2 && is_bulk(batch_len)
}

/// The size to grow to, from this many slots.
pub fn grown_slots(slots: usize) -> usize {
    (4 * slots)
        .min(LARGE_SLOTS)
        .max(2 * slots)
        .next_power_of_two()
}

/// The size for this many words, with room for those that texts will bring.
pub fn slots_for(words: usize) -> usize {
    (3 * words).next_power_of_two()
}

/// One in how many of a batch's misses to keep.
///
/// Text in which over a quarter of the words are new, such as base64, would fill the table with
/// words that never come again. So a table that is well stocked takes only a sample of them. Those
/// that do come again get in a little later.
#[inline]
pub fn sampling_step(words_kept: usize, misses: usize, batch_len: usize) -> usize {
    if words_kept > 80_000 && misses > batch_len / 4 {
        5
    } else {
        1
    }
}

/// Whether a batch defers so little that the model's tables leave the CPU's cache between batches.
/// BPE's filter is small enough to stay there through any but the shortest calls.
#[inline]
pub fn misses_are_sparse(deferred_bytes: usize, batch_len: usize, is_bpe: bool) -> bool {
    deferred_bytes <= 128 + if is_bpe { 0 } else { batch_len }
}

/// Whether a cache has seen enough distinct words to be worth priming unasked.
#[inline]
pub fn is_in_real_use(words_seen: usize) -> bool {
    words_seen >= 4000
}

/// How many of a vocabulary's tokens to prime the cache with. It lists the common ones first.
/// Half as many made short calls 8% slower, and all of the largest double the table.
pub fn tokens_to_prime(vocab_len: usize, cache_limit: usize) -> usize {
    const BYTES_PER_TOKEN: usize = 512;
    vocab_len.min(cache_limit / BYTES_PER_TOKEN).min(1 << 17)
}

/// How many of those to prime before there is bulk work. Where misses are cheap, nothing less
/// repays a large table; there it wins 10%.
pub fn tokens_to_prime_early(tokens: usize, misses_are_slow: bool) -> usize {
    if misses_are_slow {
        tokens
    } else {
        tokens.min(1 << 14)
    }
}

/// Whether a batch of about this many words is part of a call that repays one-time work.
#[inline]
pub fn is_bulk(batch_len: usize) -> bool {
    batch_len >= 1024
}

/// Tokens to prime in any other call.
pub const PRIMING_STEP: usize = 256;
