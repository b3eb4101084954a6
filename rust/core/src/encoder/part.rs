//! The pipeline itself, on one stretch of text: added tokens, normalizer, pre-tokenizer, model.

use std::cell::Cell;

use super::words::{Words, Workspace};
use super::{Detail, Encoder, Request, Tokens};
use crate::limits::MAX_ADDED_TEXT_BYTES;
use crate::normalize::Alignment;
use crate::pre_tokenize::Pieces;
use crate::text::CharIndex;
use crate::text::rewrite::{Layers, NOWHERE, check_size};
use crate::threads::JOB_BYTES;
use crate::{Error, Result, Span, Text};

/// Buffers that a thread reuses from text to text.
#[derive(Default)]
pub struct Scratch {
    pub utf8: Vec<u8>,
    pub stages: Stages,
    pub words: Workspace,
    chars: CharIndex,
    /// The longest stretch that has been through them.
    most_bytes: usize,
}

/// Lends the thread's buffers. A custom component that encodes in its turn gets fresh ones.
#[inline]
pub fn with_scratch<R>(work: impl FnOnce(&mut Scratch) -> R) -> R {
    thread_local!(static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) });
    let mut scratch = SCRATCH
        .try_with(Cell::take)
        .ok()
        .flatten()
        .unwrap_or_else(new_scratch);
    let result = work(&mut scratch);
    // The next borrower may have another tokenizer, and an idle thread must hold no table.
    scratch.words.reset();
    if scratch.most_bytes <= 4 * JOB_BYTES {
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

#[derive(Default)]
pub struct Stages {
    pub normalized: Layers,
    pub pieces: Pieces,
}

/// What encoding a stretch says about the text after it.
#[derive(Clone, Copy, Default)]
pub struct Outcome {
    /// Known only when spans are asked for.
    pub chars: usize,
    pub alignment: Alignment,
}

/// What the stages hand their results to.
trait Sink {
    /// Whether it has spans to be mapped back through the stages.
    const SPANS: bool = false;
    fn added(&mut self, id: u32, text: &str, span: Span) -> Result<()>;
    fn pieces(&mut self, text: &str, pieces: &[Span]) -> Result<()>;
    fn spans(&mut self) -> &mut [Span] {
        &mut []
    }
}

struct CollectIds<'a> {
    words: &'a Words,
    space: &'a mut Workspace,
    out: &'a mut Tokens,
}

impl Sink for CollectIds<'_> {
    fn added(&mut self, id: u32, _: &str, _: Span) -> Result<()> {
        self.words.add_id(id, self.space, self.out)
    }

    fn pieces(&mut self, text: &str, pieces: &[Span]) -> Result<()> {
        self.words
            .add_pieces::<false>((text, pieces), self.space, self.out)
    }
}

struct CollectSpans<'a> {
    encoder: &'a Encoder,
    space: &'a mut Workspace,
    /// The next word's number, if words are being numbered.
    word: Option<u32>,
    text_bytes: usize,
    out: &'a mut Tokens,
}

impl Sink for CollectSpans<'_> {
    const SPANS: bool = true;

    fn added(&mut self, id: u32, text: &str, span: Span) -> Result<()> {
        if self.needs_texts() {
            // Tokens that strip whitespace can overlap, and then their texts add up quadratically.
            self.text_bytes += text.len();
            if self.text_bytes > MAX_ADDED_TEXT_BYTES {
                return Err(Error::invalid(format!(
                    "the added tokens found in a text cover more than \
                     the limit of {MAX_ADDED_TEXT_BYTES} bytes; encode it in parts, or turn off \
                     rstrip on whitespace tokens"
                )));
            }
            self.out.texts.push((self.out.ids.len(), text.into()));
        }
        self.out.ids.push(id);
        self.out.spans.push(span);
        self.out.words.extend(self.word);
        self.word = self.word.map(|word| word + 1);
        Ok(())
    }

    fn pieces(&mut self, text: &str, pieces: &[Span]) -> Result<()> {
        let first = self.out.ids.len();
        self.encoder
            .words
            .add_pieces::<true>((text, pieces), self.space, self.out)?;
        self.encoder.words.flush::<true>(self.space, self.out)?;
        self.describe(text, pieces, first);
        Ok(())
    }

    fn spans(&mut self) -> &mut [Span] {
        &mut self.out.spans
    }
}

