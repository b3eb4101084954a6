//! The file that an export goes into. If it is a model, all but its tokenizer stays as it is.
//!
//! After the header's keys comes the list of tensors, then padding, then their data. Offsets count
//! from the start of the data, so the list and the data are copied unchanged.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::PathBuf;

use super::MAGIC;
use super::header::{GgufHeader, bad_value};
use super::value::write_string;
use crate::atomic::{NewFile, Tail};
use crate::cursor::FieldReader;
use brisktok_core::{Error, Result};

const DEFAULT_ALIGNMENT: u64 = 32;
/// A model's padding is some bytes, or a page.
const MAX_ALIGNMENT: u64 = 1 << 24;
const EMBEDDING: &[u8] = b"token_embd.weight";

pub(super) struct ModelFile {
    path: PathBuf,
    tensor_list: Vec<u8>,
    alignment: u64,
    data: Option<Tail>,
    rows: Option<u64>,
}

impl ModelFile {
    /// The GGUF file at `path` and its header, or else an empty one.
    pub fn open(path: PathBuf) -> Result<(Self, GgufHeader)> {
        let mut model = Self {
            path,
            tensor_list: Vec::new(),
            alignment: DEFAULT_ALIGNMENT,
            data: None,
            rows: None,
        };
        let mut header = GgufHeader::default();
        if model.path.is_file() {
            let file = File::open(&model.path).map_err(|error| Error::io(&model.path, error))?;
            let read = model.read(file, &mut header);
            read.map_err(|error| error.at(model.path.display()))?;
        }
        if header.string("general.architecture")?.is_none() {
            // Any architecture that llama.cpp knows will do for a file without weights.
            header.set("general.architecture", "llama");
        }
        Ok((model, header))
    }

    fn read(&mut self, file: File, header: &mut GgufHeader) -> Result<()> {
        let mut reader = BufReader::new(&file);
        let mut magic = [0; 4];
        if reader.read_exact(&mut magic).is_err() || magic != *MAGIC {
            return Ok(());
        }
        let mut input = FieldReader::new(MAGIC.chain(reader));
        *header = GgufHeader::read(&mut input)?;
        for _ in 0..header.tensors() {
            self.read_tensor(&mut input)?;
        }
        if let Some(alignment) = header.number("general.alignment")? {
            self.alignment = alignment as u64;
            if !self.alignment.is_power_of_two() || self.alignment > MAX_ALIGNMENT {
                return Err(bad_value(
                    "general.alignment",
                    "is not a small power of two",
                ));
            }
        }
        if header.number("split.no")? > Some(0.0) {
            return Err(Error::invalid(
                "this is a later part of a split model; write to the first, which has its tokenizer",
            ));
        }
        // The embedding may be in another part, and has a row for each of the present tokens.
        if header.number("split.count")? > Some(1.0) && self.rows.is_none() {
            let size = header.number(&header.model_key("vocab_size")?)?;
            let listed = header.strings("tokens")?.map(|tokens| tokens.len() as u64);
            self.rows = size.map(|size| size as u64).or(listed);
        }
        let offset = input.position().next_multiple_of(self.alignment);
        self.data = Some(Tail { file, offset });
        Ok(())
    }

    fn read_tensor(&mut self, input: &mut FieldReader<impl Read>) -> Result<()> {
        const TYPE_AND_OFFSET_BYTES: u64 = 12;
        let mut name = Vec::new();
        let length = input.u64()?;
        input.append(length, &mut name)?;
        write_string(&name, &mut self.tensor_list);
        let dimensions = input.u32()?;
        self.tensor_list.extend(dimensions.to_le_bytes());
        for dimension in 0..dimensions {
            let size = input.u64()?;
            self.tensor_list.extend(size.to_le_bytes());
            if name == EMBEDDING && dimension == 1 {
                self.rows = Some(size);
            }
        }
        input.append(TYPE_AND_OFFSET_BYTES, &mut self.tensor_list)
    }

    /// How many tokens the file must list for a vocabulary of `tokens`.
    pub fn rows_for(&self, tokens: usize) -> Result<usize> {
        let rows = self.rows.unwrap_or(tokens as u64);
        let problem = match rows.checked_sub(tokens as u64) {
            Some(spare) if spare <= brisktok_core::limits::MAX_ID_GAPS as u64 => {
                return Ok(rows as usize);
            }
            Some(_) => "far too many",
            None => "too few",
        };
        let problem = format!(
            "the model's embedding has {rows} rows, {problem} for {tokens} tokens; use the \
             tokenizer that the model was trained with, or write to a new file"
        );
        Err(Error::invalid(problem).at(self.path.display()))
    }

    /// Whether it has no embedding, so that its sizes and limits are only the tokenizer's.
    pub fn is_vocabulary(&self) -> bool {
        self.rows.is_none() && self.tensor_list.is_empty()
    }

    pub fn with_header(self, header: &GgufHeader) -> NewFile {
        let mut start = header.to_bytes();
        start.extend(self.tensor_list);
        start.resize(start.len().next_multiple_of(self.alignment as usize), 0);
        NewFile {
            path: self.path,
            start,
            rest: self.data,
        }
    }
}
