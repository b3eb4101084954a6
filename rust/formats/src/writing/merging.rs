//! What a list of merges makes of each token's own text.
//!
//! Runtimes state BPE in two ways. Some list the pairs that merge. Others (tiktoken,
//! SentencePiece) rank the tokens, and join any two neighbours whose text is a token. Merges inside
//! a stretch of text happen in the same order whatever surrounds it, so a token can only ever be
//! made by the last merge of its own text. Giving each token that merge's rank therefore turns a
//! list into an equal ranking, unless some token's text ends up as two parts that don't merge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use brisktok_core::decode::fallback_byte;
use brisktok_core::spec::{Bpe, Merge, Spec};

#[derive(Default)]
pub(crate) struct Merging<'a> {
    /// The one merge that makes each token, in rank order.
    pub merges: Vec<Merge>,
    /// Ordinary tokens that the merges never make.
    pub unreachable: Vec<&'a str>,
    /// Those of them that a ranking of tokens could make.
    pub one_merge_short: Vec<&'a str>,
}

type Pairs = HashMap<(u32, u32), Merge>;

impl<'a> Merging<'a> {
    pub fn new(spec: &Spec, model: &'a Bpe) -> Self {
        let pairs: Pairs = model
            .merges
            .iter()
            .map(|&merge| ((merge.left, merge.right), merge))
            .collect();
        let mut merging = Self::default();
        let mut word = MergingWord::default();
        let is_long = |&(token, _): &(&str, u32)| token.chars().nth(1).is_some();
        for (token, id) in model.vocab.iter().filter(is_long) {
            let is_spelled = word.start(token, model);
            match is_spelled.then(|| word.merge(&pairs)) {
                Some((1, Some(last))) if last.merged == id => merging.merges.push(last),
                _ if spec.added_tokens.id(token).is_some() => {}
                _ if model.byte_fallback && fallback_byte(token).is_some() => {}
                _ if model.unk_token.as_deref() == Some(token) => {}
                outcome => {
                    merging.unreachable.push(token);
                    if matches!(outcome, None | Some((2, _))) {
                        merging.one_merge_short.push(token);
                    }
                }
            }
        }
        merging.merges.sort_by_key(|merge| merge.rank);
        merging
    }
}

/// A word being merged. Unlike the engine, it tells which merge came last.
#[derive(Default)]
struct MergingWord {
    parts: Vec<MergedPart>,
    queue: BinaryHeap<Reverse<(u32, usize)>>,
}

#[derive(Clone, Copy)]
struct MergedPart {
    /// None once merged into the part before it.
    id: Option<u32>,
    previous: usize,
    next: usize,
}

impl MergingWord {
    /// False if some character is no token.
    fn start(&mut self, text: &str, model: &Bpe) -> bool {
        self.parts.clear();
        for (place, character) in text.chars().enumerate() {
            self.parts.push(MergedPart {
                id: model.vocab.id(character.encode_utf8(&mut [0; 4])),
                previous: place.wrapping_sub(1),
                next: place + 1,
            });
        }
        self.parts.iter().all(|part| part.id.is_some())
    }

    fn merge_at(&self, place: usize, pairs: &Pairs) -> Option<Merge> {
        let left = self.parts.get(place)?;
        let right = self.parts.get(left.next)?;
        pairs.get(&(left.id?, right.id?)).copied()
    }

    fn offer(&mut self, place: usize, pairs: &Pairs) {
        if let Some(merge) = self.merge_at(place, pairs) {
            self.queue.push(Reverse((merge.rank, place)));
        }
    }

    /// The number of parts that remain, and the last merge.
    fn merge(&mut self, pairs: &Pairs) -> (usize, Option<Merge>) {
        let mut remaining = self.parts.len();
        let mut last = None;
        (0..remaining).for_each(|place| self.offer(place, pairs));
        while let Some(Reverse((rank, place))) = self.queue.pop() {
            let Some(merge) = self.merge_at(place, pairs).filter(|it| it.rank == rank) else {
                continue;
            };
            let right = self.parts[place].next;
            let next = self.parts[right].next;
            self.parts[right].id = None;
            self.parts[place].id = Some(merge.merged);
            self.parts[place].next = next;
            if let Some(after) = self.parts.get_mut(next) {
                after.previous = place;
            }
            self.offer(self.parts[place].previous, pairs);
            self.offer(place, pairs);
            remaining -= 1;
            last = Some(merge);
        }
        (remaining, last)
    }
}
