//! Reading MNN's files as the tokenizers that they were exported from, as far as they tell.

mod budget;
mod model;
mod mtok;
mod steps;
mod text;

use super::kind;
use crate::common::added_words::unlist_added_words;
use crate::parts::{self, TextAndId};
use crate::template_size::TemplateSize;
use crate::{Loaded, file, format};
use brisktok_core::spec::{AddedToken, Model, Spec};
use brisktok_core::text::without_bom;
use brisktok_core::{Error, Result};

type MtokReader<'a> = crate::cursor::FieldReader<&'a [u8]>;

/// The ids of the opening lines.
struct Opening {
    special: Vec<u32>,
    stop: Vec<u32>,
    prefix: Vec<u32>,
}

fn damaged(problem: impl std::fmt::Display) -> Error {
    Error::malformed(format!(
        "{problem}; the file is cut short or damaged, so export it again"
    ))
}

fn numbers(line: &[u8]) -> Option<Vec<u32>> {
    let words = str::from_utf8(line).ok()?.split_ascii_whitespace();
    words.map(|word| word.parse().ok()).collect()
}

pub(super) fn read(input: &format::OpenFile<'_>) -> Result<Loaded> {
    let bytes = without_bom(input.bytes).trim_ascii_start();
    let mut lines = bytes.splitn(4, |&byte| byte == b'\n');
    let [first, counts, ids] = [(); 3].map(|()| lines.next().and_then(numbers));
    let (Some(&[_, kind]), Some(&[special, stop, prefix]), Some(mut ids), Some(body)) =
        (first.as_deref(), counts.as_deref(), ids, lines.next())
    else {
        return Err(damaged(
            "the first three lines are not a kind, three counts and their ids",
        ));
    };
    let wanted = u64::from(special) + u64::from(stop) + u64::from(prefix);
    if ids.len() as u64 != wanted {
        return Err(damaged(format_args!(
            "line 3 has {} ids, and line 2 counts {wanted}",
            ids.len()
        )));
    }
    let prefix = ids.split_off(ids.len() - prefix as usize);
    let opening = Opening {
        prefix,
        stop: ids.split_off(special as usize),
        special: ids,
    };

    let mut loaded = match kind {
        kind::MTOK => mtok::read(body, &opening)?,
        _ => text::read(kind, file::text(body)?, &opening, input.options)?,
    };
    let mut seen = foldhash::HashSet::default();
    for &id in opening.special.iter().filter(|&id| seen.insert(id)) {
        let text = text_of(&loaded.spec, id)?.to_owned();
        if loaded.spec.added_tokens.id(&text).is_none() {
            loaded.spec.add_tokens([AddedToken::new(text, true)])?;
        }
    }
    unlist_added_words(&mut loaded.spec)?;
    if loaded.spec.post_processor.is_none() {
        set_template(&mut loaded.spec, &opening.prefix, &[])?;
    }
    loaded.metadata.add_stop_ids(opening.stop);
    Ok(loaded)
}

fn text_of(spec: &Spec, id: u32) -> Result<&str> {
    spec.token(id)
        .ok_or_else(|| damaged(format_args!("no token has the id {id}")))
}

/// The files keep no template for pairs, so that follows the model's family.
fn set_template(spec: &mut Spec, before: &[u32], after: &[u32]) -> Result<()> {
    let mut size = TemplateSize::default();
    let mut tokens = |ids: &[u32]| -> Result<Vec<TextAndId>> {
        let token = |&id: &u32| {
            let text = text_of(spec, id)?;
            // Twice, since the template for pairs holds each token twice.
            size.add_token(text).and_then(|()| size.add_token(text))?;
            Ok((text.to_owned(), id))
        };
        ids.iter().map(token).collect()
    };
    let before = tokens(before)?;
    let after = tokens(after)?;
    spec.post_processor = match (&*spec.model, &before[..], &after[..]) {
        (Model::WordPiece(_), [cls], [sep]) => Some(parts::classify(cls.clone(), sep.clone())),
        _ => parts::surround(&before, &after),
    };
    Ok(())
}
