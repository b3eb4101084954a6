//! The pipeline itself, on one part of a text: added tokens, normalizer, pre-tokenizer, model.
//!
//! Text stays where it is. A stage that changes nothing copies nothing, and the pre-tokenizer's
//! pieces are spans. What becomes of the pieces is up to a [`Sink`], so that ids alone pay nothing
//! for offsets.

use std::cell::Cell;

use super::plan::Plan;
use super::request::Request;
use super::sinks::{IdSink, Sink, SpanSink};
use crate::added::Matching;
use crate::normalize::Alignment;
use crate::pre_tokenize::Pieces;
use crate::text::rewrite::{Layers, NOWHERE, check_size};
use crate::text::{CharIndex, WordList};
use crate::threads::JOB_BYTES;
use crate::words::{Detail, ScoreBefore, Tokens, WordBuffers, WordWriter};
use crate::{Result, Span, Text};

/// A whole text, or what lies between two of its cut points.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub text: Text<'a>,
    /// Where it starts in the whole, in the text's own units.
    pub start: usize,
    /// The score of a Unigram path that runs on from the part before.
    pub score: ScoreBefore<'a>,
}

impl<'a> Part<'a> {
    #[inline]
    pub fn new(text: Text<'a>, start: usize) -> Self {
        Self {
            text,
            start,
            score: ScoreBefore::default(),
        }
    }
}

/// What encoding a part says about the text after it.
#[derive(Clone, Copy, Default)]
pub struct PartEnd {
    /// Known only when spans are asked for.
    pub chars: u32,
    /// Known only when words are numbered.
    pub words: u32,
    pub score: f64,
    pub alignment: Alignment,
}

/// The buffers of the stages before the model.
#[derive(Default)]
pub struct Stages {
    utf8: Vec<u8>,
    normalized: Layers,
    pieces: Pieces,
    chars: CharIndex,
    /// The longest part that has been through them.
    most_bytes: usize,
}

/// Buffers that a thread reuses from text to text.
#[derive(Default)]
pub struct Scratch {
    pub stages: Stages,
    pub words: WordBuffers,
}

/// Lends the thread's buffers. A custom component that encodes in its turn gets fresh ones.
#[inline]
pub fn with_scratch<R>(work: impl FnOnce(&mut Scratch) -> R) -> R {
    thread_local!(static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) });
    let kept = SCRATCH.try_with(Cell::take).ok().flatten();
    let mut scratch = kept.unwrap_or_else(new_scratch);
    let result = work(&mut scratch);
    if scratch.stages.most_bytes <= 4 * JOB_BYTES {
        SCRATCH.try_with(|kept| kept.set(Some(scratch))).ok();
    }
    result
}

/// On its own, since it takes several pages of stack, which a caller would probe on every call.
#[cold]
#[inline(never)]
fn new_scratch() -> Box<Scratch> {
    Box::default()
}

impl Stages {
    /// Adds the tokens of `part`, with spans and words that count from its start. Ids alone may
    /// stay in the writer's queue.
    #[inline]
    pub fn encode(
        &mut self,
        plan: &Plan,
        part: Part<'_>,
        request: &Request<'_>,
        writer: &mut WordWriter<'_>,
    ) -> Result<PartEnd> {
        if request.detail > Detail::Ids {
            return self.encode_with_spans(plan, part, request, writer);
        }
        let mut sink = IdSink::new(writer, part.score);
        self.run(plan, part, request.matching, &mut sink)?;
        Ok(PartEnd {
            score: sink.score(),
            ..PartEnd::default()
        })
    }

