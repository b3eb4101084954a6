//! Encodes texts with a tokenizer in any format that brisktok reads:
//!
//! ```sh
//! cargo run --release --example encode -- tokenizer.json "Hello, world!"
//! ```

use std::path::Path;
use std::process::ExitCode;

use brisktok::formats::{ReadOptions, read_path};
use brisktok::{Result, Tokenizer};

fn show(path: &Path, texts: &[String]) -> Result<()> {
    let tokenizer = Tokenizer::new(read_path(path, &ReadOptions::default())?.spec);
    for text in texts {
        let encoding = tokenizer.encode(text.as_str(), &tokenizer.options())?;
        println!("ids     {:?}", encoding.ids());
        println!("tokens  {:?}", encoding.tokens());
        println!("decoded {:?}", tokenizer.decode(encoding.ids(), true)?);
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Some((path, texts)) = arguments.split_first() else {
        eprintln!("usage: encode TOKENIZER TEXT...");
        return ExitCode::FAILURE;
    };
    if let Err(error) = show(Path::new(path), texts) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
