//! Writing `tokenizer.txt`, whose kinds each have a fixed pipeline.

use std::fmt::Write;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, json};

use super::header;
use crate::atomic::NewFile;
use crate::mnn::kind;
use crate::pieces::PieceKind;
use crate::writing::{
    ExportRequest, JsonConfig, Merging, Report, Scored, Source, Spaces, TokenList, checks, words,
};
use brisktok_core::spec::{Bpe, Model, Normalizer, SPACE_MARK, WordPiece};
use brisktok_core::{Result, byte_level};

const MODELS: &str = "WordPiece, byte-level BPE, and BPE or Unigram with ▁ for a space";

pub(crate) fn write(
    source: &Source<'_>,
    request: &ExportRequest<'_>,
    report: &mut Report,
) -> Result<Vec<NewFile>> {
    let (kind, entries) = match &*source.spec.model {
        Model::Bpe(model) if source.spec.is_byte_level() => {
            (kind::BYTE_LEVEL, byte_level(source, model, report)?)
        }
        Model::WordPiece(model) => (kind::BERT, bert(source, model, report)?),
        _ => (kind::SENTENCEPIECE, sentencepiece(source, report)?),
    };
    checks::report_added_flags(source, report);
    // The header is the only place for added tokens.
    let text = header(source, kind, |_| true, report) + &entries;
    let path = request.file("tokenizer.txt");
    let config = config(source, path.with_extension("config.json"), report)?;
    let mut files = vec![NewFile::new(path, text)];
    files.extend(config);
    Ok(files)
}

/// With a text file, MNN takes the chat template from the model's config.
fn config(source: &Source<'_>, path: PathBuf, report: &mut Report) -> Result<Option<NewFile>> {
    let metadata = &source.metadata;
    let Some(template) = metadata.chat_template() else {
        return Ok(None);
    };
    let config = JsonConfig::open(path)?;
    let mut jinja: Map<_, _> = config.get("jinja").unwrap_or_default();
    jinja.insert("chat_template".into(), template.into());
    for (key, token) in [("bos", &metadata.bos_token), ("eos", &metadata.eos_token)] {
        jinja.insert(key.into(), token.as_deref().unwrap_or_default().into());
    }
    report.note("the chat template is in the .config.json; merge that into MNN's config.json");
    config.updated(&json!({"jinja": jinja})).map(Some)
}

fn byte_level(source: &Source<'_>, model: &Bpe, report: &mut Report) -> Result<String> {
    words::word_regexes(source, report);
    let effect = "MNN splits by a fixed regex, which knows only ASCII letters and single digits";
    report.lose("pre_tokenizer", effect);
    checks::report_bpe(model, &Merging::new(source.spec, model), false, report);
    let effect = "MNN fails on text with a byte that has no token";
    report.lose_tokens("model.vocab", effect, source.spec.missing_bytes());

    let table = TokenList::new(source.spec, report)?;
    let merges = checks::merge_lines(source, model, report);
    let mut text = format!("{} {}\n", table.len(), merges.len());
    for (_, entry) in table.iter() {
        // MNN decodes every line from the byte-level alphabet, added tokens included.
        let is_spelled =
            entry.kind == PieceKind::Normal && byte_level::unspell(&entry.text).is_some();
        _ = match is_spelled {
            true => writeln!(text, "{}", entry.text),
            false => writeln!(text, "{}", byte_level::spell(entry.text.as_bytes())),
        };
    }
    merges.iter().for_each(|line| _ = writeln!(text, "{line}"));
    Ok(text)
}

fn bert(source: &Source<'_>, model: &WordPiece, report: &mut Report) -> Result<String> {
    let settings = checks::bert_normalizer(source, report);
    let effect =
        "MNN lowercases ASCII, strips no accents, and takes any other character for a word";
    report.lose_step(&Normalizer::Bert(settings), effect);
    let effect = "MNN keeps the known start of an unknown word, which it calls [UNK]";
    report.lose("model", effect);
    let spell = |token| match str::strip_prefix(token, &model.continuing_subword_prefix) {
        Some(rest) => format!("##{rest}").into(),
        None => token.into(),
    };
    let table = TokenList::spelled(source.spec, report, spell)?;
    let mut text = format!("{}\n", table.len());
    table
        .iter()
        .for_each(|(_, entry)| _ = writeln!(text, "{}", BASE64_STANDARD.encode(&*entry.text)));
    Ok(text)
}

fn sentencepiece(source: &Source<'_>, report: &mut Report) -> Result<String> {
    let spaces =
        Spaces::new(source, report).ok_or_else(|| source.wrong_model("mnn-txt", MODELS))?;
    let scored = Scored::new(source, report)?;
    spaces.report_restarts(source, report);
    spaces.report_rewriting(report);
    checks::report_denormalizer(source, report);
    if !spaces.rules.add_dummy_prefix {
        report.lose("normalizer", "MNN always adds a ▁ before the text");
    }
    if matches!(&*source.spec.model, Model::Unigram(_)) {
        let effect = "MNN runs these pieces as BPE and not as Unigram, so many ids change";
        report.lose("model", effect);
    }
    if !scored.has_bytes {
        let effect = "MNN gives an id for each byte of an unknown character";
        report.lose("model.byte_fallback", effect);
    }
    let marked = source.added(|token| token.content.contains(SPACE_MARK));
    let effect = "MNN looks for these with a space for their ▁";
    report.lose_tokens("added_tokens", effect, marked);

    let mut text = format!("{}\n", scored.table.len());
    for ((_, entry), score) in scored.table.iter().zip(&scored.scores) {
        let piece = BASE64_STANDARD.encode(&*entry.text);
        _ = writeln!(text, "{piece} {score} {}", entry.kind as u8);
    }
    Ok(text)
}
