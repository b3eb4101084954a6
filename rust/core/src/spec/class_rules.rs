//! What some of transformers' classes do in Python, outside the stages of a tokenizer.json.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ClassRules {
    /// A sequence that ends with the token that the template puts after it gets only one.
    pub ends_once: bool,
    /// A stretch between added tokens that starts with `>>` has one token up to the first `<<`.
    pub language_codes: bool,
    /// Added tokens that match raw text also match whatever lowercases to them.
    pub any_case: bool,
    /// Asks for an infilling prompt. None is built, so where special tokens are matched, a text
    /// that holds it is refused.
    pub fill_token: Option<String>,
}
