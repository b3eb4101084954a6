//! Checks that several formats need, each for one trait of a runtime.

use super::{Merging, Report, Source};
use crate::json::extension::class_rule_losses;
use crate::merges::{has_ties, sides, without_repeats};
use crate::parts;
use brisktok_core::spec::{
    BertNormalizer, Bpe, Decoder, Model, Normalizer, PostProcessor, PreTokenizer, TemplatePiece,
};

/// For a runtime that encodes one whole text at a time, the same way every time.
pub(crate) fn report_call_settings(source: &Source<'_>, report: &mut Report) {
    if let Some(truncation) = source.spec.truncation {
        let length = truncation.max_length;
        let effect = format_args!("texts are no longer cut to {length} tokens");
        report.lose("truncation", effect);
    }
    if source.spec.padding.is_some() {
        report.lose("padding", "rows are no longer padded");
    }
    if source.spec.model.segmenter().is_some() {
        let effect = "pieces that are split again, or that the vocabulary lacks, get other ids";
        report.lose("model", effect);
    }
    for (path, effect) in class_rule_losses(&source.spec.class_rules) {
        report.lose(path, effect);
    }
    if source.spec.model.is_random() {
        report.lose("model", "dropout and sampling are left out");
    }
}

/// For a runtime that always finds special tokens in the text.
pub(crate) fn report_split_special_tokens(source: &Source<'_>, report: &mut Report) {
    if source.spec.split_special_tokens {
        let effect = "special tokens written in the text are now matched";
        report.lose("added_tokens", effect);
    }
}

/// For a runtime whose caller chooses whether to find them, by doing `how`.
pub(crate) fn note_split_special_tokens(source: &Source<'_>, how: &str, report: &mut Report) {
    if source.spec.split_special_tokens {
        report.note(format_args!(
            "to encode special tokens in the text as ordinary text, {how}"
        ));
    }
}

/// For a format with no place for a chat template.
pub(crate) fn note_chat_template(source: &Source<'_>, report: &mut Report) {
    if !source.metadata.chat_templates.is_empty() {
        report.note("the format has no chat template; keep the model's config files beside it");
    }
}

/// For a runtime that can only put tokens around one text.
pub(crate) fn report_templates(source: &Source<'_>, report: &mut Report) {
    let is_text = |piece: &&TemplatePiece| matches!(piece, TemplatePiece::Sequence { .. });
    let processor = source.spec.post_processor.iter();
    for step in processor.flat_map(PostProcessor::steps) {
        match step {
            PostProcessor::ByteLevel(_) => {}
            PostProcessor::Template(template)
                if template.single.iter().filter(is_text).count() != 1 =>
            {
                report.lose_step(step, "the text appears exactly once");
            }
            _ => report.note("the format has no template for pairs, and no type ids"),
        }
    }
}

/// For a runtime that puts at most one token on each side of the text.
pub(crate) fn report_long_template(source: &Source<'_>, report: &mut Report) {
    let inner_suffix = source.suffix_ids.split_last().map(|(_, inner)| inner);
    let inner = [source.metadata.prefix_ids.get(1..), inner_suffix].map(Option::unwrap_or_default);
    let does = "puts one token on each side, and leaves out the rest";
    report.blame_tokens("post_processor", does, source.tokens(&inner.concat()));
}

/// For a runtime that finds added tokens in the raw text, wherever they stand.
pub(crate) fn report_added_matching(source: &Source<'_>, report: &mut Report) {
    let does = "has no single_word, and finds them inside words too";
    report.blame_tokens("added_tokens", does, source.added(|it| it.single_word));
    if !source.normalizers.is_empty() {
        let does = "looks for them before normalizing, not after";
        report.blame_tokens("added_tokens", does, source.added(|it| it.normalized));
    }
}

/// As [`report_added_matching`], for one that also leaves the spaces beside them.
pub(crate) fn report_added_flags(source: &Source<'_>, report: &mut Report) {
    report_added_matching(source, report);
    let does = "has no lstrip or rstrip, and keeps nearby spaces";
    let stripping = source.added(|token| token.lstrip || token.rstrip);
    // Spaces that the pipeline drops anyway make no difference.
    if !drops_whitespace(source) {
        report.blame_tokens("added_tokens", does, stripping);
    }
}

pub(crate) fn drops_whitespace(source: &Source<'_>) -> bool {
    use PreTokenizer::{Bert, Whitespace, WhitespaceSplit};
    matches!(
        source.pre_tokenizers.first(),
        Some(Bert | Whitespace | WhitespaceSplit)
    )
}

