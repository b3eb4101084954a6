//! The names in `tokenizer.ggml.pre`, each of which stands for a way to split text.
//!
//! The regexes are the models' own, where llama.cpp has only an approximation.

use crate::parts;
use crate::parts::regex::{DEEPSEEK, GPT2, KIMI, LLAMA3, O200K, QWEN2, QWEN35, TEKKEN};
use brisktok_core::spec::{PreTokenizer, SplitBehavior};

/// How the text is spelled in the tokens.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spelling {
    /// GPT-2's alphabet of bytes.
    Bytes,
    /// With `▁` for a space, and no splitting.
    Marks,
    /// With `▁` at the start of each word.
    MarkedWords,
    /// As it is, without its whitespace.
    Words,
    /// Lowercased, with single spaces.
    Lowercase,
}

pub(super) struct Pre {
    /// With spaces between them, the usual one first.
    names: &'static str,
    pub spelling: Spelling,
    /// Literal texts, and what replaces them before all else.
    pub replacements: &'static [(&'static str, &'static str)],
    /// A regex whose matches start new words, ahead of the others.
    pub word_starts: Option<&'static str>,
    /// Each splits the words of the one before, and keeps the text between its matches.
    pub regexes: &'static [&'static str],
    /// Regexes that split the words once more, after they are spelled as bytes.
    pub after_bytes: &'static [&'static str],
    pub ignore_merges: bool,
    pub bos: Bos,
    /// Whether llama.cpp splits some texts otherwise than the model.
    pub is_approximated: bool,
    /// Whether llama.cpp b9222 lacks the usual name, or its `ignore_merges`.
    pub is_new: bool,
    /// A commit of llama.cpp that has the name, if f5e6915 lacks it too.
    #[cfg_attr(not(feature = "export"), expect(dead_code))]
    pub later_commit: Option<&'static str>,
}

/// What becomes of the BOS token.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bos {
    /// There is none unless the file names one.
    Unset,
    /// It is added if the file says so.
    Off,
    /// It is added unless the file says not to.
    On,
    Always,
}

impl Pre {
    const fn new(names: &'static str, regexes: &'static [&'static str]) -> Self {
        Self {
            names,
            spelling: Spelling::Bytes,
            replacements: &[],
            word_starts: None,
            regexes,
            after_bytes: &[],
            ignore_merges: false,
            bos: Bos::Off,
            is_approximated: false,
            is_new: false,
            later_commit: None,
        }
    }

    const fn spelled(mut self, spelling: Spelling) -> Self {
        self.spelling = spelling;
        self
    }

    const fn ignoring_merges(mut self) -> Self {
        self.ignore_merges = true;
        self
    }

    const fn with_bos(mut self, bos: Bos) -> Self {
        self.bos = bos;
        self
    }

    const fn approximated(mut self) -> Self {
        self.is_approximated = true;
        self
    }

    const fn recent(mut self) -> Self {
        self.is_new = true;
        self
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        PRES.iter()
            .find(|pre| pre.names.split(' ').any(|known| known == name))
    }

    /// The step for [`Self::word_starts`].
    pub fn first_step(&self) -> Option<PreTokenizer> {
        Some(parts::split(
            self.word_starts?,
            SplitBehavior::MergedWithNext,
        ))
    }

    /// For [`Spelling::Bytes`].
    pub fn pre_tokenizer(&self) -> PreTokenizer {
        let usual = parts::split_into_bytes(self.regexes);
        let mut steps = Vec::from_iter(self.first_step());
        steps.extend(usual.steps().into_iter().cloned());
        steps.extend(self.after_bytes.iter().map(|regex| parts::isolate(regex)));
        parts::in_order(PreTokenizer::Sequence, steps).unwrap_or(usual)
    }

    pub fn usual_name(&self) -> &'static str {
        self.names.split(' ').next().unwrap_or_default()
    }
}

pub(super) const DEFAULT: Pre = Pre::new(
    "default",
    &[r"[\p{P}\$\+<=>\^~\|]+", GPT2, r"\p{N}+", THREE_DIGITS],
);

pub(super) const GEMMA4: Pre = Pre::new("gemma4 granite-embed-multi-311m", &[])
    .spelled(Spelling::Marks)
    .with_bos(Bos::Always);

