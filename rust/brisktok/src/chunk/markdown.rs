//! What chunking needs of a Markdown text's structure: where blocks meet, and which to keep whole.

use std::ops::{Range, RangeInclusive};

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};

use super::boundaries::Boundaries;
use super::gap::Gap;

#[derive(Default)]
pub struct Outline {
    /// The cuts before headings, in order. Headings with nothing between them count as the first.
    headings: Vec<(Gap, HeadingLevel)>,
    /// The cuts between other blocks, in order.
    joints: Vec<Gap>,
    /// Code blocks, tables and list items, by their starts and then from the outermost.
    blocks: Vec<Range<usize>>,
    /// Those, and each heading with its first block, and with all up to the next heading.
    wholes: Vec<Range<usize>>,
}

impl Outline {
    pub fn new(text: &str) -> Self {
        let mut outline = Self::default();
        let mut line_start = 0;
        let mut searched = 0;
        let mut heading_ends = Vec::new();
        // The start of the headings that have no block under them yet.
        let mut open_heading = None;
        for MarkdownBlock { kind, span } in blocks(text) {
            // A block takes in the marks of the quotes and lists around it.
            if let Some(at) = text[searched.min(span.start)..span.start].rfind(['\n', '\r']) {
                line_start = searched + at + 1;
            }
            searched = searched.max(span.start);
            let start = Gap::at(text, line_start);
            let end = Gap::at(text, span.end);
            let boundaries = Boundaries::new(text, 0);
            if !boundaries.keeps_graphemes(start) || !boundaries.keeps_graphemes(end) {
                continue;
            }
            if let BlockKind::Heading(level) = kind {
                heading_ends.push(end.end);
                if open_heading.is_none() {
                    open_heading = Some(start.next);
                    outline.headings.push((start, level));
                }
                continue;
            }
            outline.joints.extend([start, end]);
            if let Some(heading) = open_heading.take() {
                outline.wholes.push(heading..end.end);
            }
            if kind == BlockKind::Whole {
                outline.blocks.push(start.next..end.end);
            }
        }
        outline.joints.retain(|cut| {
            cut.whitespace(text).contains(['\n', '\r'])
                && heading_ends.binary_search(&cut.end).is_err()
        });
        outline.joints.sort_by_key(|cut| cut.end);
        let starts = outline.headings.iter().map(|(cut, _)| cut.next);
        let ends = outline.headings.iter().skip(1).map(|(cut, _)| cut.end);
        for (start, end) in starts.zip(ends.chain([text.len()])) {
            outline.wholes.push(start..end);
        }
        outline.wholes.extend_from_slice(&outline.blocks);
        (outline.wholes).sort_by_key(|whole| (whole.start, usize::MAX - whole.end));
        outline
    }

    /// The cut before the last of the highest headings, among those whose `end` is in `ends`.
    pub fn heading(&self, ends: RangeInclusive<usize>) -> Option<Gap> {
        let headings = within(&self.headings, |(cut, _)| cut.end, ends);
        let highest = headings.iter().rev().min_by_key(|(_, level)| level);
        highest.map(|&(cut, _)| cut)
    }

    /// The last cut between blocks whose `end` is in `ends`. No block before it is left open.
    pub fn joint(&self, ends: RangeInclusive<usize>) -> Option<Gap> {
        within(&self.joints, |cut| cut.end, ends).last().copied()
    }

    /// What should stay whole, starts at `from` or later and runs through `at`, from the outermost.
    pub fn wholes_across(&self, from: usize, at: usize) -> impl Iterator<Item = Range<usize>> {
        across(&self.wholes, from, at)
    }

    /// The same, for code blocks, tables and list items alone.
    pub fn blocks_across(&self, from: usize, at: usize) -> impl Iterator<Item = Range<usize>> {
        across(&self.blocks, from, at)
    }
}

fn within<T>(sorted: &[T], key: fn(&T) -> usize, keys: RangeInclusive<usize>) -> &[T] {
    let rest = &sorted[sorted.partition_point(|item| key(item) < *keys.start())..];
    &rest[..rest.partition_point(|item| key(item) <= *keys.end())]
}

fn across(spans: &[Range<usize>], from: usize, at: usize) -> impl Iterator<Item = Range<usize>> {
    let begun = within(spans, |span| span.start, from..=at);
    let is_open = move |span: &&Range<usize>| span.start < at && at < span.end;
    begun.iter().filter(is_open).cloned()
}

struct MarkdownBlock {
    kind: BlockKind,
    span: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum BlockKind {
    /// One that is in no other block.
    Heading(HeadingLevel),
    Whole,
    Other,
}

/// The blocks in the order that they start.
fn blocks(text: &str) -> impl Iterator<Item = MarkdownBlock> {
    let body = text.strip_prefix('\u{FEFF}').unwrap_or(text);
    let skipped = text.len() - body.len();
    let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let mut depth = 0;
    let events = Parser::new_ext(body, options).into_offset_iter();
    events.filter_map(move |(event, span)| {
        let Event::Start(tag) = event else {
            depth -= usize::from(matches!(event, Event::End(_)));
            return None;
        };
        depth += 1;
        let kind = match tag {
            Tag::Heading { level, .. } if depth == 1 => BlockKind::Heading(level),
            Tag::CodeBlock(_) | Tag::Table(_) | Tag::Item => BlockKind::Whole,
            Tag::Paragraph | Tag::HtmlBlock | Tag::MetadataBlock(_) | Tag::TableRow => {
                BlockKind::Other
            }
            _ => return None,
        };
        let span = skipped + span.start..skipped + span.end;
        Some(MarkdownBlock { kind, span })
    })
}
