//! The pipeline around a plain vocabulary, which transformers takes from the tokenizer's class.

use std::sync::Arc;

use crate::config::Config;
use crate::parts::{self, regex};
use crate::{Finding, Format, Loaded, MergeList};
use brisktok_core::spec::{
    AddedToken, BertNormalizer, Bpe, ByteLevel, Decoder, Normalizer, Pattern, PostProcessor,
    PreTokenizer, SequenceId, Spec, Template, TemplatePiece, Vocab,
};
use brisktok_core::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Gpt2,
    GptNeoX,
    Qwen2,
    Roberta,
    Deberta,
    Clip,
    Whisper,
    Bert,
    MpNet,
}

/// Class names without `Engine`, and model types, in lower case.
const NAMES: [(Class, &str); 9] = [
    (
        Class::Gpt2,
        "gpt2 codegen gpt_neo gptj opt phi starcoder2 gpt_bigcode dbrx blip-2",
    ),
    (
        Class::GptNeoX,
        "gptneox gpt_neox mamba mamba2 mpt olmo olmoe rwkv",
    ),
    (
        Class::Qwen2,
        "qwen2 qwen2_moe qwen2_vl qwen2_5_vl qwen3 qwen3_moe qwen3_vl",
    ),
    (
        Class::Roberta,
        "roberta bart longformer led mvp data2vec-text clap",
    ),
    (Class::Deberta, "deberta"),
    (Class::Clip, "clip clipseg owlvit owlv2 xclip groupvit"),
    (Class::Whisper, "whisper"),
    (
        Class::Bert,
        "bert distilbert electra convbert mobilebert squeezebert layoutlm lxmert ernie blip \
         nomic_bert megatron-bert dprcontextencoder dprquestionencoder",
    ),
    (Class::MpNet, "mpnet"),
];

/// Roles with spaces between them, and their token.
type Defaults = &'static [(&'static str, &'static str)];

const END: &str = "<|endoftext|>";

impl Class {
    fn named(name: &str) -> Option<Self> {
        let name = short_name(name);
        NAMES
            .iter()
            .find(|(_, names)| names.split(' ').any(|known| known == name))
            .map(|row| row.0)
    }

    /// The class that the files name, or else the one whose special tokens are in the vocabulary.
    fn of(config: &Config, vocab: &Vocab, has_merges: bool) -> Result<Self> {
        let has = |tokens: &[&str]| tokens.iter().all(|token| vocab.id(token).is_some());
        let by_vocabulary = || match has_merges {
            true if has(&["<|startoftext|>", "a</w>"]) => Some(Self::Clip),
            true if has(&["Ġ", "<s>", "</s>", "<mask>"]) => Some(Self::Roberta),
            true => has(&["Ġ"]).then_some(Self::Gpt2),
            false if has(&["[UNK]", "<s>", "</s>", "<mask>"]) => Some(Self::MpNet),
            false => has(&[config.role("unk_token").unwrap_or("[UNK]")]).then_some(Self::Bert),
        };
        let class = match &config.class {
            Some(name) => Self::named(name),
            None => config
                .model_type
                .as_deref()
                .and_then(Self::named)
                .or_else(by_vocabulary),
        };
        class.filter(|class| matches!(class, Self::Bert | Self::MpNet) != has_merges).ok_or_else(|| {
            let problem = match &config.class {
                Some(name) => format!("the tokenizer_class {name:?} is not one that these files describe in full"),
                None => "no tokenizer_class is given, and the vocabulary is neither byte-level (with \"Ġ\") nor WordPiece (with \"[UNK]\")".into(),
            };
            Error::invalid(format!("{problem}; load the model's tokenizer.json instead"))
        })
    }

    fn default_tokens(self) -> Defaults {
        match self {
            Self::Gpt2 | Self::Whisper => &[("bos eos unk", END)],
            Self::GptNeoX => &[("bos eos unk", END), ("pad", "<|padding|>")],
            Self::Qwen2 => &[("eos unk pad", END)],
            Self::Clip => &[("bos", "<|startoftext|>"), ("eos unk pad", END)],
            Self::Roberta => &[
                ("bos cls", "<s>"),
                ("eos sep", "</s>"),
                ("unk", "<unk>"),
                ("pad", "<pad>"),
                ("mask", "<mask>"),
            ],
            Self::MpNet => &[
                ("bos cls", "<s>"),
                ("eos sep", "</s>"),
                ("unk", "[UNK]"),
                ("pad", "<pad>"),
                ("mask", "<mask>"),
            ],
            Self::Deberta => &[
                ("bos cls", "[CLS]"),
                ("eos sep", "[SEP]"),
                ("unk", "[UNK]"),
                ("pad", "[PAD]"),
                ("mask", "[MASK]"),
            ],
            Self::Bert => &[
                ("cls", "[CLS]"),
                ("sep", "[SEP]"),
                ("unk", "[UNK]"),
                ("pad", "[PAD]"),
                ("mask", "[MASK]"),
            ],
        }
    }
}

