//! An encoding that holds only ids, and encodes its input again if it is asked for more.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use brisktok::internals::spec::{Direction, PadLength, Padding};
use brisktok::internals::{self, Input, Options, Row, Span};
use pyo3::prelude::*;

use crate::input::HeldInput;
use crate::snapshot::Snapshot;

/// The options of a call of the `tokenizers` API.
#[inline]
pub fn stored_options(tokenizer: &Snapshot, add_special_tokens: bool) -> Options<'_> {
    let mut options = tokenizer.options();
    options.add_special_tokens = add_special_tokens;
    options
}

/// A row, and all that is needed to work out its details.
pub struct LazyEncoding {
    row: Row,
    tokenizer: Arc<Snapshot>,
    input: HeldInput,
    add_special_tokens: bool,
    without_overflow: OnceLock<Box<internals::Encoding>>,
    whole: OnceLock<Box<internals::Encoding>>,
}

impl LazyEncoding {
    #[inline]
    pub fn new(
        row: Row,
        tokenizer: Arc<Snapshot>,
        input: HeldInput,
        add_special_tokens: bool,
    ) -> Self {
        Self {
            row,
            tokenizer,
            input,
            add_special_tokens,
            without_overflow: OnceLock::new(),
            whole: OnceLock::new(),
        }
    }

    #[inline]
    pub fn row(&self) -> &Row {
        &self.row
    }

    pub fn may_overflow(&self) -> bool {
        self.tokenizer.spec().truncation.is_some()
    }

    pub fn details(&self, py: Python<'_>, needs_overflow: bool) -> PyResult<&internals::Encoding> {
        let tokenizer = &self.tokenizer;
        let is_whole = needs_overflow || !self.may_overflow();
        let kept = match is_whole {
            true => &self.whole,
            false => &self.without_overflow,
        };
        if let Some(encoding) = self.whole.get().or(kept.get()) {
            return Ok(encoding);
        }
        let encoding = self.encode_again(py, |input, options| match is_whole {
            true => tokenizer.encode(input, options),
            false => tokenizer.encode_without_overflow(input, options),
        })?;
        Ok(kept.get_or_init(|| Box::new(encoding)))
    }

    /// Word numbers need all the text that is cut off on the left. Offsets alone don't.
    pub fn spans(&self, py: Python<'_>) -> PyResult<Cow<'_, [Span]>> {
        let truncation = self.tokenizer.spec().truncation;
        let cuts_left =
            truncation.is_some_and(|truncation| truncation.direction == Direction::Left);
        if cuts_left && self.whole.get().or(self.without_overflow.get()).is_none() {
            let spans = self.encode_again(py, |input, options| {
                self.tokenizer.encode_offsets(input, options)
            });
            return spans.map(Cow::Owned);
        }
        Ok(self.details(py, false)?.offsets().into())
    }

    /// Runs `encode` with the options that gave the row, padded as it was in its batch.
    fn encode_again<T: Send>(
        &self,
        py: Python<'_>,
        encode: impl Send + FnOnce(Input<'_>, &Options<'_>) -> brisktok::Result<T>,
    ) -> PyResult<T> {
        let tokenizer = &self.tokenizer;
        let input = self.input.get();
        let padding = tokenizer.spec().padding.clone().map(|padding| Padding {
            length: PadLength::Fixed(self.row.pad_target()),
            pad_to_multiple_of: None,
            ..padding
        });
        let mut options = stored_options(tokenizer, self.add_special_tokens);
        options.padding = padding.as_ref();
        tokenizer.run_with(py, input.size(), options, |it| encode(input, it))
    }
}
