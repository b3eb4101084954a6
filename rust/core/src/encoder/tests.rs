//! The tuned path against the general one.
