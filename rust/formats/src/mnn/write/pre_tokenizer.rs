//! Pre-tokenizers as the steps of an mtok file. Most become splits, which MNN runs faithfully.

use super::{Section, normalizer};
use crate::mnn::tag::{behavior, pre_tokenizer as tag};
use crate::parts::regex::{CL100K, LLAMA3};
use crate::writing::{Report, Source, checks, words};
use brisktok_core::Result;
use brisktok_core::pattern::syntax::{Dialect, Group, Lexeme, RegexToken, escape, lexemes};
use brisktok_core::spec::{Metaspace, Pattern, PreTokenizer, PrependScheme, SplitBehavior};

/// May append to the `normalizers`.
pub(super) fn section(
    source: &Source<'_>,
    normalizers: &mut Vec<Section>,
    report: &mut Report,
) -> Result<Section> {
    let mut writer = SplitWriter {
        source,
        normalizers,
        steps: Vec::new(),
        report,
    };
    for (place, &step) in source.pre_tokenizers.iter().enumerate() {
        writer.add(step, place == 0)?;
    }
    Ok(Section::of_stage(tag::NONE, tag::SEQUENCE, writer.steps))
}

struct SplitWriter<'a> {
    source: &'a Source<'a>,
    normalizers: &'a mut Vec<Section>,
    steps: Vec<Section>,
    report: &'a mut Report,
}

impl SplitWriter<'_> {
    fn add(&mut self, step: &PreTokenizer, is_first: bool) -> Result<()> {
        if let Some(regex) = words::isolating_regex(step) {
            return self.split(step, &regex, behavior::ISOLATED, false);
        }
        match step {
            PreTokenizer::ByteLevel(settings) => {
                if settings.add_prefix_space {
                    self.steps.push(metaspace(" ", true)?);
                }
                if settings.use_regex {
                    self.note_classes();
                }
                self.steps
                    .push(Section::tagged(tag::BYTE_LEVEL).flag(settings.use_regex));
            }
            PreTokenizer::Metaspace(settings) => self.metaspace(step, *settings, is_first)?,
            PreTokenizer::Bert => self.steps.push(Section::tagged(tag::BERT)),
            PreTokenizer::WhitespaceSplit => self.split(step, r"\s+", behavior::REMOVED, false)?,
            PreTokenizer::Whitespace => {
                self.report
                    .lose_step(step, "MNN counts ² and ½ as letters, and joiners not");
                let words = r"[\p{L}\p{N}\p{M}_]+|[^\p{L}\p{N}\p{M}_\s]+";
                self.split(step, words, behavior::REMOVED, true)?;
            }
            PreTokenizer::FixedLength(length) => {
                let regex = format!(r"[\s\S]{{1,{}}}", (*length).min(i32::MAX as usize));
                self.split(step, &regex, behavior::ISOLATED, false)?;
            }
            PreTokenizer::CharDelimiterSplit(delimiter) => {
                let regex = escape(&delimiter.to_string());
                self.split(step, &regex, behavior::REMOVED, false)?;
            }
            PreTokenizer::Punctuation(how) => {
                let pattern = Pattern::Regex(words::PUNCTUATION.into());
                self.split_by(step, &pattern, *how, false)?;
            }
            PreTokenizer::Split {
                pattern,
                behavior,
                invert,
            } => self.split_by(step, pattern, *behavior, *invert)?,
            _ => self.report.drop_steps([step]),
        }
        Ok(())
    }

    fn split_by(
        &mut self,
        step: &PreTokenizer,
        pattern: &Pattern,
        how: SplitBehavior,
        invert: bool,
    ) -> Result<()> {
        let regex = words::as_regex(pattern);
        let is_character = matches!(pattern, Pattern::Literal(text) if text.chars().count() == 1);
        let (regex, how, invert) = match (how, is_character && !invert) {
            (SplitBehavior::Removed, _) => (regex, behavior::REMOVED, invert),
            (SplitBehavior::MergedWithNext, true) => {
                (format!("{regex}[^{regex}]*"), behavior::ISOLATED, false)
            }
            (SplitBehavior::MergedWithPrevious, true) => {
                let regex = format!("[^{regex}]+{regex}?|{regex}");
                (regex, behavior::ISOLATED, false)
            }
            (SplitBehavior::MergedWithPrevious, false) => {
                let effect = "MNN merges a whole run of matches, and not only the first";
                self.report.lose_step(step, effect);
                (regex, behavior::MERGED_WITH_PREVIOUS, invert)
            }
            _ => {
                self.report
                    .lose_step(step, "MNN lacks this behavior, so matches stand alone");
                (regex, behavior::ISOLATED, false)
            }
        };
        self.split(step, &regex, how, invert)
    }

    fn split(&mut self, step: &PreTokenizer, regex: &str, how: u8, invert: bool) -> Result<()> {
        let effect = "MNN's regex engine misreads parts of it";
        let mut misread = misread_parts(regex);
        misread.sort_unstable();
        misread.dedup();
        self.report
            .lose_tokens("pre_tokenizer Split", effect, &misread);
        // Such a regex goes to std::wregex, which throws on syntax that it doesn't know.
        if uses_wide_engine(regex) && !misread.is_empty() {
            self.report.drop_steps([step]);
            return Ok(());
        }
        self.note_classes();
        let regex = if regex == CL100K { LLAMA3 } else { regex };
        self.steps.push(split(regex, how, invert)?);
        Ok(())
    }

    fn note_classes(&mut self) {
        self.report.note(
            "MNN's regexes take U+0001 to U+0007 for letters, digits and the like, and don't \
             count U+0085, U+2028 or U+2029 as whitespace",
        );
    }

    /// MNN's Metaspace never splits, and looks for a leading space but not for a leading mark.
    fn metaspace(&mut self, step: &PreTokenizer, marks: Metaspace, is_first: bool) -> Result<()> {
        let source = self.source;
        let mark = marks.replacement.to_string();
        let may_hold_marks = source.normalized(&mark)?.contains(&mark);
        if may_hold_marks && is_first {
            self.normalizers.push(normalizer::replace(&mark, " ")?);
        } else if may_hold_marks {
            let effect = format_args!("MNN takes a {mark} in the text for a letter");
            self.report.lose_step(step, effect);
        }
        let has_more_starts = !is_first || source.spec.added_tokens.iter().len() > 0;
        if marks.prepend_scheme == PrependScheme::First && has_more_starts {
            let effect = format_args!("MNN adds a {mark} after each added token too");
            self.report.lose_step(step, effect);
        }
        if marks.split && (is_first || !checks::drops_whitespace(source)) {
            self.steps.push(split(" [^ ]*", behavior::ISOLATED, false)?);
        }
        let prepends = marks.prepend_scheme != PrependScheme::Never;
        self.steps.push(metaspace(&mark, prepends)?);
        Ok(())
    }
}

