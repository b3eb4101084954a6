//! Encoding a text in parts: one after another, from its end, or on several threads.
//!
//! Parts of about 32 KB keep every stage's buffers in the CPU's cache. They are also why keeping
//! 512 tokens of a megabyte costs little more than encoding those 512.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use super::cut_points::{CutPoint, CutPoints};
use super::pipeline::{Part, PartEnd, Scratch, Stages, with_scratch};
use super::plan::Plan;
use super::request::Request;
use crate::normalize::Alignment;
use crate::threads::{self, JOB_BYTES, OnExit};
use crate::words::{Detail, ScoreBefore, Tokens, Wanted, WordWriter};
use crate::{Result, Text};

/// A text of this many units is shared between threads.
pub const SHARED_TEXT: usize = 8 * JOB_BYTES;

/// One text to encode in parts.
pub struct LongText<'a> {
    plan: &'a Plan,
    text: Text<'a>,
    request: &'a Request<'a>,
}

/// How much of the text lies before a part.
#[derive(Default)]
struct Progress {
    chars: u32,
    words: u32,
}

impl Progress {
    /// Makes the tokens of a part, from `first` on, count from the start of the whole text.
    fn place(&mut self, start: CutPoint, end: PartEnd, first: usize, out: &mut Tokens) {
        self.words = self.words.saturating_sub(start.is_inside_piece.into());
        out.shift(first, self.chars, self.words);
        self.chars += end.chars;
        self.words += end.words;
    }
}

impl<'a> LongText<'a> {
    pub fn new(plan: &'a Plan, text: Text<'a>, request: &'a Request<'a>) -> Self {
        Self {
            plan,
            text,
            request,
        }
    }

    /// Adds at least the `wanted` tokens.
    #[inline(never)]
    pub fn encode(
        &self,
        wanted: Wanted,
        stages: &mut Stages,
        writer: &mut WordWriter<'_>,
    ) -> Result<()> {
        if wanted == Wanted::All {
            return self.encode_parts(wanted, stages, writer);
        }
        let first = writer.flushed()?.ids.len();
        writer.out().wanted = wanted;
        self.encode_parts(wanted, stages, writer)?;
        // A huge word has left a gap among the others.
        writer.flushed()?.keep_wanted(first);
        writer.out().wanted = Wanted::All;
        Ok(())
    }

    fn encode_parts(
        &self,
        wanted: Wanted,
        stages: &mut Stages,
        writer: &mut WordWriter<'_>,
    ) -> Result<()> {
        let len = self.text.len();
        match wanted {
            Wanted::First(count) if count < len => self.in_turn(Some(count), stages, writer),
            Wanted::Last(count) if self.tail(count, stages, writer)? => Ok(()),
            _ if len >= SHARED_TEXT && threads::threads_for(len / JOB_BYTES) > 1 => {
                self.on_threads(stages, writer)
            }
            _ => self.in_turn(None, stages, writer),
        }
    }

    fn part_end(&self, start: CutPoint, size: usize) -> CutPoint {
        CutPoints::new(self.plan).end_of_part(self.text, start.at, size)
    }

