//! Paying with no provider set up: by hand, and by gift card.

use chrono::{DateTime, Duration, Utc};
use futures_util::future::join_all;
use serde_json::{Value, json};
use testkit::http::Response;

use crate::shop::{Shop, each, purchase, with};

pub fn cancellation(order: &str) -> Value {
    json!({"kind": "cancel_order", "order": order, "reason": "Not needed"})
}

impl Shop {
    /// Ada buys mugs at 6.00 each. Gives the order's number.
    pub async fn buy_mugs(&self, quantity: u32, method: &str) -> String {
        let draft = self.carry_out(with(purchase("bj", "MUG", quantity), json!({"method": method}))).await;
        draft["outcome"]["order"].as_str().unwrap().to_owned()
    }

    /// Marks the last payment of one of Ada's orders collected.
    pub async fn collect(&self, number: &str, body: Value) -> Response {
        let order = self.order(number).await;
        let payment = order["payments"].as_array().unwrap().last().unwrap()["id"].as_str().unwrap();
        self.api.post(&format!("/v1/orders/{number}/payments/{payment}/collect"), body).await
    }

    /// The `data` of each event of this type.
    pub async fn events_of(&self, kind: &str) -> Vec<Value> {
        let events = self.api.get("/v1/events?limit=200").await.ok()["items"].take();
        events.as_array().unwrap().iter().filter(|event| event["type"] == kind).map(|it| it["data"].clone()).collect()
    }

    pub async fn pass_due_dates(&self, by: &str) {
        self.finish_jobs().await;
        self.db
            .execute(&format!("UPDATE payments SET due_at = now() - interval '{by}' WHERE due_at IS NOT NULL"))
            .await;
        self.hurry_jobs().await;
    }
}

#[tokio::test]
async fn a_manual_payment_is_due_until_staff_collect_exactly_that() {
    let shop = Shop::open().await;
    let number = shop.buy_mugs(2, "card").await;
    shop.hurry_jobs().await;
    let payment = shop.order(&number).await["payments"][0].take();
    assert_eq!((&payment["status"], &payment["url"]), (&json!("due"), &Value::Null));
    let due_in = payment["due_at"].as_str().unwrap().parse::<DateTime<Utc>>().unwrap() - Utc::now();
    assert!((Duration::hours(71)..Duration::hours(72)).contains(&due_in));

    shop.collect(&number, json!({"amount": 600})).await.problem(409, "amount_differs");
    let received = json!({"amount": 1200, "reference": "bank 7"});
    for answer in join_all((0..3).map(|_| shop.collect(&number, received.clone()))).await {
        let order = answer.ok();
        assert_eq!((&order["due"], &order["payments"][0]["reference"]), (&json!(0), &json!("bank 7")));
    }
    shop.collect(&number, json!({"amount": 1200, "reference": "bank 8"})).await.problem(409, "already_collected");
    let events = shop.events_of("payment.collected").await;
    assert_eq!((events.len(), &events[0]["amount"], &events[0]["by"]), (1, &json!(1200), &json!("internal")));

    shop.carry_out(cancellation(&number)).await;
    shop.pass_due_dates("1 second").await;
    assert_eq!(each(&shop.order(&number).await["refunds"], "status"), json!(["approved"]));
    assert!(shop.events_of("payment.overdue").await.is_empty());
}

#[tokio::test]
async fn an_overdue_manual_payment_is_reported_once_and_cancels_nothing() {
    let shop = Shop::open().await;
    let (unpaid, cancelled) = (shop.buy_mugs(2, "manual").await, shop.buy_mugs(1, "card").await);
    shop.carry_out(cancellation(&cancelled)).await;
    let twins =
        "INSERT INTO jobs (id, kind, payload, run_at) SELECT gen_random_uuid(), kind, payload, run_at FROM jobs";
    shop.db.execute(twins).await;
    shop.pass_due_dates("1 second").await;

    let events = shop.events_of("payment.overdue").await;
    assert_eq!((events.len(), &events[0]["order"], &events[0]["amount"]), (1, &json!(unpaid), &json!(1200)));
    assert_eq!((&shop.order(&unpaid).await["status"], &shop.stock("MUG").await["bj"]), (&json!("pending"), &json!(98)));
    assert_eq!(shop.collect(&unpaid, json!({"amount": 1200})).await.ok()["due"], 0);
}

#[tokio::test]
async fn a_gift_card_is_debited_on_confirmation_and_credited_once() {
    let shop = Shop::open().await;
    let number = shop.buy_mugs(2, "gift").await;
    assert_eq!((shop.gift_balance().await, &shop.order(&number).await["due"]), (json!(500), &json!(0)));
    let (first, rival) = (shop.draft(cancellation(&number)).await.ok(), shop.draft(cancellation(&number)).await.ok());
    join_all([&first, &rival, &first, &rival].map(|draft| shop.decide(draft, "confirm"))).await;
    shop.hurry_jobs().await;
    assert_eq!(shop.gift_balance().await, 1700);
    assert_eq!(each(&shop.order(&number).await["refunds"], "status"), json!(["refunded"]));
}
