//! The store file's orders.

use chrono::{DateTime, Utc};
use contract::{CustomerId, MethodId, Money, OrderNumber, OrderStatus, PaymentStatus, RefundStatus, Sku};
use serde::{Deserialize, Serialize};

use super::{
    digest,
    file::Address,
    loose::{Link, One, Pairs, Time, nullable, optional, required},
};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Order {
    #[serde(deserialize_with = "required")]
    pub number: OrderNumber,
    #[serde(deserialize_with = "required")]
    pub customer: CustomerId,
    #[serde(default, deserialize_with = "optional")]
    pub region: Option<String>,
    #[serde(deserialize_with = "required")]
    pub status: OrderStatus,
    #[serde(default, deserialize_with = "optional")]
    pub external: Option<bool>,
    #[serde(deserialize_with = "required")]
    pub placed_at: Time,
    #[serde(default, deserialize_with = "optional")]
    pub delivered_at: Option<Time>,
    pub address: Option<Address>,
    #[serde(default, deserialize_with = "nullable")]
    pub shipments: Vec<Shipment>,
    pub lines: Vec<Line>,
    #[serde(default, deserialize_with = "optional")]
    pub discount: Option<Money>,
    #[serde(default, deserialize_with = "optional")]
    pub tax: Option<Money>,
    #[serde(default, deserialize_with = "optional")]
    pub shipping: Option<Money>,
    #[serde(default, deserialize_with = "nullable")]
    pub payments: Vec<Payment>,
    #[serde(default, deserialize_with = "nullable")]
    pub refunds: Vec<Refund>,
}

impl Order {
    /// Of what drafts act on: the goods, the address and the money.
    pub fn terms_digest(&self) -> anyhow::Result<String> {
        let Self { customer, region, address, lines, discount, tax, shipping, payments, refunds, .. } = self;
        digest(&(customer, region, address, lines, discount, tax, shipping, payments, refunds))
    }

    /// Of the rest, which only the shop knows.
    pub fn progress_digest(&self) -> anyhow::Result<String> {
        let Self { number, status, external, placed_at, delivered_at, shipments, .. } = self;
        let refunded_at: Vec<_> = self.refunds.iter().map(|refund| self.time_of(refund)).collect();
        digest(&(number, status, external, placed_at, delivered_at, shipments, refunded_at))
    }

    pub fn time_of(&self, refund: &Refund) -> DateTime<Utc> {
        refund.created_at.or(self.delivered_at).unwrap_or(self.placed_at).at
    }

    pub fn times(&self) -> impl Iterator<Item = Time> {
        let expected = self.shipments.iter().filter_map(|shipment| shipment.expected_at);
        let refunded = self.refunds.iter().filter_map(|refund| refund.created_at);
        [self.placed_at].into_iter().chain(self.delivered_at).chain(expected).chain(refunded)
    }
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Line {
    #[serde(deserialize_with = "required")]
    pub sku: Sku,
    #[serde(deserialize_with = "required")]
    pub quantity: u32,
    #[serde(deserialize_with = "required")]
    pub unit_price: Money,
    #[serde(default, deserialize_with = "optional")]
    pub discount: Option<Money>,
    #[serde(default, deserialize_with = "optional")]
    pub tax: Option<Money>,
    #[serde(default, deserialize_with = "optional")]
    pub name: Option<String>,
    #[serde(default, deserialize_with = "nullable")]
    pub options: Pairs<String, One<String>>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Shipment {
    #[serde(deserialize_with = "required")]
    pub tracking: String,
    #[serde(default, deserialize_with = "optional")]
    pub carrier: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    pub url: Option<Link>,
    #[serde(default, deserialize_with = "optional")]
    pub expected_at: Option<Time>,
    #[serde(default, deserialize_with = "nullable")]
    pub lines: Vec<Units>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Units {
    #[serde(deserialize_with = "required")]
    pub sku: Sku,
    #[serde(deserialize_with = "required")]
    pub quantity: u32,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Payment {
    #[serde(deserialize_with = "required")]
    pub method: MethodId,
    #[serde(deserialize_with = "required")]
    pub amount: Money,
    #[serde(default, deserialize_with = "optional")]
    pub status: Option<PaymentStatus>,
    #[serde(default, deserialize_with = "optional")]
    pub reference: Option<String>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub struct Refund {
    #[serde(deserialize_with = "required")]
    pub amount: Money,
    #[serde(default, deserialize_with = "optional")]
    pub method: Option<MethodId>,
    #[serde(default, deserialize_with = "optional")]
    pub status: Option<RefundStatus>,
    #[serde(default, deserialize_with = "optional")]
    pub reason: Option<String>,
    /// Like every date, it counts towards the order's progress and not its terms.
    #[serde(default, deserialize_with = "optional", skip_serializing)]
    pub created_at: Option<Time>,
    #[serde(default, deserialize_with = "nullable")]
    pub lines: Vec<Units>,
}
