//! Any decoder, as steps that each turn a list of tokens into another.

use std::borrow::Cow;
use std::sync::Arc;

use super::bytes::{self, Ending, MAX_PARTIAL, REPLACEMENT};
use super::rewrite::{Place, Rewrite, check_size, clean_up, replace, replace_with_space};
use crate::pattern::Matcher;
use crate::spec::{Custom, CustomDecoder, Decoder, Normalizer, SentencePieceDecoder};
use crate::{CompiledNormalizer, Result};

pub(super) type Tokens<'a> = Vec<Cow<'a, str>>;

pub(super) enum Step {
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

impl Step {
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
        if let Self::Each(rewrite) = self {
            Some(rewrite)
        } else {
            None
        }
    }

    fn run<'a>(&self, mut tokens: Tokens<'a>, ending: Option<&mut Ending>) -> Result<Tokens<'a>> {
        match self {
            Self::Each(rewrite) => {
                let (count, mut bytes) = (tokens.len(), 0);
                for (index, token) in tokens.iter_mut().enumerate() {
                    let place = Place {
                        first: index == 0,
                        last: index + 1 == count,
                    };
                    *token = rewrite.apply(std::mem::take(token), place)?;
                    bytes += token.len();
                    check_size(bytes)?;
                }
            }
            Self::ByteLevel => tokens = vec![bytes::byte_level(&tokens, ending).into()],
            Self::ByteFallback => tokens = bytes::byte_fallback(tokens, ending),
            Self::SentencePiece(rules) => {
                tokens = vec![super::sentencepiece::decode(rules, &tokens, ending)?.into()]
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
                        *token = replace_with_space(cleaned, word_delimiter_token)?;
                    }
                    bytes += token.len();
                    check_size(bytes)?;
                }
                tokens.retain(|token| !token.is_empty());
            }
            Self::Custom(custom) => {
                let decoded = custom
                    .0
                    .decode_chain(tokens.into_iter().map(Cow::into_owned).collect())?;
                tokens = decoded.into_iter().map(Cow::Owned).collect();
            }
        }
        Ok(tokens)
    }
}

fn concat(mut tokens: Tokens<'_>) -> String {
    if tokens.len() == 1 {
        tokens.swap_remove(0).into_owned()
    } else {
        tokens.concat()
    }
}

pub(super) struct Chain {
    pub steps: Vec<Step>,
}

impl Chain {
    pub fn new(decoder: Option<&Decoder>) -> Result<Self> {
        let mut steps = Vec::new();
        match decoder {
            Some(decoder) => Step::compile(decoder, &mut steps)?,
            None => steps.push(Step::Each(Rewrite::Spaced)),
        }
        Ok(Self { steps })
    }

    pub fn decode(&self, tokens: Tokens<'_>) -> Result<String> {
        self.decode_from(0, tokens)
    }

    /// Runs the steps from `start` on.
    pub fn decode_from(&self, start: usize, tokens: Tokens<'_>) -> Result<String> {
        run(&self.steps[start..], tokens, None).map(concat)
    }

    /// Decodes tokens that more may follow, leaving out an incomplete last character.
    pub fn decode_open(&self, tokens: Tokens<'_>) -> Result<(String, Ending)> {
        let mut ending = Ending::default();
        let mut text = concat(run(&self.steps, tokens, Some(&mut ending))?);
        if self
            .steps
            .iter()
            .any(|step| matches!(step, Step::Custom(_)))
        {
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
    steps: &[Step],
    tokens: Tokens<'a>,
    mut ending: Option<&mut Ending>,
) -> Result<Tokens<'a>> {
    steps.iter().try_fold(tokens, |tokens, step| {
        step.run(tokens, ending.as_deref_mut())
    })
}

impl Decoder {
    /// Runs this decoder alone, and gives the pieces of the text.
    pub fn decode_chain(&self, tokens: Vec<String>) -> Result<Vec<String>> {
        let tokens = tokens.into_iter().map(Cow::Owned).collect();
        let pieces = run(&Chain::new(Some(self))?.steps, tokens, None)?;
        Ok(pieces.into_iter().map(Cow::into_owned).collect())
    }

    /// Runs this decoder alone, and gives the text.
    pub fn decode(&self, tokens: Vec<String>) -> Result<String> {
        Ok(self.decode_chain(tokens)?.concat())
    }
}
