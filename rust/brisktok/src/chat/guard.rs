//! Which text may become which added tokens.

use std::collections::BTreeMap;
use std::ops::Range;

use brisktok_core::{Engine, Flat, Guard, OffsetUnit, Options};

use super::jinja::{Author, TracedText};
use super::render::Render;
use super::samples::{self, Sample::*};
use crate::{Result, Tokenizer};

/// The added tokens that a template uses as markup, special or not.
pub(super) struct Markers {
    texts: BTreeMap<u32, String>,
    /// Its model can't make them out of ordinary text.
    engine: Engine,
}

impl Markers {
    /// They are those in the template's source, those that it is seen to build from pieces, and any
    /// that the tokenizer flags as control tokens.
    pub fn of(render: &Render<'_>) -> Self {
        let tools = samples::tools();
        let documents = samples::documents();
        let mut written = render.template.program().literals.clone();
        for has_extras in [false, true] {
            let render = Render {
                tools: has_extras.then_some(&tools),
                documents: has_extras.then_some(&documents),
                variables: &[],
                ..*render
            };
            let conversations = [
                &[User][..],
                &[Media],
                &[System, User],
                &[User, Reasoned],
                &[User, Reply, User],
                &[User, Call, ToolResult],
            ];
            for conversation in conversations {
                for prompted in [false, true] {
                    let text = samples::sample(&render, conversation, "assistant", prompted);
                    written.push_str(text.as_ref().map_or("", TracedText::as_str));
                }
            }
        }
        let engine = render.tokenizer.engine();
        let added = engine.spec().added_tokens.with_aliases();
        let used = added.filter(|(_, it)| {
            it.control || (!is_prose(&it.content) && written.contains(&it.content))
        });
        let texts: BTreeMap<_, _> = used.map(|(id, it)| (id, it.content.clone())).collect();
        let ids = engine.spec().added_tokens.iter().map(|(id, _)| id);
        let hidden = ids.filter(|id| texts.contains_key(id) || is_special(render.tokenizer, *id));
        Self {
            engine: engine.as_text_hiding(&hidden.collect::<Vec<_>>()),
            texts,
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.texts.values().map(String::as_str)
    }

    pub fn contains(&self, id: u32) -> bool {
        self.texts.contains_key(&id)
    }

    pub fn engine(&self) -> &Engine {
        &self.engine
    }
}

/// Spaces and plain words are in a template as prose, and in everyone's text too.
pub(super) fn is_prose(token: &str) -> bool {
    let is_space = |c: char| c.is_whitespace() || c == '▁';
    token.chars().all(|c| c.is_alphanumeric() || is_space(c))
}

pub(super) fn is_special(tokenizer: &Tokenizer, id: u32) -> bool {
    tokenizer.metadata().special_ids.binary_search(&id).is_ok()
}

/// The options that encode a whole prompt as it stands.
fn as_written(engine: &Engine) -> Options<'_> {
    let mut options = engine.options();
    options.add_special_tokens = false;
    options.truncation = None;
    options.padding = None;
    options.offset_unit = OffsetUnit::Bytes;
    options
}

pub(super) fn encode(engine: &Engine, text: &str, guard: Guard<'_>, offsets: bool) -> Result<Flat> {
    engine.encode_guarded(text, guard, &as_written(engine), offsets)
}

/// The tokens of the rendered text, in which only the template makes control tokens.
pub(super) fn encode_safely(render: &Render<'_>, text: &TracedText, offsets: bool) -> Result<Flat> {
    let markers = render.template.markers(render);
    let allows = |id: u32, matched: Range<usize>| {
        text.runs(matched).all(|(_, origin)| match origin.source() {
            Author::Template => true,
            _ if is_special(render.tokenizer, id) => false,
            Author::Untrusted => !markers.contains(id),
            Author::System | Author::Reply | Author::Call => true,
        })
    };
    encode(markers.engine(), text.as_str(), &allows, offsets)
}

pub(super) fn encode_trustingly(
    render: &Render<'_>,
    text: &TracedText,
    offsets: bool,
) -> Result<Flat> {
    let engine = render.tokenizer.engine();
    let mut options = as_written(engine);
    options.split_special_tokens = false;
    engine.encode_flat(&[text.as_str().into()], &options, offsets)
}
