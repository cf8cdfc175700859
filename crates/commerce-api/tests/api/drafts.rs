//! The draft mechanism, through `place_order`.

use contract::access::Grant;
use futures_util::future::join_all;
use serde_json::{Value, json};
use testkit::http::Method;

use crate::shop::{Shop, client, draft_path, each, purchase, store, with};

#[tokio::test]
async fn a_draft_changes_nothing_until_it_is_confirmed() {
    let shop = Shop::open().await;
    let before = shop.snapshot().await;
    let response = shop.draft(purchase("北京市", "HP-BLACK", 2)).await;
    assert_eq!(response.status, 201);
    let draft = response.body;
    assert_eq!((&draft["status"], &draft["total"]), (&json!("pending"), &json!(259_800)));
    assert_eq!(draft["address"]["line1"], "示例路 1 号");
    assert_eq!(draft["charges"], json!([{"method": "card", "kind": "card", "label": "Visa 4242", "amount": 259_800}]));
    assert_eq!(shop.snapshot().await, before);

    let confirmed = shop.decide(&draft, "confirm").await.ok();
    assert_eq!((&confirmed["status"], &confirmed["outcome"]["due"]), (&json!("confirmed"), &json!(259_800)));
    let order = shop.order(confirmed["outcome"]["order"].as_str().unwrap()).await;
    assert_eq!((&order["status"], &order["lines"]), (&json!("pending"), &draft["lines"]));
    let payments = ["method", "amount", "status"].map(|member| each(&order["payments"], member));
    assert_eq!(json!(payments), json!([["card"], [259_800], ["due"]]));
    assert_eq!(shop.stock("HP-BLACK").await, json!({"bj": 3, "sh": 3}));
    assert_eq!(shop.api.get(&draft_path("ada", &draft)).await.ok(), confirmed);
    shop.decide(&draft, "decline").await.problem(409, "draft_confirmed");
}

#[tokio::test]
async fn fifty_simultaneous_confirms_on_two_replicas_make_one_order() {
    let shop = Shop::open().await;
    let replica = commerce_api::start(&shop.source, 0).await.unwrap();
    let clients = [shop.api.clone(), client(&shop.source, &replica, &Grant::internal())];
    let draft = shop.draft(with(purchase("bj", "MUG", 2), json!({"method": "gift"}))).await.ok();
    let path = format!("{}/confirm", draft_path("ada", &draft));
    let answers = join_all((0..50).map(|n| clients[n % 2].post(&path, json!({})))).await;
    assert!(answers.iter().all(|answer| answer.status == 200 && answer.body == answers[0].body));
    assert_eq!(each(&shop.api.get("/v1/customers/ada/orders").await.ok()["items"], "total"), json!([1200, 1100]));
    assert_eq!((shop.stock("MUG").await["bj"].take(), shop.gift_balance().await), (json!(98), json!(500)));
    assert_eq!(shop.event_types().await, json!(["store.imported", "order.placed"]));
    replica.stop().await;
}

#[tokio::test]
async fn rival_drafts_never_oversell_or_deadlock() {
    let shop = Shop::open().await;
    let mut paths = Vec::new();
    for n in 0..24 {
        let mut lines = [json!({"sku": "HP-BLACK", "quantity": 1}), json!({"sku": "MUG", "quantity": 1})];
        lines.rotate_left(n % 2);
        let request = json!({"kind": "place_order", "region": "bj", "lines": lines, "address": {"line1": "Here"}});
        let customer = ["ada", "bo", "cy"][n % 3];
        let draft = shop.api.post(&format!("/v1/customers/{customer}/drafts"), request).await.ok();
        paths.push(format!("{}/confirm", draft_path(customer, &draft)));
    }
    let answers = join_all(paths.iter().map(|path| shop.api.post(path, json!({})))).await;
    let (sold, refused): (Vec<_>, Vec<_>) = answers.into_iter().partition(|answer| answer.status == 200);
    assert_eq!(sold.len(), 5);
    for answer in refused {
        answer.problem(409, "out_of_stock");
    }
    assert_eq!(
        (shop.stock("HP-BLACK").await["bj"].take(), shop.stock("MUG").await["bj"].take()),
        (json!(0), json!(95))
    );
}

