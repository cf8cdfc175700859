//! Returns, exchanges and replacements.

use serde_json::{Value, json};

use crate::{
    after_sales::{by, cancel, money, rows, swap, text, units},
    shop::{Shop, days_ago, purchase, refund, with},
};

fn send_back(order: &str, sku: &str, quantity: u32) -> Value {
    units("return_items", order, sku, quantity)
}

fn replace(fault: &str, quantity: u32) -> Value {
    with(units("replace_items", "W300", "M", quantity), json!({"fault": fault}))
}

fn track(id: &Value) -> Value {
    json!({"kind": "track_return", "return": id, "tracking": " SF123 ", "carrier": "Example Post"})
}

async fn start(shop: &Shop, request: Value) -> Value {
    shop.carry_out(request).await["outcome"]["return"].take()
}

#[tokio::test]
async fn a_return_says_where_to_send_the_goods_and_pays_only_once_they_are_back() {
    let shop = Shop::open().await;
    let policy = json!({"return_address": "9 Depot Road", "return_postage": "Shop", "return_within_days": 10});
    shop.import(&json!({"policy": policy})).await;
    shop.import_order(json!({})).await;
    let told = shop.get_in("en", "/v1/shop").await["policies"][1]["text"].take();
    assert!(
        text(&told).contains("We pay the postage") && text(&told).ends_with("within 10 days to 9 Depot Road."),
        "{told}"
    );
    let older = shop.draft(send_back("W100", "MUG", 1)).await.ok();
    assert_eq!(older["instructions"], json!({"postage_paid_by": "customer", "within_days": 14}));

    let draft = shop.carry_out_once(by("gift", send_back("W300", "MUG", 2))).await;
    assert_eq!(draft["instructions"], json!({"send_to": "9 Depot Road", "postage_paid_by": "shop", "within_days": 10}));
    let (id, order) = (&draft["outcome"]["return"], shop.order("W300").await);
    assert_eq!(rows(&order["returns"], "kind status method balance"), ["return open gift -1200"]);
    assert_eq!((&order["refunds"], shop.gift_balance().await), (&json!([]), json!(1700)));
    let may_track = json!({"kind": "track_return", "until": order["returns"][0]["send_by"]});
    assert!(order["allowed"].as_array().unwrap().contains(&may_track));
    assert_eq!(shop.api.get("/v1/returns?status=open").await.ok()["items"], order["returns"]);

    shop.carry_out_once(track(id)).await;
    let tracked = shop.api.get(&format!("/v1/returns/{}", text(id))).await.ok();
    assert_eq!((&tracked["tracking"]["number"], &tracked["send_by"]), (&json!("SF123"), &Value::Null));
    assert_eq!(shop.act_once("returns", id, "receive").await["status"], "completed");
    assert_eq!(
        (money(&shop.order("W300").await["refunds"]), shop.gift_balance().await),
        (vec!["gift 1200 refunded".into()], json!(2900))
    );
    assert_eq!(
        rows(&shop.news().await, "type"),
        ["return.open", "return.tracked", "return.completed", "refund.approved", "refund.refunded"]
    );
    shop.act("returns", id, "reject").await.problem(409, "wrong_return_status");
    shop.draft(json!({"kind": "withdraw_return", "return": id})).await.problem(409, "wrong_return_status");
}

#[tokio::test]
async fn a_returned_line_is_worth_its_price_less_its_share_of_the_discount() {
    let shop = Shop::open().await;
    for (sku, worth) in [("MUG", 540), ("WRAP", 360 + 200)] {
        let id = start(&shop, send_back("W100", sku, 1)).await;
        assert_eq!(shop.act("returns", &id, "receive").await.ok()["balance"], -worth);
    }
    assert_eq!(money(&shop.order("W100").await["refunds"]), ["card 540 approved", "card 560 approved"]);
}

#[tokio::test]
async fn units_returned_one_by_one_add_up_to_what_was_paid() {
    let shop = Shop::with_tees(json!({"discount": 800, "payments": [{"method": "card", "amount": 1000}]})).await;
    let mut ids = Vec::new();
    for _ in 0..3 {
        ids.push(start(&shop, send_back("W300", "M", 1)).await);
    }
    for id in &ids {
        shop.act("returns", id, "receive").await.ok();
    }
    assert_eq!(rows(&shop.order("W300").await["refunds"], "amount"), ["334", "333", "333"]);
    shop.draft(refund("W300")).await.problem(409, "already_refunded");
}

