//! Any decoder, as steps that each turn a list of tokens into another.

use std::borrow::Cow;
use std::sync::Arc;

use super::budget::OutputBudget;
use super::bytes::{self, Ending, MAX_PARTIAL, REPLACEMENT};
use super::rewrite::{Rewrite, TokenPlace, clean_up, replace, replace_with_space};
use crate::limits::MAX_DENORMALIZED_BYTES;
use crate::pattern::Matcher;
use crate::spec::{Custom, CustomDecoder, Decoder, Normalizer, Pattern, SentencePieceDecoder};
use crate::{CompiledNormalizer, Error, Result};

pub(super) type TokenTexts<'a> = Vec<Cow<'a, str>>;

pub(super) enum DecodeStep {
    Each(Rewrite),
    ByteLevel,
    ByteFallback,
    Fuse,
    SentencePiece(Arc<SentencePieceDecoder>),
    Denormalize(CompiledNormalizer),
    Ctc {
        pad_token: String,
        word_delimiter_token: String,
        cleanup: bool,
    },
    Custom(Custom<dyn CustomDecoder>),
}

impl DecodeStep {
    fn compile(decoder: &Decoder, steps: &mut Vec<Self>) -> Result<()> {
        let step = match decoder.clone() {
            Decoder::Sequence(parts) => {
                return parts.iter().try_for_each(|p| Self::compile(p, steps));
            }
            Decoder::ByteLevel(_) => Self::ByteLevel,
            Decoder::ByteFallback => Self::ByteFallback,
            Decoder::SentencePiece(rules) => {
                steps.push(Self::SentencePiece(Arc::clone(&rules)));
                let Some(denormalizer) = rules.denormalizer.clone() else {
                    return Ok(());
                };
                check_growth(&denormalizer.charsmap)?;
                let denormalizer = Normalizer::SentencePiece(Arc::new(denormalizer));
                Self::Denormalize(CompiledNormalizer::new(&denormalizer)?)
            }
            Decoder::Fuse => Self::Fuse,
            Decoder::Ctc {
                pad_token,
                word_delimiter_token,
                cleanup,
            } => Self::Ctc {
                pad_token,
                word_delimiter_token,
                cleanup,
            },
            Decoder::Custom(custom) => Self::Custom(custom),
            Decoder::Metaspace(settings) => Self::Each(Rewrite::Metaspace(settings)),
            Decoder::WordPiece { prefix, cleanup } => {
                Self::Each(Rewrite::WordPiece { prefix, cleanup })
            }
            Decoder::Bpe { suffix } => Self::Each(Rewrite::Bpe { suffix }),
            Decoder::Replace { pattern, content } => Self::Each(Rewrite::Replace {
                matcher: Matcher::new(&pattern)?,
                content,
                is_literal: matches!(pattern, Pattern::Literal(_)),
            }),
            Decoder::Strip {
                content,
                start,
                stop,
            } => Self::Each(Rewrite::Strip {
                content,
                start,
                stop,
            }),
        };
        steps.push(step);
        Ok(())
    }

    pub fn rewrite(&self) -> Option<&Rewrite> {
        match self {
            Self::Each(rewrite) => Some(rewrite),
            _ => None,
        }
    }

    /// Whether it makes one token of all that it gets.
    pub fn joins(&self) -> bool {
        matches!(self, Self::ByteLevel | Self::Fuse | Self::SentencePiece(_))
    }

    fn is_custom(&self) -> bool {
        matches!(self, Self::Custom(_))
    }

    pub fn reads_fallback_bytes(&self) -> bool {
        match self {
            Self::SentencePiece(rules) => rules.byte_fallback,
            _ => matches!(self, Self::ByteFallback),
        }
    }

    pub fn run<'a>(
        &self,
        mut tokens: TokenTexts<'a>,
        budget: OutputBudget,
        ending: Option<&mut Ending>,
    ) -> Result<TokenTexts<'a>> {
        match self {
            Self::Each(rewrite) => {
                let count = tokens.len();
                let mut bytes = 0;
                for (index, token) in tokens.iter_mut().enumerate() {
                    let place = TokenPlace {
                        first: index == 0,
                        last: index + 1 == count,
                    };
                    *token = rewrite.apply(std::mem::take(token), place, budget)?;
                    bytes += token.len();
                    budget.check(bytes)?;
                }
            }
            Self::ByteLevel => tokens = vec![bytes::byte_level(&tokens, ending).into()],
            Self::ByteFallback => tokens = bytes::byte_fallback(tokens, ending),
            Self::SentencePiece(rules) => {
                tokens = vec![super::sentencepiece::decode(rules, &tokens, budget, ending)?.into()]
            }
            Self::Denormalize(normalizer) => {
                tokens = vec![normalizer.normalize(&concat(tokens))?.text.into()]
            }
            Self::Fuse => tokens = vec![concat(tokens).into()],
            Self::Ctc {
                pad_token,
                word_delimiter_token,
                cleanup,
            } => {
                tokens.dedup();
                let mut bytes = 0;
                for token in &mut tokens {
                    *token = replace(std::mem::take(token), pad_token, "");
                    if *cleanup {
                        let cleaned = clean_up(std::mem::take(token));
                        *token = replace_with_space(cleaned, word_delimiter_token, budget)?;
                    }
                    bytes += token.len();
                    budget.check(bytes)?;
                }
                tokens.retain(|token| !token.is_empty());
            }
            Self::Custom(custom) => {
                let texts = tokens.into_iter().map(Cow::into_owned).collect();
                let decoded = custom.0.decode_chain(texts)?;
                tokens = decoded.into_iter().map(Cow::Owned).collect();
            }
        }
        Ok(tokens)
    }
}

