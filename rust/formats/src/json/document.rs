//! The top level of the file, and its added tokens.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::stream::RawDocument;
use super::tree::{Tree, object};
use super::{
    JsonNode, decoder, extension, length, model, normalizer, post_processor, pre_tokenizer, v2,
};
use crate::{Finding, Loaded};
use brisktok_core::Result;
use brisktok_core::spec::{AddedToken, Spec};

const VERSION: &str = "1.0";

pub(super) fn read(document: RawDocument) -> Result<Loaded> {
    let fields = Value::Object(document.fields);
    let root = JsonNode::root(&fields, "");
    let version = root.get("version").optional(|name| match name.str() {
        Ok(known @ (VERSION | v2::VERSION | extension::VERSION)) => Ok(known),
        _ => Err(name.expected("\"1.0\" or \"2.0\" if it is one, or upgrade brisktok")),
    })?;
    let raw_model = document.model.ok_or_else(|| {
        root.get("model")
            .error("is missing, so this JSON is not a tokenizer.json")
    })?;
    let is_byte_level = raw_model.fields.get("byte_level") == Some(&Value::Bool(true));
    let mut spec = Spec {
        normalizer: root.get("normalizer").optional(normalizer::read)?,
        pre_tokenizer: root.get("pre_tokenizer").optional(pre_tokenizer::read)?,
        decoder: root.get("decoder").optional(decoder::read)?,
        truncation: root.get("truncation").optional(length::read_truncation)?,
        padding: root.get("padding").optional(length::read_padding)?,
        ..Spec::new(model::read(raw_model)?)
    };
    let list = root.get("added_tokens");
    let added = list.or_default(|list| list.list(read_added_token))?;
    let findings = if version == Some(extension::VERSION) {
        spec.split_special_tokens = root.get("split_special_tokens").flag_or(false)?;
        spec.saves_split_special_tokens = spec.split_special_tokens;
        let rules = root.get("class_rules");
        spec.class_rules = rules.or_default(extension::read_class_rules)?;
        add_at_their_ids(&mut spec, added).map(|()| Vec::new())
    } else {
        add_listed_tokens(&mut spec, &added)
    };
    let findings = findings.map_err(|error| list.locate(error))?;

    let template = root.get("post_processor");
    if version == Some(v2::VERSION) {
        spec.pre_tokenizer = v2::pre_tokenizer(&root, &spec, is_byte_level)?;
        spec.post_processor = template.optional(|node| v2::post_processor(node, &spec))?;
        let metadata = v2::metadata(&root)?;
        return Ok(Loaded {
            metadata,
            findings,
            ..Loaded::new(spec, super::NAME_2)
        });
    }
    spec.post_processor = template.optional(post_processor::read)?;
    Ok(Loaded {
        findings,
        ..Loaded::new(spec, super::NAME)
    })
}

fn add_at_their_ids(spec: &mut Spec, listed: Vec<(u32, AddedToken)>) -> Result<()> {
    let added = Arc::make_mut(&mut spec.added_tokens);
    let mut tokens = listed.into_iter().filter(|it| !it.1.content.is_empty());
    tokens.try_for_each(|(id, token)| added.insert_or_alias(id, token))
}

fn read_added_token(node: &JsonNode<'_>) -> Result<(u32, AddedToken)> {
    let token = AddedToken {
        content: node.get("content").string()?,
        single_word: node.get("single_word").flag()?,
        lstrip: node.get("lstrip").flag()?,
        rstrip: node.get("rstrip").flag()?,
        normalized: node.get("normalized").flag()?,
        special: node.get("special").flag()?,
        control: node.get("control").flag_or(false)?,
    };
    Ok((node.get("id").whole()?, token))
}

/// Adds tokens in order. The ids beside them play no part, so they can be wrong without anyone
/// noticing, and that is reported.
pub(crate) fn add_listed_tokens(
    spec: &mut Spec,
    listed: &[(u32, AddedToken)],
) -> Result<Vec<Finding>> {
    spec.add_tokens(listed.iter().map(|(_, token)| token.clone()))?;
    let mut findings = Vec::new();
    let mut by_id = HashMap::default();
    let mut seen = HashSet::default();
    for (written, listed) in listed {
        let token = &listed.content;
        if !seen.insert(token) {
            let message = format!("the added token {token:?} is listed more than once");
            findings.push(Finding::new("added_token_repeats", message));
        }
        if let Some(first) = by_id.insert(written, token).filter(|&first| first != token) {
            let message = format!(
                "the added tokens {first:?} and {token:?} both have the id {written} in the file"
            );
            findings.push(Finding::new("added_id_repeats", message));
        }
        if let Some(actual) = spec.token_to_id(token).filter(|actual| actual != written) {
            let message = format!(
                "the added token {token:?} has the id {written} in the file, but gets {actual}"
            );
            findings.push(Finding::new("added_id_differs", message));
        }
    }
    Ok(findings)
}

pub(crate) fn write(spec: &Spec) -> Result<Tree<'_>> {
    let is_extended = !extension::extensions(spec).is_empty();
    let added = spec.added_tokens.with_aliases();
    let splits = spec.saves_split_special_tokens && spec.split_special_tokens;
    let document = object!(
        "version": if is_extended { extension::VERSION } else { VERSION },
        "truncation": spec.truncation.as_ref().map(length::write_truncation),
        "padding": spec.padding.as_ref().map(length::write_padding),
        "added_tokens": Tree::list(added.map(|(id, token)| write_added_token(id, token))),
        "normalizer": spec.normalizer.as_ref().map(normalizer::write).transpose()?,
        "pre_tokenizer": spec.pre_tokenizer.as_ref().map(pre_tokenizer::write).transpose()?,
        "post_processor": spec.post_processor.as_ref().map(post_processor::write).transpose()?,
        "decoder": spec.decoder.as_ref().map(decoder::write).transpose()?,
        "model": model::write(&spec.model, is_extended)?,
    );
    let rules = extension::write_class_rules(&spec.class_rules);
    let document = document.with(rules.map(|rules| ("class_rules", rules)));
    Ok(document.with(splits.then(|| ("split_special_tokens", true.into()))))
}

fn write_added_token(id: u32, token: &AddedToken) -> Tree<'_> {
    object!(
        "id": id,
        "content": &token.content,
        "single_word": token.single_word,
        "lstrip": token.lstrip,
        "rstrip": token.rstrip,
        "normalized": token.normalized,
        "special": token.special,
    )
    .with(token.control.then(|| ("control", true.into())))
}
