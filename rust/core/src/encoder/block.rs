//! A block of words through the cache: the loop that most of the time is spent in.
//!
//! Each pass over a block starts the memory fetches that the next needs. The first serves the
//! *easy* words, which sit whole in their first cache line, and lists the rest. Those *hard* words
//! are then looked up properly or given to the model together, and their tokens are slipped in
//! between.

use super::Tokens;
use super::misses::{STRAY, Tokenized};
use crate::Span;
use crate::cache::{
    Entry, ID_BITS, INLINE_LANES, Key, Lane, SHORT, Table, is_worth_keeping, push_lanes, unpack,
};
use crate::model::Token;
use crate::simd::prefetch;

pub const BLOCK: usize = 1024;
/// How many words ahead a slot is fetched.
const AHEAD: usize = 32;
const EASY_LANES: usize = BLOCK * INLINE_LANES;
/// Lanes are copied this many at a time, so buffers have this many to spare.
const STRIDE: usize = 16;

/// An empty word stands for a token that is known already, and holds its id.
pub fn known_token(id: u32) -> Option<Span> {
    (id >> ID_BITS == 0).then_some(Span { start: id, end: id })
}

#[derive(Clone, Copy, Default)]
struct Hard {
    /// Its place in the block.
    word: u16,
    /// How many easy lanes come before it.
    after: u16,
}

/// Where a hard word's tokens are.
#[derive(Clone, Copy)]
enum Found {
    Nowhere,
    Cached(Entry),
    /// In [`Workspace::hard_lanes`].
    Lanes(Span),
    /// With the model's results, as this missed word, since they don't fit in lanes.
    Tokens(u16),
}

/// Lanes, and for each the start of its word in the text.
#[derive(Default)]
struct Lanes {
    lanes: Vec<Lane>,
    word_starts: Vec<u32>,
}

pub struct Workspace {
    keys: [Key; BLOCK],
    homes: [u32; BLOCK],
    hard: [Hard; BLOCK],
    found: [Found; BLOCK],
    easy_lanes: [Lane; EASY_LANES + STRIDE],
    easy_starts: [u32; EASY_LANES + STRIDE],
    hard_lanes: Vec<Lane>,
    /// The hard words that the cache lacks: their places in `hard`, and their spans.
    missed: Vec<usize>,
    pub missed_words: Vec<Span>,
    pub tokenized: Tokenized,
    /// By hash: a missed word that may be the same. New words tend to come in bursts.
    recent: [u16; BLOCK],
    /// Hard words that repeat a missed one: the places in `hard` of both.
    repeats: Vec<(usize, usize)>,
    pub carried: Tokens,
    merged: Lanes,
    pub fragments: Vec<Span>,
    /// Tokens whose span is a [`STRAY`], by index.
    pub strays: Vec<(usize, Span)>,
}

impl Default for Workspace {
    fn default() -> Self {
        Self {
            keys: [Key::default(); BLOCK],
            homes: [0; BLOCK],
            hard: [Hard::default(); BLOCK],
            found: [Found::Nowhere; BLOCK],
            easy_lanes: [0; _],
            easy_starts: [0; _],
            hard_lanes: Vec::new(),
            missed: Vec::new(),
            missed_words: Vec::new(),
            recent: [0; _],
            repeats: Vec::new(),
            tokenized: Tokenized::default(),
            merged: Lanes::default(),
            carried: Tokens::default(),
            fragments: Vec::new(),
            strays: Vec::new(),
        }
    }
}

