//! From each byte's flags to the spans of the pieces, 64 bytes at a time and with no branch on them.

use super::states::{CUT, DROPPED};
use super::table::{Lane, PITCH};
use crate::Span;
use crate::simd::{Block, Kernel, dispatch, low_bits, write_places};

pub struct SpanWriter {
    /// Whether any text is left out. If none is, each piece ends where the next starts.
    drops: bool,
    /// After one place for a piece that is open from the lane before.
    starts: [u32; 1 + PITCH + 64],
    ends: [u32; PITCH + 64],
}

impl SpanWriter {
    pub fn new(drops: bool) -> Self {
        Self {
            drops,
            starts: [0; _],
            ends: [0; _],
        }
    }

    /// `lanes` has the flags of the bytes of `piece`, `length` in each.
    pub fn write(&mut self, lanes: &[Lane<u8>], length: usize, piece: Span, out: &mut Vec<Span>) {
        dispatch(Write {
            writer: self,
            lanes,
            length,
            piece,
            out,
        });
    }
}

struct Write<'a> {
    writer: &'a mut SpanWriter,
    lanes: &'a [Lane<u8>],
    length: usize,
    piece: Span,
    out: &'a mut Vec<Span>,
}

impl Kernel for Write<'_> {
    type Output = ();

    #[inline(always)]
    fn run<B: Block>(self) {
        let SpanWriter {
            drops,
            ref mut starts,
            ref mut ends,
        } = *self.writer;
        let mut opened = 0;
        let mut follows_dropped = 1;
        for (first, lane) in self.piece.range().step_by(self.length).zip(self.lanes) {
            let used = self.length.min(self.piece.end as usize - first);
            let mut closed = 0;
            for (nth, block) in lane.as_chunks().0[..used.div_ceil(64)].iter().enumerate() {
                let flags = B::load(block);
                let count = (used - nth * 64).min(64);
                let base = (first + nth * 64) as u32;
                let mut cuts = flags.any_of(CUT) & low_bits(count);
                if drops {
                    let dropped = flags.any_of(DROPPED);
                    let closing = cuts & !(dropped << 1 | follows_dropped);
                    closed += write_places::<B>(closing, base, room(ends, closed));
                    follows_dropped = dropped >> (count - 1) & 1;
                    cuts &= !dropped;
                }
                opened += write_places::<B>(cuts, base, room(starts, opened));
            }
            let ends = if drops {
                &ends[..closed]
            } else {
                &starts[1..opened]
            };
            let spans = starts.iter().zip(ends);
            self.out
                .extend(spans.map(|(&start, &end)| Span { start, end }));
            let done = ends.len();
            starts[0] = starts[done];
            opened -= done;
        }
        if opened > 0 {
            self.out.push(Span {
                start: starts[0],
                ..self.piece
            });
        }
    }
}

#[inline(always)]
fn room(places: &mut [u32], used: usize) -> &mut [u32; 64] {
    places[used..]
        .first_chunk_mut()
        .expect("a lane has no more places than bytes")
}
