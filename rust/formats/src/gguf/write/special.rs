//! Writing the special tokens' roles, and fitting in with what llama.cpp concludes about them.

use crate::gguf::SPLIT_SPECIAL_TOKENS;
use crate::gguf::header::GgufHeader;
use crate::gguf::pre::Pre;
use crate::gguf::special::{Stripping, is_stop_text};
use crate::gguf::tokens::HeaderTokens;
use crate::parts::regex::GPT2;
use crate::writing::{Report, Source, checks};
use brisktok_core::Result;
use brisktok_core::spec::{AddedToken, Model};

pub fn roles(source: &Source<'_>, header: &mut GgufHeader, report: &mut Report) {
    let metadata = &source.metadata;
    let eos = source.eos_id();
    let is_bert = matches!(&*source.spec.model, Model::WordPiece(_));
    let separator = source.suffix_ids.last().copied().filter(|_| is_bert);
    // There are keys for two more stop ids, so those that llama.cpp knows anyway come last.
    let mut stops = metadata.stop_ids.clone();
    stops.retain(|&id| Some(id) != eos);
    stops.sort_by_key(|&id| source.spec.token(id).is_some_and(is_stop_text));
    let roles = [
        // Left unsaid, it would be whichever token has the default id.
        ("bos", source.bos_id().or(eos)),
        ("eos", eos),
        ("eot", stops.first().copied()),
        ("eom", stops.get(1).copied()),
        ("unknown", source.id(&metadata.unk_token)),
        ("seperator", separator.or(source.id(&metadata.sep_token))),
        ("padding", source.id(&metadata.pad_token)),
        ("mask", source.id(&metadata.mask_token)),
    ];
    for (role, id) in roles {
        if let Some(id) = id {
            header.set(&format!("{role}_token_id"), id);
        }
    }
    if source.spec.split_special_tokens {
        header.set(SPLIT_SPECIAL_TOKENS, true);
    }
    if eos.is_none() {
        let note = "no EOS token is known, so llama.cpp guesses; load the model's whole folder";
        report.note(note);
    }
    header.set("add_bos_token", !metadata.prefix_ids.is_empty());
    header.set("add_eos_token", !source.suffix_ids.is_empty() && !is_bert);
    header.set("add_sep_token", separator.is_some());
}

/// Keeps the roles that only a model's file knows, where their ids are still the same tokens.
pub fn keep_roles(source: &Source<'_>, header: &mut GgufHeader, old: &GgufHeader) {
    let texts = old.strings("tokens").ok().flatten().unwrap_or_default();
    let is_same = |&id: &f64| {
        let token = source.spec.token(id as u32);
        token.is_some() && token == texts.get(id as usize).copied()
    };
    for (key, value) in old.entries() {
        let is_role = key.contains(".fim_") || key.ends_with(".suppress_tokens");
        let are_same = |ids: Vec<f64>| ids.iter().all(is_same);
        if is_role && value.as_numbers().is_some_and(are_same) {
            header.set(key, value.clone());
        }
    }
}

/// Has llama.cpp strip the whitespace that the added tokens take in, and no other.
pub fn stripping(source: &Source<'_>, header: &mut GgufHeader, report: &mut Report) -> Result<()> {
    let spec = source.spec;
    let is_wanted = |stripping: &Stripping| {
        let mut tokens = spec.added_tokens.iter();
        tokens.all(|(_, token)| stripping.apply(token.clone()) == *token)
    };
    let mut needed = Stripping::PHI3_EXCEPTIONS.iter().chain(&["</s>"]);
    let phi3 = needed.all(|token| spec.token_to_id(token).is_some());
    let options = [
        Stripping::None,
        Stripping::AngledMask,
        Stripping::SquareMask,
    ];
    let mut options = options.into_iter().chain(phi3.then_some(Stripping::Phi3));
    let wanted = options.find(is_wanted).unwrap_or(Stripping::None);

    // It splits as GPT-2 does, and only byte-level models go by it.
    let pre = header.string("pre")?.and_then(Pre::named);
    if wanted == Stripping::AngledMask && pre.is_none_or(|pre| pre.regexes == [GPT2]) {
        header.set("pre", "jina-v2-code");
    }
    let present = Stripping::of(header)?;
    let is_harmless = is_wanted(&present) && (present != Stripping::Phi3 || phi3);
    if is_harmless || present == Stripping::AngledMask {
        return Ok(());
    }
    let old = header.string("general.name")?.unwrap_or_default();
    let mut name = old.to_owned();
    for (part, _) in Stripping::NAMES {
        while let Some(start) = name.to_ascii_lowercase().find(part) {
            match part.find('-') {
                Some(hyphen) => name.replace_range(start + hyphen..=start + hyphen, " "),
                None => name.insert(start + part.len() - 1, ' '),
            }
        }
    }
    if let Some((part, _)) = Stripping::NAMES.iter().find(|(_, named)| *named == wanted) {
        name = format!("{name} ({part} tokens)").trim_start().into();
    }
    if name != old {
        report.note(format_args!(
            "general.name is now {name:?}, as it tells llama.cpp which tokens strip whitespace"
        ));
        header.set("general.name", name.as_str());
    }
    Ok(())
}

/// Reads the tokens back as llama.cpp would, since it overrules the file on some of them.
pub fn report_overruled(
    source: &Source<'_>,
    header: &GgufHeader,
    report: &mut Report,
) -> Result<()> {
    let read = HeaderTokens::read(header)?;
    let ours = &source.spec.added_tokens;
    let is_matched = |token: &AddedToken| !(token.special && source.spec.split_special_tokens);
    let is_gained = |&(id, token): &_| is_matched(token) && !ours.get(id).is_some_and(is_matched);
    let gained = read
        .added()
        .iter()
        .filter(is_gained)
        .map(|(_, it)| &it.content);
    let effect = "llama.cpp takes these for control tokens, and cuts them out of the text";
    report.lose_tokens("model.vocab", effect, gained);
    let copy = |token: &AddedToken| read.added().get(read.added().id(&token.content)?);
    let lost = source.added(|token| is_matched(token) && !copy(token).is_some_and(is_matched));
    report.blame_tokens("added_tokens", "takes these for ordinary tokens", lost);

    checks::report_added_matching(source, report);
    let strips = |token: &AddedToken| [token.lstrip, token.rstrip];
    let restripped =
        source.added(|token| copy(token).is_some_and(|copy| strips(copy) != strips(token)));
    // Spaces that the pipeline drops anyway make no difference.
    if !checks::drops_whitespace(source) {
        let effect = "llama.cpp gives these another lstrip or rstrip";
        report.lose_tokens("added_tokens", effect, restripped);
        let stripping =
            source.added(|token| copy(token).is_some_and(|copy| copy.lstrip || copy.rstrip));
        let effect = "llama.cpp strips only ASCII whitespace beside these";
        report.lose_tokens("added_tokens", effect, stripping);
    }

    let mut stops = source.metadata.stop_ids.clone();
    stops.retain(|id| !read.stop_ids().contains(id));
    let effect = "the format has room for three, besides those that llama.cpp knows by name";
    report.lose_tokens("stop_ids", effect, source.tokens(&stops));
    Ok(())
}
