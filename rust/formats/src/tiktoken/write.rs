//! Writing a ranks file, and beside it the pattern and special tokens that tiktoken also needs.

use std::collections::BTreeMap;
use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::atomic::NewFile;
use crate::writing::{ExportRequest, JsonConfig, Merging, Report, Source, checks, words};
use brisktok_core::pattern::syntax::{Dialect, Group, RegexToken, lexemes};
use brisktok_core::spec::{Bpe, Model};
use brisktok_core::{Result, byte_level};

const RUNTIME: &str = "tiktoken";

pub(crate) fn write(
    source: &Source<'_>,
    request: &ExportRequest<'_>,
    report: &mut Report,
) -> Result<Vec<NewFile>> {
    let spec = source.spec;
    let model = match &*spec.model {
        Model::Bpe(model) if spec.is_byte_level() => model,
        _ => return Err(source.wrong_model(RUNTIME, "byte-level BPE")),
    };
    let pattern = pattern(source, report);
    report_model(source, model, report);
    report_added_tokens(source, report);

    let ranks = ranks(source, model, report);
    let added = spec.added_tokens.with_aliases();
    let special: BTreeMap<_, _> = added.map(|(id, token)| (&token.content, id)).collect();
    checks::note_chat_template(source, report);
    checks::note_split_special_tokens(source, "pass disallowed_special=()", report);
    let path = request.file("tokenizer.tiktoken");
    let mut sidecar = JsonConfig::open(path.with_extension("meta.json"))?;
    sidecar.remove_where(|key| key == "normalize");
    let settings = serde_json::json!({"pattern": pattern, "special_tokens": special});
    Ok(vec![NewFile::new(path, ranks), sidecar.updated(&settings)?])
}

fn ranks(source: &Source<'_>, model: &Bpe, report: &mut Report) -> String {
    let added = &source.spec.added_tokens;
    let mut ranks = String::new();
    let mut last_id = None;
    let mut unspellable = Vec::new();
    let mut crowded_out = Vec::new();
    let tokens = model.vocab.iter_by_id();
    for (token, id) in tokens.filter(|(token, _)| added.id(token).is_none()) {
        match byte_level::unspell(token).filter(|bytes| !bytes.is_empty()) {
            None => unspellable.push(token),
            Some(_) if last_id == Some(id) || added.get(id).is_some() => crowded_out.push(token),
            Some(bytes) => {
                _ = writeln!(ranks, "{} {id}", BASE64_STANDARD.encode(bytes));
                last_id = Some(id);
            }
        }
    }
    let effect = "tokens that stand for no bytes are left out";
    report.lose_tokens("model.vocab", effect, unspellable);
    report.lose_crowded_out(crowded_out);
    ranks
}

fn pattern(source: &Source<'_>, report: &mut Report) -> String {
    let mut regexes = words::word_regexes(source, report);
    let Some(regex) = regexes.pop() else {
        return r"[\s\S]+".into();
    };
    for earlier in regexes {
        let effect =
            format_args!("tiktoken takes one regex, so the split at /{earlier}/ is left out");
        report.lose("pre_tokenizer", effect);
    }
    let differing = lexemes(&regex, Dialect::Oniguruma).filter(|lexeme| match lexeme.token {
        RegexToken::Escape('h' | 'H' | 'Z') | RegexToken::Caret | RegexToken::Dollar => true,
        RegexToken::Flags(flags) | RegexToken::Open(Group::Flags(flags)) => flags.contains('m'),
        RegexToken::Repeat(_) => lexeme.text.ends_with("}+"),
        _ => false,
    });
    let effect = "parts of the regex mean something else to tiktoken";
    report.lose_tokens("pre_tokenizer", effect, differing.map(|lexeme| lexeme.text));
    // tiktoken drops the text between matches.
    if words::leaves_no_gaps(&regex) {
        regex
    } else {
        format!(r"{regex}|(?:(?!{regex})[\s\S])+")
    }
}

fn report_model(source: &Source<'_>, model: &Bpe, report: &mut Report) {
    let merging = Merging::new(source.spec, model);
    checks::report_bpe(model, &merging, true, report);
    checks::report_ranking(&merging, report);
    checks::report_tied_merges(source, report);
    let pairs = merging.merges.windows(2);
    let early = pairs.filter(|pair| pair[0].merged > pair[1].merged);
    let early = early.filter_map(|pair| model.vocab.token(pair[1].merged));
    let effect = "tiktoken merges in id order, which differs";
    report.lose_tokens("model.merges", effect, early);
    let effect = "tiktoken fails on text with a byte that has no token";
    report.lose_tokens("model.vocab", effect, source.spec.missing_bytes());
}

fn report_added_tokens(source: &Source<'_>, report: &mut Report) {
    checks::report_added_flags(source, report);
    let mut added: Vec<_> = source.added(|_| true).collect();
    added.sort_unstable();
    let starts = added.windows(2).filter(|pair| pair[1].starts_with(pair[0]));
    let effect = "tiktoken may match these where they start a longer one";
    report.lose_tokens("added_tokens", effect, starts.map(|pair| pair[0]));
    if !added.is_empty() {
        report.note("added tokens become special tokens: encode with allowed_special=\"all\"");
    }
    checks::report_templates(source, report);
    let around = source.tokens(&[&source.metadata.prefix_ids[..], &source.suffix_ids].concat());
    let effect = "tiktoken puts no tokens around the text";
    report.lose_tokens("post_processor", effect, around);
}
