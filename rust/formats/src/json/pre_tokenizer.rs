//! The pre-tokenizers.

use super::normalizer::{read_pattern, write_pattern};
use super::tree::{Tree, name_of, object};
use super::{JsonNode, custom_error};
use brisktok_core::Result;
use brisktok_core::spec::{ByteLevel, Metaspace, PreTokenizer, PrependScheme, SplitBehavior};

const KNOWN: &str = "ByteLevel, Metaspace, Split, BertPreTokenizer, Whitespace, WhitespaceSplit, \
                     Digits, Punctuation, CharDelimiterSplit, UnicodeScripts, FixedLength, Sequence";

const BEHAVIORS: &[(&str, SplitBehavior)] = &[
    ("Removed", SplitBehavior::Removed),
    ("Isolated", SplitBehavior::Isolated),
    ("MergedWithPrevious", SplitBehavior::MergedWithPrevious),
    ("MergedWithNext", SplitBehavior::MergedWithNext),
    ("Contiguous", SplitBehavior::Contiguous),
];

pub(crate) const SCHEMES: &[(&str, PrependScheme)] = &[
    ("always", PrependScheme::Always),
    ("first", PrependScheme::First),
    ("never", PrependScheme::Never),
];

const DEFAULT_FIXED_LENGTH: usize = 5;

pub(super) fn read(node: &JsonNode<'_>) -> Result<PreTokenizer> {
    Ok(match node.component_type(&[])? {
        "ByteLevel" => PreTokenizer::ByteLevel(read_byte_level(node)?),
        "Metaspace" => PreTokenizer::Metaspace(read_metaspace(node)?),
        "Split" => PreTokenizer::Split {
            pattern: read_pattern(&node.get("pattern"))?,
            behavior: read_behavior(node)?,
            invert: node.get("invert").flag_or(false)?,
        },
        "BertPreTokenizer" => PreTokenizer::Bert,
        "Whitespace" => PreTokenizer::Whitespace,
        "WhitespaceSplit" => PreTokenizer::WhitespaceSplit,
        "Digits" => PreTokenizer::Digits {
            individual: node.get("individual_digits").flag()?,
        },
        "Punctuation" => PreTokenizer::Punctuation(read_behavior(node)?),
        "CharDelimiterSplit" => PreTokenizer::CharDelimiterSplit(node.get("delimiter").char()?),
        "UnicodeScripts" => PreTokenizer::UnicodeScripts,
        "FixedLength" => match node.get("length").optional(JsonNode::whole)? {
            Some(0) => return Err(node.get("length").expected("a length of at least 1")),
            length => PreTokenizer::FixedLength(length.unwrap_or(DEFAULT_FIXED_LENGTH)),
        },
        "Sequence" => PreTokenizer::Sequence(node.get("pretokenizers").list(read)?),
        name => return Err(node.unknown_type(name, KNOWN)),
    })
}

fn read_behavior(node: &JsonNode<'_>) -> Result<SplitBehavior> {
    let behavior = node.get("behavior");
    behavior.one_of_or(BEHAVIORS, SplitBehavior::Isolated)
}

pub(super) fn write(pre_tokenizer: &PreTokenizer) -> Result<Tree<'_>> {
    Ok(match pre_tokenizer {
        PreTokenizer::ByteLevel(settings) => write_byte_level(settings),
        PreTokenizer::Metaspace(settings) => write_metaspace(settings),
        PreTokenizer::Split {
            pattern,
            behavior,
            invert,
        } => object!(
            "type": "Split",
            "pattern": write_pattern(pattern),
            "behavior": name_of(*behavior, BEHAVIORS),
            "invert": *invert,
        ),
        PreTokenizer::Bert => object!("type": "BertPreTokenizer"),
        PreTokenizer::Whitespace => object!("type": "Whitespace"),
        PreTokenizer::WhitespaceSplit => object!("type": "WhitespaceSplit"),
        PreTokenizer::Digits { individual } => {
            object!("type": "Digits", "individual_digits": *individual)
        }
        PreTokenizer::Punctuation(behavior) => {
            object!("type": "Punctuation", "behavior": name_of(*behavior, BEHAVIORS))
        }
        PreTokenizer::CharDelimiterSplit(delimiter) => {
            object!("type": "CharDelimiterSplit", "delimiter": *delimiter)
        }
        PreTokenizer::UnicodeScripts => object!("type": "UnicodeScripts"),
        PreTokenizer::FixedLength(length) => object!("type": "FixedLength", "length": *length),
        PreTokenizer::Sequence(parts) => {
            object!("type": "Sequence", "pretokenizers": Tree::try_list(parts.iter().map(write))?)
        }
        PreTokenizer::Custom(_) => return Err(custom_error("PreTokenizer")),
    })
}

pub(super) fn read_byte_level(node: &JsonNode<'_>) -> Result<ByteLevel> {
    Ok(ByteLevel {
        add_prefix_space: node.get("add_prefix_space").flag()?,
        trim_offsets: node.get("trim_offsets").flag()?,
        use_regex: node.get("use_regex").flag_or(true)?,
    })
}

pub(super) fn write_byte_level(settings: &ByteLevel) -> Tree<'_> {
    object!(
        "type": "ByteLevel",
        "add_prefix_space": settings.add_prefix_space,
        "trim_offsets": settings.trim_offsets,
        "use_regex": settings.use_regex,
    )
}

pub(super) fn read_metaspace(node: &JsonNode<'_>) -> Result<Metaspace> {
    let scheme = node.get("prepend_scheme");
    let prepends = node.get("add_prefix_space").flag_or(true)?;
    let prepend_scheme = match scheme.optional(|name| name.one_of(SCHEMES))? {
        stated if prepends => stated.unwrap_or(PrependScheme::Always),
        None | Some(PrependScheme::Never) => PrependScheme::Never,
        _ => return Err(scheme.expected("\"never\", or remove \"add_prefix_space\": false")),
    };
    Ok(Metaspace {
        replacement: node.get("replacement").char()?,
        prepend_scheme,
        split: node.get("split").flag_or(true)?,
    })
}

pub(super) fn write_metaspace(settings: &Metaspace) -> Tree<'_> {
    object!(
        "type": "Metaspace",
        "replacement": settings.replacement,
        "prepend_scheme": name_of(settings.prepend_scheme, SCHEMES),
        "split": settings.split,
    )
}
