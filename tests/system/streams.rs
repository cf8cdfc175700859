//! The log, and the streams that follow it.

use futures_util::future::join_all;

use crate::support::*;

#[tokio::test]
async fn a_reload_in_mid_reply_gets_one_whole_reply_and_its_card() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let mut before = chat.ask("buy two please").await;
    let mut call = shop.model.next().await;
    call.words("Here is your");
    before.next_named("delta").await;
    drop(before);

    assert_eq!(chat.get("").await.ok()["answering"], true);
    let mut after = chat.events(Some(1)).await;
    call.words(" card.");
    call.calls("create_order_draft", purchase(2));
    assert_eq!(after.next().await.name, "activity");
    let (reply, card) = (after.next().await, after.next().await);
    assert_eq!((reply.id, text(&reply.data["text"])), (Some(2), "Here is your card."));
    assert_eq!((card.id, text(&card.data["draft"]["status"])), (Some(3), "pending"));
}

#[tokio::test]
async fn deltas_add_up_to_the_reply_even_when_a_look_at_the_log_finds_it_first() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let id = chat.path.rsplit('/').next().unwrap();
    // Hints such as another replica sends, each of which makes the stream look in the database.
    let hints = format!("SELECT pg_notify('agent', 'replica' || repeat(' {id}', 100))");
    for _ in 0..5 {
        let mut turn = chat.ask("tell me").await;
        let mut call = shop.model.next().await;
        call.words("First");
        turn.next_named("delta").await;
        shop.database.execute(&hints).await;
        call.says(" and last.");
        assert_eq!(turn.finish().await.streamed, " and last.");
    }
}

#[tokio::test]
async fn a_reconnect_to_any_replica_catches_up_and_goes_on_live() {
    let shop = Shop::start().await;
    let replica = shop.replica().await;
    let (chat, ann) = (shop.chat().await, shop.staff("Ann").await);
    let ticket = chat.hand_off().await;
    for (action, body) in [("claim", json!({})), ("replies", message("While you were away")), ("close", json!({}))] {
        ann.post(&format!("{ticket}/{action}"), body).await.ok();
    }
    let mut events = chat.through(customer_client(&replica.url(), "c1")).events(Some(1)).await;
    chat.exchange(&shop.model, "I am back", "Welcome back.").await;
    for expected in &chat.messages().await[1..] {
        let event = events.next().await;
        assert_eq!((event.id, &event.data), (expected["seq"].as_i64(), expected));
    }
}

#[tokio::test]
async fn messages_sent_at_once_through_two_replicas_leave_no_gap_or_repeat() {
    let shop = Shop::start().await;
    let replica = shop.replica().await;
    let chat = shop.chat().await;
    let ticket = chat.hand_off().await;
    shop.staff("Ann").await.post(&format!("{ticket}/claim"), json!({})).await.ok();
    let chats = [chat.clone(), chat.through(customer_client(&replica.url(), "c1"))];
    let mut live = chat.events(None).await;
    join_all(chats.iter().cycle().take(130).map(|chat| chat.send("hello"))).await;

    let mut replayed = chats[1].events(None).await;
    for seq in 1..=132 {
        assert_eq!((live.next().await.id, replayed.next().await.id), (Some(seq), Some(seq)));
    }
    let first = chat.get("/messages?limit=100").await.ok();
    let rest = chat.get(&format!("/messages?limit=100&after={}", text(&first["next"]))).await.ok();
    assert_eq!((&rest["items"][0]["seq"], &rest["next"]), (&json!(101), &Value::Null));
    let newest = items(chat.get("/messages?limit=2&before=133").await.ok());
    assert_eq!([&newest[0]["seq"], &newest[1]["seq"]], [131, 132]);
}

#[tokio::test]
async fn a_repeated_client_id_stores_and_starts_nothing_and_still_gets_the_reply() {
    let shop = Shop::start().await;
    let replica = shop.replica().await;
    let chat = shop.chat().await;
    let once = message("only once");
    for sent in join_all((0..10).map(|_| chat.post("/messages", once.clone()))).await {
        assert_eq!((sent.status, &sent.body["seq"]), (202, &json!(1)));
    }
    let elsewhere = chat.through(customer_client(&replica.url(), "c1")).stream(&once).await;
    shop.model.next().await.says("Once.");
    assert_eq!(column(&elsewhere.finish().await.messages, "text"), ["Once."]);
    chat.exchange(&shop.model, "later", "Later.").await;
    assert_eq!(column(&chat.stream(&once).await.finish().await.messages, "text"), ["Once."]);

    chat.post("/messages", json!({"text": "another", "client_id": once["client_id"]}))
        .await
        .problem(409, "client_id_reused");
    assert_eq!(chat.messages().await.len(), 4);
    shop.model.assert_idle().await;
}

#[tokio::test]
async fn past_conversations_are_listed_newest_first_by_how_they_began() {
    let shop = Shop::start().await;
    for words in ["first thing", "第二件事"] {
        shop.chat().await.exchange(&shop.model, words, "Yes.").await;
    }
    Chat::start(shop.customer("c2")).await;
    let newest = shop.customer("c1").get("/v1/conversations?limit=1").await.ok();
    let older = shop.customer("c1").get(&format!("/v1/conversations?after={}", text(&newest["next"]))).await.ok();
    assert_eq!(column(&[items(newest), items(older)].concat(), "title"), ["第二件事", "first thing"]);
}

#[tokio::test]
async fn a_closed_stream_frees_its_place() {
    let shop = Shop::with(&[("COUNTERHAND_LIMITS__STREAMS_PER_CUSTOMER", "1")]).await;
    let chat = shop.chat().await;
    let open = chat.events(None).await;
    chat.get("/events").await.problem(429, "too_many_streams");
    drop(open);
    let reopen = || chat.client.request(Method::GET, &format!("{}/events", chat.path)).send();
    eventually("the place to be free", async || reopen().await.unwrap().status().is_success().then_some(())).await;
}
