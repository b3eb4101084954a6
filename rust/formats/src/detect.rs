//! Telling a file's format by its content, and handing it to that format's reader.

use std::io::{BufReader, Read};
use std::path::Path;

use super::config::Config;
use super::folder::{best_file, has_usual_name, is_named, partner};
use super::{
    Format, Loaded, Metadata, ReadOptions, file, gguf, json, mnn, plain, sentencepiece, tekken,
    tiktoken,
};
use brisktok_core::text::without_bom;
use brisktok_core::{Error, Result};

/// Reads a file, telling its format by its content, or the best file in a folder.
///
/// The config files beside it give the metadata. They also add their tokens to a plain
/// vocabulary, and to a SentencePiece, tiktoken or tekken file that was found in a folder.
pub fn read_path(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Loaded> {
    let (given, mut findings) = (path.as_ref(), Vec::new());
    let is_folder = given.is_dir();
    let path = if is_folder {
        best_file(given, &mut findings)?
    } else {
        given.to_owned()
    };
    let mut config = match is_folder || has_usual_name(&path) {
        true => Config::from_folder(path.parent().unwrap_or(Path::new("")))?,
        false => Config::default(),
    };
    let mut loaded = read_file(&path, options, &config)?;
    let is_bare = matches!(
        loaded.format,
        Format::SentencePiece | Format::Tiktoken | Format::Tekken
    );
    if is_bare && is_folder && config.exists() {
        config.add_tokens(&mut loaded.spec)?;
        // The config may ask for these, and leave their names to its class or to the file.
        plain::name_default_tokens(&mut config, &loaded.spec);
        let Metadata {
            bos_token,
            eos_token,
            ..
        } = &loaded.metadata;
        bos_token
            .iter()
            .for_each(|token| config.set_default("bos_token", token));
        eos_token
            .iter()
            .for_each(|token| config.set_default("eos_token", token));
        config.add_bos_and_eos(&mut loaded.spec)?;
    }
    if is_folder || !is_bare {
        findings.extend(config.contradictions(&loaded.spec));
    }
    plain::name_default_tokens(&mut config, &loaded.spec);
    config.describe(&mut loaded.metadata);
    loaded.findings.extend(findings);
    Ok(Loaded {
        path: Some(path),
        ..loaded
    })
}

fn read_file(path: &Path, options: &ReadOptions, config: &Config) -> Result<Loaded> {
    let in_file = |error: Error| error.at(path.display());
    let mut input = std::fs::File::open(path).map_err(|error| Error::io(path, error))?;
    let mut start = Vec::new();
    let mut magic = input.by_ref().take(gguf::MAGIC.len() as u64);
    magic
        .read_to_end(&mut start)
        .map_err(|error| Error::io(path, error))?;
    if start == gguf::MAGIC {
        let header = BufReader::new(start.as_slice().chain(input));
        return gguf::read(header, options)
            .and_then(|loaded| options.check(loaded))
            .map_err(in_file);
    }
    let bytes = file::read_rest(input, start, path)?;
    let content = sniff(&bytes).map_err(in_file)?;
    let (vocab, merges) = match content {
        Content::Ranks => {
            let options = tiktoken::with_sidecar(path, options)?;
            return read_content(&bytes, content, &options).map_err(in_file);
        }
        Content::Lines if has_merges_header(&bytes) || is_named(path, "*merges.txt") => {
            let vocab = plain::read_vocab_json(partner(path, "merges.txt", "vocab.json"))?;
            (
                vocab,
                Some(plain::parse_merges_txt(&bytes).map_err(in_file)?),
            )
        }
        Content::Lines if is_named(path, "*vocab.txt") || has_unknown_token(&bytes) => {
            (plain::parse_vocab_txt(&bytes).map_err(in_file)?, None)
        }
        // A vocab.json has no mark: its keys are tokens, and may be those of any other JSON file.
        _ => match read_content(&bytes, content, options) {
            Ok(loaded) => return Ok(loaded),
            Err(error) => match plain::parse_vocab_json(&bytes) {
                Ok(vocab) if !vocab.is_empty() => (
                    vocab,
                    Some(plain::read_merges_txt(partner(
                        path,
                        "vocab.json",
                        "merges.txt",
                    ))?),
                ),
                Err(as_vocab) if is_named(path, "*vocab.json") => return Err(in_file(as_vocab)),
                _ => return Err(in_file(error)),
            },
        },
    };
    plain::assemble(vocab, merges.as_ref(), config)
        .and_then(|loaded| options.check(loaded))
        .map_err(in_file)
}

fn has_merges_header(bytes: &[u8]) -> bool {
    without_bom(bytes).starts_with(b"#version")
}

fn has_unknown_token(bytes: &[u8]) -> bool {
    without_bom(bytes)
        .split(|&byte| byte == b'\n')
        .any(|line| line.trim_ascii() == b"[UNK]")
}

#[derive(Clone, Copy)]
enum Content {
    Gguf,
    SentencePiece,
    Mnn,
    Json,
    Ranks,
    Lines,
}

fn sniff(bytes: &[u8]) -> Result<Content> {
    if bytes.starts_with(gguf::MAGIC) {
        return Ok(Content::Gguf);
    } else if sentencepiece::is_model(bytes) {
        return Ok(Content::SentencePiece);
    }
    let start = without_bom(bytes).trim_ascii_start();
    let line = &start[..memchr::memchr(b'\n', start).unwrap_or(start.len())];
    Ok(match start.first() {
        None => {
            return Err(Error::invalid(
                "the file is empty; download or copy it again",
            ));
        }
        Some(b'{') => Content::Json,
        _ if mnn::is_first_line(line) => Content::Mnn,
        _ if str::from_utf8(line).is_ok_and(tiktoken::is_ranks) => Content::Ranks,
        _ => file::text(bytes)
            .map(|_| Content::Lines)
            .map_err(|error| error.at("neither a known binary format nor a text one"))?,
    })
}

/// Reads a format that takes one file, telling it by its content.
pub fn read_bytes(bytes: &[u8], options: &ReadOptions) -> Result<Loaded> {
    let mended = file::with_line_feeds(bytes).filter(|_| !bytes.starts_with(gguf::MAGIC));
    let bytes = mended.as_deref().unwrap_or(bytes);
    read_content(bytes, sniff(bytes)?, options)
}

fn read_content(bytes: &[u8], content: Content, options: &ReadOptions) -> Result<Loaded> {
    options.check(match content {
        Content::Gguf => gguf::read(bytes, options)?,
        Content::SentencePiece => sentencepiece::read(bytes)?,
        Content::Mnn => mnn::read(without_bom(bytes).trim_ascii_start(), options)?,
        Content::Ranks => tiktoken::read(file::text(bytes)?, options)?,
        Content::Json => json::load(bytes).or_else(|error| match tekken::is_tekken(bytes) {
            true => tekken::read(file::text(bytes)?),
            false => Err(error),
        })?,
        Content::Lines => {
            return Err(Error::invalid(
                "this is not a tokenizer in a known format; expected tokenizer.json, SentencePiece, \
                 tiktoken, tekken, vocab.json with merges.txt, vocab.txt, GGUF or MNN",
            ));
        }
    })
}
