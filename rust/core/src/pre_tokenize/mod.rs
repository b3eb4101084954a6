//! The pre-tokenizers, broken down into a few kinds of step.
//!
//! The state between steps is one text and the spans of its pieces. Most steps only cut spans.

mod scripts;
mod split;

use crate::normalize::rewritten::char_starts;
use crate::normalize::simple::spell_bytes;
use crate::pattern::{Kind, Matcher};
use crate::scan::{self, DEEPSEEK_PATTERNS, Family};
use crate::spec::{
    Custom, CustomPreTokenizer, Metaspace, Pattern, Piece, PreTokenizer, PrependScheme, Rewritten,
    SplitBehavior,
};
use crate::text::rewrite::{Layers, Rewriter, check_size};
use crate::unicode::plain;
use crate::{Error, Result, Span};
pub(crate) use split::Split;

pub(crate) enum Step {
    Scan(Family),
    Split(Split),
    Scripts,
    FixedLength(usize),
    /// Puts `prefix` before each piece that starts with neither it nor `alias`.
    Prefix {
        prefix: char,
        alias: char,
        only_first: bool,
    },
    /// Turns spaces into a marker.
    Mark(char),
    SpellBytes,
    Custom(Custom<dyn CustomPreTokenizer>),
}

/// The steps of `pre_tokenizers`, none of which may be a sequence.
pub(crate) fn lower(mut pre_tokenizers: &[&PreTokenizer]) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    while let Some((&first, rest)) = pre_tokenizers.split_first() {
        if pre_tokenizers
            .iter()
            .take(3)
            .map(|step| isolated_regex(step))
            .eq(DEEPSEEK_PATTERNS.map(Some))
        {
            steps.push(Step::Scan(Family::DeepSeek));
            pre_tokenizers = &rest[2..];
        } else {
            lower_one(first, &mut steps)?;
            pre_tokenizers = rest;
        }
    }
    Ok(steps)
}

fn isolated_regex(step: &PreTokenizer) -> Option<&str> {
    match step {
        PreTokenizer::Split {
            pattern: Pattern::Regex(regex),
            behavior: SplitBehavior::Isolated,
            ..
        } => Some(regex),
        _ => None,
    }
}

/// The scanner that does what this Split does.
fn scanner(pattern: &Pattern, behavior: SplitBehavior, invert: bool) -> Option<Family> {
    let Pattern::Regex(regex) = pattern else {
        return None;
    };
    // CLIP's pattern skips whitespace. The others match everything, so there is no gap to keep.
    Family::recognize(regex).filter(|&family| match behavior {
        SplitBehavior::Removed => invert,
        SplitBehavior::Isolated => family != Family::Clip,
        _ => false,
    })
}

fn lower_one(pre_tokenizer: &PreTokenizer, steps: &mut Vec<Step>) -> Result<()> {
    let split = |matcher, behavior| {
        Step::Split(Split {
            matcher,
            behavior,
            invert: false,
        })
    };
    let step = match *pre_tokenizer {
        PreTokenizer::ByteLevel(settings) => {
            let prefix = Step::Prefix {
                prefix: ' ',
                alias: ' ',
                only_first: false,
            };
            steps.extend(settings.add_prefix_space.then_some(prefix));
            steps.extend(settings.use_regex.then_some(Step::Scan(Family::Gpt2)));
            Step::SpellBytes
        }
        PreTokenizer::Metaspace(settings) => {
            steps.push(Step::Mark(settings.replacement));
            steps.extend(settings.prefix_step(settings.replacement));
            steps.extend(settings.split_step());
            return Ok(());
        }
        PreTokenizer::Split {
            ref pattern,
            behavior,
            invert,
        } => match scanner(pattern, behavior, invert) {
            Some(family) => Step::Scan(family),
            None => Step::Split(Split {
                matcher: Matcher::new(pattern)?,
                behavior,
                invert,
            }),
        },
        PreTokenizer::Bert => Step::Scan(Family::Bert),
        PreTokenizer::Whitespace => Step::Scan(Family::Whitespace),
        PreTokenizer::WhitespaceSplit => Step::Scan(Family::WhitespaceSplit),
        PreTokenizer::Digits { individual } => split(
            Matcher::class(plain::NUMERIC),
            if individual {
                SplitBehavior::Isolated
            } else {
                SplitBehavior::Contiguous
            },
        ),
        PreTokenizer::Punctuation(behavior) => split(Matcher::class(plain::PUNCTUATION), behavior),
        PreTokenizer::CharDelimiterSplit(delimiter) => split(
            Matcher::literal(&delimiter.to_string()),
            SplitBehavior::Removed,
        ),
        PreTokenizer::UnicodeScripts => Step::Scripts,
        PreTokenizer::FixedLength(0) => {
            return Err(Error::invalid(
                "FixedLength has a length of 0; make it at least 1",
            ));
        }
        PreTokenizer::FixedLength(length) => Step::FixedLength(length),
        PreTokenizer::Custom(ref custom) => Step::Custom(custom.clone()),
        PreTokenizer::Sequence(_) => {
            steps.append(&mut lower(&pre_tokenizer.steps())?);
            return Ok(());
        }
    };
    steps.push(step);
    Ok(())
}

impl Metaspace {
    /// The step that puts `prefix`, which stands for the marker, before pieces.
    pub(crate) fn prefix_step(self, prefix: char) -> Option<Step> {
        let only_first = self.prepend_scheme == PrependScheme::First;
        (self.prepend_scheme != PrependScheme::Never).then_some(Step::Prefix {
            prefix,
            alias: self.replacement,
            only_first,
        })
    }

