//! Each after-sales action through its tool and its card, and the news that follows from the feed.

use crate::support::*;

const KETTLE: &str = "K-RED";

/// The model makes the card and the customer confirms it. Gives the card's text, the confirmed draft and the notice.
async fn carry_out(shop: &Shop, chat: &Chat, tool: &str, arguments: Value) -> (String, Value, String) {
    let turn = chat.exchange_for_tool(&shop.model, "please do it", tool, arguments).await;
    let confirmed = chat.decide(turn.draft(), "confirm").await.ok();
    let settles_it = |message: &Value| message["draft_updates"][0]["id"] == confirmed["id"];
    let notice = chat.messages().await.into_iter().find(settles_it).unwrap();
    (text(&turn.messages[1]["text"]).to_owned(), confirmed, text(&notice["text"]).to_owned())
}

async fn look_up(shop: &Shop, chat: &Chat, tool: &str, arguments: Value) -> (Value, Turn) {
    let turn = chat.ask("please look").await;
    shop.model.next().await.calls(tool, arguments);
    let call = shop.model.next().await;
    let result = call.tool_result();
    call.says("There.");
    (result, turn.finish().await)
}

async fn notices(chat: &Chat) -> Vec<String> {
    let notices = chat.messages().await.into_iter().filter(|message| message["role"] == "notice");
    notices.map(|notice| text(&notice["text"]).to_owned()).collect()
}

async fn hear(chat: &Chat, words: &str) -> Vec<String> {
    eventually(words, async || Some(notices(chat).await).filter(|all| all.iter().any(|it| it.contains(words)))).await
}

async fn order(shop: &Shop, number: &str) -> Value {
    shop.commerce.get(&format!("/v1/customers/c1/orders/{number}")).await.ok()
}

async fn ask_for_refund(shop: &Shop, chat: &Chat) -> String {
    let (_, draft, _) =
        carry_out(shop, chat, "create_refund_draft", json!({"order_id": "A1001", "reason": "leaks"})).await;
    text(&draft["outcome"]["refunds"][0]).to_owned()
}

#[tokio::test]
async fn an_unshipped_order_can_be_changed_in_every_way_and_then_cancelled() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let (facts, _) = look_up(&shop, &chat, "get_order", json!({"order_id": "A1002"})).await;
    for kind in ["cancel_order", "change_address", "change_payment", "change_items"] {
        assert!(facts["allowed"].as_array().unwrap().contains(&json!(kind)), "{facts}");
    }
    let (account, _) = look_up(&shop, &chat, "get_customer", json!({})).await;
    assert_eq!(account["methods"][1], json!({"id": "gift", "kind": "gift_card", "balance": "¥100.00"}));

    let address = json!({"line1": "新街9号", "city": "上海", "country": "CN"});
    let (card, ..) =
        carry_out(&shop, &chat, "create_change_address_draft", json!({"order_id": "A1002", "address": address})).await;
    assert!(card.contains("Old address: 示例路1号") && card.contains("Deliver to: 新街9号"), "{card}");
    carry_out(&shop, &chat, "create_change_default_address_draft", json!({"address": address})).await;
    assert_eq!(shop.commerce.get("/v1/customers/c1").await.ok()["address"]["line1"], "新街9号");

    let (.., notice) =
        carry_out(&shop, &chat, "create_change_payment_draft", json!({"order_id": "A1002", "method": "gift"})).await;
    assert_eq!(notice, "The payment method of order A1002 is changed. ¥49.99 will be paid back.");
    let swap =
        json!({"order_id": "A1002", "lines": [{"sku": KETTLE, "quantity": 1, "new_sku": "K-BLUE"}], "method": "card"});
    let (.., notice) = carry_out(&shop, &chat, "create_change_items_draft", swap).await;
    assert_eq!(notice, "The items of order A1002 are changed. ¥10.00 is still to be paid.");

    let (card, _, notice) =
        carry_out(&shop, &chat, "create_cancel_order_draft", json!({"order_id": "A1002", "reason": "moving"})).await;
    assert!(card.contains("No longer due: ¥10.00"), "{card}");
    assert_eq!(notice, "Order A1002 is cancelled. ¥49.99 will be paid back.");
    hear(&chat, "The refund of ¥49.99 for order A1002 has been paid.").await;
    let cancelled = order(&shop, "A1002").await;
    assert_eq!(
        [&cancelled["status"], &cancelled["address"]["line1"], &cancelled["lines"][0]["sku"]],
        ["cancelled", "新街9号", "K-BLUE"]
    );
}