#[tokio::test]
async fn no_mix_of_kinds_takes_a_unit_twice() {
    let shop = Shop::with_tees(json!({})).await;
    let kinds = |n| {
        [
            send_back("W300", "M", n),
            swap("exchange_items", "W300", "M", n, "S"),
            replace("damaged", n),
            units("refund", "W300", "M", n),
        ]
    };
    let id = start(&shop, send_back("W300", "M", 2)).await;
    shop.act("returns", &id, "receive").await.ok();
    // Goods that have come back stay back, even if their refund is given up.
    for action in ["mark_failed", "cancel"] {
        shop.act("refunds", &shop.order("W300").await["refunds"][0]["id"], action).await.ok();
    }
    for request in kinds(2) {
        assert_eq!(shop.draft(request).await.problem(409, "too_many_units")["available"], 1);
    }
    let drafts = futures_util::future::join_all(kinds(1).map(async |request| shop.draft(request).await.ok())).await;
    let answers = futures_util::future::join_all(drafts.iter().map(|draft| shop.decide(draft, "confirm"))).await;
    assert_eq!(answers.iter().filter(|answer| answer.status == 200).count(), 1);
}

#[tokio::test]
async fn a_return_pays_no_card_more_than_it_gave() {
    let payments = json!([{"method": "gift", "amount": 1100}, {"method": "card", "amount": 700}]);
    let shop = Shop::with_tees(json!({"payments": payments})).await;
    let draft = shop.draft(by("card", send_back("W300", "M", 2))).await.ok();
    assert_eq!(rows(&draft["refunds"], "method amount"), ["card 700", "gift 500"]);
    let refusal = shop.draft(by("manual", send_back("W300", "M", 2))).await.problem(409, "method_not_allowed");
    assert_eq!(rows(&refusal["methods"], "id"), ["card", "gift"]);
    shop.draft(by("nothing", send_back("W300", "M", 2))).await.problem(422, "unknown_method");
}

#[tokio::test]
async fn exchanged_goods_pay_back_what_was_paid_for_them_and_no_more() {
    let shop = Shop::with_tees(json!({"discount": 300, "payments": [{"method": "card", "amount": 1500}]})).await;
    let draft = shop.carry_out_once(by("gift", swap("exchange_items", "W300", "M", 2, "L"))).await;
    assert_eq!(rows(&draft["charges"], "method amount"), ["gift 800"]);
    assert_eq!((shop.tees_left().await, shop.gift_balance().await), (json!([10, 10, 8]), json!(1700)));

    let number = shop.act_once("returns", &draft["outcome"]["return"], "receive").await["new_order"].take();
    let new = shop.order(text(&number)).await;
    assert_eq!(with(new.clone(), json!({"replaces": "W300", "status": "pending", "total": 1800, "due": 0})), new);
    assert_eq!(rows(&new["payments"], "method amount carried"), ["card 1000 true", "gift 800 null"]);
    assert_eq!((shop.tees_left().await, shop.gift_balance().await), (json!([10, 10, 8]), json!(900)));
    assert_eq!(shop.draft(refund("W300")).await.ok()["total"], 500);

    shop.ship(text(&number), json!({"tracking": "T1"})).await.ok();
    shop.deliver(text(&number), json!({})).await.ok();
    let id = start(&shop, send_back(text(&number), "L", 2)).await;
    shop.act("returns", &id, "receive").await.ok();
    assert_eq!(money(&shop.order(text(&number)).await["refunds"]), ["card 1000 approved", "gift 800 refunded"]);
}

#[tokio::test]
async fn an_exchange_owes_a_lower_price_back_and_waits_for_a_gift_card_that_has_run_out() {
    let shop = Shop::with_tees(json!({})).await;
    let cheaper = start(&shop, swap("exchange_items", "W300", "M", 1, "S")).await;
    let dearer = start(&shop, by("gift", swap("exchange_items", "W300", "M", 1, "L"))).await;
    shop.carry_out(by("gift", purchase("bj", "S", 4))).await;
    shop.draft(by("gift", swap("exchange_items", "W300", "M", 1, "L"))).await.problem(409, "insufficient_balance");

    assert_eq!(shop.act("returns", &cheaper, "receive").await.ok()["balance"], -200);
    assert_eq!(money(&shop.order("W300").await["refunds"]), ["card 200 approved"]);
    let number = shop.act("returns", &dearer, "receive").await.ok()["new_order"].take();
    let number = text(&number);
    assert_eq!(money(&shop.order(number).await["payments"]), ["card 600 collected", "manual 400 due"]);
    shop.ship(number, json!({"tracking": "T1"})).await.problem(409, "payment_due");

    let moved = shop.carry_out(json!({"kind": "change_payment", "order": number, "method": "card"})).await;
    assert_eq!((&moved["total"], &moved["refunds"]), (&json!(400), &json!([])));
    assert_eq!(shop.carry_out(cancel(number)).await["total"], 600);
    assert_eq!((shop.tees_left().await, shop.gift_balance().await), (json!([5, 10, 10]), json!(100)));
}

