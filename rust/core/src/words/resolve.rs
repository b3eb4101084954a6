//! Giving deferred words their tokens: from a proper search of the cache, or else from the model.
//!
//! Outside English and code this is where the time goes, and nearly all of it is waiting for
//! memory. So it makes several passes over a few hundred words, and each pass starts the fetches
//! that the next one needs. Fetching the buckets ahead is worth 6% on CJK, and nothing on English.

use super::cache::{
    ArenaEntry, Key, KeyText, LINE_BYTES, NewWord, SHORT, SlotValue, WordTable, policy,
};
use super::runner::{ModelRunner, RunnerBuffers};
use crate::model::{TokenRange, WordTokens};
use crate::text::WordList;
use crate::{Result, Span};

const RECENT: usize = 2048;

/// A deferred word's place in the table.
#[derive(Clone, Copy)]
struct Hashed {
    key: Key,
    bucket: usize,
}

/// A word that the cache lacks.
#[derive(Clone, Copy)]
struct Miss {
    /// Its place among the deferred words.
    index: u32,
    /// How many of the slots that it may be in hold other words.
    taken: u32,
}

/// A deferred word that is the same as an earlier miss.
struct RepeatedMiss {
    index: usize,
    miss: usize,
}

/// The buffers for resolving words, and the last words' tokens.
pub struct Resolver {
    tokens: WordTokens,
    /// Each deferred word's part of `tokens`.
    ranges: Vec<TokenRange>,
    hashed: Vec<Hashed>,
    in_arena: Vec<(usize, ArenaEntry)>,
    misses: Vec<Miss>,
    missed_words: Vec<Span>,
    missed_ranges: Vec<TokenRange>,
    /// By hash: a miss that may be the same word. New words tend to come in bursts.
    recent: [u16; RECENT],
    repeats: Vec<RepeatedMiss>,
    /// Where the last sample of the misses started.
    sample_start: usize,
    runner: RunnerBuffers,
}

impl Default for Resolver {
    fn default() -> Self {
        Self {
            tokens: WordTokens::default(),
            ranges: Vec::new(),
            hashed: Vec::new(),
            in_arena: Vec::new(),
            misses: Vec::new(),
            missed_words: Vec::new(),
            missed_ranges: Vec::new(),
            recent: [0; _],
            repeats: Vec::new(),
            sample_start: 0,
            runner: RunnerBuffers::default(),
        }
    }
}

impl Resolver {
    /// Resolves the deferred `words` among about `batch_len` words, and caches the new ones.
    #[inline(always)]
    pub fn resolve(
        &mut self,
        table: &WordTable,
        runner: &ModelRunner,
        words: WordList<'_>,
        batch_len: usize,
    ) -> Result<()> {
        self.look_up(table, words, runner.is_slower_than_cache());
        if self.misses.is_empty() {
            return Ok(());
        }
        let is_bpe = runner.model().as_bpe().is_some();
        self.runner
            .expect_cold_tables(policy::misses_are_sparse(words.bytes(), batch_len, is_bpe));
        self.run_model(runner, words.text)?;
        let step = policy::sampling_step(table.len(), self.misses.len(), batch_len);
        self.keep(table, words.text.as_bytes(), step);
        Ok(())
    }

    /// Resolves words that are worth caching however many are new.
    #[inline(always)]
    pub fn resolve_and_keep_all(
        &mut self,
        table: &WordTable,
        runner: &ModelRunner,
        words: WordList<'_>,
    ) -> Result<()> {
        self.resolve(table, runner, words, usize::MAX / 2)
    }

    /// Gives all the words to the model.
    pub fn resolve_uncached(&mut self, runner: &ModelRunner, words: WordList<'_>) -> Result<()> {
        self.tokens.clear();
        runner.tokenize(words, &mut self.runner, &mut self.tokens, &mut self.ranges)
    }

    /// The tokens of the words last resolved, and each word's part of them.
    #[inline(always)]
    pub fn results(&mut self) -> (&mut WordTokens, &[TokenRange]) {
        (&mut self.tokens, &self.ranges)
    }

    pub fn runner_buffers(&mut self) -> &mut RunnerBuffers {
        &mut self.runner
    }

