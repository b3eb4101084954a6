//! Which parts of which documents make up each row of a training set.
//!
//! The index holds no token: it takes 8 bytes for each document and 12 for each row.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ops::Range;

use brisktok_core::{Error, Result};

use crate::Shuffler;

/// Rows of a fixed length over shuffled documents.
pub struct RowIndex {
    row_length: u32,
    lengths: Vec<u32>,
    /// The documents that have tokens, with those of a row next to each other.
    order: Vec<u32>,
    rows: Vec<RowContent>,
}

/// `first` is a place in the order.
#[derive(Clone, Copy)]
enum RowContent {
    /// As many tokens as fit, after `skip` of the first document.
    Run { first: u32, skip: u32 },
    /// Of each of `count` documents, what is left after its full rows.
    Tails { first: u32, count: u32 },
}

/// Some tokens of a document.
#[derive(Debug, PartialEq)]
pub struct Segment {
    pub document: u32,
    pub tokens: Range<u32>,
}

impl RowIndex {
    /// Documents run on from one row to the next. A last row that isn't full is left out.
    pub fn end_to_end(lengths: Vec<u32>, row_length: NonZeroU32, seed: u64) -> Result<Self> {
        let mut index = Self::shuffled(lengths, row_length, &mut Shuffler::new(seed))?;
        let row_length = u64::from(index.row_length);
        let tokens: u64 = index.lengths.iter().map(|&length| u64::from(length)).sum();
        index.reserve_rows(tokens / row_length)?;
        let mut skip = 0;
        for (first, &document) in (0..).zip(&index.order) {
            let length = u64::from(index.lengths[document as usize]);
            while skip < length && (index.rows.len() as u64) < tokens / row_length {
                index.rows.push(RowContent::Run {
                    first,
                    skip: skip as u32,
                });
                skip += row_length;
            }
            skip = skip.saturating_sub(length);
        }
        Ok(index)
    }

    /// Only a document that is longer than a row is cut: into full rows, and a tail. The tails and
    /// the other documents are packed by best fit, the longest first.
    pub fn best_fit(lengths: Vec<u32>, row_length: NonZeroU32, seed: u64) -> Result<Self> {
        let mut shuffler = Shuffler::new(seed);
        let mut index = Self::shuffled(lengths, row_length, &mut shuffler)?;
        let row_length = index.row_length;
        let length = |document: u32| index.lengths[document as usize];
        let tail = |document: u32| length(document) % row_length;

        let longest = index.lengths.iter().map(|all| all % row_length).max();
        let longest = longest.unwrap_or(0);
        let shortfalls = index.order.iter().map(|&document| longest - tail(document));
        let shortfalls: Vec<_> = shortfalls.collect();
        let by_tail = grouped(&std::mem::take(&mut index.order), &shortfalls);
        drop(shortfalls);

        let mut bins = Bins::new(row_length);
        let mut bin_of = Vec::with_capacity(by_tail.items.len());
        for (shortfall, group) in (0..longest).zip(by_tail.groups()) {
            bin_of.extend(group.map(|_| bins.place(longest - shortfall)));
        }
        // Documents without a tail come last, in a group that is no row.
        bin_of.resize(by_tail.items.len(), bins.count);
        let by_bin = grouped(&by_tail.items, &bin_of);
        drop((by_tail, bin_of));

        let full_rows = index.lengths.iter().map(|all| u64::from(all / row_length));
        index.reserve_rows(full_rows.sum::<u64>() + u64::from(bins.count))?;
        let packed = by_bin.groups().take(bins.count as usize);
        index.rows.extend(packed.map(|group| RowContent::Tails {
            first: group.start,
            count: group.end - group.start,
        }));
        for (first, &document) in (0..).zip(&by_bin.items) {
            let full = 0..index.lengths[document as usize] / row_length;
            index.rows.extend(full.map(|row| RowContent::Run {
                first,
                skip: row * row_length,
            }));
        }
        index.order = by_bin.items;
        shuffler.shuffle(&mut index.rows);
        Ok(index)
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// What a row holds, in order. Any room after that is padding.
    pub fn segments(&self, row: usize) -> Option<Vec<Segment>> {
        let documents = |first: u32| {
            let following = self.order[first as usize..].iter();
            following.map(|&document| (document, self.lengths[document as usize]))
        };
        Some(match *self.rows.get(row)? {
            RowContent::Run { first, mut skip } => {
                let mut room = self.row_length;
                let segments = documents(first).map_while(|(document, length)| {
                    let start = std::mem::take(&mut skip);
                    let tokens = start..start + room.min(length - start);
                    room -= tokens.end - start;
                    (!tokens.is_empty()).then_some(Segment { document, tokens })
                });
                segments.collect()
            }
            RowContent::Tails { first, count } => documents(first)
                .take(count as usize)
                .map(|(document, length)| Segment {
                    document,
                    tokens: length - length % self.row_length..length,
                })
                .collect(),
        })
    }

    fn shuffled(lengths: Vec<u32>, row_length: NonZeroU32, random: &mut Shuffler) -> Result<Self> {
        let count = document_count(lengths.len())?;
        let mut order = Vec::with_capacity(lengths.len());
        order.extend((0..count).filter(|&document| lengths[document as usize] > 0));
        random.shuffle(&mut order);
        Ok(Self {
            row_length: row_length.get(),
            lengths,
            order,
            rows: Vec::new(),
        })
    }

    fn reserve_rows(&mut self, count: u64) -> Result<()> {
        let reserved = self.rows.try_reserve_exact(count as usize);
        reserved.map_err(|_| Error::limit(format!("no memory for {count} rows; make them longer")))
    }
}

/// Documents are numbered in 32 bits.
pub fn document_count(count: usize) -> Result<u32> {
    u32::try_from(count).map_err(|_| {
        let limit = u32::MAX;
        Error::limit(format!(
            "{count} documents are past the limit of {limit}; take a slice of them"
        ))
    })
}

/// The rows being filled by best fit.
struct Bins {
    capacity: u32,
    count: u32,
    /// Those that aren't full, by the room left in them.
    open: BTreeMap<u32, Vec<u32>>,
}

impl Bins {
    fn new(capacity: u32) -> Self {
        Self {
            capacity,
            count: 0,
            open: BTreeMap::new(),
        }
    }

