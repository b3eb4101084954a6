//! What a tokenizer class of transformers adds to the files in a model's folder.
//!
//! A model was trained on the ids that its class gives, and the files alone often give others.
//! Each class is a row of [`table`], and the other modules turn a row and a config into a spec.
//! They follow transformers 4.57, the last release that obeys the config and keeps a
//! tokenizer.json's pipeline.

#[cfg(feature = "formats")]
mod characters;
#[cfg(feature = "formats")]
mod combining;
mod json;
#[cfg(feature = "formats")]
mod marian;
#[cfg(feature = "formats")]
mod plain;
#[cfg(feature = "formats")]
mod ranks;
mod read;
#[cfg(feature = "formats")]
mod sentencepiece;
mod table;
mod template;
mod tokens;

#[cfg(feature = "export")]
pub use read::overrides;
pub use read::{own_files, read_folder};

#[cfg(feature = "formats")]
pub use plain::assemble;

use crate::Metadata;
use crate::config::Config;
use brisktok_core::Error;
use brisktok_core::spec::{Direction, Spec};

/// The name of the format whose files hold only a vocabulary, and get their pipeline here.
#[cfg(feature = "formats")]
pub const PLAIN_FORMAT: &str = "vocab";

/// The formats whose files say how text is split, and leave the added tokens to the config.
pub const BARE_FORMATS: [&str; 3] = ["sentencepiece", "tiktoken", "tekken"];

/// Marian's SentencePiece model of the source language.
const MARIAN_SOURCE: &str = "source.spm";

/// Lists of names and tokens have spaces between them.
pub struct TokenizerClass {
    /// Without `Tokenizer` or `TokenizerFast`.
    names: &'static str,
    /// The values of `model_type` in config.json that imply it.
    model_types: &'static str,
    pipeline: Pipeline,
    /// The tokens of the roles that a config leaves out, such as `bos,cls=<s>`.
    roles: &'static str,
    /// The roles whose tokens take in the whitespace before (`<mask`) or around (`<eos>`) them.
    /// A bare role's takes in none, whatever a tokenizer.json says.
    stripping: &'static str,
    unnamed: Unnamed,
    template: ClassTemplate,
    edit: Edit,
    pads_left: bool,
    /// Whether it is a model's own code. Its added tokens get the listed ids whatever the files.
    is_remote: bool,
}

/// What is built where there is no tokenizer.json.
#[derive(Clone, Copy, PartialEq)]
enum Pipeline {
    WordPiece,
    ByteLevel {
        regex: &'static str,
        nfc: bool,
    },
    Clip,
    SentencePiece(PieceLayout),
    /// SentencePiece's pieces with the ids of a vocab.json.
    Marian,
    /// A token for each byte, and no file.
    Bytes,
    /// The longest token of a vocab.txt at each place.
    Residues,
    /// A token for each character, and a decoder for CTC.
    Ctc,
    Kimi,
    /// What the file's own format means.
    AsStored,
    /// Nothing, but transformers can make the tokenizer.json.
    JsonOnly,
    /// Nothing, and no file can say what the class does.
    Python,
}

/// How a class lays out a SentencePiece model's pieces.
#[derive(Clone, Copy, PartialEq)]
struct PieceLayout {
    file: &'static str,
    /// The tokens that take the place of the first `replaced` pieces.
    first: &'static str,
    replaced: usize,
    /// Lists of tokens that follow the pieces.
    last: &'static [&'static str],
    clean_up: CleanUp,
}

/// What is done to a text before SentencePiece sees it.
#[derive(Clone, Copy, PartialEq)]
enum CleanUp {
    None,
    /// `lowercase` is the default of `do_lower_case`.
    Xlnet {
        lowercase: bool,
    },
    Deberta,
}

