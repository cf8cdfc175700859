//! Cancelling and changing an order before it ships.

use serde_json::{Value, json};

use crate::{
    after_sales::{by, cancel, money, rows, swap, tees, text, units},
    shop::{Shop, days_ago, each, purchase, refund, store, with},
};

fn pending(more: Value) -> Value {
    with(json!({"status": "pending", "delivered_at": null}), more)
}

fn new_address(kind: &str) -> Value {
    let request = json!({"kind": kind, "address": {"line1": "2 New Street"}});
    if kind == "change_address" { with(request, json!({"order": "W300"})) } else { request }
}

fn pay_by(order: &str, method: &str) -> Value {
    json!({"kind": "change_payment", "order": order, "method": method})
}

async fn buy(shop: &Shop, method: &str, sku: &str, quantity: u32) -> String {
    text(&shop.carry_out(by(method, purchase("bj", sku, quantity))).await["outcome"]["order"]).to_owned()
}

#[tokio::test]
async fn cancelling_releases_stock_voids_what_is_due_and_owes_back_the_rest() {
    let shop = Shop::with_tees(json!({})).await;
    let order = buy(&shop, "gift", "M", 2).await;
    shop.carry_out(by("card", swap("change_items", &order, "M", 1, "L"))).await;
    assert_eq!((shop.tees_left().await, shop.gift_balance().await), (json!([10, 9, 9]), json!(500)));

    let draft = shop.carry_out_once(cancel(&order)).await;
    assert_eq!(rows(&draft["refunds"], "method amount"), ["gift 1200"]);
    assert_eq!(rows(&draft["voided"], "method amount"), ["card 400"]);
    assert_eq!((shop.tees_left().await, shop.gift_balance().await), (json!([10, 10, 10]), json!(1700)));
    let cancelled = shop.order(&order).await;
    assert_eq!(with(cancelled.clone(), json!({"status": "cancelled", "due": 0, "allowed": []})), cancelled);
    assert_eq!(money(&cancelled["payments"]), ["gift 1200 collected"]);
    assert_eq!(money(&cancelled["refunds"]), ["gift 1200 refunded"]);

    let news = shop.news().await;
    let own: Value =
        news.as_array().unwrap().iter().filter(|event| event["data"]["draft"] == draft["id"]).cloned().collect();
    assert_eq!(rows(&own, "type"), ["order.cancelled", "refund.approved", "refund.refunded"]);
}

#[tokio::test]
async fn cancelling_takes_over_a_request_under_review_and_counts_earlier_refunds() {
    let shop = Shop::with_tees(pending(json!({"refunds": [{"amount": 100}]}))).await;
    let asked = shop.carry_out(units("refund", "W300", "M", 1)).await;
    let draft = shop.carry_out(cancel("W300")).await;
    assert_eq!((&draft["refund"], &draft["total"]), (&asked["outcome"]["refunds"][0], &json!(1700)));
    assert_eq!(
        money(&shop.order("W300").await["refunds"]),
        ["card 100 refunded", "card 600 cancelled", "card 1700 approved"]
    );
    assert_eq!(shop.tees_left().await, json!([10, 10, 10]), "an imported order reserved nothing");
}

#[tokio::test]
async fn a_half_shipped_order_cannot_be_cancelled_or_changed_but_a_label_alone_stops_nothing() {
    let shop = Shop::with_tees(pending(json!({"shipments": [{"tracking": "T1", "expected_at": days_ago(1)}]}))).await;
    assert_eq!(
        shop.allowed("W300").await,
        json!(["cancel_order", "change_address", "change_payment", "change_items", "refund"])
    );
    let stale = shop.draft(cancel("W300")).await.ok();
    let order = shop.ship("W300", json!({"tracking": "T1", "lines": [{"sku": "M", "quantity": 1}]})).await.ok();
    assert_eq!(order["shipments"][0]["overdue"], true);

    shop.decide(&stale, "confirm").await.problem(409, "partly_shipped");
    for request in [new_address("change_address"), pay_by("W300", "manual"), swap("change_items", "W300", "M", 1, "S")]
    {
        let refusal = shop.draft(request).await.problem(409, "partly_shipped");
        assert_eq!(
            (rows(&refusal["unshipped"], "sku quantity"), &refusal["allowed"]),
            (vec!["M 2".into()], &order["allowed"])
        );
    }
    let rest = shop.carry_out(units("refund", "W300", "M", 2)).await;
    shop.act("refunds", &rest["outcome"]["refunds"][0], "approve").await.ok();
    assert_eq!(shop.order("W300").await["status"], "shipped");
}

