//! Decoding ids as they come.
//!
//! A token's text may depend on its neighbours. So each step decodes a short window, made of the
//! ids of the last chunk and those since, and gives what that adds to the last chunk's own text.

use super::bytes::{Ending, MAX_PARTIAL};
use super::{Decodes, Lookup};
use crate::{Error, Result};

/// A window longer than this is cut down to about [`CONTEXT`] ids, which bounds a step's work.
const MAX_WINDOW: usize = 32;
const CONTEXT: usize = 8;

/// Turns ids into text step by step, never giving half a character.
#[derive(Clone, Debug)]
pub struct DecodeStream {
    skip_special_tokens: bool,
    /// Left for the first step, which brings the tokenizer.
    prompt: Vec<u32>,
    /// Holds no id that is unknown or skipped.
    window: Vec<u32>,
    /// Where the ids of the next chunk start in the window.
    fresh: usize,
    /// The start of the window's text that is accounted for.
    settled: String,
    /// Text from before the window was cut down that has not been given out yet.
    held: String,
    is_mid_character: bool,
}

impl DecodeStream {
    /// A stream that goes on from `prompt`, whose own text is never given out.
    pub fn new(prompt: Vec<u32>, skip_special_tokens: bool) -> Self {
        Self {
            skip_special_tokens,
            prompt,
            window: Vec::new(),
            fresh: 0,
            settled: String::new(),
            held: String::new(),
            is_mid_character: false,
        }
    }

    pub(crate) fn advance(
        &mut self,
        tokenizer: &dyn Decodes,
        ids: &[u32],
    ) -> Result<Option<String>> {
        let lookup = Lookup {
            tokenizer,
            skip_special: self.skip_special_tokens,
        };
        if !self.prompt.is_empty() {
            let last = decodable(lookup, self.prompt.iter().rev()).take(CONTEXT + MAX_PARTIAL);
            self.window = last.collect::<Result<_>>()?;
            self.window.reverse();
            self.prompt = Vec::new();
            self.cut_down(lookup)?;
        }
        let before = self.window.len();
        if self.settled.is_empty() && !self.is_mid_character {
            self.fresh = before;
        }
        for id in decodable(lookup, ids.iter()) {
            self.window.push(id?);
        }
        if self.window.len() == before {
            return Ok(None);
        }

        let (mut text, mut ending) = decode(lookup, &self.window)?;
        if ending.any_spoiled && !text.starts_with(&self.settled) {
            // An invalid byte spoiled characters that are already out. Those stand.
            self.window.drain(..self.fresh);
            (self.fresh, self.settled) = (0, String::new());
            (text, ending) = decode(lookup, &self.window)?;
        }
        self.is_mid_character = ending.partial > 0;
        let is_ready = !self.is_mid_character && self.held.len() + text.len() > self.settled.len();
        if !is_ready && self.window.len() <= MAX_WINDOW {
            return Ok(None);
        }
        self.hold(text)?;
        if is_ready {
            self.start_chunk(lookup, ending)?;
        }
        if self.window.len() > MAX_WINDOW {
            self.cut_down(lookup)?;
        }
        Ok(is_ready.then(|| std::mem::take(&mut self.held)))
    }

    /// Keeps what the window's `text` adds to the settled text.
    fn hold(&mut self, text: String) -> Result<()> {
        let added = text.strip_prefix(&self.settled).ok_or_else(|| {
            Error::invalid(format!(
                "Invalid prefix: the decoder changed {:?}, which the stream has given out, into \
                 {text:?}; this decoder can't be streamed, so use decode on all the ids",
                self.settled
            ))
        })?;
        self.held.push_str(added);
        Ok(())
    }

    /// Makes the ids of the chunk that is going out the context for the next one.
    fn start_chunk(&mut self, lookup: Lookup<'_>, ending: Ending) -> Result<()> {
        let (text, chunk_ending) = decode(lookup, &self.window[self.fresh..])?;
        if ending.spoiled && !chunk_ending.spoiled {
            // The run of bytes goes on being spoiled, and only the old context shows it.
            self.window.truncate(self.fresh);
        } else {
            self.window.drain(..self.fresh);
            (self.fresh, self.settled) = (self.window.len(), text);
        }
        Ok(())
    }

    /// Keeps the last few ids, and counts their whole characters as settled.
    fn cut_down(&mut self, lookup: Lookup<'_>) -> Result<()> {
        let mut start = self.window.len().saturating_sub(CONTEXT);
        let earliest = start.saturating_sub(MAX_PARTIAL);
        let (mut text, mut ending) = decode(lookup, &self.window[start..])?;
        // Starting inside a character would spoil a valid run of fallback bytes.
        while ending.spoiled && start > earliest {
            start -= 1;
            (text, ending) = decode(lookup, &self.window[start..])?;
        }
        self.window.drain(..start);
        self.fresh = self.window.len().saturating_sub(ending.partial);
        (self.settled, self.is_mid_character) = (text, ending.partial > 0);
        Ok(())
    }
}

fn decodable<'a>(
    lookup: Lookup<'a>,
    ids: impl Iterator<Item = &'a u32>,
) -> impl Iterator<Item = Result<u32>> {
    ids.filter_map(move |&id| {
        lookup
            .token(id)
            .map(|token| token.and(Some(id)))
            .transpose()
    })
}

fn decode(lookup: Lookup<'_>, ids: &[u32]) -> Result<(String, Ending)> {
    lookup
        .tokenizer
        .compiled_decoder()?
        .chain
        .decode_open(lookup.tokens(ids)?)
}
