//! A word's first symbols, straight from its unspelled bytes.
//!
//! The definition spells the word in the model's alphabet and hashes each character. A table by
//! byte or code point does both in one load, which with [`super::premerge`] is most of what
//! batching buys on CJK.

use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use once_cell::race::OnceBox;

use super::Bpe;
use super::packed::{self, DEAD, PackedSymbol};
use super::premerge::{NOTHING_AFTER, NOTHING_BEFORE, Premerge};
use crate::Result;
use crate::simd::Pages;
use crate::text::{Alphabet, byte_level};
use crate::unicode::decode_at;

/// Bytes of words to merge before the whole-character tables are worth their building time.
const PREMERGE_AFTER: usize = 4096;

pub enum InitialSymbols {
    Bytes(Box<ByteSymbols>),
    Chars(Box<CharSymbols>),
}

pub struct ByteSymbols {
    ids: [u32; 256],
    /// With the end-of-word suffix, if there is one.
    last_ids: Option<[u32; 256]>,
    /// Whether every byte has its ids.
    is_complete: bool,
    premerge: OnceBox<Option<Premerge>>,
    bytes_seen: AtomicUsize,
}

pub struct CharSymbols {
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
/// One lower, so that a shift brings a character's flag under that of the next.
const MERGES_LEFTWARDS: u32 = MERGES_RIGHTWARDS >> 1;
const ID: u32 = MERGES_LEFTWARDS - 1;

impl InitialSymbols {
    /// There are none for the affixes that only the definition handles.
    pub fn new(bpe: &Bpe, alphabet: Alphabet) -> Result<Option<Self>> {
        let id = |character: char, suffix: &str| bpe.spec.vocab.id(&format!("{character}{suffix}"));
        if !bpe.prefix().is_empty() {
            return Ok(None);
        } else if alphabet == Alphabet::Bytes {
            let ids = |suffix| {
                std::array::from_fn(|byte| {
                    id(byte_level::char_of(byte as u8), suffix).unwrap_or(DEAD)
                })
            };
            let [ids, last_ids]: [[u32; 256]; 2] = ["", bpe.suffix()].map(ids);
            return Ok(Some(Self::Bytes(Box::new(ByteSymbols {
                ids,
                last_ids: Some(last_ids).filter(|_| !bpe.suffix().is_empty()),
                is_complete: !ids.contains(&DEAD) && !last_ids.contains(&DEAD),
                premerge: OnceBox::new(),
                bytes_seen: AtomicUsize::new(0),
            }))));
        }
        let space = alphabet.marker().unwrap_or(' ');
        let space_id = id(space, "");
        if !bpe.suffix().is_empty() || (space_id.is_none() && alphabet.marker().is_some()) {
            return Ok(None);
        }
        let mut flags = vec![KNOWN; bpe.spec.vocab.len()];
        let mut mark = |id: u32, flag| {
            if let Some(flags) = flags.get_mut(id as usize) {
                *flags |= flag;
            }
        };
        for merge in bpe.spec.merges.iter() {
            mark(merge.left, MERGES_RIGHTWARDS);
            mark(merge.right, MERGES_LEFTWARDS);
        }
        let entry = |id: u32| id | flags.get(id as usize).copied().unwrap_or(!ID);
        let mut entries = Pages::zeroed(0x1_0000)?;
        for (token, id) in bpe.spec.vocab.iter().filter(|(token, _)| token.len() <= 3) {
            if let Ok(character) = token.parse::<char>() {
                entries[character as usize] = entry(id);
            }
        }
        entries[usize::from(b' ')] = space_id.map_or(0, entry);
        for byte in (0..0x80).filter(|_| alphabet == Alphabet::AsciiBytes) {
            let Some(id) = id(byte_level::char_of(byte), "") else {
                return Ok(None);
            };
            entries[usize::from(byte)] = entry(id);
        }
        let never_merges = |&id: &u32| entry(id) == id | KNOWN;
        let plain = |id: Option<u32>| id.filter(never_merges).unwrap_or(DEAD);
        let bytes = bpe.byte_tokens.0.map(plain);
        let prefix_id = space_id.filter(|_| alphabet.adds_prefix());
        Ok(Some(Self::Chars(Box::new(CharSymbols {
            entries,
            plain_bytes: Some(bytes).filter(|bytes| !bytes.contains(&DEAD)),
            prefix: prefix_id.map(|id| (space, id)),
        }))))
    }

    /// Notes that `bytes` of words are about to be merged.
    #[inline]
    pub fn prepare(&self, bpe: &Bpe, bytes: usize) {
        if let Self::Bytes(initial) = self
            && initial.premerge.get().is_none()
            && initial.bytes_seen.fetch_add(bytes, Relaxed) + bytes > PREMERGE_AFTER
        {
            initial.build_premerge(bpe);
        }
    }

    /// Builds now what [`Self::prepare`] would once it is worth it.
    pub fn build_late_tables(&self, bpe: &Bpe) {
        bpe.joins();
        self.prepare(bpe, PREMERGE_AFTER + 1);
    }

