//! Starting byte-level BPE from whole characters.
//!
//! Most merges in CJK and other multi-byte text only put characters back together. They can be made
//! in advance where two things hold:
//!
//! 1. No merge can take a part of the character for a neighbour first. That would need a merge of
//!    that part which ranks no later than the character's own next merge, and whose other side fits
//!    the adjacent byte.
//! 2. Every merge that uses a finished symbol ranks later than the merges that make it, so having
//!    it early changes no order.
//!
//! It makes CJK 2.3 times as fast.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use foldhash::HashMap;

use super::packed::{self, DEAD, PackedSymbol};
use super::ranks::RankTable;
use crate::simd::Pages;
use crate::spec;
use crate::text::byte_level;

/// What a character of two or three bytes becomes alone, and beside which bytes that may not hold.
#[derive(Clone, Copy)]
pub struct Premerged {
    /// Its symbols, of which `count` are in use.
    pub symbols: [PackedSymbol; 3],
    pub count: usize,
    /// A bit for each kind of neighbour in [`BEFORE`] and [`AFTER`].
    rivals: u64,
    /// A bit for the low six bits of each continuation byte that mustn't come before it.
    after_tail: u64,
}

/// By the next byte, its bit: one for each lead of three bytes, one for ASCII, one for the rest.
const BEFORE: [u32; 256] = {
    let mut bits = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        bits[byte] = match byte {
            0..0x80 => 1 << 16,
            0x80..0xC0 => 0,
            0xE0..0xF0 => 1 << (byte - 0xE0),
            _ => 1 << 17,
        };
        byte += 1;
    }
    bits
};

/// By the previous byte: its bit in `rivals` if it is ASCII, and else its bit in `after_tail`.
const AFTER: [(u64, u64); 256] = {
    let mut bits = [(0, 0); 256];
    let mut byte = 0;
    while byte < 0xC0 {
        bits[byte] = match byte {
            0x20 => (1 << 18, 0),
            0..0x80 => (1 << 19, 0),
            _ => (0, 1 << (byte % 64)),
        };
        byte += 1;
    }
    bits
};

/// Bytes that can't be there, which stand for the ends of the word.
pub const NOTHING_BEFORE: u8 = 0xFF;
pub const NOTHING_AFTER: u8 = 0x80;

impl Premerged {
    /// Whether the symbols hold between these bytes. If not, the character must start as bytes.
    #[inline(always)]
    pub fn holds_between(self, previous: u8, next: u8) -> bool {
        let (by_ascii, by_tail) = AFTER[usize::from(previous)];
        self.rivals & (by_ascii | u64::from(BEFORE[usize::from(next)])) | self.after_tail & by_tail
            == 0
    }
}

/// A [`Premerged`] that threads can share. The count is written last, and is zero until then.
#[derive(bytemuck::Zeroable)]
#[repr(C, align(32))]
struct CharSlot {
    symbols: [AtomicU32; 3],
    count: AtomicU32,
    rivals: AtomicU64,
    after_tail: AtomicU64,
}

/// A merge of a part of a character: its rank, the other token, and that token's nearest byte.
type Rival = (u32, u32, u8);

/// The merges that have a part on the right, and those that have it on the left.
#[derive(Default)]
struct Rivals {
    from_left: Vec<Rival>,
    from_right: Vec<Rival>,
}

pub struct Premerge {
    rivals: HashMap<u32, Rivals>,
    /// By id: the lowest rank of a merge that uses it.
    first_use: Vec<u32>,
    /// By code point, filled on first use.
    known: Pages<CharSlot>,
}

impl Premerge {
    /// The ids must be as [`super::Joins`] needs them.
    pub fn new(spec: &spec::Bpe, ranks: &RankTable) -> Option<Self> {
        // By id: the first and last bytes, and whether the token could be a part of a character.
        let mut shapes = Vec::new();
        for (token, id) in spec.vocab.iter() {
            let mut bytes = token.chars().map(|c| byte_level::byte_of(c).unwrap_or(0));
            let first = bytes.next().unwrap_or(0);
            let last = bytes.next_back().unwrap_or(first);
            let is_whole = matches!((first, last), (0xC0..0xE0, 0x80..0xC0));
            let is_part =
                bytes.next().is_none() && !first.is_ascii() && !last.is_ascii() && !is_whole;
            shapes.resize(shapes.len().max(id as usize + 1), (0, 0, false));
            shapes[id as usize] = (first, last, is_part);
        }
        let mut rivals: HashMap<u32, Rivals> = HashMap::default();
        let mut first_use = vec![u32::MAX; shapes.len()];
        for &spec::Merge {
            left, right, rank, ..
        } in spec.merges.iter()
        {
            let (_, left_last, left_is_part) = shapes[left as usize];
            let (right_first, _, right_is_part) = shapes[right as usize];
            // A repeated merge counts only at its last rank.
            let is_in_force = || ranks.get(left, right).is_some_and(|it| it.rank == rank);
            if left_is_part && is_in_force() {
                let part = rivals.entry(left).or_default();
                part.from_right.push((rank, right, right_first));
            }
            if right_is_part && is_in_force() {
                let part = rivals.entry(right).or_default();
                part.from_left.push((rank, left, left_last));
            }
            for id in [left, right] {
                first_use[id as usize] = first_use[id as usize].min(rank);
            }
        }
        for part in rivals.values_mut() {
            for rivals in [&mut part.from_left, &mut part.from_right] {
                // Each byte's earliest rival decides. A second is kept in case that one is the
                // character's own merge.
                rivals.sort_unstable();
                rivals.dedup();
                let mut seen = [0_u8; 256];
                rivals.retain(|&(_, _, byte)| {
                    seen[usize::from(byte)] = seen[usize::from(byte)].saturating_add(1);
                    seen[usize::from(byte)] <= 2
                });
            }
        }
        Some(Self {
            rivals,
            first_use,
            known: Pages::hot(0x1_0000).ok()?,
        })
    }

