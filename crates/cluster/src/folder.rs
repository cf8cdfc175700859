//! The layout of `DATA/postgres`.
//!
//! The folder belongs to our own user, and only `data` to PostgreSQL's, so root never writes where another user could
//! have left a link. The cluster and a downloaded build are made in a staging folder and renamed into place, so each is
//! either whole or absent.

use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

const STAGING_PREFIX: &str = "partial-";

pub struct Folder {
    path: PathBuf,
}

impl Folder {
    /// Makes the folder if need be, and clears what an interrupted start left in it.
    pub fn open(data_dir: &Path) -> Result<Self> {
        let path = data_dir.join("postgres");
        let path = fs::create_dir_all(&path)
            .and_then(|()| set_mode(&path, 0o755))
            .and_then(|()| path.canonicalize())
            .with_context(|| format!("cannot use the folder {}", path.display()))?;
        for leftover in children_named(&path, STAGING_PREFIX) {
            // An orphaned initdb may still be writing there. It is in nobody's way, and the next start tries again.
            if let Err(error) = fs::remove_dir_all(&leftover) {
                tracing::warn!(%error, "cannot remove {}", leftover.display());
            }
        }
        Ok(Self { path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn data(&self) -> PathBuf {
        self.path.join("data")
    }

    /// A new folder that is removed when dropped.
    pub fn staging(&self) -> Result<TempDir> {
        tempfile::Builder::new()
            .prefix(STAGING_PREFIX)
            .tempdir_in(&self.path)
            .and_then(|dir| set_mode(dir.path(), 0o755).map(|()| dir))
            .with_context(|| format!("cannot write in {}", self.path.display()))
    }

    /// The major version that made the cluster, or `None` if there is no cluster yet.
    pub fn major_version(&self) -> Result<Option<u32>> {
        let data = self.data();
        if fs::symlink_metadata(&data).is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            return Ok(None);
        }
        let file = data.join("PG_VERSION");
        let read = || anyhow::Ok(fs::read_to_string(&file)?.trim().parse()?);
        read().map(Some).with_context(|| {
            format!(
                "cannot read {}. Run as the user who made this database, restore it from a backup, or move {} away to \
                 start with an empty one",
                file.display(),
                data.display()
            )
        })
    }
}

/// Sets the mode exactly, whatever the umask.
pub fn set_mode(path: &Path, mode: u32) -> std::io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// What `parent` holds under names that start with `prefix`; nothing if it cannot be listed.
pub fn children_named(parent: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix)).map(|entry| entry.path()).collect()
}
