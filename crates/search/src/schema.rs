//! How a document is laid out in tantivy. Nothing is stored but its id.

use std::{collections::BTreeSet, hash::Hasher};

use fnv::FnvHasher;
use tantivy::{
    TantivyDocument,
    schema::{FAST, Field, INDEXED, IndexRecordOption, STRING, Schema, TextFieldIndexing, TextOptions},
};

use crate::{Document, query::capped};

pub(crate) const ID: &str = "id";
pub(crate) const ANALYZER: &str = "chinese_and_english";

pub(crate) struct Fields {
    pub schema: Schema,
    pub id: Field,
    pub keys: Field,
    /// The title's [`fingerprint`], so that even a title made of filler ("The One") is found by typing it.
    pub whole_title: Field,
    pub title: Field,
    pub keywords: Field,
    pub body: Field,
}

impl Fields {
    pub fn new() -> Self {
        let indexing = TextFieldIndexing::default().set_tokenizer(ANALYZER);
        let text = TextOptions::default().set_indexing_options(indexing.set_index_option(IndexRecordOption::WithFreqs));
        let mut schema = Schema::builder();
        Self {
            id: schema.add_text_field(ID, STRING | FAST),
            keys: schema.add_text_field("keys", STRING),
            whole_title: schema.add_u64_field("whole_title", INDEXED),
            title: schema.add_text_field("title", text.clone()),
            keywords: schema.add_text_field("keywords", text.clone()),
            body: schema.add_text_field("body", text),
            schema: schema.build(),
        }
    }

    pub fn lay_out(&self, document: &Document) -> TantivyDocument {
        let mut laid_out = TantivyDocument::new();
        laid_out.add_text(self.id, &document.id);
        for key in &document.keys {
            laid_out.add_text(self.keys, capped(key));
        }
        for title in document.title.lines().chain([document.title.as_str()]) {
            laid_out.add_u64(self.whole_title, fingerprint(&capped(title)));
        }
        laid_out.add_text(self.title, &document.title);
        // Ten variants that are black make a product no blacker than one does.
        for keyword in document.keywords.iter().collect::<BTreeSet<_>>() {
            laid_out.add_text(self.keywords, keyword);
        }
        laid_out.add_text(self.body, &document.body);
        laid_out
    }
}

/// Stands for a folded title. Long terms that no two documents share are the dearest part of a dictionary to build.
pub(crate) fn fingerprint(title: &str) -> u64 {
    let mut hasher = FnvHasher::default();
    hasher.write(title.as_bytes());
    hasher.finish()
}
