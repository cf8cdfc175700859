//! What a service token says: who is calling, for which customers, and what they may do.

use platform::{settings::Source, tokens::Keys};
use serde::{Deserialize, Serialize};

use crate::CustomerId;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grant {
    /// The caller's name, for the records.
    pub sub: String,
    pub customers: Customers,
    pub scopes: Vec<Scope>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Customers {
    None,
    Only(CustomerId),
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Scope {
    /// The shop, its catalogue, and the granted customers' records.
    Read,
    Draft,
    /// Confirm or decline a draft.
    Confirm,
    /// Held by the Agent API alone.
    Tickets,
    Feed,
    /// What staff and the shop's own tools do without a draft.
    Manage,
}

impl Grant {
    /// For the shop's own tools.
    pub fn internal() -> Self {
        let scopes = vec![Scope::Read, Scope::Draft, Scope::Confirm, Scope::Feed, Scope::Manage];
        Self { sub: "internal".to_owned(), customers: Customers::All, scopes }
    }
}

pub fn service_keys(source: &Source) -> anyhow::Result<Keys> {
    Keys::new(source, "SERVICE_TOKEN_SECRET", "commerce")
}
