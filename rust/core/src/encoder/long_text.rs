//! Encoding a text in parts: one after another, from its end, or on several threads.

use super::part::{Scratch, with_scratch};
use super::{Detail, Encoder, Request, Tokens, Wanted};
use crate::normalize::Alignment;
use crate::text::rewrite::check_size;
use crate::threads::{self, JOB_BYTES};
use crate::{Result, Text};

/// A text of this many units is shared between threads.
pub const SHARED_TEXT: usize = 8 * JOB_BYTES;

impl Encoder {
    /// Where a part of about `size` units from `start` ends.
    fn part_end(&self, text: Text<'_>, start: usize, size: usize, scratch: &mut Scratch) -> usize {
        if !self.cuts_texts || text.len() - start <= size.saturating_add(size / 2) {
            return text.len();
        }
        self.next_seam(text, start + size, &mut scratch.utf8)
    }

    /// Calls `work` with each part of about `size` units, and whether it follows a seam.
    #[inline]
    pub(super) fn for_each_part(
        &self,
        (text, size): (Text<'_>, usize),
        scratch: &mut Scratch,
        mut work: impl FnMut(Text<'_>, bool, &mut Scratch) -> Result<()>,
    ) -> Result<()> {
        let mut start = 0;
        while start < text.len() {
            let end = self.part_end(text, start, size, scratch);
            work(text.slice(start..end), start > 0, scratch)?;
            start = end;
        }
        Ok(())
    }

    pub(super) fn encode_text(
        &self,
        text: Text<'_>,
        request: Request<'_>,
        out: &mut Tokens,
    ) -> Result<()> {
        check_size(text.len())?;
        if request.detail == Detail::Ids {
            self.words.prime_if_short(text.len());
        }
        with_scratch(|scratch| match request.wanted {
            // Words are numbered from the start, and are wanted too seldom to be worth more code.
            _ if request.detail == Detail::Words || text.len() < 256 => self
                .encode_part(text, false, request, scratch, out)
                .map(drop),
            Wanted::Last(count) if request.detail == Detail::Ids => {
                self.encode_tail(text, count, request, scratch, out)
            }
            Wanted::First(count) if count < text.len() => {
                self.encode_in_turn(text, Some(count), request, scratch, out)
            }
            _ if text.len() >= SHARED_TEXT && threads::threads_for(text.len() / JOB_BYTES) > 1 => {
                self.encode_on_threads(text, request, scratch, out)
            }
            _ => self.encode_in_turn(text, None, request, scratch, out),
        })
    }

    /// Encodes part after part, stopping once there are more tokens than `enough`.
    fn encode_in_turn(
        &self,
        text: Text<'_>,
        enough: Option<usize>,
        request: Request<'_>,
        scratch: &mut Scratch,
        out: &mut Tokens,
    ) -> Result<()> {
        let (first, mut start, mut chars) = (out.ids.len(), 0, 0);
        while start < text.len() {
            if start > 0 {
                threads::poll(request.interrupt)?;
            }
            let part_first = out.ids.len();
            let size = match enough.map(|enough| enough.checked_sub(part_first - first)) {
                Some(None) => break,
                Some(Some(missing)) => units_for(missing, start, part_first - first).min(JOB_BYTES),
                None => JOB_BYTES,
            };
            let mut end = self.part_end(text, start, size, scratch);
            let outcome =
                self.encode_part(text.slice(start..end), start > 0, request, scratch, out)?;
            if outcome.alignment == Alignment::Lagging && end < text.len() {
                out.truncate(part_first);
                end = text.len();
                self.encode_part(text.slice(start..end), start > 0, request, scratch, out)?;
            }
            if chars > 0 {
                out.spans[part_first..]
                    .iter_mut()
                    .for_each(|span| *span = span.shifted(chars));
            }
            (start, chars) = (end, chars + outcome.chars as u32);
        }
        Ok(())
    }

    /// Encodes ever longer tails until one has more tokens than `enough`.
    fn encode_tail(
        &self,
        text: Text<'_>,
        enough: usize,
        request: Request<'_>,
        scratch: &mut Scratch,
        out: &mut Tokens,
    ) -> Result<()> {
        let first = out.ids.len();
        let mut size = units_for(enough, 0, 0);
        while self.cuts_texts && size < text.len() / 2 {
            let start = self.next_seam(text, text.len() - size, &mut scratch.utf8);
            self.encode_part(text.slice(start..text.len()), true, request, scratch, out)?;
            let count = out.ids.len() - first;
            if count > enough {
                return Ok(());
            }
            out.truncate(first);
            size = units_for(enough, text.len() - start, count).max(size + size / 2);
        }
        self.encode_in_turn(text, None, request, scratch, out)
    }

    fn encode_on_threads(
        &self,
        text: Text<'_>,
        request: Request<'_>,
        scratch: &mut Scratch,
        out: &mut Tokens,
    ) -> Result<()> {
        let mut bounds = vec![0];
        while let Some(&start) = bounds.last().filter(|&&start| start < text.len()) {
            bounds.push(self.part_end(text, start, JOB_BYTES, scratch));
        }
        let (first, mut chars, mut lags) = (out.ids.len(), 0, false);
        let work = |part: usize| {
            let (text, mut tokens) = (
                text.slice(bounds[part]..bounds[part + 1]),
                Tokens::default(),
            );
            tokens.reserve(text.len() / 3, request.detail);
            let outcome = with_scratch(|scratch| {
                self.encode_part(text, part > 0, request, scratch, &mut tokens)
            })?;
            Ok((tokens, outcome))
        };
        threads::run_in_order(
            bounds.len() - 1,
            request.interrupt,
            work,
            |(tokens, outcome)| {
                out.append(tokens, chars);
                chars += outcome.chars as u32;
                lags |= outcome.alignment == Alignment::Lagging;
                Ok(())
            },
        )?;
        if lags {
            out.truncate(first);
            return self.encode_in_turn(text, None, request, scratch, out);
        }
        Ok(())
    }
}

/// A guess at the units of text that hold just over `tokens` tokens, given a sample.
fn units_for(tokens: usize, sample_units: usize, sample_tokens: usize) -> usize {
    let per_token = sample_units.max(1) as f64 / sample_tokens.max(1) as f64;
    (tokens as f64 * per_token * 1.125 + 32.0) as usize
}
