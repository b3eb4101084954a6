//! Where sentences end: Unicode's rules, less their known mistakes in prose.

use std::borrow::Cow;
use std::ops::Range;

use icu_properties::props::SentenceBreak;
use icu_properties::{CodePointMapData, CodePointMapDataBorrowed};
use icu_segmenter::SentenceSegmenter;

use super::gap::{Gap, after, before};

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

/// Where Unicode starts a sentence in or near `block`, if line breaks are spaces. Each such place
/// follows a terminal, so only the text around those is segmented.
pub fn starts(text: &str, block: Range<usize>) -> impl DoubleEndedIterator<Item = usize> {
    let from = block.start - before(text, block.start, CLOSING).len();
    let chars = text[from..block.end].char_indices();
    let terminals = chars.filter(|&(_, character)| is_terminal(character));
    terminals.filter_map(move |(at, terminal)| start_after(text, from + at, terminal))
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

/// The word before a final full stop, and the text before that word.
fn stopped_word(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_suffix('.')?;
    Some(text.split_at(text.trim_end_matches(char::is_alphanumeric).len()))
}

/// As in "Mr." or "e.g.".
pub fn ends_with_abbreviation(text: &str) -> bool {
    stopped_word(text).is_some_and(|(rest, word)| {
        ABBREVIATIONS.contains(&word) || rest.ends_with('.') && is_one(word, char::is_alphabetic)
    })
}

/// An initial, or the number of a list's item.
fn ends_with_label(text: &str) -> bool {
    stopped_word(text).is_some_and(|(rest, word)| {
        let starts_line = rest.trim_end_matches(' ').ends_with(['\n', '\r']);
        is_one(word, char::is_uppercase) || starts_line && word.parse::<u8>().is_ok()
    })
}

fn is_one(word: &str, is_wanted: fn(char) -> bool) -> bool {
    word.strip_prefix(is_wanted) == Some("")
}