/// A denormalizer works out its whole output at once, so its rules are bounded beforehand.
fn check_growth(charsmap: &[u8]) -> Result<()> {
    let Some((trie_len, rest)) = charsmap.split_first_chunk() else {
        return Ok(());
    };
    let replacements = rest.get(u32::from_le_bytes(*trie_len) as usize & !3..);
    let mut replacements = replacements.unwrap_or_default().split(|&byte| byte == 0);
    if replacements.any(|text| text.len() > MAX_DENORMALIZED_BYTES) {
        return Err(Error::limit(format!(
            "a denormalization rule's output is past the limit of {MAX_DENORMALIZED_BYTES} bytes; \
             shorten the rule"
        )));
    }
    Ok(())
}

fn concat(mut tokens: TokenTexts<'_>) -> String {
    if tokens.len() == 1 {
        tokens.swap_remove(0).into_owned()
    } else {
        tokens.concat()
    }
}

pub(super) struct Chain {
    steps: Vec<DecodeStep>,
    is_byte_level: bool,
    is_piecewise: bool,
    special_places: TokenPlace,
}

impl Chain {
    pub fn new(decoder: Option<&Decoder>) -> Result<Self> {
        let mut steps = Vec::new();
        match decoder {
            Some(decoder) => DecodeStep::compile(decoder, &mut steps)?,
            None => steps.push(DecodeStep::Each(Rewrite::Spaced)),
        }
        let rewrites = || steps.iter().map_while(DecodeStep::rewrite);
        let rest = &steps[rewrites().count()..];
        let trims_start =
            |step: &DecodeStep| matches!(step, DecodeStep::Each(Rewrite::Strip { stop: 0, .. }));
        let only_joins = match rest {
            [] | [DecodeStep::ByteFallback] => true,
            [DecodeStep::ByteFallback, DecodeStep::Fuse, after @ ..] => {
                after.iter().all(trims_start)
            }
            [join, after @ ..] => join.joins() && after.iter().all(trims_start),
        };
        let reads_bytes = matches!(rest, [DecodeStep::ByteLevel | DecodeStep::ByteFallback, ..]);
        let places = rewrites().map(Rewrite::special_places);
        let special_places = places.fold(TokenPlace::MIDDLE, TokenPlace::union);
        // A token's place could decide whether it is read as bytes.
        let depends_on_place = special_places.last || special_places.first && reads_bytes;
        Ok(Self {
            is_byte_level: matches!(rest, [DecodeStep::ByteLevel, ..]),
            is_piecewise: only_joins && !depends_on_place,
            special_places,
            steps,
        })
    }

    pub fn steps(&self) -> &[DecodeStep] {
        &self.steps
    }

    /// The places where the steps before any join may treat a token otherwise than in the middle.
    pub fn special_places(&self) -> TokenPlace {
        self.special_places
    }

    /// Whether it reads tokens as spelled in the byte-level alphabet.
    pub fn is_byte_level(&self) -> bool {
        self.is_byte_level
    }

    /// Whether a step may drop the end of the joined text, which more tokens then bring back.
    pub fn may_trim_end(&self) -> bool {
        let joined = self.steps.iter().skip_while(|step| !step.joins());
        joined
            .filter_map(DecodeStep::rewrite)
            .any(Rewrite::may_trim_end)
    }

    /// Whether, once a text has begun, each token adds its own bytes and nothing else.
    #[inline]
    pub fn is_piecewise(&self) -> bool {
        self.is_piecewise
    }

    pub fn decode(&self, tokens: TokenTexts<'_>) -> Result<String> {
        self.decode_from(0, tokens)
    }

    /// Runs the steps from `start` on.
    pub fn decode_from(&self, start: usize, tokens: TokenTexts<'_>) -> Result<String> {
        run(&self.steps[start..], tokens, None).map(concat)
    }

    /// Decodes tokens that more may follow, leaving out an incomplete last character.
    pub fn decode_open(&self, tokens: TokenTexts<'_>) -> Result<(String, Ending)> {
        let mut ending = Ending::default();
        let mut text = concat(run(&self.steps, tokens, Some(&mut ending))?);
        if self.steps.iter().any(DecodeStep::is_custom) {
            // A custom decoder's bytes can't be seen, so a last U+FFFD may be half a character.
            for _ in 0..MAX_PARTIAL {
                if text.ends_with(REPLACEMENT) {
                    text.pop();
                    ending.partial = MAX_PARTIAL;
                }
            }
        }
        Ok((text, ending))
    }
}

fn run<'a>(
    steps: &[DecodeStep],
    mut tokens: TokenTexts<'a>,
    mut ending: Option<&mut Ending>,
) -> Result<TokenTexts<'a>> {
    let mut budget = OutputBudget::for_tokens(&tokens);
    for step in steps {
        tokens = step.run(tokens, budget, ending.as_deref_mut())?;
        if step.is_custom() {
            // The caller's own code may make as much as it likes.
            budget = OutputBudget::for_tokens(&tokens);
        }
    }
    Ok(tokens)
}

/// Runs a decoder alone, and gives the pieces of the text.
pub fn decode_chain(decoder: &Decoder, tokens: Vec<String>) -> Result<Vec<String>> {
    let tokens = tokens.into_iter().map(Cow::Owned).collect();
    let pieces = run(&Chain::new(Some(decoder))?.steps, tokens, None)?;
    Ok(pieces.into_iter().map(Cow::into_owned).collect())
}
