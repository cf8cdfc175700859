//! Keeps staff from recording by hand the very money that a link has taken. The link's payment would then look like a
//! second one, and be refunded.

use std::time::Duration;

use contract::NextStep;
use diesel::sql_types as sql;
use diesel_async::RunQueryDsl;
use platform::{Problem, db::statement, jobs::Job};
use uuid::Uuid;

use super::{
    assign::parameter_for,
    checkout::{Status, SyncCheckout},
};
use crate::{
    Service,
    orders::{ledger::Ledger, store::OrderRecord},
    refusal::Refusal,
};

const TIME_TO_ASK: Duration = Duration::from_secs(5);

pub struct Links {
    /// One of them may have taken money that does not pay for the order.
    in_doubt: bool,
}

/// Brings the order's links up to date with Stripe. Call it with no lock or connection held. Whatever a link that is
/// still open takes afterwards cannot be what staff had already received.
pub async fn check_links(service: &Service, order: &OrderRecord) -> Result<Links, Problem> {
    let mut in_doubt = false;
    for (checkout, status) in checkouts(service, order).await? {
        if matches!(status, Status::Open | Status::Processing) {
            let look = tokio::time::timeout(TIME_TO_ASK, SyncCheckout { checkout, watch: false }.run(service));
            in_doubt |= !matches!(look.await, Ok(Ok(_)));
            service.feed.wake();
        }
    }
    let checked = checkouts(service, order).await?;
    in_doubt |= checked.iter().any(|(_, status)| matches!(status, Status::Processing | Status::Returned));
    Ok(Links { in_doubt })
}

async fn checkouts(service: &Service, order: &OrderRecord) -> Result<Vec<(Uuid, Status)>, Problem> {
    let found = statement::<(sql::Uuid, sql::Text)>(
        "SELECT checkout.id, checkout.status FROM stripe_checkouts checkout JOIN payments ON payments.id = payment
         WHERE order_key = $1",
    );
    let key = order.key();
    Ok(found.bind::<sql::Text, _>(key.as_str()).load(&mut *service.db.conn().await?).await?)
}

impl Links {
    pub fn require_new_money(&self, ledger: &Ledger, reference: Option<&str>) -> Result<(), Problem> {
        if reference.is_some_and(|reference| parameter_for(reference).is_some() && is_recorded(ledger, reference)) {
            let detail = "Another of the order's payments has this reference, so that money is already counted.";
            return Err(Problem::conflict("reference_used", detail).next(&[NextStep::Reload]));
        }
        // A link names its money by the payment intent alone, so Stripe's other ids could never be matched with it.
        let is_vague = reference.is_none_or(|text| ["ch_", "py_", "cs_"].iter().any(|start| text.starts_with(start)));
        if self.in_doubt && is_vague {
            let detail = "A payment link may have taken this money. Give Stripe's payment intent (pi_...) as \
                          `reference` or, if it came another way, the receipt's or the bank's number.";
            return Err(Problem::conflict("reference_needed", detail));
        }
        Ok(())
    }
}

pub fn is_recorded(ledger: &Ledger, reference: &str) -> bool {
    ledger.payments.iter().any(|payment| payment.reference.as_deref() == Some(reference))
}
