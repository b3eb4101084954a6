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

    /// Takes the first `spans`, which are in order, up to the one that reaches past `limit`.
    #[inline]
    pub(crate) fn take_before<'a>(spans: &mut &'a [Self], limit: Option<usize>) -> &'a [Self] {
        let is_before = |span: &Self| limit.is_none_or(|limit| span.end as usize <= limit);
        let strides = spans.chunks_exact(16).take_while(|it| is_before(&it[15]));
        let skipped = 16 * strides.count();
        let near = spans[skipped..].iter().take(16);
        let (taken, rest) = spans.split_at(skipped + near.filter(|span| is_before(span)).count());
        *spans = rest;
        taken
    }
}
