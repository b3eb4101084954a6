//! From texts to the ids that a shard stores.

use brisktok_core::{Engine, ErrorKind, Flat, Options, Result, Text, threads};

use crate::{Documents, EncodedDocuments, Fault, SpecialTexts};

/// The options of a job that decide its ids.
#[derive(Clone, Copy, Debug)]
pub struct TextOptions {
    pub add_special_tokens: bool,
    pub split_special_tokens: bool,
    /// The id that ends each document.
    pub end: Option<u32>,
    /// The job was begun with manifest version 1, and has to go on as it began: the model may make
    /// a special token out of text, and `end` is added to a document that has it already.
    pub is_version_1: bool,
}

/// Encodes the documents of one job.
pub struct TextEncoder {
    engine: Engine,
    options: TextOptions,
    /// The option's end token, or else the template's if a document's text can make that too.
    end: Option<u32>,
    /// Whether `end` only marks an end, so that a second one says nothing. Otherwise it is also
    /// text, such as a newline, and a document keeps its own.
    end_is_marker: bool,
    special_texts: SpecialTexts,
    largest_id: u32,
}

/// The largest id in the vocabulary or among the added tokens.
pub fn largest_id(engine: &Engine) -> u32 {
    let spec = engine.spec();
    let vocab = spec.model.vocab().iter().map(|(_, id)| id);
    let added = spec.added_tokens.iter().map(|(id, _)| id);
    vocab.chain(added).max().unwrap_or(0)
}

impl TextEncoder {
    pub fn new(engine: &Engine, options: TextOptions) -> Result<Self> {
        let added = engine.spec().added_tokens.with_aliases();
        let special = added.filter(|(_, token)| token.special).map(|(id, _)| id);
        let engine = match options.split_special_tokens && !options.is_version_1 {
            true => engine.as_text(),
            false => engine,
        };
        let mut encoder = Self {
            engine: engine.edited(engine.spec().clone()),
            options,
            end: options.end,
            end_is_marker: false,
            special_texts: SpecialTexts::new(engine)?,
            largest_id: largest_id(engine),
        };
        // A template's ids need not be in the vocabulary.
        let template = encoder.encode_texts(&[""])?.ids;
        if options.end.is_none() && !options.split_special_tokens && !options.is_version_1 {
            // The last id of an empty text may be a start token.
            let probe = encoder.encode_texts(&["a"]).unwrap_or_default().ids;
            encoder.end = (probe.last().copied()).filter(|id| template.ends_with(&[*id]));
        }
        let mut markers = special.chain(template.last().copied());
        encoder.end_is_marker = !options.is_version_1 && markers.any(|id| Some(id) == encoder.end);
        let further = template.into_iter().chain(options.end);
        encoder.largest_id = further.fold(encoder.largest_id, u32::max);
        Ok(encoder)
    }

    /// No document will have a larger id.
    pub fn largest_id(&self) -> u32 {
        self.largest_id
    }

    /// `narrow` gives an id the type that is stored. Texts that the engine refuses join the faults.
    pub fn encode<Id>(
        &self,
        mut documents: Documents<'_>,
        narrow: impl Fn(u32) -> Id,
    ) -> Result<EncodedDocuments<Id>> {
        let flat = match self.encode_texts(&documents.texts) {
            Err(error) if error.kind() != ErrorKind::Callback => {
                documents = self.set_aside_refused(documents)?;
                self.encode_texts(&documents.texts)
            }
            outcome => outcome,
        }?;
        let texts = documents.texts;
        let holds_special = |text: &&str| Ok(usize::from(self.special_texts.occur_in(text)));
        let special = threads::map_rows(&texts, |text| text.len() / 8, None, holds_special)?;
        let mut batch = EncodedDocuments {
            ids: Vec::with_capacity(flat.ids.len() + texts.len()),
            records: documents.records,
            faults: documents.faults,
            text_bytes: texts.iter().map(|text| text.len()).sum(),
            special_documents: special.into_iter().sum(),
            ..EncodedDocuments::default()
        };
        for bounds in flat.starts.windows(2) {
            let ids = self.without_end(&flat.ids[bounds[0]..bounds[1]]);
            batch.ids.extend(ids.iter().map(|&id| narrow(id)));
            batch.ids.extend(self.end.map(&narrow));
            batch.starts.push(batch.ids.len() as i64);
        }
        Ok(batch)
    }

    fn without_end<'a>(&self, mut ids: &'a [u32]) -> &'a [u32] {
        while self.end_is_marker
            && let [rest @ .., last] = ids
            && Some(*last) == self.end
        {
            ids = rest;
        }
        ids
    }

    fn encode_texts(&self, texts: &[&str]) -> Result<Flat> {
        let texts: Vec<Text<'_>> = texts.iter().map(|&text| text.into()).collect();
        let mut options: Options<'_> = self.engine.options();
        options.add_special_tokens = self.options.add_special_tokens;
        options.split_special_tokens = self.options.split_special_tokens;
        options.truncation = None;
        self.engine.encode_flat(&texts, &options, false)
    }

    fn set_aside_refused<'a>(&self, all: Documents<'a>) -> Result<Documents<'a>> {
        let mut kept = Documents {
            faults: all.faults,
            ..Documents::default()
        };
        for (text, record) in all.texts.into_iter().zip(all.records) {
            match self.encode_texts(&[text]) {
                Ok(_) => {
                    kept.texts.push(text);
                    kept.records.push(record);
                }
                Err(error) if error.kind() == ErrorKind::Callback => return Err(error),
                // The cause alone, as the row of a batch of one says nothing.
                Err(error) => kept.faults.push(Fault {
                    record,
                    ..Fault::new(error.cause())
                }),
            }
        }
        kept.faults.sort_by_key(|fault| fault.record);
        Ok(kept)
    }
}
