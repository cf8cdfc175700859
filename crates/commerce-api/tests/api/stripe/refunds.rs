use std::collections::HashSet;

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};
use testkit::http::Response;

use super::{
    deliver,
    fake::{
        Fake,
        Mishap::{ErrorAfter, ErrorBefore, LoseRequest, LoseResponse, RateLimit},
    },
    ledger, open, open_with, pay, send_event, store_with_sizes, swap,
};
use crate::{
    payments::cancellation,
    shop::{Shop, each, refund, store, with},
};

/// Staff act on the order's refund at `index`.
pub async fn act(shop: &Shop, number: &str, index: usize, action: &str) -> Response {
    let id = shop.order(number).await["refunds"][index]["id"].take();
    shop.api.post(&format!("/v1/refunds/{}/{action}", id.as_str().unwrap()), json!({})).await
}

/// An order of 12.00 that was paid through Stripe and cancelled, with its refund not yet sent.
pub async fn owing(shop: &Shop, stripe: &Fake) -> (String, String) {
    let number = shop.buy_mugs(2, "card").await;
    let intent = pay(shop, stripe, &number).await;
    shop.carry_out(cancellation(&number)).await;
    stripe.account().posts.clear();
    (number, intent)
}

fn keys_used(stripe: &Fake) -> usize {
    stripe.account().posts.iter().collect::<HashSet<_>>().len()
}

/// Imports W300, three mugs for 18.00, as paid through Stripe.
pub async fn import_paid(shop: &Shop, stripe: &Fake, more: Value) {
    stripe.account().intents.push(json!({"id": "pi_old", "amount": 1800, "status": "succeeded"}));
    shop.import_order(with(json!({"payments": [{"method": "card", "amount": 1800, "reference": "pi_old"}]}), more))
        .await;
}

fn mugs_back(quantity: u32) -> Value {
    with(refund("W300"), json!({"lines": [{"sku": "MUG", "quantity": quantity}]}))
}

#[tokio::test]
async fn a_retry_after_an_unknown_outcome_refunds_once_with_the_same_key() {
    let (shop, stripe) = open().await;
    for mishap in [LoseResponse, LoseRequest, ErrorAfter, RateLimit] {
        let (number, intent) = owing(&shop, &stripe).await;
        stripe.account().mishaps.push_back(mishap);
        shop.finish_jobs().await;
        assert_eq!(ledger(&shop, &number, "refunds").await, json!([[1200, "approved"]]), "{mishap:?}");
        shop.hurry_jobs().await;
        assert_eq!(ledger(&shop, &number, "refunds").await, json!([[1200, "refunded"]]), "{mishap:?}");
        assert_eq!((keys_used(&stripe), stripe.account().paid_back(&intent)), (1, 1200));
    }
    assert_eq!(shop.events_of("refund.refunded").await.len(), 4);
}

#[tokio::test]
async fn once_the_key_has_lapsed_nothing_is_sent_until_the_list_has_been_read() {
    let (shop, stripe) = open().await;
    import_paid(&shop, &stripe, json!({})).await;
    shop.carry_out(mugs_back(1)).await;
    act(&shop, "W300", 0, "approve").await.ok();
    stripe.account().mishaps.push_back(LoseResponse);
    shop.finish_jobs().await;
    // Someone's refund from the dashboard pushes ours to the second page.
    let theirs =
        json!({"id": "re_theirs", "payment_intent": "pi_old", "amount": 1, "status": "succeeded", "metadata": {}});
    stripe.account().refunds.push(theirs);
    stripe.account().keys.clear();
    stripe.account().lists_are_down = true;
    shop.hurry_jobs().await;
    stripe.account().lists_are_down = false;
    shop.hurry_jobs().await;
    assert_eq!(ledger(&shop, "W300", "refunds").await, json!([[600, "refunded"]]));
    assert_eq!(stripe.account().posts.len(), 1);
}

#[tokio::test]
async fn a_key_that_replays_a_500_is_kept_until_stripe_forgets_it() {
    let (shop, stripe) = open().await;
    let (number, intent) = owing(&shop, &stripe).await;
    stripe.account().mishaps.push_back(ErrorBefore);
    shop.hurry_jobs().await;
    assert_eq!(ledger(&shop, &number, "refunds").await, json!([[1200, "approved"]]));
    stripe.account().keys.clear();
    shop.hurry_jobs().await;
    assert_eq!((keys_used(&stripe), stripe.account().paid_back(&intent)), (1, 1200));
}

