//! What providers send around the text, and how a reply ends.

use llm::{Error, Settings, Usage};
use serde_json::{Value, json};

use crate::server::{Ending, Script, Server};
use crate::support::*;

#[tokio::test]
async fn text_streams_and_usage_follows_the_finish_reason() {
    let events = [
        delta(json!({"role": "assistant", "content": ""})),
        text("\n Hel"),
        text("lo\0 \"you\""),
        finish("stop"),
        usage(90, 12),
    ];
    let completion = play_events(&events).await.completion();
    assert_eq!(completion.message.text, "Hello \"you\"");
    assert_eq!(completion.usage, Some(Usage { input: 90, output: 12, cached: 0 }));
    assert!(!completion.truncated);
}

#[tokio::test]
async fn openai_padding_is_ignored_and_a_refusal_is_the_answer() {
    let chunk =
        json!({"obfuscation": "x9", "usage": null, "choices": [{"delta": {"content": null, "refusal": "I can't."}}]});
    assert_eq!(play_events(&[chunk, finish("stop")]).await.completion().message.text, "I can't.");
}

#[tokio::test]
async fn every_field_may_be_missing_or_null() {
    let events = [
        json!({"id": "", "model": "", "object": "", "choices": [], "prompt_filter_results": []}),
        json!({}),
        json!({"choices": null, "usage": null, "error": null, "timings": null}),
        json!({"choices": [{"delta": null, "finish_reason": "", "error": null, "native_finish_reason": null}]}),
        delta(
            json!({"content": null, "reasoning": null, "reasoning_content": null, "reasoning_details": null, "tool_calls": null}),
        ),
        fragment(
            json!({"index": null, "id": null, "function": {"name": null, "arguments": null}, "extra_content": null}),
        ),
        text("Hi"),
        finish("stop"),
        json!({"choices": [{"index": 0, "content_filter_results": {}}]}),
    ];
    let completion = play_events(&events).await.completion();
    assert_eq!((completion.message.text.as_str(), completion.message.calls, completion.usage), ("Hi", vec![], None));
}

#[tokio::test]
async fn azure_may_flag_text_after_it_has_finished() {
    let flag = json!({"choices": [{"index": 0, "finish_reason": "content_filter"}]});
    let outcome = play_events(&[text("A block of text."), finish("stop"), flag]).await;
    assert_eq!(outcome, Outcome { shown: "A block of text.".into(), end: Err(Error::Filtered) });
}

#[tokio::test]
async fn comments_pings_and_framing_do_not_matter() {
    let body = format!(
        ": keep-alive\n\n\n: OPENROUTER PROCESSING\r\n\r\nevent: ping\ndata: 1\n\ndata:{}\r\n\r\ndata: [DONE]",
        text("Hi")
    );
    assert_eq!(play(Script::pieces([body])).await.completion().message.text, "Hi");
}

#[tokio::test]
async fn finish_reasons_are_open_and_may_share_a_chunk_with_text() {
    for reason in ["stop", "tool_calls", "function_call", "eos", "length", "model_context_window_exceeded"] {
        let chunk = json!({"choices": [{"delta": {"content": "Hi"}, "finish_reason": reason}]});
        let completion = play(Script::unfinished(&[chunk])).await.completion();
        assert_eq!(completion.message.text, "Hi");
        assert_eq!(completion.truncated, matches!(reason, "length" | "model_context_window_exceeded"), "{reason}");
    }
}

