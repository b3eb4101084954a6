//! The text that more ids add.
//!
//! A token's text may depend on its neighbours. So the reference path decodes a short window, made
//! of the last chunk's ids (the context) and those since, and gives what that adds to the context's
//! own text. Once the text has begun, most decoders just join their tokens' bytes, and the fast
//! path does only that.

use std::borrow::Cow;
use std::mem::take;

use crate::decode::Lookup;
use crate::decode::bytes::{Ending, MAX_PARTIAL};
use crate::{Error, Result};

/// A window longer than this is cut down to about [`CONTEXT`] ids, which bounds a step's work.
const MAX_WINDOW: usize = 32;
const CONTEXT: usize = 8;

#[derive(Clone, Debug, Default)]
pub(super) struct StreamWindow {
    /// Left for the first step, which brings the tokenizer.
    prompt: Vec<u32>,
    /// None of them is unknown or skipped.
    ids: Vec<u32>,
    /// Where the context ends in `ids`.
    fresh: usize,
    /// The start of the window's text that is accounted for.
    settled: String,
    /// Whether `settled` has yet to be worked out from the context.
    is_stale: bool,
    /// Text from before the window was cut down that has not been given out yet.
    held: String,
    /// Earlier ids that have some text. They go before a context that has none, which would look
    /// like the start of a text, where a decoder drops spaces.
    anchor: Vec<u32>,
    is_mid_character: bool,
    /// Whether the text has begun, and all of the context's is out and ends in valid bytes.
    is_steady: bool,
}

/// What the fast path made of an id.
enum Joined {
    Chunk(String),
    MidCharacter,
    Undecided,
}

impl StreamWindow {
    pub fn new(prompt: Vec<u32>) -> Self {
        Self {
            prompt,
            ..Self::default()
        }
    }

