//! Finds a PostgreSQL that runs, and that has the major version of the cluster if there is one.

use std::path::{Path, PathBuf};
use std::process::Output;

use anyhow::{Context, Result, bail, ensure};
use tokio::process::Command;

use crate::account::Account;
use crate::folder::{Folder, children_named};
use crate::{Settings, download};

const OLDEST_MAJOR: u32 = 15;

/// Where packages put their versions side by side: the parent folder, and how each version's name starts.
const VERSIONED_INSTALLS: [(&str, &str); 6] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
    ("/home/linuxbrew/.linuxbrew/opt", "postgresql"),
    ("/Applications/Postgres.app/Contents/Versions", ""),
];

/// An installation that has been seen to run as `account`.
pub struct Binaries {
    pub dir: PathBuf,
    pub major: u32,
    pub account: Account,
}

impl Binaries {
    pub async fn probe(dir: &Path, account: &Account) -> Result<Self> {
        let dir = std::path::absolute(dir)?;
        run(account.command(&dir.join("initdb")).arg("--version")).await?;
        let output = run(account.command(&dir.join("postgres")).arg("--version")).await?;
        let version = String::from_utf8_lossy(&output.stdout);
        let major = version
            .split(|c: char| !c.is_ascii_digit())
            .find_map(|digits| digits.parse().ok())
            .with_context(|| format!("{} does not hold PostgreSQL: its version is {version:?}", dir.display()))?;
        Ok(Self { dir, major, account: account.clone() })
    }

    pub fn command(&self, program: &str) -> Command {
        self.account.command(&self.dir.join(program))
    }

    fn suiting(self, existing_major: Option<u32>) -> Result<Self> {
        let found = format!("{} holds PostgreSQL {}", self.dir.display(), self.major);
        match existing_major {
            Some(major) => ensure!(self.major == major, "{found}, but the database was made by PostgreSQL {major}"),
            None => ensure!(self.major >= OLDEST_MAJOR, "{found}, but {OLDEST_MAJOR} or later is needed"),
        }
        Ok(self)
    }
}

/// Runs a command to its end, and quotes what it said if it fails.
pub async fn run(command: &mut Command) -> Result<Output> {
    let program = command.as_std().get_program().display().to_string();
    let output = command.kill_on_drop(true).output().await.with_context(|| format!("cannot run {program}"))?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} failed ({}): {}", output.status, said.trim());
    Ok(output)
}

pub fn usual_places() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let versioned = VERSIONED_INSTALLS.iter().flat_map(|(parent, prefix)| bin_dirs(Path::new(parent), prefix));
    std::env::split_paths(&path).filter(|dir| dir.is_absolute()).chain(versioned).collect()
}

/// Takes the configured folder, else the newest that suits among `places` and past downloads, else downloads one.
pub async fn choose(
    places: Vec<PathBuf>,
    existing_major: Option<u32>,
    folder: &Folder,
    account: &Account,
    settings: &Settings,
) -> Result<Binaries> {
    let examine = async |dir: &Path| Binaries::probe(dir, account).await?.suiting(existing_major);
    if let Some(dir) = &settings.bin_dir {
        return examine(dir).await.context("COUNTERHAND_POSTGRES__BIN_DIR does not name a PostgreSQL that can be used");
    }

    let mut best: Option<Binaries> = None;
    let mut passed_over = String::new();
    let downloaded = bin_dirs(folder.path(), download::BUILD_PREFIX);
    for dir in places.iter().chain(&downloaded).filter(|dir| dir.join("postgres").is_file()) {
        match examine(dir).await {
            Ok(found) if best.as_ref().is_none_or(|best| found.major > best.major) => best = Some(found),
            Ok(_) => {}
            Err(reason) => passed_over += &format!("\nPassed over: {reason:#}"),
        }
    }
    if let Some(best) = best {
        return Ok(best);
    }

    let advice = format!("{}{passed_over}", how_to_install(existing_major));
    if settings.disposable || existing_major.is_some_and(|major| major != download::MAJOR) {
        bail!("no suitable PostgreSQL is installed. {advice}");
    }
    download::install(folder, account, settings.download_url.as_deref())
        .await
        .and_then(|binaries| binaries.suiting(existing_major))
        .with_context(|| format!("no suitable PostgreSQL is installed, and getting one failed. {advice}"))
}

fn bin_dirs(parent: &Path, prefix: &str) -> Vec<PathBuf> {
    children_named(parent, prefix).into_iter().map(|install| install.join("bin")).collect()
}

fn how_to_install(existing_major: Option<u32>) -> String {
    let (version, apt_package) = match existing_major {
        Some(major) => (format!("{major}, which made this database"), format!("postgresql-{major}")),
        None => (format!("{OLDEST_MAJOR} or later"), "postgresql".to_owned()),
    };
    format!(
        "Install PostgreSQL {version} (apt-get install {apt_package}, dnf install postgresql-server, or brew install \
         postgresql@{}), or set COUNTERHAND_POSTGRES__BIN_DIR to the folder that holds its programs",
        existing_major.unwrap_or(download::MAJOR)
    )
}
