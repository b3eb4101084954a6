//! The post-processors. Each turns a list of parts into another, and the last list is merged.

use std::iter::once;

use super::Encoding;
use super::merge::merge;
use super::trim::trim_offsets;
use crate::spec::{PostProcessor, SequenceId, Template, TemplatePiece};
use crate::{Error, Result};

/// The number of special tokens that truncation must leave room for.
pub fn added_tokens(processor: &PostProcessor, is_pair: bool) -> usize {
    match processor {
        PostProcessor::Template(template) => template_tokens(template, is_pair),
        PostProcessor::Bert { .. } => 2 + usize::from(is_pair),
        PostProcessor::Roberta { .. } => 2 + 2 * usize::from(is_pair),
        PostProcessor::ByteLevel(_) => 0,
        PostProcessor::Sequence(steps) => {
            steps.iter().map(|step| added_tokens(step, is_pair)).sum()
        }
    }
}

/// Joins one sequence or two, with special tokens, type ids and trimmed offsets.
pub fn process(
    processor: &PostProcessor,
    first: Encoding,
    second: Option<Encoding>,
    add_special_tokens: bool,
) -> Result<Encoding> {
    process_watched(processor, first, second, add_special_tokens, |_, _| ())
}

/// Shows `watch` each step with the parts that it is about to get.
pub(super) fn process_watched(
    processor: &PostProcessor,
    first: Encoding,
    second: Option<Encoding>,
    add_special_tokens: bool,
    mut watch: impl FnMut(&PostProcessor, &[Encoding]),
) -> Result<Encoding> {
    let mut parts: Vec<_> = once(first).chain(second).collect();
    for (sequence, part) in parts.iter_mut().enumerate() {
        for_each_window(part, |window| window.set_sequence_id(sequence));
        part.type_ids.fill(sequence as u32);
    }
    for step in processor.steps() {
        watch(step, &parts);
        parts = run(step, parts, add_special_tokens)?;
    }
    merge(parts, false)
}

/// This step's `add_prefix_space`, if it trims offsets.
pub(crate) fn trimming(processor: &PostProcessor) -> Option<bool> {
    match processor {
        PostProcessor::Roberta {
            trim_offsets: true,
            add_prefix_space,
            ..
        } => Some(*add_prefix_space),
        PostProcessor::ByteLevel(settings) if settings.trim_offsets => {
            Some(settings.add_prefix_space)
        }
        _ => None,
    }
}

/// As in the reference, type ids and sequence ids are often set on the main window alone.
fn run(
    processor: &PostProcessor,
    mut parts: Vec<Encoding>,
    add_special_tokens: bool,
) -> Result<Vec<Encoding>> {
    if let PostProcessor::Template(template) = processor {
        return arrange(template, parts, add_special_tokens);
    }
    for (index, part) in parts.iter_mut().enumerate() {
        if let Some(add_prefix_space) = trimming(processor) {
            for_each_window(part, |window| trim_offsets(window, add_prefix_space));
        }
        let sequence = index.min(1);
        match processor {
            PostProcessor::Bert { sep, cls } if add_special_tokens => {
                enclose(
                    part,
                    (index == 0).then_some(cls),
                    sep,
                    sequence,
                    sequence as u32,
                );
            }
            PostProcessor::Roberta { sep, cls, .. } if add_special_tokens => {
                for_each_window(part, |window| window.type_ids.fill(0));
                enclose(
                    part,
                    Some(if index == 0 { cls } else { sep }),
                    sep,
                    sequence,
                    0,
                );
            }
            PostProcessor::Roberta { .. } => part.type_ids.fill(0),
            PostProcessor::ByteLevel(_) => part.set_sequence_id(index),
            _ => {}
        }
    }
    Ok(parts)
}

/// Joins one sequence or two as a tokenizer does, with or without a post-processor.
pub(crate) fn join(
    processor: Option<&PostProcessor>,
    mut first: Encoding,
    second: Option<Encoding>,
    add_special_tokens: bool,
) -> Result<Encoding> {
    if let Some(processor) = processor {
        return process(processor, first, second, add_special_tokens);
    }
    let Some(mut second) = second else {
        return Ok(first);
    };
    first.set_sequence_id(0);
    second.set_sequence_id(1);
    merge([first, second], false)
}

