//! Made-up messages, which are rendered to see what a template does.

use super::Data;
use super::jinja::TracedText;
use super::render::{Render, call_bytes};

/// Words that no template holds, by which a call and its result are found in the text.
pub const ARGUMENT: &str = "sampleargument";
pub const FUNCTION: &str = "samplefunction";
pub const RESULT: &str = "sampleresult";

/// Some templates insist on nine letters or digits.
const CALL_ID: &str = "sample123";

/// One made-up message.
#[derive(Clone, Copy, PartialEq)]
pub enum Sample {
    System,
    User,
    /// A user's message with an image, a sound and a video.
    Media,
    Reply,
    Reasoned,
    Call,
    ToolResult,
}

/// The ways to write messages. Some templates take only one.
#[derive(Clone, Copy, Default)]
struct Style {
    has_parts: bool,
    has_text_arguments: bool,
    has_null_content: bool,
}

impl Sample {
    fn words(self) -> &'static str {
        match self {
            Self::System => "samplesystem",
            Self::User => "sampleuser",
            Self::Reply | Self::Reasoned => "samplereply",
            Self::ToolResult => RESULT,
            Self::Media | Self::Call => "",
        }
    }

    fn message(self, assistant: &str, style: Style) -> Data<'_> {
        let role = match self {
            Self::System => "system",
            Self::User | Self::Media => "user",
            Self::Reply | Self::Reasoned | Self::Call => assistant,
            Self::ToolResult => "tool",
        };
        let content = match self {
            Self::Media => {
                let part = |kind: &'static str| Data::map([("type", kind.into())]);
                Data::List(["image", "audio", "video"].map(part).into())
            }
            Self::Call if style.has_null_content => Data::Null,
            _ if style.has_parts => {
                let part = [("type", "text".into()), ("text", self.words().into())];
                Data::List(vec![Data::map(part)])
            }
            _ => self.words().into(),
        };
        let mut fields = vec![("role", role.into()), ("content", content)];
        match self {
            Self::Reasoned => fields.push(("reasoning_content", "samplereasoning".into())),
            Self::Call => fields.push(("tool_calls", Data::List(vec![call(style)]))),
            Self::ToolResult => {
                fields.extend([("tool_call_id", CALL_ID.into()), ("name", FUNCTION.into())]);
            }
            _ => {}
        }
        Data::map(fields)
    }
}

fn call(style: Style) -> Data<'static> {
    let arguments = match style.has_text_arguments {
        true => format!(r#"{{"key": "{ARGUMENT}"}}"#).into(),
        false => Data::map([("key", ARGUMENT.into())]),
    };
    let function = Data::map([("name", FUNCTION.into()), ("arguments", arguments)]);
    Data::map([
        ("id", CALL_ID.into()),
        ("type", "function".into()),
        ("function", function),
    ])
}

pub fn tools() -> Data<'static> {
    let key = Data::map([("type", "string".into()), ("description", "A key".into())]);
    let parameters = Data::map([
        ("type", "object".into()),
        ("properties", Data::map([("key", key)])),
        ("required", Data::List(vec!["key".into()])),
    ]);
    let function = Data::map([
        ("name", "sampletool".into()),
        ("description", "A tool".into()),
        ("parameters", parameters),
    ]);
    let tool = Data::map([("type", "function".into()), ("function", function)]);
    Data::List(vec![tool])
}

pub fn documents() -> Data<'static> {
    let document = [("title", "A title".into()), ("text", "A text".into())];
    Data::List(vec![Data::map(document)])
}

/// The text of some samples in place of the messages, unless the template refuses them.
/// `assistant` is the name of that role.
pub(super) fn sample(
    render: &Render<'_>,
    samples: &[Sample],
    assistant: &str,
    prompted: bool,
) -> Option<TracedText> {
    let with = |style| {
        let message = |sample: &Sample| sample.message(assistant, style);
        let changed = Render {
            messages: &samples.iter().map(message).collect::<Vec<_>>(),
            add_generation_prompt: prompted,
            continued: None,
            ..*render
        };
        changed.text().ok()
    };
    let written = |has_parts| {
        let plain = Style {
            has_parts,
            ..Style::default()
        };
        if !samples.contains(&Sample::Call) {
            return with(plain);
        }
        let styles = (0..4).map(|number| Style {
            has_parts,
            has_text_arguments: number % 2 == 1,
            has_null_content: number >= 2,
        });
        let shows_call = |text: &TracedText| call_bytes(text) > 0;
        styles
            .filter_map(with)
            .find(shows_call)
            .or_else(|| with(plain))
    };
    let shown = |text: &Option<TracedText>| {
        let text = text.as_ref()?.as_str();
        let found = samples.iter().filter(|it| text.contains(it.words()));
        Some(found.count())
    };
    let of_strings = written(false);
    if shown(&of_strings) == Some(samples.len()) {
        return of_strings;
    }
    // Many vision models' templates read only content parts, and drop or refuse a string.
    let of_parts = written(true);
    match shown(&of_parts) > shown(&of_strings) {
        true => of_parts,
        false => of_strings,
    }
}
