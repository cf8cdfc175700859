//! What staff do with refunds, and the credits that they give.

use contract::access::{Customers, Scope};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::{
    after_sales::{money, rows, text, units},
    shop::{Shop, refund, with},
};

async fn ask(shop: &Shop, request: Value) -> Value {
    shop.carry_out(request).await["outcome"]["refunds"][0].take()
}

fn credit(kind: &str, amount: Option<i64>) -> Value {
    json!({"id": Uuid::new_v4(), "kind": kind, "amount": amount, "note": "Sorry"})
}

#[tokio::test]
async fn a_refund_goes_through_every_step_and_each_is_announced_once() {
    let shop = Shop::open().await;
    let id = ask(&shop, refund("W100")).await;
    shop.act("refunds", &id, "mark_paid").await.problem(409, "wrong_refund_status");
    let mut expected = vec!["refund.pending_review".to_owned()];
    for (action, status) in [
        ("hand_off", "handed_off"),
        ("approve", "approved"),
        ("mark_failed", "failed"),
        ("retry", "approved"),
        ("mark_paid", "refunded"),
    ] {
        let refund = shop.act_once("refunds", &id, action).await;
        assert_eq!(shop.api.get(&format!("/v1/refunds?status={status}")).await.ok()["items"], json!([refund]));
        expected.push(format!("refund.{status}"));
    }
    for action in ["mark_failed", "cancel", "reject"] {
        assert_eq!(
            shop.act("refunds", &id, action).await.problem(409, "wrong_refund_status")["refund_status"],
            "refunded"
        );
    }
    let news = shop.news().await;
    assert_eq!(rows(&news, "type"), expected);
    assert_eq!(
        news[5]["data"],
        json!({"order": "W100", "refund": id, "amount": 1100, "currency": "CNY", "by": "internal", "noted": true})
    );
}

#[tokio::test]
async fn a_request_to_two_methods_is_decided_whole_and_paid_apart() {
    let payments = json!([{"method": "gift", "amount": 500}, {"method": "card", "amount": 1300}]);
    let shop = Shop::with_tees(json!({"payments": payments})).await;
    let withdraw = |id: &Value| json!({"kind": "withdraw_refund", "refund": id});
    assert_eq!(shop.carry_out_once(withdraw(&ask(&shop, refund("W300")).await)).await["total"], 1800);
    let id = ask(&shop, refund("W300")).await;
    shop.api
        .post(&format!("/v1/refunds/{}/reject", text(&id)), json!({"note": " "}))
        .await
        .problem(422, "invalid_input");
    assert_eq!(shop.act_once("refunds", &id, "reject").await["note"], "Sam's note");
    shop.act_once("refunds", &ask(&shop, refund("W300")).await, "cancel").await;
    let id = ask(&shop, refund("W300")).await;
    shop.act_once("refunds", &id, "approve").await;

    let statuses = ["cancelled", "cancelled", "rejected", "rejected", "cancelled", "cancelled", "refunded", "approved"];
    assert_eq!(rows(&shop.order("W300").await["refunds"], "status"), statuses);
    assert_eq!(shop.gift_balance().await, 2200);
    shop.draft(withdraw(&id)).await.problem(409, "wrong_refund_status");
}

#[tokio::test]
async fn of_an_approval_a_rejection_and_a_withdrawal_one_wins() {
    let shop = Shop::with_tees(json!({"payments": [{"method": "gift", "amount": 1800}]})).await;
    let mut balance = 1700;
    for _ in 0..3 {
        let id = ask(&shop, units("refund", "W300", "M", 1)).await;
        let draft = shop.draft(json!({"kind": "withdraw_refund", "refund": id})).await.ok();
        let (approved, rejected, withdrawn) = tokio::join!(
            shop.act("refunds", &id, "approve"),
            shop.act("refunds", &id, "reject"),
            shop.decide(&draft, "confirm")
        );
        assert_eq!(approved.status + rejected.status + withdrawn.status, 200 + 409 + 409);
        balance += if approved.status == 200 { 600 } else { 0 };
        assert_eq!(shop.gift_balance().await, balance);
    }
}

#[tokio::test]
async fn retrying_a_failed_refund_after_a_second_was_asked_for_pays_no_more_than_was_collected() {
    let shop = Shop::with_tees(json!({})).await;
    let first = ask(&shop, units("refund", "W300", "M", 2)).await;
    for action in ["approve", "mark_failed"] {
        shop.act("refunds", &first, action).await.ok();
    }
    shop.draft(units("refund", "W300", "M", 2)).await.problem(409, "too_many_units");
    let second = ask(&shop, refund("W300")).await;
    shop.act("refunds", &first, "retry").await.ok();
    assert_eq!(money(&shop.order("W300").await["refunds"]), ["card 1200 approved", "card 600 pending_review"]);

    // Once it is given up, its money can be asked for again, and it can no longer be tried.
    for (id, action) in [(&second, "approve"), (&first, "mark_failed"), (&first, "cancel")] {
        shop.act("refunds", id, action).await.ok();
    }
    assert_eq!(shop.carry_out(refund("W300")).await["total"], 1200);
    shop.act("refunds", &first, "retry").await.problem(409, "wrong_refund_status");
}

