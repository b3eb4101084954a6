//! Writing a tokenizer's keys, into a model's file or into one with no tensors.

mod special;

use super::header::GgufHeader;
use super::model_file::ModelFile;
use super::pre::{PRES, Pre, Spelling};
use super::value::{HeaderValue, tag};
use super::{CHAT_TEMPLATE, SPLIT_SPECIAL_TOKENS};
use crate::Metadata;
use crate::atomic::NewFile;
use crate::json::{SCHEMES, tree::name_of};
use crate::parts::regex::{CL100K, LLAMA3};
use crate::pieces::PieceKind;
use crate::writing::{
    ExportRequest, Merging, Report, Scored, Source, Spaces, TokenList, checks, words,
};
use brisktok_core::Result;
use brisktok_core::spec::{Bpe, Model, Normalizer, SPACE_MARK, WordPiece};

const MODELS: &str = "WordPiece, byte-level BPE, and BPE or Unigram with ▁ for a space";

/// llama.cpp matches unused pieces too, so they get a score that always loses.
const UNUSED_SCORE: f32 = -1e4;

pub(crate) fn write(
    source: &Source<'_>,
    request: &ExportRequest<'_>,
    report: &mut Report,
) -> Result<Vec<NewFile>> {
    let (file, mut header) = ModelFile::open(request.file("tokenizer.gguf"))?;
    let old = header.split_off(decides_ids);
    let mut writer = GgufWriter {
        source,
        file: &file,
        header: &mut header,
        report,
    };
    match &*source.spec.model {
        Model::Bpe(model) if source.spec.is_byte_level() => writer.gpt2(model)?,
        Model::WordPiece(model) => writer.bert(model)?,
        _ => writer.scored()?,
    }
    writer.normalizers();
    writer.settings()?;
    special::roles(source, &mut header, report);
    special::keep_roles(source, &mut header, &old);
    special::stripping(source, &mut header, report)?;
    special::report_overruled(source, &header, report)?;
    checks::report_denormalizer(source, report);
    checks::report_templates(source, report);
    checks::report_long_template(source, report);
    checks::note_split_special_tokens(source, "turn parse_special off", report);
    Ok(vec![file.with_header(&header)])
}

fn decides_ids(key: &str) -> bool {
    match key.strip_prefix("tokenizer.ggml.") {
        // That one is the size of a tensor.
        Some(name) => name != "token_type_count",
        None => matches!(
            key,
            "tokenizer.huggingface.json" | "tokenizer.rwkv.world" | SPLIT_SPECIAL_TOKENS
        ),
    }
}

struct GgufWriter<'a> {
    source: &'a Source<'a>,
    file: &'a ModelFile,
    header: &'a mut GgufHeader,
    report: &'a mut Report,
}

/// If `pre` has steps besides its regexes, and `source` has them too, takes them out of it.
fn take_extra_steps(pre: &Pre, source: &mut Source<'_>) -> bool {
    let steps = &mut source.pre_tokenizers;
    if let Some(first) = pre.first_step() {
        let has_it = steps.first() == Some(&&first);
        steps.drain(..usize::from(has_it));
        return has_it;
    }
    let start = steps.len().saturating_sub(pre.after_bytes.len());
    let last = steps[start..]
        .iter()
        .filter_map(|step| words::isolating_regex(step));
    let has_them = !pre.after_bytes.is_empty() && last.eq(pre.after_bytes.iter().copied());
    if has_them {
        steps.truncate(start);
    }
    has_them
}

/// A file can only name one of the ways to split that are built into llama.cpp.
fn nearest_pre(regexes: &[String], model: &Bpe, merging: &Merging<'_>) -> &'static Pre {
    let last = regexes
        .last()
        .map(|regex| if regex == CL100K { LLAMA3 } else { regex });
    let distance = |pre: &&Pre| {
        let ends_alike = pre.regexes.last().copied() == last;
        let merges_otherwise = ends_alike && pre.ignore_merges != model.ignore_merges;
        [
            pre.regexes != regexes,
            !ends_alike,
            merges_otherwise && !merging.unreachable.is_empty(),
            pre.is_new,
            merges_otherwise,
        ]
    };
    let byte_level = PRES.iter().filter(|pre| pre.spelling == Spelling::Bytes);
    byte_level.min_by_key(distance).unwrap_or(&PRES[0])
}

/// The key for a normalizer that a file can record.
fn normalizer_key(step: &Normalizer) -> Option<&'static str> {
    match step {
        Normalizer::Nfc => Some("normalizer.nfc"),
        Normalizer::Lowercase => Some("normalizer.lowercase"),
        _ => None,
    }
}