    /// The step that cuts before each marker.
    pub(crate) fn split_step(self) -> Option<Step> {
        let matcher = Matcher::literal(&self.replacement.to_string());
        let split = Split {
            matcher,
            behavior: SplitBehavior::MergedWithNext,
            invert: false,
        };
        self.split.then_some(Step::Split(split))
    }
}

/// A text's pieces, none of them empty, and the buffers to cut them further.
#[derive(Default)]
pub(crate) struct Pieces {
    /// Spans of `layers.text(base)`.
    pub spans: Vec<Span>,
    pub layers: Layers,
    previous: Vec<Span>,
    scanner: scan::Buffers,
}

impl Pieces {
    /// Starts again from one piece of `len` bytes.
    pub fn reset(&mut self, len: usize, tracks: bool) {
        self.layers.reset(tracks);
        self.spans.clear();
        self.spans.extend((len > 0).then_some(Span::new(0, len)));
    }

    /// The first `leading` bytes of `base` come from the first character of the original text.
    pub fn run(&mut self, steps: &[Step], base: &str, leading: usize) -> Result<()> {
        steps
            .iter()
            .try_for_each(|step| self.run_step(step, base, leading))
    }

    fn run_step(&mut self, step: &Step, base: &str, leading: usize) -> Result<()> {
        let text = self.layers.text(base);
        if let Step::Split(Split {
            matcher: Matcher(Kind::Literal(_, finder)),
            invert: false,
            ..
        }) = step
            && finder.find(text.as_bytes()).is_none()
        {
            return Ok(());
        }
        std::mem::swap(&mut self.spans, &mut self.previous);
        self.spans.clear();
        let (mut pieces, out) = (self.previous.iter().copied(), &mut self.spans);
        match *step {
            Step::Scan(family) => {
                pieces.for_each(|piece| family.split(text, piece, &mut self.scanner, out))
            }
            Step::Split(ref split) => pieces.try_for_each(|piece| split.apply(text, piece, out))?,
            Step::Scripts => pieces.for_each(|piece| scripts::split(text, piece, out)),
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
                    if start < limit && !out.input[start..].starts_with([prefix, alias]) {
                        out.keep_to(start);
                        out.push_char(prefix, start);
                    }
                })?;
            }
            Step::Mark(marker) => self.rewrite(base, |out, piece| {
                for at in memchr::memchr_iter(b' ', &out.input.as_bytes()[piece.range()]) {
                    let at = piece.start as usize + at;
                    out.replace(at..at + 1, marker.encode_utf8(&mut [0; 4]));
                }
            })?,
            Step::SpellBytes => self.rewrite(base, |out, piece| spell_bytes(out, piece.range()))?,
            Step::Custom(ref custom) => self.run_custom(custom, base)?,
        }
        Ok(())
    }

    fn rewrite(&mut self, base: &str, edit: impl Fn(&mut Rewriter<'_>, Span)) -> Result<()> {
        self.layers.rewrite(base, |out| {
            for &piece in &self.previous {
                let start = out.position_of(piece.start as usize);
                edit(out, piece);
                self.spans
                    .push(Span::new(start, out.position_of(piece.end as usize)));
            }
        })
    }

    fn run_custom(&mut self, custom: &Custom<dyn CustomPreTokenizer>, base: &str) -> Result<()> {
        self.layers.try_rewrite(base, |out| {
            let inputs = self.previous.iter();
            let texts: Vec<_> = inputs
                .clone()
                .map(|piece| &out.input[piece.range()])
                .collect();
            let starts: Vec<_> = inputs
                .map(|piece| char_starts(out.input, piece.range()))
                .collect();
            out.skip_to(out.input.len());
            for Piece { input, content } in custom.0.pre_tokenize(&texts)? {
                let start = out.written();
                out.push_rewritten(&content, starts.get(input).map_or(&[], Vec::as_slice))?;
                self.spans
                    .extend((out.written() > start).then(|| Span::new(start, out.written())));
            }
            Ok(())
        })
    }
}

/// A pre-tokenizer ready to run alone on many texts.
pub struct CompiledPreTokenizer(Vec<Step>);

impl CompiledPreTokenizer {
    pub fn new(pre_tokenizer: &PreTokenizer) -> Result<Self> {
        lower(&pre_tokenizer.steps()).map(Self)
    }

    /// `at_start` says whether the first piece begins the text.
    pub fn pre_tokenize(&self, pieces: &[&str], at_start: bool) -> Result<Vec<Piece>> {
        let mut state = Pieces::default();
        let mut results = Vec::new();
        for (input, &base) in pieces.iter().enumerate() {
            check_size(base.len())?;
            state.reset(base.len(), true);
            let leading = base.ceil_char_boundary(usize::from(at_start && input == 0));
            state.run(&self.0, base, leading)?;
            let text = state.layers.text(base);
            let mut sources = state.layers.char_sources(base).into_iter();
            let mut done = 0;
            for span in &state.spans {
                let skipped = text[done..span.start as usize].chars().count();
                let text = text[span.range()].to_owned();
                let sources = sources
                    .by_ref()
                    .skip(skipped)
                    .take(text.chars().count())
                    .collect();
                results.push(Piece {
                    input,
                    content: Rewritten { text, sources },
                });
                done = span.end as usize;
            }
        }
        Ok(results)
    }
}
