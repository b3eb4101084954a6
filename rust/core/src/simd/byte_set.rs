//! A set of bytes that a vector can be tested against.

use std::ops::Range;

use super::{Block, Kernel, dispatch, low_bits, pop_lowest};

/// Byte `b` is bit `(b >> 4) & 7` of `columns[b >> 7][b & 15]`, which suits a byte shuffle.
#[derive(Clone, Copy, Debug)]
pub struct ByteSet {
    pub(super) columns: [[u8; 16]; 2],
}

impl ByteSet {
    pub const EMPTY: Self = Self {
        columns: [[0; 16]; 2],
    };
    /// The bytes that start a character outside ASCII.
    pub const LEADS: Self = Self::EMPTY.with(0xC0, 0xFF);
    pub const ASCII_LETTERS: Self = Self::EMPTY.with(b'A', b'Z').with(b'a', b'z');

    pub fn new(is_member: impl Fn(u8) -> bool) -> Self {
        (0..=255)
            .filter(|&byte| is_member(byte))
            .fold(Self::EMPTY, |set, byte| set.with(byte, byte))
    }

    pub const fn of(mut members: &[u8]) -> Self {
        let mut set = Self::EMPTY;
        while let [byte, ref others @ ..] = *members {
            set = set.with(byte, byte);
            members = others;
        }
        set
    }

    /// Adds the bytes from `first` to `last`, both included.
    pub const fn with(mut self, first: u8, last: u8) -> Self {
        let mut byte = first as usize;
        while byte <= last as usize {
            self.columns[byte >> 7][byte & 15] |= 1 << (byte >> 4 & 7);
            byte += 1;
        }
        self
    }

    #[inline(always)]
    pub fn contains(&self, byte: u8) -> bool {
        self.columns[usize::from(byte >> 7)][usize::from(byte & 15)] >> (byte >> 4 & 7) & 1 != 0
    }

    /// The first member at or after `from`.
    #[inline]
    pub fn find(&self, bytes: &[u8], from: usize) -> Option<usize> {
        // Members often come close together, as the letters of most scripts do.
        let near = (from..bytes.len())
            .take(2)
            .find(|&at| self.contains(bytes[at]));
        near.or_else(|| self.find_where(bytes, from, |_| true))
    }

    /// The first member at or after `from` whose position passes `test`.
    #[inline]
    pub fn find_where(
        &self,
        bytes: &[u8],
        from: usize,
        test: impl FnMut(usize) -> bool,
    ) -> Option<usize> {
        dispatch(Find {
            set: self,
            bytes,
            from,
            test,
        })
    }

    /// The places of the members in `bytes[range]`.
    pub fn places<'a>(
        &'a self,
        bytes: &'a [u8],
        range: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = usize> {
        Members {
            set: self,
            bytes,
            range,
        }
    }
}

struct Members<'a> {
    set: &'a ByteSet,
    bytes: &'a [u8],
    range: Range<usize>,
}

impl Iterator for Members<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let at = self
            .set
            .find(&self.bytes[..self.range.end], self.range.start)?;
        self.range.start = at + 1;
        Some(at)
    }
}

impl DoubleEndedIterator for Members<'_> {
    fn next_back(&mut self) -> Option<usize> {
        dispatch(self)
    }
}

impl Kernel for &mut Members<'_> {
    type Output = Option<usize>;

    /// Takes the last.
    #[inline(always)]
    fn run<B: Block>(self) -> Option<usize> {
        while !self.range.is_empty() {
            let len = self.range.len().min(64);
            self.range.end -= len;
            let block = B::load_padded(&self.bytes[self.range.end..]);
            if let Some(last) = (block.within(self.set) & low_bits(len)).checked_ilog2() {
                self.range.end += last as usize;
                return Some(self.range.end);
            }
        }
        None
    }
}

struct Find<'a, F> {
    set: &'a ByteSet,
    bytes: &'a [u8],
    from: usize,
    test: F,
}

impl<F: FnMut(usize) -> bool> Kernel for Find<'_, F> {
    type Output = Option<usize>;

    #[inline(always)]
    fn run<B: Block>(mut self) -> Option<usize> {
        let set = *self.set;
        let (blocks, rest) = self.bytes.get(self.from..)?.as_chunks::<64>();
        let mut blocks = blocks.iter();
        loop {
            let (start, mut members) = loop {
                let start = self.bytes.len() - rest.len() - 64 * blocks.len();
                let Some(block) = blocks.next() else {
                    break (start, self.in_rest::<B>(rest));
                };
                if let members @ 1.. = B::load(block).within(&set) {
                    break (start, members);
                }
            };
            while members != 0 {
                let at = start + pop_lowest(&mut members);
                if (self.test)(at) {
                    return Some(at);
                }
            }
            if start + rest.len() == self.bytes.len() {
                return None;
            }
        }
    }
}

impl<F> Find<'_, F> {
    /// The members among the last bytes, which are fewer than 64.
    #[inline(always)]
    fn in_rest<B: Block>(&self, rest: &[u8]) -> u64 {
        match self.bytes.last_chunk() {
            Some(last) => B::load(last)
                .within(self.set)
                .unbounded_shr(64 - rest.len() as u32),
            None => B::load_padded(rest).within(self.set) & low_bits(rest.len()),
        }
    }
}
