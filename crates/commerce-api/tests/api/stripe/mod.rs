//! A shop that takes payments through the fake Stripe. Its jobs run only when a test steps them.

mod by_hand;
mod checkout;
mod fake;
mod lapses;
mod refunds;
mod webhooks;

use aws_lc_rs::hmac;
use serde_json::{Value, json};
use testkit::http::{Client, Method, Response};

use self::fake::Fake;
use crate::shop::{Shop, store};

const WEBHOOK_SECRET: &str = "whsec_made_up";

async fn open() -> (Shop, Fake) {
    open_with(&store(), "0").await
}

async fn open_with(store: &Value, concurrency: &str) -> (Shop, Fake) {
    let stripe = Fake::start();
    let shop = Shop::with_settings(&[
        ("COUNTERHAND_STRIPE__SECRET_KEY", fake::KEY),
        ("COUNTERHAND_STRIPE__WEBHOOK_SECRET", WEBHOOK_SECRET),
        ("COUNTERHAND_STRIPE__SUCCESS_URL", "https://shop.example/thanks"),
        ("COUNTERHAND_STRIPE__BASE_URL", &stripe.url),
        ("COUNTERHAND_JOBS__CONCURRENCY", concurrency),
    ])
    .await;
    shop.import(store).await;
    (shop, stripe)
}

fn signature(secret: &str, at: i64, body: &str) -> String {
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), format!("{at}.{body}").as_bytes());
    format!("t={at},v1={}", hex::encode(tag))
}

async fn post_webhook(shop: &Shop, signature: &str, body: &str) -> Response {
    let stripe = Client::new(shop.running.url(), "");
    let request = stripe.request(Method::POST, "/v1/stripe/webhook").header("Stripe-Signature", signature);
    stripe.send(request.body(body.to_owned())).await
}

async fn send_event(shop: &Shop, event: &Value) {
    let body = format!("{event:#}");
    post_webhook(shop, &signature(WEBHOOK_SECRET, chrono::Utc::now().timestamp(), &body), &body).await.ok();
}

/// Delivers the waiting webhooks as badly as Stripe may: newest first, and each twice.
async fn deliver(shop: &Shop, stripe: &Fake) {
    let events = std::mem::take(&mut stripe.account().outbox);
    for event in events.iter().rev().chain(&events) {
        send_event(shop, event).await;
        shop.finish_jobs().await;
    }
}

/// The session whose page the order shows, once the jobs have run.
async fn link(shop: &Shop, number: &str) -> String {
    shop.finish_jobs().await;
    let order = shop.order(number).await;
    let urls: Vec<_> = order["payments"].as_array().unwrap().iter().filter_map(|it| it["url"].as_str()).collect();
    assert_eq!(urls.len(), 1, "{order:#}");
    urls[0].strip_prefix("https://checkout.example/").unwrap().to_owned()
}

/// Pays what is due on the order. Gives the payment intent.
async fn pay(shop: &Shop, stripe: &Fake, number: &str) -> String {
    let session = link(shop, number).await;
    let intent = stripe.account().pay(&session);
    deliver(shop, stripe).await;
    intent
}

/// The amount and status of each of the order's `payments` or `refunds`.
async fn ledger(shop: &Shop, number: &str, part: &str) -> Value {
    let order = shop.order(number).await;
    order[part].as_array().unwrap().iter().map(|entry| json!([entry["amount"], entry["status"]])).collect()
}

/// The store, where a mug also comes large for 9.00 and small for 4.00.
fn store_with_sizes() -> Value {
    let mut store = store();
    let sizes =
        [("MUG-L", 900), ("MUG-S", 400)].map(|(sku, price)| json!({"sku": sku, "price": price, "stock": {"bj": 9}}));
    store["products"][0]["variants"].as_array_mut().unwrap().extend(sizes);
    store
}

fn swap(number: &str, sku: &str, new_sku: &str) -> Value {
    json!({"kind": "change_items", "order": number, "lines": [{"sku": sku, "quantity": 1, "new_sku": new_sku}]})
}
