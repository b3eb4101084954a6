//! The fields of an encoding that are saved in another form than they are held in.

use serde::{Deserialize, Deserializer, Serializer};

/// The format's version, which an encoding has no need to hold. The reference writes none.
pub(super) mod version {
    use super::*;

    const VERSION: u32 = 1;

    pub fn serialize<S: Serializer>(_: &(), out: S) -> Result<S::Ok, S::Error> {
        out.serialize_some(&VERSION)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<(), D::Error> {
        match Option::<u32>::deserialize(input)? {
            Some(version) if version > VERSION => Err(serde::de::Error::custom(format!(
                "the encoding was saved in version {version} of the format; upgrade brisktok"
            ))),
            _ => Ok(()),
        }
    }
}

/// As strings.
pub(super) mod tokens {
    use compact_str::CompactString as Token;

    use super::*;

    pub fn serialize<S: Serializer>(tokens: &[Token], out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(tokens.iter().map(Token::as_str))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Token>, D::Error> {
        let texts = Vec::<String>::deserialize(input)?;
        Ok(texts.into_iter().map(Token::from).collect())
    }
}

/// As pairs of numbers.
pub(super) mod offsets {
    use super::*;
    use crate::Span;

    pub fn serialize<S: Serializer>(spans: &[Span], out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(spans.iter().map(|span| (span.start, span.end)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Span>, D::Error> {
        let pairs = Vec::<(u32, u32)>::deserialize(input)?.into_iter();
        Ok(pairs.map(|(start, end)| Span { start, end }).collect())
    }
}
