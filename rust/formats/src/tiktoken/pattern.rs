//! From tiktoken's regex syntax, which is Rust's, to Oniguruma's.

use crate::parts::{self, regex};
use brisktok_core::limits::MAX_TIKTOKEN_PATTERN_BYTES;
use brisktok_core::pattern::Matcher;
use brisktok_core::spec::{Pattern, PreTokenizer};
use brisktok_core::{Error, Result};

/// Spellings that tiktoken has published, and the equal regex that the engine is tuned for.
const SPELLINGS: [(&str, &str); 4] = [
    (
        r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s",
        regex::GPT2,
    ),
    (
        r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
        regex::GPT2,
    ),
    (
        r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s",
        regex::CL100K,
    ),
    (
        r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++[\r\n]*|\s*[\r\n]|\s+(?!\S)|\s+",
        regex::LLAMA3,
    ),
];

/// Regexes that mean the same in both syntaxes, and whose matches cover any text.
const COVERING: [&str; 7] = [
    regex::GPT2,
    regex::LLAMA3,
    regex::CL100K,
    regex::QWEN2,
    regex::QWEN35,
    regex::O200K,
    regex::TEKKEN,
];

/// What `\w` matches in Rust's syntax.
const WORD: &str = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\x{200C}\x{200D}";

pub(crate) fn to_oniguruma(pattern: &str) -> Result<String> {
    let tuned = SPELLINGS.iter().find(|(spelling, _)| *spelling == pattern);
    let pattern = tuned.map_or(pattern, |&(_, regex)| regex);
    if COVERING.contains(&pattern) {
        Ok(pattern.into())
    } else {
        translate(pattern)
    }
}

pub(crate) fn pre_tokenizer(pattern: &str) -> Result<PreTokenizer> {
    let regex = to_oniguruma(pattern)?;
    if COVERING.contains(&regex.as_str()) {
        return Ok(parts::split_into_bytes(&[&regex]));
    }
    Matcher::new(&Pattern::Regex(regex.clone()))?;
    Ok(PreTokenizer::Sequence(vec![
        parts::keep_matches(&regex),
        parts::byte_level(false),
    ]))
}

fn translate(pattern: &str) -> Result<String> {
    if pattern.len() > MAX_TIKTOKEN_PATTERN_BYTES {
        return Err(Error::invalid(format!(
            "a pattern of {} bytes is past the limit of {MAX_TIKTOKEN_PATTERN_BYTES}; shorten it",
            pattern.len()
        )));
    }
    let mut out = String::new();
    // Where the latest atom starts in `out`, and where each open group does.
    let (mut atom, mut groups) = (0, Vec::new());
    let mut open_classes = 0_usize;
    let mut rest = pattern;
    while let Some(next) = rest.chars().next() {
        let mut length = next.len_utf8();
        if open_classes == 0 && next != '{' {
            atom = out.len();
        }
        match next {
            '\\' => length = escape(rest, &mut out),
            '[' if open_classes > 0 && rest.starts_with("[:") => {
                return Err(unsupported("a POSIX class", "write out its ASCII ranges"));
            }
            '[' => {
                open_classes += 1;
                length = ["[^]", "[]"]
                    .iter()
                    .find(|start| rest.starts_with(*start))
                    .map_or(1, |start| start.len());
                out.push_str(&rest[..length]);
            }
            _ if open_classes > 0 => {
                if rest.starts_with("--") || rest.starts_with("~~") {
                    return Err(unsupported("a class difference", "use &&[^...]"));
                }
                open_classes -= usize::from(next == ']');
                out.push(next);
            }
            '^' => out.push_str(r"\A"),
            '$' => out.push_str(r"\z"),
            '(' => {
                check_flags(rest, rest.len() == pattern.len())?;
                groups.push(atom);
                let is_named = rest.starts_with("(?P<");
                length = if is_named { 3 } else { 1 };
                out.push_str(if is_named { "(?" } else { "(" });
            }
            ')' => {
                atom = groups.pop().unwrap_or(atom);
                out.push(next);
            }
            '{' => length = interval(rest, atom, &mut out),
            _ => out.push(next),
        }
        rest = &rest[length..];
    }
    Ok(out)
}

/// Translates the escape that `rest` starts with, and gives its length.
fn escape(rest: &str, out: &mut String) -> usize {
    if let Some((digits, length)) = code_point(rest) {
        out.extend([r"\x{", digits, "}"]);
        return length;
    }
    let mut chars = rest[1..].chars();
    let (kind, after) = (chars.next(), chars.next());
    let length = match (kind, after) {
        (Some('p' | 'P'), Some('{')) => rest.find('}').map_or(rest.len(), |end| end + 1),
        (Some('p' | 'P'), Some('A'..='Z')) => 3,
        _ => 1 + kind.map_or(0, char::len_utf8),
    };
    match (kind, after) {
        (Some('w'), _) => out.extend(["[", WORD, "]"]),
        (Some('W'), _) => out.extend(["[^", WORD, "]"]),
        (Some('p' | 'P'), Some('A'..='Z')) => out.extend([&rest[..2], "{", &rest[2..3], "}"]),
        _ => out.push_str(&rest[..length]),
    }
    length
}

/// The digits and length of an escape that names a character. To Oniguruma, `\xE9` is a byte and
/// `\U` is a letter.
fn code_point(escape: &str) -> Option<(&str, usize)> {
    let (width, rest) = match escape.split_at_checked(2)? {
        (r"\x", rest) => (2, rest),
        (r"\u", rest) => (4, rest),
        (r"\U", rest) => (8, rest),
        _ => return None,
    };
    let (digits, braces) = match rest.strip_prefix('{') {
        Some(inside) => (inside.split_once('}')?.0, 2),
        None => (rest.get(..width)?, 0),
    };
    let is_hex = digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    is_hex.then_some((digits, 2 + digits.len() + braces))
}

/// Translates `{m,n}` with its modifier. To Oniguruma, a `+` after it would repeat it, and a `?`
/// after `{n}` would make it optional.
fn interval(rest: &str, atom: usize, out: &mut String) -> usize {
    let end = 1 + rest[1..]
        .bytes()
        .take_while(|byte| matches!(byte, b'0'..=b'9' | b','))
        .count();
    let Some(modifier) = rest[end..].strip_prefix('}') else {
        out.push('{');
        return 1;
    };
    let bounds = &rest[..=end];
    out.push_str(bounds);
    let is_possessive = modifier.starts_with('+');
    if is_possessive {
        out.insert_str(atom, "(?>");
        out.push(')');
    }
    bounds.len() + usize::from(is_possessive || modifier.starts_with('?') && !bounds.contains(','))
}

/// Only `i` means the same in both syntaxes, and only for a group or the whole pattern.
fn check_flags(group: &str, is_first: bool) -> Result<()> {
    let Some(inside) = group.strip_prefix("(?") else {
        return Ok(());
    };
    let after = inside.trim_start_matches(['i', 'm', 's', 'x', 'u', 'U', 'R', '-']);
    match &inside[..inside.len() - after.len()] {
        "" => Ok(()),
        "i" | "-i" if is_first || after.starts_with(':') => Ok(()),
        flags => Err(unsupported(
            &format!("(?{flags})"),
            "only (?i:...) is supported",
        )),
    }
}

fn unsupported(what: &str, remedy: &str) -> Error {
    Error::invalid(format!(
        "{what} can't be carried over from tiktoken's syntax; {remedy}"
    ))
}
