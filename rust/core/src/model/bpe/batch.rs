//! Tokenizing many unspelled words at once.

use super::ascii_pairs::AsciiPairs;
use super::few::{self, FEW, InTurns};
use super::packed::{self, DEAD, Packed, WORD_END};
use super::ranks::WIDE_ID;
use super::rounds::{LANES, MOST_SYMBOLS, Rounds, Run};
use super::seeds::Seeds;
use super::whole_words::WholeWords;
use super::{Bpe, NO_ID, Symbol, heap};
use crate::model::{self, ID_BITS, ID_MASK, LONGEST_WORD, Lane, Share, Token, WordTokens};
use crate::simd::{dispatch, vectorized};
use crate::text::Spelling;
use crate::{Result, Span};

/// Each round searches a whole run, so a longer one is better off with the heap.
const LONGEST_RUN: usize = 128;

/// The tables for [`Batch::tokenize`], which depend on how words are spelled.
pub struct Batch {
    seeds: Seeds,
    ascii_pairs: Option<Box<AsciiPairs>>,
    whole_words: Option<WholeWords>,
}

#[derive(Default)]
pub struct Workspace {
    /// The words end to end.
    symbols: Vec<Packed>,
    /// The symbols of each word, and of each word that may have a merge.
    words: Vec<Span>,
    mergeable: Vec<Span>,
    /// For each symbol, how many lanes come before it.
    lanes_before: Vec<u32>,
    runs: Vec<Run>,
    rounds: Box<Rounds>,
    few: Box<[few::Word; FEW]>,
}

impl Batch {
    pub fn new(bpe: &Bpe, spelling: Spelling) -> Result<Option<Self>> {
        let vocab = &bpe.spec.vocab;
        let fits = bpe.ranks.packed().is_some() && vocab.iter().all(|(_, id)| id < WIDE_ID);
        let whole_words = bpe
            .spec
            .ignore_merges
            .then(|| WholeWords::new(bpe, spelling));
        let seeds = if fits && bpe.dropout().is_none() {
            Seeds::new(bpe, spelling)?
        } else {
            None
        };
        let byte_ids = bpe
            .ranks
            .packed()
            .zip(seeds.as_ref().and_then(Seeds::byte_ids));
        let ascii_pairs = byte_ids.and_then(|(table, ids)| AsciiPairs::new(table, ids));
        Ok(seeds.map(|seeds| Self {
            seeds,
            ascii_pairs,
            whole_words,
        }))
    }

    /// Appends the words' tokens to `out`, and sets their `shares`. Spans count unspelled bytes.
    /// A word with an unknown character is left [`Share::Missing`].
    #[inline]
    pub fn tokenize(
        &self,
        bpe: &Bpe,
        (text, words): (&str, &[Span]),
        space: &mut model::Workspace,
        (out, shares): (&mut WordTokens, &mut [Share]),
    ) {
        if let Some(whole) = &self.whole_words {
            words
                .iter()
                .for_each(|word| whole.prefetch(&text.as_bytes()[word.range()]));
        }
        let (unspelled, results) = ((text.as_bytes(), words), (&mut *out, &mut *shares));
        if words.len() <= FEW && words.iter().all(|word| word.len() <= few::LONGEST) {
            let merging = &mut space.bpe.batch.few[..words.len()];
            let (seeds, ascii_pairs) = (&self.seeds, self.ascii_pairs.as_deref());
            dispatch(InTurns {
                seeds,
                ascii_pairs,
                bpe,
                unspelled,
                merging,
                results,
            });
        } else {
            self.in_rounds(bpe, unspelled, space, results);
        }
        let Some(whole) = &self.whole_words else {
            return;
        };
        for (word, share) in words.iter().zip(shares) {
            if (share.len() != 1 || !whole.agrees_with_merges)
                && let Some(id) =
                    whole.id(&bpe.spec.vocab, &text[word.range()], &mut space.bpe.text)
            {
                out.tokens.push(Token::new(id, 0, word.len()));
                *share = out.pack(out.tokens.len() - 1);
            }
        }
    }

    #[inline(never)]
    fn in_rounds(
        &self,
        bpe: &Bpe,
        (text, words): (&[u8], &[Span]),
        space: &mut model::Workspace,
        (out, shares): (&mut WordTokens, &mut [Share]),
    ) {
        let super::Workspace {
            symbols: long_run,
            heap,
            batch,
            ..
        } = &mut space.bpe;
        let used = self.seed(bpe, (text, words), batch);
        batch.merge(bpe, space.is_cold, (long_run, heap));
        let first = out.lanes.len() as u32;
        out.lanes
            .extend_from_slice(collect(&mut batch.symbols[..used], &mut batch.lanes_before));
        for ((word, symbols), share) in words.iter().zip(&batch.words).zip(shares) {
            let [start, end] =
                [symbols.start, symbols.end].map(|at| batch.lanes_before[at as usize]);
            let lanes = Span { start, end }.shifted(first);
            if word.len() > LONGEST_WORD {
                *share = unwrap_ends(&out.lanes[lanes.range()], word.len(), &mut out.tokens);
            } else if !lanes.is_empty() {
                *share = Share::Lanes(lanes);
            }
        }
    }

