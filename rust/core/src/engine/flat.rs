//! Batches as flat arrays.

use std::ops::Range;

use super::{Engine, Options};
use crate::encoder::{Detail, SHARED_TEXT, Tokens};
use crate::threads::{group_rows, poll, run_in_order, threads_for};
use crate::{Result, Span, Text};

/// A batch's rows end to end.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flat {
    pub ids: Vec<u32>,
    /// Row `i` is `ids[starts[i]..starts[i + 1]]`.
    pub starts: Vec<i64>,
    /// Each token's characters in its text, when asked for.
    pub offsets: Option<Vec<Span>>,
}

/// Some rows' lengths, and their tokens unless they are only being counted.
#[derive(Default)]
struct Rows {
    tokens: Tokens,
    lengths: Vec<i64>,
}

/// Gives back spare room, unless there is little. The allocator can hand a block of the same size
/// to the next batch, which saves it a page fault for every thousand tokens.
fn trim<T>(items: &mut Vec<T>) {
    if items.capacity() > 4 * items.len() {
        items.shrink_to_fit();
    }
}

/// A guess that is seldom too low. Room takes no memory until it is used, and growing means a copy.
fn likely_most_tokens(text: &Text<'_>) -> usize {
    match text {
        Text::Utf8(_) | Text::Latin1(_) => text.len() / 2 + 2,
        Text::Ucs2(_) | Text::Ucs4(_) => text.len() * 3 / 4 + 2,
    }
}

fn is_large(text: &Text<'_>, options: &Options<'_>) -> bool {
    text.len() >= SHARED_TEXT && options.truncation.is_none()
}

impl Engine {
    /// Encodes texts on threads. It never pads.
    pub fn encode_flat(
        &self,
        texts: &[Text<'_>],
        options: &Options<'_>,
        offsets: bool,
    ) -> Result<Flat> {
        let detail = if offsets { Detail::Spans } else { Detail::Ids };
        let Rows {
            tokens: Tokens {
                mut ids, mut spans, ..
            },
            lengths,
        } = self.rows(texts, options, Some(detail))?;
        trim(&mut ids);
        trim(&mut spans);
        let ends = lengths.iter().scan(0, |end, length| {
            *end += length;
            Some(*end)
        });
        Ok(Flat {
            ids,
            starts: [0].into_iter().chain(ends).collect(),
            offsets: offsets.then_some(spans),
        })
    }

    /// The length that each row of [`Self::encode_flat`] would have.
    pub fn count(&self, texts: &[Text<'_>], options: &Options<'_>) -> Result<Vec<i64>> {
        Ok(self.rows(texts, options, None)?.lengths)
    }

    fn append_rows(
        &self,
        texts: &[Text<'_>],
        rows: Range<usize>,
        options: &Options<'_>,
        detail: Detail,
        Rows { tokens, lengths }: &mut Rows,
    ) -> Result<()> {
        let (encoder, job, first) = (self.encoder()?, &texts[rows.clone()], tokens.ids.len());
        let needs_only_ids = detail == Detail::Ids && options.truncation.is_none();
        if needs_only_ids
            && encoder.is_repeatable()
            && !is_large(&job[0], options)
            && let Ok(Some(frame)) = self.layout(false, options).map(|layout| layout.frame())
        {
            match encoder.encode_rows(job, frame, options.split_special_tokens, (tokens, lengths)) {
                Ok(()) => return Ok(()),
                // Going row by row finds the one at fault.
                Err(_) => tokens.truncate(first),
            }
        }
        for row in rows {
            let first = tokens.ids.len();
            self.append_row(texts[row], options, detail, tokens)
                .map_err(|error| error.in_row(row))?;
            lengths.push((tokens.ids.len() - first) as i64);
        }
        Ok(())
    }

    /// With no `detail`, the tokens aren't kept.
    fn rows(
        &self,
        texts: &[Text<'_>],
        options: &Options<'_>,
        detail: Option<Detail>,
    ) -> Result<Rows> {
        // Compiled here, or each thread would do it.
        self.encoder()?;
        let append = |rows: Range<usize>, out: &mut Rows| {
            self.append_rows(texts, rows, options, detail.unwrap_or(Detail::Ids), out)?;
            if detail.is_none() {
                out.tokens.truncate(0);
            }
            Ok(())
        };
        let most = options
            .truncation
            .map_or(usize::MAX, |truncation| truncation.max_length);

        let make_room = |out: &mut Rows, texts: &[Text<'_>]| {
            let tokens = |text: &Text<'_>| likely_most_tokens(text).min(most);
            detail
                .into_iter()
                .for_each(|detail| out.tokens.reserve(texts.iter().map(tokens).sum(), detail));
        };
        let (mut out, mut done) = (Rows::default(), 0);
        make_room(&mut out, texts);
        // A large text goes alone, and the encoder shares it between the threads.
        let is_small = |text: &Text<'_>| !is_large(text, options);
        for run in texts.chunk_by(|first, second| is_small(first) && is_small(second)) {
            let jobs = group_rows(run.iter().map(|text| text.len()));
            let rows_of = |job: usize| done + jobs[job].start..done + jobs[job].end;
            if threads_for(jobs.len()) == 1 {
                for job in 0..jobs.len() {
                    poll(options.interrupt)?;
                    append(rows_of(job), &mut out)?;
                }
            } else {
                let work = |job| {
                    let mut rows = Rows::default();
                    make_room(&mut rows, &texts[rows_of(job)]);
                    append(rows_of(job), &mut rows).map(|()| rows)
                };
                run_in_order(jobs.len(), options.interrupt, work, |rows| {
                    out.tokens.append(rows.tokens, 0);
                    out.lengths.extend(rows.lengths);
                    Ok(())
                })?;
            }
            done += run.len();
        }
        Ok(out)
    }
}
