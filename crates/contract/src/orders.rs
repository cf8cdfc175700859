//! Orders, with their parcels and their money.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Address, Currency, CustomerId, DraftKind, MethodId, Money, Options, OrderNumber, PaymentId, Refund, RegionId,
    Return, Sku, Units,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Order {
    pub number: OrderNumber,
    pub customer: CustomerId,
    pub region: RegionId,
    pub status: OrderStatus,
    /// Another system owns it, so only a person can change it.
    pub external: bool,
    pub placed_at: DateTime<Utc>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delivered_at: Option<DateTime<Utc>>,
    pub address: Address,
    pub shipments: Vec<Shipment>,
    pub lines: Vec<Line>,
    pub currency: Currency,
    /// The sum of the lines' discounts.
    pub discount: Money,
    /// The sum of the lines' tax.
    pub tax: Money,
    pub shipping: Money,
    /// The lines' totals and shipping.
    pub total: Money,
    /// What is still to be paid. While there is any, the order does not ship.
    pub due: Money,
    /// Every charge, collected or still due.
    pub payments: Vec<Payment>,
    /// All money going back.
    pub refunds: Vec<Refund>,
    /// Goods on their way back.
    pub returns: Vec<Return>,
    /// The order whose exchanged or replaced goods this one carries.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<OrderNumber>,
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
    /// When the shop's tools said that this parcel arrived.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delivered_at: Option<DateTime<Utc>>,
    /// It was expected by now and has not been delivered, so the customer should be offered a person.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub overdue: bool,
    /// What is in the parcel, where the shop has said.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<Units>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Payment {
    pub id: PaymentId,
    pub method: MethodId,
    pub amount: Money,
    pub status: PaymentStatus,
    /// The payment provider's id for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// Where the customer can pay what is due, once the provider has made the page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// When what is due becomes overdue.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub due_at: Option<DateTime<Utc>>,
    /// It is no new charge: it was paid on the order that this one `replaces`, for the goods that came back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub carried: bool,
}

platform::text_enum! {
    pub enum PaymentStatus { Due, Collected }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Allowed {
    pub kind: DraftKind,
    /// When it stops being allowed, if a date decides that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<DateTime<Utc>>,
}
