//! A conversation, and the roles in it.

use super::Data;
use crate::{Error, Result};

/// Messages, with any tools and documents that belong to them alone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conversation<'a> {
    /// Maps, such as `{"role": "user", "content": "Hi"}`.
    pub messages: Vec<Data<'a>>,
    /// A list of JSON schemas, in place of [`ChatOptions::tools`](super::ChatOptions::tools).
    pub tools: Option<Data<'a>>,
    /// A list of maps, in place of [`ChatOptions::documents`](super::ChatOptions::documents).
    pub documents: Option<Data<'a>>,
}

impl<'a> Conversation<'a> {
    /// Adds a message.
    #[must_use]
    pub fn with(mut self, role: &'a str, content: &'a str) -> Self {
        let message = [("role", role.into()), ("content", content.into())];
        self.messages.push(Data::map(message));
        self
    }

    /// Reads the JSON of what [`Self::from_data`] takes.
    pub fn from_json(json: &'a str) -> Result<Self> {
        Self::from_data(Data::from_json(json)?)
    }

    /// Takes a list of messages, or a record with `messages` and perhaps `tools` and `documents`.
    /// A record's other fields, such as its id, are no part of the conversation.
    pub fn from_data(data: Data<'a>) -> Result<Self> {
        let mut conversation = Self::default();
        let mut messages = None;
        match data {
            Data::Map(fields) => {
                for (key, value) in fields.into_iter().filter(|(_, value)| !value.is_null()) {
                    match key.as_str() {
                        Some("messages") => messages = Some(value),
                        Some("tools") => conversation.tools = Some(value),
                        Some("documents") => conversation.documents = Some(value),
                        _ => {}
                    }
                }
            }
            other => messages = Some(other),
        }
        let Some(Data::List(messages) | Data::Tuple(messages)) = messages else {
            return Err(not_messages());
        };
        conversation.messages = messages;
        Ok(conversation)
    }
}

pub(super) fn not_messages() -> Error {
    Error::invalid(
        r#"a conversation's messages must be a list such as [{"role": "user", "content": "Hi"}]"#,
    )
}

/// Who speaks in a message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    System,
    User,
    Assistant,
    Tool,
    /// A role of the caller's own. Its name is no more trusted than its text.
    Unknown,
}

const ROLES: [(&str, Role); 12] = [
    ("user", Role::User),
    ("assistant", Role::Assistant),
    ("system", Role::System),
    ("tool", Role::Tool),
    ("developer", Role::System),
    ("human", Role::User),
    ("model", Role::Assistant),
    ("chatbot", Role::Assistant),
    ("function", Role::Tool),
    ("ipython", Role::Tool),
    ("observation", Role::Tool),
    ("environment", Role::Tool),
];

impl Role {
    pub fn name_in<'d>(message: &'d Data<'_>) -> &'d str {
        message.text("role").unwrap_or("")
    }

    pub fn of(message: &Data<'_>) -> Self {
        let name = Self::name_in(message);
        let known = ROLES.iter().find(|(it, _)| it.eq_ignore_ascii_case(name));
        known.map_or(Self::Unknown, |(_, role)| *role)
    }
}
