//! Reading a GGUF file's tokenizer: the pipeline that each family of models implies.

use std::io::{BufReader, Read};
use std::sync::Arc;

use super::header::{GgufHeader, at_key, bad_value};
use super::pre::{self, Bos, Pre, Spelling};
use super::tokens::{Algorithm, HeaderTokens};
use super::{CHAT_TEMPLATE, SPLIT_SPECIAL_TOKENS};
use crate::common::added_words::unlist_added_words;
use crate::cursor::FieldReader;
use crate::format::OpenFile;
use crate::parts::{metaspace, replace_regex};
use crate::pieces::PieceKind;
use crate::{Finding, Loaded, Metadata, parts, ranking, rust_regex};
use brisktok_core::normalize::check_charsmap;
use brisktok_core::spec::{
    BertNormalizer, Bpe, Decoder, Merge, Model, Normalizer, PreTokenizer, PrependScheme,
    SentencePieceNormalizer, Spec, Unigram, WordPiece,
};
use brisktok_core::{Error, Result};

pub(super) fn read(input: &OpenFile<'_>) -> Result<Loaded> {
    let header = match input.rest {
        Some(rest) => GgufHeader::read(&mut FieldReader::new(
            input.bytes.chain(BufReader::new(rest)),
        )),
        None => GgufHeader::read(&mut FieldReader::new(input.bytes)),
    }?;
    let mut reader = GgufReader {
        header: &header,
        tokens: HeaderTokens::read(&header)?,
        findings: Vec::new(),
    };
    let spec = reader.spec(input.options.pattern.as_deref())?;
    Ok(Loaded {
        metadata: reader.metadata()?,
        findings: reader.findings,
        ..Loaded::new(spec, super::NAME)
    })
}

struct GgufReader<'a> {
    header: &'a GgufHeader,
    tokens: HeaderTokens<'a>,
    findings: Vec<Finding>,
}

