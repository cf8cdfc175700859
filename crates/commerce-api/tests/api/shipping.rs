use contract::access::{Customers, Scope};
use futures_util::future::join_all;
use serde_json::{Value, json};
use testkit::http::Response;

use crate::shop::{Shop, days_ago, each, purchase, store, with};

fn mugs(tracking: &str, quantity: u32) -> Value {
    json!({"tracking": tracking, "lines": [{"sku": "MUG", "quantity": quantity}]})
}

/// Ada's W300 of three mugs, not yet shipped, with the members of `more`. It is the same each time.
fn pending(more: Value) -> Value {
    with(json!({"status": "pending", "placed_at": "2026-12-01T00:00:00Z", "delivered_at": null}), more)
}

impl Shop {
    pub async fn ship(&self, number: &str, parcel: Value) -> Response {
        self.api.post(&format!("/v1/orders/{number}/shipments"), parcel).await
    }

    pub async fn deliver(&self, number: &str, delivery: Value) -> Response {
        self.api.post(&format!("/v1/orders/{number}/delivered"), delivery).await
    }

    /// The number of a new order of two mugs, paid by gift card.
    async fn two_paid_mugs(&self) -> String {
        let placed = self.carry_out(with(purchase("bj", "MUG", 2), json!({"method": "gift"}))).await;
        placed["outcome"]["order"].as_str().unwrap().to_owned()
    }

    /// In Beijing.
    async fn on_hand_and_reserved(&self, sku: &str) -> Value {
        let sql = format!("SELECT ARRAY[on_hand, reserved] AS counts FROM stock WHERE sku = '{sku}' AND region = 'bj'");
        self.db.query_json(&sql).await[0]["counts"].take()
    }
}

#[tokio::test]
async fn an_order_ships_and_arrives_parcel_by_parcel_and_what_can_be_sold_stays_the_same() {
    let shop = Shop::open().await;
    let number = shop.two_paid_mugs().await;
    let details =
        json!({"carrier": "Example Post", "url": "https://post.example/A1", "expected_at": "2026-01-01T00:00:00Z"});
    let first = with(mugs("A1", 1), details);
    let order = shop.ship(&number, first.clone()).await.ok();
    assert_eq!(
        (&order["status"], &order["shipments"]),
        (&json!("pending"), &json!([with(first, json!({"overdue": true}))]))
    );
    assert_eq!(shop.on_hand_and_reserved("MUG").await, json!([99, 1]));
    shop.draft(json!({"kind": "cancel_order", "order": number, "reason": "Late"})).await.problem(409, "partly_shipped");
    shop.deliver(&number, json!({})).await.problem(409, "not_shipped");
    let order = shop.deliver(&number, json!({"tracking": "a1"})).await.ok();
    assert_eq!((&order["status"], &order["shipments"][0]["overdue"]), (&json!("pending"), &Value::Null));

    let order = shop.ship(&number, json!({"tracking": "B2"})).await.ok();
    assert_eq!((&order["status"], &order["shipments"][1]), (&json!("shipped"), &mugs("B2", 1)));
    assert_eq!(shop.on_hand_and_reserved("MUG").await, json!([98, 0]));
    assert_eq!(shop.stock("MUG").await["bj"], 98);
    let order = shop.deliver(&number, json!({"tracking": "B2"})).await.ok();
    assert_eq!(
        (&order["status"], &order["delivered_at"]),
        (&json!("delivered"), &order["shipments"][1]["delivered_at"])
    );

    let events = shop.api.get("/v1/events?after=2").await.ok()["items"].take();
    assert_eq!(
        each(&events, "type"),
        json!(["order.shipped", "shipment.delivered", "order.shipped", "order.delivered"])
    );
    assert_eq!(events[3]["data"], json!({"order": number, "currency": "CNY", "by": "internal"}));

    let before = shop.snapshot().await;
    shop.ship(&number, mugs(" a1 ", 2)).await.ok();
    shop.deliver(&number, json!({"tracking": "A1"})).await.ok();
    shop.deliver(&number, json!({})).await.ok();
    shop.import(&store()).await;
    assert_eq!(shop.snapshot().await, before);
}