    /// Writes the symbols to `out`, which has room for three more than `word` has bytes. Gives
    /// their number and whether any of them may merge, or `None` if a character is unknown.
    #[inline(always)]
    pub fn write(&self, bpe: &Bpe, word: &[u8], out: &mut [PackedSymbol]) -> Option<(usize, bool)> {
        match self {
            Self::Bytes(initial) => Some((initial.write(bpe, word, out)?, true)),
            Self::Chars(initial) => initial.write(bpe, word, out),
        }
    }
}

#[inline(always)]
fn code_of([lead, middle, last]: [u8; 3]) -> u16 {
    u16::from(lead) << 12 | u16::from(middle & 0x3F) << 6 | u16::from(last & 0x3F)
}

impl ByteSymbols {
    #[cold]
    fn build_premerge(&self, bpe: &Bpe) {
        let applies = bpe.suffix().is_empty() && bpe.joins().is_some();
        let build = || applies.then(|| Premerge::new(&bpe.spec, &bpe.ranks))?;
        self.premerge.get_or_init(|| Box::new(build()));
    }

    #[inline(always)]
    fn write(&self, bpe: &Bpe, word: &[u8], out: &mut [PackedSymbol]) -> Option<usize> {
        let count = match self.premerge.get() {
            Some(Some(premerge)) if !looks_ascii(word) => {
                self.write_whole(bpe, premerge, word, out)
            }
            _ => self.write_bytes(word, out),
        };
        if let Some(last_ids) = &self.last_ids {
            out[count - 1] = packed::new(last_ids[usize::from(word[count - 1])], 1);
        }
        let is_known = |&symbol: &PackedSymbol| packed::id(symbol) != DEAD;
        (self.is_complete || out[..count].iter().all(is_known)).then_some(count)
    }

    #[inline(always)]
    fn write_bytes(&self, bytes: &[u8], out: &mut [PackedSymbol]) -> usize {
        for (symbol, &byte) in out.iter_mut().zip(bytes) {
            *symbol = packed::new(self.ids[usize::from(byte)], 1);
        }
        bytes.len()
    }

    #[inline(always)]
    fn write_whole(
        &self,
        bpe: &Bpe,
        premerge: &Premerge,
        word: &[u8],
        out: &mut [PackedSymbol],
    ) -> usize {
        let mut rest = word;
        let mut count = 0;
        let mut previous = NOTHING_BEFORE;
        macro_rules! write_character {
            ($code:expr, $len:literal) => {{
                let (bytes, after) = rest.split_at($len);
                let whole = premerge.get($code, bytes, &self.ids, &bpe.ranks);
                let out = &mut out[count..count + 3];
                if whole.holds_between(previous, after.first().copied().unwrap_or(NOTHING_AFTER)) {
                    out.copy_from_slice(&whole.symbols);
                    count += whole.count;
                } else {
                    count += self.write_bytes(bytes, out);
                }
                rest = after;
                previous = bytes[$len - 1];
            }};
        }
        loop {
            match *rest {
                [lead @ 0xE0..0xF0, middle, last, ..] => {
                    write_character!(code_of([lead, middle, last]), 3)
                }
                [lead @ 0xC0..0xE0, last, ..] => {
                    write_character!(code_of([0, lead & 0x1F, last]), 2)
                }
                [byte, ref after @ ..] => {
                    count += self.write_bytes(&[byte], &mut out[count..=count]);
                    rest = after;
                    previous = byte;
                }
                [] => return count,
            }
        }
    }
}

/// Samples two bytes, since a wrong yes only means starting from bytes.
#[inline(always)]
fn looks_ascii(word: &[u8]) -> bool {
    (word[word.len() - 1] | word[word.len() / 2]).is_ascii() && word.len() < 16
}

impl CharSymbols {
    #[inline(always)]
    fn write(&self, bpe: &Bpe, word: &[u8], out: &mut [PackedSymbol]) -> Option<(usize, bool)> {
        let mut at = 0;
        let mut count = 0;
        let mut previous = 0;
        let mut meetings = 0;
        if let Some((marker, id)) = self.prefix
            && ![u32::from(b' '), u32::from(marker)].contains(&decode_at(word, 0).0)
        {
            out[0] = packed::new(id, 0);
            count = 1;
            previous = !ID;
        }
        while at < word.len() {
            if let (Some(ids), &[lead @ 0xE0..0xF0, middle, last, ..]) =
                (&self.plain_bytes, &word[at..])
            {
                // Whether such a character is known can't be predicted, so both cases are written.
                let entry = self.entries[usize::from(code_of([lead, middle, last]))];
                let [lead, middle, last] =
                    [lead, middle, last].map(|byte| packed::new(ids[usize::from(byte)], 1));
                let first = select_unpredictable(entry == 0, lead, packed::new(entry & ID, 3));
                out[count..count + 3].copy_from_slice(&[first, middle, last]);
                count += select_unpredictable(entry == 0, 3, 1);
                meetings |= previous >> 1 & entry;
                at += 3;
                previous = entry;
                continue;
            }
            let (code, end) = decode_at(word, at);
            let mut entry = match self.entries.get(code as usize) {
                Some(&entry) => entry,
                None => bpe
                    .spec
                    .vocab
                    .id_of_bytes(&word[at..end])
                    .map_or(0, |id| id | !ID),
            };
            if entry != 0 {
                out[count] = packed::new(entry & ID, end - at);
                count += 1;
            } else {
                for &byte in &word[at..end] {
                    out[count] = packed::new(bpe.byte_tokens.0[usize::from(byte)]?, 1);
                    count += 1;
                }
                entry = !ID;
                previous = !ID;
            }
            meetings |= previous >> 1 & entry;
            at = end;
            previous = entry;
        }
        Some((count, meetings & MERGES_LEFTWARDS != 0))
    }
}