    /// Writes the words' first symbols, and counts them.
    fn seed(&self, bpe: &Bpe, (text, words): (&[u8], &[Span]), space: &mut Workspace) -> usize {
        let bytes: usize = words.iter().map(|word| word.len()).sum();
        self.seeds.prepare(bpe, bytes);
        let Workspace {
            symbols,
            words: seeded,
            mergeable,
            ..
        } = space;
        symbols.resize(symbols.len().max(bytes + 2 * words.len() + 4), DEAD);
        seeded.clear();
        mergeable.clear();
        vectorized(
            #[inline(always)]
            || {
                let mut used = 0;
                for (index, word) in words.iter().enumerate() {
                    if let Some(later) = words
                        .get(index + 2)
                        .filter(|later| later.len() <= LONGEST_WORD)
                    {
                        self.seeds.prefetch(&text[later.range()]);
                    }
                    let (word, out) = (&text[word.range()], &mut symbols[used..]);
                    let (count, may_merge) = self.seeds.write(bpe, word, out).unwrap_or_default();
                    seeded.push(Span::new(used, used + count));
                    mergeable.extend(may_merge.then(|| Span::new(used, used + count)));
                    // With this length, a running sum is back at zero for the next word.
                    let len = if count > 0 {
                        word.len().wrapping_neg()
                    } else {
                        0
                    };
                    out[count] = packed::new(WORD_END, len);
                    used += count + 1;
                }
                used
            },
        )
    }
}

impl Workspace {
    fn merge(
        &mut self,
        bpe: &Bpe,
        is_cold: bool,
        (long_run, heap): (&mut Vec<Symbol>, &mut heap::Workspace),
    ) {
        let Self {
            symbols,
            mergeable: words,
            runs,
            rounds,
            ..
        } = self;
        // The symbols that `runs` covers.
        let mut group = 0..0;
        for word in words.iter() {
            let mut start = word.start as usize;
            while start + 1 < word.end as usize {
                let end = start + run_length(bpe, &symbols[start..word.end as usize]);
                if end - start > LONGEST_RUN {
                    merge_long_run(bpe, &mut symbols[start..end], long_run, heap);
                } else {
                    if start > group.end + 2 * LANES || end - group.start > MOST_SYMBOLS {
                        rounds.merge(
                            (&bpe.ranks, is_cold),
                            &mut symbols[std::mem::replace(&mut group, start..end)],
                            runs,
                        );
                    }
                    runs.push(Run {
                        start: (start - group.start) as u16,
                        pairs: (end - start - 1) as u16,
                    });
                    group.end = end;
                }
                start = end;
            }
        }
        rounds.merge((&bpe.ranks, is_cold), &mut symbols[group], runs);
    }
}

/// How many of `symbols` to merge as one run: about [`LANES`] if no merge can cross near there.
fn run_length(bpe: &Bpe, symbols: &[Packed]) -> usize {
    let Some(joins) = (symbols.len() > 2 * LANES).then(|| bpe.joins()).flatten() else {
        return symbols.len();
    };
    let mut lengths = (LANES / 2..=LANES + 1)
        .rev()
        .chain(LANES + 2..symbols.len());
    lengths
        .find(|&len| !joins.may_join(packed::id(symbols[len - 1]), packed::id(symbols[len])))
        .unwrap_or(symbols.len())
}

fn merge_long_run(
    bpe: &Bpe,
    run: &mut [Packed],
    wide: &mut Vec<Symbol>,
    heap: &mut heap::Workspace,
) {
    let mut end = 0;
    wide.clear();
    wide.extend(run.iter().map(|&symbol| {
        end += packed::len(symbol);
        Symbol {
            id: packed::id(symbol),
            end,
        }
    }));
    heap::merge(&bpe.ranks, wide, None, heap);
    let mut start = 0;
    for (symbol, &Symbol { id, end }) in run.iter_mut().zip(&*wide) {
        *symbol = match id {
            NO_ID => DEAD,
            _ => packed::new(id, (end - std::mem::replace(&mut start, end)) as usize),
        };
    }
}

/// Turns the symbols that are left into lanes, with no branch on any of them.
fn collect<'a>(symbols: &'a mut [Packed], lanes_before: &mut Vec<u32>) -> &'a [Lane] {
    lanes_before.resize(lanes_before.len().max(symbols.len()), 0);
    let (mut count, mut end) = (0, 0);
    for (index, before) in (0..symbols.len()).zip(lanes_before) {
        let symbol = symbols[index];
        let lane = symbol.wrapping_add(end);
        (symbols[count], *before, end) = (lane, count as u32, lane & !ID_MASK);
        count += usize::from(symbol != DEAD);
    }
    &symbols[..count]
}

/// The ends in a long word's lanes wrap. They can be restored unless one token is as long.
fn unwrap_ends(lanes: &[Lane], word_len: usize, tokens: &mut Vec<Token>) -> Share {
    let (first, mut end) = (tokens.len(), 0);
    tokens.extend(lanes.iter().map(|lane| {
        let start = end;
        end += ((lane >> ID_BITS) as usize).wrapping_sub(start) & LONGEST_WORD;
        Token::new(lane & ID_MASK, start, end)
    }));
    if end != word_len {
        tokens.truncate(first);
        return Share::Missing;
    }
    Share::Tokens(Span::new(first, tokens.len()))
}
