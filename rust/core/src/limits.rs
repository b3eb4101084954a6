//! Stated limits, each well above any real use. Input past one is refused.

/// UTF-8 bytes in one text, before and after normalization.
pub const MAX_TEXT_BYTES: usize = (1 << 31) - 1;

/// Times that a decoder's output may be as large as its tokens, besides [`DECODER_SLACK_BYTES`].
pub const MAX_DECODER_GROWTH: usize = 16;

/// Bytes that a decoder may add to any text.
pub const DECODER_SLACK_BYTES: usize = 1 << 16;

/// Bytes that one rule of a SentencePiece denormalizer may write.
pub const MAX_DENORMALIZED_BYTES: usize = 256;

/// Entries in a vocabulary, and merges in a BPE model.
pub const MAX_VOCAB_ENTRIES: usize = 1 << 24;

/// Bytes in one token.
pub const MAX_TOKEN_BYTES: usize = 1 << 16;

/// Bytes in all of a vocabulary's tokens together.
pub const MAX_VOCAB_BYTES: usize = 1 << 30;

/// The largest token id.
pub const MAX_ID: u32 = u32::MAX - 1;

/// Bytes that a tokenizer's word cache may take unless told otherwise.
pub const DEFAULT_CACHE_BYTES: usize = 128 << 20;

/// Bytes in a tokenizer file, or in the header of a GGUF file.
pub const MAX_FILE_BYTES: usize = 1 << 30;

/// Levels of `Sequence` components inside one another.
pub const MAX_NESTING: usize = 32;

/// Levels of groups, classes and repeats inside one another in a pattern. Oniguruma's own limit lets
/// it overflow a stack of a megabyte, which is what Java gives a thread.
pub const MAX_PATTERN_NESTING: usize = 128;

/// The length that a row may be padded to, unless another row of its batch is that long.
pub const MAX_PADDED_LENGTH: usize = 1 << 24;

/// Tokens in one padded batch.
pub const MAX_PADDED_TOKENS: usize = 1 << 30;

/// Overflow windows of one input, counting the windows' own.
pub const MAX_OVERFLOW_WINDOWS: usize = 1 << 20;

/// Tokens in all the overflow windows of one input.
pub const MAX_OVERFLOW_TOKENS: usize = 1 << 25;

/// Characters in a token of a format that ranks tokens and lists no merges.
pub const MAX_RANKED_TOKEN_CHARS: usize = 2048;

/// Special tokens that a tekken file may reserve.
pub const MAX_RESERVED_TOKENS: usize = 1 << 16;

/// Characters in all of a training corpus's distinct words together.
pub const MAX_TRAINING_CHARS: usize = u32::MAX as usize - 1;

/// Characters in one piece that Unigram training considers.
pub const MAX_TRAINED_PIECE_CHARS: usize = 1 << 10;

/// Unused ids that an export fills with placeholders, in a format that lists every id.
pub const MAX_ID_GAPS: usize = 1 << 20;

/// Bytes in the special tokens that a template writes out, counting one more for each token.
pub const MAX_TEMPLATE_BYTES: usize = 1 << 20;

/// Times that a template may name a sequence.
pub const MAX_TEMPLATE_SEQUENCES: usize = 64;

/// Bytes in a pattern written in tiktoken's syntax.
pub const MAX_TIKTOKEN_PATTERN_BYTES: usize = 1 << 16;

/// Bytes that the added tokens found in one text cover together, when their texts are asked for.
pub const MAX_ADDED_TEXT_BYTES: usize = 1 << 28;

/// Steps that a pattern on Oniguruma may take in one text, besides those for the text's length.
pub const MAX_PATTERN_STEPS: u64 = 1 << 27;

/// Steps that such a pattern may take from one starting place, besides those for the length.
pub const MAX_PATTERN_STEPS_AT_ONE_PLACE: u64 = 10_000_000;

/// What each byte of the text adds to both of those limits.
pub const PATTERN_STEPS_PER_BYTE: u64 = 16;
