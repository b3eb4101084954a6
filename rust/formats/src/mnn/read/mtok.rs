//! The binary sections of `tokenizer.mtok`.

use std::sync::Arc;

use super::budget::Budget;
use super::{Opening, set_template};
use crate::cursor::Cursor;
use crate::mnn::tag;
use crate::{Finding, Format, Loaded, Metadata, charsmap, json, parts};
use brisktok_core::Result;
use brisktok_core::limits::MAX_NESTING;
use brisktok_core::pattern::Matcher;
use brisktok_core::spec::{
    AddedToken, BertNormalizer, Bpe, Decoder, Merge, Metaspace, Model, Normalizer, Pattern,
    PreTokenizer, PrependScheme, SentencePieceNormalizer, Spec, SplitBehavior, Unigram, Vocab,
    WordPiece,
};

pub(super) fn read(body: &[u8], opening: &Opening) -> Result<Loaded> {
    let mut input = Input {
        bytes: Cursor::new(body),
        depth: 0,
        budget: Budget::new(),
        lacks_a_regex: false,
    };
    let mut normalizers = input
        .normalizers()
        .map_err(|error| error.at("normalizer"))?;
    let mut splits = input
        .pre_tokenizers()
        .map_err(|error| error.at("pre-tokenizer"))?;
    let model = input
        .model(&mut splits)
        .map_err(|error| error.at("model"))?;
    let decoders = input.decoders().map_err(|error| error.at("decoder"))?;
    if matches!(model, Model::Unigram(_)) {
        restore_sentencepiece(&mut normalizers, &mut splits);
    }
    let mut spec = Spec {
        normalizer: parts::in_order(Normalizer::Sequence, normalizers),
        pre_tokenizer: parts::in_order(PreTokenizer::Sequence, splits),
        decoder: parts::in_order(Decoder::Sequence, decoders),
        ..Spec::new(model)
    };
    let added = input
        .list(Input::added_token)
        .map_err(|error| error.at("added tokens"))?;
    let mut findings = json::add_listed_tokens(&mut spec, &added)?;
    if input.lacks_a_regex {
        findings.push(Finding::Assumed(
            "a Replace step has lost its regex, so it is left out; load the model's own \
             tokenizer.json to keep it"
                .into(),
        ));
    }
    let metadata = input.trailer().map_err(|error| error.at("trailer"))?;
    if input.bytes.remaining() > 0 {
        let (mut before, after) = input.template().map_err(|error| error.at("template"))?;
        if !before.starts_with(&opening.prefix) {
            before.splice(..0, opening.prefix.iter().copied());
        }
        set_template(&mut spec, &before, &after)?;
    }
    Ok(Loaded {
        metadata,
        findings,
        ..Loaded::new(spec, Format::Mtok)
    })
}

/// In front of a Unigram model, a table stands for SentencePiece's character map, which also
/// cleans up control characters, and Metaspace splits.
fn restore_sentencepiece(normalizers: &mut Vec<Normalizer>, splits: &mut [PreTokenizer]) {
    if let Some(table) = normalizers
        .iter()
        .position(|step| matches!(step, Normalizer::SentencePiece(_)))
    {
        normalizers.insert(table, Normalizer::Nmt);
    }
    for step in splits {
        if let PreTokenizer::Metaspace(settings) = step {
            settings.split = settings.replacement != ' ';
        }
    }
}

#[derive(Clone)]
struct Input<'a> {
    bytes: Cursor<&'a [u8]>,
    depth: usize,
    budget: Budget,
    lacks_a_regex: bool,
}

