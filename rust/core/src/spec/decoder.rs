//! Decoders, which turn tokens back into text.

use std::sync::Arc;

use super::{ByteLevel, Custom, CustomDecoder, Metaspace, Pattern, SentencePieceDecoder};

#[derive(Clone, Debug, PartialEq)]
pub enum Decoder {
    ByteLevel(ByteLevel),
    ByteFallback,
    Metaspace(Metaspace),
    WordPiece {
        prefix: String,
        cleanup: bool,
    },
    Bpe {
        suffix: String,
    },
    Ctc {
        pad_token: String,
        word_delimiter_token: String,
        cleanup: bool,
    },
    Fuse,
    Replace {
        pattern: Pattern,
        content: String,
    },
    Strip {
        content: char,
        start: usize,
        stop: usize,
    },
    SentencePiece(Arc<SentencePieceDecoder>),
    Sequence(Vec<Decoder>),
    Custom(Custom<dyn CustomDecoder>),
}

impl Decoder {
    /// The decoders in running order, with sequences flattened.
    pub fn steps(&self) -> Vec<&Self> {
        match self {
            Self::Sequence(parts) => parts.iter().flat_map(Self::steps).collect(),
            _ => vec![self],
        }
    }
}
