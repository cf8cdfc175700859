//! Stripe: a Checkout page for what is due, and refunds against the payments that it took.
//!
//! Every request is stored, with the id that is its idempotency key, in the transaction that calls for it. A job then
//! sends it and watches the object until it can no longer change. A webhook only makes that look happen sooner.

mod amount;
mod assign;
mod by_hand;
mod checkout;
mod checkout_outcome;
mod client;
mod refund;
mod settings;
mod signature;
mod stalled;
mod webhook;

use chrono::{DateTime, Duration, Utc};
use contract::{Currency, Money};
use diesel_async::AsyncPgConnection;
use platform::{Problem, settings::Source};

pub(crate) use self::{
    assign::{assign, retry_by_hand},
    by_hand::check_links,
    checkout::{SyncCheckout, retire_link},
    refund::SyncRefund,
    stalled::ReportStalled,
    webhook::receive_stripe_event,
};
use self::{client::Client, settings::Settings};
use super::{Provider, Work};
use crate::{
    orders::{ledger::PaymentRecord, locked::LockedOrder},
    refunds::RefundRecord,
};

/// Who the feed says made the changes that follow from Stripe's word.
const ACTOR: &str = "stripe";

pub struct Stripe {
    settings: Settings,
    client: Client,
}

impl Stripe {
    pub fn new(source: &Source) -> anyhow::Result<Option<Self>> {
        Settings::read(source)?.map(|settings| Ok(Self { client: Client::new(&settings)?, settings })).transpose()
    }
}

impl Provider for Stripe {
    fn collect<'a>(
        &'a self,
        conn: &'a mut AsyncPgConnection,
        locked: &'a mut LockedOrder<'_>,
        payment: &'a mut PaymentRecord,
    ) -> Work<'a> {
        Box::pin(checkout::request(conn, &self.settings, &locked.order, payment))
    }

    fn pay_out<'a>(
        &'a self,
        conn: &'a mut AsyncPgConnection,
        locked: &'a mut LockedOrder<'_>,
        refund: &'a RefundRecord,
    ) -> Work<'a> {
        Box::pin(refund::request(conn, &locked.order, refund))
    }
}

pub fn can_move(amount: Money, currency: Currency) -> bool {
    amount::for_stripe(amount, currency).is_some()
}

fn amount_parameter(amount: Money, currency: Currency) -> Result<String, Problem> {
    let converted = amount::for_stripe(amount, currency).map(|amount| amount.to_string());
    converted.ok_or_else(|| Problem::internal("Stripe was given an amount that it cannot move"))
}

/// When to look again in case a webhook is lost: the older the object, the less often.
fn next_look(created_at: DateTime<Utc>) -> DateTime<Utc> {
    let now = Utc::now();
    now + ((now - created_at) / 4).clamp(Duration::seconds(30), Duration::days(1))
}
