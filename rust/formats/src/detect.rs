//! Telling a file's format by its content, and handing it to that format's reader.

use std::io::{BufReader, Read};
use std::path::Path;

use super::class::{self, Class};
use super::config::Config;
use super::folder::{has_usual_name, is_named, partner};
use super::{
    Format, Loaded, ReadOptions, file, gguf, json, mnn, plain, sentencepiece, tekken, tiktoken,
};
use brisktok_core::text::without_bom;
use brisktok_core::{Error, Result};

/// Reads a model's folder, or one file, whose format is told by its content.
///
/// A folder gives the ids of the model, for which its config and tokenizer class count too. A file
/// means what its own format says, and the config files beside it give only the metadata, except
/// that a plain vocabulary takes its whole pipeline from them.
pub fn read_path(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Loaded> {
    let path = path.as_ref();
    if path.is_dir() {
        let config = Config::from_folder(path)?;
        return Class::of(&config).read(path, &config, options);
    }
    let config = match has_usual_name(path) {
        true => Config::from_folder(path.parent().unwrap_or(Path::new("")))?,
        false => Config::default(),
    };
    let mut loaded = read_file(path, options, &config)?;
    if !matches!(
        loaded.format,
        Format::SentencePiece | Format::Tiktoken | Format::Tekken
    ) {
        loaded.findings.extend(config.contradictions(&loaded.spec));
    }
    Class::of(&config).describe(&config, &loaded.spec, &mut loaded.metadata);
    loaded.path = Some(path.to_owned());
    Ok(loaded)
}

pub(crate) fn read_file(path: &Path, options: &ReadOptions, config: &Config) -> Result<Loaded> {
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
    let loaded = class::assemble(vocab, merges.as_ref(), config).map_err(in_file)?;
    plain::check_merges(&loaded.spec).map_err(|error| match is_named(path, "*vocab.json") {
        true => error.at(partner(path, "vocab.json", "merges.txt").display()),
        false => in_file(error),
    })?;
    options.check(loaded).map_err(in_file)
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
