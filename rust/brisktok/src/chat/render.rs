//! One conversation through its template.

use super::context::{self, CONTINUE_HERE, Fill};
use super::conversation::not_messages;
use super::jinja::{self, Author, Origin, RenderBudget, Str, TracedText, Value, is_space};
use super::template::ChatTemplate;
use super::{ChatOptions, Conversation, Data};
use crate::{Error, Result, Tokenizer};

/// What any render may spend, however small its input: about a tenth of a second.
const BASE_BUDGET: RenderBudget = RenderBudget {
    steps: 20_000_000,
    bytes: 64 << 20,
};

/// Everything that a render depends on. Masks and markers are learned by changing parts of it.
#[derive(Clone, Copy)]
pub(super) struct Render<'a> {
    pub tokenizer: &'a Tokenizer,
    pub template: &'a ChatTemplate,
    pub messages: &'a [Data<'a>],
    pub tools: Option<&'a Data<'a>>,
    pub documents: Option<&'a Data<'a>>,
    pub variables: &'a [(&'a str, Data<'a>)],
    pub add_generation_prompt: bool,
    pub continued: Option<&'a str>,
}

pub(crate) fn render_chat(
    tokenizer: &Tokenizer,
    conversation: &Conversation<'_>,
    options: &ChatOptions<'_>,
) -> Result<String> {
    with_render(tokenizer, conversation, options, |render| {
        render.text().map(TracedText::into_string)
    })
}

pub(crate) fn check_chat(tokenizer: &Tokenizer, options: &ChatOptions<'_>) -> Result<()> {
    let conversation = Conversation::default().with("user", "");
    with_render(tokenizer, &conversation, options, |_| Ok(()))
}