    #[inline(always)]
    fn look_up(&mut self, table: &WordTable, words: WordList<'_>, keeps_long: bool) {
        let buckets = table.buckets();
        let text = KeyText::new(words.text.as_bytes());
        self.hashed.clear();
        for &word in words.spans {
            let key = table.key(&text, word, keeps_long);
            let bucket = buckets.of(key);
            if key != Key::NONE {
                for line in 0..4 {
                    buckets.prefetch(bucket, line);
                }
            }
            self.hashed.push(Hashed { key, bucket });
        }
        self.tokens.clear();
        self.ranges.resize(words.spans.len(), TokenRange::Missing);
        self.in_arena.clear();
        self.misses.clear();
        self.missed_words.clear();
        self.repeats.clear();
        for (index, &word) in words.spans.iter().enumerate() {
            let Hashed { key, bucket } = self.hashed[index];
            if key == Key::NONE {
                self.add_miss(index, word, 0);
                continue;
            }
            match buckets.find(key, bucket, 0) {
                Ok(SlotValue::Inline(found, count)) => {
                    let packed = &mut self.tokens.packed;
                    self.ranges[index] =
                        TokenRange::Packed(Span::new(packed.len(), packed.len() + count));
                    packed.extend(found);
                }
                Ok(SlotValue::InArena(entry)) => {
                    table.prefetch(entry);
                    self.in_arena.push((index, entry));
                }
                Err(taken) => self.add_miss_or_repeat(words, index, taken),
            }
        }
        for nth in 0..self.in_arena.len() {
            let (index, entry) = self.in_arena[nth];
            let packed = &mut self.tokens.packed;
            let first = packed.len();
            if table.read(entry, words.bytes_of(index), packed) {
                self.ranges[index] = TokenRange::Packed(Span::new(first, packed.len()));
            } else {
                self.add_miss(index, words.spans[index], 0);
            }
        }
    }

    #[inline(always)]
    fn add_miss_or_repeat(&mut self, words: WordList<'_>, index: usize, taken: usize) {
        let Hashed { key, bucket } = self.hashed[index];
        let word = words.spans[index];
        let recent = &mut self.recent[bucket / LINE_BYTES % RECENT];
        let miss = usize::from(*recent);
        if let Some(earlier) = self.misses.get(miss).map(|miss| miss.index as usize)
            && self.hashed[earlier].key == key
            && (word.len() <= SHORT || words.bytes_of(earlier) == words.bytes_of(index))
        {
            self.repeats.push(RepeatedMiss { index, miss });
        } else {
            *recent = self.misses.len() as u16;
            self.add_miss(index, word, taken);
        }
    }

    #[inline(always)]
    fn add_miss(&mut self, index: usize, word: Span, taken: usize) {
        self.misses.push(Miss {
            index: index as u32,
            taken: taken as u32,
        });
        self.missed_words.push(word);
    }

    #[inline(always)]
    fn run_model(&mut self, runner: &ModelRunner, text: &str) -> Result<()> {
        let words = WordList::new(text, &self.missed_words);
        let ranges = &mut self.missed_ranges;
        runner.tokenize(words, &mut self.runner, &mut self.tokens, ranges)?;
        for (miss, &range) in self.misses.iter().zip(&*ranges) {
            self.ranges[miss.index as usize] = range;
        }
        for repeat in &self.repeats {
            self.ranges[repeat.index] = ranges[repeat.miss];
        }
        Ok(())
    }

    /// Puts one miss in each `step` in the table.
    #[inline(always)]
    fn keep(&mut self, table: &WordTable, text: &[u8], step: usize) {
        self.sample_start += 1;
        if self.sample_start >= step {
            self.sample_start = 0;
        }
        let sample = (self.sample_start..self.misses.len()).step_by(step);
        table.insert_all(
            sample,
            #[inline(always)]
            |nth| {
                let miss = self.misses[nth];
                let Hashed { key, bucket } = self.hashed[miss.index as usize];
                let TokenRange::Packed(range) = self.missed_ranges[nth] else {
                    return None;
                };
                (key != Key::NONE).then(|| NewWord {
                    key,
                    bucket,
                    taken: miss.taken as usize,
                    text: &text[self.missed_words[nth].range()],
                    tokens: &self.tokens.packed[range.range()],
                })
            },
        );
    }
}