fn pieces_of(template: &Template, is_pair: bool) -> &[TemplatePiece] {
    if is_pair {
        &template.pair
    } else {
        &template.single
    }
}

fn template_tokens(template: &Template, is_pair: bool) -> usize {
    let special = pieces_of(template, is_pair)
        .iter()
        .filter_map(|piece| match piece {
            TemplatePiece::SpecialToken { id, .. } => template.special_tokens.get(id),
            TemplatePiece::Sequence { .. } => None,
        });
    special.map(|token| token.ids.len()).sum()
}

fn arrange(
    template: &Template,
    mut parts: Vec<Encoding>,
    add_special_tokens: bool,
) -> Result<Vec<Encoding>> {
    if !matches!(parts.len(), 1 | 2) {
        return Err(Error::invalid(format!(
            "post_processor: a template takes one or two parts, but the template before it \
                 made {}; combine them into one template",
            parts.len()
        )));
    }
    let pieces = pieces_of(template, parts.len() == 2);
    let last_use = [SequenceId::A, SequenceId::B].map(|wanted| {
        let is_use =
            |piece: &_| matches!(piece, TemplatePiece::Sequence { id, .. } if *id == wanted);
        pieces.iter().rposition(is_use)
    });
    let mut arranged = Vec::with_capacity(pieces.len());
    for (place, piece) in pieces.iter().enumerate() {
        match piece {
            TemplatePiece::Sequence { id, type_id } => {
                let sequence = usize::from(*id == SequenceId::B);
                let part = parts.get_mut(sequence).ok_or_else(|| {
                    Error::invalid("post_processor.single: $B needs a pair; use $A instead")
                })?;
                part.type_ids.fill(*type_id);
                part.set_sequence_id(sequence);
                let is_last = last_use[sequence] == Some(place);
                arranged.push(if is_last {
                    std::mem::take(part)
                } else {
                    part.clone()
                });
            }
            TemplatePiece::SpecialToken { id, type_id } if add_special_tokens => {
                arranged.push(special_token(template, id, *type_id)?);
            }
            TemplatePiece::SpecialToken { .. } => {}
        }
    }
    Ok(arranged)
}

fn special_token(template: &Template, name: &str, type_id: u32) -> Result<Encoding> {
    let problem = match template.special_tokens.get(name) {
        Some(token) if token.ids.len() == token.tokens.len() => {
            let texts = token.tokens.iter().map(String::as_str);
            return Ok(Encoding::special(
                token.ids.iter().copied().zip(texts),
                type_id,
            ));
        }
        Some(_) => "has unequal numbers of ids and tokens; give one token for each id",
        None => "is in the template but is not listed; add it with its id",
    };
    Err(Error::invalid(format!(
        "post_processor.special_tokens: {name:?} {problem}"
    )))
}

/// Edits the main window and those of its overflow, but not their own overflow.
fn for_each_window(encoding: &mut Encoding, mut edit: impl FnMut(&mut Encoding)) {
    encoding.overflowing.iter_mut().for_each(&mut edit);
    edit(encoding);
}

/// Puts special tokens around each window. All that was there counts as the sequence.
fn enclose(
    encoding: &mut Encoding,
    opener: Option<&(String, u32)>,
    closer: &(String, u32),
    sequence: usize,
    type_id: u32,
) {
    let [opener, closer] = [opener, Some(closer)].map(|token| {
        Encoding::special(
            token.into_iter().map(|(text, id)| (*id, text.as_str())),
            type_id,
        )
    });
    encoding
        .overflowing
        .iter_mut()
        .for_each(|window| window.overflowing.clear());
    for_each_window(encoding, |window| {
        window.special_tokens_mask.fill(0);
        window.attention_mask.fill(1);
        let mut enclosed = opener.clone();
        enclosed.push_tokens(window, 0..window.len());
        enclosed
            .sequences
            .insert(sequence, opener.len()..enclosed.len());
        enclosed.push_tokens(&closer, 0..closer.len());
        enclosed.overflowing = std::mem::take(&mut window.overflowing);
        *window = enclosed;
    });
}
