//! A double-array trie over bytes.
//!
//! The child of node `n` by byte `b` is node `n.base ^ b`, if that node names `n` as its parent.
//! All of a node's children therefore lie in one aligned block of 256.

use bytemuck::Zeroable;

use crate::simd::{Pages, prefetch};
use crate::{Result, Span};

/// Set in `Node::base` where a key ends.
const ENDS_KEY: u32 = 1 << 31;

/// The root is not node 0, so that a zeroed node is nobody's child.
pub const ROOT: u32 = 1;

#[derive(Clone, Copy, Zeroable)]
pub struct TrieNode {
    base: u32,
    parent: u32,
    value: u32,
}

impl TrieNode {
    #[inline(always)]
    pub fn parent(&self) -> u32 {
        self.parent
    }

    /// The key's value, where one ends.
    #[inline(always)]
    pub fn value(&self) -> u32 {
        self.value
    }

    #[inline(always)]
    pub fn ends_key(&self) -> bool {
        self.base & ENDS_KEY != 0
    }

    /// Where the child by `byte` would be.
    #[inline(always)]
    pub fn child_place(&self, byte: u8) -> u32 {
        self.base & !ENDS_KEY ^ u32::from(byte)
    }
}

/// Starts fetching a node, which may lie across two cache lines.
#[inline(always)]
pub fn prefetch_node(nodes: &[TrieNode], place: u32) {
    let node = nodes.as_ptr().wrapping_add(place as usize);
    prefetch(node);
    prefetch(node.wrapping_byte_add(size_of::<TrieNode>() - 1));
}

pub struct Trie {
    nodes: Pages<TrieNode>,
}

impl Trie {
    /// A repeated key takes its last value.
    pub fn new(entries: Vec<(&[u8], u32)>) -> Result<Self> {
        let keys = SortedKeys::new(&entries);
        let mut places = Places::default();
        let mut built = vec![TrieNode::zeroed(); 256];
        let mut pending = vec![(ROOT, 0, 0..entries.len())];
        let mut children = Vec::new();
        while let Some((node, depth, mut range)) = pending.pop() {
            let mut ending = None;
            while !range.is_empty() && keys.get(range.start).len() == depth {
                ending = Some(entries[keys.entry(range.start)].1);
                range.start += 1;
            }
            children.clear();
            while !range.is_empty() {
                let byte = keys.get(range.start)[depth];
                let end = range.clone().find(|&key| keys.get(key)[depth] != byte);
                let end = end.unwrap_or(range.end);
                children.push((byte, range.start..end));
                range.start = end;
            }
            let base = places.claim(children.iter().map(|(byte, _)| *byte));
            built.resize(places.len().max(256), TrieNode::zeroed());
            let this: &mut TrieNode = &mut built[node as usize];
            this.base = base | if ending.is_some() { ENDS_KEY } else { 0 };
            this.value = ending.unwrap_or(0);
            for (byte, range) in children.drain(..).rev() {
                let child = base ^ u32::from(byte);
                built[child as usize].parent = node;
                pending.push((child, depth + 1, range));
            }
        }
        let mut nodes = Pages::hot(built.len())?;
        nodes.copy_from_slice(&built);
        Ok(Self { nodes })
    }

    #[inline(always)]
    pub fn nodes(&self) -> &[TrieNode] {
        &self.nodes
    }

    /// Calls `visit` with the length, place and contents of each node on the way down from
    /// `place` along `text`.
    #[inline(always)]
    fn walk(&self, mut place: u32, text: &[u8], mut visit: impl FnMut(usize, u32, &TrieNode)) {
        let nodes = &*self.nodes;
        let mut node = &nodes[place as usize];
        for (len, &byte) in (1..).zip(text) {
            let child = node.child_place(byte);
            match nodes.get(child as usize) {
                Some(next) if next.parent == place => (place, node) = (child, next),
                _ => return,
            }
            visit(len, place, node);
        }
    }

    /// Brings the nodes along the start of each word into the CPU's cache. The walks advance
    /// together, so that they wait for memory together.
    pub fn prefetch_paths(&self, text: &[u8], words: &[Span]) {
        for words in words.chunks(32).filter(|words| words.len() > 1) {
            // Each walk's next node, that node's rightful parent, and the rest of its word.
            let mut walks = [(ROOT, 0, Span::default()); 32];
            for (walk, &word) in walks.iter_mut().zip(words) {
                walk.2 = word;
            }
            let mut count = words.len();
            while count > 0 {
                let mut kept = 0;
                for index in 0..count.min(32) {
                    let (place, parent, rest) = walks[index];
                    let node = self.nodes[place as usize];
                    let child = node.child_place(text[rest.start as usize]);
                    prefetch_node(&self.nodes, child);
                    let start = rest.start + 1;
                    walks[kept % 32] = (child, place, Span { start, ..rest });
                    kept += usize::from((node.parent == parent) & (rest.len() > 1));
                }
                count = kept;
            }
        }
    }

    /// The node that all of `text` leads to.
    pub fn place_of(&self, text: &[u8]) -> Option<u32> {
        let mut reached = (0, ROOT);
        self.walk(ROOT, text, |len, place, _| reached = (len, place));
        (reached.0 == text.len()).then_some(reached.1)
    }

