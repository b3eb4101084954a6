//! Components in a few words, for messages and reports.

use serde_json::Value;

use crate::json::Component;

/// A step's type and settings as tokenizer.json names them, such as `Prepend(prepend="▁")`.
pub(crate) fn describe(step: &impl Component) -> String {
    let json = step.to_json().unwrap_or_default();
    let Ok(Value::Object(mut fields)) = serde_json::from_str(&json) else {
        return "Custom".into();
    };
    let name = fields.remove("type");
    let name = name.as_ref().and_then(Value::as_str).unwrap_or_default();
    let mut fields: Vec<_> = fields.iter().collect();
    fields.sort_by_key(|(key, _)| !["pattern", "single"].contains(&key.as_str()));
    let settings = fields.iter().filter_map(|(key, value)| setting(key, value));
    with_settings(name, &settings.collect::<Vec<_>>())
}

/// As [`describe`], after the name of its stage.
pub(crate) fn label<T: Component>(step: &T) -> String {
    format!("{} {}", T::STAGE, describe(step))
}

/// A name, with its settings in brackets if it has any.
pub(crate) fn with_settings(name: &str, settings: &[String]) -> String {
    match settings {
        [] => name.into(),
        _ => format!("{name}({})", settings.join(", ")),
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
            let names: Vec<_> = pieces.iter().filter_map(piece_name).collect();
            Some(format!("{key}={:?}", names.join(" ")))
        }
        _ => Some(format!("{key}={value}")),
    }
}

fn piece_name(piece: &Value) -> Option<String> {
    match piece["Sequence"]["id"].as_str() {
        Some(sequence) => Some(format!("${sequence}")),
        None => piece["SpecialToken"]["id"].as_str().map(str::to_owned),
    }
}
