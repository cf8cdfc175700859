//! Nothing changes until the customer confirms the exact card, and then it changes once.

use futures_util::future::join_all;

use crate::support::*;

#[tokio::test]
async fn a_card_changes_nothing_until_fifty_confirms_make_one_order() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let turn = chat.exchange_for_tool(&shop.model, "帮我买两件", "create_order_draft", purchase(2)).await;
    let draft = turn.draft();
    assert_eq!([&draft["kind"], &draft["status"], &draft["address"]["line1"]], ["place_order", "pending", "示例路1号"]);
    assert_eq!([&draft["lines"][0]["unit_price"], &draft["total"]], [89_900, 179_800]);
    assert_eq!(turn.reply()["text"], turn.streamed);

    chat.exchange(&shop.model, "确认，是的", "请点击卡片上的按钮。").await;
    assert_eq!((shop.order_count().await, shop.headphones_in_beijing().await), (2, json!(7)));

    let answers: Vec<_> =
        join_all((0..50).map(|_| chat.decide(draft, "confirm"))).await.into_iter().map(|it| it.ok()).collect();
    assert!(answers.iter().all(|answer| *answer == answers[0] && answer["status"] == "confirmed"));
    assert_eq!((shop.order_count().await, shop.headphones_in_beijing().await), (3, json!(5)));

    let notices: Vec<_> = chat.messages().await.into_iter().filter(|message| message["role"] == "notice").collect();
    let number = text(&answers[0]["outcome"]["order"]);
    assert_eq!(column(&notices, "text"), [format!("订单 {number} 已创建，合计 ¥1,798.00。待支付 ¥1,798.00。")]);
    assert_eq!(chat.drafts().await, answers[..1]);
    assert_eq!(shop.audit().await.iter().filter(|line| *line == "confirm_draft ok").count(), 50);
    assert!(chat.exchange(&shop.model, "好了吗", "好了。").await.to_string().contains(number));
}

#[tokio::test]
async fn typing_past_a_card_replaces_it() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let two = chat.exchange_for_tool(&shop.model, "buy two", "create_order_draft", purchase(2)).await;
    let three = chat.exchange_for_tool(&shop.model, "no, make it 3", "create_order_draft", purchase(3)).await;
    assert_eq!(three.messages[1]["draft_updates"], json!([{"id": two.draft()["id"], "status": "replaced"}]));

    chat.decide(two.draft(), "confirm").await.problem(409, "draft_replaced");
    assert!(shop.audit().await.contains(&"confirm_draft refused".to_owned()));
    chat.decide(three.draft(), "confirm").await.ok();
    assert_eq!(shop.headphones_in_beijing().await, 4);
    assert_eq!(column(&chat.drafts().await, "status"), ["replaced", "confirmed"]);
}

#[tokio::test]
async fn one_reply_carries_several_cards_but_none_twice() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let turn = chat.ask("buy one and refund A1001").await;
    let mut call = shop.model.next().await;
    call.words("Here you are.").tool("create_order_draft", purchase(1)).tool("create_order_draft", purchase(1));
    call.calls("create_refund_draft", json!({"order_id": "A1001", "reason": "leaks"}));
    assert_eq!(turn.finish().await.reply()["text"], "Here you are.");
    let drafts = chat.drafts().await;
    assert_eq!(
        (column(&drafts, "kind"), column(&drafts, "status")),
        (vec!["place_order", "refund"], vec!["pending"; 2])
    );
    shop.model.assert_idle().await;
}

#[tokio::test]
async fn a_card_that_the_model_corrects_is_never_shown() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let turn = chat.ask("buy three").await;
    shop.model.next().await.tool("create_order_draft", purchase(2)).tool("list_orders", json!({})).end();
    shop.model.next().await.calls("create_order_draft", purchase(3));
    assert_eq!(turn.finish().await.draft()["lines"][0]["quantity"], 3);
    assert_eq!(chat.drafts().await.len(), 1);
}

