//! Tests against real PostgreSQL. They are inside the crate so that they can hide the installed one.

mod download;
mod lifecycle;
mod recovery;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;
use tokio_postgres::{Client, NoTls};

use crate::account::Account;
use crate::binaries::{self, Binaries};
use crate::folder::{Folder, set_mode};
use crate::{Cluster, Settings};

const PASSWORD: &str = "p@ss/wo:rd 'x' %41#?";

/// A folder that PostgreSQL's user can enter, even under root.
fn scratch() -> TempDir {
    let dir = tempfile::tempdir_in("/tmp").unwrap();
    set_mode(dir.path(), 0o711).unwrap();
    dir
}

fn quick() -> Settings {
    let bin_dir = std::env::var_os("COUNTERHAND_POSTGRES__BIN_DIR").map(PathBuf::from);
    Settings { bin_dir, disposable: true, ..Settings::default() }
}

async fn installed() -> Binaries {
    let dir = scratch();
    let folder = Folder::open(dir.path()).unwrap();
    let account = Account::for_cluster(&folder).unwrap();
    binaries::choose(binaries::usual_places(), None, &folder, &account, &quick()).await.unwrap()
}

async fn start(data_dir: impl AsRef<Path>) -> Cluster {
    Cluster::start(data_dir.as_ref(), PASSWORD, &quick()).await.unwrap()
}

#[track_caller]
fn assert_refused(result: Result<Cluster>, causes: &[&str]) {
    let message = format!("{:#}", result.err().expect("the start should fail"));
    for cause in causes {
        assert!(message.contains(cause), "{cause:?} is not in: {message}");
    }
}

async fn connect(url: &str) -> Client {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await.unwrap();
    tokio::spawn(connection);
    client
}

async fn text(client: &Client, sql: &str) -> String {
    client.query_one(sql, &[]).await.unwrap().get(0)
}

async fn write_note(cluster: &Cluster) {
    connect(&cluster.url()).await.batch_execute("CREATE TABLE notes AS SELECT '北京有货' AS note").await.unwrap();
}

async fn assert_note_kept_and_stop(cluster: Cluster) {
    assert_eq!(text(&connect(&cluster.local_url()).await, "SELECT note FROM notes").await, "北京有货");
    cluster.stop().await.unwrap();
}

fn names_in(folder: &Path) -> Vec<String> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// A `bin` folder whose programs only tell their version.
fn other_version(parent: &Path, version: &str) -> PathBuf {
    let dir = parent.join(version);
    // Written by a child: a file that this process had open while another thread forked could not be run.
    let script = r#"umask 022; mkdir "$0"; for p in postgres initdb; do
        printf '#!/bin/sh\necho "postgres (PostgreSQL) %s"\n' "$1" > "$0/$p"; chmod +x "$0/$p"; done"#;
    assert!(
        std::process::Command::new("/bin/sh").args(["-c", script]).arg(&dir).arg(version).status().unwrap().success()
    );
    dir
}
