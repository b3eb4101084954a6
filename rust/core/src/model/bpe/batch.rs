//! Merging many words at once, straight from their own bytes.
//!
//! The words' first symbols go end to end in one array. That is cut into short runs which no merge
//! can cross, and [`Rounds`] makes one merge in every run at a time. One word alone would wait for
//! memory at each merge.
//!
//! Against the definition it makes English, where few words miss the cache, twice as fast, and CJK
//! 8 times.

use super::heap::{self, MergeHeap};
use super::initial_symbols::InitialSymbols;
use super::packed::{self, DEAD, PackedSymbol, WORD_END};
use super::ranks::WIDE_ID;
use super::rounds::{LANES, MOST_SYMBOLS, Rounds, Run};
use super::whole_words::WholeWords;
use super::{Bpe, NO_ID, Symbol};
use crate::model::word_tokens::unpack;
use crate::model::{
    ID_MASK, MAX_PACKED_WORD, ModelBuffers, PackedToken, Token, TokenRange, WordTokens,
};
use crate::simd::vectorized;
use crate::text::{Alphabet, WordList};
use crate::{Result, Span};

/// Each round searches a whole run, so a longer one is better off with the heap.
const LONGEST_RUN: usize = 128;
// A run of any length that is left to the rounds fits one call.
const _: () = assert!(LONGEST_RUN <= MOST_SYMBOLS);

/// The tables for [`BatchMerger::tokenize`], which depend on the alphabet.
pub struct BatchMerger {
    initial: InitialSymbols,
    whole_words: Option<WholeWords>,
}

#[derive(Default)]
pub struct BatchBuffers {
    /// The words end to end.
    symbols: Vec<PackedSymbol>,
    /// The symbols of each word, and of each word that may have a merge.
    words: Vec<Span>,
    mergeable: Vec<Span>,
    /// For each symbol, how many tokens come before it.
    tokens_before: Vec<u32>,
    runs: Vec<Run>,
    rounds: Box<Rounds>,
    long_run: Vec<Symbol>,
    heap: MergeHeap,
    spelled: String,
}

impl BatchMerger {
    /// There is none for a model that only the definition can run.
    pub fn new(bpe: &Bpe, alphabet: Alphabet) -> Result<Option<Self>> {
        let vocab = &bpe.spec.vocab;
        let fits = bpe.ranks.packed().is_some() && vocab.iter().all(|(_, id)| id < WIDE_ID);
        if !fits || bpe.dropout().is_some() {
            return Ok(None);
        }
        let whole_words = || WholeWords::new(bpe, alphabet);
        Ok(InitialSymbols::new(bpe, alphabet)?.map(|initial| Self {
            initial,
            whole_words: bpe.spec.ignore_merges.then(whole_words),
        }))
    }

    pub fn build_late_tables(&self, bpe: &Bpe) {
        self.initial.build_late_tables(bpe);
    }

    /// Appends the words' tokens to `out`, and sets their `ranges`. A word with an unknown
    /// character is left [`TokenRange::Missing`].
    pub fn tokenize(
        &self,
        bpe: &Bpe,
        words: WordList<'_>,
        buffers: &mut ModelBuffers,
        out: &mut WordTokens,
        ranges: &mut [TokenRange],
    ) {
        let batch = &mut buffers.bpe.batch;
        if let Some(whole) = &self.whole_words {
            (0..words.spans.len()).for_each(|index| whole.prefetch(words.bytes_of(index)));
        }
        let used = batch.write_initial_symbols(&self.initial, bpe, words);
        batch.merge(bpe, buffers.tables_are_cold);
        batch.collect(used, words.spans, out, ranges);

        let Some(whole) = &self.whole_words else {
            return;
        };
        let vocab = &bpe.spec.vocab;
        for (word, range) in words.spans.iter().zip(ranges) {
            if (range.len() != 1 || !whole.agrees_with_merges())
                && let Some(id) = whole.id(vocab, &words.text[word.range()], &mut batch.spelled)
            {
                out.wide.push(Token::new(id, 0, word.len()));
                *range = out.pack(out.wide.len() - 1);
            }
        }
    }
}

