//! Releases of `tokenizers`.

use brisktok_core::{Error, Result};

/// A version such as `0.15.2`. One given as `0.15` means the first of that series.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(pub(crate) u32, pub(crate) u32, pub(crate) u32);

impl Release {
    /// The oldest that can be written for.
    pub const OLDEST: Self = Self(0, 13, 0);
}

impl std::fmt::Display for Release {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}.{}.{}", self.0, self.1, self.2)
    }
}

impl std::str::FromStr for Release {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers: Option<Vec<u32>> = text.split('.').map(|part| part.parse().ok()).collect();
        match numbers.as_deref() {
            Some(&[major, minor]) => Some(Self(major, minor, 0)),
            Some(&[major, minor, patch]) => Some(Self(major, minor, patch)),
            _ => None,
        }
        .filter(|&release| release >= Self::OLDEST)
        .ok_or_else(|| {
            Error::invalid(format!(
                "compat {text:?} is not a release of tokenizers from {} on; give one such as \
                 0.15 or 0.13.3",
                Self::OLDEST
            ))
        })
    }
}
