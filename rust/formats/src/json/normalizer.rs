//! The normalizers, and patterns.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::tree::{Tree, object};
use super::{JsonNode, custom_error, extension};
use brisktok_core::Result;
use brisktok_core::normalize::check_charsmap;
use brisktok_core::pattern::Matcher;
use brisktok_core::spec::{BertNormalizer, Normalizer, Pattern};

const SHAPES: &[(&str, &str)] = &[
    ("clean_text", "BertNormalizer"),
    ("strip_left", "Strip"),
    ("normalizers", "Sequence"),
    ("precompiled_charsmap", "Precompiled"),
    ("pattern", "Replace"),
    ("prepend", "Prepend"),
];

const KNOWN: &str = "NFC, NFD, NFKC, NFKD, Precompiled, BertNormalizer, Lowercase, Strip, \
                     StripAccents, Replace, Prepend, Nmt, ByteLevel, Sequence";

pub(super) fn read(node: &JsonNode<'_>) -> Result<Normalizer> {
    Ok(match node.component_type(SHAPES)? {
        "NFC" => Normalizer::Nfc,
        "NFD" => Normalizer::Nfd,
        "NFKC" => Normalizer::Nfkc,
        "NFKD" => Normalizer::Nfkd,
        "Precompiled" => Normalizer::Precompiled(read_charsmap(&node.get("precompiled_charsmap"))?),
        "BertNormalizer" | "Bert" => Normalizer::Bert(BertNormalizer {
            clean_text: node.get("clean_text").flag()?,
            handle_chinese_chars: node.get("handle_chinese_chars").flag()?,
            strip_accents: node.get("strip_accents").optional(JsonNode::flag)?,
            lowercase: node.get("lowercase").flag()?,
        }),
        "Lowercase" => Normalizer::Lowercase,
        "Strip" => Normalizer::Strip {
            left: node.get("strip_left").flag()?,
            right: node.get("strip_right").flag()?,
        },
        "StripAccents" => Normalizer::StripAccents,
        "Replace" => Normalizer::Replace {
            pattern: read_pattern(&node.get("pattern"))?,
            content: node.get("content").string()?,
        },
        "Prepend" => Normalizer::Prepend(node.get("prepend").string()?),
        "Nmt" => Normalizer::Nmt,
        "ByteLevel" => Normalizer::ByteLevel,
        "SentencePiece" => Normalizer::SentencePiece(Arc::new(extension::read_normalizer(node)?)),
        "Sequence" => Normalizer::Sequence(node.get("normalizers").list(read)?),
        name => return Err(node.unknown_type(name, KNOWN)),
    })
}

pub(super) fn write(normalizer: &Normalizer) -> Result<Tree<'_>> {
    Ok(match normalizer {
        Normalizer::Nfc => object!("type": "NFC"),
        Normalizer::Nfd => object!("type": "NFD"),
        Normalizer::Nfkc => object!("type": "NFKC"),
        Normalizer::Nfkd => object!("type": "NFKD"),
        Normalizer::Precompiled(charsmap) => {
            object!("type": "Precompiled", "precompiled_charsmap": BASE64_STANDARD.encode(charsmap))
        }
        Normalizer::Bert(bert) => object!(
            "type": "BertNormalizer",
            "clean_text": bert.clean_text,
            "handle_chinese_chars": bert.handle_chinese_chars,
            "strip_accents": bert.strip_accents,
            "lowercase": bert.lowercase,
        ),
        Normalizer::Lowercase => object!("type": "Lowercase"),
        Normalizer::Strip { left, right } => {
            object!("type": "Strip", "strip_left": *left, "strip_right": *right)
        }
        Normalizer::StripAccents => object!("type": "StripAccents"),
        Normalizer::Replace { pattern, content } => write_replace(pattern, content),
        Normalizer::Prepend(prefix) => object!("type": "Prepend", "prepend": prefix),
        Normalizer::Nmt => object!("type": "Nmt"),
        Normalizer::ByteLevel => object!("type": "ByteLevel"),
        Normalizer::SentencePiece(rules) => extension::write_normalizer(rules),
        Normalizer::Sequence(parts) => {
            object!("type": "Sequence", "normalizers": Tree::try_list(parts.iter().map(write))?)
        }
        Normalizer::Custom(_) => return Err(custom_error("Normalizer")),
    })
}

pub(super) fn read_charsmap(node: &JsonNode<'_>) -> Result<Arc<[u8]>> {
    // The reference takes base64 with or without its padding.
    let text = node.str()?.trim_end_matches('=');
    let bytes = base64::prelude::BASE64_STANDARD_NO_PAD
        .decode(text)
        .map_err(|_| node.expected("the base64 of a SentencePiece character map"))?;
    check_charsmap(&bytes).map_err(|error| node.locate(error))?;
    Ok(bytes.into())
}

pub(super) fn read_pattern(node: &JsonNode<'_>) -> Result<Pattern> {
    let pattern = match (node.has("String"), node.has("Regex")) {
        (true, false) => Pattern::Literal(node.get("String").string()?),
        (false, true) => Pattern::Regex(read_regex(&node.get("Regex"))?),
        _ => return Err(node.expected(r#"{"String": text} or {"Regex": pattern}"#)),
    };
    Matcher::new(&pattern).map_err(|error| node.locate(error))?;
    Ok(pattern)
}

/// Version "2.0" writes an object, which names the regex's syntax.
fn read_regex(node: &JsonNode<'_>) -> Result<String> {
    if !node.has("pattern") {
        return node.string();
    }
    let regex = node.get("pattern").string()?;
    let syntaxes = [("oniguruma", true), ("fancy_regex", false)];
    match node.get("syntax").one_of(&syntaxes)? {
        true => Ok(regex),
        false => crate::rust_regex::to_oniguruma(&regex).map_err(|error| node.locate(error)),
    }
}

pub(super) fn write_pattern(pattern: &Pattern) -> Tree<'_> {
    match pattern {
        Pattern::Literal(text) => object!("String": text),
        Pattern::Regex(regex) => object!("Regex": regex),
    }
}

pub(super) fn write_replace<'a>(pattern: &'a Pattern, content: &'a str) -> Tree<'a> {
    object!("type": "Replace", "pattern": write_pattern(pattern), "content": content)
}
