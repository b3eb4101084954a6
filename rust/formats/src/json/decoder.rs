//! The decoders.

use super::normalizer::{read_pattern, write_replace};
use super::pre_tokenizer::{read_byte_level, read_metaspace, write_byte_level, write_metaspace};
use super::tree::{Tree, object};
use super::{JsonNode, custom_error, extension};
use brisktok_core::Result;
use brisktok_core::spec::Decoder;

const SHAPES: &[(&str, &str)] = &[
    ("suffix", "BPEDecoder"),
    ("prefix", "WordPiece"),
    ("pad_token", "CTC"),
    ("pattern", "Replace"),
    ("start", "Strip"),
];

const KNOWN: &str = "ByteLevel, ByteFallback, Metaspace, WordPiece, BPEDecoder, CTC, Fuse, \
                     Replace, Strip, Sequence";

pub(super) fn read(node: &JsonNode<'_>) -> Result<Decoder> {
    Ok(match node.component_type(SHAPES)? {
        "ByteLevel" => Decoder::ByteLevel(read_byte_level(node)?),
        "ByteFallback" => Decoder::ByteFallback,
        "Metaspace" => Decoder::Metaspace(read_metaspace(node)?),
        "WordPiece" => Decoder::WordPiece {
            prefix: node.get("prefix").string()?,
            cleanup: node.get("cleanup").flag()?,
        },
        "BPEDecoder" => Decoder::Bpe {
            suffix: node.get("suffix").string()?,
        },
        "CTC" => Decoder::Ctc {
            pad_token: node.get("pad_token").string()?,
            word_delimiter_token: node.get("word_delimiter_token").string()?,
            cleanup: node.get("cleanup").flag()?,
        },
        "Fuse" => Decoder::Fuse,
        "Replace" => Decoder::Replace {
            pattern: read_pattern(&node.get("pattern"))?,
            content: node.get("content").string()?,
        },
        "Strip" => Decoder::Strip {
            content: node.get("content").char()?,
            start: node.get("start").whole()?,
            stop: node.get("stop").whole()?,
        },
        "SentencePiece" => Decoder::SentencePiece(extension::read_decoder(node)?.into()),
        "Sequence" => Decoder::Sequence(node.get("decoders").list(read)?),
        name => return Err(node.unknown_type(name, KNOWN)),
    })
}

pub(super) fn write(decoder: &Decoder) -> Result<Tree<'_>> {
    Ok(match decoder {
        Decoder::ByteLevel(settings) => write_byte_level(settings),
        Decoder::ByteFallback => object!("type": "ByteFallback"),
        Decoder::Metaspace(settings) => write_metaspace(settings),
        Decoder::WordPiece { prefix, cleanup } => {
            object!("type": "WordPiece", "prefix": prefix, "cleanup": *cleanup)
        }
        Decoder::Bpe { suffix } => object!("type": "BPEDecoder", "suffix": suffix),
        Decoder::Ctc {
            pad_token,
            word_delimiter_token,
            cleanup,
        } => object!(
            "type": "CTC",
            "pad_token": pad_token,
            "word_delimiter_token": word_delimiter_token,
            "cleanup": *cleanup,
        ),
        Decoder::Fuse => object!("type": "Fuse"),
        Decoder::Replace { pattern, content } => write_replace(pattern, content),
        Decoder::Strip {
            content,
            start,
            stop,
        } => {
            object!("type": "Strip", "content": *content, "start": *start, "stop": *stop)
        }
        Decoder::SentencePiece(rules) => extension::write_decoder(rules),
        Decoder::Sequence(parts) => {
            object!("type": "Sequence", "decoders": Tree::try_list(parts.iter().map(write))?)
        }
        Decoder::Custom(_) => return Err(custom_error("Decoder")),
    })
}
