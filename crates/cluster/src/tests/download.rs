use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use aws_lc_rs::digest::{SHA256, digest};
use flate2::Compression;
use flate2::write::GzEncoder;
use tar::{EntryType, Header};

use super::*;
use crate::download::{VERSION, build_name};

/// A release whose two programs are shell scripts with the given body.
fn archive(body_of: impl Fn(&str) -> String) -> Vec<u8> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    let mut add = |path: &str, kind, contents: &str| {
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(0o755);
        header.set_size(contents.len().try_into().unwrap());
        tar.append_data(&mut header, format!("{}/{path}", build_name()), contents.as_bytes()).unwrap();
    };
    add("", EntryType::Directory, "");
    add("bin", EntryType::Directory, "");
    for program in ["postgres", "initdb"] {
        add(&format!("bin/{program}"), EntryType::Regular, &format!("#!/bin/sh\n{}\n", body_of(program)));
    }
    tar.into_inner().unwrap().finish().unwrap()
}

/// Launches the installed programs, since not every packager's can be moved.
async fn working_archive() -> Vec<u8> {
    let bin = installed().await.dir;
    archive(|program| format!(r#"exec "{}" "$@""#, bin.join(program).display()))
}

/// Serves `archive` in the layout of the releases, less its last `cut` bytes, with the checksum of `published`.
fn mirror(archive: &[u8], published: &[u8], cut: usize) -> Settings {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let download_url = Some(format!("http://{}/releases/", listener.local_addr().unwrap()));
    let file = format!("{}.tar.gz", build_name());
    let checksum = format!("{}  {file}\n", hex::encode(digest(&SHA256, published)));
    let archive = archive.to_vec();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
            let (status, body, cut) = match head[0].strip_prefix(&format!("GET /releases/{VERSION}/{file}")) {
                Some(" HTTP/1.1") => ("200 OK", archive.as_slice(), cut),
                Some(".sha256 HTTP/1.1") => ("200 OK", checksum.as_bytes(), 0),
                _ => ("404 Not Found", "".as_bytes(), 0),
            };
            write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len()).unwrap();
            stream.write_all(&body[..body.len() - cut]).unwrap();
        }
    });
    Settings { download_url, ..Settings::default() }
}

async fn assert_nothing_kept(settings: Settings, cause: &str) {
    let dir = scratch();
    let result = Cluster::start_from(vec![], dir.path(), PASSWORD, &settings).await;
    assert_refused(result, &[cause, "apt-get install postgresql", "brew install"]);
    assert_eq!(names_in(&dir.path().join("postgres")), [""; 0]);
}

#[tokio::test]
async fn with_only_an_old_postgres_installed_one_is_downloaded_once() {
    let (dir, installs, archive) = (scratch(), scratch(), working_archive().await);
    let places = vec![other_version(installs.path(), "12.4")];
    let cluster = Cluster::start_from(places, dir.path(), PASSWORD, &mirror(&archive, &archive, 0)).await.unwrap();
    write_note(&cluster).await;
    cluster.stop().await.unwrap();

    let broken_mirror = mirror(b"", b"other", 0);
    assert_note_kept_and_stop(Cluster::start_from(vec![], dir.path(), PASSWORD, &broken_mirror).await.unwrap()).await;
}

#[tokio::test]
async fn a_wrong_checksum_is_refused() {
    assert_nothing_kept(mirror(&working_archive().await, b"other", 0), "its checksum is").await;
}

#[tokio::test]
async fn a_cut_download_is_refused() {
    let archive = working_archive().await;
    assert_nothing_kept(mirror(&archive, &archive, archive.len() / 2), "cut short").await;
}

#[tokio::test]
async fn a_missing_release_is_named() {
    let mut settings = mirror(b"", b"", 0);
    settings.download_url = settings.download_url.map(|url| url + "elsewhere");
    assert_nothing_kept(settings, "404").await;
}

#[tokio::test]
async fn a_build_that_cannot_run_says_why() {
    let archive = archive(|_| "echo 'libxml2.so.2: cannot open shared object file' >&2; exit 127".to_owned());
    assert_nothing_kept(mirror(&archive, &archive, 0), "libxml2.so.2").await;
}