    #[inline(never)]
    fn encode_with_spans(
        &mut self,
        plan: &Plan,
        part: Part<'_>,
        request: &Request<'_>,
        writer: &mut WordWriter<'_>,
    ) -> Result<PartEnd> {
        let first = writer.out().ids.len();
        let mut utf8 = std::mem::take(&mut self.utf8);
        let text = part.text.to_utf8(&mut utf8)?;
        let mut sink = SpanSink::new(plan, writer, part.score, request.detail);
        let converted = Part {
            text: text.into(),
            ..part
        };
        let alignment = self.run(plan, converted, request.matching, &mut sink)?;
        let words = sink.words();
        let score = sink.score();
        let out = writer.out();
        let chars = self.chars.convert(text, &mut out.spans[first..]) as u32;
        if !out.unmapped.is_empty() {
            place_unmapped(text, out);
        }
        self.utf8 = utf8;
        Ok(PartEnd {
            chars,
            words,
            score,
            alignment,
        })
    }

    /// Hands `sink` the added tokens of `part`, and the pieces of the text between them.
    #[inline]
    pub fn run<S: Sink>(
        &mut self,
        plan: &Plan,
        part: Part<'_>,
        matching: Matching<'_>,
        sink: &mut S,
    ) -> Result<Alignment> {
        let layers = &mut self.normalized;
        let pieces = &mut self.pieces;
        self.most_bytes = self.most_bytes.max(part.text.len());
        let text = part.text.to_utf8(&mut self.utf8)?;
        check_size(text.len())?;
        let mut alignment = Alignment::InStep;
        let in_whole = |span: Span| span.shifted(part.start as u32);
        let raw_tokens = plan.added().raw();
        let normalized_tokens = plan.added().normalized();
        raw_tokens.split(text, matching, in_whole, |outer, id| {
            let segment = &text[outer.range()];
            if let Some(id) = id {
                return sink.added(id, segment, outer);
            }
            let continues = outer.start == 0 && part.start > 0;
            let finds_start = plan.looks_for_start() && outer.start == 0 && !continues;
            let tracks = S::SPANS || finds_start;
            let segment_first = sink.spans().len();
            layers.reset(tracks || (matching.is_guarded() && !normalized_tokens.is_empty()));
            alignment = plan.normalizer().run(segment, continues, layers)?;
            let leading = match finds_start {
                true => layers.map_prefix(segment.ceil_char_boundary(1)),
                false => 0,
            };
            let normalized = layers.text(segment);
            let locate = |span: Span| {
                let mut spans = [span];
                map_back(layers, outer.start, &mut spans);
                in_whole(spans[0].widened_to_chars(text))
            };
            normalized_tokens.split(normalized, matching, locate, |inner, id| {
                let base = &normalized[inner.range()];
                if let Some(id) = id {
                    return sink.added(id, base, inner);
                }
                let first = sink.spans().len();
                pieces.reset(base.len(), tracks);
                let leading = leading.saturating_sub(inner.start as usize);
                pieces.run(plan.steps(), base, leading)?;
                sink.pieces(WordList::new(pieces.layers().text(base), pieces.spans()))?;
                if S::SPANS {
                    map_back(pieces.layers(), inner.start, &mut sink.spans()[first..]);
                }
                Ok(())
            })?;
            if S::SPANS {
                map_back(layers, outer.start, &mut sink.spans()[segment_first..]);
            }
            Ok(())
        })?;
        Ok(alignment)
    }
}

/// Maps spans back through `layers`, whose base text starts at `start` of the text before.
fn map_back(layers: &Layers, start: u32, spans: &mut [Span]) {
    if layers.depth() > 0 || start > 0 {
        layers.map_back(spans);
        for span in spans {
            if span.start == NOWHERE as u32 {
                span.start = 0;
            }
            *span = span.shifted(start);
        }
    }
}

/// Gives each unmapped span the characters that the reference makes of it.
#[cold]
fn place_unmapped(text: &str, out: &mut Tokens) {
    let mut char_of = Vec::new();
    for (nth, character) in text.chars().enumerate() {
        char_of.extend(std::iter::repeat_n(nth, character.len_utf8()));
    }
    char_of.push(text.chars().count());
    for (index, span) in out.unmapped.drain(..) {
        let start = span.start as usize;
        out.spans[index] = match char_of.get(span.end as usize) {
            _ if start >= text.len() => span,
            Some(&last) => Span::new(char_of[start], last),
            None => Span::new(char_of[start], char_of[start] + 2),
        };
    }
}
