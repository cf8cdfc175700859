//! Drafts: proposed actions whose preview the server computed, and which do nothing until confirmed.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Address, Currency, DraftId, Line, MethodId, MethodKind, Money, OrderNumber, RefundId, Region, Sku};

platform::text_enum! {
    pub enum DraftKind { PlaceOrder, Refund }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum DraftRequest {
    PlaceOrder(PlaceOrder),
    Refund(RequestRefund),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PlaceOrder {
    /// The id, name or an alias of the region that ships it.
    pub region: String,
    pub lines: Vec<Units>,
    /// The customer's own, unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<Address>,
    /// The customer's first that can pay, unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<MethodId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RequestRefund {
    pub order: OrderNumber,
    pub reason: String,
    /// All that has not been paid back yet, unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<Vec<Units>>,
    /// What is wrong with the goods, if anything is. The refund window does not apply to such a claim.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<Fault>,
}

platform::text_enum! {
    #[derive(schemars::JsonSchema)]
    pub enum Fault { Damaged, Missing, WrongItem }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema, schemars::JsonSchema)]
pub struct Units {
    pub sku: Sku,
    #[schema(minimum = 1)]
    #[schemars(range(min = 1))]
    pub quantity: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Draft {
    pub id: DraftId,
    pub kind: DraftKind,
    pub status: DraftStatus,
    pub expires_at: DateTime<Utc>,
    #[serde(flatten)]
    pub preview: Preview,
    /// How this draft differs from the outdated one that it stands in for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// What confirming made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
}

platform::text_enum! {
    /// `outdated`: by the time of confirming, the preview no longer held. `replaced`: a newer card in the
    /// conversation took its place. `confirming`: the customer has confirmed and the outcome is not known yet. Only
    /// the Agent API answers with the last two.
    pub enum DraftStatus { Pending, Confirmed, Declined, Expired, Outdated, Replaced, Confirming }
}

/// Exactly what confirming will do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Preview {
    /// The existing order that it acts on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<OrderNumber>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<Region>,
    pub lines: Vec<Line>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<Address>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub currency: Currency,
    pub shipping: Money,
    /// What the customer pays, or gets back.
    pub total: Money,
    /// Money from the customer.
    pub charges: Vec<Transfer>,
    /// Money to the customer.
    pub refunds: Vec<Transfer>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Transfer {
    pub method: MethodId,
    pub kind: MethodKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    pub amount: Money,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "what", rename_all = "snake_case")]
pub enum Change {
    Price { sku: Sku, from: Money, to: Money },
    Total { from: Money, to: Money },
    Lines,
    Address,
    Payment,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Outcome {
    /// The order that was made or changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<OrderNumber>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refunds: Vec<RefundId>,
    /// What is still to be paid.
    pub due: Money,
}

/// The `code` of a refused confirmation whose problem carries, as `draft`, the draft to confirm instead.
pub const DRAFT_CHANGED: &str = "draft_changed";
/// The `code` of a confirmation that came too late.
pub const DRAFT_EXPIRED: &str = "draft_expired";
