use std::io::Write;
use std::net::TcpListener;

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Uid, getpgid, getpgrp};
use tokio_postgres::config::Host;
use tokio_postgres::error::SqlState;

use super::*;
use crate::log::{Log, MAX_FILE_BYTES};
use crate::pid_file::PidFile;

#[tokio::test]
async fn commits_are_durable_whatever_the_configuration_says() {
    let dir = scratch();
    let settings = Settings { bin_dir: Some(installed().await.dir), ..Settings::default() };
    let cluster = Cluster::start(dir.path(), PASSWORD, &settings).await.unwrap();
    let client = connect(&cluster.url()).await;
    for change in ["fsync = off", "synchronous_commit = off", "work_mem = '5MB'"] {
        client.batch_execute(&format!("ALTER SYSTEM SET {change}")).await.unwrap();
    }
    cluster.stop().await.unwrap();

    let cluster = Cluster::start(dir.path(), PASSWORD, &settings).await.unwrap();
    let client = connect(&cluster.url()).await;
    for (setting, value) in [
        ("fsync", "on"),
        ("synchronous_commit", "on"),
        ("server_encoding", "UTF8"),
        ("listen_addresses", "127.0.0.1"),
        ("work_mem", "5MB"),
    ] {
        assert_eq!(text(&client, &format!("SHOW {setting}")).await, value, "{setting}");
    }
    cluster.stop().await.unwrap();
}

#[tokio::test]
async fn both_addresses_need_the_password_in_a_folder_with_an_awkward_name() {
    let dir = scratch();
    let cluster = start(dir.path().join("我的 店铺, it's 100%")).await;
    write_note(&cluster).await;
    let local: tokio_postgres::Config = cluster.local_url().parse().unwrap();
    assert!(matches!(local.get_hosts(), [Host::Unix(_)]));

    for mut config in [local, cluster.url().parse().unwrap()] {
        let refusal = config.password("wrong").connect(NoTls).await.err().unwrap();
        assert_eq!(refusal.code(), Some(&SqlState::INVALID_PASSWORD));
    }
    let methods = "SELECT string_agg(DISTINCT auth_method, ',') FROM pg_hba_file_rules";
    assert_eq!(text(&connect(&cluster.url()).await, methods).await, "scram-sha-256");
    assert_note_kept_and_stop(cluster).await;
}

#[tokio::test]
async fn a_path_too_long_for_a_socket_falls_back_to_tcp_and_the_port_is_kept_while_free() {
    let dir = scratch();
    let data_dir = dir.path().join("long".repeat(30));
    let cluster = start(&data_dir).await;
    write_note(&cluster).await;
    let (url, port) = (cluster.url(), cluster.server.port);
    assert_eq!(cluster.local_url(), url);
    cluster.stop().await.unwrap();

    let cluster = start(&data_dir).await;
    assert_eq!(cluster.url(), url);
    cluster.stop().await.unwrap();

    let _taken = TcpListener::bind(("127.0.0.1", port)).unwrap();
    let cluster = start(&data_dir).await;
    assert_ne!(cluster.url(), url);
    assert_note_kept_and_stop(cluster).await;
}

#[tokio::test]
async fn postgres_has_its_own_process_group_and_none_of_our_environment() {
    let dir = scratch();
    let cluster = start(&dir).await;
    let pid = PidFile::read(&dir.path().join("postgres/data")).unwrap().pid;
    assert_ne!(getpgid(Some(pid)).unwrap(), getpgrp());

    let client = connect(&cluster.url()).await;
    client.batch_execute("CREATE TABLE seen (line text); COPY seen FROM PROGRAM 'env'").await.unwrap();
    let seen = text(&client, "SELECT string_agg(split_part(line, '=', 1), ' ') FROM seen").await;
    assert!(std::env::var_os("CARGO_PKG_NAME").is_some() && !seen.contains("CARGO"), "{seen}");
    cluster.stop().await.unwrap();
}

