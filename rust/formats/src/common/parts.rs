//! Components that several formats imply, spelled as the models' own tokenizer.json files spell
//! them, since those are the shapes that the engine is tuned for.

use std::collections::BTreeMap;

use brisktok_core::Result;
use brisktok_core::spec::{
    AddedToken, ByteLevel, Decoder, Metaspace, Normalizer, Pattern, PostProcessor, PreTokenizer,
    PrependScheme, SPACE_MARK, SequenceId, Spec, SpecialToken, SplitBehavior, Template,
    TemplatePiece, Vocab,
};

#[cfg(feature = "formats")]
pub(crate) use super::pipelines::*;

/// The regexes of the common model families.
pub(crate) mod regex {
    #[cfg(feature = "formats")]
    pub use brisktok_core::scan::{CL100K, DEEPSEEK_PATTERNS as DEEPSEEK, LLAMA3, O200K, TEKKEN};
    pub use brisktok_core::scan::{GPT2_PATTERN as GPT2, QWEN2, QWEN35};

    #[cfg(feature = "formats")]
    pub const KIMI: &str = concat!(
        r"[\p{Han}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]*",
        r"[\p{Ll}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?|",
        r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]+",
        r"[\p{Ll}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?|\p{N}{1,3}|",
        r" ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    );

    #[cfg(feature = "formats")]
    #[test]
    fn each_has_a_scanner() {
        for regex in [CL100K, GPT2, KIMI, LLAMA3, O200K, QWEN2, QWEN35, TEKKEN] {
            let family = brisktok_core::scan::Family::recognize(regex);
            assert!(family.is_some(), "{regex}");
        }
    }
}

pub(crate) fn byte_level(use_regex: bool) -> PreTokenizer {
    PreTokenizer::ByteLevel(ByteLevel {
        add_prefix_space: false,
        trim_offsets: true,
        use_regex,
    })
}

pub(crate) fn split(regex: &str, behavior: SplitBehavior) -> PreTokenizer {
    PreTokenizer::Split {
        pattern: Pattern::Regex(regex.into()),
        behavior,
        invert: false,
    }
}

/// Makes words of a regex's matches, and of the text between them.
pub(crate) fn isolate(regex: &str) -> PreTokenizer {
    split(regex, SplitBehavior::Isolated)
}

pub(crate) fn replace_regex(regex: &str, content: &str) -> Normalizer {
    Normalizer::Replace {
        pattern: Pattern::Regex(regex.into()),
        content: content.into(),
    }
}

pub(crate) fn replace_text(text: &str, content: &str) -> Normalizer {
    Normalizer::Replace {
        pattern: Pattern::Literal(text.into()),
        content: content.into(),
    }
}

pub(crate) fn replace_decoded(text: &str, content: &str) -> Decoder {
    Decoder::Replace {
        pattern: Pattern::Literal(text.into()),
        content: content.into(),
    }
}

/// With `▁` for a space.
pub(crate) fn metaspace(prepend_scheme: PrependScheme, split: bool) -> Metaspace {
    Metaspace {
        replacement: '▁',
        prepend_scheme,
        split,
    }
}

/// Splits by each regex in turn, then spells the words in the byte-level alphabet.
pub(crate) fn split_into_bytes(regexes: &[&str]) -> PreTokenizer {
    // GPT-2's regex is built into the byte-level step.
    let before_gpt2 = regexes.strip_suffix(&[regex::GPT2]);
    let regexes = before_gpt2.unwrap_or(regexes);
    let bytes = byte_level(before_gpt2.is_some());
    if regexes.is_empty() {
        return bytes;
    }
    let splits = regexes.iter().map(|regex| isolate(regex));
    PreTokenizer::Sequence(splits.chain([bytes]).collect())
}

/// Writes spaces as `▁`, with one more in front if `prepend` is set.
pub(crate) fn mark_spaces(prepend: bool) -> Normalizer {
    let replace = replace_text(" ", SPACE_MARK);
    match prepend {
        true => Normalizer::Sequence(vec![Normalizer::Prepend(SPACE_MARK.into()), replace]),
        false => replace,
    }
}

/// Undoes [`mark_spaces`] and byte fallback.
pub(crate) fn unmark_spaces(prepended: bool) -> Decoder {
    let mut steps = vec![
        replace_decoded(SPACE_MARK, " "),
        Decoder::ByteFallback,
        Decoder::Fuse,
    ];
    steps.extend(prepended.then_some(Decoder::Strip {
        content: ' ',
        start: 1,
        stop: 0,
    }));
    Decoder::Sequence(steps)
}

/// A token's text and id.
pub(crate) type TextAndId = (String, u32);

/// Puts tokens around a text, and around each text of a pair. `None` if there are none to put.
pub(crate) fn surround(before: &[TextAndId], after: &[TextAndId]) -> Option<PostProcessor> {
    (!before.is_empty() || !after.is_empty()).then(|| template(before, before, after))
}

pub(super) fn template(
    before_first: &[TextAndId],
    before_second: &[TextAndId],
    after: &[TextAndId],
) -> PostProcessor {
    let mut special_tokens = BTreeMap::new();
    let mut side = |before: &[TextAndId], id, type_id| {
        let tokens = before.iter().chain(after);
        let mut pieces =
            Vec::from_iter(tokens.map(|it| token_piece(it, type_id, &mut special_tokens)));
        pieces.insert(before.len(), TemplatePiece::Sequence { id, type_id });
        pieces
    };
    let single = side(before_first, SequenceId::A, 0);
    let pair = [single.clone(), side(before_second, SequenceId::B, 1)].concat();
    PostProcessor::Template(Template {
        single,
        pair,
        special_tokens,
    })
}

/// The piece that puts `token` in a template. It is `listed` under its own text.
pub(crate) fn token_piece(
    token: &TextAndId,
    type_id: u32,
    listed: &mut BTreeMap<String, SpecialToken>,
) -> TemplatePiece {
    let id = token.0.clone();
    let special = SpecialToken {
        id: id.clone(),
        ids: vec![token.1],
        tokens: vec![id.clone()],
    };
    listed.insert(id.clone(), special);
    TemplatePiece::SpecialToken { id, type_id }
}

/// A vocabulary of these tokens and ids. A repeated token keeps its last id.
pub(crate) fn vocab_of<T: AsRef<str>>(entries: impl Iterator<Item = (T, u32)>) -> Result<Vocab> {
    let mut vocab = Vocab::with_capacity(entries.size_hint().1.unwrap_or(0));
    for (token, id) in entries {
        vocab.insert(token.as_ref(), id)?;
    }
    Ok(vocab)
}

/// The added token with this text.
pub(crate) fn added_token<'a>(spec: &'a Spec, text: &str) -> Option<&'a AddedToken> {
    spec.added_tokens.get(spec.added_tokens.id(text)?)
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
    let mut steps = spec.normalizer.iter().flat_map(Normalizer::steps);
    steps.any(|step| match step {
        Normalizer::Bert(settings) => settings.lowercase,
        _ => *step == Normalizer::Lowercase,
    })
}

/// One component that runs `steps` in order.
pub(crate) fn in_order<T>(sequence: fn(Vec<T>) -> T, mut steps: Vec<T>) -> Option<T> {
    if steps.len() > 1 {
        Some(sequence(steps))
    } else {
        steps.pop()
    }
}
