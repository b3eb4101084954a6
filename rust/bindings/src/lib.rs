//! The `brisktok._native` extension: conversion between Python and the core, and nothing else.

mod added_token;
mod arguments;
mod arrays;
mod arrow;
mod chat;
mod chat_data;
mod chunk;
mod compiled;
mod corpus;
mod custom;
mod encoding;
mod error;
mod export;
mod files;
mod id_list;
mod ids;
mod input;
mod lazy_encoding;
mod length;
mod loaded;
mod model;
mod numpy_api;
mod raw;
mod snapshot;
mod stack;
mod stage;
mod stream;
mod threads;
mod tiktoken;
mod tokenizer;
mod train;

use pyo3::prelude::*;

#[pymodule(gil_used = false)]
mod _native {
    use brisktok::internals::{formats, limits};
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        added_token::AddedToken,
        arrays::FlatBatch,
        chat::{ChatBatch, apply_chat_template, encode_chat, encode_segments},
        chunk::chunk,
        compiled::{CompiledEncoding, CompiledTokenizer, DLPackExporter},
        corpus::{
            CorpusEncoder, MappedFile, PyRowIndex, last_cut, read_texts, shuffled, text_sizes,
        },
        encoding::Encoding,
        export::{Export, export_formats, format_for, inspect, token_bytes, write_files},
        files::{
            read_json, read_json_file, read_merges_txt, read_pickled_json, read_vocab_json,
            read_vocab_txt,
        },
        loaded::{
            Loaded, has_tokenizer_extension, model_gguf, read_bytes, read_path, vocabulary_files,
        },
        model::Model,
        stack::stack_column,
        stage::{Stage, byte_level_alphabet, check_regex, uppercase_each},
        stream::DecodeStream,
        threads::{get_num_threads, set_num_threads},
        tiktoken::RankEncoder,
        tokenizer::Tokenizer,
        train::{adopt_model, train_model, train_parity_model},
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::threads::read_environment()?;
        crate::numpy_api::guard_forks(module.py())?;
        module.add("CONFIG_FILES", formats::CONFIG_FILES)?;
        module.add("TOKENIZER_FILES", formats::tokenizer_files())?;
        module.add("WEIGHT_FILES", formats::weight_files())?;
        module.add("MAX_TEXT_BYTES", limits::MAX_TEXT_BYTES)?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