fn split(regex: &str, how: u8, invert: bool) -> Result<Section> {
    let section = Section::tagged(tag::SPLIT).text(regex)?;
    Ok(section.flag(invert).raw(&[how]))
}

fn metaspace(mark: &str, prepends: bool) -> Result<Section> {
    Ok(Section::tagged(tag::METASPACE).text(mark)?.flag(prepends))
}

fn uses_wide_engine(regex: &str) -> bool {
    !regex.is_ascii() && !regex.contains(r"\p{") && !regex.contains(r"\P{")
}

/// MNN's own engine sees a non-ASCII character only as its general category's first letter.
fn misread_parts(regex: &str) -> Vec<&str> {
    let is_wide = uses_wide_engine(regex);
    let is_misread = |lexeme: &Lexeme<'_>| match lexeme.token {
        RegexToken::Property(name, _) => !matches!(name, "L" | "N" | "M" | "P" | "S"),
        RegexToken::Escape('s' | 'S') => is_wide,
        RegexToken::CodePoint(_) => lexeme.text.len() != r"\x7F".len(),
        RegexToken::Char(character) => !character.is_ascii() && !is_wide,
        RegexToken::OpenClass(_) => lexeme.in_class,
        RegexToken::Open(Group::Flags("i")) => is_wide,
        RegexToken::Open(_) => !matches!(lexeme.text, "(" | "(?:" | "(?!"),
        RegexToken::Repeat(repeat) => repeat.suffix.is_some(),
        RegexToken::Escape(_)
        | RegexToken::Posix(_)
        | RegexToken::Intersection
        | RegexToken::Flags(_) => true,
        RegexToken::Caret | RegexToken::Dollar => true,
        RegexToken::CloseClass
        | RegexToken::Dash
        | RegexToken::Close
        | RegexToken::Or
        | RegexToken::Dot => false,
    };
    lexemes(regex, Dialect::Oniguruma)
        .filter(is_misread)
        .map(|lexeme| lexeme.text)
        .collect()
}
