//! From each byte's flags to the spans of the pieces, 64 bytes at a time and with no branch on them.

use super::states::{CUT, DROPPED};
use super::table::{Interleaved, LANES, Lane, PITCH};
use crate::Span;
use crate::simd::{Block, Kernel, dispatch, low_bits};

pub struct SpanWriter {
    /// Whether any text is left out. If none is, each piece ends where the next starts.
    drops: bool,
    /// For each step of a group, a bit for each lane with that flag.
    cut: Lane<u8>,
    dropped: Lane<u8>,
    /// After one place for a piece that is open from the lane before.
    starts: [u32; 1 + PITCH + 64],
    ends: [u32; PITCH + 64],
}

impl SpanWriter {
    pub fn new(drops: bool) -> Self {
        Self {
            drops,
            cut: [0; _],
            dropped: [0; _],
            starts: [0; _],
            ends: [0; _],
        }
    }

    /// `groups` has the flags of the bytes of `piece`, `length` in each lane.
    pub fn write(
        &mut self,
        groups: &[Interleaved<u8>],
        length: usize,
        piece: Span,
        out: &mut Vec<Span>,
    ) {
        dispatch(Write {
            writer: self,
            groups,
            length,
            piece,
            out,
        });
    }
}

struct Write<'a> {
    writer: &'a mut SpanWriter,
    groups: &'a [Interleaved<u8>],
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
            ref mut cut,
            ref mut dropped,
            ref mut starts,
            ref mut ends,
        } = *self.writer;
        let mut opened = 0;
        let mut follows_dropped = 1;
        for (number, first) in self.piece.range().step_by(self.length).enumerate() {
            if number % LANES == 0 {
                let steps = &self.groups[number / LANES][..self.length.next_multiple_of(8)];
                gather::<B>(steps, CUT, cut);
                if drops {
                    gather::<B>(steps, DROPPED, dropped);
                }
            }
            let lane = 1 << (number % LANES);
            let used = self.length.min(self.piece.end as usize - first);
            let mut closed = 0;
            for nth in 0..used.div_ceil(64) {
                let count = (used - nth * 64).min(64);
                let base = (first + nth * 64) as u32;
                let mut cuts = B::load(&cut.as_chunks().0[nth]).any_of(lane) & low_bits(count);
                if drops {
                    let dropped = B::load(&dropped.as_chunks().0[nth]).any_of(lane);
                    let closing = cuts & !(dropped << 1 | follows_dropped);
                    closed += B::write_places(closing, base, room(ends, closed));
                    follows_dropped = dropped >> (count - 1) & 1;
                    cuts &= !dropped;
                }
                opened += B::write_places(cuts, base, room(starts, opened));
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

/// Makes a byte of each step, with a bit for each lane that has `flag`.
#[inline(always)]
fn gather<B: Block>(steps: &[[u8; LANES]], flag: u8, out: &mut Lane<u8>) {
    let blocks = steps.as_flattened().as_chunks().0;
    for (block, out) in blocks.iter().zip(out.as_chunks_mut().0) {
        *out = B::load(block).any_of(flag).to_le_bytes();
    }
}

#[inline(always)]
fn room(places: &mut [u32], used: usize) -> &mut [u32; 64] {
    places[used..]
        .first_chunk_mut()
        .expect("a lane has no more places than bytes")
}
