use serde_json::json;

use crate::shop::{Shop, each, purchase, store, with};

#[tokio::test]
async fn an_order_reads_as_in_the_store_file_with_its_money_worked_out() {
    let shop = Shop::open().await;
    let order = shop.order("W100").await;
    let expected = json!({
        "number": "W100", "customer": "ada", "region": "bj", "status": "delivered", "external": false,
        "placed_at": "2026-12-20T09:00:00Z", "shipments": store()["orders"][0]["shipments"],
        "currency": "CNY", "shipping": 200, "total": 1100, "refunds": [], "returns": [], "discount": 100, "due": 0,
        "allowed": [{"kind": "refund"}, {"kind": "return_items"}, {"kind": "exchange_items"}, {"kind": "replace_items"}],
        "payments": [{"id": order["payments"][0]["id"], "method": "card", "amount": 1100, "status": "collected", "reference": "pay_1"}],
    });
    assert_eq!(with(order.clone(), expected), order);
    assert_eq!(
        (each(&order["lines"], "discount"), each(&order["lines"], "total")),
        (json!([60, 40]), json!([540, 360]))
    );
    assert_eq!(
        shop.api.get("/v1/customers/ada").await.ok()["payment_methods"],
        store()["customers"][0]["payment_methods"]
    );
}

#[tokio::test]
async fn a_number_is_found_as_people_type_it() {
    let shop = Shop::open().await;
    for typed in ["%23W100", "w100", "%23 w 100 ", "＃Ｗ１００"] {
        assert_eq!(shop.order(typed).await["number"], "W100", "{typed}");
    }
    shop.import_order(json!({"number": "#2026/7"})).await;
    assert_eq!(shop.order("2026%2F7").await["number"], "#2026/7");
    shop.api.get("/v1/customers/ada/orders/W10").await.problem(404, "order_not_found");
}

#[tokio::test]
async fn orders_come_newest_first_in_pages() {
    let shop = Shop::open().await;
    for (number, day) in [("A", 22), ("B", 22), ("C", 19), ("D", 22)] {
        shop.import_order(json!({"number": number, "placed_at": format!("2026-12-{day}")})).await;
    }
    let first = shop.api.get("/v1/customers/ada/orders?limit=2").await.ok();
    let rest =
        shop.api.get(&format!("/v1/customers/ada/orders?limit=3&after={}", first["next"].as_str().unwrap())).await.ok();
    assert_eq!(
        (each(&first["items"], "number"), each(&rest["items"], "number")),
        (json!(["D", "B"]), json!(["A", "W100", "C"]))
    );
    assert!(rest["next"].is_null());
    assert_eq!(shop.api.get("/v1/customers/cy/orders").await.ok(), json!({"items": [], "next": null}));
}

#[tokio::test]
async fn a_new_order_skips_numbers_that_imports_have_used() {
    let shop = Shop::open().await;
    shop.import_order(json!({"number": "#ch1000001"})).await;
    assert_eq!(shop.carry_out(purchase("bj", "MUG", 1)).await["outcome"]["order"], "CH1000002");
}
