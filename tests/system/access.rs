//! Who may call what.

use chrono::Duration;
use platform::tokens::Keys;

use crate::support::*;

#[tokio::test]
async fn every_route_refuses_callers_of_the_wrong_kind() {
    let shop = Shop::start().await;
    let chat = shop.chat().await;
    let (draft, ticket) = (chat.buy(1).await, chat.hand_off().await);
    let (anonymous, stranger, staff) =
        (Client::new(shop.agent.url(), ""), shop.customer("c2"), shop.staff("Ann").await);
    let body = json!({"text": "hi", "client_id": "x", "draft": {"kind": "refund", "order": "B2001", "reason": "x"}});

    let mut public = Vec::new();
    for (template, operations) in anonymous.get("/openapi.json").await.ok()["paths"].as_object().unwrap() {
        let path = template.replace("/v1/conversations/{id}", &chat.path).replace("/v1/desk/tickets/{id}", &ticket);
        let path = path.replace("{draft}", text(&draft["id"]));
        for (method, operation) in operations.as_object().unwrap() {
            let method: Method = method.to_uppercase().parse().unwrap();
            let status =
                async |caller: &Client| caller.send(caller.request(method.clone(), &path).json(&body)).await.status;
            let Some(security) = operation.get("security") else {
                public.push(format!("{method} {template}"));
                continue;
            };
            let for_customers = security[0].get("customer").is_some();
            assert_eq!(status(&anonymous).await, 401, "{method} {template}");
            assert_eq!(status(if for_customers { &staff } else { &stranger }).await, 401, "{method} {template}");
            if for_customers && template.contains("{id}") {
                assert_eq!(status(&stranger).await, 404, "{method} {template}");
            }
        }
    }
    public.sort();
    assert_eq!(public, ["GET /v1/config", "POST /v1/demo/tokens", "POST /v1/desk/session"]);
    assert_eq!((chat.messages().await.len(), column(&chat.drafts().await, "status")), (2, vec!["pending"]));
}

#[tokio::test]
async fn someone_else_s_conversation_looks_like_a_missing_one() {
    let shop = Shop::start().await;
    let theirs = shop.chat().await.through(shop.customer("c2")).get("/messages").await;
    let missing = shop.customer("c2").get(&format!("/v1/conversations/{}/messages", uuid::Uuid::new_v4())).await;
    assert_eq!(theirs.problem(404, "conversation_not_found"), missing.body);
}

#[tokio::test]
async fn a_bad_token_is_told_why() {
    let shop = Shop::start().await;
    let cases = [
        ("CUSTOMER_JWT_SECRET", "customer", json!({"sub": "c1"}), -1, "token_expired", "expired"),
        ("CUSTOMER_JWT_SECRET", "commerce", json!({"sub": "c1"}), 1, "invalid_token", "`aud`"),
        ("CUSTOMER_JWT_SECRET", "customer", json!({"sub": "c1", "counterhand_demo": true}), 1, "invalid_token", "demo"),
        ("SERVICE_TOKEN_SECRET", "customer", json!({"sub": "c1"}), 1, "invalid_token", "another secret"),
        ("CUSTOMER_JWT_SECRET", "customer", json!({"email": "c1@example.com"}), 1, "invalid_token", "`sub`"),
    ];
    for (secret, audience, claims, hours, code, cause) in cases {
        let token = Keys::new(&shop.source, secret, audience).unwrap().sign(&claims, Duration::hours(hours)).unwrap();
        let problem = Client::new(shop.agent.url(), token).get("/v1/conversations").await.problem(401, code);
        assert!(text(&problem["detail"]).contains(cause), "{problem}");
    }
    // {"alg":"none"} with a subject, an audience and a far expiry.
    let unsigned = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJjMSIsImF1ZCI6ImN1c3RvbWVyIiwiZXhwIjo5OTk5OTk5OTk5fQ.";
    Client::new(shop.agent.url(), unsigned).get("/v1/conversations").await.problem(401, "invalid_token");
}

#[tokio::test]
async fn the_customer_picker_exists_only_in_the_demo() {
    let shop = Shop::start().await;
    let page = Client::new(shop.agent.url(), "");
    assert_eq!(page.get("/v1/config").await.ok().get("demo"), None);
    page.post("/v1/demo/tokens", json!({"customer": "c1"})).await.problem(404, "not_found");
}
