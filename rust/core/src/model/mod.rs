//! The models, which turn one word into tokens.

pub mod bpe;
mod byte_pairs;
mod segmenter;
pub mod trie;
pub mod unigram;
mod word_tokens;
mod wordpiece;

use bpe::Bpe;
pub use byte_pairs::BytePairs;
use segmenter::Segmenter;
use unigram::Lattice;
pub use unigram::{UNKNOWN_PENALTY, Unigram};
pub use word_tokens::{ID_BITS, ID_MASK, MAX_PACKED_WORD, PackedToken, TokenRange, WordTokens};
use wordpiece::WordPiece;

use crate::spec::{self, Vocab};
use crate::text::Alphabet;
use crate::{Error, Result, Span};

/// A token, and the bytes of its word that it covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Token {
    pub id: u32,
    pub span: Span,
}

impl Token {
    #[inline(always)]
    pub fn new(id: u32, start: usize, end: usize) -> Self {
        Self {
            id,
            span: Span::new(start, end),
        }
    }
}

/// Buffers that the models reuse from word to word.
#[derive(Default)]
pub struct ModelBuffers {
    pub bpe: bpe::BpeBuffers,
    pub lattice: Lattice,
    /// Whether the model's tables are likely to be out of the CPU's cache. Only speed depends on it.
    pub tables_are_cold: bool,
}

pub enum Model {
    Bpe(Box<Bpe>),
    Unigram(Box<Unigram>),
    WordPiece(WordPiece),
    WordLevel(spec::WordLevel),
    Segmented(Box<Segmenter>),
}

impl Model {
    #[cfg(any(test, feature = "testing"))]
    pub fn new(spec: &spec::Model) -> Result<Self> {
        Self::without(spec, &[])
    }

    /// A model that never makes the `hidden` tokens, which are in ascending order.
    pub fn without(spec: &spec::Model, hidden: &[u32]) -> Result<Self> {
        let whole = spec;
        let spec = spec.without(hidden)?;
        if let Some(segmenter) = spec.segmenter() {
            let hidden = whole.hidden_pieces(hidden.iter().copied());
            let segmenter = Segmenter::new(segmenter, &spec, &hidden)?;
            return Ok(Self::Segmented(Box::new(segmenter)));
        }
        Ok(match &*spec {
            spec::Model::Bpe(bpe) => Self::Bpe(Box::new(Bpe::new(bpe)?)),
            spec::Model::Unigram(unigram) => Self::Unigram(Unigram::new(unigram, hidden)?.into()),
            spec::Model::WordPiece(wordpiece) => Self::WordPiece(WordPiece::new(wordpiece)?),
            spec::Model::WordLevel(word_level) => Self::WordLevel(word_level.clone()),
        })
    }

    /// Appends the tokens of `word`.
    pub fn tokenize(
        &self,
        word: &str,
        space: &mut ModelBuffers,
        out: &mut Vec<Token>,
    ) -> Result<()> {
        match self {
            Self::Bpe(bpe) => bpe.tokenize(word, &mut space.bpe, out),
            Self::Unigram(unigram) => unigram.tokenize(word, &mut space.lattice, out),
            Self::WordPiece(wordpiece) => wordpiece.tokenize(word, out),
            Self::Segmented(segmenter) => segmenter.tokenize(word, space, out),
            Self::WordLevel(model) => {
                let unknown = || unknown_id(&model.vocab, &model.unk_token, word);
                let id = model.vocab.id(word).map_or_else(unknown, Ok)?;
                out.push(Token::new(id, 0, word.len()));
                Ok(())
            }
        }
    }

    pub fn vocab(&self) -> &Vocab {
        match self {
            Self::Bpe(bpe) => &bpe.spec().vocab,
            Self::Unigram(unigram) => &unigram.spec().vocab,
            Self::WordPiece(wordpiece) => &wordpiece.spec().vocab,
            Self::WordLevel(model) => &model.vocab,
            Self::Segmented(segmenter) => segmenter.vocab(),
        }
    }

    pub fn as_bpe(&self) -> Option<&Bpe> {
        match self {
            Self::Bpe(bpe) => Some(bpe),
            _ => None,
        }
    }

    /// Where unspelled words can be cut into fragments, if anywhere.
    pub fn byte_pairs(&self, alphabet: Alphabet) -> Option<BytePairs> {
        match self {
            Self::Bpe(bpe) => bpe::byte_pairs(bpe, alphabet),
            Self::Unigram(unigram) => unigram::carried::byte_pairs(unigram, alphabet),
            Self::Segmented(segmenter) => segmenter.context_free_bpe()?.byte_pairs(alphabet),
            _ => None,
        }
    }

    /// The id whose tokens keep the text that they cover, in place of the vocabulary's.
    pub fn verbatim_id(&self) -> Option<u32> {
        match self {
            Self::Unigram(unigram) => unigram.unk_id(),
            _ => None,
        }
    }
}

fn unknown_id(vocab: &Vocab, unk_token: &str, text: &str) -> Result<u32> {
    vocab.id(unk_token).ok_or_else(|| {
        Error::invalid(format!(
            "{:?} needs the unknown token {unk_token:?}, which is missing from the vocabulary; \
             add it, or set the model's unk_token to a token that is there",
            &text[..text.floor_char_boundary(40)]
        ))
    })
}

/// The ids of `<0x00>` to `<0xFF>`.
struct ByteTokens([Option<u32>; 256]);

impl ByteTokens {
    /// With no `byte_fallback` there are none.
    fn new(vocab: &Vocab, byte_fallback: bool) -> Self {
        let id = |byte: usize| byte_fallback.then(|| vocab.id(&spec::byte_token(byte as u8)))?;
        Self(std::array::from_fn(id))
    }

    /// An id for each byte, unless one of them has none.
    #[inline]
    fn of<'a>(&'a self, bytes: &'a [u8]) -> Option<impl Iterator<Item = u32> + 'a> {
        let ids = bytes.iter().map(|&byte| self.0[usize::from(byte)]);
        ids.clone().all(|id| id.is_some()).then(|| ids.flatten())
    }
}
