//! Unicode in a few kinds: the characters of one kind are in the same sets, so a regex can't tell
//! them apart. A real pattern has about twenty.

use super::table::Lane;
use crate::pattern::syntax::{CODES, CharSet};
use crate::simd::{Block, ByteSet, Kernel, dispatch, places};
use crate::unicode::decode_at;

/// The kind of a byte that continues a character, or lies past the end of the text.
const INSIDE: u8 = 0;
const PLANE: usize = 1 << 16;

pub struct Kinds {
    /// By kind, from 1: one of its characters.
    examples: Vec<u32>,
    /// Where each stretch of one kind starts, and its kind.
    stretches: Vec<(u32, u8)>,
    first_plane: Box<[u8; PLANE]>,
}

impl Kinds {
    /// `None` if there are more than a byte can number.
    pub fn new<'a>(sets: impl Iterator<Item = &'a CharSet>) -> Option<Self> {
        let sets: Vec<_> = sets.collect();
        let mut starts: Vec<_> = sets.iter().flat_map(|set| set.bounds()).copied().collect();
        starts.push(0);
        starts.sort();
        starts.dedup();
        starts.pop_if(|start| *start == CODES);
        let mut stretches: Vec<_> = starts.into_iter().map(|start| (start, 1)).collect();
        let mut examples = vec![0];
        // Each set splits each kind in two.
        for set in sets {
            let mut halves = [[INSIDE; 2]; 256];
            let mut bounds = set.bounds();
            examples.clear();
            for (start, kind) in &mut stretches {
                bounds = bounds.strip_prefix(&[*start]).unwrap_or(bounds);
                let half = &mut halves[usize::from(*kind)][bounds.len() % 2];
                if *half == INSIDE {
                    examples.push(*start);
                    *half = examples.len().try_into().ok()?;
                }
                *kind = *half;
            }
        }
        let mut first_plane = Vec::with_capacity(PLANE);
        for (nth, &(_, kind)) in stretches.iter().enumerate() {
            let end = stretches.get(nth + 1).map_or(CODES, |next| next.0);
            first_plane.resize(PLANE.min(end as usize), kind);
        }
        Some(Self {
            examples,
            stretches,
            first_plane: first_plane.try_into().ok()?,
        })
    }

    /// Gives each ASCII character the kind of the one that it stands for.
    pub fn read_ascii_as(&mut self, meaning: impl Fn(u8) -> char) {
        let kinds: [u8; 0x80] = std::array::from_fn(|byte| self.of(meaning(byte as u8).into()));
        self.first_plane[..0x80].copy_from_slice(&kinds);
    }

    /// One character of each kind.
    pub fn examples(&self) -> &[u32] {
        &self.examples
    }

    /// The bit to set in the kind of a byte that starts a piece, if the kinds leave one free.
    pub fn start_mark(&self) -> Option<u8> {
        u8::try_from((self.examples.len() + 1).next_power_of_two()).ok()
    }

    /// `None` for [`INSIDE`].
    pub fn example(&self, kind: u8) -> Option<u32> {
        Some(self.examples[usize::from(kind.checked_sub(1)?)])
    }

    #[inline(always)]
    pub fn of(&self, code: u32) -> u8 {
        match self.first_plane.get(code as usize) {
            Some(&kind) => kind,
            None => {
                self.stretches[self.stretches.partition_point(|&(start, _)| start <= code) - 1].1
            }
        }
    }

    /// The first bytes of the characters of each kind whose example passes `test`.
    pub fn first_bytes(&self, test: impl Fn(u32) -> bool) -> ByteSet {
        let passes: Vec<_> = self.examples.iter().map(|&code| test(code)).collect();
        let first_byte =
            |code| char::from_u32(code).map_or(0xED, |c| c.encode_utf8(&mut [0; 4]).as_bytes()[0]);
        let ends = self.stretches[1..].iter().map(|next| next.0).chain([CODES]);
        let stretches = self.stretches.iter().zip(ends);
        let passing = stretches.filter(|&(&(_, kind), _)| passes[usize::from(kind) - 1]);
        let ascii =
            ByteSet::new(|byte| byte.is_ascii() && passes[usize::from(self.of(byte.into())) - 1]);
        passing.fold(ascii, |set, (&(start, _), end)| {
            set.with(first_byte(start.max(0x80)), first_byte(end - 1))
        })
    }

    /// Deals the kinds of the bytes of `text` into `lanes`, `length` to each.
    pub fn classify(&self, text: &[u8], length: usize, lanes: &mut [Lane<u8>]) {
        dispatch(Classify {
            kinds: self,
            text,
            length,
            lanes,
        });
    }

    /// The kinds of the 64 bytes that `text` starts with. Any past its end are arbitrary.
    #[inline(always)]
    fn classify_block<B: Block>(&self, text: &[u8], kinds: &mut [u8; 64]) {
        let bytes = B::load_padded(text);
        *kinds = bytes.look_up(&self.first_plane.as_chunks().0[0]).to_array();
        if bytes.any_of(0x80) == 0 {
            return;
        }
        let mut padded = [0; 64 + 4];
        let window: &[u8; 68] = text.first_chunk().unwrap_or_else(|| {
            padded[..text.len()].copy_from_slice(text);
            &padded
        });
        // A loop for each length has no branch that is hard to predict.
        let bits = |at: usize, mask: u8| usize::from(window[at] & mask);
        let leads = bytes.any_of(0x80) & bytes.any_of(0x40);
        let long = leads & bytes.any_of(0x20);
        let longest = long & bytes.any_of(0x10);
        for at in places(leads & !long) {
            kinds[at] = self.first_plane[bits(at, 0x1F) << 6 | bits(at + 1, 0x3F)];
        }
        for at in places(long & !longest) {
            kinds[at] = self.first_plane
                [bits(at, 0x0F) << 12 | bits(at + 1, 0x3F) << 6 | bits(at + 2, 0x3F)];
        }
        for at in places(longest) {
            kinds[at] = self.of(decode_at(window, at).0);
        }
    }
}

struct Classify<'a> {
    kinds: &'a Kinds,
    text: &'a [u8],
    length: usize,
    lanes: &'a mut [Lane<u8>],
}

impl Kernel for Classify<'_> {
    type Output = ();

    #[inline(always)]
    fn run<B: Block>(self) {
        for (nth, lane) in self.lanes.iter_mut().enumerate() {
            let text = self.text.get(nth * self.length..).unwrap_or_default();
            let used = text.len().min(self.length);
            for (nth, block) in lane.as_chunks_mut().0[..used.div_ceil(64)]
                .iter_mut()
                .enumerate()
            {
                self.kinds.classify_block::<B>(&text[nth * 64..], block);
            }
            if used < self.length {
                lane[used..self.length].fill(INSIDE);
            }
        }
    }
}