impl<'a> GgufWriter<'a> {
    /// The source without the first normalizers, as far as they have keys of their own.
    fn past_normalizer_keys(&self) -> Source<'a> {
        let mut rest = self.source.clone();
        let steps = rest.normalizers.iter();
        let keyed = steps.take_while(|step| normalizer_key(step).is_some());
        rest.normalizers.drain(..keyed.count());
        rest
    }

    fn normalizers(&mut self) {
        let is_unigram = matches!(&*self.source.spec.model, Model::Unigram(_));
        for &step in &self.source.normalizers {
            let Some(key) = normalizer_key(step) else {
                break;
            };
            self.header.set(key, true);
            if is_unigram && *step == Normalizer::Nfc {
                self.require_newer("ignores normalizer.nfc");
            } else {
                let effect = "the file records it, but llama.cpp doesn't run it for such a model";
                self.report.lose_step(step, effect);
            }
        }
    }

    fn require_newer(&mut self, fault: &str) {
        self.report.require(format!(
            "the file needs a newer llama.cpp than b9222, which {fault}; use commit f5e6915 (as in \
             llama-cpp-python 0.3.38) or later"
        ));
    }

    /// Lists the tokens, padded to the model's rows, and gives their types.
    fn tokens(&mut self, mut table: TokenList<'_>) -> Result<Vec<PieceKind>> {
        let rows = self.file.rows_for(table.len())?;
        table.pad_to(rows);
        let kinds: Vec<_> = table.iter().map(|(_, entry)| entry.kind).collect();
        let texts = table.iter().map(|(_, entry)| &entry.text);
        self.header.set("tokens", HeaderValue::strings(texts));
        let numbers = kinds.iter().flat_map(|&kind| (kind as i32).to_le_bytes());
        self.header
            .set("token_type", HeaderValue::array(tag::I32, numbers));
        let size = self.header.model_key("vocab_size")?;
        let old = self.header.number(&size)?;
        if old.is_some_and(|old| old != rows as f64) {
            self.header.set(&size, rows as u32);
        }
        Ok(kinds)
    }

    fn gpt2(&mut self, model: &Bpe) -> Result<()> {
        let mut source = self.past_normalizer_keys();
        let own_pre = PRES.iter().find(|pre| take_extra_steps(pre, &mut source));
        let source = &source;
        let regexes = words::word_regexes(source, self.report);
        let merging = Merging::new(source.spec, model);
        let pre = own_pre.unwrap_or_else(|| nearest_pre(&regexes, model, &merging));
        self.report_pre(pre, &regexes);
        checks::report_bpe(model, &merging, pre.ignore_merges, self.report);
        checks::report_unknown(source, model, self.report);
        if !source.spec.missing_bytes().is_empty() {
            self.report.note(
                "llama.cpp also drops the bytes that have no token, but never merges across them",
            );
        }
        self.header.set("model", "gpt2");
        self.header.set("pre", pre.usual_name());
        let table = TokenList::new(source.spec, self.report)?;
        self.tokens(table)?;
        let merges = checks::merge_lines(source, model, self.report);
        self.header.set("merges", HeaderValue::strings(merges));
        Ok(())
    }

    fn report_pre(&mut self, pre: &Pre, regexes: &[String]) {
        let name = pre.usual_name();
        if pre.regexes != regexes {
            let effect =
                format_args!("llama.cpp has no such way to split built in, so {name} stands in");
            self.report.lose("pre_tokenizer", effect);
        } else if pre.is_approximated {
            let effect = format_args!("llama.cpp's {name} only approximates the model's regex");
            self.report.lose("pre_tokenizer", effect);
        }
        if let Some(commit) = pre.later_commit {
            self.report.require(format!(
                "the file needs a llama.cpp that knows {name}; use commit {commit} or later"
            ));
        } else if pre.is_new {
            self.require_newer(&format!("doesn't know {name}"));
        } else if pre.regexes.iter().any(|regex| regex.contains(r"\p{S}")) {
            self.require_newer("splits text otherwise at ~");
        }
    }

    fn scored(&mut self) -> Result<()> {
        let source = &self.past_normalizer_keys();
        let report = &mut *self.report;
        let spaces =
            Spaces::new(source, report).ok_or_else(|| source.wrong_model("GGUF", MODELS))?;
        let scored = Scored::new(source, report)?;
        spaces.report_restarts(source, report);
        let rules = &spaces.rules;
        let is_unigram = matches!(&*source.spec.model, Model::Unigram(_));
        if let Model::Unigram(model) = &*source.spec.model {
            self.header.set("model", "t5");
            self.header
                .set("remove_extra_whitespaces", rules.remove_extra_whitespaces);
            if !rules.charsmap.is_empty() {
                let charsmap = HeaderValue::array(tag::U8, rules.charsmap.iter().copied());
                self.header.set("precompiled_charsmap", charsmap);
            }
            let effect = "llama.cpp rounds scores its own way, so near ties can differ";
            report.lose("model", effect);
            if model.byte_fallback {
                let effect = "llama.cpp's Unigram gives the unknown token";
                report.lose("model.byte_fallback", effect);
            }
        } else {
            self.header.set("model", "llama");
            spaces.report_rewriting(report);
            if !scored.has_bytes {
                let effect =
                    "llama.cpp needs all 256 byte tokens, or it fails on an unknown character";
                report.lose("model.byte_fallback", effect);
            }
        }
        self.header.set("add_space_prefix", rules.add_dummy_prefix);
        if let Some(scheme) = spaces.prepend_scheme {
            let name = name_of(scheme, SCHEMES).unwrap_or_default();
            self.header.set("metaspace.prepend_scheme", name);
        }
        let kinds = self.tokens(scored.table)?;
        let score = |id: usize| match scored.scores.get(id) {
            Some(&score) if !(is_unigram && kinds[id] == PieceKind::Unused) => score,
            _ => UNUSED_SCORE,
        };
        let scores = (0..kinds.len()).map(score).flat_map(f32::to_le_bytes);
        self.header
            .set("scores", HeaderValue::array(tag::F32, scores));
        Ok(())
    }

    fn bert(&mut self, model: &WordPiece) -> Result<()> {
        let source = &self.past_normalizer_keys();
        let report = &mut *self.report;
        let settings = checks::bert_normalizer(source, report);
        let effect = match settings.strips_accents() {
            true => {
                "llama.cpp keeps only the first letter of a decomposed character, so Hangul \
                     and Indic text get other ids"
            }
            false => "llama.cpp has its own classes of characters, and splits at U+0085",
        };
        report.lose_step(&Normalizer::Bert(settings), effect);
        if model.max_input_chars_per_word < u32::MAX as usize {
            let effect = "llama.cpp splits words of any length";
            report.lose("model.max_input_chars_per_word", effect);
        }
        if source.metadata.prefix_ids.is_empty() || source.suffix_ids.is_empty() {
            let effect = "llama.cpp always puts a token before and after the text";
            report.lose("post_processor", effect);
        }
        // llama.cpp marks the tokens that start a word, and not those that continue one.
        let spell = |token| match str::strip_prefix(token, &model.continuing_subword_prefix) {
            Some(rest) if !rest.is_empty() => rest.into(),
            _ => format!("{SPACE_MARK}{token}").into(),
        };
        let table = TokenList::spelled(source.spec, report, spell)?;
        if !(settings.lowercase && settings.strips_accents()) {
            self.require_newer("lowercases and strips accents whatever the file says");
        }
        self.header.set("model", "bert");
        self.header.set("normalizer.lowercase", settings.lowercase);
        self.header
            .set("normalizer.strip_accents", settings.strips_accents());
        self.tokens(table).map(drop)
    }

    /// What doesn't decide ids. A model keeps its own where the tokenizer has none.
    fn settings(&mut self) -> Result<()> {
        let metadata = &self.source.metadata;
        if !matches!(&*self.source.spec.model, Model::WordPiece(_)) {
            let cleans = metadata.clean_up_tokenization_spaces == Some(true);
            self.header.set("clean_spaces", cleans);
        }
        let length = metadata
            .max_length
            .and_then(|length| u32::try_from(length).ok());
        let key = self.header.model_key("context_length")?;
        if let Some(length) = length.filter(|_| self.file.is_vocabulary()) {
            self.header.set(&key, length);
        }
        for (name, template) in &metadata.chat_templates {
            let key = match name.as_str() {
                Metadata::DEFAULT_TEMPLATE => CHAT_TEMPLATE.into(),
                _ => format!("{CHAT_TEMPLATE}.{name}"),
            };
            self.header.set(&key, template.as_str());
        }
        let keys = self.header.entries().map(|(key, _)| key);
        let names = keys.filter_map(|key| key.strip_prefix(CHAT_TEMPLATE)?.strip_prefix('.'));
        let names: Vec<_> = names.collect();
        if !names.is_empty() {
            let names = HeaderValue::strings(names);
            self.header.set("tokenizer.chat_templates", names);
        }
        Ok(())
    }
}
