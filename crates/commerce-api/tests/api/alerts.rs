use contract::access::{Customers, Grant, Scope};
use futures_util::future::join_all;
use serde_json::{Value, json};
use testkit::http::{Client, Method, Response};
use uuid::Uuid;

use crate::shop::{Shop, client, days_ago, each, purchase, store, with};

const ALERTS: &str = "/v1/customers/ada/alerts";

fn in_stock(sku: &str, region: Option<&str>) -> Value {
    json!({"sku": sku, "when": "back_in_stock", "region": region})
}

fn mug_below(price: i64) -> Value {
    json!({"sku": "MUG", "when": "price_below", "price": price})
}

fn mug_below_paid(percent: u32) -> Value {
    json!({"sku": "MUG", "when": "below_paid", "percent": percent})
}

fn path(alert: &Value) -> String {
    format!("{ALERTS}/{}", alert["id"].as_str().unwrap())
}

/// The alerts that the whole feed says have fired.
async fn fired(api: &Client) -> Vec<Value> {
    let (mut fired, mut after) = (Vec::new(), json!(0));
    loop {
        let page = api.get(&format!("/v1/events?limit=20&after={after}")).await.ok();
        let events = page["items"].as_array().unwrap();
        let Some(last) = events.last() else { return fired };
        after = last["position"].clone();
        let firings = events.iter().filter(|event| event["type"] == "alert.fired");
        fired.extend(firings.map(|event| event["data"]["alert"].clone()));
    }
}

impl Shop {
    async fn ask(&self, alert: Value) -> Response {
        self.api.post(ALERTS, alert).await
    }

    async fn alert_id(&self, alert: Value) -> Value {
        self.ask(alert).await.ok()["id"].take()
    }

    /// Imports the mug with the members of `more` in place of its own.
    async fn change_mug(&self, more: Value) {
        let mut mug = store()["products"][0].take();
        mug["variants"][0] = with(mug["variants"][0].take(), more);
        self.import(&json!({"products": [mug]})).await;
    }
}

#[tokio::test]
async fn an_alert_is_shown_listed_and_removed_and_then_never_fires() {
    let shop = Shop::open().await;
    let conversation = Uuid::new_v4();
    let first = shop.ask(with(in_stock("HP-WHITE", Some("Beijing")), json!({"conversation": conversation}))).await;
    assert_eq!(first.status, 201);
    let (first, second) = (first.ok(), shop.ask(mug_below(500)).await.ok());
    let expected = json!({
        "id": first["id"], "sku": "HP-WHITE", "name": "Noise-cancelling headphones", "options": {"Color": "White"},
        "conversation": conversation, "kind": "back_in_stock", "region": {"id": "bj", "name": "Beijing"},
        "currency": "CNY", "status": "waiting", "created_at": first["created_at"],
    });
    assert_eq!(shop.get_in("en", &path(&first)).await, expected);
    assert_eq!(first["name"], "降噪耳机");

    let page = shop.api.get(&format!("{ALERTS}?limit=1")).await.ok();
    assert_eq!(page["items"], json!([second]));
    let rest = shop.get_in("en", &format!("{ALERTS}?after={}", page["next"].as_str().unwrap())).await;
    assert_eq!(rest, json!({"items": [expected], "next": null}));

    for _ in 0..2 {
        assert_eq!(shop.api.delete(&path(&second)).await.ok()["status"], "removed");
    }
    shop.change_mug(json!({"price": 1})).await;
    assert!(fired(&shop.api).await.is_empty());
    assert_eq!(shop.api.get(ALERTS).await.ok()["items"], json!([first]));
}

#[tokio::test]
async fn a_stock_alert_fires_once_and_only_for_its_region() {
    let shop = Shop::open().await;
    shop.change_mug(json!({"stock": {"bj": 0, "sh": 0}})).await;
    let anywhere = shop.alert_id(in_stock("MUG", None)).await;
    let beijing = shop.alert_id(in_stock("MUG", Some("北京市"))).await;
    assert!(fired(&shop.api).await.is_empty());
    shop.change_mug(json!({"stock": {"bj": 0, "sh": 1}})).await;
    assert_eq!(fired(&shop.api).await, std::slice::from_ref(&anywhere));
    for count in [4, 0, 9] {
        shop.change_mug(json!({"stock": {"bj": count, "sh": count}})).await;
        assert_eq!(fired(&shop.api).await, [anywhere.clone(), beijing.clone()]);
    }
    assert_eq!(shop.api.get(ALERTS).await.ok()["items"], json!([]));
    let events = shop.api.get("/v1/events").await.ok();
    let event = events["items"].as_array().unwrap().iter().find(|event| event["type"] == "alert.fired").unwrap();
    assert_eq!((&event["customer"], &event["data"]), (&json!("ada"), &json!({"alert": anywhere})));
}

