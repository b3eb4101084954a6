//! Cutting pieces into fragments that the cache can hold, where the model can't tell.
//!
//! Models such as Llama 2 and Gemma see a whole text as one word, and some patterns leave a whole
//! expression of code in one. The places tried are those that are cheap to find and likely to
//! recur; the vocabulary alone decides whether each is safe.

use crate::Span;
use crate::model::BytePairs;
use crate::simd::{Block, ByteSet, Kernel, dispatch, low_bits, pop_lowest};
use crate::text::WordList;

/// Letters, and all outside ASCII but the block with `▁`, quotation marks and dashes.
const LETTERS: ByteSet = ByteSet::EMPTY
    .with(b'A', b'Z')
    .with(b'a', b'z')
    .with(0x80, 0xE1)
    .with(0xE3, 0xFF);

/// Appends the fragments of each piece.
pub fn cut(pairs: &BytePairs, pieces: WordList<'_>, out: &mut Vec<Span>) {
    dispatch(Fragmenter { pairs, pieces, out });
}

struct Fragmenter<'a> {
    pairs: &'a BytePairs,
    pieces: WordList<'a>,
    out: &'a mut Vec<Span>,
}

impl Kernel for Fragmenter<'_> {
    type Output = ();

    #[inline(always)]
    fn run<B: Block>(mut self) {
        let mut found = [Span::default(); 64];
        for stretch in self
            .pieces
            .spans
            .chunk_by(|one, next| one.end == next.start)
        {
            self.cut_stretch::<B>(stretch, &mut found);
        }
    }
}

impl Fragmenter<'_> {
    /// Cuts pieces that have no gaps between them.
    #[inline(always)]
    fn cut_stretch<B: Block>(&mut self, pieces: &[Span], found: &mut [Span; 64]) {
        let mut start = pieces[0].start as usize;
        let end = pieces[pieces.len() - 1].end as usize;
        let mut later = pieces[1..]
            .iter()
            .map(|piece| piece.start as usize)
            .peekable();
        // Blocks overlap by a byte, so each place is seen with the byte before it.
        for at in (start..end).step_by(63) {
            let mut piece_starts = 0;
            while let Some(place) = later.next_if(|&place| place < at + 64) {
                piece_starts |= 1 << (place - at);
            }
            let block = B::load_padded(&self.pieces.text.as_bytes()[at..]);
            let bytes = block.to_array();
            let letters = block.within(&LETTERS);
            let inside_words = letters & letters << 1 | block.equal(b' ') << 1;
            let tried = !(inside_words | block.continuations() | piece_starts | 1);
            let mut places = tried & low_bits(end - at) | piece_starts;
            let mut count = 0;
            while places != 0 {
                let place = pop_lowest(&mut places) % 64;
                let is_joined = self
                    .pairs
                    .are_joined(bytes[place.wrapping_sub(1) % 64], bytes[place]);
                let is_cut = !is_joined | (piece_starts >> place & 1 != 0);
                found[count % 64] = Span::new(start, at + place);
                start = std::hint::select_unpredictable(is_cut, at + place, start);
                count += usize::from(is_cut);
            }
            self.out.extend_from_slice(&found[..count]);
        }
        self.out.push(Span::new(start, end));
    }
}
