use serde_json::json;

use super::{WEBHOOK_SECRET, link, open, post_webhook, send_event, signature};
use crate::shop::Shop;

#[tokio::test]
async fn only_a_signed_event_counts_and_only_once() {
    let (shop, stripe) = open().await;
    let number = shop.buy_mugs(1, "card").await;
    let session = link(&shop, &number).await;
    stripe.account().pay(&session);
    let event = stripe.account().outbox[0].clone();
    let (body, now) = (event.to_string(), chrono::Utc::now().timestamp());
    for wrong in [String::new(), signature("whsec_other", now, &body), signature(WEBHOOK_SECRET, now - 400, &body)] {
        post_webhook(&shop, &wrong, &body).await.problem(401, "invalid_signature");
    }
    assert!(!shop.running.run_job().await.unwrap());
    post_webhook(&shop, "", &" ".repeat(512 * 1024 + 1)).await.problem(413, "body_too_large");

    tokio::join!(send_event(&shop, &event), send_event(&shop, &event));
    assert!(shop.running.run_job().await.unwrap() && !shop.running.run_job().await.unwrap());
    assert_eq!(shop.order(&number).await["due"], 0);
    post_webhook(&Shop::empty().await, &signature(WEBHOOK_SECRET, now, &body), &body).await.problem(409, "stripe_off");
}

#[tokio::test]
async fn an_event_s_own_account_of_the_object_is_not_believed() {
    let (shop, stripe) = open().await;
    let number = shop.buy_mugs(1, "card").await;
    link(&shop, &number).await;
    let mut session = stripe.account().sessions[0].clone();
    (session["status"], session["payment_status"]) = (json!("complete"), json!("paid"));
    let foreign = json!({"id": "re_9", "metadata": {"counterhand": uuid::Uuid::new_v4()}});
    let objects =
        [("checkout.session.completed", session), ("refund.failed", foreign), ("balance.available", json!({}))];
    let before = shop.snapshot().await;
    for (kind, object) in objects {
        send_event(&shop, &json!({"id": format!("evt_{kind}"), "type": kind, "data": {"object": object}})).await;
    }
    shop.finish_jobs().await;
    assert_eq!(shop.snapshot().await, before);
    assert_eq!(shop.api.get("/v1/jobs?status=failing").await.ok()["items"], json!([]));
}

#[tokio::test]
async fn a_refused_key_shows_in_the_jobs_without_the_key_and_nothing_is_lost() {
    let (shop, stripe) = open().await;
    stripe.account().locked = true;
    let number = shop.buy_mugs(1, "card").await;
    shop.finish_jobs().await;
    let job = shop.api.get("/v1/jobs?status=failing").await.ok()["items"][0].take();
    let error = job["last_error"].as_str().unwrap();
    assert!(error.contains("COUNTERHAND_STRIPE__SECRET_KEY") && !error.contains("sk_"), "{error}");

    stripe.account().locked = false;
    shop.api.post(&format!("/v1/jobs/{}/retry", job["id"].as_str().unwrap()), json!({})).await.ok();
    assert_eq!(link(&shop, &number).await, "cs_0");
}
