//! Symbols in 32 bits, for merging many words at once.

use crate::model::{ID_BITS, ID_MASK};

/// An id, below the number of unspelled bytes that it covers. The number wraps.
pub type PackedSymbol = u32;

/// What is left where a symbol was merged into its neighbour. It stands for a missing token too.
pub const DEAD: PackedSymbol = ID_MASK;

/// The id of what follows each word. It merges with nothing.
pub const WORD_END: u32 = ID_MASK - 1;

#[inline(always)]
pub fn new(id: u32, len: usize) -> PackedSymbol {
    id | (len as u32) << ID_BITS
}

#[inline(always)]
pub fn id(symbol: PackedSymbol) -> u32 {
    symbol & ID_MASK
}

#[inline(always)]
pub fn len(symbol: PackedSymbol) -> u32 {
    symbol >> ID_BITS
}

#[inline(always)]
pub fn merged(left: PackedSymbol, right: PackedSymbol, id: u32) -> PackedSymbol {
    (left & !ID_MASK).wrapping_add(right & !ID_MASK) | id
}
