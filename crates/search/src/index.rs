//! The index: batches change its documents and its version together, and searches never wait for one.

use std::path::Path;

use parking_lot::{Mutex, RwLock};
use tantivy::{ReloadPolicy, Searcher, Term, indexer::IndexWriterOptions};

use crate::{
    Result,
    folder::{self, Folder},
    query::Query,
    rank,
    schema::Fields,
};

/// Matches count for most in `keys`, then in `title`, `keywords` and `body`.
#[derive(Clone, Debug, Default)]
pub struct Document {
    pub id: String,
    /// Exact names such as SKUs. A query that is or contains one, in any letter case, ranks this document first.
    pub keys: Vec<String>,
    /// In every language it has, one to a line.
    pub title: String,
    pub keywords: Vec<String>,
    pub body: String,
}

#[derive(Clone, Debug)]
pub enum Change {
    Upsert(Document),
    Delete(String),
}

pub struct Index {
    fields: Fields,
    files: Mutex<Files>,
    current: RwLock<Snapshot>,
}

struct Files {
    index: tantivy::Index,
    folder: Folder,
}

struct Snapshot {
    searcher: Searcher,
    version: i64,
}

impl Snapshot {
    fn of(index: &tantivy::Index, version: i64) -> Result<Self> {
        // The default policy would keep a thread polling the folder.
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        Ok(Self { searcher: reader.searcher(), version })
    }
}

impl Index {
    /// Opens the index cached under `cache`, or an empty one if that is missing, damaged or in use by another process.
    /// Versions mean nothing across sources, so each source of documents needs a `cache` of its own.
    pub fn open(cache: &Path) -> Result<Self> {
        Self::in_folder(Folder::claim(cache)?)
    }

    /// An empty index in a private folder that is removed with it.
    pub fn temporary() -> Result<Self> {
        Self::in_folder(Folder::temporary()?)
    }

    fn in_folder(folder: Folder) -> Result<Self> {
        let fields = Fields::new();
        let cached = folder.load(&fields.schema);
        let cached = cached.and_then(|(index, version)| Some((Snapshot::of(&index, version).ok()?, index)));
        let (snapshot, index) = match cached {
            Some(cached) => cached,
            None => start_empty(&folder, &fields)?,
        };
        Ok(Self { fields, files: Mutex::new(Files { index, folder }), current: RwLock::new(snapshot) })
    }

    /// The version given with the last batch; 0 for an index that has had none.
    pub fn version(&self) -> i64 {
        self.current.read().version
    }

    /// Applies the `changes` since [`Self::version`], in order, and makes them and `version` visible together.
    ///
    /// A cache that has been damaged or deleted fails the batch and goes back to version 0. Callers must therefore
    /// take turns from reading the version to applying the batch.
    pub fn apply(&self, version: i64, changes: impl IntoIterator<Item = Change>) -> Result<()> {
        self.commit(version, false, changes)
    }

    /// Like [`Self::apply`], but `documents` replace everything, as when the source was restored to an older version.
    pub fn rebuild(&self, version: i64, documents: impl IntoIterator<Item = Document>) -> Result<()> {
        self.commit(version, true, documents.into_iter().map(Change::Upsert))
    }

    /// The ids of the documents that `query` is about, best first, ties by id. Weak matches are left out, and only
    /// the first 256 characters of the query are read.
    pub fn search(&self, query: &str, limit: usize, offset: usize) -> Result<Vec<String>> {
        let searcher = self.current.read().searcher.clone();
        let best = rank::best(&searcher, &self.fields, &Query::parse(query), offset.saturating_add(limit))?;
        Ok(best.into_iter().skip(offset).collect())
    }

    fn commit(&self, version: i64, clear: bool, changes: impl IntoIterator<Item = Change>) -> Result<()> {
        let mut files = self.files.lock();
        match self.write(&files.index, version, clear, changes) {
            Ok(snapshot) => {
                *self.current.write() = snapshot;
                Ok(())
            }
            Err(error) => {
                tracing::warn!(%error, "discarding the search cache");
                let folder = files.folder.replacement()?;
                let (snapshot, index) = start_empty(&folder, &self.fields)?;
                *files = Files { index, folder };
                *self.current.write() = snapshot;
                Err(error)
            }
        }
    }

    /// The writer, with its threads and its 15 MB, lasts only as long as this call.
    fn write(
        &self,
        index: &tantivy::Index,
        version: i64,
        clear: bool,
        changes: impl IntoIterator<Item = Change>,
    ) -> Result<Snapshot> {
        let mut writer = index.writer_with_options(IndexWriterOptions::builder().num_merge_threads(1).build())?;
        if clear {
            writer.delete_all_documents()?;
        }
        for change in changes {
            let (Change::Upsert(Document { id, .. }) | Change::Delete(id)) = &change;
            writer.delete_term(Term::from_field_text(self.fields.id, id));
            if let Change::Upsert(document) = &change {
                writer.add_document(self.fields.lay_out(document))?;
            }
        }
        let mut commit = writer.prepare_commit()?;
        commit.set_payload(&folder::label(version));
        commit.commit()?;
        writer.wait_merging_threads()?;
        Snapshot::of(index, version)
    }
}

fn start_empty(folder: &Folder, fields: &Fields) -> Result<(Snapshot, tantivy::Index)> {
    let index = folder.create(&fields.schema)?;
    Ok((Snapshot::of(&index, 0)?, index))
}
