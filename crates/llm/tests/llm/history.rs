//! Whatever is stored, the wire gets a history that providers accept.

use std::collections::HashSet;

use llm::{Assistant, Message, ToolCall};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::*;

/// The messages after the system prompt, each as `role ids: content`.
async fn outline(history: &[Message]) -> Vec<String> {
    let line = |message: &Value| {
        let calls = message["tool_calls"].as_array().into_iter().flatten().map(|call| &call["id"]);
        let head: Vec<_> =
            [&message["role"], &message["tool_call_id"]].into_iter().chain(calls).filter_map(Value::as_str).collect();
        format!("{}: {}", head.join(" "), message["content"].as_str().unwrap_or("-"))
    };
    sent(|_| {}, history).await.iter().skip(1).map(line).collect()
}

#[test]
fn the_stored_form_is_fixed() {
    let stored = json!([
        {"user": "hi"},
        {"assistant": {"text": "", "calls": [{"id": "a", "name": "get_order", "arguments": "{}"}]}},
        {"tool": {"call_id": "a", "content": "shipped"}},
        {"assistant": {"text": "Shipped."}},
    ]);
    let history = [user("hi"), assistant("", &["a"]), result("a", "shipped"), assistant("Shipped.", &[])];
    assert_eq!(serde_json::to_value(&history).unwrap(), stored);
    assert_eq!(serde_json::from_value::<Vec<Message>>(stored).unwrap(), history);
}

#[tokio::test]
async fn neighbours_merge_and_blank_messages_go() {
    let history = [
        user("a"),
        assistant(" ", &[]),
        user("b"),
        assistant("c", &[]),
        user(""),
        assistant("d", &["x"]),
        result("x", "r"),
    ];
    assert_eq!(outline(&history).await, ["user: a\n\nb", "assistant x: c\n\nd", "tool x: r"]);
}

#[tokio::test]
async fn the_assistant_is_neither_first_nor_last() {
    assert_eq!(outline(&[assistant("Hi", &[])]).await, ["user: (no message)", "assistant: Hi", "user: (no message)"]);
}

#[tokio::test]
async fn results_follow_their_calls_and_none_is_missing_or_extra() {
    let history =
        [result("old", "?"), user("a"), assistant("", &["x", "y"]), user("b"), result("y", "r"), result("z", "?")];
    let missing = r#"tool x: {"error":"The call was interrupted and has no result."}"#;
    assert_eq!(outline(&history).await, ["user: a", "assistant x y: -", missing, "tool y: r", "user: b"]);
}

#[tokio::test]
async fn ids_become_short_and_unique_and_keep_their_results() {
    let long = "x".repeat(41);
    let history = [
        user("a"),
        assistant("", &["0", &long]),
        result(&long, "2"),
        result("0", "1"),
        assistant("", &["0"]),
        result("0", "3"),
    ];
    let expected =
        ["user: a", "assistant 0 call_1: -", "tool 0: 1", "tool call_1: 2", "assistant call_2: -", "tool call_2: 3"];
    assert_eq!(outline(&history).await, expected);
}

#[tokio::test]
async fn invented_tool_names_are_made_safe() {
    for (name, safe) in
        [("", "unnamed"), ("functions.查询 order", "functions____order"), (&"x".repeat(65), &"x".repeat(64))]
    {
        let message = Assistant { calls: vec![ToolCall::new("a", name, "{}")], ..Assistant::default() };
        let messages = sent(|_| {}, &[user("hi"), Message::Assistant(message)]).await;
        assert_eq!(messages[2]["tool_calls"][0]["function"]["name"], safe);
    }
}

#[tokio::test]
async fn any_history_meets_the_providers_rules() {
    let ids = ["", "0", "call_1", "call_2", &"x".repeat(50)];
    for seed in 0..200 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let history: Vec<_> = (0..rng.random_range(0..12))
            .map(|_| {
                let said = *["", "text"].choose(rng).unwrap();
                let some_ids = [(); 3].map(|()| *ids.choose(rng).unwrap());
                let options =
                    [user(said), assistant(said, &some_ids[..rng.random_range(0..=3)]), result(some_ids[0], "r")];
                options.choose(rng).unwrap().clone()
            })
            .collect();
        let messages = sent(|_| {}, &history).await;

        assert!(messages[0]["role"] == "system" && messages[1]["role"] == "user", "seed {seed}");
        assert_ne!(messages.last().unwrap()["role"], "assistant", "seed {seed}");
        let (mut seen, mut unanswered) = (HashSet::new(), Vec::new());
        for (earlier, message) in messages.iter().zip(&messages[1..]) {
            if message["role"] == "tool" {
                assert_eq!(message["tool_call_id"], unanswered.remove(0), "seed {seed}");
                continue;
            }
            assert!(unanswered.is_empty() && message["role"] != earlier["role"], "seed {seed}");
            assert!(message["content"].is_string() || message["tool_calls"][0].is_object(), "seed {seed}");
            for call in message["tool_calls"].as_array().into_iter().flatten() {
                let id = call["id"].as_str().unwrap();
                assert!((1..=40).contains(&id.len()) && seen.insert(id), "seed {seed}");
                unanswered.push(id);
            }
        }
        assert!(unanswered.is_empty(), "seed {seed}");
    }
}
