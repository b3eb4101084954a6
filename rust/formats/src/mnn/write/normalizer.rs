//! Normalizers as the steps of an mtok file.

use super::Section;
use crate::mnn::tag::normalizer as tag;
use crate::writing::{Report, Source, is_space_run};
use brisktok_core::Result;
use brisktok_core::normalize::normalize;
use brisktok_core::spec::{
    BertNormalizer, Normalizer, Pattern, SPACE_MARK, SentencePieceNormalizer,
};

const NOTHING: BertNormalizer = BertNormalizer {
    clean_text: false,
    handle_chinese_chars: false,
    strip_accents: Some(false),
    lowercase: false,
};
const STRIPPING: BertNormalizer = BertNormalizer {
    strip_accents: Some(true),
    ..NOTHING
};
const LOWERCASING: BertNormalizer = BertNormalizer {
    lowercase: true,
    ..NOTHING
};

/// Each pass halves a run of spaces, so this many leave one of 65,536.
const HALVINGS: usize = 16;

pub(super) fn steps(source: &Source<'_>, report: &mut Report) -> Result<Vec<Section>> {
    let mut steps = Vec::new();
    let mut remaining = source.normalizers.iter().copied().peekable();
    while let Some(step) = remaining.next() {
        match step {
            Normalizer::Prepend(text) => steps.push(Section::tagged(tag::PREPEND).text(text)?),
            Normalizer::Replace {
                pattern: Pattern::Literal(text),
                content,
            } if !text.is_empty() => steps.push(replace(text, content)?),
            Normalizer::Replace { pattern, content } if is_space_run(pattern) && content == " " => {
                steps.extend(collapse_spaces()?);
            }
            &Normalizer::Strip { left, right } => {
                steps.push(strip(step, left, right, report));
            }
            &Normalizer::Bert(settings) => {
                report_bert(step, settings, report);
                steps.push(bert(settings, &stripping(settings.clean_text))?);
            }
            Normalizer::Lowercase => {
                report.lose_step(step, "MNN maps a letter to one letter, so İ differs");
                steps.push(bert(LOWERCASING, step)?);
            }
            // MNN strips marks only together with a table, which may as well decompose.
            Normalizer::Nfd | Normalizer::Nfkd
                if remaining.next_if_eq(&&Normalizer::StripAccents).is_some() =>
            {
                steps.push(bert(STRIPPING, step)?);
            }
            Normalizer::StripAccents => steps.push(bert(STRIPPING, step)?),
            Normalizer::Nfd
            | Normalizer::Nfkc
            | Normalizer::Nfkd
            | Normalizer::Nmt
            | Normalizer::Precompiled(_) => steps.extend(by_character(step, report)?),
            Normalizer::SentencePiece(rules) => steps.extend(sentencepiece(step, rules, report)?),
            _ => report.drop_steps([step]),
        }
    }
    Ok(steps)
}

pub(super) fn replace(text: &str, content: &str) -> Result<Section> {
    Section::tagged(tag::REPLACE).text(text)?.text(content)
}

fn strip(step: &Normalizer, left: bool, right: bool, report: &mut Report) -> Section {
    if right {
        report.lose_step(step, "MNN doesn't reliably strip the end of a text");
    }
    Section::tagged(tag::STRIP).flag(left).flag(right)
}

fn collapse_spaces() -> Result<Vec<Section>> {
    (0..HALVINGS).map(|_| replace("  ", " ")).collect()
}

/// What BERT does to each character when it strips accents.
fn stripping(clean_text: bool) -> Normalizer {
    Normalizer::Bert(BertNormalizer {
        clean_text,
        ..STRIPPING
    })
}

/// If accents are stripped, each character first goes through `decomposition`.
fn bert(settings: BertNormalizer, decomposition: &Normalizer) -> Result<Section> {
    let strips = settings.strips_accents();
    let flags = [
        settings.clean_text,
        settings.handle_chinese_chars,
        strips,
        settings.lowercase,
    ]
    .map(u8::from);
    if !strips {
        return Ok(Section::tagged(tag::BERT).raw(&flags));
    }
    let section = Section::tagged(tag::BERT_WITH_TABLE).raw(&flags);
    table(section, &changes(decomposition)?)
}

fn report_bert(step: &Normalizer, settings: BertNormalizer, report: &mut Report) {
    let effect = if settings.strips_accents() {
        "MNN strips spacing marks too, such as Indic vowel signs, and newer accents"
    } else if settings.clean_text {
        "MNN keeps format and private-use characters, such as U+200B"
    } else if settings.lowercase {
        "MNN maps a letter to one letter, so İ differs"
    } else {
        return;
    };
    report.lose_step(step, effect);
}

/// The characters that MNN's table step turns into spaces, whatever the table says.
fn is_blanked(character: char) -> bool {
    (character.is_control() && !matches!(character, '\0' | '\t' | '\n' | '\r'))
        || matches!(u32::from(character),
            0x200B..=0x200F | 0x202A..=0x202E | 0x2060..=0x2069 | 0xFEFF | 0xFFF0..=0xFFF8)
}

fn by_character(step: &Normalizer, report: &mut Report) -> Result<Vec<Section>> {
    let effect = "MNN maps one character at a time, so marks are never composed or reordered, and \
                  it turns control and zero-width characters into spaces";
    report.lose_step(step, effect);
    let changes = changes(step)?;
    let early = changes
        .iter()
        .filter(|(character, text)| is_blanked(*character) && text != " ");
    let early = early.map(|(character, text)| replace(&character.to_string(), text));
    early
        .chain([table(Section::tagged(tag::TABLE), &changes)])
        .collect()
}

fn sentencepiece(
    step: &Normalizer,
    rules: &SentencePieceNormalizer,
    report: &mut Report,
) -> Result<Vec<Section>> {
    let mut steps = Vec::new();
    if !rules.charsmap.is_empty() {
        let charsmap = Normalizer::Precompiled(rules.charsmap.clone());
        steps.extend(by_character(&charsmap, report)?);
    }
    if rules.remove_extra_whitespaces {
        steps.extend(collapse_spaces()?);
        steps.push(strip(step, true, true, report));
    }
    if rules.add_dummy_prefix && rules.whitespace_as_suffix {
        report.lose_step(step, "MNN can't add a space after the text");
    } else if rules.add_dummy_prefix {
        steps.push(Section::tagged(tag::PREPEND).text(" ")?);
    }
    if rules.escape_whitespaces {
        steps.push(replace(" ", SPACE_MARK)?);
    }
    Ok(steps)
}

/// Each character that `normalizer` changes when it stands alone, and what it becomes.
fn changes(normalizer: &Normalizer) -> Result<Vec<(char, String)>> {
    // A noncharacter, which nothing maps or combines with, lets one call do for all.
    const SEPARATOR: char = '\u{10FFFF}';
    // The other planes are unassigned or private.
    let characters = || ('\0'..'\u{34000}').chain('\u{E0000}'..'\u{E0200}');
    let text: String = characters()
        .flat_map(|character| [character, SEPARATOR])
        .collect();
    let normalized = normalize(normalizer, &text)?.text;
    let pairs = characters().zip(normalized.split(SEPARATOR));
    let changed = pairs.filter(|&(character, text)| !text.chars().eq([character]));
    Ok(changed
        .map(|(character, text)| (character, text.into()))
        .collect())
}

fn table(section: Section, changes: &[(char, String)]) -> Result<Section> {
    let add = |section: Section, (from, to): &(char, String)| section.id((*from).into()).text(to);
    changes.iter().try_fold(section.count(changes.len()), add)
}
