//! The ways in which servers cut tool calls into fragments.

use llm::{Error, Settings, ToolCall};
use serde_json::{Value, json};

use crate::server::{Script, Server};
use crate::support::*;

fn piece(index: Option<u32>, id: Option<&str>, name: Option<&str>, arguments: &str) -> Value {
    json!({"index": index, "id": id, "function": {"name": name, "arguments": arguments}})
}

async fn assemble(fragments: impl IntoIterator<Item = Value>) -> Vec<ToolCall> {
    let events: Vec<_> = fragments.into_iter().map(fragment).chain([finish("tool_calls")]).collect();
    play_events(&events).await.completion().message.calls
}

#[tokio::test]
async fn every_known_fragmenting_gives_the_same_two_calls() {
    let (first, second, a, b, f) = (Some(0), Some(1), Some("a"), Some("b"), Some("f"));
    let (head, tail, one, two) = (r#"{"id":"#, "1}", r#"{"id":1}"#, r#"{"id":2}"#);
    let last = piece(second, b, f, two);
    let cases = [
        (
            "baseline",
            vec![piece(first, a, f, ""), piece(first, None, None, head), piece(first, None, None, tail), last.clone()],
        ),
        ("interleaved", vec![piece(first, a, f, head), last.clone(), piece(first, None, None, tail)]),
        ("no index", vec![piece(None, a, f, one), piece(None, b, f, two)]),
        ("no index, in pieces", vec![piece(None, a, f, head), piece(None, None, None, tail), piece(None, b, f, two)]),
        ("one index for all", vec![piece(first, a, f, one), piece(first, b, f, two)]),
        ("empty id and name", vec![piece(first, a, f, head), piece(first, Some(""), Some(""), tail), last.clone()]),
        (
            "id and name repeated",
            vec![piece(first, a, f, head), piece(first, a, f, tail), piece(first, a, f, ""), last.clone()],
        ),
        ("a fresh id each time", vec![piece(first, a, f, head), piece(first, Some("z"), None, tail), last.clone()]),
        ("no id", vec![piece(first, None, f, head), piece(first, None, f, tail), piece(second, None, f, two)]),
        ("no id and no index", vec![piece(None, None, f, one), piece(None, None, f, two)]),
        ("one id for all", vec![piece(first, a, f, head), piece(second, a, f, two), piece(first, a, None, tail)]),
        ("one id and index for all", vec![piece(first, a, f, one), piece(first, a, f, two)]),
        ("the name comes late", vec![piece(first, a, None, ""), piece(first, None, f, one), last.clone()]),
        (
            "no arguments key",
            vec![
                json!({"index": 0, "id": "a", "function": {"name": "f"}}),
                piece(first, None, None, one),
                last.clone(),
            ],
        ),
        (
            "object arguments",
            vec![json!({"index": 0, "id": "a", "function": {"name": "f", "arguments": {"id": 1}}}), last.clone()],
        ),
    ];
    for (quirk, fragments) in cases {
        let first_id = fragments[0]["id"].as_str().map(str::to_owned);
        let calls = assemble(fragments).await;
        let found: Vec<_> = calls.iter().map(|call| (call.name.as_str(), call.arguments.as_str())).collect();
        assert_eq!(found, [("f", one), ("f", two)], "{quirk}");
        assert!(first_id.is_none_or(|id| id == calls[0].id), "{quirk}");
        assert!(calls[0].id != calls[1].id && calls.iter().all(|call| (1..=40).contains(&call.id.len())), "{quirk}");
    }
}

#[tokio::test]
async fn calls_without_parameters_get_an_empty_object() {
    let calls = assemble([piece(None, None, Some("f"), ""), piece(None, None, Some("g"), " ")]).await;
    assert_eq!(calls, [ToolCall::new(&calls[0].id, "f", "{}"), ToolCall::new(&calls[1].id, "g", "{}")]);
}

#[tokio::test]
async fn broken_arguments_are_reported_and_never_stored() {
    for broken in [r#"{"id":"#, "{'id':1}", "[1]", "null", "{}{}", r#"{"id":"\ud800"}"#] {
        let call = assemble([piece(Some(0), Some("a"), Some("f"), broken)]).await.remove(0);
        assert_eq!((call.arguments.as_str(), call.malformed.as_deref()), ("{}", Some(broken)));
        assert_eq!(serde_json::to_value(call).unwrap(), json!({"id": "a", "name": "f", "arguments": "{}"}));
    }
}

#[tokio::test]
async fn calls_count_whatever_the_normal_finish_reason() {
    let mut chunk = whole_call("a", r#"{"invented":true}"#);
    for reason in [json!("stop"), json!("tool_calls"), json!(null)] {
        chunk["choices"][0]["finish_reason"] = reason;
        let calls = play_events(&[chunk.clone()]).await.completion().message.calls;
        assert_eq!(calls, [ToolCall::new("a", "get_order", r#"{"invented":true}"#)]);
    }
}

#[tokio::test]
async fn no_call_survives_the_output_limit() {
    for (arguments, reason, tokens) in
        [(r#"{"id":"#, "length", 9), (r#"{"id":"#, "tool_calls", 50), ("{}", "tool_calls", 50)]
    {
        let server =
            Server::start([Script::events(&[whole_call("a", arguments), finish(reason), usage(5, tokens)])]).await;
        let completion = ask(&Settings { max_output_tokens: 50, ..settings(&server) }).await.completion();
        assert_eq!((completion.truncated, completion.message.calls), (true, vec![]));
    }
}

#[tokio::test]
async fn calls_are_limited_in_number_and_size() {
    let calls = |count: u32| (0..count).map(|n| whole_call(&n.to_string(), "{}")).collect::<Vec<_>>();
    assert_eq!(play_events(&calls(32)).await.completion().message.calls.len(), 32);
    assert_eq!(play_events(&calls(33)).await.error(), Error::TooLarge);
    assert_eq!(play_events(&[whole_call("a", &"x".repeat(70_000))]).await.error(), Error::TooLarge);
}
