//! A compact range.

use std::ops::Range;

/// A half-open range of bytes or characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// Positions fit in 32 bits because texts are held to `limits::MAX_TEXT_BYTES`.
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
        }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// The bytes of all the characters of `text` that it touches.
    pub(crate) fn widened_to_chars(self, text: &str) -> Self {
        Self::new(
            text.floor_char_boundary(self.start as usize),
            text.ceil_char_boundary(self.end as usize),
        )
    }

    #[inline]
    pub(crate) fn shifted(self, by: u32) -> Self {
        Self {
            start: self.start + by,
            end: self.end + by,
        }
    }
}
