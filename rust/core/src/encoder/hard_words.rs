//! Settling the words that the cache's loop set aside: a proper look-up, and else the model.
//!
//! Each pass over them starts the memory fetches that the next needs.

use super::misses::{Speller, Tokenized};
use crate::cache::{Key, KeyText, LINE_BYTES, SHORT, Stored, Table, Value};
use crate::model::Share;
use crate::{Result, Span};

const RECENT: usize = 2048;

/// Text in which over a quarter of the words are new, such as base64, would fill the table with
/// words that never come again. So once it has this many, only a sample of such text's words go in.
/// Those that do come again get in a little later.
const WELL_STOCKED: usize = 80_000;
const SAMPLE_STEP: usize = 5;

/// A word that the cache lacks.
#[derive(Clone, Copy)]
struct Miss {
    /// Its place among the hard words.
    index: u32,
    /// How many of the slots that it may be in hold other words.
    taken: u32,
}

/// A word on its way into the table.
struct NewWord {
    key: Key,
    /// Its home, and how many of its slots are taken.
    place: (usize, usize),
    word: Span,
    lanes: Span,
}

pub struct HardWords {
    pub tokenized: Tokenized,
    pub shares: Vec<Share>,
    /// Whether even a flood of new words is worth keeping whole.
    pub keeps_all: bool,
    /// Each word's key and home.
    keys: Vec<(Key, usize)>,
    in_arena: Vec<(usize, Stored)>,
    misses: Vec<Miss>,
    missed_words: Vec<Span>,
    /// By hash: a miss that may be the same word. New words tend to come in bursts.
    recent: [u16; RECENT],
    /// Words that repeat a miss: their places among the hard words and among the misses.
    repeats: Vec<(usize, usize)>,
    new_words: Vec<NewWord>,
    /// Where the last sample started.
    sample_start: usize,
}

impl Default for HardWords {
    fn default() -> Self {
        Self {
            tokenized: Tokenized::default(),
            shares: Vec::new(),
            keeps_all: false,
            keys: Vec::new(),
            in_arena: Vec::new(),
            misses: Vec::new(),
            missed_words: Vec::new(),
            recent: [0; _],
            repeats: Vec::new(),
            new_words: Vec::new(),
            sample_start: 0,
        }
    }
}

impl HardWords {
    /// Sets each word's share of `tokenized`, and puts the new words in the table. `words` are the
    /// hard ones among about `queued` words.
    #[inline(always)]
    pub fn settle(
        &mut self,
        table: &Table,
        speller: &Speller,
        (text, words): (&str, &[Span]),
        queued: usize,
    ) -> Result<()> {
        self.look_up(
            table,
            (text.as_bytes(), words),
            speller.is_slower_than_cache(),
        );
        if !self.misses.is_empty() {
            // With few misses, the model's tables leave the CPU's cache between one lot and the next.
            let bytes: usize = words.iter().map(|word| word.len()).sum();
            self.tokenized.model.is_cold = bytes <= 128 + queued;
            speller.tokenize(text, &self.missed_words, &mut self.tokenized)?;
            let is_flood = table.len() > WELL_STOCKED && self.misses.len() > queued / 4;
            let step = if is_flood && !self.keeps_all {
                SAMPLE_STEP
            } else {
                1
            };
            self.remember(table, text.as_bytes(), step);
        }
        Ok(())
    }

    #[inline(always)]
    fn look_up(&mut self, table: &Table, (text, words): (&[u8], &[Span]), keeps_long: bool) {
        let (homes, key_text) = (table.homes(), KeyText::new(text));
        self.keys.clear();
        for &word in words {
            let key = table.key(&key_text, word, keeps_long);
            let home = homes.of(key);
            if key != Key::NONE {
                for nth in 0..4 {
                    homes.prefetch(home, nth);
                }
            }
            self.keys.push((key, home));
        }
        self.tokenized.all.clear();
        self.shares.resize(words.len(), Share::Missing);
        self.in_arena.clear();
        self.misses.clear();
        self.missed_words.clear();
        self.repeats.clear();
        for (index, &word) in words.iter().enumerate() {
            let (key, home) = self.keys[index];
            if key == Key::NONE {
                self.add_miss(index, word, 0);
                continue;
            }
            match homes.find(key, home, 0) {
                Ok(Value::Inline(found, count)) => {
                    let lanes = &mut self.tokenized.all.lanes;
                    self.shares[index] = Share::Lanes(Span::new(lanes.len(), lanes.len() + count));
                    lanes.extend(found);
                }
                Ok(Value::InArena(entry)) => {
                    table.prefetch(entry);
                    self.in_arena.push((index, entry));
                }
                Err(taken) => {
                    let recent = &mut self.recent[home / LINE_BYTES % RECENT];
                    if let Some(earlier) = self.misses.get(usize::from(*recent))
                        && self.keys[earlier.index as usize].0 == key
                        && (word.len() <= SHORT
                            || text[words[earlier.index as usize].range()] == text[word.range()])
                    {
                        self.repeats.push((index, usize::from(*recent)));
                    } else {
                        *recent = self.misses.len() as u16;
                        self.add_miss(index, word, taken);
                    }
                }
            }
        }
        for nth in 0..self.in_arena.len() {
            let ((index, entry), lanes) = (self.in_arena[nth], &mut self.tokenized.all.lanes);
            let first = lanes.len();
            if table.read(entry, &text[words[index].range()], lanes) {
                self.shares[index] = Share::Lanes(Span::new(first, lanes.len()));
            } else {
                self.add_miss(index, words[index], 0);
            }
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

    /// Hands out the model's results, and puts one in each `step` in the table.
    #[inline(always)]
    fn remember(&mut self, table: &Table, text: &[u8], step: usize) {
        let Tokenized { all, shares, .. } = &self.tokenized;
        for (miss, &share) in self.misses.iter().zip(shares) {
            self.shares[miss.index as usize] = share;
        }
        for &(index, miss) in &self.repeats {
            self.shares[index] = shares[miss];
        }

        self.sample_start = if self.sample_start + 1 < step {
            self.sample_start + 1
        } else {
            0
        };
        self.new_words.clear();
        let (mut nth, mut cells) = (self.sample_start, 0);
        while let Some(miss) = self.misses.get(nth) {
            let ((key, home), word) = (self.keys[miss.index as usize], self.missed_words[nth]);
            if let Share::Lanes(lanes) = shares[nth]
                && key != Key::NONE
            {
                cells += Table::cells_for(word.len(), lanes.len());
                self.new_words.push(NewWord {
                    key,
                    place: (home, miss.taken as usize),
                    word,
                    lanes,
                });
            }
            nth += step;
        }
        let mut writer = table.writer(cells);
        for &NewWord {
            key,
            place,
            word,
            lanes,
        } in &self.new_words
        {
            writer.insert(key, place, &text[word.range()], &all.lanes[lanes.range()]);
        }
    }
}
