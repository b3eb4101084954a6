//! Safe ids for a prompt that is built by hand.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::guard::{self, Markers, is_prose, is_special};
use super::{ChatOptions, Conversation};
use crate::{Result, Tokenizer};

impl Tokenizer {
    /// The ids of a prompt that is built by hand, from pieces of text that are each trusted or not.
    ///
    /// The pieces are encoded as one text, with no special tokens added. Only trusted text makes
    /// control tokens: special tokens, and the added tokens that the model's chat template or a
    /// trusted piece uses as markup. With no template, every added token counts as markup unless it
    /// is only words or whitespace.
    ///
    /// ```no_run
    /// # let tokenizer = brisktok::Tokenizer::load("")?;
    /// # let question = "";
    /// let ids = tokenizer.encode_segments(&[("<|user|>", true), (question, false)])?;
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn encode_segments(&self, segments: &[(&str, bool)]) -> Result<Vec<u32>> {
        let options = ChatOptions::default();
        if self.metadata().chat_template().is_none() || self.check_chat(&options).is_err() {
            return self.encode_with_markers(segments, None);
        }
        self.with_render(
            &Conversation::default().with("user", ""),
            &options,
            |render| self.encode_with_markers(segments, Some(render.template.markers(render))),
        )
    }

    fn encode_with_markers(
        &self,
        segments: &[(&str, bool)],
        markers: Option<&Markers>,
    ) -> Result<Vec<u32>> {
        let mut text = String::new();
        let mut trusted = String::new();
        let mut untrusted = Vec::new();
        for &(segment, is_trusted) in segments {
            if is_trusted {
                trusted.push_str(segment);
            } else if !segment.is_empty() {
                untrusted.push(text.len()..text.len() + segment.len());
            }
            text.push_str(segment);
        }
        let is_control = |id: u32| {
            let token = self.engine().spec().added_tokens.get(id);
            let token = token.map_or("", |token| &token.content);
            let is_used = || markers.is_none_or(|it| it.contains(id) || trusted.contains(token));
            is_special(self, id) || (!is_prose(token) && is_used())
        };
        // Remembered, or each match would search the trusted text again.
        let verdicts = Mutex::new(HashMap::new());
        let allows = |id: u32, matched: Range<usize>| {
            let next = untrusted.partition_point(|it| it.end <= matched.start);
            untrusted.get(next).is_none_or(|it| it.start >= matched.end) || {
                let mut verdicts = verdicts.lock().unwrap_or_else(PoisonError::into_inner);
                !*verdicts.entry(id).or_insert_with(|| is_control(id))
            }
        };
        let engine = markers.map_or(self.engine(), Markers::engine);
        Ok(guard::encode(engine, &text, &allows, false)?.ids)
    }
}