/// A class's own special tokens that have no role.
#[derive(Clone, Copy)]
enum Unnamed {
    Always(&'static str),
    /// Unless the config has a list.
    Unless(&'static str),
    /// `<extra_id_0>` and on. This is the default of `extra_ids`.
    Sentinels(u32),
    /// `mask_token_sent`, then `<unk_2>` and on up to `offset`.
    Pegasus,
}

/// The tokens around a text.
#[derive(Clone, Copy, PartialEq)]
enum ClassTemplate {
    None,
    /// For one text and for a pair: `A`, `B` and roles, each with its type id if that isn't 0.
    Fixed(&'static str, &'static str),
    Roberta,
    Clip,
    Whisper,
    /// Follows `add_bos_token` alone.
    BosIfAsked,
    /// Follows `add_bos_token`, whose default is `bos`, and `add_eos_token`.
    BosAndEos {
        bos: bool,
    },
    /// The token of `src_lang` goes before the text or after its end token.
    Language {
        default: &'static str,
        is_first: bool,
    },
}

/// How a class changes the way that a tokenizer.json splits text.
#[derive(Clone, Copy, PartialEq)]
enum Edit {
    /// A lone byte-level step adds a space if `add_prefix_space` is true, and only then.
    PrefixSpace,
    /// The same, but the file decides where the config has no `add_prefix_space`.
    AskedSpace,
    /// `add_prefix_space` also reaches byte-level steps in a sequence.
    NestedSpace,
    /// `add_prefix_space` and `legacy` say where spaces are marked.
    LlamaSpaces,
    T5Spaces,
    /// A text with `fill_token` asks for an infilling prompt.
    Infilling,
    /// This regex replaces the file's.
    Regex(&'static str),
    Lowercase,
    /// BERT's normalizer follows `do_lower_case` and `strip_accents`, and with `han` also
    /// `tokenize_chinese_chars`.
    Bert {
        han: bool,
    },
}

impl TokenizerClass {
    /// The class that a config names or implies.
    pub fn of(config: &Config) -> &'static Self {
        let by_type = || Some(Self::for_model_type(config.model_type()?)?.1);
        (config.class().map(Self::named))
            .or_else(by_type)
            .or_else(|| config.remote_class().map(Self::named))
            .unwrap_or(&table::UNNAMED)
    }

    fn named(name: &str) -> &'static Self {
        let name = name.trim_end_matches("Fast").trim_end_matches("Tokenizer");
        let is_named = |other: &str| other.eq_ignore_ascii_case(name);
        let found = Self::all().find(|(names, ..)| names.split(' ').any(is_named));
        found.map_or(&table::REMOTE, |(.., class)| class)
    }

    /// A class's first name, and the class.
    fn for_model_type(model_type: &str) -> Option<(&'static str, &'static Self)> {
        let has_type = |types: &str| types.split([' ', ':']).any(|other| other == model_type);
        let (names, _, class) = Self::all().find(|(_, types, _)| has_type(types))?;
        Some((names.split(' ').next()?, class))
    }

    /// Each row's names and model types, and its class.
    fn all() -> impl Iterator<Item = (&'static str, &'static str, &'static Self)> {
        let rows = |list: &'static str, class: &'static Self| {
            list.split(' ').map(move |row| {
                let (name, model_types) = row.split_once(':').unwrap_or((row, ""));
                (name, model_types, class)
            })
        };
        (table::CLASSES.iter())
            .map(|class| (class.names, class.model_types, class))
            .chain(rows(table::CONVERTIBLE_NAMES, &table::CONVERTIBLE))
            .chain(rows(table::PYTHON_NAMES, &table::PYTHON))
    }

    /// Puts what the config and the class say over what the tokenizer's own file said.
    pub fn describe(&self, config: &Config, spec: &Spec, metadata: &mut Metadata) {
        let mut config = config.clone();
        tokens::name_roles(self, &mut config, |token| spec.token_to_id(token).is_some());
        let stored = spec.padding.as_ref().map(|padding| padding.direction);
        metadata.padding_side = stored.or(self.pads_left.then_some(Direction::Left));
        metadata.truncation_side = spec.truncation.map(|truncation| truncation.direction);
        config.describe(metadata);
    }

    fn is_refused(&self) -> bool {
        matches!(self.pipeline, Pipeline::JsonOnly | Pipeline::Python)
    }

    /// The class's name, for a message.
    fn name_in(config: &Config) -> String {
        let by_type = || {
            let model_type = config.model_type()?;
            let (name, _) = Self::for_model_type(model_type)?;
            Some(format!(
                "{name}Tokenizer, the class of model_type {model_type:?},"
            ))
        };
        let quoted = |name| format!("the tokenizer_class {name:?}");
        (config.class().map(quoted))
            .or_else(by_type)
            .unwrap_or_else(|| quoted(config.remote_class().unwrap_or_default()))
    }

    /// Says that the class can't be built from the files at hand.
    fn refusal(&self, config: &Config) -> Error {
        let advice = match self.pipeline {
            Pipeline::JsonOnly => {
                "is read only from a tokenizer.json; to make one, load the model with \
                 transformers' AutoTokenizer and call save_pretrained"
            }
            _ if self.pipeline == Pipeline::Python || self.is_remote => {
                "splits text with Python code, which these files don't describe; use transformers \
                 for this model"
            }
            _ => {
                "doesn't go with this kind of file; copy the model's tokenizer.json into the \
                 folder, or correct the class in tokenizer_config.json"
            }
        };
        Error::unsupported(format!("{} {advice}", Self::name_in(config)))
    }
}
