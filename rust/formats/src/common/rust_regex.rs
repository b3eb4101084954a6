//! From tiktoken's regex syntax, which is Rust's, to Oniguruma's.

use brisktok_core::limits::MAX_TIKTOKEN_PATTERN_BYTES;
use brisktok_core::pattern::Matcher;
use brisktok_core::pattern::syntax::{Dialect, Group, Lexeme, RegexToken, lexemes};
use brisktok_core::spec::Pattern;
use brisktok_core::{Error, Result, usual_spelling};

/// What `\w` matches in Rust's syntax.
const WORD: &str = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\x{200C}\x{200D}";

/// A pattern that provably equals a well-known one gets its usual spelling, which is what other
/// runtimes go by when the tokenizer is exported.
pub(crate) fn to_oniguruma(pattern: &str) -> Result<String> {
    let regex = translate(pattern)?;
    Matcher::new(&Pattern::Regex(regex.clone()))?;
    Ok(usual_spelling(&regex).unwrap_or(regex))
}

/// Makes words of the matches, as tiktoken does, and spells them as bytes.
#[cfg(feature = "formats")]
pub(crate) fn pre_tokenizer(pattern: &str) -> Result<brisktok_core::spec::PreTokenizer> {
    use crate::parts;
    use brisktok_core::scan::Family;
    use brisktok_core::spec::PreTokenizer::Sequence;

    let regex = to_oniguruma(pattern)?;
    Ok(match Family::recognize(&regex) {
        // These leave no text between their matches.
        Some(family) if family != Family::Clip => parts::split_into_bytes(&[&regex]),
        _ => Sequence(vec![parts::keep_matches(&regex), parts::byte_level(false)]),
    })
}

fn translate(pattern: &str) -> Result<String> {
    if pattern.len() > MAX_TIKTOKEN_PATTERN_BYTES {
        return Err(Error::limit(format!(
            "a pattern of {} bytes is past the limit of {MAX_TIKTOKEN_PATTERN_BYTES}; shorten it",
            pattern.len()
        )));
    }
    let mut out = String::new();
    // Where the latest atom starts in `out`, and where each open group does.
    let mut atom = 0;
    let mut groups = Vec::new();
    let mut previous = "";
    for lexeme in lexemes(pattern, Dialect::Rust) {
        let Lexeme {
            token,
            text,
            in_class,
        } = lexeme;
        if !in_class && !matches!(token, RegexToken::Repeat(_)) {
            atom = out.len();
        }
        if in_class && previous == text && matches!(text, "-" | "~") {
            return Err(unsupported("a class difference", "use &&[^...]"));
        }
        if matches!(previous, r"\b" | r"\B") && text == "{" {
            return Err(unsupported(r"\b{...}", r"use \< or \>"));
        }
        match token {
            _ if !in_class && matches!(text, r"\b" | r"\B" | r"\<" | r"\>") => {
                out.push_str(&word_boundary(text));
            }
            // To Oniguruma, `\xE9` is a byte and `\U` is a letter.
            RegexToken::CodePoint(_) => {
                out.extend([r"\x{", text[2..].trim_matches(['{', '}']), "}"])
            }
            RegexToken::Property(name, _) => out.extend([&text[..2], "{", name, "}"]),
            RegexToken::Escape('w') => out.extend(["[", WORD, "]"]),
            RegexToken::Escape('W') => out.extend(["[^", WORD, "]"]),
            RegexToken::Posix(_) => {
                return Err(unsupported("a POSIX class", "write out its ASCII ranges"));
            }
            RegexToken::Caret => out.push_str(r"\A"),
            RegexToken::Dollar => out.push_str(r"\z"),
            RegexToken::Flags(flags) => {
                check_flags(flags, out.is_empty())?;
                out.push_str(text);
            }
            RegexToken::Open(group) => {
                if let Group::Flags(flags) = group {
                    check_flags(flags, true)?;
                }
                groups.push(atom);
                out.push_str(&text.replace("(?P<", "(?<"));
            }
            RegexToken::Close => {
                atom = groups.pop().unwrap_or(atom);
                out.push(')');
            }
            // To Oniguruma, a `+` after an interval repeats it, and a `?` after `{n}` makes it optional.
            RegexToken::Repeat(_) if text.ends_with("}+") => {
                out.insert_str(atom, "(?>");
                out.extend([text.trim_end_matches('+'), ")"]);
            }
            RegexToken::Repeat(_) if text.ends_with("}?") && !text.contains(',') => {
                out.push_str(text.trim_end_matches('?'));
            }
            _ => out.push_str(text),
        }
        previous = text;
    }
    Ok(out)
}

/// Oniguruma has other word characters, and reads `\<` and `\>` as those signs.
fn word_boundary(escape: &str) -> String {
    let sides = |before: char, after: char| format!("(?<{before}[{WORD}])(?{after}[{WORD}])");
    let choices = match escape {
        r"\<" => sides('!', '='),
        r"\>" => sides('=', '!'),
        r"\b" => [sides('!', '='), sides('=', '!')].join("|"),
        _ => [sides('=', '='), sides('!', '!')].join("|"),
    };
    format!("(?-i:{choices})")
}

/// Only `i` means the same in both syntaxes, and only for a whole group or the whole pattern.
fn check_flags(flags: &str, is_for_whole: bool) -> Result<()> {
    match flags {
        "" => Ok(()),
        "i" | "-i" if is_for_whole => Ok(()),
        _ => Err(unsupported(
            &format!("(?{flags})"),
            "only (?i:...) is supported",
        )),
    }
}

fn unsupported(what: &str, remedy: &str) -> Error {
    Error::unsupported(format!(
        "{what} can't be carried over from tiktoken's syntax; {remedy}"
    ))
}
