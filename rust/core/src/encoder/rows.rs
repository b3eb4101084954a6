//! The ids of many texts in one go, so that their hard words are settled together.

use super::part::with_scratch;
use super::{Encoder, Tokens};
use crate::text::rewrite::check_size;
use crate::threads::JOB_BYTES;
use crate::{Result, Text};

impl Encoder {
    /// Appends each text's ids between those of `before` and `after`, and each row's length.
    /// After an error, some of the rows before the one at fault may be missing.
    pub fn encode_rows(
        &self,
        texts: &[Text<'_>],
        (before, after): (&[u32], &[u32]),
        split_special_tokens: bool,
        (out, lengths): (&mut Tokens, &mut Vec<i64>),
    ) -> Result<()> {
        with_scratch(|scratch| {
            let mut row_start = out.ids.len();
            for &text in texts {
                check_size(text.len())?;
                self.words.add_ids(before, &mut scratch.words, out)?;
                self.for_each_part((text, JOB_BYTES), scratch, |part, continues, scratch| {
                    self.queue_part(part, continues, split_special_tokens, scratch, out)
                })?;
                self.words.add_ids(after, &mut scratch.words, out)?;
                self.words.end_row(&mut scratch.words, out);
            }
            self.words.flush::<false>(&mut scratch.words, out)?;
            let ends = scratch.words.queue.row_ends.iter();
            lengths.extend(ends.map(|&end| (end - std::mem::replace(&mut row_start, end)) as i64));
            Ok(())
        })
    }
}
