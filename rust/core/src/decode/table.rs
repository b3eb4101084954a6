//! Each id's decoded bytes, so that decoding is one fixed-width copy an id.
//!
//! It stands in for a chain that rewrites each token on its own and then joins them, as text, as
//! byte-level tokens or with byte fallback. Steps after the join run on the whole text, as ever.
//!
//! An entry is 16 bytes. The last is a tag: flags, and the length of the bytes that come before.
//! Longer tokens are in a pool, and their entries hold a start and an end there.

use std::borrow::Cow;

use super::Lookup;
use super::budget::OutputBudget;
use super::bytes::run_tokens;
use super::chain::DecodeStep;
use super::piece::{self, DecodedKind};
use super::rewrite::TokenPlace;
use crate::limits::{MAX_TEXT_BYTES, MAX_VOCAB_BYTES};
use crate::{Result, Span};

const WIDTH: usize = 16;
const TAG: usize = WIDTH - 1;
const LENGTH: u8 = 0x0F;
const POOLED: u8 = 0x10;
const SPECIAL: u8 = 0x20;

/// Ids whose bytes are gathered on the stack at a time, where there is room to copy too much.
const BLOCK: usize = 64;
type CopyBlock = [u8; (BLOCK + 1) * WIDTH];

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
    kinds: Vec<DecodedKind>,
    join: Join,
    /// The first step after the join.
    rest: usize,
    /// Whether an empty token can end a run of fallback bytes, which the bytes wouldn't show.
    has_empty: bool,
}

impl Table {
    /// Gives nothing if the chain has another shape, or fails on or inflates some token.
    pub fn new(lookup: Lookup<'_>) -> Option<Self> {
        let lookup = lookup.keeping_special();
        let steps = lookup.chain().steps();
        let rewrites = steps.iter().map_while(DecodeStep::rewrite).count();
        let (join, joining_steps) = match steps[rewrites..] {
            [] => (Join::Text, 0),
            [DecodeStep::Fuse, ..] => (Join::Text, 1),
            [DecodeStep::ByteLevel, ..] => (Join::ByteLevel, 1),
            [DecodeStep::ByteFallback] => (Join::ByteFallback, 1),
            [DecodeStep::ByteFallback, DecodeStep::Fuse, ..] => (Join::ByteFallback, 2),
            _ => return None,
        };
        let bound = 2 * lookup.spec().vocab_size();
        let near_ids = lookup.ids().filter(|&id| (id as usize) < bound);
        let count = near_ids.max().map_or(0, |id| id + 1);
        let mut table = Self {
            entries: Vec::with_capacity(count as usize),
            pool: Vec::new(),
            kinds: Vec::with_capacity(count as usize),
            join,
            rest: rewrites + joining_steps,
            has_empty: false,
        };
        let steps = &steps[..table.rest];
        let mut bytes = Vec::new();
        for id in 0..count {
            bytes.clear();
            let kind = match lookup.token(id).ok()? {
                Some(token) => {
                    let budget = OutputBudget::share_of(&token);
                    piece::push(steps, token, TokenPlace::MIDDLE, budget, &mut bytes).ok()?
                }
                None => DecodedKind::Missing,
            };
            table.add(&bytes, kind, lookup.is_special(id).ok()?);
            if table.pool.len() > MAX_VOCAB_BYTES {
                return None;
            }
        }
        Some(table)
    }

    fn add(&mut self, bytes: &[u8], kind: DecodedKind, is_special: bool) {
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
        self.has_empty |= kind == DecodedKind::Text && bytes.is_empty();
    }

    /// Appends what the chain makes of one token, up to the join.
    fn push_token(
        &self,
        lookup: Lookup<'_>,
        token: Cow<'_, str>,
        place: TokenPlace,
        out: &mut Vec<u8>,
    ) -> Result<DecodedKind> {
        let budget = OutputBudget::for_tokens([&token]);
        let steps = &lookup.chain().steps()[..self.rest];
        piece::push(steps, token, place, budget, out)
    }

    /// Appends the bytes of any one id that is neither first nor last.
    #[inline]
    pub fn push_id(&self, lookup: Lookup<'_>, id: u32, out: &mut Vec<u8>) -> Result<DecodedKind> {
        let Some(Entry(entry)) = self.entries.get(id as usize) else {
            let push = |token| self.push_token(lookup, token, TokenPlace::MIDDLE, out);
            return lookup.token(id)?.map_or(Ok(DecodedKind::Missing), push);
        };
        if lookup.skips_special() && entry[TAG] & SPECIAL != 0 {
            return Ok(DecodedKind::Missing);
        }
        out.extend_from_slice(if entry[TAG] & POOLED == 0 {
            &entry[..usize::from(entry[TAG] & LENGTH)]
        } else {
            &self.pool[bytemuck::pod_read_unaligned::<Span>(&entry[..size_of::<Span>()]).range()]
        });
        Ok(self.kinds[id as usize])
    }

