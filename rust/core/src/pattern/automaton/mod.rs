//! Splitting by any sequence of regexes, in two table look-ups a byte.
//!
//! A backtracking matcher tries a way and goes back if it fails. Here a first pass, from the end of
//! the text, finds out at each place which ways would succeed. A second pass, from the start, then
//! takes the way that the matcher would have settled on, and never goes back. Both are finite
//! automata (together, a *bimachine*), so the time is linear whatever the look-ahead, and all the
//! steps of a sequence share the same two passes.
//!
//! | Module | Job |
//! |---|---|
//! | `kinds` | Sorts characters into the few kinds that the regexes tell apart |
//! | `program`, `stage` | One regex as a graph of choices, and one split by it |
//! | `states`, `viable`, `table` | The automata, built as far as texts need them |
//! | `lanes`, `spans` | The passes over a text, and the pieces that they mark |
//! | `cuts`, `equality` | Proofs: where a text may be cut, and that a scanner does the same |

mod cuts;
mod equality;
mod interner;
mod kinds;
mod lanes;
mod program;
mod spans;
mod stage;
mod states;
mod table;
mod viable;

use std::cell::Cell;
use std::sync::{Arc, Mutex};

pub use cuts::Cut;
use kinds::Kinds;
use lanes::Runner;
use once_cell::race::OnceBox;
pub use stage::Stage;

use super::syntax::Unsupported;
use crate::Span;
use crate::simd::ByteSet;

/// The most threads that each keep what they learn about one splitter.
const SLOTS: usize = 256;

/// A sequence of splits, compiled.
pub struct Splitter {
    stages: Arc<[Stage]>,
    kinds: Kinds,
    /// A piece that has none of these stays whole.
    triggers: ByteSet,
    /// No thread waits for one, so a fork can at worst leave some unusable.
    slots: Box<[RunnerSlot]>,
    /// By the kinds before and after a place.
    cuts: Box<[OnceBox<Cut>]>,
}

#[derive(Default)]
#[repr(align(64))]
struct RunnerSlot(Mutex<Option<Box<Runner>>>);

impl Splitter {
    pub fn new(stages: Vec<Stage>) -> Result<Self, Unsupported> {
        Self::reading_ascii_as(stages, char::from)
    }

    /// For text in which each ASCII character stands for its `meaning`.
    pub fn reading_ascii_as(
        stages: Vec<Stage>,
        meaning: fn(u8) -> char,
    ) -> Result<Self, Unsupported> {
        let kinds = Kinds::new(stages.iter().flat_map(|stage| stage.program().sets()));
        let mut kinds = kinds.ok_or_else(|| Unsupported::new("too many different characters"))?;
        kinds.read_ascii_as(meaning);
        let pairs = kinds.examples().len().pow(2);
        Ok(Self {
            triggers: kinds.first_bytes(|code| stages.iter().any(|stage| stage.reacts_to(code))),
            stages: stages.into(),
            slots: (0..SLOTS).map(|_| RunnerSlot::default()).collect(),
            cuts: (0..pairs).map(|_| OnceBox::new()).collect(),
            kinds,
        })
    }

    /// Appends what each of `pieces` is split into. None is empty. `None`, with nothing appended, if the text
    /// needs too many states.
    pub fn split(&self, text: &str, pieces: &[Span], out: &mut Vec<Span>) -> Option<()> {
        thread_local!(static LAST_SLOT: Cell<usize> = const { Cell::new(0) });
        let mut free = (LAST_SLOT.get()..SLOTS).chain(0..SLOTS).find_map(|nth| {
            let slot = self.slots[nth].0.try_lock().ok();
            slot.inspect(|_| LAST_SLOT.set(nth))
        });
        let mut spare = None;
        let slot = free.as_deref_mut().unwrap_or(&mut spare);
        let first = out.len();
        let mut run = |mut runner: Box<Runner>| {
            let outcome = self.split_with(&mut runner, text, pieces, out);
            if outcome.is_none() {
                out.truncate(first);
            }
            outcome.map(|()| runner)
        };
        // Earlier texts may have used up the states, and mustn't decide this one's fate.
        let kept = slot.take().and_then(&mut run);
        let runner = kept.or_else(|| run(Runner::new(&self.stages, &self.kinds)))?;
        *slot = (!runner.is_worn_out()).then_some(runner);
        Some(())
    }

    fn split_with(
        &self,
        runner: &mut Runner,
        text: &str,
        mut pieces: &[Span],
        out: &mut Vec<Span>,
    ) -> Option<()> {
        while let Some(first) = pieces.first() {
            let trigger = self.triggers.find(text.as_bytes(), first.start as usize);
            out.extend_from_slice(Span::take_before(&mut pieces, trigger));
            let (busy, rest) = pieces.split_at(self.busy_pieces(text, pieces));
            if !busy.is_empty() {
                runner.split(&self.kinds, text, busy, out)?;
            }
            pieces = rest;
        }
        Some(())
    }

    /// How many pieces to take in one run with the first: those with no gap and a trigger nearby.
    /// Starting a run costs as much as walking over dozens of bytes.
    fn busy_pieces(&self, text: &str, pieces: &[Span]) -> usize {
        const NEAR: usize = 16;
        const STRIDE: usize = 16;
        let mut count = pieces.len().min(1);
        let has_mark = self.kinds.start_mark().is_some();
        while has_mark && let Some(next) = pieces.get(count) {
            let start = next.start as usize;
            let near = &text.as_bytes()[start..text.len().min(start + NEAR)];
            if pieces[count - 1].end != next.start
                || !near.iter().any(|&byte| self.triggers.contains(byte))
            {
                break;
            }
            let pairs = pieces[count - 1..].windows(2).take(STRIDE);
            let adjoining = pairs.take_while(|pair| pair[0].end == pair[1].start);
            count += adjoining.count();
        }
        count
    }

    /// What the splits do between these two characters of one piece.
    pub fn cut_between(&self, before: char, after: char) -> Cut {
        let examples = self.kinds.examples();
        let [row, column] = [before, after].map(|side| usize::from(self.kinds.of(side.into())) - 1);
        *self.cuts[row * examples.len() + column].get_or_init(|| {
            let mut outcome = Cut::Never;
            for stage in &*self.stages {
                match cuts::between(stage, examples[row], examples[column], examples) {
                    Cut::Never => {}
                    Cut::Possibly => outcome = Cut::Possibly,
                    // Once a stage has cut, the later ones see the two sides apart.
                    decided => return Box::new(decided),
                }
            }
            Box::new(outcome)
        })
    }

    /// Whether `stages` provably split every text into the same pieces.
    pub fn equals(&self, stages: Vec<Stage>) -> bool {
        equality::prove([&self.stages, &stages.into()]).is_some()
    }
}
