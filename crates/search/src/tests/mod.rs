mod cache;
mod properties;
mod ranking;
mod text;

use crate::{Document, Index};

fn document(id: &str, title: &str, keywords: &str, body: &str) -> Document {
    let keywords = keywords.split_whitespace().map(String::from).collect();
    Document { id: id.into(), keys: Vec::new(), title: title.into(), keywords, body: body.into() }
}

fn index_of(documents: impl IntoIterator<Item = Document>) -> Index {
    let index = Index::temporary().unwrap();
    index.rebuild(1, documents).unwrap();
    index
}

fn find(index: &Index, query: &str) -> Vec<String> {
    index.search(query, 100, 0).unwrap()
}