fn set_defaults(config: &mut Config, defaults: Defaults, keeps: impl Fn(&str) -> bool) {
    for (roles, token) in defaults.iter().filter(|(_, token)| keeps(token)) {
        roles
            .split(' ')
            .for_each(|role| config.set_default(&format!("{role}_token"), token));
    }
}

/// Gives the roles that a config leaves out the tokens that transformers would, where `spec` has
/// them. Old models name none.
pub(crate) fn name_default_tokens(config: &mut Config, spec: &Spec) {
    let Some(name) = config.class.as_ref().or(config.model_type.as_ref()) else {
        return;
    };
    let defaults: Defaults = match (Class::named(name), short_name(name).as_str()) {
        (Some(class), _) => class.default_tokens(),
        (None, "xlmroberta" | "xlm-roberta" | "camembert") => Class::Roberta.default_tokens(),
        (None, "t5" | "mt5") => &[("eos", "</s>"), ("unk", "<unk>"), ("pad", "<pad>")],
        (None, "llama") => &[("bos", "<s>"), ("eos", "</s>"), ("unk", "<unk>")],
        (None, _) => &[],
    };
    set_defaults(config, defaults, |token| spec.token_to_id(token).is_some());
}

fn short_name(class: &str) -> String {
    class
        .trim_end_matches("Fast")
        .trim_end_matches("Tokenizer")
        .to_lowercase()
}

/// Builds the tokenizer that transformers builds from a vocabulary, its merges and its config.
pub(crate) fn assemble(
    vocab: Vocab,
    merges: Option<&MergeList>,
    config: &Config,
) -> Result<Loaded> {
    let class = Class::of(config, &vocab, merges.is_some())?;
    let mut config = config.clone();
    set_defaults(&mut config, class.default_tokens(), |_| true);
    if class == Class::MpNet {
        config.strip_before("mask_token");
    }
    let mut findings = Vec::new();
    let mut spec = match merges {
        Some(merges) => byte_level(class, vocab, merges, &config)?,
        None => word_piece(vocab, &config, &mut findings)?,
    };
    config.add_tokens(&mut spec)?;
    if class == Class::Qwen2 {
        // This class adds its special tokens once more, which resets their flags.
        spec.add_tokens(
            config
                .special_tokens()
                .map(|token| AddedToken::new(token, true)),
        )?;
    }
    spec.post_processor = post_processor(class, &spec, &config)?;
    if spec.post_processor.is_none() {
        config.add_bos_and_eos(&mut spec)?;
    }
    let mut loaded = Loaded {
        findings,
        ..Loaded::new(spec, Format::Plain)
    };
    config.describe(&mut loaded.metadata);
    Ok(loaded)
}

fn word_piece(vocab: Vocab, config: &Config, findings: &mut Vec<Finding>) -> Result<Spec> {
    let lowercase = config.get("do_lower_case", |flag| flag.flag())?;
    if lowercase.is_none() && parts::is_cased(&vocab) {
        findings.push(Finding::Assumed(
            "the vocabulary has capital letters, but text is lowercased, as in transformers; to \
             keep case, set \"do_lower_case\": false in tokenizer_config.json"
                .into(),
        ));
    }
    let normalizer = BertNormalizer {
        handle_chinese_chars: config.flag_or("tokenize_chinese_chars", true)?,
        strip_accents: config.get("strip_accents", |flag| flag.flag())?,
        lowercase: lowercase.unwrap_or(true),
        ..parts::BERT_NORMALIZER
    };
    let unk_token = config.role("unk_token").unwrap_or("[UNK]").into();
    Ok(parts::bert(
        parts::word_piece(Arc::new(vocab), unk_token),
        normalizer,
    ))
}

fn byte_level(class: Class, vocab: Vocab, merges: &MergeList, config: &Config) -> Result<Spec> {
    let merges = Arc::new(merges.resolve(&vocab, "")?);
    let model = Bpe {
        vocab: Arc::new(vocab),
        merges,
        ..Bpe::default()
    };
    if class == Class::Clip {
        return Ok(clip(model, config));
    }
    let bytes = PreTokenizer::ByteLevel(ByteLevel {
        add_prefix_space: config.flag_or("add_prefix_space", false)?,
        trim_offsets: true,
        use_regex: class != Class::Qwen2,
    });
    let pre_tokenizer = match class {
        Class::Qwen2 => PreTokenizer::Sequence(vec![parts::isolate(regex::QWEN2), bytes]),
        _ => bytes,
    };
    let normalizer = matches!(class, Class::Qwen2 | Class::GptNeoX).then_some(Normalizer::Nfc);
    Ok(Spec {
        normalizer,
        ..parts::byte_level_bpe(model, pre_tokenizer)
    })
}

