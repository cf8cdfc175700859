//! Alerts: a customer's wish to be told, once, of stock or of a lower price.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{ConversationId, Currency, Money, Options, OrderNumber, Region, Sku};

platform::uuid_id!(AlertId);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "when", rename_all = "snake_case")]
pub enum AlertCondition {
    BackInStock {
        /// An id, a name or an alias. Without it, stock in any region will do.
        #[serde(skip_serializing_if = "Option::is_none")]
        region: Option<String>,
    },
    PriceBelow {
        price: Money,
    },
    /// The price falls more than `percent` below the unit price, less its discount, that the customer paid.
    BelowPaid {
        percent: u8,
        /// Their latest order of the variant, unless given.
        #[serde(skip_serializing_if = "Option::is_none")]
        order: Option<OrderNumber>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NewAlert {
    pub sku: Sku,
    /// Where to tell the customer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation: Option<ConversationId>,
    #[serde(flatten)]
    pub condition: AlertCondition,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Alert {
    pub id: AlertId,
    pub sku: Sku,
    pub name: String,
    #[schema(value_type = std::collections::BTreeMap<String, String>)]
    pub options: Options,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation: Option<ConversationId>,
    pub kind: AlertKind,
    /// The one region whose stock counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<Region>,
    /// It fires when the price is under this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub below: Option<Money>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub percent: Option<u8>,
    pub currency: Currency,
    pub status: AlertStatus,
    /// The variant's price when it fired.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fired_price: Option<Money>,
    pub created_at: DateTime<Utc>,
}

platform::text_enum! {
    pub enum AlertKind { BackInStock, PriceBelow, BelowPaid }
}

platform::text_enum! {
    pub enum AlertStatus { Waiting, Fired, Removed }
}