impl Workspace {
    /// Gives the number of easy lanes and of hard words.
    #[inline(always)]
    pub fn serve_easy<const SPANS: bool>(
        &mut self,
        table: &Table,
        text: &[u8],
        words: &[Span],
    ) -> (usize, usize) {
        let (homes, words) = (table.homes(), &words[..words.len().min(BLOCK)]);
        let (mut easy, mut hard) = (0, 0);
        let prepare = |this: &mut Self, index: usize| {
            let key = Key::short(text, words[index]);
            let home = homes.of(key);
            prefetch(homes.slots.as_ptr().wrapping_add(home));
            (this.keys[index], this.homes[index]) = (key, home as u32);
        };
        let mut serve = |this: &mut Self, index: usize| {
            let (home, key) = (this.homes[index] as usize, this.keys[index]);
            let found = homes.slots[home]
                .inline_lanes(key)
                .or_else(|| homes.slots[home ^ 1].inline_lanes(key));
            if let Some((cells, count)) = found {
                let at = easy % EASY_LANES;
                this.easy_lanes[at..at + INLINE_LANES]
                    .copy_from_slice(cells.map(unpack).as_flattened());
                if SPANS {
                    this.easy_starts[at..at + INLINE_LANES].fill(words[index].start);
                }
                easy += count;
            } else {
                this.hard[hard % BLOCK] = Hard { word: index as u16, after: easy as u16 };
                hard += 1;
            }
        };
        let ahead = words.len().min(AHEAD);
        (0..ahead).for_each(|index| prepare(self, index));
        for index in AHEAD..words.len() {
            prepare(self, index);
            serve(self, index - AHEAD);
        }
        (words.len() - ahead..words.len()).for_each(|index| serve(self, index));
        (easy, hard)
    }

    #[inline(always)]
    pub fn look_up_hard(&mut self, table: &Table, text: &[u8], words: &[Span], count: usize) {
        let places = self.hard[..count].iter().map(|hard| usize::from(hard.word));
        for place in places.clone() {
            if words[place].len() > SHORT && is_worth_keeping(&text[words[place].range()]) {
                self.keys[place] = table.long_key(&text[words[place].range()]);
                self.homes[place] = table.homes().of(self.keys[place]) as u32;
            }
            for line in [0, 2] {
                prefetch(table.slots().as_ptr().wrapping_add(self.homes[place] as usize ^ line));
            }
        }
        for (place, found) in places.clone().zip(&mut self.found) {
            let entry = table.find(self.keys[place], self.homes[place] as usize);
            *found = entry.map_or(Found::Nowhere, Found::Cached);
        }
        self.hard_lanes.clear();
        self.repeats.clear();
        self.missed.clear();
        self.missed_words.clear();
        for (index, (place, found)) in places.zip(&mut self.found).enumerate() {
            let first = self.hard_lanes.len();
            if words[place].is_empty() {
                self.hard_lanes.push(words[place].start);
                *found = Found::Lanes(Span::new(first, first + 1));
                continue;
            } else if let Found::Cached(entry) = *found
                && table.read(entry, &text[words[place].range()], &mut self.hard_lanes)
            {
                *found = Found::Lanes(Span::new(first, self.hard_lanes.len()));
                continue;
            }
            let (recent, word) =
                (&mut self.recent[self.homes[place] as usize % BLOCK], &text[words[place].range()]);
            let earlier = self.missed_words.get(usize::from(*recent));
            if earlier.is_some_and(|earlier| {
                earlier.len() == word.len() && &text[earlier.range()] == word
            }) {
                self.repeats.push((index, self.missed[usize::from(*recent)]));
            } else {
                *recent = self.missed.len() as u16;
                self.missed.push(index);
                self.missed_words.push(words[place]);
            }
        }
    }

    /// Turns the model's results into lanes, and puts them in the cache.
    #[inline(always)]
    pub fn remember(&mut self, table: &Table, text: &[u8]) {
        let missed = self
            .missed
            .iter()
            .zip(&self.missed_words)
            .map(|(&index, word)| (index, &text[word.range()]));
        let mut cells = 0;
        for (number, (index, word)) in missed.clone().enumerate() {
            let (tokens, first) = (self.tokenized.of_word(number), self.hard_lanes.len());
            self.found[index] =
                if is_worth_keeping(word) && push_lanes(tokens, &mut self.hard_lanes) {
                    cells += Table::cells_for(word, tokens.len());
                    Found::Lanes(Span::new(first, self.hard_lanes.len()))
                } else {
                    Found::Tokens(number as u16)
                };
        }
        let mut writer = table.writer(cells);
        for (index, word) in missed {
            if let Found::Lanes(lanes) = self.found[index] {
                let place = usize::from(self.hard[index].word);
                let (key, home) = (self.keys[place], self.homes[place] as usize);
                writer.insert(key, home, word, &self.hard_lanes[lanes.range()]);
            }
        }
    }