#[tokio::test]
async fn every_way_of_coming_back_on_sale_fires() {
    let shop = Shop::open().await;
    let mut expected = vec![shop.alert_id(in_stock("HP-WHITE", Some("bj"))).await];
    assert!(fired(&shop.api).await.is_empty());
    let mut file = store();
    file["products"][1]["variants"][0]["stock"]["bj"] = json!(1);
    shop.import(&file).await;
    assert_eq!(fired(&shop.api).await, expected, "a region's first stock");

    let order = shop.carry_out(purchase("bj", "HP-WHITE", 1)).await["outcome"]["order"].take();
    expected.push(shop.alert_id(in_stock("HP-WHITE", Some("bj"))).await);
    assert_eq!(fired(&shop.api).await.len(), 1);
    shop.carry_out(json!({"kind": "cancel_order", "order": order, "reason": "Not needed"})).await;
    assert_eq!(fired(&shop.api).await, expected, "a cancellation");

    for (hidden, back) in
        [(json!({"stock": {"bj": 3}, "active": false}), json!({})), (json!({}), json!({"tracked": false}))]
    {
        let sold_out = json!({"stock": {"bj": 0}});
        shop.change_mug(sold_out.clone()).await;
        let alert = shop.alert_id(in_stock("MUG", Some("bj"))).await;
        let hidden = with(sold_out, hidden);
        shop.change_mug(hidden.clone()).await;
        assert_eq!(fired(&shop.api).await, expected);
        shop.change_mug(with(with(hidden, json!({"active": true})), back)).await;
        expected.push(alert);
        assert_eq!(fired(&shop.api).await, expected);
    }
}

#[tokio::test]
async fn a_price_alert_fires_under_its_price_and_not_at_it() {
    let shop = Shop::open().await;
    let alert = shop.ask(mug_below(500)).await.ok();
    shop.change_mug(json!({"price": 500})).await;
    assert!(fired(&shop.api).await.is_empty());
    for price in [499, 600, 300] {
        shop.change_mug(json!({"price": price})).await;
        assert_eq!(fired(&shop.api).await, [alert["id"].clone()]);
    }
    let expected = with(alert.clone(), json!({"status": "fired", "fired_price": 499}));
    assert_eq!(shop.api.delete(&path(&alert)).await.ok(), expected);
}

#[tokio::test]
async fn what_was_paid_is_the_latest_unit_price_less_its_discount() {
    let shop = Shop::open().await;
    // Three mugs for 17.00 before tax: a tenth off is 5.10 each. Later orders that cost nothing do not count.
    shop.import_order(json!({"placed_at": days_ago(3), "discount": 100, "tax": 100})).await;
    shop.import_order(json!({"number": "W301", "placed_at": days_ago(2), "status": "cancelled"})).await;
    shop.import_order(json!({"number": "W302", "placed_at": days_ago(2), "discount": 1800, "payments": []})).await;
    let tenth = shop.ask(mug_below_paid(10)).await.ok();
    assert_eq!((&tenth["kind"], &tenth["below"], &tenth["percent"]), (&json!("below_paid"), &json!(510), &json!(10)));
    assert_eq!(shop.ask(mug_below_paid(20)).await.ok()["below"], 454, "453 is under 453.33");
    assert_eq!(shop.ask(with(mug_below_paid(50), json!({"order": "#w100"}))).await.ok()["below"], 270);
    shop.change_mug(json!({"price": 510})).await;
    assert!(fired(&shop.api).await.is_empty());
    shop.change_mug(json!({"price": 509})).await;
    assert_eq!(fired(&shop.api).await, [tenth["id"].clone()]);
    assert_eq!(shop.ask(mug_below_paid(10)).await.problem(409, "already_below")["below"], 510);
}

