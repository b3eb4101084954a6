//! The tuned path against the general one, on random pipelines over trained and random vocabularies.

use std::cell::Cell;
use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;
use crate::spec::{self, AddedToken, Normalizer, Pattern, PreTokenizer, SplitBehavior, Vocab};
use crate::testing::hard_text;
use crate::text::byte_level;

fn pick<T: Clone>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())].clone()
}

fn literal(text: &str) -> Pattern {
    Pattern::Literal(text.to_owned())
}

fn random_normalizer(random: &mut Rng) -> Normalizer {
    let replace = |pattern, content: &str| Normalizer::Replace { pattern, content: content.into() };
    let choices = [
        Normalizer::Nfc,
        Normalizer::Nfkd,
        Normalizer::Lowercase,
        Normalizer::StripAccents,
        Normalizer::Nmt,
        Normalizer::Prepend("▁".into()),
        Normalizer::Strip { left: random.bool(), right: random.bool() },
        Normalizer::Bert(spec::BertNormalizer {
            clean_text: random.bool(),
            handle_chinese_chars: random.bool(),
            strip_accents: None,
            lowercase: random.bool(),
        }),
        replace(literal("ab"), " "),
        replace(literal("a"), ""),
        replace(Pattern::Regex(r"\s+".into()), " "),
        replace(Pattern::Regex(" {2,}".into()), "▁"),
    ];
    let mut steps: Vec<_> = (0..random.usize(..3)).map(|_| pick(random, &choices)).collect();
    steps.extend((random.u8(..4) == 0).then(|| replace(literal(" "), "▁")));
    Normalizer::Sequence(steps)
}

