//! A conversation in the form that callers store and replay; each protocol derives its own wire form from it.
//!
//! Opaque JSON is held as text, so that it comes back unchanged from any store, even one that reorders keys.

use serde::{Deserialize, Serialize};

use crate::Provider;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    User(String),
    Assistant(Assistant),
    Tool { call_id: String, content: String },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Assistant {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<Reasoning>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Unique within its message, but not across messages: some servers count from `0` each time.
    pub id: String,
    /// As the model wrote it: it may be empty or name no tool.
    pub name: String,
    /// Always the text of a JSON object: `{}` when the model's was broken.
    pub arguments: String,
    /// The broken arguments as sent. Such a call should get an error for its result.
    #[serde(skip)]
    pub malformed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<Signature>,
}

impl ToolCall {
    /// A call that no model made, to put a result into the history. `arguments` is the text of a JSON object.
    pub fn new(id: impl Into<String>, name: impl Into<String>, arguments: impl Into<String>) -> Self {
        Self { id: id.into(), name: name.into(), arguments: arguments.into(), malformed: None, signature: None }
    }
}

/// A model's thinking. Some providers demand it back; nobody else may see it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reasoning {
    pub(crate) origin: Origin,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) content: Option<String>,
    /// A JSON array of signed blocks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) details: Option<String>,
}

/// What a provider attached to a call and demands back with it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub(crate) origin: Origin,
    pub(crate) json: String,
}

/// The model that wrote something opaque, and so the only one that it is replayed to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub provider: Provider,
    pub model: String,
}
