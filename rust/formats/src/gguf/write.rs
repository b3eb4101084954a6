//! Writing a GGUF file with a vocabulary and no tensors.

use super::keys::Keys;
use super::pre::{PRES, Pre};
use super::tag;
use crate::Metadata;
use crate::export::{Files, Merging, Report, Scored, Source, Spaces, Table, words};
use crate::parts::regex::{CL100K, LLAMA3};
use crate::pieces::Kind;
use brisktok_core::Result;
use brisktok_core::spec::{Bpe, Model, Normalizer, SPACE_MARK, WordPiece};

const RUNTIME: &str = "llama.cpp";
const MODELS: &str = "WordPiece, byte-level BPE, and BPE or Unigram with ▁ for a space";

/// Texts that llama.cpp makes control tokens of, whatever their type in the file.
const ALWAYS_CONTROL: &str = "</s> <eos> [EOS] <EOT> [EOT] <|endoftext|> <|end_of_text|> <|end|> \
    <|im_end|> <|eot_id|> <|eom_id|> <end_of_turn> <PRE> <SUF> <MID> <PAD> <REPO> <reponame>";

pub(crate) fn write(source: &Source<'_>, report: &mut Report) -> Result<Files> {
    let mut keys = Keys::default();
    // Any architecture that llama.cpp knows will do for a file without weights.
    keys.string("general.architecture", "llama");
    match &*source.spec.model {
        Model::Bpe(model) if source.spec.is_byte_level() => gpt2(source, model, &mut keys, report)?,
        Model::WordPiece(model) => bert(source, model, &mut keys, report)?,
        _ => scored(source, &mut keys, report)?,
    }
    source.report_added_flags(RUNTIME, report);
    let spec = source.spec;
    let is_ordinary =
        |text: &&str| spec.added_tokens.id(text).is_none() && spec.token_to_id(text).is_some();
    let effect = "llama.cpp takes these for control tokens, and cuts them out of the text";
    report.lose_tokens(
        "model.vocab",
        effect,
        ALWAYS_CONTROL.split(' ').filter(is_ordinary),
    );
    source.report_denormalizer(RUNTIME, report);
    source.report_templates(report);
    source.report_long_template(RUNTIME, report);
    metadata(source, &mut keys, report);
    Ok(Files::single("tokenizer.gguf", keys.into_file()))
}

fn tokens(table: &Table<'_>, kinds: &[Kind], keys: &mut Keys) {
    keys.strings("tokens", table.iter().map(|(_, entry)| &entry.text));
    keys.array(
        "token_type",
        tag::I32,
        kinds.iter().map(|&kind| (kind as i32).to_le_bytes()),
    );
}

fn gpt2(source: &Source<'_>, model: &Bpe, keys: &mut Keys, report: &mut Report) -> Result<()> {
    let pre = choose_pre(&words::word_regexes(source, RUNTIME, report), model, report);
    let merging = Merging::new(source.spec, model);
    source.report_bpe(model, &merging, pre.ignore_merges, RUNTIME, report);
    source.report_unknown(model, RUNTIME, report);
    if !source.spec.missing_bytes().is_empty() {
        report.note(
            "llama.cpp also drops the bytes that have no token, but never merges across them",
        );
    }
    keys.string("model", "gpt2");
    keys.string("pre", pre.usual_name());
    let table = Table::new(source.spec, report)?;
    tokens(&table, &table.kinds(), keys);
    keys.strings("merges", source.merge_lines(model, report).iter());
    Ok(())
}

/// A file can only name one of the ways to split that are built into llama.cpp.
fn choose_pre(regexes: &[String], model: &Bpe, report: &mut Report) -> &'static Pre {
    let regexes: Vec<_> = regexes.iter().map(String::as_str).collect();
    let last = regexes
        .last()
        .map(|&regex| if regex == CL100K { LLAMA3 } else { regex });
    let distance = |pre: &&Pre| {
        let ends_alike = pre.regexes.last().copied() == last;
        (
            pre.regexes != regexes,
            !ends_alike,
            ends_alike && pre.ignore_merges != model.ignore_merges,
        )
    };
    let pre = PRES.iter().min_by_key(distance).unwrap_or(&PRES[0]);
    if pre.regexes != regexes {
        let name = pre.usual_name();
        let effect =
            format_args!("llama.cpp has no such way to split built in, so {name} stands in");
        report.lose("pre_tokenizer", effect);
    } else if regexes.iter().any(|regex| regex.contains(r"\p{Lu}")) {
        let effect = "llama.cpp's copy of the regex knows letter case in ASCII alone, and cuts \
                      words at combining marks";
        report.lose("pre_tokenizer", effect);
    }
    pre
}