impl CollectSpans<'_> {
    fn needs_texts(&self) -> bool {
        self.word.is_some() || self.encoder.trims_spans
    }

    /// Fills in what the word loop leaves out for the tokens from `first` on.
    fn describe(&mut self, text: &str, pieces: &[Span], first: usize) {
        let (speller, needs_texts) = (&self.encoder.words.speller, self.needs_texts());
        let Tokens {
            ids,
            spans,
            words,
            texts,
        } = &mut *self.out;
        let mut piece = 0;
        let mut piece_of = |span: Span| {
            piece += pieces[piece..]
                .iter()
                .take_while(|piece| piece.end <= span.start)
                .count();
            piece
        };
        if let Some(word) = &mut self.word {
            words.extend(
                spans[first..]
                    .iter()
                    .map(|&span| *word + piece_of(span) as u32),
            );
            *word += pieces.len() as u32;
        }

        if let Some(verbatim) = speller.model.verbatim_id().filter(|_| needs_texts) {
            for index in (first..ids.len()).filter(|&index| ids[index] == verbatim) {
                let span = spans[index];
                let starts_word = pieces
                    .binary_search_by_key(&span.start, |piece| piece.start)
                    .is_ok()
                    && (index == first || spans[index - 1].start != span.start);
                let spelled = speller
                    .spelling
                    .of_part(&text.as_bytes()[span.range()], starts_word);
                texts.push((index, spelled.into()));
            }
        }
        if speller.spelling.adds_prefix() {
            // The prefix comes from the word's first character.
            spans[first..]
                .iter_mut()
                .for_each(|span| span.end = span.end.max(span.start + 1));
        }
    }
}

/// Hands over the words as the model would see them.
struct Spell<'a> {
    encoder: &'a Encoder,
    buffer: String,
    word: &'a mut dyn FnMut(&str),
}

impl Sink for Spell<'_> {
    fn added(&mut self, _: u32, text: &str, _: Span) -> Result<()> {
        (self.word)(text);
        Ok(())
    }

    fn pieces(&mut self, text: &str, pieces: &[Span]) -> Result<()> {
        for piece in pieces {
            (self.word)(
                self.encoder
                    .plan
                    .spelling
                    .of_word(&text[piece.range()], &mut self.buffer),
            );
        }
        Ok(())
    }
}

/// Maps spans back through `layers`, whose base text starts at `start` of the text before.
fn map_back(layers: &Layers, start: u32, spans: &mut [Span]) {
    if layers.depth() > 0 || start > 0 {
        layers.map_back(spans);
        for span in spans {
            span.start = if span.start == NOWHERE as u32 {
                0
            } else {
                span.start
            };
            *span = span.shifted(start);
        }
    }
}

/// Gives each stray token the characters that the reference makes of a span that it failed to map.
fn place_strays(text: &str, strays: &[(usize, Span)], spans: &mut [Span]) {
    let char_of: Vec<usize> = text
        .chars()
        .enumerate()
        .flat_map(|(nth, character)| std::iter::repeat_n(nth, character.len_utf8()))
        .chain([text.chars().count()])
        .collect();
    for &(index, span) in strays {
        let (start, end) = (span.start as usize, span.end as usize);
        spans[index] = match char_of.get(end) {
            _ if start >= text.len() => span,
            Some(&last) => Span::new(char_of[start], last),
            None => Span::new(char_of[start], char_of[start] + 2),
        };
    }
}

