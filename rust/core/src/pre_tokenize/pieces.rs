//! Running steps on a text.

use super::{Step, scripts, split};
use crate::normalize::rewritten::{char_starts, push_rewritten};
use crate::normalize::simple::spell_bytes;
use crate::scan;
use crate::simd::ByteSet;
use crate::spec::{Custom, CustomPreTokenizer, Piece};
use crate::text::rewrite::{Layers, Rewriter};
use crate::{Result, Span};

/// A text's pieces, none of them empty, and the buffers to cut them further.
#[derive(Default)]
pub(crate) struct Pieces {
    spans: Vec<Span>,
    layers: Layers,
    previous: Vec<Span>,
    scanner: scan::Buffers,
}

impl Pieces {
    /// Spans of `layers.text(base)`.
    #[inline(always)]
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    #[inline(always)]
    pub fn layers(&self) -> &Layers {
        &self.layers
    }

    /// Starts again from one piece of `len` bytes.
    pub fn reset(&mut self, len: usize, tracks: bool) {
        self.layers.reset(tracks);
        self.spans.clear();
        self.spans.extend((len > 0).then_some(Span::new(0, len)));
    }

    /// The first `leading` bytes of `base` come from the first character of the original text.
    pub fn run(&mut self, steps: &[Step], base: &str, leading: usize) -> Result<()> {
        let run = |step| self.run_step(step, base, leading);
        steps.iter().try_for_each(run)
    }

    fn run_step(&mut self, step: &Step, base: &str, leading: usize) -> Result<()> {
        let text = self.layers.text(base);
        if step.is_idle_in(text) {
            return Ok(());
        }
        std::mem::swap(&mut self.spans, &mut self.previous);
        self.spans.clear();
        let mut pieces = self.previous.iter().copied();
        let out = &mut self.spans;
        match *step {
            Step::Scan(family) => {
                pieces.for_each(|piece| family.split(text, piece, &mut self.scanner, out))
            }
            Step::Compiled(ref compiled) => {
                let splitter = compiled.splitter();
                if compiled.is_better_scanned(text.len(), self.previous.len())
                    || splitter.split(text, &self.previous, out).is_none()
                {
                    out.append(&mut self.previous);
                    self.run(compiled.steps(), base, leading)?;
                }
            }
            Step::Split(ref split) => pieces.try_for_each(|piece| split.apply(text, piece, out))?,
            Step::Scripts => scripts::split(text, &self.previous, out),
            Step::FixedLength(length) => {
                pieces.for_each(|piece| split::evenly(text, piece, length, out))
            }
            Step::Prefix {
                prefix,
                alias,
                only_first,
            } => {
                let limit = match (only_first, leading) {
                    (false, _) => usize::MAX,
                    (true, 0) => 0,
                    (true, _) => self.layers.map_prefix(leading),
                };
                self.rewrite(base, |out, piece| {
                    let start = piece.start as usize;
                    if start < limit && !out.input()[start..].starts_with([prefix, alias]) {
                        out.keep_to(start);
                        out.push_char(prefix, start);
                    }
                })?;
            }
            Step::Mark(marker) => self.rewrite(base, |out, piece| {
                for at in memchr::memchr_iter(b' ', &out.input().as_bytes()[piece.range()]) {
                    let at = piece.start as usize + at;
                    out.replace(at..at + 1, marker.encode_utf8(&mut [0; 4]));
                }
            })?,
            Step::SpellBytes => self.rewrite(base, |out, piece| spell_bytes(out, piece.range()))?,
            Step::SpellBeyondAscii => self.spell_beyond_ascii(base)?,
            Step::SpellAscii => self.rewrite(base, |out, piece| {
                let bytes = out.input().as_bytes();
                for at in piece.range().filter(|&at| bytes[at].is_ascii()) {
                    spell_bytes(out, at..at + 1);
                }
            })?,
            Step::Custom(ref custom) => self.run_custom(custom, base)?,
        }
        Ok(())
    }

    fn rewrite(&mut self, base: &str, mut edit: impl FnMut(&mut Rewriter<'_>, Span)) -> Result<()> {
        self.layers.rewrite(base, |out| {
            for &piece in &self.previous {
                let start = out.position_of(piece.start as usize);
                edit(out, piece);
                self.spans
                    .push(Span::new(start, out.position_of(piece.end as usize)));
            }
        })
    }

    /// Most pieces are all ASCII, and only move along.
    fn spell_beyond_ascii(&mut self, base: &str) -> Result<()> {
        const BEYOND: ByteSet = ByteSet::EMPTY.with(0x80, 0xFF);
        let mut pieces = self.previous.as_slice();
        self.layers.rewrite(base, |out| {
            while let Some(first) = pieces.first() {
                let from = first.start as usize;
                let next = BEYOND.find(out.input().as_bytes(), from);
                let plain = Span::take_before(&mut pieces, next);
                let shift = (out.position_of(from) - from) as u32;
                self.spans
                    .extend(plain.iter().map(|piece| piece.shifted(shift)));
                if let Some(piece) = pieces.split_off_first() {
                    let start = out.position_of(piece.start as usize);
                    for (at, character) in out.input()[piece.range()].char_indices() {
                        let at = piece.start as usize + at;
                        if !character.is_ascii() {
                            spell_bytes(out, at..at + character.len_utf8());
                        }
                    }
                    self.spans
                        .push(Span::new(start, out.position_of(piece.end as usize)));
                }
            }
        })
    }

    fn run_custom(&mut self, custom: &Custom<dyn CustomPreTokenizer>, base: &str) -> Result<()> {
        self.layers.try_rewrite(base, |out| {
            let ranges = self.previous.iter().map(|piece| piece.range());
            let texts = Vec::from_iter(ranges.clone().map(|range| &out.input()[range]));
            let starts = Vec::from_iter(ranges.map(|range| char_starts(out.input(), range)));
            out.skip_to(out.input().len());
            for Piece { input, content } in custom.0.pre_tokenize(&texts)? {
                let start = out.written();
                push_rewritten(out, &content, starts.get(input).map_or(&[], Vec::as_slice))?;
                self.spans
                    .extend((out.written() > start).then(|| Span::new(start, out.written())));
            }
            Ok(())
        })
    }
}
