//! Cutting pieces into fragments that the cache can hold, where the model can't tell.
//!
//! Models such as Llama 2 and Gemma see a whole text as one word, and some patterns leave a whole
//! expression of code in one. The places tried are those that are cheap to find and likely to
//! recur; the vocabulary alone decides whether each is safe.
//!
//! Llama 2 is 5.7 times as fast for it on English, and 4 times on code.

use crate::Span;
use crate::model::BytePairs;
use crate::simd::{Block, ByteSet, Kernel, dispatch, low_bits, pop_lowest};
use crate::text::WordList;

/// ASCII's, with all outside ASCII but the block with `▁`, quotation marks and dashes.
const LETTERS: ByteSet = ByteSet::ASCII_LETTERS.with(0x80, 0xE1).with(0xE3, 0xFF);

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
        let mut bounds = [0; 1 + 64];
        for stretch in self
            .pieces
            .spans
            .chunk_by(|one, next| one.end == next.start)
        {
            self.cut_stretch::<B>(stretch, &mut bounds);
        }
    }
}

impl Fragmenter<'_> {
    /// Cuts pieces that have no gaps between them.
    #[inline(always)]
    fn cut_stretch<B: Block>(&mut self, pieces: &[Span], bounds: &mut [u32; 1 + 64]) {
        let whole = Span {
            start: pieces[0].start,
            end: pieces[pieces.len() - 1].end,
        };
        let mut starts = pieces[1..]
            .iter()
            .map(|piece| piece.start as usize)
            .peekable();
        bounds[0] = whole.start;
        // Blocks overlap by a byte, so each place is seen with the byte before it.
        for at in whole.range().step_by(63) {
            let mut cuts = 0;
            while let Some(start) = starts.next_if(|&start| start < at + 64) {
                cuts |= 1 << (start - at);
            }
            let block = B::load_padded(&self.pieces.text.as_bytes()[at..]);
            cuts |= self.safe_places(block, low_bits(whole.end as usize - at) & !(cuts | 1));
            if cuts != 0 {
                let [_, ends @ ..] = bounds;
                let count = B::write_places(cuts, at as u32, ends);
                let pairs = bounds.iter().zip(&bounds[1..=count]);
                self.out
                    .extend(pairs.map(|(&start, &end)| Span { start, end }));
                bounds[0] = bounds[count];
            }
        }
        self.out.push(Span {
            start: bounds[0],
            ..whole
        });
    }

    /// Those of `places` that are worth cutting at, and that no token crosses.
    #[inline(always)]
    fn safe_places<B: Block>(&self, block: B, places: u64) -> u64 {
        let letters = block.within(&LETTERS);
        let inside_words = letters & letters << 1 | block.equal(b' ') << 1;
        let places = places & !(inside_words | block.continuations());
        // Most are the ends of words, which need no look-up each.
        let joined = block.within(self.pairs.joined_after_letters());
        let mut safe = places & block.within(&ByteSet::ASCII_LETTERS) << 1 & !joined;
        let mut others = places & !safe;
        let bytes = block.to_array();
        while others != 0 {
            let place = pop_lowest(&mut others) % 64;
            let before = bytes[place.wrapping_sub(1) % 64];
            safe |= u64::from(!self.pairs.are_joined(before, bytes[place])) << place;
        }
        safe
    }
}