impl BatchBuffers {
    /// Gives their number.
    fn write_initial_symbols(
        &mut self,
        initial: &InitialSymbols,
        bpe: &Bpe,
        words: WordList<'_>,
    ) -> usize {
        let bytes = words.bytes();
        initial.prepare(bpe, bytes);
        let capacity = bytes + 2 * words.spans.len() + 4;
        self.symbols.resize(self.symbols.len().max(capacity), DEAD);
        self.words.clear();
        self.mergeable.clear();
        let text = words.text.as_bytes();
        vectorized(
            #[inline(always)]
            || {
                let mut used = 0;
                for word in words.spans {
                    let out = &mut self.symbols[used..];
                    let written = initial.write(bpe, &text[word.range()], out);
                    let (count, may_merge) = written.unwrap_or_default();
                    let symbols = Span::new(used, used + count);
                    self.words.push(symbols);
                    self.mergeable.extend(may_merge.then_some(symbols));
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

    fn merge(&mut self, bpe: &Bpe, tables_are_cold: bool) {
        let symbols = &mut self.symbols;
        let runs = &mut self.runs;
        let rounds = &mut self.rounds;
        // The symbols that `runs` covers.
        let mut group = 0..0;
        for word in &self.mergeable {
            let mut start = word.start as usize;
            while start + 1 < word.end as usize {
                let end = start + run_length(bpe, &symbols[start..word.end as usize]);
                if end - start > LONGEST_RUN {
                    let run = &mut symbols[start..end];
                    merge_long_run(bpe, run, &mut self.long_run, &mut self.heap);
                } else {
                    if start > group.end + 2 * LANES || end - group.start > MOST_SYMBOLS {
                        let full = std::mem::replace(&mut group, start..end);
                        rounds.merge(&bpe.ranks, tables_are_cold, &mut symbols[full], runs);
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
        rounds.merge(&bpe.ranks, tables_are_cold, &mut symbols[group], runs);
    }

    /// Turns what is left of the first `used` symbols into the tokens of `words`.
    fn collect(
        &mut self,
        used: usize,
        words: &[Span],
        out: &mut WordTokens,
        ranges: &mut [TokenRange],
    ) {
        let first = out.packed.len() as u32;
        let tokens = compact(&mut self.symbols[..used], &mut self.tokens_before);
        out.packed.extend_from_slice(tokens);
        for ((word, symbols), range) in words.iter().zip(&self.words).zip(ranges) {
            let [start, end] =
                [symbols.start, symbols.end].map(|at| self.tokens_before[at as usize]);
            let tokens = Span { start, end }.shifted(first);
            if word.len() > MAX_PACKED_WORD {
                *range = widen(&out.packed[tokens.range()], word.len(), &mut out.wide);
            } else if !tokens.is_empty() {
                *range = TokenRange::Packed(tokens);
            }
        }
    }
}

/// How many of `symbols` to merge as one run: about [`LANES`] if no merge can cross near there.
fn run_length(bpe: &Bpe, symbols: &[PackedSymbol]) -> usize {
    let Some(joins) = (symbols.len() > 2 * LANES).then(|| bpe.joins()).flatten() else {
        return symbols.len();
    };
    let near = (LANES / 2..=LANES + 1).rev();
    let is_apart =
        |&len: &usize| !joins.may_join(packed::id(symbols[len - 1]), packed::id(symbols[len]));
    let found = near.chain(LANES + 2..symbols.len()).find(is_apart);
    found.unwrap_or(symbols.len())
}

fn merge_long_run(
    bpe: &Bpe,
    run: &mut [PackedSymbol],
    wide: &mut Vec<Symbol>,
    heap: &mut MergeHeap,
) {
    let mut end = 0;
    wide.clear();
    wide.extend(run.iter().map(|&symbol| {
        end += packed::len(symbol);
        let id = packed::id(symbol);
        Symbol { id, end }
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

/// Turns the symbols that are left into tokens, in place and with no branch on any of them.
fn compact<'a>(symbols: &'a mut [PackedSymbol], tokens_before: &mut Vec<u32>) -> &'a [PackedToken] {
    tokens_before.resize(tokens_before.len().max(symbols.len()), 0);
    let mut count = 0;
    let mut end = 0;
    for (index, before) in (0..symbols.len()).zip(tokens_before) {
        let symbol = symbols[index];
        let token = symbol.wrapping_add(end);
        symbols[count] = token;
        *before = count as u32;
        end = token & !ID_MASK;
        count += usize::from(symbol != DEAD);
    }
    &symbols[..count]
}

/// Leaves the word to the definition if a token is too long for its end to be restored.
fn widen(tokens: &[PackedToken], word_len: usize, wide: &mut Vec<Token>) -> TokenRange {
    let first = wide.len();
    wide.extend(unpack(tokens));
    if wide[first..].last().map(|last| last.span.end as usize) != Some(word_len) {
        wide.truncate(first);
        return TokenRange::Missing;
    }
    TokenRange::Wide(Span::new(first, wide.len()))
}
