//! Classifies a provider's error, whether it came as a response or inside a stream.
//!
//! Words mean different things to different providers: `insufficient_quota` is an empty account at OpenAI and a busy
//! minute at DashScope.

use reqwest::StatusCode;
use serde_json::Value;

use crate::retry::{self, Failure};
use crate::{Detail, Error, Provider};

/// Stands for an error inside a stream that names no status.
pub(super) const STREAM_STATUS: u16 = 500;

const OVERFLOW_PHRASES: [&str; 8] = [
    "context_length_exceeded",
    "maximum context length",
    "prompt is too long",
    "exceeds the maximum number of tokens allowed",
    "exceeds the available context size",
    "exceeds the context window",
    "range of input length",
    "exceed_context_size_error",
];

pub(super) fn from_response(provider: Provider, status: StatusCode, body: &str) -> Failure {
    let report = Report::parse(body);
    if status.is_redirection() || (status.is_success() && !report.is_error) {
        return Error::NotAStream(Detail::new(status.as_u16(), None, None)).into();
    }
    report.classify(provider, if status.is_success() { report.implied_status() } else { status.as_u16() })
}

pub(super) fn from_stream(provider: Provider, data: &str) -> Failure {
    let report = Report::parse(data);
    report.classify(provider, report.implied_status())
}

struct Report {
    is_error: bool,
    fields: Value,
    /// The whole body in lower case: gateways nest the provider's own error in theirs.
    text: String,
}

impl Report {
    fn parse(body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        // Gemini wraps the error in an array, and old vLLM has its fields at the top level.
        let outer = json.get(0).unwrap_or(&json);
        let nested = outer.get("error").filter(|error| !error.is_null());
        Self {
            is_error: nested.or(outer.get("message")).is_some(),
            fields: nested.unwrap_or(outer).clone(),
            text: body.to_lowercase(),
        }
    }

    fn field(&self, name: &str) -> Option<&str> {
        self.fields.get(name)?.as_str()
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        ["code", "status", "type"].into_iter().filter_map(|name| self.field(name))
    }

    fn is_named(&self, names: &[&str]) -> bool {
        self.names().any(|name| names.iter().any(|known| known.eq_ignore_ascii_case(name)))
    }

    fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.text.contains(phrase))
    }

    fn implied_status(&self) -> u16 {
        let code = self.fields.get("code").and_then(|code| code.to_string().trim_matches('"').parse().ok());
        match code.filter(|code| (400..600).contains(code)) {
            Some(status) => status,
            None if self.is_named(&["rate_limit_exceeded", "slow_down", "insufficient_quota"]) => 429,
            None if self.names().any(|name| name.starts_with("Throttling")) => 429,
            None if self.is_named(&["invalid_request_error"]) => 400,
            None => STREAM_STATUS,
        }
    }

    fn classify(&self, provider: Provider, status: u16) -> Failure {
        let detail = Detail::new(status, self.names().next(), self.field("param"));
        let error = match status {
            _ if self.mentions(&OVERFLOW_PHRASES) => Error::ContextOverflow,
            _ if provider == Provider::Glm && self.is_named(&["1261"]) => Error::ContextOverflow,
            _ if self.is_filtered(provider, status) => Error::Filtered,
            _ if status == 402 || self.is_out_of_credit(provider) => Error::OutOfCredit(detail),
            400 if self.refuses_tools_with_reasoning() => Error::ToolsNeedReasoningOff,
            401 | 403 => Error::Unauthorized(detail),
            404 => Error::NotFound(detail),
            429 => Error::RateLimited(detail),
            408 | 409 | 500.. => Error::Unavailable(detail),
            _ => Error::Rejected(detail),
        };
        // Gemini gives the wait in the body.
        let details = self.fields.get("details").and_then(Value::as_array).into_iter().flatten();
        let mut delays = details.filter_map(|detail| detail.get("retryDelay")?.as_str()?.strip_suffix('s'));
        Failure { wait: delays.find_map(retry::seconds), ..error.into() }
    }

    /// Either half of the dead end: tools need reasoning off, or it cannot be turned off.
    fn refuses_tools_with_reasoning(&self) -> bool {
        self.mentions(&["function tools with reasoning_effort"])
            || (self.field("param") == Some("reasoning_effort") && self.mentions(&["'none'"]))
    }

    fn is_filtered(&self, provider: Provider, status: u16) -> bool {
        self.is_named(&["content_filter"])
            || match provider {
                Provider::DashScope => self.is_named(&["DataInspectionFailed", "data_inspection_failed"]),
                Provider::Glm => self.is_named(&["1301"]),
                Provider::OpenRouter => status == 403 && self.mentions(&["moderation", "flagged"]),
                _ => false,
            }
    }

    fn is_out_of_credit(&self, provider: Provider) -> bool {
        match provider {
            Provider::DashScope => {
                self.is_named(&["Arrearage", "AllocationQuota.FreeTierOnly"])
                    || self.mentions(&["free allocated quota"])
            }
            Provider::Gemini => self.mentions(&["perday", "limit: 0"]),
            Provider::Glm => self.is_named(&["1113", "1304", "1308", "1309"]),
            _ => {
                self.is_named(&["insufficient_quota", "credit_balance_exhausted", "organization_usage_limit_exceeded"])
                    || self.mentions(&["_spend_limit_exceeded", "enforced_spend_limit_reached"])
            }
        }
    }
}
