//! Learns from made-up conversations how a template opens and ends the assistant's turns.

use std::sync::Arc;

use super::layout::MessageLayout;
use super::units::Units;
use crate::Result;
use crate::chat::jinja::TracedText;
use crate::chat::render::Render;
use crate::chat::samples::{self, ARGUMENT, FUNCTION, RESULT, Sample};

/// What an assistant's turn comes after.
#[derive(Clone, Copy, PartialEq)]
pub enum After {
    Nothing,
    System,
    User,
    Tool,
}

impl After {
    pub const ALL: [Self; 4] = [Self::Nothing, Self::System, Self::User, Self::Tool];

    fn samples(self) -> &'static [Sample] {
        match self {
            Self::Nothing => &[],
            Self::System => &[Sample::System],
            Self::User => &[Sample::User],
            Self::Tool => &[Sample::User, Sample::Call, Sample::ToolResult],
        }
    }
}

/// The text that comes just before whatever the model generates.
#[derive(Clone)]
pub struct TurnHeader {
    pub text: String,
    /// Whether it opens the turn, as `<|assistant|>` does, so that its start is what counts.
    /// Otherwise it closes the turn before, as `[/INST]` does, and its end is what counts.
    pub opens: bool,
}

/// How a template writes the assistant's turns.
#[derive(Default)]
pub struct TurnFormat {
    headers: [Option<TurnHeader>; 4],
    /// Those after text come first.
    ends: Vec<String>,
    text_ends: usize,
    /// What a turn that has no end of its own finishes with, such as `</tool_call>`.
    open_ends: Vec<String>,
    tool_header: Option<String>,
}

impl TurnFormat {
    /// `assistant` is that role's name in the conversation.
    pub fn of(render: &Render<'_>, assistant: &str) -> Result<Arc<Self>> {
        let extras = [render.tools.is_some(), render.documents.is_some()];
        let key = format!("{assistant} {extras:?} {:?}", render.variables);
        render.template.turn_formats().get_or_make(&key, || {
            let tools = samples::tools();
            let documents = samples::documents();
            let probe = FormatProbe {
                render: Render {
                    tools: render.tools.and(Some(&tools)),
                    documents: render.documents.and(Some(&documents)),
                    ..*render
                },
                assistant,
                units: Units(render.template.markers(render)),
            };
            Ok(probe.format())
        })
    }

    pub fn header(&self, after: After) -> Option<&TurnHeader> {
        self.headers[after as usize].as_ref()
    }

    /// The header after a user's turn, if it opens the assistant's.
    pub fn opening_header(&self) -> Option<&str> {
        let header = self.header(After::User)?;
        header.opens.then_some(&header.text)
    }

    /// The marker that the header starts with, which often opens the other roles' turns too.
    pub fn opener(&self, units: Units<'_>) -> Option<&str> {
        units.leading_marker(self.opening_header()?)
    }

    /// The markers that end a turn, after text or after calls.
    pub fn ends(&self) -> &[String] {
        &self.ends
    }

    pub fn ends_only_calls(&self, marker: &str) -> bool {
        self.ends[self.text_ends..].iter().any(|end| end == marker)
    }

    /// How a tool's turn starts, if that is unlike anything in the assistant's.
    pub fn tool_header(&self) -> Option<&str> {
        self.tool_header.as_deref()
    }

    pub fn open_ends(&self) -> &[String] {
        &self.open_ends
    }
}

struct FormatProbe<'a> {
    render: Render<'a>,
    assistant: &'a str,
    units: Units<'a>,
}

/// What follows a turn's last words.
#[derive(Default)]
struct TurnEnding {
    /// Up to the next turn's first words.
    before_next: String,
    /// When the conversation ends there.
    at_last: String,
}

