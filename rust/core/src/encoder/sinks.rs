//! What the pipeline hands its results to: ids alone, ids with their places, or the words.

use std::mem::take;

use super::plan::Plan;
use crate::limits::MAX_ADDED_TEXT_BYTES;
use crate::text::{Alphabet, WordList};
use crate::words::{Detail, ScoreBefore, WordWriter, push_pieces};
use crate::{Error, Result, Span};

pub trait Sink {
    /// Whether it has spans to be mapped back through the stages.
    const SPANS: bool = false;

    /// Takes an added token, which matched `text`.
    fn added(&mut self, id: u32, text: &str, span: Span) -> Result<()>;

    /// Takes the pre-tokens of a stretch between added tokens.
    fn pieces(&mut self, pieces: WordList<'_>) -> Result<()>;

    fn spans(&mut self) -> &mut [Span] {
        &mut []
    }
}

pub struct IdSink<'a, 'w> {
    writer: &'a mut WordWriter<'w>,
    /// For the first piece.
    score_before: ScoreBefore<'a>,
    score: f64,
}

impl<'a, 'w> IdSink<'a, 'w> {
    #[inline]
    pub fn new(writer: &'a mut WordWriter<'w>, score: ScoreBefore<'a>) -> Self {
        Self {
            writer,
            score_before: score,
            score: 0.0,
        }
    }

    /// The score of the path through the last piece.
    #[inline]
    pub fn score(&self) -> f64 {
        self.score
    }
}

impl Sink for IdSink<'_, '_> {
    #[inline]
    fn added(&mut self, id: u32, _: &str, _: Span) -> Result<()> {
        self.writer.push_id(id)
    }

    #[inline]
    fn pieces(&mut self, pieces: WordList<'_>) -> Result<()> {
        self.score = push_pieces::<false>(pieces, take(&mut self.score_before), self.writer)?;
        Ok(())
    }
}

pub struct SpanSink<'a, 'w> {
    writer: &'a mut WordWriter<'w>,
    /// For the first piece.
    score_before: ScoreBefore<'a>,
    score: f64,
    /// The next word's number, if words are being numbered.
    word: Option<u32>,
    needs_texts: bool,
    added_text_bytes: usize,
}

impl<'a, 'w> SpanSink<'a, 'w> {
    pub fn new(
        plan: &Plan,
        writer: &'a mut WordWriter<'w>,
        score: ScoreBefore<'a>,
        detail: Detail,
    ) -> Self {
        Self {
            writer,
            score_before: score,
            score: 0.0,
            word: (detail == Detail::Words).then_some(0),
            needs_texts: detail == Detail::Words || plan.trims_spans(),
            added_text_bytes: 0,
        }
    }

    pub fn score(&self) -> f64 {
        self.score
    }

    /// How many words were numbered.
    pub fn words(&self) -> u32 {
        self.word.unwrap_or(0)
    }

    /// Fills in what the word loop leaves out for the tokens from `first` on.
    fn describe(&mut self, pieces: WordList<'_>, first: usize) {
        let runner = self.writer.runner();
        let out = self.writer.out();
        let spans = &mut out.spans;
        if let Some(word) = &mut self.word {
            let mut piece = 0;
            out.words.extend(spans[first..].iter().map(|span| {
                let later = pieces.spans[piece..].iter();
                piece += later.take_while(|piece| piece.end <= span.start).count();
                *word + piece as u32
            }));
            *word += pieces.spans.len() as u32;
        }
        if let Some(verbatim) = runner.model().verbatim_id().filter(|_| self.needs_texts) {
            for index in (first..out.ids.len()).filter(|&index| out.ids[index] == verbatim) {
                let span = spans[index];
                let piece = pieces
                    .spans
                    .binary_search_by_key(&span.start, |piece| piece.start);
                let starts_word =
                    piece.is_ok() && (index == first || spans[index - 1].start != span.start);
                let bytes = &pieces.text.as_bytes()[span.range()];
                let text = runner.alphabet().of_part(bytes, starts_word);
                out.texts.push((index, text.into()));
            }
        }
        if runner.alphabet().adds_prefix() {
            // The prefix comes from the word's first character.
            for span in &mut spans[first..] {
                span.end = span.end.max(span.start + 1);
            }
        }
    }
}

impl Sink for SpanSink<'_, '_> {
    const SPANS: bool = true;

    fn added(&mut self, id: u32, text: &str, span: Span) -> Result<()> {
        let out = self.writer.out();
        if self.needs_texts {
            // Tokens that strip whitespace can overlap, and then their texts add up quadratically.
            self.added_text_bytes += text.len();
            if self.added_text_bytes > MAX_ADDED_TEXT_BYTES {
                return Err(Error::limit(format!(
                    "the added tokens found in a text cover more than the limit of \
                     {MAX_ADDED_TEXT_BYTES} bytes; encode it in parts, or turn off rstrip on \
                     whitespace tokens"
                )));
            }
            out.texts.push((out.ids.len(), text.into()));
        }
        out.ids.push(id);
        out.spans.push(span);
        out.words.extend(self.word);
        self.word = self.word.map(|word| word + 1);

        Ok(())
    }

    fn pieces(&mut self, pieces: WordList<'_>) -> Result<()> {
        let first = self.writer.out().ids.len();
        self.score = push_pieces::<true>(pieces, take(&mut self.score_before), self.writer)?;
        self.writer.flush::<true>()?;
        self.describe(pieces, first);
        Ok(())
    }

    fn spans(&mut self) -> &mut [Span] {
        &mut self.writer.out().spans
    }
}

/// Hands over the words as the model would see them.
pub struct WordSink<'a> {
    alphabet: Alphabet,
    spelled: String,
    word: &'a mut dyn FnMut(&str),
}

impl<'a> WordSink<'a> {
    pub fn new(alphabet: Alphabet, word: &'a mut dyn FnMut(&str)) -> Self {
        Self {
            alphabet,
            spelled: String::new(),
            word,
        }
    }
}

impl Sink for WordSink<'_> {
    fn added(&mut self, _: u32, text: &str, _: Span) -> Result<()> {
        (self.word)(text);
        Ok(())
    }

    fn pieces(&mut self, pieces: WordList<'_>) -> Result<()> {
        for piece in pieces.iter() {
            (self.word)(self.alphabet.of_word(piece, &mut self.spelled));
        }
        Ok(())
    }
}
