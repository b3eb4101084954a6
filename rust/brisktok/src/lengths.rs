//! Decides the truncation and padding of a call.
//!
//! Four parties have a say, in this order: the call, what the caller stored in the tokenizer, the
//! model's config, and the tokenizer's file. Only the first two can turn anything on. A file's
//! settings are mostly left over from its last use: all-MiniLM-L6-v2's cut every text to 128
//! tokens, half of what the model reads.

use brisktok_core::spec::{PadLength, Padding, Spec, Truncation, TruncationStrategy};

use crate::{EncodeOptions, Error, Metadata, Pad, Result, Side, Truncate};

/// What vocabularies call their padding token, for those whose config doesn't say.
const PAD_TOKENS: [&str; 5] = ["[PAD]", "<pad>", "<PAD>", "<|pad|>", "<|padding|>"];

/// The settings that came with a file, for as long as the caller hasn't replaced them.
#[derive(Clone, Debug, Default)]
pub(crate) struct FileLengths {
    pub truncation: Option<Truncation>,
    pub padding: Option<Padding>,
}

impl FileLengths {
    /// Moves the settings out of `spec`, so that the engine never applies them.
    pub fn take_from(spec: &mut Spec) -> Self {
        Self {
            truncation: spec.truncation.take(),
            padding: spec.padding.take(),
        }
    }

    /// `spec` as it is saved: with these settings back in it.
    pub fn restored(&self, spec: &Spec) -> Spec {
        Spec {
            truncation: spec.truncation.or(self.truncation),
            padding: spec.padding.clone().or_else(|| self.padding.clone()),
            ..spec.clone()
        }
    }

    /// The model's padding token, or else its end token. An ordinary token would change the text.
    pub fn default_pad_id(&self, spec: &Spec, metadata: &Metadata) -> Option<u32> {
        // A file's token is trusted over its id, which is zero if its author gave none.
        let in_file = self.padding.as_ref().map(|padding| &*padding.pad_token);
        let mut names = metadata.pad_token.as_deref().into_iter().chain(in_file);
        let chosen_id = self.padding.as_ref().map(|padding| padding.pad_id);
        let id = |token: &str| spec.token_to_id(token);
        names
            .find_map(id)
            .or(chosen_id.filter(|&id| id != 0))
            .or_else(|| PAD_TOKENS.into_iter().find_map(id))
            .or_else(|| id(metadata.eos_token.as_deref()?))
            .or(metadata.stop_ids.first().copied())
    }
}

/// The id of the padding that the caller stored. Zero is what they get by giving none, so where
/// that is an ordinary token, it yields to the token that they or the model's config name.
pub(crate) fn stored_pad_id(stored: &Padding, spec: &Spec, metadata: &Metadata) -> u32 {
    if stored.pad_id != 0 || spec.added_tokens.get(0).is_some() {
        return stored.pad_id;
    }
    let in_config = metadata.pad_token.iter().chain(&metadata.eos_token);
    let names = std::iter::once(&stored.pad_token).chain(in_config);
    let mut ids = names.filter_map(|token| spec.token_to_id(token));
    ids.next().unwrap_or(0)
}

/// All that bears on a call's lengths, but for its own options.
pub(crate) struct Lengths<'a> {
    stored_truncation: Option<Truncation>,
    stored_padding: Option<&'a Padding>,
    model: &'a Metadata,
    file: &'a FileLengths,
}

impl<'a> Lengths<'a> {
    #[inline]
    pub fn new(spec: &'a Spec, model: &'a Metadata, file: &'a FileLengths) -> Self {
        Self {
            stored_truncation: spec.truncation.filter(|_| file.truncation.is_none()),
            stored_padding: spec.padding.as_ref().filter(|_| file.padding.is_none()),
            model,
            file,
        }
    }

    /// The padding that the caller stored.
    pub fn stored_padding(&self) -> Option<&'a Padding> {
        self.stored_padding
    }

    #[inline]
    pub fn truncation(&self, call: &EncodeOptions) -> Result<Option<Truncation>> {
        let stored = self.stored_truncation;
        let strategy = match (call.truncation, stored) {
            (Some(Truncate::Off), _) => return Ok(None),
            (Some(Truncate::LongestFirst), _) => TruncationStrategy::LongestFirst,
            (Some(Truncate::OnlyFirst), _) => TruncationStrategy::OnlyFirst,
            (Some(Truncate::OnlySecond), _) => TruncationStrategy::OnlySecond,
            (None, Some(stored)) => stored.strategy,
            (None, None) if call.max_length.is_none() => return Ok(None),
            (None, None) if call.padding == Some(Pad::MaxLength) => return Ok(None),
            (None, None) => TruncationStrategy::LongestFirst,
        };
        let max_length = call.max_length.or_else(|| self.max_length());
        Ok(Some(Truncation {
            max_length: max_length.ok_or_else(|| needs_max_length("truncation"))?,
            strategy,
            stride: call.stride.or(stored.map(|it| it.stride)).unwrap_or(0),
            direction: (call.truncation_side).unwrap_or_else(|| self.truncation_side()),
        }))
    }

    /// The end that is cut off when a call doesn't say.
    pub fn truncation_side(&self) -> Side {
        (self.stored_truncation.map(|stored| stored.direction))
            .or(self.model.truncation_side)
            .or(self.file.truncation.map(|file| file.direction))
            .unwrap_or(Side::Right)
    }

    /// The padding of a call that pads unless it is told not to.
    pub fn padding(
        &self,
        call: &EncodeOptions,
        pad_id: u32,
        pad_token: &str,
    ) -> Result<Option<Padding>> {
        let stored = self.stored_padding;
        let file = self.file.padding.as_ref();
        let stored_length = stored.and_then(|stored| stored.length.fixed());
        let length = match call.padding {
            Some(Pad::Off) => return Ok(None),
            Some(Pad::Longest) => None,
            Some(Pad::MaxLength) => Some(
                (call.max_length.or(stored_length))
                    .or_else(|| self.max_length())
                    .or_else(|| file?.length.fixed())
                    .ok_or_else(|| needs_max_length("padding to max_length"))?,
            ),
            None => stored_length,
        };
        Ok(Some(Padding {
            length: PadLength::new(length),
            direction: (call.padding_side.or(stored.map(|stored| stored.direction)))
                .or(self.model.padding_side)
                .or(file.map(|file| file.direction))
                .unwrap_or(Side::Right),
            pad_to_multiple_of: (call.pad_to_multiple_of).or_else(|| stored?.pad_to_multiple_of),
            pad_id,
            pad_type_id: (call.pad_type_id)
                .or(stored.or(file).map(|padding| padding.pad_type_id))
                .unwrap_or(0),
            pad_token: pad_token.to_owned(),
        }))
    }

    /// The length for a call that asks for one and gives none.
    fn max_length(&self) -> Option<usize> {
        (self.stored_truncation.map(|stored| stored.max_length))
            .or_else(|| self.model.max_length?.try_into().ok())
            .or(self.file.truncation.map(|file| file.max_length))
    }
}

fn needs_max_length(what: &str) -> Error {
    Error::invalid(format!(
        "{what} needs a length, and this tokenizer has none; pass max_length"
    ))
}