impl FormatProbe<'_> {
    fn text(&self, samples: &[Sample], prompted: bool) -> Option<TracedText> {
        samples::sample(&self.render, samples, self.assistant, prompted)
    }

    /// What the template writes after the last message.
    fn tail(&self, samples: &[Sample], prompted: bool) -> Option<String> {
        let text = self.text(samples, prompted)?;
        Some(MessageLayout::new(&text).framing_before(text.len()).into())
    }

    /// What the template writes between `before` and the first words of `rest`.
    fn gap(&self, before: &[Sample], rest: &[Sample]) -> Option<String> {
        let text = self.text(&[before, rest].concat(), false)?;
        let layout = MessageLayout::new(&text);
        let mut anchors = layout.anchors().iter();
        let first = anchors.find(|it| it.message == before.len())?;
        let previous = layout.anchor_before(first.bytes.start);
        let is_shown = previous.is_some_and(|it| it.message + 1 == before.len());
        let gap = layout.framing_before(first.bytes.start);
        (is_shown || before.is_empty()).then(|| gap.to_owned())
    }

    fn format(&self) -> TurnFormat {
        let after_user = self.header(After::User, None);
        let mut format = TurnFormat {
            headers: After::ALL.map(|after| match after {
                After::User => after_user.clone(),
                _ => self.header(after, after_user.as_ref()),
            }),
            ..TurnFormat::default()
        };
        self.learn_ends(&mut format);
        format
    }

    fn header(&self, after: After, usual: Option<&TurnHeader>) -> Option<TurnHeader> {
        use Sample::*;
        let before = after.samples();
        let turns = [&[Reply][..], &[Reply, User], &[Reasoned], &[Call]].into_iter();
        let gaps: Vec<_> = turns.filter_map(|turn| self.gap(before, turn)).collect();
        let shared = gaps.iter().map(String::as_str);
        let shared = shared.reduce(|shared, gap| self.units.common(shared, gap))?;
        let bare = self.tail(before, false).unwrap_or_default();
        let prompted = self.tail(before, true).unwrap_or_default();

        // As much of the generation prompt as every kind of turn has.
        let prompt = prompted[self.units.common(&prompted, &bare).len()..].trim_start();
        let usual = usual.filter(|usual| usual.opens);
        let starts = self.units.ends(prompt).into_iter().rev();
        let mut openers = starts
            .map(|end| &prompt[..end])
            .chain(usual.map(|it| &*it.text));
        if let Some(text) = openers.find(|opener| gaps.iter().all(|gap| gap.contains(opener))) {
            return Some(TurnHeader {
                text: text.to_owned(),
                opens: true,
            });
        }
        // A template with no generation prompt still has headers: all that its turns start with.
        let only_closes = || {
            let before_user = self.gap(before, &[User]);
            usual.is_none() && before_user.is_none_or(|gap| gap.starts_with(bare.trim_end()))
        };
        // But if only spaces follow the prompt, as in `[/INST] Yes`, the model writes those.
        let lacks_prompt = prompt.is_empty() && shared.trim_end() != bare.trim_end();
        let text = match after == After::Nothing || (lacks_prompt && only_closes()) {
            true => shared,
            false => self.common_but_for_spaces(shared, &prompted),
        };
        Some(TurnHeader {
            text: text.to_owned(),
            opens: false,
        })
    }

    /// Templates often space their last turn differently.
    fn common_but_for_spaces<'t>(&self, text: &'t str, other: &str) -> &'t str {
        let is_blank = |unit: &str| unit.trim().is_empty();
        let mut others = self.units.split(other).peekable();
        let mut shared = 0;
        let mut read = 0;
        for unit in self.units.split(text) {
            read += unit.len();
            let is_extra_space = |other: &&str| is_blank(other) && !is_blank(unit);
            while others.next_if(is_extra_space).is_some() {}
            if others.next_if_eq(&unit).is_some() {
                shared = read;
            } else if !is_blank(unit) {
                break;
            }
        }
        &text[..shared]
    }

    fn after_call(&self) -> Option<TurnEnding> {
        let after_arguments = |samples: &[Sample]| {
            let text = self.text(samples, false)?.into_string();
            let (_, rest) = text.split_once(ARGUMENT).or(text.split_once(FUNCTION))?;
            rest.split(RESULT).next().map(str::to_owned)
        };
        Some(TurnEnding {
            before_next: after_arguments(After::Tool.samples()).unwrap_or_default(),
            at_last: after_arguments(&[Sample::User, Sample::Call])?,
        })
    }

    fn learn_ends(&self, format: &mut TurnFormat) {
        let exchange = [Sample::User, Sample::Reply];
        let after_text = TurnEnding {
            before_next: self.gap(&exchange, &[Sample::User]).unwrap_or_default(),
            at_last: self.tail(&exchange, false).unwrap_or_default(),
        };
        let engine = self.render.tokenizer.engine();
        let stop_ids = self.render.tokenizer.metadata().stop_ids.iter();
        let stops = stop_ids.filter_map(|&id| engine.id_to_token(id).ok().flatten());
        let variables = self.render.variables.iter();
        let eos = variables.filter_map(|(name, it)| it.as_str().filter(|_| *name == "eos_token"));
        let eos = eos.chain(self.render.tokenizer.metadata().eos_token.as_deref());
        let stops: Vec<_> = stops.chain(eos).filter(|stop| !stop.is_empty()).collect();

        // Then a turn is only ended by the next one's marker, as in GLM.
        let is_open = after_text.at_last.trim().is_empty() && self.opens_like_any_turn(&after_text);
        self.learn_end(&after_text, &stops, is_open, format);
        format.text_ends = format.ends.len();
        if let Some(after_call) = self.after_call() {
            self.learn_end(&after_call, &stops, is_open, format);
            format.tool_header = self.tool_header(&after_call.before_next, format);
        }
    }

    fn tool_header(&self, after_call: &str, format: &TurnFormat) -> Option<String> {
        let ends: Vec<_> = format.ends.iter().map(String::as_str).collect();
        let (_, rest) = after_call.split_once(earliest(after_call, &ends)?)?;
        let header = rest.split(FUNCTION).next()?.trim_start();
        let is_distinct = header.starts_with(format.opener(self.units)?)
            && !format.header(After::User)?.text.starts_with(header);
        is_distinct.then(|| header.to_owned())
    }

    fn learn_end(
        &self,
        ending: &TurnEnding,
        stops: &[&str],
        is_open: bool,
        format: &mut TurnFormat,
    ) {
        // Some templates add a turn of their own at the end.
        let at_last = self.without_prompt(&ending.at_last);
        let extra_turn = format.opener(self.units).and_then(|it| at_last.find(it));
        let at_last = &at_last[..extra_turn.unwrap_or(at_last.len())];
        let closing = self.common_but_for_spaces(&ending.before_next, at_last);
        let next = ending.before_next[closing.len()..].trim_start();
        let next_marker = self.units.leading_marker(next);
        let learned = format.ends.clone();
        let mut known: Vec<_> = learned.iter().map(String::as_str).collect();
        known.extend(stops);
        let end = earliest(&ending.before_next, &known)
            .or_else(|| self.last_marker(closing).filter(|_| !is_open))
            .or(next_marker)
            .or_else(|| self.last_marker(closing))
            .or(Some(&*ending.before_next).filter(|gap| gap.trim().is_empty() && !gap.is_empty()));
        // The last turn may end differently, as gpt-oss's does.
        let last_end = match earliest(at_last, &known) {
            _ if end.is_some_and(|end| at_last.contains(end)) => None,
            None if !is_open => self.last_marker(at_last),
            stop => stop,
        };
        let last_end = last_end.filter(|last_end| !closing.contains(last_end));
        let new = [end, last_end].into_iter().flatten().map(str::to_owned);
        format.ends.extend(new.filter(|end| !learned.contains(end)));
        format
            .open_ends
            .extend(self.last_marker(at_last).map(str::to_owned));
    }

    /// Whether all that comes between a reply and the next user's words also comes before the first
    /// user's, so that none of it is the reply's own end.
    fn opens_like_any_turn(&self, after_text: &TurnEnding) -> bool {
        let first = self.gap(&[], &[Sample::User]).unwrap_or_default();
        first.ends_with(after_text.before_next.trim_start())
    }

    /// Some templates end every conversation with a generation prompt, asked for or not.
    fn without_prompt<'t>(&self, tail: &'t str) -> &'t str {
        let after_user = self.tail(&[Sample::User], false).unwrap_or_default();
        let header = self.unasked_header(&after_user);
        if let Some(ending) = header.and_then(|header| tail.strip_suffix(header)) {
            return ending;
        }
        let before_user = self.gap(&[Sample::User], &[Sample::User]);
        let closing = match &before_user {
            Some(gap) => self.units.markers(self.units.common(&after_user, gap)),
            None => Vec::new(),
        };
        let is_always_prompted = self.tail(&[Sample::User], true).as_ref() == Some(&after_user);
        let found = closing
            .first()
            .and_then(|end| Some(tail.find(end)? + end.len()));
        &tail[..found.filter(|_| is_always_prompted).unwrap_or(tail.len())]
    }

    /// What follows the end of a user's last turn, if that opens a reply and no user's turn.
    fn unasked_header<'t>(&self, after_user: &'t str) -> Option<&'t str> {
        use Sample::*;
        let (_, header) = after_user.split_once(self.units.markers(after_user).first()?)?;
        let opens_reply = self.gap(&[User], &[Reply])?.starts_with(after_user);
        let opens_user = self.gap(&[User, Reply], &[User])?.contains(header.trim());
        (opens_reply && !opens_user).then_some(header)
    }

    /// The marker that some closing text ends with, or all of it if it has none.
    fn last_marker<'t>(&self, closing: &'t str) -> Option<&'t str> {
        let whole = match closing.trim() {
            "" => closing,
            trimmed => trimmed,
        };
        let marker = self.units.markers(closing).pop();
        marker.or(Some(whole).filter(|whole| !whole.is_empty()))
    }
}

/// Which of `wanted` comes first in `text`.
fn earliest<'w>(text: &str, wanted: &[&'w str]) -> Option<&'w str> {
    let found = wanted.iter().filter_map(|&it| Some((text.find(it)?, it)));
    found.min().map(|(_, first)| first)
}
