//! Reading fields out of a JSON record with jiter, which checks the syntax of the rest.
//!
//! `NaN` and `Infinity` pass as numbers, because Python writes them.

use std::ops::Range;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use crate::documents::utf8;

/// A JSON object whose syntax is right, and whose values are still JSON.
pub struct JsonRecord<'a> {
    json: &'a str,
    members: Vec<(String, Range<usize>)>,
}

impl<'a> JsonRecord<'a> {
    /// The error is the reason why the record is bad.
    pub fn parse(record: &'a [u8]) -> Result<Self, String> {
        let json = utf8(record).map_err(|fault| fault.reason)?;
        let members = parse(record, |jiter| {
            let mut members = Vec::new();
            let mut key = jiter.next_object()?.map(String::from);
            while let Some(name) = key {
                members.push((name, skip_value(jiter)?));
                key = jiter.next_key()?.map(String::from);
            }
            Ok(members)
        })?;
        Ok(Self { json, members })
    }

    /// The JSON of a field, which may be a dotted path.
    pub fn get(&self, field: &str) -> Option<&'a str> {
        let place = if field.contains('.') {
            let record = self.json.as_bytes();
            parse(record, |jiter| find_field(jiter, field, &mut skip_value)).ok()??
        } else {
            let (_, place) = self.members.iter().rfind(|(name, _)| name == field)?;
            place.clone()
        };
        self.json.get(place)
    }
}

/// Returns where the value was.
fn skip_value(jiter: &mut Jiter<'_>) -> Result<Range<usize>, JiterError> {
    let first = jiter.peek()?;
    let start = jiter.current_index();
    jiter.known_skip(first)?;
    Ok(start..jiter.current_index())
}

/// Unescapes the string in `field` to the start of `out`, and returns its length. `out` must be as
/// long as `record`, which must be UTF-8.
pub(crate) fn read_text(record: &[u8], field: &str, out: &mut [u8]) -> Result<usize, String> {
    let found = parse(record, |jiter| {
        find_field(jiter, field, &mut |jiter| match jiter.peek()? {
            Peek::String => {
                let text = jiter.known_str()?;
                out[..text.len()].copy_from_slice(text.as_bytes());
                Ok(Ok(text.len()))
            }
            Peek::Null => jiter.known_null().map(|()| Err("is null")),
            _ => jiter.next_skip().map(|()| Err("is not a string")),
        })
    })?;
    let length = found.unwrap_or(Err("is missing"));
    length.map_err(|problem| format!("field {field:?} {problem}"))
}

/// Runs `read`, which takes one object, on a record. The error is the reason why it is bad.
fn parse<T>(
    record: &[u8],
    mut read: impl FnMut(&mut Jiter<'_>) -> Result<T, JiterError>,
) -> Result<T, String> {
    if !record.trim_ascii_start().starts_with(b"{") {
        return Err("not a JSON object, which each line or element must be".into());
    }
    let mut read_all = |bytes: &[u8]| {
        let mut jiter = Jiter::new(bytes).with_allow_inf_nan();
        let value = read(&mut jiter)?;
        jiter.finish().map(|()| value)
    };
    read_all(record)
        .or_else(|_| read_all(&mask_lone_surrogates(record)))
        .map_err(|error| explain(&error, record))
}

/// Runs `read` on the value at a dotted `path` of the next object, and skips the rest. The longest
/// name that fits the path wins, and of repeated names the last.
fn find_field<'j, T>(
    jiter: &mut Jiter<'j>,
    path: &str,
    read: &mut impl FnMut(&mut Jiter<'j>) -> Result<T, JiterError>,
) -> Result<Option<T>, JiterError> {
    let mut found = None;
    let mut shortest_rest = path.len();
    let mut key = jiter.next_object()?;
    while let Some(name) = key {
        let rest = path.strip_prefix(name);
        let rest = rest.filter(|rest| rest.len() <= shortest_rest);
        let value = match rest {
            Some("") => Some(read(jiter)?),
            Some(rest) if rest.starts_with('.') && jiter.peek()? == Peek::Object => {
                find_field(jiter, &rest[1..], read)?
            }
            _ => jiter.next_skip().map(|()| None)?,
        };
        if value.is_some() {
            found = value;
            shortest_rest = rest.map_or(0, str::len);
        }
        key = jiter.next_key()?;
    }
    Ok(found)
}

/// jiter refuses a lone surrogate even in a string that it skips, such as a title that was cut in
/// the middle of an emoji. Invalid UTF-8 in its place is refused only in a string that is read.
#[cold]
fn mask_lone_surrogates(record: &[u8]) -> Vec<u8> {
    let mut masked = record.to_vec();
    let mut at = 0;
    while at < record.len() {
        at += match (code_unit(record, at), code_unit(record, at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 12,
            (Some(0xd800..0xe000), _) => {
                masked[at..at + 6].fill(0xff);
                6
            }
            _ if record[at] == b'\\' => 2,
            _ => 1,
        };
    }
    masked
}

/// The value of the `\u` escape at `at`, if there is one.
fn code_unit(record: &[u8], at: usize) -> Option<u16> {
    let digits = record.get(at..at + 6)?.strip_prefix(b"\\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

#[cold]
fn explain(error: &JiterError, record: &[u8]) -> String {
    use JsonErrorType::{InvalidUnicodeCodePoint, TrailingCharacters};

    let before = record.get(..error.index).unwrap_or(record);
    match (&error.error_type, code_unit(record, error.index)) {
        (JiterErrorType::JsonError(InvalidUnicodeCodePoint), Some(unit)) => {
            format!("the text has the lone surrogate \\u{unit:04x}")
        }
        (JiterErrorType::JsonError(TrailingCharacters), _) if before.ends_with(b"\r") => {
            "a carriage return alone ends no line; save the file with LF or CRLF".into()
        }
        (kind, _) => format!("broken JSON: {kind} at byte {}", error.index + 1),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(record: &str, field: &str) -> Result<String, String> {
        let mut out = vec![0; record.len()];
        let length = read_text(record.as_bytes(), field, &mut out)?;
        Ok(String::from_utf8(out[..length].to_vec()).unwrap())
    }

    #[test]
    fn reads_what_python_writes() {
        let record =
            r#"{"text":1, "a":[NaN,-Infinity,"\ud800"], "te\u0078t":"\ud83d\uDE00\\ud800\/"}"#;
        assert_eq!(read(record, "text").unwrap(), "😀\\ud800/");
    }

    #[test]
    fn the_longest_name_wins_in_any_order() {
        for record in [
            r#"{"a.b": "yes", "a": {"b": "no"}}"#,
            r#"{"a": {"b": "no"}, "a.b": "yes"}"#,
            r#"{"a": {"b": "yes"}, "b": "no", "a.": {"b": "no"}, "a": 1}"#,
        ] {
            assert_eq!(read(record, "a.b").unwrap(), "yes");
        }
    }

    #[test]
    fn deep_nesting_is_refused() {
        let record = format!(r#"{{"a":{}"#, "[".repeat(999_999));
        assert!(read(&record, "text").unwrap_err().contains("recursion"));
    }

    #[test]
    fn a_carriage_return_between_records_is_named() {
        let reason = read("{\"text\":\"a\"}\r{}", "text").unwrap_err();
        assert!(reason.contains("carriage return"));
    }
}
