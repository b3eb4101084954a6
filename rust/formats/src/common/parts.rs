//! Components that several formats imply, spelled as the models' own tokenizer.json files spell
//! them, since those are the shapes that the engine is tuned for.

use std::sync::Arc;

use brisktok_core::spec::{
    BertNormalizer, Bpe, ByteLevel, Decoder, Model, Normalizer, Pattern, PostProcessor,
    PreTokenizer, SPACE_MARK, SequenceId, Spec, SpecialToken, SplitBehavior, Template,
    TemplatePiece, Vocab, WordPiece,
};

/// The regexes of the common model families.
pub(crate) mod regex {
    pub use brisktok_core::scan::{
        CL100K, DEEPSEEK_PATTERNS as DEEPSEEK, GPT2_PATTERN as GPT2, LLAMA3, O200K, QWEN2, QWEN35,
        TEKKEN,
    };

    pub const CLIP: &str = brisktok_core::scan::CLIP_PATTERNS[0];

    #[test]
    fn each_has_a_scanner() {
        for regex in [CL100K, CLIP, GPT2, LLAMA3, O200K, QWEN2, QWEN35, TEKKEN] {
            assert!(
                brisktok_core::scan::Family::recognize(regex).is_some(),
                "{regex}"
            );
        }
    }
}

pub(crate) const BYTE_LEVEL_DECODER: Decoder = Decoder::ByteLevel(ByteLevel {
    add_prefix_space: true,
    trim_offsets: true,
    use_regex: true,
});

pub(crate) fn byte_level(use_regex: bool) -> PreTokenizer {
    PreTokenizer::ByteLevel(ByteLevel {
        add_prefix_space: false,
        trim_offsets: true,
        use_regex,
    })
}

/// Makes words of a regex's matches, and of the text between them.
pub(crate) fn isolate(regex: &str) -> PreTokenizer {
    let pattern = Pattern::Regex(regex.into());
    PreTokenizer::Split {
        pattern,
        behavior: SplitBehavior::Isolated,
        invert: false,
    }
}

/// Makes words of a regex's matches, and drops the text between them.
pub(crate) fn keep_matches(regex: &str) -> PreTokenizer {
    let pattern = Pattern::Regex(regex.into());
    PreTokenizer::Split {
        pattern,
        behavior: SplitBehavior::Removed,
        invert: true,
    }
}

/// Splits by each regex in turn, then spells the words in the byte-level alphabet.
pub(crate) fn split_into_bytes(regexes: &[&str]) -> PreTokenizer {
    // GPT-2's regex is built into the byte-level step.
    let before_gpt2 = regexes.strip_suffix(&[regex::GPT2]);
    let splits = before_gpt2
        .unwrap_or(regexes)
        .iter()
        .map(|regex| isolate(regex));
    let mut steps: Vec<_> = splits.chain([byte_level(before_gpt2.is_some())]).collect();
    if steps.len() == 1 {
        steps.remove(0)
    } else {
        PreTokenizer::Sequence(steps)
    }
}

/// Writes spaces as `▁`, with one more in front if `prepend` is set.
pub(crate) fn mark_spaces(prepend: bool) -> Normalizer {
    let replace = Normalizer::Replace {
        pattern: Pattern::Literal(" ".into()),
        content: SPACE_MARK.into(),
    };
    match prepend {
        true => Normalizer::Sequence(vec![Normalizer::Prepend(SPACE_MARK.into()), replace]),
        false => replace,
    }
}

/// Undoes [`mark_spaces`] and byte fallback.
pub(crate) fn unmark_spaces(prepended: bool) -> Decoder {
    let replace = Decoder::Replace {
        pattern: Pattern::Literal(SPACE_MARK.into()),
        content: " ".into(),
    };
    let strip = prepended.then_some(Decoder::Strip {
        content: ' ',
        start: 1,
        stop: 0,
    });
    Decoder::Sequence(
        [replace, Decoder::ByteFallback, Decoder::Fuse]
            .into_iter()
            .chain(strip)
            .collect(),
    )
}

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

/// A token's text and id.
pub(crate) type Token = (String, u32);

/// Puts tokens around a text, and around each text of a pair. `None` if there are none to put.
pub(crate) fn surround(before: &[Token], after: &[Token]) -> Option<PostProcessor> {
    (!before.is_empty() || !after.is_empty()).then(|| template(before, before, after))
}

/// BERT's `[CLS] A [SEP] B [SEP]`.
pub(crate) fn classify(cls: Token, sep: Token) -> PostProcessor {
    template(&[cls], &[], &[sep])
}

fn template(before_first: &[Token], before_second: &[Token], after: &[Token]) -> PostProcessor {
    let side = |before: &[Token], id, type_id| -> Vec<_> {
        let piece = |(token, _): &Token| TemplatePiece::SpecialToken {
            id: token.clone(),
            type_id,
        };
        let text = TemplatePiece::Sequence { id, type_id };
        before
            .iter()
            .map(piece)
            .chain([text])
            .chain(after.iter().map(piece))
            .collect()
    };
    let single = side(before_first, SequenceId::A, 0);
    let pair = [single.clone(), side(before_second, SequenceId::B, 1)].concat();
    let special_tokens = before_first
        .iter()
        .chain(after)
        .map(special_token)
        .collect();
    PostProcessor::Template(Template {
        single,
        pair,
        special_tokens,
    })
}

/// An entry of a template's special tokens, named by its own text.
pub(crate) fn special_token(token: &Token) -> (String, SpecialToken) {
    let (token, id) = token;
    (
        token.clone(),
        SpecialToken {
            id: token.clone(),
            ids: vec![*id],
            tokens: vec![token.clone()],
        },
    )
}

/// The ids that a post-processor puts before and after one text.
pub(crate) fn surrounding_ids(processor: Option<&PostProcessor>) -> (Vec<u32>, Vec<u32>) {
    let mut before = Vec::new();
    let mut after = Vec::new();
    for step in processor.into_iter().flat_map(PostProcessor::steps) {
        match step {
            PostProcessor::Template(template) => {
                let is_text =
                    |piece: &TemplatePiece| matches!(piece, TemplatePiece::Sequence { .. });
                let mut sides = template.single.split(is_text).map(|pieces| {
                    let tokens = pieces.iter().filter_map(|piece| match piece {
                        TemplatePiece::SpecialToken { id, .. } => template.special_tokens.get(id),
                        TemplatePiece::Sequence { .. } => None,
                    });
                    tokens.flat_map(|token| token.ids.iter().copied())
                });
                before.splice(..0, sides.next().into_iter().flatten());
                after.extend(sides.flatten());
            }
            PostProcessor::Bert { cls, sep } | PostProcessor::Roberta { cls, sep, .. } => {
                before.insert(0, cls.1);
                after.push(sep.1);
            }
            PostProcessor::ByteLevel(_) | PostProcessor::Sequence(_) => {}
        }
    }
    (before, after)
}

pub(crate) fn lowercases(spec: &Spec) -> bool {
    spec.normalizer
        .iter()
        .flat_map(Normalizer::steps)
        .any(|step| {
            matches!(
                step,
                Normalizer::Lowercase
                    | Normalizer::Bert(BertNormalizer {
                        lowercase: true,
                        ..
                    })
            )
        })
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

/// One component that runs `steps` in order.
pub(crate) fn in_order<T>(sequence: fn(Vec<T>) -> T, mut steps: Vec<T>) -> Option<T> {
    if steps.len() > 1 {
        Some(sequence(steps))
    } else {
        steps.pop()
    }
}