fn scored(source: &Source<'_>, keys: &mut Keys, report: &mut Report) -> Result<()> {
    let spaces =
        Spaces::new(source, RUNTIME, report).ok_or_else(|| source.wrong_model("GGUF", MODELS))?;
    let scored = Scored::new(source, RUNTIME, report)?;
    spaces.report_restarts(source, RUNTIME, report);
    if let Model::Unigram(model) = &*source.spec.model {
        keys.string("model", "t5");
        keys.flag(
            "remove_extra_whitespaces",
            spaces.rules.remove_extra_whitespaces,
        );
        if !spaces.rules.charsmap.is_empty() {
            keys.array(
                "precompiled_charsmap",
                tag::U8,
                spaces.rules.charsmap.chunks(1),
            );
        }
        report.lose(
            "model",
            "llama.cpp rounds scores its own way, so near ties can differ",
        );
        if model.byte_fallback {
            report.lose(
                "model.byte_fallback",
                "llama.cpp's Unigram gives the unknown token",
            );
        }
    } else {
        keys.string("model", "llama");
        spaces.report_rewriting(RUNTIME, report);
        if !scored.has_bytes {
            let effect = "llama.cpp needs all 256 byte tokens, or it fails on an unknown character";
            report.lose("model.byte_fallback", effect);
        }
    }
    keys.flag("add_space_prefix", spaces.rules.add_dummy_prefix);
    if spaces.prefixes_once {
        keys.string("metaspace.prepend_scheme", "first");
        report.note("the file sets metaspace.prepend_scheme, which builds after b9222 may read");
    }
    tokens(&scored.table, &scored.kinds, keys);
    keys.array(
        "scores",
        tag::F32,
        scored.scores.iter().map(|score| score.to_le_bytes()),
    );
    Ok(())
}

fn bert(
    source: &Source<'_>,
    model: &WordPiece,
    keys: &mut Keys,
    report: &mut Report,
) -> Result<()> {
    let settings = source.bert_normalizer(RUNTIME, report);
    let lowercase = settings.lowercase;
    let strip_accents = settings.strips_accents();
    if lowercase && strip_accents {
        let effect = "llama.cpp keeps combining marks, and only the first letter of a decomposed \
                      character, so accents typed apart, Hangul and Indic text get other ids";
        report.lose_step(&Normalizer::Bert(settings), effect);
    } else {
        let effect = "llama.cpp b9222 lowercases and strips accents whatever the file says";
        report.lose_step(&Normalizer::Bert(settings), effect);
    }
    if model.max_input_chars_per_word < u32::MAX as usize {
        report.lose(
            "model.max_input_chars_per_word",
            "llama.cpp splits words of any length",
        );
    }
    if source.metadata.prefix_ids.is_empty() || source.suffix_ids.is_empty() {
        report.lose(
            "post_processor",
            "llama.cpp always puts a token before and after the text",
        );
    }
    keys.string("model", "bert");
    keys.flag("normalizer.lowercase", lowercase);
    keys.flag("normalizer.strip_accents", strip_accents);
    // llama.cpp marks the tokens that start a word, and not those that continue one.
    let spell = |token| match str::strip_prefix(token, &model.continuing_subword_prefix) {
        Some(rest) if !rest.is_empty() => rest.into(),
        _ => format!("{SPACE_MARK}{token}").into(),
    };
    let table = Table::spelled(source.spec, report, spell)?;
    tokens(&table, &table.kinds(), keys);
    Ok(())
}

fn metadata(source: &Source<'_>, keys: &mut Keys, report: &mut Report) {
    let (metadata, eos) = (&source.metadata, source.eos_id());
    let is_bert = matches!(&*source.spec.model, Model::WordPiece(_));
    let separator = source.suffix_ids.last().copied().filter(|_| is_bert);
    let mut stops = metadata
        .stop_ids
        .iter()
        .copied()
        .filter(|&id| Some(id) != eos);
    let roles = [
        // Left unsaid, it would be whichever token has the default id.
        ("bos", source.bos_id().or(eos)),
        ("eos", eos),
        ("eot", stops.next()),
        ("eom", stops.next()),
        ("unknown", source.id(&metadata.unk_token)),
        ("seperator", separator.or(source.id(&metadata.sep_token))),
        ("padding", source.id(&metadata.pad_token)),
        ("mask", source.id(&metadata.mask_token)),
    ];
    for (role, id) in roles {
        id.into_iter()
            .for_each(|id| keys.whole(&format!("{role}_token_id"), id));
    }
    let more = source.tokens(&stops.collect::<Vec<_>>());
    report.lose_tokens("stop_ids", "the format has room for three", more);
    if eos.is_none() {
        report.note("no EOS token is known, so llama.cpp guesses; load the model's whole folder");
    }
    keys.flag("add_bos_token", !metadata.prefix_ids.is_empty());
    keys.flag("add_eos_token", !source.suffix_ids.is_empty() && !is_bert);
    keys.flag("add_sep_token", separator.is_some());
    if let Some(length) = metadata
        .max_length
        .and_then(|length| length.try_into().ok())
    {
        keys.whole("llama.context_length", length);
    }
    let is_named = |name: &&String| *name != Metadata::DEFAULT_TEMPLATE;
    for (name, template) in &metadata.chat_templates {
        let suffix = if is_named(&name) {
            format!(".{name}")
        } else {
            String::new()
        };
        keys.string(&format!("{}{suffix}", super::CHAT_TEMPLATE), template);
    }
    let names: Vec<_> = metadata.chat_templates.keys().filter(is_named).collect();
    if !names.is_empty() {
        keys.strings("tokenizer.chat_templates", names.into_iter());
    }
}
