//! One event of a reply, as it is on the wire. Any field may be missing or null.

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::Usage;

#[derive(Deserialize)]
pub(super) struct Chunk<'a> {
    #[serde(borrow)]
    pub choices: Option<Vec<Choice<'a>>>,
    pub usage: Option<WireUsage>,
    pub timings: Option<Timings>,
    pub error: Option<IgnoredAny>,
    /// Old vLLM has the fields of an error at the top level.
    pub message: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct Choice<'a> {
    #[serde(borrow)]
    pub delta: Option<Delta<'a>>,
    #[serde(default, deserialize_with = "text")]
    pub finish_reason: Option<String>,
    pub native_finish_reason: Option<String>,
    #[serde(borrow)]
    pub error: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Delta<'a> {
    #[serde(deserialize_with = "text")]
    pub content: Option<String>,
    #[serde(deserialize_with = "text")]
    pub refusal: Option<String>,
    /// Not an alias of `reasoning_content`: some servers send both, and an alias would then fail.
    #[serde(deserialize_with = "text")]
    pub reasoning: Option<String>,
    #[serde(deserialize_with = "text")]
    pub reasoning_content: Option<String>,
    /// Untyped, because fields we do not know must go back too. Only OpenRouter sends it, and only while reasoning.
    pub reasoning_details: Option<Vec<Map<String, Value>>>,
    #[serde(borrow)]
    pub tool_calls: Option<Vec<Fragment<'a>>>,
}

/// A piece of a tool call.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fragment<'a> {
    pub index: Option<i64>,
    #[serde(deserialize_with = "text")]
    pub id: Option<String>,
    #[serde(borrow)]
    pub function: Option<Function<'a>>,
    #[serde(borrow)]
    pub extra_content: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Function<'a> {
    #[serde(deserialize_with = "text")]
    pub name: Option<String>,
    /// A string that holds a piece of JSON, or the object itself.
    #[serde(borrow)]
    pub arguments: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub(super) struct WireUsage {
    prompt_tokens: Option<u64>,
    pub completion_tokens: Option<u64>,
    total_tokens: Option<u64>,
    prompt_tokens_details: Option<PromptDetails>,
    /// DeepSeek's name for cached tokens.
    prompt_cache_hit_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct PromptDetails {
    cached_tokens: Option<u64>,
}

/// Where llama.cpp reports cached tokens.
#[derive(Deserialize)]
pub(super) struct Timings {
    cache_n: Option<u64>,
}

impl WireUsage {
    /// `None` for a placeholder: no real prompt has zero tokens.
    pub fn counts(&self, timings: Option<Timings>) -> Option<Usage> {
        let input = self.prompt_tokens.filter(|&tokens| tokens > 0)?;
        // Gemini counts reasoning in the total only.
        let output = self.completion_tokens.max(self.total_tokens.map(|total| total.saturating_sub(input)))?;
        let cached = (self.prompt_tokens_details.as_ref().and_then(|details| details.cached_tokens))
            .or(self.prompt_cache_hit_tokens)
            .or(timings.and_then(|timings| timings.cache_n));
        Some(Usage { input, output, cached: cached.unwrap_or(0) })
    }
}

/// Drops NUL, which PostgreSQL cannot store, and counts an empty string as absent.
pub(super) fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let text = Option::<String>::deserialize(deserializer)?;
    Ok(text.map(|text| if text.contains('\0') { text.replace('\0', "") } else { text }).filter(|text| !text.is_empty()))
}
