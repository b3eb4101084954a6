//! The published encodings, whose patterns and special tokens live in their makers' code.

use crate::languages::whisper_codes;
use crate::parts::{TextAndId, regex};
use SpecialRun::{Gap, Languages, Named, Numbered, Timestamps};
use brisktok_core::spec::Vocab;

pub(super) struct KnownEncoding {
    fingerprint: u64,
    pub regex: &'static str,
    pub nfc: bool,
    first_special_id: u32,
    special: &'static [SpecialRun],
    /// What the ranks leave open about the special tokens.
    pub assumption: Option<&'static str>,
}

/// Consecutive ids. A special token's text is its name between `<|` and `|>`.
enum SpecialRun {
    /// Names with spaces between them.
    Named(&'static str),
    /// A name followed by each number of a range.
    Numbered(&'static str, std::ops::Range<u32>),
    Gap(u32),
    /// The first of Whisper's languages.
    Languages(usize),
    /// Seconds from zero, in steps of 0.02.
    Timestamps(u32),
}

/// r50k_base. OpenAI's later encodings are given by how they differ from it.
const R50K: KnownEncoding = KnownEncoding {
    fingerprint: 0x23ce_5f63_f7b1_d38f,
    regex: regex::GPT2,
    nfc: false,
    first_special_id: 50_256,
    special: &[Named("endoftext")],
    assumption: None,
};

static ENCODINGS: [KnownEncoding; 8] = [
    R50K,
    // p50k_base
    KnownEncoding {
        fingerprint: 0x7023_827d_e806_829b,
        ..R50K
    },
    // cl100k_base
    KnownEncoding {
        fingerprint: 0xbd36_87e1_2788_f775,
        regex: regex::CL100K,
        first_special_id: 100_257,
        special: &[
            Named("endoftext fim_prefix fim_middle fim_suffix"),
            Gap(15),
            Named("endofprompt"),
        ],
        ..R50K
    },
    // o200k_base
    KnownEncoding {
        fingerprint: 0x9378_df30_cab4_5e17,
        regex: regex::O200K,
        first_special_id: 199_999,
        special: &[Named("endoftext"), Gap(18), Named("endofprompt")],
        ..R50K
    },
    // Llama 3
    KnownEncoding {
        fingerprint: 0xc4da_3b9e_3ff5_e580,
        regex: regex::LLAMA3,
        nfc: false,
        first_special_id: 128_000,
        special: &[
            Named("begin_of_text end_of_text"),
            Numbered("reserved_special_token_", 0..2),
            Named("finetune_right_pad_id step_id start_header_id end_header_id"),
            Named("eom_id eot_id python_tag image"),
            Numbered("reserved_special_token_", 2..246),
        ],
        assumption: None,
    },
    // Llama 4
    KnownEncoding {
        fingerprint: 0xf684_9d5f_ffa0_6279,
        regex: regex::O200K,
        nfc: false,
        first_special_id: 200_000,
        special: &[
            Named("begin_of_text end_of_text fim_prefix fim_middle fim_suffix"),
            Named("header_start header_end eom eot step"),
            Numbered("text_post_train_reserved_special_token_", 0..6),
            Named("python_start python_end finetune_right_pad"),
            Numbered("text_post_train_reserved_special_token_", 8..69),
            Named("image_start image_end"),
            Numbered("vision_reserved_special_token_", 0..2),
            Named("tile_x_separator tile_y_separator"),
            Numbered("vision_reserved_special_token_", 2..6),
            Named("image vision_reserved_special_token_6 patch"),
            Numbered("vision_reserved_special_token_", 7..1048),
            Numbered("reasoning_reserved_special_token_", 0..8),
            Named("reasoning_thinking_start reasoning_thinking_end"),
            Numbered("reserved_special_token_", 0..904),
        ],
        assumption: None,
    },
    // Qwen
    KnownEncoding {
        fingerprint: 0x7ea0_1605_400f_2b83,
        regex: regex::QWEN2,
        nfc: true,
        first_special_id: 151_643,
        special: &[
            Named("endoftext im_start im_end"),
            Numbered("extra_", 0..205),
        ],
        assumption: None,
    },
    // Whisper
    KnownEncoding {
        fingerprint: 0x0483_0fe5_04e2_bbc2,
        regex: regex::GPT2,
        nfc: false,
        first_special_id: 50_257,
        special: &[
            Named("endoftext startoftranscript"),
            Languages(99),
            Named("translate transcribe startoflm startofprev nospeech notimestamps"),
            Timestamps(1501),
        ],
        assumption: Some(
            "Whisper's special tokens are those of the models with 99 languages; for large-v3 and \
             later, which have 100, pass special_tokens= or load the model's folder",
        ),
    },
];

/// Goes by the tokens and ranks, so line endings and line order don't matter.
pub(super) fn recognize(vocab: &Vocab) -> Option<&'static KnownEncoding> {
    let hashes = vocab.iter().map(|(token, id)| fnv1a(token, id));
    let fingerprint = hashes.fold(0, u64::wrapping_add);
    ENCODINGS.iter().find(|it| it.fingerprint == fingerprint)
}

fn fnv1a(token: &str, id: u32) -> u64 {
    let bytes = id.to_le_bytes().into_iter().chain(token.bytes());
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

impl KnownEncoding {
    pub fn special_tokens(&self) -> Vec<TextAndId> {
        let mut tokens = Vec::new();
        let mut next_id = self.first_special_id;
        for run in self.special {
            let names: Vec<String> = match run {
                Named(names) => names.split(' ').map(String::from).collect(),
                Numbered(name, range) => range.clone().map(|n| format!("{name}{n}")).collect(),
                Gap(ids) => {
                    next_id += ids;
                    continue;
                }
                Languages(count) => whisper_codes().take(*count).map(String::from).collect(),
                Timestamps(count) => (0..*count)
                    .map(|step| format!("{}.{:02}", step / 50, step % 50 * 2))
                    .collect(),
            };
            let texts = names.iter().map(|name| format!("<|{name}|>"));
            tokens.extend(texts.zip(next_id..));
            next_id += names.len() as u32;
        }
        tokens
    }
}
