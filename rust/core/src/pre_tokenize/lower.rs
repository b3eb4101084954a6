//! From a spec's pre-tokenizers to steps.

use super::Step;
use crate::pattern::Matcher;
use crate::scan::{DEEPSEEK_PATTERNS, Family};
use crate::spec::SplitBehavior::{Contiguous, Isolated, MergedWithNext, Removed};
use crate::spec::{Metaspace, Pattern, PreTokenizer, PrependScheme, SplitBehavior};
use crate::unicode::plain;
use crate::{Error, Result};

/// The steps of `pre_tokenizers`, none of which may be a sequence.
pub(crate) fn lower(mut pre_tokenizers: &[&PreTokenizer]) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    while let Some((&first, rest)) = pre_tokenizers.split_first() {
        let regexes = pre_tokenizers.iter().map(|step| isolated_regex(step));
        if regexes.take(3).eq(DEEPSEEK_PATTERNS.map(Some)) {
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
            behavior: Isolated,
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
        Removed => invert,
        Isolated => family != Family::Clip,
        _ => false,
    })
}

fn lower_one(pre_tokenizer: &PreTokenizer, steps: &mut Vec<Step>) -> Result<()> {
    let split = |matcher, behavior| Step::split(matcher, behavior, false);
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
            steps.extend(prefix_step(settings, settings.replacement));
            steps.extend(split_step(settings));
            return Ok(());
        }
        PreTokenizer::Split {
            ref pattern,
            behavior,
            invert,
        } => match scanner(pattern, behavior, invert) {
            Some(family) => Step::Scan(family),
            None => Step::split(Matcher::new(pattern)?, behavior, invert),
        },
        PreTokenizer::Bert => Step::Scan(Family::Bert),
        PreTokenizer::Whitespace => Step::Scan(Family::Whitespace),
        PreTokenizer::WhitespaceSplit => Step::Scan(Family::WhitespaceSplit),
        PreTokenizer::Digits { individual } => split(
            Matcher::class(plain::NUMERIC),
            if individual { Isolated } else { Contiguous },
        ),
        PreTokenizer::Punctuation(behavior) => split(Matcher::class(plain::PUNCTUATION), behavior),
        PreTokenizer::CharDelimiterSplit(delimiter) => {
            split(Matcher::literal(&delimiter.to_string()), Removed)
        }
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

/// The step that puts `prefix`, which stands for the marker, before pieces.
pub(crate) fn prefix_step(metaspace: Metaspace, prefix: char) -> Option<Step> {
    let only_first = metaspace.prepend_scheme == PrependScheme::First;
    (metaspace.prepend_scheme != PrependScheme::Never).then_some(Step::Prefix {
        prefix,
        alias: metaspace.replacement,
        only_first,
    })
}

/// The step that cuts before each marker.
pub(crate) fn split_step(metaspace: Metaspace) -> Option<Step> {
    let matcher = Matcher::literal(&metaspace.replacement.to_string());
    let split = Step::split(matcher, MergedWithNext, false);
    metaspace.split.then_some(split)
}
