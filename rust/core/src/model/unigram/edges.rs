//! Finding every piece in a text.
//!
//! A walk down the trie waits for memory at each step. So the walks from many starts advance
//! together, one byte per round, and what they find is sorted by start afterwards.

use super::Unigram;
use crate::model::trie::{Trie, TrieNode, prefetch_node};
use crate::simd::{Block, Kernel, dispatch, low_bits, prefetch};
use crate::unicode::decode_at;

/// Follows each word. No piece has this byte.
pub const WORD_END: u8 = 0xFF;

/// Bytes of text whose walks go together.
pub const STRETCH: usize = 512;
// Starts are found in blocks of 64 bytes, each of which needs room for as many.
const _: () = assert!(STRETCH.is_multiple_of(64));

/// A piece at some place in the text.
#[derive(Clone, Copy, Default)]
pub struct Edge {
    pub start: u32,
    pub end: u32,
    pub id: u32,
}

/// The node that one character leads to, and its place. Both are zero if there is none.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct FirstStep {
    node: TrieNode,
    place: u32,
}

impl FirstStep {
    pub fn new(trie: &Trie, character: &[u8]) -> Self {
        let place = trie.place_of(character).unwrap_or(0);
        Self {
            node: trie.nodes()[place as usize],
            place,
        }
    }

    #[inline(always)]
    pub fn is_known(&self) -> bool {
        self.place != 0
    }
}

#[derive(Clone, Copy, Default)]
struct Walk {
    /// The node to look at next, and the parent that it must have.
    place: u32,
    parent: u32,
    /// Where the text that leads to it ends.
    end: u32,
    /// Which start it is from.
    start: u32,
}

pub struct Edges {
    /// Where each character starts.
    starts: [u32; STRETCH],
    /// For each start, its one-character piece or an unknown.
    singles: [Edge; STRETCH],
    /// For each start: how many pieces it has, and then where its next one goes.
    counts: [u32; STRETCH],
    walks: [Walk; STRETCH],
    /// The longer pieces, with `start` saying which start.
    longer: Vec<Edge>,
    sorted: Vec<Edge>,
}

impl Default for Edges {
    fn default() -> Self {
        Self {
            starts: [0; _],
            singles: [Edge::default(); _],
            counts: [0; _],
            walks: [Walk::default(); _],
            longer: Vec::new(),
            sorted: Vec::new(),
        }
    }
}

impl Edges {
    /// The pieces that start in the [`STRETCH`] bytes from `from`, by start and then by length.
    /// `text` ends with [`WORD_END`].
    pub fn find(&mut self, model: &Unigram, text: &[u8], from: usize) -> &[Edge] {
        struct Find<'a, 'b>(&'a mut Edges, &'b Unigram, &'b [u8], usize);
        impl<'a> Kernel for Find<'a, '_> {
            type Output = &'a [Edge];
            #[inline(always)]
            fn run<B: Block>(self) -> &'a [Edge] {
                self.0.run::<B>(self.1, self.2, self.3)
            }
        }
        dispatch(Find(self, model, text, from))
    }

    #[inline(always)]
    fn run<B: Block>(&mut self, model: &Unigram, text: &[u8], from: usize) -> &[Edge] {
        let mut starts = 0;
        for at in (from..text.len().min(from + STRETCH)).step_by(64) {
            let block = B::load_padded(&text[at..]);
            let heads =
                !(block.continuations() | block.equal(WORD_END)) & low_bits(text.len() - at);
            let room = self.starts[starts..].first_chunk_mut();
            starts += room.map_or(0, |room| B::write_places(heads, at as u32, room));
        }
        let walks = self.first_characters(model, text, starts);
        let found = self.walk(model, text, walks);

        self.sorted
            .resize(self.sorted.len().max(starts + found), Edge::default());
        let sorted = self.sorted.as_mut_slice();
        let mut total = 0;
        for (single, count) in self.singles[..starts].iter().zip(&mut self.counts) {
            sorted[total as usize] = *single;
            total += std::mem::replace(count, total + 1);
        }
        for edge in &self.longer[..found] {
            let start = edge.start as usize % STRETCH;
            prefetch(model.scores.as_ptr().wrapping_add(edge.id as usize));
            sorted[self.counts[start] as usize] = Edge {
                start: self.starts[start],
                ..*edge
            };
            self.counts[start] += 1;
        }
        &sorted[..starts + found]
    }

    /// Takes each start's first character in one step, and counts the walks that go on.
    #[inline(always)]
    fn first_characters(&mut self, model: &Unigram, text: &[u8], starts: usize) -> usize {
        let nodes = model.trie.nodes();
        let unknown = model.unknown();
        let mut walks = 0;
        for (single, start) in self.singles[..starts].iter_mut().zip(0..) {
            single.start = self.starts[start as usize % STRETCH];
            let (code, end) = decode_at(text, single.start as usize);
            let step @ FirstStep {
                node,
                place: parent,
            } = match model.first_steps.get(code as usize) {
                Some(&step) => step,
                None => FirstStep::new(&model.trie, &text[single.start as usize..end]),
            };
            single.id = std::hint::select_unpredictable(node.ends_key(), node.value(), unknown);
            prefetch(model.scores.as_ptr().wrapping_add(single.id as usize));
            single.end = end as u32;
            let place = node.child_place(text[end]);
            prefetch_node(nodes, place);
            self.walks[walks % STRETCH] = Walk {
                place,
                parent,
                end: single.end + 1,
                start,
            };
            walks += usize::from(step.is_known() & (text[end] != WORD_END));
        }
        self.counts[..starts].fill(1);
        walks
    }

    /// Follows the walks to their ends, and counts the pieces that they find.
    #[inline(always)]
    fn walk(&mut self, model: &Unigram, text: &[u8], mut walks: usize) -> usize {
        let nodes = model.trie.nodes();
        let mut found = 0;
        while walks > 0 {
            self.longer
                .resize(self.longer.len().max(found + walks), Edge::default());
            let longer = self.longer.as_mut_slice();
            let mut kept = 0;
            for index in 0..walks.min(STRETCH) {
                let Walk {
                    place,
                    parent,
                    end,
                    start,
                } = self.walks[index];
                let node = nodes[place as usize];
                let byte = text[end as usize];
                let is_child = node.parent() == parent;
                longer[found] = Edge {
                    start,
                    end,
                    id: node.value(),
                };
                found += usize::from(is_child & node.ends_key());
                let goes_on = is_child & (byte != WORD_END);
                let next = std::hint::select_unpredictable(goes_on, node.child_place(byte), 0);
                prefetch_node(nodes, next);
                self.walks[kept % STRETCH] = Walk {
                    place: next,
                    parent: place,
                    end: end + 1,
                    start,
                };
                kept += usize::from(goes_on);
            }
            walks = kept;
        }
        self.longer[..found]
            .iter()
            .for_each(|edge| self.counts[edge.start as usize % STRETCH] += 1);
        found
    }
}