#[tokio::test]
async fn rival_drafts_cannot_overspend_a_gift_card() {
    let shop = Shop::open().await;
    let mut drafts = Vec::new();
    for _ in 0..8 {
        drafts.push(shop.draft(with(purchase("bj", "WRAP", 1), json!({"method": "gift"}))).await.ok());
    }
    let answers = join_all(drafts.iter().map(|draft| shop.decide(draft, "confirm"))).await;
    let (paid, refused): (Vec<_>, Vec<_>) = answers.into_iter().partition(|answer| answer.status == 200);
    assert_eq!((paid.len(), shop.gift_balance().await), (4, json!(100)));
    assert_eq!(paid[0].body["outcome"]["due"], 0);
    for answer in refused {
        assert_eq!(each(&answer.problem(409, "insufficient_balance")["methods"], "id"), json!(["card"]));
    }
}

#[tokio::test]
async fn a_race_of_confirm_and_decline_has_one_winner() {
    let shop = Shop::open().await;
    let mut confirmed = 0;
    for _ in 0..10 {
        let draft = shop.draft(purchase("bj", "MUG", 1)).await.ok();
        let (confirm, decline) = tokio::join!(shop.decide(&draft, "confirm"), shop.decide(&draft, "decline"));
        if confirm.status == 200 {
            decline.problem(409, "draft_confirmed");
            confirmed += 1;
        } else {
            confirm.problem(409, "draft_declined");
            assert_eq!(decline.ok()["status"], "declined");
        }
    }
    assert_eq!(shop.stock("MUG").await["bj"], 100 - confirmed);
}

#[tokio::test]
async fn a_declined_or_expired_draft_never_runs() {
    let shop = Shop::open().await;
    let declined = shop.draft(purchase("bj", "MUG", 1)).await.ok();
    let expired = shop.draft(purchase("bj", "MUG", 1)).await.ok();
    let before = shop.snapshot().await;
    assert_eq!(shop.decide(&declined, "decline").await.ok(), shop.decide(&declined, "decline").await.ok());
    shop.db.execute("UPDATE drafts SET expires_at = expires_at - interval '30 minutes'").await;
    assert_eq!(shop.api.get(&draft_path("ada", &expired)).await.ok()["status"], "expired");
    for (draft, code) in [(&declined, "draft_declined"), (&expired, "draft_expired")] {
        let refusal = shop.decide(draft, "confirm").await.problem(409, code);
        assert_eq!(shop.decide(draft, "confirm").await.body, refusal);
    }
    assert_eq!(shop.decide(&expired, "decline").await.ok()["status"], "expired");
    assert_eq!(shop.snapshot().await, before);
}

#[tokio::test]
async fn a_draft_that_could_not_be_met_stays_dead() {
    let shop = Shop::open().await;
    let (short, withdrawn) =
        (shop.draft(purchase("bj", "HP-BLACK", 4)).await.ok(), shop.draft(purchase("bj", "MUG", 1)).await.ok());
    shop.carry_out(purchase("bj", "HP-BLACK", 2)).await;
    let refusal = shop.decide(&short, "confirm").await.problem(409, "out_of_stock");
    let facts = json!({
        "sku": "HP-BLACK", "name": "降噪耳机", "region": {"id": "bj", "name": "北京"}, "available": 3,
        "elsewhere": [{"region": {"id": "sh", "name": "上海市"}, "available": 3}],
        "next": ["lower_quantity", "choose_region", "search_products"],
    });
    assert_eq!(with(refusal.clone(), facts), refusal);

    let mut file = store();
    file["products"][0]["active"] = json!(false);
    file["products"][1]["variants"][1]["stock"]["bj"] = json!(50);
    shop.import(&file).await;
    assert_eq!(shop.decide(&short, "confirm").await.problem(409, "out_of_stock"), refusal);
    assert_eq!(shop.api.get(&draft_path("ada", &short)).await.ok()["status"], "outdated");
    shop.decide(&withdrawn, "confirm").await.problem(409, "unknown_sku");
}

#[tokio::test]
async fn a_changed_plan_gives_one_successor_in_the_draft_s_language() {
    let shop = Shop::open().await;
    let request = shop.api.request(Method::POST, "/v1/customers/ada/drafts").header("Accept-Language", "en");
    let draft = shop.api.send(request.json(&purchase("Beijing", "MUG", 2))).await.ok();
    let mut file = store();
    file["products"][0]["variants"][0]["price"] = json!(650);
    file["customers"][0]["address"]["line1"] = json!("示例路 2 号");
    file["customers"][0]["payment_methods"].as_array_mut().unwrap().reverse();
    shop.import(&file).await;

    let before = shop.snapshot().await;
    let answers = join_all((0..10).map(|_| shop.decide(&draft, "confirm"))).await;
    assert!(answers.iter().all(|answer| answer.body == answers[0].body));
    let successor = &answers[0].clone().problem(409, "draft_changed")["draft"];
    let changes = json!([
        {"what": "price", "sku": "MUG", "from": 600, "to": 650}, {"what": "total", "from": 1200, "to": 1300},
        {"what": "address"}, {"what": "payment"},
    ]);
    assert_eq!((&successor["changes"], &successor["lines"][0]["name"]), (&changes, &json!("Mug")));
    assert_eq!(shop.snapshot().await, before);
    assert_eq!(shop.decide(successor, "confirm").await.ok()["total"], 1300);
}

