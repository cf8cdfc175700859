//! What can be asked for as a draft. Unknown fields are refused: a misspelt `lines` would refund the whole order.

use platform::http::parse_json;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Address, MethodId, OrderNumber, RefundId, ReturnId, Sku};

/// Names each kind once, for both the request and the bare kind.
macro_rules! kinds {
    ($($kind:ident($request:ty)),+ $(,)?) => {
        platform::text_enum! {
            pub enum DraftKind { $($kind),+ }
        }

        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
        #[serde(tag = "kind", rename_all = "snake_case")]
        pub enum DraftRequest { $($kind($request)),+ }

        impl DraftRequest {
            pub fn kind(&self) -> DraftKind {
                match self { $(Self::$kind(_) => DraftKind::$kind),+ }
            }

            /// A failure names the field, which serde cannot do inside a tagged enum.
            pub fn parse(kind: DraftKind, json: &[u8]) -> Result<Self, platform::Problem> {
                let mut fields: serde_json::Map<String, serde_json::Value> = parse_json(json)?;
                fields.shift_remove("kind");
                let fields = serde_json::Value::from(fields).to_string();
                match kind { $(DraftKind::$kind => parse_json(fields.as_bytes()).map(Self::$kind)),+ }
            }
        }
    };
}

kinds! {
    PlaceOrder(PlaceOrder),
    CancelOrder(CancelOrder),
    ChangeAddress(ChangeAddress),
    ChangeDefaultAddress(ChangeDefaultAddress),
    ChangePayment(ChangePayment),
    ChangeItems(ChangeItems),
    Refund(RequestRefund),
    WithdrawRefund(WithdrawRefund),
    ReturnItems(ReturnItems),
    ExchangeItems(ExchangeItems),
    ReplaceItems(ReplaceItems),
    TrackReturn(TrackReturn),
    WithdrawReturn(WithdrawReturn),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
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
#[serde(deny_unknown_fields)]
pub struct CancelOrder {
    pub order: OrderNumber,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangeAddress {
    pub order: OrderNumber,
    pub address: Address,
}

/// For later orders. Those already placed keep theirs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangeDefaultAddress {
    pub address: Address,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangePayment {
    pub order: OrderNumber,
    pub method: MethodId,
}

/// Other variants of the same products, before the order ships.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangeItems {
    pub order: OrderNumber,
    pub lines: Vec<Swap>,
    /// For the difference in price. The order's own, unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<MethodId>,
}

/// Money back after review, with no goods sent back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WithdrawRefund {
    pub refund: RefundId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReturnItems {
    pub order: OrderNumber,
    pub lines: Vec<Units>,
    /// A method that paid for the order, or a gift card. The way it was paid, unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<MethodId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// Other variants of the same products, after delivery.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ExchangeItems {
    pub order: OrderNumber,
    pub lines: Vec<Swap>,
    /// For the difference in price. The order's own, unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<MethodId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// The same goods again, free and after review, for ones that are damaged, missing or wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReplaceItems {
    pub order: OrderNumber,
    pub lines: Vec<Units>,
    pub fault: Fault,
    pub reason: String,
}

/// Tells the shop which parcel a return is in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TrackReturn {
    #[serde(rename = "return")]
    pub return_id: ReturnId,
    pub tracking: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carrier: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WithdrawReturn {
    #[serde(rename = "return")]
    pub return_id: ReturnId,
}

platform::text_enum! {
    #[derive(JsonSchema)]
    pub enum Fault { Damaged, Missing, WrongItem }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Units {
    pub sku: Sku,
    #[schema(minimum = 1)]
    #[schemars(range(min = 1))]
    pub quantity: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Swap {
    pub sku: Sku,
    #[schema(minimum = 1)]
    #[schemars(range(min = 1))]
    pub quantity: u32,
    pub new_sku: Sku,
}
