//! Where a config says one thing and the tokenizer does another.

use super::{ADDED_TOKENS, Config, TOKENIZER_CONFIG};
use crate::{Finding, parts};
use brisktok_core::spec::{AddedToken, Spec};

pub fn contradictions(config: &Config, spec: &Spec) -> Vec<Finding> {
    // A setting of the wrong type is refused by the classes that read it.
    let flag = |key: &str| config.flag(key).ok().flatten();
    let mut details = Vec::new();
    for (id, AddedToken { content, .. }) in &config.listed_tokens() {
        match spec.token_to_id(content) {
            Some(actual) if actual == *id => {}
            Some(actual) => details.push(format!("it gives {content:?} the id {id}, not {actual}")),
            None => details.push(format!(
                "it lists {content:?} as {id}, which the tokenizer lacks"
            )),
        }
    }
    for (role, token) in config.role_tokens() {
        if !token.is_empty() && spec.token_to_id(token).is_none() {
            let role = role.escape_debug();
            details.push(format!("its {role} {token:?} is not a token"));
        }
    }
    let (before, after) = parts::surrounding_ids(spec.post_processor.as_ref());
    for (role, ids) in [("bos_token", before), ("eos_token", after)] {
        let wanted = flag(&format!("add_{role}"));
        let is_added = config.token(role, spec).map(|(_, id)| ids.contains(&id));
        if let Some(wanted) = wanted.filter(|&wanted| is_added.is_ok_and(|added| added != wanted)) {
            let does = if wanted { "doesn't add" } else { "adds" };
            details.push(format!(
                "add_{role} is {wanted}, but the post-processor {does} it"
            ));
        }
    }
    if let Some(wanted) = flag("do_lower_case").filter(|&wanted| wanted != parts::lowercases(spec))
    {
        details.push(format!(
            "do_lower_case is {wanted}, but the normalizer does the opposite"
        ));
    }
    let file = match config.exists() {
        true => TOKENIZER_CONFIG,
        false => ADDED_TOKENS,
    };
    let finding = |detail| {
        let message = format!("{file} contradicts the tokenizer: {detail}");
        Finding::new("config_contradicts", message)
    };
    details.into_iter().map(finding).collect()
}
