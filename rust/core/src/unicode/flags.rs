//! What the bits of each table mean. The build script, which fills the tables, shares this file.

/// The classes of the split patterns, as Oniguruma sees them (Unicode 16).
pub mod pattern {
    /// Upper-case, title-case or caseless letter.
    pub const UPPER: u8 = 1;
    /// Lower-case or caseless letter.
    pub const LOWER: u8 = 2;
    pub const MARK: u8 = 4;
    pub const NUMBER: u8 = 8;
    pub const SPACE: u8 = 16;
    pub const NEWLINE: u8 = 32;
    /// Punctuation or symbol.
    pub const SYMBOL: u8 = 64;
    /// The ranges that the DeepSeek pattern sets apart.
    pub const HAN_OR_KANA: u8 = 128;
    /// In its place, in the table that sets the Han script apart. There, a Han character is a
    /// number, a symbol, or else a letter that has no other flag.
    pub const HAN: u8 = 128;
}

/// The classes of the pre-tokenizers that have no pattern.
pub mod plain {
    pub const SPACE: u8 = 1;
    /// ASCII punctuation and symbols, and the punctuation of Unicode 8.
    pub const PUNCTUATION: u8 = 2;
    /// `\w` of the `regex` crate (Unicode 16).
    pub const WORD: u8 = 4;
    /// `char::is_numeric`.
    pub const NUMERIC: u8 = 8;
    /// U+5000 to U+9FFF: the characters that start with 0xE5 to 0xE9, all of which are Han.
    pub const MAIN_HAN: u8 = 16;
}

/// What normalization (Unicode 9) and grapheme breaking (Unicode 17) may do to a character.
pub mod normal {
    /// The quick check for this form doesn't say yes.
    pub const NOT_NFC: u8 = 1;
    pub const NOT_NFD: u8 = 2;
    pub const NOT_NFKC: u8 = 4;
    pub const NOT_NFKD: u8 = 8;
    /// Has a combining class.
    pub const NON_STARTER: u8 = 16;
    /// May share a grapheme with a neighbour, or combine with what precedes it. Two characters
    /// without this flag never affect each other.
    pub const ATTACHES: u8 = 32;
}
