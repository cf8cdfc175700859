//! Importing over what is already there.

use commerce_api::Tally;
use futures_util::future::join_all;
use serde_json::json;

use crate::shop::{Shop, each, purchase, refund, store, with};

/// Ada has since bought two mugs with her gift card, and asked for a refund of W100.
async fn shop_in_use() -> Shop {
    let shop = Shop::open().await;
    shop.carry_out(with(purchase("bj", "MUG", 2), json!({"method": "gift"}))).await;
    shop.carry_out(refund("W100")).await;
    shop
}

#[tokio::test]
async fn the_same_file_again_writes_nothing() {
    let shop = shop_in_use().await;
    let before = shop.snapshot().await;
    let report = shop.import(&store()).await;
    assert_eq!((report.changed_anything(), report.orders), (false, Tally { added: 0, changed: 0, unchanged: 2 }));
    assert_eq!(shop.snapshot().await, before);
}

#[tokio::test]
async fn simultaneous_imports_of_one_file_load_it_once() {
    let (shop, file) = (Shop::empty().await, store());
    let reports = join_all((0..3).map(|_| shop.import(&file))).await;
    assert_eq!(reports.iter().filter(|report| report.changed_anything()).count(), 1);
    assert_eq!(shop.event_types().await, json!(["store.imported"]));
}

#[tokio::test]
async fn a_changed_file_applies_its_changes_and_undoes_nothing() {
    let (shop, mut file) = (shop_in_use().await, store());
    file["products"][0]["variants"][0]["stock"]["sh"] = json!(7);
    file["products"][0]["name"] = json!("大马克杯");
    file["products"][1]["variants"].as_array_mut().unwrap().remove(0);
    file["customers"][0]["name"] = json!("Ada Renamed");
    file["orders"][0]["delivered_at"] = json!("2026-12-24T00:00:00Z");
    file["orders"][1]["payments"][0]["status"] = json!("collected");
    let report = shop.import(&file).await;
    assert_eq!((report.products, report.orders.changed), (Tally { added: 0, changed: 2, unchanged: 1 }, 2));

    assert_eq!((shop.stock("MUG").await, shop.gift_balance().await), (json!({"bj": 98, "sh": 7}), json!(500)));
    shop.api.get("/v1/inventory/HP-WHITE").await.problem(404, "unknown_sku");
    let order = shop.order("W100").await;
    assert_eq!(
        (&order["delivered_at"], &order["lines"][0]["name"]),
        (&json!("2026-12-24T00:00:00Z"), &json!("马克杯"))
    );
    assert_eq!(each(&order["refunds"], "status"), json!(["pending_review"]));
    assert_eq!(
        each(&shop.api.get("/v1/customers/bo/orders/W200").await.ok()["payments"], "status"),
        json!(["collected"])
    );
}

#[tokio::test]
async fn a_new_count_is_what_is_on_hand_and_reservations_stand() {
    let (shop, mut file) = (shop_in_use().await, store());
    for (on_hand, available) in [(10, 8), (1, 0), (3, 1)] {
        file["products"][0]["variants"][0]["stock"]["bj"] = json!(on_hand);
        shop.import(&file).await;
        assert_eq!(shop.stock("MUG").await["bj"], available);
    }
}

#[tokio::test]
async fn a_spent_gift_card_takes_a_new_balance_only_once_the_file_has_caught_up() {
    let (shop, mut file) = (shop_in_use().await, store());
    file["customers"][0]["payment_methods"][1]["balance"] = json!(5000);
    assert!(shop.import_error(&file).await.contains("now holds 500"));
    for balance in [500, 5000] {
        file["customers"][0]["payment_methods"][1]["balance"] = json!(balance);
        shop.import(&file).await;
        assert_eq!(shop.gift_balance().await, balance);
    }
}

#[tokio::test]
async fn a_dropped_method_cannot_pay_and_keeps_its_balance() {
    let (shop, mut file) = (shop_in_use().await, store());
    file["customers"][0]["payment_methods"].as_array_mut().unwrap().pop();
    shop.import(&file).await;
    shop.draft(with(purchase("bj", "WRAP", 1), json!({"method": "gift"}))).await.problem(422, "unknown_method");
    shop.import(&store()).await;
    assert_eq!(shop.gift_balance().await, 500);
}

#[tokio::test]
async fn a_customer_keeps_the_fields_that_a_later_file_leaves_out() {
    let shop = Shop::open().await;
    let mut ada = shop.api.get("/v1/customers/ada").await.ok();
    shop.import(&json!({"customers": [{"id": "ada", "name": "Ada Renamed"}]})).await;
    ada["name"] = json!("Ada Renamed");
    assert_eq!(shop.api.get("/v1/customers/ada").await.ok(), ada);
}

#[tokio::test]
async fn a_file_that_would_overwrite_what_happened_here_is_refused() {
    let shop = shop_in_use().await;
    let before = shop.snapshot().await;
    let order = store()["orders"][0].take();
    let stolen = json!({"id": "cup", "name": "Cup", "variants": [{"sku": "MUG", "price": 1}]});
    for (file, cause) in [
        (json!({"orders": [with(order.clone(), json!({"discount": 0}))]}), "has changed this order here"),
        (json!({"orders": [with(order, json!({"number": "CH1000001"}))]}), "an order placed here"),
        (json!({"currency": "USD"}), "would be misread"),
        (json!({"products": [stolen]}), "belongs to the product mug"),
    ] {
        let message = shop.import_error(&file).await;
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(shop.snapshot().await, before);
}

#[tokio::test]
async fn imports_and_purchases_run_side_by_side() {
    let shop = Shop::open().await;
    let importing = async {
        let mut file = store();
        for n in 1..=5 {
            file["customers"][0]["phone"] = json!(n);
            file["products"][0]["variants"][0]["stock"]["bj"] = json!(100 + n);
            shop.import(&file).await;
        }
    };
    let buying = async {
        for _ in 0..20 {
            shop.carry_out(purchase("bj", "MUG", 1)).await;
        }
    };
    tokio::join!(importing, buying);
    assert_eq!(shop.stock("MUG").await["bj"], 85);
}

#[tokio::test]
async fn an_earlier_refund_s_date_can_change_after_a_request_made_here() {
    let shop = Shop::open().await;
    shop.import_order(json!({"refunds": [{"amount": 100, "created_at": "2026-12-01"}]})).await;
    shop.carry_out(refund("W300")).await;
    let requested_at = shop.order("W300").await["refunds"][1]["created_at"].take();
    shop.import_order(json!({"refunds": [{"amount": 100, "created_at": "2026-12-02"}]})).await;
    assert_eq!(each(&shop.order("W300").await["refunds"], "created_at"), json!(["2026-12-02T00:00:00Z", requested_at]));
}