    /// `bytes` are one character, and `code` is its code point.
    #[inline(always)]
    pub fn get(
        &self,
        code: u16,
        bytes: &[u8],
        byte_ids: &[u32; 256],
        ranks: &RankTable,
    ) -> Premerged {
        let entry = &self.known[usize::from(code)];
        if entry.count.load(Acquire) == 0 {
            self.learn(entry, bytes, byte_ids, ranks);
        }
        Premerged {
            symbols: std::array::from_fn(|nth| entry.symbols[nth].load(Relaxed)),
            count: entry.count.load(Relaxed) as usize,
            rivals: entry.rivals.load(Relaxed),
            after_tail: entry.after_tail.load(Relaxed),
        }
    }

    #[cold]
    #[inline(never)]
    fn learn(&self, entry: &CharSlot, bytes: &[u8], byte_ids: &[u32; 256], ranks: &RankTable) {
        let symbol = |&byte: &u8| packed::new(byte_ids[usize::from(byte)], 1);
        let as_bytes = Premerged {
            symbols: [0, 1, 2].map(|nth| bytes.get(nth).map_or(DEAD, symbol)),
            count: bytes.len(),
            rivals: 0,
            after_tail: 0,
        };
        let result = self.work_out(bytes, byte_ids, ranks).unwrap_or(as_bytes);
        for (cell, symbol) in entry.symbols.iter().zip(result.symbols) {
            cell.store(symbol, Relaxed);
        }
        entry.rivals.store(result.rivals, Relaxed);
        entry.after_tail.store(result.after_tail, Relaxed);
        entry.count.store(result.count as u32, Release);
    }

    fn work_out(
        &self,
        bytes: &[u8],
        byte_ids: &[u32; 256],
        ranks: &RankTable,
    ) -> Option<Premerged> {
        // Each symbol's id and bytes.
        let ids = bytes.iter().map(|&byte| byte_ids[usize::from(byte)]);
        let mut symbols: Vec<_> = ids.zip((0..).map(|at| at..at + 1)).collect();
        if symbols.iter().any(|symbol| symbol.0 == DEAD) {
            return None;
        }
        let mut history = Vec::new();
        loop {
            let outcomes = symbols.windows(2).zip(0..);
            let outcomes =
                outcomes.filter_map(|(pair, at)| Some((ranks.get(pair[0].0, pair[1].0)?, at)));
            let Some((outcome, at)) = outcomes.min_by_key(|&(outcome, at)| (outcome.rank, at))
            else {
                break;
            };
            history.push((symbols.clone(), outcome.rank));
            let right = symbols.remove(at + 1);
            symbols[at] = (outcome.merged, symbols[at].1.start..right.1.end);
        }

        let mut result = Premerged {
            symbols: [DEAD; 3],
            count: symbols.len(),
            rivals: 0,
            after_tail: 0,
        };
        for (state, rank) in &history {
            let parts = state.iter().enumerate();
            for (place, part) in parts.filter(|(_, part)| !symbols.contains(part)) {
                let Some(rivals) = self.rivals.get(&part.0) else {
                    continue;
                };
                let is_early = |rival: &&Rival| rival.0 <= *rank;
                // A finished neighbour inside the character may have grown outwards meanwhile.
                let grown = |place: usize| state.get(place).filter(|other| symbols.contains(other));
                for &(_, other, byte) in rivals.from_left.iter().take_while(is_early) {
                    match grown(place.wrapping_sub(1)) {
                        Some(inner) if other != inner.0 && byte == bytes[part.1.start - 1] => {
                            return None;
                        }
                        _ if place > 0 => {}
                        _ => {
                            result.rivals |= AFTER[usize::from(byte)].0;
                            result.after_tail |= AFTER[usize::from(byte)].1;
                        }
                    }
                }
                for &(_, other, byte) in rivals.from_right.iter().take_while(is_early) {
                    match grown(place + 1) {
                        Some(inner) if other != inner.0 && byte == bytes[part.1.end] => {
                            return None;
                        }
                        _ if place + 1 < state.len() => {}
                        _ => result.rivals |= u64::from(BEFORE[usize::from(byte)]),
                    }
                }
            }
        }
        let last_rank = history.iter().map(|(_, rank)| *rank).max()?;
        let mut made = symbols.iter().filter(|symbol| symbol.1.len() > 1);
        if made.any(|symbol| self.first_use[symbol.0 as usize] <= last_rank) {
            return None;
        }
        for (slot, (id, bytes)) in result.symbols.iter_mut().zip(symbols) {
            *slot = packed::new(id, bytes.len());
        }
        Some(result)
    }
}
