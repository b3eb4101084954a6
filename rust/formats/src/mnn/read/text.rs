//! The four kinds of `tokenizer.txt`. They keep a vocabulary, and the rest is inferred from it.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Opening, damaged, numbers, set_template};
use crate::mnn::kind;
use crate::parts::{self, regex};
use crate::pieces::{PieceKind, ScoredPieces};
use crate::{Finding, Loaded, MergeList, ReadOptions, ranking, rust_regex};
use brisktok_core::spec::{
    BertNormalizer, Bpe, Decoder, Model, Normalizer, PreTokenizer, PrependScheme, SPACE_MARK, Spec,
    Vocab,
};
use brisktok_core::{Error, Result, byte_level};

type Ids = foldhash::HashSet<u32>;

/// The line of the file on which the entries start.
const FIRST_ENTRY: usize = 5;

pub(super) fn read(
    kind: u32,
    body: &str,
    opening: &Opening,
    options: &ReadOptions,
) -> Result<Loaded> {
    let mut lines = body.lines();
    let counts = lines.next().and_then(|line| numbers(line.as_bytes()));
    let (entries, merges) = match (kind, counts.as_deref()) {
        (kind::BYTE_LEVEL, Some(&[entries, merges])) => (entries as usize, merges as usize),
        (..kind::BYTE_LEVEL, Some(&[entries])) => (entries as usize, 0),
        (..=kind::BYTE_LEVEL, _) => return Err(damaged("line 4 doesn't count the entries")),
        _ => {
            return Err(Error::unsupported(format!(
                "MNN's kind {kind} is unknown; export as mtok"
            )));
        }
    };
    let mut lines: Vec<&str> = lines.collect();
    let wanted = entries + merges;
    while lines.len() > wanted && lines.pop_if(|line| line.trim().is_empty()).is_some() {}
    if lines.len() != wanted {
        let found = lines.len();
        return Err(damaged(format_args!(
            "line 4 counts {wanted} entries, and {found} follow"
        )));
    }
    let (entries, merges) = lines.split_at(entries);

    let mut findings = Vec::new();
    let spec = match kind {
        kind::SENTENCEPIECE | kind::BERT if options.pattern.is_some() => {
            return Err(Error::invalid(format!(
                "pattern is for byte-level BPE, and MNN's kind {kind} is not that; leave it out"
            )));
        }
        kind::SENTENCEPIECE => sentencepiece(entries, &mut findings)?,
        kind::BERT => bert(entries, opening)?,
        _ => {
            let special = opening.special.iter().copied().collect();
            let model = match kind {
                kind::TIKTOKEN => ranked(entries, &special)?,
                _ => listed(entries, merges, &special)?,
            };
            let splitter = match &options.pattern {
                Some(pattern) => {
                    rust_regex::pre_tokenizer(pattern).map_err(|error| error.at("pattern"))?
                }
                None => infer_splitting(&model.vocab, &special, &mut findings),
            };
            parts::byte_level_bpe(model, splitter)
        }
    };
    Ok(Loaded {
        findings,
        ..Loaded::new(spec, crate::mnn::TEXT.name)
    })
}

fn decode(base64: &str) -> Result<Vec<u8>> {
    BASE64_STANDARD
        .decode(base64.trim())
        .map_err(|_| damaged(format_args!("{base64:.80?} is not base64")))
}

fn decode_text(base64: &str) -> Result<String> {
    String::from_utf8(decode(base64)?).map_err(|_| damaged("the token is not UTF-8"))
}

fn vocabulary(lines: &[&str], token: impl Fn(&str, u32) -> Result<String>) -> Result<Arc<Vocab>> {
    let mut vocab = Vocab::with_capacity(lines.len());
    for (line, id) in lines.iter().zip(0..) {
        let pushed = token(line, id).and_then(|token| vocab.push(&token));
        pushed.map_err(|error| error.at(format_args!("line {}", FIRST_ENTRY + id as usize)))?;
    }
    Ok(Arc::new(vocab))
}

