//! From byte positions to character positions.

use super::Span;
use crate::simd::{Block, Kernel, dispatch};

/// For each 64 bytes: which of them start a character, and how many characters came before.
#[derive(Default)]
pub struct CharIndex(Vec<(u64, u32)>);

impl CharIndex {
    /// Turns byte spans of `text` into the spans of the characters that they touch, and gives the
    /// number of characters in `text`.
    pub fn convert(&mut self, text: &str, spans: &mut [Span]) -> usize {
        if text.is_ascii() {
            return text.len();
        }
        dispatch(ToChars {
            blocks: &mut self.0,
            text: text.as_bytes(),
            spans,
        })
    }
}

struct ToChars<'a> {
    blocks: &'a mut Vec<(u64, u32)>,
    text: &'a [u8],
    spans: &'a mut [Span],
}

impl Kernel for ToChars<'_> {
    type Output = usize;

    #[inline(always)]
    fn run<B: Block>(self) -> usize {
        self.blocks.clear();
        let mut before = 0;
        for start in (0..=self.text.len() + 1).step_by(64) {
            let heads = !B::load_padded(self.text.get(start..).unwrap_or_default()).continuations();
            self.blocks.push((heads, before));
            before += heads.count_ones();
        }
        let blocks = self.blocks.as_slice();
        for span in self.spans {
            let start = chars_before(blocks, span.start + 1) - 1;
            *span = Span {
                start,
                end: chars_before(blocks, span.end),
            };
        }
        chars_before(blocks, self.text.len() as u32) as usize
    }
}

#[inline(always)]
fn chars_before(blocks: &[(u64, u32)], position: u32) -> u32 {
    let (heads, before) = blocks[position as usize / 64];
    before + (heads & ((1 << (position % 64)) - 1)).count_ones()
}
