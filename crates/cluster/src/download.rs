//! Fetches a pinned build of PostgreSQL, for a machine that has none.
//!
//! A release holds `VERSION/postgresql-VERSION-TARGET.tar.gz` and its `.sha256`, and the archive holds one folder of the
//! same name. Nothing is unpacked until the checksum matches, and nothing is kept until it has been seen to run.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use aws_lc_rs::digest::{self, SHA256};
use flate2::read::GzDecoder;
use reqwest::Client;
use url::Url;

use crate::account::Account;
use crate::binaries::Binaries;
use crate::folder::Folder;

pub const MAJOR: u32 = 18;
pub const VERSION: &str = "18.7.0";
pub const BUILD_PREFIX: &str = "postgresql-";
const RELEASES: &str = "https://github.com/theseus-rs/postgresql-binaries/releases/download";
const MAX_ARCHIVE_BYTES: usize = 512 << 20;
const MAX_CHECKSUM_BYTES: usize = 4 << 10;
const MAX_SILENCE: Duration = Duration::from_secs(30);

pub fn build_name() -> String {
    let system = if cfg!(target_os = "macos") {
        "apple-darwin"
    } else if cfg!(target_env = "musl") {
        "unknown-linux-musl"
    } else {
        "unknown-linux-gnu"
    };
    format!("{BUILD_PREFIX}{VERSION}-{}-{system}", std::env::consts::ARCH)
}

pub async fn install(folder: &Folder, account: &Account, mirror: Option<&str>) -> Result<Binaries> {
    let name = build_name();
    let staging = folder.staging()?;
    let archive = staging.path().join("archive");
    let base = mirror.unwrap_or(RELEASES).trim_end_matches('/');
    let url = Url::parse(&format!("{base}/{VERSION}/{name}.tar.gz"))
        .context("COUNTERHAND_POSTGRES__DOWNLOAD_URL is not a URL")?;
    let host = url.host_str().unwrap_or_default();
    tracing::info!("no PostgreSQL is installed: downloading {name} from {host}");
    fetch_verified(&url, &archive).await.with_context(|| {
        format!("cannot download {name} from {host} (COUNTERHAND_POSTGRES__DOWNLOAD_URL can name a mirror)")
    })?;

    let destination = staging.path().to_owned();
    tokio::task::spawn_blocking(move || tar::Archive::new(GzDecoder::new(File::open(archive)?)).unpack(destination))
        .await?
        .with_context(|| format!("cannot unpack {name}"))?;
    let unpacked = staging.path().join(&name);
    let binaries = Binaries::probe(&unpacked.join("bin"), account)
        .await
        .context("the downloaded PostgreSQL does not run on this machine")?;

    let installed = folder.path().join(&name);
    if installed.exists() {
        // It was passed over, so it is damaged.
        fs::rename(&installed, staging.path().join("damaged"))?;
    }
    fs::rename(unpacked, &installed).with_context(|| format!("cannot create {}", installed.display()))?;
    Ok(Binaries { dir: installed.join("bin"), ..binaries })
}

async fn fetch_verified(url: &Url, destination: &Path) -> Result<()> {
    let mut client = Client::builder().connect_timeout(MAX_SILENCE).read_timeout(MAX_SILENCE);
    if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        client = client.no_proxy();
    }
    let client = client.build()?;

    let mut published = Vec::new();
    fetch(&client, &format!("{url}.sha256"), MAX_CHECKSUM_BYTES, &mut published).await?;
    let published = String::from_utf8_lossy(&published);
    let expected = published
        .split(|c: char| !c.is_ascii_hexdigit())
        .find(|word| word.len() == 2 * SHA256.output_len())
        .context("its checksum file holds no SHA-256")?;

    let actual = fetch(&client, url.as_str(), MAX_ARCHIVE_BYTES, &mut File::create(destination)?).await?;
    ensure!(actual.eq_ignore_ascii_case(expected), "its checksum is {actual}, but {expected} was published");
    Ok(())
}

/// Copies the body to `sink` and returns its SHA-256.
async fn fetch(client: &Client, url: &str, max_bytes: usize, sink: &mut impl Write) -> Result<String> {
    let mut response = client.get(url).send().await?.error_for_status()?;
    let mut hash = digest::Context::new(&SHA256);
    let mut received = 0;
    while let Some(chunk) = response.chunk().await.context("the download was cut short")? {
        received += chunk.len();
        ensure!(received <= max_bytes, "{} is larger than {max_bytes} bytes", response.url().path());
        hash.update(&chunk);
        sink.write_all(&chunk)?;
    }
    Ok(hex::encode(hash.finish()))
}
