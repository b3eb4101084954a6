//! Joining encodings end to end.

use super::Encoding;
use super::encoding::shifted;
use super::overflow::Tally;
use crate::{Error, Result};

/// See [`Encoding::merge`].
pub(super) fn merge(
    parts: impl IntoIterator<Item = Encoding>,
    growing_offsets: bool,
) -> Result<Encoding> {
    let mut parts = parts.into_iter();
    let mut whole = parts.next().unwrap_or_default();
    for part in parts {
        tally_pairings(&whole, &part, &mut Tally::default())?;
        append(&mut whole, &part, growing_offsets)?;
    }
    Ok(whole)
}

/// The windows that joining gives, besides `earlier` with `other`, in the reference's order.
fn pairings<'a>(
    earlier: &'a Encoding,
    other: &'a Encoding,
) -> impl Iterator<Item = (&'a Encoding, &'a Encoding)> {
    let rights = move || std::iter::once(other).chain(&other.overflowing);
    let cut_left = earlier
        .overflowing
        .iter()
        .flat_map(move |left| rights().map(move |right| (left, right)));
    cut_left.chain(other.overflowing.iter().map(move |right| (earlier, right)))
}

fn tally_pairings(earlier: &Encoding, other: &Encoding, tally: &mut Tally) -> Result<()> {
    pairings(earlier, other).try_for_each(|(left, right)| {
        tally.add_window(left.len() + right.len())?;
        tally_pairings(left, right, tally)
    })
}

/// A window is joined as a whole encoding is, so windows get overflow of their own.
fn append(earlier: &mut Encoding, other: &Encoding, growing_offsets: bool) -> Result<()> {
    if other.overflowing.is_empty() {
        earlier
            .overflowing
            .iter_mut()
            .try_for_each(|left| append(left, other, growing_offsets))?;
    } else {
        let join = |(left, right): (&Encoding, &Encoding)| {
            let mut window = left.clone();
            append(&mut window, right, growing_offsets).map(|()| window)
        };
        earlier.overflowing = pairings(earlier, other).map(join).collect::<Result<_>>()?;
    }
    let start = earlier.len();
    let last_end = earlier.offsets.last().map_or(0, |span| span.end);
    earlier.sequences.extend(
        other
            .sequences
            .iter()
            .map(|(&id, range)| (id, shifted(range, start))),
    );
    earlier.push_tokens(other, 0..other.len());
    if growing_offsets {
        for span in &mut earlier.offsets[start..] {
            span.start
                .max(span.end)
                .checked_add(last_end)
                .ok_or_else(|| {
                    Error::invalid("the merged offsets don't fit in 32 bits; merge fewer encodings")
                })?;
            *span = span.shifted(last_end);
        }
    }
    Ok(())
}
