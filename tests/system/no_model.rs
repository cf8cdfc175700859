//! A shop with no model still sells, refunds and hands over.

use crate::support::*;

#[tokio::test]
async fn search_buttons_and_handoff_work_without_a_model() {
    let shop = Shop::with(&[("LLM_BASE_URL", ""), ("LLM_MODEL", "")]).await;
    assert_eq!(shop.customer("c1").get("/v1/config").await.ok()["model"], false);
    let chat = shop.chat().await;

    let found = chat.ask("北京还有黑色降噪耳机吗").await.finish().await;
    assert_eq!(found.reply()["cards"][0]["product"]["variants"][0]["stock"]["bj"], 7);
    chat.decide(&chat.buy(2).await, "confirm").await.ok();
    assert_eq!(shop.headphones_in_beijing().await, 5);

    let orders = chat.ask("我的订单").await.finish().await;
    assert_eq!(
        (&orders.reply()["intent"], orders.reply()["cards"].as_array().unwrap().len()),
        (&json!("list_orders"), 3)
    );
    let refund = json!({"client_id": "r", "draft": {"kind": "refund", "order": "A1001", "reason": "漏水"}});
    chat.decide(&chat.post("/drafts", refund).await.ok()["draft"], "confirm").await.ok();
    assert_eq!(shop.commerce.get("/v1/customers/c1/orders/A1001").await.ok()["refunds"][0]["status"], "pending_review");

    let unknown = chat.ask("can you sing for me").await.finish().await;
    assert!(text(&unknown.reply()["text"]).contains("no AI model"));
    assert_eq!(unknown.reply()["offer_handoff"], true);

    assert_eq!(chat.ask("转人工").await.finish().await.reply()["intent"], "handoff");
    let queue = items(shop.staff("Ann").await.get("/v1/desk/tickets").await.ok());
    assert!(text(&queue[0]["summary"]).contains("can you sing"), "{queue:?}");
}
