//! A word's first symbols, straight from its unspelled bytes.

use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use once_cell::race::OnceBox;

use super::premerge::{NOTHING_AFTER, NOTHING_BEFORE, Premerge};
use super::{Bpe, NO_ID, Symbol};
use crate::Result;
use crate::simd::{Pages, prefetch};
use crate::text::{Spelling, byte_level};
use crate::unicode::decode_at;

/// Bytes of words to merge before the whole-character tables are worth their building time.
const PREMERGE_AFTER: usize = 4096;

pub enum Seeds {
    Bytes(Box<ByteSeeds>),
    Chars(Box<CharSeeds>),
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
    /// By code point below U+10000: [`KNOWN`], the merge flags and an id. A space has the marker's.
    entries: Pages<u32>,
    /// Each byte's fallback token, if all are there and none is part of a merge.
    plain_bytes: Option<[u32; 256]>,
    /// The marker, where each word starts with one.
    prefix: Option<(char, u32)>,
}

const KNOWN: u32 = 1 << 31;
/// Set in a character that is the left or the right token of some merge.
const MERGES_RIGHTWARDS: u32 = 1 << 30;
const MERGES_LEFTWARDS: u32 = 1 << 29;
const ID: u32 = MERGES_LEFTWARDS - 1;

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
        let mut flags = vec![KNOWN; bpe.spec.vocab.len()];
        for merge in bpe.spec.merges.iter() {
            for (id, flag) in [(merge.left, MERGES_RIGHTWARDS), (merge.right, MERGES_LEFTWARDS)] {
                flags.get_mut(id as usize).into_iter().for_each(|flags| *flags |= flag);
            }
        }
        let entry = |id: u32| id | flags.get(id as usize).copied().unwrap_or(!ID);
        let mut entries = Pages::zeroed(0x1_0000)?;
        for (token, id) in bpe.spec.vocab.iter().filter(|(token, _)| token.len() <= 3) {
            if let Ok(character) = token.parse::<char>() {
                entries[character as usize] = entry(id);
            }
        }
        entries[usize::from(b' ')] = space_id.map_or(0, entry);
        let bytes =
            bpe.byte_tokens.0.map(|id| id.filter(|&id| entry(id) == id | KNOWN).unwrap_or(NO_ID));
        Ok(Some(Self::Chars(Box::new(CharSeeds {
            entries,
            plain_bytes: Some(bytes).filter(|bytes| !bytes.contains(&NO_ID)),
            prefix: space_id.filter(|_| spelling.adds_prefix()).map(|id| (space, id)),
        }))))
    }

    /// Notes that `bytes` of words are about to be merged.
    pub fn prepare(&self, bpe: &Bpe, bytes: usize) {
        if let Self::Bytes(seeds) = self
            && seeds.premerge.get().is_none()
            && seeds.bytes_seen.fetch_add(bytes, Relaxed) + bytes > PREMERGE_AFTER
        {
            let applies = bpe.suffix().is_empty() && bpe.joins().is_some();
            seeds.premerge.get_or_init(|| {
                Box::new(applies.then(|| Premerge::new(&bpe.spec, &bpe.ranks)).flatten())
            });
        }
    }

    /// Starts fetching the entries of a word of three-byte characters, of which there are too many
    /// to stay in the CPU's cache.
    #[inline(always)]
    pub fn prefetch(&self, word: &[u8]) {
        let chars = word.as_rchunks::<3>().1;
        if chars.last().is_some_and(|last| last[0] >= 0xE3) {
            let codes = chars.iter().map(|&bytes| code_of(bytes) as usize);
            match self {
                Self::Bytes(seeds) => {
                    let Some(Some(premerge)) = seeds.premerge.get() else { return };
                    codes.for_each(|code| premerge.prefetch(code));
                }
                Self::Chars(seeds) => {
                    codes.for_each(|code| prefetch(seeds.entries.as_ptr().wrapping_add(code)))
                }
            }
        }
    }

    /// Writes the symbols to `out`, which has room for three more than `word` has bytes. Gives
    /// their number and whether any of them may merge, or `None` if a character is unknown.
    #[inline(always)]
    pub fn write(&self, bpe: &Bpe, word: &[u8], out: &mut [Symbol]) -> Option<(usize, bool)> {
        match self {
            Self::Bytes(seeds) => Some((seeds.write(bpe, word, out)?, true)),
            Self::Chars(seeds) => seeds.write(bpe, word, out),
        }
    }
}

#[inline(always)]
fn code_of([lead, middle, last]: [u8; 3]) -> u32 {
    u32::from(lead & 0x0F) << 12 | u32::from(middle & 0x3F) << 6 | u32::from(last & 0x3F)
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

            // Whether a character is merged can't be predicted, so each case writes all its symbols.
            let (len, added) = match (lead, premerge, &word[at + 1..]) {
                (0xE0..0xF0, Some(premerge), &[middle, last, ..]) => {
                    let whole = premerge.get(code_of([lead, middle, last]), &self.ids, &bpe.ranks);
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
                        premerge.get(code_of([0, lead & 0x1F, last]), &self.ids, &bpe.ranks);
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
    fn write(&self, bpe: &Bpe, word: &[u8], out: &mut [Symbol]) -> Option<(usize, bool)> {
        let (mut at, mut count, mut previous, mut meetings) = (0, 0, 0, 0);
        if let Some((marker, id)) = self.prefix
            && ![u32::from(b' '), u32::from(marker)].contains(&decode_at(word, 0).0)
        {
            (out[0], count, previous) = (Symbol { id, end: 0 }, 1, !ID);
        }
        while at < word.len() {
            let (code, end) = decode_at(word, at);
            let mut entry = match self.entries.get(code as usize) {
                Some(&entry) => entry,
                None => bpe.spec.vocab.id_of_bytes(&word[at..end]).map_or(0, |id| id | !ID),
            };
            let symbol = |id, end: usize| Symbol { id, end: end as u32 };
            if let (Some(ids), &[lead, middle, last]) = (&self.plain_bytes, &word[at..end]) {
                // Whether such a character is known can't be predicted, so both cases are written.
                let [lead, middle, last] = [lead, middle, last].map(|byte| ids[usize::from(byte)]);
                let first =
                    select_unpredictable(entry == 0, symbol(lead, at + 1), symbol(entry & ID, end));
                out[count..count + 3].copy_from_slice(&[
                    first,
                    symbol(middle, at + 2),
                    symbol(last, end),
                ]);
                count += select_unpredictable(entry == 0, 3, 1);
            } else if entry != 0 {
                out[count] = symbol(entry & ID, end);
                count += 1;
            } else {
                for (&byte, end) in word[at..end].iter().zip(at + 1..) {
                    out[count] = symbol(bpe.byte_tokens.0[usize::from(byte)]?, end);
                    count += 1;
                }
                (entry, previous) = (!ID, !ID);
            }
            meetings |= previous >> 1 & entry;
            (at, previous) = (end, entry);
        }
        Some((count, meetings & MERGES_LEFTWARDS != 0))
    }
}
