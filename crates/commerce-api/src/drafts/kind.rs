//! What a kind of draft supplies. The mechanism around it is the same for all.

use contract::{Currency, CustomerId, Language, Money, Outcome, Preview, Units};
use diesel_async::AsyncPgConnection;
use platform::Problem;

use crate::{customers::CustomerRecord, orders::locked::Actor, refusal::invalid_field, shop::ShopRecord};

const MAX_LINES: usize = 100;
const MAX_QUANTITY: u32 = 10_000;

pub struct Context<'a> {
    pub actor: Actor<'a>,
    pub shop: ShopRecord,
    pub customer: CustomerRecord,
    /// The draft's own, so that planning again compares like with like.
    pub language: Option<Language>,
}

impl<'a> Context<'a> {
    pub async fn load(
        conn: &mut AsyncPgConnection,
        actor: Actor<'a>,
        customer: &CustomerId,
        language: Option<Language>,
    ) -> Result<Self, Problem> {
        Ok(Self {
            actor,
            customer: CustomerRecord::load(conn, customer).await?,
            shop: ShopRecord::load(conn).await?,
            language,
        })
    }
}

/// Implemented by each kind's request.
pub trait Kind {
    /// What `apply` needs beyond the preview.
    type Effect;

    /// Locks the order and the stock that the plan depends on, in that order. The customer is locked already.
    async fn lock(&self, conn: &mut AsyncPgConnection, context: &Context<'_>) -> Result<(), Problem>;

    /// Checks the rules and computes the effect. It writes nothing.
    async fn plan(
        &self,
        conn: &mut AsyncPgConnection,
        context: &Context<'_>,
    ) -> Result<(Preview, Self::Effect), Problem>;

    /// Carries out a plan that was made under the locks, and records its event. It refuses nothing.
    async fn apply(
        &self,
        conn: &mut AsyncPgConnection,
        context: &Context<'_>,
        preview: &Preview,
        effect: Self::Effect,
    ) -> Result<Outcome, Problem>;
}

/// Evaluates `$body` with `$kind` bound to the [`Kind`] inside a `DraftRequest`.
macro_rules! with_kind {
    ($request:expr, |$kind:ident| $body:expr) => {
        match $request {
            contract::DraftRequest::PlaceOrder($kind) => $body,
            contract::DraftRequest::CancelOrder($kind) => $body,
            contract::DraftRequest::ChangeAddress($kind) => $body,
            contract::DraftRequest::ChangeDefaultAddress($kind) => $body,
            contract::DraftRequest::ChangePayment($kind) => $body,
            contract::DraftRequest::ChangeItems($kind) => $body,
            contract::DraftRequest::Refund($kind) => $body,
            contract::DraftRequest::WithdrawRefund($kind) => $body,
            contract::DraftRequest::ReturnItems($kind) => $body,
            contract::DraftRequest::ExchangeItems($kind) => $body,
            contract::DraftRequest::ReplaceItems($kind) => $body,
            contract::DraftRequest::TrackReturn($kind) => $body,
            contract::DraftRequest::WithdrawReturn($kind) => $body,
        }
    };
}
pub(super) use with_kind;

/// A preview in which nothing happens, for a kind to fill in.
pub fn blank(currency: Currency) -> Preview {
    Preview {
        order: None,
        region: None,
        lines: Vec::new(),
        new_lines: Vec::new(),
        address: None,
        previous_address: None,
        refund: None,
        return_id: None,
        instructions: None,
        tracking: None,
        fault: None,
        reason: None,
        currency,
        shipping: Money::ZERO,
        total: Money::ZERO,
        charges: Vec::new(),
        refunds: Vec::new(),
        voided: Vec::new(),
    }
}

/// Checks a request's `lines`, and adds up those that name one SKU.
pub fn merge_units(lines: &[Units]) -> Result<Vec<Units>, Problem> {
    if !(1..=MAX_LINES).contains(&lines.len()) {
        return Err(invalid_field("lines", format!("must have 1 to {MAX_LINES} entries")));
    }
    let mut merged: Vec<Units> = Vec::new();
    for (index, units) in lines.iter().enumerate() {
        let earlier = merged.iter_mut().find(|earlier| earlier.sku == units.sku);
        let quantity = units.quantity.saturating_add(earlier.as_ref().map_or(0, |earlier| earlier.quantity));
        if units.quantity == 0 || quantity > MAX_QUANTITY {
            let cause = format!("must be at least 1, and at most {MAX_QUANTITY} for one SKU");
            return Err(invalid_field(&format!("lines[{index}].quantity"), cause));
        }
        match earlier {
            Some(earlier) => earlier.quantity = quantity,
            None => merged.push(units.clone()),
        }
    }
    Ok(merged)
}
