//! Prints the ids of each line of a file, with a tokenizer in any format:
//!
//! ```sh
//! cargo run --release --example encode -- TOKENIZER FILE
//! ```

use std::error::Error;
use std::io::{BufWriter, Write, stdout};
use std::process::ExitCode;

use brisktok::Tokenizer;

fn print_ids(tokenizer: &str, file: &str) -> Result<(), Box<dyn Error>> {
    let tokenizer = Tokenizer::load(tokenizer)?;
    let text = std::fs::read_to_string(file).map_err(|error| format!("{file}: {error}"))?;
    let mut out = BufWriter::new(stdout().lock());
    for line in text.strip_prefix('\u{feff}').unwrap_or(&text).lines() {
        let ids: Vec<String> = tokenizer.encode(line)?.iter().map(u32::to_string).collect();
        writeln!(out, "{}", ids.join(" "))?;
    }
    Ok(out.flush()?)
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [tokenizer, file] = &arguments[..] else {
        eprintln!("usage: encode TOKENIZER FILE");
        return ExitCode::FAILURE;
    };
    if let Err(error) = print_ids(tokenizer, file) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
