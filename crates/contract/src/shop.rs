//! Facts about the shop as a whole.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Currency, RegionId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Shop {
    /// Absent until an import gives one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Absent until an import gives one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub currency: Option<Currency>,
    pub regions: Vec<Region>,
    /// What customers are told: the enforced rules in words, then the shop's own texts.
    pub policies: Vec<PolicyText>,
}

/// A place that holds stock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Region {
    pub id: RegionId,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PolicyText {
    pub title: String,
    pub text: String,
}