    /// Puts an item where it leaves the least room, and returns that bin.
    fn place(&mut self, size: u32) -> u32 {
        let (room, bin) = self.take_tightest(size).unwrap_or_else(|| {
            self.count += 1;
            (self.capacity, self.count - 1)
        });
        if room > size {
            self.open.entry(room - size).or_default().push(bin);
        }
        bin
    }

    fn take_tightest(&mut self, size: u32) -> Option<(u32, u32)> {
        let (&room, bins) = self.open.range_mut(size..).next()?;
        let bin = bins.pop()?;
        if bins.is_empty() {
            self.open.remove(&room);
        }
        Some((room, bin))
    }
}

/// Items in order of a small key, and otherwise as they were.
struct Grouped {
    items: Vec<u32>,
    /// Where the items with each key end.
    ends: Vec<u32>,
}

impl Grouped {
    fn groups(&self) -> impl Iterator<Item = Range<u32>> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| start..end)
    }
}

/// A counting sort.
fn grouped(items: &[u32], keys: &[u32]) -> Grouped {
    let mut next = vec![0; keys.iter().max().map_or(0, |&key| key as usize + 1)];
    keys.iter().for_each(|&key| next[key as usize] += 1);
    let mut start = 0;
    for count in &mut next {
        start += std::mem::replace(count, start);
    }
    let mut sorted = vec![0; items.len()];
    for (&item, &key) in items.iter().zip(keys) {
        sorted[next[key as usize] as usize] = item;
        next[key as usize] += 1;
    }
    Grouped {
        items: sorted,
        ends: next,
    }
}

#[cfg(test)]
mod tests {
    use brisktok_core::testing::{scaled, seeded};

    use super::*;

    fn rows(index: &RowIndex) -> impl Iterator<Item = Vec<Segment>> {
        (0..index.row_count()).map(|row| index.segments(row).unwrap())
    }

    fn filled(row: &[Segment]) -> u32 {
        row.iter().map(|segment| segment.tokens.len() as u32).sum()
    }

    fn tokens(rows: impl Iterator<Item = Vec<Segment>>) -> Vec<(u32, u32)> {
        let each = |Segment { document, tokens }| tokens.map(move |token| (document, token));
        rows.flatten().flat_map(each).collect()
    }

    /// The number of rows by the textbook's best-fit decreasing.
    fn fewest_rows(lengths: &[u32], row_length: u32) -> usize {
        let mut tails: Vec<_> = lengths.iter().map(|length| length % row_length).collect();
        tails.sort_unstable();
        let mut rooms: Vec<u32> = Vec::new();
        for &tail in tails.iter().rev().filter(|&&tail| tail > 0) {
            match rooms.iter_mut().filter(|room| **room >= tail).min() {
                Some(room) => *room -= tail,
                None => rooms.push(row_length - tail),
            }
        }
        let full: u32 = lengths.iter().map(|length| length / row_length).sum();
        rooms.len() + full as usize
    }

    #[test]
    fn rows_hold_each_token_once() {
        let random = &mut seeded();
        for seed in 0..scaled(500) as u64 {
            let lengths: Vec<_> = (0..random.u32(..30)).map(|_| random.u32(..25)).collect();
            let size = random.u32(1..20);
            let row_length = NonZeroU32::new(size).unwrap();
            let whole = |&document: &u32| {
                (0..lengths[document as usize]).map(move |token| (document, token))
            };

            let index = RowIndex::end_to_end(lengths.clone(), row_length, seed).unwrap();
            let mut expected: Vec<_> = index.order.iter().flat_map(whole).collect();
            assert_eq!(expected.len() as u32, lengths.iter().sum::<u32>());
            expected.truncate(expected.len() / size as usize * size as usize);
            assert_eq!(tokens(rows(&index)), expected);
            assert!(rows(&index).all(|row| filled(&row) == size));

            let index = RowIndex::best_fit(lengths.clone(), row_length, seed).unwrap();
            let documents: Vec<_> = (0..lengths.len() as u32).collect();
            let mut found = tokens(rows(&index));
            found.sort_unstable();
            assert!(found.into_iter().eq(documents.iter().flat_map(whole)));
            assert!(rows(&index).all(|row| (1..=size).contains(&filled(&row))));
            for Segment { document, tokens } in rows(&index).flatten() {
                let length = lengths[document as usize];
                assert!(length > size || tokens == (0..length));
            }
            assert_eq!(index.row_count(), fewest_rows(&lengths, size));
        }
    }
}
