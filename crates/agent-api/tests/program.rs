//! The `agent-api` binary by itself. `tests/system` drives the service beside the Commerce API.

use std::process::Stdio;

use agent_api::CustomerTokens;
use platform::settings::Source;
use serde_json::json;
use testkit::{database::TestDatabase, http::Client};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

#[tokio::test]
async fn it_serves_its_pages_and_apologises_while_the_commerce_api_is_down() {
    let database = TestDatabase::new().await;
    let commerce = tokio::net::TcpSocket::new_v4().unwrap();
    commerce.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let settings = [
        ("DATABASE_URL", database.url().to_owned()),
        ("COMMERCE_URL", format!("http://{}", commerce.local_addr().unwrap())),
        ("SERVICE_TOKEN_SECRET", "s".repeat(32)),
        ("CUSTOMER_JWT_SECRET", "c".repeat(32)),
    ];
    let mut serve = Command::new(env!("CARGO_BIN_EXE_agent-api"));
    serve.args(["serve", "--port", "0"]).env_clear().kill_on_drop(true);
    let refused = serve.envs(settings[..3].iter().cloned()).output().await.unwrap();
    assert!(String::from_utf8_lossy(&refused.stderr).contains("CUSTOMER_JWT_SECRET"));

    let mut server = serve.envs(settings.clone()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let banner = BufReader::new(server.stdout.take().unwrap()).lines().next_line().await.unwrap().unwrap();
    let tokens = CustomerTokens::new(&Source::from_iter(settings)).unwrap();
    let token = tokens.sign(&"c1".parse().unwrap(), chrono::Duration::hours(1)).unwrap();
    let api = Client::new(banner.rsplit(' ').next().unwrap(), token);
    assert_eq!([api.get("/readyz").await.status, api.get("/").await.status, api.get("/desk").await.status], [200; 3]);

    let id = api.post("/v1/conversations", json!({})).await.ok()["id"].take();
    let messages = format!("/v1/conversations/{}/messages", id.as_str().unwrap());
    api.post(&messages, json!({"text": "any kettles", "client_id": "1"})).await.ok();
    let reply = testkit::eventually("a reply", async || api.get(&messages).await.ok()["items"].get(1).cloned()).await;
    assert_eq!((&reply["intent"], &reply["offer_handoff"]), (&json!("apology"), &json!(true)));
}
