//! Refunds: all money that goes back, with a row for each method. Rows change only under their order's lock, by
//! [`transition`], and each change is an event in the feed.

mod change;
mod credit;
mod request;
mod routes;
mod transition;

use chrono::{DateTime, SubsecRound, Utc};
use contract::{Currency, CustomerId, Fault, MethodId, Money, NextStep, OrderNumber, Refund, RefundId, RefundStatus};
use platform::Problem;
use serde::{Deserialize, Serialize};

#[cfg(test)]
pub use self::transition::assert_table;
pub use self::{
    change::{add, apply, owe},
    routes::routes,
    transition::{RefundEvent, Step, transition},
};
use crate::{
    orders::ledger::{HoldId, Ledger},
    refusal::Refusal,
};

pub fn not_found() -> Problem {
    let detail = "There is no such refund. Check the id against the order's refunds.";
    Problem::not_found("refund_not_found", detail).next(&[NextStep::ListOrders])
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RefundRecord {
    pub id: RefundId,
    pub hold: Option<HoldId>,
    pub method: MethodId,
    pub amount: Money,
    pub status: RefundStatus,
    /// How often it has been tried again after failing. With the id, it names one attempt to pay it.
    pub retries: i32,
    /// The payment against which Stripe pays it.
    pub stripe_payment: Option<String>,
    /// Stripe's code for why its latest attempt failed.
    pub failure: Option<String>,
    /// Staff took it from Stripe after it had failed there.
    pub by_hand: bool,
    pub reason: Option<String>,
    pub fault: Option<Fault>,
    pub note: Option<String>,
    pub created_at: DateTime<Utc>,
}

impl RefundRecord {
    pub fn new(method: MethodId, amount: Money, status: RefundStatus) -> Self {
        // PostgreSQL keeps microseconds, and a repeat must read the same.
        let (id, created_at) = (RefundId::mint(), Utc::now().trunc_subsecs(6));
        Self {
            id,
            hold: None,
            method,
            amount,
            status,
            retries: 0,
            stripe_payment: None,
            failure: None,
            by_hand: false,
            reason: None,
            fault: None,
            note: None,
            created_at,
        }
    }

    /// A failed refund binds too, so that trying it again can never pay back more than was collected.
    pub fn binds(&self) -> bool {
        !matches!(self.status, RefundStatus::Rejected | RefundStatus::Cancelled)
    }

    pub fn is_under_review(&self) -> bool {
        matches!(self.status, RefundStatus::PendingReview | RefundStatus::HandedOff)
    }

    pub fn show(&self, customer: &CustomerId, order: &OrderNumber, currency: Currency) -> Refund {
        let Self { id, method, amount, status, stripe_payment, reason, fault, note, created_at, .. } = self.clone();
        let (customer, order) = (customer.clone(), order.clone());
        Refund {
            id,
            customer,
            order,
            method,
            amount,
            currency,
            status,
            stripe_payment,
            failure: self.failure.clone().filter(|_| status == RefundStatus::Failed),
            reason,
            fault,
            note,
            created_at,
        }
    }
}

impl Ledger {
    pub fn refund(&self, id: RefundId) -> Result<&RefundRecord, Problem> {
        self.refunds.iter().find(|refund| refund.id == id).ok_or_else(not_found)
    }
}
