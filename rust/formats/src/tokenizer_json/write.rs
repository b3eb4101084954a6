//! Which release of `tokenizers` reads what, and writing for the older ones.

use std::sync::Arc;

use crate::atomic::NewFile;
use crate::json::tree::Tree;
use crate::json::{Component, Release, extensions, to_tree, without_extensions};
use crate::merges::sides;
use crate::writing::{ExportRequest, Merging, Report, Source, checks, label};
use brisktok_core::Result;
use brisktok_core::spec::{
    AddedTokens, Decoder, Model, Normalizer, PreTokenizer, PrependScheme, Spec,
};

/// The first release that reads merges as pairs, and not only as `left right`.
pub(crate) const MERGE_PAIRS: Release = Release(0, 20, 0);
/// The first release that reads a Metaspace without `add_prefix_space`.
pub(crate) const BARE_METASPACE: Release = Release(0, 19, 0);

pub(crate) fn write(
    source: &Source<'_>,
    request: &ExportRequest<'_>,
    report: &mut Report,
) -> Result<Vec<NewFile>> {
    report_spec(source, report)?;
    let mut spec = without_extensions(source.spec)?;
    // Older readers get their spelling too, as far as they would give the same ids. The others
    // had better refuse the file than ignore a setting in it.
    let spelling = request
        .compat
        .map(|release| release.min(downgrade(&mut spec, release, report)));
    let mut tree = to_tree(&spec)?;
    if let Some(release) = spelling {
        respell(&mut tree, release);
    }
    let path = request.file("tokenizer.json");
    Ok(vec![NewFile::new(path, tree.to_json(true)?)])
}

/// The oldest release that `spec` can be written for without a loss that newer ones are spared.
pub(crate) fn oldest_compat(spec: &Spec) -> Release {
    downgrade(&mut spec.clone(), Release::OLDEST, &mut Report::default())
}

/// Fits `spec` to `release`, and gives the oldest release that has all that it had.
fn downgrade(spec: &mut Spec, release: Release, report: &mut Report) -> Release {
    let mut downgrade = Downgrade {
        release,
        needed: Release::OLDEST,
        report,
    };
    downgrade.apply(spec);
    downgrade.needed
}

/// What the other formats can say, and tokenizer.json can't.
fn report_spec(source: &Source<'_>, report: &mut Report) -> Result<()> {
    let spec = source.spec;
    // Ties are looked at more closely here, and special tokens as for other formats.
    checks::report_split_special_tokens(source, report);
    checks::report_tied_merges(source, report);
    let unchecked = Spec {
        split_special_tokens: false,
        ..spec.clone()
    };
    for (path, effect) in extensions(&unchecked) {
        if !["model.merges", "added_tokens.id"].contains(&path) {
            report.lose(path, effect);
        }
    }
    checks::note_chat_template(source, report);
    if matches!(&*spec.model, Model::Unigram(_)) && spec.model.is_random() {
        report.lose("model", "sampling is left out");
    }
    let mut reloaded = AddedTokens::default();
    let tokens = spec.added_tokens.iter().map(|(_, token)| token.clone());
    reloaded.add(tokens, spec.model.vocab())?;
    let moved =
        source.added(|token| reloaded.id(&token.content) != spec.token_to_id(&token.content));
    let effect = "readers number them afresh, giving other ids";
    report.lose_tokens("added_tokens", effect, moved);
    Ok(())
}

/// Takes out of a spec what `release` would refuse or, worse, ignore.
struct Downgrade<'a> {
    release: Release,
    /// The oldest release that has everything met so far.
    needed: Release,
    report: &'a mut Report,
}

