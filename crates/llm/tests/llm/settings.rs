//! Reading and checking the settings. No test here makes a request.

use llm::Provider::*;
use llm::{ChatModel, Settings};
use serde_json::{Value, json};

use crate::support::{KEY, model};

fn parse(settings: Value) -> Settings {
    serde_json::from_value(settings).unwrap()
}

#[test]
fn nothing_set_means_no_model() {
    for settings in [json!({}), json!({"base_url": "", "api_key": " ", "model": "", "provider": "", "extra_body": ""})]
    {
        assert!(ChatModel::new(&parse(settings)).unwrap().is_none());
    }
}

#[test]
fn bad_settings_name_the_variable_and_keep_the_key() {
    let local = |name: &str, value: Value| json!({"model": "m", "base_url": "http://localhost/v1", name: value});
    for (settings, expected) in [
        (json!({"api_key": KEY}), "LLM_MODEL is not set"),
        (json!({"base_url": "http://localhost/v1", "model": ""}), "LLM_MODEL is not set"),
        (json!({"model": "m"}), "set LLM_API_KEY to use OpenAI, or LLM_BASE_URL"),
        (json!({"model": "m", "base_url": "https://api.deepseek.com"}), "LLM_API_KEY is not set"),
        (json!({"model": "m", "base_url": "localhost:11434/v1"}), "LLM_BASE_URL must be"),
        (json!({"model": "m", "base_url": KEY}), "LLM_BASE_URL must be"),
        (local("api_key", json!(format!("Bearer {KEY}"))), "LLM_API_KEY holds"),
        (local("api_key", json!(format!("“{KEY}”"))), "LLM_API_KEY holds"),
        (local("max_output_tokens", json!(0)), "MAX_OUTPUT_TOKENS must be more than 0"),
        (local("idle_timeout_ms", json!(0)), "IDLE_TIMEOUT_MS must be more than 0"),
        (local("extra_body", json!("[]")), "EXTRA_BODY must be a JSON object"),
        (local("extra_body", json!(r#"{"max_tokens":5}"#)), "cannot set `max_tokens`"),
    ] {
        let settings = parse(settings);
        let error = ChatModel::new(&settings).err().unwrap().to_string();
        assert!(error.contains(expected) && !error.contains(KEY), "{error}");
    }
}

#[test]
fn the_provider_follows_from_the_address() {
    for (base_url, provider) in [
        ("", OpenAi),
        ("https://eu.api.openai.com/v1", OpenAi),
        ("https://shop.openai.azure.com/openai/v1", Azure),
        ("https://API.DeepSeek.com", DeepSeek),
        ("https://dashscope.aliyuncs.com/compatible-mode/v1", DashScope),
        ("https://dashscope-intl.aliyuncs.com/compatible-mode/v1", DashScope),
        ("https://open.bigmodel.cn/api/paas/v4", Glm),
        ("https://api.z.ai/api/paas/v4", Glm),
        ("https://generativelanguage.googleapis.com/v1beta/openai/", Gemini),
        ("https://openrouter.ai/api/v1", OpenRouter),
        ("http://localhost:11434/v1", Ollama),
        ("http://[::1]:8000/v1", Compatible),
        ("https://notopenrouter.ai/v1", Compatible),
        ("https://api.openai.com.example/v1", Compatible),
    ] {
        let model = model(&parse(json!({"base_url": base_url, "api_key": format!("{KEY}\n"), "model": " m "})));
        assert_eq!((model.provider(), model.name()), (provider, "m"), "{base_url}");
    }
}

#[test]
fn the_provider_can_be_named_in_any_case() {
    for (name, provider) in [("OpenAI", OpenAi), ("qwen", DashScope), ("dashscope", DashScope), ("vLLM", Compatible)] {
        assert_eq!(parse(json!({"provider": name})).provider, Some(provider));
    }
    let error = serde_json::from_value::<Settings>(json!({"provider": "opnai"})).unwrap_err().to_string();
    assert!(error.contains("`opnai`") && error.contains("`openai`"), "{error}");
}
