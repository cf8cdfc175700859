//! Staff settle by hand what Stripe may have settled too.

use serde_json::{Value, json};

use super::{
    deliver, ledger, link, open, open_with,
    refunds::{act, owing},
    store_with_sizes, swap,
};

#[tokio::test]
async fn a_link_s_payment_is_counted_once_however_staff_name_it() {
    let (shop, stripe) = open().await;
    for (stripe_is_down, reference, refusal) in [
        (false, Some("intent"), None),
        (true, Some("intent"), None),
        (false, None, Some("already_collected")),
        (false, Some("ch_same"), Some("already_collected")),
        (true, None, Some("reference_needed")),
        (true, Some("ch_same"), Some("reference_needed")),
    ] {
        let number = shop.buy_mugs(1, "card").await;
        let session = link(&shop, &number).await;
        let intent = stripe.account().pay(&session);
        stripe.account().locked = stripe_is_down;
        let reference = reference.map(|text| text.replace("intent", &intent));
        let answer = shop.collect(&number, json!({"amount": 600, "reference": reference})).await;
        match refusal {
            Some(code) => answer.problem(409, code),
            None => answer.ok(),
        };
        stripe.account().locked = false;
        deliver(&shop, &stripe).await;
        assert_eq!(ledger(&shop, &number, "payments").await, json!([[600, "collected"]]));
        assert_eq!(shop.order(&number).await["payments"][0]["reference"], intent);
    }
    assert!(stripe.account().refunds.is_empty());
}

#[tokio::test]
async fn a_payment_that_is_under_way_or_was_sent_back_is_not_counted_again() {
    let (shop, stripe) = open_with(&store_with_sizes(), "0").await;
    let slow = shop.buy_mugs(1, "card").await;
    let session = link(&shop, &slow).await;
    let intent = stripe.account().pay_slowly(&session);
    shop.collect(&slow, json!({"amount": 600})).await.problem(409, "reference_needed");
    shop.collect(&slow, json!({"amount": 600, "reference": intent})).await.ok();
    stripe.account().end_slow_payment(&session, true);
    deliver(&shop, &stripe).await;
    assert_eq!(ledger(&shop, &slow, "payments").await, json!([[600, "collected"]]));
    assert!(stripe.account().refunds.is_empty());

    let changed = shop.buy_mugs(1, "card").await;
    let session = link(&shop, &changed).await;
    let stale = stripe.account().pay(&session);
    shop.carry_out(swap(&changed, "MUG", "MUG-S")).await;
    let due = shop.order(&changed).await["payments"][0]["id"].take();
    let path = format!("/v1/orders/{changed}/payments/{}/collect", due.as_str().unwrap());
    shop.api.post(&path, json!({"amount": 400, "reference": stale})).await.problem(409, "reference_used");
    shop.api.post(&path, json!({"amount": 400})).await.problem(409, "reference_needed");
    assert_eq!(shop.api.post(&path, json!({"amount": 400, "reference": "till 7"})).await.ok()["due"], 0);
}

#[tokio::test]
async fn money_that_went_back_another_way_is_not_paid_by_hand() {
    let (shop, stripe) = open().await;
    let (number, intent) = owing(&shop, &stripe).await;
    let theirs = json!({"id": "re_theirs", "payment_intent": intent, "amount": 1200, "status": "succeeded"});
    stripe.account().refunds.push(theirs);
    shop.finish_jobs().await;
    assert_eq!(shop.order(&number).await["refunds"][0]["failure"], "charge_already_refunded");
    act(&shop, &number, 0, "retry_by_hand").await.problem(409, "may_be_paid_already");

    let (number, _) = owing(&shop, &stripe).await;
    shop.finish_jobs().await;
    stripe.account().end_refund("re_1", "failed");
    stripe.account().refunds[1]["failure_reason"] = json!("charge_for_pending_refund_disputed");
    deliver(&shop, &stripe).await;
    act(&shop, &number, 0, "retry_by_hand").await.problem(409, "may_be_paid_already");
    assert_eq!(act(&shop, &number, 0, "retry").await.ok()["failure"], Value::Null);
    shop.finish_jobs().await;
    stripe.account().end_refund("re_2", "failed");
    deliver(&shop, &stripe).await;
    assert_eq!(shop.order(&number).await["refunds"][0]["failure"], "expired_or_canceled_card");
    assert_eq!(act(&shop, &number, 0, "retry_by_hand").await.ok()["status"], "approved");
}
