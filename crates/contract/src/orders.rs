//! Orders, with their parcels and their money.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Address, Currency, CustomerId, DraftKind, MethodId, Money, Options, OrderNumber, RefundId, RegionId, Sku};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Order {
    pub number: OrderNumber,
    pub customer: CustomerId,
    pub region: RegionId,
    pub status: OrderStatus,
    pub placed_at: DateTime<Utc>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delivered_at: Option<DateTime<Utc>>,
    pub address: Address,
    pub shipments: Vec<Shipment>,
    pub lines: Vec<Line>,
    pub currency: Currency,
    pub shipping: Money,
    /// The lines' totals and shipping.
    pub total: Money,
    /// Every charge, collected or still due.
    pub payments: Vec<Payment>,
    /// All money going back.
    pub refunds: Vec<Refund>,
    /// The drafts that the rules allow on this order now.
    pub allowed: Vec<Allowed>,
}

platform::text_enum! {
    /// Where the goods are. `pending` means not yet shipped.
    pub enum OrderStatus { Pending, Shipped, Delivered, Cancelled }
}

/// Some units of one variant, in an order or a preview.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Line {
    pub sku: Sku,
    pub name: String,
    #[schema(value_type = std::collections::BTreeMap<String, String>)]
    pub options: Options,
    pub quantity: u32,
    pub unit_price: Money,
    /// This line's share of the order's discount.
    pub discount: Money,
    /// This line's share of the order's tax.
    pub tax: Money,
    /// Quantity times unit price, less discount, plus tax.
    pub total: Money,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Shipment {
    pub tracking: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carrier: Option<String>,
    /// The carrier's tracking page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Payment {
    pub method: MethodId,
    pub amount: Money,
    pub status: PaymentStatus,
}

platform::text_enum! {
    pub enum PaymentStatus { Due, Collected }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Refund {
    pub id: RefundId,
    pub method: MethodId,
    pub amount: Money,
    pub status: RefundStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub created_at: DateTime<Utc>,
}

platform::text_enum! {
    pub enum RefundStatus { PendingReview, HandedOff, Approved, Refunded, Rejected, Failed, Cancelled }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Allowed {
    pub kind: DraftKind,
    /// When it stops being allowed, if a date decides that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<DateTime<Utc>>,
}