/// Of those that suit a tokenizer equally well, an export names the first.
pub(super) const PRES: &[Pre] = &[
    Pre::new(
        "gpt-2 phi-2 mpt olmo jais roberta-bpe modern-bert exaone4 gigachat mellum trillion \
         granite-docling a.x-4.0 jina-es jina-de jina-v1-en jina-v2-es jina-v2-de jina-v2-code",
        &[GPT2],
    ),
    Pre::new(
        "smollm starcoder refact command-r codeshell exaone minerva-7b mellum2",
        &[r"\p{N}", GPT2],
    ),
    Pre::new("dbrx smaug-bpe", &[LLAMA3]),
    Pre::new("chatglm-bpe", &[LLAMA3]).with_bos(Bos::Unset),
    Pre::new(
        "llama-bpe llama3 llama-v3 falcon3 falcon-h1 midm-2.0 lfm2 jina-v5-nano",
        &[LLAMA3],
    )
    .ignoring_merges()
    .with_bos(Bos::On),
    Pre::new("glm4 glm5", &[LLAMA3])
        .ignoring_merges()
        .with_bos(Bos::Unset)
        .recent(),
    Pre::new(
        "qwen2 stablelm2 deepseek-r1-qwen hunyuan megrez solar-open grok-2 kormo f2llmv2 domyn-edge",
        &[QWEN2],
    ),
    Pre::new("bailingmoe bailingmoe2 llada-moe", &[BAILING]),
    Pre::new("qwen35", &[QWEN35]),
    Pre::new("gpt-4o llama4 minimax-m2 kanana2 talkie", &[O200K]).approximated(),
    Pre::new("granite-embed-multi-97m", &[O200K])
        .ignoring_merges()
        .approximated()
        .recent(),
    Pre::new("inkling2", &[O200K])
        .ignoring_merges()
        .with_bos(Bos::Unset)
        .approximated()
        .recent(),
    Pre::new("tiny_aya cohere2moe", &[r"\d{1,3}(?=(?:\d{3})*\b)", O200K]).approximated(),
    Pre::new("tekken pixtral", &[TEKKEN])
        .ignoring_merges()
        .with_bos(Bos::On)
        .approximated(),
    Pre::new("tekken-num3", &[TEKKEN_NUM3])
        .ignoring_merges()
        .with_bos(Bos::On)
        .approximated()
        .recent(),
    Pre {
        replacements: &[("[\u{200c}", "["), ("<\u{200c}", "<")],
        ..Pre::new("nemotron-3.5-embed", &[TEKKEN])
            .ignoring_merges()
            .with_bos(Bos::On)
            .approximated()
            .recent()
    },
    Pre::new("deepseek-v3 hunyuan-dense joyai-llm hy_v4", &DEEPSEEK),
    Pre::new("spark2_5", &[DEEPSEEK[0], DEEPSEEK[1], SPARK, r"\p{N}"]).recent(),
    Pre::new("flint", &[DEEPSEEK[0], DEEPSEEK[1], FLINT])
        .approximated()
        .recent(),
    Pre::new(
        "afmoe",
        &[
            r"\p{Nd}{1,3}(?=(?:\p{Nd}{3})*(?!\p{Nd}))",
            AFMOE_SCRIPTS,
            DEEPSEEK[2],
        ],
    )
    .approximated(),
    Pre::new(
        "deepseek-llm",
        &[
            "[\r\n]",
            DEEPSEEK_LETTERS,
            "\\s?[!-/:-~！-／：-～‘-‟\u{3000}-。]+",
            r"\s+$",
            DEEPSEEK_HAN,
            r"\p{N}+",
        ],
    )
    .approximated(),
    Pre::new(
        "deepseek-coder",
        &["[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", DEEPSEEK_HAN, r"\p{N}"],
    ),
    Pre {
        after_bytes: &[r"\p{N}+", THREE_DIGITS],
        ..Pre::new("falcon", &[r"[\p{P}\$\+<=>\^~\|`]+", GPT2]).approximated()
    },
    Pre::new("bloom poro-chat gpt3-finnish", &[BLOOM]),
    Pre::new("viking", &[BLOOM, r"\p{N}"]),
    Pre::new("kimi-k2", &[KIMI]).approximated(),
    Pre::new("youtu", &[YOUTU_SCRIPTS, YOUTU])
        .ignoring_merges()
        .approximated(),
    Pre::new("jais-2", &[JAIS2]),
    Pre::new("seed-coder", &[SEED_CODER]),
    Pre::new("exaone-moe", &[EXAONE_MOE]),
    Pre::new("ufakzeka", &[UFAKZEKA]).recent(),
    Pre::new("k2-horizon", &[K2_HORIZON]).recent(),
    Pre::new("minicpm5", &[r"\p{N}{1,3}", MINICPM5])
        .ignoring_merges()
        .recent(),
    Pre {
        word_starts: Some(r"(?:\r?\n)+(?!\r?\n)"),
        ..Pre::new("laguna", &[QWEN2]).approximated().recent()
    },
    Pre {
        later_commit: Some("005fc90"),
        ..Pre::new("raon", &[RAON]).recent()
    },
    Pre::new("superbpe", &[r"\p{N}+", r"(?=(\d{3})+(?!\d))"]).approximated(),
    Pre::new(
        "zonos3",
        &[r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]{2,}[\r\n/]*| +(?!\S)"],
    )
    .recent(),
    Pre::new(
        "chameleon",
        &[
            "<sentinel:[0-9]+>",
            "(IMGIMG)((A|B|C|D|E|F|G|H|I){1,4})Z",
            r"([\t\n]|    |  )",
            r"\p{N}",
            r"[\p{P}\$\+<=>\^~\|`]",
            GPT2,
        ],
    )
    .with_bos(Bos::On),
    DEFAULT,
    GEMMA4,
    Pre::new("sarvam-moe domyn-small", &[]).spelled(Spelling::Marks),
    Pre::new("mmbert", &[]).spelled(Spelling::MarkedWords),
    Pre::new("whitespace", &[]).spelled(Spelling::Words),
    Pre::new("soprano", &[r"\p{N}", r"\s+|\w+|[^\w\s]+"]).spelled(Spelling::Lowercase),
];

