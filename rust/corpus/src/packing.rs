//! Ids in the form that shards store.

use brisktok_core::{Engine, Flat, Options, Result};

/// How one job's ids are stored.
#[derive(Clone, Copy, Debug)]
pub struct Packing {
    end: Option<u32>,
    largest_id: u32,
}

/// Ids in the narrowest type that holds any that the job can give.
#[derive(Debug, PartialEq)]
pub enum Ids {
    U16(Vec<u16>),
    U32(Vec<u32>),
}

impl Packing {
    /// For batches encoded with `options`. `end` goes after each row.
    pub fn new(tokenizer: &Engine, options: &Options<'_>, end: Option<u32>) -> Result<Self> {
        let spec = tokenizer.spec();
        // A template's ids need not be in the vocabulary.
        let template = tokenizer.encode_flat(&["".into()], options, false)?.ids;
        let vocab = spec.model.vocab().iter().map(|(_, id)| id);
        let added = spec.added_tokens.iter().map(|(id, _)| id);
        let largest_id = vocab
            .chain(added)
            .chain(template)
            .chain(end)
            .max()
            .unwrap_or(0);
        Ok(Self { end, largest_id })
    }

    pub fn largest_id(self) -> u32 {
        self.largest_id
    }

    /// The ids end to end, and where each row starts.
    pub fn pack(self, flat: Flat) -> (Ids, Vec<i64>) {
        let ids = flat.ids;
        let mut starts: Vec<_> = flat.starts.iter().map(|&start| start as i64).collect();
        let ids = match (u16::try_from(self.largest_id), self.end) {
            (Ok(_), _) => Ids::U16(self.copy_rows(&ids, &mut starts, |id| id as u16)),
            (Err(_), Some(_)) => Ids::U32(self.copy_rows(&ids, &mut starts, |id| id)),
            (Err(_), None) => Ids::U32(ids),
        };
        (ids, starts)
    }

    /// Where rows of these lengths would start.
    pub fn starts(self, lengths: &[usize]) -> Vec<i64> {
        let ends = lengths.iter().scan(0, |total, length| {
            *total += *length as i64 + i64::from(self.end.is_some());
            Some(*total)
        });
        std::iter::once(0).chain(ends).collect()
    }

    fn copy_rows<T>(self, ids: &[u32], starts: &mut [i64], cast: impl Fn(u32) -> T) -> Vec<T> {
        let mut packed = Vec::with_capacity(ids.len() + starts.len());
        let mut from = 0;
        for next_start in starts.iter_mut().skip(1) {
            let to = *next_start as usize;
            packed.extend(ids[from..to].iter().map(|&id| cast(id)));
            packed.extend(self.end.map(&cast));
            (from, *next_start) = (to, packed.len() as i64);
        }
        packed
    }
}