#[tokio::test]
async fn a_slow_turn_does_not_replace_the_card_of_a_later_button() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let turn = chat.ask("buy two").await;
    let call = shop.model.next().await;
    let pressed = chat.buy(5).await;
    call.calls("create_order_draft", purchase(2));
    turn.finish().await;
    chat.decide(&pressed, "confirm").await.ok();
}

#[tokio::test]
async fn a_declined_card_stays_declined() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let draft = chat.buy(1).await;
    for _ in 0..2 {
        assert_eq!(chat.decide(&draft, "decline").await.ok()["status"], "declined");
    }
    chat.decide(&draft, "confirm").await.problem(409, "draft_declined");
    assert_eq!(column(&chat.messages().await, "role"), ["assistant", "notice"]);
    assert_eq!((column(&chat.drafts().await, "status"), shop.order_count().await), (vec!["declined"], 2));
}

#[tokio::test]
async fn confirm_and_decline_at_once_end_in_one_state_that_the_card_shows() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let mut orders = 2;
    for _ in 0..6 {
        let draft = chat.buy(1).await;
        let (confirm, decline) = tokio::join!(chat.decide(&draft, "confirm"), chat.decide(&draft, "decline"));
        assert_eq!(confirm.status + decline.status, 200 + 409);
        orders += usize::from(confirm.status == 200);
        assert_eq!(
            chat.drafts().await.last().unwrap()["status"],
            if confirm.status == 200 { "confirmed" } else { "declined" }
        );
    }
    assert_eq!(shop.order_count().await, orders);
}

#[tokio::test]
async fn a_changed_price_gives_a_new_card_that_says_what_changed() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let draft = chat.buy(1).await;
    commerce_api::import_store(&shop.source, store(99_900).to_string().as_bytes()).await.unwrap();
    for _ in 0..2 {
        chat.decide(&draft, "confirm").await.problem(409, "draft_changed");
    }
    let drafts = chat.drafts().await;
    assert_eq!((column(&drafts, "status"), shop.order_count().await), (vec!["outdated", "pending"], 2));
    assert_eq!(drafts[1]["changes"][0], json!({"what": "price", "sku": "HP-BLK", "from": 89_900, "to": 99_900}));
    assert_eq!(chat.decide(&drafts[1], "confirm").await.ok()["total"], 99_900);
}

#[tokio::test]
async fn stock_that_has_gone_is_told_plainly() {
    let shop = Shop::start().await;
    let (chat, rival) = (shop.chat().await, Chat::start(shop.customer("c2")).await);
    let draft = chat.buy(5).await;
    rival.decide(&rival.buy(5).await, "confirm").await.ok();
    chat.decide(&draft, "confirm").await.problem(409, "out_of_stock");
    assert_eq!(chat.messages().await[1]["text"], "There is no longer enough in stock. Nothing was changed.");
    assert_eq!(shop.headphones_in_beijing().await, 2);
}

#[tokio::test]
async fn a_card_works_only_in_its_own_conversation() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let draft = chat.buy(1).await;
    chat.through(shop.customer("c2")).decide(&draft, "confirm").await.problem(404, "conversation_not_found");
    Chat::start(shop.customer("c2")).await.decide(&draft, "confirm").await.problem(404, "draft_not_found");
    shop.chat().await.decide(&draft, "confirm").await.problem(404, "draft_not_found");
    assert_eq!((column(&chat.drafts().await, "status"), shop.order_count().await), (vec!["pending"], 2));
}

#[tokio::test]
async fn a_button_pressed_twice_makes_one_card() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let press = json!({"client_id": "once", "draft": {"kind": "refund", "order": "A1001", "reason": "leaks"}});
    let cards: Vec<_> =
        join_all((0..5).map(|_| chat.post("/drafts", press.clone()))).await.into_iter().map(|it| it.ok()).collect();
    assert!(cards.iter().all(|card| card["draft"]["id"] == cards[0]["draft"]["id"]));
    let another = json!({"client_id": "once", "draft": {"kind": "refund", "order": "A1001", "reason": "noisy"}});
    chat.post("/drafts", another).await.problem(409, "client_id_reused");
    assert_eq!(chat.messages().await.len(), 1);
}
