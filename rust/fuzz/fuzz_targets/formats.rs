//! Every other reader. The first byte says how the rest is offered.

#![no_main]

use std::fs;

use brisktok::Result;
use brisktok::internals::formats::{CONFIG_FILES, Loaded, ReadOptions, read_bytes, read_path};

/// Writes the input's parts, which 0xFE separates, as `names` and then as the config files.
fn read_folder(names: &[&str], input: &[u8]) -> Result<Loaded> {
    let folder = std::env::temp_dir().join(format!("brisktok-fuzz-{}", std::process::id()));
    fs::create_dir_all(&folder).unwrap();
    let configs = CONFIG_FILES.iter().filter(|name| !name.contains('*'));
    for (name, content) in names
        .iter()
        .chain(configs)
        .zip(input.split(|&byte| byte == 0xFE))
    {
        fs::write(folder.join(name), content).unwrap();
    }
    let loaded = read_path(&folder, &ReadOptions::default());
    fs::remove_dir_all(&folder).unwrap();
    loaded
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let loaded = match input {
        [b'p', rest @ ..] => read_bytes(
            rest,
            &ReadOptions {
                pattern: Some(r"\s+".into()),
                ..Default::default()
            },
        ),
        [b'r', rest @ ..] => read_folder(&["ranks.tiktoken", "ranks.meta.json"], rest),
        [b'm', rest @ ..] => read_folder(&["vocab.json", "merges.txt"], rest),
        [b'v', rest @ ..] => read_folder(&["vocab.txt"], rest),
        [b's', rest @ ..] => read_folder(&["tokenizer.model"], rest),
        // SentencePiece, tekken, GGUF and MNN files are told by their content.
        [_, rest @ ..] => read_bytes(rest, &ReadOptions::default()),
        [] => return,
    };
    if let Ok(loaded) = loaded {
        brisktok_fuzz::exercise(loaded.spec);
    }
});
