//! The compiler against Oniguruma: its pieces, its cut points and its choice of scanners.

use fastrand::Rng;

use super::comparison::{BEHAVIORS, SplitRule, compare, pieces, steps_of};
use super::compile::stages_of;
use super::{Step, compile};
use crate::Span;
use crate::pattern::{Cut, Regex, Splitter};
use crate::scan::{CL100K, DEEPSEEK_PATTERNS, Family, GPT2_PATTERN, LLAMA3, O200K, QWEN2};
use crate::spec::SplitBehavior::Isolated;
use crate::testing::{hard_text, pick, seeded, seeds, text_from};

#[rustfmt::skip]
const ATOMS: &[&str] = &[
    "a", "a", "b", "s", "S", "t", "f", "k", " ", " ", "'", "é", "ß", "中", "\n", "-", ".", r"\.", r"\'",
    r"\<", r"\s", r"\s", r"\S", r"\d", r"\D", r"\w", r"\W", r"\h", r"\n", r"\r", r"\x61", r"\x{e9}",
    r"\u4e2d", r"\p{L}", r"\P{L}", r"\p{^Lu}", r"\p{N}", r"\p{Han}", "[ab]", "[^ab]", "[a-z]", "[st]",
    r"[\w]", r"[\r\n]", r"[^\s\p{L}]", r"[^\w\s]", r"[\p{L}&&[^a\p{Han}]]", r"[\]\[a]", "[^(a|[.b])]",
    "[[:upper:]1]", "[]a-]", r"[^\S\n]", r"[^[^a]&&\D]", "(?i:st)", "(?i:sSt?)", "(?i:fik)", r"\R",
    "(?i:[ßﬃa])", r"(?i:[\p{L}])", "(?#[)", r"[\0-\e]",
];
#[rustfmt::skip]
const REPEATS: &[&str] = &[
    "", "", "", "", "", "", "?", "*", "+", "+", "+", "?+", "*+", "++", "??", "*?", "+?", "{2}", "{1,3}",
    "{,2}", "{2,}", "{0}", "{1}", "{2}+", "{2}?", "{1,2}?", "{1,2}+",
];
const ANCHORS: &[&str] = &["$", "^", r"\z", r"\Z", r"\A", r"\G", r"\b", r"\B", "(?i)"];
const GROUPS: &[&str] = &["(", "(?:", "(?:", "(?>", "(?i:", "(?m:", "(?<name>"];
const ALPHABETS: &[&str] = &[
    "ab",
    "ab \n",
    "a1 ",
    "sssSttßẞſﬅﬆ'",
    "fiﬁkKKaİ",
    "aé中1² \r\n.[-<",
];

