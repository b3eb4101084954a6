//! The encoding calls that do more than hand their options to the engine: most of them may pad.

use brisktok_core::spec::Padding;
use brisktok_core::threads::Interrupt;
use brisktok_core::{Columns, Input, Options, Padded};

use crate::state::State;
use crate::{EncodeOptions, Encoding, Error, Result, Token};

/// Pads for a tokenizer that has nothing to pad with, which is an error only if a row needs it.
const NO_PAD_ID: u32 = u32::MAX;

pub(crate) fn ids(state: &State, input: Input<'_>, call: &EncodeOptions) -> Result<Vec<u32>> {
    let row = with_asked_padding(state, call, |options| {
        state.engine().encode_row(input, options)
    })?;
    let ids = row.into_ids();
    check_pad_id(state, call, || ids.contains(&NO_PAD_ID))?;
    Ok(ids)
}

pub(crate) fn tokens(state: &State, text: &str) -> Result<Vec<Token>> {
    let options = state.options(&EncodeOptions::default())?;
    let flat = state.engine().encode_flat(&[text.into()], &options, true)?;
    let places = flat.offsets.iter().flatten().map(|span| span.range());
    let tokens = flat.ids.into_iter().zip(places);
    Ok(tokens.map(|(id, bytes)| Token { id, bytes }).collect())
}

pub(crate) fn full(state: &State, input: Input<'_>, call: &EncodeOptions) -> Result<Encoding> {
    let encoding =
        with_asked_padding(state, call, |options| state.engine().encode(input, options))?;
    check_pad_id(state, call, || has_no_pad_id(&encoding))?;
    Ok(Encoding::new(encoding))
}

pub(crate) fn full_batch(
    state: &State,
    inputs: &[Input<'_>],
    call: &EncodeOptions,
) -> Result<Vec<Encoding>> {
    let encode = |options: &Options<'_>| state.engine().encode_batch(inputs, options);
    let encodings = with_asked_padding(state, call, encode)?;
    check_pad_id(state, call, || encodings.iter().any(has_no_pad_id))?;
    Ok(encodings.into_iter().map(Encoding::new).collect())
}

/// [`Tokenizer::encode_padded`](crate::Tokenizer::encode_padded), for texts of any width.
pub fn padded(
    state: &State,
    inputs: &[Input<'_>],
    call: &EncodeOptions,
    columns: Columns,
    interrupt: Interrupt<'_>,
) -> Result<Padded> {
    let padding = padding(state, call)?;
    let mut options = state.options(call)?;
    options.padding = padding.as_ref();
    options.interrupt = interrupt;
    let padded = state.engine().encode_padded(inputs, &options, columns)?;
    check_pad_id(state, call, || padded.ids.contains(&NO_PAD_ID.into()))?;
    Ok(padded)
}

/// Runs a call that pads only if it is asked to.
fn with_asked_padding<T>(
    state: &State,
    call: &EncodeOptions,
    encode: impl FnOnce(&Options<'_>) -> Result<T>,
) -> Result<T> {
    let is_asked = call.padding.is_some() || call.pad_to_multiple_of.is_some();
    let padding = if is_asked {
        padding(state, call)?
    } else {
        None
    };
    let mut options = state.options(call)?;
    options.padding = padding.as_ref();
    encode(&options)
}

fn padding(state: &State, call: &EncodeOptions) -> Result<Option<Padding>> {
    let id = call.pad_id.or_else(|| state.pad_id()).unwrap_or(NO_PAD_ID);
    let token = state.engine().spec().token(id).unwrap_or_default();
    state.lengths().padding(call, id, token)
}

fn check_pad_id(
    state: &State,
    call: &EncodeOptions,
    was_needed: impl FnOnce() -> bool,
) -> Result<()> {
    if call.pad_id.is_none() && state.pad_id().is_none() && was_needed() {
        return Err(Error::invalid(
            "this tokenizer has no padding token and no end token to pad with; pass pad_id, or \
             load the model's folder, whose config names them",
        ));
    }
    Ok(())
}

fn has_no_pad_id(encoding: &brisktok_core::Encoding) -> bool {
    encoding.ids().contains(&NO_PAD_ID) || encoding.overflowing().iter().any(has_no_pad_id)
}
