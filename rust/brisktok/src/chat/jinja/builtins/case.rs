//! Upper and lower case, as Python has them.

use brisktok_core::Result;
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use crate::chat::jinja::{Str, budget, is_space};

fn is_titlecase(c: char) -> bool {
    !c.is_ascii() && c.general_category() == GeneralCategory::TitlecaseLetter
}

fn is_cased(c: char) -> bool {
    c.is_lowercase() || c.is_uppercase() || is_titlecase(c)
}

pub fn is_lower(text: &str) -> bool {
    text.chars().any(is_cased) && text.chars().all(|c| c.is_lowercase() || !is_cased(c))
}

pub fn is_upper(text: &str) -> bool {
    text.chars().any(is_cased) && text.chars().all(|c| c.is_uppercase() || !is_cased(c))
}

/// The standard library has no title case. It is upper case but for these, and for ligatures.
fn titled(c: char) -> String {
    let shifted = |by: u32| char::from_u32(u32::from(c) + by).unwrap_or(c).into();
    match c {
        'Ǆ'..='ǆ' => 'ǅ'.into(),
        'Ǉ'..='ǉ' => 'ǈ'.into(),
        'Ǌ'..='ǌ' => 'ǋ'.into(),
        'Ǳ'..='ǳ' => 'ǲ'.into(),
        'ŉ' => c.to_uppercase().collect(),
        'ᾀ'..='ᾇ' | 'ᾐ'..='ᾗ' | 'ᾠ'..='ᾧ' => shifted(8),
        'ᾳ' | 'ῃ' | 'ῳ' => shifted(9),
        _ if is_titlecase(c) || ('ა'..='ჿ').contains(&c) => c.into(),
        _ => {
            let mut upper = c.to_uppercase();
            let first = upper.next().into_iter();
            let lowered = |c: char| if c == 'Ι' { '\u{345}' } else { c }.to_lowercase();
            first.chain(upper.flat_map(lowered)).collect()
        }
    }
}

/// Lower case, except where `other` gives something else for a character after the one before it.
fn lower_except<'a>(
    text: &Str<'a>,
    mut other: impl FnMut(Option<char>, char) -> Option<String>,
) -> Result<Str<'a>> {
    budget::spend(text.len())?;
    // Lowered as a whole, since a sigma's form depends on its neighbours.
    let whole = text.to_lowercase();
    let mut lowered = whole.chars();
    let mut before = None;
    text.mapped(|c| {
        let lower: String = lowered.by_ref().take(c.to_lowercase().len()).collect();
        Some(other(before.replace(c), c).unwrap_or(lower))
    })
}

pub fn lower<'a>(text: &Str<'a>) -> Result<Str<'a>> {
    budget::walk(text)?;
    if text.is_ascii() && !text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return Ok(text.clone());
    }
    lower_except(text, |_, _| None)
}

pub fn upper<'a>(text: &Str<'a>) -> Result<Str<'a>> {
    budget::spend(text.len())?;
    text.mapped(|c| Some(c.to_uppercase().to_string()))
}

pub fn swapcase<'a>(text: &Str<'a>) -> Result<Str<'a>> {
    lower_except(text, |_, c| match c {
        _ if c.is_lowercase() => Some(c.to_uppercase().collect()),
        _ => is_titlecase(c).then(|| c.into()),
    })
}

pub fn capitalize<'a>(text: &Str<'a>) -> Result<Str<'a>> {
    lower_except(text, |before, c| before.is_none().then(|| titled(c)))
}

/// Python's method, for which a word starts after anything that has no case.
pub fn title<'a>(text: &Str<'a>) -> Result<Str<'a>> {
    lower_except(text, |before, c| {
        (!before.is_some_and(is_cased)).then(|| titled(c))
    })
}

/// Jinja's filter, for which a word starts after a space, a hyphen or an opening bracket.
pub fn title_words<'a>(text: &Str<'a>) -> Result<Str<'a>> {
    let ends_word = |c: char| is_space(c) || "-({[<".contains(c);
    let mut follows_initial = false;
    lower_except(&text.with_markup(false)?, |before, c| {
        let starts_word = before.is_none_or(ends_word);
        // Jinja lowers the rest of a word by itself, so a sigma there can't see the initial.
        let is_lone_sigma = std::mem::replace(&mut follows_initial, starts_word) && c == 'Σ';
        let initial = starts_word.then(|| c.to_uppercase().collect());
        initial.or_else(|| is_lone_sigma.then(|| 'σ'.into()))
    })
}