impl Encoder {
    /// Appends the tokens of `text`, with spans that count from its start. If it `continues`, it
    /// is what follows a seam.
    pub(super) fn encode_part(
        &self,
        text: Text<'_>,
        continues: bool,
        request: Request<'_>,
        scratch: &mut Scratch,
        out: &mut Tokens,
    ) -> Result<Outcome> {
        let skip_special = request.split_special_tokens;
        scratch.words.reset();
        if request.detail == Detail::Ids {
            self.queue_part(text, continues, skip_special, scratch, out)?;
            self.words.flush::<false>(&mut scratch.words, out)?;
            return Ok(Outcome::default());
        }
        let Scratch {
            utf8,
            stages,
            words: space,
            chars,
            most_bytes,
        } = scratch;
        *most_bytes = text.len().max(*most_bytes);
        let text = text.to_utf8(utf8)?;
        let (first, word) = (
            out.ids.len(),
            (request.detail == Detail::Words).then_some(0),
        );
        let mut sink = CollectSpans {
            encoder: self,
            space,
            word,
            text_bytes: 0,
            out,
        };
        let alignment = self.run(text, continues, skip_special, stages, &mut sink)?;
        let chars = chars.convert(text, &mut out.spans[first..]);
        if !space.queue.strays.is_empty() {
            place_strays(text, &space.queue.strays, &mut out.spans);
        }
        Ok(Outcome { chars, alignment })
    }

    /// Adds the ids of `text`. They may not reach `out` before the next flush.
    pub(super) fn queue_part(
        &self,
        text: Text<'_>,
        continues: bool,
        skip_special: bool,
        scratch: &mut Scratch,
        out: &mut Tokens,
    ) -> Result<()> {
        scratch.most_bytes = text.len().max(scratch.most_bytes);
        let mut sink = CollectIds {
            words: &self.words,
            space: &mut scratch.words,
            out,
        };
        let text = text.to_utf8(&mut scratch.utf8)?;
        self.run(
            text,
            continues,
            skip_special,
            &mut scratch.stages,
            &mut sink,
        )
        .map(drop)
    }

    pub(super) fn spell_part(
        &self,
        text: Text<'_>,
        continues: bool,
        skip_special: bool,
        scratch: &mut Scratch,
        word: &mut dyn FnMut(&str),
    ) -> Result<()> {
        scratch.most_bytes = text.len().max(scratch.most_bytes);
        let mut sink = Spell {
            encoder: self,
            buffer: String::new(),
            word,
        };
        let text = text.to_utf8(&mut scratch.utf8)?;
        self.run(
            text,
            continues,
            skip_special,
            &mut scratch.stages,
            &mut sink,
        )
        .map(drop)
    }

    fn run<S: Sink>(
        &self,
        text: &str,
        continues: bool,
        skip_special: bool,
        Stages {
            normalized: layers,
            pieces,
        }: &mut Stages,
        sink: &mut S,
    ) -> Result<Alignment> {
        check_size(text.len())?;
        let mut alignment = Alignment::InStep;
        self.added.raw.split(text, skip_special, |outer, id| {
            let segment = &text[outer.range()];
            if let Some(id) = id {
                return sink.added(id, segment, outer);
            }
            let finds_start = self.looks_for_start && outer.start == 0 && !continues;
            let (tracks, segment_first) = (S::SPANS || finds_start, sink.spans().len());
            layers.reset(tracks);
            alignment = self
                .plan
                .normalizer
                .run(segment, continues && outer.start == 0, layers)?;
            let leading = if finds_start {
                layers.map_prefix(segment.ceil_char_boundary(1))
            } else {
                0
            };
            let normalized = layers.text(segment);
            self.added
                .normalized
                .split(normalized, skip_special, |inner, id| {
                    let base = &normalized[inner.range()];
                    if let Some(id) = id {
                        return sink.added(id, base, inner);
                    }
                    let first = sink.spans().len();
                    pieces.reset(base.len(), tracks);
                    pieces.run(
                        &self.plan.steps,
                        base,
                        leading.saturating_sub(inner.start as usize),
                    )?;
                    sink.pieces(pieces.layers.text(base), &pieces.spans)?;
                    if S::SPANS {
                        map_back(&pieces.layers, inner.start, &mut sink.spans()[first..]);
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
