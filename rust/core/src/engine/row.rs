//! Encoding the main row alone, with no work spent on overflow.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use super::encode::token_texts;
use super::{Engine, Options};
use crate::encoder::{Detail, Request, Tokens, Wanted};
use crate::post::{Layout, Room, Row, Trim, pad_rows};
use crate::threads::map_rows;
use crate::{Input, Result, Sequence, Span, Text};

/// The most ids that a thread keeps room for between calls.
const SCRATCH_IDS: usize = 1 << 16;

thread_local! {
    /// Taken out while in use, since a custom component may call a tokenizer itself.
    static SCRATCH: Cell<Vec<u32>> = const { Cell::new(Vec::new()) };
}

impl Engine {
    /// The ids and masks that [`Self::encode`] gives. Text that truncation cuts off may go unread.
    #[inline(always)]
    pub fn encode_row<'a>(
        &self,
        input: impl Into<Input<'a>>,
        options: &Options<'_>,
    ) -> Result<Row> {
        let mut row = self.unpadded_row(input.into(), options)?;
        if let Some(padding) = options.padding {
            pad_rows(std::slice::from_mut(&mut row), padding)?;
        }
        Ok(row)
    }

    /// Encodes rows on threads, and pads them together.
    pub fn encode_rows(&self, inputs: &[Input<'_>], options: &Options<'_>) -> Result<Vec<Row>> {
        let mut rows = self.unpadded_rows(inputs, options)?;
        options
            .padding
            .map_or(Ok(()), |padding| pad_rows(&mut rows, padding))?;
        Ok(rows)
    }

    pub(super) fn unpadded_rows(
        &self,
        inputs: &[Input<'_>],
        options: &Options<'_>,
    ) -> Result<Vec<Row>> {
        let encode = |input: &Input<'_>| self.unpadded_row(*input, options);
        map_rows(inputs, |input| input.size(), options.interrupt, encode)
    }

    #[inline(always)]
    fn unpadded_row(&self, input: Input<'_>, options: &Options<'_>) -> Result<Row> {
        let layout = self.layout(input.second.is_some(), options)?;
        if let Input {
            first: Sequence::Text(text),
            second: None,
        } = input
            && options.truncation.is_none()
            && let Some(frame) = layout.frame()
            && let Some(ids) = self.encoder()?.encode_short(text, frame)?
        {
            return Ok(Row::framed(layout, ids));
        }
        self.any_row(input, layout, options)
    }

    #[inline(never)]
    fn any_row(
        &self,
        input: Input<'_>,
        layout: &Arc<Layout>,
        options: &Options<'_>,
    ) -> Result<Row> {
        let room = layout.room(options.truncation)?;
        let mut tokens = Tokens {
            ids: SCRATCH.take(),
            ..Tokens::default()
        };
        let kept = self.encode_kept(input, room, options, Detail::Ids, &mut tokens)?;
        let row = Row::new(layout, kept.map(|range| &tokens.ids[range]));
        if tokens.ids.capacity() <= SCRATCH_IDS {
            tokens.ids.clear();
            SCRATCH.set(tokens.ids);
        }
        Ok(row)
    }

    #[inline]
    pub(super) fn layout(&self, is_pair: bool, options: &Options<'_>) -> Result<&Arc<Layout>> {
        let processor = self.spec().post_processor.as_ref();
        self.layouts
            .get_or_init(Box::default)
            .get(processor, is_pair, options.add_special_tokens)
    }

    /// Appends at least the tokens that fit in `room`, and says where each sequence's are.
    #[inline]
    pub(super) fn encode_kept(
        &self,
        input: Input<'_>,
        room: Option<Room>,
        options: &Options<'_>,
        detail: Detail,
        tokens: &mut Tokens,
    ) -> Result<[Range<usize>; 2]> {
        let encoder = self.encoder()?;
        let &Options {
            split_special_tokens,
            interrupt,
            ..
        } = options;
        let mut encode_both = |wanted| -> Result<[Range<usize>; 2]> {
            let request = Request {
                detail,
                wanted,
                split_special_tokens,
                interrupt,
            };
            let start = tokens.ids.len();
            encoder.encode(input.first, request, tokens)?;
            let middle = tokens.ids.len();
            input
                .second
                .map_or(Ok(()), |second| encoder.encode(second, request, tokens))?;
            Ok([start..middle, middle..tokens.ids.len()])
        };
        let [mut first, mut second] = encode_both(room.map_or(Wanted::All, Room::wanted))?;
        let Some(room) = room else {
            return Ok([first, second]);
        };
        if room.needs_full_lengths(first.len(), second.len()) {
            [first, second] = encode_both(Wanted::All)?;
        }
        let [of_first, of_second] = room.kept(first.len(), input.second.map(|_| second.len()))?;
        Ok([
            first.start + of_first.start..first.start + of_first.end,
            second.start + of_second.start..second.start + of_second.end,
        ])
    }

    /// Appends one text's unpadded row to `out.ids`, and for [`Detail::Spans`] to `out.spans`.
    pub(super) fn append_row(
        &self,
        text: Text<'_>,
        options: &Options<'_>,
        detail: Detail,
        out: &mut Tokens,
    ) -> Result<()> {
        let layout = self.layout(false, options)?;
        let Some((before, after)) = layout.frame() else {
            let encoding = self.encode_unpadded(text.into(), options, false)?;
            out.ids.extend_from_slice(encoding.ids());
            if detail != Detail::Ids {
                out.spans.extend_from_slice(encoding.offsets());
            }
            return Ok(());
        };
        append_special(before, detail, out);
        let start = out.ids.len();
        let room = layout.room(options.truncation)?;
        let [kept, _] = self.encode_kept(text.into(), room, options, detail, out)?;
        if detail != Detail::Ids {
            layout
                .trims()
                .iter()
                .for_each(|&trim| self.trim_spans(trim, out, kept.clone()));
            out.texts.clear();
            keep_only(&mut out.spans, start, &kept);
        }
        keep_only(&mut out.ids, start, &kept);
        append_special(after, detail, out);
        Ok(())
    }

    fn trim_spans(&self, trim: Trim, tokens: &mut Tokens, range: Range<usize>) {
        let Tokens {
            ids, spans, texts, ..
        } = tokens;
        let texts = token_texts(self.spec().model.vocab(), ids, texts, range.clone());
        for (index, (text, span)) in texts.zip(&mut spans[range]).enumerate() {
            trim.apply(text, span, index == 0);
        }
    }
}

/// Appends ids that stand for no part of the text.
#[inline]
fn append_special(ids: &[u32], detail: Detail, out: &mut Tokens) {
    out.ids.extend_from_slice(ids);
    if detail != Detail::Ids {
        out.spans.resize(out.ids.len(), Span::default());
    }
}

/// Removes all from `start` on that is outside `kept`.
#[inline]
fn keep_only<T>(column: &mut Vec<T>, start: usize, kept: &Range<usize>) {
    column.truncate(kept.end);
    column.drain(start..kept.start);
}
