//! Bad input gets a problem that names the cause, and changes nothing.

use crate::support::*;

#[tokio::test]
async fn bad_messages_are_refused_by_name_and_store_nothing() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let cases = [
        ("{\"text\": ".to_owned(), 400, "malformed_json", "line 1"),
        (json!({"text": "hi"}).to_string(), 422, "invalid_input", "client_id"),
        (json!({"text": 5, "client_id": "a"}).to_string(), 422, "invalid_input", "`text`"),
        (json!({"text": "hi", "client_id": ""}).to_string(), 422, "invalid_input", "client_id"),
        (message(" \n\u{3000}").to_string(), 422, "empty_message", "empty"),
        (message("a\u{0}b").to_string(), 422, "invalid_input", "NUL"),
        (r#"{"text": "\ud800", "client_id": "a"}"#.to_owned(), 400, "malformed_json", "escape"),
        (message(&"好".repeat(4_001)).to_string(), 422, "message_too_long", "4000"),
        (message(&"好".repeat(50_000)).to_string(), 413, "body_too_large", "bytes"),
    ];
    for (body, status, code, cause) in cases {
        let request = chat.client.request(Method::POST, &format!("{}/messages", chat.path)).body(body);
        let problem = chat.client.send(request).await.problem(status, code);
        assert!(text(&problem["detail"]).contains(cause), "{problem}");
    }
    assert!(chat.messages().await.is_empty());

    let longest = "🦀".repeat(4_000);
    assert_eq!(chat.exchange(&shop.model, &longest, "Crabs.").await["messages"][1]["content"], longest);
}

#[tokio::test]
async fn bad_paths_queries_and_headers_are_problems_too() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    chat.client.get("/v1/conversations/nonsense/messages").await.problem(404, "not_found");
    chat.client.get("/v1/nowhere").await.problem(404, "unknown_route");
    chat.client.delete(&chat.path).await.problem(404, "unknown_route");
    chat.get("/messages?limit=many").await.problem(422, "invalid_query");
    chat.get("/messages?after=soon").await.problem(422, "invalid_cursor");
    chat.get("/messages?after=%00").await.problem(422, "invalid_input");
    let resume = chat.client.request(Method::GET, &format!("{}/events", chat.path)).header("last-event-id", "soon");
    chat.client.send(resume).await.problem(422, "invalid_cursor");
    chat.post("/drafts", json!({"client_id": "a", "draft": {"kind": "steal"}})).await.problem(422, "invalid_input");
    let misspelt = json!({"kind": "refund", "order": "A1001", "reason": "one leaks", "line": []});
    chat.post("/drafts", json!({"client_id": "a", "draft": misspelt})).await.problem(422, "invalid_input");
    shop.commerce.post("/v1/customers/c1/drafts", misspelt).await.problem(422, "invalid_input");
    assert!(chat.messages().await.is_empty());
}

#[tokio::test]
async fn too_many_messages_are_refused_for_that_customer_alone() {
    let shop = Shop::with(&[("COUNTERHAND_LIMITS__MESSAGES_PER_MINUTE", "1")]).await;
    let chat = shop.chat().await;
    chat.send("one").await;
    let refused = chat.post("/messages", message("two")).await;
    assert!(refused.headers.contains_key("retry-after"));
    refused.problem(429, "rate_limited");
    Chat::start(shop.customer("c2")).await.send("mine").await;
}
