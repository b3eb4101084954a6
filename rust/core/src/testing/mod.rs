//! Seeded inputs for the property tests and the fuzzer.

pub mod specs;

use fastrand::Rng;

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    " ", " ", " ", " ", "  ", "\n", "\n", "\r\n", "\t", "\u{A0}", "\u{3000}", "\u{2028}", "\u{85}",
    "a", "b", "the", "ab", "A", "Z", "aB", "é", "É", "ß", "İ", "ǅ", "ʰ", "я", "Жу", "ſ", "ﬁ",
    "'", "'s", "'T", "'re", "'VE", "'lL", "'ll", "'d", "'ſ", "’",
    "1", "23", "4567", "²", "٣", "𝟗", "!", ".", ",", "/", "<", "|", "-", "_", "==", "，", "。", "▁",
    "中", "文", "高", "䷀", "豈", "中文", "の", "カ", "・", "\u{3040}", "\u{3099}", "한", "\u{1112}\u{1161}", "क", "\u{93F}",
    "\u{301}", "\u{316}", "\u{302E}", "\u{FE0F}", "\u{200D}", "😀", "𠀀", "\u{600}",
    "\0", "\u{1}", "\u{1C}", "\u{200B}", "\u{FFFD}", "<|endoftext|>", "<s>",
];

fn setting(name: &str, default: u64) -> u64 {
    let parse = |value: String| {
        value
            .parse()
            .unwrap_or_else(|_| panic!("{name} must be a number"))
    };
    std::env::var(name).map_or(default, parse)
}

/// A generator for each of `count` cases. `BRISKTOK_SEED_SCALE` multiplies the count, and
/// `BRISKTOK_FIRST_SEED` says where the seeds start. A failing test's output ends with its seed.
pub fn seeds(count: u64) -> impl Iterator<Item = Rng> {
    let first = setting("BRISKTOK_FIRST_SEED", 0);
    (first..first + count * setting("BRISKTOK_SEED_SCALE", 1)).map(|seed| {
        println!("seed {seed}");
        Rng::with_seed(seed)
    })
}

/// One generator for a test that draws all its cases from it. It follows `BRISKTOK_FIRST_SEED`.
pub fn seeded() -> Rng {
    Rng::with_seed(setting("BRISKTOK_FIRST_SEED", 0))
}

/// `count` times `BRISKTOK_SEED_SCALE`.
pub fn scaled(count: usize) -> usize {
    count * setting("BRISKTOK_SEED_SCALE", 1) as usize
}

/// Up to `most` fragments that trouble tokenizers. A text draws on a few or on all of them, so
/// that both long runs and rare neighbours turn up.
pub fn hard_text(random: &mut Rng, most: usize) -> String {
    let variety = [2, 4, 8, 20, 200][random.usize(..5)];
    let chosen: Vec<&str> = (0..variety)
        .map(|_| FRAGMENTS[random.usize(..FRAGMENTS.len())])
        .collect();
    (0..random.usize(..=most))
        .map(|_| chosen[random.usize(..variety)])
        .collect()
}

/// A text of the characters of `alphabet`.
pub fn text_from(
    random: &mut Rng,
    alphabet: &str,
    length: std::ops::RangeInclusive<usize>,
) -> String {
    let characters: Vec<char> = alphabet.chars().collect();
    (0..random.usize(length))
        .map(|_| pick(random, &characters))
        .collect()
}

pub fn pick<T: Clone>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())].clone()
}

/// The bytes as text, with a fragment for each byte that isn't UTF-8.
#[cfg(feature = "testing")]
pub fn text_of(bytes: &[u8]) -> String {
    let fragment = |&byte: &u8| FRAGMENTS[usize::from(byte) % FRAGMENTS.len()];
    let chunks = bytes.utf8_chunks();
    chunks
        .flat_map(|chunk| {
            [chunk.valid()]
                .into_iter()
                .chain(chunk.invalid().iter().map(fragment))
        })
        .collect()
}