const THREE_DIGITS: &str = "[0-9][0-9][0-9]";
const BLOOM: &str = r" ?[^(\s|[.,!?…。，、।۔،])]+";
const DEEPSEEK_HAN: &str = "[一-龥ࠀ-一가-\u{d7ff}]+";
const BAILING: &str = concat!(
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]++[\r\n]*|",
    r"\s*[\r\n]|\s+(?!\S)|\s+",
);
const TEKKEN_NUM3: &str = concat!(
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+|",
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|",
    r"\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))|\p{N}{1,2}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|",
    r"\s+(?!\S)|\s+",
);
const SPARK: &str = concat!(
    r##"[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|"##,
    "[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+|[\r\n]|\\s+(?!\\S)|\\s+",
);
const FLINT: &str = concat!(
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:'s|'t|'re|",
    r"'ve|'m|'ll|'d)?|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+",
    r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|",
    r"\s+(?!\S)|\s+",
);
const AFMOE_SCRIPTS: &str = concat!(
    r"(?:[\u4E00-\u9FFF\u3040-\u309F\u30A0-\u30FF\u3400-\u4DBF",
    r"\uf900-\uFAFF\uFF65-\uFF9F\u2F00-\u2FDF]+|",
    r"[\u0E00-\u0E7F]+|[\u0E80-\u0EFF]+|[\u1780-\u17FF]+|",
    r"[\u1000-\u109F\uAA60-\uAA7F\uA9E0-\uA9FF]+|[\uAC00-\uD7AF\u1100-\u11FF]+)",
);
const YOUTU_SCRIPTS: &str = r"\p{Hangul}+|[！…“”‘’—：；，、-〿︰-﹏]+|[ㄅ-ㄯ]+|[一-龥぀-ゟ゠-ヿ]+";
const YOUTU: &str = concat!(
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:'s|'t|'re|",
    r"'ve|'m|'ll|'d)?|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+",
    r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|",
    r"\s*[\r\n]+|\s+(?!\S)|\s+",
);
const JAIS2: &str = concat!(
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}|",
    r" ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s{512}(?!\S)|\s{256}(?!\S)|\s{128}(?!\S)|",
    r"\s{64}(?!\S)|\s{32}(?!\S)|\s{16}(?!\S)|\s{8}(?!\S)|\s{4}(?!\S)|\s{1,2}(?!\S)|\s{1}",
);
const SEED_CODER: &str = concat!(
    "(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\\p{L}\\p{N}]?\\p{L}+|\\p{N}{1}|",
    " ?[^\\s\\p{L}\\p{N}\r\n]+|\\s*[\r\n]+|\\s+(?!\\S)|\\s+",
);
const EXAONE_MOE: &str = concat!(
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?(?:\p{L}\p{M}*(?: \p{L}\p{M}*)*)+|\p{N}|",
    r" ?[^\s\p{L}\p{N}]+[\r\n/]?|\s*[\r\n]|\s+(?!\S)|\s+",
);
const RAON: &str = concat!(
    r" ?[一-龥぀-ゟ゠-ヿ]+| ?(?:(?:(?![一-龥぀-ゟ゠-ヿ])\p{L})\p{M}*)+",
    r"(?: (?:(?:(?![一-龥぀-ゟ゠-ヿ])\p{L})\p{M}*)+)*|\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))|",
    r" ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
);
const UFAKZEKA: &str =
    r"[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";