#[tokio::test]
async fn staff_cannot_settle_a_refund_that_stripe_may_be_paying() {
    let (shop, stripe) = open().await;
    let (number, intent) = owing(&shop, &stripe).await;
    stripe.account().refunds_stay_pending = true;
    stripe.account().mishaps.push_back(LoseResponse);
    // Unsent, then unknown, then pending.
    for _ in 0..3 {
        for action in ["mark_paid", "mark_failed", "cancel", "retry_by_hand"] {
            assert_eq!(act(&shop, &number, 0, action).await.status, 409, "{action}");
        }
        assert_eq!(act(&shop, &number, 0, "retry").await.ok()["stripe_payment"], intent);
        shop.db.execute("UPDATE jobs SET run_at = now()").await;
        shop.finish_jobs().await;
    }
    assert_eq!(ledger(&shop, &number, "refunds").await, json!([[1200, "approved"]]));
    stripe.account().end_refund("re_0", "succeeded");
    deliver(&shop, &stripe).await;
    assert_eq!(ledger(&shop, &number, "refunds").await, json!([[1200, "refunded"]]));
    assert_eq!(keys_used(&stripe), 1);
}

#[tokio::test]
async fn a_refund_that_fails_late_is_retried_with_a_new_key_or_by_hand() {
    let (shop, stripe) = open().await;
    let (number, intent) = owing(&shop, &stripe).await;
    shop.finish_jobs().await;
    stripe.account().end_refund("re_0", "failed");
    shop.hurry_jobs().await;
    assert_eq!(ledger(&shop, &number, "refunds").await, json!([[1200, "failed"]]), "found with no webhook");

    tokio::join!(act(&shop, &number, 0, "retry"), act(&shop, &number, 0, "retry"));
    shop.finish_jobs().await;
    deliver(&shop, &stripe).await;
    assert_eq!(ledger(&shop, &number, "refunds").await, json!([[1200, "refunded"]]), "old news changes nothing");
    assert_eq!((keys_used(&stripe), stripe.account().paid_back(&intent)), (2, 1200));

    stripe.account().end_refund("re_1", "failed");
    deliver(&shop, &stripe).await;
    for _ in 0..2 {
        let taken = act(&shop, &number, 0, "retry_by_hand").await.ok();
        assert_eq!((&taken["status"], &taken["stripe_payment"]), (&json!("approved"), &Value::Null));
    }
    shop.hurry_jobs().await;
    assert_eq!(act(&shop, &number, 0, "mark_paid").await.ok()["status"], "refunded");
    assert_eq!((keys_used(&stripe), shop.events_of("refund.failed").await.len()), (2, 2));
}

#[tokio::test]
async fn retrying_a_failed_refund_after_a_second_one_pays_back_no_more_than_was_paid() {
    let (shop, stripe) = open().await;
    import_paid(&shop, &stripe, json!({})).await;
    shop.carry_out(mugs_back(2)).await;
    act(&shop, "W300", 0, "approve").await.ok();
    shop.finish_jobs().await;
    stripe.account().end_refund("re_0", "failed");
    deliver(&shop, &stripe).await;

    shop.draft(mugs_back(2)).await.problem(409, "too_many_units");
    shop.carry_out(refund("W300")).await;
    act(&shop, "W300", 1, "approve").await.ok();
    act(&shop, "W300", 0, "retry").await.ok();
    shop.finish_jobs().await;
    assert_eq!(ledger(&shop, "W300", "refunds").await, json!([[1200, "refunded"], [600, "refunded"]]));
    assert_eq!(stripe.account().paid_back("pi_old"), 1800);
}

#[tokio::test]
async fn each_payment_gets_its_own_part_and_what_stripe_did_not_take_is_paid_by_hand() {
    let (shop, stripe) = open_with(&store_with_sizes(), "0").await;
    let imported = json!({"status": "pending", "delivered_at": null, "payments": [{"method": "card", "amount": 1800}]});
    shop.import_order(imported).await;
    for _ in 0..2 {
        shop.carry_out(swap("W300", "MUG", "MUG-L")).await;
        pay(&shop, &stripe, "W300").await;
    }
    let outcome = shop.carry_out(cancellation("W300")).await["outcome"].take();
    shop.finish_jobs().await;

    let refunds = shop.order("W300").await["refunds"].take();
    assert_eq!(
        ledger(&shop, "W300", "refunds").await,
        json!([[300, "refunded"], [300, "refunded"], [1800, "approved"]])
    );
    assert_eq!(each(&refunds, "stripe_payment"), json!(["pi_0", "pi_1", null]));
    assert_eq!(outcome["refunds"], each(&refunds, "id"));
    assert_eq!(each(&json!(shop.events_of("refund.approved").await), "amount"), json!([300, 300, 1800]));
    assert_eq!(act(&shop, "W300", 2, "mark_paid").await.ok()["status"], "refunded");
}

