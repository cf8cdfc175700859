//! What one call to a model takes and gives.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::time::Instant;

use crate::{Assistant, Message, chat_completions};

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub system: &'a str,
    pub messages: &'a [Message],
    pub tools: &'a Tools,
    /// The call ends by this time, retries included.
    pub deadline: Instant,
}

#[derive(Clone, Debug)]
pub struct ToolSpec {
    /// Providers accept `[A-Za-z0-9_-]{1,64}`.
    pub name: String,
    pub description: String,
    /// A JSON Schema for an object.
    pub parameters: serde_json::Value,
}

/// Tool definitions, serialised once: every request carries the same bytes, as prompt caches need.
#[derive(Clone, Debug, Default)]
pub struct Tools {
    pub(crate) chat_completions: Option<Box<RawValue>>,
}

impl Tools {
    pub fn new(specs: Vec<ToolSpec>) -> Self {
        Self { chat_completions: chat_completions::tool_definitions(specs) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// The next piece of the answer: never empty, never reasoning, never NUL. The first has no leading whitespace.
    Text(String),
    Finished(Completion),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Completion {
    /// Its text is every [`Event::Text`] joined. A model may send neither text nor calls.
    pub message: Assistant,
    /// The output limit was hit. Calls may have been cut short, so the message holds none.
    pub truncated: bool,
    /// `None` when the provider reported nothing, which is not the same as zero.
    pub usage: Option<Usage>,
}

/// Token counts of one call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// Includes `cached`.
    pub input: u64,
    /// Includes reasoning.
    pub output: u64,
    pub cached: u64,
}
