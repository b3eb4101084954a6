//! The ids of many texts in one array.

use std::ops::Index;

use brisktok_core::Flat;

/// A batch's rows end to end, from [`Tokenizer::encode_batch`](crate::Tokenizer::encode_batch).
///
/// `batch[i]` is the ids of text `i`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    ids: Vec<u32>,
    starts: Vec<usize>,
}

impl Batch {
    pub(crate) fn new(flat: Flat) -> Self {
        Self {
            ids: flat.ids,
            starts: flat.starts,
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each row's ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        (0..self.len()).map(|row| &self[row])
    }

    /// All the rows' ids, end to end.
    pub fn ids(&self) -> &[u32] {
        &self.ids
    }

    /// Where each row starts in [`Self::ids`], and then where the last one ends.
    pub fn starts(&self) -> &[usize] {
        &self.starts
    }
}

impl Index<usize> for Batch {
    type Output = [u32];

    fn index(&self, row: usize) -> &[u32] {
        &self.ids[self.starts[row]..self.starts[row + 1]]
    }
}
