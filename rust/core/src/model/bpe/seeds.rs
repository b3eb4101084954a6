//! A word's first symbols, straight from its unspelled bytes.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use once_cell::race::OnceBox;

use super::premerge::Premerge;
use super::{Bpe, NO_ID, Symbol};
use crate::Result;
use crate::simd::Pages;
use crate::text::{Spelling, byte_level};
use crate::unicode::decode_at;

/// Bytes of words to merge before the whole-character tables are worth their building time.
const PREMERGE_AFTER: usize = 4096;

pub enum Seeds {
    Bytes(Box<ByteSeeds>),
    Chars(CharSeeds),
}

pub struct ByteSeeds {
    ids: [u32; 256],
    /// With the end-of-word suffix.
    last_ids: [u32; 256],
    premerge: OnceBox<Option<Premerge>>,
    bytes_seen: AtomicUsize,
}

pub struct CharSeeds {
    /// By code point below U+10000, inverted so that zero is no id. A space has the marker's.
    ids: Pages<u32>,
    /// The marker, where each word starts with one.
    prefix: Option<(char, u32)>,
}

impl Seeds {
    /// There are none for the affixes that only the definition handles.
    pub fn new(bpe: &Bpe, spelling: Spelling) -> Result<Option<Self>> {
        let id = |character: char, suffix: &str| bpe.spec.vocab.id(&format!("{character}{suffix}"));
        if !bpe.prefix().is_empty() {
            return Ok(None);
        } else if spelling == Spelling::Bytes {
            let ids = |suffix| {
                std::array::from_fn(|byte| {
                    id(byte_level::char_of(byte as u8), suffix).unwrap_or(NO_ID)
                })
            };
            return Ok(Some(Self::Bytes(Box::new(ByteSeeds {
                ids: ids(""),
                last_ids: ids(bpe.suffix()),
                premerge: OnceBox::new(),
                bytes_seen: AtomicUsize::new(0),
            }))));
        }
        let space = spelling.marker().unwrap_or(' ');
        let space_id = id(space, "");
        if !bpe.suffix().is_empty() || (space_id.is_none() && spelling != Spelling::Plain) {
            return Ok(None);
        }
        let mut ids = Pages::zeroed(0x1_0000)?;
        for (token, id) in bpe.spec.vocab.iter().filter(|(token, _)| token.len() <= 3) {
            if let Ok(character) = token.parse::<char>() {
                ids[character as usize] = !id;
            }
        }
        ids[usize::from(b' ')] = !space_id.unwrap_or(NO_ID);
        let prefix = space_id.filter(|_| spelling.adds_prefix()).map(|id| (space, id));
        Ok(Some(Self::Chars(CharSeeds { ids, prefix })))
    }

    /// Notes that `bytes` of words are about to be merged.
    pub fn prepare(&self, bpe: &Bpe, bytes: usize) {
        if let Self::Bytes(seeds) = self
            && seeds.premerge.get().is_none()
            && seeds.bytes_seen.fetch_add(bytes, Relaxed) + bytes > PREMERGE_AFTER
        {
            let applies = bpe.suffix().is_empty() && bpe.joins().is_some();
            seeds.premerge.get_or_init(|| Box::new(applies.then(|| Premerge::new(&bpe.spec))));
        }
    }

    /// Writes the symbols to `out`, which has room for three more than `word` has bytes, and counts
    /// them. Gives `None` if a character is unknown.
    #[inline(always)]
    pub fn write(&self, bpe: &Bpe, word: &[u8], out: &mut [Symbol]) -> Option<usize> {
        match self {
            Self::Bytes(seeds) => seeds.write(bpe, word, out),
            Self::Chars(seeds) => seeds.write(bpe, word, out),
        }
    }
}

impl ByteSeeds {
    #[inline(always)]
    fn write(&self, bpe: &Bpe, word: &[u8], out: &mut [Symbol]) -> Option<usize> {
        let premerge = self.premerge.get().and_then(Option::as_ref);
        let (mut at, mut count, mut is_unknown) = (0, 0, false);
        while let Some(&byte) = word.get(at) {
            if let (0xC0..0xF0, Some(premerge)) = (byte, premerge) {
                let (code, end) = decode_at(word, at);
                let whole = premerge.get(code as u16, &self.ids, &bpe.ranks);
                let previous = word.get(at.wrapping_sub(1)).copied();
                if whole.count > 0 && whole.holds_between(previous, word.get(end).copied()) {
                    let second_end = if whole.count == 3 { at + 2 } else { end };
                    let ends = [at + usize::from(whole.first_end), second_end, end];
                    let symbols =
                        [0, 1, 2].map(|nth| Symbol { id: whole.ids[nth], end: ends[nth] as u32 });
                    out[count..count + 3].copy_from_slice(&symbols);
                    (at, count) = (end, count + usize::from(whole.count));
                    continue;
                }
            }
            at += 1;
            let id = (if at == word.len() { &self.last_ids } else { &self.ids })[usize::from(byte)];
            is_unknown |= id == NO_ID;
            out[count] = Symbol { id, end: at as u32 };
            count += 1;
        }
        (!is_unknown).then_some(count)
    }
}

impl CharSeeds {
    #[inline(always)]
    fn write(&self, bpe: &Bpe, word: &[u8], out: &mut [Symbol]) -> Option<usize> {
        let (mut at, mut count) = (0, 0);
        if let Some((marker, id)) = self.prefix
            && ![u32::from(b' '), u32::from(marker)].contains(&decode_at(word, 0).0)
        {
            (out[0], count) = (Symbol { id, end: 0 }, 1);
        }
        while at < word.len() {
            let (code, end) = decode_at(word, at);
            let id = match self.ids.get(code as usize) {
                Some(inverted) => !inverted,
                None => bpe.spec.vocab.id_of_bytes(&word[at..end]).unwrap_or(NO_ID),
            };
            if id == NO_ID {
                for (&byte, end) in word[at..end].iter().zip(at as u32 + 1..) {
                    out[count] = Symbol { id: bpe.byte_tokens.0[usize::from(byte)]?, end };
                    count += 1;
                }
            } else {
                out[count] = Symbol { id, end: end as u32 };
                count += 1;
            }
            at = end;
        }
        Some(count)
    }
}
