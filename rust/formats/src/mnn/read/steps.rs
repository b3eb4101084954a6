//! The normalizer, pre-tokenizer and decoder sections of `tokenizer.mtok`.

use std::sync::Arc;

use super::MtokReader;
use super::budget::StepBudget;
use crate::mnn::tag;
use crate::{Finding, charsmap, parts};
use brisktok_core::Result;
use brisktok_core::limits::MAX_NESTING;
use brisktok_core::pattern::Matcher;
use brisktok_core::spec::{
    BertNormalizer, Decoder, Metaspace, Normalizer, Pattern, PreTokenizer, PrependScheme,
    SplitBehavior,
};

pub(super) struct StepReader<'a> {
    input: MtokReader<'a>,
    depth: usize,
    budget: StepBudget,
    lacks_a_regex: bool,
}

impl<'a> StepReader<'a> {
    pub fn new(input: MtokReader<'a>) -> Self {
        Self {
            input,
            depth: 0,
            budget: StepBudget::new(),
            lacks_a_regex: false,
        }
    }

    /// For the sections between and after these.
    pub fn input(&mut self) -> &mut MtokReader<'a> {
        &mut self.input
    }

    pub fn finding(&self) -> Option<Finding> {
        let assumption = "a Replace step has lost its regex, so it is left out; load the model's \
                          own tokenizer.json to keep it";
        self.lacks_a_regex.then(|| Finding::assumed(assumption))
    }

    fn character(&mut self) -> Result<char> {
        let text = self.input.short_string()?;
        let problem = format_args!("{text:?} is not one character");
        text.parse().map_err(|_| self.input.damaged(problem))
    }

    /// The steps of a sequence, flattened.
    fn sequence<T>(&mut self, steps: fn(&mut Self) -> Result<Vec<T>>) -> Result<Vec<T>> {
        if self.depth == MAX_NESTING {
            return Err(self.input.damaged(format_args!(
                "sequences nest past the limit of {MAX_NESTING}"
            )));
        }
        self.depth += 1;
        let count = self.input.u32()?;
        self.budget.add_steps(count)?;
        let mut all = Vec::new();
        for _ in 0..count {
            all.extend(steps(self)?);
        }
        self.depth -= 1;
        Ok(all)
    }

    /// A literal and its replacement. MNN's exporter leaves the literal empty for a regex.
    fn replacement(&mut self) -> Result<Option<(Pattern, String)>> {
        let literal = self.input.short_string()?;
        let content = self.input.short_string()?;
        self.lacks_a_regex |= literal.is_empty();
        self.budget
            .grow(content.len() as f64 / literal.len().max(1) as f64, 0)?;
        Ok((!literal.is_empty()).then_some((Pattern::Literal(literal), content)))
    }

    fn table(&mut self) -> Result<Vec<(char, String)>> {
        self.input.list(|input| {
            let code = input.u32()?;
            let from = char::from_u32(code)
                .ok_or_else(|| input.damaged(format_args!("{code:#x} is not a character")))?;
            Ok((from, input.short_string()?))
        })
    }

    pub fn normalizers(&mut self) -> Result<Vec<Normalizer>> {
        use tag::normalizer as tag;
        Ok(match self.input.u8()? {
            tag::NONE | tag::OBSOLETE => Vec::new(),
            tag::PREPEND => {
                let prefix = self.input.short_string()?;
                self.budget.grow(1.0, prefix.len())?;
                vec![Normalizer::Prepend(prefix)]
            }
            tag::REPLACE => Vec::from_iter(
                self.replacement()?
                    .map(|(pattern, content)| Normalizer::Replace { pattern, content }),
            ),
            tag::SEQUENCE => self.sequence(Self::normalizers)?,
            kind @ (tag::BERT | tag::BERT_WITH_TABLE) => {
                let [clean_text, handle_chinese_chars, strips, lowercase] =
                    self.input.array()?.map(|flag| flag != 0);
                if kind == tag::BERT_WITH_TABLE && strips {
                    // This is NFD, which stripping accents implies.
                    self.table()?;
                }
                // It puts spaces around each Han character.
                self.budget.grow(2.0, 0)?;
                let strip_accents = (strips != lowercase).then_some(strips);
                vec![Normalizer::Bert(BertNormalizer {
                    clean_text,
                    handle_chinese_chars,
                    strip_accents,
                    lowercase,
                })]
            }
            tag::TABLE => table_steps(&self.table()?, &mut self.budget)?,
            tag::STRIP => vec![Normalizer::Strip {
                left: self.input.flag()?,
                right: self.input.flag()?,
            }],
            other => return self.input.unknown(other),
        })
    }

    fn metaspace(&mut self) -> Result<Metaspace> {
        let replacement = self.character()?;
        self.budget.grow(replacement.len_utf8() as f64, 1)?;
        let prepend_scheme = match self.input.flag()? {
            true => PrependScheme::Always,
            false => PrependScheme::Never,
        };
        Ok(Metaspace {
            replacement,
            prepend_scheme,
            split: false,
        })
    }

    pub fn pre_tokenizers(&mut self) -> Result<Vec<PreTokenizer>> {
        use tag::pre_tokenizer as tag;
        Ok(vec![match self.input.u8()? {
            tag::NONE => return Ok(Vec::new()),
            tag::BYTE_LEVEL => {
                self.budget.grow(2.0, 0)?;
                parts::byte_level(self.input.flag()?)
            }
            tag::DIGITS => PreTokenizer::Digits {
                individual: self.input.flag()?,
            },
            tag::METASPACE => PreTokenizer::Metaspace(self.metaspace()?),
            tag::SPLIT => self.split()?,
            tag::BERT => PreTokenizer::Bert,
            tag::SEQUENCE => return self.sequence(Self::pre_tokenizers),
            other => return self.input.unknown(other),
        }])
    }

    fn split(&mut self) -> Result<PreTokenizer> {
        let regex = self.input.short_string()?;
        let invert = self.input.flag()?;
        let behavior = match self.input.u8()? {
            tag::behavior::ISOLATED => SplitBehavior::Isolated,
            tag::behavior::REMOVED if regex == r"\s+" && !invert => {
                return Ok(PreTokenizer::WhitespaceSplit);
            }
            tag::behavior::REMOVED => SplitBehavior::Removed,
            tag::behavior::MERGED_WITH_PREVIOUS => SplitBehavior::MergedWithPrevious,
            other => return self.input.unknown(other),
        };
        self.budget.add_regex(&regex)?;
        let pattern = match regex.contains(|c: char| c.is_ascii_punctuation()) {
            true => Pattern::Regex(regex),
            false => Pattern::Literal(regex),
        };
        Matcher::new(&pattern)?;
        Ok(PreTokenizer::Split {
            pattern,
            behavior,
            invert,
        })
    }

    pub fn decoders(&mut self) -> Result<Vec<Decoder>> {
        use tag::decoder as tag;
        Ok(vec![match self.input.u8()? {
            tag::BYTE_LEVEL => parts::BYTE_LEVEL_DECODER,
            tag::BYTE_FALLBACK => Decoder::ByteFallback,
            tag::METASPACE => Decoder::Metaspace(self.metaspace()?),
            tag::WORD_PIECE => Decoder::WordPiece {
                prefix: self.input.short_string()?,
                cleanup: self.input.flag()?,
            },
            tag::FUSE => Decoder::Fuse,
            tag::REPLACE => match self.replacement()? {
                Some((pattern, content)) => Decoder::Replace { pattern, content },
                None => return Ok(Vec::new()),
            },
            tag::STRIP => Decoder::Strip {
                content: self.character()?,
                start: self.input.u32()? as usize,
                stop: self.input.u32()? as usize,
            },
            tag::SEQUENCE => return self.sequence(Self::decoders),
            other => return self.input.unknown(other),
        }])
    }
}

/// A table maps one character at a time. If it came from a form that composes, as it shows by
/// mapping the Ångström sign to one character, then NFC after it restores that form.
fn table_steps(table: &[(char, String)], budget: &mut StepBudget) -> Result<Vec<Normalizer>> {
    if table.is_empty() {
        return Ok(Vec::new());
    }
    let rules = charsmap::build(table)?;
    budget.add_table(&rules.charsmap)?;
    let factors = table
        .iter()
        .map(|(from, to)| to.len() as f64 / from.len_utf8() as f64);
    budget.grow(factors.fold(1.0, f64::max), 0)?;
    let composes = |(from, to): &(char, String)| *from == '\u{212b}' && to.chars().count() == 1;
    let mut steps = vec![Normalizer::SentencePiece(Arc::new(rules))];
    steps.extend(table.iter().any(composes).then_some(Normalizer::Nfc));
    Ok(steps)
}
