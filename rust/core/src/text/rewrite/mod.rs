//! Rewriting a text while remembering where each part came from.
//!
//! Every character that a stage writes comes from one character of its input. A stage that
//! changes something adds a layer: the new text, and runs that map its bytes back.

mod char_map;

use std::ops::Range;

pub use char_map::{CharMap, map_each};

use super::Span;
use crate::limits::MAX_TEXT_BYTES;
use crate::{Error, Result};

/// The source of text put in front of the whole input. Its span is empty.
pub const NOWHERE: usize = u32::MAX as usize;

/// Maps the output from `start` up to the next run.
#[derive(Clone, Copy)]
struct SourceRun {
    start: u32,
    source: u32,
    /// Whether bytes map one to one. If not, they all come from the character at `source`.
    advances: bool,
}

impl SourceRun {
    #[inline]
    fn source_of(self, position: u32) -> u32 {
        if self.advances {
            self.source + (position - self.start)
        } else {
            self.source
        }
    }
}

#[derive(Default)]
struct Layer {
    text: String,
    runs: Vec<SourceRun>,
}

/// A stack of rewritten texts over a base text, which the caller keeps.
#[derive(Default)]
pub struct Layers {
    layers: Vec<Layer>,
    depth: usize,
    tracks: bool,
}

impl Layers {
    /// Goes back to the base text. Positions can be mapped only if `tracks` is set.
    pub fn reset(&mut self, tracks: bool) {
        self.depth = 0;
        self.tracks = tracks;
    }

    /// The newest text.
    #[inline]
    pub fn text<'a>(&'a self, base: &'a str) -> &'a str {
        let newest = self.layers[..self.depth].last();
        newest.map_or(base, |layer| &layer.text)
    }

    /// Lets `stage` rewrite the newest text. Nothing is copied if it changes nothing.
    pub fn rewrite<R>(
        &mut self,
        base: &str,
        stage: impl FnOnce(&mut Rewriter<'_>) -> R,
    ) -> Result<R> {
        self.try_rewrite(base, |rewriter| Ok(stage(rewriter)))
    }

    /// As [`Self::rewrite`], for a stage that may fail.
    pub fn try_rewrite<R>(
        &mut self,
        base: &str,
        stage: impl FnOnce(&mut Rewriter<'_>) -> Result<R>,
    ) -> Result<R> {
        if self.layers.len() == self.depth {
            self.layers.push(Layer::default());
        }
        let (below, above) = self.layers.split_at_mut(self.depth);
        let input = below.last().map_or(base, |layer| &layer.text);
        let out = &mut above[0];
        out.text.clear();
        out.runs.clear();
        let mut rewriter = Rewriter {
            input,
            read: 0,
            out,
            tracks: self.tracks,
        };
        let result = stage(&mut rewriter)?;
        if rewriter.read > 0 || rewriter.written() > 0 {
            rewriter.keep_to(input.len());
            check_size(rewriter.written())?;
            self.depth += 1;
        }
        Ok(result)
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn tracks(&self) -> bool {
        self.tracks
    }

    /// Drops the layers above `depth`.
    pub fn undo_to(&mut self, depth: usize) {
        self.depth = depth;
    }

    /// Maps spans of the newest text to the base text. The ends may fall inside characters, and
    /// a start may be [`NOWHERE`].
    pub fn map_back(&self, spans: &mut [Span]) {
        for layer in self.layers[..self.depth].iter().rev() {
            let runs = layer.runs.as_slice();
            let first = spans.first().map_or(0, |span| span.start);
            let begun = runs.partition_point(|run| run.start <= first);
            // Starts and ends each move steadily forward, even where many tokens share one long span.
            let mut start_run = begun.saturating_sub(1);
            let mut end_run = start_run;
            let source_of = |run: &mut usize, position: u32| {
                if position == NOWHERE as u32 {
                    return position;
                }
                while *run + 1 < runs.len() && runs[*run + 1].start <= position {
                    *run += 1;
                }
                while runs[*run].start > position {
                    *run -= 1;
                }
                runs[*run].source_of(position)
            };
            for span in spans.iter_mut() {
                span.start = source_of(&mut start_run, span.start);
                span.end = source_of(&mut end_run, span.end.wrapping_sub(1)).wrapping_add(1);
            }
        }
    }

    /// How many bytes of the newest text come from the first `bytes` of the base text.
    pub fn map_prefix(&self, mut bytes: usize) -> usize {
        for layer in &self.layers[..self.depth] {
            let is_inside = |source: u32| (source as usize) < bytes || source as usize == NOWHERE;
            let inside = layer.runs.partition_point(|run| is_inside(run.source));
            let next = layer.runs.get(inside);
            let next = next.map_or(layer.text.len(), |run| run.start as usize);
            bytes = match layer.runs[..inside].last() {
                Some(run) if run.advances => {
                    next.min(run.start as usize + bytes - run.source as usize)
                }
                _ => next,
            };
        }
        bytes
    }
}

pub fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_TEXT_BYTES {
        return Err(Error::limit(format!(
            "a text is past the limit of {MAX_TEXT_BYTES} bytes, as given or once normalized; \
             encode it in parts"
        )));
    }
    Ok(())
}

/// Reads an input from left to right and writes a layer. Input left unread at the end is kept.
pub struct Rewriter<'a> {
    input: &'a str,
    read: usize,
    out: &'a mut Layer,
    tracks: bool,
}

impl<'a> Rewriter<'a> {
    #[inline(always)]
    pub fn input(&self) -> &'a str {
        self.input
    }

