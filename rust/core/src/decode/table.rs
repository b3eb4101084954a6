//! Each id's decoded bytes, so that decoding is one fixed-width copy an id.
//!
//! It stands in for a chain that rewrites each token on its own and then joins them, as text, as
//! byte-level tokens or with byte fallback. Steps after the join run on the whole text, as ever.
//!
//! An entry is 16 bytes. The last is a tag: flags, and the length of the bytes that come before.
//! Longer tokens are in a pool, and their entries hold a start and an end there.

use super::bytes::{fallback_byte, push_unspelled, run_tokens};
use super::chain::{Chain, Step};
use super::rewrite::{Place, check_size};
use super::{Decodes, Lookup};
use crate::limits::{MAX_TOKEN_BYTES, MAX_VOCAB_BYTES};
use crate::{Result, Span};

const WIDTH: usize = 16;
const TAG: usize = WIDTH - 1;
const LENGTH: u8 = 0x0F;
const POOLED: u8 = 0x10;
const SPECIAL: u8 = 0x20;

/// Ids whose bytes are gathered on the stack at a time, where there is room to copy too much.
const BLOCK: usize = 64;
type Block = [u8; (BLOCK + 1) * WIDTH];

#[derive(Clone, Copy, Default)]
#[repr(align(16))]
struct Entry([u8; WIDTH]);

#[derive(Clone, Copy, PartialEq)]
enum Join {
    Text,
    ByteLevel,
    ByteFallback,
}

pub(super) struct Table {
    /// By id. Ids far past the number of tokens are worked out when they come.
    entries: Vec<Entry>,
    pool: Vec<u8>,
    /// By id.
    kinds: Vec<Kind>,
    join: Join,
    /// The number of steps before the join.
    rewrites: usize,
    /// The first step after the join.
    rest: usize,
    special_places: Place,
    /// Whether an empty token can end a run of fallback bytes, which the bytes wouldn't show.
    has_empty: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Missing,
    Text,
    FallbackByte,
}

impl Table {
    /// Gives nothing if the chain has another shape, or fails on some token.
    pub fn new(chain: &Chain, tokenizer: &dyn Decodes) -> Option<Self> {
        let rewrites = chain
            .steps
            .iter()
            .take_while(|step| matches!(step, Step::Each(_)))
            .count();
        let (join, joining_steps) = match chain.steps[rewrites..] {
            [] => (Join::Text, 0),
            [Step::Fuse, ..] => (Join::Text, 1),
            [Step::ByteLevel, ..] => (Join::ByteLevel, 1),
            [Step::ByteFallback] => (Join::ByteFallback, 1),
            [Step::ByteFallback, Step::Fuse, ..] => (Join::ByteFallback, 2),
            _ => return None,
        };
        let places = || {
            chain.steps[..rewrites]
                .iter()
                .filter_map(Step::rewrite)
                .map(|r| r.special_places())
        };
        let mut table = Self {
            entries: Vec::new(),
            pool: Vec::new(),
            kinds: Vec::new(),
            join,
            rewrites,
            rest: rewrites + joining_steps,
            special_places: Place {
                first: places().any(|p| p.first),
                last: places().any(|p| p.last),
            },
            has_empty: false,
        };
        let spec = tokenizer.spec();
        let ids = spec.model.vocab().iter().map(|(_, id)| id);
        let ids = ids.chain(spec.added_tokens.iter().map(|(id, _)| id));
        let bound = 2 * (spec.model.vocab().len() + spec.added_tokens.iter().len());
        let count = ids
            .filter(|&id| (id as usize) < bound)
            .max()
            .map_or(0, |id| id + 1);
        table.entries.reserve_exact(count as usize);
        let mut bytes = Vec::new();
        for id in 0..count {
            bytes.clear();
            let token = tokenizer.id_to_token(id).ok()?;
            let piece = |token| table.push_piece(chain, token, Place::default(), &mut bytes);
            let kind = token.map_or(Ok(Kind::Missing), piece).ok()?;
            table.add(
                &bytes,
                kind,
                token.is_some_and(|token| spec.added_tokens.is_special(token)),
            );
            // A decoder that inflates tokens is left to the chain, which stores none of them.
            if bytes.len() > 2 * MAX_TOKEN_BYTES || table.pool.len() > MAX_VOCAB_BYTES {
                return None;
            }
        }
        Some(table)
    }