fn random_pre_tokenizer(random: &mut Rng) -> Vec<PreTokenizer> {
    use SplitBehavior::*;
    use spec::PrependScheme::*;
    let behavior =
        pick(random, &[Removed, Isolated, MergedWithNext, MergedWithPrevious, Contiguous]);
    let cutters = [
        PreTokenizer::WhitespaceSplit,
        PreTokenizer::WhitespaceSplit,
        PreTokenizer::Bert,
        PreTokenizer::Digits { individual: random.bool() },
        PreTokenizer::Punctuation(behavior),
        PreTokenizer::Split { pattern: literal(" "), behavior, invert: false },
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
    let first = (random.u8(..3) == 0).then(|| pick(random, &cutters));
    first.into_iter().chain((random.u8(..4) > 0).then(|| pick(random, &writers))).collect()
}

/// Merges random neighbours in `words`, so that the merges apply to text like them. Some ranks are
/// then swapped or tied, as they may be in a file.
fn random_merges(random: &mut Rng, words: &[String], vocab: &mut Vocab) -> Vec<spec::Merge> {
    let known =
        |word: &String| word.chars().map(String::from).filter(|c| vocab.id(c).is_some()).collect();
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
            spec::Merge::resolve(vocab, (&pair[0], &pair[1]), "", rank, &mut String::new())
                .unwrap(),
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
    let letters = alphabet.iter().filter(|_| random.u8(..100) >= missing).map(char::to_string);
    let bytes = (0..256 - usize::from(missing)).map(|byte| format!("<0x{byte:02X}>"));
    let mut vocab =
        Vocab::from_list(["<unk>".to_owned()].into_iter().chain(letters).chain(bytes)).unwrap();
    let merges = Arc::new(random_merges(random, words, &mut vocab));
    let vocab = Arc::new(vocab);
    if random.u8(..3) > 0 {
        return spec::Model::Bpe(spec::Bpe {
            vocab,
            merges,
            unk_token: (random.u8(..4) > 0).then(|| "<unk>".into()),
            fuse_unk: random.bool(),
            byte_fallback: random.bool(),
            ignore_merges: random.u8(..4) == 0,
            end_of_word_suffix: (random.u8(..10) == 0).then(|| "a".into()),
            ..spec::Bpe::default()
        });
    }
    // Tenths tie often, and round differently as the sum grows.
    let scale = pick(random, &[-0.1, -0.1, -77.7]);
    let scores = Arc::new((0..vocab.len()).map(|_| f64::from(random.u8(1..40)) * scale).collect());
    let scoring = spec::SentencePieceScoring { unk_score: -5000.0, unmatched: vec![0] };
    spec::Model::Unigram(spec::Unigram {
        vocab,
        scores,
        unk_id: Some(0),
        byte_fallback: random.bool(),
        sentencepiece: random.bool().then(|| Arc::new(scoring)),
        ..spec::Unigram::default()
    })
}

fn general(spec: &Spec) -> Encoder {
    let words = Words::general(Arc::new(Model::new(&spec.model).unwrap()));
    let added = Arc::new(Added::new(spec).unwrap());
    Encoder {
        cuts_texts: false,
        ..Encoder::assemble(spec, added, Plan::general(spec).unwrap(), words.into())
    }
}

fn random_spec(random: &mut Rng, texts: &[String]) -> Spec {
    let mut spec = Spec::new(spec::Model::Bpe(spec::Bpe::default()));
    spec.normalizer = Some(random_normalizer(random));
    spec.pre_tokenizer = Some(PreTokenizer::Sequence(random_pre_tokenizer(random)));
    let (splitter, mut words) = (general(&spec), vec![String::new()]);
    for text in texts {
        splitter
            .for_each_word(text.as_str().into(), false, &mut |word| words.push(word.into()))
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

fn encode(encoder: &Encoder, text: &str, detail: Detail, wanted: Wanted) -> Tokens {
    let (request, mut tokens) =
        (Request { detail, wanted, split_special_tokens: false }, Tokens::default());
    encoder.encode(text.into(), request, &mut tokens).unwrap();
    tokens
}

/// Runs `check` with a general encoder, a tuned one and a text.
fn for_random_cases(seed: u64, count: u64, check: impl Fn(&Encoder, &Encoder, &str) -> bool) {
    let scale: u64 = std::env::var("BRISKTOK_SEEDS").map_or(1, |scale| scale.parse().unwrap());
    for seed in (seed << 32..).take((count * scale) as usize) {
        let random = &mut Rng::with_seed(seed);
        let mut texts: Vec<String> = (0..12).map(|_| hard_text(random, 40)).collect();
        let spec = random_spec(random, &texts);
        // Long enough to bring in the tables that are built late, before the short texts come again.
        texts.insert(0, (0..150).map(|_| pick(random, &texts) + &hard_text(random, 3)).collect());
        let parts =
            (Arc::new(Added::new(&spec).unwrap()), Arc::new(Model::new(&spec.model).unwrap()));
        let tuned =
            Encoder::new(&spec, parts, pick(random, &[0, 4096, 1 << 20, 1 << 20]), None).unwrap();
        let general = general(&spec);
        for text in &texts {
            let steps = (&spec.normalizer, &spec.pre_tokenizer);
            assert!(check(&general, &tuned, text), "seed {seed}, {steps:?}, {text:.200?}");
        }
    }
}

#[test]
fn the_tuned_path_equals_the_general_one() {
    for_random_cases(1, 300, |general, tuned, text| {
        let expected = encode(general, text, Detail::Words, Wanted::All);
        encode(tuned, text, Detail::Words, Wanted::All) == expected
            && encode(tuned, text, Detail::Ids, Wanted::All).ids == expected.ids
    });
}

#[test]
fn every_seam_gives_the_tokens_of_the_whole() {
    let seams = Cell::new(0);
    let request =
        Request { detail: Detail::Spans, wanted: Wanted::All, split_special_tokens: false };
    for_random_cases(2, 200, |general, tuned, text| {
        let text = &text[..text.floor_char_boundary(300)];
        let expected = encode(general, text, Detail::Spans, Wanted::All);
        let mut places = text
            .char_indices()
            .filter(|&(at, _)| tuned.cuts_texts && tuned.check_seam(text, at).is_some());
        places.all(|(at, _)| {
            seams.set(seams.get() + 1);
            let (mut left, mut right) = Default::default();
            let part = |text: &str, continues, out: &mut Tokens| {
                with_scratch(|scratch| {
                    tuned.encode_part(text.into(), continues, request, scratch, out)
                })
                .unwrap()
            };
            let chars = part(&text[..at], false, &mut left).chars;
            part(&text[at..], true, &mut right);
            left.append(right, chars as u32);
            (&left.ids, &left.spans) == (&expected.ids, &expected.spans)
        })
    });
    assert!(seams.get() > 5000, "only {} seams were tried", seams.get());
}

#[test]
fn stopping_early_gives_enough_of_the_same_tokens() {
    for_random_cases(3, 100, |general, tuned, text| {
        let all = encode(general, text, Detail::Ids, Wanted::All).ids;
        [0, 7, 200].into_iter().all(|count| {
            let [first, last] = [Wanted::First(count), Wanted::Last(count)]
                .map(|wanted| encode(tuned, text, Detail::Ids, wanted).ids);
            all.starts_with(&first)
                && all.ends_with(&last)
                && first.len().min(last.len()) >= all.len().min(count + 1)
        })
    });
}
