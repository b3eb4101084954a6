//! Batches as flat arrays.

use super::{Options, Tokenizer};
use crate::{Result, Span, Text};

/// A batch's rows end to end.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flat {
    pub ids: Vec<u32>,
    /// Row `i` is `ids[starts[i]..starts[i + 1]]`.
    pub starts: Vec<i64>,
    /// Each token's characters in its text, when asked for.
    pub offsets: Option<Vec<Span>>,
}

#[allow(unused_variables)]
impl Tokenizer {
    /// Encodes texts on threads. It never pads.
    pub fn encode_flat(
        &self,
        texts: &[Text<'_>],
        options: &Options<'_>,
        offsets: bool,
    ) -> Result<Flat> {
        todo!()
    }

    /// The length that each row of [`Self::encode_flat`] would have.
    pub fn count(&self, texts: &[Text<'_>], options: &Options<'_>) -> Result<Vec<i64>> {
        todo!()
    }
}
