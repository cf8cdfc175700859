//! An order under its lock. Every change to an order, by a draft, a route or a job, goes through one of these, which
//! keeps what it has read in step with what it writes.

use contract::{DraftId, Outcome, PaymentStatus, access::Scope};
use diesel_async::AsyncPgConnection;
use platform::Problem;
use serde_json::{Value, json};

use super::{
    ledger::Ledger,
    store::{self, OrderKey, OrderRecord, Target},
};
use crate::{
    Service,
    access::Caller,
    customers::{self, CustomerRecord},
    feed,
    payments::Payments,
    refunds, returns,
};

/// Who is making a change, and what moves money for them.
#[derive(Clone, Copy)]
pub struct Actor<'a> {
    /// A token's `sub`, or the name of a job.
    pub name: &'a str,
    /// The draft that is being confirmed.
    pub draft: Option<DraftId>,
    pub payments: &'a Payments,
}

/// Good until the end of the transaction in which it was made.
pub struct LockedOrder<'a> {
    pub order: OrderRecord,
    /// Locked too, for their gift cards.
    pub customer: CustomerRecord,
    pub actor: Actor<'a>,
}

impl Target<'_> {
    pub fn not_found(self) -> fn() -> Problem {
        match self {
            Self::Order(_) => super::not_found,
            Self::Refund(_) => refunds::not_found,
            Self::Return(_) => returns::not_found,
        }
    }
}

impl<'a> LockedOrder<'a> {
    /// Locks the customer, then the order. Call it inside a transaction.
    pub async fn open(conn: &mut AsyncPgConnection, actor: Actor<'a>, target: Target<'_>) -> Result<Self, Problem> {
        let (customer, key) = store::locate(conn, target).await?.ok_or_else(target.not_found())?;
        customers::lock(conn, &customer).await?;
        store::lock(conn, &customer, &key).await?;
        let customer = CustomerRecord::load(conn, &customer).await?;
        Self::read(conn, actor, customer, &key).await
    }

    /// [`Self::open`] for a `manage` route, which wakes the feed once it has committed.
    pub async fn manage(
        conn: &mut AsyncPgConnection,
        service: &'a Service,
        caller: &'a Caller,
        target: Target<'_>,
    ) -> Result<Self, Problem> {
        caller.require(Scope::Manage)?;
        let locked = Self::open(conn, service.actor(caller.name()), target).await?;
        caller.require_for(Scope::Manage, &locked.customer.id, target.not_found())?;
        Ok(locked)
    }

    /// For a caller that holds both locks.
    pub async fn read(
        conn: &mut AsyncPgConnection,
        actor: Actor<'a>,
        customer: CustomerRecord,
        key: &OrderKey,
    ) -> Result<Self, Problem> {
        let order = store::find(conn, &customer.id, key).await?.ok_or_else(super::not_found)?;
        Ok(Self { order, customer, actor })
    }

    pub fn ledger(&self) -> &Ledger {
        &self.order.ledger.0
    }

    /// Adds entries to the ledger.
    pub async fn append(&mut self, conn: &mut AsyncPgConnection, entries: Ledger) -> Result<(), Problem> {
        store::append(conn, &[(&self.order.key(), &entries)]).await?;
        let ledger = &mut self.order.ledger.0;
        ledger.payments.extend(entries.payments);
        ledger.refunds.extend(entries.refunds);
        ledger.returns.extend(entries.returns);
        ledger.holds.extend(entries.holds);
        Ok(())
    }

    /// Records an event about the order, which every change must. Besides `data` it names the order, its currency, who
    /// acted (`by`) and their draft. From then on, an import may not replace the order's terms.
    pub async fn announce(&self, conn: &mut AsyncPgConnection, kind: &str, mut data: Value) -> Result<(), Problem> {
        let Self { order, customer, actor } = self;
        let common = [("order", json!(order.number)), ("currency", json!(order.currency)), ("by", json!(actor.name))];
        let common = common.into_iter().chain(actor.draft.map(|draft| ("draft", json!(draft))));
        if let Some(data) = data.as_object_mut() {
            data.extend(common.map(|(name, value)| (name.to_owned(), value)));
        }
        store::mark_changed(conn, &order.key()).await?;
        Ok(feed::record(conn, kind, Some(&customer.id), data).await?)
    }

    /// [`Self::announce`] for a refund or a return, whose note outlasts the change that set it. `noted` says that this one did.
    pub async fn announce_decision(
        &self,
        conn: &mut AsyncPgConnection,
        kind: &str,
        mut data: Value,
        noted: bool,
    ) -> Result<(), Problem> {
        if noted && let Some(data) = data.as_object_mut() {
            data.insert("noted".to_owned(), true.into());
        }
        self.announce(conn, kind, data).await
    }

    /// The outcome of a draft that made no refund and no return.
    pub fn outcome(&self) -> Result<Outcome, Problem> {
        let due = self.ledger().paid(PaymentStatus::Due)?;
        Ok(Outcome { order: Some(self.order.number.clone()), refunds: Vec::new(), return_id: None, due })
    }
}
