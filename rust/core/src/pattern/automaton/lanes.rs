//! Running the two passes over a text.
//!
//! A step is one look-up, but it must wait about six cycles for the step before. So the text is
//! dealt into lanes, and eight of them advance together. Each lane starts from a guess: that the
//! text starts or ends there. Its first bytes are then walked again from the true state, until the
//! two walks meet, which is within a word as a rule. That second walk also works out any step that
//! the table lacks, so the main loop has no branch that depends on the text.

use std::sync::Arc;

use super::kinds::Kinds;
use super::spans::SpanWriter;
use super::stage::Stage;
use super::states::{State, States};
use super::table::{LANES, Lane, PITCH, Row, Table, UNKNOWN, order};
use crate::Span;

/// A text of up to this many bytes has one lane.
const SHORT: usize = 64;
/// A guess that is still wrong after this many bytes is given up, lest it fill the tables.
const MAX_GUESSED: usize = 96;
/// The most lanes, and cells of a table, that are kept for the next text.
const KEPT_LANES: usize = 128;
const KEPT_CELLS: usize = 1 << 21;

/// What one thread has learned about a splitter, and its buffers.
pub struct Runner {
    states: States,
    back: Table,
    forward: Table,
    /// Each byte's kind, and later the flags of its left state.
    bytes: Vec<Lane<u8>>,
    rights: Vec<Lane<State>>,
    writer: SpanWriter,
}

impl Runner {
    pub fn new(stages: &Arc<[Stage]>, kinds: &Kinds) -> Box<Self> {
        let drops = stages
            .iter()
            .any(|stage| stage.drops(true) || stage.drops(false));
        Box::new(Self {
            states: States::new(Arc::clone(stages)),
            back: Table::new((kinds.examples().len() + 1).next_power_of_two().max(4)),
            forward: Table::new(4),
            bytes: Vec::new(),
            rights: Vec::new(),
            writer: SpanWriter::new(drops),
        })
    }

    /// Whether a rare text has left it too large to keep.
    pub fn is_worn_out(&self) -> bool {
        self.back.size() + self.forward.size() > KEPT_CELLS
    }

    /// Appends the pieces of `text[piece]`, which is not empty. `None` if that needs too many states.
    pub fn split(
        &mut self,
        kinds: &Kinds,
        text: &str,
        piece: Span,
        out: &mut Vec<Span>,
    ) -> Option<()> {
        let lanes = match piece.len() {
            ..=SHORT => 1,
            length => length.div_ceil(LANES * PITCH) * LANES,
        };
        let length = piece.len().div_ceil(lanes);
        if self.bytes.len() < lanes {
            self.bytes = bytemuck::zeroed_vec(lanes);
            self.rights = bytemuck::zeroed_vec(lanes);
        }
        let bytes = &mut self.bytes[..lanes];
        let rights = &mut self.rights[..lanes];
        let states = &mut self.states;
        kinds.classify(&text.as_bytes()[piece.range()], length, bytes);

        let shift = self.back.width().ilog2();
        let back = Pass::<_, _, true> {
            table: &mut self.back,
            learn: |right, kind| Some((states.back(right, kinds.example(kind as u8))?, 0)),
            keep: move |row: Row| (row >> shift) as State,
        };
        back.run(bytes, rights, length)?;

        self.forward.allow_inputs(states.right_count())?;
        let forward = Pass::<_, _, false> {
            table: &mut self.forward,
            learn: |left, right| states.forward(left, right),
            keep: |row: Row| row as u8,
        };
        forward.run(rights, bytes, length)?;

        self.writer.write(bytes, length, piece, out);
        if lanes > KEPT_LANES {
            self.bytes = Vec::new();
            self.rights = Vec::new();
        }
        Some(())
    }
}

/// One pass, which goes from the end of the text if `BACK` is set.
struct Pass<'a, L, K, const BACK: bool> {
    table: &'a mut Table,
    /// Works out a step that the table lacks: the next state, and its flags.
    learn: L,
    /// What to write for a byte, given the row of the state after it.
    keep: K,
}

impl<L, K, O, const BACK: bool> Pass<'_, L, K, BACK>
where
    L: FnMut(State, u16) -> Option<(State, u8)>,
    K: Fn(Row) -> O + Copy,
{
    fn run<I: Copy + Into<u16>>(
        mut self,
        inputs: &[Lane<I>],
        outputs: &mut [Lane<O>],
        length: usize,
    ) -> Option<()> {
        let mut row = self.table.first();
        for group in order::<BACK>(inputs.len().div_ceil(LANES)) {
            let inputs = &inputs[group * LANES..];
            let outputs = &mut outputs[group * LANES..];
            let lasts = match inputs.first_chunk().zip(outputs.first_chunk_mut()) {
                Some((inputs, outputs)) => self
                    .table
                    .walk::<BACK, _, _>(inputs, outputs, length, self.keep),
                None => [UNKNOWN; LANES],
            };
            for lane in order::<BACK>(inputs.len().min(LANES)) {
                row = self.correct(
                    row,
                    &inputs[lane][..length],
                    &mut outputs[lane][..length],
                    lasts[lane],
                )?;
            }
        }
        Some(())
    }

    /// Walks a lane from its true first state, for as long as that differs from the guess, which
    /// ended at `last`. Gives the true last state.
    #[inline(always)]
    fn correct<I: Copy + Into<u16>>(
        &mut self,
        mut row: Row,
        inputs: &[I],
        outputs: &mut [O],
        last: Row,
    ) -> Option<Row> {
        let mut guess = self.table.first();
        let mut places = order::<BACK>(inputs.len());
        for _ in 0..MAX_GUESSED {
            let Some(at) = (guess != row).then(|| places.next()).flatten() else {
                break;
            };
            row = self.step(row, inputs[at].into())?;
            guess = self.step(guess, inputs[at].into())?;
            outputs[at] = (self.keep)(row);
        }
        if guess == row && last != UNKNOWN {
            return Some(last);
        }
        for at in places {
            row = self.step(row, inputs[at].into())?;
            outputs[at] = (self.keep)(row);
        }
        Some(row)
    }

    #[inline(always)]
    fn step(&mut self, row: Row, input: u16) -> Option<Row> {
        match self.table.get(row, input) {
            UNKNOWN => self.learn(row, input),
            next => Some(next),
        }
    }

    #[cold]
    #[inline(never)]
    fn learn(&mut self, row: Row, input: u16) -> Option<Row> {
        let (next, flags) = (self.learn)(self.table.state_of(row), input)?;
        self.table.insert(row, input, next, flags)
    }
}
