//! The post-processors.

use std::collections::BTreeMap;

use super::JsonNode;
use super::pre_tokenizer::{read_byte_level, write_byte_level};
use super::tree::{Tree, name_of, object};
use crate::parts::TextAndId;
use crate::template_size::TemplateSize;
use brisktok_core::Result;
use brisktok_core::spec::{PostProcessor, SequenceId, SpecialToken, Template, TemplatePiece};

const SHAPES: &[(&str, &str)] = &[("sep", "BertProcessing"), ("single", "TemplateProcessing")];

const KNOWN: &str = "TemplateProcessing, BertProcessing, RobertaProcessing, ByteLevel, Sequence";

pub(super) const SEQUENCES: &[(&str, SequenceId)] = &[("A", SequenceId::A), ("B", SequenceId::B)];

pub(super) fn read(node: &JsonNode<'_>) -> Result<PostProcessor> {
    Ok(match node.component_type(SHAPES)? {
        "TemplateProcessing" => PostProcessor::Template(read_template(node)?),
        // The reference tells these two apart by their fields, whatever their type says.
        "BertProcessing" | "RobertaProcessing" => {
            let sep = read_token(&node.get("sep"))?;
            let cls = read_token(&node.get("cls"))?;
            let flag = |key| node.get(key).optional(JsonNode::flag);
            match (flag("trim_offsets")?, flag("add_prefix_space")?) {
                (Some(trim_offsets), Some(add_prefix_space)) => PostProcessor::Roberta {
                    sep,
                    cls,
                    trim_offsets,
                    add_prefix_space,
                },
                _ => PostProcessor::Bert { sep, cls },
            }
        }
        "ByteLevel" => PostProcessor::ByteLevel(read_byte_level(node)?),
        "Sequence" => PostProcessor::Sequence(node.get("processors").list(read)?),
        name => return Err(node.unknown_type(name, KNOWN)),
    })
}

fn read_token(node: &JsonNode<'_>) -> Result<(String, u32)> {
    Ok((node.at(0).string()?, node.at(1).whole()?))
}

fn read_template(node: &JsonNode<'_>) -> Result<Template> {
    let special_tokens = node.get("special_tokens").entries(read_special_token)?;
    let special_tokens = BTreeMap::from_iter(special_tokens);
    let side = |key, sequences| {
        let list = node.get(key);
        let pieces = list.list(|piece| read_piece(piece, sequences, &special_tokens))?;
        let checked = check_size(&pieces, &special_tokens).map_err(|error| list.locate(error));
        checked.map(|()| pieces)
    };
    Ok(Template {
        single: side("single", &SEQUENCES[..1])?,
        pair: side("pair", SEQUENCES)?,
        special_tokens,
    })
}

fn check_size(pieces: &[TemplatePiece], listed: &BTreeMap<String, SpecialToken>) -> Result<()> {
    let mut size = TemplateSize::default();
    pieces.iter().try_for_each(|piece| match piece {
        TemplatePiece::Sequence { .. } => size.add_sequence(),
        TemplatePiece::SpecialToken { id, .. } => {
            (listed[id].tokens.iter()).try_for_each(|text| size.add_token(text))
        }
    })
}

fn read_special_token(node: &JsonNode<'_>) -> Result<SpecialToken> {
    let ids = node.get("ids").list(|id| id.whole())?;
    let tokens = node.get("tokens").list(|token| token.string())?;
    if ids.len() != tokens.len() {
        return Err(node.expected("as many \"ids\" as \"tokens\""));
    }
    Ok(SpecialToken {
        id: node.get("id").string()?,
        ids,
        tokens,
    })
}

fn read_piece(
    node: &JsonNode<'_>,
    sequences: &[(&str, SequenceId)],
    special_tokens: &BTreeMap<String, SpecialToken>,
) -> Result<TemplatePiece> {
    if node.has("Sequence") {
        let piece = node.get("Sequence");
        let id = piece.get("id").one_of(sequences)?;
        let type_id = piece.get("type_id").whole()?;
        Ok(TemplatePiece::Sequence { id, type_id })
    } else if node.has("SpecialToken") {
        let piece = node.get("SpecialToken");
        let id = piece.get("id").string()?;
        if !special_tokens.contains_key(&id) {
            let wanted = "a name in the template's special_tokens";
            return Err(piece.get("id").expected(wanted));
        }
        let type_id = piece.get("type_id").whole()?;
        Ok(TemplatePiece::SpecialToken { id, type_id })
    } else {
        Err(node.expected("a \"Sequence\" or a \"SpecialToken\""))
    }
}

pub(super) fn write(processor: &PostProcessor) -> Result<Tree<'_>> {
    Ok(match processor {
        PostProcessor::Template(template) => {
            let tokens = template.special_tokens.iter();
            let tokens = tokens.map(|(name, token)| (name.as_str(), write_special_token(token)));
            object!(
                "type": "TemplateProcessing",
                "single": Tree::list(template.single.iter().map(write_piece)),
                "pair": Tree::list(template.pair.iter().map(write_piece)),
                "special_tokens": Tree::Object(tokens.collect()),
            )
        }
        PostProcessor::Bert { sep, cls } => {
            object!("type": "BertProcessing", "sep": write_token(sep), "cls": write_token(cls))
        }
        PostProcessor::Roberta {
            sep,
            cls,
            trim_offsets,
            add_prefix_space,
        } => object!(
            "type": "RobertaProcessing",
            "sep": write_token(sep),
            "cls": write_token(cls),
            "trim_offsets": *trim_offsets,
            "add_prefix_space": *add_prefix_space,
        ),
        PostProcessor::ByteLevel(settings) => write_byte_level(settings),
        PostProcessor::Sequence(parts) => {
            object!("type": "Sequence", "processors": Tree::try_list(parts.iter().map(write))?)
        }
    })
}

fn write_token(token: &TextAndId) -> Tree<'_> {
    let (token, id) = token;
    Tree::List(vec![token.into(), (*id).into()])
}

fn write_special_token(token: &SpecialToken) -> Tree<'_> {
    object!(
        "id": &token.id,
        "ids": Tree::list(token.ids.iter().copied()),
        "tokens": Tree::list(&token.tokens),
    )
}

fn write_piece(piece: &TemplatePiece) -> Tree<'_> {
    match piece {
        TemplatePiece::Sequence { id, type_id } => {
            object!("Sequence": object!("id": name_of(*id, SEQUENCES), "type_id": *type_id))
        }
        TemplatePiece::SpecialToken { id, type_id } => {
            object!("SpecialToken": object!("id": id, "type_id": *type_id))
        }
    }
}
