//! The files of an index. Each open index has a folder to itself, held by a lock that ends with its process.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use tantivy::{IndexSettings, schema::Schema};
use tempfile::TempDir;

use crate::{Result, schema::ANALYZER, text::Analyzer};

/// Raised whenever the same documents would be indexed differently; caches of another format are discarded.
const FORMAT: u32 = 2;

pub(crate) enum Folder {
    Cache { path: PathBuf, _lock: File },
    Temporary(TempDir),
}

impl Folder {
    /// Takes the first numbered folder under `cache` that is not in use, so a restart finds its last index again.
    pub fn claim(cache: &Path) -> io::Result<Self> {
        fs::create_dir_all(cache)?;
        let mut slot = 0_u32;
        loop {
            let lock = File::create(cache.join(format!("{slot}.lock")))?;
            match lock.try_lock() {
                Ok(()) => return Ok(Self::Cache { path: cache.join(slot.to_string()), _lock: lock }),
                Err(TryLockError::WouldBlock) => slot += 1,
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }

    pub fn temporary() -> io::Result<Self> {
        use std::os::unix::fs::PermissionsExt;
        let private = fs::Permissions::from_mode(0o700);
        tempfile::Builder::new().prefix("counterhand-search-").permissions(private).tempdir().map(Self::Temporary)
    }

    /// A folder to use after this one has failed. It may have been deleted, lock and all, and its name taken since.
    pub fn replacement(&self) -> io::Result<Self> {
        match self {
            Self::Cache { path, .. } => Self::claim(path.parent().unwrap_or(path)),
            Self::Temporary(_) => Self::temporary(),
        }
    }

    fn path(&self) -> PathBuf {
        match self {
            Self::Cache { path, .. } => path.clone(),
            Self::Temporary(folder) => folder.path().join("index"),
        }
    }

    /// The index left here and its version, if it is whole and of this format.
    pub fn load(&self, schema: &Schema) -> Option<(tantivy::Index, i64)> {
        let index = tantivy::Index::open_in_dir(self.path()).ok()?;
        let label = index.load_metas().ok()?.payload?;
        let version = label.strip_prefix(&format!("{FORMAT}:"))?.parse().ok()?;
        let whole = index.schema() == *schema && index.validate_checksum().ok()?.is_empty();
        whole.then(|| (with_analyzer(index), version))
    }

    /// Replaces whatever is here with an empty index.
    pub fn create(&self, schema: &Schema) -> Result<tantivy::Index> {
        let path = self.path();
        if path.exists() {
            fs::remove_dir_all(&path)?;
        }
        fs::create_dir(&path)?;
        let settings = IndexSettings { docstore_compress_dedicated_thread: false, ..IndexSettings::default() };
        Ok(with_analyzer(tantivy::Index::builder().schema(schema.clone()).settings(settings).create_in_dir(path)?))
    }
}

/// What a commit records about itself, for [`Folder::load`].
pub(crate) fn label(version: i64) -> String {
    format!("{FORMAT}:{version}")
}

fn with_analyzer(index: tantivy::Index) -> tantivy::Index {
    index.tokenizers().register(ANALYZER, Analyzer);
    index
}