#[tokio::test]
async fn what_holds_already_or_never_can_is_refused_with_the_facts() {
    let shop = Shop::open().await;
    let stocked = shop.ask(in_stock("HP-WHITE", None)).await.problem(409, "already_in_stock");
    assert_eq!(stocked["stock"], json!([{"region": {"id": "sh", "name": "上海市"}, "available": 2}]));
    let cheap = shop.ask(mug_below(601)).await.problem(409, "already_below");
    assert_eq!((&cheap["price"], &cheap["currency"]), (&json!(600), &json!("CNY")));
    let refusals = [
        (in_stock("WRAP", None), 409, "untracked_variant"),
        (in_stock("NOPE", None), 422, "unknown_sku"),
        (in_stock("HP-WHITE", Some("Atlantis")), 422, "unknown_region"),
        (mug_below(0), 422, "invalid_input"),
        (mug_below_paid(100), 422, "invalid_input"),
        (mug_below_paid(300), 422, "invalid_input"),
        (json!({"sku": "MUG", "when": "soon"}), 422, "invalid_input"),
        // Bo bought these, in W200.
        (with(mug_below_paid(5), json!({"sku": "HP-BLACK"})), 409, "never_bought"),
        (with(mug_below_paid(5), json!({"sku": "HP-BLACK", "order": "W100"})), 409, "never_bought"),
        (with(mug_below_paid(5), json!({"sku": "HP-BLACK", "order": "W200"})), 404, "order_not_found"),
    ];
    for (alert, status, code) in refusals {
        shop.ask(alert).await.problem(status, code);
    }
    assert!(shop.db.query_json("SELECT id FROM alerts").await.is_empty());
}

#[tokio::test]
async fn simultaneous_requests_make_one_alert_and_never_pass_the_cap() {
    let shop = Shop::open().await;
    let twins = join_all((0..8).map(|_| shop.ask(mug_below(600)))).await;
    assert_eq!(twins.iter().filter(|twin| twin.status == 201).count(), 1);
    assert!(twins.iter().all(|twin| twin.body == twins[0].body));

    let answers = join_all((1..=55).map(|price| shop.ask(mug_below(price)))).await;
    let refused: Vec<_> = answers.into_iter().filter(|answer| answer.status != 201).collect();
    assert_eq!(refused.len(), 6);
    assert_eq!(refused[0].clone().problem(409, "too_many_alerts")["limit"], 50);

    let elsewhere = json!({"conversation": Uuid::new_v4()});
    let again = shop.ask(with(mug_below(600), elsewhere.clone())).await.ok();
    assert_eq!(again, with(twins[0].body.clone(), elsewhere));
    shop.api.delete(&path(&again)).await.ok();
    assert_ne!(shop.alert_id(mug_below(600)).await, again["id"]);
}

#[tokio::test]
async fn an_alert_made_while_a_restock_is_uncommitted_is_not_missed() {
    let shop = Shop::open().await;
    shop.change_mug(json!({"stock": {"bj": 0}})).await;
    shop.db.execute("BEGIN; UPDATE stock SET on_hand = 5 WHERE sku = 'MUG'").await;
    let alert = shop.alert_id(in_stock("MUG", Some("bj"))).await;
    assert!(fired(&shop.api).await.is_empty());
    shop.db.execute("COMMIT").await;
    assert_eq!(fired(&shop.api).await, [alert]);
}

#[tokio::test]
async fn replicas_fire_each_of_many_alerts_once_and_a_purchase_queues_nothing() {
    let shop = Shop::open().await;
    let replica = commerce_api::start(&shop.source, 0).await.unwrap();
    let other = client(&shop.source, &replica, &Grant::internal());
    let alerts = "INSERT INTO alerts (id, customer, sku, kind, below)
                  SELECT gen_random_uuid(), 'bo', 'MUG', 'price_below', below FROM generate_series(1, 600) below";
    shop.db.execute(alerts).await;
    assert!(fired(&shop.api).await.is_empty());
    shop.carry_out(purchase("bj", "MUG", 100)).await;
    assert!(shop.db.query_json("SELECT id FROM alert_checks").await.is_empty());

    shop.change_mug(json!({"price": 250})).await;
    join_all([&shop.api, &other, &shop.api, &other].map(fired)).await;
    let mut told = fired(&other).await;
    told.sort_by_key(Value::to_string);
    let due = shop.db.query_json("SELECT id FROM alerts WHERE below > 250 AND status = 'fired' ORDER BY id").await;
    assert_eq!((told.len(), json!(told)), (350, each(&json!(due), "id")));
    assert!(shop.db.query_json("SELECT id FROM alert_checks").await.is_empty());
}

#[tokio::test]
async fn only_its_customer_can_see_or_remove_an_alert() {
    let shop = Shop::open().await;
    let alert = shop.ask(mug_below(500)).await.ok();
    let bo = shop.client(Customers::Only("bo".parse().unwrap()), &[Scope::Read, Scope::Draft]);
    for path in [path(&alert), path(&alert).replace("/ada/", "/bo/")] {
        for method in [Method::GET, Method::DELETE] {
            bo.send(bo.request(method, &path)).await.problem(404, "alert_not_found");
        }
    }
    assert_eq!(bo.get("/v1/customers/bo/alerts").await.ok()["items"], json!([]));
    shop.client(Customers::All, &[Scope::Read]).delete(&path(&alert)).await.problem(403, "missing_scope");
    assert_eq!(shop.api.get(&path(&alert)).await.ok(), alert);
}
