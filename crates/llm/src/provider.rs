//! The providers whose behaviour differs, and how a base URL reveals one.

use serde::{Deserialize, Serialize};
use url::Url;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::EnumString, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Provider {
    OpenAi,
    Azure,
    DeepSeek,
    #[strum(to_string = "dashscope", serialize = "qwen")]
    DashScope,
    Glm,
    Gemini,
    OpenRouter,
    Ollama,
    /// vLLM, llama.cpp, gateways and any other server that speaks Chat Completions.
    #[strum(to_string = "compatible", serialize = "vllm", serialize = "llama.cpp")]
    Compatible,
}

const DOMAINS: [(&str, Provider); 12] = [
    ("api.openai.com", Provider::OpenAi),
    ("openai.azure.com", Provider::Azure),
    ("cognitiveservices.azure.com", Provider::Azure),
    ("services.ai.azure.com", Provider::Azure),
    ("api.deepseek.com", Provider::DeepSeek),
    ("dashscope.aliyuncs.com", Provider::DashScope),
    ("dashscope-intl.aliyuncs.com", Provider::DashScope),
    ("dashscope-us.aliyuncs.com", Provider::DashScope),
    ("open.bigmodel.cn", Provider::Glm),
    ("api.z.ai", Provider::Glm),
    ("generativelanguage.googleapis.com", Provider::Gemini),
    ("openrouter.ai", Provider::OpenRouter),
];
const OLLAMA_PORT: u16 = 11434;

impl Provider {
    pub(crate) fn detect(url: &Url) -> Self {
        let fallback = if url.port() == Some(OLLAMA_PORT) { Self::Ollama } else { Self::Compatible };
        Self::hosted_at(url).unwrap_or(fallback)
    }

    /// The public service at this address, if it is one. They all need a key.
    pub(crate) fn hosted_at(url: &Url) -> Option<Self> {
        DOMAINS.iter().find(|(domain, _)| is_within(url, domain)).map(|&(_, provider)| provider)
    }
}

/// Whether the URL's host is `domain` or a name below it.
pub(crate) fn is_within(url: &Url, domain: &str) -> bool {
    url.domain().and_then(|host| host.strip_suffix(domain)).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}