    fn add(&mut self, bytes: &[u8], kind: Kind, is_special: bool) {
        let mut entry = [0; WIDTH];
        if bytes.len() < WIDTH {
            entry[..bytes.len()].copy_from_slice(bytes);
            entry[TAG] = bytes.len() as u8;
        } else {
            let span = Span::new(self.pool.len(), self.pool.len() + bytes.len());
            entry[..size_of::<Span>()].copy_from_slice(bytemuck::bytes_of(&span));
            entry[TAG] = POOLED;
            self.pool.extend_from_slice(bytes);
        }
        entry[TAG] |= if is_special { SPECIAL } else { 0 };
        self.entries.push(Entry(entry));
        self.kinds.push(kind);
        self.has_empty |= kind == Kind::Text && bytes.is_empty();
    }

    /// Appends what the chain makes of one token, up to the join.
    fn push_piece(
        &self,
        chain: &Chain,
        token: &str,
        place: Place,
        out: &mut Vec<u8>,
    ) -> Result<Kind> {
        let mut rewrites = chain.steps[..self.rewrites]
            .iter()
            .filter_map(Step::rewrite);
        let token =
            rewrites.try_fold(token.into(), |token, rewrite| rewrite.apply(token, place))?;
        match (self.join, fallback_byte(&token)) {
            (Join::ByteFallback, Some(byte)) => {
                out.push(byte);
                return Ok(Kind::FallbackByte);
            }
            (Join::ByteLevel, _) => push_unspelled(&token, out),
            _ => out.extend_from_slice(token.as_bytes()),
        }
        Ok(Kind::Text)
    }

    /// Appends the bytes of any one id that is neither first nor last.
    fn push_id(
        &self,
        chain: &Chain,
        lookup: Lookup<'_>,
        id: u32,
        out: &mut Vec<u8>,
    ) -> Result<Kind> {
        let Some(Entry(entry)) = self.entries.get(id as usize) else {
            let piece = |token| self.push_piece(chain, token, Place::default(), out);
            return lookup.token(id)?.map_or(Ok(Kind::Missing), piece);
        };
        if lookup.skip_special && entry[TAG] & SPECIAL != 0 {
            return Ok(Kind::Missing);
        }
        out.extend_from_slice(if entry[TAG] & POOLED == 0 {
            &entry[..usize::from(entry[TAG] & LENGTH)]
        } else {
            &self.pool[bytemuck::pod_read_unaligned::<Span>(&entry[..size_of::<Span>()]).range()]
        });
        Ok(self.kinds[id as usize])
    }

