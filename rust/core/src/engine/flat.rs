//! Batches as flat arrays, with no object for each row or token.

use std::ops::Range;

use super::call::{Call, Extent};
use crate::encoder::{SHARED_TEXT, TokenWriter};
use crate::threads::{group_rows, poll, run_in_order, threads_for};
use crate::words::{Detail, Tokens};
use crate::{ErrorKind, Result, Span, Text};

/// A batch's rows end to end.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flat {
    pub ids: Vec<u32>,
    /// Row `i` is `ids[starts[i]..starts[i + 1]]`.
    pub starts: Vec<usize>,
    /// Each token's place in its text, when asked for.
    pub offsets: Option<Vec<Span>>,
}

pub fn encode(call: &Call<'_>, texts: &[Text<'_>], offsets: bool) -> Result<Flat> {
    let batch = FlatRows::new(call, texts, offsets);
    let mut out = batch.with_room(0..texts.len());
    out.row_ends.push(0);
    for jobs in batch.runs_of_jobs() {
        if threads_for(jobs.len()) == 1 {
            for rows in jobs {
                poll(call.options().interrupt)?;
                batch.append(rows, &mut out)?;
            }
        } else {
            let work = |job: usize| batch.encode(jobs[job].clone());
            run_in_order(jobs.len(), call.options().interrupt, work, |tokens| {
                out.append(tokens);
                Ok(())
            })?;
        }
    }
    Ok(batch.finish(out))
}

/// A batch of one text, whose errors name no row.
pub fn encode_one(call: &Call<'_>, text: Text<'_>, offsets: bool) -> Result<Flat> {
    let texts = [text];
    let batch = FlatRows::new(call, &texts, offsets);
    let mut out = batch.with_room(0..1);
    out.row_ends.push(0);
    call.write(batch.detail, &mut out, |writer| batch.write_row(0, writer))?;
    Ok(batch.finish(out))
}

/// Each row's length. Only one job's tokens are held at a time.
pub fn count(call: &Call<'_>, texts: &[Text<'_>]) -> Result<Vec<usize>> {
    let batch = FlatRows::new(call, texts, false);
    let mut lengths = Vec::with_capacity(texts.len());
    for jobs in batch.runs_of_jobs() {
        let work = |job: usize| Ok(batch.encode(jobs[job].clone())?.row_ends);
        run_in_order(jobs.len(), call.options().interrupt, work, |ends| {
            let mut start = 0;
            let length = |end: usize| end - std::mem::replace(&mut start, end);
            lengths.extend(ends.into_iter().map(length));
            Ok(())
        })?;
    }
    Ok(lengths)
}

struct FlatRows<'a> {
    call: &'a Call<'a>,
    texts: &'a [Text<'a>],
    detail: Detail,
}

impl<'a> FlatRows<'a> {
    fn new(call: &'a Call<'a>, texts: &'a [Text<'a>], offsets: bool) -> Self {
        let detail = if offsets { Detail::Spans } else { Detail::Ids };
        Self {
            call,
            texts,
            detail,
        }
    }

    fn finish(&self, mut out: Tokens) -> Flat {
        trim(&mut out.ids);
        trim(&mut out.spans);
        Flat {
            ids: out.ids,
            starts: out.row_ends,
            offsets: (self.detail == Detail::Spans).then_some(out.spans),
        }
    }

    /// Jobs that threads can share. A large text is a run of its own, which the encoder shares.
    fn runs_of_jobs(&self) -> impl Iterator<Item = Vec<Range<usize>>> {
        let is_small =
            |text: &Text<'_>| text.len() < SHARED_TEXT || self.call.options().truncation.is_some();
        let runs = self.texts.chunk_by(move |a, b| is_small(a) && is_small(b));
        let mut done = 0;
        runs.map(move |run| {
            let mut jobs = group_rows(run.iter().map(|text| text.len()));
            for rows in &mut jobs {
                *rows = done + rows.start..done + rows.end;
            }
            done += run.len();
            jobs
        })
    }

    /// An output that is seldom too small. Room takes no memory until it is used, and growing
    /// means a copy.
    fn with_room(&self, rows: Range<usize>) -> Tokens {
        let truncation = self.call.options().truncation;
        let most = truncation.map_or(usize::MAX, |truncation| truncation.max_length);
        let likely = |text: &Text<'_>| match text {
            Text::Utf8(_) | Text::Latin1(_) => most.min(text.len() / 2 + 2),
            Text::Ucs2(_) | Text::Ucs4(_) => most.min(text.len() * 3 / 4 + 2),
        };
        let mut tokens = Tokens::default();
        tokens.reserve(self.texts[rows].iter().map(likely).sum(), self.detail);
        tokens
    }

    fn encode(&self, rows: Range<usize>) -> Result<Tokens> {
        let mut tokens = self.with_room(rows.clone());
        self.append(rows, &mut tokens).map(|()| tokens)
    }

    /// Rows share one writer, so a word's error may come up in a later row. Then they go again
    /// one by one, unless that would run the caller's code twice.
    fn append(&self, rows: Range<usize>, out: &mut Tokens) -> Result<()> {
        let write = |rows: Range<usize>, out: &mut Tokens| {
            self.call.write(self.detail, out, |writer| {
                rows.into_iter()
                    .try_for_each(|row| self.write_row(row, writer))
            })
        };
        if rows.len() > 1 && self.call.plan().is_repeatable() {
            match write(rows.clone(), out) {
                Err(error) if error.kind() != ErrorKind::Callback => {}
                outcome => return outcome,
            }
        }
        rows.into_iter()
            .try_for_each(|row| write(row..row + 1, out).map_err(|error| error.in_row(row)))
    }

    fn write_row(&self, row: usize, writer: &mut TokenWriter<'_>) -> Result<()> {
        let input = self.texts[row].into();
        let layout = self.call.layout(input)?;
        if self.detail == Detail::Ids || layout.has_one_sequence() {
            self.call.write_row(input, layout, writer)?;
        } else {
            // A template that repeats the text may trim each copy's offsets differently.
            let encoding = self.call.encoding(input, Extent::Offsets)?;
            let out = writer.out()?;
            out.ids.extend_from_slice(encoding.ids());
            out.spans.extend_from_slice(encoding.offsets());
        }
        writer.end_row();
        Ok(())
    }
}

/// Gives back spare room, unless there is little. The allocator can hand a block of the same size
/// to the next batch, which saves it a page fault for every thousand tokens.
fn trim<T>(items: &mut Vec<T>) {
    if items.capacity() > 4 * items.len() {
        items.shrink_to_fit();
    }
}
