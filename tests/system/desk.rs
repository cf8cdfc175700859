//! Signing in to the desk, and its live views.

use agent_api::{Accounts, Role};

use crate::support::*;

async fn sign_in(page: &Client, name: &str, password: &str) -> testkit::http::Response {
    let request = page.request(Method::POST, "/v1/desk/session").header("x-requested-with", "counterhand");
    page.send(request.json(&json!({"name": name, "password": password}))).await
}

async fn with_ann() -> (Shop, Client) {
    let shop = Shop::start().await;
    let accounts = Accounts::open(&shop.source).await.unwrap();
    accounts.set_password(&accounts.ensure("Ann", Some(Role::Agent)).await.unwrap(), "correct horse").await.unwrap();
    let page = Client::new(shop.agent.url(), "");
    (shop, page)
}

#[tokio::test]
async fn a_session_cookie_is_private_needs_the_page_s_header_and_ends_on_signing_out() {
    let (shop, page) = with_ann().await;
    let signed_in = sign_in(&page, " ann", "correct horse").await;
    let cookie = signed_in.headers["set-cookie"].to_str().unwrap().to_owned();
    assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite=Strict"), "{cookie}");
    assert_eq!(signed_in.ok()["name"], "Ann");

    let with_cookie =
        |method, path: &str| page.request(method, path).header("cookie", cookie.split(';').next().unwrap());
    let claim = format!("{}/claim", shop.chat().await.hand_off().await);
    page.send(with_cookie(Method::POST, &claim)).await.problem(403, "csrf");
    page.send(with_cookie(Method::POST, &claim).header("x-requested-with", "counterhand")).await.ok();
    page.send(with_cookie(Method::DELETE, "/v1/desk/session").header("x-requested-with", "counterhand")).await.ok();
    page.send(with_cookie(Method::GET, "/v1/desk/session")).await.problem(401, "signed_out");
}

#[tokio::test]
async fn wrong_logins_all_look_alike_and_are_throttled() {
    let (shop, page) = with_ann().await;
    shop.staff("TokenOnly").await;
    for (name, password) in [("Nobody", "correct horse"), ("TokenOnly", "")].into_iter().chain([("ANN", "guess"); 10]) {
        sign_in(&page, name, password).await.problem(401, "wrong_login");
    }
    sign_in(&page, "Ann", "guess").await.problem(429, "rate_limited");
}

#[tokio::test]
async fn the_queue_and_the_transcript_are_live() {
    let shop = Shop::start().await;
    let (chat, ann) = (shop.chat().await, shop.staff("Ann").await);
    let mut queue = Events::open(ann.request(Method::GET, "/v1/desk/events")).await;
    queue.next_named("queue").await;
    let ticket = chat.hand_off().await;
    queue.next_named("queue").await;
    ann.post(&format!("{ticket}/claim"), json!({})).await.ok();

    let mut transcript =
        Events::open(ann.request(Method::GET, &format!("{ticket}/events")).header("last-event-id", 2)).await;
    chat.send("在吗").await;
    assert_eq!(transcript.next().await.data["text"], "在吗");
    assert_eq!(items(ann.get(&format!("{ticket}/messages")).await.ok()), chat.messages().await);
    assert_eq!(ann.get(&ticket).await.ok()["conversation"]["ticket"]["assignee"], "Ann");
}
