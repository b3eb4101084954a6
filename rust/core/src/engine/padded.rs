//! Batches as rectangular arrays.

use std::iter::{once, repeat_n};

use super::call::{Call, Extent};
use crate::post::{Encoding, Row, padded_length};
use crate::spec::{Direction, Padding};
use crate::{Error, Input, Result};

/// What a padded batch holds besides the ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Columns {
    /// Each token's segment.
    pub type_ids: bool,
    /// Zero for padding, and otherwise one.
    pub attention_mask: bool,
    /// One for padding and for the template's tokens.
    pub special_tokens_mask: bool,
    /// Each token's place in its text.
    pub offsets: bool,
    /// Follows each input's row with a row for each window that truncation cut off.
    pub overflow: bool,
}

/// A batch in arrays of `rows` by `width`, row after row.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Padded {
    /// The number of rows.
    pub rows: usize,
    /// The tokens in each row, padding included.
    pub width: usize,
    /// Each token's id.
    pub ids: Vec<i64>,
    /// Each token's segment.
    pub type_ids: Option<Vec<i64>>,
    /// Zero for padding, and otherwise one.
    pub attention_mask: Option<Vec<i64>>,
    /// One for padding and for the template's tokens.
    pub special_tokens_mask: Option<Vec<i64>>,
    /// Two numbers for each token: its start and its end.
    pub offsets: Option<Vec<i64>>,
    /// For each row, the input that it came from. Given with overflow.
    pub overflow_to_sample_mapping: Option<Vec<i64>>,
}

pub fn encode(call: &Call<'_>, inputs: &[Input<'_>], columns: Columns) -> Result<Padded> {
    let options = call.options();
    if !columns.offsets && !columns.overflow {
        let rows = call.rows(inputs)?;
        let longest = rows.iter().map(Row::len).max().unwrap_or(0);
        return Grid::new(&rows, Row::len, longest, options.padding)?.fill(
            columns,
            Row::ids,
            |row, out| push_runs(row.type_id_runs(), out),
            |row, out| push_runs(row.special_runs(), out),
        );
    }
    let extent = match columns.overflow {
        true => Extent::Overflow,
        false => Extent::Offsets,
    };
    let encodings = call.encodings(inputs, extent)?;
    let longest = encodings.iter().map(Encoding::len).max().unwrap_or(0);
    let mut rows: Vec<&Encoding> = Vec::new();
    let mut samples = Vec::new();
    for (main, sample) in encodings.iter().zip(0..) {
        rows.extend(once(main).chain(main.overflowing()));
        samples.resize(rows.len(), sample);
    }
    let grid = Grid::new(&rows, |row| row.len(), longest, options.padding)?;
    let push_offsets =
        |row: &&Encoding, out: &mut _| push(bytemuck::cast_slice(row.offsets()), out);
    let offsets = || grid.array(2, 0, push_offsets);
    Ok(Padded {
        offsets: columns.offsets.then(offsets).transpose()?,
        overflow_to_sample_mapping: columns.overflow.then_some(samples),
        ..grid.fill(
            columns,
            |row| row.ids(),
            |row, out| push(row.type_ids(), out),
            |row, out| push(row.special_tokens_mask(), out),
        )?
    })
}

fn push(values: &[u32], out: &mut Vec<i64>) {
    out.extend(values.iter().map(|&value| i64::from(value)));
}

fn push_runs(runs: impl Iterator<Item = (u32, usize)>, out: &mut Vec<i64>) {
    runs.for_each(|(value, count)| out.extend(repeat_n(i64::from(value), count)));
}

/// Unpadded rows that padding brings to one width.
struct Grid<'a, R> {
    rows: &'a [R],
    len: fn(&R) -> usize,
    width: usize,
    padding: Option<&'a Padding>,
}

impl<'a, R> Grid<'a, R> {
    /// `longest` is the length of the longest main row.
    fn new(
        rows: &'a [R],
        len: fn(&R) -> usize,
        longest: usize,
        padding: Option<&'a Padding>,
    ) -> Result<Self> {
        let target =
            padding.map_or(Ok(0), |padding| padded_length(padding, longest, rows.len()))?;
        let mut widths = rows.iter().map(|row| len(row).max(target)).enumerate();
        let width = widths.next().map_or(target, |(_, width)| width);
        if let Some((row, other)) = widths.find(|&(_, other)| other != width) {
            let remedy = match padding {
                Some(_) => "truncate to the padding length, or pad to a greater one",
                None => "turn padding on, or use encode_flat",
            };
            return Err(Error::invalid(format!(
                "row 0 has {width} tokens and row {row} has {other}, so they don't make one \
                 array; {remedy}"
            )));
        }
        Ok(Self {
            rows,
            len,
            width,
            padding,
        })
    }

    fn fill(
        &self,
        columns: Columns,
        ids: impl Fn(&R) -> &[u32],
        push_type_ids: impl Fn(&R, &mut Vec<i64>),
        push_special: impl Fn(&R, &mut Vec<i64>),
    ) -> Result<Padded> {
        let (pad_id, pad_type_id) = self.padding.map_or((0, 0), |p| (p.pad_id, p.pad_type_id));
        let push_ones = |row: &R, out: &mut Vec<i64>| out.extend(repeat_n(1, (self.len)(row)));
        let type_ids = || self.array(1, pad_type_id, push_type_ids);
        let ones = || self.array(1, 0, push_ones);
        let special = || self.array(1, 1, push_special);
        Ok(Padded {
            rows: self.rows.len(),
            width: self.width,
            ids: self.array(1, pad_id, |row, out| push(ids(row), out))?,
            type_ids: columns.type_ids.then(type_ids).transpose()?,
            attention_mask: columns.attention_mask.then(ones).transpose()?,
            special_tokens_mask: columns.special_tokens_mask.then(special).transpose()?,
            ..Padded::default()
        })
    }

    /// An array of `depth` numbers a token, with `filler` for padding.
    fn array(
        &self,
        depth: usize,
        filler: u32,
        push_row: impl Fn(&R, &mut Vec<i64>),
    ) -> Result<Vec<i64>> {
        let rows = self.rows.len();
        let width = self.width;
        let mut array = Vec::new();
        array.try_reserve_exact(rows * width * depth).map_err(|_| {
            Error::limit(format!(
                "no memory for {rows} rows of {width} tokens; use smaller batches"
            ))
        })?;
        let pads_left = self.padding.map(|padding| padding.direction) == Some(Direction::Left);
        for row in self.rows {
            let end = array.len() + width * depth;
            if pads_left {
                array.resize(end - (self.len)(row) * depth, filler.into());
            }
            push_row(row, &mut array);
            array.resize(end, filler.into());
        }
        Ok(array)
    }
}
