"""An exact, fast drop-in for Hugging Face tokenizers."""
