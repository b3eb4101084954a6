//! Truncation and padding settings.

/// The end of a row that is cut off or padded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// Its start.
    Left,
    /// Its end.
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Truncation {
    /// Counts the post-processor's special tokens too.
    pub max_length: usize,
    pub strategy: TruncationStrategy,
    /// Tokens that one overflow window shares with the next.
    pub stride: usize,
    /// The end that tokens are removed from.
    pub direction: Direction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TruncationStrategy {
    LongestFirst,
    OnlyFirst,
    OnlySecond,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Padding {
    pub length: PadLength,
    pub direction: Direction,
    pub pad_to_multiple_of: Option<usize>,
    pub pad_id: u32,
    pub pad_type_id: u32,
    pub pad_token: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PadLength {
    BatchLongest,
    Fixed(usize),
}