    /// The bytes of an id that is neither first nor last, if its entry has them all.
    #[inline]
    pub fn short_bytes(&self, id: u32, skip_special: bool) -> Option<&[u8]> {
        let Entry(entry) = self.entries.get(id as usize)?;
        let others = POOLED | if skip_special { SPECIAL } else { 0 };
        (entry[TAG] & others == 0).then(|| &entry[..usize::from(entry[TAG] & LENGTH)])
    }

    /// Appends the bytes of leading ids while one copy each will do, and gives the ids left.
    #[inline]
    fn push_short<'a>(
        &self,
        ids: &'a [u32],
        skip_special: bool,
        block: &mut CopyBlock,
        out: &mut Vec<u8>,
    ) -> &'a [u32] {
        let skipped = if skip_special { SPECIAL } else { 0 };
        let mut done = 0;
        for ids in ids.chunks(BLOCK) {
            let goal = done + ids.len();
            let mut filled = 0;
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

    pub fn decode(&self, lookup: Lookup<'_>, ids: &[u32]) -> Result<String> {
        let chain = lookup.chain();
        let parts = Parts::new(lookup, ids)?;
        let mut bytes = Vec::with_capacity(ids.len() * 6);
        if let Some(first) = &parts.first {
            self.push_token(lookup, first.clone(), parts.first_place, &mut bytes)?;
        }
        let block = &mut [0; size_of::<CopyBlock>()];
        let mut left = parts.middle;
        while let [id, rest @ ..] = self.push_short(left, lookup.skips_special(), block, &mut bytes)
        {
            // The table can't vouch for a token that it doesn't hold.
            if *id as usize >= self.entries.len() && lookup.token(*id)?.is_some() {
                return chain.decode(lookup.tokens(ids)?);
            }
            self.push_id(lookup, *id, &mut bytes)?;
            OutputBudget::for_bytes(MAX_TEXT_BYTES).check(bytes.len())?;
            left = rest;
        }
        if let Some(last) = &parts.last {
            self.push_token(lookup, last.clone(), TokenPlace::LAST, &mut bytes)?;
        }

        // Other tokens are whole characters, so if the whole is valid then so is each run of
        // fallback bytes, unless all that parts two runs is an empty token.
        let text = match (simdutf8::basic::from_utf8(&bytes), self.join) {
            (Ok(text), Join::Text | Join::ByteLevel) => text.into(),
            (Ok(text), Join::ByteFallback) if !self.has_empty => text.into(),
            (_, Join::ByteFallback) => self.decode_by_runs(lookup, parts)?.into(),
            (Err(_), _) => String::from_utf8_lossy(&bytes),
        };
        if self.rest == chain.steps().len() {
            return Ok(text.into_owned());
        }
        chain.decode_from(self.rest, vec![text])
    }

    /// Joins with byte fallback, checking each run of bytes on its own.
    fn decode_by_runs(&self, lookup: Lookup<'_>, parts: Parts<'_>) -> Result<String> {
        let mut text = String::new();
        let mut run = 0;
        let mut take_in = |kind: DecodedKind, bytes: &mut Vec<u8>| match kind {
            DecodedKind::Missing => {}
            DecodedKind::FallbackByte => run = bytes.len(),
            DecodedKind::Text => {
                text.extend(run_tokens(&bytes[..run]));
                text.push_str(&String::from_utf8_lossy(&bytes[run..]));
                bytes.clear();
                run = 0;
            }
        };
        let bytes = &mut Vec::new();
        if let Some(first) = parts.first {
            let kind = self.push_token(lookup, first, parts.first_place, bytes)?;
            take_in(kind, bytes);
        }
        for &id in parts.middle {
            take_in(self.push_id(lookup, id, bytes)?, bytes);
        }
        if let Some(last) = parts.last {
            let kind = self.push_token(lookup, last, TokenPlace::LAST, bytes)?;
            take_in(kind, bytes);
        }
        take_in(DecodedKind::Text, bytes);
        Ok(text)
    }
}

/// Some ids, with the first and the last token set apart if the chain treats them differently.
struct Parts<'a> {
    first: Option<Cow<'a, str>>,
    first_place: TokenPlace,
    middle: &'a [u32],
    last: Option<Cow<'a, str>>,
}

impl<'a> Parts<'a> {
    fn new(lookup: Lookup<'a>, mut middle: &'a [u32]) -> Result<Self> {
        let special_places = lookup.chain().special_places();
        let mut first = None;
        while special_places.first
            && first.is_none()
            && let Some(&id) = middle.split_off_first()
        {
            first = lookup.token(id)?;
        }
        let mut last = None;
        while special_places.last
            && last.is_none()
            && let Some(&id) = middle.split_off_last()
        {
            last = lookup.token(id)?;
        }
        let first_place = TokenPlace {
            first: true,
            last: last.is_none(),
        };
        Ok(Self {
            first,
            first_place,
            middle,
            last,
        })
    }
}
