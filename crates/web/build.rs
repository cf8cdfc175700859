//! Builds the pages with Vite and writes the table of files that the library embeds.
//!
//! All of it happens on a copy in `OUT_DIR`, so the source tree can be read-only or Cargo's own checkout, and builds
//! that run at once share nothing.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Context, Result, bail, ensure};

const NPM_FILES: [&str; 2] = ["package.json", "package-lock.json"];
const GET_NODE: &str = "Building the pages needs Node.js 20.19+ or 22.12+, with npm. Install it from \
                        https://nodejs.org (or run `brew install node`), then build again";

fn main() {
    if let Err(error) = build() {
        for line in format!("{error:#}").lines() {
            println!("cargo::error={line}");
        }
    }
}

fn build() -> Result<()> {
    let source = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed=pages");
    for name in NPM_FILES {
        println!("cargo::rerun-if-changed=../../{name}");
    }

    check_node()?;
    install_packages(&source.join("../.."), &out)?;
    let pages = out.join("pages");
    if pages.exists() {
        fs::remove_dir_all(&pages)?;
    }
    for file in files_under(&source.join("pages"))? {
        let copy = out.join(file.strip_prefix(&source)?);
        fs::create_dir_all(copy.parent().unwrap_or(&pages))?;
        fs::copy(&file, copy)?;
    }
    run(Command::new("npm").args(["exec", "--no", "--", "vite", "build", "pages"]).current_dir(&out))?;
    Ok(fs::write(out.join("files.rs"), table(&pages.join("dist"))?)?)
}

fn check_node() -> Result<()> {
    let output = Command::new("node").arg("--version").output().context(GET_NODE)?;
    let version = String::from_utf8(output.stdout)?;
    let numbers: Vec<u32> = version.trim_start_matches('v').split('.').map_while(|part| part.parse().ok()).collect();
    let supported = matches!(numbers.as_slice(), [20, (19..), ..] | [22, (12..), ..] | [(23..), ..]);
    ensure!(supported, "Found Node.js {}. {GET_NODE}", version.trim());
    Ok(())
}

/// Installs what the build needs, unless this lock file is installed already.
fn install_packages(root: &Path, out: &Path) -> Result<()> {
    for name in NPM_FILES {
        fs::write(out.join(name), fs::read(root.join(name)).with_context(|| format!("cannot read {name}"))?)?;
    }
    let lock = fs::read(out.join("package-lock.json"))?;
    let stamp = out.join("node_modules/.installed-lock");
    if fs::read(&stamp).is_ok_and(|installed| installed == lock) {
        return Ok(());
    }
    let install = ["ci", "--omit=dev", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"];
    run(Command::new("npm").args(install).current_dir(out))?;
    Ok(fs::write(stamp, lock)?)
}

fn run(command: &mut Command) -> Result<()> {
    let output = command.env("NODE_ENV", "production").output().context(GET_NODE)?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

fn files_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(files_under(&path)?);
        } else {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

/// A Rust expression that lists each built file with its compressed twins.
fn table(dist: &Path) -> Result<String> {
    let mut table = String::from("&[\n");
    for file in files_under(dist)? {
        let content_type = match file.extension().and_then(|extension| extension.to_str()) {
            Some("gz" | "br") => continue,
            Some("html") => "text/html; charset=utf-8",
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => bail!("{} has no content type: add its extension to crates/web/build.rs", file.display()),
        };
        let name = file.strip_prefix(dist)?.display().to_string();
        let [plain, gzip, brotli] = ["", ".gz", ".br"].map(|suffix| {
            format!(r#"include_bytes!(concat!(env!("OUT_DIR"), {:?}))"#, format!("/pages/dist/{name}{suffix}"))
        });
        writeln!(
            table,
            "File {{ name: {name:?}, content_type: {content_type:?}, plain: {plain}, gzip: {gzip}, brotli: {brotli} }},"
        )?;
    }
    Ok(table + "]")
}
