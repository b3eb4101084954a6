//! The merge table's answers for pairs of ASCII bytes, in a grid.
//!
//! More than a third of a new word's look-ups are of its bytes. Here they need no hash, and those of
//! the common letters share a few cache lines.

use super::packed::{self, DEAD, Packed};
use super::ranks::{Entry, Parts};
use crate::simd::Scalar;

const ASCII: usize = 128;

#[derive(bytemuck::Zeroable)]
pub struct AsciiPairs {
    symbols: [Packed; ASCII],
    entries: [[Entry; ASCII]; ASCII],
}

impl AsciiPairs {
    /// Takes each byte's id. There is no grid if an ASCII byte has none.
    pub fn new(table: Parts<'_>, ids: &[u32; 256]) -> Option<Box<Self>> {
        let ids = Some(&ids[..ASCII]).filter(|ids| !ids.contains(&DEAD))?;
        let mut pairs: Box<Self> = bytemuck::zeroed_box();
        for ((&left, symbol), row) in ids.iter().zip(&mut pairs.symbols).zip(&mut pairs.entries) {
            *symbol = packed::new(left, 1);
            for (&right, entry) in ids.iter().zip(row) {
                *entry = table.entry::<Scalar>(table.places.of(left, right), || (left, right));
            }
        }
        Some(pairs)
    }

    #[inline(always)]
    pub fn symbol(&self, byte: u8) -> Packed {
        self.symbols[usize::from(byte) % ASCII]
    }

    #[inline(always)]
    pub fn entry(&self, left: u8, right: u8) -> Entry {
        self.entries[usize::from(left) % ASCII][usize::from(right) % ASCII]
    }
}
