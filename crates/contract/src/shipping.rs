//! What the shop's tools say of an order's parcels.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Units;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewShipment {
    /// Names the parcel within its order, so sending it again changes nothing.
    pub tracking: String,
    pub carrier: Option<String>,
    /// The carrier's tracking page, `http` or `https`.
    pub url: Option<String>,
    pub expected_at: Option<DateTime<Utc>>,
    /// All that is left to ship, unless given.
    pub lines: Option<Vec<Units>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Delivery {
    /// The parcel that has arrived. Without it, the whole order has.
    pub tracking: Option<String>,
    /// Now, unless given.
    pub at: Option<DateTime<Utc>>,
}
