//! Padding.

use std::iter::repeat_n;

use super::overflow::Tally;
use super::{Encoding, Row};
use crate::limits::{MAX_PADDED_LENGTH, MAX_PADDED_TOKENS};
use crate::spec::{Direction, PadLength, Padding};
use crate::{Error, Result};

/// The length that `rows` rows are padded to, given the longest one's.
pub(crate) fn padded_length(padding: &Padding, longest: usize, rows: usize) -> Result<usize> {
    let (least, without_padding) = match padding.length {
        PadLength::BatchLongest => (longest, longest),
        PadLength::Fixed(length) => (length, 0),
    };
    let target = match padding.pad_to_multiple_of {
        Some(multiple @ 1..) => least
            .checked_next_multiple_of(multiple)
            .unwrap_or(usize::MAX),
        _ => least,
    };
    if target - without_padding > MAX_PADDED_LENGTH {
        return Err(Error::limit(format!(
            "the padding length {target} is past the limit of {MAX_PADDED_LENGTH}; lower the \
                 length or pad_to_multiple_of"
        )));
    }
    if target.saturating_mul(rows) > MAX_PADDED_TOKENS {
        return Err(Error::limit(format!(
            "{rows} rows padded to {target} tokens are past the limit of {MAX_PADDED_TOKENS} \
                 tokens; truncate them or use smaller batches"
        )));
    }
    Ok(target)
}

pub(super) fn pad_column<T: Clone>(column: &mut Vec<T>, value: T, count: usize, side: Direction) {
    column.reserve_exact(count);
    match side {
        Direction::Left => drop(column.splice(..0, repeat_n(value, count))),
        Direction::Right => column.extend(repeat_n(value, count)),
    }
}

/// Pads a batch and its overflow to one length. Only main rows count towards the longest.
pub(crate) fn pad_encodings(encodings: &mut [Encoding], padding: &Padding) -> Result<()> {
    let longest = encodings.iter().map(Encoding::len).max().unwrap_or(0);
    let windows = |encoding: &Encoding| 1 + encoding.overflowing().len();
    let target = padded_length(padding, longest, encodings.iter().map(windows).sum())?;
    for encoding in encodings {
        tally_padded(encoding, target, &mut Tally::default())?;
        encoding.pad_to(target, padding);
    }
    Ok(())
}

pub(crate) fn pad_rows(rows: &mut [Row], padding: &Padding) -> Result<()> {
    let longest = rows.iter().map(Row::len).max().unwrap_or(0);
    let target = padded_length(padding, longest, rows.len())?;
    rows.iter_mut().for_each(|row| row.pad_to(target, padding));
    Ok(())
}

fn tally_padded(encoding: &Encoding, target: usize, tally: &mut Tally) -> Result<()> {
    encoding.overflowing().iter().try_for_each(|window| {
        tally.add_window(window.len().max(target))?;
        tally_padded(window, target, tally)
    })
}
