//! However the model fails, the customer gets an honest sentence and the offer of a person.

use crate::support::*;

fn assert_apology(turn: &Turn, words: &str) {
    assert_eq!(turn.messages.len(), 1);
    assert!(text(&turn.reply()["text"]).starts_with(words), "{turn:?}");
    assert_eq!((&turn.reply()["source"], &turn.reply()["offer_handoff"]), (&json!("local"), &json!(true)));
}

#[tokio::test]
async fn errors_silence_and_broken_streams_get_an_apology_in_the_customer_s_language() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let failures: [fn(Call); 5] = [
        |call| call.fails(500, "down"),
        |call| call.fails(401, "bad key"),
        |mut call| call.end(),
        |mut call| call.words("half a sent").end_with("content_filter"),
        |mut call| _ = call.words("half a sent"),
    ];
    for (fail, (question, apology)) in
        failures.into_iter().zip([("有耳机吗", "抱歉"), ("any kettles left", "Sorry")].iter().cycle())
    {
        let turn = chat.ask(question).await;
        fail(shop.model.next().await);
        assert_apology(&turn.finish().await, apology);
    }
    chat.exchange(&shop.model, "and now?", "Back again.").await;
}

#[tokio::test]
async fn the_deadline_ends_a_turn_whose_model_hangs() {
    let shop = Shop::with(&[("COUNTERHAND_TURN__DEADLINE_SECONDS", "1")]).await;
    assert_apology(&shop.chat().await.ask("are you there").await.finish().await, "Sorry");
}

#[tokio::test]
async fn a_draft_from_a_failed_turn_is_never_shown() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let turn = chat.ask("buy one please").await;
    shop.model.next().await.tool("create_order_draft", purchase(1)).tool("list_orders", json!({})).end();
    shop.model.next().await.fails(500, "down");
    assert_apology(&turn.finish().await, "Sorry");
    assert!(chat.drafts().await.is_empty());
}

#[tokio::test]
async fn a_conversation_too_long_for_the_model_is_shortened_once() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    chat.exchange(&shop.model, &"long ".repeat(500), "Noted.").await;
    let turn = chat.ask("short question").await;
    shop.model.next().await.fails(400, "This model's maximum context length is 100 tokens");
    let call = shop.model.next().await;
    assert_eq!(call.history(), "short question");
    call.says("Short answer.");
    assert_eq!(turn.finish().await.reply()["text"], "Short answer.");
}

#[tokio::test]
async fn an_answer_cut_by_the_output_limit_is_kept_and_offers_a_person() {
    let shop = Shop::start().await;
    let turn = shop.chat().await.ask("tell me everything").await;
    shop.model.next().await.words("There is").end_with("length");
    let turn = turn.finish().await;
    assert_eq!((&turn.reply()["text"], &turn.reply()["offer_handoff"]), (&json!("There is"), &json!(true)));
}
