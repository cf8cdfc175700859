//! Reasoning is never shown, and goes back to the model that wrote it and to no other.

use llm::{Message, Provider, Settings};
use serde_json::{Value, json};

use crate::server::{Script, Server};
use crate::support::*;

fn use_model(provider: Provider, name: &str) -> impl FnOnce(&mut Settings) {
    move |settings| (settings.provider, settings.model) = (Some(provider), Some(name.into()))
}

/// A question, the model's reply of `events` with a call `a`, and that call's result.
async fn exchange(provider: Provider, name: &str, events: &[Value]) -> Vec<Message> {
    let server = Server::start([Script::events(events)]).await;
    let mut settings = settings(&server);
    use_model(provider, name)(&mut settings);
    let completion = ask(&settings).await.completion();
    assert_eq!(completion.message.text, "");
    vec![user("hi"), Message::Assistant(completion.message), result("a", "shipped")]
}

fn thinking_call() -> [Value; 3] {
    let both_fields = delta(json!({"reasoning_content": "the 订单\0", "reasoning": "the 订单"}));
    [delta(json!({"reasoning_content": "Look up "})), both_fields, whole_call("a", "{}")]
}

#[tokio::test]
async fn reasoning_content_is_stored_and_sent_back_to_its_model_only() {
    for provider in [Provider::DeepSeek, Provider::DashScope, Provider::Glm, Provider::Compatible] {
        let mut history = exchange(provider, "m", &thinking_call()).await;
        history.extend([assistant("Shipped.", &[]), user("thanks")]);
        assert_eq!(sent(use_model(provider, "m"), &history).await[2]["reasoning_content"], "Look up the 订单");
        for other in [use_model(provider, "other"), use_model(Provider::OpenAi, "m")] {
            assert!(!Value::from(sent(other, &history).await).to_string().contains("订单"));
        }
    }
}

#[tokio::test]
async fn only_deepseek_gets_the_field_on_messages_that_had_none() {
    let history = [user("hi"), assistant("Hello", &[]), user("order?"), assistant("", &["a"]), result("a", "shipped")];
    for (provider, expected) in [(Provider::DeepSeek, Some(&json!(""))), (Provider::OpenAi, None)] {
        let messages = sent(use_model(provider, "m"), &history).await;
        let fields: Vec<_> = messages.iter().map(|message| message.get("reasoning_content")).collect();
        assert_eq!(fields, [None, None, expected, None, expected, None]);
    }
}

#[tokio::test]
async fn r1_gets_the_reasoning_of_the_current_turn_only() {
    let turn = exchange(Provider::Compatible, "DeepSeek-R1", &thinking_call()).await;
    let messages = sent(use_model(Provider::Compatible, "DeepSeek-R1"), &[turn.clone(), turn].concat()).await;
    assert_eq!(messages[2].get("reasoning_content"), None);
    assert_eq!(messages[5]["reasoning_content"], "Look up the 订单");
}

#[tokio::test]
async fn plain_reasoning_is_neither_shown_nor_kept() {
    let message = play_events(&[delta(json!({"reasoning": "Hm."})), text("Hi")]).await.completion().message;
    assert_eq!((message.text.as_str(), message.reasoning), ("Hi", None));
}

#[tokio::test]
async fn gemini_signatures_go_back_unchanged_and_foreign_calls_get_the_stand_in() {
    for vendor in ["google", "vertex"] {
        let signature = json!({vendor: {"thought_signature": "c2ln+/=="}});
        let signed =
            fragment(json!({"id": "a", "function": {"name": "f", "arguments": "{}"}, "extra_content": signature}));
        let history = exchange(Provider::Gemini, "m", &[signed, whole_call("b", "{}")]).await;
        let stand_in = json!({"google": {"thought_signature": "skip_thought_signature_validator"}});
        for (provider, name, expected) in [
            (Provider::Gemini, "m", Some(&signature)),
            (Provider::Gemini, "other", Some(&stand_in)),
            (Provider::OpenAi, "m", None),
        ] {
            let calls = &sent(use_model(provider, name), &history).await[2]["tool_calls"];
            assert_eq!((calls[0].get("extra_content"), calls[1].get("extra_content")), (expected, None));
            assert_eq!(calls[1]["id"], "b");
        }
    }
}

#[tokio::test]
async fn openrouter_details_are_merged_with_their_late_signature() {
    let detail = |detail: Value| delta(json!({"reasoning": "…", "reasoning_details": [detail]}));
    let sealed = json!({"type": "reasoning.encrypted", "data": "AAA", "index": 0, "unknown": 1});
    let events = [
        detail(json!({"type": "reasoning.text", "text": "Look ", "signature": null, "format": "f", "index": 0})),
        detail(json!({"type": "reasoning.text", "text": "it up", "signature": "", "format": "f", "index": 0})),
        detail(json!({"type": "reasoning.text", "signature": "sig", "index": 0})),
        detail(sealed.clone()),
        detail(sealed.clone()),
        whole_call("a", "{}"),
    ];
    let history = exchange(Provider::OpenRouter, "m", &events).await;
    let merged = json!({"type": "reasoning.text", "text": "Look it up", "signature": "sig", "format": "f", "index": 0});
    assert_eq!(
        sent(use_model(Provider::OpenRouter, "m"), &history).await[2]["reasoning_details"],
        json!([merged, sealed, sealed])
    );
}

#[tokio::test]
async fn think_tags_are_stripped_wherever_the_text_is_split() {
    for (starts_in_reasoning, content, answer) in [
        (false, "<think>a < b, 秘密</think>\n\n你好", "你好"),
        (false, " <thought>x</thought>One <thinking>y</thinking>two", "One two"),
        (false, "Yes<think>never closed</thi", "Yes"),
        (false, "1 <2 <<b>this</b> <thinker> <thi", "1 <2 <<b>this</b> <thinker> <thi"),
        (false, "</think>\nHi", "Hi"),
        (true, "The user wants…</think>\nHi", "Hi"),
        (true, "<think>x</think>Hi", "Hi"),
        (true, "never closed", ""),
    ] {
        let characters: Vec<char> = content.chars().collect();
        for size in 1..=characters.len() {
            let events: Vec<_> = characters.chunks(size).map(|piece| text(&String::from_iter(piece))).collect();
            let server = Server::start([Script::events(&events)]).await;
            let completion = ask(&Settings { starts_in_reasoning, ..settings(&server) }).await.completion();
            assert_eq!(completion.message.text, answer, "{content:?} in pieces of {size}");
        }
    }
}

#[tokio::test]
async fn a_server_that_separates_reasoning_needs_no_closing_tag() {
    let server = Server::start([Script::events(&[delta(json!({"reasoning_content": "Hm."})), text("Hi")])]).await;
    assert_eq!(ask(&Settings { starts_in_reasoning: true, ..settings(&server) }).await.shown, "Hi");
}
