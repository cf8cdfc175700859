use serde_json::json;

use super::{
    deliver,
    fake::Mishap::{ErrorAfter, ErrorBefore, LoseRequest, LoseResponse, RateLimit},
    ledger, link, open, open_with, pay, store_with_sizes, swap,
};
use crate::{
    payments::cancellation,
    shop::{each, store},
};

#[tokio::test]
async fn the_worker_makes_a_link_and_a_payment_is_found_with_no_webhook() {
    let (shop, stripe) = open_with(&store(), "8").await;
    let number = shop.buy_mugs(2, "card").await;
    let ready = testkit::eventually("the link", async || shop.events_of("payment.link_ready").await.pop()).await;
    assert_eq!((&ready["order"], &ready["amount"]), (&json!(number), &json!(1200)));
    assert_eq!(ready["payment"], shop.order(&number).await["payments"][0]["id"]);
    let (session, asked) = (link(&shop, &number).await, stripe.account().sessions[0].clone());
    assert_eq!((&asked["amount_total"], &asked["currency"]), (&json!(1200), &json!("cny")));
    assert!(shop.order(&number).await["payments"][0]["due_at"].is_string());

    let intent = stripe.account().pay(&session);
    shop.hurry_jobs().await;
    let order = shop.order(&number).await;
    assert_eq!((&order["due"], &order["payments"][0]["reference"]), (&json!(0), &json!(intent)));
    deliver(&shop, &stripe).await;
    assert_eq!(shop.events_of("payment.collected").await.len(), 1);
    assert_eq!(shop.api.get("/v1/jobs").await.ok()["items"], json!([]));
}

#[tokio::test]
async fn whatever_befalls_the_request_there_is_one_page_and_one_key() {
    let (shop, stripe) = open().await;
    for (earlier, mishap) in [LoseResponse, LoseRequest, ErrorAfter, RateLimit].into_iter().enumerate() {
        stripe.account().posts.clear();
        stripe.account().mishaps.push_back(mishap);
        let number = shop.buy_mugs(1, "card").await;
        shop.hurry_jobs().await;
        assert_eq!(link(&shop, &number).await, format!("cs_{earlier}"), "{mishap:?}");
        let account = stripe.account();
        assert!(account.sessions.len() == earlier + 1 && account.posts.iter().all(|post| *post == account.posts[0]));
    }
}

#[tokio::test]
async fn an_unpaid_order_keeps_its_stock_until_its_link_has_expired() {
    let (shop, stripe) = open().await;
    let number = shop.buy_mugs(2, "card").await;
    link(&shop, &number).await;
    stripe.account().mishaps.push_back(LoseRequest);
    shop.pass_due_dates("1 second").await;
    assert_eq!((&shop.order(&number).await["status"], &shop.stock("MUG").await["bj"]), (&json!("pending"), &json!(98)));

    shop.hurry_jobs().await;
    deliver(&shop, &stripe).await;
    assert_eq!(stripe.account().sessions[0]["status"], "expired");
    let order = shop.order(&number).await;
    assert_eq!((&order["status"], &order["due"]), (&json!("cancelled"), &json!(0)));
    assert_eq!((&shop.stock("MUG").await["bj"], shop.events_of("order.expired").await.len()), (&json!(100), 1));
}

#[tokio::test]
async fn a_payment_at_the_last_moment_saves_the_order() {
    let (shop, stripe) = open().await;
    let number = shop.buy_mugs(2, "card").await;
    stripe.account().pay_before_expiry = true;
    shop.pass_due_dates("1 second").await;
    assert_eq!(ledger(&shop, &number, "payments").await, json!([[1200, "collected"]]));
    assert_eq!(shop.order(&number).await["status"], "pending");
}

#[tokio::test]
async fn a_slow_payment_is_waited_for_a_week_and_refunded_if_it_comes_later() {
    let (shop, stripe) = open().await;
    let mut orders = Vec::new();
    for _ in 0..3 {
        let number = shop.buy_mugs(1, "card").await;
        let session = link(&shop, &number).await;
        stripe.account().pay_slowly(&session);
        orders.push(number);
    }
    let statuses = async || {
        let orders = futures_util::future::join_all(orders.iter().map(|number| shop.order(number))).await;
        each(&json!(orders), "status")
    };
    shop.pass_due_dates("6 days").await;
    stripe.account().end_slow_payment("cs_0", true);
    stripe.account().end_slow_payment("cs_1", false);
    shop.hurry_jobs().await;
    assert_eq!(statuses().await, json!(["pending", "cancelled", "pending"]));
    shop.pass_due_dates("8 days").await;
    assert_eq!(statuses().await, json!(["pending", "cancelled", "cancelled"]));

    stripe.account().end_slow_payment("cs_2", true);
    shop.hurry_jobs().await;
    deliver(&shop, &stripe).await;
    assert_eq!(ledger(&shop, &orders[2], "payments").await, json!([[600, "collected"]]));
    assert_eq!(ledger(&shop, &orders[2], "refunds").await, json!([[600, "refunded"]]));
    assert_eq!(shop.stock("MUG").await["bj"], 99);
    assert_eq!(stripe.account().refunds.len(), 1);
    assert_eq!(stripe.account().paid_back("pi_2"), 600);
}

