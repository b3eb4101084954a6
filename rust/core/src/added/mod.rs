//! Finding added tokens in a text.

mod language_codes;

use std::ops::Range;

use foldhash::HashMap;

use self::language_codes::LanguageCodes;
use crate::limits::MAX_TOKEN_BYTES;
use crate::model::trie::{ROOT, Trie};
use crate::normalize::NormalizerChain;
use crate::simd::ByteSet;
use crate::spec::{AddedToken, Spec};
use crate::unicode::{PLAIN, plain};
use crate::{Error, Result, Span, Text};

/// Says whether the text at these bytes may become the added token with this id.
pub type Guard<'a> = &'a (dyn Fn(u32, Range<usize>) -> bool + Sync);

/// Which added tokens a text may make.
#[derive(Clone, Copy)]
pub enum Matching<'a> {
    All,
    NoSpecial,
    Guarded(Guard<'a>),
}

impl Matching<'_> {
    #[inline]
    pub fn unless(split_special_tokens: bool) -> Self {
        if split_special_tokens {
            Self::NoSpecial
        } else {
            Self::All
        }
    }

    #[inline]
    pub fn is_guarded(self) -> bool {
        matches!(self, Self::Guarded(_))
    }
}

/// The added tokens, compiled.
pub struct Added {
    raw: Finder,
    normalized: Finder,
    /// By id: the normalized text, where that differs.
    forms: HashMap<u32, String>,
}

impl Added {
    pub fn new(spec: &Spec) -> Result<Self> {
        let tokens = || spec.added_tokens.with_aliases();
        let mut forms = HashMap::default();
        if tokens().any(|(_, token)| token.normalized) {
            let normalizer = NormalizerChain::new(&spec.normalizer)?;
            let verbatim = spec.verbatim_pieces();
            let changes =
                |token: &AddedToken| token.normalized && !verbatim.contains(token.content.as_str());
            for (id, token) in spec.added_tokens.iter().filter(|(_, token)| changes(token)) {
                let form = normalizer.normalized(&token.content)?;
                if form.len() > MAX_TOKEN_BYTES {
                    return Err(Error::limit(format!(
                        "once normalized, the added token {id} is past the limit of \
                         {MAX_TOKEN_BYTES} bytes; shorten it, or add it with normalized=False"
                    )));
                }
                forms.extend((form != token.content).then_some((id, form)));
            }
        }
        let rules = &spec.class_rules;
        let codes = || LanguageCodes::new(&spec.model);
        let finder = |normalized: bool| {
            let fill_token = rules.fill_token.as_deref().filter(|_| !normalized);
            let refused = fill_token.map(|text| (text, MatchRule::REFUSED));
            let chosen = tokens().filter(|(_, token)| token.normalized == normalized);
            let chosen = chosen.map(|(id, token)| {
                let rule = MatchRule::new(id, token, spec.added_tokens.is_special(&token.content));
                (forms.get(&id).unwrap_or(&token.content).as_str(), rule)
            });
            let any_case = rules.any_case && !normalized;
            Finder::new(refused.into_iter().chain(chosen), any_case)
        };
        Ok(Self {
            raw: Finder {
                language_codes: rules.language_codes.then(codes),
                ..finder(false)?
            },
            normalized: finder(true)?,
            forms,
        })
    }

    /// Those that match the text as given.
    #[inline(always)]
    pub fn raw(&self) -> &Finder {
        &self.raw
    }

    /// Those that match it once normalized.
    #[inline(always)]
    pub fn normalized(&self) -> &Finder {
        &self.normalized
    }

    pub fn normalized_form(&self, id: u32) -> Option<&str> {
        self.forms.get(&id).map(String::as_str)
    }
}

#[derive(Clone, Copy)]
struct MatchRule {
    id: u32,
    single_word: bool,
    lstrip: bool,
    rstrip: bool,
    special: bool,
    is_refused: bool,
}