    /// Appends the bytes of leading ids while one copy each will do, and gives the ids left.
    #[inline]
    fn push_short<'a>(
        &self,
        ids: &'a [u32],
        skip_special: bool,
        block: &mut Block,
        out: &mut Vec<u8>,
    ) -> &'a [u32] {
        let skipped = if skip_special { SPECIAL } else { 0 };
        let mut done = 0;
        for ids in ids.chunks(BLOCK) {
            let (mut filled, goal) = (0, done + ids.len());
            for &id in ids {
                let entry = self
                    .entries
                    .get(id as usize)
                    .filter(|entry| entry.0[TAG] & POOLED == 0);
                let Some(Entry(entry)) = entry else { break };
                // The remainder changes nothing, and spares a bounds check.
                block[filled % (BLOCK * WIDTH)..][..WIDTH].copy_from_slice(entry);
                filled += usize::from(entry[TAG] & LENGTH) * usize::from(entry[TAG] & skipped == 0);
                done += 1;
            }
            out.extend_from_slice(&block[..filled]);
            if done < goal {
                break;
            }
        }
        &ids[done..]
    }

    pub fn decode(&self, chain: &Chain, lookup: Lookup<'_>, ids: &[u32]) -> Result<String> {
        let parts = self.split(lookup, ids)?;
        let mut bytes = Vec::with_capacity(ids.len() * 6);
        let mut is_tabled = true;
        if let Some((token, place)) = parts.first {
            self.push_piece(chain, token, place, &mut bytes)?;
        }
        let (mut left, block) = (parts.middle, &mut [0; size_of::<Block>()]);
        while let [id, rest @ ..] = self.push_short(left, lookup.skip_special, block, &mut bytes) {
            self.push_id(chain, lookup, *id, &mut bytes)?;
            if self.rewrites > 0 {
                // The chain holds a rewrite's output to the limit.
                check_size(bytes.len())?;
            }
            is_tabled &= (*id as usize) < self.entries.len();
            left = rest;
        }
        if let Some((token, place)) = parts.last {
            self.push_piece(chain, token, place, &mut bytes)?;
        }

        // Other tokens are whole characters, so if the whole is valid then so is each run of
        // fallback bytes, unless all that parts two runs is an empty token.
        let text = match (simdutf8::basic::from_utf8(&bytes), self.join) {
            (Ok(text), Join::Text | Join::ByteLevel) => text.into(),
            (Ok(text), Join::ByteFallback) if is_tabled && !self.has_empty => text.into(),
            (_, Join::ByteFallback) => self.decode_by_runs(chain, lookup, &parts)?.into(),
            (Err(_), _) => String::from_utf8_lossy(&bytes),
        };
        if self.rest == chain.steps.len() {
            return Ok(text.into_owned());
        }
        chain.decode_from(self.rest, vec![text])
    }

    /// Joins with byte fallback, checking each run of bytes on its own.
    fn decode_by_runs(
        &self,
        chain: &Chain,
        lookup: Lookup<'_>,
        parts: &Parts<'_>,
    ) -> Result<String> {
        let (mut text, mut bytes, mut run) = (String::new(), Vec::new(), 0);
        let mut settle = |kind: Kind, bytes: &mut Vec<u8>| match kind {
            Kind::Missing => {}
            Kind::FallbackByte => run = bytes.len(),
            Kind::Text => {
                text.extend(run_tokens(&bytes[..run]));
                text.push_str(&String::from_utf8_lossy(&bytes[run..]));
                bytes.clear();
                run = 0;
            }
        };
        if let Some((token, place)) = parts.first {
            settle(
                self.push_piece(chain, token, place, &mut bytes)?,
                &mut bytes,
            );
        }
        for &id in parts.middle {
            settle(self.push_id(chain, lookup, id, &mut bytes)?, &mut bytes);
        }
        if let Some((token, place)) = parts.last {
            settle(
                self.push_piece(chain, token, place, &mut bytes)?,
                &mut bytes,
            );
        }
        settle(Kind::Text, &mut bytes);
        Ok(text)
    }

    /// Sets apart the first and the last token, if the chain treats them differently.
    fn split<'a>(&self, lookup: Lookup<'a>, mut middle: &'a [u32]) -> Result<Parts<'a>> {
        let (mut first, mut last) = (None, None);
        let Place {
            first: takes_first,
            last: takes_last,
        } = self.special_places;
        while takes_first
            && first.is_none()
            && let Some(&id) = middle.split_off_first()
        {
            first = lookup.token(id)?;
        }
        while takes_last
            && last.is_none()
            && let Some(&id) = middle.split_off_last()
        {
            last = lookup.token(id)?;
        }
        Ok(Parts {
            first: first.map(|token| {
                (
                    token,
                    Place {
                        first: true,
                        last: last.is_none(),
                    },
                )
            }),
            middle,
            last: last.map(|token| {
                (
                    token,
                    Place {
                        first: false,
                        last: true,
                    },
                )
            }),
        })
    }
}

struct Parts<'a> {
    first: Option<(&'a str, Place)>,
    middle: &'a [u32],
    last: Option<(&'a str, Place)>,
}
