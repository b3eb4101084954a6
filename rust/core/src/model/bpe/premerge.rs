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

use foldhash::HashMap;
use once_cell::race::OnceBox;

use super::ranks::{Outcome, RankTable};
use crate::spec;
use crate::text::byte_level;

/// What a character of two or three bytes becomes alone, and beside which bytes that may not hold.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Premerged {
    pub ids: [u32; 3],
    /// Where the first symbol ends. The last ends with the character.
    pub first_end: u8,
    pub count: u8,
    /// Bit 0 for a space before it, bit 1 for any other ASCII.
    after_ascii: u8,
    /// By the low six bits of the continuation byte before it.
    after_tail: u64,
    /// By the low six bits of the lead byte after it, with bit 0 for ASCII.
    before: u64,
}

impl Premerged {
    #[inline(always)]
    pub fn holds_between(&self, previous: Option<u8>, next: Option<u8>) -> bool {
        let left = previous.map_or(0, |byte| {
            let by_ascii = u64::from(self.after_ascii >> u8::from(byte != b' '));
            if byte.is_ascii() { by_ascii } else { self.after_tail >> (byte % 64) }
        });
        let right =
            next.map_or(0, |byte| self.before >> if byte.is_ascii() { 0 } else { byte % 64 });
        (left | right) & 1 == 0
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

const PAGE: usize = 64;

pub struct Premerge {
    rivals: HashMap<u32, Rivals>,
    /// By id: the lowest rank of a merge that uses it.
    first_use: Vec<u32>,
    pages: Box<[OnceBox<[Premerged; PAGE]>; 0x1_0000 / PAGE]>,
}

impl Premerge {
    /// The ids must be as [`super::Joins`] needs them.
    pub fn new(spec: &spec::Bpe) -> Self {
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
            if left_is_part {
                rivals.entry(left).or_default().from_right.push((rank, right, right_first));
            }
            if right_is_part {
                rivals.entry(right).or_default().from_left.push((rank, left, left_last));
            }
            for id in [left, right] {
                first_use[id as usize] = first_use[id as usize].min(rank);
            }
        }
        for part in rivals.values_mut() {
            part.from_left.sort_unstable();
            part.from_right.sort_unstable();
        }
        Self { rivals, first_use, pages: Box::new(std::array::from_fn(|_| OnceBox::new())) }
    }

    /// A `count` of zero means that the character must start as bytes.
    #[inline(always)]
    pub fn get(&self, code: u16, byte_ids: &[u32; 256], ranks: &RankTable) -> &Premerged {
        let (page, place) = (usize::from(code) / PAGE, usize::from(code) % PAGE);
        &self.pages[page].get_or_init(|| self.fill_page(page, byte_ids, ranks))[place]
    }

    #[cold]
    fn fill_page(
        &self,
        page: usize,
        byte_ids: &[u32; 256],
        ranks: &RankTable,
    ) -> Box<[Premerged; PAGE]> {
        Box::new(std::array::from_fn(|place| {
            let character = char::from_u32((page * PAGE + place) as u32);
            character
                .and_then(|character| self.work_out(character, byte_ids, ranks))
                .unwrap_or_default()
        }))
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
            let outcomes = symbols.windows(2).map(|pair| ranks.get(pair[0].0, pair[1].0)).zip(0..);
            let best = outcomes.min_by_key(|&(outcome, at)| (outcome.rank(), at));
            let Some((outcome, at)) = best.filter(|best| best.0 != Outcome::NONE) else { break };
            history.push((symbols.clone(), outcome.rank()));
            let right = symbols.remove(at + 1);
            symbols[at] = (outcome.merged(), symbols[at].1.start..right.1.end);
        }

        let mut result = Premerged::default();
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
                        _ if byte.is_ascii() => result.after_ascii |= 1 << u8::from(byte != b' '),
                        _ if byte < 0xC0 => result.after_tail |= 1 << (byte % 64),
                        _ => {}
                    }
                }
                for &(_, other, byte) in rivals.from_right.iter().take_while(is_early) {
                    match grown(place + 1) {
                        Some(inner) if other != inner.0 && byte == bytes[part.1.end] => {
                            return None;
                        }
                        _ if place + 1 < state.len() => {}
                        _ if byte.is_ascii() => result.before |= 1,
                        _ if byte >= 0xC0 => result.before |= 1 << (byte % 64),
                        _ => {}
                    }
                }
            }
        }
        let last_rank = history.iter().map(|(_, rank)| *rank).max();
        let mut made = symbols.iter().filter(|symbol| symbol.1.len() > 1);
        if made.any(|symbol| Some(self.first_use[symbol.0 as usize]) <= last_rank) {
            return None;
        }
        result.ids.iter_mut().zip(&symbols).for_each(|(id, symbol)| *id = symbol.0);
        (result.first_end, result.count) = (symbols[0].1.end as u8, symbols.len() as u8);
        Some(result)
    }
}
