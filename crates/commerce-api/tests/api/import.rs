//! Reading a store file.

use commerce_api::import_store;
use serde_json::{Value, json};

use crate::shop::{STORE, Shop, each, store};

/// The store file with one value set or added.
fn store_with(pointer: &str, value: Value) -> Value {
    let mut file = store();
    set(&mut file, pointer, value);
    file
}

fn set(file: &mut Value, pointer: &str, value: Value) {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    file.pointer_mut(parent).unwrap()[key] = value;
}

#[tokio::test]
async fn an_import_reports_what_it_did_and_moves_no_stock_or_balance() {
    let shop = Shop::empty().await;
    let report = "Shop: changed\nRegions: 2 added, 0 changed, 0 unchanged\nProducts: 3 added, 0 changed, 0 unchanged\n\
                  Customers: 3 added, 0 changed, 0 unchanged\nOrders: 2 added, 0 changed, 0 unchanged";
    assert_eq!(shop.import(&store()).await.to_string(), report);
    assert_eq!(shop.event_types().await, json!(["store.imported"]));
    shop.import_order(json!({"status": "pending", "payments": [{"method": "gift", "amount": 1800}]})).await;
    assert_eq!((shop.stock("MUG").await["bj"].take(), shop.gift_balance().await), (json!(100), json!(1700)));
}

#[tokio::test]
async fn a_file_reads_the_same_however_it_was_saved_or_typed() {
    let shop = Shop::open().await;
    let marked = format!("\u{feff}{}", STORE.replace('\n', "\r\n"));
    let mut files = vec![
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into_bytes(),
    ];
    let mut typed = store();
    for (pointer, value) in [
        ("/currency", json!("cny")),
        ("/regions/1/tax_percent", json!("8.875%")),
        ("/regions/0/aliases", json!(null)),
        ("/regions/0/translations", json!({"EN-us": {"name": "Beijing"}})),
        ("/products/0/description", json!(null)),
        ("/products/0/variants/0/price", json!("600")),
        ("/products/0/variants/0/stock", json!({"sh": 100.0, "bj": "100"})),
        ("/products/2/variants/0/tracked", json!("FALSE")),
        ("/customers/0/payment_methods/1/kind", json!("Gift Card")),
        ("/customers/2/address", json!(null)),
        ("/customers/2/email", json!("")),
        ("/orders/0/status", json!(" DELIVERED ")),
        ("/orders/0/placed_at", json!("2026/12/20 17:00 +08:00")),
        ("/orders/0/delivered_at", json!(null)),
        ("/orders/0/shipments/0/tracking", json!(357_962_501_027_u64)),
        ("/orders/0/shipments/0/expected_at", json!("2026-12-23")),
    ] {
        set(&mut typed, pointer, value);
    }
    files.push(typed.to_string().into_bytes());
    for file in files {
        let report = import_store(&shop.source, &file).await.unwrap();
        assert!(!report.changed_anything(), "{report}");
    }
    assert!(shop.import(&typed).await.to_string().contains("read as UTC"));
}

#[tokio::test]
async fn a_small_file_may_use_numbers_as_ids_and_leave_out_what_is_plain() {
    let shop = Shop::empty().await;
    let file = json!({
        "currency": "USD", "regions": [{"id": 1}],
        "products": [{"id": 2, "name": "Shoe", "variants": [{"sku": 3, "options": {"size": 42}, "price": 0}]}],
        "customers": [{"id": "ada", "name": "Ada Example"}],
        "orders": [{"number": 1001, "customer": "ada", "status": "Canceled", "placed_at": "2026-01-05T00:00Z", "address": {},
            "lines": [{"sku": 3, "quantity": 1, "unit_price": 5}, {"sku": "OLD", "name": "Old boot", "quantity": 1, "unit_price": 5}]}],
    });
    assert!(shop.import(&file).await.to_string().contains("no `stock`"));
    let order = shop.order("1001").await;
    assert_eq!((&order["region"], each(&order["lines"], "name")), (&json!("1"), json!(["Shoe", "Old boot"])));
    assert_eq!(order["lines"][0]["options"], json!({"size": "42"}));
}

