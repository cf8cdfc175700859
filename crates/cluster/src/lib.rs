//! A private PostgreSQL cluster in a folder, on Linux or macOS, as root or not.
//!
//! Commits are durable, text is UTF-8, every connection needs the password, and nothing listens beyond loopback.
//! Whenever a start is cut short or its owner is killed, the next start recovers without help.

mod account;
mod binaries;
mod create;
mod download;
mod folder;
mod log;
mod pid_file;
mod server;
#[cfg(test)]
mod tests;

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use serde::Deserialize;

use crate::account::Account;
use crate::folder::Folder;
use crate::server::Server;

/// The name of both the superuser and its database.
const NAME: &str = "counterhand";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The folder that holds `postgres` and `initdb`. When it is set, no other is tried.
    pub bin_dir: Option<PathBuf>,
    /// A mirror of the PostgreSQL releases, for when none is installed.
    pub download_url: Option<String>,
    /// For tests: never waits for the disk, allows more connections and never downloads. No setting can turn it on.
    #[serde(skip)]
    pub disposable: bool,
}

/// A running cluster. Dropping it asks PostgreSQL to stop, without waiting.
pub struct Cluster {
    server: Server,
    password: String,
}

impl Cluster {
    /// Creates the cluster under `data_dir/postgres` if need be, and starts it.
    ///
    /// The caller holds an exclusive lock on `data_dir`, and passes the same password every time.
    pub async fn start(data_dir: &Path, password: &str, settings: &Settings) -> Result<Self> {
        Self::start_from(binaries::usual_places(), data_dir, password, settings).await
    }

    async fn start_from(places: Vec<PathBuf>, data_dir: &Path, password: &str, settings: &Settings) -> Result<Self> {
        ensure!(
            !password.is_empty() && !password.contains(char::is_control),
            "the database password must be one line of text"
        );
        let folder = Folder::open(data_dir)?;
        let account = Account::for_cluster(&folder)?;
        account.check_reach(folder.path()).await?;
        let existing_major = folder.major_version()?;
        let binaries = binaries::choose(places, existing_major, &folder, &account, settings).await?;
        if existing_major.is_none() {
            create::create(&folder, &binaries, password, settings).await?;
        }
        let server = Server::start(&folder, &binaries, settings).await?;
        Ok(Self { server, password: password.to_owned() })
    }

    /// The address over TCP. The port stays the same from one start to the next while it is free.
    pub fn url(&self) -> String {
        self.url_at("127.0.0.1")
    }

    /// The address through the Unix socket, which costs less CPU, or [`Self::url`] if the folder's path is too long.
    pub fn local_url(&self) -> String {
        match &self.server.socket_dir {
            Some(dir) => self.url_at(&percent_encode(dir.as_os_str().as_bytes(), NON_ALPHANUMERIC).to_string()),
            None => self.url(),
        }
    }

    fn url_at(&self, host: &str) -> String {
        let password = percent_encode(self.password.as_bytes(), NON_ALPHANUMERIC);
        format!("postgres://{NAME}:{password}@{host}:{}/{NAME}", self.server.port)
    }

    /// Resolves if PostgreSQL ends on its own, with an error that quotes its log. Safe to cancel.
    pub async fn exited(&mut self) -> anyhow::Error {
        self.server.exited().await
    }

    /// Rolls back open transactions, closes connections and waits until PostgreSQL has ended.
    pub async fn stop(self) -> Result<()> {
        self.server.stop().await
    }
}
