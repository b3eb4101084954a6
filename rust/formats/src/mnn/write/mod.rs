//! Writing for MNN. What it does with a file is described as of release 3.6.1.

mod mtok;
mod normalizer;
mod pre_tokenizer;
mod text;

use std::cmp::Reverse;

pub(crate) use mtok::write as write_mtok;
pub(crate) use text::write as write_text;

use super::MAGIC;
use crate::Metadata;
use crate::writing::{Report, Source, checks};
use brisktok_core::spec::AddedToken;
use brisktok_core::{Error, Result};

/// The opening lines. MNN cuts the `special` tokens out of the text before all else.
fn header(
    source: &Source<'_>,
    kind: u32,
    special: impl Fn(&AddedToken) -> bool,
    report: &mut Report,
) -> String {
    let added = source.spec.added_tokens.iter();
    let mut special: Vec<_> = added.filter(|(_, token)| special(token)).collect();
    // At each place in the text, the first one listed wins.
    special.sort_by_key(|(_, token)| Reverse(token.content.len()));
    let special: Vec<_> = special.into_iter().map(|(id, _)| id).collect();

    let prefix_ids = &source.metadata.prefix_ids;
    let stop_ids = match &source.metadata.stop_ids[..] {
        [] => Vec::from_iter(source.eos_id()),
        listed => listed.to_vec(),
    };
    let ids = [&special[..], &stop_ids, prefix_ids].concat();
    let ids: Vec<_> = ids.iter().map(u32::to_string).collect();

    checks::report_split_special_tokens(source, report);
    checks::report_templates(source, report);
    let effect = "MNN 3.6.1 puts no tokens after the text";
    report.lose_tokens("post_processor", effect, source.tokens(&source.suffix_ids));
    let names = source.metadata.chat_templates.keys();
    let named = names.filter(|&name| name != Metadata::DEFAULT_TEMPLATE);
    report.lose_tokens("chat_template", "MNN keeps only the default one", named);

    let counts = format!("{} {} {}", special.len(), stop_ids.len(), prefix_ids.len());
    format!("{MAGIC} {kind}\n{counts}\n{}\n", ids.join(" "))
}

/// A part of an mtok file.
#[derive(Default)]
struct Section(Vec<u8>);

impl Section {
    fn tagged(tag: u8) -> Self {
        Self(vec![tag])
    }

    /// One step as it is, and any other number of them under the tag of a `sequence`.
    fn of_steps(sequence: u8, mut steps: Vec<Self>) -> Self {
        match steps.len() {
            1 => steps.remove(0),
            count => Self::tagged(sequence).count(count).followed_by(&steps),
        }
    }

    /// As [`Self::of_steps`], for a stage that has a tag for `none`.
    fn of_stage(none: u8, sequence: u8, steps: Vec<Self>) -> Self {
        match steps.is_empty() {
            true => Self::tagged(none),
            false => Self::of_steps(sequence, steps),
        }
    }

    fn followed_by(self, others: &[Self]) -> Self {
        others.iter().fold(self, |all, other| all.raw(&other.0))
    }

    fn ids(self, ids: impl IntoIterator<Item = u32>) -> Self {
        ids.into_iter().fold(self, Self::id)
    }

    fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }

    fn flag(self, flag: bool) -> Self {
        self.raw(&[flag.into()])
    }

    fn id(self, id: u32) -> Self {
        self.raw(&id.to_le_bytes())
    }

    /// MNN reads it as a signed number.
    fn count(self, count: usize) -> Self {
        self.id(count.min(i32::MAX as usize) as u32)
    }

    fn text(self, text: &str) -> Result<Self> {
        let length = u16::try_from(text.len()).map_err(|_| {
            Error::limit(format!(
                "a token or pattern of {} bytes is past mtok's limit of {}; choose another format",
                text.len(),
                u16::MAX
            ))
        })?;
        Ok(self.raw(&length.to_le_bytes()).raw(text.as_bytes()))
    }
}