#[tokio::test]
async fn an_error_names_its_place_and_cause_and_nothing_is_loaded() {
    let shop = Shop::empty().await;
    let before = shop.snapshot().await;
    let units = json!([{"sku": "MUG", "quantity": 2}]);
    for (pointer, value, place, cause) in [
        ("/currency", json!("dollars"), "currency:", "not a currency code"),
        ("/currency", json!(null), "currency:", "has none yet"),
        ("/prodcuts", json!([]), "prodcuts", "unknown field"),
        ("/policy/draft_lifetime_minutes", json!(0), "policy.draft_lifetime_minutes", "from 1"),
        ("/regions/1/aliases", json!(["BEIJING"]), "regions[1].name (region sh)", "also names the region bj"),
        ("/regions/1/tax_percent", json!(-1), "regions[1].tax_percent", "percentage"),
        ("/products/0/variants/0/price", json!(49.99), "products[0].variants[0].price (product mug)", "minor units"),
        ("/products/0/variants/0/price", json!(49.0), "products[0].variants[0].price", "minor units"),
        ("/products/0/variants/0/price", json!(-1), "products[0].variants[0].price", "from 0"),
        ("/products/0/variants/0/stok", json!({}), "products[0].variants[0].stok", "unknown field"),
        ("/products/0/variants/0/stock/gz", json!(1), "products[0].variants[0].stock.gz", "[bj, sh]"),
        ("/products/0/variants/0/stock/北京", json!(1), "products[0].variants[0].stock.北京", "two names"),
        ("/products/0/name", json!("a\0"), "products[0].name", "NUL"),
        ("/products/0/image", json!("javascript:alert(1)"), "products[0].image", "not a link"),
        ("/products/0/translations/fr", json!({}), "products[0].translations", "zh, en"),
        ("/products/2/variants/0/sku", json!("MUG"), "products[2].variants[0].sku", "the product mug"),
        ("/customers/1/id", json!("ada"), "customers[1].id", "customers[0] has the same"),
        ("/customers/0/payment_methods/1/balance", json!(null), "customers[0].payment_methods[1].balance", "needs one"),
        ("/customers/0/payment_methods/1/id", json!("card"), "customers[0].payment_methods[1].id", "already has"),
        ("/orders/1/lines/0/sku", json!("NOPE"), "orders[1].lines[0].sku (order W200)", "no product has the SKU NOPE"),
        ("/orders/1/lines/0/quantity", json!(0), "orders[1].lines[0].quantity", "at least 1"),
        ("/orders/1/status", json!("lost"), "orders[1].status (order W200)", "pending, shipped"),
        ("/orders/1/placed_at", json!("01/02/2026"), "orders[1].placed_at", "year first"),
        ("/orders/1/number", json!("#w100"), "orders[1].number", "orders[0] has the same"),
        ("/orders/1/customer", json!("zed"), "orders[1].customer", "no customer zed"),
        ("/orders/1/region", json!(null), "orders[1].region", "exactly one region"),
        ("/orders/1/payments/0/method", json!("card"), "orders[1].payments[0].method", "no method card"),
        ("/orders/0/discount", json!(1001), "orders[0].discount", "more than the lines cost"),
        ("/orders/0/refunds", json!([{"amount": 1101}]), "orders[0].refunds[0].amount", "only 1100"),
        ("/orders/0/refunds", json!([{"amount": 1, "lines": units}]), "orders[0].refunds[0].lines", "only 1 of MUG"),
    ] {
        let message = shop.import_error(&store_with(pointer, value)).await;
        assert!(message.starts_with(place) && message.contains(cause), "{pointer}: {message}");
    }
    for (bytes, cause) in [
        (&b"{\"name\": \"\xb1\xb1\xbe\xa9\"}"[..], "save it as UTF-8"),
        (b"{\"name\": \"x\",\n}", "line 2"),
        (b"", "not valid JSON"),
        (b"{\"translations\": {\"en\": {}, \"en\": {}}}", "stands twice"),
    ] {
        let message = import_store(&shop.source, bytes).await.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(shop.snapshot().await, before);
}
