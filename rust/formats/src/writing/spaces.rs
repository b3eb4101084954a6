//! A pipeline as SentencePiece's normalizer, which is all that the runtimes built on it offer.

use std::sync::Arc;

use super::{Report, Source, checks};
use brisktok_core::spec::{
    Decoder, Metaspace, Normalizer, Pattern, PreTokenizer, PrependScheme, SPACE_MARK,
    SentencePieceNormalizer,
};

pub(crate) struct Spaces {
    pub rules: SentencePieceNormalizer,
    /// That of the Metaspace step, if it is what adds the dummy prefix.
    pub prepend_scheme: Option<PrependScheme>,
}

impl Spaces {
    /// None unless the pipeline writes spaces as `▁`. What the rules can't say is reported.
    pub fn new(source: &Source<'_>, report: &mut Report) -> Option<Self> {
        let mut spaces = Self {
            rules: SentencePieceNormalizer::default(),
            prepend_scheme: None,
        };
        for &step in &source.normalizers {
            spaces.add_normalizer(step, report);
        }
        for &step in &source.pre_tokenizers {
            spaces.add_pre_tokenizer(step, source, report);
        }
        checks::report_decoders(source, undoes_marks, report);
        let is_native = matches!(source.normalizers[..], [Normalizer::SentencePiece(_)]);
        (is_native || spaces.rules.escape_whitespaces).then_some(spaces)
    }

    fn add_normalizer(&mut self, step: &Normalizer, report: &mut Report) {
        let rules = &mut self.rules;
        let is_first = *rules == SentencePieceNormalizer::default();
        let is_space = |text: &str| text == " " || text == SPACE_MARK;
        match step {
            Normalizer::SentencePiece(native) if is_first => rules.clone_from(native),
            Normalizer::Precompiled(charsmap) if rules.charsmap.is_empty() => {
                rules.charsmap = Arc::clone(charsmap);
                let does = "maps by longest match and not by grapheme, so combining marks and \
                            decomposed Hangul or kana can get other ids";
                report.blame_step(step, does);
            }
            Normalizer::Prepend(text)
                if !rules.add_dummy_prefix
                    && (text == SPACE_MARK || (text == " " && !rules.escape_whitespaces)) =>
            {
                rules.add_dummy_prefix = true;
            }
            Normalizer::Replace {
                pattern: Pattern::Literal(text),
                content,
            } if text == " " && content == SPACE_MARK => {
                rules.escape_whitespaces = true;
            }
            Normalizer::Replace { pattern, content }
                if is_space_run(pattern) && is_space(content) =>
            {
                rules.remove_extra_whitespaces = true;
                report.blame_step(step, "also trims the ends of the text");
            }
            _ => report.drop_steps([step]),
        }
    }

    fn add_pre_tokenizer(&mut self, step: &PreTokenizer, source: &Source<'_>, report: &mut Report) {
        let rules = &mut self.rules;
        match *step {
            PreTokenizer::WhitespaceSplit if !rules.escape_whitespaces => {
                rules.remove_extra_whitespaces = true;
                let component = "pre_tokenizer WhitespaceSplit";
                let does = "splits at spaces, and not at other whitespace";
                report.blame_tokens(component, does, kept_whitespace(source));
                report_crossing(source, component, true, report);
            }
            PreTokenizer::Metaspace(Metaspace {
                replacement: '▁',
                prepend_scheme,
                split,
            }) => {
                rules.escape_whitespaces = true;
                if prepend_scheme != PrependScheme::Never && !rules.add_dummy_prefix {
                    rules.add_dummy_prefix = true;
                    self.prepend_scheme = Some(prepend_scheme);
                    if !rules.remove_extra_whitespaces {
                        report
                            .blame_step(step, "adds its ▁ even to a text that starts with a space");
                    }
                }
                if split {
                    let collapses = rules.remove_extra_whitespaces;
                    report_crossing(source, "pre_tokenizer Metaspace", collapses, report);
                }
            }
            _ => report.drop_steps([step]),
        }
    }

    /// For a runtime that cuts out added tokens first, and then treats each stretch as a text.
    pub fn report_restarts(&self, source: &Source<'_>, report: &mut Report) {
        if self.prepend_scheme == Some(PrependScheme::First)
            && source.spec.added_tokens.iter().len() > 0
        {
            let component = "pre_tokenizer Metaspace(prepend_scheme=\"first\")";
            report.blame_runtime(component, "adds a ▁ after each added token too");
        }
        let rules = &self.rules;
        if rules.whitespace_as_suffix || !rules.escape_whitespaces {
            report.blame_runtime("normalizer", "always starts words with ▁");
        }
    }

    /// For a runtime that does nothing to the text but mark its spaces.
    pub fn report_rewriting(&self, report: &mut Report) {
        if !self.rules.charsmap.is_empty() {
            report.blame_runtime("normalizer", "leaves out the character map");
        }
        if self.rules.remove_extra_whitespaces {
            report.blame_runtime("normalizer", "keeps repeated and outer spaces");
        }
    }
}

/// Whether `pattern` is one of the usual spellings of a run of spaces.
pub(crate) fn is_space_run(pattern: &Pattern) -> bool {
    matches!(pattern, Pattern::Regex(regex) if [" {2,}", " +", "  +"].contains(&regex.as_str()))
}

fn undoes_marks(step: &Decoder) -> bool {
    match step {
        Decoder::Replace {
            pattern: Pattern::Literal(text),
            content,
        } => text == SPACE_MARK && content == " ",
        Decoder::SentencePiece(_) | Decoder::Metaspace(_) | Decoder::ByteFallback => true,
        &Decoder::Strip {
            content,
            start,
            stop,
        } => content == ' ' && start <= 1 && stop == 0,
        _ => false,
    }
}

/// The whitespace that the normalizer doesn't turn into spaces.
fn kept_whitespace(source: &Source<'_>) -> Vec<String> {
    let is_kept = |text: &String| {
        let normalized = source.normalized(text).unwrap_or_else(|_| text.clone());
        normalized.contains(|character: char| character.is_whitespace() && character != ' ')
    };
    let whitespace = ('\0'..='\u{3000}').filter(|character| character.is_whitespace());
    whitespace.map(String::from).filter(is_kept).collect()
}

/// Splitting before each mark matters only to tokens that have one inside them.
fn report_crossing(source: &Source<'_>, component: &str, collapses: bool, report: &mut Report) {
    let crosses = |token: &&str| {
        token.chars().skip(1).any(|character| character == '▁')
            && !(collapses && token.contains("▁▁"))
            && source.spec.added_tokens.id(token).is_none()
    };
    let tokens = source.spec.model.vocab().iter().map(|(token, _)| token);
    let does = "doesn't split first, so it gives tokens that span words";
    report.blame_tokens(component, does, tokens.filter(crosses));
}
