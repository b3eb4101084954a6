//! Times `encode_batch` for bench/native.py: `bulk TOKENIZER THREADS FILE...`.
//!
//! Each file is a batch of documents that end in NULs. It prints each one's seconds and ids.

use std::error::Error;
use std::time::Instant;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [tokenizer, threads, files @ ..] = &arguments[..] else {
        return Err("usage: bulk TOKENIZER THREADS FILE...".into());
    };
    let tokenizer = brisktok::Tokenizer::load(tokenizer)?;
    brisktok::set_num_threads(threads.parse()?);
    for file in files {
        let content = std::fs::read_to_string(file)?;
        let texts: Vec<&str> = content.split_terminator('\0').collect();
        let start = Instant::now();
        let batch = tokenizer.encode_batch(&texts, &Default::default())?;
        println!("{} {}", start.elapsed().as_secs_f64(), batch.ids().len());
    }
    Ok(())
}