#[tokio::test]
async fn withdrawing_rejecting_and_expiring_release_what_was_held() {
    let shop = Shop::with_tees(json!({})).await;
    let exchange = || swap("exchange_items", "W300", "M", 3, "S");
    let id = start(&shop, exchange()).await;
    shop.carry_out_once(json!({"kind": "withdraw_return", "return": id})).await;
    let id = start(&shop, exchange()).await;
    shop.api.post(&format!("/v1/returns/{}/reject", text(&id)), json!({})).await.problem(422, "invalid_input");
    assert_eq!(shop.act_once("returns", &id, "reject").await["note"], "Sam's note");

    let late = start(&shop, swap("exchange_items", "W300", "M", 2, "S")).await;
    shop.carry_out(track(&start(&shop, swap("exchange_items", "W300", "M", 1, "L")).await)).await;
    shop.db.execute("UPDATE returns SET send_by = now()").await;
    shop.hurry_jobs().await;
    assert_eq!(rows(&shop.order("W300").await["returns"], "status"), ["withdrawn", "rejected", "expired", "open"]);
    assert_eq!(shop.tees_left().await, json!([10, 10, 9]));
    assert_eq!(shop.draft(refund("W300")).await.ok()["total"], 1200);
    shop.act("returns", &late, "receive").await.problem(409, "wrong_return_status");
}

#[tokio::test]
async fn a_fault_is_reviewed_after_the_window_and_replaced_free() {
    let shop = Shop::with_tees(json!({"delivered_at": days_ago(20)})).await;
    for late in [send_back("W300", "M", 1), swap("exchange_items", "W300", "M", 1, "S")] {
        assert_eq!(shop.draft(late).await.problem(409, "refund_window_closed")["next"][0], "report_fault");
    }
    assert_eq!(shop.allowed("W300").await, json!(["replace_items"]));
    let claim = shop.carry_out_once(replace("damaged", 3)).await;
    assert_eq!((&claim["total"], &claim["instructions"]["postage_paid_by"]), (&json!(0), &json!("shop")));
    assert_eq!(
        rows(&shop.api.get("/v1/returns").await.ok()["items"], "customer kind status"),
        ["ada replacement pending_review"]
    );
    shop.act("returns", &claim["outcome"]["return"], "receive").await.problem(409, "wrong_return_status");
    shop.act("returns", &claim["outcome"]["return"], "reject").await.ok();

    shop.import(&crate::after_sales::tees(900)).await;
    for (fault, actions, keeps) in [
        ("damaged", &["approve", "receive"][..], Value::Null),
        ("missing", &["approve"], Value::Null),
        ("wrong_item", &["keep_items"], json!(true)),
    ] {
        let (id, mut sent) = (start(&shop, replace(fault, 1)).await, Value::Null);
        for action in actions {
            assert_eq!(sent["new_order"], Value::Null);
            sent = shop.act_once("returns", &id, action).await;
        }
        assert_eq!((&sent["status"], &sent["keep_items"]), (&json!("completed"), &keeps));
        let new = shop.order(text(&sent["new_order"])).await;
        assert_eq!((rows(&new["payments"], "amount carried"), &new["due"]), (vec!["600 true".into()], &json!(0)));
    }
    assert_eq!((shop.tees_left().await, shop.order("W300").await["refunds"].take()), (json!([10, 7, 10]), json!([])));
}

async fn tees_with_shipping() -> Shop {
    Shop::with_tees(json!({"shipping": 90, "payments": [{"method": "card", "amount": 1890}]})).await
}

#[tokio::test]
async fn shipping_is_not_paid_back_while_exchanged_or_replaced_goods_are_kept() {
    let shop = tees_with_shipping().await;
    let rest = [send_back("W300", "M", 2), refund("W300")];
    for request in [swap("exchange_items", "W300", "M", 1, "S"), replace("damaged", 1)] {
        let id = start(&shop, request).await;
        for request in rest.clone() {
            assert_eq!(shop.draft(request).await.ok()["total"], 1200);
        }
        shop.act("returns", &id, "reject").await.ok();
    }
    assert_eq!(shop.draft(refund("W300")).await.ok()["total"], 1890);
    shop.act("returns", &start(&shop, replace("missing", 1)).await, "approve").await.ok();
    assert_eq!(shop.draft(refund("W300")).await.ok()["total"], 1200);
}

#[tokio::test]
async fn the_request_that_holds_the_shipping_is_withdrawn_first() {
    let shop = tees_with_shipping().await;
    let ask = async |kind: &str, quantity| match kind {
        "return" => start(&shop, send_back("W300", "M", quantity)).await,
        _ => shop.carry_out(units("refund", "W300", "M", quantity)).await["outcome"]["refunds"][0].take(),
    };
    let withdraw = |kind: &str, id: &Value| json!({"kind": format!("withdraw_{kind}"), kind: id});
    for (first, last) in [("return", "return"), ("return", "refund"), ("refund", "return")] {
        let (earlier, holder) = (ask(first, 1).await, ask(last, 2).await);
        assert_eq!(shop.draft(withdraw(first, &earlier)).await.problem(409, "shipping_held")[last], holder);
        shop.carry_out(withdraw(last, &holder)).await;
        shop.carry_out(withdraw(first, &earlier)).await;
    }
}

