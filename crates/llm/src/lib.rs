//! A streaming client for chat models. It knows nothing of shops.
//!
//! [`ChatModel`] owns the connection, the deadlines and the retries; `chat_completions` owns the wire format. The types
//! a caller sees and stores belong to no protocol.

mod answer;
mod chat;
mod chat_completions;
mod endpoint;
mod error;
mod message;
mod model;
mod provider;
mod retry;
mod settings;

pub use chat::{Completion, Event, Request, ToolSpec, Tools, Usage};
pub use error::{Detail, Error};
pub use message::{Assistant, Message, Reasoning, Signature, ToolCall};
pub use model::ChatModel;
pub use provider::Provider;
pub use settings::{Settings, SettingsError};