#[tokio::test]
async fn a_return_is_followed_from_its_card_to_its_payout() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let (facts, _) = look_up(&shop, &chat, "get_order", json!({"order_id": "A1001"})).await;
    assert!(facts["allowed"].to_string().contains("return_items until 20"), "{facts}");

    let lines = json!([{"sku": KETTLE, "quantity": 1}]);
    let (card, draft, _) = carry_out(
        &shop,
        &chat,
        "create_return_items_draft",
        json!({"order_id": "A1001", "lines": lines, "method": "gift"}),
    )
    .await;
    assert!(card.contains("to: 示例仓库") && card.contains("You pay the postage"), "{card}");
    let id = text(&draft["outcome"]["return"]);
    carry_out(&shop, &chat, "create_track_return_draft", json!({"return_id": id, "tracking": "BACK-1"})).await;
    assert_eq!(order(&shop, "A1001").await["returns"][0]["tracking"]["number"], "BACK-1");

    shop.commerce.post(&format!("/v1/returns/{id}/receive"), json!({})).await.ok();
    let told = hear(&chat, "The refund of ¥49.99 for order A1001 has been paid.").await;
    assert_eq!(told.iter().filter(|notice| notice.contains("the goods have reached us")).count(), 1, "{told:?}");
    assert_eq!(shop.commerce.get("/v1/customers/c1").await.ok()["payment_methods"][1]["balance"], 14_999);
}

#[tokio::test]
async fn a_completed_exchange_says_what_is_due_before_the_new_goods_ship() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let swap = json!({"order_id": "A1001", "lines": [{"sku": KETTLE, "quantity": 1, "new_sku": "K-BLUE"}]});
    let (_, draft, _) = carry_out(&shop, &chat, "create_exchange_items_draft", swap).await;
    shop.commerce.post(&format!("/v1/returns/{}/receive", text(&draft["outcome"]["return"])), json!({})).await.ok();
    hear(&chat, "It ships once the difference of ¥10.00 is paid.").await;
}

#[tokio::test]
async fn missing_goods_are_never_said_to_have_come_back() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let claim = json!({"order_id": "A1001", "lines": [{"sku": KETTLE, "quantity": 1}], "fault": "missing", "reason": "empty box"});
    let (_, draft, _) = carry_out(&shop, &chat, "create_replace_items_draft", claim).await;
    shop.commerce.post(&format!("/v1/returns/{}/approve", text(&draft["outcome"]["return"])), json!({})).await.ok();
    hear(&chat, "The replacement for order A1001 is approved. The new goods are order CH").await;
}

#[tokio::test]
async fn exchanges_replacements_and_refunds_can_each_be_withdrawn() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let requests = [
        (
            "create_exchange_items_draft",
            json!({"order_id": "A1001", "lines": [{"sku": KETTLE, "quantity": 1, "new_sku": "K-BLUE"}]}),
        ),
        (
            "create_replace_items_draft",
            json!({"order_id": "A1001", "lines": [{"sku": KETTLE, "quantity": 1}], "fault": "damaged", "reason": "cracked"}),
        ),
    ];
    for (tool, arguments) in requests {
        let (_, draft, _) = carry_out(&shop, &chat, tool, arguments).await;
        carry_out(&shop, &chat, "create_withdraw_return_draft", json!({"return_id": draft["outcome"]["return"]})).await;
    }
    let refund = ask_for_refund(&shop, &chat).await;
    carry_out(&shop, &chat, "create_withdraw_refund_draft", json!({"refund_id": refund})).await;
    let (listed, _) = look_up(&shop, &chat, "list_refund_requests", json!({})).await;
    assert_eq!([&listed["refunds"][0]["id"], &listed["refunds"][0]["status"]], [refund.as_str(), "cancelled"]);
    assert_eq!(column(order(&shop, "A1001").await["returns"].as_array().unwrap(), "status"), ["withdrawn"; 2]);
}

#[tokio::test]
async fn each_step_of_a_refund_is_told_once_where_it_was_asked_for_whichever_replica_hears_it() {
    let shop = Shop::start().await;
    let _replica = shop.replica().await;
    let chat = shop.chat().await;
    let refund = ask_for_refund(&shop, &chat).await;
    let newer = shop.chat().await;

    for (step, body) in [("approve", json!({"note": "Sorry about that"})), ("mark_paid", json!({}))] {
        shop.commerce.post(&format!("/v1/refunds/{refund}/{step}"), body).await.ok();
    }
    let expected = [
        "The refund request for order A1001 (¥49.99) is waiting for review.",
        "The refund of ¥49.99 for order A1001 is approved, and waiting to be paid. Our staff wrote: Sorry about that",
        "The refund of ¥49.99 for order A1001 has been paid.",
    ];
    assert_eq!(hear(&chat, "has been paid").await, expected);
    assert!(chat.exchange(&shop.model, "any news?", "Paid.").await.to_string().contains("has been paid"));
    assert_eq!((notices(&chat).await.len(), newer.messages().await.len()), (3, 0));
}

