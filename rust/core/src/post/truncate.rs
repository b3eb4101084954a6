//! How many tokens each sequence keeps, and the windows that the rest make.

use std::ops::Range;

use super::Encoding;
use super::overflow::Tally;
use crate::spec::{Direction, Truncation, TruncationStrategy};
use crate::words::Wanted;
use crate::{Error, Result};

/// A truncation whose `max_length` is what the special tokens leave for the text.
#[derive(Clone, Copy)]
pub(crate) struct TokenBudget(Truncation);

impl TokenBudget {
    pub fn new(truncation: Truncation, special_tokens: usize) -> Result<Self> {
        match truncation.max_length.checked_sub(special_tokens) {
            Some(max_length) => Ok(Self(Truncation {
                max_length,
                ..truncation
            })),
            None => Err(Error::invalid(format!(
                "Truncation error: max_length {} is less than the {special_tokens} special tokens \
                 that are added; raise it or pass add_special_tokens=False",
                truncation.max_length
            ))),
        }
    }

    /// Enough of a sequence to fill the room and to show that there is more.
    pub fn wanted(self) -> Wanted {
        match self.0.direction {
            Direction::Right => Wanted::First(self.0.max_length),
            Direction::Left => Wanted::Last(self.0.max_length),
        }
    }

    /// Whether [`Self::wanted`] gave too little to go by. When both sequences are over the budget,
    /// its odd token goes to the longer one, and only their full lengths tell which that is.
    pub fn needs_full_lengths(self, first: usize, second: usize) -> bool {
        let max_length = self.0.max_length;
        self.0.strategy == TruncationStrategy::LongestFirst
            && max_length % 2 == 1
            && first.min(second) > max_length
    }

    /// The tokens that each sequence keeps, given their lengths.
    pub fn kept(self, first: usize, second: Option<usize>) -> Result<[Range<usize>; 2]> {
        let [first_share, second_share] = self.shares(first, second)?;
        let kept = |len, share| main_window(len, share, self.0.stride, self.0.direction);
        Ok([
            kept(first, first_share)?,
            kept(second.unwrap_or(0), second_share)?,
        ])
    }

    /// Truncates the sequences, moving the rest to their overflow.
    pub fn cut(self, first: &mut Encoding, second: Option<&mut Encoding>) -> Result<()> {
        let shares = self.shares(first.len(), second.as_deref().map(Encoding::len))?;
        for (sequence, share) in std::iter::once(first).chain(second).zip(shares) {
            sequence.truncate(share, self.0.stride, self.0.direction)?;
        }
        Ok(())
    }

    /// The most tokens that each sequence may keep.
    fn shares(self, first: usize, second: Option<usize>) -> Result<[usize; 2]> {
        let budget = self.0.max_length;
        let is_pair = second.is_some();
        let second = second.unwrap_or(0);
        if budget == 0 || first + second <= budget {
            return Ok([budget; 2]);
        }
        let left_by = |other: usize| match budget.saturating_sub(other) {
            0 => Err(Error::invalid(format!(
                "Truncation error: Sequence to truncate too short to respect the provided \
                 max_length: the other sequence alone fills the room for {budget} tokens; raise \
                 max_length or use the strategy longest_first"
            ))),
            left => Ok(left),
        };
        match self.0.strategy {
            TruncationStrategy::LongestFirst => {
                let shorter = first.min(second).min(budget / 2);
                Ok(if first > second {
                    [budget - shorter, shorter]
                } else {
                    [shorter, budget - shorter]
                })
            }
            TruncationStrategy::OnlyFirst => Ok([left_by(second)?, second]),
            TruncationStrategy::OnlySecond if is_pair => Ok([first, left_by(first)?]),
            TruncationStrategy::OnlySecond => Err(Error::invalid(
                "Truncation error: Second sequence not provided, and the strategy is only_second; \
                 pass a pair or use another strategy",
            )),
        }
    }
}

/// Refuses a stride that is longer than what `special` tokens leave of `max_length`.
pub(crate) fn check_stride(truncation: &Truncation, special: usize) -> Result<()> {
    let max_length = truncation.max_length;
    let stride = truncation.stride;
    match max_length.checked_sub(special) {
        Some(room) if stride > room => Err(Error::invalid(format!(
            "tokenizer stride set to {stride}, but max_length {max_length} less {special} special \
             tokens leaves room for {room}; lower the stride or raise max_length"
        ))),
        _ => Ok(()),
    }
}

/// Up to `width` of `len` tokens, after skipping some at the end that truncation keeps.
fn window(len: usize, skipped: usize, width: usize, direction: Direction) -> Range<usize> {
    let reach = skipped + width.min(len - skipped);
    match direction {
        Direction::Right => skipped..reach,
        Direction::Left => len - reach..len - skipped,
    }
}

fn main_window(
    len: usize,
    width: usize,
    stride: usize,
    direction: Direction,
) -> Result<Range<usize>> {
    if (1..len).contains(&width) && stride >= width {
        return Err(Error::invalid(format!(
            "Truncation error: the stride {stride} must be less than the {width} tokens that the \
             sequence keeps; lower the stride or raise max_length"
        )));
    }
    Ok(window(len, 0, width, direction))
}

/// The main window of `len` tokens that don't fit in `width`, and then the other windows.
pub(super) fn overflow_windows(
    len: usize,
    width: usize,
    stride: usize,
    direction: Direction,
) -> Result<(Range<usize>, impl Iterator<Item = Range<usize>>)> {
    let main = main_window(len, width, stride, direction)?;
    let step = width - stride;
    let others = (1..=(len - width).div_ceil(step))
        .map(move |number| window(len, number * step, width, direction));
    let mut tally = Tally::default();
    for range in others.clone() {
        tally.add_window(range.len())?;
    }
    Ok((main, others))
}
