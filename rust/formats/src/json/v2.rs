//! Version "2.0", which tokenizers 1.0 writes.
//!
//! It moves byte-level spelling into the model and the space marks into a `piece_normalizer`, and
//! its templates hold bare ids. Everything else is spelled as in version "1.0".

use super::JsonNode;
use super::pre_tokenizer::SCHEMES;
use crate::Metadata;
use crate::parts::{self, regex};
use crate::template_size::TemplateSize;
use brisktok_core::Result;
use brisktok_core::spec::{
    Metaspace, Pattern, PostProcessor, PreTokenizer, PrependScheme, SequenceId, Spec,
    SplitBehavior, Template, TemplatePiece,
};

pub(crate) const VERSION: &str = "2.0";

/// Folds the `piece_normalizer` and the model's `byte_level` into the pre-tokenizer.
pub(super) fn pre_tokenizer(
    root: &JsonNode<'_>,
    spec: &Spec,
    byte_level: bool,
) -> Result<Option<PreTokenizer>> {
    let stored = spec.pre_tokenizer.iter().flat_map(PreTokenizer::steps);
    let mut steps: Vec<_> = stored.cloned().collect();
    if byte_level {
        let gpt2 = steps.pop_if(|last| *last == parts::isolate(regex::GPT2));
        steps.push(parts::byte_level(gpt2.is_some()));
    }
    let node = root.get("piece_normalizer");
    match node.optional(|node| node.component_type(&[]))? {
        None => {}
        Some("PrefixSpace") => match &mut steps[..] {
            [PreTokenizer::ByteLevel(step)] => step.add_prefix_space = true,
            _ => {
                let space = Metaspace {
                    replacement: ' ',
                    prepend_scheme: PrependScheme::Always,
                    split: false,
                };
                steps.insert(0, PreTokenizer::Metaspace(space));
            }
        },
        Some("Metaspace") => fold_metaspace(&node, &mut steps)?,
        Some(name) => return Err(node.unknown_type(name, "Metaspace, PrefixSpace")),
    }
    Ok(parts::in_order(PreTokenizer::Sequence, steps))
}

fn fold_metaspace(node: &JsonNode<'_>, steps: &mut Vec<PreTokenizer>) -> Result<()> {
    let replacement = node.get("replacement").char()?;
    let prepend_scheme = node.get("prepend").one_of(SCHEMES)?;
    let before_marks = PreTokenizer::Split {
        pattern: Pattern::Literal(replacement.into()),
        behavior: SplitBehavior::MergedWithNext,
        invert: false,
    };
    let split = steps.first() == Some(&before_marks);
    let metaspace = PreTokenizer::Metaspace(Metaspace {
        replacement,
        prepend_scheme,
        split,
    });
    steps.splice(..usize::from(split), [metaspace]);
    let whitespace = node.get("whitespace_match");
    if whitespace.one_of(&[("only_space", false), ("any_unicode", true)])? {
        if !split || prepend_scheme != PrependScheme::Always {
            return Err(whitespace.error(
                "\"any_unicode\" can be read only with \"prepend\": \"always\" and a Split before \
                 each replacement; use tokenizers 1.0 for this file",
            ));
        }
        steps.insert(0, PreTokenizer::WhitespaceSplit);
    }
    Ok(())
}

pub(super) fn post_processor(node: &JsonNode<'_>, spec: &Spec) -> Result<PostProcessor> {
    node.get("type").one_of(&[("TemplateProcessing", ())])?;
    let mut special_tokens = std::collections::BTreeMap::new();
    let mut side = |key, sequences: &[(&str, SequenceId)]| {
        let mut size = TemplateSize::default();
        let pieces = node.get(key).list(|piece| {
            let type_id = piece.get("type_id").or_default(JsonNode::whole)?;
            if piece.has("seq") {
                size.add_sequence().map_err(|error| piece.locate(error))?;
                let id = piece.get("seq").one_of(sequences)?;
                return Ok(vec![TemplatePiece::Sequence { id, type_id }]);
            }
            piece.get("ids").list(|number| {
                let id = number.whole()?;
                let text = spec
                    .token(id)
                    .ok_or_else(|| number.expected("the id of a token"))?;
                size.add_token(text).map_err(|error| number.locate(error))?;
                let token = (text.into(), id);
                Ok(parts::token_piece(&token, type_id, &mut special_tokens))
            })
        });
        pieces.map(|pieces| pieces.concat())
    };
    let sequences = super::post_processor::SEQUENCES;
    Ok(PostProcessor::Template(Template {
        single: side("single", &sequences[..1])?,
        pair: side("pair", sequences)?,
        special_tokens,
    }))
}

pub(super) fn metadata(root: &JsonNode<'_>) -> Result<Metadata> {
    let mut metadata = Metadata::default();
    let roles = root.get("role_to_token");
    for (role, token) in roles.or_default(|roles| roles.entries(|token| token.string()))? {
        metadata.set_token(&format!("{}_token", role.trim_end_matches("_token")), token);
    }
    Ok(metadata)
}
