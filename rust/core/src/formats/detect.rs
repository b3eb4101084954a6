//! Telling a file's format by its content, and picking the best file of a folder.

use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use super::config::Config;
use super::{
    Finding, Format, Loaded, ReadOptions, file, gguf, json, mnn, plain, sentencepiece, tekken,
    tiktoken,
};
use crate::{Error, Result};

/// The files that may hold a vocabulary, as glob patterns, the most faithful kind first.
pub const TOKENIZER_FILES: [&str; 14] = [
    "tokenizer.json",
    "tekken.json",
    "tokenizer.model",
    "spiece.model",
    "*vocab.json",
    "*vocab.txt",
    "*.model",
    "tokenizer.model.v*",
    "tekken*.json",
    "*.tiktoken",
    "*.mtok",
    "tokenizer.txt",
    "*.gguf",
    "*merges.txt",
];

/// The names that transformers gives to the files that its configs go with.
const USUAL_NAMES: [&str; 7] = [
    "tokenizer.json",
    "tekken.json",
    "tokenizer.model",
    "spiece.model",
    "*vocab.json",
    "*vocab.txt",
    "*merges.txt",
];

fn matches(pattern: &str, name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => name == pattern,
    }
}

/// The file beside `path` whose name ends in `other` where its own ends in `ending`.
fn partner(path: &Path, ending: &str, other: &str) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.with_file_name([name.strip_suffix(ending).unwrap_or_default(), other].concat())
}

fn best_file(folder: &Path, findings: &mut Vec<Finding>) -> Result<PathBuf> {
    let mut names = file::names_in(folder)?;
    names.retain(|name| {
        let merges = partner(&folder.join(name), "vocab.json", "merges.txt");
        let lacks_merges = matches("*vocab.json", name) && !merges.is_file();
        // An `mmproj` file holds a model's image encoder, and no tokenizer.
        !(lacks_merges || name.starts_with('.') || name.contains("mmproj"))
    });
    for pattern in TOKENIZER_FILES {
        match names.iter().filter(|name| matches(pattern, name)).collect::<Vec<_>>()[..] {
            [] => {}
            [name] => return Ok(folder.join(name)),
            // These are nearly always one model's shards or quantizations.
            [name, ..] if pattern == "*.gguf" => {
                findings
                    .push(Finding::Assumed(format!("of several GGUF files, {name:?} was read")));
                return Ok(folder.join(name));
            }
            [one, other, ..] => {
                let problem =
                    format!("both {one:?} and {other:?} may be the tokenizer; load one file");
                return Err(Error::invalid(problem).at(folder.display()));
            }
        }
    }
    let problem = format!("no tokenizer is here; looked for {}", TOKENIZER_FILES.join(", "));
    Err(Error::io(folder, std::io::Error::new(std::io::ErrorKind::NotFound, problem)))
}

/// Reads a file, telling its format by its content, or the best file in a folder.
///
/// The config files beside it give the metadata. They also add their tokens to a plain
/// vocabulary, and to a SentencePiece, tiktoken or tekken file that was found in a folder.
pub fn read_path(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Loaded> {
    let (given, mut findings) = (path.as_ref(), Vec::new());
    let is_folder = given.is_dir();
    let path = if is_folder { best_file(given, &mut findings)? } else { given.to_owned() };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // A file under another name may share its folder with other models' files.
    let is_usual = USUAL_NAMES.iter().any(|pattern| matches(pattern, &name));
    let mut config = match is_folder || is_usual {
        true => Config::from_folder(path.parent().unwrap_or(Path::new("")))?,
        false => Config::default(),
    };
    let mut loaded = read_file(&path, options, &config)?;
    let is_bare =
        matches!(loaded.format, Format::SentencePiece | Format::Tiktoken | Format::Tekken);
    if is_bare && is_folder && config.exists() {
        config.add_tokens(&mut loaded.spec)?;
        config.add_bos_and_eos(&mut loaded.spec)?;
    }
    if is_folder || !is_bare {
        findings.extend(config.contradictions(&loaded.spec));
    }
    plain::name_default_tokens(&mut config, &loaded.spec);
    config.describe(&mut loaded.metadata);
    loaded.findings.extend(findings);
    Ok(Loaded { path: Some(path), ..loaded })
}

fn read_file(path: &Path, options: &ReadOptions, config: &Config) -> Result<Loaded> {
    let in_file = |error: Error| error.at(path.display());
    let mut input = std::fs::File::open(path).map_err(|error| Error::io(path, error))?;
    let mut start = Vec::new();
    let mut magic = input.by_ref().take(gguf::MAGIC.len() as u64);
    magic.read_to_end(&mut start).map_err(|error| Error::io(path, error))?;
    if start == gguf::MAGIC {
        let header = BufReader::new(start.as_slice().chain(input));
        return gguf::read(header).and_then(|loaded| options.check(loaded)).map_err(in_file);
    }
    let bytes = file::read_rest(input, start, path)?;
    let is_named = |pattern| matches(pattern, &path.to_string_lossy());
    let (vocab, merges) = match sniff(&bytes).map_err(in_file)? {
        Content::Ranks => {
            return read_bytes(&bytes, &tiktoken::with_sidecar(path, options)?).map_err(in_file);
        }
        Content::Lines if bytes.starts_with(b"#version") || is_named("*merges.txt") => {
            (plain::read_vocab_json(partner(path, "merges.txt", "vocab.json"))?, Some(path.into()))
        }
        Content::Lines if is_named("*vocab.txt") || has_unknown_token(&bytes) => {
            (plain::read_vocab_txt(path)?, None)
        }
        _ => match read_bytes(&bytes, options) {
            Ok(loaded) => return Ok(loaded),
            Err(error) => match file::text(&bytes).and_then(json::read_vocab) {
                Ok(vocab) if !vocab.is_empty() => {
                    (vocab, Some(partner(path, "vocab.json", "merges.txt")))
                }
                Err(error) if is_named("*vocab.json") => return Err(in_file(error)),
                _ => return Err(in_file(error)),
            },
        },
    };
    let merges = merges.map(plain::read_merges_txt).transpose()?;
    plain::assemble(vocab, merges.as_ref(), config)
        .and_then(|loaded| options.check(loaded))
        .map_err(in_file)
}

fn has_unknown_token(bytes: &[u8]) -> bool {
    bytes.split(|&byte| byte == b'\n').any(|line| line.trim_ascii() == b"[UNK]")
}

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
    let start = file::without_bom(bytes).trim_ascii_start();
    let line = &start[..memchr::memchr(b'\n', start).unwrap_or(start.len())];
    Ok(match start.first() {
        None => return Err(Error::invalid("the file is empty; download or copy it again")),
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
    options.check(match sniff(bytes)? {
        Content::Gguf => gguf::read(bytes)?,
        Content::SentencePiece => sentencepiece::read(bytes)?,
        Content::Mnn => mnn::read(file::without_bom(bytes).trim_ascii_start(), options)?,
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
