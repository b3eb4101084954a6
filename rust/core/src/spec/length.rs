//! Truncation and padding settings.

/// The end of a row that is cut off or padded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// Its start.
    Left,
    /// Its end.
    #[default]
    Right,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Truncation {
    /// Counts the post-processor's special tokens too.
    pub max_length: usize,
    pub strategy: TruncationStrategy,
    /// Tokens that one overflow window shares with the next.
    pub stride: usize,
    /// The end that tokens are removed from.
    pub direction: Direction,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TruncationStrategy {
    #[default]
    LongestFirst,
    OnlyFirst,
    OnlySecond,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Padding {
    pub length: PadLength,
    pub direction: Direction,
    pub pad_to_multiple_of: Option<usize>,
    pub pad_id: u32,
    pub pad_type_id: u32,
    pub pad_token: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PadLength {
    #[default]
    BatchLongest,
    Fixed(usize),
}

impl PadLength {
    /// A fixed length if one is given, and otherwise the batch's longest.
    pub fn new(fixed: Option<usize>) -> Self {
        fixed.map_or(Self::BatchLongest, Self::Fixed)
    }

    /// The inverse of [`Self::new`].
    pub fn fixed(self) -> Option<usize> {
        match self {
            Self::Fixed(length) => Some(length),
            Self::BatchLongest => None,
        }
    }
}