impl Input<'_> {
    fn flag(&mut self) -> Result<bool> {
        Ok(self.bytes.u8()? != 0)
    }

    fn string(&mut self) -> Result<String> {
        let length = self.bytes.u16()?;
        self.bytes.string(length.into())
    }

    fn char(&mut self) -> Result<char> {
        let text = self.string()?;
        text.parse().map_err(|_| {
            self.bytes
                .damaged(format_args!("{text:?} is not one character"))
        })
    }

    /// The items are collected as they come, so a false count allocates nothing.
    fn repeat<T>(
        &mut self,
        count: u32,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        (0..count).map(|_| item(self)).collect()
    }

    fn list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let count = self.bytes.u32()?;
        self.repeat(count, item)
    }

    /// The steps of a sequence, flattened.
    fn sequence<T>(&mut self, steps: fn(&mut Self) -> Result<Vec<T>>) -> Result<Vec<T>> {
        if self.depth == MAX_NESTING {
            return Err(self.bytes.damaged(format_args!(
                "sequences nest past the limit of {MAX_NESTING}"
            )));
        }
        self.depth += 1;
        let count = self.bytes.u32()?;
        self.budget.add_steps(count)?;
        let parts = self.repeat(count, steps)?;
        self.depth -= 1;
        Ok(parts.into_iter().flatten().collect())
    }

    fn unknown<T>(&self, tag: u8) -> Result<T> {
        Err(self.bytes.damaged(format_args!("the tag {tag} is unknown")))
    }

    /// A literal and its replacement. MNN's exporter leaves the literal empty for a regex.
    fn replacement(&mut self) -> Result<Option<(Pattern, String)>> {
        let (literal, content) = (self.string()?, self.string()?);
        self.lacks_a_regex |= literal.is_empty();
        self.budget
            .grow(content.len() as f64 / literal.len().max(1) as f64, 0)?;
        Ok((!literal.is_empty()).then_some((Pattern::Literal(literal), content)))
    }

    fn table(&mut self) -> Result<Vec<(char, String)>> {
        self.list(|input| {
            let code = input.bytes.u32()?;
            let from = char::from_u32(code).ok_or_else(|| {
                input
                    .bytes
                    .damaged(format_args!("{code:#x} is not a character"))
            })?;
            Ok((from, input.string()?))
        })
    }

    fn normalizers(&mut self) -> Result<Vec<Normalizer>> {
        use tag::normalizer as tag;
        Ok(match self.bytes.u8()? {
            tag::NONE | tag::OBSOLETE => Vec::new(),
            tag::PREPEND => {
                let prefix = self.string()?;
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
                    self.bytes.array()?.map(|flag| flag != 0);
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
                left: self.flag()?,
                right: self.flag()?,
            }],
            other => return self.unknown(other),
        })
    }

    fn metaspace(&mut self) -> Result<Metaspace> {
        let replacement = self.char()?;
        self.budget.grow(replacement.len_utf8() as f64, 1)?;
        let prepend_scheme = if self.flag()? {
            PrependScheme::Always
        } else {
            PrependScheme::Never
        };
        Ok(Metaspace {
            replacement,
            prepend_scheme,
            split: false,
        })
    }

    fn pre_tokenizers(&mut self) -> Result<Vec<PreTokenizer>> {
        use tag::pre_tokenizer as tag;
        Ok(vec![match self.bytes.u8()? {
            tag::NONE => return Ok(Vec::new()),
            tag::BYTE_LEVEL => {
                self.budget.grow(2.0, 0)?;
                parts::byte_level(self.flag()?)
            }
            tag::DIGITS => PreTokenizer::Digits {
                individual: self.flag()?,
            },
            tag::METASPACE => PreTokenizer::Metaspace(self.metaspace()?),
            tag::SPLIT => self.split()?,
            tag::BERT => PreTokenizer::Bert,
            tag::SEQUENCE => return self.sequence(Self::pre_tokenizers),
            other => return self.unknown(other),
        }])
    }

    fn split(&mut self) -> Result<PreTokenizer> {
        let (regex, invert) = (self.string()?, self.flag()?);
        let behavior = match self.bytes.u8()? {
            tag::behavior::ISOLATED => SplitBehavior::Isolated,
            tag::behavior::REMOVED if regex == r"\s+" && !invert => {
                return Ok(PreTokenizer::WhitespaceSplit);
            }
            tag::behavior::REMOVED => SplitBehavior::Removed,
            tag::behavior::MERGED_WITH_PREVIOUS => SplitBehavior::MergedWithPrevious,
            other => return self.unknown(other),
        };
        self.budget.add_regex(&regex)?;
        let is_literal = !regex.contains(|c: char| c.is_ascii_punctuation());
        let pattern = if is_literal {
            Pattern::Literal(regex)
        } else {
            Pattern::Regex(regex)
        };
        Matcher::new(&pattern)?;
        Ok(PreTokenizer::Split {
            pattern,
            behavior,
            invert,
        })
    }

    /// Entries in id order, each with what follows its id.
    fn vocabulary<T>(
        &mut self,
        count: u32,
        mut more: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<(Arc<Vocab>, Vec<T>)> {
        let mut entries = self.repeat(count, |input| {
            Ok((input.string()?, input.bytes.u32()?, more(input)?))
        })?;
        entries.sort_by_key(|&(_, id, _)| id);
        if let Some((_, id)) = entries.iter().zip(0..).find(|(entry, id)| entry.1 != *id) {
            return Err(self
                .bytes
                .damaged(format_args!("the id {id} is missing or repeated")));
        }
        let vocab = Vocab::from_list(entries.iter().map(|(token, ..)| token))?;
        Ok((
            Arc::new(vocab),
            entries.into_iter().map(|(.., more)| more).collect(),
        ))
    }

    fn model(&mut self, splits: &mut Vec<PreTokenizer>) -> Result<Model> {
        let (kind, count) = (self.bytes.u8()?, self.bytes.u32()?);
        Ok(match kind {
            tag::model::BPE => {
                let (byte_fallback, maps_bytes, merges) =
                    (self.flag()?, self.flag()?, self.bytes.u32()?);
                splits.extend(maps_bytes.then(|| parts::byte_level(false)));
                let (vocab, _) = self.vocabulary(count, |_| Ok(()))?;
                let merges = Arc::new(self.merges(merges, &vocab)?);
                Model::Bpe(Bpe {
                    vocab,
                    merges,
                    byte_fallback,
                    ..Bpe::default()
                })
            }
            tag::model::WORD_PIECE => Model::WordPiece(WordPiece {
                unk_token: self.string()?,
                continuing_subword_prefix: self.string()?,
                max_input_chars_per_word: self.bytes.u32()? as usize,
                vocab: self.vocabulary(count, |_| Ok(()))?.0,
            }),
            tag::model::UNIGRAM => {
                let (unk_id, byte_fallback) = (self.bytes.u32()?, self.flag()?);
                if unk_id >= count {
                    return Err(self
                        .bytes
                        .damaged(format_args!("no piece has the unknown id {unk_id}")));
                }
                let (vocab, scores) = self.vocabulary(count, Self::score)?;
                let (scores, unk_id) = (Arc::new(scores), Some(unk_id));
                Model::Unigram(Unigram {
                    vocab,
                    scores,
                    unk_id,
                    byte_fallback,
                    ..Unigram::default()
                })
            }
            other => return self.unknown(other),
        })
    }

    /// MNN's exporter parses tokenizer.json exactly, which gives back SentencePiece's `f32`. The
    /// source tokenizer parses it less exactly, and its ties go by that.
    fn score(&mut self) -> Result<f64> {
        let score = f64::from_bits(self.bytes.u64()?);
        if !score.is_finite() {
            return Err(self.bytes.damaged(format_args!("a score is {score}")));
        }
        let is_exact = f64::from(score as f32) == score;
        Ok(is_exact
            .then(|| serde_json::from_str(&format!("{score:?}")).ok())
            .flatten()
            .unwrap_or(score))
    }

    fn merges(&mut self, count: u32, vocab: &Vocab) -> Result<Vec<Merge>> {
        let mut joined = String::new();
        let mut merges = self.repeat(count, |input| {
            let (left, right, rank) = (input.bytes.u32()?, input.bytes.u32()?, input.bytes.u32()?);
            let pair = vocab.token(left).zip(vocab.token(right)).ok_or_else(|| {
                input.bytes.damaged(format_args!(
                    "the merge of ids {left} and {right} is outside the vocabulary"
                ))
            })?;
            Merge::resolve(vocab, pair, "", rank, &mut joined)
        })?;
        crate::merges::renumber(&mut merges);
        Ok(merges)
    }

    fn decoders(&mut self) -> Result<Vec<Decoder>> {
        use tag::decoder as tag;
        Ok(vec![match self.bytes.u8()? {
            tag::BYTE_LEVEL => parts::BYTE_LEVEL_DECODER,
            tag::BYTE_FALLBACK => Decoder::ByteFallback,
            tag::METASPACE => Decoder::Metaspace(self.metaspace()?),
            tag::WORD_PIECE => Decoder::WordPiece {
                prefix: self.string()?,
                cleanup: self.flag()?,
            },
            tag::FUSE => Decoder::Fuse,
            tag::REPLACE => match self.replacement()? {
                Some((pattern, content)) => Decoder::Replace { pattern, content },
                None => return Ok(Vec::new()),
            },
            tag::STRIP => Decoder::Strip {
                content: self.char()?,
                start: self.bytes.u32()? as usize,
                stop: self.bytes.u32()? as usize,
            },
            tag::SEQUENCE => return self.sequence(Self::decoders),
            other => return self.unknown(other),
        }])
    }

    fn added_token(&mut self) -> Result<(u32, AddedToken)> {
        let id = self.bytes.u32()?;
        let [special, lstrip, rstrip] = self.bytes.array()?.map(|flag| flag != 0);
        Ok((
            id,
            AddedToken {
                lstrip,
                rstrip,
                normalized: false,
                ..AddedToken::new(self.string()?, special)
            },
        ))
    }

    /// Reads a field of the trailer, which may end after any of them.
    fn optional<T>(&mut self, field: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        (self.bytes.remaining() > 0)
            .then(|| field(self))
            .transpose()
    }

    fn trailer(&mut self) -> Result<Metadata> {
        let given = |text: Option<String>| text.filter(|text| !text.is_empty());
        let template = self.optional(|input| {
            let length = input.bytes.u32()?;
            input.bytes.string(length.into())
        })?;
        Ok(Metadata {
            chat_templates: given(template)
                .map(|source| (Metadata::DEFAULT_TEMPLATE.into(), source))
                .into_iter()
                .collect(),
            eos_token: given(self.optional(Self::string)?),
            clean_up_tokenization_spaces: self.optional(|input| Ok(input.bytes.u8()? & 1 != 0))?,
            bos_token: given(self.optional(Self::string)?),
            ..Metadata::default()
        })
    }

    /// The ids before and after the text, given as a template or as bare ids that follow it.
    fn template(&mut self) -> Result<(Vec<u32>, Vec<u32>)> {
        let count = self.bytes.u16()?;
        // One template has this size too: three ids around the text, with a tag before each.
        if self.bytes.remaining() == 4 * usize::from(count) {
            let mut trial = self.clone();
            return match trial.template_pieces(count) {
                Ok(sides) if trial.bytes.remaining() == 0 => Ok(sides),
                _ => Ok((
                    Vec::new(),
                    self.repeat(count.into(), |input| input.bytes.u32())?,
                )),
            };
        }
        self.template_pieces(count)
    }

    fn template_pieces(&mut self, count: u16) -> Result<(Vec<u32>, Vec<u32>)> {
        let pieces = self.repeat(count.into(), |input| match input.bytes.u8()? {
            0 => Ok(None),
            1 => input.bytes.u32().map(Some),
            other => input.unknown(other),
        })?;
        let mut sides = pieces
            .splitn(2, Option::is_none)
            .map(|side| side.iter().flatten().copied().collect());
        Ok((
            sides.next().unwrap_or_default(),
            sides.next().unwrap_or_default(),
        ))
    }
}

/// A table maps one character at a time. If it came from a form that composes, as it shows by
/// mapping the Ångström sign to one character, then NFC after it restores that form.
fn table_steps(table: &[(char, String)], budget: &mut Budget) -> Result<Vec<Normalizer>> {
    if table.is_empty() {
        return Ok(Vec::new());
    }
    let rules = SentencePieceNormalizer {
        charsmap: charsmap::build(table)?.into(),
        ..Default::default()
    };
    budget.add_table(&rules.charsmap)?;
    let factors = table
        .iter()
        .map(|(from, to)| to.len() as f64 / from.len_utf8() as f64);
    budget.grow(factors.fold(1.0, f64::max), 0)?;
    let composes = table
        .iter()
        .any(|(from, to)| *from == '\u{212b}' && to.chars().count() == 1);
    Ok([Normalizer::SentencePiece(Arc::new(rules))]
        .into_iter()
        .chain(composes.then_some(Normalizer::Nfc))
        .collect())
}