#[tokio::test]
async fn credits_stay_within_what_was_collected_and_are_given_once() {
    let shop = Shop::open().await;
    let (path, shipping) = ("/v1/orders/W100/credits", credit("shipping", None));
    assert_eq!(
        rows(&shop.manage_once(path, shipping.clone()).await["refunds"], "amount status note"),
        ["200 approved Sorry"]
    );
    shop.api.post(path, credit("shipping", None)).await.problem(409, "refund_exceeds_paid");
    shop.api
        .post(path, with(shipping, json!({"kind": "goodwill", "amount": 200})))
        .await
        .problem(409, "credit_id_taken");
    assert_eq!(
        shop.api.post(path, credit("goodwill", Some(901))).await.problem(409, "refund_exceeds_paid")["refundable"],
        900
    );
    for amount in [None, Some(0), Some(-5)] {
        shop.api.post(path, credit("goodwill", amount)).await.problem(422, "invalid_input");
    }
    shop.manage_once(path, credit("goodwill", Some(100))).await;

    let lines = json!([{"sku": "MUG", "quantity": 1}, {"sku": "WRAP", "quantity": 1}]);
    let rest = shop.carry_out(json!({"kind": "return_items", "order": "W100", "lines": lines})).await;
    assert_eq!((&rest["total"], &rest["shipping"]), (&json!(800), &json!(0)));
    shop.api.post(path, credit("goodwill", Some(1))).await.problem(409, "refund_exceeds_paid");

    shop.import_order(json!({"external": true, "refunds": [{"amount": 100, "status": "approved"}]})).await;
    shop.api.post("/v1/orders/W300/credits", credit("goodwill", Some(1))).await.problem(409, "external_order");
    shop.act("refunds", &shop.order("W300").await["refunds"][0]["id"], "mark_paid")
        .await
        .problem(409, "external_order");
}

#[tokio::test]
async fn refunds_are_listed_in_pages_to_those_who_may_see_them() {
    let refund_on = |day: u32| json!({"amount": day, "created_at": format!("2026-12-{day}")});
    let shop = Shop::with_tees(json!({"refunds": [refund_on(22), refund_on(21), refund_on(23)]})).await;
    for (path, expected) in
        [("/v1/customers/ada/refunds?", ["23", "22", "21"]), ("/v1/refunds?status=refunded&", ["21", "22", "23"])]
    {
        let first = shop.api.get(&format!("{path}limit=2")).await.ok();
        let rest = shop.api.get(&format!("{path}after={}", text(&first["next"]))).await.ok();
        assert_eq!([rows(&first["items"], "amount"), rows(&rest["items"], "amount")].concat(), expected);
    }
    let (id, sent) = (ask(&shop, refund("W100")).await, shop.carry_out(units("return_items", "W300", "M", 1)).await);
    let one = format!("/v1/refunds/{}", text(&id));
    assert_eq!(shop.api.get("/v1/refunds").await.ok()["items"], json!([shop.api.get(&one).await.ok()]));

    let bo = shop.client(Customers::Only("bo".parse().unwrap()), &[Scope::Read, Scope::Manage]);
    for path in ["/v1/refunds", "/v1/returns?status=open", "/v1/customers/bo/refunds"] {
        assert_eq!(bo.get(path).await.ok()["items"], json!([]));
    }
    bo.get(&one).await.problem(404, "refund_not_found");
    bo.get(&format!("/v1/returns/{}", text(&sent["outcome"]["return"]))).await.problem(404, "return_not_found");
}

#[tokio::test]
async fn giving_up_the_refund_of_a_changed_payment_voids_the_new_charge() {
    let shop = Shop::with_tees(json!({"status": "pending", "delivered_at": null})).await;
    let id = ask(&shop, json!({"kind": "change_payment", "order": "W300", "method": "manual"})).await;
    shop.act("refunds", &id, "mark_failed").await.ok();
    assert_eq!(shop.order("W300").await["due"], 1800);
    shop.act_once("refunds", &id, "cancel").await;
    assert_eq!(money(&shop.order("W300").await["payments"]), ["card 1800 collected"]);
    shop.ship("W300", json!({"tracking": "T1"})).await.ok();
}

#[tokio::test]
async fn only_the_change_that_set_a_note_is_marked_as_noted() {
    let shop = Shop::with_tees(json!({})).await;
    let id = ask(&shop, units("refund", "W300", "M", 1)).await;
    shop.act("refunds", &id, "hand_off").await.ok();
    shop.api.post(&format!("/v1/refunds/{}/approve", text(&id)), json!({})).await.ok();
    let claim = with(units("replace_items", "W300", "M", 1), json!({"fault": "damaged"}));
    let id = shop.carry_out(claim).await["outcome"]["return"].take();
    shop.act("returns", &id, "approve").await.ok();
    shop.api.post(&format!("/v1/returns/{}/receive", text(&id)), json!({})).await.ok();
    shop.api.post("/v1/orders/W300/credits", credit("goodwill", Some(1))).await.ok();

    let news = shop.news().await;
    let noted: Value =
        news.as_array().unwrap().iter().filter(|event| event["data"]["noted"] == true).cloned().collect();
    assert_eq!(rows(&noted, "type"), ["refund.handed_off", "return.open", "refund.approved"]);
    assert_eq!(noted[2]["data"]["amount"], 1);
}