    /// The place that all of `text` leads to from `place`, and the value of any key ending there.
    pub fn step(&self, place: u32, text: &[u8]) -> Option<(u32, Option<u32>)> {
        let mut reached = None;
        self.walk(place, text, |len, place, node| {
            reached = (len == text.len()).then(|| (place, node.ends_key().then_some(node.value)));
        });
        reached
    }

    /// The value of `key`, which is not empty.
    #[inline]
    pub fn get(&self, key: &[u8]) -> Option<u32> {
        let (len, value) = self.longest(ROOT, key)?;
        (len == key.len()).then_some(value)
    }

    /// The longest non-empty start of `text` that leads from `place` to the end of a key.
    #[inline(always)]
    pub fn longest(&self, place: u32, text: &[u8]) -> Option<(usize, u32)> {
        let mut best = (0, place);
        self.walk(place, text, |len, place, node| {
            best = std::hint::select_unpredictable(node.ends_key(), (len, place), best);
        });
        (best.0 > 0).then(|| (best.0, self.nodes[best.1 as usize].value))
    }
}

/// The keys in order and end to end, so that building reads memory in sequence.
struct SortedKeys {
    pool: Vec<u8>,
    /// Each key's start and end in the pool, and its place among the entries.
    keys: Vec<[u32; 3]>,
}

impl SortedKeys {
    fn new(entries: &[(&[u8], u32)]) -> Self {
        let head = |key: &[u8]| {
            let mut head = [0; 8];
            head.iter_mut().zip(key).for_each(|(to, from)| *to = *from);
            u64::from_be_bytes(head)
        };
        let mut order: Vec<(u64, usize)> =
            entries.iter().map(|(key, _)| head(key)).zip(0..).collect();
        order.sort_unstable_by_key(|&(head, _)| head);
        for same_head in order.chunk_by_mut(|a, b| a.0 == b.0) {
            same_head.sort_unstable_by_key(|&(_, entry)| (entries[entry].0, entry));
        }
        let mut pool = Vec::new();
        let keys = order.into_iter().map(|(_, entry)| {
            let start = pool.len() as u32;
            pool.extend_from_slice(entries[entry].0);
            [start, pool.len() as u32, entry as u32]
        });
        Self {
            keys: keys.collect(),
            pool,
        }
    }

    fn get(&self, key: usize) -> &[u8] {
        &self.pool[self.keys[key][0] as usize..self.keys[key][1] as usize]
    }

    fn entry(&self, key: usize) -> usize {
        self.keys[key][2] as usize
    }
}

/// Finds room for each node's children. Only the newest blocks are searched, which bounds the
/// time and keeps relatives near each other.
struct Places {
    /// A bit for each free node.
    free: Vec<u64>,
    /// No earlier word of `free` is searched.
    first_open: usize,
}

impl Default for Places {
    fn default() -> Self {
        Self {
            free: vec![!0 << (ROOT + 1), !0, !0, !0],
            first_open: 0,
        }
    }
}

impl Places {
    const OPEN_WORDS: usize = 32;

    fn len(&self) -> usize {
        self.free.len() * 64
    }

    fn claim(&mut self, bytes: impl Iterator<Item = u8> + Clone) -> u32 {
        let mut bytes = bytes.map(usize::from);
        let Some(first) = bytes.next() else { return 0 };
        let oldest = self.free.len().saturating_sub(Self::OPEN_WORDS);
        self.first_open = self.first_open.max(oldest);
        while self.free.get(self.first_open) == Some(&0) {
            self.first_open += 1;
        }
        let mut word = self.first_open;
        let base = 'search: loop {
            if word == self.free.len() {
                self.free.extend([!0; 4]);
            }
            let mut candidates = self.free[word];
            while candidates != 0 {
                let base = (word * 64 + crate::simd::pop_lowest(&mut candidates)) ^ first;
                let is_free = |place: usize| self.free[place / 64] >> (place % 64) & 1 != 0;
                if bytes.clone().all(|byte| is_free(base ^ byte)) {
                    break 'search base;
                }
            }
            word += 1;
        };
        for place in bytes.chain([first]).map(|byte| base ^ byte) {
            self.free[place / 64] &= !(1 << (place % 64));
        }
        base as u32
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_finds_the_prefixes_that_a_map_has() {
        let mut random = crate::testing::seeded();
        for (count, alphabet) in [(0, 1), (5, 2), (3000, 3), (3000, 255)] {
            let mut key = || {
                (0..random.usize(..12))
                    .map(|_| random.u8(..=alphabet))
                    .collect()
            };
            let keys: Vec<Vec<u8>> = (0..count + 500).map(|_| key()).collect();
            let entries: Vec<_> = keys[..count].iter().map(Vec::as_slice).zip(0..).collect();
            let map: BTreeMap<&[u8], u32> = entries.iter().copied().collect();
            let trie = Trie::new(entries).unwrap();
            for text in &keys {
                let known = (1..=text.len()).filter_map(|len| Some((len, *map.get(&text[..len])?)));
                let mut found = Vec::new();
                trie.walk(ROOT, text, |len, _, node| {
                    found.extend(node.ends_key().then_some((len, node.value)))
                });
                assert_eq!(found, known.collect::<Vec<_>>());
                assert_eq!(trie.longest(ROOT, text), found.last().copied());
            }
        }
    }
}
