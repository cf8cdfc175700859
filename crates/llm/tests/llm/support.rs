//! Builders for chunks and messages, and a caller that checks the stream's promises on every call.

use std::time::Duration;

use futures_util::StreamExt;
use llm::{Assistant, ChatModel, Completion, Error, Event, Message, Provider, Request, Settings};
use llm::{ToolCall, ToolSpec, Tools};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::server::{Script, Server};

pub const KEY: &str = "sk-made-up-key";

pub fn delta(delta: Value) -> Value {
    json!({"choices": [{"index": 0, "delta": delta}]})
}

pub fn text(content: &str) -> Value {
    delta(json!({"content": content}))
}

pub fn fragment(fragment: Value) -> Value {
    delta(json!({"tool_calls": [fragment]}))
}

pub fn whole_call(id: &str, arguments: &str) -> Value {
    fragment(
        json!({"index": 0, "id": id, "type": "function", "function": {"name": "get_order", "arguments": arguments}}),
    )
}

pub fn finish(reason: &str) -> Value {
    json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
}

pub fn usage(input: u64, output: u64) -> Value {
    json!({"choices": [], "usage": {"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output}})
}

pub fn says(content: &str) -> Script {
    Script::events(&[text(content), finish("stop")])
}

pub fn user(text: &str) -> Message {
    Message::User(text.into())
}

pub fn assistant(text: &str, call_ids: &[&str]) -> Message {
    let calls = call_ids.iter().map(|&id| ToolCall::new(id, "get_order", "{}")).collect();
    Message::Assistant(Assistant { text: text.into(), calls, reasoning: None })
}

pub fn result(call_id: &str, content: &str) -> Message {
    Message::Tool { call_id: call_id.into(), content: content.into() }
}

pub fn tools() -> Tools {
    let parameters = json!({"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]});
    Tools::new(vec![ToolSpec { name: "get_order".into(), description: "Look up an order".into(), parameters }])
}

/// With no retries, so that a test sees the first failure.
pub fn settings(server: &Server) -> Settings {
    Settings {
        base_url: Some(server.url.clone()),
        api_key: Some(KEY.into()),
        model: Some("test-model".into()),
        retries: 0,
        ..Settings::default()
    }
}

pub fn settings_for(provider: Provider, server: &Server) -> Settings {
    Settings { provider: Some(provider), ..settings(server) }
}

pub fn model(settings: &Settings) -> ChatModel {
    ChatModel::new(settings).unwrap().unwrap()
}

pub fn request<'a>(messages: &'a [Message], tools: &'a Tools) -> Request<'a> {
    Request { system: "Be brief.", messages, tools, deadline: Instant::now() + Duration::from_secs(60) }
}

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub shown: String,
    pub end: Result<Completion, Error>,
}

impl Outcome {
    #[track_caller]
    pub fn completion(self) -> Completion {
        self.end.unwrap()
    }

    #[track_caller]
    pub fn error(self) -> Error {
        self.end.unwrap_err()
    }
}

pub async fn run(model: &ChatModel, request: Request<'_>) -> Outcome {
    let mut events: Vec<_> = model.chat(request).collect().await;
    let end = events.pop().unwrap().map(|last| match last {
        Event::Finished(completion) => completion,
        Event::Text(text) => panic!("the stream ended on {text:?}"),
    });
    let pieces = events.into_iter().map(|event| match event {
        Ok(Event::Text(text)) if !text.is_empty() => text,
        other => panic!("{other:?} came before the end"),
    });
    let shown: String = pieces.collect();
    assert!(!shown.contains('\0') && !shown.starts_with(char::is_whitespace), "{shown:?}");
    if let Ok(completion) = &end {
        assert_eq!(completion.message.text, shown);
    }
    Outcome { shown, end }
}

pub async fn ask(settings: &Settings) -> Outcome {
    run(&model(settings), request(&[user("hi")], &tools())).await
}

pub async fn play(script: Script) -> Outcome {
    ask(&settings(&Server::start([script]).await)).await
}

pub async fn play_events(events: &[Value]) -> Outcome {
    play(Script::events(events)).await
}

/// The messages that reach the wire for this history, after a trip through storage.
pub async fn sent(adjust: impl FnOnce(&mut Settings), history: &[Message]) -> Vec<Value> {
    let history: Vec<Message> = serde_json::from_str(&serde_json::to_string(history).unwrap()).unwrap();
    let server = Server::start([says("ok")]).await;
    let mut settings = settings(&server);
    adjust(&mut settings);
    run(&model(&settings), request(&history, &tools())).await.completion();
    server.received()[0].body["messages"].as_array().unwrap().clone()
}
