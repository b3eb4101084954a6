//! Writing the plain vocabulary files, with the config that tells transformers how to use them.
//!
//! The files hold no pipeline, only the name of a class that has one. So each class is tried by
//! reading the files back, and the one that loses least is kept.

use std::mem::discriminant;
use std::path::Path;

use serde_json::{Map, Value, json};

use crate::atomic::NewFile;
use crate::class::assemble;
use crate::config::Config;
use crate::json::{Component, tree::Tree};
use crate::merges::check_shared_ids;
use crate::parts::{added_token, surrounding_ids};
use crate::writing::{ExportRequest, JsonConfig, Merging, Report, Source, TokenList, checks};
use crate::{MergeList, Metadata, role_tokens};
use brisktok_core::spec::{
    AddedToken, Decoder, Model, Normalizer, PreTokenizer, Spec, Vocab, WordPiece,
};
use brisktok_core::{Error, Result};

/// The roles of the tokens that a class puts before and after a text.
type Affixes = [&'static str; 2];
const CAUSAL: Affixes = ["bos_token", "eos_token"];
const MASKED: Affixes = ["cls_token", "sep_token"];

/// The classes of transformers that read these files.
const WITH_MERGES: &[(&str, Affixes)] = &[
    ("GPT2Tokenizer", CAUSAL),
    ("Qwen2Tokenizer", CAUSAL),
    ("GPTNeoXTokenizer", CAUSAL),
    ("RobertaTokenizer", MASKED),
    ("CLIPTokenizer", CAUSAL),
    ("WhisperTokenizer", CAUSAL),
];
const WITHOUT_MERGES: &[(&str, Affixes)] = &[("BertTokenizer", MASKED), ("MPNetTokenizer", MASKED)];

pub(crate) fn write(
    source: &Source<'_>,
    request: &ExportRequest<'_>,
    report: &mut Report,
) -> Result<Vec<NewFile>> {
    let vocab = source.spec.model.vocab();
    let (files, classes, merges) = match &*source.spec.model {
        Model::Bpe(model) if source.spec.is_byte_level() => {
            check_shared_ids(model)?;
            let lines = checks::merge_lines(source, model, report);
            let add = |text: String, line: &String| text + line + "\n";
            let text = lines.iter().fold("#version: 0.2\n".into(), add);
            let files = vec![
                ("vocab.json", Tree::Vocab(vocab).to_json(false)?),
                ("merges.txt", text),
            ];
            // The trials differ in the pipeline alone, so they need no real merges.
            (files, WITH_MERGES, Some(MergeList::default()))
        }
        Model::WordPiece(model) => (
            vec![("vocab.txt", vocab_txt(model, report)?)],
            WITHOUT_MERGES,
            None,
        ),
        _ => return Err(source.wrong_model("a plain vocabulary", "byte-level BPE or WordPiece")),
    };

    let trials = classes.iter().filter_map(|&(class, affixes)| {
        let config = config(source, class, affixes);
        let read = Config::from_json(&config.to_string())
            .and_then(|config| assemble(Vocab::clone(vocab), merges.as_ref(), &config));
        Some((differences(source, &read.ok()?.spec, class), config))
    });
    let (losses, config) = trials
        .min_by_key(|(losses, _)| losses.weight())
        .ok_or_else(|| {
            Error::unsupported(
                "post_processor: BERT's files need tokens such as [CLS] and [SEP]; add them",
            )
        })?;
    report.extend(losses);
    if let Model::Bpe(model) = &*source.spec.model {
        if model.ignore_merges {
            checks::report_bpe(model, &Merging::new(source.spec, model), false, report);
        }
        if model.affix().is_none() {
            checks::report_unknown(source, model, report);
        }
    }
    let aliases = source.spec.added_tokens.aliases();
    report.lose_crowded_out(aliases.map(|(_, token)| &*token.content));
    report_rival(source, &request.in_folder("tokenizer.json"), report);
    let mut existing = JsonConfig::open(request.in_folder("tokenizer_config.json"))?;
    existing.remove_where(decides_ids);
    let files = files
        .into_iter()
        .map(|(name, text)| NewFile::new(request.in_folder(name), text));
    Ok(files.chain([existing.updated(&config)?]).collect())
}

/// Whether transformers may give other ids for this key of a tokenizer_config.json.
fn decides_ids(key: &str) -> bool {
    const KEYS: &str = "add_prefix_space add_dummy_prefix_space added_tokens_decoder auto_map \
        backend do_basic_tokenize do_lower_case do_lowercase_and_remove_accent extra_ids \
        fix_mistral_regex from_slow from_tiktoken keep_accents language legacy merges never_split \
        normalization post_processor predict_timestamps remove_space sp_model_kwargs \
        split_by_punct src_lang strip_accents task tgt_lang tokenize_chinese_chars \
        tokenizer_class vocab";
    const ENDINGS: [&str; 5] = ["_token", "_tokens", "_token_id", "_file", "_files"];
    KEYS.split(' ').any(|known| known == key) || ENDINGS.iter().any(|end| key.ends_with(end))
}

/// Every loader prefers a tokenizer.json to the files written here.
fn report_rival(source: &Source<'_>, path: &Path, report: &mut Report) {
    let is_alike = |other: Spec| {
        let spec = source.spec;
        other.model == spec.model
            && other.normalizer == spec.normalizer
            && other.pre_tokenizer == spec.pre_tokenizer
            && surrounding_ids(other.post_processor.as_ref())
                == surrounding_ids(spec.post_processor.as_ref())
    };
    if path.is_file() && !crate::json::read_file(path).is_ok_and(is_alike) {
        let effect = "the folder's tokenizer.json is another tokenizer, and is loaded instead of \
                      these files; remove it";
        report.lose("model", effect);
    }
}

/// A token on each line, so that its id is the line's number.
fn vocab_txt(model: &WordPiece, report: &mut Report) -> Result<String> {
    let bare = Spec::new(Model::WordPiece(model.clone()));
    let table = TokenList::new(&bare, report)?;
    let mut text = String::new();
    for (id, entry) in table.iter() {
        if entry.text.contains('\n') || entry.text.trim_end() != entry.text {
            return Err(Error::unsupported(format!(
                "model.vocab: token {id}, {:?}, doesn't fit a line of vocab.txt; export as json",
                entry.text
            )));
        }
        text += &entry.text;
        text.push('\n');
    }
    Ok(text)
}

fn config(source: &Source<'_>, class: &str, affixes: Affixes) -> Value {
    let spec = source.spec;
    let metadata = &source.metadata;
    let token = |id: Option<&u32>| spec.token(*id?);
    let added = spec.added_tokens.iter().map(|(id, token)| {
        let flags = json!({
            "content": token.content,
            "single_word": token.single_word,
            "lstrip": token.lstrip,
            "rstrip": token.rstrip,
            "normalized": token.normalized,
            "special": token.special,
        });
        (id.to_string(), flags)
    });
    let mut config = json!({
        "tokenizer_class": class,
        "added_tokens_decoder": added.collect::<Map<_, _>>(),
    });
    // A role that is left out would get the class's own token, added to the vocabulary if need be.
    for (role, token) in role_tokens(metadata) {
        config[role] = json!(token.filter(|token| spec.token_to_id(token).is_some()));
    }
    config["eos_token"] = json!(token(source.eos_id().as_ref()));
    let mut set = |key: &str, value: Value| {
        if !value.is_null() {
            config[key] = value;
        }
    };
    let [before, after] = affixes;
    set(before, json!(token(metadata.prefix_ids.first())));
    set(after, json!(token(source.suffix_ids.last())));
    for (role, token) in &metadata.extra_tokens {
        set(role, json!(token));
    }
    set("model_max_length", json!(metadata.max_length));
    let cleans = metadata.clean_up_tokenization_spaces;
    set("clean_up_tokenization_spaces", json!(cleans));
    if spec.split_special_tokens {
        set("split_special_tokens", json!(true));
    }
    set("chat_template", chat_template(metadata));
    if spec.is_byte_level() {
        let adds_space = (source.pre_tokenizers.iter())
            .any(|step| matches!(step, PreTokenizer::ByteLevel(it) if it.add_prefix_space));
        set("add_prefix_space", json!(adds_space));
        set("add_bos_token", json!(!metadata.prefix_ids.is_empty()));
        set("add_eos_token", json!(!source.suffix_ids.is_empty()));
    } else {
        let bert = checks::bert_normalizer(source, &mut Report::default());
        set("do_lower_case", json!(bert.lowercase));
        set("strip_accents", json!(bert.strip_accents));
        set("tokenize_chinese_chars", json!(bert.handle_chinese_chars));
    }
    config
}

fn chat_template(metadata: &Metadata) -> Value {
    let named = metadata.chat_templates.iter();
    match (named.len(), metadata.chat_template()) {
        (0, _) => Value::Null,
        (1, Some(only)) => json!(only),
        _ => named
            .map(|(name, template)| json!({"name": name, "template": template}))
            .collect(),
    }
}

/// What `read`, the tokenizer that `class` makes of the files, does otherwise than the source.
fn differences(source: &Source<'_>, read: &Spec, class: &'static str) -> Report {
    let mut report = Report::new(class);
    let copy = Source::new(read, &Metadata::default());
    compare(
        &source.normalizers,
        &copy.normalizers,
        Normalizer::eq,
        &mut report,
    );
    compare(
        &source.pre_tokenizers,
        &copy.pre_tokenizers,
        splits_alike,
        &mut report,
    );
    let kinds: Vec<_> = copy.decoders.iter().copied().map(discriminant).collect();
    let is_built_in = |step: &Decoder| kinds.contains(&discriminant(step));
    checks::report_decoders(source, is_built_in, &mut report);

    let frame = |side: &Source<'_>| {
        let before = side.tokens(&side.metadata.prefix_ids);
        let after = side.tokens(&side.suffix_ids);
        [before, vec!["$A".into()], after].concat().join(" ")
    };
    if frame(source) != frame(&copy) {
        report.blame_runtime("post_processor", &format!("gives {:?}", frame(&copy)));
    } else if source.spec.post_processor != read.post_processor {
        report.note(format_args!(
            "pairs and offsets follow {class}'s own post-processor"
        ));
    }
    let is_same_model = match (&*source.spec.model, &*read.model) {
        (Model::Bpe(one), Model::Bpe(other)) => one.affix() == other.affix(),
        (one, other) => one == other,
    };
    if !is_same_model {
        report.blame_runtime("model", "has its own affixes and limit on word length");
    }
    let moved = source
        .added(|it| source.spec.token_to_id(&it.content) != read.added_tokens.id(&it.content));
    let gained =
        copy.added(|it| read.token_to_id(&it.content) != source.spec.added_tokens.id(&it.content));
    let does = "adds or renumbers tokens";
    report.blame_tokens("added_tokens", does, moved.chain(gained));
    let flags = |token: &AddedToken| (token.single_word, token.lstrip, token.rstrip);
    let reflagged = source.added(|token| {
        added_token(read, &token.content).is_some_and(|copy| flags(copy) != flags(token))
    });
    report.blame_tokens("added_tokens", "gives these other flags", reflagged);
    report
}