#[tokio::test]
async fn failures_after_status_200_are_errors() {
    let in_choice = |choice: Value| json!({"choices": [choice]});
    for (chunk, expected) in [
        (finish("insufficient_system_resource"), "failed (status 500, code insufficient_system_resource)"),
        (finish("network_error"), "failed"),
        (finish("error"), "failed"),
        (finish("sensitive"), "content filter"),
        (
            json!({"error": {"code": 502, "message": "x"}, "choices": [{"finish_reason": "error"}]}),
            "failed (status 502)",
        ),
        (json!({"error": {"code": "server_error", "message": "x"}, "choices": []}), "code server_error"),
        (json!({"error": {"code": 429}}), "limiting the rate"),
        (json!({"error": {"code": "402"}}), "credit"),
        (json!({"error": {"type": "insufficient_quota"}}), "credit"),
        (json!({"error": "the runner crashed"}), "failed"),
        (json!({"error": {"code": 400, "message": "This endpoint's maximum context length is 8192"}}), "too long"),
        (json!([{"error": {"code": 503, "status": "UNAVAILABLE"}}]), "failed (status 503, code UNAVAILABLE)"),
        (json!({"object": "error", "message": "x", "type": "BadRequestError", "code": 400}), "rejected"),
        (in_choice(json!({"delta": {"content": "leak"}, "error": {"code": 503}})), "failed (status 503)"),
        (in_choice(json!({"delta": {}, "finish_reason": "stop", "native_finish_reason": "network_error"})), "failed"),
    ] {
        let outcome = play_events(&[whole_call("a", "{}"), chunk.clone()]).await;
        assert_eq!(outcome.shown, "");
        let error = outcome.error().to_string();
        assert!(error.contains(expected), "{chunk} gave: {error}");
    }
    let named = play(Script::pieces(["event: error\ndata: overloaded\n\n"])).await;
    assert!(matches!(named.error(), Error::Unavailable(_)));
}

#[tokio::test]
async fn a_reply_needs_a_finish_reason_or_done() {
    assert_eq!(play_events(&[text("Hi")]).await.completion().message.text, "Hi");
    for ending in [Ending::Proper, Ending::Cut] {
        let whole = Script::unfinished(&[text("Hi"), finish("stop")]).ending(ending.clone());
        assert_eq!(play(whole).await.completion().usage, None);
        let broken = Script::unfinished(&[text("Hi"), whole_call("a", "{}")]).ending(ending);
        assert_eq!(play(broken).await, Outcome { shown: "Hi".into(), end: Err(Error::Interrupted) });
    }
}

#[tokio::test]
async fn an_unreadable_event_fails_the_reply_instead_of_leaving_a_gap() {
    for event in [&b"data: {\"choices\":[{\"del\n\n"[..], b"data: {\"choices\":7}\n\n", b"data: \xff\n\n"] {
        assert_eq!(play(Script::pieces([event, b"data: [DONE]\n\n"])).await.error(), Error::Malformed);
    }
}

#[tokio::test]
async fn an_endless_reply_is_cut_off() {
    for piece in ["x".repeat(1 << 16), format!("data: {}\n\n", text(&"x".repeat(1 << 16)))] {
        let server = Server::start([Script::unfinished(&[]).ending(Ending::Repeat(piece))]).await;
        assert_eq!(ask(&Settings { max_output_tokens: 100, ..settings(&server) }).await.error(), Error::TooLarge);
    }
}

#[tokio::test]
async fn usage_is_the_last_reported_under_any_name() {
    let counts = |output, cached| Some(Usage { input: 100, output, cached });
    for (last, expected) in [
        (
            json!({"usage": {"prompt_tokens": 100, "completion_tokens": 9, "prompt_tokens_details": {"cached_tokens": 64}}}),
            counts(9, 64),
        ),
        (
            json!({"usage": {"prompt_tokens": 100, "completion_tokens": 9, "prompt_cache_hit_tokens": 32}}),
            counts(9, 32),
        ),
        (
            json!({"usage": {"prompt_tokens": 100, "completion_tokens": 9, "prompt_tokens_details": null}, "timings": {"cache_n": 7}}),
            counts(9, 7),
        ),
        (json!({"usage": {"prompt_tokens": 100, "completion_tokens": 9, "total_tokens": 150}}), counts(50, 0)),
        (json!({"usage": {}}), counts(2, 0)),
        (usage(0, 0), counts(2, 0)),
    ] {
        let completion =
            play_events(&[usage(100, 1), text("Hi"), usage(100, 2), finish("stop"), last.clone()]).await.completion();
        assert_eq!(completion.usage, expected, "{last}");
    }
}