#[tokio::test]
async fn what_may_not_ship_is_refused_and_nothing_changes() {
    let shop = Shop::open().await;
    shop.import_order(pending(json!({"number": "W301", "status": "cancelled"}))).await;
    shop.import_order(pending(json!({"number": "W302", "external": true}))).await;
    shop.import_order(pending(json!({"number": "W303", "refunds": [{"amount": 1800}]}))).await;
    shop.import_order(pending(json!({"refunds": [{"amount": 600, "lines": [{"sku": "MUG", "quantity": 1}]}]}))).await;
    let before = shop.snapshot().await;
    assert_eq!(shop.ship("W200", json!({"tracking": "A1"})).await.problem(409, "payment_due")["due"], 129_900);
    assert_eq!(shop.ship("W300", mugs("A1", 3)).await.problem(409, "too_many_units")["available"], 2);
    let link = |url: &str| json!({"tracking": "A1", "url": url});
    let refusals = [
        ("W301", mugs("A1", 1), 409, "order_cancelled"),
        ("W302", mugs("A1", 1), 409, "external_order"),
        ("W303", mugs("A1", 1), 409, "nothing_to_ship"),
        ("W100", mugs("A1", 1), 409, "nothing_to_ship"),
        ("W999", mugs("A1", 1), 404, "order_not_found"),
        ("W300", json!({"tracking": "A1", "lines": [{"sku": "WRAP", "quantity": 1}]}), 422, "not_in_order"),
        ("W300", json!({"tracking": "A1", "lines": []}), 422, "invalid_input"),
        ("W300", json!({"tracking": "A1", "items": []}), 422, "invalid_input"),
        ("W300", mugs("A1", 0), 422, "invalid_input"),
        ("W300", mugs(" ", 1), 422, "invalid_input"),
        ("W300", link("javascript:alert(1)"), 422, "invalid_input"),
        ("W300", link("//post.example/A1"), 422, "invalid_input"),
        ("W300", link("https://"), 422, "invalid_input"),
    ];
    for (number, parcel, status, code) in refusals {
        shop.ship(number, parcel).await.problem(status, code);
    }
    shop.deliver("W301", json!({})).await.problem(409, "order_cancelled");
    shop.deliver("W300", json!({"tracking": "A1"})).await.problem(422, "unknown_shipment");
    shop.deliver("W300", json!({"at": days_ago(-1)})).await.problem(422, "invalid_input");
    let bo = shop.client(Customers::Only("bo".parse().unwrap()), &[Scope::Manage]);
    bo.post("/v1/orders/W300/shipments", mugs("A1", 1)).await.problem(404, "order_not_found");
    let tool = shop.client(Customers::All, &[Scope::Read, Scope::Draft, Scope::Confirm]);
    tool.post("/v1/orders/W300/shipments", mugs("A1", 1)).await.problem(403, "missing_scope");
    assert_eq!(shop.snapshot().await, before);

    let order = shop.ship("W300", json!({"tracking": "A1"})).await.ok();
    assert_eq!((&order["status"], &order["shipments"]), (&json!("shipped"), &json!([mugs("A1", 2)])));
    assert_eq!(shop.on_hand_and_reserved("MUG").await, json!([100, 0]), "an imported order moves no stock");
}

#[tokio::test]
async fn rival_parcels_ship_each_unit_once_and_never_beside_a_cancellation() {
    let shop = Shop::open().await;
    let number = shop.two_paid_mugs().await;
    let cancel = shop.draft(json!({"kind": "cancel_order", "order": number, "reason": "Late"})).await.ok();
    let parcels = join_all(["A", "A", "B", "B", "C", "D"].map(|tracking| shop.ship(&number, mugs(tracking, 1))));
    let (answers, cancelled) = tokio::join!(parcels, shop.decide(&cancel, "confirm"));
    assert!(answers.iter().all(|answer| [200, 409].contains(&answer.status)));
    let (status, parcels) = if cancelled.status == 200 { ("cancelled", 0) } else { ("shipped", 2) };
    let order = shop.order(&number).await;
    assert_eq!((&order["status"], order["shipments"].as_array().unwrap().len()), (&json!(status), parcels));
    assert_eq!(shop.on_hand_and_reserved("MUG").await, json!([100 - parcels, 0]));
}

#[tokio::test]
async fn a_later_import_adds_to_what_happened_here_and_undoes_none_of_it() {
    let shop = Shop::open().await;
    shop.import_order(pending(json!({"shipments": [{"tracking": "A1", "carrier": "Example Post"}]}))).await;
    let labelled = shop.ship("W300", mugs("A1", 1)).await.ok();
    assert_eq!(labelled["shipments"], json!([with(mugs("A1", 1), json!({"carrier": "Example Post"}))]));
    shop.ship("W300", json!({"tracking": "B2"})).await.ok();
    let mut delivered = shop.deliver("W300", json!({"at": "2026-12-05T00:00:00Z"})).await.ok();
    assert_eq!(delivered["delivered_at"], "2026-12-05T00:00:00Z");

    delivered["shipments"][0]["url"] = json!("https://post.example/A1");
    for status in ["pending", "shipped"] {
        let shipments = json!([{"tracking": "A1", "url": "https://post.example/A1"}]);
        shop.import_order(pending(json!({"status": status, "shipments": shipments}))).await;
        assert_eq!(shop.order("W300").await, delivered);
    }
}

