//! The word cache: one table for all threads, which starts small and grows up to a limit.
//!
//! It is shared so that no thread relearns another's words, and has no locks: a slot is written
//! once. Half the limit is for slots, a quarter for the table being replaced, and a quarter for the
//! arena. When either is full the cache starts again, so it follows the text that it is given.
//! A table that was replaced lives on until the calls that were using it have resolved their words.
//!
//! What it keeps, and when it grows, is all in [`policy`].
//!
//! It makes English 7 times as fast. CJK, whose words are whole phrases, gains a tenth.

mod arena;
mod key;
pub mod policy;
mod slot;
mod table;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use arc_swap::{ArcSwapOption, Guard};
use arena::Arena;
pub use key::{Key, KeyText, SHORT};
use policy::{FIRST_SLOTS, MOST_PROBES};
use slot::Slot;
pub use slot::{ArenaEntry, INLINE_TOKENS, SlotValue};
pub use table::{Buckets, LINE_BYTES, NewWord, WordTable};

/// The table in use, kept alive even if it is replaced. There is none if the limit is too small.
pub type HeldTable = Guard<Option<Arc<WordTable>>>;

pub struct Cache {
    current: ArcSwapOption<WordTable>,
    limit: usize,
}

impl Cache {
    pub fn new(limit: usize) -> Self {
        let cache = Self {
            current: ArcSwapOption::empty(),
            limit,
        };
        cache.current.store(cache.first_table().map(Arc::new));
        cache
    }

    pub fn bytes(&self) -> usize {
        self.table().as_ref().map_or(0, |table| table.bytes())
    }

    /// The number of words.
    pub fn len(&self) -> usize {
        self.table().as_ref().map_or(0, |table| table.len())
    }

    #[inline]
    pub fn table(&self) -> HeldTable {
        self.current.load()
    }

    fn most_slots(&self) -> usize {
        1 << ((self.limit / 2 / size_of::<Slot>()) | 1).ilog2().min(31)
    }

    fn first_table(&self) -> Option<WordTable> {
        let slots =
            Some(FIRST_SLOTS.min(self.most_slots() / 2)).filter(|&slots| slots >= MOST_PROBES)?;
        WordTable::new(slots, Arc::new(Arena::new(self.limit / 4))).ok()
    }

    /// Replaces `table` if it is crowded. One thread does that while the others carry on with it.
    #[inline]
    pub fn make_room(&self, table: &WordTable, batch_len: usize) {
        if policy::is_crowded(table.len(), table.slots().len(), batch_len)
            || table.arena().is_full()
        {
            self.replace(table, policy::grown_slots(table.slots().len()));
        }
    }

    /// Makes ample room for `words` more at once. Those that are in already, which are the common
    /// ones, then have the first choice of slots. False if another thread is replacing the table.
    pub fn reserve(&self, words: usize) -> bool {
        let Some(table) = &*self.table() else {
            return true;
        };
        let slots = policy::slots_for(table.len() + words);
        slots.min(self.most_slots()) <= table.slots().len() || self.replace(table, slots)
    }

    #[cold]
    fn replace(&self, table: &WordTable, slots: usize) -> bool {
        // After a fork the thread that began this is gone, and the child takes over.
        let process = std::process::id();
        if table.replacer().swap(process, Relaxed) == process {
            return false;
        }
        let slots = slots.min(self.most_slots());
        let can_grow = slots > table.slots().len() && !table.arena().is_full();
        let next = can_grow.then(|| table.grown(slots).ok()).flatten();
        // With no memory for another, this one stays.
        if let Some(next) = next.or_else(|| self.first_table()) {
            self.current.store(Some(Arc::new(next)));
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reserving_says_when_another_thread_is_in_the_way() {
        let cache = Cache::new(128 << 20);
        let set_replacer = |id| {
            cache
                .table()
                .as_ref()
                .unwrap()
                .replacer()
                .store(id, Relaxed)
        };
        set_replacer(std::process::id());
        assert!(cache.reserve(10) && !cache.reserve(50_000));
        set_replacer(0);
        assert!(cache.reserve(50_000));
        assert_eq!(
            cache.table().as_ref().unwrap().slots().len(),
            policy::LARGE_SLOTS
        );
    }
}
