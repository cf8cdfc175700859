//! The feed of every change in the Commerce API.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{CustomerId, EventId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Event {
    pub id: EventId,
    /// Assigned after the change has committed, so a reader that resumes from one misses nothing.
    pub position: i64,
    /// Such as `order.placed`.
    #[serde(rename = "type")]
    pub kind: String,
    pub at: DateTime<Utc>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub customer: Option<CustomerId>,
    #[schema(value_type = Object)]
    pub data: serde_json::Value,
}