pub(super) fn with_render<T>(
    tokenizer: &Tokenizer,
    conversation: &Conversation<'_>,
    options: &ChatOptions<'_>,
    work: impl FnOnce(&Render<'_>) -> Result<T>,
) -> Result<T> {
    let tools = conversation.tools.as_ref().or(options.tools.as_ref());
    let templates = tokenizer.state().chat_templates();
    let template = templates.choose(tokenizer.metadata(), options.template, tools.is_some())?;
    let documents = conversation.documents.as_ref();
    let render = Render {
        tokenizer,
        template: &template,
        messages: &conversation.messages,
        tools,
        documents: documents.or(options.documents.as_ref()),
        variables: &options.variables,
        add_generation_prompt: options.add_generation_prompt,
        continued: options.continue_final_message,
    };
    render.check()?;
    work(&render)
}

impl<'a> Render<'a> {
    fn check(&self) -> Result<()> {
        let is_map = |data: &Data<'_>| matches!(data, Data::Map(_));
        if self.messages.is_empty() {
            return Err(not_messages());
        }
        if let Some(place) = self.messages.iter().position(|message| !is_map(message)) {
            let error = Error::invalid("a message is a dict with a role and content");
            return Err(error.at(format_args!("message {place}")));
        }
        let is_list_of_maps =
            |data: &Data<'_>| data.items().is_some_and(|all| all.iter().all(is_map));
        if !self.tools.is_none_or(is_list_of_maps) {
            return Err(Error::invalid(
                "tools must be a list of JSON schemas, each a dict",
            ));
        }
        if self.continued.is_some() && self.add_generation_prompt {
            return Err(Error::invalid(
                "pass continue_final_message or add_generation_prompt, not both",
            ));
        }
        Ok(())
    }

    /// Null content is left out, as transformers does. If that fails or prints None, it is empty.
    pub fn text(&self) -> Result<TracedText> {
        let outcome = self.filled(Fill::Nothing);
        let needs_content = match &outcome {
            Ok(text) => self.messages.iter().any(context::has_null_content) && nones(text) > 0,
            Err(_) => self.messages.iter().any(context::lacks_content),
        };
        if !needs_content {
            return outcome;
        }
        match (outcome, self.with_empty_content()) {
            (Ok(text), Ok(other)) if nones(&other) < nones(&text) => Ok(other),
            (Ok(text), _) => Ok(text),
            (Err(_), other) => other,
        }
    }

    /// Some templates, such as DeepSeek's, write tool calls only if the content is None itself.
    fn with_empty_content(&self) -> Result<TracedText> {
        match (self.filled(Fill::Empty), self.filled(Fill::Null)) {
            (Ok(empty), Ok(null))
                if call_bytes(&null) > call_bytes(&empty) && nones(&null) <= nones(&empty) =>
            {
                Ok(null)
            }
            (Err(_), Ok(null)) => Ok(null),
            (empty, _) => empty,
        }
    }

    fn filled(&self, fill: Fill) -> Result<TracedText> {
        let variables = self.variables.iter().map(|(_, value)| value);
        let all = self.messages.iter().chain(self.tools).chain(self.documents);
        let size: usize = all.chain(variables).map(Data::size).sum();
        // Real templates search all the messages for each one, or copy all their text for each.
        let steps_per_byte = 64 + self.messages.len() / 4;
        let budget = RenderBudget {
            steps: size
                .saturating_mul(steps_per_byte)
                .saturating_add(BASE_BUDGET.steps),
            bytes: size.saturating_mul(256).saturating_add(BASE_BUDGET.bytes),
        };
        budget.open();

        let messages = context::messages(self.messages, fill, self.continued)?;
        let lookup = |name: &str| match name {
            "messages" => Ok(Some(messages.clone())),
            _ => self.variable(name),
        };
        let mut text = TracedText::default();
        text.reserve(size)?;
        jinja::render(self.template.program(), lookup, &mut text)
            .map_err(|error| error.at("chat template"))?;
        if let Some(field) = self.continued {
            text.truncate(continuation(text.as_str(), field)?);
        }
        Ok(text)
    }

    fn variable(&self, name: &str) -> Result<Option<Value<'a>>> {
        let untrusted = |data: Option<&'a Data<'a>>| {
            context::value(data.unwrap_or(&Data::Null), Origin::new(Author::Untrusted)).map(Some)
        };
        match name {
            "tools" => return untrusted(self.tools),
            "documents" => return untrusted(self.documents),
            "add_generation_prompt" => return Ok(Some(Value::Bool(self.add_generation_prompt))),
            _ => {}
        }
        let models = self.named_token(name);
        let Some((_, given)) = self.variables.iter().rfind(|(given, _)| *given == name) else {
            return Ok(models.flatten().map(|token| Value::Str(Str::from(token))));
        };
        let added = &self.tokenizer.engine().spec().added_tokens;
        let is_token = || given.as_str().is_some_and(|text| added.id(text).is_some());
        let origin = match models.is_some() || (name.ends_with("_token") && is_token()) {
            true => Origin::TEMPLATE,
            false => Origin::new(Author::System),
        };
        context::value(given, origin).map(Some)
    }

    /// If this is the name of a special token, the model's token of that name, if it has one.
    fn named_token(&self, name: &str) -> Option<Option<&'a str>> {
        let metadata = self.tokenizer.metadata();
        let roles = brisktok_formats::role_tokens(metadata);
        match roles.into_iter().find(|(role, _)| *role == name) {
            Some((_, token)) => Some(token),
            None => metadata.extra_tokens.get(name).map(|token| Some(&**token)),
        }
    }
}

/// Where the text that is to be continued ends.
fn continuation(text: &str, field: &str) -> Result<usize> {
    match text.rfind(CONTINUE_HERE.trim_end()) {
        Some(at) if text[at..].starts_with(CONTINUE_HERE) => Ok(at),
        Some(at) => Ok(text[..at].trim_end_matches(is_space).len()),
        None => Err(Error::invalid(format!(
            "the template leaves out the last {field}, so it can't be continued"
        ))),
    }
}

/// How often the template itself wrote "None".
fn nones(text: &TracedText) -> usize {
    let own = text.written_by(Author::Template);
    own.map(|piece| piece.matches("None").count()).sum()
}

/// How much of the assistant's tool calls is in a text.
pub(super) fn call_bytes(text: &TracedText) -> usize {
    text.written_by(Author::Call).map(str::len).sum()
}