const MINICPM5: &str = concat!(
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}+| ?[^\s\p{L}\p{N}]+[\r\n]*|",
    r"\s*[\r\n]+|\s+(?!\S)|\s+",
);
const K2_HORIZON: &str = concat!(
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?(?:\p{L}|\p{M}|\u200C|\u200D)+|\p{N}{1,3}|",
    r" ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
);

/// The cased letters, as the model lists them.
const DEEPSEEK_LETTERS: &str = "\\s?[A-Za-z\u{b5}\u{c0}-\u{d6}\u{d8}-\u{f6}\u{f8}-\u{1ba}\u{1bc}\
    -\u{1bf}\u{1c4}-\u{293}\u{295}-\u{2af}\u{370}-\u{373}\u{376}\u{377}\u{37b}-\u{37d}\u{37f}\
    \u{386}\u{388}-\u{38a}\u{38c}\u{38e}-\u{3a1}\u{3a3}-\u{3f5}\u{3f7}-\u{481}\u{48a}-\u{52f}\
    \u{531}-\u{556}\u{10a0}-\u{10c5}\u{13a0}-\u{13f5}\u{13f8}-\u{13fd}\u{1c90}-\u{1cba}\u{1cbd}-\
    \u{1cbf}\u{1d00}-\u{1d2b}\u{1d6b}-\u{1d77}\u{1d79}-\u{1d9a}\u{1e00}-\u{1f15}\u{1f18}-\
    \u{1f1d}\u{1f20}-\u{1f45}\u{1f48}-\u{1f4d}\u{1f50}-\u{1f57}\u{1f59}\u{1f5b}\u{1f5d}\u{1f5f}-\
    \u{1f7d}\u{1f80}-\u{1fb4}\u{1fb6}-\u{1fbc}\u{1fbe}\u{1fc2}-\u{1fc4}\u{1fc6}-\u{1fcc}\u{1fd0}\
    -\u{1fd3}\u{1fd6}-\u{1fdb}\u{1fe0}-\u{1fec}\u{1ff2}-\u{1ff4}\u{1ff6}-\u{1ffc}\u{2102}\
    \u{2107}\u{210a}-\u{2113}\u{2115}\u{2119}-\u{211d}\u{2124}\u{2126}\u{2128}\u{212a}-\u{212d}\
    \u{212f}-\u{2134}\u{2139}\u{213c}-\u{213f}\u{2145}-\u{2149}\u{214e}\u{2183}\u{2184}\u{2c00}-\
    \u{2c7b}\u{2c7e}-\u{2ce4}\u{2ceb}-\u{2cee}\u{2cf2}\u{2cf3}\u{a640}-\u{a66d}\u{a680}-\u{a69b}\
    \u{a722}-\u{a76f}\u{a771}-\u{a787}\u{a78b}-\u{a78e}\u{ab70}-\u{abbf}\u{fb00}-\u{fb06}\
    \u{fb13}-\u{fb17}\u{ff21}-\u{ff3a}\u{ff41}-\u{ff5a}\u{10400}-\u{1044f}\u{104b0}-\u{104d3}\
    \u{104d8}-\u{104fb}\u{10c80}-\u{10cb2}\u{10cc0}-\u{10cf2}\u{118a0}-\u{118df}\u{1e900}-\
    \u{1e943}]+";
