//! Writing rows of tokens: the encoder as the engine sees it.
//!
//! One writer can take many short texts. Their new words then wait in one queue and go to the
//! model together, where each text alone would wait for memory word by word.

use std::ops::Range;

use super::cut_points::CutPoints;
use super::long_text::LongText;
use super::pipeline::{Part, Stages, with_scratch};
use super::plan::Plan;
use super::request::Request;
use super::sinks::WordSink;
use crate::added::Matching;
use crate::text::rewrite::check_size;
use crate::threads::JOB_BYTES;
use crate::words::{Detail, Tokens, Wanted, WordWriter};
use crate::{Result, Sequence, Span, Text};

/// Appends tokens to one output.
pub struct TokenWriter<'a> {
    plan: &'a Plan,
    request: &'a Request<'a>,
    stages: &'a mut Stages,
    words: WordWriter<'a>,
}

impl TokenWriter<'_> {
    /// Lends `work` a writer to `out`. After an error, some of what it wrote may be missing.
    #[inline(always)]
    pub fn with<R>(
        plan: &Plan,
        request: &Request<'_>,
        out: &mut Tokens,
        work: impl FnOnce(&mut TokenWriter<'_>) -> Result<R>,
    ) -> Result<R> {
        with_scratch(|scratch| {
            let mut writer = TokenWriter {
                plan,
                request,
                stages: &mut scratch.stages,
                words: WordWriter::new(plan.words(), &mut scratch.words, out),
            };
            let result = work(&mut writer)?;
            writer.words.flush::<false>().map(|()| result)
        })
    }

    #[inline]
    pub fn detail(&self) -> Detail {
        self.request.detail
    }

    /// Adds a token that stands for no part of the text.
    #[inline]
    pub fn push_special(&mut self, id: u32) -> Result<()> {
        if self.request.detail > Detail::Ids {
            self.words.out().spans.push(Span::default());
        }
        self.words.push_id(id)
    }

    /// Adds at least the `wanted` tokens of `sequence`.
    #[inline]
    pub fn push_sequence(&mut self, sequence: Sequence<'_>, wanted: Wanted) -> Result<()> {
        match sequence {
            Sequence::Text(text) => self.push_text(text, wanted),
            Sequence::Words(words) => self.push_split_text(words),
        }
    }

    #[inline(never)]
    fn push_split_text(&mut self, words: &[Text<'_>]) -> Result<()> {
        for (&word, number) in words.iter().zip(0..) {
            let first = self.words.out().words.len();
            self.push_text(word, Wanted::All)?;
            self.words.out().words[first..].fill(number);
        }
        Ok(())
    }

    #[inline]
    fn push_text(&mut self, text: Text<'_>, wanted: Wanted) -> Result<()> {
        let long = match wanted {
            Wanted::All => JOB_BYTES,
            _ => 256,
        };
        if text.len() < long {
            return self.push_part(Part::new(text, 0));
        }
        check_size(text.len())?;
        LongText::new(self.plan, text, self.request).encode(wanted, self.stages, &mut self.words)
    }

    /// Adds the tokens that `text` has after its cut point at the byte `start`.
    pub fn push_rest(&mut self, text: &str, start: usize) -> Result<()> {
        self.push_part(Part::new(text[start..].into(), start))
    }

    #[inline(always)]
    fn push_part(&mut self, part: Part<'_>) -> Result<()> {
        self.stages
            .encode(self.plan, part, self.request, &mut self.words)?;
        Ok(())
    }

    /// Appends at least the `wanted` tokens of `sequence` to `aside`, and says where they are.
    pub fn encode_aside(
        &mut self,
        sequence: Sequence<'_>,
        wanted: Wanted,
        aside: &mut Tokens,
    ) -> Result<Range<usize>> {
        let first = aside.ids.len();
        let mut writer = TokenWriter {
            plan: self.plan,
            request: self.request,
            stages: self.stages,
            words: self.words.redirect(aside)?,
        };
        writer.push_sequence(sequence, wanted)?;
        Ok(first..writer.out()?.ids.len())
    }

    /// Notes in the output's `row_ends` how many tokens there are up to here.
    #[inline]
    pub fn end_row(&mut self) {
        self.words.end_row();
    }

    /// The output, with all that was added so far.
    #[inline]
    pub fn out(&mut self) -> Result<&mut Tokens> {
        self.words.flushed()
    }
}

/// Calls `word` with each piece that the model would see, and with each added token's text.
pub fn for_each_word(
    plan: &Plan,
    text: Text<'_>,
    matching: Matching<'_>,
    word: &mut dyn FnMut(&str),
) -> Result<()> {
    let runner = plan.words().runner();
    // A cut inside a piece would make two words of it.
    let size = match runner.byte_pairs() {
        Some(_) => text.len(),
        None => JOB_BYTES,
    };
    let mut sink = WordSink::new(runner.alphabet(), word);
    with_scratch(|scratch| {
        let mut start = 0;
        while start < text.len() {
            let end = CutPoints::new(plan).end_of_part(text, start, size).at;
            let part = Part::new(text.slice(start..end), start);
            scratch.stages.run(plan, part, matching, &mut sink)?;
            start = end;
        }
        Ok(())
    })
}
