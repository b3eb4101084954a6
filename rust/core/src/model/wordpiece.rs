//! WordPiece: the longest known piece, again and again.

use std::hint::select_unpredictable;

use super::trie::{ROOT, Trie};
use super::{ID_BITS, LONGEST_WORD, Share, Token, WordTokens, unknown_id};
use crate::simd::prefetch;
use crate::{Result, Span, spec};

pub struct WordPiece {
    pub(super) spec: spec::WordPiece,
    trie: Trie,
    /// The node that the continuing-subword prefix leads to.
    continuations: Option<u32>,
    unk_id: Option<u32>,
}

impl WordPiece {
    pub fn new(spec: &spec::WordPiece) -> Result<Self> {
        let trie =
            Trie::new(spec.vocab.iter().map(|(token, id)| (token.as_bytes(), id)).collect())?;
        let continuations = trie.place_of(spec.continuing_subword_prefix.as_bytes());
        Ok(Self { spec: spec.clone(), trie, continuations, unk_id: spec.vocab.id(&spec.unk_token) })
    }

    pub fn tokenize(&self, word: &str, out: &mut Vec<Token>) -> Result<()> {
        let (first, limit) = (out.len(), self.spec.max_input_chars_per_word);
        let is_too_long = word.len() > limit && word.chars().count() > limit;
        if is_too_long || self.push_pieces(word.as_bytes(), out).is_none() {
            let missing = || unknown_id(&self.spec.vocab, &self.spec.unk_token, word);
            out.truncate(first);
            out.push(Token::new(self.unk_id.map_or_else(missing, Ok)?, 0, word.len()));
        }
        Ok(())
    }

    fn push_pieces(&self, word: &[u8], out: &mut Vec<Token>) -> Option<()> {
        let (mut start, mut from) = (0, Some(ROOT));
        while start < word.len() {
            let (len, id) = self.trie.longest(from?, &word[start..])?;
            out.push(Token::new(id, start, start + len));
            (start, from) = (start + len, self.continuations);
        }
        Some(())
    }
}

/// Words that are tokenized together.
const GROUP: usize = 256;

/// A word whose next piece is being looked for.
#[derive(Clone, Copy, Default)]
struct Pending {
    /// Its place in the group.
    word: u32,
    /// Where the piece starts.
    start: u32,
}

/// A walk down the trie.
#[derive(Clone, Copy, Default)]
struct Walk {
    /// The node to look at next, and the parent that it must have.
    place: u32,
    parent: u32,
    /// Where the text that leads to it ends.
    end: u32,
    /// Which pending word it is for, and how many of that word's bytes come after `end`.
    pending: u16,
    bytes_left: u16,
}

pub struct Workspace {
    pending: [Pending; GROUP],
    walks: [Walk; GROUP],
    /// For each pending word: the end and id of the longest piece so far. The upper half is never read.
    longest: [[u32; 2]; 2 * GROUP],
    /// For each word: its lanes so far.
    lanes: [Span; GROUP],
}

impl Default for Workspace {
    fn default() -> Self {
        Self {
            pending: [Pending::default(); _],
            walks: [Walk::default(); _],
            longest: [[0; 2]; _],
            lanes: [Span::default(); _],
        }
    }
}

impl WordPiece {
    /// What [`Self::tokenize`] gives, for many words. A walk down the trie waits for memory at each
    /// step, so all the words look for their next piece together, one byte per round. An unknown
    /// word is left [`Share::Missing`].
    pub fn tokenize_all(
        &self,
        (text, words): (&[u8], &[Span]),
        space: &mut Workspace,
        (out, shares): (&mut WordTokens, &mut [Share]),
    ) {
        let limit = self.spec.max_input_chars_per_word.min(LONGEST_WORD);
        for (words, shares) in words.chunks(GROUP).zip(shares.chunks_mut(GROUP)) {
            let (mut count, mut room) = (0, out.lanes.len());
            for (word, index) in words.iter().zip(0..).filter(|(word, _)| word.len() <= limit) {
                space.pending[count] = Pending { word: index, start: word.start };
                space.lanes[index as usize] = Span::new(room, room);
                (count, room) = (count + 1, room + word.len());
            }
            out.lanes.resize(room, 0);
            let mut from = Some(ROOT);
            while let Some(root) = from.filter(|_| count > 0) {
                self.find_pieces(root, (text, words), count, space);
                let mut kept = 0;
                for index in 0..count {
                    let (number, [end, id]) = (space.pending[index].word, space.longest[index]);
                    if end == 0 || id >> ID_BITS != 0 {
                        continue;
                    }
                    let (word, lanes) = (words[number as usize], &mut space.lanes[number as usize]);
                    out.lanes[lanes.end as usize] = id | (end - word.start) << ID_BITS;
                    lanes.end += 1;
                    shares[number as usize] =
                        select_unpredictable(end == word.end, Share::Lanes(*lanes), Share::Missing);
                    space.pending[kept % GROUP] = Pending { word: number, start: end };
                    kept += usize::from(end < word.end);
                }
                (count, from) = (kept, self.continuations);
            }
        }
    }

    /// Sets `longest` for the first `count` pending words. An end of zero stands for no piece.
    fn find_pieces(
        &self,
        root: u32,
        (text, words): (&[u8], &[Span]),
        mut count: usize,
        space: &mut Workspace,
    ) {
        let nodes = self.trie.nodes();
        space.longest[..count].fill([0; 2]);
        for (index, &Pending { word, start }) in space.pending[..count].iter().enumerate() {
            space.walks[index] = Walk {
                place: nodes[root as usize].child_place(text[start as usize]),
                parent: root,
                end: start + 1,
                pending: index as u16,
                bytes_left: (words[word as usize].end - start - 1) as u16,
            };
        }
        while count > 0 {
            let mut kept = 0;
            for index in 0..count.min(GROUP) {
                let Walk { place, parent, end, pending, bytes_left } = space.walks[index];
                let node = nodes[place as usize];
                let is_child = node.parent == parent;
                let half = if is_child & node.ends_key() { 0 } else { GROUP };
                space.longest[half + usize::from(pending) % GROUP] = [end, node.value];
                let goes_on = is_child & (bytes_left > 0);
                let byte = text.get(end as usize).copied().unwrap_or(0);
                let next = select_unpredictable(goes_on, node.child_place(byte), 0);
                prefetch(nodes.as_ptr().wrapping_add(next as usize));
                let bytes_left = bytes_left.wrapping_sub(1);
                space.walks[kept % GROUP] =
                    Walk { place: next, parent: place, end: end + 1, pending, bytes_left };
                kept += usize::from(goes_on);
            }
            count = kept;
        }
    }
}