#[tokio::test]
async fn a_failure_half_way_leaves_the_draft_pending_and_nothing_done() {
    let shop = Shop::open().await;
    let draft = shop.draft(with(purchase("bj", "MUG", 1), json!({"method": "gift"}))).await.ok();
    let before = shop.snapshot().await;
    shop.db.execute("ALTER TABLE events ADD CONSTRAINT broken CHECK (kind <> 'order.placed')").await;
    shop.decide(&draft, "confirm").await.problem(500, "internal_error");
    assert_eq!(shop.snapshot().await, before);
    shop.db.execute("ALTER TABLE events DROP CONSTRAINT broken").await;
    shop.decide(&draft, "confirm").await.ok();
    assert_eq!(shop.gift_balance().await, 1100);
}

#[tokio::test]
async fn a_region_adds_its_shipping_and_tax() {
    let shop = Shop::open().await;
    let lines = json!([{"sku": "MUG", "quantity": 1}, {"sku": "WRAP", "quantity": 1}, {"sku": "MUG", "quantity": 2}]);
    let small = shop.carry_out(json!({"kind": "place_order", "region": "上海", "lines": lines})).await;
    assert_eq!((each(&small["lines"], "quantity"), each(&small["lines"], "tax")), (json!([3, 1]), json!([160, 35])));
    assert_eq!((&small["shipping"], &small["total"]), (&json!(800), &json!(2200 + 195 + 800)));
    assert_eq!(shop.order(small["outcome"]["order"].as_str().unwrap()).await["total"], small["total"]);
    assert_eq!(shop.draft(purchase("sh", "HP-WHITE", 1)).await.ok()["shipping"], 0);
}

#[tokio::test]
async fn a_customer_with_no_stored_method_or_address_can_still_order() {
    let shop = Shop::open().await;
    let refusal =
        shop.api.post("/v1/customers/cy/drafts", purchase("bj", "MUG", 1)).await.problem(422, "address_required");
    assert_eq!(refusal["next"], json!(["give_address"]));
    let request = with(purchase("bj", "MUG", 1), json!({"address": {"line1": "3 Example Street"}}));
    let draft = shop.api.post("/v1/customers/cy/drafts", request).await.ok();
    assert_eq!(draft["charges"], json!([{"method": "manual", "kind": "manual", "amount": 600}]));
    let confirmed = shop.api.post(&format!("{}/confirm", draft_path("cy", &draft)), json!({})).await.ok();
    assert_eq!(confirmed["outcome"]["due"], 600);
}

#[tokio::test]
async fn bad_input_is_named_and_changes_nothing() {
    let shop = Shop::open().await;
    let before = shop.snapshot().await;
    let line = |quantity: Value| json!({"lines": [{"sku": "MUG", "quantity": quantity}]});
    for (more, code, named) in [
        (json!({"kind": "steal"}), "invalid_input", "kind"),
        (json!({"lines": []}), "invalid_input", "lines"),
        (line(json!(0)), "invalid_input", "lines[0].quantity"),
        (line(json!(-1)), "invalid_input", "lines[0].quantity"),
        (line(json!(1.5)), "invalid_input", "lines[0].quantity"),
        (line(json!(u32::MAX)), "invalid_input", "lines[0].quantity"),
        (json!({"lines": [{"sku": "NOPE", "quantity": 1}]}), "unknown_sku", "NOPE"),
        (json!({"region": "Mars"}), "unknown_region", "北京"),
        (json!({"method": "theirs"}), "unknown_method", "methods"),
        (json!({"address": {}}), "invalid_input", "address.line1"),
        (json!({"address": {"line1": "x".repeat(201)}}), "invalid_input", "address"),
    ] {
        let refusal = shop.draft(with(purchase("bj", "MUG", 1), more)).await.problem(422, code);
        assert!(refusal["detail"].as_str().unwrap().contains(named) && refusal["next"][0].is_string(), "{refusal}");
    }
    shop.draft(json!([])).await.problem(422, "invalid_input");
    assert_eq!(shop.snapshot().await, before);
    assert!(shop.db.query_json("SELECT id FROM drafts").await.is_empty());
}