impl Downgrade<'_> {
    /// Whether the release lacks something that arrived in `first`.
    fn lacks(&mut self, first: Release, component: impl std::fmt::Display) -> bool {
        self.needed = self.needed.max(first);
        let release = self.release;
        if release < first {
            let effect = format_args!("tokenizers {release} lacks it; it needs {first} or later");
            self.report.lose(component, effect);
        }
        release < first
    }

    fn keeps(&mut self, step: &impl Component, first: Release) -> bool {
        !self.lacks(first, label(step))
    }

    fn apply(&mut self, spec: &mut Spec) {
        spec.normalizer.take_if(|step| !self.normalizer(step));
        spec.pre_tokenizer.take_if(|step| !self.pre_tokenizer(step));
        spec.decoder.take_if(|step| !self.decoder(step));
        spec.model = Arc::new(self.model(spec));
    }

    fn normalizer(&mut self, step: &mut Normalizer) -> bool {
        match step {
            Normalizer::Sequence(parts) => parts.retain_mut(|part| self.normalizer(part)),
            Normalizer::Prepend(_) => return self.keeps(step, Release(0, 13, 3)),
            Normalizer::ByteLevel => return self.keeps(step, Release(0, 20, 0)),
            _ => {}
        }
        true
    }

    fn pre_tokenizer(&mut self, step: &mut PreTokenizer) -> bool {
        match step {
            PreTokenizer::Sequence(parts) => parts.retain_mut(|part| self.pre_tokenizer(part)),
            PreTokenizer::FixedLength(_) => return self.keeps(step, Release(0, 21, 4)),
            PreTokenizer::Metaspace(settings) => {
                if settings.prepend_scheme == PrependScheme::First {
                    let component = "pre_tokenizer Metaspace(prepend_scheme=first)";
                    self.lacks(Release(0, 15, 0), component);
                }
                if !settings.split {
                    self.lacks(Release(0, 19, 0), "pre_tokenizer Metaspace(split=false)");
                }
            }
            _ => {}
        }
        true
    }

    fn decoder(&mut self, step: &mut Decoder) -> bool {
        use Decoder::{ByteFallback, Fuse, Replace, Sequence, Strip};
        match step {
            Sequence(parts) => parts.retain_mut(|part| self.decoder(part)),
            ByteFallback | Fuse | Replace { .. } | Strip { .. } => {
                return self.keeps(step, Release(0, 13, 3));
            }
            _ => {}
        }
        true
    }

    fn model(&mut self, spec: &Spec) -> Model {
        let mut model = Model::clone(&spec.model);
        match &mut model {
            Model::Bpe(bpe) => {
                if bpe.byte_fallback {
                    self.lacks(Release(0, 13, 3), "model.byte_fallback");
                }
                // It changes nothing where the merges make every token anyway.
                if bpe.ignore_merges && !Merging::new(spec, bpe).unreachable.is_empty() {
                    self.lacks(Release(0, 19, 1), "model.ignore_merges");
                }
                let mut merges = bpe.merges.to_vec();
                merges.retain(|merge| {
                    let [left, right] = sides(&bpe.vocab, merge);
                    !(left.contains(' ') || right.contains(' ') || left.starts_with("#version"))
                });
                let component = "model.merges with a space or #version in a token";
                if merges.len() < bpe.merges.len() && self.lacks(MERGE_PAIRS, component) {
                    bpe.merges = Arc::new(merges);
                }
            }
            Model::Unigram(unigram) if unigram.byte_fallback => {
                self.lacks(Release(0, 14, 1), "model.byte_fallback");
            }
            _ => {}
        }
        model
    }
}

/// Says the same things in the spelling that `release` expects, and later ones still accept.
fn respell(tree: &mut Tree<'_>, release: Release) {
    match tree {
        Tree::Merges(vocab, merges) if release < MERGE_PAIRS => {
            *tree = Tree::list(merges.iter().map(|merge| sides(vocab, merge).join(" ")));
        }
        Tree::List(items) => items.iter_mut().for_each(|item| respell(item, release)),
        Tree::Object(fields) => {
            fields
                .iter_mut()
                .for_each(|(_, value)| respell(value, release));
            let scheme = fields.iter().find_map(|field| match field {
                ("prepend_scheme", Tree::Text(scheme)) => Some(scheme != "never"),
                _ => None,
            });
            if let Some(adds_space) = scheme.filter(|_| release < BARE_METASPACE) {
                fields.push(("add_prefix_space", adds_space.into()));
            }
        }
        _ => {}
    }
}
