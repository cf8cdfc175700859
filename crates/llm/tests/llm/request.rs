//! What each provider is sent, and where.

use llm::{Error, Provider, Settings, Tools};
use serde_json::json;

use crate::server::{Script, Server};
use crate::support::*;

#[tokio::test]
async fn each_provider_gets_its_own_limit_field_and_nothing_unasked() {
    use Provider::*;
    for provider in [OpenAi, Azure, DeepSeek, DashScope, Glm, Gemini, OpenRouter, Ollama, Compatible] {
        let server = Server::start([says("ok")]).await;
        run(&model(&settings_for(provider, &server)), request(&[user("hi")], &Tools::new(vec![]))).await.completion();
        let received = &server.received()[0];
        let limit = if matches!(provider, OpenAi | Azure) { "max_completion_tokens" } else { "max_tokens" };
        let expected = json!({
            "model": "test-model", "stream": true, "stream_options": {"include_usage": true}, limit: 4096,
            "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "hi"}],
        });
        assert_eq!(received.body, expected, "{provider}");
        let keys = (received.headers.get("api-key").cloned(), received.headers.get("authorization").cloned());
        assert_eq!(
            keys,
            if provider == Azure { (Some(KEY.into()), None) } else { (None, Some(format!("Bearer {KEY}"))) }
        );
    }
}

#[tokio::test]
async fn a_longer_conversation_keeps_the_earlier_bytes_and_the_connection() {
    let server = Server::start([says("ok")]).await;
    let (model, tools) = (model(&settings(&server)), tools());
    let history = [user("hi"), assistant("", &["a"]), result("a", "shipped")];
    for length in [1, 3, 3] {
        run(&model, request(&history[..length], &tools)).await.completion();
    }
    let received = server.received();
    assert!(received[1].text.starts_with(received[0].text.strip_suffix("]}").unwrap()));
    assert!(received.iter().all(|request| request.connection == 0));
    let parameters = json!({"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]});
    let function = json!({"name": "get_order", "description": "Look up an order", "parameters": parameters});
    assert_eq!(received[1].body["tools"], json!([{"type": "function", "function": function}]));
    let call = json!({"id": "a", "type": "function", "function": {"name": "get_order", "arguments": "{}"}});
    assert_eq!(received[1].body["messages"][2], json!({"role": "assistant", "tool_calls": [call]}));
    assert_eq!(received[1].body["messages"][3], json!({"role": "tool", "tool_call_id": "a", "content": "shipped"}));
}

#[tokio::test]
async fn extra_fields_are_added_and_a_null_removes_one() {
    let server = Server::start([says("ok")]).await;
    let extra_body = Some(r#"{"thinking":{"type":"disabled"},"stream_options":null}"#.into());
    ask(&Settings { extra_body, api_key: None, ..settings(&server) }).await.completion();
    let received = &server.received()[0];
    assert_eq!((&received.body["thinking"], received.body.get("stream_options")), (&json!({"type": "disabled"}), None));
    assert_eq!(received.headers.get("authorization"), None);
}

#[tokio::test]
async fn the_base_url_may_be_written_in_several_ways() {
    for (suffix, query) in [("", ""), ("/ ", ""), ("/chat/completions/", ""), ("?api-version=1", "?api-version=1")] {
        let server = Server::start([says("ok")]).await;
        ask(&Settings { base_url: Some(format!("{}{suffix}", server.url)), ..settings(&server) }).await.completion();
        assert_eq!(server.received()[0].target, format!("/v1/chat/completions{query}"));
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = Server::start([says("ok")]).await;
    let error = play(Script::document(307, "text/plain", "moved").header("location", &elsewhere.url)).await.error();
    assert!(matches!(error, Error::NotAStream(detail) if detail.status == 307));
    assert!(elsewhere.received().is_empty());
}

/// The environment is shared by every test, so another test is run again in a child that has the variables set.
#[tokio::test]
async fn loopback_bypasses_proxy_variables() {
    let proxy = Server::start([says("ok")]).await;
    let child = tokio::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "request::the_base_url_may_be_written_in_several_ways"])
        .envs(["http_proxy", "HTTP_PROXY", "ALL_PROXY"].map(|name| (name, proxy.url.trim_end_matches("/v1"))))
        .env_remove("no_proxy")
        .env_remove("NO_PROXY")
        .output();
    let report = String::from_utf8(child.await.unwrap().stdout).unwrap();
    assert!(report.contains("1 passed"), "{report}");
    assert!(proxy.received().is_empty());
}

fn refuses_reasoning(message: &str) -> Script {
    Script::json(
        400,
        json!({"error": {"message": message, "type": "invalid_request_error", "param": "reasoning_effort"}}),
    )
}

const NO_TOOLS_WITH_EFFORT: &str = "Function tools with reasoning_effort are not supported for this model";

#[tokio::test]
async fn a_model_that_wants_reasoning_off_for_tools_is_obeyed_from_then_on() {
    let server = Server::start([refuses_reasoning(NO_TOOLS_WITH_EFFORT), says("ok")]).await;
    let model = model(&settings_for(Provider::OpenAi, &server));
    for tools in [tools(), tools(), Tools::default()] {
        run(&model, request(&[user("hi")], &tools)).await.completion();
    }
    let efforts: Vec<_> =
        server.received().iter().map(|request| request.body.get("reasoning_effort").cloned()).collect();
    assert_eq!(efforts, [None, Some(json!("none")), Some(json!("none")), None]);
}

#[tokio::test]
async fn reasoning_is_turned_off_once_and_never_against_the_settings() {
    for (extra_body, attempts) in [(None, 2), (Some(r#"{"reasoning_effort":"high"}"#.into()), 1)] {
        let server = Server::start([refuses_reasoning(NO_TOOLS_WITH_EFFORT)]).await;
        assert_eq!(ask(&Settings { extra_body, ..settings(&server) }).await.error(), Error::ToolsNeedReasoningOff);
        assert_eq!(server.received().len(), attempts);
    }
}

#[tokio::test]
async fn a_model_that_cannot_stop_reasoning_is_named_as_the_cause() {
    let server =
        Server::start([refuses_reasoning(NO_TOOLS_WITH_EFFORT), refuses_reasoning("Unsupported value: 'none'")]).await;
    assert_eq!(ask(&settings(&server)).await.error(), Error::ToolsNeedReasoningOff);
}
