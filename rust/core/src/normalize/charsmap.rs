//! SentencePiece's character map.
//!
//! The layout: a u32 byte count, a darts-clone double array of that size, then NUL-terminated
//! replacements. A leaf's value is where its replacement starts.

use crate::{Error, Result};

pub struct Charsmap {
    units: Vec<u32>,
    replacements: String,
}

/// A place in the double array, reached by some bytes.
#[derive(Clone, Copy)]
pub struct MapNode {
    children: usize,
    ends_key: bool,
}

impl Charsmap {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let damaged = |problem: &str| {
            Error::invalid(format!(
                "the character map of {} bytes {problem}; take it again from the original model",
                bytes.len()
            ))
        };
        let (array, replacements) = bytes
            .split_first_chunk()
            .and_then(|(size, rest)| rest.split_at_checked(u32::from_le_bytes(*size) as usize & !3))
            .filter(|(array, _)| !array.is_empty())
            .ok_or_else(|| damaged("is cut short"))?;
        let (units, _) = array.as_chunks();
        Ok(Self {
            units: units.iter().copied().map(u32::from_le_bytes).collect(),
            replacements: String::from_utf8(replacements.to_vec())
                .map_err(|_| damaged("has replacements that aren't UTF-8"))?,
        })
    }

    fn node(place: usize, unit: u32) -> MapNode {
        let offset = (unit >> 10 << ((unit & 1 << 9) >> 6)) as usize;
        MapNode {
            children: place ^ offset,
            ends_key: unit & 1 << 8 != 0,
        }
    }

    pub fn root(&self) -> MapNode {
        Self::node(0, self.units[0])
    }

    #[inline]
    pub fn child(&self, node: MapNode, byte: u8) -> Option<MapNode> {
        let place = node.children ^ usize::from(byte);
        let &unit = self.units.get(place)?;
        (byte != 0 && unit & 0x8000_00FF == u32::from(byte)).then(|| Self::node(place, unit))
    }

    /// The node that some bytes lead to from `node`.
    #[inline]
    pub fn walk(&self, node: MapNode, bytes: &[u8]) -> Option<MapNode> {
        let step = |node, &byte| self.child(node, byte);
        bytes.iter().try_fold(node, step)
    }

    /// Each node that a character's first byte leads to inside a key, with that byte, in its order.
    pub fn inner_characters(&self) -> Vec<(u8, MapNode)> {
        let root = self.root();
        let inner = self.units.iter().enumerate().filter_map(|(place, &unit)| {
            let byte = unit as u8;
            let node = Self::node(place, unit);
            // Leaves have the top bit, and unused units no offset.
            let is_node = unit >> 31 == 0 && byte != 0 && node.children != place;
            let starts_key = place == root.children ^ usize::from(byte);
            (is_node && !starts_key && !(0x80..0xC0).contains(&byte)).then_some((byte, node))
        });
        let mut inner: Vec<_> = inner.collect();
        inner.sort_unstable_by_key(|&(byte, _)| byte);
        inner
    }

    /// The replacement for the key that ends at `node`.
    pub fn replacement(&self, node: MapNode) -> Option<&str> {
        let &unit = self.units.get(node.children).filter(|_| node.ends_key)?;
        let rest = self.replacements.get((unit & 0x7FFF_FFFF) as usize..)?;
        rest.split('\0').next()
    }

    /// The length and replacement of each key that `text` starts with, shortest first.
    pub fn matches<'a>(&'a self, text: &[u8]) -> impl Iterator<Item = (usize, &'a str)> {
        let nodes = text.iter().scan(self.root(), |node, &byte| {
            *node = self.child(*node, byte)?;
            Some(*node)
        });
        (1..)
            .zip(nodes)
            .filter_map(|(len, node)| Some((len, self.replacement(node)?)))
    }
}