fn sentencepiece(lines: &[&str], findings: &mut Vec<Finding>) -> Result<Spec> {
    let pieces = ScoredPieces::new(lines.iter().map(|line| {
        let fields: Vec<_> = line.trim_end().splitn(3, ' ').collect();
        let bad = || damaged(format_args!("{line:?} is not a piece, a score and a type"));
        let [piece, score, kind] = fields[..] else {
            return Err(bad());
        };
        let (Ok(score), Ok(kind)) = (score.parse(), kind.parse()) else {
            return Err(bad());
        };
        // MNN's exporter writes spaces where its runtime wants the mark.
        let piece = decode_text(piece)?.replace(' ', SPACE_MARK);
        Ok((piece, score, PieceKind::from_number(kind)?))
    }))?;
    let added_tokens = Arc::new(pieces.added_tokens(&[PieceKind::UserDefined])?);
    // BPE scores are ranks, so whole numbers. Unigram scores are log probabilities.
    if pieces.scores().iter().all(|score| score.fract() == 0.0) {
        let model = pieces.bpe(&[PieceKind::Normal])?;
        return Ok(Spec {
            added_tokens,
            ..parts::with_space_marks(model, true)
        });
    }
    findings.push(Finding::assumed(
        "the scores are a Unigram model's and the file keeps no normalizer, so it is read as \
         Unigram with NFKC; MNN itself would run it as BPE",
    ));
    let marks = parts::metaspace(PrependScheme::Always, true);
    Ok(Spec {
        normalizer: Some(Normalizer::Sequence(vec![
            Normalizer::Nmt,
            Normalizer::Nfkc,
        ])),
        pre_tokenizer: Some(PreTokenizer::Sequence(vec![
            PreTokenizer::WhitespaceSplit,
            PreTokenizer::Metaspace(marks),
        ])),
        decoder: Some(Decoder::Metaspace(marks)),
        ..Spec::new(Model::Unigram(pieces.unigram()))
    })
}

fn bert(lines: &[&str], opening: &Opening) -> Result<Spec> {
    let vocab = vocabulary(lines, |line, _| decode_text(line))?;
    let normalizer = BertNormalizer {
        lowercase: !parts::is_cased(&vocab),
        ..parts::BERT_NORMALIZER
    };
    let special = |token| vocab.id(token).filter(|id| opening.special.contains(id));
    let template = special("[CLS]").zip(special("[SEP]"));
    let mut spec = parts::bert(parts::word_piece(vocab, "[UNK]".into()), normalizer);
    if let Some((cls, sep)) = template {
        set_template(&mut spec, &[cls], &[sep])?;
    }
    Ok(spec)
}

fn ranked(lines: &[&str], special: &Ids) -> Result<Bpe> {
    let vocab = vocabulary(lines, |line, id| match special.contains(&id) {
        true => decode_text(line),
        false => Ok(byte_level::spell(&decode(line)?)),
    })?;
    let derived = ranking::merges(&vocab, |id| (!special.contains(&id)).then_some(id))?;
    Ok(parts::bpe(vocab, derived.merges))
}

fn listed(lines: &[&str], merge_lines: &[&str], special: &Ids) -> Result<Bpe> {
    let vocab = vocabulary(lines, |line, id| {
        // MNN matches a special token by its decoded text.
        let decoded = || String::from_utf8(byte_level::unspell(line)?).ok();
        let text = special.contains(&id).then(decoded).flatten();
        Ok(text.unwrap_or_else(|| line.into()))
    })?;
    let mut merges = MergeList::default();
    for (line, number) in merge_lines.iter().zip(FIRST_ENTRY + lines.len()..) {
        merges
            .push_line(line)
            .map_err(|error| error.at(format_args!("line {number}")))?;
    }
    let merges = merges.resolve(&vocab, "")?;
    Ok(parts::bpe(vocab, merges))
}

/// No token crosses a word's edge, so the pairs of characters in tokens tell the families apart.
fn infer_splitting(vocab: &Vocab, special: &Ids, findings: &mut Vec<Finding>) -> PreTokenizer {
    let joins = |left: fn(&u8) -> bool, right: fn(&u8) -> bool| {
        let tokens = vocab
            .iter()
            .filter(|(token, id)| !special.contains(id) && !token.starts_with(['<', '[']));
        let is_join = |pair: &[u8]| left(&pair[0]) && right(&pair[1]);
        // A few added tokens may break any rule.
        let joining = tokens.filter(|(token, _)| token.as_bytes().windows(2).any(is_join));
        joining.count() * 2000 > vocab.len()
    };
    let has_numbers = joins(u8::is_ascii_digit, u8::is_ascii_digit);
    let has_leads = joins(
        |&byte| matches!(byte, b'.' | b'_' | b'('),
        u8::is_ascii_alphabetic,
    );
    let has_camel_case = joins(u8::is_ascii_lowercase, u8::is_ascii_uppercase);
    let (family, regexes): (_, &[&str]) = match (has_leads, has_numbers, has_camel_case) {
        (false, true, _) => ("GPT-2", &[regex::GPT2]),
        (false, false, _) => ("StarCoder", &[r"\p{N}", regex::GPT2]),
        (true, true, true) => ("Llama 3", &[regex::LLAMA3]),
        (true, false, true) => ("Qwen", &[regex::QWEN2]),
        (true, true, false) => ("o200k", &[regex::O200K]),
        (true, false, false) => ("tekken", &[regex::TEKKEN]),
    };
    findings.push(Finding::assumed(format!(
        "the file doesn't say how to split text, and its tokens look like those of {family}, so \
         that pattern is used; pass pattern= to choose"
    )));
    parts::split_into_bytes(regexes)
}