#[tokio::test]
async fn the_wrong_status_points_to_what_is_allowed() {
    let shop = Shop::with_tees(json!({})).await;
    let refusal = shop.draft(cancel("W300")).await.problem(409, "wrong_status");
    assert_eq!(each(&refusal["allowed"], "kind"), json!(["refund", "return_items", "exchange_items", "replace_items"]));
    assert_eq!(
        (&refusal["order_status"], &refusal["next"]),
        (&json!("delivered"), &json!(["choose_action", "handoff"]))
    );
    assert!(text(&refusal["detail"]).contains("return_items"));

    let order = buy(&shop, "gift", "M", 1).await;
    let refusal = shop.draft(units("return_items", &order, "M", 1)).await.problem(409, "wrong_status");
    assert_eq!(refusal["allowed"][0], json!({"kind": "cancel_order"}));
}

#[tokio::test]
async fn goods_that_were_refunded_do_not_ship() {
    let shop = Shop::with_tees(json!({})).await;
    let (first, second) = (buy(&shop, "gift", "S", 2).await, buy(&shop, "gift", "S", 2).await);
    for request in [units("refund", &first, "S", 1), refund(&second)] {
        let asked = shop.carry_out(request).await;
        shop.act_once("refunds", &asked["outcome"]["refunds"][0], "approve").await;
    }
    assert_eq!((shop.tees_left().await, shop.gift_balance().await), (json!([9, 10, 10]), json!(1300)));
    assert_eq!(
        rows(&shop.ship(&first, json!({"tracking": "T1"})).await.ok()["shipments"][0]["lines"], "sku quantity"),
        ["S 1"]
    );
    shop.ship(&second, json!({"tracking": "T1"})).await.problem(409, "order_cancelled");
    assert_eq!(shop.tees_left().await, json!([9, 10, 10]));
}

#[tokio::test]
async fn an_order_s_address_and_the_customer_s_change_apart_and_outlast_an_import() {
    let shop = Shop::with_tees(pending(json!({"address": {"line1": "1 Old Street"}}))).await;
    let address = async || shop.api.get("/v1/customers/ada").await.ok()["address"]["line1"].take();
    let draft = shop.carry_out_once(new_address("change_address")).await;
    assert_eq!(draft["previous_address"]["line1"], "1 Old Street");
    assert_eq!(
        (shop.order("W300").await["address"]["line1"].take(), address().await),
        (json!("2 New Street"), json!("示例路 1 号"))
    );

    shop.carry_out_once(new_address("change_default_address")).await;
    for kind in ["change_address", "change_default_address"] {
        shop.draft(new_address(kind)).await.problem(409, "nothing_to_change");
        shop.draft(with(new_address(kind), json!({"address": {"city": "北京"}}))).await.problem(422, "invalid_input");
    }
    assert_eq!(rows(&shop.news().await, "type"), ["order.changed", "customer.changed"]);

    let renamed = with(store()["customers"][0].take(), json!({"name": "Ada Renamed"}));
    shop.import(&json!({"customers": [renamed]})).await;
    assert_eq!(address().await, "2 New Street");
    shop.import(&json!({"customers": [with(renamed, json!({"address": {"line1": "3 File Street"}}))]})).await;
    assert_eq!(address().await, "3 File Street");
}

