//! Safe ids for a prompt that is built by hand.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::guard::{self, Markers, is_prose, is_special};
use super::render::with_render;
use super::{ChatOptions, Conversation};
use crate::{Result, Tokenizer};

pub(crate) fn encode_segments(
    tokenizer: &Tokenizer,
    segments: &[(&str, bool)],
) -> Result<Vec<u32>> {
    let options = ChatOptions::default();
    let conversation = Conversation::default().with("user", "");
    if tokenizer.metadata().chat_template().is_some()
        && let Ok(encoded) = with_render(tokenizer, &conversation, &options, |render| {
            let markers = render.template.markers(render);
            Ok(encode_with_markers(tokenizer, segments, Some(markers)))
        })
    {
        return encoded;
    }
    encode_with_markers(tokenizer, segments, None)
}

fn encode_with_markers(
    tokenizer: &Tokenizer,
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
        let token = tokenizer.engine().spec().added_tokens.get(id);
        let token = token.map_or("", |token| &token.content);
        let is_used = || markers.is_none_or(|it| it.contains(id) || trusted.contains(token));
        is_special(tokenizer, id) || (!is_prose(token) && is_used())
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
    let engine = markers.map_or(tokenizer.engine(), Markers::engine);
    Ok(guard::encode(engine, &text, &allows, false)?.ids)
}
