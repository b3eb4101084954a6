//! Where sentences end: Unicode's rules, less their known mistakes in prose.

use std::borrow::Cow;
use std::ops::Range;

use brisktok_core::ByteSet;
use icu_properties::props::SentenceBreak;
use icu_properties::{CodePointMapData, CodePointMapDataBorrowed};
use icu_segmenter::SentenceSegmenter;

use super::gap::{Gap, after, before, chars_in};

/// Unicode's rules would end a sentence after each of these, as a capital or a number follows.
const ABBREVIATIONS: [&str; 22] = [
    "Capt", "Col", "Dr", "Fig", "Gen", "Gov", "Hon", "Lt", "Messrs", "Mme", "Mr", "Mrs", "Ms",
    "Mt", "Prof", "Rep", "Rev", "Sen", "Sr", "St", "cf", "vs",
];

pub const OPENING: [char; 12] = [
    '“', '‘', '(', '[', '（', '「', '『', '《', '〈', '【', '〔', '［',
];

/// Bytes that hold the quotation marks and brackets after a sentence's terminal.
const CLOSING: usize = 12;

fn breaks(text: &str) -> impl Iterator<Item = usize> {
    SentenceSegmenter::new(Default::default()).segment_str(text)
}

/// Whether it is a full stop, a question mark or the like, in any script.
fn is_terminal(character: char) -> bool {
    const CLASSES: CodePointMapDataBorrowed<'_, SentenceBreak> = CodePointMapData::new();
    match character.is_ascii() {
        true => matches!(character, '.' | '!' | '?'),
        false => matches!(
            CLASSES.get(character),
            SentenceBreak::ATerm | SentenceBreak::STerm
        ),
    }
}

/// The bytes that a terminal may start with. Most scripts' letters start with others.
const TERMINALS: ByteSet = ByteSet::of(b".!?\xEA\xEF\xF0").with(0xD6, 0xE3);

/// Where Unicode starts a sentence in or near `block`, if line breaks are spaces. Each such place
/// follows a terminal, so only the text around those is segmented.
pub fn starts(text: &str, block: Range<usize>) -> impl DoubleEndedIterator<Item = usize> {
    let from = block.start - before(text, block.start, CLOSING).len();
    let terminals = chars_in(text, from..block.end, &TERMINALS).filter(|it| is_terminal(it.1));
    terminals.filter_map(|(at, terminal)| start_after(text, at, terminal))
}

fn start_after(text: &str, at: usize, terminal: char) -> Option<usize> {
    let end = at + terminal.len_utf8();
    let is_inside_word = |next: char| terminal.is_ascii() && next.is_ascii_alphanumeric();
    if text[end..].starts_with(|next| is_terminal(next) || is_inside_word(next)) {
        return None;
    }
    let from = at - before(text, at, 4).len();
    let solid = Gap::at(text, end + after(text, end, CLOSING).len()).next;
    let mut window = Cow::from(&text[from..solid + after(text, solid, 16).len()]);
    if memchr::memchr2(b'\n', b'\r', window.as_bytes()).is_some() {
        window = window.replace(['\n', '\r'], " ").into();
    }
    let start = from + breaks(&window).find(|&start| from + start > at)?;
    // The rules take any bracket after a full stop for a closing one, as in 。「
    (start < from + window.len()).then(|| start - opening_bytes(before(text, start, 12)))
}

/// The bytes of the opening brackets at the end of `text`, where a line may have been wrapped.
fn opening_bytes(text: &str) -> usize {
    let line = text.trim_end_matches(['\n', '\r']);
    let solid = if ends_open(line) { line } else { text };
    text.len() - solid.trim_end_matches(OPENING).len()
}

/// Quotation marks don't count, since German ends its quotations with those that start English's.
fn ends_open(line: &str) -> bool {
    line.ends_with(OPENING) && !line.ends_with(['“', '‘'])
}

/// Whether a reader would agree that a sentence ends at a cut where Unicode says so.
pub fn is_convincing(text: &str, cut: Gap) -> bool {
    let left = before(text, cut.end, 16);
    let right = &text[cut.next..];
    let is_ascii = |character: char| character.is_ascii();
    // As in a URL's query.
    let is_inside_word =
        cut.end == cut.next && left.ends_with(is_ascii) && right.starts_with(is_ascii);
    let is_lower_case = right.starts_with(|first: char| first.is_ascii_lowercase());
    !is_inside_word && !is_lower_case && !ends_with_abbreviation(left) && !ends_with_label(left)
}

/// Whether `line` ends as a sentence does, whatever follows it.
pub fn ends_sentence(line: &str) -> bool {
    let tail = before(line, line.len(), 16);
    let is_closed = || {
        !tail.ends_with(|last: char| last.is_ascii_alphanumeric() || last == ',')
            && tail.contains(is_terminal)
            && !ends_open(tail)
            && breaks(&[tail, " A"].concat()).any(|at| at == tail.len() + 1)
    };
    (tail.ends_with(is_terminal) || is_closed())
        && !ends_with_abbreviation(tail)
        && !ends_with_label(tail)
}

/// As in "Mr." or "e.g.".
pub fn ends_with_abbreviation(text: &str) -> bool {
    text.strip_suffix('.').is_some_and(|text| {
        let word = last_ascii_word(text, char::is_ascii_alphabetic);
        let mut rest = text.chars();
        word.is_some_and(|(_, word)| ABBREVIATIONS.contains(&word))
            || (rest.next_back())
                .is_some_and(|last| rest.as_str().ends_with('.') && last.is_alphabetic())
    })
}

/// An initial, or the number of a list's item.
fn ends_with_label(text: &str) -> bool {
    text.strip_suffix('.').is_some_and(|text| {
        let before_capital = text.strip_suffix(char::is_uppercase);
        before_capital.is_some_and(|rest| !rest.ends_with(char::is_alphanumeric))
            || last_ascii_word(text, char::is_ascii_digit).is_some_and(|(rest, number)| {
                rest.trim_end_matches(' ').ends_with(['\n', '\r']) && number.parse::<u8>().is_ok()
            })
    })
}

/// The text before the word that `text` ends with, and that word, if it is all of one class.
fn last_ascii_word(text: &str, is_in_class: fn(&char) -> bool) -> Option<(&str, &str)> {
    let (rest, word) = text.split_at(text.trim_end_matches(|last| is_in_class(&last)).len());
    (!word.is_empty() && !rest.ends_with(char::is_alphanumeric)).then_some((rest, word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_terminal_starts_with_a_byte_that_is_searched_for() {
        for terminal in ('\0'..=char::MAX).filter(|&it| is_terminal(it)) {
            assert!(
                TERMINALS.contains(terminal.to_string().as_bytes()[0]),
                "{terminal:?}"
            );
        }
    }
}
