//! Where sentences end: Unicode's rules, less their known mistakes in prose.

use std::borrow::Cow;
use std::ops::Range;

use icu_segmenter::SentenceSegmenter;

use super::cut::{Cut, after, before, is_space};

/// Unicode's rules would end a sentence after each of these, as a capital or a number follows.
const ABBREVIATIONS: [&str; 22] = [
    "Capt", "Col", "Dr", "Fig", "Gen", "Gov", "Hon", "Lt", "Messrs", "Mme", "Mr", "Mrs", "Ms",
    "Mt", "Prof", "Rep", "Rev", "Sen", "Sr", "St", "cf", "vs",
];

pub const OPENING: [char; 12] = [
    '“', '‘', '(', '[', '（', '「', '『', '《', '〈', '【', '〔', '［',
];

fn breaks(text: &str) -> impl Iterator<Item = usize> {
    SentenceSegmenter::new(Default::default()).segment_str(text)
}

/// Adds the places in `block` where Unicode starts a sentence, if line breaks are spaces.
pub fn find_starts(text: &str, block: Range<usize>, found: &mut Vec<usize>) {
    let lead = before(text, block.start, 128);
    let solid = block.start - lead.len() + lead.trim_end_matches(is_space).len();
    let from = solid - before(text, solid, 12).len();
    let mut window = Cow::from(&text[from..block.end + after(text, block.end, 24).len()]);
    if memchr::memchr2(b'\n', b'\r', window.as_bytes()).is_some() {
        window = window.replace(['\n', '\r'], " ").into();
    }
    let starts = breaks(&window).skip(1).map(|at| from + at);
    let starts = starts.filter(|at| (block.start..=block.end).contains(at));
    // The rules take any bracket after a full stop for a closing one, as in 。「
    found.extend(starts.map(|at| at - opening_bytes(before(text, at, 12))));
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
pub fn is_convincing(text: &str, cut: Cut) -> bool {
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
    !tail.ends_with(|last: char| last.is_ascii_alphanumeric() || last == ',')
        && !ends_open(tail)
        && breaks(&[tail, " A"].concat()).any(|at| at == tail.len() + 1)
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
