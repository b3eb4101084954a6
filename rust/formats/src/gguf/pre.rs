//! The names in `tokenizer.ggml.pre`, each of which stands for a way to split text.

use crate::parts::regex::{DEEPSEEK, GPT2, LLAMA3, O200K, QWEN2, QWEN35, TEKKEN};

pub(super) struct Pre {
    /// With spaces between them, the usual one first.
    names: &'static str,
    /// Each splits the words of the one before, and keeps the text between its matches.
    pub regexes: &'static [&'static str],
    pub ignore_merges: bool,
    /// What `add_bos_token` is when the file doesn't say.
    pub add_bos: bool,
}

impl Pre {
    pub fn usual_name(&self) -> &'static str {
        self.names.split(' ').next().unwrap_or_default()
    }
}

const fn pre(names: &'static str, regexes: &'static [&'static str]) -> Pre {
    Pre {
        names,
        regexes,
        ignore_merges: false,
        add_bos: false,
    }
}

const DEEPSEEK_HAN: &str = "[一-龥ࠀ-一가-\u{d7ff}]+";
const BLOOM: &str = r" ?[^(\s|.,!?…。，、।۔،)]+";
const THREE_DIGITS: &str = "[0-9][0-9][0-9]";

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

pub(super) const DEFAULT: &str = "default";

pub(super) const PRES: &[Pre] = &[
    pre(
        "gpt-2 phi-2 mpt olmo jais roberta-bpe modern-bert exaone4 gigachat mellum trillion \
         granite-docling a.x-4.0 jina-es jina-de jina-v1-en jina-v2-es jina-v2-de jina-v2-code",
        &[GPT2],
    ),
    pre(
        "smollm starcoder refact command-r codeshell exaone minerva-7b mellum2",
        &[r"\p{N}", GPT2],
    ),
    pre("dbrx smaug-bpe chatglm-bpe", &[LLAMA3]),
    Pre {
        ignore_merges: true,
        add_bos: true,
        ..pre(
            "llama-bpe llama3 llama-v3 falcon3 falcon-h1 pixtral midm-2.0 lfm2 jina-v5-nano",
            &[LLAMA3],
        )
    },
    Pre {
        ignore_merges: true,
        ..pre("glm4 glm5", &[LLAMA3])
    },
    pre(
        "qwen2 stablelm2 deepseek-r1-qwen hunyuan megrez solar-open grok-2 kormo f2llmv2 \
         bailingmoe bailingmoe2 llada-moe",
        &[QWEN2],
    ),
    pre("qwen35", &[QWEN35]),
    pre("gpt-4o llama4 minimax-m2 kanana2 talkie", &[O200K]),
    Pre {
        ignore_merges: true,
        add_bos: true,
        ..pre("tekken", &[TEKKEN])
    },
    pre("deepseek-v3 hunyuan-dense joyai-llm hy_v4", &DEEPSEEK),
    pre(
        "deepseek-llm",
        &[
            "[\r\n]",
            DEEPSEEK_LETTERS,
            "\\s?[!-/:-~！-／：-～‘-‟\u{3000}-。]+",
            r"\s+$",
            DEEPSEEK_HAN,
            r"\p{N}+",
        ],
    ),
    pre(
        "deepseek-coder",
        &["[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", DEEPSEEK_HAN, r"\p{N}"],
    ),
    pre("falcon", &[r"[\p{P}\$\+<=>\^~\|`]+", GPT2, THREE_DIGITS]),
    pre("bloom poro-chat gpt3-finnish", &[BLOOM]),
    pre("viking", &[BLOOM, r"\p{N}"]),
    pre(
        DEFAULT,
        &[r"[\p{P}\$\+<=>\^~\|]+", GPT2, r"\p{N}+", THREE_DIGITS],
    ),
];

pub(super) fn named(name: &str) -> Option<&'static Pre> {
    PRES.iter()
        .find(|pre| pre.names.split(' ').any(|known| known == name))
}
