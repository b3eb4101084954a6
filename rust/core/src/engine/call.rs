//! The one route from an input to its row of tokens.
//!
//! [`Call::write_row`] applies the template for every call that gives ids or flat arrays, from its
//! [`Layout`]. An [`Encoding`] has windows of overflow, and so goes through the post-processor
//! itself, which is what the layout memoizes.

use std::ops::Range;
use std::sync::Arc;

use super::Options;
use crate::added::{Guard, Matching};
use crate::encoder::{Plan, Request, TokenWriter};
use crate::limits::MAX_TEXT_BYTES;
use crate::post::{self, Encoding, Layout, LayoutSlot, Layouts, Row, TokenBudget};
use crate::spec::Spec;
use crate::text::UnitConverter;
use crate::threads::map_rows;
use crate::words::{Detail, Tokens, Wanted};
use crate::{Input, OffsetUnit, Result, Sequence, Span, Text};

/// Marks the word numbers of a pair's second sequence, through the post-processor.
const SECOND: u32 = 1 << 31;
// A text has no more words than bytes, so no number has that bit.
const _: () = assert!(MAX_TEXT_BYTES < SECOND as usize);

/// A compiled tokenizer with the settings of one call.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    spec: &'a Spec,
    plan: &'a Plan,
    layouts: &'a Layouts,
    options: &'a Options<'a>,
    matching: Matching<'a>,
}

/// What an [`Encoding`] must hold. The less, the sooner truncation can stop reading.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Ids, masks and offsets: no word numbers, and no reliable token texts.
    Offsets,
    MainRow,
    Overflow,
}

/// Sequences that were encoded apart, and the tokens that each keeps.
struct Kept {
    tokens: Tokens,
    ranges: [Range<usize>; 2],
}

impl<'a> Call<'a> {
    #[inline]
    pub fn new(
        spec: &'a Spec,
        plan: &'a Plan,
        layouts: &'a Layouts,
        options: &'a Options<'a>,
    ) -> Self {
        Self {
            spec,
            plan,
            layouts,
            options,
            matching: Matching::unless(options.split_special_tokens),
        }
    }

    /// The same call, with added tokens matching only where `guard` lets them.
    pub fn guarded(self, guard: Guard<'a>) -> Self {
        Self {
            matching: Matching::Guarded(guard),
            ..self
        }
    }

