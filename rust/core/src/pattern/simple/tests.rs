use fastrand::Rng;

use super::Program;
use crate::pattern::comparison::compare;
use crate::scan::{CL100K, CLIP_PATTERNS, DEEPSEEK_PATTERNS, GPT2_PATTERN, LLAMA3, O200K};
use crate::testing::{hard_text, pick, text_from};

#[rustfmt::skip]
const ATOMS: &[&str] = &[
    "a", "b", "s", "S", "t", "f", "i", " ", "'", "é", "ß", "中", "\n", "-", ".", r"\.", r"\'", r"\<",
    r"\s", r"\S", r"\d", r"\D", r"\w", r"\W", r"\h", r"\n", r"\r", r"\x61", r"\x{e9}", r"\u4e2d",
    r"\p{L}", r"\P{L}", r"\p{Lu}", r"\p{N}", r"\p{Han}", "[ab]", "[^ab]", "[a-z]", "[st]", r"[\w]",
    r"[\r\n]", r"[^\s\p{L}]", r"[^\w\s]", r"[\p{L}&&[^a\p{Han}]]", r"[\]\[a]", "[^(a|[.b])]",
];
const REPEATS: &[&str] = &[
    "", "", "", "?", "*", "+", "+", "?+", "*+", "++", "{2}", "{1,3}", "{0,2}", "{2,}", "{0}",
];
const LETTERS: &[&str] = &["a", "s", "s", "S", "t", "f", "i", "k", "'", "[st]", "[Ak]"];
const ALPHABETS: &[&str] = &["ab", "ab \n", "sStßſﬆ'", "fiﬁkKKaİ", "aé中1² \r\n.[-<"];

fn alternatives(random: &mut Rng, depth: usize, item: fn(&mut Rng, usize) -> String) -> String {
    let branches = (0..random.usize(1..4)).map(|_| {
        let length = if random.u8(..16) == 0 {
            0
        } else {
            random.usize(1..4)
        };
        (0..length).map(|_| item(random, depth)).collect::<String>()
    });
    branches.collect::<Vec<_>>().join("|")
}

fn item(random: &mut Rng, depth: usize) -> String {
    let (atom, repeat) = (pick(random, ATOMS), pick(random, REPEATS));
    let optional = pick(random, &["", "?"]);
    match random.u8(..16) {
        0 | 1 if depth > 0 => {
            let open = pick(random, &["(", "(?:"]);
            format!("{open}{}){optional}", alternatives(random, depth - 1, item))
        }
        2 => {
            let letters = alternatives(random, 0, |random, _| pick(random, LETTERS).into());
            format!("(?i:{letters}){optional}")
        }
        3 => format!("(?{}{atom})", pick(random, &["=", "!"])),
        4 => format!("(?>{atom}{repeat})"),
        5 => pick(random, &["$", r"\z"]).into(),
        _ => format!("{atom}{repeat}"),
    }
}

fn texts(random: &mut Rng, count: usize) -> Vec<String> {
    let mut text = || match random.u8(..8) {
        0..3 => hard_text(random, 20),
        3 => hard_text(random, 4) + &pick(random, &["a", " ", "é"]).repeat(random.usize(..300)),
        _ => {
            let alphabet = pick(random, ALPHABETS);
            text_from(random, alphabet, 0..=20)
        }
    };
    (0..count).map(|_| text()).collect()
}

#[test]
fn random_regexes_match_as_on_oniguruma() {
    let is_compared = |&seed: &u64| {
        let random = &mut Rng::with_seed(seed);
        compare(&alternatives(random, 2, item), texts(random, 12))
    };
    assert!((0..1000).filter(is_compared).count() > 800);
}

#[test]
fn a_jumble_of_syntax_is_read_as_oniguruma_reads_it_or_left_alone() {
    let is_compared = |&seed: &u64| {
        let random = &mut Rng::with_seed(seed);
        let source = text_from(random, r"aaab12,-^$.|?*+:=!>i&\\[[]](){}", 1..=8);
        compare(
            &source,
            (0..6).map(|_| text_from(random, r"aab12,-^.|:i&\[]{}", 0..=12)),
        )
    };
    assert!((0..20_000).filter(is_compared).count() > 2000);
}

#[test]
fn the_patterns_of_real_models_are_simple() {
    let others = [
        r" ?[^(\s|[.,!?…。，、।۔،])]+",
        r"[\p{Han}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{M}&&[^\p{Han}]]*[\p{Ll}&&[^\p{Han}]]+(?i:'s|'t)?",
        r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|(?>\p{N}{1,3})|\s++$",
    ];
    let known = [GPT2_PATTERN, LLAMA3, CL100K, O200K];
    let random = &mut Rng::with_seed(0);
    for source in [&known[..], &DEEPSEEK_PATTERNS, &CLIP_PATTERNS, &others].concat() {
        assert!(compare(source, texts(random, 200)), "{source}");
    }
}

#[test]
fn characters_that_share_a_slot_keep_their_own_sets() {
    // A Han character, a hieroglyph, a private one and an unassigned one, a plane or more apart.
    let alphabet = "\u{4400}\u{14400}\u{24400}\u{104400}\u{54400}";
    let random = &mut Rng::with_seed(0);
    let texts = (0..50).map(|_| text_from(random, alphabet, 1..=20));
    assert!(compare(r"\x{4400}|\p{Han}+|\p{L}+|\p{Co}+", texts));
}

#[test]
fn other_syntax_is_left_to_oniguruma() {
    let deep = "(".repeat(300) + &")".repeat(300);
    let many: String = ('一'..).take(70).collect();
    let sources = [
        "a+?",
        "a{2}+",
        "a{2}?",
        "a{,2}",
        "a{3,1}",
        "(ab)+",
        ".*",
        "^a",
        r"\ba",
        r"(a)\1",
        "(?i)a",
        "(?i:a+)",
        "(?i:é)",
        "(?=ab)",
        "(?<=a)",
        "[]a]",
        "[[:alpha:]]",
        r"\xC3\xA9",
        r"\R",
        &deep,
        &many,
    ];
    for source in sources {
        assert!(Program::new(source).is_none(), "{source}");
    }
}

#[test]
fn a_long_scan_that_fails_is_not_repeated() {
    let program = Program::new("a++@").unwrap();
    let text = "b".to_owned() + &"a".repeat(1000);
    assert_eq!(program.find(&text, 0).err().map(|rest| rest.from), Some(1));
}