fn clip(model: Bpe, config: &Config) -> Spec {
    const SUFFIX: &str = "</w>";
    const PYTHON_STRIP: &str = r"\A[\s\x1c-\x1f]+|[\s\x1c-\x1f]+\z";
    let unk_token = config.role("unk_token").map(str::to_owned);
    let model = Bpe {
        unk_token,
        end_of_word_suffix: Some(SUFFIX.into()),
        ..model
    };
    let words = vec![parts::keep_matches(regex::CLIP), parts::byte_level(true)];
    let one_space = Normalizer::Replace {
        pattern: Pattern::Regex(r"\s+".into()),
        content: " ".into(),
    };
    Spec {
        normalizer: Some(Normalizer::Sequence(vec![
            Normalizer::Nfc,
            one_space,
            Normalizer::Lowercase,
        ])),
        decoder: Some(Decoder::Sequence(vec![
            parts::BYTE_LEVEL_DECODER,
            Decoder::Replace {
                pattern: Pattern::Literal(SUFFIX.into()),
                content: " ".into(),
            },
            Decoder::Replace {
                pattern: Pattern::Regex(PYTHON_STRIP.into()),
                content: String::new(),
            },
        ])),
        ..parts::byte_level_bpe(model, PreTokenizer::Sequence(words))
    }
}

fn post_processor(class: Class, spec: &Spec, config: &Config) -> Result<Option<PostProcessor>> {
    let token = |role| config.token(role, spec);
    let roberta = |cls, sep, trim_offsets, add_prefix_space| -> Result<_> {
        Ok(PostProcessor::Roberta {
            cls: token(cls)?,
            sep: token(sep)?,
            trim_offsets,
            add_prefix_space,
        })
    };
    Ok(Some(match class {
        Class::Gpt2 | Class::GptNeoX | Class::Qwen2 => return Ok(None),
        Class::Bert => parts::classify(token("cls_token")?, token("sep_token")?),
        Class::Roberta => {
            let trims = config.flag_or("trim_offsets", true)?;
            roberta(
                "cls_token",
                "sep_token",
                trims,
                config.flag_or("add_prefix_space", false)?,
            )?
        }
        Class::MpNet => roberta("cls_token", "sep_token", true, false)?,
        Class::Deberta => roberta("cls_token", "sep_token", false, false)?,
        Class::Clip => roberta("bos_token", "eos_token", false, false)?,
        Class::Whisper => whisper(spec, config)?,
    }))
}

/// Whisper's prompt, which names the language and the task if the config does.
fn whisper(spec: &Spec, config: &Config) -> Result<PostProcessor> {
    let names = [
        Some("startoftranscript".to_owned()),
        config.get("language", |code| code.string())?,
        config.get("task", |task| task.string())?,
        (!config.flag_or("predict_timestamps", false)?).then(|| "notimestamps".to_owned()),
    ];
    let mut tokens = Vec::new();
    for text in names
        .iter()
        .flatten()
        .map(|name| format!("<|{}|>", name.to_lowercase()))
    {
        let id = spec.token_to_id(&text).ok_or_else(|| {
            Error::invalid(format!(
                "Whisper's prompt needs the token {text:?}; keep added_tokens.json beside the \
                 vocabulary, and give the language as its code"
            ))
        })?;
        tokens.push((text, id));
    }
    let eos = config.token("eos_token", spec)?;
    let special = |(text, _): &parts::Token, type_id| TemplatePiece::SpecialToken {
        id: text.clone(),
        type_id,
    };
    let mut start: Vec<_> = tokens.iter().map(|token| special(token, 0)).collect();
    start.push(TemplatePiece::Sequence {
        id: SequenceId::A,
        type_id: 0,
    });
    let second = TemplatePiece::Sequence {
        id: SequenceId::B,
        type_id: 1,
    };
    Ok(PostProcessor::Template(Template {
        single: [start.clone(), vec![special(&eos, 0)]].concat(),
        pair: [start, vec![second, special(&eos, 1)]].concat(),
        special_tokens: tokens
            .iter()
            .chain([&eos])
            .map(parts::special_token)
            .collect(),
    }))
}