async fn one_of_three_shipped() -> Shop {
    let shop = Shop::with_tees(json!({"status": "pending", "delivered_at": null})).await;
    shop.draft(replace("damaged", 1)).await.problem(409, "wrong_status");
    shop.ship("W300", json!({"tracking": "T1", "lines": [{"sku": "M", "quantity": 1}]})).await.ok();
    shop.deliver("W300", json!({"tracking": "T1"})).await.ok();
    shop
}

#[tokio::test]
async fn goods_refunded_as_missing_do_not_ship_later_but_those_beside_damaged_ones_do() {
    for (fault, still_to_ship) in [("missing", 1), ("damaged", 2)] {
        let shop = one_of_three_shipped().await;
        let asked = shop.carry_out(with(units("refund", "W300", "M", 1), json!({"fault": fault}))).await;
        shop.act("refunds", &asked["outcome"]["refunds"][0], "approve").await.ok();
        let order = shop.ship("W300", json!({"tracking": "T2"})).await.ok();
        assert_eq!(order["shipments"][1]["lines"][0]["quantity"], still_to_ship, "{fault}");
    }
}

#[tokio::test]
async fn of_a_half_shipped_order_what_has_left_can_be_replaced() {
    let shop = one_of_three_shipped().await;
    shop.draft(replace("missing", 1)).await.problem(409, "partly_shipped");
    let asked = shop.carry_out(units("refund", "W300", "M", 1)).await;
    assert_eq!(shop.draft(replace("damaged", 2)).await.problem(409, "too_many_units")["available"], 1);
    let id = start(&shop, replace("damaged", 1)).await;
    shop.act("refunds", &asked["outcome"]["refunds"][0], "approve").await.ok();
    assert_eq!(shop.draft(replace("damaged", 1)).await.problem(409, "too_many_units")["available"], 0);
    assert_eq!(shop.act("returns", &id, "keep_items").await.ok()["status"], "completed");
    assert_eq!(shop.ship("W300", json!({"tracking": "T2"})).await.ok()["shipments"][1]["lines"][0]["quantity"], 1);
}

#[tokio::test]
async fn new_goods_for_an_order_with_no_address_go_where_the_preview_said() {
    let shop = Shop::with_tees(json!({"address": {}})).await;
    let draft = shop.carry_out(swap("exchange_items", "W300", "M", 1, "S")).await;
    assert_eq!(draft["address"]["line1"], "示例路 1 号");
    shop.carry_out(json!({"kind": "change_default_address", "address": {"line1": "2 New Street"}})).await;
    let sent = shop.act("returns", &draft["outcome"]["return"], "receive").await.ok();
    assert_eq!(shop.order(text(&sent["new_order"])).await["address"], draft["address"]);

    let payments = json!([{"method": "manual", "amount": 1800}]);
    shop.import_order(json!({"number": "W301", "customer": "cy", "payments": payments})).await;
    let claim = with(units("replace_items", "W301", "MUG", 1), json!({"fault": "damaged"}));
    shop.api.post("/v1/customers/cy/drafts", claim).await.problem(422, "address_required");
    shop.api.post("/v1/customers/cy/drafts", send_back("W301", "MUG", 1)).await.ok();
}

#[tokio::test]
async fn a_tracked_parcel_that_never_comes_is_reported_once() {
    let shop = Shop::with_tees(json!({})).await;
    let id = start(&shop, swap("exchange_items", "W300", "M", 1, "S")).await;
    shop.carry_out(track(&id)).await;
    shop.db.execute("CREATE TABLE first_jobs AS SELECT id, kind, payload, run_at FROM jobs").await;
    for (days, events) in [(13, 2), (15, 3), (16, 3)] {
        shop.db.execute(&format!("UPDATE returns SET send_by = now() - interval '{days} days'")).await;
        // A job runs again if its process is killed before it is marked done.
        shop.db.execute("INSERT INTO jobs SELECT * FROM first_jobs ON CONFLICT DO NOTHING").await;
        shop.hurry_jobs().await;
        assert_eq!(rows(&shop.news().await, "type"), ["return.open", "return.tracked", "return.overdue"][..events]);
    }
    assert_eq!(rows(&json!([shop.news().await[2]["data"]]), "order return"), [format!("W300 {}", text(&id))]);
    shop.act("returns", &id, "receive").await.ok();
}
