//! tokenizer.json. Each stage's file holds both directions, so that its spelling is in one place.

mod decoder;
mod document;
pub(crate) mod extension;
mod length;
mod model;
mod node;
mod normalizer;
mod post_processor;
mod pre_tokenizer;
mod release;
mod stream;
pub(super) mod tree;
mod v2;

pub(super) use document::write as to_tree;
pub use extension::{extensions, without_extensions};
pub(super) use node::{JsonNode, edit_outside_strings, parse, syntax_error};
pub use release::Release;
#[cfg(feature = "formats")]
pub(super) use {document::add_listed_tokens, stream::read_vocab};
#[cfg(feature = "export")]
pub(crate) use {
    extension::VERSION as EXTENDED_VERSION, pre_tokenizer::SCHEMES, v2::VERSION as VERSION_2,
};

use super::{Loaded, file};
use brisktok_core::spec::{Decoder, Model, Normalizer, PostProcessor, PreTokenizer, Spec};
use brisktok_core::{Error, Result};

pub(crate) const NAME: &str = "json";
/// The name of version "2.0".
pub(crate) const NAME_2: &str = "json-2.0";

/// Reads a tokenizer.json.
pub fn read(bytes: &[u8]) -> Result<Spec> {
    Ok(load(bytes)?.spec)
}

/// Reads a tokenizer.json from a file. Errors name it.
pub fn read_file(path: impl AsRef<std::path::Path>) -> Result<Spec> {
    file::parse(path.as_ref(), read)
}

pub(super) fn load(bytes: &[u8]) -> Result<Loaded> {
    let document = stream::read_document(file::text(bytes)?);
    document
        .and_then(document::read)
        .map_err(crate::file::blame)
}

/// Writes a tokenizer.json, byte for byte as `tokenizers` does.
pub fn write(spec: &Spec, pretty: bool) -> Result<String> {
    to_tree(spec)?.to_json(pretty)
}

/// A part of a tokenizer that has a JSON form of its own.
pub trait Component: Sized {
    /// Its key in tokenizer.json.
    const STAGE: &str;

    fn from_json(json: &str) -> Result<Self>;
    fn to_json(&self) -> Result<String>;
}

macro_rules! components {
    ($($component:ty => $stage:ident),*) => {$(
        impl Component for $component {
            const STAGE: &str = stringify!($stage);

            fn from_json(json: &str) -> Result<Self> {
                $stage::read(&JsonNode::root(&node::parse(json)?, Self::STAGE))
            }

            fn to_json(&self) -> Result<String> {
                $stage::write(self)?.to_json(false)
            }
        }
    )*};
}

components!(
    Normalizer => normalizer,
    PreTokenizer => pre_tokenizer,
    PostProcessor => post_processor,
    Decoder => decoder
);

impl Component for Model {
    const STAGE: &str = "model";

    fn from_json(json: &str) -> Result<Self> {
        model::read(stream::read_model(json)?)
    }

    fn to_json(&self) -> Result<String> {
        model::write(self, false)?.to_json(false)
    }
}

fn custom_error(stage: &str) -> Error {
    Error::unsupported(format!(
        "Custom {stage} cannot be serialized; replace it with a built-in one before saving"
    ))
}
