//! A main row as ids alone.

use std::iter::repeat_n;
use std::sync::Arc;

use super::Layout;
use super::encoding::sequence_ids;
use super::pad::pad_column;
use crate::spec::{Direction, Padding};

/// The ids of an [`Encoding`](super::Encoding), and the columns that follow from its shape.
/// It costs far less, as it has no offsets, token texts, words or overflow.
#[derive(Clone, Debug)]
pub struct Row {
    ids: Vec<u32>,
    layout: Arc<Layout>,
    /// The tokens that each sequence kept.
    lengths: [usize; 2],
    left_padding: usize,
    pad_type_id: u32,
    pad_target: usize,
}

impl Row {
    /// `lengths` are those of the sequences. One sequence's follows from the rest.
    #[inline]
    pub(crate) fn new(layout: &Arc<Layout>, ids: Vec<u32>, lengths: Option<[usize; 2]>) -> Self {
        Self {
            lengths: lengths.unwrap_or_else(|| [ids.len() + 1 - layout.by_slot().len(), 0]),
            ids,
            layout: Arc::clone(layout),
            left_padding: 0,
            pad_type_id: 0,
            pad_target: 0,
        }
    }

    pub(super) fn pad_to(&mut self, target: usize, padding: &Padding) {
        let count = target.saturating_sub(self.len());
        pad_column(&mut self.ids, padding.pad_id, count, padding.direction);
        let is_left = padding.direction == Direction::Left;
        self.left_padding = if is_left { count } else { 0 };
        self.pad_type_id = padding.pad_type_id;
        self.pad_target = target;
    }

    /// The number of tokens, padding included.
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// The length that padding aimed at, or zero. Padding the same input's encoding to this fixed
    /// length gives what it would have been in this row's batch.
    pub fn pad_target(&self) -> usize {
        self.pad_target
    }

    pub fn ids(&self) -> &[u32] {
        &self.ids
    }

    pub fn into_ids(self) -> Vec<u32> {
        self.ids
    }

    pub fn type_ids(&self) -> Vec<u32> {
        self.column(self.type_id_runs(), self.pad_type_id)
    }

    pub fn special_tokens_mask(&self) -> Vec<u32> {
        self.column(self.special_runs(), 1)
    }

    pub fn attention_mask(&self) -> Vec<u32> {
        self.column(self.runs(self.layout.by_slot().attention_mask()), 0)
    }

    pub fn n_sequences(&self) -> usize {
        self.layout.by_slot().n_sequences()
    }

    pub fn sequence_ids(&self) -> Vec<Option<usize>> {
        let start =
            |slot| self.left_padding + self.layout.widths(self.lengths).take(slot).sum::<usize>();
        let ranges = self.layout.by_slot().sequences().iter();
        let ranges = ranges.map(|(&id, slots)| (id, start(slots.start)..start(slots.end)));
        sequence_ids(&ranges.collect(), self.len())
    }

    /// The type ids without padding, as values and how often each repeats.
    pub(crate) fn type_id_runs(&self) -> impl Iterator<Item = (u32, usize)> {
        self.runs(self.layout.by_slot().type_ids())
    }

    /// Likewise the mask of special tokens.
    pub(crate) fn special_runs(&self) -> impl Iterator<Item = (u32, usize)> {
        self.runs(self.layout.by_slot().special_tokens_mask())
    }

    fn runs(&self, by_slot: &[u32]) -> impl Iterator<Item = (u32, usize)> {
        let widths = self.layout.widths(self.lengths);
        by_slot.iter().copied().zip(widths)
    }

    fn column(&self, runs: impl Iterator<Item = (u32, usize)>, padding: u32) -> Vec<u32> {
        let mut column = Vec::with_capacity(self.len());
        column.resize(self.left_padding, padding);
        runs.for_each(|(value, count)| column.extend(repeat_n(value, count)));
        column.resize(self.len(), padding);
        column
    }
}
