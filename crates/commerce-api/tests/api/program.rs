//! The `commerce-api` binary.

use std::process::Stdio;

use contract::access::{Grant, service_keys};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use platform::settings::Source;
use testkit::{database::TestDatabase, http::Client};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

fn program(db: &TestDatabase, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_commerce-api"));
    command.args(arguments).env_clear().env("DATABASE_URL", db.url()).kill_on_drop(true);
    command
}

#[tokio::test]
async fn it_migrates_with_no_secret_and_serves_only_with_one() {
    let db = TestDatabase::new().await;
    assert!(program(&db, &["migrate"]).status().await.unwrap().success());
    assert_eq!(db.query_json("SELECT version FROM commerce.policies").await.len(), 1);

    let refused = program(&db, &["serve", "--port", "0"]).output().await.unwrap();
    assert!(!refused.status.success() && String::from_utf8_lossy(&refused.stderr).contains("SERVICE_TOKEN_SECRET"));
}

#[tokio::test]
async fn it_builds_its_index_on_the_first_search_and_stops_cleanly() {
    let (db, scratch) = (TestDatabase::new().await, tempfile::tempdir().unwrap());
    let secret = [("SERVICE_TOKEN_SECRET", "x".repeat(32))];
    let token =
        service_keys(&Source::from_iter(secret.clone())).unwrap().sign(&Grant::internal(), chrono::Duration::hours(1));
    let mut serve = program(&db, &["serve", "--port", "0"]);
    let mut server = serve.envs(secret).env("TMPDIR", scratch.path()).stdout(Stdio::piped()).spawn().unwrap();
    let banner = BufReader::new(server.stdout.take().unwrap()).lines().next_line().await.unwrap().unwrap();
    let api = Client::new(banner.rsplit(' ').next().unwrap(), token.unwrap());
    let folders = || scratch.path().read_dir().unwrap().count();

    api.get("/v1/products").await.ok();
    assert_eq!(folders(), 0);
    api.get("/v1/products?q=mug").await.ok();
    assert_eq!(folders(), 1);

    kill(Pid::from_raw(server.id().unwrap().try_into().unwrap()), Signal::SIGTERM).unwrap();
    assert!(server.wait().await.unwrap().success());
    assert_eq!(folders(), 0);
}
