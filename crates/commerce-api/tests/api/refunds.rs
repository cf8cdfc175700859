use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::shop::{Shop, days_ago, each, purchase, refund, with};

fn refund_of(order: &str, sku: &str, quantity: u32) -> Value {
    with(refund(order), json!({"lines": [{"sku": sku, "quantity": quantity}]}))
}

async fn review(shop: &Shop, action: &str) {
    shop.act("refunds", &shop.api.get("/v1/refunds").await.ok()["items"][0]["id"], action).await.ok();
}

#[tokio::test]
async fn a_confirmed_request_waits_for_review_and_blocks_another() {
    let shop = Shop::open().await;
    let draft = shop.draft(refund("#w100")).await.ok();
    assert_eq!((&draft["order"], &draft["total"], &draft["shipping"]), (&json!("W100"), &json!(1100), &json!(200)));
    assert_eq!(shop.order("W100").await["refunds"], json!([]));

    let confirmed = shop.decide(&draft, "confirm").await.ok();
    assert_eq!(shop.decide(&draft, "confirm").await.ok(), confirmed);
    let order = shop.order("W100").await;
    assert_eq!(each(&order["refunds"], "id"), confirmed["outcome"]["refunds"]);
    assert_eq!(
        (&order["refunds"][0]["status"], &order["allowed"]),
        (&json!("pending_review"), &json!([{"kind": "withdraw_refund"}]))
    );
    assert_eq!(shop.event_types().await, json!(["store.imported", "refund.pending_review"]));

    let refusal = shop.draft(refund("W100")).await.problem(409, "refund_under_review");
    assert_eq!((&refusal["refund"], &refusal["next"]), (&order["refunds"][0]["id"], &json!(["wait", "handoff"])));
    for (status, still_binds) in
        [("approved", true), ("failed", true), ("refunded", true), ("rejected", false), ("cancelled", false)]
    {
        shop.db.execute(&format!("UPDATE refunds SET status = '{status}'")).await;
        let again = shop.draft(refund("W100")).await;
        if still_binds {
            again.problem(409, "already_refunded");
        } else {
            assert_eq!(again.ok()["total"], 1100);
        }
    }
}

#[tokio::test]
async fn rival_requests_make_one_refund() {
    let shop = Shop::open().await;
    let drafts: Vec<_> = join_all((0..10).map(|_| async { shop.draft(refund("W100")).await.ok() })).await;
    let answers = join_all(drafts.iter().map(|draft| shop.decide(draft, "confirm"))).await;
    assert_eq!(answers.iter().filter(|answer| answer.status == 200).count(), 1);
    assert_eq!(answers.iter().filter(|answer| answer.body["code"] == "refund_under_review").count(), 9);
    assert_eq!(each(&shop.order("W100").await["refunds"], "amount"), json!([1100]));
}

#[tokio::test]
async fn a_line_is_refunded_less_its_discount_and_the_last_takes_the_shipping() {
    let shop = Shop::open().await;
    let whole = shop.draft(refund("W100")).await.ok();
    assert_eq!(shop.carry_out(refund_of("W100", "MUG", 1)).await["total"], 540);
    review(&shop, "approve").await;
    assert_eq!(shop.draft(refund_of("W100", "MUG", 1)).await.problem(409, "too_many_units")["available"], 0);
    shop.draft(refund_of("W100", "HP-BLACK", 1)).await.problem(422, "not_in_order");
    assert_eq!(shop.draft(refund_of("W100", "WRAP", 1)).await.ok()["total"], 560);

    let changes = &shop.decide(&whole, "confirm").await.problem(409, "draft_changed")["draft"]["changes"];
    assert_eq!(*changes, json!([{"what": "total", "from": 1100, "to": 560}, {"what": "lines"}]));
}

