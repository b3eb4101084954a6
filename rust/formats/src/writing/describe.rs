//! Components in a few words, for messages and reports.

use serde_json::Value;

use crate::json::Component;
use brisktok_core::spec::{Decoder, Normalizer, PostProcessor, PreTokenizer};

pub(crate) trait Describe: Component {
    /// The component's key in tokenizer.json.
    const STAGE: &str;

    /// Its type and settings as tokenizer.json names them, such as `Prepend(prepend="▁")`.
    fn describe(&self) -> String {
        let json = self
            .to_json()
            .ok()
            .and_then(|json| serde_json::from_str(&json).ok());
        let Some(Value::Object(mut fields)) = json else {
            return "Custom".into();
        };
        let name = fields.remove("type");
        let name = name.as_ref().and_then(Value::as_str).unwrap_or_default();
        let mut fields: Vec<_> = fields.iter().collect();
        fields.sort_by_key(|(key, _)| !["pattern", "single"].contains(&key.as_str()));
        let settings: Vec<_> = fields
            .iter()
            .filter_map(|(key, value)| setting(key, value))
            .collect();
        if settings.is_empty() {
            name.into()
        } else {
            format!("{name}({})", settings.join(", "))
        }
    }
}

fn setting(key: &str, value: &Value) -> Option<String> {
    match (key, value) {
        (_, Value::Null | Value::Bool(false)) => None,
        ("special_tokens" | "precompiled_charsmap", _) => None,
        (_, Value::Bool(true)) => Some(key.into()),
        ("pattern", _) => match value["Regex"].as_str() {
            Some(regex) => Some(format!("/{regex}/")),
            None => Some(value["String"].to_string()),
        },
        ("single" | "pair", Value::Array(pieces)) => {
            let name = |piece: &Value| match piece["Sequence"]["id"].as_str() {
                Some(sequence) => format!("${sequence}"),
                None => piece["SpecialToken"]["id"]
                    .as_str()
                    .unwrap_or_default()
                    .into(),
            };
            Some(format!(
                "{key}={:?}",
                pieces.iter().map(name).collect::<Vec<_>>().join(" ")
            ))
        }
        _ => Some(format!("{key}={value}")),
    }
}

impl Describe for Normalizer {
    const STAGE: &str = "normalizer";
}

impl Describe for PreTokenizer {
    const STAGE: &str = "pre_tokenizer";
}

impl Describe for PostProcessor {
    const STAGE: &str = "post_processor";
}

impl Describe for Decoder {
    const STAGE: &str = "decoder";
}
