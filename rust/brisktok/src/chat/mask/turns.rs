//! Finds the assistant's turns in a rendered conversation, in one pass.

use std::ops::Range;

use super::format::{After, TurnFormat, TurnHeader};
use super::layout::{Anchor, MessageLayout};
use super::units::Units;
use crate::chat::conversation::Role;
use crate::chat::jinja::{Author, TracedText};
use crate::chat::render::Render;
use crate::{Error, Result};

/// The bytes of each turn after its header and prompt, in order.
pub fn find(render: &Render<'_>, text: &TracedText) -> Result<Vec<Range<usize>>> {
    let roles: Vec<_> = render.messages.iter().map(Role::of).collect();
    let Some(first) = roles.iter().position(|&role| role == Role::Assistant) else {
        return match roles.iter().position(|&role| role == Role::Unknown) {
            Some(index) => Err(refusal(index, "no message has the role \"assistant\"")),
            None => Ok(Vec::new()),
        };
    };
    let finder = TurnFinder {
        render,
        format: &*TurnFormat::of(render, Role::name_in(&render.messages[first]))?,
        units: Units(render.template.markers(render)),
        layout: MessageLayout::new(text),
        roles,
    };
    finder.turns()
}

fn refusal(message: usize, reason: &str) -> Error {
    let error = Error::unsupported(format!(
        "no assistant mask can be derived, since {reason}; correct the message, or pass a template \
         that marks the turns with {{% generation %}} blocks"
    ));
    error.at(format_args!("message {message}"))
}

struct TurnFinder<'a> {
    render: &'a Render<'a>,
    format: &'a TurnFormat,
    units: Units<'a>,
    layout: MessageLayout<'a>,
    roles: Vec<Role>,
}

/// An assistant's message, with where its header should be.
struct Turn<'a> {
    index: usize,
    after: After,
    anchors: &'a [&'a Anchor],
    /// From the words before it to its own, or to the next message's if it has none.
    lead: Range<usize>,
}

