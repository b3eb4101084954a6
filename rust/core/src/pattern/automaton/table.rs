//! The steps of one pass that have been worked out so far, and the loop that takes them.
//!
//! A cell holds where the next state's row starts, so a step is four instructions: load the input,
//! add, load the cell, store. With a multiplication and a bounds check it took 0.6 ns and not 0.36,
//! which is a tenth of a whole encode.
#![allow(unsafe_code)]

use super::states::{FIRST, FLAGS, StateId};
use crate::simd::vectorized;

/// Enough lanes to hide a step's wait for the step before, and few enough to stay in registers.
pub const LANES: usize = 8;
/// The most bytes in a lane. As a constant, it lets one register address all the lanes.
pub const PITCH: usize = 17 * 64;
// Spans are read off with a bit of a byte for each lane, in blocks of 64 steps.
const _: () = assert!(LANES == u8::BITS as usize && PITCH.is_multiple_of(64));

pub type Lane<T> = [T; PITCH];
/// What a pass writes: each step's values side by side, since stores to one line at a time are
/// the quicker by a third.
pub type Interleaved<T> = [[T; LANES]; PITCH];

/// The inputs of a pass, for lanes that advance together.
pub trait Inputs {
    fn get(&self, lane: usize, at: usize) -> u16;
}

impl Inputs for [Lane<u8>; LANES] {
    #[inline(always)]
    fn get(&self, lane: usize, at: usize) -> u16 {
        self[lane][at].into()
    }
}

impl Inputs for Interleaved<StateId> {
    #[inline(always)]
    fn get(&self, lane: usize, at: usize) -> u16 {
        self[at][lane]
    }
}

/// Where a state's row starts. That is a few cells in, so that its lowest bits are the state's flags.
pub type RowStart = u32;
/// Stands for a step that has not been worked out. Its own steps all lead back to it.
pub const UNKNOWN: RowStart = 0;

const MAX_CELLS: usize = 1 << 24;
/// Cells after the last row, so that no input reads past the end. They are never touched.
const SLACK: usize = 1 << u16::BITS;

pub struct StepTable {
    /// Every value, and `width`, is at least `SLACK` short of the length.
    cells: Vec<RowStart>,
    width: usize,
    rows: usize,
}

impl StepTable {
    /// `width` is a multiple of four.
    pub fn new(width: usize) -> Self {
        let rows = usize::from(FIRST) + 1;
        Self {
            cells: vec![UNKNOWN; rows * width + SLACK],
            width,
            rows,
        }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn size(&self) -> usize {
        self.rows * self.width
    }

    /// The row of the state that a pass starts in.
    pub fn first(&self) -> RowStart {
        self.width as RowStart
    }

    pub fn state_of(&self, row: RowStart) -> StateId {
        (row as usize / self.width) as StateId
    }

    #[inline(always)]
    pub fn get(&self, row: RowStart, input: u16) -> RowStart {
        self.cells[row as usize + usize::from(input)]
    }

    /// Gives the row of `next`, or `None` if the table would be too large.
    pub fn insert(
        &mut self,
        row: RowStart,
        input: u16,
        next: StateId,
        flags: u8,
    ) -> Option<RowStart> {
        let next_row = usize::from(next) * self.width + usize::from(flags);
        let size = (usize::from(next) + 1) * self.width;
        if size + SLACK > self.cells.len() {
            let mut cells = zeroed(size)?;
            cells[..self.size()].copy_from_slice(&self.cells[..self.size()]);
            self.cells = cells;
        }
        self.rows = self.rows.max(usize::from(next) + 1);
        self.cells[row as usize + usize::from(input)] = next_row as RowStart;
        Some(next_row as RowStart)
    }

    /// Makes room for every input below `count`. Rows move. `None` if the table would be too large.
    #[inline]
    pub fn allow_inputs(&mut self, count: usize) -> Option<()> {
        let needed = count + usize::from(FLAGS);
        if needed > self.width {
            // Rows an odd number of cache lines apart don't crowd each other out of the cache.
            let width = (needed * 3 / 2).next_multiple_of(32) + 16;
            let mut cells = zeroed(self.rows * width)?;
            let moved = |cell: usize| cell / self.width * width + cell % self.width;
            for (cell, &next) in self.cells[..self.size()].iter().enumerate() {
                if next != UNKNOWN {
                    cells[moved(cell)] = moved(next as usize) as RowStart;
                }
            }
            self.cells = cells;
            self.width = width;
        }
        Some(())
    }

    /// Walks `length` inputs of each lane from the first state, and from the last input if `BACK` is
    /// set. Writes what `keep` makes of each row that it comes to, and gives the last.
    #[inline(never)]
    pub fn walk<const BACK: bool, O>(
        &self,
        inputs: &impl Inputs,
        outputs: &mut Interleaved<O>,
        length: usize,
        keep: impl Fn(RowStart) -> O,
    ) -> [RowStart; LANES] {
        let cells = self.cells.as_ptr();
        let mut rows = [self.first(); LANES];
        vectorized(
            #[inline(always)]
            move || {
                for at in order::<BACK>(length.min(PITCH)) {
                    for (lane, row) in rows.iter_mut().enumerate() {
                        let cell = *row + RowStart::from(inputs.get(lane, at));
                        // SAFETY: A row is `width` or a cell's value, and an input is below `SLACK`.
                        let next = unsafe { *cells.add(cell as usize) };
                        outputs[at][lane] = keep(next);
                        *row = next;
                    }
                }
                rows
            },
        )
    }
}

/// Room for twice `size` cells of rows. The system maps a page once it is written.
fn zeroed(size: usize) -> Option<Vec<RowStart>> {
    (size <= MAX_CELLS).then(|| vec![UNKNOWN; 2 * size + SLACK])
}

/// The indexes below `count`, from the last if `BACK` is set.
#[inline(always)]
pub fn order<const BACK: bool>(count: usize) -> impl Iterator<Item = usize> {
    (0..count).map(move |nth| if BACK { count - 1 - nth } else { nth })
}