    fn part(&self, start: CutPoint, end: CutPoint) -> Part<'a> {
        Part::new(self.text.slice(start.at..end.at), start.at)
    }

    /// Encodes part after part, stopping once there are more tokens than `enough`.
    fn in_turn(
        &self,
        enough: Option<usize>,
        stages: &mut Stages,
        writer: &mut WordWriter<'_>,
    ) -> Result<()> {
        let first = match enough {
            Some(_) => writer.flushed()?.ids.len(),
            None => 0,
        };
        let mut start = CutPoint::START;
        let mut before = Progress::default();
        let mut score = 0.0;
        while start.at < self.text.len() {
            if start.at > 0 {
                threads::poll(self.request.interrupt)?;
            }
            let mut size = JOB_BYTES;
            if let Some(enough) = enough {
                let found = writer.flushed()?.ids.len() - first;
                let Some(missing) = enough.checked_sub(found) else {
                    break;
                };
                size = size.min(units_for(missing, start.at, found));
            }
            let part_first = writer.out().ids.len();
            let mut encode_to = |end: CutPoint| {
                let mut part = self.part(start, end);
                if start.is_inside_piece {
                    part.score = ScoreBefore::Known(score);
                }
                writer.out().truncate(part_first);
                stages.encode(self.plan, part, self.request, writer)
            };
            let mut end = self.part_end(start, size);
            let mut outcome = encode_to(end)?;
            // A lag runs on through the cut, so the rest goes in one part.
            if outcome.alignment == Alignment::Lagging && end.at < self.text.len() {
                end = CutPoint::end_of(self.text);
                outcome = encode_to(end)?;
            }
            before.place(start, outcome, part_first, writer.out());
            score = outcome.score;
            start = end;
        }
        Ok(())
    }

    /// Encodes ever longer tails until one has more tokens than `enough`. False if the text's
    /// start is needed after all: for words' numbers, a running score that decides a near
    /// tie, or a lag.
    fn tail(
        &self,
        enough: usize,
        stages: &mut Stages,
        writer: &mut WordWriter<'_>,
    ) -> Result<bool> {
        if self.request.detail == Detail::Words {
            return Ok(false);
        }
        let len = self.text.len();
        let first = writer.flushed()?.ids.len();
        let mut size = units_for(enough, 0, 0);
        while size < len / 2 {
            let start = CutPoints::new(self.plan).next(self.text, len - size);
            let mut part = self.part(start, CutPoint::end_of(self.text));
            let needs_score = AtomicBool::new(false);
            if start.is_inside_piece {
                part.score = ScoreBefore::Unknown(&needs_score);
            }
            stages.encode(self.plan, part, self.request, writer)?;
            let count = writer.flushed()?.ids.len() - first;
            if needs_score.into_inner() {
                writer.out().truncate(first);
                return Ok(false);
            } else if count > enough && self.request.detail == Detail::Ids {
                return Ok(true);
            } else if count > enough {
                let may_lag = self.may_lag_before(start, stages, writer)?;
                let out = writer.out();
                out.shift(first, self.text.slice(0..start.at).char_count() as u32, 0);
                if may_lag {
                    out.truncate(first);
                }
                return Ok(!may_lag);
            }
            writer.out().truncate(first);
            size = units_for(enough, len - start.at, count).max(size + size / 2);
        }
        Ok(false)
    }

    /// Whether the spans from `limit` on may lag. A lag begins only where the normalizer does: at
    /// the start of the text, or after an added token.
    fn may_lag_before(
        &self,
        limit: CutPoint,
        stages: &mut Stages,
        writer: &mut WordWriter<'_>,
    ) -> Result<bool> {
        let first = writer.out().ids.len();
        let mut start = CutPoint::START;
        while start.at < limit.at && self.plan.normalizer().may_lag() {
            let end = self.part_end(start, if start.at == 0 { 1 } else { 8 * JOB_BYTES });
            let part = self.part(start, end);
            if start.at == 0 || self.plan.added().raw().may_occur_in(part.text) {
                let outcome = stages.encode(self.plan, part, self.request, writer)?;
                writer.out().truncate(first);
                if outcome.alignment == Alignment::Lagging {
                    return Ok(true);
                }
            }
            start = end;
        }
        Ok(false)
    }

    fn on_threads(&self, stages: &mut Stages, writer: &mut WordWriter<'_>) -> Result<()> {
        let mut cuts = vec![CutPoint::START];
        while let Some(&start) = cuts.last().filter(|start| start.at < self.text.len()) {
            cuts.push(self.part_end(start, JOB_BYTES));
        }
        // Parts are begun in order, so the one that another waits for is always under way.
        let scores: Vec<OnceLock<f64>> = cuts.iter().map(|_| OnceLock::new()).collect();
        let carries_score = writer.runner().carried().is_some();
        let wanted = writer.out().wanted;
        let work = |nth: usize| {
            let _even_on_failure = OnExit(|| _ = scores[nth + 1].set(0.0));
            let mut part = self.part(cuts[nth], cuts[nth + 1]);
            if carries_score && cuts[nth].is_inside_piece {
                part.score = ScoreBefore::Awaited(&scores[nth]);
            }
            let mut tokens = Tokens {
                wanted,
                ..Tokens::default()
            };
            tokens.reserve(part.text.len() / 3, self.request.detail);
            let outcome = with_scratch(|Scratch { stages, words }| {
                let writer = &mut WordWriter::new(self.plan.words(), words, &mut tokens);
                let outcome = stages.encode(self.plan, part, self.request, writer)?;
                scores[nth + 1].get_or_init(|| outcome.score);
                writer.flush::<false>().map(|()| outcome)
            })?;
            Ok((cuts[nth], outcome, tokens))
        };
        let out = writer.flushed()?;
        let first = out.ids.len();
        let mut before = Progress::default();
        let mut lags = false;
        threads::run_in_order(cuts.len() - 1, self.request.interrupt, work, |done| {
            let (start, outcome, mut tokens) = done;
            before.place(start, outcome, 0, &mut tokens);
            out.append(tokens);
            lags |= outcome.alignment == Alignment::Lagging;
            Ok(())
        })?;
        if lags {
            out.truncate(first);
            return self.in_turn(None, stages, writer);
        }
        Ok(())
    }
}

/// A guess at the units of text that hold just over `tokens` tokens, given a sample.
fn units_for(tokens: usize, sample_units: usize, sample_tokens: usize) -> usize {
    let per_token = sample_units.max(1) as f64 / sample_tokens.max(1) as f64;
    (tokens as f64 * per_token * 1.125 + 32.0) as usize
}
