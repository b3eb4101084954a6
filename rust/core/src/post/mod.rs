//! What follows the model: truncation, special tokens and padding.
