//! Random pipelines over trained and random vocabularies.

use std::collections::BTreeSet;
use std::sync::Arc;

use fastrand::Rng;

use super::{hard_text, pick};
use crate::added::Matching;
use crate::encoder::{Plan, for_each_word};
use crate::spec::{
    self, AddedToken, Normalizer, Pattern, PreTokenizer, Spec, SplitBehavior, Vocab,
};
use crate::text::byte_level;

fn literal(text: &str) -> Pattern {
    Pattern::Literal(text.to_owned())
}

fn sentencepiece_normalizer(random: &mut Rng) -> Normalizer {
    Normalizer::SentencePiece(From::from(spec::SentencePieceNormalizer {
        charsmap: Default::default(),
        user_defined: (0..random.usize(..3))
            .map(|_| hard_text(random, 3))
            .collect(),
        add_dummy_prefix: random.bool(),
        remove_extra_whitespaces: random.bool(),
        escape_whitespaces: random.bool(),
        whitespace_as_suffix: random.u8(..4) == 0,
    }))
}

fn random_normalizer(random: &mut Rng) -> Normalizer {
    let replace = |pattern, content: &str| Normalizer::Replace {
        pattern,
        content: content.into(),
    };
    let choices = [
        Normalizer::Nfc,
        Normalizer::Nfkd,
        Normalizer::Lowercase,
        Normalizer::StripAccents,
        Normalizer::Nmt,
        Normalizer::Prepend("▁".into()),
        Normalizer::Strip {
            left: random.bool(),
            right: random.bool(),
        },
        Normalizer::Bert(spec::BertNormalizer {
            clean_text: random.bool(),
            handle_chinese_chars: random.bool(),
            strip_accents: None,
            lowercase: random.bool(),
        }),
        replace(literal("ab"), " "),
        replace(literal("a"), ""),
        replace(literal("the-"), "b"),
        sentencepiece_normalizer(random),
        replace(Pattern::Regex(r"\s+".into()), " "),
        replace(Pattern::Regex(" {2,}".into()), "▁"),
        replace(Pattern::Regex(r"\p{Lu}+\b".into()), "a"),
    ];
    let mut steps: Vec<_> = (0..random.usize(..3))
        .map(|_| pick(random, &choices))
        .collect();
    steps.extend((random.u8(..4) == 0).then(|| replace(literal(" "), "▁")));
    Normalizer::Sequence(steps)
}

const REGEXES: &[&str] = &[
    r" ?\p{L}+|\s+(?!\S)",
    r"\p{L}+(?: \p{L}+)*|[^\s\p{L}]{2,}",
    r"(?=(?:\d{3})+\b)",
    r"^.|(?<=\s)\w\w|\p{P}$",
    r"\S+\s*",
    r"\s*\S+",
    r"[0-9]{2}|[©Ã]",
    r"Ġ?[a-z]+|Ċ$",
];

fn random_pre_tokenizer(random: &mut Rng) -> Vec<PreTokenizer> {
    use SplitBehavior::*;
    use spec::PrependScheme::*;
    let behavior = pick(
        random,
        &[
            Removed,
            Isolated,
            MergedWithNext,
            MergedWithPrevious,
            Contiguous,
        ],
    );
    let cutters = [
        PreTokenizer::WhitespaceSplit,
        PreTokenizer::WhitespaceSplit,
        PreTokenizer::Bert,
        PreTokenizer::Whitespace,
        PreTokenizer::UnicodeScripts,
        PreTokenizer::Digits {
            individual: random.bool(),
        },
        PreTokenizer::Punctuation(behavior),
        PreTokenizer::Split {
            pattern: Pattern::Regex(pick(random, REGEXES).into()),
            behavior,
            invert: random.u8(..4) == 0,
        },
        PreTokenizer::Split {
            pattern: literal(pick(random, &[" ", " ", "ab", "!the"])),
            behavior,
            invert: false,
        },
    ];
    let writers = [
        PreTokenizer::ByteLevel(spec::ByteLevel {
            add_prefix_space: random.bool(),
            trim_offsets: false,
            use_regex: random.bool(),
        }),
        PreTokenizer::Metaspace(spec::Metaspace {
            replacement: pick(random, &['▁', '▁', '_']),
            prepend_scheme: pick(random, &[Always, Always, First, Never]),
            split: random.bool(),
        }),
    ];
    let first = (random.u8(..5) < 2).then(|| pick(random, &cutters));
    first
        .into_iter()
        .chain((random.u8(..4) > 0).then(|| pick(random, &writers)))
        .chain((random.u8(..3) == 0).then(|| pick(random, &cutters)))
        .collect()
}

