//! Each provider's errors: what they mean, and whether they are retried.

use llm::Provider::*;
use llm::{Error, Provider, Settings};
use serde_json::{Value, json};

use crate::server::{Ending, Script, Server};
use crate::support::*;

/// Every message quotes the key and the prompt, as real ones may.
fn coded(code: impl Into<Value>) -> Value {
    json!({"error": {"code": code.into(), "message": format!("Bad {KEY} for 'Be brief.'"), "param": "Be brief."}})
}

fn worded(message: &str) -> Value {
    json!({"error": {"message": message}})
}

fn gemini_quota(quota_id: &str, limit: u32) -> Value {
    let message = format!("You exceeded your current quota, please check your plan and billing. limit: {limit}");
    let details = json!([{"violations": [{"quotaId": quota_id}]}]);
    json!([{"error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": message, "details": details}}])
}

async fn check(provider: Provider, status: u16, body: Value, kind: &str, attempts: usize) {
    let server = Server::start([Script::json(status, body.clone()).header("retry-after-ms", "0")]).await;
    let error = ask(&Settings { retries: 1, ..settings_for(provider, &server) }).await.error();
    let logged = format!("{error:?} {error}");
    assert!(logged.starts_with(kind), "{provider} {status} {body}: {logged}");
    assert!(!logged.contains(KEY) && !logged.contains("brief"), "{logged}");
    assert_eq!(server.received().len(), attempts, "{provider} {status} {body}");
}

#[tokio::test]
async fn passing_failures_are_retried() {
    for (provider, body) in [
        (OpenAi, coded("rate_limit_exceeded")),
        (OpenAi, coded("slow_down")),
        (Azure, coded("429")),
        (DashScope, coded("Throttling.RateQuota")),
        (DashScope, coded("insufficient_quota")),
        (Gemini, gemini_quota("GenerateRequestsPerMinutePerProjectPerModel", 10)),
        (DeepSeek, coded(Value::Null)),
        (OpenRouter, coded(429)),
        (Glm, coded("1302")),
    ] {
        check(provider, 429, body, "RateLimited", 2).await;
    }
    for status in [408, 409, 500, 502, 503, 529] {
        check(OpenRouter, status, coded(status), "Unavailable", 2).await;
    }
}

#[tokio::test]
async fn an_empty_account_is_not_retried() {
    for (provider, status, body) in [
        (OpenAi, 429, json!({"error": {"type": "insufficient_quota", "code": null}})),
        (OpenAi, 429, coded("credit_balance_exhausted")),
        (OpenAi, 429, coded("organization_usage_limit_exceeded")),
        (OpenAi, 429, coded("project_spend_limit_exceeded")),
        (DashScope, 400, coded("Arrearage")),
        (DashScope, 403, coded("AllocationQuota.FreeTierOnly")),
        (DashScope, 429, worded("Free allocated quota exceeded.")),
        (Gemini, 429, gemini_quota("GenerateRequestsPerDayPerProjectPerModel", 50)),
        (Gemini, 429, gemini_quota("GenerateRequestsPerMinutePerProjectPerModel", 0)),
        (DeepSeek, 402, coded("invalid_request_error")),
        (OpenRouter, 402, coded(402)),
        (Glm, 429, coded("1113")),
        (Compatible, 429, json!({"error": {"details": {"error_code": "enforced_spend_limit_reached"}}})),
    ] {
        check(provider, status, body, "OutOfCredit", 1).await;
    }
}

#[tokio::test]
async fn refusals_are_not_retried() {
    for (provider, status, body, kind) in [
        (Azure, 400, coded("content_filter"), "Filtered"),
        (DashScope, 400, coded("DataInspectionFailed"), "Filtered"),
        (DashScope, 400, coded("data_inspection_failed"), "Filtered"),
        (Glm, 400, coded("1301"), "Filtered"),
        (OpenRouter, 403, worded("This model requires moderation. Your input was flagged."), "Filtered"),
        (OpenAi, 401, coded("invalid_api_key"), "Unauthorized"),
        (OpenAi, 403, coded("unsupported_country_region_territory"), "Unauthorized"),
        (Ollama, 404, json!({"error": "model not found"}), "NotFound"),
        (DeepSeek, 400, coded("invalid_request_error"), "Rejected"),
        (DeepSeek, 422, coded(Value::Null), "Rejected"),
        (Compatible, 413, coded("request_too_large"), "Rejected"),
        (Compatible, 200, coded(401), "Unauthorized"),
        (Compatible, 200, json!({"choices": []}), "NotAStream"),
    ] {
        check(provider, status, body, kind, 1).await;
    }
}

#[tokio::test]
async fn context_overflow_is_known_in_every_wording() {
    for (provider, body) in [
        (OpenAi, coded("context_length_exceeded")),
        (OpenAi, worded("Your input exceeds the context window of this model.")),
        (Compatible, json!({"object": "error", "code": 400, "message": "This model's maximum context length is 4096"})),
        (Compatible, worded("prompt is too long: 213462 tokens")),
        (Compatible, worded("the request exceeds the available context size, try increasing it")),
        (Gemini, json!([worded("The input token count exceeds the maximum number of tokens allowed")])),
        (DashScope, worded("Range of input length should be [1, 30720]")),
        (Glm, coded("1261")),
    ] {
        check(provider, 400, body, "ContextOverflow", 1).await;
    }
}

#[tokio::test]
async fn errors_name_the_status_code_and_field() {
    let body = json!({"error": {"code": "unsupported_value", "param": "messages[2].role", "message": "private"}});
    let expected = "the provider rejected the request (status 400, code unsupported_value, field messages[2].role)";
    assert_eq!(play(Script::json(400, body)).await.error().to_string(), expected);
}

#[tokio::test]
async fn web_pages_are_not_replies() {
    assert!(matches!(play(Script::document(200, "text/html", "<p>Welcome")).await.error(), Error::NotAStream(_)));
    let endless = Script::document(502, "text/html", "<p>").ending(Ending::Repeat("x".repeat(4096)));
    assert!(matches!(play(endless).await.error(), Error::Unavailable(detail) if detail.status == 502));
}
