//! What llama.cpp concludes about special tokens from their texts and from the model's name.
//!
//! Files have no keys for these things, so its lists are as much a part of the format as the keys.

use foldhash::HashMap;

use super::header::GgufHeader;
use crate::pieces::PieceKind;
use brisktok_core::Result;
use brisktok_core::spec::AddedToken;

/// Texts that end generation, and are control tokens whatever their type in the file.
const STOPS: &str = "<|eot_id|> <|eot|> <|im_end|> <|end|> <|return|> <|call|> <|flush|> <|calls|> \
    <end_of_turn> <|endoftext|> </s> <|eom_id|> <EOT> _<EOT> [EOT] [EOS] <|end_of_text|> \
    <end_of_utterance> <eos> <turn|> <|tool_response> <｜end▁of▁sentence｜> [e~[ <|ifm|im_end|>";

/// Texts that are always cut out, as the parts of a message in OpenAI's Harmony format.
const MARKERS: &str = "<|channel|> <|message|> <|start|> <|constrain|>";

/// Roles in filling in the middle. Unless the file names a token for one, it goes by these texts.
const FILL_IN: [(&str, &str); 6] = [
    (
        "fim_pre",
        "<|fim_prefix|> <fim-prefix> <fim_prefix> <｜fim▁begin｜> <PRE> ▁<PRE> <|code_prefix|> \
         <|prefix|> <|plamo:fim_prefix|>",
    ),
    (
        "fim_suf",
        "<|fim_suffix|> <fim-suffix> <fim_suffix> <｜fim▁hole｜> <SUF> ▁<SUF> <|code_suffix|> \
         <|suffix|> <|plamo:fim_suffix|>",
    ),
    (
        "fim_mid",
        "<|fim_middle|> <fim-middle> <fim_middle> <｜fim▁end｜> <MID> ▁<MID> <|code_middle|> \
         <|middle|> <|plamo:fim_middle|>",
    ),
    ("fim_pad", "<|fim_pad|> <fim-pad> <fim_pad> <PAD> [PAD]"),
    (
        "fim_rep",
        "<|fim_repo|> <|repo_name|> <fim-repo> <REPO> <reponame>",
    ),
    ("fim_sep", "<|file_sep|> <|plamo:file_separator|>"),
];

/// Roles whose tokens end generation.
const STOP_ROLES: [&str; 6] = ["eos", "eot", "eom", "fim_pad", "fim_rep", "fim_sep"];

#[cfg(feature = "export")]
pub(super) fn is_stop_text(text: &str) -> bool {
    STOPS.split(' ').any(|stop| stop == text)
}

/// Gives the tokens that llama.cpp knows by their texts its `kinds`, and lists the stop ids.
/// `named` gives the id that the file has for a role.
pub(super) fn recognize(
    tokens: &[&str],
    kinds: &mut [PieceKind],
    pre: &str,
    named: impl Fn(&str) -> Result<Option<u32>>,
) -> Result<Vec<u32>> {
    // Every text that is looked for ends in one of these, which spares hashing the others.
    let bracketed = tokens.iter().copied().zip(0..);
    let ids: HashMap<&str, u32> = bracketed
        .filter(|(text, _)| text.ends_with(['>', ']', '[', '"']))
        .collect();
    let find = |texts: &'static str| texts.split(' ').filter_map(|text| ids.get(text).copied());

    let mut stops = Vec::new();
    for role in STOP_ROLES {
        stops.extend(named(role)?);
    }
    for (role, texts) in FILL_IN {
        if let (None, Some(id)) = (named(role)?, find(texts).next()) {
            kinds[id as usize] = PieceKind::Control;
            stops.extend(STOP_ROLES.contains(&role).then_some(id));
        }
    }
    let turns = find("<|user|> <|observation|>").filter(|_| pre == "flint");
    for id in find(STOPS).chain(turns) {
        kinds[id as usize] = PieceKind::Control;
        stops.push(id);
    }
    for id in find(MARKERS) {
        // llama.cpp does this to control tokens too, but only so that it prints them.
        if kinds[id as usize] != PieceKind::Control {
            kinds[id as usize] = PieceKind::UserDefined;
        }
    }

    let has = |texts| find(texts).next().is_some();
    // There, `<|end|>` ends one message of a turn.
    if has("<|call|> <|calls|>") && has("<|return|> <|flush|>") {
        stops.retain(|id| ids.get("<|end|>") != Some(id));
    }
    // There, `</s>` is an HTML tag.
    let has_tags = has("<|tool_response>")
        || find("<|plamo:eos|>").any(|id| stops.contains(&id))
        || ids.contains_key("<rfl:parameter name=\"");
    for tag in find("</s>").filter(|_| has_tags) {
        kinds[tag as usize] = PieceKind::Normal;
        stops.retain(|&id| id != tag);
    }
    Ok(stops)
}

/// Which added tokens take in the whitespace beside them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stripping {
    None,
    /// `<mask>` takes that before it.
    AngledMask,
    /// `[MASK]` takes that before it.
    SquareMask,
    /// All but [`Self::PHI3_EXCEPTIONS`] take that after them.
    Phi3,
}

impl Stripping {
    /// llama.cpp fails on a model named Phi-3 that lacks any of these, or `</s>`.
    pub const PHI3_EXCEPTIONS: [&str; 3] = ["<unk>", "<s>", "<|endoftext|>"];

    /// What `general.name` must hold, in any case, to choose each.
    pub const NAMES: [(&str, Self); 3] = [
        ("phi-3", Self::Phi3),
        ("phi3", Self::Phi3),
        ("modern-bert", Self::SquareMask),
    ];

    pub fn of(header: &GgufHeader) -> Result<Self> {
        let holds = |key, parts: &[&str]| -> Result<bool> {
            let value = header.string(key)?.unwrap_or_default();
            Ok(parts.iter().any(|part| value.contains(part)))
        };
        if holds(
            "pre",
            &["jina-v2-de", "jina-v2-es", "jina-v2-code", "mmbert"],
        )? || holds("general.architecture", &["nomic-bert-moe", "jina-bert-v3"])?
        {
            return Ok(Self::AngledMask);
        }
        // A name that isn't UTF-8 is no reason to refuse the tokenizer.
        let name = header.string("general.name").ok().flatten();
        let name = name.unwrap_or_default().to_ascii_lowercase();
        let named = Self::NAMES.iter().find(|(part, _)| name.contains(part));
        Ok(named.map_or(Self::None, |&(_, stripping)| stripping))
    }

    /// `token` with the `lstrip` and `rstrip` that it gets.
    pub fn apply(self, token: AddedToken) -> AddedToken {
        let text = token.content.as_str();
        AddedToken {
            lstrip: matches!(
                (self, text),
                (Self::AngledMask, "<mask>") | (Self::SquareMask, "[MASK]")
            ),
            rstrip: self == Self::Phi3 && !Self::PHI3_EXCEPTIONS.contains(&text),
            ..token
        }
    }
}
