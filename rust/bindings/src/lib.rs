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
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::added_token::AddedToken;
    #[pymodule_export]
    use crate::arrays::FlatBatch;
    #[pymodule_export]
    use crate::chat::{ChatBatch, apply_chat_template, encode_chat, encode_segments};
    #[pymodule_export]
    use crate::chunk::chunk;
    #[pymodule_export]
    use crate::compiled::{CompiledEncoding, CompiledTokenizer, DLPackExporter};
    #[pymodule_export]
    use crate::corpus::{
        CorpusEncoder, MappedFile, PyRowIndex, last_cut, read_texts, shuffled, text_sizes,
    };
    #[pymodule_export]
    use crate::encoding::Encoding;
    #[pymodule_export]
    use crate::export::{Export, export_formats, format_for, inspect, token_bytes, write_files};
    #[pymodule_export]
    use crate::files::{
        read_json, read_json_file, read_merges_txt, read_pickled_json, read_vocab_json,
        read_vocab_txt,
    };
    #[pymodule_export]
    use crate::loaded::{
        Loaded, has_tokenizer_extension, model_gguf, read_bytes, read_path, vocabulary_files,
    };
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::stack::stack_column;
    #[pymodule_export]
    use crate::stage::{Stage, byte_level_alphabet, check_regex, uppercase_each};
    #[pymodule_export]
    use crate::stream::DecodeStream;
    #[pymodule_export]
    use crate::threads::{get_num_threads, set_num_threads};
    #[pymodule_export]
    use crate::tiktoken::RankEncoder;
    #[pymodule_export]
    use crate::tokenizer::Tokenizer;
    #[pymodule_export]
    use crate::train::{adopt_model, train_model, train_parity_model};

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::threads::read_environment()?;
        crate::numpy_api::guard_forks(module.py())?;
        module.add("CONFIG_FILES", brisktok::internals::formats::CONFIG_FILES)?;
        module.add(
            "TOKENIZER_FILES",
            brisktok::internals::formats::tokenizer_files(),
        )?;
        module.add("WEIGHT_FILES", brisktok::internals::formats::weight_files())?;
        module.add(
            "MAX_TEXT_BYTES",
            brisktok::internals::limits::MAX_TEXT_BYTES,
        )?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
