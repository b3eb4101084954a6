//! Sets of characters.

use std::ops::Range;

/// One past the last code point.
pub const CODES: u32 = char::MAX as u32 + 1;

/// A set of code points, as the rising list of those at which membership changes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CharSet(Vec<u32>);

impl CharSet {
    /// The union of `ranges`, which may overlap and come in any order.
    pub fn new(ranges: impl IntoIterator<Item = Range<u32>>) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().collect();
        ranges.sort_by_key(|range| range.start);
        let mut bounds = Vec::new();
        for range in ranges.into_iter().filter(|range| !range.is_empty()) {
            match bounds.last_mut() {
                Some(end) if range.start <= *end => *end = range.end.max(*end),
                _ => bounds.extend([range.start, range.end]),
            }
        }
        Self(bounds)
    }

    pub fn of(characters: impl IntoIterator<Item = impl Into<u32>>) -> Self {
        let codes = characters.into_iter().map(Into::into);
        Self::new(codes.map(|code| code..code + 1))
    }

    pub fn all() -> Self {
        Self(vec![0, CODES])
    }

    pub fn bounds(&self) -> &[u32] {
        &self.0
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<u32>> {
        self.0.chunks(2).map(|pair| pair[0]..pair[1])
    }

    pub fn contains(&self, code: u32) -> bool {
        self.0.partition_point(|&bound| bound <= code) % 2 == 1
    }

    pub fn union(&self, other: &Self) -> Self {
        Self::new(self.ranges().chain(other.ranges()))
    }

    pub fn complement(&self) -> Self {
        let shifted = Self([&[0], &self.0[..], &[CODES]].concat());
        Self::new(shifted.ranges())
    }

    pub fn complement_if(self, is_negated: bool) -> Self {
        if is_negated { self.complement() } else { self }
    }

    pub fn intersection(&self, other: &Self) -> Self {
        self.complement().union(&other.complement()).complement()
    }
}