impl GgufReader<'_> {
    fn spec(&mut self, pattern: Option<&str>) -> Result<Spec> {
        let family = self.tokens.family();
        let pre = self.pre(pattern.is_some())?;
        if pattern.is_some() && !(family == Algorithm::Gpt2 && pre.spelling == Spelling::Bytes) {
            return Err(Error::invalid(
                "pattern is for byte-level BPE, and this model is not that; leave it out",
            ));
        }
        let mut spec = match family {
            Algorithm::Llama => self.llama()?,
            Algorithm::Gpt2 | Algorithm::Gemma4 => self.with_merges(pre, pattern)?,
            Algorithm::Bert => self.bert()?,
            Algorithm::T5 => self.t5()?,
        };
        spec.added_tokens = Arc::clone(self.tokens.added());
        unlist_added_words(&mut spec)?;
        spec.split_special_tokens = self.header.flag(SPLIT_SPECIAL_TOKENS)? == Some(true);
        spec.saves_split_special_tokens = spec.split_special_tokens;

        // The converter records the model's normalizers, though llama.cpp runs each for few models.
        let mut steps = Vec::new();
        if self.header.flag("normalizer.nfc")? == Some(true) {
            steps.push(Normalizer::Nfc);
        }
        if self.header.flag("normalizer.lowercase")? == Some(true) && family != Algorithm::Bert {
            steps.push(Normalizer::Lowercase);
        }
        steps.extend(spec.normalizer.iter().flat_map(Normalizer::steps).cloned());
        spec.normalizer = parts::in_order(Normalizer::Sequence, steps);

        if family != Algorithm::Bert {
            let usual = family == Algorithm::Llama || pre.bos == Bos::On;
            let bos = self.header.flag_or("add_bos_token", usual)? || pre.bos == Bos::Always;
            let is_t5 = family == Algorithm::T5;
            let eos = self.header.flag_or("add_eos_token", is_t5)?;
            let before = bos.then(|| self.tokens.required("bos")).transpose()?;
            let after = eos.then(|| self.tokens.required("eos")).transpose()?;
            spec.post_processor = parts::surround(before.as_slice(), after.as_slice());
        }
        Ok(spec)
    }

    /// Only models with a list of merges go by the name in the file.
    fn pre(&mut self, has_pattern: bool) -> Result<&'static Pre> {
        let name = match self.tokens.family() {
            Algorithm::Gpt2 => self.header.string("pre")?.unwrap_or_default(),
            Algorithm::Gemma4 => return Ok(&pre::GEMMA4),
            _ => return Ok(&pre::DEFAULT),
        };
        let remedy = "pass the model's regex as pattern= (--pattern)";
        match Pre::named(name) {
            Some(pre) => return Ok(pre),
            None if has_pattern => {}
            None if name.is_empty() => self.findings.push(Finding::assumed(format!(
                "tokenizer.ggml.pre is missing, so text is split by llama.cpp's default, which \
                 may not be the model's own way; to choose, {remedy}"
            ))),
            None => {
                let message = format!(
                    "{name:?} is not a known way to split text; {remedy}, or load the model's own \
                     tokenizer.json"
                );
                return Err(at_key("pre", Error::unsupported(message)));
            }
        }
        Ok(&pre::DEFAULT)
    }

    /// The scheme of the model's Metaspace step, if the file records one.
    fn prepend_scheme(&self) -> Result<Option<PrependScheme>> {
        const KEY: &str = "metaspace.prepend_scheme";
        Ok(Some(match self.header.string(KEY)? {
            None => return Ok(None),
            Some("always") => PrependScheme::Always,
            Some("first") => PrependScheme::First,
            Some("never") => PrependScheme::Never,
            Some(other) => {
                let problem = format_args!("is {other:?}, and not always, first or never");
                return Err(bad_value(KEY, problem));
            }
        }))
    }

    /// As [`Self::prepend_scheme`], unless `add_space_prefix` contradicts it.
    fn agreed_scheme(&self) -> Result<Option<PrependScheme>> {
        let adds = self.header.flag("add_space_prefix")?;
        let agrees = |scheme: &_| adds != Some(*scheme == PrependScheme::Never);
        Ok(self.prepend_scheme()?.filter(agrees))
    }

    fn llama(&self) -> Result<Spec> {
        let mergeable = [PieceKind::Normal, PieceKind::Unused];
        let model = Bpe {
            unk_token: self.tokens.text("unknown")?,
            byte_fallback: true,
            ..self.tokens.pieces().bpe(&mergeable)?
        };
        let adds_space = self.header.flag_or("add_space_prefix", true)?;
        Ok(match self.agreed_scheme()? {
            Some(scheme) => with_metaspace(model, scheme, false),
            None => parts::with_space_marks(model, adds_space),
        })
    }

    fn with_merges(&mut self, pre: &Pre, pattern: Option<&str>) -> Result<Spec> {
        let mut model = Bpe {
            vocab: Arc::clone(self.tokens.pieces().vocab()),
            merges: Arc::new(self.merges(pre)?),
            ignore_merges: pre.ignore_merges,
            ..Bpe::default()
        };
        if pre.spelling != Spelling::Bytes {
            model.unk_token = self.tokens.text("unknown")?;
        }
        if matches!(pre.spelling, Spelling::Marks | Spelling::MarkedWords) {
            model.fuse_unk = true;
            model.byte_fallback = true;
        }
        let scheme = self.prepend_scheme()?;
        Ok(match pre.spelling {
            Spelling::Bytes => byte_level(model, pre, pattern)?,
            Spelling::Marks => with_metaspace(model, scheme.unwrap_or(PrependScheme::Never), false),
            Spelling::MarkedWords => {
                with_metaspace(model, scheme.unwrap_or(PrependScheme::Always), true)
            }
            Spelling::Words => Spec {
                pre_tokenizer: Some(PreTokenizer::Whitespace),
                ..Spec::new(Model::Bpe(model))
            },
            Spelling::Lowercase => {
                let steps = vec![Normalizer::Lowercase, replace_regex(r"\s+", " ")];
                let splits = pre.regexes.iter().map(|regex| parts::isolate(regex));
                Spec {
                    normalizer: Some(Normalizer::Sequence(steps)),
                    pre_tokenizer: Some(PreTokenizer::Sequence(splits.collect())),
                    decoder: Some(Decoder::Fuse),
                    ..Spec::new(Model::Bpe(model))
                }
            }
        })
    }

    fn merges(&mut self, pre: &Pre) -> Result<Vec<Merge>> {
        let vocab = self.tokens.pieces().vocab();
        let lines = match self.header.strings("merges")? {
            Some(lines) => lines,
            // This model's own tokenizer is tiktoken, which ranks tokens by id.
            None if pre.usual_name() == "kimi-k2" => {
                let kinds = self.tokens.pieces().kinds();
                let rank = |id: u32| (kinds[id as usize] == PieceKind::Normal).then_some(id);
                return Ok(ranking::merges(vocab, rank)?.merges);
            }
            None => return Err(bad_value("merges", "is missing")),
        };
        let mut merges = Vec::with_capacity(lines.len());
        let mut seen = foldhash::HashSet::with_capacity_and_hasher(lines.len(), Default::default());
        let mut joined = String::new();
        let mut skipped = Vec::new();
        for line in lines {
            // The first token may itself be a space.
            let space = line.bytes().skip(1).position(|byte| byte == b' ');
            let merge = space.and_then(|space| {
                let (left, right) = line.split_at(space + 1);
                let rank = merges.len() as u32;
                Merge::resolve(vocab, left, &right[1..], "", rank, &mut joined).ok()
            });
            match merge {
                // llama.cpp gives a repeated pair its first rank.
                Some(merge) if !seen.insert((merge.left, merge.right)) => {}
                Some(merge) => merges.push(merge),
                None => skipped.push(line),
            }
        }
        self.findings.extend(skipped.first().map(|example| {
            Finding::assumed(format!(
                "{} merges, such as {example:?}, need tokens that are not in the vocabulary and \
                 were left out; the vocabulary may be damaged",
                skipped.len()
            ))
        }));
        Ok(merges)
    }

    fn bert(&self) -> Result<Spec> {
        let lowercase = self.header.flag_or("normalizer.lowercase", true)?;
        let strip_accents = self.header.flag("normalizer.strip_accents")?;
        let normalizer = BertNormalizer {
            strip_accents: strip_accents.filter(|&strips| strips != lowercase),
            lowercase,
            ..parts::BERT_NORMALIZER
        };
        let tokens = &self.tokens;
        let unk_token = tokens.required("unknown")?.0;
        let model = WordPiece {
            // llama.cpp has no limit on a word's length.
            max_input_chars_per_word: u32::MAX as usize,
            ..parts::word_piece(Arc::clone(tokens.pieces().vocab()), unk_token)
        };
        let template = parts::classify(tokens.required("bos")?, tokens.required("seperator")?);
        Ok(Spec {
            post_processor: Some(template),
            ..parts::bert(model, normalizer)
        })
    }

    fn t5(&self) -> Result<Spec> {
        const CHARSMAP: &str = "precompiled_charsmap";
        let charsmap = self.header.bytes(CHARSMAP)?.unwrap_or_default();
        check_replacements(charsmap)
            .map_err(|error| at_key(CHARSMAP, crate::file::blame(error)))?;
        let collapses = self.header.flag("remove_extra_whitespaces")? == Some(true);
        let model = Model::Unigram(Unigram {
            unk_id: Some(self.tokens.required("unknown")?.1),
            byte_fallback: false,
            ..self.tokens.pieces().unigram()
        });
        let mut rules = SentencePieceNormalizer {
            charsmap: charsmap.into(),
            ..SentencePieceNormalizer::default()
        };
        // SentencePiece's own prefix is the same as a Metaspace step's that is always added.
        let scheme = self.agreed_scheme()?;
        if let Some(scheme) = scheme.filter(|&scheme| scheme != PrependScheme::Always) {
            let mut steps = vec![Normalizer::SentencePiece(Arc::new(rules))];
            if collapses {
                steps.extend([replace_regex(" {2,}", " "), replace_regex(r" \z", "")]);
            }
            return Ok(Spec {
                normalizer: Some(Normalizer::Sequence(steps)),
                pre_tokenizer: Some(PreTokenizer::Metaspace(metaspace(scheme, true))),
                decoder: Some(parts::unmark_spaces(scheme == PrependScheme::First)),
                ..Spec::new(model)
            });
        }
        let adds_space = self.header.flag("add_space_prefix")?;
        // llama.cpp marks the start of every word when it removes extra whitespace.
        rules.add_dummy_prefix = adds_space.unwrap_or(scheme.is_some()) || collapses;
        rules.remove_extra_whitespaces = collapses;
        rules.escape_whitespaces = true;
        Ok(Spec {
            decoder: Some(parts::unmark_spaces(rules.add_dummy_prefix)),
            normalizer: Some(Normalizer::SentencePiece(Arc::new(rules))),
            ..Spec::new(model)
        })
    }

    fn metadata(&self) -> Result<Metadata> {
        let tokens = &self.tokens;
        let is_bert = tokens.family() == Algorithm::Bert;
        let length_key = self.header.model_key("context_length")?;
        let max_length = self.header.number(&length_key)?;
        let mut metadata = Metadata {
            bos_token: tokens.text("bos")?,
            eos_token: tokens.text("eos")?,
            pad_token: tokens.text("padding")?,
            unk_token: tokens.text("unknown")?,
            sep_token: tokens.text("seperator")?,
            cls_token: tokens.text(if is_bert { "bos" } else { "cls" })?,
            mask_token: tokens.text("mask")?,
            max_length: max_length.map(|length| length as u64),
            clean_up_tokenization_spaces: self.header.flag("clean_spaces")?,
            ..Metadata::default()
        };
        metadata.add_stop_ids(tokens.stop_ids().iter().copied());
        for (key, value) in self.header.entries() {
            let name = match key.strip_prefix(CHAT_TEMPLATE) {
                Some("") => Some(Metadata::DEFAULT_TEMPLATE),
                rest => rest.and_then(|rest| rest.strip_prefix('.')),
            };
            let Some(name) = name else { continue };
            let source = value.as_string();
            let source = source.ok_or_else(|| bad_value(key, "is not a UTF-8 string"))?;
            metadata.chat_templates.insert(name.into(), source.into());
        }
        Ok(metadata)
    }
}

