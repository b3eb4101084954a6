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
use super::states::{StateId, States};
use super::table::{Inputs, Interleaved, LANES, Lane, PITCH, RowStart, StepTable, UNKNOWN, order};
use crate::Span;

/// A text of up to this many bytes has one lane.
const SHORT: usize = 64;
/// A guess that is still wrong after this many bytes is given up, lest it fill the tables.
const MAX_GUESSED: usize = 96;
/// The most groups of lanes, and cells of a table, that are kept for the next text.
const KEPT_GROUPS: usize = 16;
const KEPT_CELLS: usize = 1 << 21;

/// What one thread has learned about a splitter, and its buffers.
pub struct Runner {
    states: States,
    back: StepTable,
    forward: StepTable,
    /// Each byte's kind, and later the flags of its left state.
    bytes: Vec<[Lane<u8>; LANES]>,
    rights: Vec<Interleaved<StateId>>,
    writer: SpanWriter,
}

impl Runner {
    pub fn new(stages: &Arc<[Stage]>, kinds: &Kinds) -> Box<Self> {
        let drops = |stage: &Stage| stage.drops(true) || stage.drops(false);
        Box::new(Self {
            states: States::new(Arc::clone(stages)),
            back: StepTable::new(kinds.start_mark().map_or(256, |mark| 2 * usize::from(mark))),
            forward: StepTable::new(4),
            bytes: Vec::new(),
            rights: Vec::new(),
            writer: SpanWriter::new(stages.iter().any(drops)),
        })
    }

    /// Whether a rare text has left it too large to keep.
    pub fn is_worn_out(&self) -> bool {
        self.back.size() + self.forward.size() > KEPT_CELLS
    }

    /// Appends what `pieces` are split into. They have no gaps between them, and there is only one
    /// unless the kinds have a start mark. `None` if that needs too many states.
    pub fn split(
        &mut self,
        kinds: &Kinds,
        text: &str,
        pieces: &[Span],
        out: &mut Vec<Span>,
    ) -> Option<()> {
        let whole = Span {
            start: pieces.first()?.start,
            end: pieces.last()?.end,
        };
        let shape = Shape::of(whole.len());
        if self.bytes.len() < shape.groups {
            self.bytes = bytemuck::zeroed_vec(shape.groups);
            self.rights = bytemuck::zeroed_vec(shape.groups);
        }
        let bytes = &mut self.bytes[..shape.groups];
        let rights = &mut self.rights[..shape.groups];
        let states = &mut self.states;
        let lanes = &mut bytes.as_flattened_mut()[..shape.groups * shape.lanes];
        kinds.classify(&text.as_bytes()[whole.range()], shape.length, lanes);
        let mark = kinds.start_mark().unwrap_or(0);
        let starts = pieces[1..].iter().map(|piece| piece.start as usize);
        let mut starts = starts.peekable();
        for (first, lane) in whole.range().step_by(shape.length).zip(lanes) {
            while let Some(start) = starts.next_if(|&start| start < first + shape.length) {
                lane[start - first] |= mark;
            }
        }

        let shift = self.back.width().ilog2();
        let back = Pass::<_, _, true> {
            table: &mut self.back,
            learn: |right, kind| {
                let code = kinds.example(kind as u8 & !mark);
                Some((states.back(right, code, kind as u8 & mark != 0)?, 0))
            },
            keep: move |row: RowStart| (row >> shift) as StateId,
        };
        back.run(bytes, rights, shape)?;

        self.forward.allow_inputs(states.right_count())?;
        let forward = Pass::<_, _, false> {
            table: &mut self.forward,
            learn: |left, right| states.forward(left, right),
            keep: |row: RowStart| row as u8,
        };
        let flags = bytemuck::cast_slice_mut(bytes);
        forward.run(rights, flags, shape)?;

        self.writer.write(flags, shape.length, whole, out);
        if shape.groups > KEPT_GROUPS {
            self.bytes = Vec::new();
            self.rights = Vec::new();
        }
        Some(())
    }
}

/// How a text is dealt into lanes.
#[derive(Clone, Copy)]
struct Shape {
    groups: usize,
    /// In each group.
    lanes: usize,
    /// Of each lane.
    length: usize,
}

impl Shape {
    fn of(bytes: usize) -> Self {
        let groups = bytes.div_ceil(LANES * PITCH);
        let lanes = if bytes <= SHORT { 1 } else { LANES };
        Self {
            groups,
            lanes,
            length: bytes.div_ceil(groups * lanes),
        }
    }
}

/// One pass, which goes from the end of the text if `BACK` is set.
struct Pass<'a, L, K, const BACK: bool> {
    table: &'a mut StepTable,
    /// Works out a step that the table lacks: the next state, and its flags.
    learn: L,
    /// What to write for a byte, given the row of the state after it.
    keep: K,
}

impl<L, K, O, const BACK: bool> Pass<'_, L, K, BACK>
where
    L: FnMut(StateId, u16) -> Option<(StateId, u8)>,
    K: Fn(RowStart) -> O + Copy,
{
    fn run(
        mut self,
        inputs: &[impl Inputs],
        outputs: &mut [Interleaved<O>],
        shape: Shape,
    ) -> Option<()> {
        let mut row = self.table.first();
        for group in order::<BACK>(shape.groups) {
            let inputs = &inputs[group];
            let outputs = &mut outputs[group];
            let lasts = match shape.lanes {
                LANES => self
                    .table
                    .walk::<BACK, _>(inputs, outputs, shape.length, self.keep),
                _ => [UNKNOWN; LANES],
            };
            for lane in order::<BACK>(shape.lanes.min(LANES)) {
                let outputs = &mut outputs[..shape.length];
                row = self.correct(row, lane, inputs, outputs, lasts[lane])?;
            }
        }
        Some(())
    }

    /// Walks a lane from its true first state, for as long as that differs from the guess, which
    /// ended at `last`. Gives the true last state.
    #[inline(always)]
    fn correct(
        &mut self,
        mut row: RowStart,
        lane: usize,
        inputs: &impl Inputs,
        outputs: &mut [[O; LANES]],
        last: RowStart,
    ) -> Option<RowStart> {
        let mut guess = self.table.first();
        let mut places = order::<BACK>(outputs.len());
        for _ in 0..MAX_GUESSED {
            let Some(at) = (guess != row).then(|| places.next()).flatten() else {
                break;
            };
            row = self.step(row, inputs.get(lane, at))?;
            guess = self.step(guess, inputs.get(lane, at))?;
            outputs[at][lane] = (self.keep)(row);
        }
        if guess == row && last != UNKNOWN {
            return Some(last);
        }
        for at in places {
            row = self.step(row, inputs.get(lane, at))?;
            outputs[at][lane] = (self.keep)(row);
        }
        Some(row)
    }

    #[inline(always)]
    fn step(&mut self, row: RowStart, input: u16) -> Option<RowStart> {
        match self.table.get(row, input) {
            UNKNOWN => self.learn(row, input),
            next => Some(next),
        }
    }

    #[cold]
    #[inline(never)]
    fn learn(&mut self, row: RowStart, input: u16) -> Option<RowStart> {
        let (next, flags) = (self.learn)(self.table.state_of(row), input)?;
        self.table.insert(row, input, next, flags)
    }
}
