//! Links that nobody pays, and refunds that Stripe never settles.

use chrono::{DateTime, Duration, Utc};
use serde_json::{Value, json};

use super::{
    deliver, link, open, open_with, pay,
    refunds::{import_paid, owing},
    store_with_sizes, swap,
};
use crate::shop::{Shop, each, with};

fn to_card(number: &str) -> Value {
    json!({"kind": "change_payment", "order": number, "method": "card"})
}

async fn hours_to_pay(shop: &Shop, number: &str) -> i64 {
    let order = shop.order(number).await;
    let due_at = order["payments"].as_array().unwrap().last().unwrap()["due_at"].as_str().unwrap();
    (due_at.parse::<DateTime<Utc>>().unwrap() - Utc::now() + Duration::minutes(30)).num_hours()
}

#[tokio::test]
async fn a_difference_has_a_day_and_then_a_new_link_on_request() {
    let (shop, stripe) = open_with(&store_with_sizes(), "0").await;
    import_paid(&shop, &stripe, json!({})).await;
    let exchange = shop.carry_out(with(swap("W300", "MUG", "MUG-L"), json!({"kind": "exchange_items"}))).await;
    let path = format!("/v1/returns/{}/receive", exchange["outcome"]["return"].as_str().unwrap());
    let new_order = shop.api.post(&path, json!({})).await.ok()["new_order"].take();
    let number = new_order.as_str().unwrap();
    assert_eq!(hours_to_pay(&shop, number).await, 24);
    let refusal = shop.draft(to_card(number)).await.problem(409, "nothing_to_change");
    assert!(refusal["detail"].as_str().unwrap().contains("already due"));

    shop.pass_due_dates("1 second").await;
    shop.carry_out(to_card(number)).await;
    let session = link(&shop, number).await;
    stripe.account().pay_slowly(&session);
    shop.pass_due_dates("1 second").await;
    shop.draft(to_card(number)).await.problem(409, "nothing_to_change");
    stripe.account().end_slow_payment(&session, false);
    deliver(&shop, &stripe).await;

    shop.carry_out(to_card(number)).await;
    pay(&shop, &stripe, number).await;
    assert_eq!(shop.order(number).await["due"], 0);
    assert_eq!(each(&json!(stripe.account().sessions), "amount_total"), json!([300, 300, 300]));
}

#[tokio::test]
async fn an_order_whose_gift_card_was_paid_back_expires_like_any_unpaid_one() {
    let (shop, _stripe) = open().await;
    let number = shop.buy_mugs(2, "gift").await;
    shop.carry_out(to_card(&number)).await;
    assert_eq!(hours_to_pay(&shop, &number).await, 1);
    shop.pass_due_dates("1 second").await;
    assert_eq!(shop.order(&number).await["status"], "cancelled");
    assert_eq!((&shop.stock("MUG").await["bj"], shop.gift_balance().await), (&json!(100), json!(1700)));
}

#[tokio::test]
async fn a_refund_that_is_unsettled_after_a_day_is_reported_once() {
    let (shop, stripe) = open().await;
    owing(&shop, &stripe).await;
    shop.finish_jobs().await;
    stripe.account().refunds_stay_pending = true;
    let (pending, _) = owing(&shop, &stripe).await;
    let (dead, _) = owing(&shop, &stripe).await;
    stripe.account().locked = true;
    shop.db.execute("UPDATE jobs SET attempts = 59 WHERE kind = 'stripe.refund' AND run_at <= now()").await;
    shop.finish_jobs().await;
    assert_eq!(each(&shop.api.get("/v1/jobs?status=dead").await.ok()["items"], "kind"), json!(["stripe.refund"]));
    stripe.account().locked = false;
    shop.hurry_jobs().await;
    assert!(shop.events_of("refund.stalled").await.is_empty());

    shop.db.execute("UPDATE stripe_refunds SET created_at = now() - interval '25 hours'").await;
    let twins =
        "INSERT INTO jobs (id, kind, payload, run_at) SELECT gen_random_uuid(), kind, payload, run_at FROM jobs";
    shop.db.execute(twins).await;
    shop.hurry_jobs().await;
    let events = shop.events_of("refund.stalled").await;
    assert_eq!(events.len(), 2);
    for number in [pending, dead] {
        let event = events.iter().find(|event| event["order"] == number).unwrap();
        let refund = shop.order(&number).await["refunds"][0].take();
        assert_eq!((&event["refund"], &event["amount"]), (&refund["id"], &json!(1200)));
        assert_eq!(refund["status"], "approved");
    }
}
