//! One customer's conversation.

use serde_json::{Value, json};
use testkit::http::{Client, Method, Response};

use super::{Events, Model, Turn, eventually, items, text};

#[derive(Clone)]
pub struct Chat {
    pub client: Client,
    pub path: String,
}

pub fn message(words: &str) -> Value {
    json!({"text": words, "client_id": uuid::Uuid::new_v4()})
}

pub fn purchase(quantity: u32) -> Value {
    json!({"region": "北京", "lines": [{"sku": "HP-BLK", "quantity": quantity}]})
}

impl Chat {
    pub async fn start(client: Client) -> Self {
        let created = client.post("/v1/conversations", json!({})).await;
        assert_eq!(created.status, 201);
        Self { path: format!("/v1/conversations/{}", text(&created.body["id"])), client }
    }

    /// The same conversation through another replica, or as someone else.
    pub fn through(&self, client: Client) -> Self {
        Self { client, path: self.path.clone() }
    }

    pub async fn get(&self, path: &str) -> Response {
        self.client.get(&format!("{}{path}", self.path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Response {
        self.client.post(&format!("{}{path}", self.path), body).await
    }

    /// Sends, without the reply's stream.
    pub async fn send(&self, words: &str) {
        assert_eq!(self.post("/messages", message(words)).await.status, 202);
    }

    pub async fn stream(&self, message: &Value) -> Events {
        Events::open(self.client.request(Method::POST, &format!("{}/messages", self.path)).json(message)).await
    }

    pub async fn ask(&self, words: &str) -> Events {
        self.stream(&message(words)).await
    }

    /// A whole turn in which the model only speaks. Gives what the model was sent.
    pub async fn exchange(&self, model: &Model, words: &str, answer: &str) -> Value {
        let turn = self.ask(words).await;
        let call = model.next().await;
        let request = call.request.clone();
        call.says(answer);
        assert_eq!(turn.finish().await.reply()["text"], answer);
        request
    }

    /// A whole turn in which the model makes one call that ends it.
    pub async fn exchange_for_tool(&self, model: &Model, words: &str, tool: &str, arguments: Value) -> Turn {
        let turn = self.ask(words).await;
        model.next().await.calls(tool, arguments);
        turn.finish().await
    }

    pub async fn events(&self, after: Option<i64>) -> Events {
        let request = self.client.request(Method::GET, &format!("{}/events", self.path));
        Events::open(after.into_iter().fold(request, |request, id| request.header("last-event-id", id))).await
    }

    pub async fn messages(&self) -> Vec<Value> {
        items(self.get("/messages?limit=200").await.ok())
    }

    pub async fn wait_for_messages(&self, count: usize) -> Vec<Value> {
        eventually("more messages", async || Some(self.messages().await).filter(|messages| messages.len() >= count))
            .await
    }

    pub async fn drafts(&self) -> Vec<Value> {
        self.messages().await.into_iter().filter_map(|message| message.get("draft").cloned()).collect()
    }

    /// Presses a product card's button, and gives the draft.
    pub async fn buy(&self, quantity: u32) -> Value {
        let mut draft = purchase(quantity);
        draft["kind"] = "place_order".into();
        self.post("/drafts", json!({"client_id": uuid::Uuid::new_v4(), "draft": draft})).await.ok()["draft"].clone()
    }

    pub async fn decide(&self, draft: &Value, decision: &str) -> Response {
        self.post(&format!("/drafts/{}/{decision}", text(&draft["id"])), json!({})).await
    }

    /// Gives the desk's path to the ticket.
    pub async fn hand_off(&self) -> String {
        format!("/v1/desk/tickets/{}", text(&self.post("/handoff", json!({})).await.ok()["id"]))
    }
}
