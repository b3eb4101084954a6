//! The pipelines that a bare vocabulary is put in: BERT's, and BPE's over bytes or marked spaces.

use std::sync::Arc;

use super::parts::{TextAndId, mark_spaces, template, unmark_spaces};
use brisktok_core::spec::{
    AddedToken, BertNormalizer, Bpe, ByteLevel, Decoder, Merge, Model, Normalizer, Pattern,
    PostProcessor, PreTokenizer, Spec, SplitBehavior, Vocab, WordPiece,
};

/// A token that is found in the text as it is given, before any normalizer.
pub(crate) fn raw_token(content: impl Into<String>, special: bool) -> AddedToken {
    AddedToken {
        normalized: false,
        ..AddedToken::new(content, special)
    }
}

/// BPE with no affixes, and no token for what it doesn't know.
pub(crate) fn bpe(vocab: impl Into<Arc<Vocab>>, merges: Vec<Merge>) -> Bpe {
    Bpe {
        vocab: vocab.into(),
        merges: Arc::new(merges),
        ..Bpe::default()
    }
}

/// Makes words of a regex's matches, and drops the text between them.
pub(crate) fn keep_matches(regex: &str) -> PreTokenizer {
    PreTokenizer::Split {
        pattern: Pattern::Regex(regex.into()),
        behavior: SplitBehavior::Removed,
        invert: true,
    }
}

pub(crate) const BYTE_LEVEL_DECODER: Decoder = Decoder::ByteLevel(ByteLevel {
    add_prefix_space: true,
    trim_offsets: true,
    use_regex: true,
});

/// Trims a decoded text as Python's `strip` does.
pub(crate) fn strip_text() -> Decoder {
    Decoder::Replace {
        pattern: Pattern::Regex(r"\A[\s\x1c-\x1f]+|[\s\x1c-\x1f]+\z".into()),
        content: String::new(),
    }
}

/// The uncased settings.
pub(crate) const BERT_NORMALIZER: BertNormalizer = BertNormalizer {
    clean_text: true,
    handle_chinese_chars: true,
    strip_accents: None,
    lowercase: true,
};

/// WordPiece with BERT's settings.
pub(crate) fn word_piece(vocab: Arc<Vocab>, unk_token: String) -> WordPiece {
    WordPiece {
        vocab,
        unk_token,
        continuing_subword_prefix: "##".into(),
        max_input_chars_per_word: 100,
    }
}

/// BERT's pipeline, without its special tokens.
pub(crate) fn bert(model: WordPiece, normalizer: BertNormalizer) -> Spec {
    let prefix = model.continuing_subword_prefix.clone();
    Spec {
        normalizer: Some(Normalizer::Bert(normalizer)),
        pre_tokenizer: Some(PreTokenizer::Bert),
        decoder: Some(Decoder::WordPiece {
            prefix,
            cleanup: true,
        }),
        ..Spec::new(Model::WordPiece(model))
    }
}

/// BPE over text whose spaces are written as `▁`, with no pre-tokenizer.
pub(crate) fn with_space_marks(model: Bpe, prepend: bool) -> Spec {
    Spec {
        normalizer: Some(mark_spaces(prepend)),
        decoder: Some(unmark_spaces(prepend)),
        ..Spec::new(Model::Bpe(model))
    }
}

/// Whether a WordPiece vocabulary has capital letters outside its bracketed special tokens.
pub(crate) fn is_cased(vocab: &Vocab) -> bool {
    let mut words = vocab
        .iter()
        .filter(|(token, _)| !token.starts_with(['[', '<']));
    words.any(|(token, _)| token.bytes().any(|byte| byte.is_ascii_uppercase()))
}

/// Byte-level BPE with this pre-tokenizer.
pub(crate) fn byte_level_bpe(model: Bpe, pre_tokenizer: PreTokenizer) -> Spec {
    Spec {
        pre_tokenizer: Some(pre_tokenizer),
        decoder: Some(BYTE_LEVEL_DECODER),
        ..Spec::new(Model::Bpe(model))
    }
}

/// BERT's `[CLS] A [SEP] B [SEP]`.
pub(crate) fn classify(cls: TextAndId, sep: TextAndId) -> PostProcessor {
    template(&[cls], &[], &[sep])
}
