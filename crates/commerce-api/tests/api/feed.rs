use contract::access::{Customers, Scope};
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::shop::{Shop, each, purchase};

#[tokio::test]
async fn an_event_that_commits_late_is_not_skipped() {
    let shop = Shop::open().await;
    shop.db
        .execute("BEGIN; INSERT INTO events (id, kind, data) VALUES (gen_random_uuid(), 'written.first', '{}')")
        .await;
    shop.carry_out(purchase("bj", "MUG", 1)).await;
    let early = shop.api.get("/v1/events").await.ok()["items"].take();
    assert_eq!(
        (each(&early, "type"), each(&early, "position")),
        (json!(["store.imported", "order.placed"]), json!([1, 2]))
    );

    shop.db.execute("COMMIT").await;
    let late = shop.api.get("/v1/events?after=2").await.ok()["items"].take();
    assert_eq!((each(&late, "type"), each(&late, "position")), (json!(["written.first"]), json!([3])));
}

#[tokio::test]
async fn readers_that_follow_rival_writers_all_see_one_gapless_sequence() {
    let shop = Shop::open().await;
    let follow = async || {
        let mut seen: Vec<Value> = Vec::new();
        while seen.len() < 31 {
            let page = shop.api.get(&format!("/v1/events?after={}&limit=3&wait=30", seen.len())).await.ok();
            assert!(page["items"][0].is_object(), "the wait ran out");
            seen.extend(page["items"].as_array().unwrap().clone());
        }
        Value::from(seen)
    };
    let writers = join_all((0..30).map(|_| shop.carry_out(purchase("bj", "WRAP", 1))));
    let (readers, _) = tokio::join!(join_all((0..4).map(|_| follow())), writers);
    assert_eq!(each(&readers[0], "position"), (1..=31).collect::<Value>());
    assert!(readers.iter().all(|seen| *seen == readers[0]));
}

/// Returns once a reader has looked at the feed, which numbers its events.
async fn a_reader_has_looked(shop: &Shop) {
    let numbered = async || shop.db.query_json("SELECT id FROM events WHERE position = 1").await.pop();
    testkit::eventually("the first read", numbered).await;
}

#[tokio::test]
async fn a_waiting_reader_hears_of_another_process_s_change() {
    let shop = Shop::open().await;
    let import = async {
        a_reader_has_looked(&shop).await;
        shop.import(&json!({"name": "Renamed"})).await;
    };
    let (page, ()) = tokio::join!(shop.api.get("/v1/events?after=1&wait=30"), import);
    assert_eq!(page.ok()["items"][0]["data"]["shop_changed"], true);
    assert_eq!(shop.api.get("/v1/events?after=2&wait=1").await.ok(), json!({"items": [], "next": null}));
}

#[tokio::test]
async fn stopping_answers_a_waiting_reader() {
    let shop = Shop::open().await;
    let api = shop.api.clone();
    let waiting = tokio::spawn(async move { api.get("/v1/events?after=1&wait=30").await });
    a_reader_has_looked(&shop).await;
    shop.running.stop().await;
    assert_eq!(waiting.await.unwrap().ok()["items"], json!([]));
}

#[tokio::test]
async fn a_token_for_one_customer_sees_only_their_events_however_long_the_backlog() {
    let shop = Shop::open().await;
    let backlog = "INSERT INTO events (id, kind, customer, data)
                   SELECT gen_random_uuid(), 'order.placed', 'bo', '{}' FROM generate_series(1, 2500)";
    shop.db.execute(backlog).await;
    shop.carry_out(purchase("bj", "MUG", 1)).await;
    let page = shop.client(Customers::Only("ada".parse().unwrap()), &[Scope::Feed]).get("/v1/events").await.ok();
    assert_eq!(each(&page["items"], "position"), json!([2502]));
}
