//! Returns, exchanges and replacements. Each holds its units and their money on the order's ledger, and the stock of
//! any new goods, from the moment it is asked for. No money moves until it is completed.

mod amend;
mod change;
mod request;
mod routes;
mod transition;

use chrono::{DateTime, Utc};
use contract::{
    Address, Currency, CustomerId, Fault, MethodId, Money, NextStep, OrderNumber, Return, ReturnId, ReturnKind,
    ReturnLine, ReturnStatus, Tracking,
};
use platform::Problem;
use serde::{Deserialize, Serialize};

pub(crate) use self::{change::ExpireReturn, routes::routes};
use crate::{
    orders::{
        ledger::{HoldId, Ledger, Part},
        lines::OrderLine,
    },
    refusal::Refusal,
    shop::policy::Rules,
};

pub fn not_found() -> Problem {
    let detail = "There is no such return. Check the id against the order's returns.";
    Problem::not_found("return_not_found", detail).next(&[NextStep::ListOrders])
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReturnRecord {
    pub id: ReturnId,
    pub hold: HoldId,
    pub kind: ReturnKind,
    pub status: ReturnStatus,
    pub lines: Vec<ReturnLine>,
    /// The lines of the order that completing it makes.
    pub new_lines: Vec<OrderLine>,
    /// Where those go, as the preview showed.
    pub address: Option<Address>,
    pub method: MethodId,
    pub balance: Money,
    /// What completing it pays back.
    pub payback: Vec<Part>,
    /// What was paid for the old goods and goes to pay for the new.
    pub carried: Vec<Part>,
    pub reason: Option<String>,
    pub fault: Option<Fault>,
    pub send_by: Option<DateTime<Utc>>,
    pub tracking: Option<Tracking>,
    /// `return.overdue` has been written.
    pub overdue: bool,
    pub keep_items: bool,
    pub note: Option<String>,
    pub new_order: Option<OrderNumber>,
    pub created_at: DateTime<Utc>,
}

impl ReturnRecord {
    pub fn is_unfinished(&self) -> bool {
        matches!(self.status, ReturnStatus::PendingReview | ReturnStatus::Open)
    }

    /// Goods that have come back can never be paid back again, whatever becomes of their refund.
    pub fn binds(&self) -> bool {
        self.is_unfinished() || self.status == ReturnStatus::Completed
    }

    /// The money that it binds. Once it is completed, its refunds bind what it pays back.
    pub fn bound(&self) -> impl Iterator<Item = &Part> {
        let payback = self.payback.iter().filter(|_| self.is_unfinished());
        payback.chain(self.carried.iter().filter(|_| self.binds()))
    }

    pub fn expires_at(&self) -> Option<DateTime<Utc>> {
        self.send_by.filter(|_| self.status == ReturnStatus::Open && self.tracking.is_none())
    }

    pub fn show(&self, customer: &CustomerId, order: &OrderNumber, currency: Currency, rules: &Rules) -> Return {
        Return {
            id: self.id,
            customer: customer.clone(),
            order: order.clone(),
            kind: self.kind,
            status: self.status,
            lines: self.lines.clone(),
            method: self.method.clone(),
            balance: self.balance,
            currency,
            reason: self.reason.clone(),
            fault: self.fault,
            instructions: (self.status == ReturnStatus::Open).then(|| rules.instructions(self.fault)),
            send_by: self.expires_at(),
            tracking: self.tracking.clone(),
            keep_items: self.keep_items,
            note: self.note.clone(),
            new_order: self.new_order.clone(),
            created_at: self.created_at,
        }
    }
}

impl Ledger {
    pub fn sent_back(&self, id: ReturnId) -> Result<&ReturnRecord, Problem> {
        self.returns.iter().find(|sent| sent.id == id).ok_or_else(not_found)
    }
}
