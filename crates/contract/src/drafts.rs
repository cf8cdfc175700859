//! Drafts: proposed actions whose preview the server computed, and which do nothing until confirmed.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Address, Currency, DraftId, DraftKind, Fault, Line, MethodId, MethodKind, Money, OrderNumber, RefundId, Region,
    ReturnId, ReturnInstructions, Sku, Tracking,
};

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
    /// What is bought, or the part of the order that is cancelled, changed, paid back or sent back.
    pub lines: Vec<Line>,
    /// What the customer gets in place of `lines`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub new_lines: Vec<Line>,
    /// Where goods will go.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<Address>,
    /// The address that `address` replaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_address: Option<Address>,
    /// The refund request that is withdrawn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refund: Option<RefundId>,
    /// The return that is withdrawn, or that gets a tracking number.
    #[serde(rename = "return", skip_serializing_if = "Option::is_none")]
    pub return_id: Option<ReturnId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<ReturnInstructions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tracking: Option<Tracking>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<Fault>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub currency: Currency,
    pub shipping: Money,
    /// What the customer pays or gets back, never negative. For a change of items, the difference.
    pub total: Money,
    /// Money from the customer.
    pub charges: Vec<Transfer>,
    /// Money to the customer. For a return or an exchange, none moves either way until the goods are back.
    pub refunds: Vec<Transfer>,
    /// Charges that were still due, and no longer will be.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub voided: Vec<Transfer>,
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
    #[serde(rename = "return", skip_serializing_if = "Option::is_none")]
    pub return_id: Option<ReturnId>,
    /// What is still to be paid.
    pub due: Money,
}

/// The `code` of a refused confirmation whose problem carries, as `draft`, the draft to confirm instead.
pub const DRAFT_CHANGED: &str = "draft_changed";
/// The `code` of a confirmation that came too late.
pub const DRAFT_EXPIRED: &str = "draft_expired";
