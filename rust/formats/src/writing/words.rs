//! A byte-level pipeline as the regexes that cut text into words.

use super::{Report, Source, checks};
use crate::parts::regex::GPT2;
use brisktok_core::pattern::{Matcher, syntax};
use brisktok_core::spec::{Decoder, Pattern, PreTokenizer, SplitBehavior};

/// The regexes that split the text one after another, keeping what lies between their matches.
/// Whatever else the pipeline does to text is reported as lost.
pub(crate) fn word_regexes(source: &Source<'_>, report: &mut Report) -> Vec<String> {
    report.drop_steps(source.normalizers.iter().copied());
    checks::report_decoders(source, |step| matches!(step, Decoder::ByteLevel(_)), report);
    let mut regexes = Vec::new();
    let mut steps = source.pre_tokenizers.iter().copied();
    for step in steps.by_ref() {
        if let PreTokenizer::ByteLevel(settings) = step {
            if settings.add_prefix_space {
                report.blame_step(step, "adds no space before the text");
            }
            regexes.extend(settings.use_regex.then(|| GPT2.into()));
            break;
        }
        match isolating_regex(step) {
            Some(regex) => regexes.push(regex),
            None => report.drop_steps([step]),
        }
    }
    report.drop_steps(steps);
    regexes
}

/// The regex whose matches `step` sets apart, if that is all it does.
pub(crate) fn isolating_regex(step: &PreTokenizer) -> Option<String> {
    use SplitBehavior::{Contiguous, Isolated, Removed};
    let (regex, behavior, invert) = match step {
        PreTokenizer::Split {
            pattern,
            behavior,
            invert,
        } => (as_regex(pattern), *behavior, *invert),
        PreTokenizer::Digits { individual: true } => return Some(r"\p{N}".into()),
        PreTokenizer::Digits { individual: false } => return Some(r"\p{N}+".into()),
        PreTokenizer::Punctuation(Isolated) => return Some(PUNCTUATION.into()),
        PreTokenizer::Punctuation(Contiguous) => return Some(format!("{PUNCTUATION}+")),
        _ => return None,
    };
    match (behavior, invert) {
        (Isolated, _) => Some(regex),
        (Contiguous, false) => Some(format!("(?:{regex})+")),
        (Removed, true) => leaves_no_gaps(&regex).then_some(regex),
        _ => None,
    }
}

pub(crate) const PUNCTUATION: &str = r"[\p{P}\$\+<=>\^~\|`]";

pub(crate) fn as_regex(pattern: &Pattern) -> String {
    match pattern {
        Pattern::Literal(text) => syntax::escape(text),
        Pattern::Regex(regex) => regex.clone(),
    }
}

/// Whether the matches cover a sample of every script, and each kind of character beside each other.
pub(crate) fn leaves_no_gaps(regex: &str) -> bool {
    const KINDS: &str = "aAǅʰ中\u{301}ा1Ⅷ½ \t\n\r\u{a0}\u{2028}'_/$😀\0\u{200d}\u{e000}";
    let pairs = KINDS
        .chars()
        .flat_map(|one| KINDS.chars().flat_map(move |other| [one, other]));
    let sample = (0..0x180)
        .chain((0x180..0x20000).step_by(61))
        .filter_map(char::from_u32);
    let text: String = pairs.chain(sample).collect();
    let mut covered = 0;
    let searched = Matcher::new(&Pattern::Regex(regex.into()))
        .and_then(|matcher| matcher.for_each(&text, |span| covered += span.range().len()));
    searched.is_ok() && covered == text.len()
}