/// A character map is a trie, after its size, and then the replacements with a zero after each.
fn check_replacements(charsmap: &[u8]) -> Result<()> {
    /// NFKC's longest has 33.
    const MAX_REPLACEMENT_BYTES: usize = 256;
    if charsmap.is_empty() {
        return Ok(());
    }
    check_charsmap(charsmap)?;
    let texts = charsmap
        .split_first_chunk()
        .and_then(|(size, rest)| rest.get(u32::from_le_bytes(*size) as usize..));
    let mut replacements = texts.unwrap_or_default().split(|&byte| byte == 0);
    if replacements.any(|text| text.len() > MAX_REPLACEMENT_BYTES) {
        return Err(Error::limit(format!(
            "a replacement is past the limit of {MAX_REPLACEMENT_BYTES} bytes; check that the file \
             is not damaged"
        )));
    }
    Ok(())
}

fn byte_level(model: Bpe, pre: &Pre, pattern: Option<&str>) -> Result<Spec> {
    let splitter = match pattern {
        Some(pattern) => rust_regex::pre_tokenizer(pattern).map_err(|error| error.at("pattern"))?,
        None => pre.pre_tokenizer(),
    };
    let replacements = pre.replacements.iter();
    let replacements = replacements.map(|(text, content)| parts::replace_text(text, content));
    Ok(Spec {
        normalizer: parts::in_order(Normalizer::Sequence, replacements.collect()),
        ..parts::byte_level_bpe(model, splitter)
    })
}

fn with_metaspace(model: Bpe, scheme: PrependScheme, split: bool) -> Spec {
    if scheme == PrependScheme::Never && !split {
        return parts::with_space_marks(model, false);
    }
    Spec {
        pre_tokenizer: Some(PreTokenizer::Metaspace(metaspace(scheme, split))),
        decoder: Some(parts::unmark_spaces(scheme != PrependScheme::Never)),
        ..Spec::new(Model::Bpe(model))
    }
}