impl MatchRule {
    const REFUSED: Self = Self {
        id: 0,
        single_word: false,
        lstrip: false,
        rstrip: false,
        special: true,
        is_refused: true,
    };

    fn new(id: u32, token: &AddedToken, special: bool) -> Self {
        Self {
            id,
            single_word: token.single_word,
            lstrip: token.lstrip,
            rstrip: token.rstrip,
            special,
            is_refused: false,
        }
    }
}

/// Finds the leftmost, longest matches of some tokens.
pub struct Finder {
    trie: Trie,
    rules: Vec<MatchRule>,
    first_bytes: ByteSet,
    /// Mostly all start alike, as with `<`, and one byte is quicker to find than a set.
    only_first_byte: Option<u8>,
    /// Every byte that is in some token.
    bytes: ByteSet,
    longest: usize,
    any_case: bool,
    language_codes: Option<LanguageCodes>,
}

impl Finder {
    fn new<'a>(tokens: impl Iterator<Item = (&'a str, MatchRule)>, any_case: bool) -> Result<Self> {
        let (texts, rules): (Vec<_>, Vec<_>) = tokens
            .filter(|(text, _)| !text.is_empty())
            .map(|(text, rule)| (text.as_bytes(), rule))
            .unzip();
        let add = |set: ByteSet, &byte: &u8| set.with(byte, byte);
        // Reversed, so that the lowest id wins where tokens normalize to the same text.
        let entries = texts.iter().copied().zip(0..texts.len() as u32).rev();
        let mut first_bytes = texts.iter().map(|text| &text[0]).fold(ByteSet::EMPTY, add);
        let may_be_letter = |text: &&[u8]| text[0].is_ascii_lowercase() || !text[0].is_ascii();
        let starts_vary = any_case && texts.iter().any(may_be_letter);
        if starts_vary {
            first_bytes = first_bytes.with(b'A', b'Z').with(0xC2, 0xF4);
        }
        let longest = texts.iter().map(|text| text.len()).max().unwrap_or(0);
        Ok(Self {
            trie: Trie::new(entries.collect())?,
            rules,
            first_bytes,
            only_first_byte: texts
                .first()
                .map(|text| text[0])
                .filter(|&first| !starts_vary && texts.iter().all(|text| text[0] == first)),
            bytes: texts.iter().copied().flatten().fold(ByteSet::EMPTY, add),
            // The Kelvin sign has three bytes, and lowercases to one.
            longest: if any_case { 3 * longest } else { longest },
            any_case,
            language_codes: None,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// Whether any token's match depends on the text around it.
    pub fn looks_around(&self) -> bool {
        self.rules
            .iter()
            .any(|rule| rule.single_word || rule.lstrip || rule.rstrip)
    }

    /// The most bytes that a token can match.
    pub fn longest(&self) -> usize {
        self.longest
    }

    /// False only if `character` is in none of the tokens.
    pub fn may_contain(&self, character: char) -> bool {
        character
            .encode_utf8(&mut [0; 4])
            .bytes()
            .all(|byte| self.bytes.contains(byte))
    }

    /// Whether any token occurs in `text` so that it shares a byte with `span`.
    pub fn touches(&self, text: &str, span: Span) -> bool {
        let start = span.start as usize;
        let reaches = |at| {
            self.token_at(text, at)
                .is_some_and(|(len, _)| at + len > start)
        };
        let from = start.saturating_sub(self.longest);
        self.first_bytes
            .find_where(&text.as_bytes()[..span.end as usize], from, reaches)
            .is_some()
    }

    /// The length and the rule's index of the longest match at the byte `at`.
    #[inline]
    fn token_at(&self, text: &str, at: usize) -> Option<(usize, u32)> {
        let exact = self.trie.longest(ROOT, &text.as_bytes()[at..]);
        if !self.any_case {
            return exact;
        }
        let matches = self.lowercased_token(&text[at..]).into_iter().chain(exact);
        matches.max_by_key(|&(len, _)| len)
    }

    /// As [`Self::token_at`], for the start of `text` once that is lowercased.
    #[inline(never)]
    fn lowercased_token(&self, text: &str) -> Option<(usize, u32)> {
        let mut lowercased = String::new();
        let mut place = ROOT;
        let mut found = None;
        for (at, character) in text.char_indices() {
            lowercased.clear();
            lowercased.extend(character.to_lowercase());
            let Some((next, index)) = self.trie.step(place, lowercased.as_bytes()) else {
                break;
            };
            place = next;
            found = index
                .map(|index| (at + character.len_utf8(), index))
                .or(found);
        }
        found
    }

    fn next_match(&self, text: &str, from: usize) -> Option<(usize, usize, MatchRule)> {
        let mut found = None;
        let from = match self.only_first_byte {
            Some(byte) => from + memchr::memchr(byte, &text.as_bytes()[from..])?,
            None => from,
        };
        let start = self.first_bytes.find_where(text.as_bytes(), from, |at| {
            found = self.token_at(text, at);
            found.is_some()
        })?;
        found.map(|(len, index)| (start, start + len, self.rules[index as usize]))
    }

    /// False only if [`Self::split`] would find no token.
    pub fn may_occur_in(&self, text: Text<'_>) -> bool {
        let occurs = |text: &str| self.next_match(text, 0).is_some();
        !self.is_empty() && text.to_utf8(&mut Vec::new()).map_or(true, occurs)
    }

    /// Calls `part` with each token found, and with each stretch between them and no id. `locate`
    /// gives a span's place in the text that a guard knows.
    #[inline]
    pub fn split(
        &self,
        text: &str,
        matching: Matching<'_>,
        locate: impl Fn(Span) -> Span,
        mut part: impl FnMut(Span, Option<u32>) -> Result<()>,
    ) -> Result<()> {
        let is_word = |character: char| PLAIN.has(character, plain::WORD);
        let mut emit = |mut span: Span, id: Option<u32>| {
            if let Some(codes) = &self.language_codes
                && id.is_none()
                && let Some((len, code)) = codes.at_start(&text[span.range()])
            {
                let end = span.start as usize + len;
                part(Span::new(span.start as usize, end), Some(code))?;
                span.start = end as u32;
                if span.start == span.end {
                    return Ok(());
                }
            }
            part(span, id)
        };
        let mut from = 0;
        let mut done = 0;
        let mut stripped_to = 0;
        while !self.is_empty()
            && let Some((mut start, mut end, rule)) = self.next_match(text, from)
        {
            // The search goes on from here whatever is stripped, so tokens can overlap.
            from = end;
            let in_word = || text[..start].ends_with(is_word) || text[end..].starts_with(is_word);
            match matching {
                _ if rule.single_word && in_word() => continue,
                Matching::All if rule.is_refused => return Err(infilling(&text[start..end])),
                _ if rule.is_refused => continue,
                Matching::NoSpecial if rule.special => continue,
                Matching::Guarded(allows)
                    if !allows(rule.id, locate(Span::new(start, end)).range()) =>
                {
                    // A refused match mustn't hide one that starts inside it.
                    from = start + 1;
                    continue;
                }
                _ => {}
            }
            if rule.lstrip {
                start = done + text.get(done..start).map_or(0, |gap| gap.trim_end().len());
            }
            if rule.rstrip {
                end = text.len() - text[end.max(stripped_to)..].trim_start().len();
                stripped_to = end;
            }
            if done < start {
                emit(Span::new(done, start), None)?;
            }
            if start < end {
                emit(Span::new(start, end), Some(rule.id))?;
            }
            done = end;
        }
        if done < text.len() {
            emit(Span::new(done, text.len()), None)
        } else {
            Ok(())
        }
    }
}

#[cold]
fn infilling(fill_token: &str) -> Error {
    Error::unsupported(format!(
        "{fill_token:?} asks for an infilling prompt, which is not supported; join the ids of the \
         prompt's parts yourself, or pass split_special_tokens=True to encode it as ordinary text"
    ))
}
