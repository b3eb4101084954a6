//! A look at a file, to tell its format.

use std::path::Path;

use serde::de::{DeserializeOwned, IgnoredAny};

use crate::file;
use brisktok_core::text::without_bom;

#[derive(Clone, Copy)]
pub(crate) struct Peek<'a> {
    pub bytes: &'a [u8],
    pub path: Option<&'a Path>,
}

/// A member of a JSON object.
pub(crate) struct Member {
    pub key: String,
    /// The first byte of its value, which tells the type.
    pub opening: u8,
}

impl<'a> Peek<'a> {
    /// Without a byte order mark or leading whitespace.
    pub fn trimmed(&self) -> &'a [u8] {
        without_bom(self.bytes).trim_ascii_start()
    }

    pub fn first_line(&self) -> &'a [u8] {
        let text = self.trimmed();
        &text[..memchr::memchr(b'\n', text).unwrap_or(text.len())]
    }

    pub fn is_named(&self, pattern: &str) -> bool {
        self.path.is_some_and(|path| file::is_named(path, pattern))
    }

    /// The first members of a JSON object, as far as it is one. A value is skipped only when the
    /// next member is asked for.
    pub fn members(&self) -> impl Iterator<Item = Member> {
        const MAX_MEMBERS: usize = 256;
        let mut rest = self.trimmed();
        let mut separator = b'{';
        std::iter::from_fn(move || {
            if separator == b',' {
                take::<IgnoredAny>(&mut rest)?;
            }
            rest = rest.trim_ascii_start().strip_prefix(&[separator])?;
            separator = b',';
            let key = take(&mut rest)?;
            rest = rest.trim_ascii_start().strip_prefix(b":")?;
            let opening = *rest.trim_ascii_start().first()?;
            Some(Member { key, opening })
        })
        .take(MAX_MEMBERS)
    }
}

/// Parses the JSON value at the start of `json`, and moves past it.
fn take<T: DeserializeOwned>(json: &mut &[u8]) -> Option<T> {
    let mut values = serde_json::Deserializer::from_slice(json).into_iter();
    let value = values.next()?.ok()?;
    *json = &json[values.byte_offset()..];
    Some(value)
}
