//! The post-processors. Each turns a list of parts into another, and the last list is merged.

use std::iter::once;
use std::mem::take;

use super::{Encoding, Trim};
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

/// Joins one sequence or two as a tokenizer does, with or without a post-processor.
pub fn join(
    processor: Option<&PostProcessor>,
    first: Encoding,
    second: Option<Encoding>,
    add_special_tokens: bool,
) -> Result<Encoding> {
    join_watched(processor, first, second, add_special_tokens, |_, _| ())
}

/// Shows `watch` each step with the parts that it is about to get.
pub(super) fn join_watched(
    processor: Option<&PostProcessor>,
    mut first: Encoding,
    second: Option<Encoding>,
    add_special_tokens: bool,
    mut watch: impl FnMut(&PostProcessor, &[Encoding]),
) -> Result<Encoding> {
    let Some(processor) = processor else {
        let Some(mut second) = second else {
            return Ok(first);
        };
        first.set_sequence_id(0);
        second.set_sequence_id(1);
        return Encoding::merge([first, second], false);
    };
    let mut parts: Vec<_> = once(first).chain(second).collect();
    for (sequence, part) in parts.iter_mut().enumerate() {
        part.for_each_window(|window| window.set_sequence_id(sequence));
        part.set_type_id(sequence as u32);
    }
    for step in processor.steps() {
        watch(step, &parts);
        parts = run(step, parts, add_special_tokens)?;
    }
    Encoding::merge(parts, false)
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
            let trim = Trim {
                add_prefix_space,
                sequence_leads: true,
            };
            part.for_each_window(|window| window.trim_offsets(trim));
        }
        let sequence = index.min(1);
        match processor {
            PostProcessor::Bert { sep, cls } if add_special_tokens => {
                let type_id = sequence as u32;
                let opener = marker((index == 0).then_some(cls), type_id);
                part.enclose(&opener, &marker(Some(sep), type_id), sequence);
            }
            PostProcessor::Roberta { sep, cls, .. } if add_special_tokens => {
                part.for_each_window(|window| window.set_type_id(0));
                let opener = marker(Some(if index == 0 { cls } else { sep }), 0);
                part.enclose(&opener, &marker(Some(sep), 0), sequence);
            }
            PostProcessor::Roberta { .. } => part.set_type_id(0),
            PostProcessor::ByteLevel(_) => part.set_sequence_id(index),
            _ => {}
        }
    }
    Ok(parts)
}

/// BERT's or RoBERTa's token at one end of a sequence, if it has one there.
fn marker(token: Option<&(String, u32)>, type_id: u32) -> Encoding {
    let tokens = token.iter().map(|(text, id)| (*id, text.as_str()));
    Encoding::special(tokens, type_id)
}

fn pieces_of(template: &Template, is_pair: bool) -> &[TemplatePiece] {
    if is_pair {
        &template.pair
    } else {
        &template.single
    }
}

fn template_tokens(template: &Template, is_pair: bool) -> usize {
    let tokens = |piece: &_| match piece {
        TemplatePiece::SpecialToken { id, .. } => Some(template.special_tokens.get(id)?.ids.len()),
        TemplatePiece::Sequence { .. } => None,
    };
    pieces_of(template, is_pair).iter().filter_map(tokens).sum()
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
    let mut arranged = Vec::with_capacity(pieces.len());
    for (place, piece) in pieces.iter().enumerate() {
        match piece {
            TemplatePiece::Sequence { id, type_id } => {
                let sequence = usize::from(*id == SequenceId::B);
                let part = parts.get_mut(sequence).ok_or_else(|| {
                    Error::invalid("post_processor.single: $B needs a pair; use $A instead")
                })?;
                part.set_type_id(*type_id);
                part.set_sequence_id(sequence);
                let repeats =
                    |later: &_| matches!(later, TemplatePiece::Sequence { id: it, .. } if it == id);
                let is_last = !pieces[place + 1..].iter().any(repeats);
                arranged.push(if is_last { take(part) } else { part.clone() });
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
            let tokens = token.ids.iter().copied().zip(texts);
            return Ok(Encoding::special(tokens, type_id));
        }
        Some(_) => "has unequal numbers of ids and tokens; give one token for each id",
        None => "is in the template but is not listed; add it with its id",
    };
    Err(Error::invalid(format!(
        "post_processor.special_tokens: {name:?} {problem}"
    )))
}
