//! Makes a new cluster. It gets its final name only once it is complete and on the disk.

use std::fs::{self, File};
use std::io::Write;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::binaries::{Binaries, run};
use crate::folder::{Folder, set_mode};
use crate::{NAME, Settings};

pub async fn create(folder: &Folder, binaries: &Binaries, password: &str, settings: &Settings) -> Result<()> {
    let staging = folder.staging()?;
    let data = staging.path().join("data");
    fs::create_dir(&data)?;
    set_mode(&data, 0o700)?;
    binaries.account.take_ownership(&data)?;
    let mut password_file = NamedTempFile::new_in(&staging)?;
    password_file.write_all(password.as_bytes())?;
    binaries.account.take_ownership(password_file.path())?;

    // The C locale exists everywhere, and an upgrade of the system cannot change its order under the indexes.
    let mut initdb = binaries.command("initdb");
    initdb.args(["--username", NAME, "--encoding=UTF8", "--locale=C", "--auth=scram-sha-256", "--data-checksums"]);
    initdb.arg("--pwfile").arg(password_file.path()).arg("--pgdata").arg(&data);
    initdb.args(settings.disposable.then_some("--no-sync"));
    run(&mut initdb).await.context("cannot create the database")?;

    // An error's message can quote a value, so those of our sessions are not logged; the client still gets them.
    // Failures of PostgreSQL's own processes are logged.
    let (statements, mut input) = std::io::pipe()?;
    writeln!(input, "CREATE DATABASE {NAME}\nALTER ROLE {NAME} SET log_min_messages = log")?;
    drop(input);
    let mut setup = binaries.command("postgres");
    setup.args(["--single", "--exit_on_error=on", "-D"]).arg(&data);
    setup.args(settings.disposable.then_some("--fsync=off")).arg("postgres").stdin(statements);
    run(&mut setup).await.context("cannot create the database")?;

    fs::rename(&data, folder.data())?;
    if !settings.disposable {
        for parent in folder.path().ancestors().take(2) {
            File::open(parent)?.sync_all()?;
        }
    }
    Ok(())
}
