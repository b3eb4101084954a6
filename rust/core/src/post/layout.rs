//! Where a post-processor puts each thing in a main row.
//!
//! No post-processor looks at a sequence's length or ids. So running it once on sequences of one
//! token shows what it does to all: in the result, such a token stands for its whole sequence.

use std::sync::Arc;

use once_cell::race::OnceBox;

use super::process::{added_tokens, join_watched, trimming};
use super::{Encoding, TokenBudget, Trim};
use crate::spec::{PostProcessor, Truncation};
use crate::{Result, Span};

pub(crate) enum LayoutSlot {
    Special(u32),
    Sequence(usize),
}

#[derive(Debug)]
pub(crate) struct Layout {
    /// One token for each slot of the row. A sequence's slot has the sequence's number as its word.
    slots: Encoding,
    /// The special tokens that truncation leaves room for.
    reserved: usize,
    has_one_sequence: bool,
    trims: Vec<Trim>,
}

impl Layout {
    fn new(
        processor: Option<&PostProcessor>,
        is_pair: bool,
        add_special_tokens: bool,
    ) -> Result<Self> {
        let probe =
            |number| Encoding::from_tokens([(0, "", Span::default(), Some(number))], number);
        let second = is_pair.then(|| probe(1));
        let mut trims = Vec::new();
        let mut is_repeated = false;
        let watch = |step: &PostProcessor, parts: &[Encoding]| {
            let place = only_sequence_place(parts);
            is_repeated |= place.is_none();
            trims.extend(trimming(step).map(|add_prefix_space| Trim {
                add_prefix_space,
                sequence_leads: place == Some(0),
            }));
        };
        let slots = join_watched(processor, probe(0), second, add_special_tokens, watch)?;
        let reserved = processor
            .filter(|_| add_special_tokens)
            .map_or(0, |p| added_tokens(p, is_pair));
        let has_slot = only_sequence_place(std::slice::from_ref(&slots)).is_some();
        Ok(Self {
            slots,
            reserved,
            has_one_sequence: has_slot && !is_repeated && !is_pair,
            trims,
        })
    }

    /// What `truncation` leaves for the text.
    #[inline]
    pub fn budget(&self, truncation: Option<Truncation>) -> Result<Option<TokenBudget>> {
        truncation
            .map(|truncation| TokenBudget::new(truncation, self.reserved))
            .transpose()
    }

    /// Whether the input is one sequence, and no step of the post-processor repeats or drops it.
    #[inline]
    pub fn has_one_sequence(&self) -> bool {
        self.has_one_sequence
    }

    /// What the row holds, in order.
    #[inline]
    pub fn slots(&self) -> impl Iterator<Item = LayoutSlot> {
        let slots = self.slots.ids().iter().zip(self.slots.word_ids());
        slots.map(|(&id, word)| match *word {
            Some(number) => LayoutSlot::Sequence(number as usize),
            None => LayoutSlot::Special(id),
        })
    }

    /// The special token that comes right after a sequence.
    pub fn token_after(&self, sequence: usize) -> Option<u32> {
        let is_before =
            |slot: &LayoutSlot| !matches!(*slot, LayoutSlot::Sequence(it) if it == sequence);
        match self.slots().skip_while(is_before).nth(1)? {
            LayoutSlot::Special(id) => Some(id),
            LayoutSlot::Sequence(_) => None,
        }
    }

    /// What is done to the offsets, in order, if it [has one sequence](Self::has_one_sequence).
    pub fn trims(&self) -> &[Trim] {
        &self.trims
    }

    /// The row with one token for each slot.
    #[inline]
    pub(super) fn by_slot(&self) -> &Encoding {
        &self.slots
    }

    /// The number of tokens in each slot, given the sequences' lengths.
    #[inline]
    pub(super) fn widths(&self, lengths: [usize; 2]) -> impl Iterator<Item = usize> {
        let slots = self.slots.word_ids().iter();
        slots.map(move |slot| slot.map_or(1, |number| lengths[number as usize]))
    }
}

/// The place of the sequence's slot in its part, if there is just one such slot.
fn only_sequence_place(parts: &[Encoding]) -> Option<usize> {
    let words = parts.iter().map(Encoding::word_ids);
    let slots = words.flat_map(|words| words.iter().enumerate());
    let mut places = slots.filter_map(|(place, word)| word.and(Some(place)));
    places.next().filter(|_| places.next().is_none())
}

/// One post-processor's layouts, by whether there is a pair and whether special tokens are added.
/// Each is made on first use, since a faulty template may fail for one of them only.
#[derive(Default)]
pub(crate) struct Layouts([[OnceBox<Arc<Layout>>; 2]; 2]);

impl Layouts {
    #[inline]
    pub fn get(
        &self,
        processor: Option<&PostProcessor>,
        is_pair: bool,
        add_special_tokens: bool,
    ) -> Result<&Arc<Layout>> {
        self.0[usize::from(is_pair)][usize::from(add_special_tokens)].get_or_try_init(|| {
            let layout = Layout::new(processor, is_pair, add_special_tokens)?;
            Ok(Box::new(Arc::new(layout)))
        })
    }
}