#[tokio::test]
async fn an_imported_refund_uses_up_its_payment_and_a_refusal_is_a_failure() {
    let (shop, stripe) = open().await;
    let paid = ["pi_spent", "pi_unknown"].map(|intent| json!({"method": "card", "amount": 900, "reference": intent}));
    shop.import_order(json!({"payments": paid, "refunds": [{"amount": 900}]})).await;
    shop.carry_out(mugs_back(1)).await;
    assert_eq!(act(&shop, "W300", 1, "approve").await.ok()["stripe_payment"], "pi_unknown");
    shop.finish_jobs().await;
    assert_eq!(ledger(&shop, "W300", "refunds").await, json!([[900, "refunded"], [600, "failed"]]));
    assert_eq!(act(&shop, "W300", 1, "cancel").await.ok()["status"], "cancelled");
    assert!(stripe.account().refunds.is_empty());
}

#[tokio::test]
async fn money_that_an_exchange_carried_over_goes_back_to_the_first_order_s_payment() {
    let (shop, stripe) = open_with(&store_with_sizes(), "0").await;
    import_paid(&shop, &stripe, json!({})).await;
    let exchange = shop.carry_out(with(swap("W300", "MUG", "MUG-S"), json!({"kind": "exchange_items"}))).await;
    let path = format!("/v1/returns/{}/receive", exchange["outcome"]["return"].as_str().unwrap());
    let new_order = shop.api.post(&path, json!({})).await.ok()["new_order"].take();
    shop.carry_out(cancellation(new_order.as_str().unwrap())).await;
    shop.finish_jobs().await;
    assert_eq!(ledger(&shop, new_order.as_str().unwrap(), "refunds").await, json!([[400, "refunded"]]));
    assert_eq!(stripe.account().paid_back("pi_old"), 600);
}

/// The worker runs on its own here, so its jobs race the webhooks' and each other.
#[tokio::test]
async fn after_any_run_of_mishaps_the_ledger_agrees_with_stripe() {
    let (shop, stripe) = open_with(&store(), "8").await;
    let mut rng = StdRng::seed_from_u64(3);
    let mut orders: Vec<String> = Vec::new();
    for _ in 0..120 {
        let mishap = [LoseResponse, LoseRequest, ErrorAfter, ErrorBefore, RateLimit].choose(&mut rng).copied();
        stripe.account().mishaps.extend(mishap.filter(|_| rng.random_bool(0.1)));
        let (order, pick) = (orders.choose(&mut rng).cloned(), rng.random_range(0..1000));
        let one_of = |objects: &[Value], status: &str| {
            let ids: Vec<_> = objects.iter().filter(|it| it["status"] == status).map(|it| it["id"].clone()).collect();
            ids.get(pick % ids.len().max(1)).map(|id| id.as_str().unwrap().to_owned())
        };
        match (rng.random_range(0..9), order) {
            (0, _) | (_, None) => orders.push(shop.buy_mugs(rng.random_range(1..4), "card").await),
            (1 | 2, _) => {
                let mut account = stripe.account();
                one_of(&account.sessions, "open").map(|session| account.pay(&session));
            }
            (3, Some(order)) => {
                let draft = shop.draft(cancellation(&order)).await;
                if draft.status == 201 {
                    shop.decide(&draft.body, "confirm").await;
                }
            }
            (4, _) => {
                let mut account = stripe.account();
                if let Some(refund) = one_of(&account.refunds, "succeeded") {
                    account.end_refund(&refund, "failed");
                }
            }
            (5, Some(order)) if shop.order(&order).await["refunds"] != json!([]) => {
                drop(act(&shop, &order, 0, "retry").await)
            }
            (6, _) => stripe.account().keys.clear(),
            (7, _) => shop.hurry_jobs().await,
            _ => {
                let events: Vec<_> = stripe.account().outbox.sample(&mut rng, 3).cloned().collect();
                futures_util::future::join_all(events.iter().map(|event| send_event(&shop, event))).await;
            }
        }
    }
    shop.finish_jobs().await;
    stripe.account().mishaps.clear();
    stripe.account().keys.clear();
    shop.hurry_jobs().await;

    let totals = "SELECT (SELECT sum(amount) FROM payments WHERE reference LIKE 'pi\\_%') AS collected,
                         (SELECT sum(amount) FROM refunds WHERE status = 'refunded') AS refunded,
                         (SELECT count(*) FROM refunds WHERE status = 'approved') AS unsettled";
    let ours = shop.db.query_json(totals).await;
    let account = stripe.account();
    let collected: i64 = account.intents.iter().map(|intent| intent["amount"].as_i64().unwrap()).sum();
    let refunded: i64 = account.intents.iter().map(|intent| account.paid_back(intent["id"].as_str().unwrap())).sum();
    assert!(account.refunds.len() > 2, "the run is too tame");
    assert_eq!(ours, [json!({"collected": collected, "refunded": (refunded > 0).then_some(refunded), "unsettled": 0})]);
}
