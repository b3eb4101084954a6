//! The ids of many texts in one go, so that their hard words are settled together.

use super::part::with_scratch;
use super::{Encoder, Tokens};
use crate::text::rewrite::check_size;
use crate::threads::JOB_BYTES;
use crate::{Result, Text};

impl Encoder {
    /// Appends each text's ids with those of `frame` before and after them, and each row's length.
    /// After an error, some of the rows before the one at fault may be missing.
    pub fn encode_rows(
        &self,
        texts: &[Text<'_>],
        frame: (&[u32], &[u32]),
        split_special_tokens: bool,
        (out, lengths): (&mut Tokens, &mut Vec<i64>),
    ) -> Result<()> {
        with_scratch(|scratch| {
            let mut row_start = out.ids.len();
            scratch.words.reset();
            for &text in texts {
                check_size(text.len())?;
                frame
                    .0
                    .iter()
                    .try_for_each(|&id| self.words.add_id(id, &mut scratch.words, out))?;
                let mut start = 0;
                while start < text.len() {
                    let end = self.part_end(text, start, JOB_BYTES, scratch);
                    self.queue_part(
                        text.slice(start..end),
                        start > 0,
                        split_special_tokens,
                        scratch,
                        out,
                    )?;
                    start = end;
                }
                frame
                    .1
                    .iter()
                    .try_for_each(|&id| self.words.add_id(id, &mut scratch.words, out))?;
                self.words.end_row(&mut scratch.words, out);
            }
            self.words.flush::<false>(&mut scratch.words, out)?;
            let ends = scratch.words.queue.row_ends.iter();
            lengths.extend(ends.map(|&end| (end - std::mem::replace(&mut row_start, end)) as i64));
            Ok(())
        })
    }
}
