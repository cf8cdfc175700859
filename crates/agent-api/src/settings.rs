//! The Agent API's own settings. docs/running.md lists them for operators.

use std::num::{NonZeroU16, NonZeroU32, NonZeroUsize};

use serde::Deserialize;

/// `COUNTERHAND_TURN__*`
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Turn {
    /// The tools that the model may use, with commas between. All, unless given.
    pub tools: Option<String>,
    /// The most model calls in one turn.
    pub max_steps: NonZeroU16,
    pub deadline_seconds: NonZeroU16,
    /// How much earlier conversation the model is sent.
    pub history_bytes: usize,
    /// How long after a replica's death another takes over its turns.
    pub lease_seconds: NonZeroU16,
}

impl Default for Turn {
    fn default() -> Self {
        Self {
            tools: None,
            max_steps: const { NonZeroU16::new(12).unwrap() },
            deadline_seconds: const { NonZeroU16::new(90).unwrap() },
            history_bytes: 40_000,
            lease_seconds: const { NonZeroU16::new(10).unwrap() },
        }
    }
}

/// `COUNTERHAND_LIMITS__*`
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub message_chars: NonZeroUsize,
    pub messages_per_minute: NonZeroU32,
    pub streams_per_customer: NonZeroU32,
    pub model_calls: NonZeroU16,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            message_chars: const { NonZeroUsize::new(4_000).unwrap() },
            messages_per_minute: const { NonZeroU32::new(30).unwrap() },
            streams_per_customer: const { NonZeroU32::new(16).unwrap() },
            model_calls: const { NonZeroU16::new(256).unwrap() },
        }
    }
}
