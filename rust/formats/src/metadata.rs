//! What a model's files say about using its tokenizer.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::parts;
use brisktok_core::spec::{Direction, Spec};
use brisktok_core::{Error, Result};

/// Facts that don't change how text is encoded. A format fills in those that it holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Metadata {
    /// The token that starts a text.
    pub bos_token: Option<String>,
    /// The token that ends a text, or a turn.
    pub eos_token: Option<String>,
    /// The token that fills out a short row.
    pub pad_token: Option<String>,
    /// The token that stands for text that has no other token.
    pub unk_token: Option<String>,
    /// The token that separates the texts of a pair.
    pub sep_token: Option<String>,
    /// The token that a classifier reads its answer from.
    pub cls_token: Option<String>,
    /// The token that stands for a word to be guessed.
    pub mask_token: Option<String>,
    /// The ids of all special tokens, in ascending order.
    pub special_ids: Vec<u32>,
    /// The ids that start every encoding with special tokens.
    pub prefix_ids: Vec<u32>,
    /// The ids that end generation.
    pub stop_ids: Vec<u32>,
    /// The most tokens that the model takes.
    pub max_length: Option<u64>,
    /// Whether transformers takes out the spaces before punctuation when it decodes.
    pub clean_up_tokenization_spaces: Option<bool>,
    /// Jinja sources by name. A model's only template is named [`Self::DEFAULT_TEMPLATE`].
    pub chat_templates: BTreeMap<String, String>,
    /// Other named tokens that a chat template may use, such as `image_token`.
    pub extra_tokens: BTreeMap<String, String>,
    /// The end of a row that the model expects padding at.
    pub padding_side: Option<Direction>,
    /// The end of a text that the model expects to lose when it is cut.
    pub truncation_side: Option<Direction>,
    /// The most tokens that sentence-transformers embeds, often fewer than `max_length`.
    pub max_seq_length: Option<u64>,
}

/// Each standard role, such as `bos_token`, with the token that `metadata` has for it.
pub fn role_tokens(metadata: &Metadata) -> [(&'static str, Option<&str>); 7] {
    [
        ("bos_token", metadata.bos_token.as_deref()),
        ("eos_token", metadata.eos_token.as_deref()),
        ("pad_token", metadata.pad_token.as_deref()),
        ("unk_token", metadata.unk_token.as_deref()),
        ("sep_token", metadata.sep_token.as_deref()),
        ("cls_token", metadata.cls_token.as_deref()),
        ("mask_token", metadata.mask_token.as_deref()),
    ]
}

/// The `stated` metadata with all that follows from `spec`, which may have been edited since
/// loading.
pub fn completed_metadata(stated: &Metadata, spec: &Spec) -> Metadata {
    let mut full = stated.clone();
    let added = &spec.added_tokens;
    let unknown = spec.model.unk_token();
    let unknown = unknown.filter(|token| spec.model.vocab().id(token).is_some());
    full.unk_token = full.unk_token.or_else(|| unknown.map(str::to_owned));
    let padding = spec.padding.as_ref();
    full.pad_token = full.pad_token.or_else(|| Some(padding?.pad_token.clone()));
    full.prefix_ids = parts::surrounding_ids(spec.post_processor.as_ref()).0;

    let special = added.iter().filter_map(|(id, it)| it.special.then_some(id));
    let named = role_tokens(&full).map(|(_, token)| spec.token_to_id(token?));
    full.special_ids
        .extend(special.chain(named.into_iter().flatten()));
    full.special_ids.sort_unstable();
    full.special_ids.dedup();

    // Where `<|return|>` ends the turn, `<|end|>` only ends one of its messages.
    let has_messages = added.id("<|return|>").or(added.id("<|flush|>")).is_some();
    let ends_turn = |&token: &&str| !(has_messages && token == "<|end|>");
    let ends = END_OF_TURN.into_iter().filter(ends_turn);
    let eos = full.eos_token.as_ref().and_then(|it| spec.token_to_id(it));
    full.add_stop_ids(eos.into_iter().chain(ends.filter_map(|it| added.id(it))));
    full
}

/// Special tokens that end a turn in the common chat formats.
const END_OF_TURN: [&str; 9] = [
    "<|eot_id|>",
    "<|eom_id|>",
    "<|eot|>",
    "<|im_end|>",
    "<|end|>",
    "<end_of_turn>",
    "<turn|>",
    "<|return|>",
    "<|call|>",
];

impl Metadata {
    /// The name of the chat template that is used unless another is asked for.
    pub const DEFAULT_TEMPLATE: &str = "default";

    /// The default chat template's source.
    pub fn chat_template(&self) -> Option<&str> {
        Some(self.chat_templates.get(Self::DEFAULT_TEMPLATE)?)
    }

    /// Reads what [`Self::to_json`] wrote. A field that is left out gets its default.
    pub fn from_json(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(|error| Error::invalid(error.to_string()).at("metadata"))
    }

    /// A JSON object with these fields' names.
    pub fn to_json(&self) -> Result<String> {
        serde_json::to_string(self).map_err(|error| Error::invalid(error.to_string()))
    }

    /// Names the token for a role such as `bos_token`.
    pub(crate) fn set_token(&mut self, role: &str, token: String) {
        let field = match role {
            "bos_token" => &mut self.bos_token,
            "eos_token" => &mut self.eos_token,
            "pad_token" => &mut self.pad_token,
            "unk_token" => &mut self.unk_token,
            "sep_token" => &mut self.sep_token,
            "cls_token" => &mut self.cls_token,
            "mask_token" => &mut self.mask_token,
            _ => return drop(self.extra_tokens.insert(role.into(), token)),
        };
        *field = Some(token);
    }

    /// Appends those of `ids` that are not stop ids yet.
    pub(crate) fn add_stop_ids(&mut self, ids: impl IntoIterator<Item = u32>) {
        let mut seen: foldhash::HashSet<u32> = self.stop_ids.iter().copied().collect();
        self.stop_ids
            .extend(ids.into_iter().filter(|&id| seen.insert(id)));
    }
}
