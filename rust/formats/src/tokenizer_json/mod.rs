//! tokenizer.json as a format. Its parts are spelled in [`crate::json`], which others use too.

#[cfg(feature = "export")]
pub(crate) mod write;

use crate::folder::TOKENIZER_JSON;
use crate::format::{FileName, Format, Peek};
use crate::json;

pub(crate) const FORMAT: Format = Format {
    file_names: &[FileName::usual(10, TOKENIZER_JSON)],
    #[cfg(feature = "export")]
    writer: Some(crate::format::Writer {
        runtime: "tokenizers",
        extension: Some("json"),
        write: write::write,
    }),
    ..Format::new(json::NAME, detect, |input| json::load(input.bytes))
};

const KEYS: &str =
    "model added_tokens normalizer pre_tokenizer post_processor decoder truncation padding";

fn detect(peek: &Peek<'_>) -> bool {
    // Its own `vocab` is inside the model. Stopping there saves a pass over another format's.
    let mut members = peek.members().take_while(|member| member.key != "vocab");
    // These words may be tokens too, with a number for an id.
    members.any(|member| {
        !member.opening.is_ascii_digit() && KEYS.split(' ').any(|key| key == member.key)
    })
}
