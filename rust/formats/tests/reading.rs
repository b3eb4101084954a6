//! Formats are told by their content, and errors have the kinds that a program can act on.

#![cfg(feature = "formats")]

use brisktok_core::ErrorKind;
use brisktok_formats::{ReadOptions, read_bytes, read_path};

const MODEL: &str = r#""model": {"vocab": {"a": 0}, "merges": []}"#;

fn kind_of(content: impl AsRef<[u8]>, pattern: Option<&str>) -> ErrorKind {
    let options = ReadOptions {
        pattern: pattern.map(Into::into),
        ..ReadOptions::default()
    };
    read_bytes(content.as_ref(), &options).unwrap_err().kind()
}

#[test]
fn a_bad_pattern_is_blamed_on_whoever_gave_it() {
    let split = r#""pre_tokenizer": {"type": "Split", "pattern": {"Regex": "("}}"#;
    assert_eq!(
        kind_of(format!("{{{split}, {MODEL}}}"), None),
        ErrorKind::Malformed
    );
    assert_eq!(kind_of("YQ== 0\n", Some("(")), ErrorKind::InvalidInput);
    assert_eq!(
        kind_of(format!("{{{MODEL}}}"), Some(".")),
        ErrorKind::InvalidInput
    );
}

#[test]
fn damage_limits_and_unknown_formats_differ() {
    for damaged in [
        "",
        "{",
        r#"{"model": {"#,
        "GGUF\x03\0\0\0",
        "430 4\n0 0 0\n\n\x63",
    ] {
        assert_eq!(kind_of(damaged, None), ErrorKind::Malformed, "{damaged}");
    }
    for unknown in [
        "hello",
        r#"{"name": "x"}"#,
        "GGUF\x09\0\0\0",
        "430 9\n0 0 0\n\n",
    ] {
        assert_eq!(kind_of(unknown, None), ErrorKind::Unsupported, "{unknown}");
    }
    let many_steps = "430 4\n0 0 0\n\n\x04\0\0\x01\0";
    assert_eq!(kind_of(many_steps, None), ErrorKind::LimitExceeded);
}

#[test]
fn tokens_that_spell_another_formats_keys_dont_mislead() {
    let folder = tempfile::tempdir().unwrap();
    let format_of = |content: &str| {
        let path = folder.path().join("file");
        std::fs::write(&path, content).unwrap();
        read_path(path, &ReadOptions::default()).unwrap().format
    };
    std::fs::write(folder.path().join("merges.txt"), "#version: 0.2\n").unwrap();
    assert_eq!(
        format_of(r#"{"model": 0, "vocab": 1, "token_bytes": 2, "Ġ": 3}"#),
        "vocab"
    );
    assert_eq!(
        format_of(&format!(r#"{{"id": 1, "token_bytes": [], {MODEL}}}"#)),
        "json"
    );
}
