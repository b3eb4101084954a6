//! The form in which an encoding is saved: the reference's, with a version.

use serde::{Deserialize, Serialize};

use super::Encoding;
use super::encoding::SequenceRanges;
use crate::{Error, Result, Span};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    /// The reference writes none.
    version: Option<u32>,
    ids: Vec<u32>,
    type_ids: Vec<u32>,
    tokens: Vec<String>,
    words: Vec<Option<u32>>,
    offsets: Vec<(u32, u32)>,
    special_tokens_mask: Vec<u32>,
    attention_mask: Vec<u32>,
    overflowing: Vec<Stored>,
    sequence_ranges: SequenceRanges,
}

impl From<Encoding> for Stored {
    fn from(encoding: Encoding) -> Self {
        Self {
            version: Some(VERSION),
            ids: encoding.ids,
            type_ids: encoding.type_ids,
            tokens: encoding.tokens.into_iter().map(String::from).collect(),
            words: encoding.word_ids,
            offsets: encoding
                .offsets
                .iter()
                .map(|span| (span.start, span.end))
                .collect(),
            special_tokens_mask: encoding.special_tokens_mask,
            attention_mask: encoding.attention_mask,
            overflowing: encoding.overflowing.into_iter().map(Self::from).collect(),
            sequence_ranges: encoding.sequences,
        }
    }
}

impl Stored {
    fn check(&self) -> Result<()> {
        if let Some(version) = self.version.filter(|&version| version > VERSION) {
            return Err(Error::invalid(format!(
                "the encoding was saved in version {version} of the format; upgrade brisktok"
            )));
        }
        let len = self.ids.len();
        let columns = [
            ("type_ids", self.type_ids.len() == len),
            ("tokens", self.tokens.len() == len),
            ("words", self.words.len() == len),
            ("offsets", self.offsets.len() == len),
            ("special_tokens_mask", self.special_tokens_mask.len() == len),
            ("attention_mask", self.attention_mask.len() == len),
            (
                "sequence_ranges",
                self.sequence_ranges
                    .values()
                    .all(|r| self.ids.get(r.clone()).is_some()),
            ),
        ];
        match columns.iter().find(|(_, fits)| !fits) {
            Some((name, _)) => Err(Error::invalid(format!(
                "the saved encoding is damaged: its {name} do not fit its {len} ids"
            ))),
            None => Ok(()),
        }
    }
}

impl TryFrom<Stored> for Encoding {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        stored.check()?;
        Ok(Self {
            ids: stored.ids,
            type_ids: stored.type_ids,
            tokens: stored.tokens.into_iter().map(Into::into).collect(),
            word_ids: stored.words,
            offsets: stored
                .offsets
                .iter()
                .map(|&(start, end)| Span { start, end })
                .collect(),
            special_tokens_mask: stored.special_tokens_mask,
            attention_mask: stored.attention_mask,
            overflowing: stored
                .overflowing
                .into_iter()
                .map(Self::try_from)
                .collect::<Result<_>>()?,
            sequences: stored.sequence_ranges,
        })
    }
}