#[tokio::test]
async fn the_log_holds_no_statements_or_values() {
    let dir = scratch();
    let mut cluster = start(&dir).await;
    let client = connect(&cluster.url()).await;
    client.batch_execute("CREATE TABLE messages (body text PRIMARY KEY)").await.unwrap();
    client.execute("INSERT INTO messages VALUES ($1), ($1)", &[&"confided"]).await.unwrap_err();
    client.execute("SELECT $1::text::uuid", &[&"confided"]).await.unwrap_err();
    client.batch_execute("SELEKT 'confided'").await.unwrap_err();
    client.batch_execute("DO $$ BEGIN RAISE WARNING 'confided'; END $$").await.unwrap();
    client.batch_execute("SELECT 'confided', pg_terminate_backend(pg_backend_pid())").await.unwrap_err();
    // Unlike `stop`, `exited` waits until the last line is written.
    kill(PidFile::read(&dir.path().join("postgres/data")).unwrap().pid, Signal::SIGINT).unwrap();
    cluster.exited().await;

    let log = fs::read_to_string(dir.path().join("postgres/server.log")).unwrap();
    assert!(log.contains("terminating connection") && !log.contains("confided"), "{log}");
}

#[tokio::test]
async fn the_log_is_bounded_and_keeps_its_end() {
    let dir = scratch();
    let (mut log, mut pipe) = Log::open(dir.path()).unwrap();
    let line = format!("{}\n", "x".repeat(1023));
    pipe.write_all(line.repeat(3500).as_bytes()).unwrap();
    pipe.write_all(b"[7] PANIC:  disk full\n[7] STATEMENT:  SELECT\n\t'confided'\n").unwrap();
    drop(pipe);

    assert!(log.quote().await.ends_with("PANIC:  disk full"));
    let sizes: Vec<_> =
        names_in(dir.path()).iter().map(|name| dir.path().join(name).metadata().unwrap().len()).collect();
    assert!(sizes.len() == 2 && sizes.iter().all(|size| *size <= MAX_FILE_BYTES), "{sizes:?}");
}

#[tokio::test]
async fn a_failed_start_quotes_the_log() {
    let dir = scratch();
    start(&dir).await.stop().await.unwrap();
    fs::write(dir.path().join("postgres/data/postgresql.auto.conf"), "shared_buffers = 'plenty'").unwrap();
    assert_refused(Cluster::start(dir.path(), PASSWORD, &quick()).await, &["did not start", "server.log", "plenty"]);
}

#[tokio::test]
async fn a_cluster_is_only_started_by_its_own_major_version() {
    let (dir, installs, real) = (scratch(), scratch(), installed().await);
    let newer = other_version(installs.path(), "99.1");
    let settings = Settings { bin_dir: None, ..quick() };
    let cluster = start(&dir).await;
    write_note(&cluster).await;
    cluster.stop().await.unwrap();

    let needed = format!("Install PostgreSQL {}", real.major);
    let only_newer = Cluster::start_from(vec![newer.clone()], dir.path(), PASSWORD, &settings).await;
    assert_refused(only_newer, &[&needed, "holds PostgreSQL 99"]);
    let pinned = Settings { bin_dir: Some(newer.clone()), ..quick() };
    assert_refused(Cluster::start(dir.path(), PASSWORD, &pinned).await, &["BIN_DIR", "holds PostgreSQL 99"]);

    let cluster = Cluster::start_from(vec![newer, real.dir], dir.path(), PASSWORD, &settings).await.unwrap();
    assert_note_kept_and_stop(cluster).await;
}

#[tokio::test]
async fn a_folder_that_cannot_be_used_is_named() {
    let dir = scratch();
    let closed = dir.path().join("home");
    fs::create_dir(&closed).unwrap();
    let (mode, cause) = match Uid::effective().is_root() {
        true => (0o700, format!("chmod o+x \"{}\"", closed.canonicalize().unwrap().display())),
        false => (0o500, format!("cannot use the folder {}", closed.display())),
    };
    set_mode(&closed, mode).unwrap();
    assert_refused(Cluster::start(&closed.join("shop"), PASSWORD, &quick()).await, &[&cause]);
}
