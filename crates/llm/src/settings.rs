//! What an operator can set, and what they are told when it cannot work. No error repeats a key or a URL.

use secrecy::SecretString;
use serde::{Deserialize, Deserializer, de::Error as _};

use crate::Provider;

/// Text that is empty or blank counts as unset.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Ends before `/chat/completions`. OpenAI's by default.
    pub base_url: Option<String>,
    pub api_key: Option<SecretString>,
    pub model: Option<String>,
    /// Overrides the provider detected from `base_url`.
    #[serde(deserialize_with = "provider")]
    pub provider: Option<Provider>,
    /// Most providers count reasoning against it.
    pub max_output_tokens: u32,
    pub first_token_timeout_ms: u64,
    pub idle_timeout_ms: u64,
    /// Attempts after the first.
    pub retries: u32,
    /// The chat template opens the think tag itself, so a reply holds only the closing one.
    pub starts_in_reasoning: bool,
    /// The text of a JSON object, added to every request. A null removes a field that would be sent.
    pub extra_body: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            base_url: None,
            api_key: None,
            model: None,
            provider: None,
            max_output_tokens: 4096,
            first_token_timeout_ms: 30_000,
            idle_timeout_ms: 30_000,
            retries: 2,
            starts_in_reasoning: false,
            extra_body: None,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("LLM_MODEL is not set: name the model, or unset LLM_BASE_URL and LLM_API_KEY to run without one")]
    NoModel,
    #[error("LLM_MODEL is set alone: set LLM_API_KEY to use OpenAI, or LLM_BASE_URL to use another server")]
    NoServer,
    #[error("LLM_API_KEY is not set, and the provider at LLM_BASE_URL ({0}) needs one")]
    NoKey(Provider),
    #[error("LLM_API_KEY holds a space or a character that is not ASCII: paste the key again, with nothing around it")]
    BadKey,
    #[error("LLM_BASE_URL must be an http:// or https:// address, such as http://localhost:11434/v1")]
    BadUrl,
    #[error("COUNTERHAND_LLM__{0} must be more than 0")]
    Zero(&'static str),
    #[error(r#"COUNTERHAND_LLM__EXTRA_BODY must be a JSON object, such as {{"temperature":0.2}}: {0}"#)]
    BadExtraBody(serde_json::Error),
    #[error("COUNTERHAND_LLM__EXTRA_BODY cannot set `{0}`, which the client controls: remove it")]
    ReservedField(&'static str),
    #[error("cannot set up HTTPS for LLM_BASE_URL: check that the system's CA certificates are installed")]
    Client(#[source] reqwest::Error),
}

pub(crate) fn present(text: Option<&str>) -> Option<&str> {
    text.map(str::trim).filter(|text| !text.is_empty())
}

fn provider<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Provider>, D::Error> {
    const NAMES: &[&str] =
        &["openai", "azure", "deepseek", "dashscope", "glm", "gemini", "openrouter", "ollama", "compatible"];
    let name = Option::<String>::deserialize(deserializer)?;
    present(name.as_deref()).map(|name| name.parse().map_err(|_| D::Error::unknown_variant(name, NAMES))).transpose()
}
