//! Customers, their addresses and their ways to pay.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{CustomerId, MethodId, Money};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Customer {
    pub id: CustomerId,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub email: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phone: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<Address>,
    pub payment_methods: Vec<PaymentMethod>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Address {
    /// Who receives the parcel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phone: Option<String>,
    pub line1: String,
    pub line2: String,
    pub city: String,
    pub state: String,
    pub postal_code: String,
    pub country: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PaymentMethod {
    pub id: MethodId,
    pub kind: MethodKind,
    /// How the customer knows it, such as "Visa 4242".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Gift cards only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub balance: Option<Money>,
}

platform::text_enum! {
    /// `manual`: the customer settles with the shop directly. Every customer has it, under the id `manual`.
    pub enum MethodKind { Card, Wallet, GiftCard, Manual }
}
