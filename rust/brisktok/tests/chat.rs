//! Chat from JSON, as C, Java and corpus jobs call it. The Python tests cover the behaviour.

#![cfg(feature = "chat")]

use brisktok::chat::{ChatOptions, Conversation, Data};
use brisktok::{ErrorKind, Tokenizer};

fn tokenizer() -> Tokenizer {
    Tokenizer::load(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/bytes.json")).unwrap()
}

fn with_template(source: &str) -> ChatOptions<'_> {
    ChatOptions {
        template: Some(source),
        ..ChatOptions::default()
    }
}

#[test]
fn json_is_read_as_python_reads_it() {
    let record = r#"{"id": 7, "tools": [{}], "messages": [
        {"z": 1, "a": [1.0, -0, 1e2, 0.1, 123456789012345678901234567890, null], "z": "\u00e9\n"}
    ]}"#;
    let conversation = Conversation::from_json(record).unwrap();
    let text = tokenizer().render_chat(&conversation, &with_template("{{ messages }}{{ tools }}"));
    assert_eq!(
        text.unwrap(),
        r"[{'z': 'é\n', 'a': [1.0, 0, 100.0, 0.1, 123456789012345678901234567890, None]}][{}]"
    );
}

#[test]
fn errors_have_kinds() {
    let deep = "[".repeat(500) + &"]".repeat(500);
    let kind = |json| Data::from_json(json).unwrap_err().kind();
    assert_eq!(kind(&deep), ErrorKind::LimitExceeded);
    assert_eq!(kind(r#"{"a": }"#), ErrorKind::InvalidInput);

    let conversation = Conversation::default().with("user", "a");
    for (source, kind) in [
        ("{% if %}", ErrorKind::Malformed),
        ("{{ raise_exception('no') }}", ErrorKind::InvalidInput),
        ("{{ 1 | pprint }}", ErrorKind::Unsupported),
        ("{{ 'a' * 10**10 }}", ErrorKind::LimitExceeded),
    ] {
        let outcome = tokenizer().render_chat(&conversation, &with_template(source));
        assert_eq!(outcome.unwrap_err().kind(), kind, "{source}");
    }
    assert!(tokenizer().check_chat(&ChatOptions::default()).is_err());
}

#[test]
fn a_batch_names_the_conversation_that_fails() {
    let options = ChatOptions {
        assistant_mask: true,
        ..with_template(
            "{% for m in messages %}{{ 'c' if m.role == 'user' else 'f' }},{{ m.content }} {% endfor %}",
        )
    };
    let good = Conversation::default()
        .with("user", "e")
        .with("assistant", "a");
    let tokenizer = tokenizer();
    let batch = tokenizer
        .encode_chats(&[good.clone(), good.clone()], &options)
        .unwrap();
    assert_eq!(batch.starts, [0, 8, 16]);
    assert_eq!(
        batch.assistant[8..],
        [false, false, false, false, false, false, true, true]
    );
    let error = tokenizer
        .encode_chats(&[good, Conversation::default()], &options)
        .unwrap_err();
    assert!(error.to_string().starts_with("row 1: "), "{error}");
}
