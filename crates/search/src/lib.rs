//! A Chinese and English tokenizer and search index.
//!
//! The index is a cache of documents that are stored elsewhere: it remembers which version of them it holds, and
//! starts again from version 0 when it is damaged. Queries are whatever people type, never query syntax. Every call
//! blocks.

mod filler;
mod folder;
mod index;
mod query;
mod rank;
mod schema;
#[cfg(test)]
mod tests;
mod text;

pub use index::{Change, Document, Index};
pub use query::Matcher;
pub use text::tokenize;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the search cache cannot be read or written: {0}")]
    Io(#[from] std::io::Error),
    #[error("the search index failed: {0}")]
    Index(#[from] tantivy::TantivyError),
}

pub type Result<T> = std::result::Result<T, Error>;