/// Merges random neighbours in `words`, so that the merges apply to text like them. Some ranks are
/// then swapped or tied, as they may be in a file.
fn random_merges(random: &mut Rng, words: &[String], vocab: &mut Vocab) -> Vec<spec::Merge> {
    let known = |word: &String| {
        word.chars()
            .map(String::from)
            .filter(|c| vocab.id(c).is_some())
            .collect()
    };
    let mut words: Vec<Vec<String>> = words.iter().map(known).collect();
    let mut merges = Vec::new();
    for _ in 0..random.usize(..400) {
        let chosen = random.usize(..words.len());
        let Some(pair) = random.choice(words[chosen].windows(2)).map(<[_]>::to_vec) else {
            continue;
        };
        let joined = pair.concat();
        if vocab.id(&joined).is_none() {
            vocab.push(&joined).unwrap();
        }
        let rank = merges.len() as u32;
        merges.push(
            spec::Merge::resolve(vocab, &pair[0], &pair[1], "", rank, &mut String::new()).unwrap(),
        );
        while let Some(at) = words[chosen].windows(2).position(|other| other == pair) {
            words[chosen].splice(at..at + 2, [joined.clone()]);
        }
    }
    for _ in 0..pick(random, &[0, 0, 5, 100]).min(merges.len()) {
        let chosen = random.usize(..merges.len());
        merges[chosen].rank = random.u32(..merges.len() as u32);
    }
    merges.sort_by_key(|merge| merge.rank);
    merges
}

fn random_model(random: &mut Rng, words: &[String]) -> spec::Model {
    let mut alphabet: BTreeSet<char> = words.iter().flat_map(|word| word.chars()).collect();
    alphabet.extend((0..=255).map(byte_level::char_of));
    let missing = pick(random, &[0, 0, 10]);
    let letters = alphabet
        .iter()
        .filter(|_| random.u8(..100) >= missing)
        .map(char::to_string);
    let bytes = (0..256 - usize::from(missing)).map(|byte| format!("<0x{byte:02X}>"));
    let mut vocab =
        Vocab::from_list(["<unk>".to_owned()].into_iter().chain(letters).chain(bytes)).unwrap();
    let merges = Arc::new(random_merges(random, words, &mut vocab));
    let vocab = Arc::new(vocab);
    if random.u8(..8) == 0 {
        return spec::Model::WordPiece(spec::WordPiece {
            vocab,
            unk_token: "<unk>".into(),
            continuing_subword_prefix: pick(random, &["", "a"]).into(),
            max_input_chars_per_word: pick(random, &[5, 100]),
        });
    }
    if random.u8(..3) > 0 {
        return spec::Model::Bpe(spec::Bpe {
            vocab,
            merges,
            unk_token: (random.u8(..4) > 0).then(|| "<unk>".into()),
            fuse_unk: random.bool(),
            byte_fallback: random.bool(),
            ignore_merges: random.u8(..3) == 0,
            end_of_word_suffix: (random.u8(..6) == 0).then(|| "a".into()),
            ..spec::Bpe::default()
        });
    }
    // Tenths tie often, and round differently as the sum grows.
    let scale = pick(random, &[-0.1, -0.1, -77.7]);
    let scores = Arc::new(
        (0..vocab.len())
            .map(|_| f64::from(random.u8(1..40)) * scale)
            .collect(),
    );
    let scoring = spec::SentencePieceScoring {
        unk_score: pick(random, &[-5000.0, -20.0]),
        unmatched: vec![0],
    };
    spec::Model::Unigram(spec::Unigram {
        vocab,
        scores,
        unk_id: Some(0),
        byte_fallback: random.bool(),
        sentencepiece: random.bool().then(|| Arc::new(scoring)),
        ..spec::Unigram::default()
    })
}

/// A pipeline whose model is trained on `texts`.
pub fn random_spec(random: &mut Rng, texts: &[String]) -> Spec {
    let mut spec = Spec::new(spec::Model::Bpe(spec::Bpe::default()));
    spec.normalizer = Some(random_normalizer(random));
    let mut steps = random_pre_tokenizer(random);
    // These two have a shortcut of their own, and would seldom meet by chance.
    if let Some(Normalizer::Bert(_)) = spec.normalizer.iter().flat_map(Normalizer::steps).last() {
        steps.splice(..0, random.bool().then_some(PreTokenizer::Bert));
    }
    spec.pre_tokenizer = Some(PreTokenizer::Sequence(steps));
    let splitter = Plan::reference(&spec).unwrap();
    let mut words = vec![String::new()];
    for text in texts {
        for_each_word(
            &splitter,
            text.as_str().into(),
            Matching::All,
            &mut |word| words.push(word.into()),
        )
        .unwrap();
    }
    spec.model = Arc::new(random_model(random, &words));
    for _ in 0..random.usize(..3) {
        let token = AddedToken {
            single_word: random.bool(),
            lstrip: random.bool(),
            rstrip: random.bool(),
            ..AddedToken::new(hard_text(random, 2), random.bool())
        };
        spec.add_tokens([token]).unwrap();
    }
    spec
}