    /// Takes more ids, and gives the text that they complete, if any.
    #[inline]
    pub fn advance<'a>(&mut self, lookup: Lookup<'a>, ids: &[u32]) -> Result<Option<Cow<'a, str>>> {
        if let [id] = *ids
            && self.is_steady
            && lookup.chain().is_piecewise()
        {
            // Nearly every step: one token of whole characters, lent by the table.
            if self.fresh == self.ids.len()
                && let Some(text) = lookup.whole_text(id)
            {
                self.end_chunk(id);
                return Ok(Some(text.into()));
            }
            match self.join_bytes(lookup, id)? {
                Joined::Chunk(text) => return Ok(Some(text.into())),
                Joined::MidCharacter => return Ok(None),
                Joined::Undecided => {}
            }
        }
        Ok(self.decode_window(lookup, ids)?.map(Cow::Owned))
    }

    /// Gives the text of an incomplete last character, and whatever waited for it.
    pub fn flush(&mut self, lookup: Lookup<'_>) -> Result<String> {
        if !self.is_mid_character {
            return Ok(String::new());
        }
        self.refresh(lookup)?;
        let mut text = take(&mut self.held);
        match lookup.decode(&self.ids)?.strip_prefix(&self.settled) {
            Some(added) => text += added,
            // Its bytes spoiled characters that are already out. Those stand.
            None => text += &lookup.decode(&self.ids[self.fresh..])?,
        }
        *self = Self::new(take(&mut self.anchor));
        Ok(text)
    }

    /// Makes the ids since the context, which end with `id`, the next context.
    #[inline]
    fn end_chunk(&mut self, id: u32) {
        self.ids.drain(..self.fresh);
        self.ids.push(id);
        self.fresh = self.ids.len();
        self.is_stale = true;
        self.is_mid_character = false;
    }

    fn join_bytes(&mut self, lookup: Lookup<'_>, id: u32) -> Result<Joined> {
        let mut bytes = Vec::with_capacity(16);
        for &id in self.ids[self.fresh..].iter().chain([&id]) {
            let before = bytes.len();
            lookup.push_bytes(id, &mut bytes)?;
            // It may be skipped, or end a run of fallback bytes.
            if bytes.len() == before {
                return Ok(Joined::Undecided);
            }
        }
        match String::from_utf8(bytes) {
            Ok(text) => {
                self.end_chunk(id);
                Ok(Joined::Chunk(text))
            }
            Err(error)
                if error.utf8_error().error_len().is_none() && self.ids.len() < MAX_WINDOW =>
            {
                self.ids.push(id);
                self.is_mid_character = true;
                Ok(Joined::MidCharacter)
            }
            Err(_) => Ok(Joined::Undecided),
        }
    }

    fn decode_window(&mut self, lookup: Lookup<'_>, ids: &[u32]) -> Result<Option<String>> {
        if !self.prompt.is_empty() {
            self.read_prompt(lookup)?;
        }
        let ids = decodable(lookup, ids.iter()).collect::<Result<Vec<_>>>()?;
        if ids.is_empty() {
            return Ok(None);
        }
        self.refresh(lookup)?;
        self.is_steady = false;
        if self.settled.is_empty() && !self.is_mid_character {
            self.fresh = self.ids.len();
        }
        self.ids.extend(ids);

        let (mut text, mut ending) = decode(lookup, &self.ids)?;
        if ending.any_spoiled && !text.starts_with(&self.settled) {
            // An invalid byte spoiled characters that are already out. Those stand.
            self.ids.drain(..take(&mut self.fresh));
            self.settled.clear();
            (text, ending) = decode(lookup, &self.ids)?;
        }
        self.is_mid_character = ending.partial > 0;
        let is_ready = !self.is_mid_character && self.held.len() + text.len() > self.settled.len();
        if !is_ready && self.ids.len() <= MAX_WINDOW {
            return Ok(None);
        }
        self.hold(&text)?;
        if self.anchor.is_empty() {
            self.anchor = find_anchor(lookup, &self.ids)?;
        }
        if is_ready {
            self.start_chunk(lookup, ending)?;
        }
        if self.ids.len() > MAX_WINDOW {
            self.cut_down(lookup)?;
        }
        self.is_steady = is_ready && !ending.spoiled && !self.anchor.is_empty();
        Ok(is_ready.then(|| take(&mut self.held)))
    }

    fn read_prompt(&mut self, lookup: Lookup<'_>) -> Result<()> {
        let wanted = if lookup.chain().may_trim_end() {
            usize::MAX
        } else {
            CONTEXT + MAX_PARTIAL
        };
        let last = decodable(lookup, self.prompt.iter().rev()).take(wanted);
        self.ids = last.collect::<Result<_>>()?;
        self.ids.reverse();
        self.anchor = find_anchor(lookup, &take(&mut self.prompt))?;
        self.cut_down(lookup)
    }

    /// Works out the context's text, which the fast path has no use for.
    fn refresh(&mut self, lookup: Lookup<'_>) -> Result<()> {
        if take(&mut self.is_stale) {
            let (text, _) = decode(lookup, &self.ids[..self.fresh])?;
            self.settle(lookup, text)?;
        }
        Ok(())
    }

    /// Keeps what the window's `text` adds to the settled text.
    fn hold(&mut self, text: &str) -> Result<()> {
        // vLLM knows this error by its first three words, and starts a new stream.
        let added = text.strip_prefix(&self.settled).ok_or_else(|| {
            Error::invalid(format!(
                "Invalid prefix encountered: the decoder changed {:?}, which the stream has given \
                 out, into {text:?}; this decoder can't be streamed, so use decode on all the ids",
                self.settled
            ))
        })?;
        self.held.push_str(added);
        Ok(())
    }

    /// Makes the ids of the chunk that is going out the context for the next one.
    fn start_chunk(&mut self, lookup: Lookup<'_>, ending: Ending) -> Result<()> {
        let (text, chunk_ending) = decode(lookup, &self.ids[self.fresh..])?;
        if ending.spoiled && !chunk_ending.spoiled {
            // The run of bytes goes on being spoiled, and only the old context shows it.
            self.ids.truncate(self.fresh);
            return Ok(());
        }
        self.ids.drain(..self.fresh);
        self.fresh = self.ids.len();
        self.settle(lookup, text)
    }

    /// Keeps the last few ids, and counts their whole characters as settled.
    fn cut_down(&mut self, lookup: Lookup<'_>) -> Result<()> {
        let mut start = self.ids.len().saturating_sub(CONTEXT);
        let earliest = start.saturating_sub(MAX_PARTIAL);
        let (mut text, mut ending) = decode(lookup, &self.ids[start..])?;
        // Starting inside a character would spoil a valid run of fallback bytes.
        while ending.spoiled && start > earliest {
            start -= 1;
            (text, ending) = decode(lookup, &self.ids[start..])?;
        }
        // The spaces that a decoder has trimmed so far are all still to come.
        if text.is_empty() && lookup.chain().may_trim_end() {
            start = 0;
            (text, ending) = decode(lookup, &self.ids)?;
        }
        self.ids.drain(..start);
        self.fresh = self.ids.len().saturating_sub(ending.partial);
        self.is_mid_character = ending.partial > 0;
        self.settle(lookup, text)
    }

    /// Counts a new context's `text` as given out.
    fn settle(&mut self, lookup: Lookup<'_>, text: String) -> Result<()> {
        self.settled = text;
        if self.settled.is_empty() && !self.anchor.is_empty() {
            self.ids.splice(..0, self.anchor.iter().copied());
            self.fresh += self.anchor.len();
            (self.settled, _) = decode(lookup, &self.ids[..self.fresh])?;
        }
        Ok(())
    }

    #[cfg(test)]
    pub fn unsteady(&mut self) {
        self.is_steady = false;
    }
}

/// The last few of `ids` that have some text and end in a whole character, if any do.
fn find_anchor(lookup: Lookup<'_>, ids: &[u32]) -> Result<Vec<u32>> {
    for few in ids.rchunks(CONTEXT) {
        let (text, ending) = decode(lookup, few)?;
        if !text.is_empty() && !ending.spoiled && ending.partial == 0 {
            return decodable(lookup, few.iter()).collect();
        }
    }
    Ok(Vec::new())
}

fn decodable<'a>(
    lookup: Lookup<'a>,
    ids: impl Iterator<Item = &'a u32>,
) -> impl Iterator<Item = Result<u32>> {
    ids.filter_map(move |&id| {
        let token = lookup.token(id);
        token.map(|token| token.and(Some(id))).transpose()
    })
}

fn decode(lookup: Lookup<'_>, ids: &[u32]) -> Result<(String, Ending)> {
    lookup.chain().decode_open(lookup.tokens(ids)?)
}
