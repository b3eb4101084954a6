//! A word's first symbols, straight from its unspelled bytes.

use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use once_cell::race::OnceBox;

use super::premerge::{NOTHING_AFTER, NOTHING_BEFORE, Premerge};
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
    /// With the end-of-word suffix, if there is one.
    last_ids: Option<[u32; 256]>,
    /// Whether every byte has its ids.
    is_complete: bool,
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
            let [ids, last_ids]: [[u32; 256]; 2] = ["", bpe.suffix()].map(ids);
            return Ok(Some(Self::Bytes(Box::new(ByteSeeds {
                ids,
                last_ids: Some(last_ids).filter(|_| !bpe.suffix().is_empty()),
                is_complete: !ids.contains(&NO_ID) && !last_ids.contains(&NO_ID),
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
            seeds
                .premerge
                .get_or_init(|| Box::new(applies.then(|| Premerge::new(&bpe.spec)).flatten()));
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
        let (mut at, mut count, mut previous) = (0, 0, NOTHING_BEFORE);
        let id_of = |byte: u8| self.ids[usize::from(byte)];
        while let Some(&lead) = word.get(at) {
            let symbol = |id, len: usize| Symbol { id, end: (at + len) as u32 };
            let next = |len: usize| word.get(at + len).copied().unwrap_or(NOTHING_AFTER);
            let bits = |byte: u8| u32::from(byte & 0x3F);
            // Whether a character is merged can't be predicted, so each case writes all its symbols.
            let (len, added) = match (lead, premerge, &word[at + 1..]) {
                (0xE0..0xF0, Some(premerge), &[middle, last, ..]) => {
                    let whole = premerge.get(
                        bits(lead & 15) << 12 | bits(middle) << 6 | bits(last),
                        &self.ids,
                        &bpe.ranks,
                    );
                    let shape = whole.shape_between(previous, next(3));
                    let [first, second] =
                        select_unpredictable(shape == 0, [id_of(lead), id_of(middle)], whole.ids());
                    let [first_len, second_len, added] =
                        [[1, 2, 3], [3, 3, 1], [1, 3, 2], [2, 3, 2]][shape];
                    let symbols = [
                        symbol(first, first_len),
                        symbol(second, second_len),
                        symbol(id_of(last), 3),
                    ];
                    out[count..count + 3].copy_from_slice(&symbols);
                    (3, added)
                }
                (0xC0..0xE0, Some(premerge), &[last, ..]) => {
                    let whole =
                        premerge.get(bits(lead & 31) << 6 | bits(last), &self.ids, &bpe.ranks);
                    let is_whole = whole.shape_between(previous, next(2)) == 1;
                    let first = select_unpredictable(is_whole, whole.ids()[0], id_of(lead));
                    out[count..count + 2].copy_from_slice(&[
                        symbol(first, 1 + usize::from(is_whole)),
                        symbol(id_of(last), 2),
                    ]);
                    (2, 2 - usize::from(is_whole))
                }
                _ => {
                    out[count] = symbol(id_of(lead), 1);
                    (1, 1)
                }
            };
            (at, count, previous) = (at + len, count + added, word[at + len - 1]);
        }
        if let Some(last_ids) = &self.last_ids {
            out[count - 1].id = last_ids[usize::from(previous)];
        }
        (self.is_complete || out[..count].iter().all(|symbol| symbol.id != NO_ID)).then_some(count)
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
