use std::process::Command;

use nix::sys::signal::{Signal, kill};

use super::*;
use crate::folder::children_named;
use crate::pid_file::PidFile;

fn pid_path(dir: &TempDir) -> PathBuf {
    dir.path().join("postgres/data/postmaster.pid")
}

#[tokio::test]
async fn an_interrupted_first_start_recovers() {
    let dir = scratch();
    let (folder, settings) = (dir.path().join("postgres"), quick());
    let mut first = Box::pin(Cluster::start(dir.path(), PASSWORD, &settings));
    let half_made = async {
        while !children_named(&folder, "partial-").iter().any(|staging| staging.join("data/PG_VERSION").exists()) {
            tokio::time::sleep(std::time::Duration::from_millis(1)).await;
        }
    };
    tokio::select! {
        biased;
        () = half_made => {}
        _ = &mut first => panic!("the start ended before it could be interrupted"),
    }
    // As after kill -9, nothing is cleaned up and initdb runs on.
    std::mem::forget(first);

    let cluster = start(&dir).await;
    write_note(&cluster).await;
    cluster.stop().await.unwrap();
    assert_note_kept_and_stop(start(&dir).await).await;
    assert_eq!(children_named(&folder, "partial-"), Vec::<PathBuf>::new());
}

#[tokio::test]
async fn a_server_that_outlived_its_owner_is_replaced() {
    let dir = scratch();
    let mut orphan = start(&dir).await;
    write_note(&orphan).await;
    let _open_connection = connect(&orphan.url()).await;

    let cluster = start(&dir).await;
    assert_eq!(cluster.url(), orphan.url());
    assert!(orphan.exited().await.to_string().contains("fast shutdown"));
    assert_note_kept_and_stop(cluster).await;
}

#[tokio::test]
async fn a_killed_server_is_reported_and_loses_no_commit() {
    let dir = scratch();
    let mut cluster = start(&dir).await;
    write_note(&cluster).await;
    kill(PidFile::read(&dir.path().join("postgres/data")).unwrap().pid, Signal::SIGKILL).unwrap();

    assert!(cluster.exited().await.to_string().contains("SIGKILL"));
    cluster.stop().await.unwrap();
    assert_note_kept_and_stop(start(&dir).await).await;
}

#[tokio::test]
async fn a_pid_file_that_is_empty_or_names_another_process_is_ignored() {
    let (dir, other_dir) = (scratch(), scratch());
    let (cluster, other) = tokio::join!(start(&dir), start(&other_dir));
    write_note(&cluster).await;
    write_note(&other).await;
    cluster.stop().await.unwrap();

    // What a copy of a running cluster holds, or a pid reused by another PostgreSQL after a reboot.
    assert!(Command::new("cp").arg("-p").arg(pid_path(&other_dir)).arg(pid_path(&dir)).status().unwrap().success());
    assert_note_kept_and_stop(start(&dir).await).await;
    assert_note_kept_and_stop(other).await;

    fs::write(pid_path(&dir), "").unwrap();
    assert_note_kept_and_stop(start(&dir).await).await;
}

#[tokio::test]
async fn a_damaged_cluster_is_never_replaced() {
    let dir = scratch();
    start(&dir).await.stop().await.unwrap();
    let data = dir.path().join("postgres/data");
    fs::remove_file(data.join("PG_VERSION")).unwrap();
    let before = names_in(&data);

    assert_refused(Cluster::start(dir.path(), PASSWORD, &quick()).await, &["PG_VERSION", "backup"]);
    assert_eq!(names_in(&data), before);
}
