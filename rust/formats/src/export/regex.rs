//! Looking into a regex for syntax that another engine reads differently.

/// One escape, group opening, quantifier or character of a regex.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lexeme<'a> {
    pub text: &'a str,
    pub in_class: bool,
}

pub(crate) fn lexemes(mut regex: &str) -> impl Iterator<Item = Lexeme<'_>> {
    let mut classes = 0_usize;
    std::iter::from_fn(move || {
        let in_class = classes > 0;
        let (text, rest) = regex.split_at(lexeme_length(regex, in_class)?);
        match text {
            "[" | "[^" => classes += 1,
            "]" => classes = classes.saturating_sub(1),
            _ => {}
        }
        regex = rest;
        Some(Lexeme { text, in_class })
    })
}

fn lexeme_length(regex: &str, in_class: bool) -> Option<usize> {
    let through = |ends: &[char]| regex.find(ends).map_or(regex.len(), |end| end + 1);
    let characters = |count| regex.chars().take(count).map(char::len_utf8).sum();
    let with_suffix = |end: usize| end + usize::from(regex[end..].starts_with(['+', '?']));
    Some(match regex.as_bytes() {
        [] => return None,
        [b'\\', b'p' | b'P' | b'x', b'{', ..] => through(&['}']),
        [b'\\', b'x', ..] => characters(4),
        [b'\\', ..] | [b'[', b'^', ..] => characters(2),
        [b'&', b'&', ..] if in_class => 2,
        _ if in_class => characters(1),
        [b'(', b'?', ..] => through(&[':', ')', '=', '!', '>']),
        [b'{', b'0'..=b'9' | b',', ..] => with_suffix(through(&['}'])),
        [b'*' | b'+' | b'?', ..] => with_suffix(1),
        _ => characters(1),
    })
}

/// A regex that matches just `text`, in every engine.
pub(crate) fn escape(text: &str) -> String {
    let escaped = |character: char| {
        let backslash = r"\.+*?()|[]{}^$-".contains(character).then_some('\\');
        backslash.into_iter().chain([character])
    };
    text.chars().flat_map(escaped).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_a_regex_into_lexemes() {
        let found: Vec<_> = lexemes(r"(?i:é)[^$\]]++\p{Lu}{1,3}+$").collect();
        let texts: Vec<_> = found.iter().map(|lexeme| lexeme.text).collect();
        assert_eq!(
            texts,
            [
                "(?i:", "é", ")", "[^", "$", r"\]", "]", "++", r"\p{Lu}", "{1,3}+", "$"
            ]
        );
        assert!(found[4].in_class && !found[10].in_class);
    }
}