#[tokio::test]
async fn changing_the_payment_moves_what_was_paid_and_what_is_due() {
    let payments = json!([{"method": "card", "amount": 1000}, {"method": "manual", "amount": 500, "status": "due"}]);
    let shop = Shop::with_tees(pending(json!({"discount": 300, "payments": payments}))).await;
    shop.draft(pay_by("W300", "nothing")).await.problem(422, "unknown_method");
    assert_eq!(shop.carry_out_once(pay_by("W300", "gift")).await["outcome"]["due"], 0);
    let order = shop.order("W300").await;
    assert_eq!(money(&order["payments"]), ["card 1000 collected", "gift 1500 collected"]);
    assert_eq!((money(&order["refunds"]), shop.gift_balance().await), (vec!["card 1000 approved".into()], json!(200)));
    shop.draft(pay_by("W300", "gift")).await.problem(409, "nothing_to_change");

    let other = buy(&shop, "card", "M", 1).await;
    shop.draft(pay_by(&other, "gift")).await.problem(409, "insufficient_balance");
    assert_eq!(shop.carry_out(pay_by("W300", "card")).await["outcome"]["due"], 1500);
    assert_eq!(shop.gift_balance().await, 1700);
}

#[tokio::test]
async fn a_changed_variant_takes_today_s_price_and_keeps_its_discount_and_tax_rate() {
    let paid = json!({"discount": 300, "tax": 150, "payments": [{"method": "card", "amount": 1650}]});
    let shop = Shop::with_tees(pending(paid)).await;
    let lines = json!([{"sku": "M", "quantity": 1, "new_sku": "L"}, {"sku": "M", "quantity": 2, "new_sku": "S"}]);
    let draft =
        shop.carry_out_once(json!({"kind": "change_items", "order": "W300", "lines": lines, "method": "gift"})).await;
    let order = shop.order("W300").await;
    assert_eq!(
        rows(&order["lines"], "sku quantity unit_price discount tax total"),
        ["L 1 1000 100 90 990", "S 2 400 200 60 660"]
    );
    assert_eq!(
        (&draft["total"], &order["total"], &order["discount"], &order["tax"]),
        (&json!(0), &json!(1650), &json!(300), &json!(150))
    );
    assert_eq!(shop.tees_left().await, json!([8, 10, 9]));

    let stale = shop.draft(by("gift", swap("change_items", "W300", "L", 1, "M"))).await.ok();
    shop.import(&tees(700)).await;
    let successor = shop.decide(&stale, "confirm").await.problem(409, "draft_changed")["draft"].take();
    assert_eq!(successor["changes"][0], json!({"what": "price", "sku": "M", "from": 600, "to": 700}));
    shop.decide(&successor, "confirm").await.ok();
    assert_eq!((shop.tees_left().await, shop.gift_balance().await), (json!([8, 9, 10]), json!(1700 + 990 - 660)));
}

#[tokio::test]
async fn a_cheaper_variant_lowers_what_is_due_and_impossible_changes_are_refused() {
    let shop = Shop::with_tees(json!({})).await;
    let order = buy(&shop, "card", "M", 2).await;
    let draft = shop.carry_out(swap("change_items", &order, "M", 1, "S")).await;
    assert_eq!((&draft["outcome"]["due"], &draft["refunds"]), (&json!(1000), &json!([])));

    buy(&shop, "card", "L", 10).await;
    for (sku, quantity, new_sku, status, code) in [
        ("M", 1, "M", 409, "nothing_to_change"),
        ("M", 1, "MUG", 409, "different_product"),
        ("M", 1, "L", 409, "out_of_stock"),
        ("M", 2, "S", 409, "too_many_units"),
        ("M", 1, "XL", 422, "unknown_sku"),
        ("L", 1, "S", 422, "not_in_order"),
        ("M", 0, "S", 422, "invalid_input"),
    ] {
        shop.draft(swap("change_items", &order, sku, quantity, new_sku)).await.problem(status, code);
    }
}
