//! The data folder. Whoever holds its lock owns the private cluster, and `runtime.json` counts only while it is held.

use std::{
    fs::{self, DirBuilder, File, TryLockError},
    io::{ErrorKind, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

const RUNTIME: &str = "runtime.json";
pub const SECRETS: &str = "secrets.json";
const DEMO_MARK: &str = "demo";
/// Another command can hold the folder for as long as an import or a first download takes.
const PATIENCE: Duration = Duration::from_secs(120);

/// How to reach a running `up`.
#[derive(Serialize, Deserialize)]
pub struct Runtime {
    pub agent_url: String,
    pub commerce_url: String,
    pub database_url: String,
    /// These two may have come from an environment that later commands do not share.
    pub service_token_secret: String,
    pub customer_jwt_secret: String,
}

pub struct Folder {
    path: PathBuf,
}

pub enum Access<'a> {
    Exclusive(Lock<'a>),
    Running(Runtime),
}

/// The system releases it if the process is killed.
pub struct Lock<'a> {
    folder: &'a Folder,
    _file: File,
}

impl Folder {
    pub fn new(chosen: Option<PathBuf>, demo: bool) -> anyhow::Result<Self> {
        let name = if demo { "counterhand-demo" } else { "counterhand" };
        let path = match chosen {
            Some(path) => std::path::absolute(path).context("--data needs a folder")?,
            // PostgreSQL will not run as root, and no other user can reach root's home.
            None if is_root() => Path::new("/var/lib").join(name),
            None => {
                directories::BaseDirs::new().context("there is no home folder; pass --data DIR")?.data_dir().join(name)
            }
        };
        Ok(Self { path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn holds_demo(&self) -> bool {
        self.path.join(DEMO_MARK).exists()
    }

    pub fn holds_database(&self) -> bool {
        self.path.join("postgres").exists()
    }

    /// Every shop's folder has secrets, even one whose database is elsewhere.
    pub fn holds_shop(&self) -> bool {
        self.path.join(SECRETS).exists()
    }

    pub fn mark_as_demo(&self) -> anyhow::Result<()> {
        if !self.holds_demo() && (self.holds_shop() || self.holds_database()) {
            bail!("{} holds a real shop; give the demo a folder of its own, or leave out --data", self.path.display());
        }
        Ok(fs::write(self.path.join(DEMO_MARK), "")?)
    }

    /// Makes the folder if need be, and takes its lock unless `up` is running there.
    pub async fn access(&self) -> anyhow::Result<Access<'_>> {
        let unusable = || format!("cannot use {} as the data folder; choose another with --data", self.path.display());
        // As root, PostgreSQL's user must be able to pass through.
        DirBuilder::new()
            .recursive(true)
            .mode(if is_root() { 0o711 } else { 0o700 })
            .create(&self.path)
            .with_context(unusable)?;
        let file = File::options().create(true).append(true).open(self.path.join("lock")).with_context(unusable)?;
        let give_up = tokio::time::Instant::now() + PATIENCE;
        while tokio::time::Instant::now() < give_up {
            match file.try_lock() {
                Ok(()) => {
                    let lock = Lock { folder: self, _file: file };
                    lock.withdraw();
                    return Ok(Access::Exclusive(lock));
                }
                Err(TryLockError::Error(error)) => return Err(error).with_context(unusable),
                Err(TryLockError::WouldBlock) => match self.read(RUNTIME)? {
                    Some(runtime) => return Ok(Access::Running(runtime)),
                    None => tokio::time::sleep(Duration::from_millis(50)).await,
                },
            }
        }
        bail!("another counterhand command is still using {}; try again when it has finished", self.path.display())
    }

    pub fn read<T: DeserializeOwned>(&self, name: &str) -> anyhow::Result<Option<T>> {
        let path = self.path.join(name);
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => {
                let json = read.with_context(|| format!("cannot read {}", path.display()))?;
                serde_json::from_slice(&json).with_context(|| format!("{} is damaged", path.display()))
            }
        }
    }
}

impl Lock<'_> {
    pub fn folder(&self) -> &Folder {
        self.folder
    }

    /// The file appears whole or not at all, and only its owner can read it.
    pub fn write(&self, name: &str, value: &impl Serialize) -> anyhow::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.folder.path)?;
        file.write_all(&serde_json::to_vec_pretty(value)?)?;
        file.as_file().sync_all()?;
        file.persist(self.folder.path.join(name))?;
        Ok(File::open(&self.folder.path)?.sync_all()?)
    }

    pub fn publish(&self, runtime: &Runtime) -> anyhow::Result<()> {
        self.write(RUNTIME, runtime)
    }

    pub fn withdraw(&self) {
        // Most often there is none.
        let _ = fs::remove_file(self.folder.path.join(RUNTIME));
    }
}

fn is_root() -> bool {
    nix::unistd::geteuid().is_root()
}