    /// Appends the easy and hard words' tokens in order.
    #[inline(always)]
    pub fn merge<const SPANS: bool>(
        &mut self,
        words: &[Span],
        easy: usize,
        hard: usize,
        out: &mut Tokens,
    ) {
        if hard == 0 {
            return push_lanes_out::<SPANS>(&self.easy_lanes[..easy], &self.easy_starts, out);
        }
        let mut repeated = 0;
        for &(index, first) in &self.repeats {
            self.found[index] = self.found[first];
            repeated += if let Found::Lanes(lanes) = self.found[first] { lanes.len() } else { 0 };
        }
        self.hard_lanes.extend([0; STRIDE]);
        let Lanes { lanes, word_starts } = &mut self.merged;
        let room = lanes.len().max(easy + repeated + self.hard_lanes.len());
        lanes.resize(room, 0);
        word_starts.resize(room, 0);
        let (mut done, mut count) = (0, 0);
        for index in 0..=hard {
            let end = if index < hard { usize::from(self.hard[index].after) } else { easy };
            copy_strides(&self.easy_lanes[done..], &mut lanes[count..], end - done);
            if SPANS {
                copy_strides(&self.easy_starts[done..], &mut word_starts[count..], end - done);
            }
            (done, count) = (end, count + end - done);
            let Some((place, found)) = self.hard[..hard].get(index).zip(self.found.get(index))
            else {
                break;
            };
            let word = words[usize::from(place.word)];
            if let Found::Lanes(range) = *found {
                copy_strides(
                    &self.hard_lanes[range.start as usize..],
                    &mut lanes[count..],
                    range.len(),
                );
                if SPANS {
                    word_starts[count..count + range.len()].fill(word.start);
                }
                count += range.len();
            } else if let Found::Tokens(number) = *found {
                push_lanes_out::<SPANS>(&lanes[..std::mem::take(&mut count)], word_starts, out);
                push_tokens::<SPANS>(
                    self.tokenized.of_word(number.into()),
                    word,
                    &mut self.strays,
                    out,
                );
            }
        }
        push_lanes_out::<SPANS>(&lanes[..count], word_starts, out);
    }
}

/// Copies at least `len` items, and at least one stride.
#[inline(always)]
fn copy_strides(from: &[u32], to: &mut [u32], len: usize) {
    to[..STRIDE].copy_from_slice(&from[..STRIDE]);
    if len > STRIDE {
        to[..len].copy_from_slice(&from[..len]);
    }
}

#[inline(always)]
fn push_lanes_out<const SPANS: bool>(lanes: &[Lane], word_starts: &[u32], out: &mut Tokens) {
    out.ids.extend(lanes.iter().map(|lane| lane % (1 << ID_BITS)));
    if SPANS && let Some(first) = lanes.first() {
        let starts = &word_starts[..lanes.len()];
        out.spans.push(Span { start: starts[0], end: starts[0] + (first >> ID_BITS) });
        let pairs = lanes.iter().zip(starts).zip(lanes[1..].iter().zip(&starts[1..]));
        out.spans.extend(pairs.map(|((previous, previous_word), (lane, word))| Span {
            start: word + if word == previous_word { previous >> ID_BITS } else { 0 },
            end: word + (lane >> ID_BITS),
        }));
    }
}

#[inline(always)]
pub fn push_tokens<const SPANS: bool>(
    tokens: &[Token],
    word: Span,
    strays: &mut Vec<(usize, Span)>,
    out: &mut Tokens,
) {
    if SPANS {
        out.spans.extend(tokens.iter().zip(out.ids.len()..).map(|(&Token { span, .. }, index)| {
            if span.start & STRAY == 0 {
                return span.shifted(word.start);
            }
            strays.push((index, Span { start: span.start & !STRAY, ..span }));
            word
        }));
    }
    out.ids.extend(tokens.iter().map(|token| token.id));
}
