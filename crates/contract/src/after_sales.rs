//! Money and goods on their way back.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{CreditId, Currency, CustomerId, Fault, MethodId, Money, OrderNumber, RefundId, ReturnId, Sku};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Refund {
    pub id: RefundId,
    pub customer: CustomerId,
    pub order: OrderNumber,
    pub method: MethodId,
    pub amount: Money,
    pub currency: Currency,
    pub status: RefundStatus,
    /// The payment against which Stripe pays it. Only a refund without one is for staff or a tool to pay.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stripe_payment: Option<String>,
    /// Stripe's code for why it is `failed`, such as `expired_or_canceled_card` or `charge_already_refunded`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// In the customer's words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<Fault>,
    /// What staff wrote for the customer with their decision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    pub created_at: DateTime<Utc>,
}

platform::text_enum! {
    /// `approved` is owed and not yet paid. Only `refunded` says that money has moved.
    pub enum RefundStatus { PendingReview, HandedOff, Approved, Refunded, Rejected, Failed, Cancelled }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Return {
    pub id: ReturnId,
    pub customer: CustomerId,
    pub order: OrderNumber,
    pub kind: ReturnKind,
    pub status: ReturnStatus,
    pub lines: Vec<ReturnLine>,
    pub method: MethodId,
    /// What the customer will owe once the goods are back. Negative when they are owed.
    pub balance: Money,
    pub currency: Currency,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<Fault>,
    /// Present while the shop waits for the goods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<ReturnInstructions>,
    /// When it expires, unless the goods or a tracking number have come.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub send_by: Option<DateTime<Utc>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tracking: Option<Tracking>,
    /// Staff completed it without the goods coming back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keep_items: bool,
    /// What staff wrote for the customer with their decision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The order that carries the new goods of a completed exchange or replacement.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_order: Option<OrderNumber>,
    pub created_at: DateTime<Utc>,
}

platform::text_enum! {
    pub enum ReturnKind { Return, Exchange, Replacement }
}

platform::text_enum! {
    /// Only a replacement starts in `pending_review`. `open` waits for the goods.
    pub enum ReturnStatus { PendingReview, Open, Completed, Rejected, Withdrawn, Expired }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReturnLine {
    pub sku: Sku,
    pub quantity: u32,
    /// In an exchange.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_sku: Option<Sku>,
}

/// From the policy under which the order was placed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReturnInstructions {
    /// Where to send the goods. If the shop has not said, its staff will.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub send_to: Option<String>,
    pub postage_paid_by: Payer,
    /// How long the customer has to send them.
    pub within_days: u32,
}

platform::text_enum! {
    pub enum Payer { Customer, Shop }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Tracking {
    pub number: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carrier: Option<String>,
}

platform::text_enum! {
    /// `mark_paid` and `mark_failed` are for refunds that staff pay out themselves.
    pub enum RefundAction { HandOff, Approve, Reject, Retry, Cancel, MarkPaid, MarkFailed }
}

platform::text_enum! {
    /// `keep_items` completes it without the goods, and approves it too if it was under review.
    pub enum ReturnAction { Approve, Reject, Receive, KeepItems }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Decision {
    /// For the customer to read. A rejection needs one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NewCredit {
    /// Chosen by the caller, so that a repeat credits once.
    pub id: CreditId,
    pub kind: CreditKind,
    /// For shipping, all that is left of it unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amount: Option<Money>,
    /// For the customer to read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

platform::text_enum! {
    pub enum CreditKind { Shipping, Goodwill }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Credit {
    pub id: CreditId,
    /// One for each method that it goes back to.
    pub refunds: Vec<Refund>,
}
