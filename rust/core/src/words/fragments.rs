//! Cutting a long piece into fragments that the cache can hold, where the model can't tell.
//!
//! Models such as Llama 2 and Gemma see a whole text as one word. The places tried are those that
//! are cheap to find and likely to recur; the vocabulary alone decides whether each is safe.

use crate::Span;
use crate::model::BytePairs;
use crate::simd::{Block, ByteSet, Kernel, dispatch, low_bits, pop_lowest};

/// Letters, and all outside ASCII but the block with `▁`, quotation marks and dashes.
const LETTERS: ByteSet = ByteSet::EMPTY
    .with(b'A', b'Z')
    .with(b'a', b'z')
    .with(0x80, 0xE1)
    .with(0xE3, 0xFF);

/// Appends the fragments of `text[piece]`.
pub fn cut(pairs: &BytePairs, text: &str, piece: Span, out: &mut Vec<Span>) {
    dispatch(Cut {
        pairs,
        text: &text.as_bytes()[piece.range()],
        base: piece.start as usize,
        out,
    });
}

struct Cut<'a> {
    pairs: &'a BytePairs,
    text: &'a [u8],
    base: usize,
    out: &'a mut Vec<Span>,
}

impl Kernel for Cut<'_> {
    type Output = ();

    #[inline(always)]
    fn run<B: Block>(self) {
        let Self {
            pairs,
            text,
            base,
            out,
        } = self;
        let mut start = base;
        let mut found = [Span::default(); 64];
        // Blocks overlap by a byte, so each place is seen with the byte before it.
        for at in (0..text.len()).step_by(63) {
            let (rest, mut count) = (&text[at..], 0);
            let block = B::load_padded(rest);
            let (bytes, letters) = (block.to_array(), block.within(&LETTERS));
            let inside_words = letters & (letters | block.equal(b' ')) << 1;
            let mut places = !(inside_words | block.continuations() | 1) & low_bits(rest.len());
            while places != 0 {
                let place = pop_lowest(&mut places);
                let is_cut = !pairs.are_joined(bytes[(place - 1) % 64], bytes[place]);
                found[count % 64] = Span::new(start, base + at + place);
                start = std::hint::select_unpredictable(is_cut, base + at + place, start);
                count += usize::from(is_cut);
            }
            out.extend_from_slice(&found[..count]);
        }
        out.push(Span::new(start, base + text.len()));
    }
}