fn compare<T: Component>(
    wanted: &[&T],
    built_in: &[&T],
    alike: fn(&T, &T) -> bool,
    report: &mut Report,
) {
    let is_in = |steps: &[&T], step: &T| steps.iter().any(|other| alike(step, other));
    report.drop_steps(wanted.iter().copied().filter(|step| !is_in(built_in, step)));
    for &step in built_in.iter().filter(|step| !is_in(wanted, step)) {
        report.blame_step(step, "runs this as well");
    }
    let shared: Vec<_> = wanted.iter().filter(|step| is_in(built_in, step)).collect();
    let theirs: Vec<_> = built_in.iter().filter(|step| is_in(wanted, step)).collect();
    let mut pairs = shared.iter().zip(&theirs);
    if shared.len() != theirs.len() || !pairs.all(|(one, other)| alike(one, other)) {
        report.blame_runtime(T::STAGE, "runs each step once, in another order");
    }
}

/// A pre-tokenizer's `trim_offsets` has no effect.
fn splits_alike(one: &PreTokenizer, other: &PreTokenizer) -> bool {
    match (one, other) {
        (PreTokenizer::ByteLevel(one), PreTokenizer::ByteLevel(other)) => {
            (one.add_prefix_space, one.use_regex) == (other.add_prefix_space, other.use_regex)
        }
        _ => one == other,
    }
}