#[tokio::test]
async fn units_refunded_one_by_one_add_up_to_what_was_paid() {
    let shop = Shop::open().await;
    shop.import_order(json!({"discount": 800, "payments": [{"method": "card", "amount": 1000}]})).await;
    for amount in [334, 333, 333] {
        assert_eq!(shop.carry_out(refund_of("W300", "MUG", 1)).await["total"], amount);
        review(&shop, "approve").await;
    }
    shop.draft(refund("W300")).await.problem(409, "already_refunded");
}

#[tokio::test]
async fn money_goes_back_the_way_it_came_and_never_more() {
    let shop = Shop::open().await;
    let payments = json!([
        {"method": "gift", "amount": 500}, {"method": "card", "amount": 700}, {"method": "card", "amount": 600, "status": "due"},
    ]);
    shop.import_order(json!({"payments": payments, "refunds": [{"method": "gift", "amount": 100}]})).await;
    assert_eq!(shop.draft(refund_of("W300", "MUG", 2)).await.problem(409, "refund_exceeds_paid")["refundable"], 1100);
    let confirmed = shop.carry_out(refund("W300")).await;
    assert_eq!(each(&confirmed["refunds"], "method"), json!(["gift", "card"]));
    assert_eq!(each(&shop.order("W300").await["refunds"], "amount"), json!([100, 400, 700]));
    assert_eq!(shop.gift_balance().await, 1700);
}

#[tokio::test]
async fn an_imported_refund_holds_its_units() {
    let shop = Shop::open().await;
    shop.import_order(json!({"refunds": [{"amount": 1200, "lines": [{"sku": "MUG", "quantity": 2}]}]})).await;
    assert_eq!(each(&shop.draft(refund("W300")).await.ok()["lines"], "quantity"), json!([1]));
}

#[tokio::test]
async fn the_window_is_that_of_the_order_s_policy_and_spares_faults() {
    let shop = Shop::open().await;
    shop.import_order(json!({"delivered_at": days_ago(8)})).await;
    shop.import(&json!({"policy": {"refund_window_days": 30}})).await;
    shop.import_order(json!({"number": "W301", "delivered_at": days_ago(8)})).await;

    let refusal = shop.draft(refund("W300")).await.problem(409, "refund_window_closed");
    assert_eq!((&refusal["window_days"], &refusal["next"]), (&json!(7), &json!(["report_fault", "handoff"])));
    assert_eq!(shop.order("W300").await["allowed"], json!([{"kind": "replace_items"}]));
    shop.carry_out(with(refund("W300"), json!({"fault": "damaged"}))).await;
    assert_eq!(shop.order("W300").await["refunds"][0]["fault"], "damaged");

    let until = shop.order("W301").await["allowed"][0]["until"].take();
    assert!((days_ago(-21)..days_ago(-23)).contains(&until.as_str().unwrap().to_owned()), "{until}");
    shop.draft(refund("W301")).await.ok();
}

#[tokio::test]
async fn what_cannot_be_refunded_here_points_to_a_person() {
    let shop = Shop::open().await;
    let unpaid = shop.carry_out(purchase("bj", "MUG", 1)).await["outcome"]["order"].take();
    shop.import_order(json!({"external": true})).await;
    shop.import_order(json!({"number": "W301", "status": "cancelled"})).await;
    for (order, code) in
        [(unpaid.as_str().unwrap(), "nothing_collected"), ("W300", "external_order"), ("W301", "order_cancelled")]
    {
        let refusal = shop.draft(refund(order)).await.problem(409, code);
        assert_eq!(
            (&refusal["order"], refusal["next"].as_array().unwrap().last()),
            (&json!(order), Some(&json!("handoff")))
        );
        assert_eq!(shop.order(order).await["allowed"], refusal["allowed"]);
        assert_eq!(refusal["allowed"] == json!([]), code != "nothing_collected");
    }
    for more in [json!({"reason": " "}), json!({"lines": []}), json!({"fault": "boring"})] {
        shop.draft(with(refund("W100"), more)).await.problem(422, "invalid_input");
    }
}
