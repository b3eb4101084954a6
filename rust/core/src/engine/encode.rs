//! Encoding with every detail.

use std::ops::Range;

use compact_str::CompactString;

use super::{Engine, Options};
use crate::encoder::{Detail, Tokens};
use crate::post::{Encoding, Room, join_plainly, pad_encodings};
use crate::spec::{Truncation, Vocab};
use crate::threads::map_rows;
use crate::{Error, Input, Result};

impl Engine {
    /// Encodes one text or a pair. [`Self::encode_row`] is much faster if ids and masks will do.
    pub fn encode<'a>(
        &self,
        input: impl Into<Input<'a>>,
        options: &Options<'_>,
    ) -> Result<Encoding> {
        padded(self.encode_unpadded(input.into(), options, true)?, options)
    }

    /// As [`Self::encode`] but with no overflow, so text that truncation cuts off may go unread.
    pub fn encode_without_overflow<'a>(
        &self,
        input: impl Into<Input<'a>>,
        options: &Options<'_>,
    ) -> Result<Encoding> {
        padded(self.encode_unpadded(input.into(), options, false)?, options)
    }

    /// Encodes inputs on threads, and pads them together.
    pub fn encode_batch(
        &self,
        inputs: &[Input<'_>],
        options: &Options<'_>,
    ) -> Result<Vec<Encoding>> {
        let mut encodings = self.encode_all_unpadded(inputs, options, true)?;
        options
            .padding
            .map_or(Ok(()), |padding| pad_encodings(&mut encodings, padding))?;
        Ok(encodings)
    }

    /// Truncates sequences that are already encoded, runs the post-processor, and pads.
    pub fn post_process(
        &self,
        mut first: Encoding,
        mut second: Option<Encoding>,
        options: &Options<'_>,
    ) -> Result<Encoding> {
        if let Some(room) = self.room(second.is_some(), options)? {
            room.cut(&mut first, second.as_mut())?;
        }
        padded(self.join(first, second, options)?, options)
    }

    /// Refuses a stride that is longer than what the special tokens leave of `max_length`. What
    /// depends on the call or on the input is checked when encoding.
    pub fn check_truncation(&self, truncation: &Truncation) -> Result<()> {
        let Truncation {
            max_length, stride, ..
        } = *truncation;
        let special = self
            .spec()
            .post_processor
            .as_ref()
            .map_or(0, |p| p.added_tokens(false));
        match max_length.checked_sub(special) {
            Some(room) if stride > room => Err(Error::invalid(format!(
                "tokenizer stride set to {stride}, but max_length {max_length} less {special} \
                 special tokens leaves room for {room}; lower the stride or raise max_length"
            ))),
            _ => Ok(()),
        }
    }

    pub(super) fn encode_all_unpadded(
        &self,
        inputs: &[Input<'_>],
        options: &Options<'_>,
        overflow: bool,
    ) -> Result<Vec<Encoding>> {
        let encode = |input: &Input<'_>| self.encode_unpadded(*input, options, overflow);
        map_rows(inputs, |input| input.size(), options.interrupt, encode)
    }

    pub(super) fn encode_unpadded(
        &self,
        input: Input<'_>,
        options: &Options<'_>,
        overflow: bool,
    ) -> Result<Encoding> {
        let room = self.room(input.second.is_some(), options)?;
        let mut tokens = Tokens::default();
        let early_room = room.filter(|_| !overflow);
        let [first, second] =
            self.encode_kept(input, early_room, options, Detail::Words, &mut tokens)?;
        let mut first = self.spell_out(&tokens, first, 0);
        let mut second = input.second.map(|_| self.spell_out(&tokens, second, 1));
        if let Some(room) = room.filter(|_| overflow) {
            room.cut(&mut first, second.as_mut())?;
        }
        self.join(first, second, options)
    }

    fn room(&self, is_pair: bool, options: &Options<'_>) -> Result<Option<Room>> {
        self.layout(is_pair, options)?.room(options.truncation)
    }

    fn spell_out(&self, tokens: &Tokens, range: Range<usize>, type_id: u32) -> Encoding {
        let texts = token_texts(
            self.spec().model.vocab(),
            &tokens.ids,
            &tokens.texts,
            range.clone(),
        );
        let token = |(at, text)| {
            (
                tokens.ids[at],
                text,
                tokens.spans[at],
                Some(tokens.words[at]),
            )
        };
        Encoding::from_tokens(range.zip(texts).map(token), type_id)
    }

    fn join(
        &self,
        first: Encoding,
        second: Option<Encoding>,
        options: &Options<'_>,
    ) -> Result<Encoding> {
        match &self.spec().post_processor {
            Some(processor) => processor.process(first, second, options.add_special_tokens),
            None => join_plainly(first, second),
        }
    }
}

fn padded(mut encoding: Encoding, options: &Options<'_>) -> Result<Encoding> {
    options
        .padding
        .map_or(Ok(()), |padding| encoding.pad(padding))?;
    Ok(encoding)
}

/// The text of each token in `range`: the one that the encoder noted, or else the vocabulary's.
pub(super) fn token_texts<'a>(
    vocab: &'a Vocab,
    ids: &'a [u32],
    noted: &'a [(usize, CompactString)],
    range: Range<usize>,
) -> impl Iterator<Item = &'a str> {
    let mut noted = noted[noted.partition_point(|(at, _)| *at < range.start)..]
        .iter()
        .peekable();
    range.map(move |index| match noted.next_if(|(at, _)| *at == index) {
        Some((_, text)) => text.as_str(),
        None => vocab.token(ids[index]).unwrap_or_default(),
    })
}
