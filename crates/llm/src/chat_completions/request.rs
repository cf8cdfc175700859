//! The request body. It holds only what is configured, no null and one limit field, since providers refuse the rest.

use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

use super::history::{self, WireMessage};
use crate::message::Origin;
use crate::settings::present;
use crate::{Error, Provider, Request, Settings, SettingsError, ToolSpec};

const RESERVED_FIELDS: [&str; 8] =
    ["model", "messages", "tools", "tool_choice", "stream", "n", "max_tokens", "max_completion_tokens"];

/// How one model is spoken to.
pub(crate) struct Dialect {
    pub origin: Origin,
    pub(super) max_output_tokens: u64,
    pub(super) starts_in_reasoning: bool,
    /// The fields that every request has.
    options: Map<String, Value>,
    tools_need_reasoning_off: AtomicBool,
}

pub(crate) struct Body {
    pub bytes: Bytes,
    may_add_effort: bool,
}

#[derive(Serialize)]
struct WireRequest<'a> {
    #[serde(flatten)]
    options: &'a Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_effort: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<&'a RawValue>,
    messages: Vec<WireMessage<'a>>,
}

impl Dialect {
    pub fn new(origin: Origin, settings: &Settings) -> Result<Self, SettingsError> {
        let extra = present(settings.extra_body.as_deref()).unwrap_or("{}");
        let extra: Map<String, Value> = serde_json::from_str(extra).map_err(SettingsError::BadExtraBody)?;
        if let Some(field) = RESERVED_FIELDS.into_iter().find(|&field| extra.contains_key(field)) {
            return Err(SettingsError::ReservedField(field));
        }
        // OpenAI's reasoning models refuse the older name; DeepSeek and Ollama silently ignore the newer.
        let limit_field = match origin.provider {
            Provider::OpenAi | Provider::Azure => "max_completion_tokens",
            _ => "max_tokens",
        };
        let mut options = Map::from_iter([
            ("model".into(), json!(origin.model)),
            ("stream".into(), json!(true)),
            ("stream_options".into(), json!({"include_usage": true})),
            (limit_field.into(), json!(settings.max_output_tokens)),
        ]);
        options.extend(extra);
        options.retain(|_, value| !value.is_null());
        Ok(Self {
            origin,
            max_output_tokens: settings.max_output_tokens.into(),
            starts_in_reasoning: settings.starts_in_reasoning,
            options,
            tools_need_reasoning_off: AtomicBool::new(false),
        })
    }

    pub fn encode(&self, request: &Request) -> Body {
        let tools = request.tools.chat_completions.as_deref();
        let reasoning_off = tools.is_some() && self.tools_need_reasoning_off.load(Ordering::Relaxed);
        let wire = WireRequest {
            options: &self.options,
            reasoning_effort: reasoning_off.then_some("none"),
            tools,
            messages: history::messages(request, &self.origin),
        };
        #[expect(clippy::expect_used, reason = "every key is a string and the writer is memory")]
        let bytes = serde_json::to_vec(&wire).expect("a request is JSON").into();
        let may_add_effort = tools.is_some() && !reasoning_off && !self.options.contains_key("reasoning_effort");
        Body { bytes, may_add_effort }
    }

    /// Learns from a refusal, and says whether the request is worth encoding again. Newer OpenAI models take tools
    /// here only when told not to reason, while older ones refuse that field, so it is sent once a model has asked.
    pub fn adapt(&self, refused: &Body, error: &Error) -> bool {
        let adapts = *error == Error::ToolsNeedReasoningOff && refused.may_add_effort;
        self.tools_need_reasoning_off.fetch_or(adapts, Ordering::Relaxed);
        adapts
    }
}

/// `None` for no tools: DeepSeek refuses an empty list.
pub(crate) fn tool_definitions(specs: Vec<ToolSpec>) -> Option<Box<RawValue>> {
    let definition = |ToolSpec { name, description, parameters }| json!({"type": "function", "function": {"name": name, "description": description, "parameters": parameters}});
    let definitions: Vec<Value> = specs.into_iter().map(definition).collect();
    #[expect(clippy::expect_used, reason = "a `Value` always serialises")]
    (!definitions.is_empty()).then(|| to_raw_value(&definitions).expect("definitions are JSON"))
}
