//! The table of formats.

use crate::format::Formats;

/// A file is read by the first that detects it, so one with a weak mark comes late.
pub(crate) const FORMATS: Formats = Formats::new(&[
    crate::tokenizer_json::FORMAT,
    #[cfg(feature = "formats")]
    crate::gguf::FORMAT,
    #[cfg(feature = "formats")]
    crate::mnn::MTOK,
    #[cfg(feature = "formats")]
    crate::mnn::TEXT,
    #[cfg(feature = "formats")]
    crate::tekken::FORMAT,
    #[cfg(feature = "formats")]
    crate::tiktoken::FORMAT,
    #[cfg(feature = "formats")]
    crate::sentencepiece::FORMAT,
    #[cfg(feature = "formats")]
    crate::plain::FORMAT,
]);