#[tokio::test]
async fn a_refund_that_is_handed_off_opens_a_ticket() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let refund = ask_for_refund(&shop, &chat).await;
    shop.commerce.post(&format!("/v1/refunds/{refund}/hand_off"), json!({})).await.ok();
    hear(&chat, "in the queue for a person").await;
    let queue = items(shop.staff("Ann").await.get("/v1/desk/tickets").await.ok());
    assert!(text(&queue[0]["summary"]).contains("A1001"), "{queue:?}");
}

#[tokio::test]
async fn an_overdue_parcel_is_offered_a_person_whatever_the_model_says() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let parcel = json!({"tracking": "LATE-1", "expected_at": chrono::Utc::now() - chrono::Duration::days(2)});
    shop.commerce.post("/v1/orders/A1002/shipments", parcel).await.ok();
    hear(&chat, "has shipped").await;
    let (facts, turn) = look_up(&shop, &chat, "get_order", json!({"order_id": "A1002"})).await;
    assert_eq!([&facts["shipments"][0]["overdue"], &turn.reply()["offer_handoff"]], [true, true]);
}

#[tokio::test]
async fn an_alert_fires_once_in_its_conversation_and_a_removed_one_never_does() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let (alert, turn) =
        look_up(&shop, &chat, "create_alert", json!({"sku": "HP-BLK", "when": "price_below", "price": 850.5})).await;
    assert_eq!([&alert["below"], &turn.reply()["cards"][0]["type"]], ["¥850.50", "alert"]);
    let (unwanted, _) =
        look_up(&shop, &chat, "create_alert", json!({"sku": "HP-BLK", "when": "price_below", "price": 880})).await;
    look_up(&shop, &chat, "remove_alert", json!({"alert_id": unwanted["id"]})).await;
    assert_eq!(look_up(&shop, &chat, "list_alerts", json!({})).await.0, json!({"alerts": [alert]}));

    let newer = shop.chat().await;
    let by_button =
        chat.client.post("/v1/alerts", json!({"sku": "K-RED", "when": "back_in_stock", "region": "上海"})).await.ok();
    let path = format!("/v1/alerts/{}", text(&by_button["id"]));
    assert_eq!(shop.customer("c2").delete(&path).await.status, 404);
    assert_eq!(items(chat.client.get("/v1/alerts").await.ok()).len(), 2);
    chat.client.delete(&path).await.ok();

    commerce_api::import_store(&shop.source, store(79_900).to_string().as_bytes()).await.unwrap();
    assert_eq!(hear(&chat, "Your alert").await, ["Your alert: 降噪耳机 (黑色) is down to ¥799.00."]);
    assert_eq!((items(chat.client.get("/v1/alerts").await.ok()).len(), newer.messages().await.len()), (0, 0));
}

#[tokio::test]
async fn an_overdue_manual_payment_goes_to_staff_and_the_order_stands() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let placed = chat.decide(&chat.buy(1).await, "confirm").await.ok();
    let number = text(&placed["outcome"]["order"]);
    shop.database.execute("UPDATE commerce.payments SET due_at = now() WHERE status = 'due'").await;
    shop.database.execute("UPDATE commerce.jobs SET run_at = now()").await;
    let told = hear(&chat, "in the queue for a person").await;
    assert_eq!(told[1], format!("¥899.00 for order {number} is overdue, so a member of our team will follow it up."));
    assert_eq!(order(&shop, number).await["status"], "pending");
}

/// The Commerce API's own tests make links against a fake Stripe. Here one is planted, with its event.
#[tokio::test]
async fn a_payment_link_reaches_the_conversation_with_its_order() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let placed = chat.decide(&chat.buy(1).await, "confirm").await.ok();
    let plant = "
        WITH due AS (UPDATE commerce.payments SET url = 'https://pay.example.com/1' WHERE status = 'due' RETURNING *)
        INSERT INTO commerce.events (id, kind, customer, data)
        SELECT gen_random_uuid(), 'payment.link_ready', 'c1', json_build_object('order', order_key, 'payment', id) FROM due";
    shop.database.execute(plant).await;
    let number = text(&placed["outcome"]["order"]);
    hear(&chat, &format!("You can pay ¥899.00 for order {number} here: https://pay.example.com/1")).await;
    assert_eq!(chat.messages().await[2]["cards"][0]["order"]["payments"][0]["url"], "https://pay.example.com/1");
}
