//! Why a call failed. Every error is safe to log: providers quote keys and prompts in their prose, so none is kept.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the conversation is too long for the model's context")]
    ContextOverflow,
    #[error("the model did not answer in time")]
    Timeout,
    #[error("the provider's content filter stopped the reply")]
    Filtered,
    #[error("the provider refused access ({0}): check LLM_API_KEY")]
    Unauthorized(Detail),
    #[error("the provider has no such model or address ({0}): check LLM_MODEL and LLM_BASE_URL")]
    NotFound(Detail),
    #[error("the account's credit or quota is used up ({0})")]
    OutOfCredit(Detail),
    #[error("the provider is limiting the rate of requests ({0})")]
    RateLimited(Detail),
    #[error("the provider failed ({0})")]
    Unavailable(Detail),
    #[error("the provider rejected the request ({0})")]
    Rejected(Detail),
    #[error("this model cannot call tools over Chat Completions with this reasoning effort: choose another LLM_MODEL")]
    ToolsNeedReasoningOff,
    #[error("the server answered with no event stream ({0}): check LLM_BASE_URL, which usually ends in /v1")]
    NotAStream(Detail),
    #[error("cannot reach the server at LLM_BASE_URL: {0}")]
    Unreachable(String),
    #[error("the reply broke off before its end")]
    Interrupted,
    #[error("the reply is not in the Chat Completions format")]
    Malformed,
    #[error("the reply passed the limit on its size or its tool calls")]
    TooLarge,
}

impl Error {
    /// Whether the same request may succeed a moment later.
    pub(crate) fn is_transient(&self) -> bool {
        use Error::*;
        matches!(self, Timeout | RateLimited(_) | Unavailable(_) | Unreachable(_) | Interrupted | Malformed)
    }

    pub(crate) fn unreachable(error: reqwest::Error) -> Self {
        // The URL may hold a password. The innermost cause is the one that helps, such as "connection refused".
        let error = error.without_url();
        let mut cause: &dyn std::error::Error = &error;
        while let Some(source) = cause.source() {
            cause = source;
        }
        Self::Unreachable(cause.to_string())
    }
}

/// The machine-readable part of a provider's error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Detail {
    /// The HTTP status, or the one that an error inside a stream stands for.
    pub status: u16,
    pub code: Option<String>,
    /// The request field at fault.
    pub param: Option<String>,
}

impl Detail {
    pub(crate) fn new(status: u16, code: Option<&str>, param: Option<&str>) -> Self {
        let is_identifier = |text: &&str| {
            (1..=64).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.[]".contains(c))
        };
        let [code, param] = [code, param].map(|text| text.filter(is_identifier).map(str::to_owned));
        Self { status, code, param }
    }
}

impl fmt::Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "status {}", self.status)?;
        if let Some(code) = &self.code {
            write!(f, ", code {code}")?;
        }
        if let Some(param) = &self.param {
            write!(f, ", field {param}")?;
        }
        Ok(())
    }
}