    #[inline(always)]
    pub fn plan(&self) -> &'a Plan {
        self.plan
    }

    #[inline(always)]
    pub fn options(&self) -> &'a Options<'a> {
        self.options
    }

    /// Lends `work` a writer to `out`.
    #[inline(always)]
    pub fn write<R>(
        &self,
        detail: Detail,
        out: &mut Tokens,
        work: impl FnOnce(&mut TokenWriter<'_>) -> Result<R>,
    ) -> Result<R> {
        let request = Request {
            detail,
            matching: self.matching,
            interrupt: self.options.interrupt,
        };
        TokenWriter::with(self.plan, &request, out, work)
    }

    /// The unpadded ids and masks of one input.
    #[inline]
    pub fn row(&self, input: Input<'_>) -> Result<Row> {
        let layout = self.layout(input)?;
        let mut tokens = Tokens::default();
        if self.options.truncation.is_none() {
            // Room for most texts' ids, so that a short call allocates once.
            tokens.ids.reserve(input.size().min(1 << 16) / 2 + 32);
        }
        let lengths = self.write(Detail::Ids, &mut tokens, |writer| {
            self.write_row(input, layout, writer)
        })?;
        Ok(Row::new(layout, tokens.ids, lengths))
    }

    pub fn rows(&self, inputs: &[Input<'_>]) -> Result<Vec<Row>> {
        let encode = |input: &Input<'_>| self.row(*input);
        map_rows(inputs, |input| input.size(), self.options.interrupt, encode)
    }

    pub fn encodings(&self, inputs: &[Input<'_>], extent: Extent) -> Result<Vec<Encoding>> {
        let encode = |input: &Input<'_>| self.encoding(*input, extent);
        map_rows(inputs, |input| input.size(), self.options.interrupt, encode)
    }

    #[inline]
    pub fn layout(&self, input: Input<'_>) -> Result<&'a Arc<Layout>> {
        let processor = self.spec.post_processor.as_ref();
        let is_pair = input.second.is_some();
        self.layouts
            .get(processor, is_pair, self.options.add_special_tokens)
    }

    /// Adds one input's unpadded row. It gives the sequences' lengths, unless there is just one
    /// and that was written in place.
    #[inline(always)]
    pub fn write_row(
        &self,
        input: Input<'_>,
        layout: &Layout,
        writer: &mut TokenWriter<'_>,
    ) -> Result<Option<[usize; 2]>> {
        let edits_spans = writer.detail() > Detail::Ids && self.edits_spans(layout);
        let kept = match self.is_in_place(layout) && !edits_spans {
            true => None,
            false => Some(self.kept_for_row(input, layout, writer)?),
        };
        for slot in layout.slots() {
            match (slot, &kept) {
                (LayoutSlot::Special(id), _) => writer.push_special(id)?,
                (LayoutSlot::Sequence(_), None) => {
                    writer.push_sequence(input.first, Wanted::All)?
                }
                (LayoutSlot::Sequence(number), Some(kept)) => {
                    let range = kept.ranges[number].clone();
                    writer.out()?.extend_from(&kept.tokens, range);
                }
            }
        }
        Ok(kept.map(|kept| kept.ranges.map(|range| range.len())))
    }

    /// Whether a row is all of its input's tokens, and a fixed number of others.
    pub fn adds_constant(&self, input: Input<'_>) -> Result<bool> {
        Ok(self.is_in_place(self.layout(input)?))
    }

    #[inline(always)]
    fn is_in_place(&self, layout: &Layout) -> bool {
        layout.has_one_sequence()
            && self.options.truncation.is_none()
            && !self.spec.class_rules.ends_once
    }

    fn edits_spans(&self, layout: &Layout) -> bool {
        !layout.trims().is_empty() || self.options.offset_unit != OffsetUnit::Chars
    }

    #[inline(never)]
    fn kept_for_row(
        &self,
        input: Input<'_>,
        layout: &Layout,
        writer: &mut TokenWriter<'_>,
    ) -> Result<Kept> {
        let budget = layout.budget(self.options.truncation)?;
        let mut kept = self.kept(input, budget, writer)?;
        if writer.detail() > Detail::Ids {
            let tokens = &mut kept.tokens;
            let range = kept.ranges[0].clone();
            let spans = &mut tokens.spans[range.clone()];
            let vocab = self.spec.model.vocab();
            for trim in layout.trims() {
                let texts = post::token_texts(vocab, &tokens.ids, &tokens.texts, range.clone());
                for (index, (text, span)) in texts.zip(&mut *spans).enumerate() {
                    trim.apply(text, span, index == 0);
                }
            }
            if let Sequence::Text(text) = input.first {
                self.options.offset_unit.convert_all(text, spans);
            }
        }
        Ok(kept)
    }

    /// Encodes at least the tokens that fit in `budget`.
    fn kept(
        &self,
        input: Input<'_>,
        budget: Option<TokenBudget>,
        writer: &mut TokenWriter<'_>,
    ) -> Result<Kept> {
        let mut tokens = Tokens::default();
        let mut encode_both = |wanted| -> Result<[Range<usize>; 2]> {
            let first = writer.encode_aside(input.first, wanted, &mut tokens)?;
            let second = match input.second {
                Some(second) => writer.encode_aside(second, wanted, &mut tokens)?,
                None => 0..0,
            };
            Ok([first, second])
        };
        let ends_once = self.spec.class_rules.ends_once;
        let early_budget = budget.filter(|_| !ends_once);
        let mut ranges = encode_both(early_budget.map_or(Wanted::All, TokenBudget::wanted))?;
        if early_budget.is_some_and(|it| it.needs_full_lengths(ranges[0].len(), ranges[1].len())) {
            ranges = encode_both(Wanted::All)?;
        }
        if ends_once {
            let layout = self.layout(input)?;
            for (number, range) in ranges.iter_mut().enumerate() {
                let end = layout.token_after(number);
                let is_ended = end.is_some_and(|end| tokens.ids[range.clone()].ends_with(&[end]));
                range.end -= usize::from(is_ended);
            }
        }
        if let Some(budget) = budget {
            let within = budget.kept(ranges[0].len(), input.second.map(|_| ranges[1].len()))?;
            for (range, within) in ranges.iter_mut().zip(within) {
                *range = range.start + within.start..range.start + within.end;
            }
        }
        Ok(Kept { tokens, ranges })
    }

    /// The unpadded encoding of one input.
    pub fn encoding(&self, input: Input<'_>, extent: Extent) -> Result<Encoding> {
        let budget = self.layout(input)?.budget(self.options.truncation)?;
        let is_split = |sequence| matches!(sequence, Sequence::Words(_));
        let numbers_words = extent != Extent::Offsets || input.sequences().any(is_split);
        let detail = match numbers_words {
            true => Detail::Words,
            false => Detail::Spans,
        };
        let early_budget = budget.filter(|_| extent != Extent::Overflow);
        let Kept { tokens, ranges } = self.write(detail, &mut Tokens::default(), |writer| {
            self.kept(input, early_budget, writer)
        })?;
        let converts = self.options.offset_unit != OffsetUnit::Chars;
        let sequence = |number: usize| {
            let mark = if converts && number == 1 { SECOND } else { 0 };
            self.spell_out(&tokens, ranges[number].clone(), number as u32, mark)
        };
        let mut first = sequence(0);
        let mut second = input.second.map(|_| sequence(1));
        if let Some(budget) = budget.filter(|_| extent == Extent::Overflow) {
            budget.cut(&mut first, second.as_mut())?;
        }
        let processor = self.spec.post_processor.as_ref();
        let mut encoding = post::join(processor, first, second, self.options.add_special_tokens)?;
        if converts {
            self.convert_offsets(input, &mut encoding);
        }
        Ok(encoding)
    }

    fn spell_out(&self, tokens: &Tokens, range: Range<usize>, type_id: u32, mark: u32) -> Encoding {
        let vocab = self.spec.model.vocab();
        let texts = post::token_texts(vocab, &tokens.ids, &tokens.texts, range.clone());
        let described = range.zip(texts).map(|(at, text)| {
            let word = tokens.words.get(at).map_or(mark, |word| word | mark);
            (tokens.ids[at], text, tokens.spans[at], Some(word))
        });
        Encoding::from_tokens(described, type_id)
    }

    fn convert_offsets(&self, input: Input<'_>, encoding: &mut Encoding) {
        let unit = self.options.offset_unit;
        let converters = |sequence| -> Vec<UnitConverter<'_>> {
            let texts: &[Text<'_>] = match &sequence {
                Sequence::Text(text) => std::slice::from_ref(text),
                Sequence::Words(words) => words,
            };
            Vec::from_iter(texts.iter().map(|&text| UnitConverter::new(text, unit)))
        };
        let mut by_sequence: Vec<_> = input.sequences().map(converters).collect();
        encoding.edit_places(&mut |word: &mut u32, span: &mut Span| {
            let by_word = &mut by_sequence[usize::from(*word & SECOND != 0)];
            *word &= !SECOND;
            let nth = (*word as usize).min(by_word.len() - 1);
            *span = by_word[nth].convert(*span);
        });
    }
}
