//! Derives the character tables from the pinned Unicode crates.

#[path = "src/unicode/flags.rs"]
mod flags;

use std::collections::HashMap;
use std::iter::once;
use std::path::PathBuf;

use flags::{normal, pattern, plain};
use regex_syntax::hir::{Class, HirKind};
use unicode_categories::UnicodeCategories;
use unicode_normalization_alignments as forms;
use unicode_normalization_alignments::char::canonical_combining_class;
use unicode_normalization_alignments::{IsNormalized, UnicodeNormalization};
use unicode_segmentation::UnicodeSegmentation;

fn main() {
    println!("cargo::rerun-if-changed=src/unicode/flags.rs");
    let pattern_classes = [
        (pattern::UPPER, r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}]"),
        (pattern::LOWER, r"[\p{Ll}\p{Lm}\p{Lo}]"),
        (pattern::MARK, r"\p{M}"),
        (pattern::NUMBER, r"\p{N}"),
        (pattern::SPACE, r"\s"),
        (pattern::NEWLINE, r"[\r\n]"),
        (pattern::SYMBOL, r"[\p{P}\p{S}]"),
        (pattern::HAN_OR_KANA, r"[\u4E00-\u9FA5\u3040-\u30FF]"),
    ];
    write_table("pattern", &pattern_classes, |_| 0);
    let han_classes = [
        (pattern::UPPER, r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}--\p{Han}]"),
        (pattern::LOWER, r"[\p{Ll}\p{Lm}\p{Lo}--\p{Han}]"),
        (pattern::MARK, r"[\p{M}--\p{Han}]"),
        (pattern::NUMBER, r"\p{N}"),
        (pattern::SPACE, r"\s"),
        (pattern::NEWLINE, r"[\r\n]"),
        (pattern::SYMBOL, r"[\p{Han}--[\p{L}\p{N}]]"),
        (pattern::HAN, r"\p{Han}"),
    ];
    write_table("han_apart", &han_classes, |_| 0);
    let plain_classes = [
        (plain::SPACE, r"\s"),
        (plain::WORD, r"\w"),
        (plain::MAIN_HAN, r"[\u5000-\u9FFF]"),
    ];
    write_table("plain", &plain_classes, |c| {
        let is_punctuation = c.is_ascii_punctuation() || c.is_punctuation();
        flag(plain::PUNCTUATION, is_punctuation) | flag(plain::NUMERIC, c.is_numeric())
    });
    write_table("normal", &[], |c| {
        let unless_yes = |bit, answer| flag(bit, answer != IsNormalized::Yes);
        unless_yes(normal::NOT_NFC, forms::is_nfc_quick(once(c)))
            | unless_yes(normal::NOT_NFD, forms::is_nfd_quick(once(c)))
            | unless_yes(normal::NOT_NFKC, forms::is_nfkc_quick(once(c)))
            | unless_yes(normal::NOT_NFKD, forms::is_nfkd_quick(once(c)))
            | flag(normal::NON_STARTER, canonical_combining_class(c) != 0)
            | flag(normal::ATTACHES, attaches(c))
    });
}

fn flag(bit: u8, is_set: bool) -> u8 {
    if is_set { bit } else { 0 }
}

fn attaches(c: char) -> bool {
    let first = once(c).nfkd().next().map_or(c, |(first, _)| first);
    c == '\r'
        || String::from_iter(['a', c, c, 'a']).graphemes(true).count() != 4
        || canonical_combining_class(first) != 0
        || forms::is_nfc_quick(once(first)) != IsNormalized::Yes
}

/// Writes the distinct blocks of 128 characters, and an index from each block to its copy.
fn write_table(name: &str, classes: &[(u8, &str)], flags_of: impl Fn(char) -> u8) {
    let mut table = vec![0; 0x11_0000];
    // The other planes are unassigned or private.
    for c in ('\0'..'\u{34000}').chain('\u{E0000}'..'\u{E1000}') {
        table[c as usize] = flags_of(c);
    }
    for (bit, class) in classes {
        let parsed = regex_syntax::parse(class).unwrap();
        let HirKind::Class(Class::Unicode(ranges)) = parsed.kind() else {
            unreachable!()
        };
        for c in ranges.iter().flat_map(|range| range.start()..=range.end()) {
            table[c as usize] |= bit;
        }
    }
    let mut by_lead = [0; 256];
    for c in '\0'..=char::MAX {
        by_lead[usize::from(c.encode_utf8(&mut [0; 4]).as_bytes()[0])] |= table[c as usize];
    }
    let mut index = Vec::new();
    let mut blocks = Vec::new();
    let mut seen = HashMap::new();
    for block in table.chunks(128) {
        index.push(*seen.entry(block).or_insert_with(|| {
            blocks.extend_from_slice(block);
            u8::try_from(blocks.len() / 128 - 1).expect("the index has one byte for a block")
        }));
    }
    blocks.resize(256 * 128, 0);
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
    std::fs::write(folder.join(format!("{name}.leads")), by_lead).unwrap();
    std::fs::write(folder.join(format!("{name}.start")), &table[..0x800]).unwrap();
    std::fs::write(folder.join(format!("{name}.index")), index).unwrap();
    std::fs::write(folder.join(format!("{name}.blocks")), blocks).unwrap();
}
