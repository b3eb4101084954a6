//! Joining encodings end to end.

use super::Encoding;
use super::encoding::shifted;
use super::overflow::Tally;
use crate::{Error, Result};

impl Encoding {
    /// Joins encodings. The overflow holds every other way to pick one window from each. With
    /// `growing_offsets`, each one's offsets go on from where the last token before it ends.
    pub fn merge(parts: impl IntoIterator<Item = Self>, growing_offsets: bool) -> Result<Self> {
        let mut parts = parts.into_iter();
        let mut whole = parts.next().unwrap_or_default();
        for part in parts {
            whole.tally_pairings(&part, &mut Tally::default())?;
            whole.append(&part, growing_offsets)?;
        }
        Ok(whole)
    }

    /// The windows that joining gives, besides `self` with `other`, in the reference's order.
    fn pairings<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (&'a Self, &'a Self)> {
        let rights = move || std::iter::once(other).chain(&other.overflowing);
        let cut_left = self
            .overflowing
            .iter()
            .flat_map(move |left| rights().map(move |right| (left, right)));
        cut_left.chain(other.overflowing.iter().map(move |right| (self, right)))
    }

    fn tally_pairings(&self, other: &Self, tally: &mut Tally) -> Result<()> {
        self.pairings(other).try_for_each(|(left, right)| {
            tally.add_window(left.len() + right.len())?;
            left.tally_pairings(right, tally)
        })
    }

    /// A window is joined as a whole encoding is, so windows get overflow of their own.
    fn append(&mut self, other: &Self, growing_offsets: bool) -> Result<()> {
        if other.overflowing.is_empty() {
            self.overflowing
                .iter_mut()
                .try_for_each(|left| left.append(other, growing_offsets))?;
        } else {
            let join = |(left, right): (&Self, &Self)| {
                let mut window = left.clone();
                window.append(right, growing_offsets).map(|()| window)
            };
            self.overflowing = self.pairings(other).map(join).collect::<Result<_>>()?;
        }
        let start = self.len();
        let last_end = self.offsets.last().map_or(0, |span| span.end);
        self.sequences.extend(
            other
                .sequences
                .iter()
                .map(|(&id, range)| (id, shifted(range, start))),
        );
        self.push_tokens(other, 0..other.len());
        if growing_offsets {
            for span in &mut self.offsets[start..] {
                span.start
                    .max(span.end)
                    .checked_add(last_end)
                    .ok_or_else(|| {
                        Error::invalid(
                            "the merged offsets don't fit in 32 bits; merge fewer encodings",
                        )
                    })?;
                *span = span.shifted(last_end);
            }
        }
        Ok(())
    }
}
