//! Building a SentencePiece character map: a double-array trie, then the replacements.
//!
//! A node's children lie at `node ^ offset ^ byte`, and its value at `node ^ offset`. Each node with
//! children gets a block of 256 units to itself, and the values share blocks of their own.

use std::collections::BTreeMap;

use brisktok_core::spec::SentencePieceNormalizer;
use brisktok_core::{Error, Result};

const BLOCK: usize = 256;
const HAS_VALUE: u32 = 1 << 8;
const IS_VALUE: u32 = 1 << 31;
const OFFSET_SHIFT: u32 = 10;
const MAX_UNITS: usize = 1 << 21;

/// A normalizer that only replaces single characters.
pub(crate) fn build(table: &[(char, String)]) -> Result<SentencePieceNormalizer> {
    let mut texts = Vec::new();
    let mut entries = BTreeMap::new();
    // A zero byte ends both keys and replacements.
    for (from, to) in table
        .iter()
        .filter(|(from, to)| *from != '\0' && !to.contains('\0'))
    {
        entries.insert(from.to_string().into_bytes(), texts.len() as u32);
        texts.extend(to.bytes().chain([0]));
    }
    let entries: Vec<_> = entries.into_iter().collect();
    let mut trie = DoubleArray {
        units: vec![IS_VALUE; BLOCK],
        next_value: 0,
    };
    trie.units[0] = 0;
    trie.place(0, &entries, 0);
    if trie.units.len() > MAX_UNITS {
        return Err(Error::limit(format!(
            "a table of {} characters is past the limit of a character map",
            table.len()
        )));
    }
    let size = (4 * trie.units.len() as u32).to_le_bytes();
    let units = trie.units.into_iter().flat_map(u32::to_le_bytes);
    Ok(SentencePieceNormalizer {
        charsmap: size.into_iter().chain(units).chain(texts).collect(),
        ..SentencePieceNormalizer::default()
    })
}

struct DoubleArray {
    /// A free unit is marked as a value, so that no byte matches it.
    units: Vec<u32>,
    next_value: usize,
}

impl DoubleArray {
    fn new_block(&mut self) -> usize {
        self.units.resize(self.units.len() + BLOCK, IS_VALUE);
        self.units.len() - BLOCK
    }

    /// Lays out `entries`, which share their first `depth` bytes, under `node`.
    fn place(&mut self, node: usize, entries: &[(Vec<u8>, u32)], depth: usize) {
        // No character's bytes begin another's, so a node has either a value or children.
        if let [(key, value)] = entries
            && key.len() == depth
        {
            if self.next_value.is_multiple_of(BLOCK) {
                self.next_value = self.new_block();
            }
            self.units[self.next_value] = IS_VALUE | value;
            self.units[node] |= HAS_VALUE | ((node ^ self.next_value) as u32) << OFFSET_SHIFT;
            self.next_value += 1;
            return;
        }
        let block = self.new_block();
        self.units[node] |= ((node ^ block) as u32) << OFFSET_SHIFT;
        for group in entries.chunk_by(|one, other| one.0[depth] == other.0[depth]) {
            let byte = group[0].0[depth];
            self.units[block + usize::from(byte)] = byte.into();
            self.place(block + usize::from(byte), group, depth + 1);
        }
    }
}
