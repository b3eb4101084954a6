//! What a class and its config change in a tokenizer.json.

use std::sync::Arc;

use foldhash::HashSet;

use super::{ClassTemplate, Edit, Pipeline, TokenizerClass, table, template, tokens};
use crate::config::Config;
use crate::parts::{self, metaspace};
use brisktok_core::Result;
use brisktok_core::spec::{
    BertNormalizer, Decoder, Normalizer, PostProcessor, PreTokenizer, PrependScheme, SPACE_MARK,
    Spec,
};

pub fn configure(class: &TokenizerClass, spec: &mut Spec, config: &mut Config) -> Result<()> {
    add_tokens(class, spec, config)?;
    edit_splitting(class, spec, config)?;
    if let Some(token) = tokens::fill_token(class, config)? {
        spec.class_rules.fill_token = Some(token);
    }
    match (class.template, &mut spec.post_processor) {
        (ClassTemplate::BosAndEos { .. } | ClassTemplate::Language { .. }, _) => {
            spec.post_processor = template::post_processor(class, spec, config)?;
        }
        (
            ClassTemplate::Roberta,
            Some(PostProcessor::Roberta {
                trim_offsets,
                add_prefix_space,
                ..
            }),
        ) if class.pipeline != Pipeline::WordPiece => {
            *trim_offsets = config.flag_or("trim_offsets", true)?;
            *add_prefix_space = config.flag_or("add_prefix_space", false)?;
        }
        _ => {}
    }
    Ok(())
}

fn add_tokens(class: &TokenizerClass, spec: &mut Spec, config: &mut Config) -> Result<()> {
    tokens::name_all(class, config)?;
    let stored = Arc::clone(&spec.added_tokens);
    let mut listed = config.listed_tokens();
    let mut settled: HashSet<_> = config.settled_tokens();
    if !config.has_token_list() {
        let special: HashSet<_> = config.special_tokens().collect();
        for (id, token) in stored.iter() {
            settled.insert(&token.content);
            let mut token = token.clone();
            token.special |= special.contains(&*token.content);
            listed.insert(id, token);
        }
    }
    if class.is_remote {
        tokens::place(spec, &listed)?;
    } else {
        // transformers adds them in order, whatever their ids, and models are trained on that.
        let tokens = listed
            .into_values()
            .map(|token| tokens::as_added_again(spec, token));
        spec.add_tokens(Vec::from_iter(tokens))?;
    }
    if std::ptr::eq(class, &table::UNNAMED) {
        return Ok(());
    }
    tokens::add_named(spec, config, &settled)
}

fn edit_splitting(class: &TokenizerClass, spec: &mut Spec, config: &Config) -> Result<()> {
    let asked = config.flag("add_prefix_space")?;
    let is_rebuilt = asked.is_some() || config.flag_or("from_slow", false)?;
    let mut wanted = asked;
    match class.edit {
        Edit::PrefixSpace | Edit::NestedSpace if !config.mentions("add_prefix_space") => {
            wanted = Some(false);
        }
        Edit::LlamaSpaces
            if is_rebuilt && spec.model.has_byte_fallback() && !spec.is_byte_level() =>
        {
            llama_spaces(spec, config)?;
        }
        Edit::T5Spaces if is_rebuilt && !spec.is_byte_level() => {
            t5_spaces(spec, prepend_scheme(config)?)
        }
        Edit::Regex(regex) => {
            spec.normalizer = Some(Normalizer::Nfc);
            spec.pre_tokenizer = Some(parts::split_into_bytes(&[regex]));
        }
        Edit::Bert { han } => {
            if let Some(Normalizer::Bert(normalizer)) = &mut spec.normalizer {
                let stored = normalizer.handle_chinese_chars;
                *normalizer = bert_normalizer(*normalizer, config)?;
                if !han {
                    normalizer.handle_chinese_chars = stored;
                }
            }
        }
        Edit::Lowercase if !parts::lowercases(spec) => {
            let steps = [Normalizer::Lowercase]
                .into_iter()
                .chain(spec.normalizer.take());
            spec.normalizer = Some(Normalizer::Sequence(steps.collect()));
        }
        _ => {}
    }
    let steps = match &mut spec.pre_tokenizer {
        Some(PreTokenizer::Sequence(steps))
            if asked == Some(true) && matches!(class.edit, Edit::NestedSpace | Edit::Regex(_)) =>
        {
            steps.as_mut_slice()
        }
        step => step.as_mut_slice(),
    };
    for step in steps {
        if let (PreTokenizer::ByteLevel(step), Some(wanted)) = (step, wanted) {
            step.add_prefix_space = wanted;
        }
    }
    Ok(())
}

/// Where Llama and T5 put a space before the text: with `legacy`, after each added token too.
pub fn prepend_scheme(config: &Config) -> Result<PrependScheme> {
    Ok(if !config.flag_or("add_prefix_space", true)? {
        PrependScheme::Never
    } else if config.flag_or("legacy", true)? {
        PrependScheme::Always
    } else {
        PrependScheme::First
    })
}

fn llama_spaces(spec: &mut Spec, config: &Config) -> Result<()> {
    let scheme = prepend_scheme(config)?;
    let is_legacy = config.flag_or("legacy", true)?;
    let prepends = scheme != PrependScheme::Never;
    spec.normalizer = is_legacy.then(|| parts::mark_spaces(prepends));
    spec.pre_tokenizer = (!is_legacy).then(|| PreTokenizer::Metaspace(metaspace(scheme, false)));
    spec.decoder = Some(parts::unmark_spaces(prepends));
    Ok(())
}

fn t5_spaces(spec: &mut Spec, scheme: PrependScheme) {
    let stored = spec.normalizer.iter().flat_map(Normalizer::steps);
    let charsmap = stored.filter(|step| matches!(step, Normalizer::Precompiled(_)));
    let spaces = [
        Normalizer::Strip {
            left: false,
            right: true,
        },
        parts::replace_regex(" {2,}", SPACE_MARK),
    ];
    spec.normalizer = Some(Normalizer::Sequence(
        charsmap.cloned().chain(spaces).collect(),
    ));
    spec.pre_tokenizer = Some(PreTokenizer::Metaspace(metaspace(scheme, true)));
    spec.decoder = Some(Decoder::Metaspace(metaspace(scheme, true)));
}

/// `normalizer` with the config's settings, or else the class's.
pub fn bert_normalizer(normalizer: BertNormalizer, config: &Config) -> Result<BertNormalizer> {
    Ok(BertNormalizer {
        handle_chinese_chars: config.flag_or("tokenize_chinese_chars", true)?,
        strip_accents: config.flag("strip_accents")?,
        lowercase: config.flag_or("do_lower_case", true)?,
        ..normalizer
    })
}