/// For a runtime with one way to decode, which does the work of the steps that `is_built_in`.
pub(crate) fn report_decoders(
    source: &Source<'_>,
    is_built_in: impl Fn(&Decoder) -> bool,
    report: &mut Report,
) {
    let others = source.decoders.iter().copied();
    report.drop_steps(others.filter(|&step| *step != Decoder::Fuse && !is_built_in(step)));
}

/// For a runtime that decodes as SentencePiece does, but rewrites nothing afterwards.
pub(crate) fn report_denormalizer(source: &Source<'_>, report: &mut Report) {
    let denormalizes = |step: &&Decoder| match step {
        Decoder::SentencePiece(rules) => rules.denormalizer.is_some(),
        _ => false,
    };
    if source.decoders.iter().any(denormalizes) {
        report.blame_runtime("decoder", "leaves out the denormalization rules");
    }
}

/// For a runtime whose BPE has no affixes. `whole_words` is its `ignore_merges`.
pub(crate) fn report_bpe(
    model: &Bpe,
    merging: &Merging<'_>,
    whole_words: bool,
    report: &mut Report,
) {
    if let Some(affix) = model.affix() {
        let does = format!("can't mark words with {affix:?}, so most ids change");
        return report.blame_runtime("model", &does);
    }
    if model.ignore_merges != whole_words {
        let does = match whole_words {
            true => "takes a word whole if it is a token, even one that no merge makes",
            false => "has no ignore_merges here, so it never gives some tokens",
        };
        report.blame_tokens("model", does, &merging.unreachable);
    }
}

/// For a runtime whose BPE drops the characters that it has no token for.
pub(crate) fn report_unknown(source: &Source<'_>, model: &Bpe, report: &mut Report) {
    let knows_bytes = source.spec.is_byte_level() || model.byte_fallback;
    if model.unk_token.is_some() && !(knows_bytes && source.spec.missing_bytes().is_empty()) {
        report.blame_runtime("model.unk_token", "drops unknown characters");
    }
}

/// For a runtime with BERT's pipeline built in. Gives the settings of its normalizer.
pub(crate) fn bert_normalizer(source: &Source<'_>, report: &mut Report) -> BertNormalizer {
    let mut settings = None;
    for &step in &source.normalizers {
        match step {
            Normalizer::Bert(bert) if settings.is_none() => settings = Some(*bert),
            _ => report.drop_steps([step]),
        }
    }
    if !settings.is_some_and(|bert| bert.clean_text && bert.handle_chinese_chars) {
        let does = "always removes control characters and sets Han characters apart";
        report.blame_runtime("normalizer", does);
    }
    if source.pre_tokenizers != [&PreTokenizer::Bert] {
        report.blame_runtime("pre_tokenizer", "always splits as BERT does");
    }
    let is_built_in = |step: &Decoder| matches!(step, Decoder::WordPiece { .. });
    report_decoders(source, is_built_in, report);
    settings.unwrap_or(BertNormalizer {
        lowercase: false,
        ..parts::BERT_NORMALIZER
    })
}

/// The merges as `left right`, each once and in rank order.
pub(crate) fn merge_lines(source: &Source<'_>, model: &Bpe, report: &mut Report) -> Vec<String> {
    report_tied_merges(source, report);
    let merges = without_repeats(&model.merges).into_iter();
    let lines = merges.map(|merge| sides(&model.vocab, &merge).join(" "));
    let (lines, unfit): (Vec<_>, Vec<_>) = lines.partition(|line| {
        line.matches(' ').count() == 1
            && !line.contains(['\n', '\r'])
            && !line.starts_with("#version")
    });
    let effect = "those that don't fit a line are left out";
    report.lose_tokens("model.merges", effect, unfit);
    lines
}

/// For a runtime that ranks tokens where the model lists merges.
pub(crate) fn report_ranking(merging: &Merging<'_>, report: &mut Report) {
    let does = "joins any two parts of a token, even with no merge";
    report.blame_tokens("model.merges", does, &merging.one_merge_short);
}

/// For a format that lists merges, where no two can have the same rank.
pub(crate) fn report_tied_merges(source: &Source<'_>, report: &mut Report) {
    let model = match &*source.spec.model {
        Model::Bpe(model) if has_ties(&model.merges) => model,
        _ => return,
    };
    let merges = Merging::new(source.spec, model).merges;
    let ties = merges
        .chunk_by(|one, other| one.rank == other.rank)
        .filter(|tie| tie.len() > 1);
    let tokens = ties
        .flatten()
        .filter_map(|merge| model.vocab.token(merge.merged));
    let effect = "tokens with equal scores get a fixed order";
    report.lose_tokens("model.merges", effect, tokens);
}
