//! Sets of *viable* ops: those that take a place's character and lead to a match.
//!
//! Many states share a set. Its answers take a pass over the whole program, and for a pattern with
//! long counted repeats, working them out for each state was a seventh of the time on code.

use std::sync::Arc;

use foldhash::HashMap;

use super::interner::Interner;
use super::program::{Behind, Program};
use super::stage::Answers;

/// The most bytes of answers to remember for one stage.
const MAX_BYTES: usize = 1 << 20;

/// The number of a set. The empty one is 0.
pub type ViableId = usize;

/// The sets of one program.
pub struct Viables {
    sets: Interner<Box<[u16]>>,
    answers: HashMap<(ViableId, Behind), Arc<Answers>>,
}

impl Default for Viables {
    fn default() -> Self {
        Self {
            sets: Interner::starting_with(Box::default()),
            answers: HashMap::default(),
        }
    }
}

impl Viables {
    /// The number of a set, and the bytes that it adds.
    pub fn intern(&mut self, ops: Box<[u16]>) -> (ViableId, usize) {
        let size = size_of_val(&*ops);
        let count = self.sets.len();
        let id = self.sets.intern(ops);
        (id, if id == count { size } else { 0 })
    }

    pub fn answers(&mut self, program: &Program, id: ViableId, behind: Behind) -> Arc<Answers> {
        if self.answers.len() * program.len() > MAX_BYTES {
            self.answers.clear();
        }
        let work_out = || Arc::new(Answers::new(program, &self.sets[id], behind));
        Arc::clone(self.answers.entry((id, behind)).or_insert_with(work_out))
    }
}