/// Patterns in the style of real ones, with what no scanner has.
const WORD_LEVEL: &[&[&str]] = &[
    &[
        r"[\p{Han}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{M}&&[^\p{Han}]]*[\p{Ll}&&[^\p{Han}]]+(?i:'s|'t)?|\s+",
    ],
    &[r" ?[^(\s|[.,!?…。，、।۔،])]+"],
    &[r"\d{1,3}(?=(?:\d{3})*\b)", O200K],
    &[r" ?\p{L}+|\s*[\r\n]+|\s{512}(?!\S)|\s{64}(?!\S)|\s{4}(?!\S)|\s{1,2}(?!\S)|\s"],
    &[
        r"\p{Nd}{1,510}(?=(?>\p{Nd}{510})*(?:\P{Nd}|$))|\G\p{Nd}{510}",
        r"\A\p{Nd}{1,2}(?=\p{Nd}{3}+\z)",
        r"\A\p{Nd}{3}|\G\p{Nd}{3}",
        DEEPSEEK_PATTERNS[2],
    ],
    &[r"(?<=^|\s)#\w+|(?<=0x)\h+|(?<!\d\.)\d{1,3}|(?<=\p{L}{2})'s| ?\p{L}+|\s+"],
    &[r"(?i)(?<=[a-z])'(?:s|ll)\b| ?[\p{L}\p{M}]+|[^\s\p{L}]+|\s+"],
    &["(?x) \\ ?\\p{L} + # a word [\n | [ #]+ (?# or) | \\d{1,2}"],
    &[r"\p{N}+", r"(?=(\d{3})+(?!\d))", QWEN2],
    &[r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", r"\s+$", r"\p{N}"],
];

fn isolating(regexes: &[&str]) -> Vec<SplitRule> {
    let rule = |&regex: &&str| SplitRule(regex.into(), Isolated, false);
    regexes.iter().map(rule).collect()
}

fn regex(random: &mut Rng, depth: usize) -> String {
    let branches = (0..random.usize(1..4)).map(|_| {
        let length = random.usize(1..4) * usize::from(random.u8(..24) > 0);
        (0..length).map(|_| item(random, depth)).collect::<String>()
    });
    branches.collect::<Vec<_>>().join("|")
}

fn item(random: &mut Rng, depth: usize) -> String {
    let atom = pick(random, ATOMS);
    let repeat = pick(random, REPEATS);
    let sign = pick(random, &["=", "!"]);
    match random.u8(..17) {
        0..3 if depth > 0 => format!(
            "{}{}){repeat}",
            pick(random, GROUPS),
            regex(random, depth - 1)
        ),
        3 if depth > 0 => format!("(?{sign}{})", regex(random, depth - 1)),
        4 => format!("(?{}{sign}{atom})", pick(random, &["", "<"])),
        5 => pick(random, ANCHORS).into(),
        6 => {
            let more = pick(
                random,
                &["a", "b", " ", r"\w", "{2}", "|^", r"|\b", "|a.", "|$", "|"],
            );
            format!("(?<{sign}{atom}{more})")
        }
        _ => format!("{atom}{repeat}"),
    }
}

fn texts(random: &mut Rng, count: usize) -> Vec<String> {
    let mut text = || {
        let alphabet = pick(random, ALPHABETS);
        match random.u8(..8) {
            0..2 => hard_text(random, 20),
            2 => {
                hard_text(random, 4)
                    + &pick(random, &["a", " ", "é", "1"]).repeat(random.usize(..60))
            }
            3 => text_from(random, alphabet, 60..=200),
            _ => text_from(random, alphabet, 0..=16),
        }
    };
    (0..count).map(|_| text()).collect()
}

#[test]
fn random_sequences_split_and_cut_as_on_oniguruma() {
    let outcomes = seeds(1500).filter_map(|mut random| {
        let random = &mut random;
        let count = pick(random, &[1, 1, 2, 3]);
        let mut rule = |_| {
            let depth = random.usize(..3);
            let flags = pick(random, &["", "", "", "", "", "", "", "(?x)", "(?i)"]);
            SplitRule(
                flags.to_owned() + &regex(random, depth),
                pick(random, &BEHAVIORS),
                random.bool(),
            )
        };
        let rules: Vec<_> = (0..count).map(&mut rule).collect();
        let mut texts = texts(random, 12);
        // This one fills more than one group of lanes.
        if random.u8(..24) == 0 {
            let all = texts.concat() + "\n";
            texts.push(all.repeat(1 + random.usize(9000..20_000) / all.len()));
        }
        compare(&rules, texts)
    });
    let certain_cuts: Vec<_> = outcomes.collect();
    assert!(certain_cuts.len() > 500 && certain_cuts.iter().sum::<usize>() > 5000);
}

#[test]
fn a_jumble_of_syntax_is_read_as_oniguruma_reads_it_or_left_alone() {
    let alphabet = r"aab12,-^.|:i&\[]{}";
    let outcomes = seeds(8000).filter_map(|mut random| {
        let random = &mut random;
        let source = text_from(random, r"aaab12,--^$.|?*+:=!<>i&&\\[[]](){}", 1..=9);
        let texts = (0..6).map(|_| text_from(random, alphabet, 0..=12));
        compare(&isolating(&[&source]), texts)
    });
    assert!(outcomes.count() > 2000);
}

#[test]
fn classes_hold_the_characters_that_they_do_on_oniguruma() {
    let codes = ('\0'..'\u{3100}').chain(('\u{3100}'..=char::MAX).step_by(97));
    let text: String = codes.collect();
    let escapes =
        r"\s \S \d \h \w \W [\w] [\W] \p{Word} \p{Punct} \p{Alnum} \p{Cn} \p{Hangul} . \b.";
    let caseless = r"(?i:k) (?i:[r-t]) (?i:[^\p{L}]) (?i:\p{Lu}) (?i:σ) (?i:[^ßǅ]) (?i:[é[^\D]])";
    let posix =
        "alnum alpha ascii blank cntrl digit graph lower print punct space upper xdigit word";
    let posix = posix.split(' ').map(|name| format!("[[:{name}:]]"));
    let sources = escapes
        .split(' ')
        .chain(caseless.split(' '))
        .map(String::from);
    for source in sources.chain(posix) {
        let regex = Regex::new(&source).unwrap();
        assert!(regex.obstacle().is_none(), "{source}");
        let [mut found, mut expected] = [String::new(), String::new()];
        regex
            .for_each(&text, |span| found += &text[span.range()])
            .unwrap();
        regex
            .search(&text, |span| expected += &text[span.range()])
            .unwrap();
        assert!(found == expected, "{source}");
    }
}

#[test]
fn a_class_that_ignores_case_matches_what_its_members_fold_to() {
    let several = ('\0'..'\u{FC00}').filter(|letter| letter.to_uppercase().len() > 1);
    let cases = several.map(|letter| {
        let upper = letter.to_uppercase().to_string();
        format!("{letter}! {upper}! {}! ", upper.to_lowercase())
    });
    let text: String = cases.collect();
    for class in [
        r"[\p{L}]",
        r"[\p{Lu}]",
        r"[\w]",
        "[ẞ]",
        "[ﬀﬃ]",
        "[ᾀ-ῼ]",
        r"[^\p{Ll}]",
    ] {
        for source in [format!("(?i){class}!"), format!(r"(?i)\b{class}{{1,2}}\b")] {
            assert!(
                compare(&isolating(&[&source]), [text.clone()]).is_some(),
                "{source}"
            );
        }
    }
}

#[test]
fn word_level_patterns_compile_and_have_cut_points() {
    let random = &mut seeded();
    for regexes in WORD_LEVEL {
        let mut texts = texts(random, 150);
        // These fill several groups of lanes, and have runs that are longer than a lane.
        texts.push((0..600).map(|_| hard_text(random, 30)).collect());
        texts.extend(
            ["1", " ", "中"].map(|run| format!("a{}b", run.repeat(random.usize(1030..1300)))),
        );
        assert!(compare(&isolating(regexes), texts).is_some(), "{regexes:?}");
        let steps = compile(steps_of(&isolating(regexes)).unwrap());
        assert_eq!(steps[0].cut_between('a', ' '), Cut::Always, "{regexes:?}");
    }
}

#[test]
fn a_run_that_is_too_much_for_oniguruma_is_split() {
    let steps = compile(steps_of(&isolating(WORD_LEVEL[2])).unwrap());
    let groups = (1..300_001)
        .step_by(3)
        .map(|start| Span::new(start, start + 3));
    let expected: Vec<_> = [Span::new(0, 1)].into_iter().chain(groups).collect();
    assert!(pieces(&steps, &"7".repeat(300_001)).unwrap() == expected);
}

#[test]
fn a_text_that_needs_too_many_states_is_left_to_oniguruma() {
    let rules = isolating(&["[ab]{20}a"]);
    let text = text_from(&mut seeded(), "ab", 90_000..=90_000);
    let [Step::Compiled(compiled)] = &compile(steps_of(&rules).unwrap())[..] else {
        panic!("it should compile");
    };
    let whole = [Span::new(0, text.len())];
    assert!(
        compiled
            .splitter()
            .split(&text, &whole, &mut Vec::new())
            .is_none()
    );
    assert!(compare(&rules, [text, "ab".repeat(50)]).is_some());
}

#[test]
fn a_long_sequence_becomes_several_automata() {
    let rules = isolating(&[r"\w{1,9}", r"\s?\S+"].repeat(15));
    let steps = compile(steps_of(&rules).unwrap());
    assert!(steps.len() == 3 && steps.iter().all(|step| matches!(step, Step::Compiled(_))));
    let text = hard_text(&mut seeded(), 200);
    let expected = pieces(&steps_of(&rules).unwrap(), &text).unwrap();
    assert_eq!(pieces(&steps, &text).unwrap(), expected);
}

#[test]
fn each_scanner_equals_its_stages_and_no_other_scanner() {
    let random = &mut seeded();
    let families: Vec<_> = Family::all().collect();
    for &family in &families {
        let splitter = Splitter::new(stages_of(family).unwrap()).unwrap();
        for text in (0..100).map(|_| hard_text(random, 60) + "a") {
            let mut found = Vec::new();
            splitter
                .split(&text, &[Span::new(0, text.len())], &mut found)
                .unwrap();
            assert_eq!(
                found,
                pieces(&[Step::Scan(family)], &text).unwrap(),
                "{family:?} {text:?}"
            );
        }
        let other = pick(random, &families);
        assert_eq!(
            splitter.equals(stages_of(other).unwrap()),
            other == family,
            "{family:?} {other:?}"
        );
    }
}

#[test]
fn a_scanner_is_chosen_by_what_a_pattern_does() {
    let scanner = |regexes: &[&str]| match compile(steps_of(&isolating(regexes)).unwrap())[..] {
        [Step::Scan(family)] => Some(family),
        _ => None,
    };
    let possessive = r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|(?>\p{N}{1,3})| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++\z|\s*[\r\n]|\s+(?!\S)|\s";
    assert_eq!(scanner(&[possessive]), Family::recognize(CL100K));
    assert_eq!(
        scanner(&[&LLAMA3.replace("{1,3}", "{1}")]),
        Family::recognize(QWEN2)
    );
    assert_eq!(
        scanner(&[&GPT2_PATTERN.replace("'s|'t", "'[ts]")]),
        Some(Family::Gpt2)
    );
    assert_eq!(scanner(&DEEPSEEK_PATTERNS), Some(Family::DeepSeek));
    // These differ from a scanner only on rare text.
    assert_eq!(scanner(&[&QWEN2.replace("|'d", "|'d|'em")]), None);
    assert_eq!(scanner(&[&QWEN2.replace(r"\p{L}+", r"\p{L}{1,30}")]), None);
    assert_eq!(scanner(&[r"\p{Tibetan}+", QWEN2]), None);
}

#[test]
fn other_syntax_is_left_to_oniguruma() {
    let deep = "(".repeat(100) + "a" + &")".repeat(100);
    let folding = "(?i)".to_owned() + &"[ß]".repeat(33);
    let many: String = ('一'..).take(300).collect();
    let sources =
        r"a{3,1} (a*)*b .*a (a)\1 (?i:ffi) (?i:ß) (?<=ab+)c a(?x)a \xC3\xA9 \X a\Kb a{9999}";
    for source in sources.split(' ').chain([&*deep, &*folding, &*many]) {
        let steps = compile(steps_of(&isolating(&[source])).unwrap());
        let (is_fast, reason) = steps[0].describe().unwrap();
        assert!(
            !is_fast && reason.contains("Oniguruma"),
            "{source}: {reason}"
        );
    }
}