impl TurnFinder<'_> {
    fn turns(&self) -> Result<Vec<Range<usize>>> {
        let mut by_message: Vec<_> = self.layout.anchors().iter().collect();
        by_message.sort_by_key(|anchor| anchor.message);
        let turns = self.locate(&by_message);
        let prompts = After::ALL.map(|after| {
            let last = turns.iter().rfind(|turn| turn.after == after)?;
            self.prompt(last)
        });
        let mut spans = Vec::with_capacity(turns.len());
        let mut done = 0;
        for turn in &turns {
            if turn.anchors.iter().any(|it| it.source == Author::Untrusted) {
                let reason = "the assistant's message holds a tool's results";
                return Err(refusal(turn.index, reason));
            }
            let Some(mut start) = self.start(turn, done)? else {
                continue;
            };
            if let Some(prompt) = &prompts[turn.after as usize] {
                let prompted = self.units.common(prompt, &self.layout.text()[start..]);
                start += prompted.len();
            }
            // A template may put the results of a message's calls before the rest of its text.
            let mut replies = turn.anchors.iter().filter(|it| it.source == Author::Reply);
            loop {
                done = self.end(turn, start);
                spans.push(start..done);
                match replies.find(|reply| reply.bytes.start >= done) {
                    Some(reply) => start = reply.bytes.start,
                    None => break,
                }
            }
        }
        Ok(spans)
    }

    fn locate<'a>(&self, by_message: &'a [&'a Anchor]) -> Vec<Turn<'a>> {
        // Where the next words are, from each message on. System text may be put anywhere.
        let mut next_words = vec![self.layout.text().len(); self.roles.len() + 1];
        for anchor in by_message.iter().rev() {
            next_words[anchor.message] = anchor.bytes.start;
        }
        for index in (0..self.roles.len()).rev() {
            next_words[index] = match self.roles[index] {
                Role::System if next_words[index] < self.words_before(by_message, index) => {
                    next_words[index + 1]
                }
                _ => next_words[index].min(next_words[index + 1]),
            };
        }
        let mut turns = Vec::new();
        let mut after = After::Nothing;
        for (index, role) in self.roles.iter().enumerate() {
            match role {
                Role::System => {}
                Role::User | Role::Unknown => after = After::User,
                Role::Tool => after = After::Tool,
                Role::Assistant => {
                    let from = |index| by_message.partition_point(|it| it.message < index);
                    let anchors = &by_message[from(index)..from(index + 1)];
                    let end = anchors
                        .first()
                        .map_or(next_words[index], |it| it.bytes.start);
                    let before = self.layout.anchor_before(end);
                    let is_system = |it: &Anchor| self.roles[it.message] == Role::System;
                    if before.is_some_and(|it| it.message + 1 == index && is_system(it)) {
                        after = After::System;
                    }
                    turns.push(Turn {
                        index,
                        after,
                        anchors,
                        lead: before.map_or(0, |it| it.bytes.end)..end,
                    });
                    after = After::User;
                }
            }
        }
        turns
    }

    /// Where the words of the last message before this one are.
    fn words_before(&self, by_message: &[&Anchor], index: usize) -> usize {
        let earlier = &by_message[..by_message.partition_point(|it| it.message < index)];
        earlier.last().map_or(0, |anchor| anchor.bytes.start)
    }

    /// What the generation prompt fills in after the header. The conversation itself is rendered,
    /// since a message may switch reasoning off.
    fn prompt(&self, turn: &Turn<'_>) -> Option<String> {
        let prompted = Render {
            messages: &self.render.messages[..turn.index],
            add_generation_prompt: true,
            continued: None,
            ..*self.render
        };
        let text = prompted.text().ok()?;
        let layout = MessageLayout::new(&text);
        let tail = layout.anchors().last().map_or(0, |it| it.bytes.end)..text.len();
        let header = layout
            .find(&self.format.header(turn.after)?.text, tail)
            .last()?;
        Some(text.as_str()[header.end..].to_owned())
    }

    /// Where a turn starts, after its header. Nothing if the template leaves the turn out.
    fn start(&self, turn: &Turn<'_>, done: usize) -> Result<Option<usize>> {
        let lead = turn.lead.start.max(done)..turn.lead.end;
        let has_words = !turn.anchors.is_empty();
        if lead.start <= lead.end {
            let headers = [turn.after, After::User].map(|after| self.format.header(after));
            let mut headers = headers.into_iter().flatten();
            if let Some(end) = headers.find_map(|it| self.header_end(it, lead.clone(), has_words)) {
                return Ok(Some(end));
            }
            // A template may join the assistant's consecutive messages into one turn.
            if has_words && done > 0 && done >= turn.lead.start {
                let (before, after) = self.layout.text()[..lead.end].split_at(done);
                let has_ended = self.format.ends().iter().any(|end| before.ends_with(end));
                let rest = if has_ended { after.trim_start() } else { after };
                return Ok(Some(lead.end - rest.len()));
            }
        }
        match has_words {
            true => Err(refusal(
                turn.index,
                "the template gives this turn no usual header",
            )),
            false => Ok(None),
        }
    }

    fn header_end(
        &self,
        header: &TurnHeader,
        lead: Range<usize>,
        has_words: bool,
    ) -> Option<usize> {
        let text = &*header.text;
        if text.is_empty() {
            return Some(lead.start);
        }
        let mut whole = self.layout.find(text, lead.clone());
        let whole = match header.opens || !has_words {
            true => whole.next(),
            false => whole.last(),
        };
        if whole.is_some() || !has_words {
            return whole.map(|found| found.end);
        }
        let cuts = self.units.ends(text);
        let last_found = |part: &str| {
            let found = self.layout.find(part, lead.clone()).last();
            found.filter(|_| !part.trim().is_empty())
        };
        if !header.opens {
            return cuts
                .iter()
                .find_map(|&cut| Some(last_found(&text[cut..])?.end));
        }
        // The message writes the rest of the header itself, or its speaker's name is in the header.
        let start = cuts
            .iter()
            .rev()
            .find_map(|&cut| last_found(&text[..cut]))?;
        let closer = self.units.split(text).last()?;
        let mut closers = self.layout.find(closer, start.end..lead.end);
        let after_name = closers.find(|it| !self.layout.is_fixed(start.end..it.start));
        Some(after_name.unwrap_or(start).end)
    }

    /// The first marker in `window` that ends a turn.
    fn first_end(&self, window: Range<usize>) -> Option<Range<usize>> {
        let ends = self.format.ends().iter();
        let found = ends.filter_map(|end| self.layout.find(end, window.clone()).next());
        found.min_by_key(|found| found.start)
    }

    /// Where the part of a turn that starts at `start` ends.
    fn end(&self, turn: &Turn<'_>, start: usize) -> usize {
        let text = self.layout.text();
        let ahead = self.layout.anchors_from(start);
        let others = ahead.iter().find(|it| it.message != turn.index);
        let mut limit = others.map_or(text.len(), |it| it.bytes.start).max(start);
        let next_role = self.roles.get(turn.index + 1);
        // A tool's result may be empty, and then only its header tells where it is.
        if let Some(header) = self.format.tool_header()
            && next_role == Some(&Role::Tool)
            && let Some(found) = self.layout.find(header, start..limit).next()
        {
            limit = found.start;
        }
        let own = ahead.partition_point(|it| it.bytes.start < limit);

        // The header of a tool's turn may repeat the name in the call. No end marker follows that.
        let mut from = limit;
        for anchor in ahead[..own].iter().rev().map(Some).chain([None]) {
            let words_end = anchor.map_or(start, |it| it.bytes.end);
            if let Some(end) = self.first_end(words_end..from) {
                let end = self.with_closers(end, limit);
                // Otherwise what comes next may be the empty turn of a later message.
                return match next_role {
                    Some(Role::Assistant | Role::Tool) => end,
                    _ => self.with_empty_parts(end, limit),
                };
            }
            if next_role != Some(&Role::Tool) || anchor.is_some_and(|it| it.source != Author::Call)
            {
                break;
            }
            from = words_end;
        }
        let words_end = ahead[..own].last().map_or(start, |it| it.bytes.end);
        self.open_end(words_end..limit)
    }

    /// What ends one call may be followed by markers that end several, and then the turn.
    fn with_closers(&self, end: Range<usize>, limit: usize) -> usize {
        let text = self.layout.text();
        if self.format.ends_only_calls(&text[end.clone()])
            && let Some(next) = self.first_end(end.end..limit)
            && let between = &text[end.end..next.start]
            && self.units.markers(between).concat() == between
        {
            return next.end;
        }
        end.end
    }

    /// One message may make several parts, each with a header and an end, and the last no words.
    fn with_empty_parts(&self, mut end: usize, limit: usize) -> usize {
        while let Some(header) = self.format.opening_header()
            && self.layout.text()[end..limit].starts_with(header)
            && let Some(next) = self.first_end(end..limit)
        {
            end = next.end;
        }
        end
    }

    /// The end of a turn that no marker ends, given the text after its last words.
    fn open_end(&self, rest: Range<usize>) -> usize {
        let text = self.layout.text();
        let opener = self.format.opener(self.units);
        let opener = opener.or(self.format.opening_header());
        let next_header = opener.and_then(|it| self.layout.find(it, rest.clone()).next());
        let text_end = Some(rest.end).filter(|&end| end == text.len());
        if let Some(limit) = next_header.map(|it| it.start).or(text_end) {
            return rest.start + text[rest.start..limit].trim_end().len();
        }
        let closers = self.format.open_ends().iter();
        let closers = closers.filter_map(|closer| self.layout.find(closer, rest.clone()).last());
        closers.map(|closer| closer.end).max().unwrap_or(rest.start)
    }
}
