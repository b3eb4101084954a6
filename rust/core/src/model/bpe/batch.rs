//! Tokenizing many unspelled words at once.

use std::hint::select_unpredictable;

use super::ranks::WIDE_ID;
use super::rounds::{LANES, MOST_SYMBOLS, Rounds, Run};
use super::seeds::Seeds;
use super::whole_words::WholeWords;
use super::{Bpe, NO_ID, Symbol, heap};
use crate::model::Token;
use crate::simd::vectorized;
use crate::text::Spelling;
use crate::{Result, Span};

/// Each round searches a whole run, so a longer one is better off with the heap.
const LONGEST_RUN: usize = 128;

/// Follows each word, and merges with nothing.
const WORD_END: Symbol = Symbol { id: NO_ID - 1, end: 0 };

/// The tables for [`Batch::tokenize`], which depend on how words are spelled.
pub struct Batch {
    seeds: Seeds,
    whole_words: Option<WholeWords>,
}

#[derive(Default)]
pub struct Workspace {
    /// The words end to end.
    symbols: Vec<Symbol>,
    /// The symbols of each word that may have a merge.
    words: Vec<Span>,
    runs: Vec<Run>,
    rounds: Box<Rounds>,
}

impl Batch {
    pub fn new(bpe: &Bpe, spelling: Spelling) -> Result<Option<Self>> {
        let vocab = &bpe.spec.vocab;
        let fits = bpe.ranks.packed().is_some() && vocab.iter().all(|(_, id)| id < WIDE_ID);
        let whole_words = bpe.spec.ignore_merges.then(|| WholeWords::new(vocab, spelling));
        let seeds = if fits && bpe.dropout().is_none() { Seeds::new(bpe, spelling)? } else { None };
        Ok(seeds.map(|seeds| Self { seeds, whole_words }))
    }

    /// Sets `out` to the words' tokens, and `ranges` to each word's share. Spans count unspelled
    /// bytes. A word with an unknown character gets no tokens, for the definition to handle.
    pub fn tokenize(
        &self,
        bpe: &Bpe,
        (text, words): (&str, &[Span]),
        space: &mut super::Workspace,
        (out, ranges): (&mut Vec<Token>, &mut Vec<Span>),
    ) {
        let bytes: usize = words.iter().map(|word| word.len()).sum();
        self.seeds.prepare(bpe, bytes);
        let super::Workspace { text: spelled, heap, batch, .. } = space;
        let Workspace { symbols, words: seeded, .. } = batch;
        symbols.resize(symbols.len().max(bytes + 2 * words.len() + 3), Symbol::default());
        seeded.clear();
        if let Some(whole) = &self.whole_words {
            words.iter().for_each(|word| whole.prefetch(&text[word.range()]));
        }
        let used = vectorized(
            #[inline(always)]
            || {
                let mut used = 0;
                for (index, word) in words.iter().enumerate() {
                    if let Some(later) =
                        words.get(index + 2).filter(|later| later.len() <= LONGEST_RUN)
                    {
                        self.seeds.prefetch(&text.as_bytes()[later.range()]);
                    }
                    let (count, may_merge) =
                        self.seed(bpe, &text[word.range()], spelled, &mut symbols[used..]);
                    seeded.extend(may_merge.then(|| Span::new(used, used + count)));
                    symbols[used + count] = WORD_END;
                    used += count + 1;
                }
                used
            },
        );
        batch.merge(bpe, heap);
        collect(&batch.symbols[..used], words.len(), out, ranges);
    }

    #[inline(always)]
    fn seed(
        &self,
        bpe: &Bpe,
        word: &str,
        spelled: &mut String,
        out: &mut [Symbol],
    ) -> (usize, bool) {
        if let Some(whole) = &self.whole_words
            && let Some(id) = whole.id(&bpe.spec.vocab, word, spelled)
        {
            out[0] = Symbol { id, end: word.len() as u32 };
            return (1, false);
        }
        self.seeds.write(bpe, word.as_bytes(), out).unwrap_or_default()
    }
}

impl Workspace {
    fn merge(&mut self, bpe: &Bpe, heap: &mut heap::Workspace) {
        let Self { symbols, words, runs, rounds } = self;
        // The symbols that `runs` covers.
        let mut group = 0..0;
        for word in words.iter() {
            let mut start = word.start as usize;
            while start + 1 < word.end as usize {
                let end = start + run_length(bpe, &symbols[start..word.end as usize]);
                if end - start > LONGEST_RUN {
                    heap::merge(&bpe.ranks, &mut symbols[start..end], None, heap);
                } else {
                    if start > group.end + 2 * LANES || end - group.start > MOST_SYMBOLS {
                        rounds.merge(
                            &bpe.ranks,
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
        rounds.merge(&bpe.ranks, &mut symbols[group], runs);
    }
}

/// How many of `symbols` to merge as one run: about [`LANES`] if no merge can cross near there.
fn run_length(bpe: &Bpe, symbols: &[Symbol]) -> usize {
    let Some(joins) = (symbols.len() > 2 * LANES).then(|| bpe.joins()).flatten() else {
        return symbols.len();
    };
    let mut lengths = (LANES / 2..=LANES + 1).rev().chain(LANES + 2..symbols.len());
    lengths
        .find(|&len| !joins.may_join(symbols[len - 1].id, symbols[len].id))
        .unwrap_or(symbols.len())
}

/// Gathers the symbols that are left, with no branch on any of them.
fn collect(symbols: &[Symbol], words: usize, out: &mut Vec<Token>, ranges: &mut Vec<Span>) {
    out.resize(symbols.len(), Token::default());
    ranges.resize(words, Span::default());
    let (tokens, shares) = (out.as_mut_slice(), ranges.as_mut_slice());
    let (mut count, mut word, mut start) = (0, 0, 0);
    for &Symbol { id, end } in symbols {
        tokens[count] = Token { id, span: Span { start, end } };
        shares[word].end = count as u32;
        start = select_unpredictable(id == NO_ID, start, end);
        count += usize::from(id < WORD_END.id);
        word += usize::from(id == WORD_END.id);
    }
    let mut start = 0;
    for share in shares {
        share.start = std::mem::replace(&mut start, share.end);
    }
    out.truncate(count);
}
