//! Where the messages are in a rendered text, and searching the template's text between them.

use std::ops::Range;

use crate::chat::jinja::{Author, Origin, TracedText};

/// Bytes that came from one field of a message.
pub struct Anchor {
    pub bytes: Range<usize>,
    pub message: usize,
    pub source: Author,
}

pub struct MessageLayout<'t> {
    text: &'t TracedText,
    anchors: Vec<Anchor>,
}

/// Whether this is the template's text, or a variable or a name that it put into its text.
fn is_framing(origin: Origin) -> bool {
    origin.message().is_none() && origin.source() != Author::Untrusted
}

impl<'t> MessageLayout<'t> {
    pub fn new(text: &'t TracedText) -> Self {
        let anchors = text.runs(0..text.len()).filter_map(|(bytes, origin)| {
            Some(Anchor {
                bytes,
                message: origin.message()?,
                source: origin.source(),
            })
        });
        Self {
            text,
            anchors: anchors.collect(),
        }
    }

    pub fn text(&self) -> &'t str {
        self.text.as_str()
    }

    /// In the order of the text.
    pub fn anchors(&self) -> &[Anchor] {
        &self.anchors
    }

    /// The anchors that end after `at`.
    pub fn anchors_from(&self, at: usize) -> &[Anchor] {
        &self.anchors[self.anchors.partition_point(|it| it.bytes.end <= at)..]
    }

    /// The last anchor that ends by `at`.
    pub fn anchor_before(&self, at: usize) -> Option<&Anchor> {
        self.anchors[..self.anchors.len() - self.anchors_from(at).len()].last()
    }

    /// The framing text that ends at `end`.
    pub fn framing_before(&self, end: usize) -> &'t str {
        let others = self.text.runs(0..end).filter(|(_, it)| !is_framing(*it));
        &self.text()[others.last().map_or(0, |(bytes, _)| bytes.end)..end]
    }

    /// Whether the template wrote all of these bytes itself.
    pub fn is_fixed(&self, bytes: Range<usize>) -> bool {
        let mut runs = self.text.runs(bytes);
        runs.all(|(_, origin)| origin.source() == Author::Template)
    }

    /// Each place within `window` where the framing text holds `wanted`.
    pub fn find(&self, wanted: &str, window: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let mut runs = self.text.runs(window).peekable();
        let stretches = std::iter::from_fn(move || {
            let (mut stretch, _) = runs.find(|(_, origin)| is_framing(*origin))?;
            while let Some((more, _)) = runs.next_if(|(_, origin)| is_framing(*origin)) {
                stretch.end = more.end;
            }
            Some(stretch)
        });
        let long_enough = stretches.filter(move |stretch| stretch.len() >= wanted.len());
        long_enough.flat_map(move |stretch| {
            // The stretches are too short to repay setting a searcher up.
            let places = self.text().as_bytes()[stretch.clone()].windows(wanted.len().max(1));
            let is_it = move |there: &[u8]| {
                there.first() == wanted.as_bytes().first() && there == wanted.as_bytes()
            };
            let found = places.zip(stretch).filter(move |(there, _)| is_it(there));
            found.map(move |(_, at)| at..at + wanted.len())
        })
    }
}