    #[inline]
    pub fn written(&self) -> usize {
        self.out.text.len()
    }

    /// Where an unread input position will be in the output, if all before it is kept.
    pub fn position_of(&self, position: usize) -> usize {
        self.written() + (position - self.read)
    }

    /// Copies the input up to `end`.
    #[inline]
    pub fn keep_to(&mut self, end: usize) {
        if end > self.read {
            let written = self.position_of(end);
            // A copy of a fixed size is no call, and has no branch to mispredict.
            let sixteen = self.input.get(self.read..self.read + 16);
            match sixteen.filter(|_| end <= self.read + 16) {
                Some(sixteen) => self.write(sixteen, self.read, true),
                None => self.write(&self.input[self.read..end], self.read, true),
            }
            self.out.text.truncate(written);
            self.read = end;
        }
    }

    /// Copies the input up to `end`, with ASCII letters in lower case.
    #[inline]
    pub fn keep_lowercase_to(&mut self, end: usize) {
        let start = self.written();
        self.keep_to(end);
        self.out.text[start..].make_ascii_lowercase();
    }

    /// Drops the input up to `end`.
    #[inline]
    pub fn skip_to(&mut self, end: usize) {
        self.read = end;
    }

    /// Copies the input up to `range`, and drops `range`.
    #[inline]
    pub fn remove(&mut self, range: Range<usize>) {
        self.keep_to(range.start);
        self.skip_to(range.end);
    }

    /// Writes text that comes from the character holding the byte `source`.
    #[inline]
    pub fn push(&mut self, text: &str, source: usize) {
        self.write(text, source, false);
    }

    #[inline]
    pub fn push_char(&mut self, character: char, source: usize) {
        if self.begin(source, false) {
            self.out.text.push(character);
        }
    }

    /// Puts `text` in place of the one character at `range`.
    #[inline]
    pub fn replace(&mut self, range: Range<usize>, text: &str) {
        self.remove(range.clone());
        self.write(text, range.start, text.len() == range.len());
    }

    #[inline(always)]
    fn write(&mut self, text: &str, source: usize, advances: bool) {
        if !text.is_empty() && self.begin(source, advances) {
            self.out.text.push_str(text);
        }
    }

    /// Notes the source of what is written next. False past the limit, where `rewrite` fails and
    /// there is no point in using more memory.
    #[inline(always)]
    fn begin(&mut self, source: usize, advances: bool) -> bool {
        let has_room = self.written() <= MAX_TEXT_BYTES;
        if has_room && self.tracks {
            self.start_run(self.written(), source, advances);
        }
        has_room
    }

    /// Gives the last character written another source.
    pub fn repoint_last(&mut self, source: usize) {
        if let Some(last) = self.out.text.pop() {
            let written = self.written();
            self.out.runs.pop_if(|run| run.start as usize == written);
            self.push_char(last, source);
        }
    }

    #[inline(always)]
    fn start_run(&mut self, start: usize, source: usize, advances: bool) {
        let run = SourceRun {
            start: start as u32,
            source: source as u32,
            advances,
        };
        let continues = self.out.runs.last().is_some_and(|last| {
            last.advances == advances && last.source_of(run.start) == run.source
        });
        if !continues {
            self.out.runs.push(run);
        }
    }
}

/// The byte before `position`, or [`NOWHERE`] at the start: the source of text inserted there.
#[inline]
pub fn before(position: usize) -> usize {
    position.checked_sub(1).unwrap_or(NOWHERE)
}