#[tokio::test]
async fn money_for_a_charge_that_was_voided_or_settled_otherwise_goes_back() {
    let (shop, stripe) = open().await;
    let (cancelled, paid_in_cash) = (shop.buy_mugs(1, "card").await, shop.buy_mugs(2, "card").await);
    let sessions = [link(&shop, &cancelled).await, link(&shop, &paid_in_cash).await];
    shop.carry_out(cancellation(&cancelled)).await;
    shop.collect(&paid_in_cash, json!({"amount": 1200})).await.ok();
    for session in sessions {
        stripe.account().pay(&session);
    }
    deliver(&shop, &stripe).await;
    assert_eq!(ledger(&shop, &cancelled, "refunds").await, json!([[600, "refunded"]]));
    assert_eq!(ledger(&shop, &paid_in_cash, "payments").await, json!([[1200, "collected"], [1200, "collected"]]));
    let account = stripe.account();
    assert_eq!((account.paid_back("pi_0"), account.paid_back("pi_1")), (600, 1200));
}

#[tokio::test]
async fn a_change_in_what_is_due_replaces_the_link() {
    let (shop, stripe) = open_with(&store_with_sizes(), "0").await;
    let number = shop.buy_mugs(2, "card").await;
    link(&shop, &number).await;
    shop.carry_out(swap(&number, "MUG", "MUG-L")).await;
    let second = link(&shop, &number).await;
    let stale = stripe.account().pay(&second);
    shop.carry_out(swap(&number, "MUG", "MUG-S")).await;
    link(&shop, &number).await;

    let sessions = json!(stripe.account().sessions);
    assert_eq!(each(&sessions, "amount_total"), json!([1200, 1500, 1300]));
    assert_eq!(each(&sessions, "status"), json!(["expired", "complete", "open"]));
    assert_eq!((&shop.order(&number).await["due"], stripe.account().paid_back(&stale)), (&json!(1300), 1500));
    // Money that went straight back does not count as having paid for the order.
    shop.pass_due_dates("1 second").await;
    assert_eq!(shop.order(&number).await["status"], "cancelled");
}

#[tokio::test]
async fn a_paid_order_that_owes_a_difference_goes_to_staff() {
    let (shop, stripe) = open_with(&store_with_sizes(), "0").await;
    let number = shop.buy_mugs(1, "card").await;
    pay(&shop, &stripe, &number).await;
    shop.carry_out(swap(&number, "MUG", "MUG-L")).await;
    shop.pass_due_dates("1 second").await;
    deliver(&shop, &stripe).await;

    let order = shop.order(&number).await;
    assert_eq!((&order["status"], &order["due"]), (&json!("pending"), &json!(300)));
    assert!(order["payments"][1]["url"].is_null() && stripe.account().sessions[1]["status"] == "expired");
    assert_eq!(each(&json!(shop.events_of("payment.overdue").await), "amount"), json!([300]));
    assert_eq!(shop.collect(&number, json!({"amount": 300})).await.ok()["due"], 0);
}

#[tokio::test]
async fn a_customer_who_never_got_a_link_goes_to_staff() {
    let mut store = store();
    store["products"][0]["variants"][0]["price"] = json!(30);
    let (shop, stripe) = open_with(&store, "0").await;
    let too_small = shop.buy_mugs(1, "card").await;
    shop.finish_jobs().await;
    assert_eq!(shop.events_of("payment.overdue").await.len(), 1);
    stripe.account().mishaps.push_back(ErrorBefore);
    let stuck = shop.buy_mugs(2, "card").await;
    shop.hurry_jobs().await;
    shop.pass_due_dates("1 second").await;
    assert_eq!(each(&json!(shop.events_of("payment.overdue").await), "order"), json!([too_small, stuck]));
    assert_eq!(shop.stock("MUG").await["bj"], 97);
}

#[tokio::test]
async fn amounts_reach_stripe_in_its_own_units_or_are_left_to_staff() {
    for (currency, sent, refunded) in
        [("JPY", vec![600], "refunded"), ("ISK", vec![60_000], "refunded"), ("KWD", vec![], "approved")]
    {
        let mut store = store();
        store["currency"] = json!(currency);
        let (shop, stripe) = open_with(&store, "0").await;
        let number = shop.buy_mugs(1, "card").await;
        if sent.is_empty() {
            shop.collect(&number, json!({"amount": 600, "reference": "pi_elsewhere"})).await.ok();
        } else {
            pay(&shop, &stripe, &number).await;
        }
        shop.carry_out(cancellation(&number)).await;
        shop.finish_jobs().await;
        assert_eq!(ledger(&shop, &number, "refunds").await, json!([[600, refunded]]));
        let account = stripe.account();
        assert_eq!(each(&json!(account.sessions), "amount_total"), json!(sent));
        assert_eq!(each(&json!(account.refunds), "amount"), json!(sent));
    }
}
