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

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use foldhash::HashMap;

use super::ranks::RankTable;
use crate::simd::{Pages, prefetch};
use crate::spec;
use crate::text::byte_level;

/// What a character of two or three bytes becomes alone, and beside which bytes that may not hold.
///
/// From the top, `head` has two ids of 21 bits, a shape of two bits, and a bit for each kind of
/// neighbour in [`BEFORE`] and [`AFTER`]. It is never zero.
#[derive(Clone, Copy)]
pub struct Premerged {
    head: u64,
    /// A bit for the low six bits of each continuation byte that mustn't come before it.
    after_tail: u64,
}

/// By the next byte, its bit: one for each lead of three bytes, one for ASCII, one for the rest.
const BEFORE: [u32; 256] = {
    let (mut bits, mut byte) = ([0; 256], 0);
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

/// By the previous byte: its bit in `head` if it is ASCII, and else its bit in `after_tail`.
const AFTER: [(u64, u64); 256] = {
    let (mut bits, mut byte) = ([(0, 0); 256], 0);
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
    /// The character stays as bytes.
    const NONE: Self = Self { head: 1, after_tail: 0 };

    /// Zero if the character must start as bytes here. Otherwise 1 for one symbol, or one more
    /// than the length of the first of two.
    #[inline(always)]
    pub fn shape_between(self, previous: u8, next: u8) -> usize {
        let (by_ascii, by_tail) = AFTER[usize::from(previous)];
        let rivals = self.head & (by_ascii | u64::from(BEFORE[usize::from(next)]))
            | self.after_tail & by_tail;
        std::hint::select_unpredictable(rivals == 0, (self.head >> 20) as usize % 4, 0)
    }

    #[inline(always)]
    pub fn ids(self) -> [u32; 2] {
        [(self.head >> 43) as u32, (self.head >> 22) as u32 % (1 << 21)]
    }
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
    /// By code point, filled on first use: the two halves of a [`Premerged`], the head written last.
    known: Pages<[AtomicU64; 2]>,
}

impl Premerge {
    /// The ids must be as [`super::Joins`] needs them.
    pub fn new(spec: &spec::Bpe, ranks: &RankTable) -> Option<Self> {
        // By id: the first and last bytes, and whether the token could be a part of a character.
        let mut shapes = Vec::new();
        for (token, id) in spec.vocab.iter() {
            let mut bytes =
                token.chars().map(|character| byte_level::byte_of(character).unwrap_or(0));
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
        for &spec::Merge { left, right, rank, .. } in spec.merges.iter() {
            let (_, left_last, left_is_part) = shapes[left as usize];
            let (right_first, _, right_is_part) = shapes[right as usize];
            // A repeated merge counts only at its last rank.
            let is_in_force = || ranks.get(left, right).is_some_and(|outcome| outcome.rank == rank);
            if left_is_part && is_in_force() {
                rivals.entry(left).or_default().from_right.push((rank, right, right_first));
            }
            if right_is_part && is_in_force() {
                rivals.entry(right).or_default().from_left.push((rank, left, left_last));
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
        Some(Self { rivals, first_use, known: Pages::hot(0x1_0000).ok()? })
    }

    #[inline(always)]
    pub fn get(&self, code: u32, byte_ids: &[u32; 256], ranks: &RankTable) -> Premerged {
        let [head, after_tail] = &self.known[code as usize];
        match head.load(Acquire) {
            0 => self.learn(code, byte_ids, ranks),
            head => Premerged { head, after_tail: after_tail.load(Relaxed) },
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, code: usize) {
        prefetch(self.known.as_ptr().wrapping_add(code));
    }

    #[cold]
    fn learn(&self, code: u32, byte_ids: &[u32; 256], ranks: &RankTable) -> Premerged {
        let result =
            char::from_u32(code).and_then(|character| self.work_out(character, byte_ids, ranks));
        let ([head, after_tail], result) =
            (&self.known[code as usize], result.unwrap_or(Premerged::NONE));
        after_tail.store(result.after_tail, Relaxed);
        head.store(result.head, Release);
        result
    }

    fn work_out(
        &self,
        character: char,
        byte_ids: &[u32; 256],
        ranks: &RankTable,
    ) -> Option<Premerged> {
        let mut buffer = [0; 4];
        let bytes = character.encode_utf8(&mut buffer).as_bytes();
        // Each symbol's id and bytes.
        let mut symbols: Vec<_> = bytes
            .iter()
            .zip(0..)
            .map(|(&byte, at)| (byte_ids[usize::from(byte)], at..at + 1))
            .collect();
        if symbols.iter().any(|symbol| symbol.0 == super::NO_ID) {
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

        let mut result = Premerged { head: 0, after_tail: 0 };
        for (state, rank) in &history {
            for (place, part) in
                state.iter().enumerate().filter(|(_, part)| !symbols.contains(part))
            {
                let Some(rivals) = self.rivals.get(&part.0) else { continue };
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
                            result.head |= AFTER[usize::from(byte)].0;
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
                        _ => result.head |= u64::from(BEFORE[usize::from(byte)]),
                    }
                }
            }
        }
        let last_rank = history.iter().map(|(_, rank)| *rank).max()?;
        let mut made = symbols.iter().filter(|symbol| symbol.1.len() > 1);
        if made.any(|symbol| self.first_use[symbol.0 as usize] <= last_rank) {
            return None;
        }
        let shape = if symbols.len() == 1 { 1 } else { 1 + symbols[0].1.end as u64 };
        let [first, second] = [symbols[0].0, symbols[symbols.len() - 1].0].map(u64::from);
        result.head |= first << 43 | second << 22 | shape << 20;
        Some(result)
    }
}
