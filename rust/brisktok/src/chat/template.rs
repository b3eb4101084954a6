//! Choosing a tokenizer's template, and keeping what has been learned about it.

use std::sync::Arc;

use once_cell::race::OnceBox;

use super::guard::Markers;
use super::jinja::ParsedTemplate;
use super::mask::TurnFormat;
use super::recent::Recent;
use super::render::Render;
use crate::{Error, Metadata, Result};

/// A template, as one tokenizer uses it.
pub(super) struct ChatTemplate {
    program: ParsedTemplate,
    markers: OnceBox<Markers>,
    /// By the variables that they were learned with.
    turn_formats: Recent<TurnFormat>,
}

impl ChatTemplate {
    pub fn program(&self) -> &ParsedTemplate {
        &self.program
    }

    pub fn markers(&self, render: &Render<'_>) -> &Markers {
        self.markers.get_or_init(|| Box::new(Markers::of(render)))
    }

    pub fn turn_formats(&self) -> &Recent<TurnFormat> {
        &self.turn_formats
    }
}

/// The templates that a tokenizer has used lately, by their source.
#[derive(Default)]
pub(crate) struct Templates(Recent<ChatTemplate>);

impl Templates {
    pub(super) fn choose(
        &self,
        metadata: &Metadata,
        wanted: Option<&str>,
        has_tools: bool,
    ) -> Result<Arc<ChatTemplate>> {
        let source = source(metadata, wanted, has_tools)?;
        self.0.get_or_make(source, || {
            Ok(ChatTemplate {
                program: ParsedTemplate::parse(source)
                    .map_err(|error| error.at("chat template"))?,
                markers: OnceBox::new(),
                turn_formats: Recent::default(),
            })
        })
    }
}

fn source<'a>(metadata: &'a Metadata, wanted: Option<&'a str>, has_tools: bool) -> Result<&'a str> {
    let templates = &metadata.chat_templates;
    let named = |name: &str| templates.get(name).map(String::as_str);
    let is_word = |text: &str| text.chars().all(|c| c.is_alphanumeric() || c == '_');
    let found = match wanted {
        Some(wanted) => named(wanted).or(Some(wanted).filter(|source| !is_word(source))),
        None => named("tool_use")
            .filter(|_| has_tools)
            .or_else(|| metadata.chat_template()),
    };
    found.ok_or_else(|| {
        let names: Vec<_> = templates.keys().map(|name| format!("'{name}'")).collect();
        let names = names.join(", ");
        Error::invalid(match wanted {
            Some(wanted) => format!("no chat template is named '{wanted}'; there are [{names}]"),
            None if templates.is_empty() => "this tokenizer has no chat template; load the folder \
                or hub name that holds its tokenizer_config.json or chat_template.jinja, or pass \
                chat_template="
                .to_owned(),
            None => format!("no default chat template; pass chat_template= one of [{names}]"),
        })
    })
}