#[tokio::test]
async fn an_import_does_not_revive_an_order_that_was_cancelled_here() {
    let shop = Shop::open().await;
    let cancel = json!({"kind": "cancel_order", "order": "W200", "reason": "Late"});
    let draft = shop.api.post("/v1/customers/bo/drafts", cancel).await.ok();
    shop.api.post(&format!("{}/confirm", crate::shop::draft_path("bo", &draft)), json!({})).await.ok();
    let file = |more| json!({"orders": [with(store()["orders"][1].take(), more)]});
    shop.import(&file(json!({"shipments": [{"tracking": "A1"}]}))).await;
    assert_eq!(shop.api.get("/v1/customers/bo/orders/W200").await.ok()["status"], "cancelled");
    let error = shop.import_error(&file(json!({"status": "shipped"}))).await;
    assert!(error.starts_with("orders[0].status (order W200): this order was cancelled here"), "{error}");
    let error = shop.import_error(&file(json!({"shipments": [{"tracking": "A1", "url": "/track"}]}))).await;
    assert!(error.starts_with("orders[0].shipments[0].url"), "{error}");
}

#[tokio::test]
async fn an_import_does_not_cancel_an_order_that_was_charged_here_or_has_left() {
    let shop = Shop::open().await;
    let order = |number: &str, status: &str| {
        pending(json!({
            "number": number, "customer": "ada", "region": "bj", "status": status,
            "lines": [{"sku": "MUG", "quantity": 2, "unit_price": 600}], "payments": [{"method": "card", "amount": 1200}],
        }))
    };
    let file = |number, status| json!({"orders": [order(number, status)]});
    for (number, method) in [("W300", "gift"), ("W301", "manual")] {
        shop.import(&file(number, "pending")).await;
        shop.carry_out(json!({"kind": "change_payment", "order": number, "method": method})).await;
        let error = shop.import_error(&file(number, "cancelled")).await;
        assert!(error.contains(number) && error.contains("cancel it here"), "{error}");
        shop.carry_out(crate::after_sales::cancel(number)).await;
        shop.import(&file(number, "cancelled")).await;
        assert_eq!((shop.gift_balance().await, shop.order(number).await["due"].take()), (json!(1700), json!(0)));
    }
    shop.import(&file("W302", "pending")).await;
    for tracking in ["A1", "B2"] {
        shop.ship("W302", mugs(tracking, 1)).await.ok();
        shop.deliver("W302", json!({"tracking": tracking})).await.ok();
        let error = shop.import_error(&file("W302", "cancelled")).await;
        assert!(error.contains("goods of this order have left"), "{error}");
    }
    assert_eq!(shop.order("W302").await["status"], "delivered");
}

#[tokio::test]
async fn an_import_that_ships_or_cancels_an_order_settles_its_reservations() {
    let one_left = json!([{"tracking": "A1", "lines": [{"sku": "HP-BLACK", "quantity": 1}]}]);
    let cases = [
        (json!({"shipments": one_left}), 5, [4, 1]),
        (json!({"status": "shipped"}), 5, [3, 0]),
        // The file's new count has the parcel taken out already.
        (json!({"status": "delivered"}), 3, [3, 0]),
        (json!({"status": "cancelled"}), 5, [5, 0]),
    ];
    for (progress, count, expected) in cases {
        let shop = Shop::open().await;
        let mut file = store();
        file["orders"] = json!([pending(json!({
            "number": "W300", "customer": "ada", "region": "bj",
            "lines": [{"sku": "HP-WHITE", "quantity": 2, "unit_price": 129_900}],
            "payments": [{"method": "card", "amount": 259_800}],
        }))]);
        shop.import(&file).await;
        let lines = json!([{"sku": "HP-WHITE", "quantity": 2, "new_sku": "HP-BLACK"}]);
        shop.carry_out(json!({"kind": "change_items", "order": "W300", "method": "card", "lines": lines})).await;
        assert_eq!(shop.on_hand_and_reserved("HP-BLACK").await, json!([5, 2]));

        file["orders"][0] = with(file["orders"][0].take(), progress.clone());
        file["products"][1]["variants"][1]["stock"]["bj"] = json!(count);
        for tracking in ["X", "Y"] {
            shop.import(&file).await;
            assert_eq!(shop.on_hand_and_reserved("HP-BLACK").await, json!(expected), "{progress}");
            file["orders"][0]["shipments"] = json!([{"tracking": tracking}]);
        }
    }
}
